/* SPDX-License-Identifier: GPL-2.0 */
/* The part of loading that reads a trace, and hands its events to the models. */
#ifndef GRTRACE_SESSION_TRACES_H
#define GRTRACE_SESSION_TRACES_H

#include "analysis/model/displays/displays.h"
#include "analysis/model/jobs/job_index.h"
#include "analysis/model/jobs/trace.h"
#include "analysis/model/jobs/waits.h"
#include "analysis/model/markers/markers.h"
#include "analysis/model/owners.h"
#include "analysis/model/queues/queues.h"
#include "analysis/model/samples.h"
#include "analysis/model/threads/threads.h"
#include "analysis/session/inputs.h"

/* Each is NULL if it is not wanted, but for the quality. */
struct grtrace_trace_models {
	struct grtrace_quality *quality;
	struct grtrace_trace *jobs;
	struct grtrace_waits *waits;
	struct grtrace_queues *queues;
	/* The queues get only the events of KFD and NVIDIA, which saves time. */
	bool queues_skip_jobs;
	struct grtrace_owners *owners;
	struct grtrace_samples *samples;
	struct grtrace_threads *threads;
	struct grtrace_displays *displays;
	struct grtrace_markers *markers;
	struct grtrace_job_index *job_index;
	/* The input's times are wanted. */
	bool times;
	grtrace_event_fn observer;
	grtrace_event_fn job_observer;
	void *observer_data;
};

int grtrace_trace_load(struct grtrace_inputs *inputs, struct grtrace_input *trace,
		       const struct grtrace_trace_models *models);

#endif
