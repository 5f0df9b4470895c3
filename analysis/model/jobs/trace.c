// SPDX-License-Identifier: GPL-2.0
/*
 * Every event carries its own time, and job_complete all the others, so a lost event costs at
 * most its own job's times.
 */
#include "analysis/model/jobs/trace.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/jobs/rings.h"
#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/kprobes.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/units.h"

/* uthash would let chains grow to ten jobs before it made more buckets. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS 2048U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 11U

/* So many completed jobs wait for events that repeat theirs. */
#define NR_RECENT 256
/* And so many others for their completion, which may have been lost. */
#define OPEN_MAX 16384

/* trace-cmd may take this long to empty the buffers, so a shorter gap at the end is no stall. */
#define DRAIN_MAX_NS (2 * GRTRACE_NS_PER_S)

struct job_node {
	struct grtrace_job job;
	/* The input that it was last seen in. */
	size_t input;
	uint16_t ring_id;
	/* Its place in recent, if it has one. */
	struct job_node **place;
	/* The pairing's, when the job was first seen. */
	int64_t passed_ns;
	/* The table holds the latest job of each key. */
	UT_hash_handle hh;
};

#define JOB_KEY_SIZE (2 * sizeof(uint64_t))
_Static_assert(offsetof(struct job_node, job.seqno) == sizeof(uint64_t), "the key comes first");

struct grtrace_pairing {
	struct job_node *jobs;
	struct grtrace_rings rings;
	/* That of the previous event, which is often that of the next. */
	struct job_node *latest;
	/* The live buffer's mark is no record, and tells how long the recording has run. */
	int64_t mark_stamp_ns;

	int (*fn)(void *data, const struct grtrace_job *job, size_t input);
	void *data;
	/* These are in the table too. One that has been replaced there leaves a NULL. */
	struct job_node *recent[NR_RECENT];
	size_t nr_completed;
	/* The latest step of the jobs that were passed on. */
	int64_t passed_ns;
	/* A stock job comes once, with all its events together, so it needs no table. */
	struct grtrace_job stock_job;
	bool has_stock_job;

	/* The input being read. */
	size_t input;
	struct grtrace_interval span;
	struct grtrace_stock_findings findings;
	struct {
		const struct grtrace_ring *ring;
		bool reused;
	} ring_ids[UINT16_MAX + 1];
};

static void begin_input(struct grtrace_trace *trace)
{
	struct grtrace_pairing *pairing = trace->pairing;

	pairing->input = trace->nr_inputs;
	pairing->passed_ns = GRTRACE_UNKNOWN;
	pairing->findings = (struct grtrace_stock_findings){ 0 };
	pairing->mark_stamp_ns = 0;
	pairing->span = (struct grtrace_interval){ INT64_MAX, 0 };
	if (pairing->input)
		memset(pairing->ring_ids, 0, sizeof(pairing->ring_ids));
}

int grtrace_trace_init(struct grtrace_trace *trace,
		       int (*fn)(void *data, const struct grtrace_job *job, size_t input),
		       void *data)
{
	*trace = (struct grtrace_trace){ .pairing = calloc(1, sizeof(*trace->pairing)) };
	if (!trace->pairing)
		return grtrace_fail_memory();
	trace->pairing->fn = fn;
	trace->pairing->data = data;
	begin_input(trace);
	return 0;
}

static int name_ring(struct grtrace_pairing *pairing, const struct grtrace_event *event,
		     struct grtrace_job *job)
{
	int64_t id = event->field[GRTRACE_FIELD_RING_ID];
	int err = grtrace_rings_assign(&pairing->rings, event, job);

	if (err)
		return err;
	if (pairing->ring_ids[id].ring && pairing->ring_ids[id].ring != job->ring)
		pairing->ring_ids[id].reused = true;
	pairing->ring_ids[id].ring = job->ring;
	return 0;
}

static void find_ring(const struct grtrace_pairing *pairing, struct job_node *node)
{
	if (!node->job.ring && !pairing->ring_ids[node->ring_id].reused)
		node->job.ring = pairing->ring_ids[node->ring_id].ring;
}

/* Takes the job out of the table, and passes it on. */
static int retire(struct grtrace_trace *trace, struct job_node *node)
{
	struct grtrace_pairing *pairing = trace->pairing;
	int64_t last_ns;
	int err;

	assert(pairing->jobs);
	HASH_DEL(pairing->jobs, node);
	pairing->latest = NULL;
	find_ring(pairing, node);
	grtrace_steps_drop_impossible(node->job.at_ns);
	last_ns = grtrace_job_last_ns(&node->job);
	/* If time went back, it may repeat one that has gone. */
	trace->in_pieces |= last_ns <= node->passed_ns;
	pairing->passed_ns = MAX(pairing->passed_ns, last_ns);
	err = pairing->fn(pairing->data, &node->job, pairing->input);
	if (node->place)
		*node->place = NULL;
	free(node);
	return err;
}

/* After each event. */
static int make_room(struct grtrace_trace *trace, struct job_node *node)
{
	struct grtrace_pairing *pairing = trace->pairing;
	int err = 0;

	if (!node->place && grtrace_job_saw(&node->job, GRTRACE_COMPLETE)) {
		node->place = &pairing->recent[pairing->nr_completed++ % NR_RECENT];
		if (*node->place)
			err = retire(trace, *node->place);
		*node->place = node;
	} else if (HASH_COUNT(pairing->jobs) > OPEN_MAX) {
		/* The table's first is its oldest. */
		trace->in_pieces = true;
		err = retire(trace, pairing->jobs);
	}
	return err;
}

static int pass_stock_job(struct grtrace_pairing *pairing)
{
	if (!pairing->has_stock_job)
		return 0;
	pairing->has_stock_job = false;
	grtrace_steps_drop_impossible(pairing->stock_job.at_ns);
	return pairing->fn(pairing->data, &pairing->stock_job, pairing->input);
}

static int stream_stock(struct grtrace_pairing *pairing, const struct grtrace_job *piece)
{
	struct grtrace_job *job = &pairing->stock_job;
	int err;

	if (pairing->has_stock_job && job->seqno == piece->seqno && job->ctx == piece->ctx &&
	    grtrace_job_is_same(job, piece, true)) {
		grtrace_job_merge(job, piece);
		return 0;
	}
	err = pass_stock_job(pairing);
	*job = *piece;
	pairing->has_stock_job = true;
	return err;
}

static struct job_node *add_job(struct grtrace_trace *trace, const struct grtrace_job *job)
{
	struct grtrace_pairing *pairing = trace->pairing;
	struct job_node *node = malloc(sizeof(*node));

	if (!node)
		return NULL;
	node->job = *job;
	node->place = NULL;
	node->passed_ns = pairing->passed_ns;
	HASH_ADD(hh, pairing->jobs, job, JOB_KEY_SIZE, node);
	if (node->hh.tbl)
		return node;
	free(node);
	return NULL;
}

static bool tells_of_user_queue(const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_KFD)
		return event->kfd_event <= GRTRACE_KFD_MAP;
	return event->type == GRTRACE_EVENT_OTHER && event->name &&
	       event->name[0] == GRTRACE_KPROBE_PREFIX[0] &&
	       grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX);
}

/*
 * A reset marks i915's innocent requests with EAGAIN, and runs them again. Recordings of format 1
 * give that as the status, just after an error event. The job's t_exec includes the reset.
 */
static void clear_innocent(struct grtrace_quality *quality, struct grtrace_job *job)
{
	if (job->status != -EAGAIN || !grtrace_job_misses_waits(job))
		return;
	job->status = 0;
	job->inexact |= GRTRACE_INEXACT_SHARED;
	if (quality->errors[GRTRACE_ERROR_FAILED])
		quality->errors[GRTRACE_ERROR_FAILED]--;
}

int grtrace_trace_add(void *data, const struct grtrace_event *event)
{
	struct grtrace_trace *trace = data;
	struct grtrace_pairing *pairing = trace->pairing;
	struct grtrace_job piece;
	struct job_node *node;
	int err = 0;

	if (event->type > GRTRACE_EVENT_COMPLETE) {
		if (event->type == GRTRACE_EVENT_FINDINGS)
			pairing->findings = *event->findings;
		if (event->type == GRTRACE_EVENT_MARK && !event->name)
			pairing->mark_stamp_ns = MAX(pairing->mark_stamp_ns, event->stamp_ns);
		trace->user_queues |= tells_of_user_queue(event);
		return 0;
	}
	grtrace_job_from_event(&piece, event);
	/* Our events have names only in these two steps, and stock ones in every step. */
	if (event->from_stock || event->type == GRTRACE_EVENT_SUBMIT ||
	    event->type == GRTRACE_EVENT_COMPLETE)
		err = name_ring(pairing, event, &piece);
	if (err)
		return err;
	clear_innocent(&trace->quality, &piece);
	/* The span holds all execution, so that no ring can be over 100% busy. */
	grtrace_interval_widen(&pairing->span, event->field[GRTRACE_FIELD_TIME]);
	if (grtrace_job_saw(&piece, GRTRACE_START))
		grtrace_interval_widen(&pairing->span, piece.at_ns[GRTRACE_START]);

	if (event->from_stock)
		return stream_stock(pairing, &piece);
	node = pairing->latest;
	if (!node || node->job.seqno != piece.seqno || node->job.ctx != piece.ctx)
		HASH_FIND(hh, pairing->jobs, &piece, JOB_KEY_SIZE, node);
	if (node && grtrace_job_is_same(&node->job, &piece, node->input == pairing->input)) {
		grtrace_job_merge(&node->job, &piece);
	} else {
		err = node ? retire(trace, node) : 0;
		if (err)
			return err;
		node = add_job(trace, &piece);
		if (!node)
			return grtrace_fail_memory();
	}
	node->input = pairing->input;
	node->ring_id = event->field[GRTRACE_FIELD_RING_ID];
	pairing->latest = node;
	return make_room(trace, node);
}

static struct grtrace_interval loss_free_of(const struct grtrace_stock_findings *findings,
					    int64_t offset_ns)
{
	if (!findings->jobs || !findings->ragged)
		return GRTRACE_ALL_TIME;
	return (struct grtrace_interval){ findings->loss_free_from_ns - offset_ns,
					  findings->loss_free_to_ns - offset_ns };
}

static int64_t end_of(const struct grtrace_trace *trace, const struct grtrace_source *source,
		      int64_t offset_ns)
{
	const struct grtrace_pairing *pairing = trace->pairing;
	int64_t stamp_ns = MAX(source->last_stamp_ns, pairing->mark_stamp_ns);

	/* The stamps of a clock that counts no nanoseconds are of no use. */
	if (trace->quality.foreign_clock || stamp_ns > 2 * GRTRACE_TIME_MAX)
		return pairing->span.to_ns;
	/* trace-cmd writes no mark at the end, but notes the time once it has emptied the buffers. */
	if (!source->ended && source->read_stamp_ns - stamp_ns > DRAIN_MAX_NS)
		stamp_ns = MIN(source->read_stamp_ns, 2 * GRTRACE_TIME_MAX);
	/* A flight recording's last marks are later than the time that it holds. */
	if (source->flight.count)
		return MAX(pairing->span.to_ns, source->flight.to_ns);
	return MAX(pairing->span.to_ns, stamp_ns - offset_ns);
}

int grtrace_trace_end_input(struct grtrace_trace *trace, const struct grtrace_source *source)
{
	struct grtrace_pairing *pairing = trace->pairing;
	int64_t offset_ns = grtrace_source_offset_ns(source);
	struct grtrace_trace_input *input = grtrace_array_add(trace->inputs, trace->nr_inputs);
	int err;

	if (!input)
		return grtrace_fail_memory();
	*input = (struct grtrace_trace_input){ offset_ns, pairing->span,
					       loss_free_of(&pairing->findings, offset_ns),
					       end_of(trace, source, offset_ns) };
	trace->nr_rings = pairing->rings.count;
	if (source->flight.count)
		input->loss_free.from_ns = MAX(input->loss_free.from_ns, source->flight.from_ns);
	trace->in_pieces |= trace->nr_inputs > 1;
	err = pass_stock_job(pairing);
	for (struct job_node *node = pairing->jobs, *next; !err && node; node = next) {
		next = node->hh.next;
		err = retire(trace, node);
	}
	if (err)
		return err;
	trace->has_jobs |= !grtrace_interval_is_empty(input->span);
	begin_input(trace);
	return 0;
}

int grtrace_trace_add_input(struct grtrace_trace *trace, int64_t clock_offset_ns)
{
	return grtrace_array_push(trace->inputs, trace->nr_inputs,
				  { clock_offset_ns, GRTRACE_NO_INTERVAL, GRTRACE_ALL_TIME, 0 });
}

int grtrace_trace_add_job(struct grtrace_trace *trace, const struct grtrace_job *job, size_t index)
{
	struct grtrace_trace_input *input = &trace->inputs[index];

	grtrace_interval_widen(&input->span, grtrace_job_first_ns(job, GRTRACE_SUBMIT));
	grtrace_interval_widen(&input->span, grtrace_job_last_ns(job));
	input->end_ns = input->span.to_ns;
	trace->has_jobs = true;
	return trace->pairing->fn(trace->pairing->data, job, index);
}

int grtrace_trace_list_jobs(struct grtrace_trace *trace, struct grtrace_job *jobs)
{
	trace->jobs = calloc(trace->nr_jobs + 1, sizeof(struct grtrace_job *));
	if (!trace->jobs)
		return grtrace_fail_memory();
	for (size_t i = 0; i < trace->nr_jobs; i++)
		trace->jobs[i] = &jobs[i];
	return 0;
}

void grtrace_trace_free(struct grtrace_trace *trace)
{
	if (trace->pairing) {
		GRTRACE_HASH_FREE(trace->pairing->jobs);
		grtrace_rings_free(&trace->pairing->rings);
	}
	free(trace->jobs);
	free(trace->inputs);
	free(trace->pairing);
}
