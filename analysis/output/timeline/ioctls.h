/* SPDX-License-Identifier: GPL-2.0 */
/* An ioctl, as the timeline and 'grtrace explain' show it. */
#ifndef GRTRACE_OUTPUT_TIMELINE_IOCTLS_H
#define GRTRACE_OUTPUT_TIMELINE_IOCTLS_H

#include "analysis/model/ioctls.h"
#include "analysis/output/table.h"

/* The call that submitted a job. */
struct grtrace_submission {
	/* NULL if no call is known to have. */
	const struct grtrace_job *job;
	struct grtrace_ioctl call;
};

/* A row's detail. @call is the one that an exit ends, or NULL. */
void grtrace_ioctl_describe(const struct grtrace_ioctl_record *record,
			    const struct grtrace_ioctl *call, char *buf, size_t size);

/* One row or none. Scripts rely on these columns: add to them, change none. */
struct grtrace_table grtrace_submission_table(const struct grtrace_submission *submission);
/* One line or none. */
void grtrace_submission_put_text(FILE *out, const struct grtrace_submission *submission);

#endif
