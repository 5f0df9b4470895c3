/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture is a tracefs instance of our own. All but the core's settings are inside it, so other
 * tracing is not disturbed, and removing it leaves tracefs as it was. Call grtrace_mount_use()
 * first.
 */
#ifndef GRTRACE_SETUP_CAPTURE_H
#define GRTRACE_SETUP_CAPTURE_H

#include "common/mark.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/events.h"

struct grtrace_capture {
	struct tracefs_instance *instance;
	/* The scheduler's instance, or NULL; see sched.h. */
	struct tracefs_instance *sched;
	/* Saving its events stopped before the end of the recording. */
	bool sched_cut;
	/* If above 0, closing it stops that instance. grtrace_capture_remove() closes it. */
	int sched_free_fd;
	/* The displays' events are wanted, and not yet enabled; see displays.h. */
	bool awaits_displays;
	/* If above 0, a perf event that keeps the drm module loaded. */
	int drm_fd;
	struct grtrace_instance_lock lock;
	int lock_fd;
	struct grtrace_events events;
	bool has_modules;
	/* Which tracer is on: function, function_graph or neither. */
	bool functions;
	bool graph;
	bool dump_mqds;
	/* The ways in which the settings thinned it at first; see analysis/model/thinning.h. */
	unsigned int thinning;
	/* Those settings, as of the latest grtrace_tuning_refresh(). */
	char thinned_by[GRTRACE_SETTINGS_MAX];
	/* Empty unless the kernel copies applications' markers; see markers.h. */
	char mark_key[GRTRACE_MARK_KEY_MAX];
	/* When tracing went off, on the trace's clock. INT64_MAX if that counts no nanoseconds. */
	int64_t stop_stamp_ns;
	/* The key=value words of the begin and end marks. */
	char words[344];
};

/* Cleans up after killed runs; @advise: say how to recover them. Hold the state lock. */
void grtrace_captures_sweep(bool advise);

/* Sweeps, loads the modules and sets everything up, with tracing off. */
int grtrace_capture_open(struct grtrace_capture *capture, const struct grtrace_config *config);
/* Only the instance, with no event and with tracing off. Remove it even if this fails. */
int grtrace_capture_open_bare(struct grtrace_capture *capture, const char *clock);
/* Notes where its data is, for the run that cleans up if this one is killed. */
int grtrace_capture_note_parts(struct grtrace_capture *capture, const char *path);
/* Makes ->words, as of now. Opening does it once. */
void grtrace_capture_describe(struct grtrace_capture *capture, const struct grtrace_config *config);
/* Turns tracing on, and writes the begin mark and those below. */
int grtrace_capture_begin(struct grtrace_capture *capture);
/* Writes a mark for each of KFD's queues. */
void grtrace_capture_list_existing(struct grtrace_capture *capture);
/* Stops tracing and disables the events, which detaches the hooks. The buffer keeps its data. */
void grtrace_capture_halt(struct grtrace_capture *capture);
/* Writes the end mark into a halted capture. @cut: it ended before it was meant to. */
void grtrace_capture_mark_end(struct grtrace_capture *capture, int64_t lost, bool cut);
/* Removes the instance, and frees the rest. Safe after a failed open. */
int grtrace_capture_remove(struct grtrace_capture *capture);

/* Makes @capture the live buffer, which outlasts this process, or changes its state. */
int grtrace_capture_keep(struct grtrace_capture *capture, enum grtrace_instance_lock_kind kind);
/* Returns 0, -ENOENT in silence if there is no live buffer, or another error. */
int grtrace_capture_find_live(struct grtrace_capture *capture);
/* Frees @capture and leaves its instance in place. */
void grtrace_capture_free(struct grtrace_capture *capture);

#endif
