// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/label.h"

#include <stdio.h>
#include <string.h>

#include "analysis/model/stock/pool.h"

/* Well within the limit on devices. Further rings share their name's row. */
#define MAX_LABELS 768

static bool take_label(struct grtrace_stock *stock, bool *labelled)
{
	if (!*labelled && stock->nr_labels < MAX_LABELS) {
		stock->nr_labels++;
		*labelled = true;
	}
	return *labelled;
}

static void note_shared_row(struct grtrace_stock *stock, const struct stock_ring *pool)
{
	memcpy(stock->findings.shared_ring, stock_real_name(pool->name)->text, GRTRACE_RING_LEN);
}

static void set_label(struct grtrace_stock *stock, const char *label)
{
	char *device = stock->out.names.device, *ring = stock->out.names.ring;
	size_t len = strlen(ring);

	if (!device[0]) {
		snprintf(device, GRTRACE_DEVICE_LEN, "%s", label);
		return;
	}
	if (len + strlen(label) + 2 > GRTRACE_RING_LEN)
		len = GRTRACE_RING_LEN - strlen(label) - 2;
	ring[len] = '@';
	strncpy(ring + len + 1, label, GRTRACE_RING_LEN - len - 2);
}

/* Linux 5.10 names a ring by the address of its name, so that two GPUs' rings have two pools. */
static bool has_namesake(const struct stock_ring *pool)
{
	return pool->name->alias && pool->name->alias->nr_addresses > 1;
}

static void label_ring(struct grtrace_stock *stock, struct stock_ring *ring)
{
	if (!ring->label[0] && ring->has_context)
		snprintf(ring->label, sizeof(ring->label), "hwctx-%u", ring->context);
	else if (!ring->label[0])
		snprintf(ring->label, sizeof(ring->label), "sched-%d", ++stock->nr_numbered);
	set_label(stock, ring->label);
}

static void label_proven(struct grtrace_stock *stock, struct stock_ring *ring)
{
	struct stock_ring *pool = ring->pool;
	bool several = pool->nr_proven + !ring->used > 1 || has_namesake(pool);

	/* A ring whose jobs were passed on before the second ring showed keeps its plain names. */
	if (!several || !(stock_serves_hardware(pool) || has_namesake(pool)) ||
	    (pool->plain != ring && !take_label(stock, &ring->labelled))) {
		if (!pool->plain)
			pool->plain = ring;
		if (several)
			note_shared_row(stock, pool);
		return;
	}
	if (ring->labelled)
		label_ring(stock, ring);
}

static void label_pooled(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct stock_ring *pool = job->ring;
	struct stock_group *group = &stock->groups[job->row];
	char label[STOCK_LABEL_LEN];

	if (pool->nr_proven > 1 && stock_serves_hardware(pool)) {
		set_label(stock, "unknown");
	} else if (has_namesake(pool) && take_label(stock, &pool->labelled)) {
		label_ring(stock, pool);
	} else if (pool->nr_proven || !pool->mixed) {
		return;
	} else if (pool->has_ids && stock_serves_hardware(pool) && job->row &&
		   take_label(stock, &group->labelled)) {
		if (!group->number)
			group->number = ++stock->nr_numbered;
		snprintf(label, sizeof(label), "sched-%d", group->number);
		set_label(stock, label);
	} else {
		note_shared_row(stock, pool);
	}
}

void stock_label(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct grtrace_event *event = &stock->out;
	const struct stock_name *name = stock_job_name(job);

	if (job->ring)
		memcpy(event->names.device, stock_device(job->ring), sizeof(event->names.device));
	else
		memset(event->names.device, 0, sizeof(event->names.device));
	if (name)
		memcpy(event->names.ring, name->text, sizeof(event->names.ring));
	else
		memset(event->names.ring, 0, sizeof(event->names.ring));
	if (job->ring && job->ring->pool)
		label_proven(stock, job->ring);
	else if (job->ring && job->family->scheduled)
		label_pooled(stock, job);
}
