// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/queues/queues.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/session/caveats/caveats.h"

static int add_span(void *data, const struct grtrace_rocm_span *span)
{
	struct grtrace_session *session = data;

	if (grtrace_profile_is_second_view(&session->profile, span))
		return 0;
	return grtrace_kernels_add(&session->queues.kernels, span);
}

static void warn_if_empty(struct grtrace_session *session)
{
	const struct grtrace_queues *queues = &session->queues;
	bool has_spans = session->profile.nr_spans;
	char selected[256];

	grtrace_selection_describe(&session->selection, selected, sizeof(selected));
	if (queues->nr_queues || queues->nvidia.nr_tsgs)
		return;
	if (queues->nr_found || queues->nvidia.seen) {
		if (*selected)
			grtrace_session_warn(
				session,
				"no queue is selected by %s; leave that out to see which there are",
				selected);
	} else if (!queues->nr_dispatches &&
		   (grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS) || !has_spans)) {
		grtrace_session_warn(
			session,
			"no user queues were found; record with 'sudo gpu-ftrace --rocm -- PROGRAM', or give a log made with AMD_LOG_LEVEL=3 or more");
	} else if (*selected && has_spans && !queues->kernels.table) {
		grtrace_session_warn(
			session,
			"no kernel or copy is selected by %s; leave that out to see which there are",
			selected);
	}
}

static void warn_of_joins(struct grtrace_session *session)
{
	const struct grtrace_queues *queues = &session->queues;
	int64_t by_time = 0, proxies = 0, unjoined = 0, in_trace = 0, twice = 0;

	for (size_t i = 0; i < queues->nr_queues; i++) {
		by_time += queues->queues[i]->join == GRTRACE_JOIN_TIME;
		proxies += queues->queues[i]->join == GRTRACE_JOIN_PROXY;
		unjoined += !queues->queues[i]->in_trace && !queues->queues[i]->maybe_twice;
		twice += queues->queues[i]->maybe_twice;
		in_trace += queues->queues[i]->in_trace;
	}
	if (by_time)
		grtrace_session_warn(
			session,
			"%" PRId64
			" queues are joined by time alone, as function tracing shows no addresses",
			by_time);
	if (proxies)
		grtrace_session_warn(
			session,
			"%" PRId64
			" queues are joined by process, size and time: the log gives them other addresses than the kernel, as it does under a profiler",
			proxies);
	if (queues->ambiguous && twice)
		grtrace_session_warn(
			session,
			"%" PRId64
			" queues of the log fit several of the kernel's, and are listed apart, but not counted; a log from the program's start, with pids (level 5, or a file for each process), tells them apart",
			queues->ambiguous);
	if (twice > queues->ambiguous)
		grtrace_session_warn(
			session,
			"%" PRId64
			" rows are only the rings of other rows' queues, and are not counted: this ROCm's log names a queue in two ways, which only a trace can join",
			twice - queues->ambiguous);
	if (queues->repeats.count)
		grtrace_session_warn(
			session,
			"%" PRId64
			" events lie within the time of an earlier trace, and are left out as repeats; look at traces of different machines or boots one by one",
			queues->repeats.count);
	if (queues->repeats.out_of_order)
		grtrace_session_warn(
			session,
			"the traces are not in time order, so a queue that is in several is listed for each; name the oldest first");
	if (in_trace && unjoined)
		grtrace_session_warn(
			session,
			"%" PRId64
			" queues of the log match none in the trace, and are listed by themselves",
			unjoined);
}

/* A time before @origin_ns was not seen but inferred. It becomes unknown. */
#define COUNT_FROM(time_ns, origin_ns) \
	((time_ns) = (time_ns) < (origin_ns) ? GRTRACE_UNKNOWN : (time_ns) - (origin_ns))

static void make_relative(struct grtrace_queues *queues, int64_t origin_ns)
{
	for (size_t i = 0; i < queues->nr_queues; i++) {
		COUNT_FROM(queues->queues[i]->requested_ns, origin_ns);
		COUNT_FROM(queues->queues[i]->created_ns, origin_ns);
		COUNT_FROM(queues->queues[i]->destroyed_ns, origin_ns);
	}
	for (size_t i = 0; i < queues->nr_evictions; i++) {
		COUNT_FROM(queues->evictions[i].evict_ns, origin_ns);
		COUNT_FROM(queues->evictions[i].restore_ns, origin_ns);
	}
	for (size_t i = 0; i < queues->nr_faults; i++)
		COUNT_FROM(queues->faults[i].time_ns, origin_ns);
	for (size_t i = 0; i < queues->nvidia.nr_tsgs; i++) {
		COUNT_FROM(queues->nvidia.tsgs[i].created_ns, origin_ns);
		COUNT_FROM(queues->nvidia.tsgs[i].scheduled_ns, origin_ns);
		COUNT_FROM(queues->nvidia.tsgs[i].destroyed_ns, origin_ns);
	}
	for (size_t i = 0; i < queues->nvidia.nr_xids; i++)
		COUNT_FROM(queues->nvidia.xids[i].time_ns, origin_ns);
	for (size_t i = 0; i < queues->kernels.nr_evicted; i++) {
		COUNT_FROM(queues->kernels.evicted[i].begin_ns, origin_ns);
		COUNT_FROM(queues->kernels.evicted[i].end_ns, origin_ns);
	}
}

int grtrace_queues_query(struct grtrace_session *session)
{
	const struct grtrace_quality *quality = &session->trace->quality;
	int err = grtrace_session_walk_spans(session, add_span, session);

	if (!err)
		err = grtrace_kernels_finish(&session->queues.kernels);
	if (err)
		return err;
	if (!session->queues.nr_found && !quality->events && quality->damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	warn_if_empty(session);
	warn_of_joins(session);
	make_relative(&session->queues, session->selection.origin_ns);
	return 0;
}
