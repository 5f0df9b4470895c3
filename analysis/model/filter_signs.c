// SPDX-License-Identifier: GPL-2.0
/*
 * A sign has to be one that neither a hang nor the two ends of a recording can make. A job that
 * hangs lacks its later steps, but no other event tells that they happened.
 */
#include "analysis/model/filter_signs.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/model/source.h"
#include "common/names.h"
#include "common/units.h"

/* A larger step in a context's seqnos is a wrap, or another boot. */
#define MAX_SEQNO_STEP (1U << 24)
/* So many stock jobs with no submit may have been queued before the recording began. */
#define MAX_QUEUED_BEFORE 15
#define IDLE_NS (5 * GRTRACE_NS_PER_S / 1000)

/*
 * A few events may be missing without a filter: tracing stops between two steps of a job, or a
 * driver gives a job its seqno and then discards it.
 */
static bool is_many(int64_t missing, int64_t at_least, int64_t all)
{
	return missing >= at_least && missing >= all / 100;
}

static void widen(struct grtrace_seqno_range *range, uint64_t seqno)
{
	if (!range->count++)
		range->lowest = range->highest = seqno;
	range->lowest = MIN(range->lowest, seqno);
	range->highest = MAX(range->highest, seqno);
}

static bool is_far(const struct grtrace_seqno_range *range, uint64_t seqno)
{
	return range->count && seqno - range->highest + MAX_SEQNO_STEP > 2ULL * MAX_SEQNO_STEP;
}

static int64_t skipped_seqnos(const struct grtrace_context_signs *context)
{
	const struct grtrace_seqno_range *range = &context->numbered;

	return range->count ? MAX((int64_t)(range->highest - range->lowest + 1) - range->count, 0) :
			      0;
}

static bool finished_unseen(const struct grtrace_context_signs *context)
{
	uint64_t seqno = context->awaited.highest;

	return context->awaited.count && context->submitted.count &&
	       seqno >= context->submitted.lowest && seqno <= context->submitted.highest &&
	       (!context->completed.count || context->completed.highest < seqno);
}

static struct grtrace_context_signs *context_of(struct grtrace_filter_signs *signs, uint64_t ctx,
						uint64_t seqno)
{
	/* The scheduler's contexts come in pairs. */
	struct grtrace_context_signs *context = &signs->contexts[ctx / 2 % GRTRACE_SIGNS_SLOTS];

	if (context->used && context->ctx == ctx && !is_far(&context->submitted, seqno) &&
	    !is_far(&context->completed, seqno))
		return context;
	signs->skipped_seqnos += skipped_seqnos(context);
	signs->finished_unseen |= finished_unseen(context);
	*context = (struct grtrace_context_signs){ .ctx = ctx, .used = true };
	return context;
}

/*
 * The scheduler gives a context's jobs consecutive seqnos. i915, which tells no fence waits, does
 * not. Nor do virtio-gpu and nouveau's channels, whose seqnos also count other fences.
 */
static bool has_consecutive_seqnos(const struct grtrace_event *event)
{
	const char *ring = event->names.ring;

	return event->field[GRTRACE_FIELD_T_GPU_WAIT] != GRTRACE_UNKNOWN &&
	       !grtrace_starts(ring, "controlq") && !grtrace_starts(ring, "ctx") &&
	       !grtrace_starts(ring, "channel");
}

static int64_t before(int64_t time_ns, int64_t duration_ns)
{
	return time_ns < 0 || duration_ns < 0 ? GRTRACE_UNKNOWN : time_ns - duration_ns;
}

/* A job that waited on its ring starts exactly when another one ends or completes. */
static bool waited_on_ring(const struct grtrace_event *event)
{
	const int64_t *field = event->field;

	if (field[GRTRACE_FIELD_BEHIND] != GRTRACE_UNKNOWN)
		return field[GRTRACE_FIELD_BEHIND];
	/* Only in format 1 does t_queue hold nothing else. Later it has the time in run_job(). */
	return field[GRTRACE_FIELD_WITH_RUN_JOB] == GRTRACE_UNKNOWN &&
	       field[GRTRACE_FIELD_START_KIND] == GRTRACE_ORIGIN_INFERRED &&
	       field[GRTRACE_FIELD_T_QUEUE] > 0;
}

static void note_start(struct grtrace_filter_signs *signs, const struct grtrace_event *event,
		       int64_t start_ns, int64_t end_ns)
{
	int64_t id = event->field[GRTRACE_FIELD_RING_ID], now_ns = event->field[GRTRACE_FIELD_TIME];
	struct grtrace_ring_signs *ring = &signs->rings[id % GRTRACE_SIGNS_SLOTS];

	if (ring->id != id)
		*ring = (struct grtrace_ring_signs){ .id = id };
	/* The completions of two contexts may change places. */
	if (ring->stray_start_ns && ring->stray_start_ns != end_ns &&
	    ring->stray_start_ns != now_ns)
		signs->stray_starts++;
	ring->stray_start_ns = 0;
	if (waited_on_ring(event) && start_ns > MAX(ring->latest_end_ns, signs->first_ns))
		ring->stray_start_ns = start_ns;
	ring->latest_end_ns = MAX(ring->latest_end_ns, now_ns);
}

static void note_latency(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	struct grtrace_latency_signs *latency = &signs->latency;
	int64_t ns = event->field[GRTRACE_FIELD_LATENCY];

	if (signs->steps[GRTRACE_EVENT_COMPLETE].events == 1) {
		latency->first_was_queued = waited_on_ring(event);
		latency->first_ns = latency->lowest_ns = ns;
		latency->first_exec_ns = event->field[GRTRACE_FIELD_T_EXEC];
	}
	latency->some_unknown |= ns == GRTRACE_UNKNOWN;
	latency->lowest_ns = MIN(latency->lowest_ns, ns);
	latency->sum_ns += (double)ns;
	latency->last_submit_ns =
		MAX(latency->last_submit_ns, before(event->field[GRTRACE_FIELD_TIME], ns));
}

static void add_completion(struct grtrace_filter_signs *signs, const struct grtrace_event *event,
			   struct grtrace_context_signs *context)
{
	const int64_t *field = event->field;
	int64_t submit_ns = before(field[GRTRACE_FIELD_TIME], field[GRTRACE_FIELD_LATENCY]);
	int64_t end_ns = before(field[GRTRACE_FIELD_TIME], field[GRTRACE_FIELD_T_COMPLETE]);

	widen(&context->completed, field[GRTRACE_FIELD_SEQNO]);
	if (has_consecutive_seqnos(event))
		widen(&context->numbered, field[GRTRACE_FIELD_SEQNO]);
	if (submit_ns >= signs->first_ns) {
		signs->steps[GRTRACE_EVENT_SUBMIT].expected++;
		signs->steps[GRTRACE_EVENT_COMMIT].expected += field[GRTRACE_FIELD_T_SCHED] >= 0;
		signs->steps[GRTRACE_EVENT_END].expected += end_ns >= 0;
	}
	note_start(signs, event, before(end_ns, field[GRTRACE_FIELD_T_EXEC]), end_ns);
	note_latency(signs, event);
}

static void note_thread(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	uint64_t tid = (uint64_t)event->tid, bit = UINT64_C(1) << tid % 64;
	size_t word = tid / 64 % GRTRACE_SIGNS_THREAD_WORDS;

	signs->threads[word] |= bit;
	if (event->type == GRTRACE_EVENT_SUBMIT)
		signs->submitters[word] |= bit;
}

static void add_step(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	uint64_t ctx = event->field[GRTRACE_FIELD_CTX], seqno = event->field[GRTRACE_FIELD_SEQNO];
	struct grtrace_step_count *step = &signs->steps[event->type];

	if (step->events && step->ctx == ctx && step->seqno == seqno)
		return;
	step->events++;
	step->ctx = ctx;
	step->seqno = seqno;
	if (!signs->first_ns && event->type != GRTRACE_EVENT_START)
		signs->first_ns = event->field[GRTRACE_FIELD_TIME];
	note_thread(signs, event);
	if (event->type == GRTRACE_EVENT_SUBMIT)
		widen(&context_of(signs, ctx, seqno)->submitted, seqno);
	else if (event->type == GRTRACE_EVENT_COMPLETE)
		add_completion(signs, event, context_of(signs, ctx, seqno));
}

static void add_wait(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	uint64_t ctx = event->field[GRTRACE_FIELD_FENCE_CTX];
	struct grtrace_context_signs *context = &signs->contexts[ctx / 2 % GRTRACE_SIGNS_SLOTS];

	if (event->field[GRTRACE_FIELD_WAITER] == GRTRACE_WAITER_JOB) {
		signs->job_waits++;
	} else if (event->type == GRTRACE_EVENT_WAIT_ENTER) {
		signs->unanswered_waits++;
	} else if (event->field[GRTRACE_FIELD_SIGNALED] == 1) {
		signs->unanswered_waits -= signs->unanswered_waits > 0;
		if (context->used && context->ctx == ctx)
			widen(&context->awaited, event->field[GRTRACE_FIELD_FENCE_SEQNO]);
	}
}

static void add_stock(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	struct grtrace_stock_signs *stock = &signs->stock;
	const int64_t *field = event->field;
	struct grtrace_context_signs *context;
	int64_t commit_ns;

	stock->submits += event->type == GRTRACE_EVENT_SUBMIT;
	if (event->type == GRTRACE_EVENT_COMMIT) {
		stock->commits++;
		stock->commit_ns = field[GRTRACE_FIELD_TIME];
		stock->commit_ctx = field[GRTRACE_FIELD_CTX];
		stock->commit_seqno = field[GRTRACE_FIELD_SEQNO];
	}
	if (event->type != GRTRACE_EVENT_COMPLETE)
		return;
	stock->completions++;
	stock->commits += field[GRTRACE_FIELD_T_QUEUE] != GRTRACE_UNKNOWN;
	if (field[GRTRACE_FIELD_LATENCY] != GRTRACE_UNKNOWN)
		return;
	stock->unowned++;
	context = context_of(signs, field[GRTRACE_FIELD_CTX], field[GRTRACE_FIELD_SEQNO]);
	commit_ns = before(before(field[GRTRACE_FIELD_TIME], field[GRTRACE_FIELD_T_EXEC]),
			   field[GRTRACE_FIELD_T_QUEUE]);
	if (stock->commits && stock->commit_ctx == field[GRTRACE_FIELD_CTX] &&
	    stock->commit_seqno == field[GRTRACE_FIELD_SEQNO])
		commit_ns = stock->commit_ns;
	/* Jobs that were queued before the recording follow each other closely, and have commits. */
	stock->unowned_is_new |=
		context->unowned_end_ns &&
		(commit_ns - IDLE_NS > context->unowned_end_ns ||
		 (commit_ns == GRTRACE_UNKNOWN && stock->completions > stock->unowned));
	context->unowned_end_ns = field[GRTRACE_FIELD_TIME];
}

static bool explains_gaps(const struct grtrace_event *event)
{
	switch (event->type) {
	case GRTRACE_EVENT_LOST:
	case GRTRACE_EVENT_DAMAGED:
	case GRTRACE_EVENT_THINNING:
		return true;
	case GRTRACE_EVENT_ERROR:
		return event->field[GRTRACE_FIELD_KIND] == GRTRACE_ERROR_OVERFLOW ||
		       event->field[GRTRACE_FIELD_KIND] == GRTRACE_ERROR_ABANDONED;
	case GRTRACE_EVENT_FINDINGS:
		return event->findings->damaged_events || event->findings->ragged;
	default:
		return event->damaged;
	}
}

void grtrace_filter_signs_add(struct grtrace_filter_signs *signs, const struct grtrace_event *event)
{
	signs->marked |= event->type == GRTRACE_EVENT_MARK;
	if (signs->marked)
		return;
	if (event->from_stock) {
		add_stock(signs, event);
	} else if (event->type <= GRTRACE_EVENT_COMPLETE) {
		add_step(signs, event);
	} else if (event->type <= GRTRACE_EVENT_WAIT_EXIT) {
		add_wait(signs, event);
	} else if (event->notes) {
		signs->file = *event->notes;
	} else {
		signs->explained |= explains_gaps(event);
	}
}

static int64_t count(const struct grtrace_filter_signs *signs, enum grtrace_event_type type)
{
	return signs->steps[type].events;
}

/* At the summary level, which is no filter, there are completions alone. */
static int64_t earlier_steps(const struct grtrace_filter_signs *signs)
{
	int64_t sum = 0;

	for (int type = 0; type < GRTRACE_EVENT_COMPLETE; type++)
		sum += count(signs, type);
	return sum;
}

static bool lacks_steps(const struct grtrace_filter_signs *signs)
{
	int64_t ends = count(signs, GRTRACE_EVENT_END);

	for (int type = 0; earlier_steps(signs) && type < GRTRACE_EVENT_COMPLETE; type++) {
		const struct grtrace_step_count *step = &signs->steps[type];

		if ((step->events || signs->file.enabled_steps & 1U << type) &&
		    is_many(step->expected - step->events, 2, step->expected))
			return true;
	}
	for (int i = 0; i < GRTRACE_SIGNS_SLOTS; i++) {
		if (finished_unseen(&signs->contexts[i]))
			return true;
	}
	return signs->finished_unseen ||
	       is_many(ends - count(signs, GRTRACE_EVENT_COMPLETE), 3, ends);
}

/* A pid filter also passes the interrupts that happen to come while its threads run. */
static bool ran_in_submitters(const struct grtrace_filter_signs *signs)
{
	return !memcmp(signs->threads, signs->submitters, sizeof(signs->threads));
}

static bool has_only_submits(const struct grtrace_filter_signs *signs)
{
	int64_t submits = count(signs, GRTRACE_EVENT_SUBMIT);

	if (signs->stock.submits > 1 && !signs->stock.commits)
		return true;
	/* A thread that waits in vain shows a hang, and a job's wait shows the scheduler. */
	return submits > 1 && submits == earlier_steps(signs) &&
	       !count(signs, GRTRACE_EVENT_COMPLETE) && !signs->unanswered_waits &&
	       !signs->job_waits;
}

static bool lacks_stock_submits(const struct grtrace_stock_signs *stock)
{
	return stock->submits && stock->unowned_is_new && stock->unowned > MAX_QUEUED_BEFORE &&
	       4 * stock->unowned >= stock->completions;
}

static bool has_seqno_gaps(const struct grtrace_filter_signs *signs)
{
	int64_t skipped = signs->skipped_seqnos;

	for (int i = 0; i < GRTRACE_SIGNS_SLOTS; i++)
		skipped += skipped_seqnos(&signs->contexts[i]);
	return is_many(skipped, 2, count(signs, GRTRACE_EVENT_COMPLETE));
}

/*
 * A threshold can cut off just the first jobs of a growing queue, and leave no gap. The first one
 * left then waited behind a missing job, for less than any recorded latency. That is also so when
 * a recording begins amid a steady load, but there latencies do not grow and submits go on.
 */
static bool begins_at_threshold(const struct grtrace_filter_signs *signs)
{
	const struct grtrace_latency_signs *latency = &signs->latency;
	int64_t jobs = count(signs, GRTRACE_EVENT_COMPLETE);

	if (earlier_steps(signs) || jobs < 2 || !latency->first_was_queued ||
	    latency->some_unknown ||
	    latency->first_ns - latency->first_exec_ns > latency->lowest_ns)
		return false;
	return latency->last_submit_ns < signs->first_ns ||
	       latency->sum_ns / (double)jobs > 1.25 * (double)latency->first_ns;
}

enum grtrace_filter_sign grtrace_filter_signs_judge(const struct grtrace_filter_signs *signs)
{
	if (signs->marked)
		return GRTRACE_SIGN_NONE;
	if (signs->file.lists_events && !signs->file.completions_enabled &&
	    (earlier_steps(signs) || signs->stock.submits || signs->stock.commits))
		return GRTRACE_SIGN_ENDS_DISABLED;
	if (signs->stock.submits && has_only_submits(signs))
		return GRTRACE_SIGN_ONLY_SUBMITS;
	if (signs->explained)
		return GRTRACE_SIGN_NONE;
	if (lacks_steps(signs))
		return ran_in_submitters(signs) ? GRTRACE_SIGN_PID : GRTRACE_SIGN_STEPS_MISSING;
	if (has_only_submits(signs))
		return GRTRACE_SIGN_ONLY_SUBMITS;
	if (lacks_stock_submits(&signs->stock))
		return GRTRACE_SIGN_STEPS_MISSING;
	if (has_seqno_gaps(signs))
		return GRTRACE_SIGN_SEQNO_GAPS;
	if (signs->stray_starts)
		return GRTRACE_SIGN_JOB_AHEAD_MISSING;
	return begins_at_threshold(signs) ? GRTRACE_SIGN_LATENCY_THRESHOLD : GRTRACE_SIGN_NONE;
}
