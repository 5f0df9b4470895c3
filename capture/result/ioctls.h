/* SPDX-License-Identifier: GPL-2.0 */
/* Runs grtrace-bpf-annotate during a recording, to write ioctls.txt. */
#ifndef GRTRACE_CAPTURE_RESULT_IOCTLS_H
#define GRTRACE_CAPTURE_RESULT_IOCTLS_H

#include "capture/result/folder.h"
#include "capture/result/subprocess.h"

#define GRTRACE_RESULT_IOCTLS "ioctls.txt"

struct grtrace_annotator {
	struct grtrace_subprocess step;
	/* Its standard error. */
	FILE *messages;
};

/* Returns once ioctls are being traced. A failure leaves no file. */
int grtrace_annotator_start(struct grtrace_annotator *annotator,
			    const struct grtrace_result_folder *folder);
/* Also removes ioctls.txt if the run left nothing else. */
int grtrace_annotator_stop(struct grtrace_annotator *annotator,
			   const struct grtrace_result_folder *folder);

#endif
