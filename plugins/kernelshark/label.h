/* SPDX-License-Identifier: GPL-2.0 */
/* What is written in boxes. */
#ifndef GRTRACE_SHARK_LABEL_H
#define GRTRACE_SHARK_LABEL_H

#include "plugins/kernelshark/rows.h"

/* The words come in order of importance, so that a narrow box can drop the last. */
struct grtrace_caption {
	char text[160];
	/* Where each ends. */
	int ends[6];
	int count;
};

void grtrace_caption_of_span(struct grtrace_caption *words, const struct grtrace_shark_row *row,
			     int lane, const struct grtrace_lane_span *span);
void grtrace_caption_of_owner(struct grtrace_caption *words, const struct grtrace_row_owner *owner);

#endif
