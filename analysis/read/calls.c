// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"

/* The kernel's own stack of returns holds far fewer. */
#define MAX_FRAMES 1024

struct frame {
	int depth;
	int cpu;
	int64_t start_ns;
	char function[GRTRACE_FUNCTION_MAX];
};

/* The calls that one thread has entered and not left, outermost first. */
struct grtrace_call_stack {
	int64_t key;
	int64_t tid, tgid;
	bool in_ticks, untimed;
	char comm[GRTRACE_COMM_LEN];
	struct frame *frames;
	size_t count;
	UT_hash_handle hh;
};

/* Each CPU has an idle thread 0 of its own. A record with no thread also goes by its CPU. */
static int64_t key_of(int64_t tid, int cpu)
{
	return tid > 0 ? tid : -2 - (int64_t)cpu;
}

static const char *thread_name(const struct grtrace_event *event)
{
	return ((const struct grtrace_call_stack *)event->origin)->comm;
}

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	const struct grtrace_call *call = event->call;
	char end[48] = "";

	if (!call->returned)
		snprintf(end, sizeof(end), " (its return is not in the trace)");
	else if (call->duration_ns != GRTRACE_UNKNOWN)
		snprintf(end, sizeof(end), " duration_ns=%" PRId64, call->duration_ns);
	snprintf(buf, size, "%s%s%s%s", call->function, *call->caller ? " <- " : "", call->caller,
		 end);
}

static struct grtrace_event event_of(const struct grtrace_call_stack *stack, int cpu,
				     int64_t stamp_ns)
{
	return (struct grtrace_event){ .type = GRTRACE_EVENT_OTHER,
				       .stamp_ns = stamp_ns,
				       .in_ticks = stack->in_ticks,
				       .untimed = stack->untimed,
				       .cpu = cpu,
				       .tid = stack->tid,
				       .tgid = stack->tgid,
				       .thread_name = thread_name,
				       .origin = stack };
}

static const char *innermost(const struct grtrace_call_stack *stack)
{
	return stack->count ? stack->frames[stack->count - 1].function : "";
}

/* @frame is no longer on @stack. @step is its return, or NULL if the trace has none. */
static int pass_call(const struct grtrace_calls *calls, const struct grtrace_call_stack *stack,
		     const struct frame *frame, const struct grtrace_call_step *step,
		     int64_t stamp_ns)
{
	struct grtrace_event event = event_of(stack, frame->cpu, stamp_ns);
	const struct grtrace_call call = {
		.function = frame->function[0] ? frame->function : "(unknown)",
		.caller = innermost(stack),
		.age_ns = MAX(stamp_ns - frame->start_ns, 0),
		.duration_ns = step ? step->duration_ns : GRTRACE_UNKNOWN,
		.returned = step,
	};

	event.name = "function_graph";
	event.print = print;
	event.call = &call;
	return calls->fn(calls->data, &event);
}

/* Passes on the calls at @depth or deeper, which will not be seen to return. */
static int unwind(const struct grtrace_calls *calls, struct grtrace_call_stack *stack, int depth,
		  int64_t stamp_ns)
{
	int err = 0;

	while (!err && stack->count && stack->frames[stack->count - 1].depth >= depth)
		err = pass_call(calls, stack, &stack->frames[--stack->count], NULL, stamp_ns);
	return err;
}

static int enter(struct grtrace_calls *calls, struct grtrace_call_stack *stack,
		 const struct frame *frame, const struct grtrace_call_step *step)
{
	struct grtrace_event event = event_of(stack, frame->cpu, frame->start_ns);
	int err;

	event.function = frame->function;
	event.caller = innermost(stack);
	err = calls->fn(calls->data, &event);
	if (err || step->returns)
		return err ? err : pass_call(calls, stack, frame, step, frame->start_ns);
	if (calls->cannot_pair || stack->count == MAX_FRAMES)
		return 0;
	return grtrace_array_push(stack->frames, stack->count, *frame);
}

/* @frame has what the return itself tells. */
static int leave(const struct grtrace_calls *calls, struct grtrace_call_stack *stack,
		 struct frame *frame, const struct grtrace_call_step *step)
{
	const struct frame *top = stack->count ? &stack->frames[stack->count - 1] : NULL;
	int64_t stamp_ns = frame->start_ns;
	int err = 0;

	if (top && top->depth == frame->depth &&
	    (!frame->function[0] || !strcmp(top->function, frame->function)))
		return pass_call(calls, stack, &stack->frames[--stack->count], step, stamp_ns);
	/* Its entry came before the trace, was lost, or was left out by tracing_thresh. */
	if (step->duration_ns > 0 && !stack->in_ticks)
		frame->start_ns = MAX(stamp_ns - step->duration_ns, 0);
	if (frame->depth != GRTRACE_UNKNOWN)
		err = unwind(calls, stack, frame->depth, stamp_ns);
	return err ? err : pass_call(calls, stack, frame, step, stamp_ns);
}

static void free_stack(struct grtrace_calls *calls, struct grtrace_call_stack *stack)
{
	HASH_DEL(calls->stacks, stack);
	free(stack->frames);
	free(stack);
}

int grtrace_calls_add(struct grtrace_calls *calls, const struct grtrace_event *record,
		      const struct grtrace_call_step *step)
{
	int64_t key = key_of(record->tid, record->cpu);
	struct grtrace_call_stack *stack = grtrace_hash_get(calls->stacks, key, &key, sizeof(key));
	struct frame frame = { step->depth, record->cpu, record->stamp_ns, "" };
	/* The calls that are this deep cannot still be open. */
	int over = step->depth + !step->enters, err = 0;

	if (!stack)
		return grtrace_fail_memory();
	stack->tid = record->tid;
	stack->tgid = record->tgid;
	stack->in_ticks = record->in_ticks;
	stack->untimed = record->untimed;
	strncpy(stack->comm, record->thread_name(record), sizeof(stack->comm) - 1);
	strcpy(frame.function, step->function);
	if (step->depth != GRTRACE_UNKNOWN && stack->count &&
	    stack->frames[stack->count - 1].depth >= over) {
		calls->cannot_pair |= key == key_of(GRTRACE_UNKNOWN, GRTRACE_UNKNOWN);
		if (calls->cannot_pair)
			stack->count = 0;
		err = unwind(calls, stack, over, record->stamp_ns);
	}
	if (!err)
		err = (step->enters ? enter(calls, stack, &frame, step) :
				      leave(calls, stack, &frame, step));
	if (!stack->count)
		free_stack(calls, stack);
	return err;
}

int grtrace_calls_name_thread(struct grtrace_calls *calls, int cpu, int64_t tid)
{
	int64_t key = key_of(GRTRACE_UNKNOWN, cpu);
	struct grtrace_call_stack *nameless = grtrace_hash_find(calls->stacks, &key, sizeof(key)),
				  *named;

	if (!nameless || tid <= 0)
		return 0;
	named = grtrace_hash_get(calls->stacks, key, &tid, sizeof(tid));
	if (!named)
		return grtrace_fail_memory();
	/* If the thread has already gone on elsewhere, these calls may have returned there. */
	if (!named->frames) {
		named->tid = tid;
		named->tgid = GRTRACE_UNKNOWN;
		named->untimed = nameless->untimed;
		named->frames = nameless->frames;
		named->count = nameless->count;
		nameless->frames = NULL;
	}
	free_stack(calls, nameless);
	return 0;
}

int grtrace_calls_finish(struct grtrace_calls *calls, int64_t stamp_ns)
{
	int err = 0;

	for (struct grtrace_call_stack *stack = calls->stacks; !err && stack;
	     stack = stack->hh.next)
		err = unwind(calls, stack, GRTRACE_UNKNOWN, stamp_ns);
	return err;
}

void grtrace_calls_forget(struct grtrace_calls *calls)
{
	for (struct grtrace_call_stack *stack = calls->stacks; stack; stack = stack->hh.next)
		free(stack->frames);
	GRTRACE_HASH_FREE(calls->stacks);
}
