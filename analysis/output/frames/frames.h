/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace frames' prints for a session. */
#ifndef GRTRACE_OUTPUT_FRAMES_FRAMES_H
#define GRTRACE_OUTPUT_FRAMES_FRAMES_H

#include "analysis/output/table.h"
#include "analysis/query/frames/columns.h"

enum grtrace_frames_part { GRTRACE_FRAMES_DISPLAYS, GRTRACE_FRAMES_FRAMES };

/* Ended by NULL. */
extern const char *const grtrace_frames_part_names[];
/* For grtrace_displays_table() and grtrace_frame_columns. */
const struct grtrace_heading *grtrace_display_headings(const struct grtrace_frames *frames);
const struct grtrace_heading *grtrace_frame_headings(const struct grtrace_frames *frames);

/* Needs GRTRACE_LOAD_FOR_FRAMES. For text, the part frames lists all, and not only late ones. */
int grtrace_frames_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			 enum grtrace_frames_part part);

#endif
