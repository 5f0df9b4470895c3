/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPU scheduler's events. A busy machine makes millions a second, so they have an instance of
 * their own, capture->sched, in which they can overwrite only each other.
 */
#ifndef GRTRACE_SETUP_SCHED_H
#define GRTRACE_SETUP_SCHED_H

#include "tracefs-setup/capture.h"

/* Whether @config, at the level that is in force, has the scheduler's and the displays' events. */
bool grtrace_sched_is_wanted(const struct grtrace_config *config);
/* The scheduler's instance that goes with @lock, or NULL if there is none. The caller frees it. */
struct tracefs_instance *grtrace_sched_find(const struct grtrace_instance_lock *lock);
/* Makes the instance. Without the memory for it, this only warns. */
void grtrace_sched_create(struct grtrace_capture *capture);
/* Enables the events, and shrinks the buffer to leave its memory to that of the GPU events. */
int grtrace_sched_enable(struct grtrace_capture *capture);
/* Sizes the buffer, once that one has its memory. @gpu_kb is what was asked for that one. */
void grtrace_sched_resize(struct tracefs_instance *instance, int64_t gpu_kb);
/* These write the marks of thread_list.h into the scheduler's instance, if there is one. */
void grtrace_sched_list_threads(struct grtrace_capture *capture);
void grtrace_sched_list_new_threads(struct grtrace_capture *capture, int *last_tid);

#endif
