/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace explain --frame' prints. */
#ifndef GRTRACE_OUTPUT_FRAMES_CAUSE_H
#define GRTRACE_OUTPUT_FRAMES_CAUSE_H

#include "analysis/output/table.h"
#include "analysis/query/frames/cause.h"

/* Needs GRTRACE_LOAD_FOR_FRAME_CAUSE. @number is as for grtrace_frame_cause_make(). */
int grtrace_frame_cause_write(FILE *out, struct grtrace_session *session, int64_t number,
			      enum grtrace_format format);

#endif
