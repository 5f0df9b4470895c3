// SPDX-License-Identifier: GPL-2.0
#include "cli/input/stored.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/input/live.h"
#include "common/units.h"

int grtrace_store_inputs(struct grtrace_job_store *store, const char *const *paths, size_t count,
			 struct grtrace_selection *selection)
{
	struct grtrace_trace *trace = &store->trace;
	int err = grtrace_job_store_init(store, GRTRACE_JOB_STORE_MEMORY);

	for (size_t i = 0; !err && i < MAX(count, 1); i++) {
		err = grtrace_read_jobs_or_live(count ? paths[i] : NULL, grtrace_trace_add, trace);
		if (!err)
			err = grtrace_trace_end_input(trace);
	}
	if (!err && !trace->nr_spans && trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	grtrace_selection_anchor(selection, trace->origin_ns);
	return err;
}

const char *grtrace_store_advise(const struct grtrace_job_store *store,
				 const struct grtrace_selection *selection, char *buf, size_t size)
{
	const struct grtrace_trace *trace = &store->trace;
	int64_t from_ns = INT64_MAX, to_ns = INT64_MIN;

	for (const struct grtrace_trace_input *input = trace->inputs;
	     input < trace->inputs + trace->nr_inputs; input++) {
		if (input->span.from_ns > input->span.to_ns)
			continue;
		from_ns = MIN(from_ns, input->span.from_ns + input->clock_offset_ns);
		to_ns = MAX(to_ns, input->span.to_ns + input->clock_offset_ns);
	}
	snprintf(
		buf, size,
		"jobs ran from %.6f to %.6f, and 'grtrace report' without a selection names their rings and processes",
		(double)(from_ns - selection->origin_ns) / GRTRACE_NS_PER_S,
		(double)(to_ns - selection->origin_ns) / GRTRACE_NS_PER_S);
	return buf;
}
