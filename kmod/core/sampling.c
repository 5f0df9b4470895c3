// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses a sample of the jobs.
 *
 * Adaptive mode measures the events that all jobs would write, and keeps the share that fits the
 * budget. The budget's token bucket covers the time until a new load has been measured.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "settings.h"

/* A little under the budget, so that the bucket fills again and leaves the choice to the hash. */
#define AIM_PPM 950000ULL

static DEFINE_PER_CPU(u64, offered);
static u32 adaptive_ppm __read_mostly = GRTRACE_PPM;

/* Under the settings' lock. */
static u64 last_offered, last_ns, demand;

u32 grtrace_sampling_ppm(const struct grtrace_settings *settings)
{
	u32 ppm = settings->sampling_rate * (GRTRACE_PPM / 100);

	if (settings->sampling_mode == GRTRACE_SAMPLING_THRESHOLD)
		return GRTRACE_PPM;
	return settings->budget.rate ? min(ppm, READ_ONCE(adaptive_ppm)) : ppm;
}

/* Consecutive keys must look unrelated, which a single multiplication does not achieve. */
static u32 scatter(struct grtrace_fence fence)
{
	u64 x = (fence.ctx * GOLDEN_RATIO_64 + fence.seqno) * GOLDEN_RATIO_64;

	x = (x ^ x >> 32) * GOLDEN_RATIO_64;
	return hash_64(x ^ x >> 29, 32);
}

/* Whether to keep a job that writes this many @events. Interrupts are off. */
bool grtrace_sampling_keeps(const struct grtrace_settings *settings, struct grtrace_fence fence,
			    unsigned int events, u64 now_ns)
{
	if (settings->budget.rate)
		__this_cpu_add(offered, events);
	return reciprocal_scale(scatter(fence), GRTRACE_PPM) < grtrace_sampling_ppm(settings) &&
	       grtrace_limit_take(&settings->budget, events, now_ns);
}

/* What a kept job writes, those that it stands for would too. */
static void offer_for_all(const struct grtrace_settings *settings, unsigned int events)
{
	__this_cpu_add(offered, events * GRTRACE_PPM / max(grtrace_sampling_ppm(settings), 1U));
}

/* A kept job wrote more @events. Interrupts are off. */
void grtrace_sampling_charge(const struct grtrace_settings *settings, unsigned int events)
{
	if (!settings->budget.rate)
		return;
	offer_for_all(settings, events);
	grtrace_limit_charge(&settings->budget, events);
}

/* The same for events that may be left out. Returns whether they fit the budget. */
bool grtrace_sampling_take_spare(const struct grtrace_settings *settings, unsigned int events)
{
	if (!grtrace_limit_take_spare(&settings->budget, events))
		return false;
	if (settings->budget.rate)
		offer_for_all(settings, events);
	return true;
}

/* Returns the events offered a second since the last call. */
static u64 measure(void)
{
	u64 now_ns = grtrace_now_ns(), total = 0, rate;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(offered, cpu));
	rate = mul_u64_u64_div_u64(total - last_offered, NSEC_PER_SEC, max(now_ns - last_ns, 1ULL));
	last_offered = total;
	last_ns = now_ns;
	return rate;
}

void grtrace_sampling_restart(void)
{
	measure();
	demand = 0;
	WRITE_ONCE(adaptive_ppm, GRTRACE_PPM);
}

void grtrace_sampling_adapt(const struct grtrace_settings *settings)
{
	u64 ppm = GRTRACE_PPM;

	if (!settings->budget.rate)
		return;
	demand = (3 * demand + measure()) / 4;
	if (demand)
		ppm = clamp(div64_u64(settings->budget.rate * AIM_PPM, demand), 1ULL, ppm);
	WRITE_ONCE(adaptive_ppm, ppm);
}
