// SPDX-License-Identifier: GPL-2.0
/* The summary as JSON. */
#include <inttypes.h>

#include "analysis/output/columns.h"
#include "analysis/output/flight.h"
#include "analysis/output/report/charts.h"
#include "analysis/output/report/hangs.h"
#include "analysis/output/report/report.h"
#include "analysis/output/thinning.h"
#include "common/names.h"
#include "common/text.h"

struct json_list {
	FILE *out;
	bool any;
};

static void put_json_caveat(void *data, const char *sentence)
{
	struct json_list *list = data;

	if (list->any)
		fputs(", ", list->out);
	grtrace_text_put_json(list->out, sentence);
	list->any = true;
}

static void put_json_charts(FILE *out, const struct grtrace_summary *summary, bool latency_only)
{
	struct grtrace_rows rows;

	fputs("  \"histograms\": ", out);
	grtrace_rows_init(&rows, out, GRTRACE_FORMAT_JSON, grtrace_histogram_columns, NULL);
	rows.indent = "  ";
	grtrace_histograms_put(&rows, summary, GRTRACE_LATENCY);
	grtrace_rows_end(&rows);
	if (!latency_only) {
		fputs(",\n  \"activity\": ", out);
		grtrace_rows_init(&rows, out, GRTRACE_FORMAT_JSON, grtrace_activity_columns, NULL);
		rows.indent = "  ";
		grtrace_activity_put(&rows, summary);
		grtrace_rows_end(&rows);
	}
	fputs(",\n", out);
}

void grtrace_report_put_json(FILE *out, const struct grtrace_summary *summary, bool latency_only)
{
	const struct grtrace_quality *quality = &summary->trace->quality;
	const struct grtrace_job *slowest[GRTRACE_NR_SLOWEST];
	struct json_list warnings = { out, false };
	char words[1024];

	fputs("{\n", out);
	grtrace_table_put_json_member(out, "hangs", grtrace_hangs_table(&summary->hangs));
	fprintf(out, "  \"jobs\": %" PRId64 ",\n  \"span_ns\": ", summary->jobs);
	if (summary->span_ns != GRTRACE_UNKNOWN)
		fprintf(out, "%" PRId64, summary->span_ns);
	else
		fputs("null", out);
	fputs(",\n  \"selection\": ", out);
	if (*grtrace_selection_describe(summary->selection, words, sizeof(words)))
		grtrace_text_put_json(out, words);
	else
		fputs("null", out);
	fputs(",\n  ", out);
	grtrace_thinning_put_json(out, &quality->thinning);
	fputs(",\n", out);
	grtrace_flight_put_json(out, quality);
	grtrace_table_put_json_member(out, "rings",
				      grtrace_groups_table(summary, GRTRACE_BY_RING, latency_only));
	grtrace_table_put_json_member(
		out, "processes", grtrace_groups_table(summary, GRTRACE_BY_PROCESS, latency_only));
	grtrace_table_put_json_member(out, "slowest", grtrace_slowest_table(summary, slowest));
	put_json_charts(out, summary, latency_only);
	fputs("  \"errors\": {", out);
	for (int kind = 0; kind < GRTRACE_NR_ERRORS; kind++)
		fprintf(out, "%s\"%s\": %" PRId64, kind ? ", " : "", grtrace_error_names[kind],
			quality->errors[kind]);
	fprintf(out,
		"},\n  \"quality\": {\"complete\": %" PRId64 ", \"partial\": %" PRId64
		", \"unfinished\": %" PRId64 ", \"inferred_starts\": %" PRId64
		", \"lost_events\": %" PRId64
		", \"lost_uncounted\": %s, \"filtered\": %s, \"warnings\": [",
		summary->states[GRTRACE_STATE_COMPLETE], summary->states[GRTRACE_STATE_PARTIAL],
		summary->states[GRTRACE_STATE_UNFINISHED], summary->inferred_starts,
		quality->lost_events, quality->lost_uncounted ? "true" : "false",
		quality->filtered ? "true" :
		quality->unmarked ? "null" :
				    "false");
	grtrace_report_caveats(quality, put_json_caveat, &warnings);
	if (!latency_only)
		grtrace_report_busy_caveats(summary, put_json_caveat, &warnings);
	fputs("]}\n}\n", out);
}
