// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format, with no timestamps: node_exporter refuses a file that has them. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/output/live/stats.h"
#include "common/macros.h"
#include "common/text.h"

/* Powers of two in nanoseconds, where the core's buckets also end: from 16 us to 17 s. */
#define FIRST_BOUND (UINT64_C(1) << 14)
#define LAST_BOUND (UINT64_C(1) << 34)

struct metric {
	const char *name;
	const char *help;
	/* Of its value in the structure that its list is for. */
	size_t offset;
};

#define TOTAL(name) (GRTRACE_TOTAL_##name * sizeof(uint64_t))
#define RING(field) offsetof(struct grtrace_counters, field)
#define KFD(field) offsetof(struct grtrace_kfd_counts, field)
#define TRIGGER(field) offsetof(struct grtrace_kfd_trigger_counts, field)

static const struct metric machine_metrics[] = {
	{ "observed_seconds_total", "Time for which the hooks have been attached.",
	  TOTAL(OBSERVED_NS) },
	{ "jobs_seen_total", "Jobs seen, including those in flight.", TOTAL(SEEN) },
	{ "jobs_in_flight", "Jobs submitted and not yet complete.", TOTAL(IN_FLIGHT) },
	{ "jobs_kept_failed_total", "Jobs written only because they failed.", TOTAL(KEPT_FAILED) },
	{ "lost_events_total", "Things not traced because a table in the core was full.",
	  TOTAL(LOST_EVENTS) },
	{ "events_rate_limited_total", "Events left out by the rate limit.",
	  TOTAL(EVENTS_RATE_LIMITED) },
};

static const struct metric ring_metrics[] = {
	{ "ring_jobs_total", "Jobs completed, kept or not.", RING(jobs) },
	{ "ring_jobs_failed_total", "Jobs completed with an error.", RING(failed) },
	{ "ring_jobs_in_flight", "Jobs submitted and not yet complete.", RING(depth) },
	{ "ring_busy_seconds_total",
	  "Time with a job on the hardware; its rate is the utilisation.", RING(busy_ns) },
	{ "ring_busy_at_most", "1 if the ring's busy time is only an upper bound.",
	  RING(busy_at_most) },
	{ "ring_latency_at_most", "1 if some of the ring's latencies are only upper bounds.",
	  RING(latency_at_most) },
	{ "ring_in_flight_seconds_total", "Time in flight of all jobs; its rate is the mean depth.",
	  RING(depth_ns) },
};

static const struct metric kfd_metrics[] = {
	{ "kfd_queues_created_total", "User-mode queues created through KFD.",
	  KFD(queues_created) },
	{ "kfd_faults_total", "VM faults that KFD reported to a process.", KFD(faults) },
	{ "kfd_evicted_processes", "Processes in a counted eviction that has not ended.",
	  KFD(evicted_processes) },
};

static const struct metric trigger_metrics[] = {
	{ "kfd_evictions_total", "Times that a process's queues were evicted, from any GPUs.",
	  TRIGGER(evictions) },
	{ "kfd_evicted_seconds_total",
	  "Time evicted of all processes; its rate is the mean number that are evicted.",
	  TRIGGER(evicted_ns) },
};

static void put_head(FILE *out, const char *name, const char *help)
{
	const char *type = strstr(name, "_total")	    ? "counter" :
			   strstr(name, "_latency_seconds") ? "histogram" :
							      "gauge";

	fprintf(out, "# HELP grtrace_%s %s\n# TYPE grtrace_%s %s\n", name, help, name, type);
}

static void put_seconds(FILE *out, uint64_t ns)
{
	fprintf(out, "%" PRIu64 ".%09" PRIu64, ns / 1000000000, ns % 1000000000);
}

/* Ends a sample's line. */
static void put_value(FILE *out, const struct metric *metric, const void *from)
{
	uint64_t value;

	memcpy(&value, (const char *)from + metric->offset, sizeof(value));
	if (strstr(metric->name, "_seconds"))
		put_seconds(out, value);
	else
		fprintf(out, "%" PRIu64, value);
	fputc('\n', out);
}

static void put_gauge(FILE *out, const char *name, const char *help, int64_t value)
{
	put_head(out, name, help);
	fprintf(out, "grtrace_%s %" PRId64 "\n", name, value);
}

/* One byte that is not UTF-8 would make the collector drop the whole file. */
static void put_label(FILE *out, const char *before, const char *text)
{
	char shown[GRTRACE_ESCAPED(GRTRACE_DEVICE_LEN)];

	fprintf(out, "%s=\"", before);
	for (const char *at = grtrace_text_escape(shown, sizeof(shown), text); *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

/* Leaves the braces open. Names alone would not do: two rings may share them. */
static void put_ring(FILE *out, const char *name, const struct grtrace_counters *ring)
{
	fprintf(out, "grtrace_%s{ring_id=\"%" PRId64 "\"", name, ring->ring_id);
	put_label(out, ",device", ring->device);
	put_label(out, ",ring", ring->ring);
	put_label(out, ",engine", ring->engine);
}

static void put_histogram(FILE *out, const struct grtrace_counters *ring)
{
	uint64_t count = 0;
	size_t at = 0;

	for (uint64_t bound_ns = FIRST_BOUND; bound_ns <= LAST_BOUND; bound_ns *= 2) {
		while (at < ring->nr_buckets && ring->buckets[at].high_ns <= bound_ns)
			count += ring->buckets[at++].count;
		put_ring(out, "ring_latency_seconds_bucket", ring);
		fputs(",le=\"", out);
		put_seconds(out, bound_ns);
		fprintf(out, "\"} %" PRIu64 "\n", count);
	}
	while (at < ring->nr_buckets)
		count += ring->buckets[at++].count;
	put_ring(out, "ring_latency_seconds_bucket", ring);
	fprintf(out, ",le=\"+Inf\"} %" PRIu64 "\n", count);
	put_ring(out, "ring_latency_seconds_sum", ring);
	fputs("} ", out);
	put_seconds(out, ring->latency_sum_ns);
	fputc('\n', out);
	put_ring(out, "ring_latency_seconds_count", ring);
	fprintf(out, "} %" PRIu64 "\n", count);
}

static void put_rings(FILE *out, const struct grtrace_usage_row *rows, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(ring_metrics); i++) {
		const struct metric *metric = &ring_metrics[i];

		put_head(out, metric->name, metric->help);
		for (size_t row = 0; row < count; row++) {
			put_ring(out, metric->name, rows[row].counters);
			fputs("} ", out);
			put_value(out, metric, rows[row].counters);
		}
	}
	put_head(out, "ring_latency_seconds", "From submit to completion.");
	for (size_t row = 0; row < count; row++)
		put_histogram(out, rows[row].counters);
}

static void put_unlabelled(FILE *out, const struct metric *metrics, size_t count, const void *from)
{
	for (const struct metric *metric = metrics; metric < metrics + count; metric++) {
		put_head(out, metric->name, metric->help);
		fprintf(out, "grtrace_%s ", metric->name);
		put_value(out, metric, from);
	}
}

/* Every trigger has its series from the start, so that increase() sees the first eviction. */
static void put_kfd(FILE *out, const struct grtrace_kfd_counts *totals)
{
	put_unlabelled(out, kfd_metrics, ARRAY_SIZE(kfd_metrics), totals);
	for (size_t i = 0; i < ARRAY_SIZE(trigger_metrics); i++) {
		const struct metric *metric = &trigger_metrics[i];

		put_head(out, metric->name, metric->help);
		for (int row = 0; row < GRTRACE_KFD_NR_TRIGGERS; row++) {
			fprintf(out, "grtrace_%s{trigger=\"%s\"} ", metric->name,
				totals->triggers[row].trigger);
			put_value(out, metric, &totals->triggers[row]);
		}
	}
}

static void put_errors(FILE *out, const struct grtrace_stats *stats)
{
	const struct grtrace_snapshot *snapshot = &stats->snapshot;

	put_head(out, "gpu_errors_total", "Job timeouts, resets, VM faults and Xid errors.");
	for (size_t i = 0; i < snapshot->nr_errors; i++)
		fprintf(out, "grtrace_gpu_errors_total{kind=\"%s\"} %" PRIu64 "\n",
			snapshot->errors[i].name, snapshot->errors[i].count);
	put_gauge(out, "last_xid", "The number of the latest Xid error, or 0.",
		  (int64_t)snapshot->last_xid);
	put_head(out, "incomplete", "1 if the driver is loaded and its counts may be too low.");
	for (int i = 0; i < GRTRACE_NR_COUNT_SOURCES; i++)
		fprintf(out, "grtrace_incomplete{source=\"%s\"} %d\n",
			grtrace_count_source_names[i], stats->coverage.incomplete[i]);
}

static void put_machine(FILE *out, const struct grtrace_snapshot *snapshot)
{
	put_unlabelled(out, machine_metrics, ARRAY_SIZE(machine_metrics), snapshot->totals);
	put_head(out, "jobs_total", "Jobs no longer in flight, by what became of their events.");
	for (int i = GRTRACE_TOTAL_WRITTEN; i <= GRTRACE_TOTAL_ABANDONED; i++)
		fprintf(out, "grtrace_jobs_total{fate=\"%s\"} %" PRIu64 "\n",
			grtrace_total_names[i], snapshot->totals[i]);
	put_head(out, "events_written_total", "Events written to a recorder.");
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		put_label(out, "grtrace_events_written_total{event", snapshot->events[i].name);
		fprintf(out, "} %" PRIu64 "\n", snapshot->events[i].count);
	}
}

void grtrace_stats_put_prometheus(FILE *out, const struct grtrace_stats *stats, size_t max_rings)
{
	size_t nr_rings;

	put_gauge(out, "attached", "1 while the hooks are attached and jobs are counted.",
		  stats && stats->snapshot.totals[GRTRACE_TOTAL_ATTACHED]);
	if (!stats)
		return;
	put_machine(out, &stats->snapshot);
	put_errors(out, stats);
	put_kfd(out, &stats->snapshot.kfd);
	put_gauge(out, "kfd_queues", "ROCm's user-mode queues, whose work is not counted.",
		  stats->coverage.kfd_queues);
	put_gauge(out, "nvidia_loaded",
		  "1 if NVIDIA's driver, whose work is not counted, is loaded.",
		  stats->coverage.has_nvidia);
	put_gauge(out, "untraced_drivers", "Drivers that are loaded and cannot be traced.",
		  stats->coverage.nr_untraced);
	/* Buffers come and go, so their sum is no counter, and their names would be no labels. */
	if (stats->listeners.known) {
		put_gauge(out, "buffers", "Trace buffers with a grtrace event enabled.",
			  (int64_t)stats->listeners.count);
		put_gauge(out, "buffers_lost_events", "Events that those overwrote or dropped.",
			  stats->listeners.lost);
	}
	nr_rings = MIN(max_rings, stats->usage.rings.count);
	put_gauge(out, "rings_omitted", "Rings beyond --max-rings, which have no series.",
		  (int64_t)(stats->usage.rings.count - nr_rings));
	put_rings(out, stats->usage.rings.rows, nr_rings);
}
