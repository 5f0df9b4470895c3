// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/log_calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/hash.h"
#include "common/log.h"
#include "grtrace_abi.h"

/* Some calls log no return, so the oldest is given up when there are more. */
#define MAX_OPEN 32

struct call {
	char name[64];
	char *arguments;
	int64_t time_ns;
	/* Another of the same name was open, and the log names no threads to tell them apart. */
	bool doubtful;
};

struct grtrace_log_caller {
	struct grtrace_log_thread is;
	struct call open[MAX_OPEN];
	size_t nr_open;
	UT_hash_handle hh;
};

#define KEY_SIZE offsetof(struct grtrace_log_thread, number)

struct grtrace_log_thread *grtrace_log_calls_thread(struct grtrace_log_calls *calls,
						    const struct grtrace_log_record *record)
{
	const char *origin = record->container && *record->container ? record->container :
								       record->origin;
	struct grtrace_log_thread key = { .pid = record->pid };
	struct grtrace_log_caller *thread;
	int len = record->thread ? sprintf(key.name, "HIP 0x%" PRIx64, record->thread) :
				   sprintf(key.name, "HIP");

	if (origin && *origin)
		snprintf(key.name + len, sizeof(key.name) - len, " %s", origin);
	thread = grtrace_hash_get(calls->callers, is, &key, KEY_SIZE);
	if (!thread) {
		grtrace_fail_memory();
		return NULL;
	}
	if (!thread->is.number)
		thread->is.number = ++calls->nr_threads;
	return &thread->is;
}

static void put_call(struct grtrace_log_calls *calls, const struct grtrace_log_caller *thread,
		     const struct call *call, int64_t to_ns, const char *result)
{
	const struct grtrace_log_call finished = { &thread->is, call->name,    call->arguments,
						   result,	call->time_ns, to_ns };

	calls->fn(calls->data, &finished);
}

static void close_call(struct grtrace_log_calls *calls, struct grtrace_log_caller *thread,
		       size_t which, int64_t to_ns, const char *result)
{
	struct call *call = &thread->open[which];

	put_call(calls, thread, call, to_ns, result);
	free(call->arguments);
	memmove(call, call + 1, (--thread->nr_open - which) * sizeof(*call));
}

static int enter(struct grtrace_log_calls *calls, struct grtrace_log_caller *thread,
		 struct call call, const char *arguments, bool anonymous)
{
	if (thread->nr_open == MAX_OPEN)
		close_call(calls, thread, 0, GRTRACE_UNKNOWN, NULL);
	for (size_t i = 0; anonymous && i < thread->nr_open; i++) {
		if (!strcmp(thread->open[i].name, call.name))
			thread->open[i].doubtful = call.doubtful = true;
	}
	call.arguments = strdup(arguments);
	if (!call.arguments)
		return grtrace_fail_memory();
	thread->open[thread->nr_open++] = call;
	return 0;
}

static void leave(struct grtrace_log_calls *calls, struct grtrace_log_caller *thread,
		  const struct call *call, const char *result, bool anonymous)
{
	size_t after = thread->nr_open;

	while (after && strcmp(thread->open[after - 1].name, call->name) != 0)
		after--;
	/* On one thread, the calls that began since are over too. */
	while (after && !anonymous && thread->nr_open > after)
		close_call(calls, thread, after, GRTRACE_UNKNOWN, NULL);
	if (after && !thread->open[after - 1].doubtful &&
	    thread->open[after - 1].time_ns <= call->time_ns) {
		close_call(calls, thread, after - 1, call->time_ns, result);
		return;
	}
	if (after)
		close_call(calls, thread, after - 1, GRTRACE_UNKNOWN, NULL);
	put_call(calls, thread, call, GRTRACE_UNKNOWN, result);
}

/* "NAME ( ARGUMENTS )", or "NAME: Returned RESULT". */
int grtrace_log_calls_add(struct grtrace_log_calls *calls, struct grtrace_log_thread *known,
			  const struct grtrace_log_record *record)
{
	struct grtrace_log_caller *thread = (struct grtrace_log_caller *)known;
	struct call call = { .time_ns = record->time_ns };
	int len = (int)strcspn(record->message, " \t:");
	const char *rest = record->message + len;

	snprintf(call.name, sizeof(call.name), "%.*s", len, record->message);
	rest += strspn(rest, " \t");
	if (*rest == '(')
		return enter(calls, thread, call, rest, !record->thread);
	rest += strspn(rest, ": \t");
	rest += strcspn(rest, " \t");
	leave(calls, thread, &call, rest + strspn(rest, " \t"), !record->thread);
	return 0;
}

void grtrace_log_calls_end(struct grtrace_log_calls *calls)
{
	for (struct grtrace_log_caller *thread = calls->callers; thread; thread = thread->hh.next) {
		while (thread->nr_open)
			close_call(calls, thread, 0, GRTRACE_UNKNOWN, NULL);
	}
	GRTRACE_HASH_FREE(calls->callers);
}
