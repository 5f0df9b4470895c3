/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs events into jobs. */
#ifndef GRTRACE_MODEL_JOBS_TRACE_H
#define GRTRACE_MODEL_JOBS_TRACE_H

#include <stddef.h>

#include "analysis/model/jobs/job.h"
#include "analysis/model/source.h"

struct grtrace_trace_input {
	/* As in its jobs. */
	int64_t clock_offset_ns;
	/* From its first job event to its last, on CLOCK_MONOTONIC; empty if it has no jobs. */
	struct grtrace_interval span;
	/* Outside this, some of its buffers lack events. Most inputs are loss-free throughout. */
	struct grtrace_interval loss_free;
	/* When the recording ended, as far as it shows. */
	int64_t end_ns;
};

/* Gives a job what is known only once its input has ended. */
static inline void grtrace_trace_input_place(const struct grtrace_trace_input *input,
					     struct grtrace_job *job)
{
	job->clock_offset_ns = input->clock_offset_ns;
	job->before_loss_free = grtrace_job_last_ns(job) < input->loss_free.from_ns;
}

struct grtrace_trace {
	/* In the order of their first steps, after grtrace_job_store_hold(). */
	struct grtrace_job **jobs;
	size_t nr_jobs;
	/* Some input has jobs, whether or not they are listed here. */
	bool has_jobs;
	struct grtrace_trace_input *inputs;
	size_t nr_inputs;
	size_t nr_rings;
	/* The caller fills it in, with grtrace_source_add() and grtrace_source_finish(). */
	struct grtrace_quality quality;
	/* KFD had queues that programs fill themselves, whose work makes no jobs. */
	bool user_queues;
	/* A job may have been passed on more than once, or a piece at a time. */
	bool in_pieces;

	struct grtrace_pairing *pairing;
};

/* Jobs were lost, filtered or thinned. */
static inline bool grtrace_trace_lacks_jobs(const struct grtrace_trace *trace)
{
	const struct grtrace_quality *quality = &trace->quality;

	return quality->thinning.ways & GRTRACE_THIN_JOBS || grtrace_quality_lost(quality) ||
	       quality->filtered || quality->errors[GRTRACE_ERROR_OVERFLOW];
}

/* These return 0, -ENOMEM, or -E2BIG past a limit. After any failure the trace can only be freed. */

/*
 * The trace keeps no jobs but those in flight. Each goes to @fn some time after it completes, with
 * its index in inputs, and without clock_offset_ns. See job_store.h.
 */
int grtrace_trace_init(struct grtrace_trace *trace,
		       int (*fn)(void *data, const struct grtrace_job *job, size_t input),
		       void *data);
/* A grtrace_event_fn. */
int grtrace_trace_add(void *trace, const struct grtrace_event *event);
/* Call it after each input's last event, once @source is finished. */
int grtrace_trace_end_input(struct grtrace_trace *trace, const struct grtrace_source *source);
/* After the last of those, these two add an input whose jobs need no pairing, and such a job. */
int grtrace_trace_add_input(struct grtrace_trace *trace, int64_t clock_offset_ns);
int grtrace_trace_add_job(struct grtrace_trace *trace, const struct grtrace_job *job, size_t index);
/* Points trace->jobs at the trace->nr_jobs elements of @jobs, which the caller still owns. */
int grtrace_trace_list_jobs(struct grtrace_trace *trace, struct grtrace_job *jobs);
void grtrace_trace_free(struct grtrace_trace *trace);

#endif
