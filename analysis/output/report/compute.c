// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/compute.h"

#include <inttypes.h>

#include "analysis/output/shared_gpu.h"
#include "analysis/query/columns.h"
#include "analysis/query/summary/device_columns.h"
#include "common/array.h"
#include "common/macros.h"

#define MOST_ROWS 10
#define MOST_GPUS 16

/* clang-format off */
const struct grtrace_heading grtrace_device_headings[] = {
	{ "device", "DEVICE" }, { "jobs", "JOBS" }, { "span_ns", "SPAN" }, { "busy_ns", "BUSY" },
	{ "utilisation_pct", "% BUSY" }, { "idle_ns", "IDLE" }, { "compute_ns", "COMPUTE" },
	{ "communication_ns", "COMMUNICATION" }, { "copy_ns", "COPY" },
	{ 0 },
};

const struct grtrace_heading grtrace_name_headings[] = {
	{ "share_pct", "SHARE" }, { "t_exec_sum_ns", "TOTAL" }, { "jobs", "JOBS" },
	{ "t_exec_mean_ns", "MEAN" }, { "t_exec_p50_ns", "p50" }, { "t_exec_p99_ns", "p99" },
	{ "t_exec_max_ns", "max" }, { "t_queue_mean_ns", "QUEUE" }, { "kind", "KIND" },
	{ "name", "NAME" },
	{ 0 },
};

static const struct grtrace_heading top_headings[] = {
	{ "share_pct", "SHARE" }, { "t_exec_sum_ns", "TOTAL" }, { "jobs", "JOBS" },
	{ "t_exec_mean_ns", "MEAN" }, { "name", "NAME" },
	{ 0 },
};

#define WORK_HEADINGS										\
	{ "pid", "PID" }, { "comm", "COMM" }, { "jobs", "JOBS" }, { "busy_ns", "BUSY" },	\
	{ "t_exec_p50_ns", "EXEC p50" }, { "t_exec_p99_ns", "p99" },				\
	{ "t_queue_p50_ns", "QUEUE p50" }, { "t_queue_p99_ns", "p99" }

const struct grtrace_heading grtrace_compute_process_headings[] = { WORK_HEADINGS, { 0 } };

const struct grtrace_heading grtrace_stream_headings[] = {
	{ "device", "DEVICE" }, { "ring", "STREAM" }, WORK_HEADINGS, { 0 },
};

static const struct grtrace_heading rank_headings[] = {
	{ "pid", "PID" }, { "comm", "COMM" }, { "collectives", "COLLECTIVES" },
	{ "last", "CAME LAST" }, { "caused_ns", "OTHERS WAITED" }, { "waited_ns", "IT WAITED" },
	{ 0 },
};
/* clang-format on */

static void put_first(FILE *out, struct grtrace_table table, const struct grtrace_heading *headings,
		      size_t most, const char *by)
{
	size_t count = table.nr_rows;

	table.nr_rows = MIN(count, most);
	grtrace_table_put(out, GRTRACE_FORMAT_TEXT, table, headings);
	if (count > most)
		fprintf(out, "  and %zu more (all: --by %s)\n", count - most, by);
}

/* A profiler that runs on a schedule writes a file for each few steps, with long gaps between. */
static void put_gaps(FILE *out, const struct grtrace_devices *devices)
{
	double busy_ns = 0, recorded_ns = 0;
	int64_t longest_ns = 0;

	for (size_t i = 0; i < devices->count; i++) {
		const struct grtrace_device *device = devices->list[i];

		if (device->span_ns == GRTRACE_UNKNOWN)
			continue;
		longest_ns = MAX(longest_ns, device->gap_ns);
		busy_ns += (double)device->busy_ns;
		recorded_ns += (double)(device->span_ns - device->gap_ns);
	}
	if (longest_ns && recorded_ns > 0)
		fprintf(out,
			"  IDLE includes up to %s between the inputs. Without that, the GPUs were about %.0f%% busy.\n",
			grtrace_duration_label(longest_ns).text, 100 * busy_ns / recorded_ns);
}

/* Its processes give only its number, and did not slow each other down. */
static bool may_be_several(const struct grtrace_device *device,
			   const struct grtrace_shared_gpus *shared)
{
	const struct grtrace_gpu *gpu = device->ring->gpu;

	for (size_t i = 0; i < shared->nr_costs; i++) {
		if (shared->costs[i].victim->gpu == gpu)
			return false;
	}
	return gpu && gpu->nr_processes > 1 && !gpu->is_identified;
}

void grtrace_compute_put_gpus(FILE *out, const struct grtrace_summary *summary,
			      const struct grtrace_shared_gpus *shared)
{
	const struct grtrace_selection *selection = summary->selection;
	bool communicates = false, is_doubtful = false;

	fputs("\nGPUs\n", out);
	put_first(out, grtrace_devices_table(&summary->devices), grtrace_device_headings, MOST_GPUS,
		  "device");
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_NAME]; i++) {
		const struct grtrace_kernel_name *name =
			summary->groups[GRTRACE_BY_NAME][i]->sample.name;

		communicates |= name && name->is_communication;
	}
	for (size_t i = 0; i < summary->devices.count; i++)
		is_doubtful |= may_be_several(summary->devices.list[i], shared);
	if (communicates)
		fputs("  COMMUNICATION leaves out time that overlaps compute. COPY leaves out time that overlaps either.\n",
		      out);
	put_gaps(out, &summary->devices);
	if (summary->jobs < summary->all_jobs &&
	    (grtrace_selection_names_processes(selection) ||
	     grtrace_selection_has_kind(selection, GRTRACE_TERM_RING)))
		fputs("  Only the selected jobs count. Others may have run in the IDLE time.\n",
		      out);
	else if (is_doubtful)
		fputs("  Processes that give the same GPU number share a row, but may have used different GPUs.\n",
		      out);
	if (grtrace_selection_is_timed(selection))
		fputs("  BUSY is within the selected time. The other times below are of entire jobs.\n",
		      out);
}

const char *grtrace_ranks_obstacle(const struct grtrace_ranks *ranks)
{
	if (ranks->repeats_rank)
		return "two processes have the same rank; give one run's profiles, or select its time or its pids";
	return ranks->count ? NULL :
			      "no collectives match across the ranks; give the profiles of one run";
}

/* The late ranks are those that wait least. */
static int late_first(const void *left, const void *right)
{
	const struct grtrace_rank *a = left, *b = right;

	return GRTRACE_COMPARE(b->is_straggler, a->is_straggler)   ?:
		       GRTRACE_COMPARE(a->waited_ns, b->waited_ns) ?:
		       GRTRACE_COMPARE(a->process->index, b->process->index);
}

void grtrace_compute_put_ranks(FILE *out, struct grtrace_ranks *ranks, bool all)
{
	const struct grtrace_rank *straggler = ranks->straggler;

	if (!ranks->count) {
		fprintf(out, "Which rank the others wait for cannot be told: %s.\n",
			grtrace_ranks_obstacle(ranks));
		return;
	}
	fprintf(out, "Waiting in collectives, among the %zu ranks given\n", ranks->count);
	if (straggler) {
		fputs("  The other ranks wait for ", out);
		grtrace_process_put_text(out, straggler->process);
		fprintf(out, ", %s each. It came last in %" PRId64 " of %" PRId64 " collectives.\n",
			grtrace_duration_label(straggler->caused_ns).text, straggler->last,
			straggler->collectives);
	} else {
		fputs("  No single rank clearly keeps the others waiting.\n", out);
	}
	if (!all && ranks->count > MOST_ROWS) {
		fputs("  Ranks that waited least are listed first, because a late rank does not wait.\n",
		      out);
		ranks->straggler = NULL;
		grtrace_array_sort(ranks->list, ranks->count, late_first);
	}
	put_first(out, grtrace_ranks_table(ranks), rank_headings, all ? SIZE_MAX : MOST_ROWS,
		  "rank");
}

static int by_busy_time(const void *left, const void *right)
{
	const struct grtrace_group *a = *(struct grtrace_group *const *)left;
	const struct grtrace_group *b = *(struct grtrace_group *const *)right;

	return GRTRACE_COMPARE(b->occupancy.busy_ns, a->occupancy.busy_ns) ?:
		       grtrace_group_compare(a, b);
}

/* Leaves out the groups of the kernel's jobs. */
static int put_top(FILE *out, const char *title, const struct grtrace_summary *summary,
		   enum grtrace_scope scope, const struct grtrace_heading *headings)
{
	struct grtrace_table table = grtrace_groups_table(summary, scope, false);
	struct grtrace_group **groups = NULL;
	size_t count = 0;
	int err = 0;

	for (size_t i = 0; !err && i < table.nr_rows; i++) {
		if (summary->groups[scope][i]->sample.kind)
			err = grtrace_array_push(groups, count, summary->groups[scope][i]);
	}
	if (scope == GRTRACE_BY_RING && count > MOST_ROWS)
		grtrace_array_sort(groups, count, by_busy_time);
	fprintf(out, "\n%s\n", title);
	put_first(out, GRTRACE_TABLE(table.columns, groups, count), headings, MOST_ROWS,
		  grtrace_scope_names[scope]);
	free(groups);
	return err;
}

int grtrace_compute_put_tables(FILE *out, const struct grtrace_summary *summary)
{
	int err = put_top(out, "Top GPU kernels", summary, GRTRACE_BY_NAME, top_headings);

	fputs("\nProcesses\n", out);
	put_first(out, grtrace_groups_table(summary, GRTRACE_BY_PROCESS, false),
		  grtrace_compute_process_headings, MOST_ROWS, "process");
	return err ?: put_top(out, "Streams", summary, GRTRACE_BY_RING, grtrace_stream_headings);
}
