// SPDX-License-Identifier: GPL-2.0
/* Sums up each ring once a window. Hooks keep the ring's tally; a window is the change in it. */
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "core.h"
#include "events.h"

static DEFINE_MUTEX(aggregator_lock);
static unsigned int window_ms; /* 0 if it is turned off */
static bool attached;
static u64 opened_ns; /* 0 if no window is open */
static unsigned long due;

static void next_window(struct work_struct *work);
static DECLARE_DELAYED_WORK(window_work, next_window);

/* Returns false if the ring had no job. */
static bool sum_up(struct grtrace_ring *ring, u64 now_ns)
{
	const struct grtrace_open_window *open = &ring->window;
	const struct grtrace_tally *tally = &ring->tally;
	struct grtrace_window *window = &ring->last_window;
	u64 timed = tally->latency_count - open->latency_count;
	s64 window_ns = grtrace_span_ns(open->since_ns ?: opened_ns, now_ns);

	if (!open->depth_peak || window_ns <= 0)
		return false;
	*window = (struct grtrace_window){
		.time_ns = now_ns,
		.window_ns = window_ns,
		.count = tally->jobs - open->jobs,
		.latency_min_ns = GRTRACE_UNKNOWN,
		.latency_mean_ns = GRTRACE_UNKNOWN,
		.latency_max_ns = GRTRACE_UNKNOWN,
		.busy_ns = min_t(u64, tally->busy_ns - open->busy_ns, window_ns),
		.busy_at_most = tally->busy_bound_ns != open->busy_bound_ns,
		.latency_at_most = tally->latency_bound_ns != open->latency_bound_ns,
		.depth_mean_milli =
			mul_u64_u64_div_u64(tally->depth_ns - open->depth_ns, 1000, window_ns),
		.depth_peak = open->depth_peak,
	};
	if (timed) {
		window->latency_min_ns = open->latency_min_ns;
		window->latency_mean_ns =
			div64_u64(tally->latency_sum_ns - open->latency_sum_ns, timed);
		window->latency_max_ns = open->latency_max_ns;
	}
	return true;
}

/* The caller holds the ring's lock, or has it to itself. 0 is when the others' windows began. */
void grtrace_window_open(struct grtrace_ring *ring, u64 since_ns)
{
	const struct grtrace_tally *tally = &ring->tally;

	ring->window = (struct grtrace_open_window){
		.latency_min_ns = U64_MAX,
		.depth_peak = tally->depth,
		.since_ns = since_ns,
		.jobs = tally->jobs,
		.latency_count = tally->latency_count,
		.latency_sum_ns = tally->latency_sum_ns,
		.busy_ns = tally->busy_ns,
		.depth_ns = tally->depth_ns,
		.busy_bound_ns = tally->busy_bound_ns,
		.latency_bound_ns = tally->latency_bound_ns,
	};
}

static void turn_ring(struct grtrace_ring *ring, u64 now_ns, void *unused)
{
	if (opened_ns && sum_up(ring, now_ns) &&
	    grtrace_keeps_ring_event(GRTRACE_BIT_WINDOW, GRTRACE_LEVEL_SUMMARY, ring))
		grtrace_emit(window, ring, &ring->last_window);
	grtrace_window_open(ring, now_ns);
}

/* Closes the window, if one is open, and opens the next if one is wanted. */
static void turn(void)
{
	u64 began_ns = grtrace_now_ns();
	unsigned int id;

	if (!opened_ns && !(window_ms && attached))
		return;
	for (id = 1; id <= GRTRACE_NR_RINGS; id++)
		grtrace_ring_visit(id, turn_ring, NULL);
	opened_ns = window_ms && attached ? began_ns : 0;
	if (!opened_ns)
		return;
	due = jiffies + msecs_to_jiffies(window_ms);
	mod_delayed_work(system_power_efficient_wq, &window_work, msecs_to_jiffies(window_ms));
}

static void next_window(struct work_struct *work)
{
	mutex_lock(&aggregator_lock);
	/* A change of the settings may have turned it while we waited for the lock. */
	if (time_after_eq(jiffies, due))
		turn();
	mutex_unlock(&aggregator_lock);
}

/* 0 turns it off. */
void grtrace_aggregator_set(unsigned int ms)
{
	mutex_lock(&aggregator_lock);
	if (window_ms != ms) {
		window_ms = ms;
		turn();
	}
	mutex_unlock(&aggregator_lock);
}

void grtrace_aggregator_attached(bool now_attached)
{
	mutex_lock(&aggregator_lock);
	attached = now_attached;
	turn();
	mutex_unlock(&aggregator_lock);
}

void grtrace_aggregator_exit(void)
{
	cancel_delayed_work_sync(&window_work);
}
