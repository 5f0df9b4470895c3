// SPDX-License-Identifier: GPL-2.0
/* The text and the JSON of 'grtrace queues'. */
#include "analysis/output/queues/queues.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/queues/kernels.h"
#include "analysis/output/queues/tsgs.h"
#include "analysis/query/records/spans.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/text.h"

/* Of the longer tables, text shows this many rows. */
#define MAX_EVICTIONS 40
#define MAX_FAULTS 20

static const char why_no_doorbells[] =
	"A program rings its doorbell with a plain store to device memory that it has mapped. That makes\n"
	"  no fault and no system call, so the kernel cannot see user doorbell writes or single dispatches.";

/* clang-format off */
static const struct grtrace_heading life[] = {
	{ "number", "#" }, { "pid", "PID" }, { "comm", "COMM" }, { "gpu_id", "GPU" },
	{ "queue_id", "ID" }, { "type", "TYPE" }, { "created", "CREATED" }, { "create_ns", "TOOK" },
	{ "create_runtime_ns", "(RUNTIME" }, { "create_kernel_ns", "KERNEL)" },
	{ "evictions", "EVICTIONS" }, { "evicted_ns", "FOR" }, { "outcome", "END" },
	{ "joined_by", "JOINED BY" },
	{ 0 },
};

static const struct grtrace_heading places[] = {
	{ "number", "#" }, { "ring_base", "RING" }, { "ring_size", "SIZE" },
	{ "priority", "PRIORITY" }, { "doorbell", "DOORBELL" }, { "mqd_addr", "MQD" },
	{ "gen", "GEN" }, { "cp_hqd_pq_control", "PQ_CONTROL" },
	{ "cp_hqd_ib_control", "IB_CONTROL" }, { "cp_hqd_vmid", "VMID" },
	{ "cp_hqd_pipe_priority", "PIPE PRIORITY" },
	{ 0 },
};

static const struct grtrace_heading use[] = {
	{ "number", "#" }, { "handle", "HSA QUEUE" }, { "streams", "STREAMS" },
	{ "most_streams", "AT ONCE" }, { "dispatches", "DISPATCHES" }, { "barriers", "BARRIERS" },
	{ 0 },
};

static const struct grtrace_heading kernels[] = {
	{ "number", "#" }, { "pid", "PID" }, { "dispatches", "DISPATCHES" }, { "grid", "GRID" },
	{ "workgroup", "WORKGROUP" }, { "sizes_vary", "VARY" },
	{ "latency_mean_ns", "ENQUEUE TO DISPATCH" }, { "latency_max_ns", "max" },
	{ "kernel", "KERNEL" },
	{ 0 },
};

static const struct grtrace_heading evictions[] = {
	{ "evict_ns", "EVICTED" }, { "pid", "PID" }, { "gpu_id", "GPU" }, { "queues", "QUEUES" },
	{ "evicted_ns", "FOR" }, { "restore_ns", "RESTORED" }, { "trigger", "TRIGGER" },
	{ "by_pid", "BY PID" }, { "by_comm", "COMM" },
	{ 0 },
};

static const struct grtrace_heading faults[] = {
	{ "time_ns", "TIME" }, { "pid", "PID" }, { "gpu_id", "GPU" }, { "address", "ADDRESS" },
	{ 0 },
};

static const struct grtrace_heading kcqs[] = {
	{ "device", "DEVICE" }, { "ring", "RING" }, { "doorbell", "DOORBELL" },
	{ "mqd_addr", "MQD" }, { "existing", "EXISTING" }, { "maps", "MAPS" },
	{ "unmaps", "UNMAPS" }, { "jobs", "JOBS" },
	{ 0 },
};
/* clang-format on */

static struct grtrace_label count_label(int64_t count)
{
	struct grtrace_label label = { "?" };

	if (count >= 0)
		snprintf(label.text, sizeof(label.text), "%" PRId64, count);
	return label;
}

#define N(count) count_label(count).text

static void put_totals(FILE *out, const struct grtrace_kfd_totals *totals)
{
	fputs("\nTotals (? where the inputs cannot show it)\n  MQD operations: ", out);
	for (int op = GRTRACE_KFD_OP_ALLOCATE; op <= GRTRACE_KFD_OP_FREE; op++)
		fprintf(out, "%s %s%s", N(totals->mqd_ops[op]), grtrace_kfd_op_names[op],
			op < GRTRACE_KFD_OP_FREE ? ", " : "\n");
	fprintf(out, "  Mappings:       %s by runlist, %s by MES\n", N(totals->runlists),
		N(totals->mes_maps));
	fprintf(out, "  User queues:    %s, of which %s existed before; failed creations: %s\n",
		N(totals->user_queues), N(totals->existing_queues), N(totals->failed_creations));
	fprintf(out, "  KCQs:           %s; mappings while tracing: %s; jobs on them: %s\n",
		N(totals->kcqs), N(totals->kcq_maps), N(totals->kcq_jobs));
	fprintf(out, "  HIQs and DIQs:  %s made\n", N(totals->kernel_queues_made));
	fprintf(out, "  Signals:        %s by interrupt\n", N(totals->signals));
	fprintf(out, "  Dispatches:     %s in the ROCm log\n", N(totals->dispatches));
	fprintf(out, "  Doorbells:      %s allocated; visible writes: %s, %s\n  %s\n",
		N(totals->doorbells_allocated), N(totals->kernel_doorbell_writes),
		totals->kernel_doorbell_writes < 0 ?
			"as only --level verbose records the kernel's" :
			"all the kernel's own",
		why_no_doorbells);
}

static int by_length(const void *left, const void *right)
{
	const struct grtrace_eviction *a = left, *b = right;

	/* One that is not known to have ended comes first. */
	return GRTRACE_COMPARE((uint64_t)b->evicted_ns, (uint64_t)a->evicted_ns);
}

static void put_evictions(FILE *out, const struct grtrace_queues *queues)
{
	struct grtrace_table table = grtrace_queues_table(queues, GRTRACE_PART_EVICTIONS);
	struct grtrace_eviction *sorted =
		table.nr_rows > MAX_EVICTIONS ? calloc(table.nr_rows, table.row_size) : NULL;
	char title[128] = "Evictions";

	if (sorted) {
		snprintf(title, sizeof(title),
			 "The longest %d of %zu evictions (all: --format csv --table evictions)",
			 MAX_EVICTIONS, table.nr_rows);
		for (size_t i = 0; i < table.nr_rows; i++)
			sorted[i] = queues->evictions[i];
		qsort(sorted, table.nr_rows, table.row_size, by_length);
		table.rows = sorted;
		table.nr_rows = MAX_EVICTIONS;
	}
	grtrace_table_put_section(out, title, table, evictions);
	free(sorted);
}

static void put_some(FILE *out, const char *title, struct grtrace_table table,
		     const struct grtrace_heading *headings, bool (*wanted)(const void *row))
{
	char *kept = calloc(table.nr_rows + 1, table.row_size);
	size_t count = 0;

	for (size_t i = 0; kept && i < table.nr_rows; i++) {
		const char *row = (const char *)table.rows + i * table.row_size;

		if (wanted(row))
			memcpy(kept + count++ * table.row_size, row, table.row_size);
	}
	if (kept) {
		table.rows = kept;
		table.nr_rows = count;
	}
	grtrace_table_put_section(out, title, table, headings);
	free(kept);
}

/* A machine has dozens that just sit there; the totals tell of those. */
static bool is_busy_kcq(const void *row)
{
	const struct grtrace_kcq *kcq = row;

	return kcq->jobs > 0 || kcq->maps || kcq->unmaps;
}

static bool is_logged(const void *row)
{
	const struct grtrace_queue *queue = *(const struct grtrace_queue *const *)row;

	return queue->join || !queue->in_trace;
}

static void put_warnings(FILE *out, const char *const *warnings)
{
	if (*warnings)
		fputs("\nData quality\n", out);
	for (; *warnings; warnings++) {
		fputs("  Warning: ", out);
		grtrace_text_put(out, *warnings);
		fputs(".\n", out);
	}
}

static bool tells_of_kfd(const struct grtrace_queues *queues)
{
	return queues->nr_queues || queues->nr_dispatches || queues->nr_evictions ||
	       queues->nr_faults || queues->nr_kcqs || queues->kernels.table;
}

void grtrace_queues_put_text(FILE *out, const struct grtrace_queues *queues,
			     const char *const *warnings)
{
	struct grtrace_table table = grtrace_queues_text_table(queues);
	int64_t count = queues->totals.user_queues;

	if (queues->nvidia.seen) {
		grtrace_tsgs_put_text(out, &queues->nvidia);
		if (!tells_of_kfd(queues)) {
			put_warnings(out, warnings);
			return;
		}
		fputc('\n', out);
	}
	fprintf(out, "%" PRId64 " user queue%s\n", count, count == 1 ? "" : "s");
	grtrace_table_put_section(out, "In order of creation", table, life);
	grtrace_table_put_section(out, "Rings and MQDs", table, places);
	put_some(out, "Streams that were given each hardware queue, and its packets", table, use,
		 is_logged);
	grtrace_table_put_section(out, "Dispatches by kernel",
				  grtrace_queues_table(queues, GRTRACE_PART_DISPATCHES), kernels);
	put_evictions(out, queues);
	grtrace_kernels_put_text(out, &queues->kernels);
	grtrace_table_put_first(out, "VM faults", grtrace_queues_table(queues, GRTRACE_PART_FAULTS),
				faults, MAX_FAULTS, "faults");
	put_some(out, "Kernel compute queues that were used or mapped",
		 grtrace_queues_table(queues, GRTRACE_PART_KCQS), kcqs, is_busy_kcq);
	put_warnings(out, warnings);
	put_totals(out, &queues->totals);
}

void grtrace_queues_put_json(FILE *out, const struct grtrace_queues *queues,
			     const char *const *warnings)
{
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	for (int part = 0; part < GRTRACE_NR_PARTS; part++) {
		struct grtrace_table table = grtrace_queues_table(queues, part);

		if (part < GRTRACE_PART_TOTALS)
			grtrace_table_put_json(&json, grtrace_part_names[part], table);
		else
			grtrace_row_put_json(&json, grtrace_part_names[part], table.columns,
					     table.rows);
	}
	grtrace_json_texts(&json, "warnings", warnings);
	grtrace_json_finish(&json);
}
