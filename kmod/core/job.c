// SPDX-License-Identifier: GPL-2.0
/* The steps of a job, and the events around jobs, as adapters report them. */
#include <linux/module.h>
#include <linux/sched.h>

#include "events.h"
#include "table.h"

/* For the steps that every job takes; see job_path.c. Rare work stays out by being noinline. */
#define grtrace_flatten __attribute__((__flatten__))

static noinline void emit_error(const struct grtrace_job *job, enum grtrace_error_kind kind,
				int status)
{
	if (grtrace_keeps_errors(job))
		grtrace_emit(error, &job->fence, kind, status, job->owner.pid, job->ring->id,
			     GRTRACE_UNKNOWN, job->ring->info.device, grtrace_now_ns());
}

static noinline void emit_stray_error(struct grtrace_adapter *adapter,
				      const struct grtrace_job_id *id, enum grtrace_error_kind kind,
				      int status)
{
	if (grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY))
		grtrace_emit(error, &id->fence, kind, status, GRTRACE_UNKNOWN,
			     grtrace_ring_id(adapter, id->queue), GRTRACE_UNKNOWN, "",
			     grtrace_now_ns());
}

/* Something is not traced, because a table is full. */
void grtrace_lost(const struct grtrace_fence *fence, enum grtrace_error_kind kind, pid_t pid)
{
	grtrace_count(GRTRACE_COUNT_LOST);
	if (grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY))
		grtrace_emit(error, fence, kind, -ENOSPC, pid, 0, GRTRACE_UNKNOWN, "",
			     grtrace_now_ns());
}

static noinline void overflow(struct grtrace_shard *shard, const struct grtrace_job_id *id,
			      pid_t pid)
{
	if (grtrace_table_note_overflow(shard, id->fence))
		grtrace_lost(&id->fence, GRTRACE_ERROR_OVERFLOW, pid);
}

grtrace_flatten void grtrace_submit(struct grtrace_adapter *adapter,
				    const struct grtrace_job_id *id, u64 time_ns)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, id->fence);

	if (likely(!job)) {
		job = grtrace_table_add(&slot, adapter, id, time_ns);
	} else if (!job->submit_ns && !job->commit_ns && !job->end_ns) {
		job->submit_ns = time_ns;
		grtrace_origin_note_owner(&job->owner, id->kernel_owner);
	} else {
		job = ERR_PTR(-EEXIST);
	}
	if (!IS_ERR(job)) {
		grtrace_job_emit(job, SUBMIT, job_submit, job);
	} else if (job == ERR_PTR(-ENOSPC)) {
		if (!READ_ONCE(adapter->overflowed))
			WRITE_ONCE(adapter->overflowed, true);
		overflow(slot.shard, id, in_task() ? current->tgid : GRTRACE_UNKNOWN);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_submit);

grtrace_flatten void grtrace_commit(struct grtrace_adapter *adapter,
				    const struct grtrace_job_id *id, bool ring_idle)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock_or_add(&slot, adapter, id);

	if (job == ERR_PTR(-ENOSPC)) {
		grtrace_execution_unseen(adapter, id, false);
	} else if (!IS_ERR(job) && !job->commit_ns && !job->start_ns && !job->end_ns) {
		grtrace_wait_close(job, true);
		grtrace_execution_commit(job, ring_idle, !adapter->reports_issues);
	} else if (!IS_ERR(job) && job->withdrawn && !job->end_ns) {
		job->withdrawn = false;
		grtrace_execution_recommit(job);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_commit);

/* Out of line, so that a fence that is no job's does not pay for setting this up. */
static noinline grtrace_flatten void issue_job(struct grtrace_fence fence)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, fence);

	if (job && job->commit_ns && !job->end_ns)
		grtrace_execution_issue(job);
	grtrace_table_unlock(&slot);
}

void grtrace_issue(struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	if (grtrace_table_may_hold(fence))
		issue_job(fence);
}
EXPORT_SYMBOL_GPL(grtrace_issue);

void grtrace_start(struct grtrace_adapter *adapter, const struct grtrace_job_id *id)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock_or_add(&slot, adapter, id);

	if (!IS_ERR(job) && !job->end_ns) {
		grtrace_wait_close(job, true);
		grtrace_execution_start(job);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_start);

static void withdraw(struct grtrace_adapter *adapter, struct grtrace_fence fence, bool begun)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, fence);

	if (job && job->adapter == adapter && job->commit_ns && !job->end_ns) {
		job->withdrawn = true;
		if (begun)
			grtrace_execution_preempted(job);
	}
	grtrace_table_unlock(&slot);
}

void grtrace_withdrawn(struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	withdraw(adapter, fence, false);
}
EXPORT_SYMBOL_GPL(grtrace_withdrawn);

void grtrace_preempted(struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	withdraw(adapter, fence, true);
}
EXPORT_SYMBOL_GPL(grtrace_preempted);

/* A @time_ns of 0 is now. */
grtrace_flatten void grtrace_end_at(struct grtrace_adapter *adapter,
				    const struct grtrace_job_id *id, int status, bool by_hardware,
				    u64 time_ns)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock_or_add(&slot, adapter, id);

	if (job == ERR_PTR(-ENOSPC)) {
		grtrace_execution_unseen(adapter, id, true);
		/* A job with no submit is counted here, at the step that comes once. */
		if (!READ_ONCE(adapter->overflowed))
			overflow(slot.shard, id, GRTRACE_UNKNOWN);
		if (status)
			emit_stray_error(adapter, id, GRTRACE_ERROR_FAILED, status);
	} else if (!IS_ERR(job)) {
		job->status = job->status ?: status;
		if (!job->end_ns)
			grtrace_execution_end(job, by_hardware || job->timed_out,
					      time_ns > job->commit_ns ? time_ns : 0);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_end_at);

void grtrace_end(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, int status,
		 bool by_hardware)
{
	grtrace_end_at(adapter, id, status, by_hardware, 0);
}
EXPORT_SYMBOL_GPL(grtrace_end);

static void finish(struct grtrace_job *job, int status)
{
	u64 now_ns;

	job->status = status ?: job->status;
	grtrace_wait_close(job, false);
	now_ns = max(grtrace_now_ns(), job->end_ns);
	if (!job->end_ns)
		grtrace_execution_leave(job, true, now_ns);
	if (job->thinned)
		grtrace_decide_on_completion(job, now_ns);
	grtrace_stats_leave(job, true, now_ns);
	/* The scheduler gives ESRCH to the jobs that a dying process leaves in its queue. */
	if (job->status == -ESRCH && !job->end_ns)
		emit_error(job, GRTRACE_ERROR_KILLED, job->status);
	else if (job->status)
		emit_error(job, GRTRACE_ERROR_FAILED, job->status);
	grtrace_job_emit(job, COMPLETE, job_complete, job, now_ns);
}

/* Out of line, so that a fence that is no job's does not pay for setting this up. */
static noinline grtrace_flatten void complete_job(struct grtrace_adapter *adapter,
						  struct grtrace_fence fence, int status)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, fence);

	if (job && job->adapter == adapter) {
		finish(job, status);
		grtrace_table_remove(slot.shard, job);
	}
	grtrace_table_unlock(&slot);
}

void grtrace_complete(struct grtrace_adapter *adapter, struct grtrace_fence fence, int status)
{
	if (grtrace_table_may_hold(fence))
		complete_job(adapter, fence, status);
}
EXPORT_SYMBOL_GPL(grtrace_complete);

bool grtrace_job_is_own(const struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	const struct grtrace_job *job;
	struct grtrace_slot slot;
	bool own;

	if (!grtrace_table_may_hold(fence))
		return false;
	job = grtrace_table_lock(&slot, fence);
	own = job && job->adapter == adapter;
	grtrace_table_unlock(&slot);
	return own;
}
EXPORT_SYMBOL_GPL(grtrace_job_is_own);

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
	grtrace_count(GRTRACE_ERROR_IS_GPUS(kind) ? GRTRACE_COUNT_ERRORS + kind :
						    GRTRACE_COUNT_LOST);
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_error);

void grtrace_incident_blame(struct grtrace_incident *incident, struct grtrace_fence fence)
{
	struct grtrace_slot slot;
	const struct grtrace_job *job = grtrace_table_lock(&slot, fence);

	incident->fence = fence;
	if (job) {
		incident->pid = job->owner.pid;
		incident->ring_id = job->ring->id;
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_incident_blame);

/* No filter hides it, since all on the device suffer it. */
void grtrace_incident(const struct grtrace_incident *incident)
{
	grtrace_count(GRTRACE_COUNT_ERRORS + incident->kind);
	if (grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY))
		grtrace_emit(error, &incident->fence, incident->kind, incident->status,
			     incident->pid, incident->ring_id, incident->address, incident->device,
			     grtrace_now_ns());
}
EXPORT_SYMBOL_GPL(grtrace_incident);

void grtrace_ring_restarted(struct grtrace_adapter *adapter, const void *queue)
{
	struct grtrace_ring *ring = grtrace_ring_get(adapter, queue);

	if (!ring)
		return;
	grtrace_execution_restarted(ring);
	grtrace_place_put(&ring->users);
}
EXPORT_SYMBOL_GPL(grtrace_ring_restarted);

void grtrace_ctx_switch(struct grtrace_adapter *adapter, const struct grtrace_job_id *next,
			u64 prev_ctx)
{
	struct grtrace_slot slot;
	const struct grtrace_job *job = grtrace_table_lock(&slot, next->fence);

	if (job ? job->writes & BIT(GRTRACE_BIT_CTX_SWITCH) : grtrace_keeps_stray_switch()) {
		grtrace_charge_events(1);
		grtrace_emit(ctx_switch, &next->fence, grtrace_now_ns(), prev_ctx,
			     grtrace_ring_id(adapter, next->queue), GRTRACE_ORIGIN_MEASURED);
	}
	grtrace_table_unlock(&slot);
}
EXPORT_SYMBOL_GPL(grtrace_ctx_switch);

void grtrace_irq(struct grtrace_adapter *adapter, const void *queue, u32 source)
{
	struct grtrace_ring *ring;

	if (!trace_grtrace_irq_enabled() || !grtrace_level_reaches(GRTRACE_LEVEL_VERBOSE))
		return;
	ring = queue ? grtrace_ring_get(adapter, queue) : NULL;
	if (grtrace_keeps_ring_event(GRTRACE_BIT_IRQ, GRTRACE_LEVEL_VERBOSE, ring))
		grtrace_emit(irq, grtrace_now_ns(), source, ring ? ring->id : 0,
			     ring ? ring->info.device : "");
	if (ring)
		grtrace_place_put(&ring->users);
}
EXPORT_SYMBOL_GPL(grtrace_irq);

void grtrace_device_irq(const char *device, u32 source)
{
	if (grtrace_keeps_ring_event(GRTRACE_BIT_IRQ, GRTRACE_LEVEL_VERBOSE, NULL))
		grtrace_emit(irq, grtrace_now_ns(), source, 0, device);
}
EXPORT_SYMBOL_GPL(grtrace_device_irq);
