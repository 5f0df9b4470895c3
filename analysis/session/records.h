/* SPDX-License-Identifier: GPL-2.0 */
/* The selected records of all inputs, each with its time on CLOCK_MONOTONIC and its owner. */
#ifndef GRTRACE_SESSION_RECORDS_H
#define GRTRACE_SESSION_RECORDS_H

#include "analysis/session/session.h"

/* One of event, log and ioctl is set. What they point to lasts as long as the call. */
struct grtrace_session_record {
	/* Its detail is empty, as that is slow to make. */
	struct grtrace_row row;
	const struct grtrace_event *event;
	const struct grtrace_log_record *log;
	const struct grtrace_ioctl_record *ioctl;
	/* The call that the ioctl record ends, or NULL. */
	const struct grtrace_ioctl *call;
};

/* A negative errno ends the walk, which returns it. */
typedef int (*grtrace_session_record_fn)(void *data, const struct grtrace_session_record *record);

/*
 * Needs GRTRACE_LOAD_RECORDS. The inputs come one after another, each in its own order. They are
 * read again for this, because a later record may tell the clock or the owner of an earlier one.
 * With @complete_jobs, a job that reaches into the selected time has all its records.
 */
int grtrace_session_walk_records(struct grtrace_session *session, bool complete_jobs,
				 grtrace_session_record_fn fn, void *data);

#endif
