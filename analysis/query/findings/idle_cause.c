// SPDX-License-Identifier: GPL-2.0
/* The finding about idle time. */
#include <string.h>

#include "analysis/query/findings/finder.h"
#include "analysis/query/idle/describe.h"

#define LEAST_IDLE_NS (2 * GRTRACE_NS_PER_MS)
/* A gap this long is no longer the pause between two frames. */
#define STALL_NS (50 * GRTRACE_NS_PER_MS)

static bool is_notable(const struct grtrace_finder *finder, const struct grtrace_idle_piece *cause)
{
	bool is_stall = cause->time.to_ns - cause->time.from_ns >= STALL_NS;

	if (cause->reason == GRTRACE_IDLE_UNKNOWN || cause->duration_ns < LEAST_IDLE_NS)
		return false;
	/* No program chooses these. */
	if (cause->reason == GRTRACE_IDLE_PREEMPTED || cause->reason == GRTRACE_IDLE_IO ||
	    cause->reason == GRTRACE_IDLE_EVICTED)
		return is_stall || grtrace_finder_is_share(finder, cause->duration_ns, 2);
	/* A program that draws rests between its frames, while one that computes should not. */
	return grtrace_finder_is_share(finder, cause->duration_ns, 10) &&
	       (is_stall || cause->ring->gpu || cause->reason == GRTRACE_IDLE_RUNNING);
}

static bool has_other_device(const struct grtrace_summary *summary, const struct grtrace_ring *ring)
{
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_RING]; i++) {
		const struct grtrace_ring *other = summary->groups[GRTRACE_BY_RING][i]->sample.ring;

		if (other && strcmp(other->device, ring->device) != 0)
			return true;
	}
	return false;
}

/* Markers such as "step 8" split one reason into many small causes. This joins them again. */
static struct grtrace_idle_piece reason_of(const struct grtrace_finder *finder,
					   const struct grtrace_idle_piece *cause)
{
	const struct grtrace_idle *idle = finder->idle;
	struct grtrace_idle_piece all = { .ring = cause->ring,
					  .time = cause->time,
					  .duration_ns = idle->reason_ns[cause->reason],
					  .count = cause->count + 1,
					  .reason = cause->reason,
					  .thread.pid = GRTRACE_UNKNOWN,
					  .by.pid = GRTRACE_UNKNOWN,
					  .marker = "" };

	if (!has_other_device(finder->summary, cause->ring))
		return all;
	/* The sums by reason are of all devices, so only the top causes tell of this one. */
	all.duration_ns = 0;
	all.bound = GRTRACE_LOWER;
	for (size_t i = 0; i < idle->nr_causes; i++) {
		if (idle->causes[i].ring == cause->ring && idle->causes[i].reason == cause->reason)
			all.duration_ns += idle->causes[i].duration_ns;
	}
	return all;
}

int grtrace_find_idle(const struct grtrace_finder *finder)
{
	const struct grtrace_idle *idle = finder->idle;
	struct grtrace_sentence says = { "" };

	for (size_t i = 0; i < idle->nr_causes; i++) {
		const struct grtrace_idle_piece *cause = &idle->causes[i];
		const struct grtrace_idle_piece all = reason_of(finder, cause);
		bool stands_alone = is_notable(finder, cause) &&
				    cause->duration_ns >= all.duration_ns / 2;
		bool is_main = stands_alone ? !i : cause->reason == idle->sums->reason;

		if (!is_notable(finder, &all))
			continue;
		grtrace_sentence_add(&says, "%s of idle time: %s",
				     is_main ? "The main cause" : "A cause",
				     grtrace_idle_describe(stands_alone ? cause : &all).text);
		if (!stands_alone) {
			grtrace_sentence_add(&says, ". For %s of that, ",
					     grtrace_duration_label(cause->duration_ns).text);
			grtrace_idle_add_cause(&says, cause);
		}
		return grtrace_finder_add(finder, "idle", &says, "explain --table idle", GRTRACE_COMMAND_SELECTED) ?:
			       grtrace_finder_place(finder, cause->time.from_ns, cause->time.to_ns);
	}
	return 0;
}
