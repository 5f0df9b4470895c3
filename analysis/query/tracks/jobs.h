/* SPDX-License-Identifier: GPL-2.0 */
/* What other families need to know of the rings' tracks. */
#ifndef GRTRACE_QUERY_TRACKS_JOBS_H
#define GRTRACE_QUERY_TRACKS_JOBS_H

#include "analysis/query/tracks/family.h"

/* The name of the group that has the ring's track. @ring may be NULL. */
void grtrace_gpu_group_name(char name[GRTRACE_NAME_SIZE], const struct grtrace_session *session,
			    const struct grtrace_ring *ring);
/* Just inside the beginning or the end of the job's execution, once that has been put. */
struct grtrace_link_end grtrace_job_link_end(const struct grtrace_session *session,
					     const struct grtrace_track_sink *sink,
					     const struct grtrace_job_phases *phases, bool at_end);

#endif
