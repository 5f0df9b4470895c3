// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/jobs/rings.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/model/capacity.h"
#include "analysis/read/event.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

struct grtrace_ring_node {
	struct grtrace_ring ring;
	UT_hash_handle hh;
};

#define KEY_SIZE offsetof(struct grtrace_ring, engine)

/* Finds the table's entry for @ring, or makes it. */
static int enter(struct grtrace_ring_node **table, const struct grtrace_ring *ring,
		 enum grtrace_capacity limit, struct grtrace_ring_node **found)
{
	HASH_FIND(hh, *table, ring, KEY_SIZE, *found);
	if (*found)
		return 0;
	*found = grtrace_hash_add(*table, ring, ring, KEY_SIZE);
	if (!*found) {
		grtrace_fail_memory();
		return -ENOMEM;
	}
	(*found)->ring = *ring;
	return grtrace_capacity_check(limit, HASH_COUNT(*table));
}

/*
 * xe names each queue for its class of engine, with a number. All of nouveau's channels share the
 * GPU. Other drivers give the queues of one engine one name, which makes them one ring here.
 */
static const char *hardware_of(const char *ring)
{
	static const struct {
		const char *stem, *hardware;
	} queues[] = {
		{ "rcs", "rcs" },     { "bcs", "bcs" },		  { "vcs", "vcs" },
		{ "vecs", "vecs" },   { "ccs", "ccs" },		  { "gsccs", "gsccs" },
		{ "channel", "gpu" }, { "nouveau_sched", "gpu" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		const char *number = ring + strnlen(ring, strlen(queues[i].stem));

		if (grtrace_starts(ring, queues[i].stem) && !number[strspn(number, "0123456789")])
			return queues[i].hardware;
	}
	return NULL;
}

static int describe_new(struct grtrace_rings *rings, struct grtrace_ring *ring)
{
	const char *hardware = hardware_of(ring->name);
	struct grtrace_ring_node *node;
	struct grtrace_ring key;
	int err;

	ring->index = ring->hardware = rings->count++;
	key = *ring;
	memset(key.name, 0, sizeof(key.name));
	err = enter(&rings->devices, &key, GRTRACE_CAPACITY_DEVICES, &node);
	if (err || !hardware)
		return err;
	snprintf(key.name, sizeof(key.name), "%s", hardware);
	err = enter(&rings->hardware, &key, GRTRACE_CAPACITY_RINGS, &node);
	if (err)
		return err;
	ring->hardware = node->ring.hardware;
	ring->time_sliced = ring->is_queue = true;
	return 0;
}

/* i915's names look like xe's, but each is an engine. Its stock events give a card's number. */
static bool is_i915(const struct grtrace_job *job)
{
	return job->from_stock ? grtrace_starts(job->ring->device, "card") :
				 grtrace_job_misses_waits(job);
}

int grtrace_rings_assign(struct grtrace_rings *rings, const struct grtrace_event *event,
			 struct grtrace_job *job)
{
	struct grtrace_ring ring = { .engine = event->field[GRTRACE_FIELD_ENGINE] };
	struct grtrace_ring_node *node = rings->latest;
	int err = 0;

	memcpy(ring.device, event->names.device, sizeof(ring.device));
	memcpy(ring.name, event->names.ring, sizeof(ring.name));
	if (!node || memcmp(&node->ring, &ring, KEY_SIZE) != 0)
		err = enter(&rings->rings, &ring, GRTRACE_CAPACITY_RINGS, &node);
	if (!err && HASH_COUNT(rings->rings) > rings->count)
		err = describe_new(rings, &node->ring);
	if (err)
		return err;
	rings->latest = node;
	job->ring = &node->ring;
	if (node->ring.is_queue && is_i915(job)) {
		node->ring.hardware = node->ring.index;
		node->ring.is_queue = false;
	}
	return 0;
}

void grtrace_rings_free(struct grtrace_rings *rings)
{
	GRTRACE_HASH_FREE(rings->rings);
	GRTRACE_HASH_FREE(rings->devices);
	GRTRACE_HASH_FREE(rings->hardware);
}
