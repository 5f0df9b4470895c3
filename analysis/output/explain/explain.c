// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/explain.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/query/columns.h"
#include "analysis/output/recording.h"
#include "common/names.h"
#include "common/text.h"

/* Text shows only the longest of each. */
#define MAX_PIECES 16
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

/* The job's ring and device are named unless they are those of @from. */
static void put_job(FILE *out, const struct grtrace_job *job, const struct grtrace_job *from)
{
	grtrace_text_printf(out, "%" PRIu64 ":%" PRIu64 " of %s", job->ctx, job->seqno,
			    job->comm[0] ? job->comm : "an unknown process");
	if (job->pid != GRTRACE_UNKNOWN)
		fprintf(out, " (%d)", job->pid);
	if (!job->ring || !job->ring->name[0] || (from && from->ring == job->ring))
		return;
	grtrace_text_printf(out, " on %s", job->ring->name);
	if (job->ring->device[0] &&
	    (!from || !from->ring || strcmp(from->ring->device, job->ring->device) != 0))
		grtrace_text_printf(out, " of %s", job->ring->device);
}

static void put_heading(FILE *out, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	bool completed = grtrace_job_saw(job, GRTRACE_COMPLETE);
	bool submitted = grtrace_job_saw(job, GRTRACE_SUBMIT);

	fputs("Job ", out);
	put_job(out, job, NULL);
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

/* @next is the link that @link waits for, or NULL. */
static void put_link(FILE *out, const struct grtrace_path_link *link,
		     const struct grtrace_path_link *next)
{
	static const char *const verbs[] = {
		[GRTRACE_REASON_CONTEXT] = "waits in its context",
		[GRTRACE_REASON_FENCE] = "waits for the fence",
		[GRTRACE_REASON_RING_BUSY] = "waits for room on the ring",
		[GRTRACE_REASON_SCHEDULER] = "waits for the scheduler",
		[GRTRACE_REASON_QUEUE] = "waits on the ring",
		[GRTRACE_REASON_SHARED] = "shares its engine",
		[GRTRACE_REASON_EXEC] = "executes",
		[GRTRACE_REASON_COMPLETE] = "completes",
		[GRTRACE_REASON_UNKNOWN] = "is not accounted for",
	};

	if (link->reason == GRTRACE_REASON_QUEUE && next &&
	    next->reason == GRTRACE_REASON_SCHEDULER && !next->phases) {
		fputs("waits for the driver to hand it to the hardware", out);
		return;
	}
	fputs(verbs[link->reason], out);
	if (next && next->phases) {
		fputs(link->wait			    ? " of " :
		      link->reason == GRTRACE_REASON_SHARED ? " with " :
							      " behind ",
		      out);
		put_job(out, next->phases->job, link->phases->job);
		return;
	}
	if (link->wait)
		fprintf(out, " %" PRIu64 ":%" PRIu64, link->wait->fence_ctx,
			link->wait->fence_seqno);
	if (next)
		fputs(next->reason == GRTRACE_REASON_SCHEDULER ?
			      " to be signalled" :
			      ", and the trace does not tell why",
		      out);
	else if (link->wait)
		fputs(", which is of no job in the trace", out);
}

static void put_piece(FILE *out, const struct grtrace_path_piece *piece, int64_t origin_ns)
{
	char time[sizeof(struct grtrace_label) + 1];

	snprintf(time, sizeof(time), "%s%s", piece->inferred ? "~" : "",
		 grtrace_duration_label(piece->to_ns - piece->from_ns).text);
	fprintf(out, "%7s  %7s  ", grtrace_duration_label(piece->from_ns - origin_ns).text, time);
	for (size_t i = 0; i < piece->nr_links && piece->links[i].phases; i++) {
		const struct grtrace_path_link *link = &piece->links[i];

		if (i && link->reason == GRTRACE_REASON_EXEC) {
			fputs(", which executes", out);
			break;
		}
		if (i)
			fprintf(out, ",\n%20swhich ", "");
		put_link(out, link, i + 1 < piece->nr_links ? link + 1 : NULL);
	}
	fputc('\n', out);
}

static int64_t length_ns(const struct grtrace_path_piece *piece)
{
	return piece->to_ns - piece->from_ns;
}

/* Chooses the longest pieces, in the order of time. Returns how many. */
static size_t choose_pieces(const struct grtrace_path *path,
			    const struct grtrace_path_piece **chosen)
{
	size_t count = 0;

	for (size_t i = 0; i < path->nr_pieces; i++) {
		size_t shortest = 0;

		chosen[count++] = &path->pieces[i];
		if (count <= MAX_PIECES)
			continue;
		for (size_t j = 1; j < count; j++) {
			if (length_ns(chosen[j]) <= length_ns(chosen[shortest]))
				shortest = j;
		}
		for (count--; shortest < count; shortest++)
			chosen[shortest] = chosen[shortest + 1];
	}
	return count;
}

static void put_path(FILE *out, const struct grtrace_path *path)
{
	const struct grtrace_path_piece *chosen[MAX_PIECES + 1];
	int64_t rest_ns = path->phases->to_ns - path->phases->from_ns;
	size_t count = choose_pieces(path, chosen);

	if (count)
		fprintf(out, "\nCritical path (~: inferred)\n%7s  %7s  THE JOB\n", "AFTER", "FOR");
	for (size_t i = 0; i < count; i++) {
		put_piece(out, chosen[i], path->phases->from_ns);
		rest_ns -= length_ns(chosen[i]);
	}
	if (count < path->nr_pieces)
		fprintf(out, "%7s  %7s  in %zu shorter pieces; --format csv lists all\n", "",
			grtrace_duration_label(rest_ns).text, path->nr_pieces - count);
}

static void put_delays(FILE *out, const char *title, const struct grtrace_explanation *explanation,
		       enum grtrace_explain_part part)
{
	struct grtrace_table table = grtrace_explain_table(explanation, part, NULL);
	size_t count = table.nr_rows;

	table.nr_rows = MIN(count, MAX_DELAYS);
	grtrace_table_put_section(out, title, table,
				  part == GRTRACE_EXPLAIN_DELAYS ? delay_headings :
								   culprit_headings);
	if (count > MAX_DELAYS)
		fprintf(out, "%zu shorter are left out; --format csv --table %s lists all\n",
			count - MAX_DELAYS, grtrace_explain_part_names[part]);
}

static void put_text(FILE *out, const struct grtrace_explanation *explanation,
		     const char *const *warnings)
{
	struct grtrace_reason_rows room;
	char title[512], shown[400];

	put_heading(out, explanation->path.phases);
	if (explanation->submission.job)
		put_submission(out, explanation->submission.job, &explanation->submission.call);
	grtrace_flight_put_heading(out, explanation->quality);
	grtrace_thinning_put_heading(out, &explanation->quality->thinning);
	grtrace_table_put_section(out, "Where its time went",
				  grtrace_explain_table(explanation, GRTRACE_EXPLAIN_REASONS,
							&room),
				  reason_headings);
	put_delays(out, "What it was waiting for, in the end", explanation,
		   GRTRACE_EXPLAIN_CULPRITS);
	put_path(out, &explanation->path);
	snprintf(title, sizeof(title), "Which process delayed which, summed over %s%s",
		 *explanation->selection ? "the jobs of " :
		 explanation->quality->thinning.ways & GRTRACE_THIN_JOBS ?
					   "the jobs that were kept" :
					   "all jobs",
		 grtrace_text_escape(shown, sizeof(shown), explanation->selection));
	put_delays(out, title, explanation, GRTRACE_EXPLAIN_DELAYS);
	if (*warnings)
		fputc('\n', out);
	for (; *warnings; warnings++)
		grtrace_text_printf(out, "Warning: %s.\n", *warnings);
}

static void put_json(FILE *out, const struct grtrace_explanation *explanation,
		     const char *const *warnings)
{
	const struct grtrace_job_phases *phases = explanation->path.phases;
	struct grtrace_table job = grtrace_jobs_table(&phases->job, 1);
	struct grtrace_reason_rows room;
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_row_put_json(&json, "job", job.columns, job.rows);
	grtrace_json_int(&json, "accounted_ns", phases->to_ns - phases->from_ns);
	grtrace_thinning_put_json(&json, &explanation->quality->thinning);
	grtrace_flight_put_json(&json, explanation->quality);
	for (int part = 0; part < GRTRACE_NR_EXPLAIN_PARTS; part++)
		grtrace_table_put_json(&json, grtrace_explain_part_names[part],
				       grtrace_explain_table(explanation, part, &room));
	grtrace_json_texts(&json, "warnings", warnings);
	grtrace_json_finish(&json);
}

int grtrace_explain_write(FILE *out, struct grtrace_session *session,
			  const struct grtrace_job_name *name, enum grtrace_format format,
			  enum grtrace_explain_part part)
{
	struct grtrace_explanation explanation = { 0 };
	int err = grtrace_explanation_make(&explanation, session, name);

	if (!err) {
		const char *const *warnings = grtrace_session_warnings(session, true);
		struct grtrace_reason_rows room;

		if (format == GRTRACE_FORMAT_TEXT)
			put_text(out, &explanation, warnings);
		else
			grtrace_warn_all(warnings);
		if (format == GRTRACE_FORMAT_JSON)
			put_json(out, &explanation, warnings);
		if (format == GRTRACE_FORMAT_CSV)
			grtrace_table_put(out, format,
					  grtrace_explain_table(&explanation, part, &room), NULL);
	}
	grtrace_explanation_free(&explanation);
	return err;
}
