// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/json.h"

#include "analysis/output/recording.h"
#include "analysis/output/report/charts.h"
#include "analysis/output/report/hangs.h"
#include "analysis/query/columns.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/query/summary/device_columns.h"
#include "analysis/session/caveats/caveats.h"
#include "common/names.h"

static void put_caveat(void *json, const char *sentence)
{
	grtrace_json_text(json, NULL, sentence);
}

static void put_charts(struct grtrace_json *json, const struct grtrace_summary *summary,
		       bool latency_only)
{
	struct grtrace_rows rows;

	grtrace_rows_init_json(&rows, json, "histograms", grtrace_histogram_columns);
	grtrace_histograms_put(&rows, summary, GRTRACE_LATENCY);
	grtrace_rows_end(&rows);
	if (latency_only)
		return;
	grtrace_rows_init_json(&rows, json, "activity", grtrace_activity_columns);
	grtrace_activity_put(&rows, summary);
	grtrace_rows_end(&rows);
}

static void put_quality(struct grtrace_json *json, const struct grtrace_summary *summary,
			bool latency_only)
{
	const struct grtrace_quality *quality = &summary->trace->quality;

	grtrace_json_object(json, "quality", GRTRACE_JSON_ONE_LINE);
	grtrace_json_int(json, "complete", summary->states[GRTRACE_STATE_COMPLETE]);
	grtrace_json_int(json, "partial", summary->states[GRTRACE_STATE_PARTIAL]);
	grtrace_json_int(json, "unfinished", summary->states[GRTRACE_STATE_UNFINISHED]);
	grtrace_json_int(json, "inferred_starts", summary->inferred_starts);
	grtrace_json_int(json, "lost_events", quality->lost_events);
	grtrace_json_bool(json, "lost_uncounted",
			  quality->lost_uncounted || quality->profile_lacks_records);
	if (quality->unmarked && !quality->filtered)
		grtrace_json_null(json, "filtered");
	else
		grtrace_json_bool(json, "filtered", quality->filtered);
	grtrace_json_array(json, "warnings", GRTRACE_JSON_ONE_LINE);
	grtrace_quality_caveats(quality, put_caveat, json);
	if (!latency_only)
		grtrace_busy_caveats(summary, put_caveat, json);
	grtrace_json_close(json);
	grtrace_json_close(json);
}

static void put_compute(struct grtrace_json *json, const struct grtrace_summary *summary,
			const struct grtrace_findings *findings)
{
	grtrace_table_put_json(json, "devices", grtrace_devices_table(&summary->devices));
	grtrace_table_put_json(json, "shared_gpus", grtrace_shared_gpus_table(&findings->shared));
	grtrace_table_put_json(json, "ranks", grtrace_ranks_table(&findings->ranks));
	grtrace_table_put_json(json, "names",
			       grtrace_groups_table(summary, GRTRACE_BY_NAME, false));
}

void grtrace_report_put_json(FILE *out, const struct grtrace_summary *summary,
			     const struct grtrace_overview *overview)
{
	const struct grtrace_quality *quality = &summary->trace->quality;
	const struct grtrace_job *slowest[GRTRACE_NR_SLOWEST];
	struct grtrace_json json;
	char words[1024];
	bool latency_only = !overview;

	grtrace_selection_describe(summary->selection, words, sizeof(words));
	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_table_put_json(&json, "hangs", grtrace_hangs_table(&summary->hangs));
	grtrace_json_int(&json, "jobs", summary->jobs);
	grtrace_json_count(&json, "span_ns", summary->span_ns);
	grtrace_json_text(&json, "selection", *words ? words : NULL);
	grtrace_thinning_put_json(&json, &quality->thinning);
	grtrace_flight_put_json(&json, quality);
	if (overview)
		grtrace_overview_put_json(&json, overview);
	if (overview && summary->options & GRTRACE_SUMMARY_DEVICES)
		put_compute(&json, summary, &overview->findings);
	grtrace_table_put_json(&json, "rings",
			       grtrace_groups_table(summary, GRTRACE_BY_RING, latency_only));
	grtrace_table_put_json(&json, "processes",
			       grtrace_groups_table(summary, GRTRACE_BY_PROCESS, latency_only));
	grtrace_table_put_json(&json, "slowest", grtrace_slowest_table(summary, slowest));
	put_charts(&json, summary, latency_only);
	grtrace_json_object(&json, "errors", GRTRACE_JSON_ONE_LINE);
	for (int kind = 0; kind < GRTRACE_NR_ERRORS; kind++)
		grtrace_json_int(&json, grtrace_error_names[kind], quality->errors[kind]);
	grtrace_json_close(&json);
	put_quality(&json, summary, latency_only);
	grtrace_json_finish(&json);
}
