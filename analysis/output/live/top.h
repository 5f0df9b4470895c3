/* SPDX-License-Identifier: GPL-2.0 */
/* One frame of 'grtrace top'. */
#ifndef GRTRACE_OUTPUT_LIVE_TOP_H
#define GRTRACE_OUTPUT_LIVE_TOP_H

#include <time.h>

#include "analysis/output/live/kfd.h"
#include "analysis/output/live/usage.h"

struct grtrace_frame {
	/* Sorted. */
	const struct grtrace_usage *usage;
	const struct grtrace_coverage *coverage;
	const struct grtrace_kfd_usage *kfd;
	time_t time;
	/* On CLOCK_MONOTONIC. */
	uint64_t time_ns;
	enum grtrace_usage_order order;
	bool with_idle;
	/* The terminal's, or 0 for no limit. */
	int width;
	int height;
};

/*
 * Leaves out the columns and rows that matter least until it fits. A long name or note, or a tiny
 * terminal, still needs clipping.
 */
void grtrace_frame_put_text(FILE *out, const struct grtrace_frame *frame);
/* An object on one line. */
void grtrace_frame_put_json(FILE *out, const struct grtrace_frame *frame);

#endif
