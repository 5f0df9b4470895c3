// SPDX-License-Identifier: GPL-2.0
/* The steps of a job, and the events around jobs, as adapters report them. */
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "core.h"
#include "events.h"

static void emit_error(const struct grtrace_job *job, enum grtrace_error_kind kind, int status)
{
	if (grtrace_fate_tells_errors(job))
		grtrace_emit(error, &job->fence, kind, status, job->pid, job->ring->id);
}

static void emit_stray_error(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			     enum grtrace_error_kind kind, int status)
{
	if (grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY))
		grtrace_emit(error, &id->fence, kind, status, GRTRACE_UNKNOWN,
			     grtrace_ring_id(adapter, id->queue));
}

/* Something is not traced, because a table is full. */
void grtrace_lost(const struct grtrace_fence *fence, enum grtrace_error_kind kind, pid_t pid)
{
	grtrace_count(GRTRACE_COUNT_LOST);
	if (grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY))
		grtrace_emit(error, fence, kind, -ENOSPC, pid, 0);
}

static void overflow(struct grtrace_slot *slot, const struct grtrace_job_id *id, pid_t pid)
{
	if (grtrace_table_note_overflow(slot, id->fence))
		grtrace_lost(&id->fence, GRTRACE_ERROR_OVERFLOW, pid);
}

/*
 * The owner is the process, whichever of its threads submits. An interrupt has none.
 * Returns when the process was born, or 0.
 */
static u64 note_owner(struct grtrace_job *job)
{
	u64 born_ns = 0;

	if (!in_task())
		return 0;
	job->pid = current->tgid;
	rcu_read_lock();
	if (pid_alive(current)) {
		job->ns_pid = task_tgid_vnr(current);
		/* The name may be changing; the last byte stays zero. */
		memcpy(job->comm, current->group_leader->comm, sizeof(job->comm) - 1);
		born_ns = current->group_leader->start_time;
	}
	rcu_read_unlock();
	return born_ns;
}

static void arrive(struct grtrace_slot *slot, struct grtrace_job *job, u64 time_ns)
{
	job->arrived_ns = time_ns;
	grtrace_fate_choose(job);
	if (job->thinned)
		grtrace_table_note_thinned(slot);
	grtrace_stats_arrive(job);
}

/*
 * For any step but the submit. Returns the job, new if need be, or an error of grtrace_table_add().
 * @slot is locked in every case.
 *
 * Once a submit has found no room, a job that we do not know may be that one. It has been counted,
 * and would be traced by half, so from then on the adapter's jobs come in only by their submits.
 */
struct grtrace_job *grtrace_job_lock(struct grtrace_slot *slot, struct grtrace_adapter *adapter,
				     const struct grtrace_job_id *id)
{
	struct grtrace_job *job = grtrace_table_lock(slot, id->fence);

	if (likely(job))
		return job;
	if (id->queue && READ_ONCE(adapter->overflowed))
		return ERR_PTR(-ENOSPC);
	job = grtrace_table_add(slot, adapter, id);
	if (!IS_ERR(job))
		arrive(slot, job, grtrace_now_ns());
	return job;
}

void grtrace_submit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, u64 time_ns)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, id->fence) ?:
					  grtrace_table_add(&slot, adapter, id);

	if (job == ERR_PTR(-ENOSPC)) {
		if (!READ_ONCE(adapter->overflowed))
			WRITE_ONCE(adapter->overflowed, true);
		overflow(&slot, id, in_task() ? current->tgid : GRTRACE_UNKNOWN);
	} else if (!IS_ERR(job) && !job->submit_ns && !job->commit_ns && !job->end_ns) {
		u64 born_ns = note_owner(job);

		job->submit_ns = time_ns;
		if (!job->arrived_ns) {
			job->process = born_ns ? grtrace_process_get(job, born_ns) : NULL;
			arrive(&slot, job, time_ns);
		}
		grtrace_job_emit(job, SUBMIT, job_submit, job);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_submit);

void grtrace_commit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
		    bool ring_idle)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_job_lock(&slot, adapter, id);

	if (job == ERR_PTR(-ENOSPC)) {
		grtrace_execution_unseen(adapter, id, false);
	} else if (!IS_ERR(job) && !job->commit_ns && !job->start_ns && !job->end_ns) {
		grtrace_wait_close(job, true);
		grtrace_execution_commit(job, ring_idle);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_commit);

void grtrace_start(struct grtrace_adapter *adapter, const struct grtrace_job_id *id)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_job_lock(&slot, adapter, id);

	if (!IS_ERR(job) && !job->end_ns) {
		grtrace_wait_close(job, true);
		grtrace_execution_start(job);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_start);

void grtrace_end(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, int status,
		 bool by_hardware)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_job_lock(&slot, adapter, id);

	if (job == ERR_PTR(-ENOSPC)) {
		grtrace_execution_unseen(adapter, id, true);
		/* A job with no submit is counted here, at the step that comes once. */
		if (!READ_ONCE(adapter->overflowed))
			overflow(&slot, id, GRTRACE_UNKNOWN);
		if (status)
			emit_stray_error(adapter, id, GRTRACE_ERROR_FAILED, status);
	} else if (!IS_ERR(job)) {
		job->status = job->status ?: status;
		if (!job->end_ns)
			grtrace_execution_end(job, by_hardware || job->timed_out);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_end);

static void finish(struct grtrace_job *job, int status)
{
	u64 now_ns;

	job->status = status ?: job->status;
	grtrace_wait_close(job, false);
	now_ns = max(grtrace_now_ns(), job->end_ns);
	grtrace_execution_leave(job, true, now_ns);
	grtrace_fate_settle(job, now_ns);
	grtrace_stats_leave(job, true, now_ns);
	/* The scheduler gives ESRCH to the jobs that a dying process leaves in its queue. */
	if (job->status == -ESRCH && !job->end_ns)
		emit_error(job, GRTRACE_ERROR_KILLED, job->status);
	else if (job->status)
		emit_error(job, GRTRACE_ERROR_FAILED, job->status);
	grtrace_job_emit(job, COMPLETE, job_complete, job, now_ns);
}

void grtrace_complete(struct grtrace_adapter *adapter, struct grtrace_fence fence, int status)
{
	struct grtrace_slot slot;
	struct grtrace_job *job;

	if (!grtrace_table_may_hold(fence))
		return;
	job = grtrace_table_lock(&slot, fence);
	if (job && job->adapter == adapter) {
		finish(job, status);
		grtrace_table_remove(&slot, job);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_complete);

static void abandon(struct grtrace_job *job)
{
	u64 now_ns = grtrace_now_ns();

	grtrace_wait_close(job, false);
	grtrace_execution_leave(job, false, now_ns);
	grtrace_stats_leave(job, false, now_ns);
	if (job->writes)
		emit_error(job, GRTRACE_ERROR_ABANDONED, 0);
}

void grtrace_jobs_abandon(struct grtrace_adapter *adapter)
{
	grtrace_table_drain(adapter, abandon);
}

/* Never adds the job: it may be completing on another CPU, and would then stay for good. */
void grtrace_error(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
		   enum grtrace_error_kind kind, int status)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, id->fence);

	if (job) {
		job->timed_out |= kind == GRTRACE_ERROR_TIMEOUT;
		emit_error(job, kind, status);
	} else {
		emit_stray_error(adapter, id, kind, status);
	}
	if (kind >= GRTRACE_ERROR_OVERFLOW)
		grtrace_count(GRTRACE_COUNT_LOST);
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_error);

void grtrace_ctx_switch(struct grtrace_adapter *adapter, const struct grtrace_job_id *next,
			u64 prev_ctx)
{
	struct grtrace_slot slot;
	const struct grtrace_job *job = grtrace_table_lock(&slot, next->fence);

	if (job ? job->writes & BIT(GRTRACE_BIT_CTX_SWITCH) : grtrace_fate_of_stray_switch()) {
		grtrace_fate_charge(1);
		grtrace_emit(ctx_switch, &next->fence, grtrace_now_ns(), prev_ctx,
			     grtrace_ring_id(adapter, next->queue), GRTRACE_ORIGIN_MEASURED);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_ctx_switch);

void grtrace_irq(struct grtrace_adapter *adapter, const void *queue, u32 source)
{
	struct grtrace_ring *ring;

	if (!grtrace_level_reaches(GRTRACE_LEVEL_VERBOSE))
		return;
	ring = queue ? grtrace_ring_get(adapter, queue) : NULL;
	if (grtrace_fate_of_ring_event(GRTRACE_BIT_IRQ, GRTRACE_LEVEL_VERBOSE, ring))
		grtrace_emit(irq, grtrace_now_ns(), source, ring ? ring->id : 0);
	if (ring)
		grtrace_ring_put(ring);
}
EXPORT_SYMBOL_GPL(grtrace_irq);
