// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/stats.h"

#include <inttypes.h>

#include "common/units.h"

/* clang-format off */
#define FIGURE_HEADINGS \
	{ "jobs", "jobs" }, { "failed", "failed" }, { "utilisation_pct", "util" }, \
	{ "depth_mean", "depth" }, { "in_flight", "now" }, { "latency_mean_ns", "mean" }, \
	{ "latency_p50_ns", "p50" }, { "latency_p99_ns", "p99" }, { "latency_max_ns", "max" }
/* clang-format on */

static struct grtrace_cell instance_cell(const void *row, int unused)
{
	const struct grtrace_listener *listener = row;

	return grtrace_cell_text(listener->instance[0] ? listener->instance : "/");
}

static struct grtrace_table listener_table(const struct grtrace_listeners *listeners)
{
	static const struct grtrace_column columns[] = {
		{ "instance", instance_cell, 0 },
		GRTRACE_MEMBER("held", COUNT, struct grtrace_listener, held),
		GRTRACE_MEMBER("lost", COUNT, struct grtrace_listener, lost),
		{ 0 },
	};

	return GRTRACE_TABLE(columns, listeners->items, listeners->count);
}

static void put_totals(FILE *out, const struct grtrace_stats *stats)
{
	const uint64_t *totals = stats->snapshot.totals;
	uint64_t events = 0;

	fprintf(out, "Statistics: %s; they cover %s\n",
		totals[GRTRACE_TOTAL_ATTACHED] ? "running" : "not running",
		grtrace_duration_label(stats->usage.span_ns).text);
	fprintf(out,
		"Jobs:       %" PRIu64 " seen = %" PRIu64 " written + %" PRIu64
		" filtered + %" PRIu64 " sampled out + %" PRIu64 " rate-limited\n"
		"            + %" PRIu64 " overflowed + %" PRIu64 " abandoned + %" PRIu64
		" in flight\n",
		totals[GRTRACE_TOTAL_SEEN], totals[GRTRACE_TOTAL_WRITTEN],
		totals[GRTRACE_TOTAL_FILTERED], totals[GRTRACE_TOTAL_SAMPLED_OUT],
		totals[GRTRACE_TOTAL_RATE_LIMITED], totals[GRTRACE_TOTAL_OVERFLOWED],
		totals[GRTRACE_TOTAL_ABANDONED], totals[GRTRACE_TOTAL_IN_FLIGHT]);
	for (size_t i = 0; i < stats->snapshot.nr_events; i++)
		events += stats->snapshot.events[i].count;
	fprintf(out, "Events:     %" PRIu64 " written to recorders, %" PRIu64 " rate-limited\n",
		events, totals[GRTRACE_TOTAL_EVENTS_RATE_LIMITED]);
	fprintf(out, "Lost:       %" PRIu64 " in the core, ", totals[GRTRACE_TOTAL_LOST_EVENTS]);
	if (stats->listeners.known)
		fprintf(out, "%" PRId64 " in trace buffers\n", stats->listeners.lost);
	else
		fputs("an unknown number in trace buffers\n", out);
}

void grtrace_stats_put_text(FILE *out, const struct grtrace_stats *stats)
{
	static const struct grtrace_heading rings[] = {
		{ "ring_id", "id" },
		{ "device", "device" },
		{ "ring", "ring" },
		FIGURE_HEADINGS,
		{ 0 },
	};
	static const struct grtrace_heading processes[] = {
		{ "pid", "pid" }, { "ring_id", "id" },	 { "ring", "ring" },
		FIGURE_HEADINGS,  { "comm", "command" }, { 0 },
	};
	static const struct grtrace_heading listeners[] = {
		{ "held", "held" },
		{ "lost", "lost" },
		{ "instance", "instance" },
		{ 0 },
	};

	put_totals(out, stats);
	grtrace_usage_put_notes(out, &stats->usage, &stats->coverage);
	grtrace_table_put_section(out, "Rings (" GRTRACE_USAGE_LEGEND ")",
				  grtrace_usage_rings(&stats->usage, true), rings);
	grtrace_table_put_section(out, "Processes on rings",
				  grtrace_usage_processes(&stats->usage, true), processes);
	grtrace_table_put_section(out, "Events in trace buffers", listener_table(&stats->listeners),
				  listeners);
}

void grtrace_stats_put_json(FILE *out, const struct grtrace_stats *stats)
{
	const struct grtrace_snapshot *snapshot = &stats->snapshot;
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	for (int i = 0; i < GRTRACE_NR_TOTALS; i++)
		grtrace_json_uint(&json, grtrace_total_names[i], snapshot->totals[i]);
	grtrace_coverage_put_json(&json, &stats->coverage);
	grtrace_json_object(&json, "events", GRTRACE_JSON_ONE_LINE);
	for (size_t i = 0; i < snapshot->nr_events; i++)
		grtrace_json_uint(&json, snapshot->events[i].name, snapshot->events[i].count);
	grtrace_json_close(&json);
	grtrace_table_put_json(&json, "rings", grtrace_usage_rings(&stats->usage, true));
	grtrace_table_put_json(&json, "processes", grtrace_usage_processes(&stats->usage, true));
	grtrace_table_put_json(&json, "buffers", listener_table(&stats->listeners));
	grtrace_json_count(&json, "buffers_lost_events",
			   stats->listeners.known ? stats->listeners.lost : GRTRACE_UNKNOWN);
	grtrace_json_finish(&json);
}
