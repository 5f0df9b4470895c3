// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/compute/launches.h"

#include <errno.h>

#include "analysis/model/compute/event_waits.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/spill.h"

#define SORT_MEMORY ((size_t)4 << 20)
/* More than the skew of a profiler's two clocks, and less than a new program needs to start the
 * runtime. */
#define SKEW_MAX_NS 10000000

/* Each API of a tracer counts its own calls. */
enum api { RUNTIME_API, HSA_API, NR_APIS };

/* What is needed of a span. A call has only the first CALL_SIZE bytes. For viewers, a link's end
 * follows. */
struct record {
	const struct grtrace_run_process *process;
	int64_t begin_ns;
	int64_t end_ns;
	int32_t tid;
	uint8_t kind;
	bool is_activity;
	bool from_tracer;

	struct grtrace_stream_id stream;
	union {
		struct {
			int64_t event;
			struct grtrace_stream_id on_stream;
			int64_t on_correlation;
		};
		struct {
			const struct grtrace_ring *ring;
			const struct grtrace_kernel_name *name;
			uint64_t ctx;
			uint64_t seqno;
			size_t input;
		};
	};
};

#define CALL_SIZE offsetof(struct record, stream)

/* The outermost calls that have one id, in order. Ids start again after exec(). */
struct calls {
	struct call {
		struct record record;
		struct grtrace_link_end place;
	} * list;
	size_t count;
	size_t room;
};

struct joining {
	struct grtrace_launches *launches;
	struct grtrace_event_waits event_waits;
	/* The current id and process, and their calls. */
	int64_t correlation;
	const struct grtrace_run_process *process;
	struct calls calls[NR_APIS];
};

static bool is_call(const struct record *record)
{
	return record->kind < GRTRACE_SPAN_KERNEL;
}

static const struct grtrace_link_end *place_of(const struct record *record)
{
	return (const void *)((const char *)record +
			      (is_call(record) ? CALL_SIZE : sizeof(*record)));
}

static int calls_first(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return GRTRACE_COMPARE((uintptr_t)a->process, (uintptr_t)b->process) ?:
		       GRTRACE_COMPARE(is_call(b), is_call(a));
}

int grtrace_launches_init(struct grtrace_launches *launches)
{
	launches->by_correlation = grtrace_spill_new(
		SORT_MEMORY, sizeof(struct record) + sizeof(struct grtrace_link_end), calls_first);
	return launches->by_correlation ? 0 : -ENOMEM;
}

/* @which is the field that has the stream's number. */
static struct grtrace_stream_id stream_of(const struct grtrace_run_process *process,
					  const int64_t *field, enum grtrace_span_field which)
{
	if (field[which] < 0)
		return (struct grtrace_stream_id){ process, field[GRTRACE_SPAN_AGENT],
						   field[GRTRACE_SPAN_QUEUE] };
	/* Every GPU has a stream 0. */
	return (struct grtrace_stream_id){
		process, field[which] ? GRTRACE_UNKNOWN : field[GRTRACE_SPAN_AGENT], field[which]
	};
}

int grtrace_launches_add(struct grtrace_launches *launches,
			 const struct grtrace_run_process *process, const struct grtrace_span *span,
			 size_t input, const struct grtrace_link_end *place)
{
	const int64_t *field = span->field;
	bool may_launch = span->kind == GRTRACE_SPAN_HIP || span->kind == GRTRACE_SPAN_CUDA ||
			  span->kind == GRTRACE_SPAN_HSA;
	bool is_event = (launches->waits || launches->link) && grtrace_span_is_event(span);
	size_t size = may_launch ? CALL_SIZE : sizeof(struct record);
	struct record *record;

	if (!span->ring && (field[GRTRACE_SPAN_CORRELATION] <= 0 || (!may_launch && !is_event)))
		return 0;
	record = grtrace_spill_add(launches->by_correlation, field[GRTRACE_SPAN_CORRELATION],
				   size + (place ? sizeof(*place) : 0));
	if (!record)
		return -ENOMEM;
	memset(record, 0, size);
	if (place)
		memcpy((char *)record + size, place, sizeof(*place));
	record->process = process;
	record->begin_ns = field[GRTRACE_SPAN_BEGIN];
	record->end_ns = field[GRTRACE_SPAN_END];
	record->tid = field[GRTRACE_SPAN_TID] > INT32_MAX ? 0 : (int32_t)field[GRTRACE_SPAN_TID];
	record->kind = span->kind;
	record->is_activity = span->is_activity;
	record->from_tracer = span->from_tracer;
	if (may_launch)
		return 0;
	record->stream = stream_of(process, field, GRTRACE_SPAN_STREAM);
	if (is_event) {
		launches->has_event_waits |= span->kind == GRTRACE_SPAN_EVENT_WAIT;
		record->event = field[GRTRACE_SPAN_EVENT];
		record->on_stream = stream_of(process, field, GRTRACE_SPAN_ON_STREAM);
		record->on_correlation = field[GRTRACE_SPAN_ON_CORRELATION];
		return 0;
	}
	record->ring = span->ring;
	record->name = span->job_name;
	record->ctx = span->ctx;
	record->seqno = span->seqno;
	record->input = input;
	return 0;
}

/* The last call before the work began, or else the first; or NULL. */
static const struct call *call_before(const struct calls *calls, const struct record *work)
{
	size_t count = grtrace_array_bound(
		calls->count, i, calls->list[i].record.begin_ns <= work->begin_ns + SKEW_MAX_NS);

	return calls->count ? &calls->list[MAX(count, 1) - 1] : NULL;
}

/* The tracer's ids are its own: they tell nothing of the kernels that rocprofv3 adds to its trace. */
static const struct call *launch_of(const struct joining *joining, const struct record *work)
{
	const struct call *runtime = call_before(&joining->calls[RUNTIME_API], work);
	const struct call *hsa = call_before(&joining->calls[HSA_API], work);
	bool is_hsa_copy = work->from_tracer && !work->is_activity && work->stream.number < 0;

	if (runtime && !is_hsa_copy &&
	    (runtime->record.from_tracer == work->from_tracer || !work->process->has_activity))
		return runtime;
	if (hsa && !work->is_activity && hsa->record.from_tracer == work->from_tracer)
		return hsa;
	return NULL;
}

static int make_job(struct joining *joining, const struct record *work)
{
	struct grtrace_launches *launches = joining->launches;
	const struct call *launch = launch_of(joining, work);
	const struct record *call = launch ? &launch->record : NULL;
	int64_t submit_ns = call ? MIN(call->begin_ns, work->begin_ns) : GRTRACE_UNKNOWN;
	struct grtrace_job job = {
		.ctx = work->ctx,
		.seqno = work->seqno,
		.at_ns = { submit_ns, submit_ns, work->begin_ns, work->end_ns, work->end_ns },
		.gpu_wait_ns = GRTRACE_UNKNOWN,
		.ring = work->ring,
		.name = work->name,
		.pid = work->ring->process->pid,
		.tid = call ? call->tid : 0,
		.start_kind = GRTRACE_ORIGIN_MEASURED,
		.kind = grtrace_span_job_kind(work->kind),
		.batching_told = true,
		.completed_at_end = true,
	};
	struct grtrace_wait wait = { 0 };
	int err = 0;

	memcpy(job.comm, work->ring->process->comm, sizeof(job.comm));
	if (call && call->begin_ns > work->begin_ns) {
		launches->early_jobs++;
		launches->most_early_ns =
			MAX(launches->most_early_ns, call->begin_ns - work->begin_ns);
	}
	if (launches->has_event_waits && joining->correlation > 0)
		err = grtrace_event_waits_launch(&joining->event_waits, work->stream,
						 joining->correlation, &job, &wait);
	if (!err && !launches->trace)
		return launches->link(launches->data, &job, wait.ctx ? &wait : NULL, place_of(work),
				      launch ? &launch->place : NULL);
	if (!err && wait.ctx)
		err = grtrace_waits_add_wait(launches->waits, wait);
	if (!err && call && launches->waits && launches->waits->logs)
		err = grtrace_wait_log_add_launch(&launches->waits->log, &job, call->end_ns);
	return err ?: grtrace_trace_add_job(launches->trace, &job, work->input);
}

static int take_event(struct joining *joining, const struct record *record)
{
	struct grtrace_event_waits *waits = &joining->event_waits;

	if (record->kind == GRTRACE_SPAN_EVENT_RECORD)
		return grtrace_event_waits_record(waits, record->stream, joining->correlation,
						  record->event);
	if (record->on_correlation <= 0)
		return record->event < 0 ?
			       0 :
			       grtrace_event_waits_wait(waits, record->stream, joining->correlation,
							record->event);
	return grtrace_event_waits_wait_on(waits, record->stream, joining->correlation,
					   record->on_stream, record->on_correlation);
}

static bool is_same_launch(const struct record *outer, const struct record *later)
{
	return outer->end_ns < 0 || later->begin_ns <= outer->end_ns + SKEW_MAX_NS;
}

static int take_call(struct joining *joining, const struct record *record)
{
	struct calls *calls = &joining->calls[record->kind == GRTRACE_SPAN_HSA];
	struct call *call;

	if (calls->count && is_same_launch(&calls->list[calls->count - 1].record, record))
		return 0;
	if (calls->count == calls->room && !grtrace_array_add(calls->list, calls->room))
		return grtrace_fail_memory();
	call = &calls->list[calls->count++];
	memcpy(&call->record, record, CALL_SIZE);
	if (!joining->launches->trace)
		call->place = *place_of(record);
	return 0;
}

static int join(void *data, int64_t correlation, const void *bytes)
{
	const struct record *record = bytes;
	struct joining *joining = data;

	if (correlation != joining->correlation || record->process != joining->process) {
		joining->correlation = correlation;
		joining->process = record->process;
		joining->calls[RUNTIME_API].count = joining->calls[HSA_API].count = 0;
	}
	if (is_call(record))
		return take_call(joining, record);
	return record->kind >= GRTRACE_SPAN_EVENT_RECORD ? take_event(joining, record) :
							   make_job(joining, record);
}

int grtrace_launches_finish(struct grtrace_launches *launches)
{
	struct joining joining = { .launches = launches };
	int err = grtrace_spill_walk(launches->by_correlation, join, &joining);

	grtrace_event_waits_free(&joining.event_waits);
	for (int api = 0; api < NR_APIS; api++)
		free(joining.calls[api].list);
	return err;
}

void grtrace_launches_free(struct grtrace_launches *launches)
{
	grtrace_spill_free(launches->by_correlation);
}
