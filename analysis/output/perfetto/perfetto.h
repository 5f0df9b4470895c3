/* SPDX-License-Identifier: GPL-2.0 */
/* What 'grtrace export --format perfetto' shows, and on which tracks. Failures are in json->err. */
#ifndef GRTRACE_OUTPUT_PERFETTO_PERFETTO_H
#define GRTRACE_OUTPUT_PERFETTO_PERFETTO_H

#include "analysis/model/jobs/phases.h"
#include "analysis/model/runtime/log_calls.h"
#include "analysis/model/queues/queues.h"
#include "analysis/model/selection.h"
#include "analysis/model/rows.h"
#include "analysis/output/perfetto/trace_event.h"

/* @selected are some of @lives, in their order. */
void grtrace_perfetto_put_jobs(struct grtrace_json_trace *json,
			       const struct grtrace_phase_list *phase_list,
			       const struct grtrace_job_phases *const *selected,
			       size_t nr_selected);

/* For KFD's queues and the ROCm log. The caller fills in the first part, and zeroes the rest. */
struct grtrace_perfetto_rocm {
	struct grtrace_json_trace *json;
	const struct grtrace_queues *queues;
	const struct grtrace_owners *owners;
	const struct grtrace_selection *selection;
	/* Of the traces. */
	int64_t end_ns;
	/* The log that is being read. */
	const char *path;

	struct grtrace_log_calls calls;
	/* Calls and dispatches that are left out for having no time. */
	int64_t timeless;
};

/* Whether the selection has something of a process, by either of its pids, in that time. */
bool grtrace_perfetto_wants(const struct grtrace_perfetto_rocm *rocm, int64_t pid, int64_t ns_pid,
			    const char *comm, int64_t from_ns, int64_t to_ns);
/* Closes an event, with that row of 'grtrace queues' as its arguments. */
void grtrace_perfetto_close_with_row(const struct grtrace_perfetto_rocm *rocm, int part,
				     size_t row);
void grtrace_perfetto_put_queues(const struct grtrace_perfetto_rocm *rocm);
void grtrace_perfetto_put_tsgs(const struct grtrace_perfetto_rocm *rocm);
/* A grtrace_span_fn. */
int grtrace_perfetto_put_span(void *rocm, const struct grtrace_rocm_span *span);
/* A grtrace_log_fn. End @calls after each log, whatever it returned. */
int grtrace_perfetto_put_record(void *rocm, const struct grtrace_log_record *record);

#endif
