/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs the entries and exits of ioctls, and tells which call submitted a job. */
#ifndef GRTRACE_MODEL_IOCTLS_H
#define GRTRACE_MODEL_IOCTLS_H

#include "analysis/model/jobs/job.h"
#include "analysis/read/ioctls.h"

/* A call of which both lines were seen. */
struct grtrace_ioctl {
	struct grtrace_ioctl_record entry;
	struct grtrace_ioctl_record exit;
};

/* The call that submitted a job. */
struct grtrace_submission {
	/* NULL if no call is known to have. */
	const struct grtrace_job *job;
	struct grtrace_ioctl call;
};

/* All zeros is a valid start. */
struct grtrace_ioctls {
	struct grtrace_ioctl_thread *threads;
};

/* Returns 1 if @record ends a call, which is then in @call; else 0 or -ENOMEM. */
int grtrace_ioctls_add(struct grtrace_ioctls *ioctls, const struct grtrace_ioctl_record *record,
		       struct grtrace_ioctl *call);
void grtrace_ioctls_free(struct grtrace_ioctls *ioctls);

/* True only if it is certain: the job was submitted by the same thread, during the call. */
bool grtrace_ioctl_submitted(const struct grtrace_ioctl *call, const struct grtrace_job *job);

#endif
