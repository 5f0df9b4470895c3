/* SPDX-License-Identifier: GPL-2.0 */
/* The part of reading.h that pairs the two ends of threads' waits for fences. */
#ifndef GRTRACE_MODEL_THREADS_FENCE_WAITS_H
#define GRTRACE_MODEL_THREADS_FENCE_WAITS_H

#include "analysis/model/threads/threads.h"

/* Takes a WAIT_ENTER or a WAIT_EXIT. */
int grtrace_fence_waits_add(struct grtrace_threads *threads, const struct grtrace_event *event);
/* The waits that are open will not be paired. */
void grtrace_fence_waits_forget(struct grtrace_threads *threads);

#endif
