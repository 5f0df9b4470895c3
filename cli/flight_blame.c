// SPDX-License-Identifier: GPL-2.0
#include "cli/flight_blame.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/model/delays.h"
#include "analysis/model/path.h"
#include "cli/history.h"
#include "common/units.h"

/* The runner-up is named if it has one part in this many. */
#define WORTH_NAMING 10

struct share {
	char who[96];
	int64_t ns;
};

static struct share share_of(const struct grtrace_delays *delays, size_t which)
{
	static const char *const causes[] = {
		[GRTRACE_CAUSE_JOB] = "the jobs of an unknown process",
		[GRTRACE_CAUSE_SCHEDULER] = "the scheduler",
		[GRTRACE_CAUSE_FENCE] = "a fence of no traced job",
		[GRTRACE_CAUSE_UNKNOWN] = "something that the file does not show",
	};
	const struct grtrace_delay *delay;
	struct share share = { "", 0 };

	if (which >= delays->nr_delays)
		return share;
	delay = &delays->delays[which];
	share.ns = delay->delay_ns;
	if (delay->culprit && delay->culprit->pid != GRTRACE_UNKNOWN)
		snprintf(share.who, sizeof(share.who), "the jobs of %s (%" PRId64 ")",
			 delay->culprit->comm, (int64_t)delay->culprit->pid);
	else
		snprintf(share.who, sizeof(share.who), "%s", causes[delay->cause]);
	return share;
}

static void tell(const struct grtrace_path *path, const struct grtrace_delays *delays)
{
	struct share own = { "its own execution", path->sums_ns[GRTRACE_REASON_EXEC] };
	struct share first = share_of(delays, 0), second = share_of(delays, 1);
	int64_t life_ns = path->life->to_ns - path->life->from_ns;
	char more[160] = "";

	if (own.ns >= first.ns) {
		second = first;
		first = own;
	} else if (own.ns >= second.ns) {
		second = own;
	}
	if (second.ns > life_ns / WORTH_NAMING)
		snprintf(more, sizeof(more), "; next, %s, for %s", second.who,
			 grtrace_duration_label(second.ns).text);
	if (first.ns)
		grtrace_info("culprit: %s, for %s of %s%s", first.who,
			     grtrace_duration_label(first.ns).text,
			     grtrace_duration_label(life_ns).text, more);
}

void grtrace_flight_blame(char *path, const struct grtrace_trigger *trigger)
{
	struct grtrace_input input = { .path = path };
	const struct grtrace_inputs inputs = { .traces = &input, .nr_traces = 1 };
	struct grtrace_history history = { 0 };
	struct grtrace_causes causes = { 0 };
	struct grtrace_delays delays = { 0 };
	struct grtrace_path pieces = { 0 };
	const struct grtrace_life *life = NULL;

	if (!grtrace_history_read(&history, &inputs))
		life = grtrace_history_find_trigger(&history, trigger);
	if (life && !grtrace_causes_make(&causes, &history.lives) &&
	    !grtrace_path_make(&pieces, &causes, life) &&
	    !grtrace_delays_make(&delays, &causes, &life, 1))
		tell(&pieces, &delays);
	grtrace_delays_free(&delays);
	grtrace_path_free(&pieces);
	grtrace_causes_free(&causes);
	grtrace_history_free(&history);
}
