// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/label.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analysis/model/jobs/bounds.h"
#include "analysis/query/records/tsg_text.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

static GRTRACE_PRINTF(2, 3) void add(struct grtrace_caption *words, const char *fmt, ...)
{
	size_t used = strlen(words->text);
	char word[64];
	va_list args;

	va_start(args, fmt);
	vsnprintf(word, sizeof(word), fmt, args);
	va_end(args);
	if (!word[0] || words->count == ARRAY_SIZE(words->ends))
		return;
	snprintf(words->text + used, sizeof(words->text) - used, "%s%s", used ? " " : "", word);
	words->ends[words->count++] = (int)strlen(words->text);
}

static void add_name(struct grtrace_caption *words, const char *prefix, const char *comm)
{
	char name[GRTRACE_COMM_LEN];

	snprintf(name, sizeof(name), "%.*s", GRTRACE_COMM_LEN - 1, comm);
	if (name[0])
		add(words, "%s%s", prefix, grtrace_keep_ascii(name));
}

static void add_status(struct grtrace_caption *words, const struct grtrace_job *job)
{
	if (job->status)
		add(words, "%s", grtrace_status_label(job->status).text);
}

static void of_job(struct grtrace_caption *words, const struct grtrace_job *job)
{
	int64_t exec_ns = grtrace_job_duration_ns(job, GRTRACE_T_EXEC);
	enum grtrace_bound bound = grtrace_job_bound(job, GRTRACE_T_EXEC);

	add_status(words, job);
	add_name(words, "", job->comm);
	if (bound)
		add(words, "%s%s (%s)", grtrace_bound_mark(bound),
		    grtrace_duration_label(exec_ns).text, grtrace_job_bound_reason(job));
	else if (exec_ns != GRTRACE_UNKNOWN)
		add(words, "%s%s", job->start_kind == GRTRACE_ORIGIN_MEASURED ? "" : "~",
		    grtrace_duration_label(exec_ns).text);
	else if (grtrace_job_saw(job, GRTRACE_END))
		add(words, "start not seen");
	else
		add(words, "end not seen");
	add(words, "%" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
}

static void of_queue(struct grtrace_caption *words, const struct grtrace_kfd_record *is)
{
	add_name(words, "", is->comm);
	if (is->type > 0)
		add(words, "%s", grtrace_name_of(grtrace_kfd_type_names, is->type));
	if (is->queue_id != GRTRACE_UNKNOWN)
		add(words, "id %lld", is->queue_id);
}

static void of_eviction(struct grtrace_caption *words, const struct grtrace_eviction *eviction)
{
	add(words, "evicted");
	if (eviction->evicted_ns != GRTRACE_UNKNOWN)
		add(words, "%s", grtrace_duration_label(eviction->evicted_ns).text);
	if (eviction->trigger > 0)
		add(words, "(%s)", grtrace_name_of(grtrace_kfd_trigger_names, eviction->trigger));
	if (eviction->restore_ns == GRTRACE_UNKNOWN)
		add(words, "no restore seen");
	add_name(words, "by ", eviction->by_comm);
}

/* @moment is what began the box, if anything that was seen. */
static void of_tsg(struct grtrace_caption *words, const struct grtrace_tsg_record *is,
		   const struct grtrace_tsg_moment *moment)
{
	add_name(words, "", is->comm);
	add(words, "%s", grtrace_tsg_engine_label(is->engine_type).text);
	if (moment && !moment->scheduled)
		add(words, "not scheduled");
	if (moment && moment->op == GRTRACE_TSG_OP_PREEMPT && !moment->failed)
		add(words, "after preempt");
	if (moment && moment->token != GRTRACE_UNKNOWN)
		add(words, "token 0x%" PRIx64, moment->token);
	if (moment && moment->timeslice_us != GRTRACE_UNKNOWN)
		add(words, "timeslice %" PRId64 "us", moment->timeslice_us);
	if (is->runlist != GRTRACE_UNKNOWN)
		add(words, "runlist %lld", is->runlist);
}

void grtrace_caption_of_span(struct grtrace_caption *words, const struct grtrace_shark_row *row,
			     int lane, const struct grtrace_lane_span *span)
{
	*words = (struct grtrace_caption){ 0 };
	if (row->of_xids)
		add(words, "Xid %lld", ((const struct grtrace_tsg_record *)span->subject)->xid);
	else if (row->tsg && lane == GRTRACE_LANE_FAILED)
		add(words, ((const struct grtrace_tsg_moment *)span->subject)->denied ? "denied" :
											"failed");
	else if (row->tsg)
		of_tsg(words, &row->tsg->is, span->subject);
	else if (!row->queue && lane == GRTRACE_LANE_FAILED)
		add_status(words, span->subject);
	else if (!row->queue)
		of_job(words, span->subject);
	else if (lane == GRTRACE_LANE_FAILED)
		add(words, "fault");
	else if (lane == GRTRACE_LANE_EVICTED)
		of_eviction(words, span->subject);
	else
		of_queue(words, &row->queue->is);
}

void grtrace_caption_of_owner(struct grtrace_caption *words, const struct grtrace_row_owner *owner)
{
	*words = (struct grtrace_caption){ 0 };
	add_name(words, "", owner->comm);
	if (owner->pid >= 0)
		add(words, "%" PRId64, owner->pid);
	else if (!words->count)
		add(words, "unknown process");
}
