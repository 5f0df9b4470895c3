/* SPDX-License-Identifier: GPL-2.0 */
/* A counter of the jobs that are in a ring's scheduler, and of those that are on the ring. */
#ifndef GRTRACE_QUERY_TRACKS_DEPTH_H
#define GRTRACE_QUERY_TRACKS_DEPTH_H

#include "analysis/model/jobs/phases.h"
#include "analysis/model/tracks.h"

/* @jobs are all the ring's, whether selected or not. There are samples only within @shown. */
int grtrace_depth_put(struct grtrace_track_sink *sink, const struct grtrace_track *ring,
		      unsigned int thinning, struct grtrace_job_phases *const *jobs, size_t nr_jobs,
		      struct grtrace_interval shown);

#endif
