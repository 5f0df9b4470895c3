/* SPDX-License-Identifier: GPL-2.0 */
/* Says in one sentence why a frame was late. */
#ifndef GRTRACE_QUERY_FRAMES_SENTENCE_H
#define GRTRACE_QUERY_FRAMES_SENTENCE_H

#include "analysis/query/frames/parts.h"
#include "common/sentence.h"

/* Adds a sentence with no full stop at its end. Names are in it as they are. */
void grtrace_frame_describe(struct grtrace_sentence *sentence, const struct grtrace_frame *frame,
			    const struct grtrace_frame_parts *parts);

#endif
