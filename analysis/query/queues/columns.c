// SPDX-License-Identifier: GPL-2.0
/* Most columns are a member of their row, given by its offset. */
#include "analysis/query/queues/columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/query/queues/kernels.h"
#include "analysis/query/queues/tsgs.h"
#include "analysis/query/records/spans.h"
#include "common/names.h"

const char *const grtrace_part_names[] = {
	"queues",     "evictions", "dispatches", "kcqs",   "faults",	      "tsgs",
	"xids",	      "kernels",   "counters",	 "copies", "evicted_kernels", "totals",
	"tsg_counts", NULL
};

static const struct grtrace_cell empty = { .type = GRTRACE_CELL_EMPTY };

/* which is a cell's type, or a list of names, above a member's offset. */
enum { OFFSET_BITS = 16, AS_TYPE = 64, AS_TRIGGER, AS_GEN, AS_CAUSE, AS_FLAG };

#define AT(how, type, member) ((how) << OFFSET_BITS | offsetof(type, member))

static struct grtrace_cell member(const void *row, int which)
{
	const char *at = (const char *)row + (which & ((1 << OFFSET_BITS) - 1));
	int how = which >> OFFSET_BITS;
	int64_t value;

	if (how == GRTRACE_CELL_TEXT)
		return grtrace_cell_text(at);
	if (how == AS_FLAG)
		return grtrace_cell_number(GRTRACE_CELL_COUNT, *(const bool *)at);
	memcpy(&value, at, sizeof(value));
	switch (how) {
	case AS_TYPE:
		return grtrace_cell_name(grtrace_kfd_type_names, value);
	case AS_TRIGGER:
		return grtrace_cell_name(grtrace_kfd_trigger_names, value);
	case AS_GEN:
		return grtrace_cell_name(grtrace_kfd_gen_names, value);
	case AS_CAUSE:
		return grtrace_cell_name(grtrace_kfd_cause_names, value);
	default:
		return grtrace_cell_number(how, value);
	}
}

static const struct grtrace_queue *queue_of(const void *row)
{
	return *(const struct grtrace_queue *const *)row;
}

static struct grtrace_cell of_queue(const void *row, int which)
{
	return member(queue_of(row), which);
}

/* A register may well be 0. */
static struct grtrace_cell of_mqd(const void *row, int which)
{
	struct grtrace_cell cell = of_queue(row, which);

	cell.type = which >> OFFSET_BITS;
	return queue_of(row)->is.has_registers ? cell : empty;
}

enum { STATE, STATUS, SOURCE, JOIN, EXISTING, EVICTED, CREATED, OUTCOME, DISPATCHED };

static const char *state_of(const struct grtrace_queue *queue)
{
	if (queue->is.status)
		return "failed";
	if (queue->only_a_call)
		return "";
	if (queue->ended)
		return "destroyed";
	return queue->in_trace && queue->join != GRTRACE_JOIN_TIME && !queue->maybe_gone ? "open" :
											   "";
}

static struct grtrace_cell outcome_of(const struct grtrace_queue *queue)
{
	struct grtrace_cell cell = grtrace_cell_number(GRTRACE_CELL_TIME, queue->destroyed_ns);

	if (queue->is.status)
		return (struct grtrace_cell){ .type = GRTRACE_CELL_STATUS,
					      .number = queue->is.status,
					      .mark = "failed: " };
	cell.mark = queue->is.cause == GRTRACE_KFD_CAUSE_EXIT ? "exit " : "destroyed ";
	return queue->destroyed_ns >= 0 ? cell : grtrace_cell_text(state_of(queue));
}

static struct grtrace_cell dispatch_count(int64_t count, bool maybe_more)
{
	struct grtrace_cell cell = grtrace_cell_number(GRTRACE_CELL_COUNT, count);

	cell.mark = maybe_more ? ">=" : NULL;
	return cell;
}

static struct grtrace_cell queue_fact(const void *row, int which)
{
	static const char *const joins[] = { "", "address", "time", "time" };
	const struct grtrace_queue *queue = queue_of(row);
	struct grtrace_cell cell;

	switch (which) {
	case STATE:
		return grtrace_cell_text(state_of(queue));
	case STATUS:
		cell = (struct grtrace_cell){ .type = GRTRACE_CELL_STATUS,
					      .number = queue->is.status };
		return queue->create_kernel_ns >= 0 ? cell : empty;
	case SOURCE:
		return grtrace_cell_text(queue->join ? "both" : queue->in_trace ? "kfd" : "rocm");
	case JOIN:
		return grtrace_cell_text(joins[queue->join]);
	case EXISTING:
		return queue->in_trace ? grtrace_cell_number(GRTRACE_CELL_COUNT, queue->existing) :
					 empty;
	case CREATED:
		if (queue->existing && queue->created_ns < 0)
			return grtrace_cell_text("existing");
		cell = grtrace_cell_number(GRTRACE_CELL_TIME, queue->created_ns);
		cell.mark = queue->existing ? "existing, " : NULL;
		return cell;
	case OUTCOME:
		return outcome_of(queue);
	case DISPATCHED:
		return dispatch_count(queue->dispatches, queue->more_dispatches);
	default:
		cell = grtrace_cell_number(GRTRACE_CELL_DURATION, queue->evicted_ns);
		cell.mark = queue->evicted_longer ? ">=" : NULL;
		return cell;
	}
}

#define COUNT GRTRACE_CELL_COUNT
#define ADDRESS GRTRACE_CELL_ADDRESS
#define TIME GRTRACE_CELL_TIME
#define DURATION GRTRACE_CELL_DURATION
#define TEXT GRTRACE_CELL_TEXT

/* clang-format off */
#define OWN(how, name) { #name, of_queue, AT(how, struct grtrace_queue, name) }
#define IS(how, name) { #name, of_queue, AT(how, struct grtrace_queue, is.name) }
#define MQD(how, name) { #name, of_mqd, AT(how, struct grtrace_queue, is.name) }
#define OF(type, how, name) { #name, member, AT(how, struct type, name) }
#define KCQ_IS(how, name) { #name, member, AT(how, struct grtrace_kcq, is.name) }
#define TOTAL(name) OF(grtrace_kfd_totals, COUNT, name)
#define MQD_TOTAL(name, op) \
	{ "mqd_" name, member, AT(COUNT, struct grtrace_kfd_totals, mqd_ops[GRTRACE_KFD_OP_##op]) }

/* The first two are words for text alone. */
#define NR_TEXT_COLUMNS 2

static const struct grtrace_column queue_columns[] = {
	{ "created", queue_fact, CREATED }, { "outcome", queue_fact, OUTCOME },
	OWN(COUNT, number), IS(COUNT, pid), IS(COUNT, ns_pid), OWN(COUNT, tid), IS(TEXT, comm),
	IS(COUNT, gpu_id), IS(COUNT, queue_id), IS(AS_TYPE, type),
	{ "state", queue_fact, STATE }, { "status", queue_fact, STATUS },
	{ "existing", queue_fact, EXISTING },
	{ "source", queue_fact, SOURCE }, { "joined_by", queue_fact, JOIN },
	IS(ADDRESS, ring_base), IS(GRTRACE_CELL_BYTES, ring_size), IS(ADDRESS, read_ptr),
	IS(ADDRESS, write_ptr), OWN(ADDRESS, handle), IS(COUNT, priority),
	OWN(TIME, requested_ns), OWN(TIME, created_ns), OWN(TIME, destroyed_ns), IS(AS_CAUSE, cause),
	OWN(DURATION, create_ns), OWN(DURATION, create_runtime_ns), OWN(DURATION, create_kernel_ns),
	IS(COUNT, doorbell), IS(ADDRESS, mqd_addr), IS(AS_GEN, gen),
	MQD(ADDRESS, cp_hqd_pq_base), MQD(ADDRESS, cp_hqd_pq_control),
	MQD(ADDRESS, cp_hqd_ib_control), MQD(ADDRESS, cp_hqd_vmid),
	MQD(ADDRESS, cp_hqd_pq_doorbell_control), MQD(COUNT, cp_hqd_pipe_priority),
	MQD(COUNT, cp_hqd_queue_priority),
	OWN(COUNT, updates), OWN(COUNT, maps), OWN(COUNT, evictions),
	{ "evicted_ns", queue_fact, EVICTED }, OWN(AS_FLAG, evicted_longer),
	OWN(COUNT, streams), OWN(COUNT, most_streams), { "dispatches", queue_fact, DISPATCHED },
	OWN(COUNT, barriers), OWN(AS_FLAG, more_dispatches),
	{ 0 },
};

static const struct grtrace_column eviction_columns[] = {
	OF(grtrace_eviction, COUNT, pid), OF(grtrace_eviction, COUNT, gpu_id),
	OF(grtrace_eviction, COUNT, queues), OF(grtrace_eviction, AS_TRIGGER, trigger),
	OF(grtrace_eviction, COUNT, by_pid), OF(grtrace_eviction, TEXT, by_comm),
	OF(grtrace_eviction, TIME, evict_ns), OF(grtrace_eviction, TIME, restore_ns),
	OF(grtrace_eviction, DURATION, evicted_ns),
	{ 0 },
};

static const struct grtrace_column kcq_columns[] = {
	KCQ_IS(TEXT, device), KCQ_IS(TEXT, ring), KCQ_IS(COUNT, me), KCQ_IS(COUNT, pipe),
	KCQ_IS(COUNT, queue), KCQ_IS(COUNT, doorbell), KCQ_IS(ADDRESS, mqd_addr),
	OF(grtrace_kcq, AS_FLAG, existing), OF(grtrace_kcq, COUNT, maps),
	OF(grtrace_kcq, COUNT, unmaps), OF(grtrace_kcq, COUNT, jobs),
	{ 0 },
};

static const struct grtrace_column fault_columns[] = {
	OF(grtrace_kfd_record, TIME, time_ns), OF(grtrace_kfd_record, COUNT, pid),
	OF(grtrace_kfd_record, COUNT, gpu_id), OF(grtrace_kfd_record, ADDRESS, address),
	{ 0 },
};

static const struct grtrace_column total_columns[] = {
	TOTAL(user_queues), TOTAL(existing_queues), TOTAL(failed_creations),
	MQD_TOTAL("allocate", ALLOCATE), MQD_TOTAL("init", INIT), MQD_TOTAL("load", LOAD),
	MQD_TOTAL("update", UPDATE), MQD_TOTAL("destroy", DESTROY), MQD_TOTAL("free", FREE),
	TOTAL(runlists), TOTAL(mes_maps), TOTAL(kcqs), TOTAL(kcq_enables), TOTAL(kcq_maps),
	TOTAL(kcq_jobs), TOTAL(kernel_queues_made), TOTAL(dispatches), TOTAL(doorbells_allocated),
	TOTAL(kernel_doorbell_writes), TOTAL(signals),
	{ 0 },
};
/* clang-format on */

enum { NAME, DISPATCHES, MORE, GRID, WORKGROUP, VARY, LATENCIES, MEAN, LONGEST };

/* The text lasts until the next call. */
static struct grtrace_cell sizes(const uint32_t size[3])
{
	static char text[40];

	snprintf(text, sizeof(text), "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1], size[2]);
	return size[0] ? grtrace_cell_text(text) : empty;
}

static struct grtrace_cell of_kernel(const void *row, int which)
{
	const struct grtrace_kernel_tally *tally = ((const struct grtrace_dispatches *)row)->tally;

	switch (which) {
	case NAME:
		return grtrace_cell_text(tally->name);
	case DISPATCHES:
		return dispatch_count(tally->dispatches, tally->more_dispatches);
	case MORE:
		return grtrace_cell_number(COUNT, tally->more_dispatches);
	case GRID:
		return sizes(tally->grid);
	case WORKGROUP:
		return sizes(tally->workgroup);
	case VARY:
		return tally->grid[0] ? grtrace_cell_number(COUNT, tally->sizes_vary) : empty;
	case LATENCIES:
		return grtrace_cell_number(COUNT, tally->nr_latencies);
	default:
		if (!tally->nr_latencies)
			return empty;
		return grtrace_cell_number(DURATION, which == MEAN ? tally->latency_sum_ns /
									     tally->nr_latencies :
								     tally->latency_max_ns);
	}
}

static const struct grtrace_column dispatch_columns[] = {
	OF(grtrace_dispatches, COUNT, number),
	OF(grtrace_dispatches, COUNT, pid),
	{ "kernel", of_kernel, NAME },
	{ "dispatches", of_kernel, DISPATCHES },
	{ "grid", of_kernel, GRID },
	{ "workgroup", of_kernel, WORKGROUP },
	{ "sizes_vary", of_kernel, VARY },
	{ "latencies", of_kernel, LATENCIES },
	{ "latency_mean_ns", of_kernel, MEAN },
	{ "latency_max_ns", of_kernel, LONGEST },
	{ "more_dispatches", of_kernel, MORE },
	{ 0 },
};

#define TABLE(columns, rows, count) \
	((struct grtrace_table){ columns, rows, sizeof(*(rows)), count })

struct grtrace_table grtrace_queues_text_table(const struct grtrace_queues *queues)
{
	return (struct grtrace_table){ queue_columns, queues->queues,
				       sizeof(struct grtrace_queue *), queues->nr_queues };
}

struct grtrace_table grtrace_queues_table(const struct grtrace_queues *queues,
					  enum grtrace_queues_part part)
{
	struct grtrace_table table = grtrace_queues_text_table(queues);

	switch (part) {
	case GRTRACE_PART_QUEUES:
		table.columns += NR_TEXT_COLUMNS;
		return table;
	case GRTRACE_PART_EVICTIONS:
		return TABLE(eviction_columns, queues->evictions, queues->nr_evictions);
	case GRTRACE_PART_DISPATCHES:
		return TABLE(dispatch_columns, queues->dispatches, queues->nr_dispatches);
	case GRTRACE_PART_KCQS:
		return TABLE(kcq_columns, queues->kcqs, queues->nr_kcqs);
	case GRTRACE_PART_FAULTS:
		return TABLE(fault_columns, queues->faults, queues->nr_faults);
	case GRTRACE_PART_TSGS:
		return grtrace_tsgs_table(&queues->nvidia);
	case GRTRACE_PART_XIDS:
		return grtrace_xids_table(&queues->nvidia);
	case GRTRACE_PART_KERNELS:
		return grtrace_kernels_table(&queues->kernels);
	case GRTRACE_PART_COUNTERS:
		return grtrace_counters_table(&queues->kernels);
	case GRTRACE_PART_COPIES:
		return grtrace_copies_table(&queues->kernels);
	case GRTRACE_PART_EVICTED_KERNELS:
		return grtrace_evicted_kernels_table(&queues->kernels);
	case GRTRACE_PART_TSG_COUNTS:
		return grtrace_tsg_counts_table(&queues->nvidia);
	default:
		return TABLE(total_columns, &queues->totals, 1);
	}
}
