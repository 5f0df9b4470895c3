// SPDX-License-Identifier: GPL-2.0
/* The finding about idle time. */
#include <string.h>

#include "analysis/query/findings/finder.h"
#include "analysis/query/idle/describe.h"
#include "common/array.h"

#define LEAST_IDLE_NS (2 * GRTRACE_NS_PER_MS)
/* A gap this long is no longer the pause between two frames. */
#define STALL_NS (50 * GRTRACE_NS_PER_MS)
/* A kernel reaches an idle GPU well within this. */
#define LAUNCH_MAX_NS GRTRACE_NS_PER_MS

/* Markers such as "step 8" split one reason into many small causes. These join them again. */
struct totals {
	struct device_total {
		const struct grtrace_ring *ring;
		int64_t reason_ns[GRTRACE_NR_IDLE_REASONS];
	} * devices;
	size_t nr_devices;
	int64_t largest_ns;
};

/* Whether a display gets a new frame at most vblanks. Less idle time would not help it. */
static bool keeps_up(const struct grtrace_frames *frames)
{
	for (size_t i = 0; i < frames->nr_displays; i++) {
		const struct grtrace_display *display = frames->displays[i];
		int64_t median_ns =
			grtrace_distribution_get(&display->frame_times.values, GRTRACE_P50);

		if (display->refresh == GRTRACE_REFRESH_FIXED && median_ns != GRTRACE_UNKNOWN &&
		    median_ns < display->period_ns + display->period_ns / 2)
			return true;
	}
	return false;
}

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
	       (is_stall || cause->ring->gpu ||
		(cause->reason == GRTRACE_IDLE_RUNNING && !keeps_up(finder->frames)));
}

/* Returns NULL if the device has no total. */
static struct device_total *total_of(const struct totals *totals, const struct grtrace_ring *ring)
{
	for (size_t i = 0; i < totals->nr_devices; i++) {
		if (totals->devices[i].ring == ring)
			return &totals->devices[i];
	}
	return NULL;
}

static int make_totals(struct totals *totals, const struct grtrace_idle *idle)
{
	for (size_t i = 0; i < idle->nr_causes; i++) {
		const struct grtrace_idle_piece *cause = &idle->causes[i];
		struct device_total *total = total_of(totals, cause->ring);

		if (!total) {
			total = grtrace_array_add(totals->devices, totals->nr_devices);
			if (!total)
				return grtrace_fail_memory();
			*total = (struct device_total){ .ring = cause->ring };
		}
		total->reason_ns[cause->reason] += cause->duration_ns;
		totals->largest_ns = MAX(totals->largest_ns, total->reason_ns[cause->reason]);
	}
	/* The sums by reason lack no cause, but they are of all devices. */
	if (totals->nr_devices == 1) {
		memcpy(totals->devices->reason_ns, idle->reason_ns, sizeof(idle->reason_ns));
		totals->largest_ns = idle->sums->duration_ns;
	}
	return 0;
}

/* All the time that has the device and the reason of @cause. */
static struct grtrace_idle_piece reason_of(const struct grtrace_idle *idle,
					   const struct totals *totals,
					   const struct grtrace_idle_piece *cause)
{
	const struct device_total *total = total_of(totals, cause->ring);

	return (struct grtrace_idle_piece){
		.ring = cause->ring,
		.time = cause->time,
		.duration_ns = total ? total->reason_ns[cause->reason] : 0,
		.count = cause->count + 1,
		.bound = grtrace_bound_of(false, idle->lacks_causes && totals->nr_devices > 1),
		.reason = cause->reason,
		.thread.pid = GRTRACE_UNKNOWN,
		.by.pid = GRTRACE_UNKNOWN,
		.marker = "",
	};
}

static void add_advice(const struct grtrace_finder *finder, struct grtrace_sentence *says,
		       const struct grtrace_idle_piece *cause)
{
	if (cause->reason == GRTRACE_IDLE_HOST && !finder->session->threads.nr_switches)
		grtrace_sentence_add(
			says, ". To see what the thread was doing, record with 'sudo gpu-ftrace%s'",
			cause->ring->gpu ? " --kernels" : "");
	else if (cause->reason == GRTRACE_IDLE_LAUNCH && cause->ring->gpu &&
		 cause->time.to_ns - cause->time.from_ns > LAUNCH_MAX_NS)
		grtrace_sentence_add(
			says,
			". Either a launch call was slow, or the GPU ran work that the inputs lack");
}

static int add_finding(const struct grtrace_finder *finder, const struct totals *totals,
		       const struct grtrace_idle_piece *cause)
{
	const struct grtrace_idle_piece all = reason_of(finder->idle, totals, cause);
	bool stands_alone = is_notable(finder, cause) && cause->duration_ns >= all.duration_ns / 2;
	const char *device = totals->nr_devices > 1 ? grtrace_ring_device_label(cause->ring) : "";
	/* The command is the one whose table has the figure that is given. */
	const char *words = stands_alone && cause->count == 1 ? "explain --table idle" :
								"report --by idle_cause";
	struct grtrace_sentence says = { "" };

	grtrace_sentence_add(&says, "%s of idle time%s%s: %s",
			     all.duration_ns == totals->largest_ns ? "The main cause" : "A cause",
			     *device ? " on " : "", device,
			     grtrace_idle_describe(stands_alone ? cause : &all).text);
	if (!stands_alone && cause->by.comm[0]) {
		grtrace_sentence_add(&says, ". For %s of that, ",
				     grtrace_duration_label(cause->duration_ns).text);
		grtrace_idle_add_cause(&says, cause);
	} else if (!stands_alone) {
		grtrace_sentence_add(&says, ". The largest part, %s, was spent waiting for ",
				     grtrace_duration_label(cause->duration_ns).text);
		grtrace_idle_add_owner(&says, cause);
	}
	add_advice(finder, &says, cause);
	return grtrace_finder_add(finder, "idle", &says, words, GRTRACE_COMMAND_SELECTED) ?:
		       grtrace_finder_place(finder, cause->time.from_ns, cause->time.to_ns);
}

int grtrace_find_idle(const struct grtrace_finder *finder)
{
	const struct grtrace_idle *idle = finder->idle;
	const struct grtrace_idle_piece *best = NULL;
	struct totals totals = { 0 };
	int err = make_totals(&totals, idle);
	int64_t best_ns = 0;

	for (size_t i = 0; !err && i < idle->nr_causes; i++) {
		const struct grtrace_idle_piece all = reason_of(idle, &totals, &idle->causes[i]);

		if (all.duration_ns > best_ns && is_notable(finder, &all)) {
			best = &idle->causes[i];
			best_ns = all.duration_ns;
		}
	}
	if (best)
		err = add_finding(finder, &totals, best);
	free(totals.devices);
	return err;
}
