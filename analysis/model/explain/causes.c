// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/explain/causes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/macros.h"

struct ring_lanes {
	/* They share their spans. An idle ring explains no job that is on it... */
	struct grtrace_cause_lane queued;
	/* ...but one that could have been is then the scheduler's. */
	struct grtrace_cause_lane ready;
};

/* The first job of a context or a ring holds its lanes for the rest. */
struct grtrace_job_lanes {
	struct grtrace_cause_lane own;
	struct grtrace_cause_lane held_context;
	struct ring_lanes *held_ring;

	const struct grtrace_cause_lane *context;
	const struct ring_lanes *ring;
	/* When it became the first in its context, and whether a missing job may have been ahead. */
	int64_t first_ns;
	bool surely_first;
};

static const struct grtrace_cause_lane scheduler_lane = { .otherwise = GRTRACE_REASON_SCHEDULER };
static const struct grtrace_cause_lane unknown_lane = { .otherwise = GRTRACE_REASON_UNKNOWN };

static struct grtrace_job_lanes *lanes_of(const struct grtrace_causes *causes,
					  const struct grtrace_life *life)
{
	return &causes->of_jobs[life - causes->lives->lives];
}

const struct grtrace_cause_lane *grtrace_causes_lane(const struct grtrace_causes *causes,
						     const struct grtrace_life *life)
{
	return &lanes_of(causes, life)->own;
}

static int by_ring_and_end(const void *left, const void *right)
{
	const struct grtrace_job *a = grtrace_life_at(left)->job, *b = grtrace_life_at(right)->job;

	if (a->ring != b->ring)
		return GRTRACE_COMPARE((uintptr_t)a->ring, (uintptr_t)b->ring);
	return GRTRACE_COMPARE(a->at_ns[GRTRACE_END], b->at_ns[GRTRACE_END]);
}

static int make_rings(struct grtrace_causes *causes)
{
	const struct grtrace_lives *lives = causes->lives;
	struct grtrace_life **order = grtrace_lives_sort(lives, by_ring_and_end);
	int64_t unseen_ns = 0;
	int err = order ? 0 : -ENOMEM;

	/* A job that was in flight when tracing began may not name its ring. */
	for (const struct grtrace_life *life = lives->lives; life < lives->lives + lives->nr_lives;
	     life++) {
		if ((!life->job->ring || !life->job->ring->name[0]) &&
		    life->from_ns == life->job->at_ns[GRTRACE_END])
			unseen_ns = MAX(unseen_ns, life->from_ns);
	}
	for (size_t first = 0, end = 0; !err && first < lives->nr_lives; first = end) {
		struct grtrace_job_lanes *holder = lanes_of(causes, order[first]);

		while (end < lives->nr_lives && order[end]->job->ring == order[first]->job->ring)
			end++;
		if (!order[first]->job->ring)
			continue;
		holder->held_ring = calloc(1, sizeof(*holder->held_ring));
		if (!holder->held_ring) {
			err = grtrace_fail_memory();
			break;
		}
		for (size_t i = first; i < end; i++)
			lanes_of(causes, order[i])->ring = holder->held_ring;
		holder->held_ring->queued = unknown_lane;
		err = grtrace_cause_lane_of_ring(&holder->held_ring->queued, &order[first],
						 end - first, lives->whole, unseen_ns);
		holder->held_ring->ready = holder->held_ring->queued;
		holder->held_ring->ready.otherwise = GRTRACE_REASON_SCHEDULER;
	}
	free(order);
	return err;
}

/* When it left the scheduler, or unknown. One that was there before tracing has only its commit. */
static int64_t left_ns(const struct grtrace_life *life)
{
	return grtrace_job_saw(life->job, GRTRACE_COMMIT) ? life->job->at_ns[GRTRACE_COMMIT] :
							    life->until_ns[GRTRACE_SUBMIT];
}

static int by_context_and_turn(const void *left, const void *right)
{
	const struct grtrace_life *a = grtrace_life_at(left), *b = grtrace_life_at(right);

	if (a->job->ctx != b->job->ctx)
		return GRTRACE_COMPARE(a->job->ctx, b->job->ctx);
	return left_ns(a) != left_ns(b) ? GRTRACE_COMPARE(left_ns(a), left_ns(b)) :
					  GRTRACE_COMPARE(a->job->seqno, b->job->seqno);
}

/* The scheduler looks only at a context's first job, so its lane leads to that one's. */
static int make_contexts(struct grtrace_causes *causes)
{
	struct grtrace_life **order = grtrace_lives_sort(causes->lives, by_context_and_turn);
	const struct grtrace_life *ahead = NULL;
	struct grtrace_cause_lane *context = NULL;
	int err = order ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < causes->lives->nr_lives; i++) {
		const struct grtrace_life *life = order[i];
		struct grtrace_job_lanes *lanes = lanes_of(causes, life);

		if (left_ns(life) == GRTRACE_UNKNOWN)
			continue;
		if (!ahead || ahead->job->ctx != life->job->ctx) {
			ahead = NULL;
			context = &lanes->held_context;
			*context = unknown_lane;
		}
		lanes->context = context;
		lanes->first_ns = MAX(life->job->at_ns[GRTRACE_SUBMIT], ahead ? left_ns(ahead) : 0);
		lanes->surely_first = life->whole ||
				      life->job->seqno == (ahead ? ahead->job->seqno : 0) + 1;
		err = grtrace_cause_lane_extend(
			context, (struct grtrace_cause_span){ .from_ns = lanes->first_ns,
							      .to_ns = left_ns(life),
							      .reason = GRTRACE_REASON_CONTEXT,
							      .next = &lanes->own });
		ahead = life;
	}
	free(order);
	return err;
}

/* Makes one job's lane from left to right. */
struct builder {
	const struct grtrace_causes *causes;
	const struct grtrace_life *life;
	struct grtrace_job_lanes *lanes;
	int64_t now_ns;
	int err;
};

static void advance(struct builder *builder, int64_t to_ns, struct grtrace_cause_span span)
{
	span.from_ns = builder->now_ns;
	span.to_ns = to_ns;
	span.life = builder->life;
	if (!builder->err)
		builder->err = grtrace_cause_lane_extend(&builder->lanes->own, span);
	builder->now_ns = MAX(builder->now_ns, to_ns);
}

static void advance_for(struct builder *builder, int64_t to_ns, enum grtrace_reason reason)
{
	advance(builder, to_ns, (struct grtrace_cause_span){ .reason = reason });
}

static bool is_surely_ready(const struct builder *builder)
{
	return builder->lanes->surely_first && builder->life->all_waits &&
	       grtrace_job_saw(builder->life->job, GRTRACE_SUBMIT);
}

/*
 * The job is first in its context, and waits for no fence, until the scheduler takes it at @to_ns.
 * No event tells how much a ring holds. But room comes only when a job ends, so it had room from
 * the last end before @to_ns, and was held up by the jobs that ran until then.
 */
static void add_ready(struct builder *builder, int64_t to_ns, bool taken)
{
	const struct ring_lanes *ring = builder->lanes->ring;
	struct grtrace_cause_span busy = { .reason = GRTRACE_REASON_RING_BUSY, .inferred = true };
	size_t ended;

	if (!ring || !is_surely_ready(builder)) {
		advance_for(builder, to_ns, GRTRACE_REASON_UNKNOWN);
		return;
	}
	busy.next = taken && builder->life->whole ? &ring->ready : &ring->queued;
	ended = grtrace_cause_lane_search(busy.next, to_ns);
	if (!taken)
		advance(builder, to_ns, busy);
	else if (ended)
		advance(builder, busy.next->spans[ended - 1].to_ns, busy);
	/* The ring may have had an end that the trace cannot place. */
	if (ended < busy.next->nr_spans && !busy.next->spans[ended].life &&
	    busy.next->spans[ended].from_ns < to_ns)
		advance_for(builder, to_ns, GRTRACE_REASON_UNKNOWN);
	advance_for(builder, to_ns, busy.next->otherwise);
}

static void add_wait(struct builder *builder, const struct grtrace_wait *wait,
		     const struct grtrace_dependency *dependency)
{
	struct grtrace_cause_span span = { .reason = GRTRACE_REASON_FENCE, .wait = wait };
	const struct grtrace_life *on = dependency->on;

	span.next = on ? grtrace_causes_lane(builder->causes, on) : NULL;
	/*
	 * The scheduler looks at fences only when the ring has room. A fence that had not signalled
	 * by then had not before, and an empty ring would have gained the job nothing.
	 */
	if (on && dependency->met_ns > dependency->from_ns && is_surely_ready(builder)) {
		add_ready(builder, MIN(on->job->at_ns[GRTRACE_SUBMIT], dependency->from_ns), true);
		span.inferred = true;
		advance(builder, dependency->from_ns, span);
		span.inferred = false;
	} else if (!on && !builder->life->whole) {
		advance_for(builder, dependency->from_ns, GRTRACE_REASON_UNKNOWN);
	}
	add_ready(builder, dependency->from_ns, true);
	advance(builder, dependency->met_ns, span);
	span.next = &scheduler_lane;
	advance(builder, dependency->to_ns, span);
}

static void add_scheduling(struct builder *builder)
{
	const struct grtrace_life *life = builder->life;
	struct grtrace_dependency dependency;

	builder->now_ns = MAX(life->job->at_ns[GRTRACE_SUBMIT], 0);
	advance(builder, builder->lanes->first_ns,
		(struct grtrace_cause_span){ .reason = GRTRACE_REASON_CONTEXT,
					     .next = builder->lanes->context });
	for (size_t i = 0; i < life->nr_waits; i++) {
		if (grtrace_lives_dependency(builder->causes->lives, life, i, &dependency))
			add_wait(builder, &life->waits[i], &dependency);
	}
	add_ready(builder, left_ns(life), grtrace_job_saw(life->job, GRTRACE_COMMIT));
}

/* On an idle ring, a job starts once the driver's run_job() has handed it to the hardware. */
static void add_queueing(struct builder *builder, int64_t to_ns, struct grtrace_cause_span span)
{
	const struct grtrace_life *life = builder->life;
	const struct ring_lanes *ring = builder->lanes->ring;

	span.next = ring ? &ring->queued : &unknown_lane;
	if (ring && life->whole && life->job->start_kind == GRTRACE_ORIGIN_INFERRED) {
		size_t ended = grtrace_cause_lane_search(span.next, to_ns);

		if (ended)
			advance(builder, span.next->spans[ended - 1].to_ns, span);
		/* Where contexts share an engine, what goes on executing was not in its way. */
		if (ended == span.next->nr_spans || span.next->spans[ended].from_ns >= to_ns ||
		    life->job->inexact & GRTRACE_INEXACT_SHARED)
			span.next = &scheduler_lane;
	}
	advance(builder, to_ns, span);
}

/* The time in which another context had work on the engine is that context's, for all we know. */
static void add_shared(struct builder *builder, struct grtrace_cause_span own)
{
	const struct grtrace_causes *causes = builder->causes;
	struct grtrace_cause_span shared = { .reason = GRTRACE_REASON_SHARED, .inferred = true };
	const struct grtrace_cause_lane *second;
	const struct grtrace_turn *turn;

	if (!causes->sharing.turns || !(builder->life->job->inexact & GRTRACE_INEXACT_SHARED))
		return;
	turn = &causes->sharing.turns[builder->life - causes->lives->lives];
	if (!turn->engine)
		return;
	advance(builder, turn->time.from_ns, own);
	shared.next = &turn->engine->oldest;
	advance(builder, turn->oldest_ns, shared);
	shared.next = second = &turn->engine->second;
	for (size_t i = grtrace_cause_lane_search(second, turn->oldest_ns);
	     i < second->nr_spans && builder->now_ns < turn->time.to_ns; i++) {
		advance(builder, MIN(second->spans[i].from_ns, turn->time.to_ns), own);
		advance(builder, MIN(second->spans[i].to_ns, turn->time.to_ns), shared);
	}
}

static int make_job(const struct grtrace_causes *causes, const struct grtrace_life *life)
{
	static const enum grtrace_reason reasons[] = {
		[GRTRACE_COMMIT] = GRTRACE_REASON_QUEUE,
		[GRTRACE_START] = GRTRACE_REASON_EXEC,
		[GRTRACE_END] = GRTRACE_REASON_COMPLETE,
	};
	struct builder builder = { .causes = causes,
				   .life = life,
				   .lanes = lanes_of(causes, life) };

	builder.lanes->own = unknown_lane;
	if (builder.lanes->context)
		add_scheduling(&builder);
	for (int step = GRTRACE_COMMIT; step < GRTRACE_NR_PHASES; step++) {
		struct grtrace_cause_span span = { .reason = reasons[step] };

		if (life->until_ns[step] == GRTRACE_UNKNOWN)
			continue;
		advance_for(&builder, life->job->at_ns[step], GRTRACE_REASON_UNKNOWN);
		span.inferred = step != GRTRACE_END &&
				life->job->start_kind != GRTRACE_ORIGIN_MEASURED;
		if (step == GRTRACE_COMMIT)
			add_queueing(&builder, life->until_ns[step], span);
		else if (step == GRTRACE_START)
			add_shared(&builder, span);
		advance(&builder, life->until_ns[step], span);
	}
	advance_for(&builder, life->to_ns, GRTRACE_REASON_UNKNOWN);
	return builder.err;
}

int grtrace_causes_make(struct grtrace_causes *causes, const struct grtrace_lives *lives)
{
	int err;

	causes->lives = lives;
	causes->of_jobs = calloc(lives->nr_lives + 1, sizeof(*causes->of_jobs));
	if (!causes->of_jobs)
		return grtrace_fail_memory();
	err = make_rings(causes);
	if (!err)
		err = make_contexts(causes);
	if (!err)
		err = grtrace_sharing_make(&causes->sharing, lives);
	for (size_t i = 0; !err && i < lives->nr_lives; i++)
		err = make_job(causes, &lives->lives[i]);
	return err;
}

void grtrace_causes_free(struct grtrace_causes *causes)
{
	for (size_t i = 0; causes->of_jobs && i < causes->lives->nr_lives; i++) {
		struct grtrace_job_lanes *lanes = &causes->of_jobs[i];

		if (lanes->held_ring)
			free(lanes->held_ring->queued.spans);
		free(lanes->held_ring);
		free(lanes->held_context.spans);
		free(lanes->own.spans);
	}
	free(causes->of_jobs);
	grtrace_sharing_free(&causes->sharing);
}
