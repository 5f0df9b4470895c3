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

static void put_errors(FILE *out, const struct grtrace_stats *stats)
{
	const struct grtrace_snapshot *snapshot = &stats->snapshot;

	for (size_t i = 0; i < snapshot->nr_errors; i++)
		fprintf(out, "%s%s %" PRIu64, i ? ", " : "GPU errors: ", snapshot->errors[i].name,
			snapshot->errors[i].count);
	if (snapshot->last_xid)
		fprintf(out, "; the last was Xid %" PRIu64, snapshot->last_xid);
	fputc('\n', out);
	if (stats->coverage.incomplete[GRTRACE_COUNTS_AMDGPU])
		fputs("            amdgpu's resets and faults may be missing; 'grtrace doctor' says why\n",
		      out);
	if (stats->coverage.incomplete[GRTRACE_COUNTS_XID])
		fputs("            Xid errors may be missing; 'grtrace doctor' says why\n", out);
}

static void put_kfd_tables(FILE *out, const struct grtrace_stats *stats)
{
	static const struct grtrace_heading triggers[] = {
		{ "trigger", "trigger" },
		{ "evictions", "evictions" },
		{ "evicted_ns", "evicted" },
		{ 0 },
	};
	static const struct grtrace_heading processes[] = {
		{ "pid", "pid" },
		{ "queues", "queues" },
		{ "evictions", "evictions" },
		{ "evicted_ns", "evicted" },
		{ "faults", "faults" },
		{ "evicted_by", "now" },
		{ "comm", "command" },
		{ 0 },
	};

	if (stats->snapshot.nr_kfd_processes)
		grtrace_table_put_section(out, "KFD evictions",
					  grtrace_kfd_triggers(&stats->snapshot.kfd), triggers);
	grtrace_table_put_section(out, "Processes on KFD (" GRTRACE_KFD_LEGEND ")",
				  grtrace_kfd_processes(&stats->kfd, true), processes);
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
	put_errors(out, stats);
	grtrace_kfd_put_totals(out, &stats->snapshot.kfd, stats->coverage.kfd_queues);
	grtrace_usage_put_notes(out, &stats->usage, &stats->coverage);
	grtrace_table_put_section(out, "Rings (" GRTRACE_USAGE_LEGEND ")",
				  grtrace_usage_rings(&stats->usage, true), rings);
	grtrace_table_put_section(out, "Processes on rings",
				  grtrace_usage_processes(&stats->usage, true), processes);
	put_kfd_tables(out, stats);
	grtrace_table_put_section(out, "Events in trace buffers", listener_table(&stats->listeners),
				  listeners);
}

static void put_counts(struct grtrace_json *json, const char *key,
		       const struct grtrace_event_count *counts, size_t nr_counts)
{
	grtrace_json_object(json, key, GRTRACE_JSON_ONE_LINE);
	for (size_t i = 0; i < nr_counts; i++)
		grtrace_json_uint(json, counts[i].name, counts[i].count);
	grtrace_json_close(json);
}

static void put_kfd_json(struct grtrace_json *json, const struct grtrace_stats *stats)
{
	const struct grtrace_kfd_counts *totals = &stats->snapshot.kfd;

	grtrace_json_uint(json, "kfd_queues_created", totals->queues_created);
	grtrace_json_uint(json, "kfd_faults", totals->faults);
	grtrace_json_uint(json, "kfd_evicted_processes", totals->evicted_processes);
	grtrace_json_uint(json, "kfd_overflowed", totals->overflowed);
	grtrace_table_put_json(json, "kfd_evictions", grtrace_kfd_triggers(totals));
	grtrace_table_put_json(json, "kfd_processes", grtrace_kfd_processes(&stats->kfd, true));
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
	put_counts(&json, "events", snapshot->events, snapshot->nr_events);
	put_counts(&json, "errors", snapshot->errors, snapshot->nr_errors);
	grtrace_json_count(&json, "last_xid", (int64_t)snapshot->last_xid ?: GRTRACE_UNKNOWN);
	put_kfd_json(&json, stats);
	grtrace_table_put_json(&json, "rings", grtrace_usage_rings(&stats->usage, true));
	grtrace_table_put_json(&json, "processes", grtrace_usage_processes(&stats->usage, true));
	grtrace_table_put_json(&json, "buffers", listener_table(&stats->listeners));
	grtrace_json_count(&json, "buffers_lost_events",
			   stats->listeners.known ? stats->listeners.lost : GRTRACE_UNKNOWN);
	grtrace_json_finish(&json);
}
