/* SPDX-License-Identifier: GPL-2.0 */
/* The files of --cpu, which hold the annotator's ioctls. */
#ifndef GRTRACE_CLI_INPUT_CPU_H
#define GRTRACE_CLI_INPUT_CPU_H

#include "analysis/output/explain/submission.h"
#include "cli/input/inputs.h"

/* @call is the one that @record ends, or NULL. Their times have the offset in them. */
typedef int (*grtrace_call_fn)(void *data, const struct grtrace_ioctl_record *record,
			       const struct grtrace_ioctl *call);

/* With no @fn it only finds their times and their faults. */
int grtrace_cpu_inputs_read(struct grtrace_inputs *inputs, grtrace_call_fn fn, void *data);
/* If there are such files and no call in them surely submitted @job, it warns why. */
int grtrace_cpu_inputs_find(struct grtrace_inputs *inputs, const struct grtrace_job *job,
			    struct grtrace_submission *submission);

#endif
