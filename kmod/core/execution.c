// SPDX-License-Identifier: GPL-2.0
/*
 * A job's time on the hardware ring, from commit to end.
 *
 * Few drivers can tell when a job starts. It is inferred: the later of its commit and the end of
 * the job ahead of it. That is written at once when we know all that is on the ring. Behind a job
 * that we never saw committed, or out of order, it is certain only when the job itself ends, and
 * is written then, marked late.
 *
 * Callers hold the job's shard lock. Times are taken under the ring's lock, so that their order
 * is the order of the list.
 */
#include "core.h"
#include "events.h"

static void begin(struct grtrace_job *job, u64 time_ns, enum grtrace_origin kind, bool late)
{
	struct grtrace_ring *ring = job->ring;

	job->start_ns = time_ns;
	job->start_kind = kind;
	if (job->writes & BIT(GRTRACE_BIT_CTX_SWITCH) && ring->has_ctx &&
	    ring->ctx != job->fence.ctx && !job->adapter->measures_switches) {
		grtrace_fate_charge(1);
		grtrace_emit(ctx_switch, &job->fence, time_ns, ring->ctx, ring->id,
			     GRTRACE_ORIGIN_INFERRED);
	}
	ring->ctx = job->fence.ctx;
	ring->has_ctx = true;
	grtrace_job_emit(job, START, job_start, job, late);
}

static void infer_start(struct grtrace_job *job, bool late)
{
	begin(job, max(job->commit_ns, job->ahead_end_ns), GRTRACE_ORIGIN_INFERRED, late);
}

static void start_if_certain(struct grtrace_job *job)
{
	if (!job->start_ns && !job->behind_unseen && !job->adapter->measures_starts &&
	    list_is_first(&job->ring_node, &job->ring->committed))
		infer_start(job, false);
}

/* A job that was not on our list has ended, so the oldest one there cannot have run till now. */
static void unseen_ended(struct grtrace_ring *ring, u64 ctx, u64 now_ns)
{
	struct grtrace_job *first;

	first = list_first_entry_or_null(&ring->committed, struct grtrace_job, ring_node);
	if (first && first->start_ns)
		return;
	if (first)
		first->ahead_end_ns = now_ns;
	ring->ctx = ctx;
	ring->has_ctx = true;
}

/* The job was over by @now_ns, and certainly not before @ended_ns. */
static void leave(struct grtrace_job *job, u64 now_ns, u64 ended_ns, bool ran)
{
	struct grtrace_ring *ring = job->ring;
	struct grtrace_job *next = NULL;
	/* A cancelled job ends without waiting its turn, which proves nothing of those ahead. */
	bool unseen_remain = job->behind_unseen && !ran;

	if (!list_is_last(&job->ring_node, &ring->committed))
		next = list_next_entry(job, ring_node);
	list_del_init(&job->ring_node);
	grtrace_stats_ring_changed(ring, now_ns);
	if (!next) {
		ring->unseen_ahead |= unseen_remain;
		return;
	}
	next->behind_unseen |= unseen_remain;
	next->ahead_end_ns = max(next->ahead_end_ns, ended_ns);
	start_if_certain(next);
}

void grtrace_execution_commit(struct grtrace_job *job, bool ring_idle)
{
	struct grtrace_ring *ring = job->ring;

	raw_spin_lock(&ring->lock);
	job->commit_ns = max(grtrace_now_ns(), job->submit_ns);
	job->behind_unseen = ring->unseen_ahead && !ring_idle;
	ring->unseen_ahead = false;
	list_add_tail(&job->ring_node, &ring->committed);
	grtrace_stats_ring_changed(ring, job->commit_ns);
	grtrace_job_emit(job, COMMIT, job_commit, job, job->commit_ns);
	start_if_certain(job);
	raw_spin_unlock(&ring->lock);
}

/* A measured start replaces an inferred one. A job that resumes keeps its first. */
void grtrace_execution_start(struct grtrace_job *job)
{
	raw_spin_lock(&job->ring->lock);
	if (job->start_kind != GRTRACE_ORIGIN_MEASURED)
		begin(job, max(grtrace_now_ns(), job->commit_ns), GRTRACE_ORIGIN_MEASURED, false);
	raw_spin_unlock(&job->ring->lock);
}

/* It has run already, so the jobs that end from now on say nothing of its start. */
void grtrace_execution_preempted(struct grtrace_job *job)
{
	raw_spin_lock(&job->ring->lock);
	if (!job->start_ns)
		infer_start(job, true);
	raw_spin_unlock(&job->ring->lock);
}

/* Unless it is known that the job @ran, a start that was inferred for it is taken back. */
void grtrace_execution_end(struct grtrace_job *job, bool ran)
{
	struct grtrace_ring *ring = job->ring;
	u64 now_ns;

	raw_spin_lock(&ring->lock);
	now_ns = grtrace_now_ns();
	if (!ran && job->start_kind == GRTRACE_ORIGIN_INFERRED) {
		job->start_ns = 0;
		job->start_kind = GRTRACE_ORIGIN_UNKNOWN;
	} else if (ran && job->commit_ns && !job->start_ns) {
		infer_start(job, true);
	}
	job->end_ns = max3(now_ns, job->commit_ns, job->start_ns);
	grtrace_job_emit(job, END, job_end, job, job->end_ns);
	if (job->commit_ns)
		leave(job, job->end_ns, job->end_ns, ran);
	else
		unseen_ended(ring, job->fence.ctx, job->end_ns);
	raw_spin_unlock(&ring->lock);
}

/* For a job that goes with no end: it has @completed, or is abandoned. */
void grtrace_execution_leave(struct grtrace_job *job, bool completed, u64 now_ns)
{
	if (!job->commit_ns || job->end_ns)
		return;
	raw_spin_lock(&job->ring->lock);
	if (completed) {
		/* After a missed end the next job's t_exec is to be too long, never too short. */
		leave(job, now_ns, job->adapter->misses_ends ? job->ahead_end_ns : now_ns,
		      !job->status);
	} else {
		list_del_init(&job->ring_node);
		grtrace_stats_ring_changed(job->ring, now_ns);
	}
	raw_spin_unlock(&job->ring->lock);
}

/* A job for which the table had no room was committed, or has @ended. */
void grtrace_execution_unseen(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			      bool ended)
{
	struct grtrace_ring *ring = grtrace_ring_get(adapter, id->queue);

	if (!ring)
		return;
	raw_spin_lock(&ring->lock);
	if (ended)
		unseen_ended(ring, id->fence.ctx, grtrace_now_ns());
	else
		ring->unseen_ahead = true;
	raw_spin_unlock(&ring->lock);
	grtrace_place_put(&ring->users);
}
