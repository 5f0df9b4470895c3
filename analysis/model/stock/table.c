// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/capacity.h"
#include "common/log.h"
#include "grtrace_engine.h"

#define MAX_ID UINT16_MAX
#define CONTEXT_PROBES 8

struct stock_block {
	struct stock_block *next;
	int64_t memory[];
};

struct stock_driver_state {
	struct stock_driver_state *next;
	const struct stock_family *family;
	int64_t memory[];
};

void *stock_allocate(struct grtrace_stock *stock, size_t size)
{
	struct stock_block *block = calloc(1, sizeof(*block) + size);

	if (!block) {
		stock->err = stock->err ? stock->err : grtrace_fail_memory();
		return NULL;
	}
	block->next = stock->blocks;
	stock->blocks = block;
	return block->memory;
}

void stock_free_blocks(struct grtrace_stock *stock)
{
	for (struct stock_block *block = stock->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
}

void *stock_driver_state(struct grtrace_stock *stock, const struct stock_family *family,
			 size_t size)
{
	struct stock_driver_state **link = &stock->driver_states;

	while (*link && (*link)->family != family)
		link = &(*link)->next;
	if (!*link && (*link = stock_allocate(stock, sizeof(**link) + size)))
		(*link)->family = family;
	return *link ? (*link)->memory : NULL;
}

static void check_limit(struct grtrace_stock *stock, enum grtrace_capacity what, size_t count)
{
	if (!stock->err)
		stock->err = grtrace_capacity_check(what, count);
}

static struct stock_name *add_name(struct grtrace_stock *stock, const char *text, size_t len)
{
	struct stock_name *name = stock->nr_ids < MAX_ID ? stock_allocate(stock, sizeof(*name)) :
							   NULL;

	if (!name)
		return NULL;
	check_limit(stock, GRTRACE_CAPACITY_RINGS, ++stock->nr_names);
	memcpy(name->text, text, len);
	name->id = ++stock->nr_ids;
	name->engine = grtrace_engine_from_ring(name->text);
	name->is_address = len == 16 && strspn(name->text, "0123456789abcdef") == len;
	return name;
}

void stock_name_set_alias(struct stock_name *address, struct stock_name *name)
{
	if (address->alias)
		address->alias->nr_addresses--;
	address->alias = name;
	name->nr_addresses++;
}

uint32_t stock_name_hash(const char *text)
{
	uint32_t hash = 0;

	for (size_t i = 0; text[i] && i < GRTRACE_RING_LEN - 1; i++)
		hash = hash * 31 + (unsigned char)text[i];
	return hash;
}

struct stock_name *stock_name_of(struct grtrace_stock *stock, const char *text)
{
	struct stock_name *name = stock->last_name, **bucket;
	size_t len;

	if (name && !strcmp(name->text, text))
		return name->alias ? name->alias : name;
	len = strnlen(text, sizeof(name->text) - 1);
	bucket = &stock->names[stock_name_hash(text) % STOCK_NAME_BUCKETS];
	for (name = *bucket; name && (name->text[len] || memcmp(name->text, text, len) != 0);)
		name = name->next;
	if (!name) {
		name = len ? add_name(stock, text, len) : NULL;
		if (!name)
			return NULL;
		name->next = *bucket;
		*bucket = name;
	}
	stock->last_name = name;
	return name->alias ? name->alias : name;
}

static struct stock_ring *add_ring(struct grtrace_stock *stock, struct stock_name *name,
				   struct stock_ring **list)
{
	struct stock_ring *ring = stock->nr_ids < MAX_ID ? stock_allocate(stock, sizeof(*ring)) :
							   NULL;

	if (!ring)
		return NULL;
	ring->name = name;
	ring->id = ++stock->nr_ids;
	ring->last_end_ns = ring->doubt_ns = ring->passed_on_ns = GRTRACE_UNKNOWN;
	TAILQ_INIT(&ring->committed);
	TAILQ_INIT(&ring->passed);
	ring->next = *list;
	*list = ring;
	return ring;
}

struct stock_ring *stock_ring_new(struct grtrace_stock *stock, struct stock_name *name)
{
	return add_ring(stock, name, &name->rings);
}

struct stock_ring *stock_ring_prove(struct grtrace_stock *stock, struct stock_ring *pool)
{
	struct stock_ring *ring = add_ring(stock, pool->name, &pool->proven);

	if (ring)
		ring->pool = pool;
	return ring;
}

struct stock_ring *stock_ring_of(struct grtrace_stock *stock, struct stock_name *name,
				 const char *device)
{
	struct stock_ring *ring;
	size_t nr_devices = 0;

	if (!name)
		return NULL;
	if (!device && name->rings)
		return name->rings->next ? NULL : name->rings;
	for (ring = name->rings; ring; ring = ring->next) {
		if (!strncmp(ring->device, device, sizeof(ring->device) - 1))
			return ring;
		nr_devices += !!ring->device[0];
	}
	check_limit(stock, GRTRACE_CAPACITY_DEVICES, nr_devices + 1);
	/* A ring that was made without a device turns out to be this one. */
	ring = name->rings && !name->rings->device[0] ? name->rings : stock_ring_new(stock, name);
	if (ring && device)
		snprintf(ring->device, sizeof(ring->device), "%s", device);
	return ring;
}

static struct stock_context *context_place(struct grtrace_stock *stock, uint64_t tag, int probe)
{
	return &stock->contexts[(stock_bucket(tag, 0) + probe) % STOCK_CONTEXTS];
}

struct stock_context *stock_context_find(struct grtrace_stock *stock, uint64_t tag)
{
	for (int probe = 0; probe < CONTEXT_PROBES; probe++) {
		struct stock_context *context = context_place(stock, tag, probe);

		if (!context->used || context->tag == tag)
			return context->used ? context : NULL;
	}
	return NULL;
}

struct stock_context *stock_context_of(struct grtrace_stock *stock, uint64_t tag)
{
	struct stock_context *context = stock_context_find(stock, tag);

	if (!context) {
		context = context_place(stock, tag, 0);
		for (int probe = 1; probe < CONTEXT_PROBES; probe++) {
			if (context_place(stock, tag, probe)->used < context->used)
				context = context_place(stock, tag, probe);
		}
		*context = (struct stock_context){ .tag = tag };
	}
	context->used = stock->serial + 1;
	return context;
}

/* Each CPU has an idle task of its own, though all have the id 0. */
struct stock_thread *stock_thread_find(struct grtrace_stock *stock)
{
	int64_t tid = stock->event->tid > 0 ? stock->event->tid : -2 - (int64_t)stock->event->cpu;
	struct stock_thread *thread = &stock->threads[(uint64_t)tid % STOCK_THREADS];

	if (thread->tid != tid)
		*thread = (struct stock_thread){ .tid = tid };
	/* The events that the thread's notes were for may have been lost. */
	if (thread->losses != stock->span.losses) {
		thread->losses = stock->span.losses;
		thread->ran = thread->done = 0;
		thread->nr_armed = 0;
		thread->running.job = NULL;
		thread->signal.fresh = false;
	}
	stock->thread = thread;
	return thread;
}

struct stock_job *stock_running(struct grtrace_stock *stock)
{
	struct stock_job *job = stock_deref(stock_thread(stock)->running);

	return job && !job->held ? job : NULL;
}
