// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/stock.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "analysis/model/stock/emit.h"
#include "analysis/model/stock/job_table.h"
#include "analysis/read/schema.h"
#include "common/log.h"
#include "common/progress.h"

/* How many finished jobs are held back. Later events may name them, or show them to be ours. */
#define MAX_HELD 256
/* A job that is overdue is given up once this many more have come. */
#define PATIENCE 8192

int grtrace_stock_open(struct grtrace_stock **made, grtrace_event_fn fn, void *data)
{
	struct grtrace_stock *stock = calloc(1, sizeof(*stock));

	*made = stock;
	if (!stock)
		return grtrace_fail_memory();
	stock->findings.inputs = 1;
	stock->fn = fn;
	stock->data = data;
	stock->stray_ns = stock->number = stock->attributed = GRTRACE_UNKNOWN;
	stock->nr_ids = STOCK_NO_RING_ID;
	stock->out = (struct grtrace_event){ .from_stock = true,
					     .cpu = GRTRACE_UNKNOWN,
					     .tid = GRTRACE_UNKNOWN };
	TAILQ_INIT(&stock->in_flight);
	TAILQ_INIT(&stock->held);
	TAILQ_INIT(&stock->spare);
	grtrace_progress_begin();
	return 0;
}

void grtrace_stock_attribute(struct grtrace_stock *stock, grtrace_stock_record_fn fn, void *data)
{
	stock->record_fn = fn;
	stock->record_data = data;
}

static void give_up_overdue(struct grtrace_stock *stock)
{
	struct stock_job *job = TAILQ_FIRST(&stock->in_flight), *next;

	for (; job && job->serial + PATIENCE < stock->serial; job = next) {
		next = TAILQ_NEXT(job, age);
		if (stock_is_overdue(stock, job))
			stock_emit(stock, job);
	}
}

/* A trace with no ends at all may be of any length, since a job given up there never comes again. */
static void limit_in_flight(struct grtrace_stock *stock)
{
	if (stock->nr_in_flight > GRTRACE_STOCK_JOBS_MAX) {
		stock->nr_given_up++;
		stock_emit(stock, TAILQ_FIRST(&stock->in_flight));
	}
	if (stock->nr_given_up && stock->nr_held && !stock->err)
		stock->err = grtrace_capacity_check(GRTRACE_CAPACITY_STOCK_JOBS,
						    GRTRACE_STOCK_JOBS_MAX + stock->nr_given_up);
}

static void add_stock(struct grtrace_stock *stock, const struct grtrace_event *event)
{
	enum grtrace_stock_kind kind = event->stock->kind;
	int64_t serial = stock->serial;

	stock->findings.events++;
	if (kind == GRTRACE_STOCK_DAMAGED || !event->stock->schema->handle) {
		stock->findings.damaged_events += kind == GRTRACE_STOCK_DAMAGED;
		return;
	}
	stock->findings.in_ticks |= event->in_ticks;
	stock->event = event;
	stock->record = event->stock;
	stock->thread = NULL;
	stock->kinds |= 1U << kind;
	event->stock->schema->handle(stock);
	while (stock->nr_held > MAX_HELD)
		stock_emit(stock, TAILQ_FIRST(&stock->held));
	limit_in_flight(stock);
	if (serial / PATIENCE != stock->serial / PATIENCE)
		give_up_overdue(stock);
}

/* Our modules write from the same tracepoints, so their events come just before or after. */
static void add_native(struct grtrace_stock *stock, const struct grtrace_event *event)
{
	struct stock_key key = { event->field[GRTRACE_FIELD_CTX],
				 event->field[GRTRACE_FIELD_SEQNO] };
	struct stock_job *job = stock->kinds ? stock_find_key(stock, key) : NULL;
	struct stock_name *name;

	stock->has_native = true;
	*stock_native_key(stock, key) = key;
	if (job) {
		job->native = true;
		job->key = key;
	}
	if (!grtrace_events[event->type].has_names)
		return;
	name = stock_name_of(stock, event->names.ring);
	if (name)
		name->native = true;
}

int grtrace_stock_add(void *data, const struct grtrace_event *event)
{
	struct grtrace_stock *stock = data;
	struct grtrace_quality unused;

	if (event->name) {
		struct stock_cpu *cpu = stock_span_cpu(&stock->span, event->cpu);

		stock->number++;
		stock->now_ns = MIN(event->stamp_ns, INT64_MAX / 2);
		/* What was missing so far may have been in this buffer. */
		if (!cpu->seen)
			stock->has_gaps = stock->span.losses;
		if (!cpu->seen || cpu->lost)
			stock_span_begin_cpu(&stock->span, cpu, stock->now_ns);
		cpu->last_ns = stock->span.last_ns = stock->now_ns;
	}
	if (event->stock) {
		add_stock(stock, event);
		return stock->err;
	}
	if (event->type == GRTRACE_EVENT_LOST) {
		stock_span_lose(&stock->span, event->cpu);
		stock->has_gaps = true;
	}
	if (event->type <= GRTRACE_EVENT_COMPLETE)
		add_native(stock, event);
	if (event->type == GRTRACE_EVENT_MARK ||
	    (stock->kinds && event->type <= GRTRACE_EVENT_KFD)) {
		unused = (struct grtrace_quality){ 0 };
		grtrace_source_add(&stock->source, &unused, event);
	}
	return stock->err ? stock->err : stock->fn(stock->data, event);
}

int grtrace_stock_close(struct grtrace_stock *stock, int err)
{
	const struct grtrace_event last = { .type = GRTRACE_EVENT_FINDINGS,
					    .stamp_ns = stock->span.last_ns,
					    .findings = &stock->findings };

	grtrace_progress_end();
	if (err)
		stock->err = err;
	while (stock->nr_held)
		stock_emit(stock, TAILQ_FIRST(&stock->held));
	while (stock->nr_in_flight)
		stock_emit(stock, TAILQ_FIRST(&stock->in_flight));
	stock_span_finish(&stock->span, &stock->findings);
	err = stock->err;
	if (!err)
		err = stock->fn(stock->data, &last);
	stock_free_blocks(stock);
	free(stock);
	return err;
}
