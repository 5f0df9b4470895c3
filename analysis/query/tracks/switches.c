// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/tracks/switches.h"

#include <errno.h>

#include "common/hash.h"
#include "common/macros.h"

#define MEMORY (4 << 20)

struct thread {
	int tid;
	struct grtrace_thread_period last;
	UT_hash_handle hh;
};

struct walk {
	struct grtrace_interval selected;
	int64_t runs_left;
	struct thread *threads;
	/* Here a switch has two halves: one task leaves the CPU, and another gets it. */
	struct grtrace_spill *events;

	grtrace_switch_fn fn;
	void *data;
	/* A first half, if it has a task. */
	struct grtrace_switch held;
};

static int keep(struct walk *walk, struct grtrace_switch event)
{
	struct grtrace_switch *kept = grtrace_spill_add(walk->events, event.time_ns, sizeof(event));

	if (kept)
		*kept = event;
	return kept ? 0 : -ENOMEM;
}

/* @next is the same thread's next period, or NULL. */
static int keep_period(struct walk *walk, const struct grtrace_thread_period *period,
		       const struct grtrace_thread_period *next)
{
	struct grtrace_interval time = grtrace_interval_common(period->time, walk->selected);
	bool goes_on = next && next->time.from_ns == time.to_ns;

	if (time.from_ns >= time.to_ns || period->state == GRTRACE_THREAD_PREEMPTED)
		return 0;
	if (period->state != GRTRACE_THREAD_RUNNING) {
		if (!goes_on || next->state != GRTRACE_THREAD_PREEMPTED)
			return 0;
		return keep(walk,
			    (struct grtrace_switch){ time.to_ns, MAX(next->cpu, 0), true,
						     .from = period->by, .to = period->thread });
	}
	if (period->cpu < 0)
		return 0;
	if (!walk->runs_left--)
		return -E2BIG;
	return keep(walk, (struct grtrace_switch){ time.from_ns, period->cpu, .to = period->thread }) ?:
		       keep(walk, (struct grtrace_switch){
					  time.to_ns, period->cpu,
					  .state = goes_on ? next->state : GRTRACE_THREAD_SLEEPING,
					  .from = period->thread });
}

static int take_period(void *data, const struct grtrace_thread_period *period)
{
	struct walk *walk = data;
	struct thread *thread =
		grtrace_hash_get(walk->threads, tid, &period->thread.tid, sizeof(thread->tid));
	int err = thread ? keep_period(walk, &thread->last, period) : grtrace_fail_memory();

	if (thread)
		thread->last = *period;
	return err;
}

/* A CPU's two halves come together. */
static int by_cpu(const void *left, const void *right)
{
	const struct grtrace_switch *a = left, *b = right;

	return GRTRACE_COMPARE(b->is_wakeup, a->is_wakeup) ?:
		       GRTRACE_COMPARE(a->cpu, b->cpu)	   ?:
		       GRTRACE_COMPARE(!a->from.tid, !b->from.tid);
}

static int release(struct walk *walk)
{
	int err = walk->held.from.tid ? walk->fn(walk->data, &walk->held) : 0;

	walk->held.from.tid = 0;
	return err;
}

static int join_halves(void *data, int64_t time_ns, const void *record)
{
	const struct grtrace_switch *event = record;
	struct walk *walk = data;
	int err;

	if (walk->held.from.tid && !event->is_wakeup && event->to.tid &&
	    walk->held.time_ns == time_ns && walk->held.cpu == event->cpu) {
		walk->held.to = event->to;
		return release(walk);
	}
	err = release(walk);
	if (event->to.tid)
		return err ?: walk->fn(walk->data, event);
	walk->held = *event;
	return err;
}

static bool takes_all(void *data, int tid)
{
	return tid > 0;
}

int grtrace_switches_walk(const struct grtrace_session *session, int64_t runs_max,
			  grtrace_switch_fn fn, void *data)
{
	struct walk walk = { grtrace_selection_range(&session->selection, session->clock_offset_ns),
			     runs_max, .fn = fn, .data = data };
	int err;

	if (!session->threads.nr_switches)
		return 0;
	walk.events = grtrace_spill_new(MEMORY, sizeof(struct grtrace_switch), by_cpu);
	err = walk.events ? grtrace_threads_walk_states(&session->threads, takes_all, take_period,
							NULL, &walk) :
			    -ENOMEM;
	for (struct thread *thread = walk.threads; !err && thread; thread = thread->hh.next)
		err = keep_period(&walk, &thread->last, NULL);
	err = err ?: grtrace_spill_walk(walk.events, join_halves, &walk);
	err = err ?: release(&walk);
	grtrace_spill_free(walk.events);
	GRTRACE_HASH_FREE(walk.threads);
	return err;
}
