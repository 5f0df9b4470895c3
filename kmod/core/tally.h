/* SPDX-License-Identifier: GPL-2.0 */
/* What is counted of the jobs of a ring, or of one process on it. The ring's lock guards both. */
#ifndef GRTRACE_TALLY_H
#define GRTRACE_TALLY_H

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* Latencies have four buckets to each power of two, from about 1 us to 137 s, and one each side. */
#define GRTRACE_BUCKET_LOW_BITS 10
#define GRTRACE_BUCKET_HIGH_BITS 37
#define GRTRACE_NR_BUCKETS (4 * (GRTRACE_BUCKET_HIGH_BITS - GRTRACE_BUCKET_LOW_BITS) + 2)

struct grtrace_tally {
	u64 depth;
	u64 depth_ns;
	u64 depth_wraps; /* of that sum: one in three weeks, with 10,000 jobs in flight */
	u64 depth_since_ns;
	u64 busy_ns;
	u64 busy_since_ns; /* 0 while idle */
	u64 busy_bound_ns; /* the last moment at which busy_ns gained only an upper bound, or 0 */
	u64 latency_bound_ns; /* the same for the latencies */
	u64 jobs;
	u64 failed;
	u64 latency_count;
	u64 latency_sum_ns;
	u64 latency_wraps;
	u64 latency_max_ns;
	u64 buckets[GRTRACE_NR_BUCKETS];
};

static inline unsigned int grtrace_bucket_of(u64 ns)
{
	unsigned int bit;

	if (!(ns >> GRTRACE_BUCKET_LOW_BITS))
		return 0;
	if (ns >> GRTRACE_BUCKET_HIGH_BITS)
		return GRTRACE_NR_BUCKETS - 1;
	bit = fls64(ns) - 1;
	return 1 + 4 * (bit - GRTRACE_BUCKET_LOW_BITS) + ((ns >> (bit - 2)) & 3);
}

static inline u64 grtrace_bucket_low_ns(unsigned int bucket)
{
	if (!bucket)
		return 0;
	if (bucket == GRTRACE_NR_BUCKETS)
		return S64_MAX;
	bucket--;
	return (4ULL + bucket % 4) << (GRTRACE_BUCKET_LOW_BITS - 2 + bucket / 4);
}

/* Times are taken before the lock is, so they may come a little out of order. */
static inline void grtrace_tally_add_depth(struct grtrace_tally *tally, int jobs, u64 now_ns)
{
	if (now_ns > tally->depth_since_ns) {
		u64 added_ns = tally->depth * (now_ns - tally->depth_since_ns);

		tally->depth_ns += added_ns;
		tally->depth_wraps += tally->depth_ns < added_ns;
		tally->depth_since_ns = now_ns;
	}
	tally->depth += jobs;
}

static inline void grtrace_tally_set_idle(struct grtrace_tally *tally, u64 now_ns)
{
	if (now_ns > tally->busy_since_ns)
		tally->busy_ns += now_ns - tally->busy_since_ns;
	tally->busy_since_ns = 0;
}

/* Adds the time since the last change, so that the tally can be read. */
static inline void grtrace_tally_catch_up(struct grtrace_tally *tally, u64 now_ns)
{
	grtrace_tally_add_depth(tally, 0, now_ns);
	if (tally->busy_since_ns && now_ns > tally->busy_since_ns) {
		grtrace_tally_set_idle(tally, now_ns);
		tally->busy_since_ns = now_ns;
	}
}

/* A negative latency is unknown. */
static inline void grtrace_tally_add_job(struct grtrace_tally *tally, s64 latency_ns, bool failed)
{
	tally->jobs++;
	tally->failed += failed;
	if (latency_ns < 0)
		return;
	tally->latency_count++;
	tally->latency_sum_ns += latency_ns;
	tally->latency_wraps += tally->latency_sum_ns < (u64)latency_ns;
	tally->latency_max_ns = max_t(u64, tally->latency_max_ns, latency_ns);
	tally->buckets[grtrace_bucket_of(latency_ns)]++;
}

#endif
