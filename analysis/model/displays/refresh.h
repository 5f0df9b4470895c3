/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a display's period from the times between its vblanks. */
#ifndef GRTRACE_MODEL_DISPLAYS_REFRESH_H
#define GRTRACE_MODEL_DISPLAYS_REFRESH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GRTRACE_REFRESH_SAMPLES 255

enum grtrace_refresh_kind {
	GRTRACE_REFRESH_UNKNOWN,
	GRTRACE_REFRESH_FIXED,
	/* It had more than one fixed rate. */
	GRTRACE_REFRESH_CHANGED,
	GRTRACE_REFRESH_VARIABLE,
};

/* All zeros is a valid start. */
struct grtrace_refresh {
	/* Vblanks in a row at one rate: the present run, and the longest before it. */
	struct grtrace_refresh_run {
		int64_t count;
		int64_t span_ns;
		/* The last periods, as a ring. */
		uint32_t periods_ns[GRTRACE_REFRESH_SAMPLES];
		size_t nr_periods;
	} run, longest;
	/* The period of the first run that was long enough to be a mode, or 0. */
	int64_t first_mode_ns;
	bool changed;
	int64_t nr_intervals;
	/* The intervals that did not continue a run. */
	int64_t nr_breaks;
};

/* @count vblanks took @span_ns. Times that are not @exact include the latency of interrupts. */
void grtrace_refresh_add(struct grtrace_refresh *refresh, int64_t count, int64_t span_ns,
			 bool exact);
enum grtrace_refresh_kind grtrace_refresh_kind(const struct grtrace_refresh *refresh);
/* The median of the longest run. GRTRACE_UNKNOWN if there is none, as with variable refresh. */
int64_t grtrace_refresh_period_ns(const struct grtrace_refresh *refresh);
/* The period of the last few vblanks, or 0 if they had none. */
int64_t grtrace_refresh_current_ns(const struct grtrace_refresh *refresh);

#endif
