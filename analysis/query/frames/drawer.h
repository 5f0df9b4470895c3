/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the process that draws on a display. No event says who asked for a flip, so the evidence is
 * the fence that the kernel waited for before it flipped, or else jobs that keep step with the
 * flips.
 */
#ifndef GRTRACE_QUERY_FRAMES_DRAWER_H
#define GRTRACE_QUERY_FRAMES_DRAWER_H

#include "analysis/query/frames/recent.h"

#define GRTRACE_MAX_DRAWERS 16

/* A process that finishes jobs between a display's flips. */
struct grtrace_drawer {
	/* 0 in a free slot. */
	int pid;
	/* A bit for each of the last frames in which it did, with the latest as bit 0. */
	uint32_t frames;
	/* The frames in a row in which it finished the same number of jobs, and that number. */
	int64_t nr_alike, previous_jobs;
	/* Averages over the frames that were on time; 0 before the first. */
	int64_t usual_jobs_x16, usual_gpu_ns, usual_cpu_ns;

	/* In the present frame: its jobs, the last one, and the longest wait of a worker for one. */
	int64_t nr_jobs;
	const struct grtrace_job *last_job, *awaited_job;
	struct grtrace_recent_wait *worker_wait;
};

/* All zeros is a valid start. */
struct grtrace_drawers {
	struct grtrace_drawer list[GRTRACE_MAX_DRAWERS];
	int64_t nr_frames;
	/* The last process that was the only candidate. */
	int known_pid;
	/* The last process whose job a worker waited for, and in which frame. */
	int awaited_pid;
	int64_t awaited_frame;
};

/*
 * Takes a display's next frame, which began at @from_ns. Fills @found with the processes that may
 * have drawn it, and returns how many. They are valid until the next call.
 */
size_t grtrace_drawers_find(struct grtrace_drawers *drawers, struct grtrace_recent *recent,
			    int64_t from_ns, bool is_late,
			    struct grtrace_drawer *found[GRTRACE_MAX_DRAWERS]);
/* Whether it has a job in nearly every frame, and no more of them in this one than usual. */
bool grtrace_drawer_keeps_step(const struct grtrace_drawers *drawers,
			       const struct grtrace_drawer *drawer);
/* Moves an average a quarter of the way to @value. */
void grtrace_drawer_average(int64_t *usual, int64_t value);

#endif
