// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/explain.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/query/columns.h"
#include "analysis/output/explain/path_text.h"
#include "analysis/output/idle.h"
#include "analysis/output/recording.h"
#include "analysis/output/shared_gpu.h"
#include "common/names.h"
#include "common/short_name.h"
#include "common/text.h"

/* Text shows only the longest of each. */
#define MAX_AHEAD 8
#define MAX_DELAYS 20

static const struct grtrace_heading reason_headings[] = {
	{ "duration_ns", "TIME" },
	{ "share_pct", "SHARE" },
	{ "reason", "REASON" },
	{ "meaning", "MEANING" },
	{ 0 },
};

static const struct grtrace_heading culprit_headings[] = {
	{ "delay_ns", "TIME" }, { "share_pct", "SHARE" }, { "cause", "CAUSE" },
	{ "by_pid", "PID" },	{ "by_comm", "COMM" },	  { 0 },
};

static const struct grtrace_heading delay_headings[] = {
	{ "pid", "PID" },
	{ "comm", "COMM" },
	{ "cause", "CAUSE" },
	{ "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" },
	{ "delay_ns", "TOTAL" },
	{ "mean_ns", "PER JOB" },
	{ "share_pct", "% OF LATENCY" },
	{ "context_ns", "CONTEXT" },
	{ "fence_ns", "FENCE" },
	{ "ring_busy_ns", "RING BUSY" },
	{ "queue_ns", "QUEUE" },
	{ "shared_ns", "SHARED" },
	{ 0 },
};

static const struct grtrace_heading stream_delay_headings[] = {
	{ "pid", "PID" },
	{ "comm", "COMM" },
	{ "cause", "CAUSE" },
	{ "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" },
	{ "delay_ns", "TOTAL" },
	{ "mean_ns", "PER JOB" },
	{ "share_pct", "% OF LATENCY" },
	{ "queue_ns", "QUEUE" },
	{ "fence_ns", "FENCE" },
	{ "launch_ns", "LAUNCH" },
	{ "shared_ns", "SHARED" },
	{ "evicted_ns", "EVICTED" },
	{ 0 },
};

static const struct grtrace_heading ahead_headings[] = {
	{ "duration_ns", "TIME" },
	{ "share_pct", "SHARE" },
	{ "jobs", "JOBS" },
	{ "name", "NAME" },
	{ 0 },
};

static const struct grtrace_heading path_headings[] = {
	{ "from_ns", "FROM" },	{ "duration_ns", "TIME" },  { "reason", "REASON" },
	{ "cause", "CAUSE" },	{ "by_pid", "BY PID" },	    { "by_comm", "BY COMM" },
	{ "by_ctx", "BY CTX" }, { "by_seqno", "BY SEQNO" }, { 0 },
};

static const struct grtrace_heading ioctl_headings[] = {
	{ "cmd", "IOCTL" },	   { "tid", "TID" },
	{ "comm", "COMM" },	   { "enter_ns", "ENTERED" },
	{ "duration_ns", "TIME" }, { "before_submit_ns", "BEFORE SUBMIT" },
	{ "ret", "RESULT" },	   { 0 },
};

static const struct grtrace_heading *headings_of(const struct grtrace_explanation *explanation,
						 enum grtrace_explain_part part)
{
	static const struct grtrace_heading *const headings[GRTRACE_NR_EXPLAIN_PARTS] = {
		[GRTRACE_EXPLAIN_PATH] = path_headings,
		[GRTRACE_EXPLAIN_REASONS] = reason_headings,
		[GRTRACE_EXPLAIN_CULPRITS] = culprit_headings,
		[GRTRACE_EXPLAIN_DELAYS] = delay_headings,
		[GRTRACE_EXPLAIN_IOCTL] = ioctl_headings,
		[GRTRACE_EXPLAIN_AHEAD] = ahead_headings,
	};

	return part == GRTRACE_EXPLAIN_DELAYS && explanation->path.phases->job->kind ?
		       stream_delay_headings :
		       headings[part];
}

static void put_heading(FILE *out, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	bool completed = grtrace_job_saw(job, GRTRACE_COMPLETE);
	bool submitted = grtrace_job_saw(job, GRTRACE_SUBMIT);

	fputs("Job ", out);
	grtrace_job_put_text(out, job, NULL);
	if (job->kind) {
		fputc('\n', out);
		grtrace_text_printf(out, "It is the %s %s", grtrace_job_kind_names[job->kind],
				    grtrace_name_shorten(job->name->text).text);
	}
	fprintf(out, "\n%s at %.6f, it %s %s%s", submitted ? "Submitted" : "First seen",
		grtrace_seconds(phases->from_ns + job->clock_offset_ns),
		completed     ? "took" :
		phases->stuck ? "was unfinished when the trace ended, after" :
				"was last seen after",
		completed && !submitted ? "at least " : "",
		grtrace_duration_label(phases->to_ns - phases->from_ns).text);
	if (job->status)
		fprintf(out, ", and failed with %s", grtrace_status_label(job->status).text);
	fputs(".\n", out);
}

static void put_submission(FILE *out, const struct grtrace_job *job,
			   const struct grtrace_ioctl *call)
{
	grtrace_text_printf(
		out, "The ioctl %s of thread %" PRId64 " (%s) submitted it, %s into a call of %s",
		call->entry.request, call->entry.tid, call->entry.comm,
		grtrace_duration_label(job->at_ns[GRTRACE_SUBMIT] - call->entry.time_ns).text,
		grtrace_duration_label(call->exit.duration_ns).text);
	if (call->exit.ret)
		fprintf(out, " that returned %s", grtrace_status_label(call->exit.ret).text);
	fputs(".\n", out);
}

static void put_longest(FILE *out, const char *title, const struct grtrace_explanation *explanation,
			enum grtrace_explain_part part)
{
	struct grtrace_table table = grtrace_explain_table(explanation, part, NULL);
	size_t count = table.nr_rows, most = part == GRTRACE_EXPLAIN_AHEAD ? MAX_AHEAD : MAX_DELAYS;

	table.nr_rows = MIN(count, most);
	grtrace_table_put_section(out, title, table, headings_of(explanation, part));
	if (count > most)
		fprintf(out, "%zu shorter are left out; --table %s lists all\n", count - most,
			grtrace_explain_part_names[part]);
}

/* For kernels, the sums by process are worth showing only if something outside got in the way. */
static bool is_worth_showing(const struct grtrace_delays *delays)
{
	for (size_t i = 0; i < delays->nr_delays; i++) {
		const struct grtrace_delay *delay = &delays->delays[i];

		if (!delay->victim->kind || delay->cause == GRTRACE_CAUSE_EVICTED ||
		    (delay->culprit &&
		     delay->culprit->ring->process != delay->victim->ring->process))
			return true;
	}
	return false;
}

static void put_job_text(FILE *out, const struct grtrace_explanation *explanation)
{
	struct grtrace_reason_rows room;
	char title[512], shown[400];

	grtrace_shared_gpus_put_text(out, &explanation->causes.streams.shared);
	if (explanation->causes.streams.shared.nr_costs)
		fputc('\n', out);
	put_heading(out, explanation->path.phases);
	if (explanation->held_stream_longest)
		fputs("It is the slowest job, not counting time spent behind earlier jobs of the same stream.\n",
		      out);
	if (explanation->submission.job)
		put_submission(out, explanation->submission.job, &explanation->submission.call);
	grtrace_flight_put_heading(out, explanation->quality);
	grtrace_thinning_put_heading(out, &explanation->quality->thinning);
	grtrace_table_put_section(out, "Where its time went",
				  grtrace_explain_table(explanation, GRTRACE_EXPLAIN_REASONS,
							&room),
				  reason_headings);
	if (is_worth_showing(&explanation->culprits))
		put_longest(out, "Root causes of its waits", explanation, GRTRACE_EXPLAIN_CULPRITS);
	put_longest(out, "Jobs of its own process that it waited for, by name", explanation,
		    GRTRACE_EXPLAIN_AHEAD);
	grtrace_path_put_text(out, &explanation->path);
	snprintf(title, sizeof(title), "Which process delayed which, summed over %s%s",
		 *explanation->selection ? "the jobs of " :
		 explanation->quality->thinning.ways & GRTRACE_THIN_JOBS ?
					   "the jobs that were kept" :
					   "all jobs",
		 grtrace_text_escape(shown, sizeof(shown), explanation->selection));
	if (is_worth_showing(&explanation->delays))
		put_longest(out, title, explanation, GRTRACE_EXPLAIN_DELAYS);
}

static int put_text(FILE *out, struct grtrace_session *session,
		    const struct grtrace_explanation *explanation, struct grtrace_idle_pieces *idle)
{
	const char *const *warnings = grtrace_session_warnings(session, true);
	struct grtrace_longest_gaps longest = { 0 };
	int err = grtrace_longest_gaps_make(&longest, session, idle, explanation->path.phases->job);

	if (!err) {
		put_job_text(out, explanation);
		grtrace_idle_put_gaps(out, &longest);
		if (*warnings)
			fputc('\n', out);
		for (; *warnings; warnings++)
			grtrace_text_printf(out, "Warning: %s.\n", *warnings);
	}
	grtrace_longest_gaps_free(&longest);
	return err;
}

static int put_json(FILE *out, struct grtrace_session *session,
		    const struct grtrace_explanation *explanation, struct grtrace_idle_pieces *idle)
{
	const char *const *warnings = grtrace_session_warnings(session, true);
	const struct grtrace_job_phases *phases = explanation->path.phases;
	struct grtrace_table job = grtrace_jobs_table(&phases->job, 1);
	struct grtrace_reason_rows room;
	struct grtrace_json json;
	int err;

	grtrace_warn_all(warnings);
	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_row_put_json(&json, "job", job.columns, job.rows);
	grtrace_json_int(&json, "accounted_ns", phases->to_ns - phases->from_ns);
	grtrace_thinning_put_json(&json, &explanation->quality->thinning);
	grtrace_flight_put_json(&json, explanation->quality);
	for (int part = 0; part < GRTRACE_NR_EXPLAIN_PARTS; part++)
		grtrace_table_put_json(&json, grtrace_explain_part_names[part],
				       grtrace_explain_table(explanation, part, &room));
	err = grtrace_idle_put_pieces_json(&json, idle);
	grtrace_json_texts(&json, "warnings", warnings);
	grtrace_json_finish(&json);
	return err;
}

static void put_part(FILE *out, enum grtrace_format format,
		     const struct grtrace_explanation *explanation, enum grtrace_explain_part part)
{
	struct grtrace_reason_rows room;

	if (part == GRTRACE_EXPLAIN_SHARED_GPUS && format == GRTRACE_FORMAT_TEXT)
		grtrace_shared_gpus_put_text(out, &explanation->causes.streams.shared);
	else
		grtrace_table_put(out, format, grtrace_explain_table(explanation, part, &room),
				  headings_of(explanation, part));
}

unsigned int grtrace_explain_needs(int part)
{
	return GRTRACE_LOAD_FOR_EXPLAIN |
	       (part >= GRTRACE_EXPLAIN_IDLE ? GRTRACE_LOAD_FOR_IDLE : 0);
}

/* A range of time inside a gap selects no job, and still has idle time. Else it is a mistake. */
static bool needs_job(const struct grtrace_session *session, const struct grtrace_job_name *name,
		      int part)
{
	return part != GRTRACE_EXPLAIN_IDLE || name->text || !session->phase_list.nr_jobs ||
	       (!session->nr_selected && !grtrace_selection_is_timed(&session->selection));
}

int grtrace_explain_write(FILE *out, struct grtrace_session *session,
			  const struct grtrace_job_name *name, enum grtrace_format format, int part)
{
	struct grtrace_explanation explanation = { 0 };
	struct grtrace_idle_pieces idle = { 0 };
	int err = needs_job(session, name, part) ?
			  grtrace_explanation_make(&explanation, session, name) :
			  0;

	if (!err && (part == GRTRACE_EXPLAIN_ALL || part == GRTRACE_EXPLAIN_DELAYS))
		err = grtrace_explanation_sum_delays(&explanation, session,
						     part == GRTRACE_EXPLAIN_ALL);
	if (!err && part >= GRTRACE_EXPLAIN_IDLE)
		err = grtrace_idle_pieces_make(&idle, session);
	if (!err && part == GRTRACE_EXPLAIN_ALL) {
		err = (format == GRTRACE_FORMAT_TEXT ? put_text : put_json)(out, session,
									    &explanation, &idle);
	} else if (!err) {
		grtrace_session_put_warnings(session, true);
		if (part == GRTRACE_EXPLAIN_IDLE)
			err = grtrace_idle_put_pieces(out, format, &idle);
		else
			put_part(out, format, &explanation, part);
	}
	grtrace_idle_pieces_free(&idle);
	grtrace_explanation_free(&explanation);
	return err;
}
