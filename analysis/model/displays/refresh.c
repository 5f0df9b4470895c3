// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/displays/refresh.h"

#include <stdlib.h>
#include <sys/param.h>

#include "grtrace_abi.h"

/* Over a longer jump the interrupt was off, and the counter may have stood still for a while. */
#define LONGEST_JUMP 4
#define LONGEST_SPAN_NS INT64_C(4000000000)
#define LATENCY_NS 500000
#define MODE_VBLANKS 8

static int64_t period_of(const struct grtrace_refresh_run *run)
{
	return (run->span_ns + run->count / 2) / run->count;
}

static bool is_near(int64_t ns, int64_t period_ns, bool exact)
{
	return llabs(ns - period_ns) <= (exact ? period_ns / 50 : MAX(period_ns / 12, LATENCY_NS));
}

void grtrace_refresh_add(struct grtrace_refresh *refresh, int64_t count, int64_t span_ns,
			 bool exact)
{
	struct grtrace_refresh_run *run = &refresh->run;

	if (count < 1 || count > LONGEST_JUMP || span_ns <= 0 || span_ns > LONGEST_SPAN_NS)
		return;
	refresh->nr_intervals++;
	if (run->count && !is_near(span_ns / count, period_of(run), exact)) {
		refresh->nr_breaks++;
		if (run->count > refresh->longest.count)
			refresh->longest = *run;
		run->count = run->span_ns = 0;
		run->nr_periods = 0;
	}
	run->count += count;
	run->span_ns += span_ns;
	run->periods_ns[run->nr_periods++ % GRTRACE_REFRESH_SAMPLES] = span_ns / count;
	if (run->count < MODE_VBLANKS)
		return;
	if (!refresh->first_mode_ns)
		refresh->first_mode_ns = period_of(run);
	refresh->changed |= !is_near(period_of(run), refresh->first_mode_ns, exact);
}

static const struct grtrace_refresh_run *longest_run(const struct grtrace_refresh *refresh)
{
	return refresh->run.count > refresh->longest.count ? &refresh->run : &refresh->longest;
}

static int compare_periods(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return (x > y) - (x < y);
}

enum grtrace_refresh_kind grtrace_refresh_kind(const struct grtrace_refresh *refresh)
{
	if (!refresh->nr_intervals)
		return GRTRACE_REFRESH_UNKNOWN;
	/* One late interrupt makes up to three breaks. */
	if (refresh->nr_breaks > 3 && refresh->nr_breaks > refresh->nr_intervals / 3)
		return GRTRACE_REFRESH_VARIABLE;
	if (refresh->nr_breaks && longest_run(refresh)->count < 2)
		return GRTRACE_REFRESH_UNKNOWN;
	return refresh->changed ? GRTRACE_REFRESH_CHANGED : GRTRACE_REFRESH_FIXED;
}

int64_t grtrace_refresh_period_ns(const struct grtrace_refresh *refresh)
{
	enum grtrace_refresh_kind kind = grtrace_refresh_kind(refresh);
	struct grtrace_refresh_run run = *longest_run(refresh);
	size_t count = MIN(run.nr_periods, GRTRACE_REFRESH_SAMPLES);

	if (kind == GRTRACE_REFRESH_UNKNOWN || kind == GRTRACE_REFRESH_VARIABLE)
		return GRTRACE_UNKNOWN;
	qsort(run.periods_ns, count, sizeof(*run.periods_ns), compare_periods);
	return run.periods_ns[(count - 1) / 2];
}

int64_t grtrace_refresh_current_ns(const struct grtrace_refresh *refresh)
{
	return refresh->run.count >= 2 ? period_of(&refresh->run) : 0;
}
