// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/queues/queues.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/query/queues/columns.h"
#include "analysis/query/records/spans.h"
#include "analysis/session/caveats/caveats.h"

const char *const grtrace_part_names[] = {
	"queues",     "evictions", "dispatches", "kcqs",   "faults",	      "tsgs",
	"xids",	      "kernels",   "counters",	 "copies", "evicted_kernels", "totals",
	"tsg_counts", NULL
};

struct grtrace_table grtrace_queues_text_table(const struct grtrace_queues *queues,
					       enum grtrace_queues_part part)
{
	const struct grtrace_kernels *work = &queues->kernels;
	const struct grtrace_tsgs *nvidia = &queues->nvidia;

	switch (part) {
	case GRTRACE_PART_QUEUES:
		return GRTRACE_TABLE(grtrace_queue_columns, queues->queues, queues->nr_queues);
	case GRTRACE_PART_EVICTIONS:
		return GRTRACE_TABLE(grtrace_eviction_columns, queues->evictions,
				     queues->nr_evictions);
	case GRTRACE_PART_DISPATCHES:
		return GRTRACE_TABLE(grtrace_dispatch_columns, queues->dispatches,
				     queues->nr_dispatches);
	case GRTRACE_PART_KCQS:
		return GRTRACE_TABLE(grtrace_kcq_columns, queues->kcqs, queues->nr_kcqs);
	case GRTRACE_PART_FAULTS:
		return GRTRACE_TABLE(grtrace_fault_columns, queues->faults, queues->nr_faults);
	case GRTRACE_PART_TSGS:
		return GRTRACE_TABLE(grtrace_tsg_columns, nvidia->tsgs, nvidia->nr_tsgs);
	case GRTRACE_PART_XIDS:
		return GRTRACE_TABLE(grtrace_xid_columns, nvidia->xids, nvidia->nr_xids);
	case GRTRACE_PART_KERNELS:
		return GRTRACE_TABLE(grtrace_kernel_columns, work->kernels, work->nr_kernels);
	case GRTRACE_PART_COUNTERS:
		return GRTRACE_TABLE(grtrace_counter_columns, work->counters, work->nr_counters);
	case GRTRACE_PART_COPIES:
		return GRTRACE_TABLE(grtrace_copy_columns, work->copies, work->nr_copies);
	case GRTRACE_PART_EVICTED_KERNELS:
		return GRTRACE_TABLE(grtrace_evicted_run_columns, work->evicted, work->nr_evicted);
	case GRTRACE_PART_TSG_COUNTS:
		return GRTRACE_TABLE(grtrace_tsg_count_columns, nvidia, 1);
	default:
		return GRTRACE_TABLE(grtrace_kfd_total_columns, &queues->totals, 1);
	}
}

struct grtrace_table grtrace_queues_table(const struct grtrace_queues *queues,
					  enum grtrace_queues_part part)
{
	struct grtrace_table table = grtrace_queues_text_table(queues, part);

	if (part == GRTRACE_PART_QUEUES)
		table.columns += GRTRACE_QUEUE_TEXT_COLUMNS;
	if (part == GRTRACE_PART_TSGS)
		table.columns += GRTRACE_TSG_TEXT_COLUMNS;
	return table;
}

static int add_span(void *data, const struct grtrace_span *span)
{
	struct grtrace_session *session = data;
	struct grtrace_span named;

	if (!grtrace_span_is_job(span) || grtrace_profile_is_second_view(&session->profile, span))
		return 0;
	named = *span;
	named.name = grtrace_span_name(span);
	return grtrace_kernels_add(&session->queues.kernels, &named);
}

static bool has_cuda_tracer(const struct grtrace_inputs *inputs)
{
	unsigned int sources = 0;

	grtrace_inputs_for_each(input, inputs, GRTRACE_CONTENT_SPANS)
		sources |= input->sources;
	return sources & 1U << GRTRACE_SOURCE_CUDA;
}

static int stop_at_work(void *unused, struct grtrace_span *span)
{
	return span->kind == GRTRACE_SPAN_KERNEL || span->kind == GRTRACE_SPAN_COPY ? -ECANCELED :
										      0;
}

/* KCQs and Xid errors belong to no process, so only a ring or a device can pick them out. */
static bool selects_shared_rows(const struct grtrace_session *session)
{
	return (session->queues.nr_kcqs || session->queues.nvidia.nr_xids) &&
	       (grtrace_selection_has_kind(&session->selection, GRTRACE_TERM_RING) ||
		grtrace_selection_has_kind(&session->selection, GRTRACE_TERM_DEVICE));
}

static void warn_if_empty(struct grtrace_session *session)
{
	const struct grtrace_queues *queues = &session->queues;
	bool has_trace = grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS);
	const char *missed = NULL;
	char selected[256];

	if (queues->nr_queues || queues->nvidia.nr_tsgs || selects_shared_rows(session))
		return;
	if (queues->nr_found || queues->nvidia.seen)
		missed = "queue";
	else if (!queues->nr_dispatches && (has_trace || !session->profile.nr_spans) &&
		 !has_cuda_tracer(&session->inputs))
		grtrace_session_warn(
			session,
			"no user queues were found; record with 'sudo gpu-ftrace --rocm -- PROGRAM', or give a log made with AMD_LOG_LEVEL=3 or more");
	else if (!queues->kernels.table && !grtrace_selection_is_all(&session->selection) &&
		 grtrace_profile_walk(&session->profile, stop_at_work, NULL) == -ECANCELED)
		missed = "kernel or copy";
	if (missed && *grtrace_selection_describe(&session->selection, selected, sizeof(selected)))
		grtrace_session_warn(
			session, "no %s is selected by %s; leave that out to see which there are",
			missed, selected);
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
			" queues are joined by process, size and time: their addresses in the log differ from those in the trace, as happens under a profiler",
			proxies);
	if (queues->ambiguous && twice)
		grtrace_session_warn(
			session,
			"%" PRId64
			" queues of the log match several queues in the trace, so they are listed separately and are not counted; a log from the program's start, with pids (level 5, or a file for each process), tells them apart",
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
