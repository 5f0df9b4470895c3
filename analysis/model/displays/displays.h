/* SPDX-License-Identifier: GPL-2.0 */
/* The vblanks and the page flips of each display. */
#ifndef GRTRACE_MODEL_DISPLAYS_DISPLAYS_H
#define GRTRACE_MODEL_DISPLAYS_DISPLAYS_H

#include "analysis/model/displays/scanout.h"
#include "analysis/model/stamped.h"

/* All zeros is a valid start. */
struct grtrace_displays {
	int64_t nr_vblanks;
	/* The events that clients were sent. Some may turn out to answer waits for a vblank. */
	int64_t nr_flips;
	struct grtrace_stamped records;
	int64_t last_stamp_ns;
	/* As grtrace_scanout_cpu_bits(): the CPUs that wrote a display record, and that lost
	 * events. */
	uint64_t seen_cpus, lost_cpus;
	/* The last record that was a CPU's first and followed a loss there, and its trace's clock. */
	int64_t begun_stamp_ns;
	const struct grtrace_clock_map *begun_clock;
};

/* Takes the events after the stock stage. */
int grtrace_displays_add(struct grtrace_displays *displays, const struct grtrace_event *event);
/* Feeds @scanout with the records of all traces, on CLOCK_MONOTONIC, and finishes it. */
int grtrace_displays_play(const struct grtrace_displays *displays, struct grtrace_scanout *scanout);
/* Before this time, a buffer that gets display events was overwritten. It may be INT64_MIN. */
int64_t grtrace_displays_begun_ns(const struct grtrace_displays *displays);
void grtrace_displays_free(struct grtrace_displays *displays);

#endif
