/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a finished timeline as the JSON that timeline.js reads. */
#ifndef GRTRACE_OUTPUT_HTML_TIMELINE_DATA_H
#define GRTRACE_OUTPUT_HTML_TIMELINE_DATA_H

#include "analysis/output/html/timeline.h"

/*
 * @shown_offset_ns turns CLOCK_MONOTONIC into the times of the tables. Afterwards the timeline can
 * only be freed.
 */
void grtrace_page_timeline_put(FILE *out, struct grtrace_page_timeline *timeline,
			       int64_t shown_offset_ns);

#endif
