// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/columns.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/model/jobs/bounds.h"
#include "analysis/query/columns.h"

const char *const grtrace_explain_part_names[] = { "path",  "reasons", "culprits",    "delays",
						   "ioctl", "ahead",   "shared_gpus", NULL };

static const struct {
	const char *name;
	const char *meaning;
	/* For a compute job, if that differs. */
	const char *in_stream;
} reasons[] = {
	[GRTRACE_REASON_CONTEXT] = { "context",
				     "in the scheduler, behind its context's earlier jobs" },
	[GRTRACE_REASON_FENCE] = { "fence", "in the scheduler, waiting for a fence",
				   "waiting for an event on another stream" },
	[GRTRACE_REASON_RING_BUSY] = { "ring_busy",
				       "in the scheduler, waiting for room on the ring" },
	[GRTRACE_REASON_SCHEDULER] = { "scheduler", "in the scheduler, with nothing in its way" },
	[GRTRACE_REASON_QUEUE] = { "queue", "on the ring, behind other jobs or in the driver",
				   "behind its process's earlier work" },
	[GRTRACE_REASON_LAUNCH] = { "launch", "first in its stream, with nothing seen in its way" },
	[GRTRACE_REASON_EVICTED] = { "evicted", "its process's queues were evicted" },
	[GRTRACE_REASON_SHARED] = { "shared", "taking turns on its engine with another context",
				    "another process had the GPU" },
	[GRTRACE_REASON_EXEC] = { "exec", "executing" },
	[GRTRACE_REASON_COMPLETE] = { "complete", "completing" },
	[GRTRACE_REASON_UNKNOWN] = { "unknown", "the trace does not tell" },
};

const char *grtrace_reason_name(enum grtrace_reason reason)
{
	return reasons[reason].name;
}

static const char *const cause_names[] = { "job",    "scheduler", "fence",
					   "launch", "evicted",	  "unknown" };

static struct grtrace_cell share(int64_t ns, int64_t of_ns)
{
	if (of_ns == INT64_MAX)
		return GRTRACE_NO_CELL;
	return grtrace_cell_number(GRTRACE_CELL_BASIS_POINTS, grtrace_utilisation(ns, of_ns));
}

static const struct grtrace_path_link *last_link(const struct grtrace_path_piece *piece)
{
	return &piece->links[piece->nr_links - 1];
}

static struct grtrace_cell of_next(const void *row, int which)
{
	const struct grtrace_path_piece *piece = row;

	if (piece->nr_links < 2 || !piece->links[1].phases)
		return GRTRACE_NO_CELL;
	return grtrace_job_cell(piece->links[1].phases->job, which);
}

static struct grtrace_cell of_last(const void *row, int which)
{
	const struct grtrace_path_link *link = last_link(row);

	if (grtrace_cause_of(link->reason) != GRTRACE_CAUSE_JOB)
		return GRTRACE_NO_CELL;
	return grtrace_job_cell(link->phases->job, which);
}

/* The text lasts until the next call. */
static const char *chain_of(const struct grtrace_path_piece *piece)
{
	static char text[(GRTRACE_MAX_HOPS + 1) * 64];
	size_t len = 0;

	for (const struct grtrace_path_link *link = piece->links; link <= last_link(piece);
	     link++) {
		len += sprintf(text + len, "%s", len ? " > " : "");
		if (link->phases)
			len += sprintf(text + len, "%" PRIu64 ":%" PRIu64 " ",
				       link->phases->job->ctx, link->phases->job->seqno);
		len += sprintf(text + len, "%s", reasons[link->reason].name);
	}
	return text;
}

static enum grtrace_bound reason_bound(const struct grtrace_path *path, enum grtrace_reason reason)
{
	struct grtrace_job job = *path->phases->job;

	/* The estimated time was taken from the job's execution or from its launch. */
	if (job.kind && path->sums_ns[GRTRACE_REASON_SHARED] &&
	    (reason == GRTRACE_REASON_SHARED || reason == GRTRACE_REASON_EXEC ||
	     reason == GRTRACE_REASON_LAUNCH))
		return GRTRACE_ESTIMATE;
	if (reason == GRTRACE_REASON_SHARED)
		return GRTRACE_UPPER;
	/* What is left is the time in which it had the engine to itself. */
	if (path->sums_ns[GRTRACE_REASON_SHARED] && path->phases->loss_free)
		job.inexact &= ~GRTRACE_INEXACT_SHARED;
	if (reason == GRTRACE_REASON_EXEC)
		return grtrace_job_bound(&job, GRTRACE_T_EXEC);
	return reason == GRTRACE_REASON_QUEUE ? grtrace_job_bound(&job, GRTRACE_T_QUEUE) :
						GRTRACE_EXACT;
}

enum { FROM, TO, DURATION, REASON, KIND, FENCE_CTX, FENCE_SEQNO, CAUSE, CHAIN };

static struct grtrace_cell of_piece(const void *row, int which)
{
	const struct grtrace_path_piece *piece = row;
	const struct grtrace_path_link *first = piece->links;

	switch (which) {
	case FROM:
	case TO:
		return grtrace_cell_time((which == TO ? piece->to_ns : piece->from_ns) +
					 first->phases->job->clock_offset_ns);
	case DURATION:
		return grtrace_cell_duration(piece->to_ns - piece->from_ns);
	case REASON:
		return grtrace_cell_text(reasons[first->reason].name);
	case KIND:
		if (first->reason == GRTRACE_REASON_UNKNOWN)
			return GRTRACE_NO_CELL;
		return grtrace_cell_text(piece->inferred ? "inferred" : "measured");
	case FENCE_CTX:
		return first->wait ? grtrace_cell_unsigned(first->wait->fence_ctx) :
				     GRTRACE_NO_CELL;
	case FENCE_SEQNO:
		return first->wait ? grtrace_cell_unsigned(first->wait->fence_seqno) :
				     GRTRACE_NO_CELL;
	case CAUSE:
		return grtrace_cell_text(cause_names[grtrace_cause_of(last_link(piece)->reason)]);
	default:
		return grtrace_cell_text(chain_of(piece));
	}
}

static const struct grtrace_column piece_columns[] = {
	{ "from_ns", of_piece, FROM },
	{ "to_ns", of_piece, TO },
	{ "duration_ns", of_piece, DURATION },
	{ "reason", of_piece, REASON },
	{ "kind", of_piece, KIND },
	{ "fence_ctx", of_piece, FENCE_CTX },
	{ "fence_seqno", of_piece, FENCE_SEQNO },
	{ "for_ctx", of_next, GRTRACE_FACT_CTX },
	{ "for_seqno", of_next, GRTRACE_FACT_SEQNO },
	{ "for_pid", of_next, GRTRACE_FACT_PID },
	{ "for_comm", of_next, GRTRACE_FACT_COMM },
	{ "cause", of_piece, CAUSE },
	{ "by_ctx", of_last, GRTRACE_FACT_CTX },
	{ "by_seqno", of_last, GRTRACE_FACT_SEQNO },
	{ "by_pid", of_last, GRTRACE_FACT_PID },
	{ "by_comm", of_last, GRTRACE_FACT_COMM },
	{ "by_device", of_last, GRTRACE_FACT_DEVICE },
	{ "by_ring", of_last, GRTRACE_FACT_RING },
	{ "chain", of_piece, CHAIN },
	{ "for_name", of_next, GRTRACE_FACT_NAME },
	{ "by_name", of_last, GRTRACE_FACT_NAME },
	{ 0 },
};

enum { NAME, SUM, SHARE, MEANING, JOBS, MEAN, BOUND };

static struct grtrace_cell of_reason(const void *data, int which)
{
	const struct grtrace_reason_row *row = data;
	const struct grtrace_job_phases *phases = row->path->phases;
	enum grtrace_bound bound = reason_bound(row->path, row->reason);

	switch (which) {
	case NAME:
		return grtrace_cell_text(reasons[row->reason].name);
	case SUM:
		return grtrace_cell_bounded(GRTRACE_CELL_DURATION, row->path->sums_ns[row->reason],
					    bound);
	case BOUND:
		return grtrace_cell_text(grtrace_bound_name(bound));
	case SHARE:
		return share(row->path->sums_ns[row->reason], phases->to_ns - phases->from_ns);
	default:
		if (phases->job->kind && reasons[row->reason].in_stream)
			return grtrace_cell_text(reasons[row->reason].in_stream);
		return grtrace_cell_text(reasons[row->reason].meaning);
	}
}

static const struct grtrace_column reason_columns[] = {
	{ "reason", of_reason, NAME },	   { "duration_ns", of_reason, SUM },
	{ "share_pct", of_reason, SHARE }, { "meaning", of_reason, MEANING },
	{ "bound", of_reason, BOUND },	   { 0 },
};

static struct grtrace_cell of_victim(const void *row, int which)
{
	return grtrace_job_cell(((const struct grtrace_delay *)row)->victim, which);
}

static struct grtrace_cell of_culprit(const void *row, int which)
{
	return grtrace_job_cell(((const struct grtrace_delay *)row)->culprit, which);
}

/* A sum that has stopped at its limit is not known. */
static struct grtrace_cell sum(int64_t ns, int64_t divisor)
{
	return ns == INT64_MAX ? GRTRACE_NO_CELL : grtrace_cell_duration(ns / divisor);
}

static enum grtrace_bound delay_bound(const struct grtrace_delay *delay)
{
	/* The delayed job had some of the turns in the time that it shared. */
	return delay->is_estimated ?
		       GRTRACE_ESTIMATE :
		       grtrace_bound_of(delay->by_reason_ns[GRTRACE_REASON_SHARED], false);
}

static struct grtrace_cell of_delay(const void *row, int which)
{
	const struct grtrace_delay *delay = row;
	enum grtrace_bound bound = delay_bound(delay);
	struct grtrace_cell cell;

	switch (which) {
	case NAME:
		return grtrace_cell_text(cause_names[delay->cause]);
	case JOBS:
		return grtrace_cell_unsigned(delay->jobs);
	case BOUND:
		return grtrace_cell_text(grtrace_bound_name(bound));
	case SHARE:
		cell = share(delay->delay_ns, delay->latency_sum_ns);
		break;
	default:
		cell = sum(delay->delay_ns, which == SUM ? 1 : delay->jobs);
	}
	cell.bound = bound;
	return cell;
}

static struct grtrace_cell of_delay_by(const void *row, int reason)
{
	const struct grtrace_delay *delay = row;
	struct grtrace_cell cell = sum(delay->by_reason_ns[reason], 1);

	if (cell.number && (reason == GRTRACE_REASON_SHARED || delay->is_estimated))
		cell.bound = delay_bound(delay);
	return cell;
}

static const struct grtrace_column delay_columns[] = {
	{ "pid", of_victim, GRTRACE_FACT_PID },
	{ "comm", of_victim, GRTRACE_FACT_COMM },
	{ "jobs", of_delay, JOBS },
	{ "cause", of_delay, NAME },
	{ "by_pid", of_culprit, GRTRACE_FACT_PID },
	{ "by_comm", of_culprit, GRTRACE_FACT_COMM },
	{ "delay_ns", of_delay, SUM },
	{ "mean_ns", of_delay, MEAN },
	{ "share_pct", of_delay, SHARE },
	{ "context_ns", of_delay_by, GRTRACE_REASON_CONTEXT },
	{ "fence_ns", of_delay_by, GRTRACE_REASON_FENCE },
	{ "ring_busy_ns", of_delay_by, GRTRACE_REASON_RING_BUSY },
	{ "queue_ns", of_delay_by, GRTRACE_REASON_QUEUE },
	{ "shared_ns", of_delay_by, GRTRACE_REASON_SHARED },
	{ "bound", of_delay, BOUND },
	{ "evicted_ns", of_delay_by, GRTRACE_REASON_EVICTED },
	{ "launch_ns", of_delay_by, GRTRACE_REASON_LAUNCH },
	{ 0 },
};

static struct grtrace_cell of_job_ahead(const void *row, int which)
{
	return grtrace_job_cell(((const struct grtrace_ahead_row *)row)->phases->job, which);
}

static struct grtrace_cell of_ahead(const void *data, int which)
{
	const struct grtrace_ahead_row *row = data;
	const struct grtrace_job_phases *waiter = row->path->phases;
	enum grtrace_bound bound = row->path->is_estimated ? GRTRACE_ESTIMATE : GRTRACE_EXACT;

	switch (which) {
	case JOBS:
		return grtrace_cell_count(row->jobs);
	case SUM:
		return grtrace_cell_bounded(GRTRACE_CELL_DURATION, row->duration_ns, bound);
	case SHARE:
		return share(row->duration_ns, waiter->to_ns - waiter->from_ns);
	default:
		return grtrace_cell_text(grtrace_bound_name(bound));
	}
}

static const struct grtrace_column ahead_columns[] = {
	{ "name", of_job_ahead, GRTRACE_FACT_NAME },
	{ "kind", of_job_ahead, GRTRACE_FACT_KIND },
	{ "jobs", of_ahead, JOBS },
	{ "duration_ns", of_ahead, SUM },
	{ "share_pct", of_ahead, SHARE },
	{ "bound", of_ahead, BOUND },
	{ 0 },
};

enum { ENTER, EXIT, BEFORE_SUBMIT, RET };

static struct grtrace_cell of_submission(const void *row, int which)
{
	const struct grtrace_submission *submission = row;
	const struct grtrace_ioctl *call = &submission->call;
	const struct grtrace_job *job = submission->job;

	switch (which) {
	case ENTER:
		return grtrace_cell_time(call->entry.time_ns + job->clock_offset_ns);
	case EXIT:
		return grtrace_cell_time(call->exit.time_ns + job->clock_offset_ns);
	case BEFORE_SUBMIT:
		return grtrace_cell_duration(job->at_ns[GRTRACE_SUBMIT] - call->entry.time_ns);
	default:
		return grtrace_cell_status(call->exit.ret);
	}
}

#define CALL(name, how, member) GRTRACE_MEMBER(name, how, struct grtrace_submission, call.member)

static const struct grtrace_column ioctl_columns[] = {
	CALL("cmd", TEXT, entry.request),
	CALL("pid", COUNT, entry.pid),
	CALL("tid", COUNT, entry.tid),
	CALL("comm", TEXT, entry.comm),
	{ "enter_ns", of_submission, ENTER },
	{ "exit_ns", of_submission, EXIT },
	CALL("duration_ns", DURATION, exit.duration_ns),
	{ "before_submit_ns", of_submission, BEFORE_SUBMIT },
	{ "ret", of_submission, RET },
	{ 0 },
};

struct grtrace_table grtrace_explain_table(const struct grtrace_explanation *explanation,
					   enum grtrace_explain_part part,
					   struct grtrace_reason_rows *room)
{
	const struct grtrace_delays *delays =
		part == GRTRACE_EXPLAIN_DELAYS ? &explanation->delays : &explanation->culprits;
	const struct grtrace_path *path = &explanation->path;
	size_t count = 0;

	if (part == GRTRACE_EXPLAIN_IOCTL)
		return GRTRACE_TABLE(ioctl_columns, &explanation->submission,
				     !!explanation->submission.job);
	if (part == GRTRACE_EXPLAIN_AHEAD)
		return GRTRACE_TABLE(ahead_columns, explanation->ahead.rows,
				     explanation->ahead.nr_rows);
	if (part == GRTRACE_EXPLAIN_SHARED_GPUS)
		return grtrace_shared_gpus_table(&explanation->causes.streams.shared);
	if (part == GRTRACE_EXPLAIN_PATH)
		return GRTRACE_TABLE(piece_columns, path->pieces, path->nr_pieces);
	if (part != GRTRACE_EXPLAIN_REASONS)
		return GRTRACE_TABLE(delay_columns, delays->delays, delays->nr_delays);
	for (int reason = 0; reason < GRTRACE_NR_REASONS; reason++) {
		if (path->sums_ns[reason])
			room->rows[count++] = (struct grtrace_reason_row){ path, reason };
	}
	return GRTRACE_TABLE(reason_columns, room->rows, count);
}
