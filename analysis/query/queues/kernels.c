// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/queues/kernels.h"

#include <math.h>
#include <stdio.h>

#include "analysis/query/records/spans.h"

/* clang-format off */
enum {
	PID, AGENT, QUEUE, FROM_AGENT, TO_AGENT, NAME, COUNT, TOTAL, MEAN, LEAST, MOST, EVICTED,
	EVICTED_NS, NR_OF_WORK,
	COUNTER = NR_OF_WORK, VALUES, SUM, VALUE_MEAN, VALUE_LEAST, VALUE_MOST,
	DISPATCH, BEGIN, END, DURATION, OFF, RUNNING,
};
/* clang-format on */

static struct grtrace_cell work_cell(const struct grtrace_work *work, int which)
{
	const int64_t numbers[NR_OF_WORK] = {
		[PID] = work->key.pid,
		[AGENT] = work->key.agent,
		[QUEUE] = work->key.queue,
		[FROM_AGENT] = work->key.from_agent,
		[TO_AGENT] = work->key.to_agent,
		[COUNT] = work->count,
		[TOTAL] = work->total_ns,
		[MEAN] = work->timed ? work->total_ns / work->timed : GRTRACE_UNKNOWN,
		[LEAST] = work->min_ns,
		[MOST] = work->max_ns,
		[EVICTED] = work->evicted,
		[EVICTED_NS] = work->evicted_ns,
	};

	if (which == NAME)
		return grtrace_cell_text(work->name);
	return grtrace_cell_number(which <= COUNT || which == EVICTED ? GRTRACE_CELL_COUNT :
									GRTRACE_CELL_DURATION,
				   numbers[which]);
}

static struct grtrace_cell of_work(const void *row, int which)
{
	return work_cell(*(const struct grtrace_work *const *)row, which);
}

/* The text lasts until the next call. */
static struct grtrace_cell decimal(double value)
{
	static struct grtrace_label label;

	label = grtrace_counter_label(value);
	return (struct grtrace_cell){ .type = isfinite(value) ? GRTRACE_CELL_DECIMAL :
								GRTRACE_CELL_EMPTY,
				      .text = label.text };
}

static struct grtrace_cell of_counter(const void *row, int which)
{
	const struct grtrace_counter_sum *sum = row;

	switch (which) {
	case COUNTER:
		return grtrace_cell_text(sum->name);
	case VALUES:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, sum->count);
	case SUM:
		return decimal(sum->sum);
	case VALUE_MEAN:
		return decimal(sum->sum / (double)sum->count);
	case VALUE_LEAST:
	case VALUE_MOST:
		return decimal(which == VALUE_LEAST ? sum->min : sum->max);
	default:
		return work_cell(sum->kernel, which);
	}
}

static struct grtrace_cell of_run(const void *row, int which)
{
	const struct grtrace_evicted_run *run = row;

	switch (which) {
	case DISPATCH:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, run->dispatch);
	case BEGIN:
	case END:
		return grtrace_cell_number(GRTRACE_CELL_TIME,
					   which == BEGIN ? run->begin_ns : run->end_ns);
	case DURATION:
	case OFF:
		return grtrace_cell_number(GRTRACE_CELL_DURATION,
					   which == OFF ? run->evicted_ns : run->duration_ns);
	case RUNNING:
		return grtrace_cell_number(GRTRACE_CELL_DURATION,
					   run->duration_ns - run->evicted_ns);
	default:
		return work_cell(run->kernel, which);
	}
}

/* clang-format off */
#define KERNEL(of) \
	{ "pid", of, PID }, { "agent", of, AGENT }, { "queue", of, QUEUE }, { "kernel", of, NAME }
#define DURATIONS \
	{ "total_ns", of_work, TOTAL }, { "mean_ns", of_work, MEAN }, \
	{ "min_ns", of_work, LEAST }, { "max_ns", of_work, MOST }

static const struct grtrace_column kernel_columns[] = {
	KERNEL(of_work), { "dispatches", of_work, COUNT }, DURATIONS,
	{ "evicted", of_work, EVICTED }, { "evicted_ns", of_work, EVICTED_NS },
	{ 0 },
};

static const struct grtrace_column counter_columns[] = {
	KERNEL(of_counter), { "counter", of_counter, COUNTER },
	{ "dispatches", of_counter, VALUES }, { "sum", of_counter, SUM },
	{ "mean", of_counter, VALUE_MEAN }, { "min", of_counter, VALUE_LEAST },
	{ "max", of_counter, VALUE_MOST },
	{ 0 },
};

static const struct grtrace_column copy_columns[] = {
	{ "pid", of_work, PID }, { "direction", of_work, NAME }, { "agent", of_work, AGENT },
	{ "from_agent", of_work, FROM_AGENT }, { "to_agent", of_work, TO_AGENT },
	{ "copies", of_work, COUNT }, DURATIONS,
	{ 0 },
};

static const struct grtrace_column run_columns[] = {
	KERNEL(of_run), { "dispatch", of_run, DISPATCH }, { "begin_ns", of_run, BEGIN },
	{ "end_ns", of_run, END }, { "duration_ns", of_run, DURATION },
	{ "evicted_ns", of_run, OFF }, { "running_ns", of_run, RUNNING },
	{ 0 },
};
/* clang-format on */

struct grtrace_table grtrace_kernels_table(const struct grtrace_kernels *kernels)
{
	return (struct grtrace_table){ kernel_columns, kernels->kernels, sizeof(void *),
				       kernels->nr_kernels };
}

struct grtrace_table grtrace_counters_table(const struct grtrace_kernels *kernels)
{
	return (struct grtrace_table){ counter_columns, kernels->counters,
				       sizeof(*kernels->counters), kernels->nr_counters };
}

struct grtrace_table grtrace_copies_table(const struct grtrace_kernels *kernels)
{
	return (struct grtrace_table){ copy_columns, kernels->copies, sizeof(void *),
				       kernels->nr_copies };
}

struct grtrace_table grtrace_evicted_kernels_table(const struct grtrace_kernels *kernels)
{
	return (struct grtrace_table){ run_columns, kernels->evicted, sizeof(*kernels->evicted),
				       kernels->nr_evicted };
}
