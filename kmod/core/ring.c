// SPDX-License-Identifier: GPL-2.0
/*
 * The rings that jobs refer to. Some drivers make a scheduler for every queue and nothing tells
 * us when one goes, so this is a cache: a ring with no job gives way to a new one, and its id is
 * used again. Readers learn what an id means from the latest event that has names.
 */
#include <linux/jiffies.h>
#include <linux/string.h>

#include "core.h"
#include "grtrace_engine.h"

#define SET_BITS 7
#define NR_WAYS (GRTRACE_NR_RINGS >> SET_BITS)

static struct ring_set {
	raw_spinlock_t lock;
	struct grtrace_ring rings[NR_WAYS];
} sets[1 << SET_BITS];

/* A place gets its id when it is first used, so that ids are small. 0 stands for no ring. */
static struct grtrace_ring *by_id[GRTRACE_NR_RINGS + 1];
static atomic_t last_id;

void grtrace_rings_init(void)
{
	size_t set, way;

	for (set = 0; set < ARRAY_SIZE(sets); set++) {
		raw_spin_lock_init(&sets[set].lock);
		for (way = 0; way < NR_WAYS; way++) {
			struct grtrace_ring *ring = &sets[set].rings[way];

			raw_spin_lock_init(&ring->lock);
			INIT_LIST_HEAD(&ring->committed);
		}
	}
}

/* A scheduler's memory may be reused for another, so the names must match as well. */
static bool is_ring(const struct grtrace_ring *ring, const struct grtrace_adapter *adapter,
		    const struct grtrace_ring_info *info)
{
	return ring->info.id == info->id && ring->generation &&
	       (ring->adapter == adapter || !ring->adapter) &&
	       !strcmp(ring->info.name, info->name) && !strcmp(ring->info.device, info->device);
}

static struct grtrace_ring *least_used(struct ring_set *set)
{
	struct grtrace_ring *ring, *oldest = NULL;

	for (ring = set->rings; ring < set->rings + NR_WAYS; ring++) {
		if (atomic_read(&ring->users))
			continue;
		if (!ring->generation)
			return ring;
		if (!oldest || time_before(ring->last_used, oldest->last_used))
			oldest = ring;
	}
	return oldest;
}

static void disown(struct grtrace_ring *ring)
{
	WRITE_ONCE(ring->adapter, NULL);
	/* Whatever is on it before we look again may still be running then. */
	ring->unseen_ahead = true;
	ring->has_ctx = false;
}

static struct grtrace_ring *add_ring(struct ring_set *set, const struct grtrace_adapter *adapter,
				     const struct grtrace_ring_info *info)
{
	struct grtrace_ring *ring;

	do {
		ring = least_used(set);
		if (!ring)
			return NULL;
	} while (!grtrace_place_take_over(&ring->users, &ring->generation));
	disown(ring);
	ring->info = *info;
	ring->engine = NULL;
	ring->inexact = adapter->misses_ends || info->time_sliced;
	ring->device_size = strnlen(info->device, sizeof(info->device) - 1) + 1;
	ring->name_size = strnlen(info->name, sizeof(info->name) - 1) + 1;
	if (info->engine == GRTRACE_ENGINE_UNKNOWN || info->engine > GRTRACE_ENGINE_FIRMWARE)
		ring->info.engine = grtrace_engine_from_ring(info->name);
	ring->observed_from_ns = grtrace_adapters_observed_at(ring->generation);
	memset(ring->decisions, 0, sizeof(ring->decisions));
	memset(&ring->tally, 0, sizeof(ring->tally));
	memset(&ring->last_window, 0, sizeof(ring->last_window));
	grtrace_window_open(ring, 0);
	if (!ring->id) {
		ring->id = atomic_inc_return(&last_id);
		/* Whoever finds it there takes the set's lock before looking at it. */
		WRITE_ONCE(by_id[ring->id], ring);
	}
	grtrace_place_reopen(&ring->users);
	return ring;
}

static struct grtrace_ring *find_or_add(struct ring_set *set, struct grtrace_adapter *adapter,
					const struct grtrace_ring_info *info)
{
	struct grtrace_ring *ring = set->rings;

	while (ring < set->rings + NR_WAYS && !is_ring(ring, adapter, info))
		ring++;
	if (ring == set->rings + NR_WAYS)
		ring = add_ring(set, adapter, info);
	if (!ring)
		return NULL;
	WRITE_ONCE(ring->adapter, adapter);
	/* An adapter may learn only from a later job that the ring shares an engine. */
	if (info->shared_engine[0] && !ring->engine) {
		raw_spin_lock(&ring->lock);
		grtrace_sharing_join(ring, info);
		raw_spin_unlock(&ring->lock);
	}
	return ring;
}

/* Returns NULL if there is no room. */
struct grtrace_ring *grtrace_ring_get(struct grtrace_adapter *adapter, const void *queue)
{
	struct grtrace_ring_info info = {};
	struct grtrace_ring *ring;
	struct ring_set *set;
	unsigned long flags;

	adapter->describe(queue, &info);
	set = &sets[hash_64(info.id, SET_BITS)];
	raw_spin_lock_irqsave(&set->lock, flags);
	ring = find_or_add(set, adapter, &info);
	if (ring) {
		atomic_inc(&ring->users);
		WRITE_ONCE(ring->last_used, jiffies);
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return ring;
}

/* Returns 0 if @queue is NULL or there is no room. */
u16 grtrace_ring_id(struct grtrace_adapter *adapter, const void *queue)
{
	struct grtrace_ring *ring = queue ? grtrace_ring_get(adapter, queue) : NULL;

	if (!ring)
		return 0;
	grtrace_place_put(&ring->users);
	return ring->id;
}

static struct ring_set *set_of(const struct grtrace_ring *ring)
{
	return &sets[((const char *)ring - (const char *)sets) / sizeof(*sets)];
}

/*
 * Calls @visit with the ring locked and its tally brought up to @now_ns. Returns false if no ring
 * has had this id. For use in a task.
 */
bool grtrace_ring_visit(unsigned int id, grtrace_ring_visitor visit, void *data)
{
	struct grtrace_ring *ring = READ_ONCE(by_id[id]);
	u64 now_ns;

	if (!ring)
		return false;
	raw_spin_lock_irq(&set_of(ring)->lock);
	raw_spin_lock(&ring->lock);
	now_ns = grtrace_now_ns();
	grtrace_stats_catch_up(ring, NULL, now_ns);
	visit(ring, now_ns, data);
	raw_spin_unlock(&ring->lock);
	raw_spin_unlock_irq(&set_of(ring)->lock);
	return true;
}

/* The adapter is detached and has no jobs left. Its rings keep their ids and statistics. */
void grtrace_rings_forget(struct grtrace_adapter *adapter)
{
	struct grtrace_ring *ring;
	struct ring_set *set;

	for (set = sets; set < sets + ARRAY_SIZE(sets); set++) {
		raw_spin_lock_irq(&set->lock);
		for (ring = set->rings; ring < set->rings + NR_WAYS; ring++) {
			if (ring->adapter == adapter)
				disown(ring);
		}
		raw_spin_unlock_irq(&set->lock);
	}
}
