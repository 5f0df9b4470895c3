/* SPDX-License-Identifier: GPL-2.0 */
/* Rings' jobs for the timeline of a trace that is too long to hold in memory. */
#ifndef GRTRACE_OUTPUT_HTML_STORED_JOBS_H
#define GRTRACE_OUTPUT_HTML_STORED_JOBS_H

#include "analysis/model/tracks.h"
#include "analysis/session/session.h"

/* Needs GRTRACE_LOAD_JOBS. A job's wait is one slice, as its fences are not known. */
int grtrace_stored_jobs_put(struct grtrace_session *session, struct grtrace_track_sink *sink);

#endif
