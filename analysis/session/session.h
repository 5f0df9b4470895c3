/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one loader. It recognises the inputs, aligns their clocks, assigns owners, applies the
 * selection and collects warnings. A client initialises a session, names inputs, fills in the
 * selection, and loads the parts of the model that it wants.
 */
#ifndef GRTRACE_SESSION_SESSION_H
#define GRTRACE_SESSION_SESSION_H

#include "analysis/model/compute/compute.h"
#include "analysis/model/displays/displays.h"
#include "analysis/model/jobs/job_index.h"
#include "analysis/model/jobs/job_store.h"
#include "analysis/model/jobs/phases.h"
#include "analysis/model/markers/markers.h"
#include "analysis/model/profile/evicted.h"
#include "analysis/model/profile/profile.h"
#include "analysis/model/queues/queues.h"
#include "analysis/model/samples.h"
#include "analysis/model/selection.h"
#include "analysis/model/threads/threads.h"
#include "analysis/session/inputs.h"

enum grtrace_load {
	/* Jobs in flat memory, in store. Profiles have jobs, so this and the next load spans too. */
	GRTRACE_LOAD_JOBS = 1 << 0,
	/* Instead, all jobs in memory, in trace, with their waits, phase_list and selected. */
	GRTRACE_LOAD_PHASES = 1 << 1,
	/* KFD's queues joined with the ROCm log, and TSGs. Only the selected ones are kept. */
	GRTRACE_LOAD_QUEUES = 1 << 2,
	/* Calls, kernels and copies, for grtrace_session_walk_spans(). */
	GRTRACE_LOAD_SPANS = 1 << 3,
	/* The ROCm log's HIP calls join the spans, unless a profile has HIP calls. */
	GRTRACE_LOAD_LOG_CALLS = 1 << 4,
	/* What grtrace_session_walk_records() needs. */
	GRTRACE_LOAD_RECORDS = 1 << 5,
	/* The client will call grtrace_inputs_read_log() or grtrace_inputs_read_ioctls(). */
	GRTRACE_LOAD_LOGS_AGAIN = 1 << 6,
	GRTRACE_LOAD_IOCTLS = 1 << 7,
	/* Function calls and counters' values, in samples. */
	GRTRACE_LOAD_SAMPLES = 1 << 8,
	/* The client takes kernels, copies and fills from the spans, so they are not among the
	   jobs. */
	GRTRACE_LOAD_NO_COMPUTE_JOBS = 1 << 9,
	/* Faster than QUEUES: it reads no log beside a trace, and counts no jobs on KCQs. */
	GRTRACE_LOAD_QUEUE_LIST = 1 << 11,
	/* The scheduler's events and threads' waits; vblanks and flips; and programs' markers. */
	GRTRACE_LOAD_THREADS = 1 << 12,
	GRTRACE_LOAD_DISPLAYS = 1 << 13,
	GRTRACE_LOAD_MARKERS = 1 << 14,
	/* With JOBS or PHASES: the log in waits, and the time in which events were lost. */
	GRTRACE_LOAD_WAIT_LOG = 1 << 15,
};

/* It may not be moved. Times are on CLOCK_MONOTONIC unless a member says otherwise. */
struct grtrace_session {
	/* The client fills these in before loading. */
	struct grtrace_inputs inputs;
	struct grtrace_selection selection;
	/* If it is set, loading shows it every event of the traces, as their readers give them. */
	grtrace_event_fn observer;
	/* The same after the stock stage, so it also sees the job events made from stock ones. */
	grtrace_event_fn job_observer;
	void *observer_data;

	/* Bits of enum grtrace_load. */
	unsigned int loaded;
	struct grtrace_job_store store;
	/* The store's. Its quality is valid whichever parts are loaded. */
	struct grtrace_trace *trace;
	struct grtrace_waits waits;
	struct grtrace_phase_list phase_list;
	/* In the order of the trace's jobs. */
	const struct grtrace_job_phases **selected;
	size_t nr_selected;
	struct grtrace_queues queues;
	struct grtrace_runtime runtime;
	struct grtrace_profile profile;
	struct grtrace_compute compute;
	struct grtrace_samples samples;
	struct grtrace_threads threads;
	struct grtrace_displays displays;
	struct grtrace_markers markers;
	struct grtrace_owners owners;
	/* The first trace's clock less CLOCK_MONOTONIC. */
	int64_t clock_offset_ns;

	bool warned_of_timeless;
	struct grtrace_evicted evicted;
	struct grtrace_job_index job_index;
};

/* It has no input, and selects everything. Free it whatever happens afterwards. */
void grtrace_session_init(struct grtrace_session *session);
/* Reads each input that has any of @parts, once. Call it once. */
int grtrace_session_load(struct grtrace_session *session, unsigned int parts);
bool grtrace_session_selects_span(const struct grtrace_session *session,
				  const struct grtrace_span *span);
/* The selected spans: those that have no times, and then the others by their beginnings. */
int grtrace_session_walk_spans(struct grtrace_session *session, grtrace_span_fn fn, void *data);
/* For an output in which every span has its place in time. */
void grtrace_session_warn_of_timeless(struct grtrace_session *session);
/*
 * The warnings since the last call, and then what the traces lack; ended by NULL, and valid until
 * the next call. Without @about_jobs, it leaves out what matters only for jobs.
 */
const char *const *grtrace_session_warnings(struct grtrace_session *session, bool about_jobs);
/* Prints them on standard error. */
void grtrace_session_put_warnings(struct grtrace_session *session, bool about_jobs);
void grtrace_session_free(struct grtrace_session *session);

#define grtrace_session_warn(session, ...) \
	grtrace_warnings_add(&(session)->inputs.warnings, __VA_ARGS__)

#endif
