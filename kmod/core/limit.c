// SPDX-License-Identifier: GPL-2.0
/*
 * A limit on events a second, with no lock.
 *
 * Time is counted in tokens: a clock that gains the rate each second, steadily or in one step.
 * Tokens may be spent up to the capacity ahead of that clock. Each CPU draws a batch at a time,
 * so the shared count is written a bounded number of times a second, however many jobs there are,
 * and only read once it has run out.
 *
 * Callers have interrupts off.
 */
#include <linux/cpumask.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/time64.h>

#include "settings.h"

/* All CPUs together hold no more than this part of a limit. */
#define BATCH_PART 32

struct purse {
	s64 tokens; /* below zero for a debt */
	u64 until_ns;
	u32 serial;
};

enum policy {
	FAIR, /* takes what is there */
	SPARE, /* leaves half of the capacity for jobs, which need several tokens at once */
	FORCED, /* is never refused */
};

static DEFINE_PER_CPU(struct purse, purses[GRTRACE_NR_LIMITS]);

/* Two for each use, as hooks may still draw on a limit while the next is being set. */
static struct {
	atomic64_t tokens;
} ____cacheline_aligned spending[GRTRACE_NR_LIMITS][2];

static atomic64_t *spent_of(const struct grtrace_limit *limit)
{
	return &spending[limit->use][limit->serial % 2].tokens;
}

/* A limit that stays the same keeps what it has spent. */
void grtrace_limit_set(struct grtrace_limit *limit, enum grtrace_limit_use use, u32 rate,
		       u32 capacity, bool by_second)
{
	if (limit->rate == rate && limit->capacity == capacity && limit->by_second == by_second)
		return;
	limit->use = use;
	limit->rate = rate;
	limit->capacity = capacity;
	limit->by_second = by_second;
	limit->batch = min(rate, capacity) / (BATCH_PART * num_present_cpus());
	limit->serial++;
	atomic64_set(spent_of(limit), 0);
}

static struct purse *own_purse(const struct grtrace_limit *limit)
{
	struct purse *purse = this_cpu_ptr(&purses[limit->use]);

	if (purse->serial != limit->serial)
		*purse = (struct purse){ .serial = limit->serial };
	return purse;
}

/* Draws at least @need tokens, or none. */
static bool draw(const struct grtrace_limit *limit, struct purse *purse, s64 need,
		 enum policy policy, u64 now_ns)
{
	s64 clock, from, left, drawn, spent = atomic64_read(spent_of(limit));
	u32 part_ns;

	clock = div_u64_rem(now_ns, NSEC_PER_SEC, &part_ns) * limit->rate;
	if (!limit->by_second)
		clock += div_u64((u64)part_ns * limit->rate, NSEC_PER_SEC);
	do {
		from = max(spent, clock);
		left = clock + limit->capacity - from;
		/* A job that is larger than the capacity gets all of it, and owes the rest. */
		if (policy == FAIR && left < min_t(s64, need, limit->capacity))
			return false;
		if (policy == SPARE && left - need < limit->capacity / 2)
			return false;
		/* The token deficit is capped at one burst, or one odd job could drop all later
		 * ones. */
		if (policy == FORCED && left <= -(s64)limit->capacity) {
			drawn = need;
			break;
		}
		drawn = max(need, min_t(s64, left, limit->batch));
	} while (!atomic64_try_cmpxchg(spent_of(limit), &spent, from + drawn));
	purse->tokens += drawn;
	purse->until_ns = limit->by_second ? now_ns - part_ns + NSEC_PER_SEC : U64_MAX;
	return true;
}

static bool take(const struct grtrace_limit *limit, unsigned int events, enum policy policy,
		 u64 now_ns)
{
	struct purse *purse = own_purse(limit);

	if (now_ns >= purse->until_ns && purse->tokens > 0)
		purse->tokens = 0;
	if (purse->tokens < events && !draw(limit, purse, events - purse->tokens, policy, now_ns))
		return false;
	purse->tokens -= events;
	return true;
}

bool grtrace_limit_take(const struct grtrace_limit *limit, unsigned int events, u64 now_ns)
{
	return !limit->rate || take(limit, events, FAIR, now_ns);
}

/* For events that are no part of a job, and could come in any number. */
bool grtrace_limit_take_spare(const struct grtrace_limit *limit, unsigned int events)
{
	return !limit->rate || take(limit, events, SPARE, grtrace_now_ns());
}

/* For events that must be written, as the rest of their job is. Later jobs pay for them. */
void grtrace_limit_charge(const struct grtrace_limit *limit, unsigned int events)
{
	struct purse *purse;

	if (!limit->rate)
		return;
	purse = own_purse(limit);
	purse->tokens -= events;
	if (-purse->tokens > limit->batch)
		draw(limit, purse, -purse->tokens, FORCED, grtrace_now_ns());
}
