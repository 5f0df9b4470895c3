/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_SESSION_CAVEATS_CAVEATS_H
#define GRTRACE_SESSION_CAVEATS_CAVEATS_H

#include "analysis/model/source.h"

#define GRTRACE_UNDECODED_REMEDY \
	"if this is text from the plugin of grtrace 0.2, install this release's plugin and print it again, or use 'trace-cmd report -N', or give the trace.dat"
#define GRTRACE_UNDECODED "no grtrace event could be decoded; " GRTRACE_UNDECODED_REMEDY
#define GRTRACE_NO_JOBS_REMEDY \
	"run a GPU program while tracing, and check with 'grtrace doctor' that its driver is covered; for ROCm and CUDA programs, whose work Linux cannot see, use 'gpu-ftrace --kernels'"

/* Calls @fn with a sentence for each way in which the inputs make the figures incomplete. */
void grtrace_quality_caveats(const struct grtrace_quality *quality,
			     void (*fn)(void *data, const char *sentence), void *data);
/* A function for it that warns on standard error. */
void grtrace_warn_sentence(void *unused, const char *sentence);

#endif
