// SPDX-License-Identifier: GPL-2.0
/*
 * Engines that several rings share, in time slices that the kernel cannot see.
 *
 * An engine is crowded while one ring with work may be taking time from another. Work counts from
 * its commit, since the driver may start it at any moment after that. The engine keeps the last
 * moment at which it was crowded, and a job that began before then has not had it to itself.
 *
 * An engine's lock comes after a ring's. Rings that name no shared engine take none.
 */
#include <linux/jhash.h>
#include <linux/string.h>

#include "core.h"

#define NR_ENGINES 256

/* A machine has a few for each GPU, so a place is never given back. */
static struct grtrace_shared_engine {
	atomic64_t key;
	raw_spinlock_t lock;
	unsigned int nr_working; /* rings */
	unsigned int nr_pinned; /* among those */
	/* Whether rings that can take time from each other have ever joined it. */
	bool has_ring, has_two_rings, has_unpinned;
	u64 crowded_ns;
} ____cacheline_aligned engines[NR_ENGINES];

void grtrace_sharing_init(void)
{
	size_t i;

	for (i = 0; i < NR_ENGINES; i++)
		raw_spin_lock_init(&engines[i].lock);
}

/* If the table is full, two engines get one place. That marks more jobs as shared, never fewer. */
static struct grtrace_shared_engine *find_engine(const struct grtrace_ring_info *info)
{
	u32 device = jhash(info->device, strnlen(info->device, sizeof(info->device)), 0);
	u32 name = jhash(info->shared_engine,
			 strnlen(info->shared_engine, sizeof(info->shared_engine)), device);
	s64 key = (u64)device << 32 | name | 1;
	unsigned int i;

	for (i = 0; i < NR_ENGINES; i++) {
		struct grtrace_shared_engine *engine = &engines[(name + i) % NR_ENGINES];
		s64 found = atomic64_cmpxchg(&engine->key, 0, key);

		if (!found || found == key)
			return engine;
	}
	return &engines[name % NR_ENGINES];
}

static bool is_crowded(const struct grtrace_shared_engine *engine)
{
	return engine->nr_working > 1 && engine->nr_working > engine->nr_pinned;
}

/* The caller holds the ring's lock, here and in all that follow. The ring has an engine. */
void grtrace_sharing_set_working(struct grtrace_ring *ring, bool working, u64 now_ns)
{
	struct grtrace_shared_engine *engine = ring->engine;
	int change = working ? 1 : -1;

	raw_spin_lock(&engine->lock);
	if (is_crowded(engine))
		engine->crowded_ns = max(engine->crowded_ns, now_ns);
	engine->nr_working += change;
	if (ring->info.pinned)
		engine->nr_pinned += change;
	raw_spin_unlock(&engine->lock);
}

/* For a ring that has no engine yet, and may have work. */
void grtrace_sharing_join(struct grtrace_ring *ring, const struct grtrace_ring_info *info)
{
	struct grtrace_shared_engine *engine = find_engine(info);

	raw_spin_lock(&engine->lock);
	engine->has_two_rings = engine->has_ring;
	engine->has_ring = true;
	engine->has_unpinned |= !info->pinned;
	raw_spin_unlock(&engine->lock);
	ring->engine = engine;
	ring->info.pinned = info->pinned;
	if (!list_empty(&ring->committed))
		grtrace_sharing_set_working(ring, true, grtrace_now_ns());
}

/* A job of the ring, which was not counted as its work, has been on the engine until @now_ns. */
void grtrace_sharing_note_unseen(struct grtrace_ring *ring, u64 now_ns)
{
	struct grtrace_shared_engine *engine = ring->engine;

	raw_spin_lock(&engine->lock);
	if (engine->nr_working > (list_empty(&ring->committed) ? 0 : 1) &&
	    (!ring->info.pinned || engine->nr_working > engine->nr_pinned))
		engine->crowded_ns = max(engine->crowded_ns, now_ns);
	raw_spin_unlock(&engine->lock);
}

/* The last moment, up to @now_ns, at which the ring's engine was crowded; or 0. */
u64 grtrace_sharing_crowded_ns(const struct grtrace_ring *ring, u64 now_ns)
{
	struct grtrace_shared_engine *engine = ring->engine;
	const struct grtrace_adapter *adapter = READ_ONCE(ring->adapter);
	u64 crowded_ns;

	raw_spin_lock(&engine->lock);
	crowded_ns = is_crowded(engine) ? now_ns : engine->crowded_ns;
	/* The jobs for which the table had no room may be on any of its rings. */
	if (adapter && READ_ONCE(adapter->overflowed) && engine->has_two_rings &&
	    engine->has_unpinned)
		crowded_ns = now_ns;
	raw_spin_unlock(&engine->lock);
	return crowded_ns;
}
