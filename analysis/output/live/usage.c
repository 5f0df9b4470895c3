// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/usage.h"

#include <inttypes.h>

#include "common/text.h"

const char *const grtrace_count_source_names[GRTRACE_NR_COUNT_SOURCES] = {
	[GRTRACE_COUNTS_KFD] = "kfd",
	[GRTRACE_COUNTS_AMDGPU] = "amdgpu",
	[GRTRACE_COUNTS_XID] = "xid",
};

enum { RING_ID, DEVICE, RING, ENGINE, PID, COMM };

static struct grtrace_cell name_cell(const void *data, int which)
{
	const struct grtrace_usage_row *row = data;

	if (which == RING_ID)
		return grtrace_cell_count(row->counters->ring_id);
	if (which == PID)
		return grtrace_cell_count(row->counters->pid);
	if (which == COMM)
		return grtrace_cell_text(row->counters->comm);
	if (!row->ring)
		return GRTRACE_NO_CELL;
	return grtrace_cell_text(which == DEVICE ? row->ring->device :
				 which == RING	 ? row->ring->ring :
						   row->ring->engine);
}

static struct grtrace_cell figure_cell(const void *data, int which)
{
	const struct grtrace_usage_row *row = data;
	struct grtrace_cell cell;
	int type = GRTRACE_CELL_DURATION;

	if (which == GRTRACE_USAGE_BASIS_POINTS)
		type = GRTRACE_CELL_BASIS_POINTS;
	else if (which == GRTRACE_USAGE_JOBS_PER_S || which == GRTRACE_USAGE_DEPTH_MEAN)
		type = GRTRACE_CELL_HUNDREDTHS;
	else if (which < GRTRACE_USAGE_BUSY_NS)
		type = GRTRACE_CELL_COUNT;
	cell = grtrace_cell_number(type, row->figures[which]);
	if (which == GRTRACE_USAGE_MAX_NS ? row->max_estimated : which >= GRTRACE_USAGE_P50_NS)
		cell.mark = row->latency_at_most ? "<=~" : "~";
	else if (which >= GRTRACE_USAGE_MEAN_NS ?
			 row->latency_at_most :
			 which >= GRTRACE_USAGE_BUSY_NS && row->busy_at_most)
		cell.mark = "<=";
	return cell;
}

static struct grtrace_cell bound_cell(const void *data, int which)
{
	const struct grtrace_usage_row *row = data;
	bool at_most = which == GRTRACE_USAGE_BUSY_NS ? row->busy_at_most : row->latency_at_most;

	return grtrace_cell_count(at_most);
}

/* clang-format off */
#define FIGURE_COLUMNS \
	{ "jobs", figure_cell, GRTRACE_USAGE_JOBS }, \
	{ "failed", figure_cell, GRTRACE_USAGE_FAILED }, \
	{ "jobs_per_s", figure_cell, GRTRACE_USAGE_JOBS_PER_S }, \
	{ "busy_ns", figure_cell, GRTRACE_USAGE_BUSY_NS }, \
	{ "utilisation_pct", figure_cell, GRTRACE_USAGE_BASIS_POINTS }, \
	{ "depth_mean", figure_cell, GRTRACE_USAGE_DEPTH_MEAN }, \
	{ "in_flight", figure_cell, GRTRACE_USAGE_IN_FLIGHT }, \
	{ "latency_mean_ns", figure_cell, GRTRACE_USAGE_MEAN_NS }, \
	{ "latency_p50_ns", figure_cell, GRTRACE_USAGE_P50_NS }, \
	{ "latency_p90_ns", figure_cell, GRTRACE_USAGE_P90_NS }, \
	{ "latency_p99_ns", figure_cell, GRTRACE_USAGE_P99_NS }, \
	{ "latency_max_ns", figure_cell, GRTRACE_USAGE_MAX_NS }, \
	{ "busy_at_most", bound_cell, GRTRACE_USAGE_BUSY_NS }, \
	{ "latency_at_most", bound_cell, GRTRACE_USAGE_MEAN_NS }

static const struct grtrace_column ring_columns[] = {
	{ "ring_id", name_cell, RING_ID },
	{ "device", name_cell, DEVICE },
	{ "ring", name_cell, RING },
	{ "engine", name_cell, ENGINE },
	FIGURE_COLUMNS,
	{ 0 },
};

static const struct grtrace_column process_columns[] = {
	{ "pid", name_cell, PID },
	{ "comm", name_cell, COMM },
	{ "ring_id", name_cell, RING_ID },
	{ "device", name_cell, DEVICE },
	{ "ring", name_cell, RING },
	FIGURE_COLUMNS,
	{ 0 },
};
/* clang-format on */

struct grtrace_table grtrace_usage_rings(const struct grtrace_usage *usage, bool with_idle)
{
	const struct grtrace_usage_list *list = &usage->rings;

	return GRTRACE_TABLE(ring_columns, list->rows,
			     list->count - (with_idle ? 0 : list->nr_idle));
}

struct grtrace_table grtrace_usage_processes(const struct grtrace_usage *usage, bool with_idle)
{
	const struct grtrace_usage_list *list = &usage->processes;

	return GRTRACE_TABLE(process_columns, list->rows,
			     list->count - (with_idle ? 0 : list->nr_idle));
}

static bool has_bounds(const struct grtrace_usage_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->rows[i].busy_at_most || list->rows[i].latency_at_most)
			return true;
	}
	return false;
}

int grtrace_usage_put_notes(FILE *out, const struct grtrace_usage *usage,
			    const struct grtrace_coverage *coverage)
{
	bool bounds = has_bounds(&usage->rings);

	if (bounds)
		fputs("<= is an upper bound: it is not known exactly when each job ran.\n", out);
	if (coverage->kfd_queues)
		fprintf(out,
			"Excluded: work on user-mode queues. ROCm has %" PRId64
			"; see 'grtrace queues'.\n",
			coverage->kfd_queues);
	if (coverage->has_nvidia)
		fputs("Excluded: work on the user-mode queues of NVIDIA's driver.\n", out);
	if (coverage->nr_untraced)
		grtrace_text_printf(out, "Excluded: the jobs of %s; 'grtrace status' says why.\n",
				    coverage->untraced);
	if (usage->overflowed)
		fprintf(out,
			"Excluded: %" PRId64 " jobs with no room; raise the module's max_jobs.\n",
			usage->overflowed);
	if (usage->unattributed)
		fprintf(out,
			"Excluded from processes: %" PRId64
			" jobs, as too many were busy at once.\n",
			usage->unattributed);
	if (usage->kfd_overflowed)
		fputs("Excluded: some KFD evictions, as too many processes had them.\n", out);
	if (coverage->incomplete[GRTRACE_COUNTS_KFD])
		fputs("KFD's evictions and faults may be missing; 'grtrace doctor' says why.\n",
		      out);
	return !!coverage->kfd_queues + coverage->has_nvidia + !!coverage->nr_untraced +
	       !!usage->overflowed + !!usage->unattributed + bounds + !!usage->kfd_overflowed +
	       coverage->incomplete[GRTRACE_COUNTS_KFD];
}

void grtrace_coverage_put_json(struct grtrace_json *json, const struct grtrace_coverage *coverage)
{
	grtrace_json_bool(json, "nvidia_loaded", coverage->has_nvidia);
	grtrace_json_int(json, "kfd_queues", coverage->kfd_queues);
	grtrace_json_text(json, "untraced", coverage->nr_untraced ? coverage->untraced : NULL);
	grtrace_json_object(json, "incomplete", GRTRACE_JSON_ONE_LINE);
	for (int i = 0; i < GRTRACE_NR_COUNT_SOURCES; i++)
		grtrace_json_bool(json, grtrace_count_source_names[i], coverage->incomplete[i]);
	grtrace_json_close(json);
}
