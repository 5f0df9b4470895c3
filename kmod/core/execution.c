// SPDX-License-Identifier: GPL-2.0
/*
 * A job's time on the hardware ring, from commit to end.
 *
 * Few drivers can tell when a job starts. It is inferred: the later of its issue, when the driver
 * has given it to the hardware, and the end of the job ahead of it. That is written at once when we
 * know all that is on the ring. Behind a job that we never saw committed, or out of order, it is
 * certain only when the job itself ends, and is written then, marked late. On a time-sliced ring
 * only a job's own context is ahead of it.
 *
 * A job's end also decides whether the time since its start is only a bound.
 *
 * Callers hold the job's shard lock. Times are taken under the ring's lock, so that their order
 * is the order of the list.
 */
#include "core.h"
#include "events.h"
#include "interrupt.h"

/* If no hook saw an end in its interrupt, it may have been in that of an end this recent. */
#define SAME_INTERRUPT_NS NSEC_PER_MSEC
/* How long after a job's issue a fence signals if the job was over, and only lacked a listener. */
#define FIRST_LOOK_NS (100 * NSEC_PER_USEC)

static struct grtrace_job *job_ahead(const struct grtrace_job *job)
{
	if (list_is_first(&job->ring_node, &job->ring->committed))
		return NULL;
	return list_entry(job->ring_node.prev, struct grtrace_job, ring_node);
}

static struct grtrace_job *job_behind(const struct grtrace_job *job)
{
	if (list_is_last(&job->ring_node, &job->ring->committed))
		return NULL;
	return list_entry(job->ring_node.next, struct grtrace_job, ring_node);
}

static int is_switch(const struct grtrace_job *from, const struct grtrace_job *to)
{
	return from && to && from->fence.ctx != to->fence.ctx;
}

/* The job has just joined the list of a time-sliced ring, or is about to leave it. */
static noinline void count_switches(const struct grtrace_job *job, int sign, u64 now_ns)
{
	const struct grtrace_job *ahead = job_ahead(job), *behind = job_behind(job);
	struct grtrace_ring *ring = job->ring;

	if (ring->nr_switches)
		ring->shared_ns = max(ring->shared_ns, now_ns);
	ring->nr_switches +=
		sign * (is_switch(ahead, job) + is_switch(job, behind) - is_switch(ahead, behind));
}

static void enlist(struct grtrace_job *job, u64 now_ns)
{
	if (job->ring->engine && list_empty(&job->ring->committed))
		grtrace_sharing_set_working(job->ring, true, now_ns);
	list_add_tail(&job->ring_node, &job->ring->committed);
	if (unlikely(job->ring->info.time_sliced))
		count_switches(job, 1, now_ns);
}

static void unlist(struct grtrace_job *job, u64 now_ns)
{
	if (unlikely(job->ring->info.time_sliced))
		count_switches(job, -1, now_ns);
	list_del_init(&job->ring_node);
	if (job->ring->engine && list_empty(&job->ring->committed))
		grtrace_sharing_set_working(job->ring, false, now_ns);
}

static void begin(struct grtrace_job *job, u64 time_ns, enum grtrace_origin kind, bool late)
{
	struct grtrace_ring *ring = job->ring;

	job->start_ns = time_ns;
	job->start_kind = kind;
	if (job->writes & BIT(GRTRACE_BIT_CTX_SWITCH) && ring->has_ctx &&
	    ring->ctx != job->fence.ctx && !job->adapter->measures_switches) {
		grtrace_charge_events(1);
		grtrace_emit(ctx_switch, &job->fence, time_ns, ring->ctx, ring->id,
			     GRTRACE_ORIGIN_INFERRED);
	}
	ring->ctx = job->fence.ctx;
	ring->has_ctx = true;
	grtrace_job_emit(job, START, job_start, job, late);
}

static void follow(struct grtrace_job *job, u64 ended_ns, u64 interrupt)
{
	if (ended_ns < job->ahead_end_ns)
		return;
	job->ahead_end_ns = ended_ns;
	job->ahead_interrupt = interrupt;
}

/* A context runs in order, though its jobs may be seen to end in another. */
static noinline void inherit_from_context(struct grtrace_job *job)
{
	const struct grtrace_job *earlier = job;

	list_for_each_entry_continue_reverse(earlier, &job->ring->committed, ring_node) {
		if (earlier->fence.ctx == job->fence.ctx)
			follow(job, earlier->ahead_end_ns, earlier->ahead_interrupt);
	}
}

static noinline void hand_to_context(struct grtrace_job *later, u64 ctx, u64 ended_ns,
				     u64 interrupt)
{
	const struct list_head *committed = &later->ring->committed;

	list_for_each_entry_from(later, committed, ring_node) {
		if (later->fence.ctx == ctx) {
			follow(later, ended_ns, interrupt);
			return;
		}
	}
}

static u64 earliest_start_ns(const struct grtrace_job *job)
{
	return max(job->issue_ns && !job->with_run_job ? job->issue_ns : job->commit_ns,
		   job->ahead_end_ns);
}

static void infer_start(struct grtrace_job *job, bool late)
{
	if (late && job->ring->inexact)
		inherit_from_context(job);
	begin(job, earliest_start_ns(job), GRTRACE_ORIGIN_INFERRED, late);
}

static void start_if_certain(struct grtrace_job *job)
{
	if (job->issue_ns && !job->start_ns && !job->behind_unseen &&
	    !job->adapter->measures_starts && !job_ahead(job))
		infer_start(job, false);
}

/* A job that was not on our list has ended, so the oldest one there cannot have run till now. */
static noinline void unseen_ended(struct grtrace_ring *ring, u64 ctx, u64 now_ns)
{
	struct grtrace_job *first;

	if (ring->engine)
		grtrace_sharing_note_unseen(ring, now_ns);
	if (ring->info.time_sliced)
		ring->shared_ns = max(ring->shared_ns, now_ns);
	first = list_first_entry_or_null(&ring->committed, struct grtrace_job, ring_node);
	if (first && first->start_ns)
		return;
	if (first && (!ring->info.time_sliced || first->fence.ctx == ctx))
		follow(first, now_ns, grtrace_interrupt_id());
	ring->ctx = ctx;
	ring->has_ctx = true;
}

static void issue(struct grtrace_job *job, u64 now_ns)
{
	job->issue_ns = now_ns;
	job->ring->nr_issued++;
	grtrace_stats_ring_changed(job, now_ns);
}

static void take_off(struct grtrace_job *job, u64 now_ns)
{
	unlist(job, now_ns);
	job->ring->nr_issued -= !!job->issue_ns;
	grtrace_stats_ring_changed(job, now_ns);
}

/* The job was over by @now_ns, and certainly not before @ended_ns. @interrupt may be 0. */
static void leave(struct grtrace_job *job, u64 now_ns, u64 ended_ns, u64 interrupt, bool ran)
{
	struct grtrace_job *next = job_behind(job);
	struct grtrace_ring *ring = job->ring;
	/* A cancelled job ends without waiting its turn, which proves nothing of those ahead. */
	bool unseen_remain = job->behind_unseen && !ran;

	take_off(job, now_ns);
	if (!next) {
		ring->unseen_ahead |= unseen_remain;
		return;
	}
	next->behind_unseen |= unseen_remain;
	if (unlikely(ring->inexact))
		hand_to_context(next, job->fence.ctx, ended_ns, interrupt);
	if (likely(!ring->info.time_sliced))
		follow(next, ended_ns, interrupt);
	start_if_certain(next);
}

void grtrace_execution_commit(struct grtrace_job *job, bool ring_idle, bool issued)
{
	struct grtrace_ring *ring = job->ring;

	raw_spin_lock(&ring->lock);
	job->commit_ns = max(grtrace_now_ns(), job->submit_ns);
	job->behind_unseen = ring->unseen_ahead && !ring_idle;
	ring->unseen_ahead = false;
	enlist(job, job->commit_ns);
	grtrace_job_emit(job, COMMIT, job_commit, job, job->commit_ns);
	if (issued) {
		issue(job, job->commit_ns);
		start_if_certain(job);
	}
	raw_spin_unlock(&ring->lock);
}

void grtrace_execution_issue(struct grtrace_job *job)
{
	raw_spin_lock(&job->ring->lock);
	if (!job->issue_ns) {
		issue(job, max(grtrace_now_ns(), job->commit_ns));
		start_if_certain(job);
	}
	raw_spin_unlock(&job->ring->lock);
}

/* A job that was withdrawn is back, behind all the others. If it had not begun, it begins later. */
noinline void grtrace_execution_recommit(struct grtrace_job *job)
{
	u64 now_ns;

	raw_spin_lock(&job->ring->lock);
	now_ns = grtrace_now_ns();
	unlist(job, now_ns);
	enlist(job, now_ns);
	follow(job, now_ns, 0);
	job->overtaken = false;
	/* It goes on running until the hardware can stop it, in the time of the job that took over.
	 */
	if (job->start_ns)
		job->ring->shared_ns = max(job->ring->shared_ns, now_ns);
	raw_spin_unlock(&job->ring->lock);
}

/* A measured start replaces an inferred one. A job that resumes keeps its first. */
void grtrace_execution_start(struct grtrace_job *job)
{
	u64 now_ns;

	raw_spin_lock(&job->ring->lock);
	now_ns = max(grtrace_now_ns(), job->commit_ns);
	if (job->commit_ns && !job->issue_ns)
		issue(job, now_ns);
	if (job->start_kind != GRTRACE_ORIGIN_MEASURED)
		begin(job, now_ns, GRTRACE_ORIGIN_MEASURED, false);
	raw_spin_unlock(&job->ring->lock);
}

/* It has run already, so the jobs that end from now on say nothing of its start. */
void grtrace_execution_preempted(struct grtrace_job *job)
{
	raw_spin_lock(&job->ring->lock);
	job->shared = true;
	if (!job->start_ns)
		infer_start(job, true);
	raw_spin_unlock(&job->ring->lock);
}

/* The fences of xe and nouveau signal only once the scheduler listens, just after the issue. */
static bool may_end_within_run_job(const struct grtrace_job *job, u64 end_ns)
{
	if (!job->issue_ns || end_ns < job->issue_ns)
		return true;
	return job->issue_ns > job->ahead_end_ns &&
	       end_ns - job->issue_ns < min_t(u64, job->issue_ns - job->commit_ns, FIRST_LOOK_NS);
}

/* The job ran at some time since its commit. */
static noinline void end_within_run_job(struct grtrace_job *job)
{
	job->with_run_job = true;
	if (job->start_ns)
		job->start_ns = earliest_start_ns(job);
}

/* The job ends before one that is ahead of it, so the two may hold each other's time. */
static noinline void overtake(struct grtrace_job *job, struct grtrace_job *ahead)
{
	if (!ahead->overtaken && job->start_kind == GRTRACE_ORIGIN_INFERRED)
		job->shared = true;
	/* That one is over, unless it is of a context that takes turns with this job's. */
	if (!job->ring->info.time_sliced || ahead->fence.ctx == job->fence.ctx)
		ahead->overtaken = true;
	job->ring->shared_ns = max(job->ring->shared_ns, job->end_ns);
}

static bool ends_with_job_ahead(const struct grtrace_job *job, u64 interrupt)
{
	if (job->start_ns != job->ahead_end_ns || job->start_kind != GRTRACE_ORIGIN_INFERRED)
		return false;
	if (job->ahead_interrupt == interrupt)
		return true;
	/* A task has found that the job's fence signalled before anything listened to it. */
	return in_task() &&
	       (job->with_run_job || grtrace_interrupt_is_real(job->ahead_interrupt)) &&
	       job->end_ns < job->ahead_end_ns + SAME_INTERRUPT_NS;
}

/* For a job that has run and ended in @interrupt, and is still on the list. */
static void mark_bounds(struct grtrace_job *job, u64 interrupt)
{
	struct grtrace_job *ahead = job_ahead(job);
	struct grtrace_ring *ring = job->ring;

	if (unlikely(ring->nr_switches || ring->shared_ns > job->start_ns))
		job->shared = true;
	/* The jobs for which the table had no room may be of any context. */
	if (unlikely(ring->info.time_sliced) && READ_ONCE(job->adapter->overflowed))
		job->shared = true;
	if (ring->engine && grtrace_sharing_crowded_ns(ring, U64_MAX) > job->start_ns)
		job->shared = true;
	if (unlikely(ahead))
		overtake(job, ahead);
	job->batched = ends_with_job_ahead(job, interrupt);
	grtrace_stats_ran(job);
}

/*
 * Unless it is known that the job @ran, a start that was inferred for it is taken back. It ended at
 * @end_ns, or now if that is 0.
 */
void grtrace_execution_end(struct grtrace_job *job, bool ran, u64 end_ns)
{
	struct grtrace_ring *ring = job->ring;
	u64 interrupt = grtrace_interrupt_id();

	raw_spin_lock(&ring->lock);
	if (likely(!end_ns))
		end_ns = grtrace_now_ns();
	if (!ran && job->start_kind == GRTRACE_ORIGIN_INFERRED) {
		job->start_ns = 0;
		job->start_kind = GRTRACE_ORIGIN_UNKNOWN;
	} else if (ran && job->commit_ns && job->start_kind != GRTRACE_ORIGIN_MEASURED) {
		if (unlikely(may_end_within_run_job(job, end_ns)))
			end_within_run_job(job);
		if (!job->start_ns)
			infer_start(job, true);
	}
	job->end_ns = max3(end_ns, job->commit_ns, job->start_ns);
	grtrace_job_emit(job, END, job_end, job, job->end_ns);
	if (job->commit_ns && job->start_ns)
		mark_bounds(job, interrupt);
	if (job->commit_ns)
		leave(job, job->end_ns, job->end_ns, ran ? interrupt : 0, ran);
	else
		unseen_ended(ring, job->fence.ctx, job->end_ns);
	raw_spin_unlock(&ring->lock);
}

/* For a job that goes with no end: it has @completed, or is abandoned. */
noinline void grtrace_execution_leave(struct grtrace_job *job, bool completed, u64 now_ns)
{
	struct grtrace_ring *ring = job->ring;

	if (!job->commit_ns || job->end_ns)
		return;
	raw_spin_lock(&ring->lock);
	if (!completed) {
		take_off(job, now_ns);
	} else if (job->adapter->misses_ends) {
		/* The next job's t_exec is to be too long, never too short, and is marked. */
		if (!job->overtaken)
			ring->shared_ns = max(ring->shared_ns, now_ns);
		leave(job, now_ns, job->ahead_end_ns, job->ahead_interrupt, !job->status);
	} else {
		leave(job, now_ns, now_ns, 0, !job->status);
	}
	raw_spin_unlock(&ring->lock);
}

/* A job for which the table had no room was committed, or has @ended. */
noinline void grtrace_execution_unseen(struct grtrace_adapter *adapter,
				       const struct grtrace_job_id *id, bool ended)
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

/* The ring has been stopped until now. */
void grtrace_execution_restarted(struct grtrace_ring *ring)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ring->lock, flags);
	ring->shared_ns = grtrace_now_ns();
	raw_spin_unlock_irqrestore(&ring->lock, flags);
}
