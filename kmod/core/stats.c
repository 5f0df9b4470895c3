// SPDX-License-Identifier: GPL-2.0
/* Counts every job, kept or not, for its ring and its process. Counts events for each CPU. */
#include <linux/percpu.h>

#include "core.h"

DEFINE_PER_CPU(u64, grtrace_counters[GRTRACE_NR_COUNTERS]);

u64 grtrace_counter_read(enum grtrace_counter counter)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(grtrace_counters[counter], cpu));
	return total;
}

void grtrace_outcomes_of(const u64 *decisions, struct grtrace_outcomes *outcomes)
{
	unsigned int decision;

	outcomes->written =
		decisions[GRTRACE_DECISION_WRITTEN] + decisions[GRTRACE_DECISION_KEPT_FAILED];
	outcomes->sampled_out = decisions[GRTRACE_DECISION_SAMPLED_OUT];
	outcomes->rate_limited = decisions[GRTRACE_DECISION_RATE_LIMITED];
	outcomes->filtered = 0;
	for (decision = GRTRACE_DECISION_BY_OFF; decision < GRTRACE_NR_DECISIONS; decision++)
		outcomes->filtered += decisions[decision];
}

/* The caller holds the job's shard lock, here and in grtrace_stats_leave(). */
void grtrace_stats_arrive(struct grtrace_job *job)
{
	struct grtrace_ring *ring = job->ring;

	raw_spin_lock(&ring->lock);
	grtrace_tally_add_depth(&ring->tally, 1, job->arrived_ns);
	ring->window.depth_peak = max(ring->window.depth_peak, ring->tally.depth);
	if (job->process)
		grtrace_tally_add_depth(&job->process->tally, 1, job->arrived_ns);
	raw_spin_unlock(&ring->lock);
}

static void count_completion(const struct grtrace_job *job, u64 now_ns)
{
	s64 latency_ns = grtrace_span_ns(job->submit_ns, now_ns);
	struct grtrace_ring *ring = job->ring;

	ring->decisions[job->decision]++;
	grtrace_tally_add_job(&ring->tally, latency_ns, job->status);
	if (job->process)
		grtrace_tally_add_job(&job->process->tally, latency_ns, job->status);
	if (latency_ns < 0)
		return;
	if (unlikely(job->adapter->misses_ends) && job->commit_ns && !job->end_ns) {
		ring->tally.latency_bound_ns = now_ns;
		if (job->process)
			job->process->tally.latency_bound_ns = now_ns;
	}
	ring->window.latency_min_ns = min_t(u64, ring->window.latency_min_ns, latency_ns);
	ring->window.latency_max_ns = max_t(u64, ring->window.latency_max_ns, latency_ns);
}

/* The job is off the hardware ring, and has @completed or is abandoned. */
void grtrace_stats_leave(struct grtrace_job *job, bool completed, u64 now_ns)
{
	struct grtrace_ring *ring = job->ring;

	raw_spin_lock(&ring->lock);
	grtrace_tally_add_depth(&ring->tally, -1, now_ns);
	if (job->process)
		grtrace_tally_add_depth(&job->process->tally, -1, now_ns);
	if (completed)
		count_completion(job, now_ns);
	raw_spin_unlock(&ring->lock);
}

/* Any job on an inexact ring may be the one that runs, so each owner's time is an upper bound. */
static void charge_every_owner(const struct grtrace_job *job, u64 now_ns)
{
	struct grtrace_process *process = job->process;

	if (!process || !job->issue_ns)
		return;
	if (list_empty(&job->ring_node)) {
		if (!--process->committed)
			grtrace_tally_set_idle(&process->tally, now_ns);
	} else if (!process->committed++) {
		process->tally.busy_since_ns = now_ns;
	}
}

/* The job has been issued, or has left the ring. From here on, callers hold the ring's lock. */
void grtrace_stats_ring_changed(const struct grtrace_job *job, u64 now_ns)
{
	struct grtrace_ring *ring = job->ring;
	const struct grtrace_job *oldest;
	struct grtrace_process *running;

	oldest = list_first_entry_or_null(&ring->committed, struct grtrace_job, ring_node);
	running = oldest && oldest->issue_ns ? oldest->process : NULL;
	if (ring->nr_issued && !ring->tally.busy_since_ns)
		ring->tally.busy_since_ns = now_ns;
	else if (!ring->nr_issued && ring->tally.busy_since_ns)
		grtrace_tally_set_idle(&ring->tally, now_ns);
	if (unlikely(ring->inexact)) {
		charge_every_owner(job, now_ns);
		return;
	}
	if (running == ring->running)
		return;
	if (ring->running)
		grtrace_tally_set_idle(&ring->running->tally, now_ns);
	if (running)
		running->tally.busy_since_ns = now_ns;
	ring->running = running;
}

/* Counts the time for which a job may have run before the tally took it to be running. */
static void add_bound(struct grtrace_tally *tally, u64 from_ns, u64 to_ns, u64 end_ns)
{
	from_ns = max(from_ns, tally->busy_bound_ns);
	if (to_ns > from_ns)
		tally->busy_ns += to_ns - from_ns;
	tally->busy_bound_ns = max(tally->busy_bound_ns, end_ns);
}

/* Busy time is to be too long, never too short, and is marked. */
static noinline void count_bounds(const struct grtrace_job *job)
{
	u64 from_ns = job->start_ns, to_ns = job->with_run_job ? job->end_ns : job->start_ns;
	struct grtrace_ring *ring = job->ring;
	struct grtrace_process *first = ring->batch_process;

	add_bound(&ring->tally, from_ns, to_ns, job->end_ns);
	if (job->batched && first && first != job->process && READ_ONCE(first->ring) == ring)
		add_bound(&first->tally, 0, 0, job->end_ns);
	if (job->batched && first != job->process && !ring->inexact)
		from_ns = max(ring->batch_start_ns, job->commit_ns);
	if (job->process)
		add_bound(&job->process->tally, from_ns, to_ns, job->end_ns);
}

/* The job has a start and an end, and is about to leave the ring. */
void grtrace_stats_ran(const struct grtrace_job *job)
{
	if (unlikely(job->shared || job->batched || job->with_run_job))
		count_bounds(job);
	if (likely(!job->batched)) {
		job->ring->batch_start_ns = job->start_ns;
		job->ring->batch_process = job->process;
	}
}

/* Brings the tally of @process, or of the ring if that is NULL, up to @now_ns for a reader. */
void grtrace_stats_catch_up(struct grtrace_ring *ring, struct grtrace_process *process, u64 now_ns)
{
	struct grtrace_tally *tally = process ? &process->tally : &ring->tally;

	if (ring->inexact) {
		tally->busy_bound_ns = now_ns;
	} else if (tally->busy_since_ns) {
		u64 shared_ns = ring->engine ? grtrace_sharing_crowded_ns(ring, now_ns) : 0;

		if (max(shared_ns, ring->shared_ns) > tally->busy_since_ns)
			tally->busy_bound_ns = now_ns;
	}
	grtrace_tally_catch_up(tally, now_ns);
}
