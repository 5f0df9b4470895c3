/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events. Recordings outlive this code: add fields, never change one.
 * time_ns is CLOCK_MONOTONIC at the step itself, whatever clock stamps the record. It is taken
 * before the record is stamped, since readers align the two clocks by the least difference. Names
 * come last in the text, because they may hold blanks.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM grtrace

#if !defined(GRTRACE_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define GRTRACE_EVENTS_H

#include <linux/tracepoint.h>

#include "core.h"

/* clang-format off */

/* The extra macro lets a list expand before __print_symbolic() counts its arguments. */
#define GRTRACE_AS_SYMBOL(value, symbol, name) , { value, name }
#define grtrace_symbolic(...) __print_symbolic(__VA_ARGS__)
#define grtrace_show(field, LIST) grtrace_symbolic(__entry->field LIST(GRTRACE_AS_SYMBOL))

/* The same record layout as __string(), whose assignment differs between kernels. */
#define grtrace_text(field, text) __dynamic_array(char, field, strlen(text) + 1)
#define grtrace_assign_text(field, text) memcpy(__get_str(field), text, strlen(text) + 1)

/* The same for the names of a job, whose sizes are known. */
#define grtrace_job_names(job)							\
	__dynamic_array(char, device, job->ring->device_size)			\
	__dynamic_array(char, ring, job->ring->name_size)			\
	__dynamic_array(char, comm, job->owner.comm_size)
#define grtrace_assign_job_names(job)						\
	grtrace_copy_name(__get_str(device), job->ring->info.device, job->ring->device_size);	\
	grtrace_copy_name(__get_str(ring), job->ring->info.name, job->ring->name_size);	\
	grtrace_copy_name(__get_str(comm), job->owner.comm, job->owner.comm_size)

TRACE_EVENT(grtrace_job_submit,
	TP_PROTO(const struct grtrace_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(s32, pid)
		__field(s32, ns_pid)
		__field(u16, ring_id)
		__field(u8, engine)
		grtrace_job_names(job)
	),
	TP_fast_assign(
		__entry->ctx = job->fence.ctx;
		__entry->seqno = job->fence.seqno;
		__entry->time_ns = job->submit_ns;
		__entry->pid = job->owner.pid;
		__entry->ns_pid = job->owner.ns_pid;
		__entry->ring_id = job->ring->id;
		__entry->engine = job->ring->info.engine;
		grtrace_assign_job_names(job);
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu pid=%d ns_pid=%d ring_id=%u engine=%s device=%s ring=%s comm=%s",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->pid, __entry->ns_pid,
		  __entry->ring_id, grtrace_show(engine, GRTRACE_ENGINES), __get_str(device),
		  __get_str(ring), __get_str(comm))
);

DECLARE_EVENT_CLASS(grtrace_step,
	TP_PROTO(const struct grtrace_job *job, u64 time_ns),
	TP_ARGS(job, time_ns),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(u16, ring_id)
	),
	TP_fast_assign(
		__entry->ctx = job->fence.ctx;
		__entry->seqno = job->fence.seqno;
		__entry->time_ns = time_ns;
		__entry->ring_id = job->ring->id;
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu ring_id=%u",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->ring_id)
);

DEFINE_EVENT(grtrace_step, grtrace_job_commit,
	TP_PROTO(const struct grtrace_job *job, u64 time_ns),
	TP_ARGS(job, time_ns)
);

TRACE_EVENT(grtrace_job_start,
	TP_PROTO(const struct grtrace_job *job, bool late),
	TP_ARGS(job, late),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(u16, ring_id)
		__field(u8, start_kind)
		__field(u8, late)
	),
	TP_fast_assign(
		__entry->ctx = job->fence.ctx;
		__entry->seqno = job->fence.seqno;
		__entry->time_ns = job->start_ns;
		__entry->ring_id = job->ring->id;
		__entry->start_kind = job->start_kind;
		__entry->late = late;
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu ring_id=%u start_kind=%s late=%u",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->ring_id,
		  grtrace_show(start_kind, GRTRACE_ORIGINS), __entry->late)
);

DEFINE_EVENT(grtrace_step, grtrace_job_end,
	TP_PROTO(const struct grtrace_job *job, u64 time_ns),
	TP_ARGS(job, time_ns)
);

TRACE_EVENT(grtrace_job_complete,
	TP_PROTO(const struct grtrace_job *job, u64 time_ns),
	TP_ARGS(job, time_ns),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(s64, latency_ns)
		__field(s64, t_sched_ns)
		__field(s64, t_queue_ns)
		__field(s64, t_exec_ns)
		__field(s64, t_gpu_wait_ns)
		__field(s64, t_complete_ns)
		__field(s32, pid)
		__field(s32, ns_pid)
		__field(s32, status)
		__field(u16, ring_id)
		__field(u8, engine)
		__field(u8, start_kind)
		__field(u8, shared)
		__field(u8, batched)
		__field(u8, with_run_job)
		__field(u8, behind)
		grtrace_job_names(job)
	),
	TP_fast_assign(
		__entry->ctx = job->fence.ctx;
		__entry->seqno = job->fence.seqno;
		__entry->time_ns = time_ns;
		__entry->latency_ns = grtrace_span_ns(job->submit_ns, time_ns);
		__entry->t_sched_ns = grtrace_span_ns(job->submit_ns, job->commit_ns);
		__entry->t_queue_ns = grtrace_span_ns(job->commit_ns, job->start_ns);
		__entry->t_exec_ns = grtrace_span_ns(job->start_ns, job->end_ns);
		__entry->t_gpu_wait_ns = job->submit_ns && !job->adapter->misses_waits ?
						 job->waited_ns : GRTRACE_UNKNOWN;
		__entry->t_complete_ns = grtrace_span_ns(job->end_ns, time_ns);
		__entry->pid = job->owner.pid;
		__entry->ns_pid = job->owner.ns_pid;
		__entry->status = job->status;
		__entry->ring_id = job->ring->id;
		__entry->engine = job->ring->info.engine;
		__entry->start_kind = job->start_kind;
		__entry->shared = job->shared && job->start_ns;
		__entry->batched = job->batched;
		__entry->with_run_job = job->with_run_job;
		__entry->behind = job->start_kind == GRTRACE_ORIGIN_INFERRED &&
				  job->start_ns == job->ahead_end_ns && job->start_ns > job->commit_ns;
		grtrace_assign_job_names(job);
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu latency_ns=%lld t_sched_ns=%lld t_queue_ns=%lld t_exec_ns=%lld t_gpu_wait_ns=%lld t_complete_ns=%lld pid=%d ns_pid=%d status=%d ring_id=%u engine=%s start_kind=%s shared=%u batched=%u with_run_job=%u behind=%u device=%s ring=%s comm=%s",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->latency_ns,
		  __entry->t_sched_ns, __entry->t_queue_ns, __entry->t_exec_ns,
		  __entry->t_gpu_wait_ns, __entry->t_complete_ns, __entry->pid, __entry->ns_pid,
		  __entry->status, __entry->ring_id, grtrace_show(engine, GRTRACE_ENGINES),
		  grtrace_show(start_kind, GRTRACE_ORIGINS), __entry->shared, __entry->batched,
		  __entry->with_run_job, __entry->behind, __get_str(device), __get_str(ring),
		  __get_str(comm))
);

/* With no job, the current thread is the one that waits. */
TRACE_EVENT(grtrace_sync_wait_enter,
	TP_PROTO(const struct grtrace_job *job, const struct grtrace_fence *fence, u64 time_ns),
	TP_ARGS(job, fence, time_ns),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(u64, fence_ctx)
		__field(u64, fence_seqno)
		__field(s32, pid)
		__field(u16, ring_id)
		__field(u8, waiter)
	),
	TP_fast_assign(
		__entry->ctx = job ? job->fence.ctx : 0;
		__entry->seqno = job ? job->fence.seqno : 0;
		__entry->time_ns = time_ns;
		__entry->fence_ctx = fence->ctx;
		__entry->fence_seqno = fence->seqno;
		__entry->pid = job ? job->owner.pid : current->tgid;
		__entry->ring_id = job ? job->ring->id : 0;
		__entry->waiter = job ? GRTRACE_WAITER_JOB : GRTRACE_WAITER_THREAD;
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu fence_ctx=%llu fence_seqno=%llu pid=%d ring_id=%u waiter=%s",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->fence_ctx,
		  __entry->fence_seqno, __entry->pid, __entry->ring_id,
		  grtrace_show(waiter, GRTRACE_WAITERS))
);

TRACE_EVENT(grtrace_sync_wait_exit,
	TP_PROTO(const struct grtrace_job *job, const struct grtrace_fence *fence, u64 since_ns,
		 u64 time_ns, bool signaled),
	TP_ARGS(job, fence, since_ns, time_ns, signaled),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(u64, fence_ctx)
		__field(u64, fence_seqno)
		__field(s64, wait_ns)
		__field(s32, pid)
		__field(u16, ring_id)
		__field(u8, waiter)
		__field(u8, signaled)
	),
	TP_fast_assign(
		__entry->ctx = job ? job->fence.ctx : 0;
		__entry->seqno = job ? job->fence.seqno : 0;
		__entry->time_ns = time_ns;
		__entry->fence_ctx = fence->ctx;
		__entry->fence_seqno = fence->seqno;
		__entry->wait_ns = grtrace_span_ns(since_ns, time_ns);
		__entry->pid = job ? job->owner.pid : current->tgid;
		__entry->ring_id = job ? job->ring->id : 0;
		__entry->waiter = job ? GRTRACE_WAITER_JOB : GRTRACE_WAITER_THREAD;
		__entry->signaled = signaled;
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu fence_ctx=%llu fence_seqno=%llu wait_ns=%lld pid=%d ring_id=%u waiter=%s signaled=%u",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->fence_ctx,
		  __entry->fence_seqno, __entry->wait_ns, __entry->pid, __entry->ring_id,
		  grtrace_show(waiter, GRTRACE_WAITERS), __entry->signaled)
);

TRACE_EVENT(grtrace_ctx_switch,
	TP_PROTO(const struct grtrace_fence *next, u64 time_ns, u64 prev_ctx, u16 ring_id,
		 enum grtrace_origin switch_kind),
	TP_ARGS(next, time_ns, prev_ctx, ring_id, switch_kind),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(u64, prev_ctx)
		__field(u16, ring_id)
		__field(u8, switch_kind)
	),
	TP_fast_assign(
		__entry->ctx = next->ctx;
		__entry->seqno = next->seqno;
		__entry->time_ns = time_ns;
		__entry->prev_ctx = prev_ctx;
		__entry->ring_id = ring_id;
		__entry->switch_kind = switch_kind;
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu prev_ctx=%llu ring_id=%u switch_kind=%s",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->prev_ctx,
		  __entry->ring_id, grtrace_show(switch_kind, GRTRACE_ORIGINS))
);

TRACE_EVENT(grtrace_irq,
	TP_PROTO(u64 time_ns, u32 source, u16 ring_id, const char *device),
	TP_ARGS(time_ns, source, ring_id, device),
	TP_STRUCT__entry(
		__field(u64, time_ns)
		__field(u32, source)
		__field(u16, ring_id)
		grtrace_text(device, device)
	),
	TP_fast_assign(
		__entry->time_ns = time_ns;
		__entry->source = source;
		__entry->ring_id = ring_id;
		grtrace_assign_text(device, device);
	),
	TP_printk("time_ns=%llu source=%u ring_id=%u device=%s",
		  __entry->time_ns, __entry->source, __entry->ring_id, __get_str(device))
);

TRACE_EVENT(grtrace_error,
	TP_PROTO(const struct grtrace_fence *fence, enum grtrace_error_kind kind, int status,
		 pid_t pid, u16 ring_id, u64 address, const char *device, u64 time_ns),
	TP_ARGS(fence, kind, status, pid, ring_id, address, device, time_ns),
	TP_STRUCT__entry(
		__field(u64, ctx)
		__field(u64, seqno)
		__field(u64, time_ns)
		__field(s32, pid)
		__field(s32, status)
		__field(u16, ring_id)
		__field(u8, kind)
		__field(u64, address)
		grtrace_text(device, device)
	),
	TP_fast_assign(
		__entry->ctx = fence->ctx;
		__entry->seqno = fence->seqno;
		__entry->time_ns = time_ns;
		__entry->pid = pid;
		__entry->status = status;
		__entry->ring_id = ring_id;
		__entry->kind = kind;
		__entry->address = address;
		grtrace_assign_text(device, device);
	),
	TP_printk("ctx=%llu seqno=%llu time_ns=%llu pid=%d status=%d ring_id=%u kind=%s address=0x%llx device=%s",
		  __entry->ctx, __entry->seqno, __entry->time_ns, __entry->pid, __entry->status,
		  __entry->ring_id, grtrace_show(kind, GRTRACE_ERRORS), __entry->address,
		  __get_str(device))
);

TRACE_EVENT(grtrace_window,
	TP_PROTO(const struct grtrace_ring *ring, const struct grtrace_window *window),
	TP_ARGS(ring, window),
	TP_STRUCT__entry(
		__field(u64, time_ns)
		__field(u64, window_ns)
		__field(u64, count)
		__field(s64, latency_min_ns)
		__field(s64, latency_mean_ns)
		__field(s64, latency_max_ns)
		__field(u64, busy_ns)
		__field(u64, depth_mean_milli)
		__field(u32, depth_peak)
		__field(u16, ring_id)
		__field(u8, busy_at_most)
		__field(u8, latency_at_most)
		grtrace_text(device, ring->info.device)
		grtrace_text(ring, ring->info.name)
	),
	TP_fast_assign(
		__entry->time_ns = window->time_ns;
		__entry->window_ns = window->window_ns;
		__entry->count = window->count;
		__entry->latency_min_ns = window->latency_min_ns;
		__entry->latency_mean_ns = window->latency_mean_ns;
		__entry->latency_max_ns = window->latency_max_ns;
		__entry->busy_ns = window->busy_ns;
		__entry->busy_at_most = window->busy_at_most;
		__entry->latency_at_most = window->latency_at_most;
		__entry->depth_mean_milli = window->depth_mean_milli;
		__entry->depth_peak = window->depth_peak;
		__entry->ring_id = ring->id;
		grtrace_assign_text(device, ring->info.device);
		grtrace_assign_text(ring, ring->info.name);
	),
	TP_printk("time_ns=%llu window_ns=%llu count=%llu latency_min_ns=%lld latency_mean_ns=%lld latency_max_ns=%lld busy_ns=%llu depth_mean_milli=%llu depth_peak=%u busy_at_most=%u latency_at_most=%u ring_id=%u device=%s ring=%s",
		  __entry->time_ns, __entry->window_ns, __entry->count, __entry->latency_min_ns,
		  __entry->latency_mean_ns, __entry->latency_max_ns, __entry->busy_ns,
		  __entry->depth_mean_milli, __entry->depth_peak, __entry->busy_at_most,
		  __entry->latency_at_most, __entry->ring_id, __get_str(device), __get_str(ring))
);

TRACE_EVENT(grtrace_thinning,
	TP_PROTO(const struct grtrace_outcomes *jobs, u64 hidden, const char *settings,
		 u64 time_ns),
	TP_ARGS(jobs, hidden, settings, time_ns),
	TP_STRUCT__entry(
		__field(u64, time_ns)
		__field(u64, written)
		__field(u64, filtered)
		__field(u64, sampled_out)
		__field(u64, rate_limited)
		__field(u64, hidden)
		grtrace_text(settings, settings)
	),
	TP_fast_assign(
		__entry->time_ns = time_ns;
		__entry->written = jobs->written;
		__entry->filtered = jobs->filtered;
		__entry->sampled_out = jobs->sampled_out;
		__entry->rate_limited = jobs->rate_limited;
		__entry->hidden = hidden;
		grtrace_assign_text(settings, settings);
	),
	TP_printk("time_ns=%llu written=%llu filtered=%llu sampled_out=%llu rate_limited=%llu hidden=%llu settings=%s",
		  __entry->time_ns, __entry->written, __entry->filtered, __entry->sampled_out,
		  __entry->rate_limited, __entry->hidden, __get_str(settings))
);

/* clang-format on */

#include "kfd_events.h"
#include "tsg_events.h"

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
