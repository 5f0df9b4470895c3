/* SPDX-License-Identifier: GPL-2.0 */
/* A job, as far as it was seen. Any time, duration or pid may be GRTRACE_UNKNOWN. */
#ifndef GRTRACE_MODEL_JOBS_JOB_H
#define GRTRACE_MODEL_JOBS_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "grtrace_abi.h"

enum grtrace_step {
	GRTRACE_SUBMIT,
	GRTRACE_COMMIT,
	GRTRACE_START,
	GRTRACE_END,
	GRTRACE_COMPLETE,
	GRTRACE_NR_STEPS,
};

enum grtrace_duration {
	GRTRACE_T_SCHED,
	GRTRACE_T_QUEUE,
	GRTRACE_T_EXEC,
	GRTRACE_T_GPU_WAIT,
	GRTRACE_T_COMPLETE,
	GRTRACE_LATENCY,
	GRTRACE_NR_DURATIONS,
};

enum grtrace_state {
	GRTRACE_STATE_COMPLETE,
	GRTRACE_STATE_PARTIAL,
	GRTRACE_STATE_UNFINISHED,
	GRTRACE_NR_STATES,
};

struct grtrace_interval {
	int64_t from_ns;
	int64_t to_ns;
};

/* It is empty, with from_ns after to_ns, if they have nothing in common. */
static inline struct grtrace_interval grtrace_interval_common(struct grtrace_interval a,
							      struct grtrace_interval b)
{
	return (struct grtrace_interval){ a.from_ns > b.from_ns ? a.from_ns : b.from_ns,
					  a.to_ns < b.to_ns ? a.to_ns : b.to_ns };
}

struct grtrace_ring {
	char device[GRTRACE_DEVICE_LEN];
	char name[GRTRACE_RING_LEN];
	enum grtrace_engine engine;
};

struct grtrace_job {
	uint64_t ctx;
	uint64_t seqno;
	/* CLOCK_MONOTONIC. Those that are known never decrease. */
	int64_t at_ns[GRTRACE_NR_STEPS];
	/* Add this for the trace's own clock. */
	int64_t clock_offset_ns;
	int64_t gpu_wait_ns;
	/* One per device and name, so pointers can be compared. NULL if unknown. */
	const struct grtrace_ring *ring;
	int pid;
	/* The thread that submitted it; 0 or less unless both it and the submit's time are sure. */
	int tid;
	/* 0 unless grtrace_job_has_status(). */
	int status;
	/* An enum grtrace_origin. */
	uint8_t start_kind;
	/* The kernel's own events tell no status. */
	bool from_stock;
	/* Nor may they tell the completion, which then has the time of the end. */
	bool completed_at_end;
	/* Its last step is before its input's trustworthy span, so the next may have been lost. */
	bool before_whole;
	char comm[GRTRACE_COMM_LEN];
};

static inline bool grtrace_job_saw(const struct grtrace_job *job, enum grtrace_step step)
{
	return job->at_ns[step] != GRTRACE_UNKNOWN;
}

/* Our adapter saw all its life, and cannot tell whether it waited for fences: i915's cannot. */
static inline bool grtrace_job_misses_waits(const struct grtrace_job *job)
{
	return !job->from_stock && grtrace_job_saw(job, GRTRACE_SUBMIT) &&
	       grtrace_job_saw(job, GRTRACE_COMPLETE) && job->gpu_wait_ns == GRTRACE_UNKNOWN;
}

static inline bool grtrace_job_has_status(const struct grtrace_job *job)
{
	return grtrace_job_saw(job, GRTRACE_COMPLETE) && (!job->from_stock || job->status);
}

int64_t grtrace_job_duration_ns(const struct grtrace_job *job, enum grtrace_duration which);
enum grtrace_state grtrace_job_state(const struct grtrace_job *job);
/* The time of the earliest step that was seen, from @step on. */
int64_t grtrace_job_first_ns(const struct grtrace_job *job, enum grtrace_step step);
/* The latest, and its time. */
enum grtrace_step grtrace_job_last_step(const struct grtrace_job *job);
int64_t grtrace_job_last_ns(const struct grtrace_job *job);

/* The rest is for pairing. @news is another piece of a job with the same fence. */
struct grtrace_event;

/* All that the event of a step says, but for the ring. */
void grtrace_job_from_event(struct grtrace_job *job, const struct grtrace_event *event);
int grtrace_job_compare_fences(const struct grtrace_job *a, const struct grtrace_job *b);
bool grtrace_job_is_same(const struct grtrace_job *job, const struct grtrace_job *news,
			 bool same_input);
void grtrace_job_merge(struct grtrace_job *job, const struct grtrace_job *news);
void grtrace_steps_drop_impossible(int64_t at_ns[GRTRACE_NR_STEPS]);

#endif
