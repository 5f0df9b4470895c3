// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/causes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/macros.h"

struct ring_sequences {
	/* These two share their spans. For a job on the ring, idle time has no known cause. */
	struct grtrace_cause_sequence queued;
	/* For a job that is ready in the scheduler, idle time is the scheduler's own. */
	struct grtrace_cause_sequence ready;
};

struct grtrace_job_sequences {
	struct grtrace_cause_sequence own;
	/* The jobs of a context or a ring share these, and the first of them frees them. */
	struct grtrace_cause_sequence *context;
	struct ring_sequences *ring;
	/* When the job became first in its context, and whether no missing job was ahead. */
	int64_t first_ns;
	bool surely_first;
	bool holds_context, holds_ring;
	/* Its own sequence is made when it is read. */
	bool is_short;
};

static const struct grtrace_cause_sequence scheduler_sequence = {
	.otherwise = GRTRACE_REASON_SCHEDULER
};
static const struct grtrace_cause_sequence unknown_sequence = { .otherwise =
									GRTRACE_REASON_UNKNOWN };

static struct grtrace_job_sequences *sequences_of(const struct grtrace_causes *causes,
						  const struct grtrace_job_phases *phases)
{
	return &causes->of_jobs[phases - causes->phase_list->jobs];
}

const struct grtrace_cause_sequence *grtrace_causes_sequence(
	const struct grtrace_causes *causes, const struct grtrace_job_phases *phases)
{
	if (phases->job->kind)
		return &causes->streams.of_jobs[phases - causes->phase_list->jobs];
	return &sequences_of(causes, phases)->own;
}

static int by_ring_and_end(const void *left, const void *right)
{
	const struct grtrace_job *a = grtrace_phases_at(left)->job,
				 *b = grtrace_phases_at(right)->job;

	if (a->ring != b->ring)
		return GRTRACE_COMPARE((uintptr_t)a->ring, (uintptr_t)b->ring);
	return GRTRACE_COMPARE(a->at_ns[GRTRACE_END], b->at_ns[GRTRACE_END]);
}

static int make_rings(struct grtrace_causes *causes)
{
	const struct grtrace_phase_list *phase_list = causes->phase_list;
	struct grtrace_job_phases **order = grtrace_phase_list_sort(phase_list, by_ring_and_end);
	int64_t unseen_ns = 0;
	int err = order ? 0 : -ENOMEM;

	/* A job that was in flight when tracing began may not name its ring. */
	for (const struct grtrace_job_phases *phases = phase_list->jobs;
	     phases < phase_list->jobs + phase_list->nr_jobs; phases++) {
		if ((!phases->job->ring || !phases->job->ring->name[0]) &&
		    phases->from_ns == phases->job->at_ns[GRTRACE_END])
			unseen_ns = MAX(unseen_ns, phases->from_ns);
	}
	for (size_t first = 0, end = 0; !err && first < phase_list->nr_jobs; first = end) {
		struct grtrace_job_sequences *holder = sequences_of(causes, order[first]);

		while (end < phase_list->nr_jobs &&
		       order[end]->job->ring == order[first]->job->ring)
			end++;
		if (!order[first]->job->ring || order[first]->job->kind)
			continue;
		holder->ring = calloc(1, sizeof(*holder->ring));
		if (!holder->ring) {
			err = grtrace_fail_memory();
			break;
		}
		holder->holds_ring = true;
		for (size_t i = first; i < end; i++)
			sequences_of(causes, order[i])->ring = holder->ring;
		holder->ring->queued = unknown_sequence;
		err = grtrace_cause_sequence_of_ring(&holder->ring->queued, &order[first],
						     end - first, phase_list->loss_free, unseen_ns);
		holder->ring->ready = holder->ring->queued;
		holder->ring->ready.otherwise = GRTRACE_REASON_SCHEDULER;
	}
	free(order);
	return err;
}

/* When the job left the scheduler, or unknown. A job from before tracing has only its commit. */
static int64_t left_ns(const struct grtrace_job_phases *phases)
{
	return grtrace_job_saw(phases->job, GRTRACE_COMMIT) ? phases->job->at_ns[GRTRACE_COMMIT] :
							      phases->until_ns[GRTRACE_SUBMIT];
}

static int by_context_and_turn(const void *left, const void *right)
{
	const struct grtrace_job_phases *a = grtrace_phases_at(left), *b = grtrace_phases_at(right);

	if (a->job->ctx != b->job->ctx)
		return GRTRACE_COMPARE(a->job->ctx, b->job->ctx);
	return left_ns(a) != left_ns(b) ? GRTRACE_COMPARE(left_ns(a), left_ns(b)) :
					  GRTRACE_COMPARE(a->job->seqno, b->job->seqno);
}

/* The scheduler looks only at a context's first job, so a context's sequence leads to that job's. */
static int make_contexts(struct grtrace_causes *causes)
{
	struct grtrace_job_phases **order =
		grtrace_phase_list_sort(causes->phase_list, by_context_and_turn);
	const struct grtrace_job_phases *ahead = NULL;
	struct grtrace_cause_sequence *context = NULL;
	int err = order ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < causes->phase_list->nr_jobs; i++) {
		const struct grtrace_job_phases *phases = order[i];
		struct grtrace_job_sequences *sequences = sequences_of(causes, phases);

		if (left_ns(phases) == GRTRACE_UNKNOWN || phases->job->kind)
			continue;
		if (!ahead || ahead->job->ctx != phases->job->ctx) {
			ahead = NULL;
			context = malloc(sizeof(*context));
			if (!context) {
				err = grtrace_fail_memory();
				break;
			}
			sequences->holds_context = true;
			*context = unknown_sequence;
		}
		sequences->context = context;
		sequences->first_ns =
			MAX(phases->job->at_ns[GRTRACE_SUBMIT], ahead ? left_ns(ahead) : 0);
		sequences->surely_first = phases->loss_free ||
					  phases->job->seqno == (ahead ? ahead->job->seqno : 0) + 1;
		err = grtrace_cause_sequence_extend(
			context, (struct grtrace_cause_span){ .from_ns = sequences->first_ns,
							      .to_ns = left_ns(phases),
							      .reason = GRTRACE_REASON_CONTEXT,
							      .next = &sequences->own });
		ahead = phases;
	}
	free(order);
	return err;
}

struct builder {
	const struct grtrace_causes *causes;
	const struct grtrace_job_sequences *sequences;
	struct grtrace_cause_writer out;
};

static void advance(struct builder *builder, int64_t to_ns, struct grtrace_cause_span span)
{
	grtrace_cause_writer_add(&builder->out, to_ns, span);
}

static void advance_for(struct builder *builder, int64_t to_ns, enum grtrace_reason reason)
{
	advance(builder, to_ns, (struct grtrace_cause_span){ .reason = reason });
}

static bool is_surely_ready(const struct builder *builder)
{
	return builder->sequences->surely_first && builder->out.phases->all_waits &&
	       grtrace_job_saw(builder->out.phases->job, GRTRACE_SUBMIT);
}

/*
 * Until the scheduler takes it at @to_ns, the job is first in its context and waits for no fence.
 * No event tells a ring's capacity, but a ring gains room only when a job ends. So the ring had
 * room from the last end before @to_ns, and the jobs that ran until that end delayed this one.
 */
static void add_ready(struct builder *builder, int64_t to_ns, bool taken)
{
	const struct ring_sequences *ring = builder->sequences->ring;
	struct grtrace_cause_span busy = { .reason = GRTRACE_REASON_RING_BUSY, .inferred = true };
	size_t ended;

	if (!ring || !is_surely_ready(builder)) {
		advance_for(builder, to_ns, GRTRACE_REASON_UNKNOWN);
		return;
	}
	busy.next = taken && builder->out.phases->loss_free ? &ring->ready : &ring->queued;
	ended = grtrace_cause_sequence_search(busy.next, to_ns);
	if (!taken)
		advance(builder, to_ns, busy);
	else if (ended)
		advance(builder, busy.next->spans[ended - 1].to_ns, busy);
	/* The ring may have had an end that the trace cannot place. */
	if (ended < busy.next->nr_spans && !busy.next->spans[ended].phases &&
	    busy.next->spans[ended].from_ns < to_ns)
		advance_for(builder, to_ns, GRTRACE_REASON_UNKNOWN);
	advance_for(builder, to_ns, busy.next->otherwise);
}

static void add_wait(struct builder *builder, const struct grtrace_wait *wait,
		     const struct grtrace_dependency *dependency)
{
	struct grtrace_cause_span span = { .reason = GRTRACE_REASON_FENCE, .wait = wait };
	const struct grtrace_job_phases *on = dependency->on;

	span.next = on ? grtrace_causes_sequence(builder->causes, on) : NULL;
	/*
	 * The scheduler looks at fences only when the ring has room. A fence that was unsignalled
	 * at that time was unsignalled earlier too, so an empty ring would not have helped the job.
	 */
	if (on && dependency->met_ns > dependency->from_ns && is_surely_ready(builder)) {
		add_ready(builder, MIN(on->job->at_ns[GRTRACE_SUBMIT], dependency->from_ns), true);
		span.inferred = true;
		advance(builder, dependency->from_ns, span);
		span.inferred = false;
	} else if (!on && !builder->out.phases->loss_free) {
		advance_for(builder, dependency->from_ns, GRTRACE_REASON_UNKNOWN);
	}
	add_ready(builder, dependency->from_ns, true);
	advance(builder, dependency->met_ns, span);
	span.next = &scheduler_sequence;
	advance(builder, dependency->to_ns, span);
}

static void add_scheduling(struct builder *builder)
{
	const struct grtrace_job_phases *phases = builder->out.phases;
	struct grtrace_dependency dependency;

	builder->out.now_ns = MAX(phases->job->at_ns[GRTRACE_SUBMIT], 0);
	advance(builder, builder->sequences->first_ns,
		(struct grtrace_cause_span){ .reason = GRTRACE_REASON_CONTEXT,
					     .next = builder->sequences->context });
	for (size_t i = 0; i < phases->nr_waits; i++) {
		if (grtrace_phase_list_dependency(builder->causes->phase_list, phases, i,
						  &dependency))
			add_wait(builder, &phases->waits[i], &dependency);
	}
	add_ready(builder, left_ns(phases), grtrace_job_saw(phases->job, GRTRACE_COMMIT));
}

/* On an idle ring, a job starts once the driver's run_job() has handed it to the hardware. */
static void add_queueing(struct builder *builder, int64_t to_ns, struct grtrace_cause_span span)
{
	const struct grtrace_job_phases *phases = builder->out.phases;
	const struct ring_sequences *ring = builder->sequences->ring;

	span.next = ring ? &ring->queued : &unknown_sequence;
	if (ring && phases->loss_free && phases->job->start_kind == GRTRACE_ORIGIN_INFERRED) {
		size_t ended = grtrace_cause_sequence_search(span.next, to_ns);

		if (ended)
			advance(builder, span.next->spans[ended - 1].to_ns, span);
		/* On a shared engine, a job that still executes afterwards was no delay. */
		if (ended == span.next->nr_spans || span.next->spans[ended].from_ns >= to_ns ||
		    phases->job->inexact & GRTRACE_INEXACT_SHARED)
			span.next = &scheduler_sequence;
	}
	advance(builder, to_ns, span);
}

/* Time in which another context had work on the engine is attributed to that context. */
static void add_shared(struct builder *builder, struct grtrace_cause_span own)
{
	const struct grtrace_causes *causes = builder->causes;
	struct grtrace_cause_span shared = { .reason = GRTRACE_REASON_SHARED, .inferred = true };
	const struct grtrace_cause_sequence *second;
	const struct grtrace_turn *turn;

	if (!causes->sharing.turns || !(builder->out.phases->job->inexact & GRTRACE_INEXACT_SHARED))
		return;
	turn = &causes->sharing.turns[builder->out.phases - causes->phase_list->jobs];
	if (!turn->engine)
		return;
	advance(builder, turn->time.from_ns, own);
	shared.next = &turn->engine->oldest;
	advance(builder, turn->oldest_ns, shared);
	shared.next = second = &turn->engine->second;
	for (size_t i = grtrace_cause_sequence_search(second, turn->oldest_ns);
	     i < second->nr_spans && builder->out.now_ns < turn->time.to_ns; i++) {
		advance(builder, MIN(second->spans[i].from_ns, turn->time.to_ns), own);
		advance(builder, MIN(second->spans[i].to_ns, turn->time.to_ns), shared);
	}
}

static int make_job(const struct grtrace_causes *causes, struct grtrace_cause_writer out)
{
	static const enum grtrace_reason reasons[] = {
		[GRTRACE_COMMIT] = GRTRACE_REASON_QUEUE,
		[GRTRACE_START] = GRTRACE_REASON_EXEC,
		[GRTRACE_END] = GRTRACE_REASON_COMPLETE,
	};
	const struct grtrace_job_phases *phases = out.phases;
	struct builder builder = { causes, sequences_of(causes, phases), out };

	if (builder.sequences->context)
		add_scheduling(&builder);
	for (int step = GRTRACE_COMMIT; step < GRTRACE_NR_PHASES; step++) {
		struct grtrace_cause_span span = { .reason = reasons[step] };

		if (phases->until_ns[step] == GRTRACE_UNKNOWN)
			continue;
		advance_for(&builder, phases->job->at_ns[step], GRTRACE_REASON_UNKNOWN);
		span.inferred = step != GRTRACE_END &&
				phases->job->start_kind != GRTRACE_ORIGIN_MEASURED;
		if (step == GRTRACE_COMMIT)
			add_queueing(&builder, phases->until_ns[step], span);
		else if (step == GRTRACE_START)
			add_shared(&builder, span);
		advance(&builder, phases->until_ns[step], span);
	}
	advance_for(&builder, phases->to_ns, GRTRACE_REASON_UNKNOWN);
	return builder.out.err;
}

const struct grtrace_cause_sequence *grtrace_causes_read(
	const struct grtrace_causes *causes, const struct grtrace_cause_sequence *sequence,
	struct grtrace_sequence_room *room)
{
	size_t index =
		((uintptr_t)sequence - (uintptr_t)causes->of_jobs) / sizeof(*causes->of_jobs);

	if (!causes->of_jobs || index >= causes->phase_list->nr_jobs ||
	    !causes->of_jobs[index].is_short)
		return sequence;
	room->sequence = unknown_sequence;
	room->sequence.spans = room->spans;
	make_job(causes,
		 (struct grtrace_cause_writer){ &room->sequence, &causes->phase_list->jobs[index],
						.room = ARRAY_SIZE(room->spans) });
	return &room->sequence;
}

int grtrace_causes_of_rings(struct grtrace_causes *causes,
			    const struct grtrace_phase_list *phase_list,
			    grtrace_phases_filter wants, const void *data)
{
	int err;

	causes->phase_list = phase_list;
	causes->of_jobs = calloc(phase_list->nr_jobs + 1, sizeof(*causes->of_jobs));
	if (!causes->of_jobs)
		return grtrace_fail_memory();
	err = make_rings(causes);
	if (!err)
		err = make_contexts(causes);
	if (!err)
		err = grtrace_sharing_make(&causes->sharing, phase_list);
	for (size_t i = 0; !err && i < phase_list->nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &phase_list->jobs[i];
		struct grtrace_job_sequences *sequences = &causes->of_jobs[i];

		sequences->own = unknown_sequence;
		if (phases->job->kind || (wants && !wants(data, phases)))
			continue;
		sequences->is_short = !phases->nr_waits &&
				      !(phases->job->inexact & GRTRACE_INEXACT_SHARED);
		if (!sequences->is_short)
			err = make_job(causes, (struct grtrace_cause_writer){ &sequences->own,
									      .phases = phases });
	}
	return err;
}

int grtrace_causes_make(struct grtrace_causes *causes, struct grtrace_session *session)
{
	int err = grtrace_stream_causes_make(&causes->streams, session);

	causes->phase_list = &session->phase_list;
	if (err || (size_t)session->compute.nr_jobs == session->phase_list.nr_jobs)
		return err;
	return grtrace_causes_of_rings(causes, &session->phase_list, NULL, NULL);
}

const struct grtrace_job_phases *grtrace_causes_find(const struct grtrace_causes *causes,
						     const struct grtrace_job *job)
{
	for (size_t i = 0; i < causes->phase_list->nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &causes->phase_list->jobs[i];

		if (!grtrace_job_compare_fences(phases->job, job) &&
		    !memcmp(phases->job->at_ns, job->at_ns, sizeof(job->at_ns)))
			return phases;
	}
	return NULL;
}

void grtrace_causes_free(struct grtrace_causes *causes)
{
	for (size_t i = 0; causes->of_jobs && i < causes->phase_list->nr_jobs; i++) {
		struct grtrace_job_sequences *sequences = &causes->of_jobs[i];

		if (sequences->holds_ring) {
			free(sequences->ring->queued.spans);
			free(sequences->ring);
		}
		if (sequences->holds_context) {
			free(sequences->context->spans);
			free(sequences->context);
		}
		free(sequences->own.spans);
	}
	free(causes->of_jobs);
	grtrace_sharing_free(&causes->sharing);
	grtrace_stream_causes_free(&causes->streams);
}
