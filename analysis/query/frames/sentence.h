/* SPDX-License-Identifier: GPL-2.0 */
/* Says in one sentence why a frame was late. */
#ifndef GRTRACE_QUERY_FRAMES_SENTENCE_H
#define GRTRACE_QUERY_FRAMES_SENTENCE_H

#include "analysis/query/frames/cause.h"

/* @cause has its frame, and its parts in order. */
struct grtrace_sentence grtrace_frame_sentence(const struct grtrace_frame_cause *cause);

#endif
