// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/threads/fence_waits.h"

#include <errno.h>

#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"

#define MEMORY (1 << 20)

/* A thread that has waited will wait again, so its entry stays. */
struct grtrace_open_wait {
	int tid;
	bool is_open;
	struct grtrace_thread_wait wait;
	UT_hash_handle hh;
};

static int by_thread(const void *left, const void *right)
{
	const struct grtrace_thread_wait *a = left, *b = right;

	return GRTRACE_COMPARE(a->thread.tid, b->thread.tid) ?:
		       GRTRACE_COMPARE(a->time.to_ns, b->time.to_ns);
}

static int keep(struct grtrace_threads *threads, const struct grtrace_thread_wait *wait)
{
	struct grtrace_thread_wait *kept = NULL;

	if (!threads->waits)
		threads->waits = grtrace_spill_new(MEMORY, sizeof(*kept), by_thread);
	if (threads->waits)
		kept = grtrace_spill_add(threads->waits, wait->time.from_ns, sizeof(*kept));
	if (!kept)
		return -ENOMEM;
	*kept = *wait;
	threads->nr_waits++;
	return 0;
}

static int enter(struct grtrace_threads *threads, const struct grtrace_event *event, int tid)
{
	struct grtrace_open_wait *open =
		grtrace_hash_get(threads->open_waits, tid, &tid, sizeof(tid));
	const int64_t *field = event->field;

	if (!open)
		return grtrace_fail_memory();
	open->is_open = true;
	open->wait = (struct grtrace_thread_wait){ { tid, (int)field[GRTRACE_FIELD_PID], "" },
						   grtrace_instant(field[GRTRACE_FIELD_TIME]),
						   field[GRTRACE_FIELD_FENCE_CTX],
						   field[GRTRACE_FIELD_FENCE_SEQNO] };
	/* Without tgids, a stock wait has the thread in place of the process. */
	if (event->from_stock && open->wait.thread.pid == tid)
		open->wait.thread.pid = GRTRACE_UNKNOWN;
	grtrace_comm_copy(open->wait.thread.comm,
			  event->from_stock ? event->names.comm : event->thread_name(event));
	return 0;
}

int grtrace_fence_waits_add(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	const int64_t *field = event->field;
	struct grtrace_open_wait *open;
	int tid = (int)event->tid, err = 0;

	if (field[GRTRACE_FIELD_WAITER] != GRTRACE_WAITER_THREAD || tid <= 0)
		return 0;
	if (event->type == GRTRACE_EVENT_WAIT_ENTER)
		return enter(threads, event, tid);
	open = grtrace_hash_find(threads->open_waits, &tid, sizeof(tid));
	if (!open || !open->is_open)
		return 0;
	open->is_open = false;
	open->wait.time.to_ns = field[GRTRACE_FIELD_TIME];
	if (open->wait.fence_ctx == (uint64_t)field[GRTRACE_FIELD_FENCE_CTX] &&
	    open->wait.fence_seqno == (uint64_t)field[GRTRACE_FIELD_FENCE_SEQNO] &&
	    !grtrace_interval_is_empty(open->wait.time))
		err = keep(threads, &open->wait);
	return err;
}

void grtrace_fence_waits_forget(struct grtrace_threads *threads)
{
	GRTRACE_HASH_FREE(threads->open_waits);
}

struct walk {
	const struct grtrace_owners *owners;
	grtrace_thread_wait_fn fn;
	void *data;
	struct grtrace_thread_wait last;
};

static int pass_on(void *data, int64_t from_ns, const void *record)
{
	struct walk *walk = data;
	struct grtrace_task *thread = &walk->last.thread;

	/* Two inputs may have the same wait. */
	if (from_ns == walk->last.time.from_ns && !by_thread(record, &walk->last))
		return 0;
	walk->last = *(const struct grtrace_thread_wait *)record;
	if (thread->pid < 0)
		thread->pid = (int)grtrace_owners_of_thread(walk->owners, thread->tid);
	return walk->fn(walk->data, &walk->last);
}

int grtrace_threads_walk_waits(const struct grtrace_threads *threads, grtrace_thread_wait_fn fn,
			       void *data)
{
	struct walk walk = { threads->owners, fn, .data = data };

	return threads->waits ? grtrace_spill_walk(threads->waits, pass_on, &walk) : 0;
}
