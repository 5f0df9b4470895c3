// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/diff.h"

#include <inttypes.h>

#include "analysis/output/recording.h"
#include "analysis/query/summary/change_columns.h"
#include "analysis/output/report/diff_names.h"
#include "analysis/output/report/hangs.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/session/caveats/caveats.h"
#include "common/sentence.h"
#include "common/text.h"

#define SENTENCE_MAX 1024

static const char *const side_names[] = { "old", "new" };

/* Where warnings go: into a text report, or else to standard error and any JSON array. */
struct listener {
	FILE *text;
	struct grtrace_json *json;
	/* The trace that the warnings are about, or NULL. */
	const char *side;
	int count;
};

static void tell(void *data, const char *sentence)
{
	struct listener *to = data;
	char warning[SENTENCE_MAX];

	snprintf(warning, sizeof(warning), "%s%s%s", to->side ? to->side : "",
		 to->side ? " trace: " : "", sentence);
	if (to->text) {
		if (!to->count++)
			fputc('\n', to->text);
		grtrace_text_printf(to->text, "Warning: %s.\n", warning);
		return;
	}
	grtrace_warn("%s", warning);
	if (to->json)
		grtrace_json_text(to->json, NULL, warning);
}

static bool is_thinned(const struct grtrace_comparison *comparison)
{
	return (comparison->sides[GRTRACE_OLD]->thinning |
		comparison->sides[GRTRACE_NEW]->thinning) &
	       GRTRACE_THIN_JOBS;
}

static void put_warnings(struct listener to, const struct grtrace_comparison *comparison)
{
	const struct grtrace_summary *const *sides = comparison->sides;

	for (int side = 0; side < GRTRACE_NR_SIDES; side++) {
		to.side = side_names[side];
		/* Text has them at its top. */
		if (!to.text)
			grtrace_hangs_describe(&sides[side]->hangs, tell, &to);
		grtrace_quality_caveats(&sides[side]->trace->quality, tell, &to);
		grtrace_busy_caveats(sides[side], tell, &to);
	}
	to.side = NULL;
	if (is_thinned(comparison) && sides[GRTRACE_OLD]->thinning != sides[GRTRACE_NEW]->thinning)
		tell(&to,
		     "the traces were not thinned alike, so a change may be only in which jobs were kept; record both in the same way");
	if (comparison->device_renamed && comparison->nr_group_changes &&
	    comparison->changes->group->scope == GRTRACE_BY_RING)
		tell(&to, "the two traces' devices have different names, and are taken to be one");
	if (sides[GRTRACE_OLD]->jobs && sides[GRTRACE_NEW]->jobs &&
	    sides[GRTRACE_OLD]->groups[0][0]->sample.from_stock !=
		    sides[GRTRACE_NEW]->groups[0][0]->sample.from_stock)
		tell(&to,
		     "one trace is of grtrace's events and one of stock events, which time a job's steps a little differently; record both in the same way");
}

/* Why the verdict is not simply "within"; or NULL. */
static const char *name_doubt(const struct grtrace_comparison *comparison)
{
	static const char *const doubts[] = {
		[GRTRACE_DOUBT_NOISE] =
			"a figure is beyond its limit, but with too few jobs or frames to tell that from chance; record for longer",
		[GRTRACE_DOUBT_BOUND] =
			"a figure is only a bound, and its true value may be beyond the limit; limit latency instead, or widen the limit",
		[GRTRACE_DOUBT_LENGTH] =
			"the runs differ in length, which may account for the number of missed frames; limit missed_pct instead, or select equal times with --to",
		[GRTRACE_DOUBT_VANISHED] =
			"the new trace lacks jobs, frames or figures that the old one has; if it should, leave them out with --by, --comm or --ring",
		[GRTRACE_DOUBT_HANG] =
			"the new run may have hung, which only --limit hung=N allows",
		[GRTRACE_DOUBT_INCOMPLETE] =
			"a recording lacks events, so record it again, or use --allow-incomplete",
	};

	if (comparison->hung)
		return "the new run hung, which only --limit hung=N allows";
	if (comparison->doubt == GRTRACE_DOUBT_INCOMPLETE && is_thinned(comparison))
		return "a recording is thinned, so record all of its jobs, or use --allow-incomplete";
	return doubts[comparison->doubt];
}

static struct grtrace_sentence explain_verdict(const struct grtrace_comparison *comparison)
{
	size_t exceeded = comparison->nr_verdicts[GRTRACE_VERDICT_EXCEEDED];
	size_t undecided = comparison->nr_verdicts[GRTRACE_VERDICT_UNDECIDED];
	struct grtrace_sentence why = { "" };

	grtrace_sentence_add(&why, "%zu figure%s beyond a limit, %zu within, %zu undecided",
			     exceeded, grtrace_plural(exceeded),
			     comparison->nr_verdicts[GRTRACE_VERDICT_WITHIN], undecided);
	if (comparison->nr_bounds_judged)
		grtrace_sentence_add(&why, " (%zu judged on bounds)", comparison->nr_bounds_judged);
	if (name_doubt(comparison))
		grtrace_sentence_add(&why, "; %s", name_doubt(comparison));
	else if (comparison->untested &&
		 grtrace_metric_is_of_display(&comparison->untested->metric))
		grtrace_sentence_add(
			&why,
			"; no display could be judged by %s: both traces need page flips, vblanks to count misses, and 100 frames for a p99; see 'grtrace frames'",
			grtrace_metric_label(&comparison->untested->metric).text);
	else if (comparison->untested)
		grtrace_sentence_add(
			&why,
			"; nothing could be judged by %s: there are too few jobs to tell, or the traces do not have that figure",
			grtrace_metric_label(&comparison->untested->metric).text);
	else if (undecided)
		grtrace_sentence_add(
			&why,
			"; those have too few jobs or frames to tell, or are not in both traces%s",
			comparison->strict || exceeded ? "" : ", which only --strict refuses");
	return why;
}

/* @subject names the rows, after their device if they have one. */
static void put_changes(FILE *out, const char *title, struct grtrace_heading subject,
			const struct grtrace_change *first, size_t count)
{
	const struct grtrace_heading headings[] = {
		{ "device", "DEVICE" },
		subject,
		{ "metric", "FIGURE" },
		{ "old", "OLD" },
		{ "new", "NEW" },
		{ "change_pct", "CHANGE" },
		{ "trend", "TREND" },
		{ first->comparison->nr_limits ? "limit" : NULL, "LIMIT" },
		{ "verdict", "VERDICT" },
		{ 0 },
	};

	grtrace_table_put_section(out, title, grtrace_changes_table(first, count),
				  headings + (first->group &&
					      first->group->scope == GRTRACE_BY_PROCESS));
}

static void put_scope(FILE *out, const struct grtrace_comparison *comparison,
		      enum grtrace_scope scope)
{
	static const struct grtrace_heading subjects[] = { { "ring", "RING" }, { "comm", "COMM" } };
	size_t first = 0, count = 0;

	for (size_t i = 0; i < comparison->nr_group_changes; i++) {
		first += comparison->changes[i].group->scope < scope;
		count += comparison->changes[i].group->scope == scope;
	}
	if (count)
		put_changes(out, scope == GRTRACE_BY_RING ? "Rings" : "Processes, by name",
			    subjects[scope], &comparison->changes[first], count);
}

static void put_hang(void *out, const char *sentence)
{
	grtrace_text_printf(out, "  %s.\n", sentence);
}

static void put_text(FILE *out, const struct grtrace_comparison *comparison,
		     const char *const *paths)
{
	char words[SENTENCE_MAX];

	for (int side = 0; side < GRTRACE_NR_SIDES; side++) {
		const struct grtrace_summary *summary = comparison->sides[side];

		grtrace_text_printf(out, "%s: %" PRId64 " GPU job%s in %s, from %s\n",
				    side ? "New" : "Old", summary->jobs,
				    grtrace_plural(summary->jobs),
				    grtrace_duration_label(summary->span_ns).text, paths[side]);
		grtrace_hangs_describe(&summary->hangs, put_hang, out);
		grtrace_thinning_put_heading(out, &summary->trace->quality.thinning);
	}
	if (*grtrace_selection_describe(comparison->sides[0]->selection, words, sizeof(words)))
		grtrace_text_printf(out, "Selected by %s\n", words);
	grtrace_diff_put_names(out, comparison);
	for (int scope = 0; scope <= GRTRACE_BY_PROCESS; scope++)
		put_scope(out, comparison, scope);
	if (comparison->nr_changes > comparison->nr_group_changes)
		put_changes(out, "Displays", (struct grtrace_heading){ "crtc", "CRTC" },
			    &comparison->changes[comparison->nr_group_changes],
			    comparison->nr_changes - comparison->nr_group_changes);
	put_warnings((struct listener){ .text = out }, comparison);
	if (comparison->verdict)
		fprintf(out, "\nVerdict: %s. %s.\n", grtrace_verdict_names[comparison->verdict],
			explain_verdict(comparison).text);
}

static void put_json(FILE *out, const struct grtrace_comparison *comparison,
		     const char *const *paths)
{
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	for (int side = 0; side < GRTRACE_NR_SIDES; side++) {
		const struct grtrace_summary *summary = comparison->sides[side];

		grtrace_json_object(&json, side_names[side], GRTRACE_JSON_ONE_LINE);
		grtrace_json_text(&json, "input", paths[side]);
		grtrace_thinning_put_json(&json, &summary->trace->quality.thinning);
		grtrace_json_int(&json, "jobs", summary->jobs);
		grtrace_json_count(&json, "span_ns", summary->span_ns);
		grtrace_json_close(&json);
	}
	grtrace_table_put_json(&json, "changes",
			       grtrace_changes_table(comparison->changes, comparison->nr_changes));
	grtrace_json_array(&json, "warnings", GRTRACE_JSON_ONE_LINE);
	put_warnings((struct listener){ .json = &json }, comparison);
	grtrace_json_close(&json);
	grtrace_json_text(&json, "verdict",
			  comparison->verdict ? grtrace_verdict_names[comparison->verdict] : NULL);
	grtrace_json_finish(&json);
}

void grtrace_diff_put(FILE *out, enum grtrace_format format,
		      const struct grtrace_comparison *comparison,
		      const char *const paths[GRTRACE_NR_SIDES])
{
	struct grtrace_table table =
		grtrace_changes_table(comparison->changes, comparison->nr_changes);

	if (format == GRTRACE_FORMAT_TEXT) {
		put_text(out, comparison, paths);
		return;
	}
	if (format == GRTRACE_FORMAT_JSON) {
		put_json(out, comparison, paths);
	} else {
		grtrace_table_put(out, GRTRACE_FORMAT_CSV, table, NULL);
		put_warnings((struct listener){ 0 }, comparison);
	}
	if (comparison->verdict)
		grtrace_info("verdict: %s; %s", grtrace_verdict_names[comparison->verdict],
			     explain_verdict(comparison).text);
}
