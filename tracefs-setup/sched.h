/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPU scheduler's events. A busy machine makes millions a second, so they have an instance of
 * their own, capture->sched, in which they can overwrite only each other.
 */
#ifndef GRTRACE_SETUP_SCHED_H
#define GRTRACE_SETUP_SCHED_H

#include "tracefs-setup/capture.h"
#include "tracefs-setup/thread_list.h"

/* Whether @config, at the level that is in force, has the scheduler's and the displays' events. */
bool grtrace_sched_is_wanted(const struct grtrace_config *config);
/* The scheduler's instance that goes with @lock, or NULL if there is none. The caller frees it. */
struct tracefs_instance *grtrace_sched_find(const struct grtrace_instance_lock *lock);
/* Makes the instance. Without the memory for it, this only warns. */
void grtrace_sched_create(struct grtrace_capture *capture);
/* Enables the events, and shrinks the buffer to leave its memory to that of the GPU events. */
int grtrace_sched_enable(struct grtrace_capture *capture);
/* Sizes the buffer, after the GPU events' buffer was sized. @gpu_kb was requested for that one. */
void grtrace_sched_resize(struct tracefs_instance *instance, int64_t gpu_kb);
/* Makes the instance, if there is one, stop when this process ends, even by SIGKILL. */
void grtrace_sched_stop_at_exit(struct grtrace_capture *capture);
/* These write marks into the scheduler's instance, which must exist. The second frees @threads. */
void grtrace_sched_mark(const struct grtrace_capture *capture, const char *text);
void grtrace_sched_mark_threads(const struct grtrace_capture *capture,
				struct grtrace_thread_list threads);
/* Stops the instance, if there is one, and marks that its events end here. */
void grtrace_sched_halt(const struct grtrace_capture *capture);

#endif
