// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/hangs.h"

#include <errno.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"

/* A hang lasts this many times as long as the ring's slowest job that succeeded. */
#define TIMES_SLOWEST 2

struct grtrace_ring_progress {
	int64_t longest_exec_ns;
	int64_t longest_latency_ns;
	int64_t last_end_ns;
	/* The ring's driver does not report the end of every job. */
	bool misses_ends;
	int64_t unfinished;
	/* Of the jobs that are overdue, the one that got furthest. */
	struct grtrace_hang hang;
};

/* A context's jobs run in order, so only the first of those that have not ended can be stuck. */
struct grtrace_waiting_context {
	uint64_t ctx;
	struct grtrace_job first;
	int64_t jobs;
	UT_hash_handle hh;
};

bool grtrace_job_timed_out(const struct grtrace_job *job, const struct grtrace_quality *quality)
{
	/* i915 gives the guilty request of a reset EIO. */
	return job->status == -ETIME || job->status == -ETIMEDOUT ||
	       (job->status == -EIO && quality->errors[GRTRACE_ERROR_RESET]);
}

bool grtrace_hangs_are_hidden(const struct grtrace_quality *quality)
{
	return quality->filtered ||
	       quality->thinning.ways & (GRTRACE_THIN_COMPLETIONS | GRTRACE_THIN_UNKNOWN);
}

int grtrace_hangs_init(struct grtrace_hangs *hangs, const struct grtrace_trace *trace)
{
	/* One extra ring entry holds the jobs whose ring is unknown. */
	*hangs = (struct grtrace_hangs){
		.trace = trace, .rings = calloc(trace->nr_rings + 1, sizeof(*hangs->rings))
	};
	return hangs->rings ? 0 : grtrace_fail_memory();
}

static struct grtrace_ring_progress *ring_of(const struct grtrace_hangs *hangs,
					     const struct grtrace_job *job)
{
	return &hangs->rings[job->ring ? job->ring->index : hangs->trace->nr_rings];
}

static int list(struct grtrace_hangs *hangs, const struct grtrace_hang *hang)
{
	if (++hangs->counts[hang->kind] > GRTRACE_TIMEOUTS_KEPT &&
	    hang->kind == GRTRACE_HANG_TIMED_OUT)
		return 0;
	return grtrace_array_push(hangs->hangs, hangs->nr_hangs, *hang);
}

static int add_timeout(struct grtrace_hangs *hangs, const struct grtrace_job *job)
{
	int64_t since_ns = MAX(job->at_ns[GRTRACE_START], job->at_ns[GRTRACE_COMMIT]);
	struct grtrace_hang hang = { *job, GRTRACE_HANG_TIMED_OUT, GRTRACE_UNKNOWN,
				     GRTRACE_UNKNOWN };

	if (since_ns != GRTRACE_UNKNOWN)
		hang.stalled_ns = grtrace_job_first_ns(job, GRTRACE_END) - since_ns;
	return list(hangs, &hang);
}

static void add_ended(struct grtrace_hangs *hangs, const struct grtrace_job *job, int64_t end_ns)
{
	struct grtrace_ring_progress *ring = ring_of(hangs, job);
	struct grtrace_waiting_context *context;

	hangs->any_ended = true;
	/* A job that is killed while queued can complete before a hung job ahead of it. */
	if (job->status)
		return;
	ring->last_end_ns = MAX(ring->last_end_ns, end_ns);
	ring->misses_ends |= grtrace_job_missed_end(job);
	ring->longest_exec_ns =
		MAX(ring->longest_exec_ns, grtrace_job_duration_ns(job, GRTRACE_T_EXEC));
	ring->longest_latency_ns =
		MAX(ring->longest_latency_ns, end_ns - grtrace_job_first_ns(job, GRTRACE_SUBMIT));
	context = grtrace_hash_find(hangs->contexts, &job->ctx, sizeof(job->ctx));
	if (!context || context->first.seqno > job->seqno || !grtrace_job_saw(job, GRTRACE_END))
		return;
	/* The context's earlier jobs must have ended too; the trace only lacks their events. */
	hangs->other_unfinished += context->jobs;
	HASH_DEL(hangs->contexts, context);
	free(context);
}

int grtrace_hangs_add(struct grtrace_hangs *hangs, const struct grtrace_job *job, bool selected)
{
	int64_t end_ns = grtrace_job_first_ns(job, GRTRACE_END);
	struct grtrace_waiting_context *context;

	if (end_ns != GRTRACE_UNKNOWN) {
		add_ended(hangs, job, end_ns);
		hangs->other_unfinished += selected && !grtrace_job_saw(job, GRTRACE_COMPLETE);
		return selected && grtrace_job_timed_out(job, &hangs->trace->quality) ?
			       add_timeout(hangs, job) :
			       0;
	}
	if (!selected)
		return 0;
	context = grtrace_hash_get(hangs->contexts, ctx, &job->ctx, sizeof(job->ctx));
	if (!context)
		return grtrace_fail_memory();
	if (!context->jobs++ || job->seqno < context->first.seqno)
		context->first = *job;
	return 0;
}

/* The input that has the job's last step. */
static const struct grtrace_trace_input *input_of(const struct grtrace_trace *trace,
						  int64_t last_ns)
{
	const struct grtrace_trace_input *found = NULL;

	for (size_t i = 0; i < trace->nr_inputs; i++) {
		const struct grtrace_trace_input *input = &trace->inputs[i];

		if (input->span.from_ns <= last_ns && last_ns <= input->span.to_ns &&
		    (!found || input->end_ns > found->end_ns))
			found = input;
	}
	return found;
}

/* How long @job had made no progress by @end_ns, if that is long enough for a hang; or else 0. */
static int64_t overdue_ns(const struct grtrace_ring_progress *ring, const struct grtrace_job *job,
			  int64_t end_ns)
{
	int64_t since_step_ns = end_ns - grtrace_job_last_ns(job);
	int64_t ring_silent_ns = MIN(since_step_ns, end_ns - ring->last_end_ns);

	if (grtrace_job_last_step(job) != GRTRACE_SUBMIT && ring_silent_ns > GRTRACE_HANG_MIN_NS &&
	    ring_silent_ns / TIMES_SLOWEST > ring->longest_exec_ns)
		return grtrace_job_saw(job, GRTRACE_START) ? since_step_ns : ring_silent_ns;
	if (since_step_ns > GRTRACE_HANG_MIN_NS &&
	    since_step_ns / TIMES_SLOWEST > ring->longest_latency_ns)
		return since_step_ns;
	return 0;
}

static bool would_show_end(const struct grtrace_hangs *hangs, const struct grtrace_job *job)
{
	const struct grtrace_quality *quality = &hangs->trace->quality;

	if (grtrace_quality_may_lack_steps(quality) || quality->thinning.ways & GRTRACE_THIN_OFF ||
	    ring_of(hangs, job)->misses_ends)
		return false;
	/* Stock events are enabled one by one, and may not tell of a job killed in its queue. */
	return !job->from_stock ||
	       (hangs->any_ended && !quality->stock.ragged && grtrace_job_saw(job, GRTRACE_COMMIT));
}

static bool is_further(const struct grtrace_job *a, const struct grtrace_job *b)
{
	if (grtrace_job_last_step(a) != grtrace_job_last_step(b))
		return grtrace_job_last_step(a) > grtrace_job_last_step(b);
	return grtrace_job_last_ns(a) < grtrace_job_last_ns(b);
}

static void judge(struct grtrace_hangs *hangs, const struct grtrace_job *job)
{
	struct grtrace_ring_progress *ring = ring_of(hangs, job);
	int64_t last_ns = grtrace_job_last_ns(job);
	const struct grtrace_trace_input *input = input_of(hangs->trace, last_ns);
	struct grtrace_hang hang = { .job = *job, .kind = GRTRACE_HANG_UNFINISHED };

	if (!input || job->before_loss_free || grtrace_hangs_are_hidden(&hangs->trace->quality))
		return;
	hang.stalled_ns = overdue_ns(ring, job, input->end_ns);
	if (!would_show_end(hangs, job)) {
		/* If the ring went on working, lost events are by far the likelier cause. */
		if (ring->last_end_ns > last_ns + GRTRACE_HANG_MIN_NS)
			return;
		hang.kind = GRTRACE_HANG_POSSIBLE;
	}
	if (hang.stalled_ns && (!ring->hang.stalled_ns || is_further(job, &ring->hang.job)))
		ring->hang = hang;
}

static int by_kind_and_length(const void *left, const void *right)
{
	const struct grtrace_hang *a = left, *b = right;

	if (a->kind != b->kind)
		return GRTRACE_COMPARE(a->kind, b->kind);
	return a->stalled_ns != b->stalled_ns ? GRTRACE_COMPARE(b->stalled_ns, a->stalled_ns) :
						grtrace_job_compare_fences(&a->job, &b->job);
}

int grtrace_hangs_finish(struct grtrace_hangs *hangs)
{
	int err = 0;

	for (const struct grtrace_waiting_context *context = hangs->contexts; context;
	     context = context->hh.next) {
		ring_of(hangs, &context->first)->unfinished += context->jobs;
		judge(hangs, &context->first);
	}
	for (size_t i = 0; !err && i <= hangs->trace->nr_rings; i++) {
		struct grtrace_ring_progress *ring = &hangs->rings[i];

		ring->hang.behind = ring->unfinished - 1;
		if (ring->hang.stalled_ns)
			err = list(hangs, &ring->hang);
		else
			hangs->other_unfinished += ring->unfinished;
	}
	grtrace_array_sort(hangs->hangs, hangs->nr_hangs, by_kind_and_length);
	return err;
}

void grtrace_hangs_free(struct grtrace_hangs *hangs)
{
	GRTRACE_HASH_FREE(hangs->contexts);
	free(hangs->rings);
	free(hangs->hangs);
}
