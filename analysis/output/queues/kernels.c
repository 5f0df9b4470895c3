// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues/kernels.h"

#include "analysis/query/queues/kernels.h"

/* Of each table, text shows this many rows. */
#define MAX_ROWS 40

/* clang-format off */
static const struct grtrace_heading kernel_headings[] = {
	{ "pid", "PID" }, { "agent", "AGENT" }, { "queue", "QUEUE" }, { "dispatches", "DISPATCHES" },
	{ "total_ns", "TOTAL" }, { "mean_ns", "MEAN" }, { "min_ns", "MIN" }, { "max_ns", "MAX" },
	{ "evicted", "EVICTED" }, { "evicted_ns", "FOR" }, { "kernel", "KERNEL" },
	{ 0 },
};

static const struct grtrace_heading counter_headings[] = {
	{ "pid", "PID" }, { "agent", "AGENT" }, { "queue", "QUEUE" }, { "counter", "COUNTER" },
	{ "dispatches", "DISPATCHES" }, { "mean", "MEAN" }, { "min", "MIN" }, { "max", "MAX" },
	{ "kernel", "KERNEL" },
	{ 0 },
};

static const struct grtrace_heading copy_headings[] = {
	{ "pid", "PID" }, { "direction", "DIRECTION" }, { "agent", "AGENT" },
	{ "from_agent", "FROM" }, { "to_agent", "TO" }, { "copies", "COPIES" },
	{ "total_ns", "TOTAL" }, { "mean_ns", "MEAN" }, { "min_ns", "MIN" }, { "max_ns", "MAX" },
	{ 0 },
};

static const struct grtrace_heading run_headings[] = {
	{ "begin_ns", "BEGAN" }, { "pid", "PID" }, { "agent", "AGENT" }, { "queue", "QUEUE" },
	{ "dispatch", "DISPATCH" }, { "duration_ns", "TOOK" }, { "evicted_ns", "(EVICTED" },
	{ "running_ns", "REST)" }, { "kernel", "KERNEL" },
	{ 0 },
};
/* clang-format on */

void grtrace_kernels_put_text(FILE *out, const struct grtrace_kernels *kernels)
{
	grtrace_table_put_first(out,
				"Kernels that lay across an eviction, the longest held up first",
				grtrace_evicted_kernels_table(kernels), run_headings, MAX_ROWS,
				"evicted_kernels");
	grtrace_table_put_first(out, "Kernels by their time on the GPU",
				grtrace_kernels_table(kernels), kernel_headings, MAX_ROWS,
				"kernels");
	grtrace_table_put_first(out, "Their counters", grtrace_counters_table(kernels),
				counter_headings, MAX_ROWS, "counters");
	grtrace_table_put_first(out, "Copies", grtrace_copies_table(kernels), copy_headings,
				MAX_ROWS, "copies");
}
