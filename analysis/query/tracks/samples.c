// SPDX-License-Identifier: GPL-2.0
/* A track for each thread's calls of kernel functions, and for each counter of a driver. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/query/tracks/family.h"
#include "analysis/session/clocks.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
};

static void put_call(const struct producer *producer, const struct grtrace_trace_sample *call,
		     int64_t from_ns)
{
	const struct grtrace_owners *owners = &producer->session->owners;
	const struct grtrace_subject subject = {
		call->tid,	    GRTRACE_UNKNOWN,
		.is_thread = true,  .tgid = call->tgid,
		.comm = call->comm, .time = { from_ns, from_ns + MIN(call->value, INT64_MAX / 2) },
	};
	int64_t pid = grtrace_subject_process(owners, &subject);
	const char *comm = grtrace_owners_comm(owners, pid);
	char name[GRTRACE_NAME_SIZE] = "functions";
	const struct grtrace_track track = { { pid, *comm ? comm : call->comm },
					     name,
					     .minor = true };

	if (!grtrace_selection_takes(&producer->session->selection, &subject))
		return;
	if (call->tid != GRTRACE_UNKNOWN)
		snprintf(name, sizeof(name), "functions thread %" PRId64, call->tid);
	grtrace_put_slice(producer->sink,
			  &(struct grtrace_slice){ &track, "function", call->name, from_ns,
						   subject.time.to_ns,
						   .style = GRTRACE_STYLE_PRESENT });
}

static void put_value(const struct producer *producer, const struct grtrace_trace_sample *sample,
		      int64_t time_ns)
{
	const struct grtrace_track track = { { GRTRACE_UNKNOWN, "GPU counters" },
					     sample->name,
					     .minor = true };
	const struct grtrace_subject subject = { .is_shared = true,
						 .time = grtrace_instant(time_ns) };
	const struct grtrace_arg values[] = { { "value", grtrace_cell_signed(sample->value), NULL },
					      { 0 } };

	if (grtrace_selection_takes(&producer->session->selection, &subject))
		grtrace_put_counter(producer->sink, &(struct grtrace_counter_sample){
							    &track, "counter", time_ns,
							    grtrace_args_of_list(values) });
}

static int on_sample(void *data, int64_t stamp_ns, const void *record)
{
	const struct grtrace_trace_sample *sample = record;
	const struct producer *producer = data;
	const struct grtrace_input *trace = &producer->session->inputs.list[sample->input];
	int64_t time_ns = grtrace_monotonic_ns(stamp_ns, trace->clock_offset_ns);

	(sample->is_call ? put_call : put_value)(producer, sample, time_ns);
	return producer->sink->err;
}

static int put_samples(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	return grtrace_samples_walk(&session->samples, on_sample,
				    &(struct producer){ session, sink });
}

const struct grtrace_track_family grtrace_sample_tracks = { GRTRACE_LOAD_SAMPLES,
							    .put = put_samples };
