/* SPDX-License-Identifier: GPL-2.0 */
/* Plays flips, jobs and threads' waits in time order, and tells what each frame waited for. */
#ifndef GRTRACE_QUERY_FRAMES_ATTRIBUTION_H
#define GRTRACE_QUERY_FRAMES_ATTRIBUTION_H

#include "analysis/query/frames/frames.h"

/* The frame has neither its display nor its number yet. @display is as in its flip. */
typedef int (*grtrace_attributed_fn)(void *data, size_t display, const struct grtrace_frame *frame);

/* Returns NULL, having said why, if there is no memory. */
struct grtrace_attribution *grtrace_attribution_new(void);
int grtrace_attribution_add(struct grtrace_attribution *attribution,
			    const struct grtrace_flip *flip);
/* Call it once, after the last flip. */
int grtrace_attribution_run(struct grtrace_attribution *attribution,
			    struct grtrace_session *session, grtrace_attributed_fn fn, void *data);
/* After that: the display's GPU, or "". */
const char *grtrace_attribution_device(const struct grtrace_attribution *attribution,
				       size_t display);
void grtrace_attribution_free(struct grtrace_attribution *attribution);

#endif
