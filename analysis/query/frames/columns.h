/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of 'grtrace frames'. Scripts rely on these columns: add to them, change none. */
#ifndef GRTRACE_QUERY_FRAMES_COLUMNS_H
#define GRTRACE_QUERY_FRAMES_COLUMNS_H

#include "analysis/model/table.h"
#include "analysis/query/frames/cause.h"

/* Indexed by enum grtrace_frame_bound, and ended by NULL. */
extern const char *const grtrace_frame_bound_names[];
/* Each row is a struct grtrace_frame. */
extern const struct grtrace_column grtrace_frame_columns[];

struct grtrace_table grtrace_displays_table(const struct grtrace_frames *frames);
struct grtrace_table grtrace_frame_parts_table(const struct grtrace_frame_cause *cause);

#endif
