// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/samples.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/read/stock/stock.h"
#include "common/macros.h"

#define MEMORY (4 << 20)
/* The kernel's KSYM_NAME_LEN. */
#define NAME_MAX_LEN 512

static int longer_first(const void *left, const void *right)
{
	const struct grtrace_trace_sample *a = left, *b = right;

	return GRTRACE_COMPARE(b->is_call ? b->value : 0, a->is_call ? a->value : 0);
}

static int add(struct grtrace_samples *samples, const struct grtrace_event *event, const char *name,
	       int64_t value)
{
	size_t len = strnlen(name, NAME_MAX_LEN),
	       size = sizeof(struct grtrace_trace_sample) + len + 1;
	int64_t stamp_ns = grtrace_event_start_ns(event);
	struct grtrace_trace_sample *sample;

	if (!samples->spill)
		samples->spill =
			grtrace_spill_new(MEMORY, sizeof(*sample) + NAME_MAX_LEN + 1, longer_first);
	sample = samples->spill ? grtrace_spill_add(samples->spill, stamp_ns, size) : NULL;
	if (!sample)
		return -ENOMEM;
	memset(sample, 0, size);
	sample->input = samples->input;
	sample->value = value;
	sample->is_call = event->call;
	sample->tid = event->tid;
	sample->tgid = event->tgid;
	snprintf(sample->comm, sizeof(sample->comm), "%s", event->thread_name(event));
	memcpy(sample->name, name, len);
	return 0;
}

int grtrace_samples_add(struct grtrace_samples *samples, const struct grtrace_event *event)
{
	const struct grtrace_stock_record *stock = event->stock;
	int err = 0;

	if (event->call && !event->untimed && event->call->duration_ns != GRTRACE_UNKNOWN)
		return add(samples, event, event->call->function, event->call->duration_ns);
	if (!stock || stock->kind == GRTRACE_STOCK_DAMAGED)
		return 0;
	for (const struct grtrace_stock_field *field = stock->schema->fields;
	     !err && field && field->name; field++) {
		if (field->counter && stock->slots & 1U << field->slot && stock->value[field->slot])
			err = add(samples, event, field->counter,
				  (int64_t)stock->value[field->slot]);
	}
	return err;
}

int grtrace_samples_walk(struct grtrace_samples *samples, grtrace_record_fn fn, void *data)
{
	return samples->spill ? grtrace_spill_walk(samples->spill, fn, data) : 0;
}

void grtrace_samples_free(struct grtrace_samples *samples)
{
	grtrace_spill_free(samples->spill);
}
