// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/sections.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/output/frames/frames.h"
#include "analysis/output/html/charts.h"
#include "analysis/output/html/table.h"
#include "analysis/output/html/text.h"
#include "analysis/output/idle.h"
#include "analysis/output/queues.h"
#include "analysis/output/report/compute.h"
#include "analysis/output/report/report.h"
#include "analysis/output/report/text.h"
#include "analysis/output/shared_gpu.h"
#include "analysis/query/columns.h"
#include "analysis/query/explain/columns.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/query/summary/device_columns.h"
#include "common/array.h"
#include "common/macros.h"

#define MAX_SENTENCES 30
#define MAX_HISTOGRAMS 4
#define MAX_CAUSES 10

#define put_table(out, ...) grtrace_html_put_table(out, &(struct grtrace_html_table){ __VA_ARGS__ })

/* clang-format off */
static const struct grtrace_heading delay_headings[] = {
	{ "pid", "PID" }, { "comm", "COMM" }, { "cause", "CAUSE" }, { "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" }, { "delay_ns", "TOTAL" }, { "mean_ns", "PER JOB" },
	{ "share_pct", "% OF LATENCY" },
	{ 0 },
};

static const struct grtrace_heading shared_headings[] = {
	{ "device", "DEVICE" }, { "pid", "PID" }, { "comm", "COMM" }, { "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" }, { "shared_ns", "LOST" }, { "jobs", "JOBS" },
	{ "slower_ns", "RAN LONGER" }, { "later_ns", "STARTED LATE" }, { "overlap_ns", "BOTH RAN" },
	{ 0 },
};
/* clang-format on */

/* Shows what @put writes for the text report, as a paragraph for each line or as it is. */
static int put_text(FILE *out, struct grtrace_page *page, bool as_paragraphs,
		    void (*put)(FILE *out, struct grtrace_page *page))
{
	char *text = NULL, *rest, *line;
	size_t size = 0, count = 0;
	FILE *memory = open_memstream(&text, &size);

	if (memory)
		put(memory, page);
	if (!memory || fclose(memory)) {
		free(text);
		return grtrace_fail_memory();
	}
	fputs(as_paragraphs ? "" : "<pre>", out);
	for (rest = text; (line = strsep(&rest, "\n")) && count < MAX_SENTENCES;) {
		/* The warnings have a section of their own. */
		if (!*line || strstr(line, "  Warning: ") == line || !strcmp(line, "Data quality"))
			continue;
		fputs(as_paragraphs ? "<p>" : "", out);
		grtrace_html_put(out, line);
		fputs(as_paragraphs ? "</p>\n" : "\n", out);
		count++;
	}
	fputs(as_paragraphs ? "" : "</pre>\n", out);
	free(text);
	return 0;
}

static void write_title(FILE *out, struct grtrace_page *page)
{
	grtrace_report_put_title(out, &page->summary, true);
}

int grtrace_page_put_subtitle(FILE *out, struct grtrace_page *page)
{
	return put_text(out, page, true, write_title);
}

static int put_findings(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_findings *findings = &page->overview.findings;

	if (!findings->count) {
		fputs("<p>", out);
		grtrace_html_put(out, findings->otherwise);
		fputs("</p>\n", out);
		return 0;
	}
	fputs("<ol>\n", out);
	for (size_t i = 0; i < findings->count; i++) {
		const struct grtrace_finding *finding = &findings->list[i];

		fprintf(out, "<li data-kind=\"%s\"><p>", finding->kind);
		grtrace_html_put(out, finding->text);
		fputs("</p><code>", out);
		grtrace_html_put(out, finding->command);
		fputs("</code>", out);
		grtrace_html_put_jump(out, finding->time, finding->kind, "Show on the timeline");
		fputs("</li>\n", out);
	}
	fputs("</ol>\n", out);
	if (page->in_folder)
		fputs("<p class=\"note\">Run these commands in the result folder.</p>\n", out);
	return 0;
}

static int put_warnings(FILE *out, struct grtrace_page *page)
{
	struct grtrace_session *session = page->session;
	const char *const *warnings;
	char advice[256];
	size_t count = 0;

	if (session->trace->has_jobs && !page->summary.jobs)
		grtrace_session_warn(session, "no job is selected; %s",
				     grtrace_report_advise(session, advice, sizeof(advice)));
	warnings = grtrace_session_warnings(session, true);
	for (; warnings[count]; count++) {
		if (count >= MAX_SENTENCES)
			continue;
		fputs(count ? "<li>" : "<ul>\n<li>", out);
		grtrace_html_printf(out, "%s.", warnings[count]);
		fputs("</li>\n", out);
	}
	if (count > MAX_SENTENCES)
		fprintf(out, "<li>There are %zu more; 'grtrace report' prints all.</li>\n",
			count - MAX_SENTENCES);
	fputs(count ? "</ul>\n" : "", out);
	return 0;
}

static int put_timeline(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_page_track *track = page->timeline.tracks;
	int64_t merged = 0, kept = 0;
	bool has_joined = false;

	if (!track)
		return 0;
	for (; track; track = track->hh.next) {
		/* The waits for a stream are always shown as their number, so none is missing. */
		merged += track->floor >= 0 || track == track->category->rest ? track->nr_merged :
										0;
		kept += (int64_t)track->kept.count;
		has_joined |= track == track->category->rest;
	}
	fputs("<noscript><p>The timeline needs JavaScript. All else on this page works without it.</p></noscript>\n"
	      "<div id=\"viewer\"></div>\n",
	      out);
	if (merged)
		fprintf(out,
			"<p class=\"note\">To keep this page small, %" PRId64 " of the %" PRId64
			" slices are merged into bars, whose height is the share of the time that they took. The longest, late and failed slices stay exact. For all slices of a part, make a page with <code>--from</code> and <code>--to</code>.</p>\n",
			merged, merged + kept);
	if (has_joined)
		fputs("<p class=\"note\">There are too many tracks to list, so the least busy ones share a row. Select with <code>--ring</code> or <code>--pid</code> to see them apart.</p>\n",
		      out);
	return 0;
}

static struct grtrace_interval time_of_piece(const void *row)
{
	return ((const struct grtrace_idle_piece *)row)->time;
}

static int put_idle(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_idle *idle = &page->overview.idle;
	struct grtrace_table causes = grtrace_idle_causes_table(idle);
	size_t count = causes.nr_rows;

	if (!idle->nr_sums)
		return 0;
	causes.nr_rows = MIN(count, MAX_CAUSES);
	fprintf(out, "<p>The gaps in which a device ran nothing add up to %s.</p>\n",
		grtrace_duration_label(idle->total_ns).text);
	put_table(out, "By reason", grtrace_idle_reasons_table(idle),
		  .headings = grtrace_idle_reason_headings);
	put_table(out, "Top causes", causes, grtrace_idle_cause_headings,
		  "grtrace report --by idle_cause", count, time_of_piece, "idle");
	return 0;
}

static int put_frames(FILE *out, struct grtrace_page *page)
{
	struct grtrace_frames *frames = &page->overview.frames;

	if (!frames->nr_displays)
		return 0;
	put_table(out, NULL, grtrace_displays_table(frames), grtrace_display_headings(frames),
		  .command = "grtrace frames");
	if (!frames->nr_frames)
		fputs("<p class=\"note\">The trace has no page flips, so it cannot show frames.</p>\n",
		      out);
	return grtrace_html_put_frame_times(out, frames);
}

static int by_jobs(const void *left, const void *right)
{
	const struct grtrace_group *a = *(struct grtrace_group *const *)left;
	const struct grtrace_group *b = *(struct grtrace_group *const *)right;

	return GRTRACE_COMPARE(b->jobs, a->jobs) ?: grtrace_group_compare(a, b);
}

static int put_histograms(FILE *out, struct grtrace_page *page)
{
	struct grtrace_group **rings = page->summary.groups[GRTRACE_BY_RING];
	size_t count = page->summary.nr_groups[GRTRACE_BY_RING];

	if (!count)
		return 0;
	/* The tables of rings then begin with the busiest too. */
	grtrace_array_sort(rings, count, by_jobs);
	for (size_t i = 0; i < MIN(count, MAX_HISTOGRAMS); i++) {
		const struct grtrace_ring *ring = rings[i]->sample.ring;
		char where[256];

		snprintf(where, sizeof(where), "on %s%s%s",
			 ring && *ring->name ? ring->name : "an unknown ring",
			 ring && *ring->device ? " of " : "",
			 ring ? grtrace_ring_device_label(ring) : "");
		fputs("<div class=\"figures\">\n", out);
		grtrace_html_put_histogram(out, "Execution time", where,
					   &rings[i]->durations[GRTRACE_T_EXEC]);
		grtrace_html_put_histogram(out, "Latency", where,
					   &rings[i]->durations[GRTRACE_LATENCY]);
		fputs("</div>\n", out);
	}
	fputs("<p class=\"note\">The figures count jobs. Latency runs from submission to completion.",
	      out);
	if (count > MAX_HISTOGRAMS)
		fprintf(out,
			" These are the %d of %zu rings that have the most jobs; <code>grtrace report --histogram latency</code> draws all.",
			MAX_HISTOGRAMS, count);
	fputs("</p>\n", out);
	return 0;
}

/* A summary may have both the kernel's jobs and compute jobs, whose tables differ. */
static int put_groups(FILE *out, const struct grtrace_summary *summary, enum grtrace_scope scope,
		      bool of_compute, struct grtrace_html_table html)
{
	struct grtrace_group **groups = NULL;
	size_t count = 0;
	int err = 0;

	for (size_t i = 0; !err && i < summary->nr_groups[scope]; i++) {
		if (!!summary->groups[scope][i]->sample.kind == of_compute)
			err = grtrace_array_push(groups, count, summary->groups[scope][i]);
	}
	html.table =
		GRTRACE_TABLE(grtrace_groups_table(summary, scope, false).columns, groups, count);
	grtrace_html_put_table(out, &html);
	free(groups);
	return err;
}

#define GROUPS(name, columns, by)     \
	((struct grtrace_html_table){ \
		.title = (name), .headings = (columns), .command = "grtrace report --by " by })

static int put_kernels(FILE *out, struct grtrace_page *page)
{
	return put_groups(out, &page->summary, GRTRACE_BY_NAME, true,
			  GROUPS(NULL, grtrace_name_headings, "name"));
}

static void put_note(void *out, const char *sentence)
{
	fputs("<p class=\"note\">Note: ", out);
	grtrace_html_put(out, sentence);
	fputs(".</p>\n", out);
}

static struct grtrace_interval time_of_job(const void *row)
{
	const struct grtrace_job *job = *(const struct grtrace_job *const *)row;

	return (struct grtrace_interval){ grtrace_job_first_ns(job, GRTRACE_SUBMIT),
					  grtrace_job_last_ns(job) };
}

static int put_work(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_summary *summary = &page->summary;
	const struct grtrace_job *slowest[GRTRACE_NR_SLOWEST];
	int err;

	if (!summary->jobs)
		return 0;
	put_table(out, "GPUs", grtrace_devices_table(&summary->devices), grtrace_device_headings,
		  .command = "grtrace report --by device");
	err = put_groups(out, summary, GRTRACE_BY_RING, false,
			 GROUPS("Rings", grtrace_ring_headings, "ring"));
	if (summary->compute_jobs < summary->jobs)
		grtrace_busy_caveats(summary, put_note, out);
	err = err   ?:
		      put_groups(out, summary, GRTRACE_BY_RING, true,
				 GROUPS("Streams", grtrace_stream_headings, "ring"));
	err = err   ?:
		      put_groups(out, summary, GRTRACE_BY_PROCESS, false,
				 GROUPS("Processes", grtrace_process_headings, "process"));
	err = err   ?:
		      put_groups(out, summary, GRTRACE_BY_PROCESS, true,
				 GROUPS("Compute processes", grtrace_compute_process_headings,
					"process"));
	if (!summary->compute_jobs)
		put_table(out, "Slowest jobs", grtrace_slowest_table(summary, slowest),
			  grtrace_job_headings, .place = time_of_job, .category = "job");
	return err;
}

static void write_ranks(FILE *out, struct grtrace_page *page)
{
	grtrace_compute_put_ranks(out, &page->overview.findings.ranks, false);
}

static int put_delay_table(FILE *out, struct grtrace_session *session)
{
	struct grtrace_explanation explanation = { 0 };
	int err = grtrace_causes_make(&explanation.causes, session);

	err = err ?: grtrace_explanation_sum_delays(&explanation, session, true);
	if (!err)
		put_table(out, "What each process's jobs waited for",
			  grtrace_explain_table(&explanation, GRTRACE_EXPLAIN_DELAYS, NULL),
			  delay_headings, .command = "grtrace explain --format csv --table delays");
	grtrace_explanation_free(&explanation);
	return err;
}

static int put_delays(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_findings *findings = &page->overview.findings;
	const struct grtrace_summary *summary = &page->summary;
	int err = 0;

	put_table(out, "Processes that shared a GPU", grtrace_shared_gpus_table(&findings->shared),
		  shared_headings, .command = "grtrace explain --format csv --table shared_gpus");
	if (findings->ranks.nr_communicating > 1)
		err = put_text(out, page, false, write_ranks);
	/* A kernel otherwise waits only for the earlier ones of its own process. */
	if (err || (summary->compute_jobs == summary->jobs && !findings->shared.nr_costs))
		return err;
	if (page->session->loaded & GRTRACE_LOAD_PHASES)
		return put_delay_table(out, page->session);
	fputs("<p class=\"note\">The trace is too long for this page to sum up the jobs' delays. <code>grtrace explain</code> does that.</p>\n",
	      out);
	return 0;
}

/* It makes the queues' times relative if the selection says so, and so comes after the tracks. */
static int put_queues(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_queues *queues = &page->session->queues;
	int err;

	if (!queues->nr_queues && !queues->nvidia.nr_tsgs)
		return 0;
	err = grtrace_queues_query(page->session);
	if (err)
		return err;
	put_table(out, "ROCm's user queues", grtrace_queues_text_table(queues, GRTRACE_PART_QUEUES),
		  grtrace_queue_headings, .command = "grtrace queues");
	put_table(out, "Evictions", grtrace_queues_table(queues, GRTRACE_PART_EVICTIONS),
		  grtrace_eviction_headings,
		  .command = "grtrace queues --format csv --table evictions");
	put_table(out, "NVIDIA's TSGs", grtrace_queues_text_table(queues, GRTRACE_PART_TSGS),
		  grtrace_tsg_headings, .command = "grtrace queues");
	put_table(out, "Xid errors", grtrace_queues_table(queues, GRTRACE_PART_XIDS),
		  grtrace_xid_headings, .command = "grtrace queues --format csv --table xids");
	return 0;
}

static void write_quality(FILE *out, struct grtrace_page *page)
{
	grtrace_report_put_quality(out, &page->summary, false);
}

static int put_quality(FILE *out, struct grtrace_page *page)
{
	return page->summary.jobs ? put_text(out, page, true, write_quality) : 0;
}

const struct grtrace_page_section grtrace_page_sections[] = {
	{ "findings", "Findings", put_findings },	{ "warnings", "Warnings", put_warnings },
	{ "timeline", "Timeline", put_timeline },	{ "idle", "Idle time", put_idle },
	{ "histograms", "Histograms", put_histograms }, { "frames", "Frames", put_frames },
	{ "kernels", "Top GPU kernels", put_kernels },	{ "work", "Rings and processes", put_work },
	{ "delays", "Who delayed whom", put_delays },	{ "queues", "Queues", put_queues },
	{ "quality", "Data quality", put_quality },	{ 0 },
};
