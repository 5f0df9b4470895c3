// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/page.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/output/html/assets.h"
#include "analysis/output/html/sections.h"
#include "analysis/output/html/stored_jobs.h"
#include "analysis/output/html/text.h"
#include "analysis/output/html/timeline_data.h"
#include "analysis/query/tracks/tracks.h"
#include "analysis/session/caveats/caveats.h"

#define LONG_TRACE_BYTES (INT64_C(128) << 20)
/* Holding all jobs takes up to ten times the size of the trace, and must leave most memory free. */
#define MEMORY_PER_TRACE_BYTE 64
#define MAX_NAMED_INPUTS 3

unsigned int grtrace_page_parts(int64_t trace_bytes)
{
	int64_t memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	unsigned int parts = GRTRACE_LOAD_FOR_FINDINGS;

	parts |= grtrace_tracks_parts();
	if (trace_bytes > MIN(LONG_TRACE_BYTES, memory / MEMORY_PER_TRACE_BYTE))
		return (parts & ~GRTRACE_LOAD_PHASES) | GRTRACE_LOAD_JOBS;
	return parts;
}

int grtrace_page_load(struct grtrace_session *session)
{
	int err = grtrace_inputs_open(&session->inputs);
	int64_t bytes = 0;
	struct stat file;

	if (err)
		return err;
	for (size_t i = 0; i < session->inputs.count; i++) {
		const struct grtrace_input *input = &session->inputs.list[i];

		if (input->content != GRTRACE_CONTENT_LOG && input->file &&
		    !stat(input->file->path, &file))
			bytes += file.st_size;
	}
	return grtrace_session_load(session, grtrace_page_parts(bytes));
}

static struct grtrace_interval range_of(const struct grtrace_session *session)
{
	struct grtrace_interval range = { grtrace_tracks_first_ns(session), INT64_MIN };

	for (size_t i = 0; i < session->inputs.count; i++)
		range.to_ns = MAX(range.to_ns, session->inputs.list[i].times.to_ns);
	range = grtrace_interval_common(range, grtrace_selection_range(&session->selection,
								       session->clock_offset_ns));
	if (grtrace_interval_is_empty(range))
		range = grtrace_instant(0);
	range.to_ns = MAX(range.to_ns, range.from_ns + 1);
	return range;
}

static int make_timeline(struct grtrace_page_timeline *timeline, struct grtrace_session *session,
			 const struct grtrace_findings *findings)
{
	int err = grtrace_tracks_find_times(session);

	grtrace_page_timeline_init(timeline, range_of(session),
				   session->compute.processes.count == 1);
	for (size_t i = 0; i < findings->count; i++)
		grtrace_page_timeline_focus(timeline, findings->list[i].time);
	if (!err && !(session->loaded & GRTRACE_LOAD_PHASES))
		err = grtrace_stored_jobs_put(session, &timeline->sink);
	err = err ?: grtrace_tracks_put(session, &timeline->sink);
	return err ?: grtrace_page_timeline_finish(timeline);
}

static int make(struct grtrace_page *page)
{
	struct grtrace_session *session = page->session;
	int err = grtrace_summary_make(
		&page->summary, &session->store, &session->selection,
		session->compute.nr_jobs ? GRTRACE_SUMMARY_NAMES | GRTRACE_SUMMARY_DEVICES : 0);

	err = err ?: grtrace_summary_fold(&page->summary, &session->store);
	err = err ?: grtrace_overview_make(&page->overview, session, &page->summary);
	return err ?: make_timeline(&page->timeline, session, &page->overview.findings);
}

/* Without their folders, which tell the reader nothing. */
static void put_inputs(FILE *out, const struct grtrace_page *page)
{
	const struct grtrace_inputs *inputs = &page->session->inputs;

	if (!inputs->nr_named)
		fputs(inputs->count && inputs->list->file ? "trace.dat" : "the live buffer", out);
	for (size_t i = 0; i < MIN(inputs->nr_named, MAX_NAMED_INPUTS); i++) {
		const char *path = inputs->named[i].path;
		char *whole = !strcmp(path, ".") || !*basename(path) ? realpath(path, NULL) : NULL;

		grtrace_html_printf(out, "%s%.100s", i ? ", " : "", basename(whole ?: path));
		free(whole);
	}
	if (inputs->nr_named > MAX_NAMED_INPUTS)
		fprintf(out, " and %zu more", inputs->nr_named - MAX_NAMED_INPUTS);
}

static void put_head(FILE *out, const struct grtrace_page *page)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
		grtrace_page_script_hash);
	put_inputs(out, page);
	fprintf(out,
		" &ndash; grtrace</title>\n<style>\n%s</style>\n</head>\n<body>\n<header>\n"
		"<p class=\"product\">grtrace " GRTRACE_VERSION " report</p>\n<h1>",
		grtrace_page_style);
	put_inputs(out, page);
	fputs("</h1>\n", out);
}

/* A section is first written to memory, to see whether it is empty. */
static int put_section(FILE *menu, FILE *body, const struct grtrace_page_section *section,
		       struct grtrace_page *page)
{
	char *text = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&text, &size);
	int err = memory ? section->put(memory, page) : 0;

	if (!memory || fclose(memory))
		err = grtrace_fail_memory();
	if (!err && size) {
		fprintf(menu, "<a href=\"#%s\">%s</a>\n", section->id, section->title);
		fprintf(body, "<section id=\"%s\">\n<h2>%s</h2>\n%s</section>\n", section->id,
			section->title, text);
	}
	free(text);
	return err;
}

static int put_sections(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_page_section *section = grtrace_page_sections;
	char *text = NULL;
	size_t size = 0;
	FILE *body = open_memstream(&text, &size);
	int err = 0;

	if (!body)
		return grtrace_fail_memory();
	fputs("<nav>\n", out);
	for (; !err && section->id; section++)
		err = put_section(out, body, section, page);
	if (fclose(body))
		err = grtrace_fail_memory();
	if (!err)
		fprintf(out, "</nav>\n</header>\n<main>\n%s</main>\n", text);
	free(text);
	return err;
}

static int put_page(FILE *out, struct grtrace_page *page)
{
	const struct grtrace_selection *selection = &page->session->selection;
	int err;

	put_head(out, page);
	err = grtrace_page_put_subtitle(out, page) ?: put_sections(out, page);
	if (err)
		return err;
	if (page->timeline.tracks) {
		fputs("<script type=\"application/json\" id=\"data\">", out);
		grtrace_page_timeline_put(out, &page->timeline,
					  selection->clock_offset_ns - selection->origin_ns);
		fprintf(out, "</script>\n<script>%s</script>\n", grtrace_page_script);
	}
	fputs("</body>\n</html>\n", out);
	return 0;
}

int grtrace_page_write(FILE *out, struct grtrace_session *session, bool in_folder)
{
	struct grtrace_page page = { session, .in_folder = in_folder };
	int err;

	if (!session->trace->has_jobs && session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	err = make(&page) ?: put_page(out, &page);
	grtrace_page_timeline_free(&page.timeline);
	grtrace_overview_free(&page.overview);
	grtrace_summary_free(&page.summary);
	return err;
}
