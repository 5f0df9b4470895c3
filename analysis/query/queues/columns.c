// SPDX-License-Identifier: GPL-2.0
/* The columns of KFD's tables, and of the ROCm log's dispatches. */
#include "analysis/model/queues/queues.h"
#include "analysis/query/queues/columns.h"
#include "common/names.h"

static const struct grtrace_queue *queue_of(const void *row)
{
	return *(const struct grtrace_queue *const *)row;
}

/* Unlike an address, a register may well be 0. */
static struct grtrace_cell of_mqd(const void *row, int which)
{
	struct grtrace_cell cell = grtrace_cell_pointee(row, which);

	cell.type = cell.type ?: GRTRACE_CELL_ADDRESS;
	return queue_of(row)->is.has_registers ? cell : GRTRACE_NO_CELL;
}

enum { STATE, STATUS, SOURCE, JOIN, EXISTING, EVICTED, CREATED, OUTCOME, DISPATCHED };
enum { TYPE, GEN, CAUSE };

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
	struct grtrace_cell cell = grtrace_cell_count(count);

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
		return queue->create_kernel_ns >= 0 ? grtrace_cell_status(queue->is.status) :
						      GRTRACE_NO_CELL;
	case SOURCE:
		return grtrace_cell_text(queue->join ? "both" : queue->in_trace ? "kfd" : "rocm");
	case JOIN:
		return grtrace_cell_text(joins[queue->join]);
	case EXISTING:
		return queue->in_trace ? grtrace_cell_count(queue->existing) : GRTRACE_NO_CELL;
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
		cell = grtrace_cell_duration(queue->evicted_ns);
		cell.mark = queue->evicted_longer ? ">=" : NULL;
		return cell;
	}
}

static struct grtrace_cell queue_word(const void *row, int which)
{
	const struct grtrace_kfd_record *is = &queue_of(row)->is;

	if (which == TYPE)
		return grtrace_cell_name(grtrace_kfd_type_names, is->type);
	return which == GEN ? grtrace_cell_name(grtrace_kfd_gen_names, is->gen) :
			      grtrace_cell_name(grtrace_kfd_cause_names, is->cause);
}

static struct grtrace_cell eviction_length(const void *row, int unused)
{
	const struct grtrace_eviction *eviction = row;
	struct grtrace_cell cell = grtrace_cell_duration(eviction->evicted_at_least_ns);

	cell.mark = eviction->evicted_ns == GRTRACE_UNKNOWN ? ">=" : NULL;
	return cell;
}

static struct grtrace_cell eviction_trigger(const void *row, int unused)
{
	return grtrace_cell_name(grtrace_kfd_trigger_names,
				 ((const struct grtrace_eviction *)row)->trigger);
}

/* clang-format off */
#define OWN(how, name) { #name, grtrace_cell_pointee, GRTRACE_AT(how, struct grtrace_queue, name) }
#define IS(how, name) { #name, grtrace_cell_pointee, GRTRACE_AT(how, struct grtrace_queue, is.name) }
#define MQD(how, name) { #name, of_mqd, GRTRACE_AT(how, struct grtrace_queue, is.name) }
#define OF(type, how, name) GRTRACE_MEMBER(#name, how, struct type, name)
#define KCQ_IS(how, name) GRTRACE_MEMBER(#name, how, struct grtrace_kcq, is.name)
#define TOTAL(name) OF(grtrace_kfd_totals, COUNT, name)
#define MQD_TOTAL(name, op) \
	GRTRACE_MEMBER("mqd_" name, COUNT, struct grtrace_kfd_totals, mqd_ops[GRTRACE_KFD_OP_##op])

const struct grtrace_column grtrace_queue_columns[] = {
	{ "created", queue_fact, CREATED }, { "outcome", queue_fact, OUTCOME },
	OWN(COUNT, number), IS(COUNT, pid), IS(COUNT, ns_pid), OWN(COUNT, tid), IS(TEXT, comm),
	IS(COUNT, gpu_id), IS(COUNT, queue_id), { "type", queue_word, TYPE },
	{ "state", queue_fact, STATE }, { "status", queue_fact, STATUS },
	{ "existing", queue_fact, EXISTING },
	{ "source", queue_fact, SOURCE }, { "joined_by", queue_fact, JOIN },
	IS(ADDRESS, ring_base), IS(BYTES, ring_size), IS(ADDRESS, read_ptr),
	IS(ADDRESS, write_ptr), OWN(ADDRESS, handle), IS(COUNT, priority),
	OWN(TIME, requested_ns), OWN(TIME, created_ns), OWN(TIME, destroyed_ns), { "cause", queue_word, CAUSE },
	OWN(DURATION, create_ns), OWN(DURATION, create_runtime_ns), OWN(DURATION, create_kernel_ns),
	IS(COUNT, doorbell), IS(ADDRESS, mqd_addr), { "gen", queue_word, GEN },
	MQD(ADDRESS, cp_hqd_pq_base), MQD(ADDRESS, cp_hqd_pq_control),
	MQD(ADDRESS, cp_hqd_ib_control), MQD(ADDRESS, cp_hqd_vmid),
	MQD(ADDRESS, cp_hqd_pq_doorbell_control), MQD(COUNT, cp_hqd_pipe_priority),
	MQD(COUNT, cp_hqd_queue_priority),
	OWN(COUNT, updates), OWN(COUNT, maps), OWN(COUNT, evictions),
	{ "evicted_ns", queue_fact, EVICTED }, OWN(COUNT, evicted_longer),
	OWN(COUNT, streams), OWN(COUNT, most_streams), { "dispatches", queue_fact, DISPATCHED },
	OWN(COUNT, barriers), OWN(COUNT, more_dispatches),
	{ 0 },
};

const struct grtrace_column grtrace_eviction_columns[] = {
	OF(grtrace_eviction, COUNT, pid), OF(grtrace_eviction, COUNT, gpu_id),
	OF(grtrace_eviction, COUNT, queues), { "trigger", eviction_trigger, 0 },
	OF(grtrace_eviction, COUNT, by_pid), OF(grtrace_eviction, TEXT, by_comm),
	OF(grtrace_eviction, TIME, evict_ns), OF(grtrace_eviction, TIME, restore_ns),
	OF(grtrace_eviction, DURATION, evicted_ns), { "evicted_at_least_ns", eviction_length, 0 },
	{ 0 },
};

const struct grtrace_column grtrace_kcq_columns[] = {
	KCQ_IS(TEXT, device), KCQ_IS(TEXT, ring), KCQ_IS(COUNT, me), KCQ_IS(COUNT, pipe),
	KCQ_IS(COUNT, queue), KCQ_IS(COUNT, doorbell), KCQ_IS(ADDRESS, mqd_addr),
	OF(grtrace_kcq, COUNT, existing), OF(grtrace_kcq, COUNT, maps),
	OF(grtrace_kcq, COUNT, unmaps), OF(grtrace_kcq, COUNT, jobs),
	{ 0 },
};

const struct grtrace_column grtrace_fault_columns[] = {
	OF(grtrace_kfd_record, TIME, time_ns), OF(grtrace_kfd_record, COUNT, pid),
	OF(grtrace_kfd_record, COUNT, gpu_id), OF(grtrace_kfd_record, ADDRESS, address),
	{ 0 },
};

const struct grtrace_column grtrace_kfd_total_columns[] = {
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

static struct grtrace_cell of_kernel(const void *row, int which)
{
	const struct grtrace_kernel_tally *tally = ((const struct grtrace_dispatches *)row)->tally;

	switch (which) {
	case NAME:
		return grtrace_cell_text(tally->name);
	case DISPATCHES:
		return dispatch_count(tally->dispatches, tally->more_dispatches);
	case MORE:
		return grtrace_cell_count(tally->more_dispatches);
	case GRID:
		return grtrace_cell_sizes(tally->grid);
	case WORKGROUP:
		return grtrace_cell_sizes(tally->workgroup);
	case VARY:
		return tally->grid[0] ? grtrace_cell_count(tally->sizes_vary) : GRTRACE_NO_CELL;
	case LATENCIES:
		return grtrace_cell_count(tally->nr_latencies);
	default:
		if (!tally->nr_latencies)
			return GRTRACE_NO_CELL;
		return grtrace_cell_duration(which == MEAN ?
						     tally->latency_sum_ns / tally->nr_latencies :
						     tally->latency_max_ns);
	}
}

const struct grtrace_column grtrace_dispatch_columns[] = {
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
