/* SPDX-License-Identifier: GPL-2.0 */
/* Writes spans and records into a folder, as one CTF trace. docs/export.md has the events. */
#ifndef GRTRACE_OUTPUT_CTF_OUTPUT_H
#define GRTRACE_OUTPUT_CTF_OUTPUT_H

#include "analysis/model/ioctls.h"
#include "analysis/model/rows.h"
#include "analysis/read/span.h"

/* It is in the environment of every export, and of no trace that the tracer wrote. */
#define GRTRACE_CTF_EXPORT_MARK "grtrace_export"

/* The caller fills in the first part, and zeroes the rest. */
struct grtrace_ctf_output {
	const char *folder;
	/* What messages call it. */
	const char *name;
	/* All that the spans can have, which are known by their addresses. */
	const char *const *counters;
	size_t nr_counters;

	int64_t nr_events;
	struct grtrace_ctf_spans *spans;
	struct grtrace_ctf_compass *compass;
	struct grtrace_ctf_declared *declared;
};

/* Two grtrace_span_fn, one for each schema. They take spans with times, by their beginnings. */
int grtrace_ctf_put_span(void *output, const struct grtrace_rocm_span *span);
int grtrace_ctf_put_compass_span(void *output, const struct grtrace_rocm_span *span);
/* The same spans go here before the second, until it returns -ECANCELED. */
int grtrace_ctf_study_compass_span(void *output, const struct grtrace_rocm_span *span);

/* These take their records in any order. @row has the time, the source and the pid. */
int grtrace_ctf_put_event(struct grtrace_ctf_output *output, const struct grtrace_row *row,
			  const struct grtrace_event *event);
int grtrace_ctf_put_log_record(struct grtrace_ctf_output *output, const struct grtrace_row *row,
			       const struct grtrace_log_record *record);
int grtrace_ctf_put_ioctl(struct grtrace_ctf_output *output,
			  const struct grtrace_ioctl_record *record,
			  const struct grtrace_ioctl *call);

/*
 * Writes the rest and the metadata, unless @err is set; frees all, and returns the first failure.
 * @environment has lines for the metadata, such as "\tname = 1;\n".
 */
int grtrace_ctf_output_close(struct grtrace_ctf_output *output, const char *environment, int err);

#endif
