/* SPDX-License-Identifier: GPL-2.0 */
/* The page's charts. They are SVG, and need no script. */
#ifndef GRTRACE_OUTPUT_HTML_CHARTS_H
#define GRTRACE_OUTPUT_HTML_CHARTS_H

#include <stdio.h>

#include "analysis/query/frames/frames.h"

/* @subject is a name from an input. It prints nothing if @values is empty. */
void grtrace_html_put_histogram(FILE *out, const char *what, const char *subject,
				const struct grtrace_durations *values);
/* For the first few displays: each frame's time, or the longest of several. Then the late frames. */
int grtrace_html_put_frame_times(FILE *out, struct grtrace_frames *frames);

#endif
