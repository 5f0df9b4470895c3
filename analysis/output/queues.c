// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/query/queues/columns.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/text.h"

/* Of the longer tables, text shows this many rows. */
#define MAX_ROWS 40
#define MAX_ERRORS 20

static const char why_no_doorbells[] =
	"  Dispatches are unknown without the ROCm log; record with --rocm. A program starts a\n"
	"  dispatch by writing to a mapped doorbell, and Linux cannot see user doorbell writes.\n";

/* clang-format off */
const struct grtrace_heading grtrace_queue_headings[] = {
	{ "number", "#" }, { "pid", "PID" }, { "comm", "COMM" }, { "gpu_id", "GPU" },
	{ "queue_id", "ID" }, { "type", "TYPE" }, { "created", "CREATED" },
	{ "create_ns", "CREATE TIME" }, { "create_runtime_ns", "IN RUNTIME" },
	{ "create_kernel_ns", "IN DRIVER" }, { "evictions", "EVICTIONS" },
	{ "evicted_ns", "EVICTED TIME" }, { "outcome", "END" }, { "joined_by", "LOG MATCH" },
	{ 0 },
};

static const struct grtrace_heading place_headings[] = {
	{ "number", "#" }, { "ring_base", "RING" }, { "ring_size", "SIZE" },
	{ "priority", "PRIORITY" }, { "doorbell", "DOORBELL" }, { "mqd_addr", "MQD" },
	{ "gen", "GEN" }, { "cp_hqd_pq_control", "PQ_CONTROL" },
	{ "cp_hqd_ib_control", "IB_CONTROL" }, { "cp_hqd_vmid", "VMID" },
	{ "cp_hqd_pipe_priority", "PIPE PRIORITY" },
	{ 0 },
};

static const struct grtrace_heading use_headings[] = {
	{ "number", "#" }, { "handle", "HSA QUEUE" }, { "streams", "STREAMS" },
	{ "most_streams", "MAX AT ONCE" }, { "dispatches", "DISPATCHES" }, { "barriers", "BARRIERS" },
	{ 0 },
};

static const struct grtrace_heading dispatch_headings[] = {
	{ "number", "#" }, { "pid", "PID" }, { "dispatches", "DISPATCHES" }, { "grid", "GRID" },
	{ "workgroup", "WORKGROUP" }, { "sizes_vary", "SIZES VARY" },
	{ "latency_mean_ns", "ENQUEUE TO DISPATCH" }, { "latency_max_ns", "max" },
	{ "kernel", "KERNEL" },
	{ 0 },
};

const struct grtrace_heading grtrace_eviction_headings[] = {
	{ "evict_ns", "EVICTED AT" }, { "pid", "PID" }, { "gpu_id", "GPU" }, { "queues", "QUEUES" },
	{ "evicted_at_least_ns", "DURATION" }, { "restore_ns", "RESTORED AT" },
	{ "trigger", "TRIGGER" },
	{ "by_pid", "BY PID" }, { "by_comm", "BY COMM" },
	{ 0 },
};

static const struct grtrace_heading fault_headings[] = {
	{ "time_ns", "TIME" }, { "pid", "PID" }, { "gpu_id", "GPU" }, { "address", "ADDRESS" },
	{ 0 },
};

static const struct grtrace_heading kcq_headings[] = {
	{ "device", "DEVICE" }, { "ring", "RING" }, { "doorbell", "DOORBELL" },
	{ "mqd_addr", "MQD" }, { "existing", "EXISTING" }, { "maps", "MAPS" },
	{ "unmaps", "UNMAPS" }, { "jobs", "JOBS" },
	{ 0 },
};

static const struct grtrace_heading kernel_headings[] = {
	{ "pid", "PID" }, { "comm", "COMM" }, { "device", "DEVICE" }, { "queue", "QUEUE" },
	{ "dispatches", "DISPATCHES" },
	{ "total_ns", "TOTAL" }, { "mean_ns", "MEAN" }, { "min_ns", "MIN" }, { "max_ns", "MAX" },
	{ "evicted", "EVICTED" }, { "evicted_ns", "EVICTED TIME" }, { "kernel", "KERNEL" },
	{ 0 },
};

static const struct grtrace_heading counter_headings[] = {
	{ "pid", "PID" }, { "comm", "COMM" }, { "device", "DEVICE" }, { "agent", "AGENT" },
	{ "queue", "QUEUE" }, { "counter", "COUNTER" },
	{ "dispatches", "DISPATCHES" }, { "mean", "MEAN" }, { "min", "MIN" }, { "max", "MAX" },
	{ "kernel", "KERNEL" },
	{ 0 },
};

static const struct grtrace_heading copy_headings[] = {
	{ "pid", "PID" }, { "comm", "COMM" }, { "device", "DEVICE" }, { "direction", "DIRECTION" },
	{ "from_agent", "FROM" }, { "to_agent", "TO" }, { "copies", "COPIES" },
	{ "total_ns", "TOTAL" }, { "mean_ns", "MEAN" }, { "min_ns", "MIN" }, { "max_ns", "MAX" },
	{ 0 },
};

static const struct grtrace_heading run_headings[] = {
	{ "begin_ns", "BEGAN" }, { "pid", "PID" }, { "comm", "COMM" }, { "device", "DEVICE" },
	{ "queue", "QUEUE" }, { "dispatch", "DISPATCH" }, { "duration_ns", "DURATION" },
	{ "evicted_ns", "EVICTED" }, { "running_ns", "NOT EVICTED" }, { "kernel", "KERNEL" },
	{ 0 },
};

const struct grtrace_heading grtrace_tsg_headings[] = {
	{ "number", "#" }, { "pid", "PID" }, { "comm", "COMM" }, { "gpu", "GPU" },
	{ "engine", "ENGINE" }, { "runlist", "RUNLIST" }, { "channels", "CHANNELS" },
	{ "timeslice_us", "TIMESLICE (us)" }, { "created_ns", "CREATED" }, { "setup_ns", "SETUP" },
	{ "life_ns", "LIFETIME" }, { "state", "STATE" }, { "cause", "ENDED BY" },
	{ 0 },
};

static const struct grtrace_heading tsg_detail_headings[] = {
	{ "number", "#" }, { "handle", "HANDLE" }, { "tsg_id", "TSG ID" }, { "made_by", "MADE BY" },
	{ "create_ns", "CREATE TIME" }, { "by_tid", "ENDED BY TID" }, { "level", "INTERLEAVE" },
	{ "schedules", "SCHEDULES" }, { "denials", "DENIED" },
	{ "token_requests", "TOKEN REQUESTS" }, { "channel_ids", "CHANNEL IDS" },
	{ 0 },
};

const struct grtrace_heading grtrace_xid_headings[] = {
	{ "time_ns", "TIME" }, { "device", "DEVICE" }, { "xid", "XID" }, { "message", "MESSAGE" },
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
	fprintf(out, "  Interrupts:     %s that signalled a completion\n", N(totals->signals));
	fprintf(out, "  Dispatches:     %s in the ROCm log\n", N(totals->dispatches));
	fprintf(out, "  Doorbells:      %s allocated; writes by the driver: %s%s\n",
		N(totals->doorbells_allocated), N(totals->kernel_doorbell_writes),
		totals->kernel_doorbell_writes < 0 ? " (--level verbose records them)" : "");
	if (totals->dispatches < 0 && totals->user_queues > 0)
		fputs(why_no_doorbells, out);
}

static int by_length(const void *left, const void *right)
{
	const struct grtrace_eviction *a = left, *b = right;

	/* An eviction with no known end comes first. */
	return GRTRACE_COMPARE((uint64_t)b->evicted_ns, (uint64_t)a->evicted_ns);
}

static int by_dispatches(const void *left, const void *right)
{
	const struct grtrace_dispatches *a = left, *b = right;

	return GRTRACE_COMPARE(b->tally->dispatches, a->tally->dispatches);
}

/* A table that is too long shows the rows that @compare puts first. @which describes those. */
static void put_top(FILE *out, const char *title, const char *which,
		    const struct grtrace_queues *queues, enum grtrace_queues_part part,
		    const struct grtrace_heading *headings,
		    int (*compare)(const void *, const void *))
{
	struct grtrace_table table = grtrace_queues_table(queues, part);
	void *sorted = table.nr_rows > MAX_ROWS ? calloc(table.nr_rows, table.row_size) : NULL;
	char longer[128];

	if (sorted) {
		snprintf(longer, sizeof(longer),
			 "The %s %d of %zu %s (all: --format csv --table %s)", which, MAX_ROWS,
			 table.nr_rows, part == GRTRACE_PART_EVICTIONS ? "evictions" : "kernels",
			 grtrace_part_names[part]);
		memcpy(sorted, table.rows, table.nr_rows * table.row_size);
		qsort(sorted, table.nr_rows, table.row_size, compare);
		table.rows = sorted;
		table.nr_rows = MAX_ROWS;
	}
	grtrace_table_put_section(out, sorted ? longer : title, table, headings);
	free(sorted);
}

static void put_evictions(FILE *out, const struct grtrace_queues *queues)
{
	put_top(out, "Evictions", "longest", queues, GRTRACE_PART_EVICTIONS,
		grtrace_eviction_headings, by_length);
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

/* A machine has dozens of idle KCQs, which only the totals count. */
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
	for (; *warnings; warnings++)
		grtrace_text_printf(out, "  Warning: %s.\n", *warnings);
}

static void put_first(FILE *out, const char *title, const struct grtrace_queues *queues,
		      enum grtrace_queues_part part, const struct grtrace_heading *headings)
{
	struct grtrace_table table = grtrace_queues_table(queues, part);
	size_t most = part == GRTRACE_PART_FAULTS || part == GRTRACE_PART_XIDS ? MAX_ERRORS :
										 MAX_ROWS;
	char longer[256];

	snprintf(longer, sizeof(longer), "%s: the first %zu of %zu (all: --format csv --table %s)",
		 title, most, table.nr_rows, grtrace_part_names[part]);
	if (table.nr_rows > most) {
		table.nr_rows = most;
		title = longer;
	}
	grtrace_table_put_section(out, title, table, headings);
}

static void put_tsg_counts(FILE *out, const struct grtrace_tsgs *tsgs, bool is_all)
{
	int64_t strays;

	fputs("\nNVIDIA events\n", out);
	for (int event = 0; event < GRTRACE_TSG_NR_EVENTS; event++) {
		int64_t all = grtrace_tsgs_count(tsgs, event, &strays);

		fprintf(out, "  %-16s %" PRId64, grtrace_tsg_count_columns[event].name, all);
		if (strays)
			fprintf(out, ", of which %" PRId64 " could not be tied to a TSG", strays);
		if (event == GRTRACE_TSG_XID && !all && is_all)
			fputs(" (only the open driver reports them here, from release 575)", out);
		fputc('\n', out);
	}
	if (grtrace_tsgs_count(tsgs, GRTRACE_TSG_WORK_SUBMIT, &strays))
		fputs("  tsg_work_submit counts token requests, which are not kernel launches: a program makes one\n"
		      "  for each channel that it sets up. To see launches, record with 'gpu-ftrace --kernels'.\n",
		      out);
}

static void put_tsg_legend(FILE *out, const struct grtrace_tsgs *tsgs)
{
	bool lacks_timeslice = false, lacks_id = false;

	if (!tsgs->nr_tsgs)
		return;
	for (size_t i = 0; i < tsgs->nr_tsgs; i++) {
		if (grtrace_tsg_failed(&tsgs->tsgs[i]))
			continue;
		lacks_timeslice |= tsgs->tsgs[i].is.timeslice_us < 0;
		lacks_id |= tsgs->tsgs[i].is.tsg_id < 0;
	}
	fputs("  CUDA kernels run on a gr engine. TSGs on one runlist of one GPU take turns.\n"
	      "  GPU is the driver's number for it, which need not be CUDA's index.\n"
	      "  SETUP is the time from a TSG's creation until it was first scheduled.\n",
	      out);
	if (lacks_timeslice)
		fputs("  A time slice is unknown unless the program sets or queries it; the driver's default is not visible.\n",
		      out);
	if (lacks_id)
		fputs("  A TSG id is unknown unless the program asks for it, which CUDA does not. The GPU, runlist and\n"
		      "  channel ids also identify a TSG.\n",
		      out);
}

static void put_tsgs(FILE *out, const struct grtrace_queues *queues, bool is_all)
{
	struct grtrace_table table = grtrace_queues_text_table(queues, GRTRACE_PART_TSGS);
	const struct grtrace_tsgs *tsgs = &queues->nvidia;
	size_t failed = 0;

	for (size_t i = 0; i < tsgs->nr_tsgs; i++)
		failed += grtrace_tsg_failed(&tsgs->tsgs[i]);
	fprintf(out, "%zu NVIDIA TSG%s", table.nr_rows - failed,
		grtrace_plural(table.nr_rows - failed));
	if (failed)
		fprintf(out, "; failed creations: %zu", failed);
	fputc('\n', out);
	grtrace_table_put_section(out, "Time-slice groups (TSGs) in order of creation", table,
				  grtrace_tsg_headings);
	put_tsg_legend(out, tsgs);
	grtrace_table_put_section(out, "Handles and ids", table, tsg_detail_headings);
	put_first(out, "Xid errors", queues, GRTRACE_PART_XIDS, grtrace_xid_headings);
	put_tsg_counts(out, tsgs, is_all);
}

static bool tells_of_kfd(const struct grtrace_queues *queues)
{
	return queues->nr_queues || queues->nr_dispatches || queues->nr_evictions ||
	       queues->nr_faults || queues->nr_kcqs;
}

static void put_text(FILE *out, const struct grtrace_session *session, const char *const *warnings)
{
	const struct grtrace_queues *queues = &session->queues;
	struct grtrace_table table = grtrace_queues_text_table(queues, GRTRACE_PART_QUEUES);
	int64_t count = queues->totals.user_queues;
	bool about_kfd = tells_of_kfd(queues) || (!queues->nvidia.seen && !queues->kernels.table);

	if (queues->nvidia.seen)
		put_tsgs(out, queues, grtrace_selection_is_all(&session->selection));
	if (about_kfd)
		fprintf(out, "%s%" PRId64 " user queue%s\n", queues->nvidia.seen ? "\n" : "", count,
			grtrace_plural(count));
	else if (!queues->nvidia.seen)
		fputs("A profile's kernels and copies; 'grtrace report' shows its GPUs and streams\n",
		      out);
	grtrace_table_put_section(out, "Queues in order of creation", table,
				  grtrace_queue_headings);
	grtrace_table_put_section(out, "Rings and MQDs", table, place_headings);
	put_some(out, "Streams and packets of each hardware queue", table, use_headings, is_logged);
	put_top(out, "Dispatches of each GPU kernel", "most dispatched", queues,
		GRTRACE_PART_DISPATCHES, dispatch_headings, by_dispatches);
	put_evictions(out, queues);
	put_first(out, "GPU kernels that an eviction interrupted, longest delay first", queues,
		  GRTRACE_PART_EVICTED_KERNELS, run_headings);
	put_first(out, "GPU kernels by total time", queues, GRTRACE_PART_KERNELS, kernel_headings);
	put_first(out, "Their counters", queues, GRTRACE_PART_COUNTERS, counter_headings);
	put_first(out, "Copies", queues, GRTRACE_PART_COPIES, copy_headings);
	put_first(out, "VM faults", queues, GRTRACE_PART_FAULTS, fault_headings);
	put_some(out, "amdgpu's own compute rings (KCQs) that were used or mapped",
		 grtrace_queues_table(queues, GRTRACE_PART_KCQS), kcq_headings, is_busy_kcq);
	put_warnings(out, warnings);
	if (about_kfd)
		put_totals(out, &queues->totals);
}

int grtrace_queues_write_brief(FILE *out, struct grtrace_session *session)
{
	const struct grtrace_queues *queues = &session->queues;
	int err;

	if (!queues->nr_queues && !queues->nvidia.nr_tsgs)
		return 0;
	err = grtrace_queues_query(session);
	if (err)
		return err;
	grtrace_table_put_section(out, "ROCm's user queues",
				  grtrace_queues_text_table(queues, GRTRACE_PART_QUEUES),
				  grtrace_queue_headings);
	put_evictions(out, queues);
	grtrace_table_put_section(out, "NVIDIA's TSGs",
				  grtrace_queues_text_table(queues, GRTRACE_PART_TSGS),
				  grtrace_tsg_headings);
	put_first(out, "Xid errors", queues, GRTRACE_PART_XIDS, grtrace_xid_headings);
	fputs("\n'grtrace queues' tells more of these. To see the kernels that run on them, record with:\n"
	      "  gpu-ftrace --kernels -- PROGRAM\n",
	      out);
	return 0;
}

static void put_json(FILE *out, const struct grtrace_queues *queues, const char *const *warnings)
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

static void put_csv(FILE *out, const struct grtrace_queues *queues, enum grtrace_queues_part part)
{
	if (part == GRTRACE_PART_QUEUES && queues->nvidia.nr_tsgs)
		grtrace_info("this table has KFD's queues; for NVIDIA's TSGs add --table tsgs");
	if (part == GRTRACE_PART_QUEUES && queues->kernels.nr_kernels)
		grtrace_info("this table has KFD's queues; for the kernels add --table kernels");
	grtrace_table_put(out, GRTRACE_FORMAT_CSV, grtrace_queues_table(queues, part), NULL);
}

int grtrace_queues_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			 enum grtrace_queues_part part)
{
	int err = grtrace_queues_query(session);
	const char *const *warnings;

	if (err)
		return err;
	warnings = grtrace_session_warnings(session, false);
	if (format == GRTRACE_FORMAT_TEXT) {
		put_text(out, session, warnings);
		return 0;
	}
	grtrace_warn_all(warnings);
	if (format == GRTRACE_FORMAT_JSON)
		put_json(out, &session->queues, warnings);
	else
		put_csv(out, &session->queues, part);
	return 0;
}
