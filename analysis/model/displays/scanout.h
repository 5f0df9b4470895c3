/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns display records into displays, vblanks and frames as they come. It does no I/O and takes a
 * fixed amount of memory, so it serves both a trace and the flight recorder.
 */
#ifndef GRTRACE_MODEL_DISPLAYS_SCANOUT_H
#define GRTRACE_MODEL_DISPLAYS_SCANOUT_H

#include "analysis/model/displays/pace.h"
#include "analysis/model/displays/refresh.h"
#include "analysis/read/display.h"

/* The records of any further display are counted in nr_ignored. */
#define GRTRACE_MAX_DISPLAYS 64
#define GRTRACE_MAX_VBLANK_WAITS 32

/* A CRTC of one GPU. */
struct grtrace_crtc {
	int crtc;
	/* Its driver counts vblanks. If not, its flips all have the seq 0. */
	bool has_counter;
	struct grtrace_refresh refresh;

	/* The latest count in any record, and when that came. */
	uint32_t seq;
	int64_t seen_ns;
	/* The last vblank record, if there was one. */
	bool has_vblank;
	uint32_t vblank_seq;
	int64_t vblank_stamp_ns, vblank_ns, vblank_driver_ns;
	/* For how many more vblanks the driver's times are taken to be on the records' clock. */
	int clock_credit;
	/* The last flip, if there was one, and the one before it. */
	bool has_flip;
	struct grtrace_crtc_flip {
		uint64_t file;
		uint32_t seq;
		int64_t stamp_ns, present_ns, driver_ns;
	} flip, previous;
	bool has_previous;
	/* The last flip came before the record of its vblank, and is not passed on yet. */
	bool awaits_vblank;
	/* Events were lost since the last flip that was passed on: any, and perhaps a display's. */
	bool lost_events, lost_flips;
	/* The vblank records since then. */
	int64_t nr_vblanks;
	struct grtrace_pace pace;
};

/* Set the first three members and zero the rest. */
struct grtrace_scanout {
	/*
	 * Gets each display's flips in order. A flip is held back until it is known whether it
	 * belongs to an animation: after a stall until the next flip, at the start for a few more.
	 */
	grtrace_flip_fn on_flip;
	/* May be NULL. @skipped is the number of vblanks just before that have no record. */
	int (*on_vblank)(void *data, size_t display, int64_t time_ns, int64_t skipped);
	void *data;

	struct grtrace_crtc *displays[GRTRACE_MAX_DISPLAYS];
	size_t nr_displays;
	int64_t nr_ignored;
	/* The clients' requests for an event at a later vblank. A free one has no file. */
	struct grtrace_display_record waits[GRTRACE_MAX_VBLANK_WAITS];
	size_t next_wait;
	/* A bit for each CPU, modulo 64, that wrote a display record. */
	uint64_t cpus;
};

static inline uint64_t grtrace_scanout_cpu_bits(int cpu)
{
	return cpu < 0 ? UINT64_MAX : UINT64_C(1) << cpu % 64;
}

/* Takes records in time order. @cpu may be unknown. Returns 0, -ENOMEM or a callback's error. */
int grtrace_scanout_add(struct grtrace_scanout *scanout, int64_t time_ns, int cpu,
			const struct grtrace_display_record *record);
/* The buffer of @cpu, which may be unknown, has lost events. */
void grtrace_scanout_lose(struct grtrace_scanout *scanout, int cpu);
/* After the last record: passes on the flips that are held back. */
int grtrace_scanout_finish(struct grtrace_scanout *scanout);
void grtrace_scanout_free(struct grtrace_scanout *scanout);

#endif
