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

void grtrace_outcomes_of(const u64 *fates, struct grtrace_outcomes *outcomes)
{
	unsigned int fate;

	outcomes->written = fates[GRTRACE_FATE_WRITTEN] + fates[GRTRACE_FATE_KEPT_FAILED];
	outcomes->sampled_out = fates[GRTRACE_FATE_SAMPLED_OUT];
	outcomes->rate_limited = fates[GRTRACE_FATE_RATE_LIMITED];
	outcomes->filtered = 0;
	for (fate = GRTRACE_FATE_BY_OFF; fate < GRTRACE_NR_FATES; fate++)
		outcomes->filtered += fates[fate];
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

	ring->fates[job->fate]++;
	grtrace_tally_add_job(&ring->tally, latency_ns, job->status);
	if (job->process)
		grtrace_tally_add_job(&job->process->tally, latency_ns, job->status);
	if (latency_ns < 0)
		return;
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

/* The jobs on the hardware ring have changed. The caller holds the ring's lock. */
void grtrace_stats_ring_changed(struct grtrace_ring *ring, u64 now_ns)
{
	const struct grtrace_job *oldest;
	struct grtrace_process *running;

	oldest = list_first_entry_or_null(&ring->committed, struct grtrace_job, ring_node);
	running = oldest ? oldest->process : NULL;
	if (oldest && !ring->tally.busy_since_ns)
		ring->tally.busy_since_ns = now_ns;
	else if (!oldest && ring->tally.busy_since_ns)
		grtrace_tally_set_idle(&ring->tally, now_ns);
	if (running == ring->running)
		return;
	if (ring->running)
		grtrace_tally_set_idle(&ring->running->tally, now_ns);
	if (running)
		running->tally.busy_since_ns = now_ns;
	ring->running = running;
}
