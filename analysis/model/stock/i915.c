// SPDX-License-Identifier: GPL-2.0
/*
 * i915, which does not use the DRM scheduler.
 *
 * A request is queued by the ioctl and added to its context's ring. Kernels with the low-level
 * events also tell when its fences are met, and when it goes into a port of the engine and out.
 * Consecutive requests of a context share a port, and then only the last has those two events.
 */
#include <stdio.h>
#include <sys/param.h>

#include "analysis/model/stock/state.h"
#include "common/macros.h"

/* The instance of an engine that stands for several. */
#define I915_VIRTUAL 0xfffe
/* How far to look among an engine's requests. */
#define MAX_SEARCH 256

static bool is_past(struct grtrace_stock *stock, struct stock_key key)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)key.ctx);

	return context && context->has_finished &&
	       (int32_t)((uint32_t)key.seqno - context->finished_seqno) <= 0;
}

static struct stock_name *i915_engine(struct grtrace_stock *stock, struct stock_ring **ring)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };
	/* Before Linux 4.18 an engine has one number. */
	static const char *const numbered[] = { "rcs0", "bcs0", "vcs0", "vcs1", "vecs0" };
	unsigned int class = STOCK_VALUE(stock, CLASS), instance = STOCK_VALUE(stock, INSTANCE);
	char text[GRTRACE_RING_LEN], device[GRTRACE_DEVICE_LEN];
	bool has_instance = STOCK_HAS(stock, INSTANCE);
	unsigned int number = STOCK_VALUE(stock, ID);
	struct stock_name *name;

	if (!has_instance && number < ARRAY_SIZE(numbered))
		snprintf(text, sizeof(text), "%s", numbered[number]);
	else if (!has_instance)
		snprintf(text, sizeof(text), "engine%u", number);
	else if (class >= ARRAY_SIZE(classes))
		snprintf(text, sizeof(text), "engine%u:%u", class, instance);
	else if (instance == I915_VIRTUAL)
		snprintf(text, sizeof(text), "%s-virtual", classes[class]);
	else
		snprintf(text, sizeof(text), "%s%u", classes[class], instance);
	snprintf(device, sizeof(device), "card%u", (unsigned int)STOCK_VALUE(stock, MINOR));
	name = stock_name_of(stock, text);
	*ring = stock_ring_of(stock, name, device);
	if (*ring)
		(*ring)->is_virtual = has_instance && instance == I915_VIRTUAL;
	return name;
}

/* It has been over for an unknown time: a fence that nobody waits for signals only now. */
static void i915_retire(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->held)
		return;
	job->retired = true;
	job->at_ns[GRTRACE_START] = job->measured ? job->at_ns[GRTRACE_START] : GRTRACE_UNKNOWN;
	/* If it was passed, the doubt falls on that job alone. */
	if (!job->was_passed)
		stock_doubt(stock, job->ring);
	stock_complete(stock, job);
}

/* A context's requests end in order, but a fence that nobody waits for signals when it is polled. */
bool stock_i915_signals_late(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->family != STOCK_I915 || job->held || !is_past(stock, job->key))
		return false;
	i915_retire(stock, job);
	return true;
}

/* The request before @job in its context, if it has gone to the engine and is not over. */
static struct stock_job *earlier_request(const struct grtrace_stock *stock,
					 const struct stock_job *job)
{
	struct stock_job *earlier = NULL;

	/* A request that writes a breadcrumb at its start takes two numbers. */
	for (uint64_t back = 1; !earlier && back <= 2; back++)
		earlier = stock_find_key(stock,
					 (struct stock_key){ job->key.ctx, job->key.seqno - back });
	return earlier && earlier->family == STOCK_I915 && !earlier->held && earlier->low_level &&
			       earlier->at_ns[GRTRACE_COMMIT] >= stock->span.since_ns ?
		       earlier :
		       NULL;
}

/* With GuC every context goes into port 0, and the firmware gives them turns. */
static void mark_rivals(struct stock_job *job)
{
	struct stock_job *other = TAILQ_FIRST(&job->ring->committed);

	for (int left = MAX_SEARCH; other && left; other = TAILQ_NEXT(other, turn), left--) {
		if (other->in_port && other->key.ctx != job->key.ctx)
			other->shared = job->shared = true;
	}
}

static void go_in(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *first = job, *earlier = job;

	job->in_port = STOCK_HAS(stock, PORT) && !STOCK_VALUE(stock, PORT);
	if (job->in_port && job->ring)
		mark_rivals(job);
	/* One that is preempted and resumes keeps its first start. */
	for (; earlier && !stock_saw(earlier, GRTRACE_START);
	     earlier = earlier_request(stock, earlier)) {
		earlier->at_ns[GRTRACE_START] = stock->now_ns;
		earlier->shared |= job->shared;
		/* The engine that took a virtual engine's request took these with it. */
		if (earlier->ring != job->ring && job->ring)
			stock_move(stock, earlier, job->ring);
		first = earlier;
	}
	first->measured |= first->at_ns[GRTRACE_START] == stock->now_ns;
}

static void go_out(struct grtrace_stock *stock, struct stock_job *job)
{
	bool completed = !STOCK_HAS(stock, FLAGS) || STOCK_VALUE(stock, FLAGS);
	struct stock_job *first = job, *earlier;

	for (job->merged = NULL; (earlier = earlier_request(stock, first)); first = earlier)
		earlier->merged = first;
	for (struct stock_job *next = first; next; next = next->merged) {
		next->in_port = false;
		next->batched |= completed && next != first;
		/* It was preempted, or its end was noticed only with a later request's. */
		next->shared |= !completed;
		if (completed)
			stock_end(stock, next, stock->now_ns);
	}
}

void stock_on_i915(struct grtrace_stock *stock)
{
	enum grtrace_stock_kind kind = stock->record->kind;
	struct stock_key key = stock_record_key(stock);
	struct stock_ring *ring;
	struct stock_name *name;
	struct stock_job *job;

	if (!STOCK_HAS(stock, ID) && !(STOCK_HAS(stock, CLASS) && STOCK_HAS(stock, INSTANCE))) {
		stock->findings.damaged_events++;
		return;
	}
	/* Retiring is lazy, and may come after the job has been passed on. */
	if (kind >= GRTRACE_STOCK_I915_OUT && !stock_find_key(stock, key) && is_past(stock, key)) {
		stock_report_record(stock, stock->number, key);
		return;
	}
	job = stock_job_of(stock, key, STOCK_I915);
	stock_attribute(stock, job);
	if (!job || job->held)
		return;
	job->family = STOCK_I915;
	name = i915_engine(stock, &ring);
	if (job->ring != ring && (!job->ring || kind <= GRTRACE_STOCK_I915_IN))
		stock_restart_on(job, name, ring);
	if (kind <= GRTRACE_STOCK_I915_ADD)
		stock_submit(stock, job);
	if (kind == GRTRACE_STOCK_I915_READY && !job->low_level)
		stock_restart_on(job, name, ring);
	job->low_level |= kind == GRTRACE_STOCK_I915_READY || kind == GRTRACE_STOCK_I915_IN;
	if (kind >= GRTRACE_STOCK_I915_ADD && kind <= GRTRACE_STOCK_I915_IN)
		stock_commit(stock, job);
	if (kind == GRTRACE_STOCK_I915_IN)
		go_in(stock, job);
	if (kind == GRTRACE_STOCK_I915_OUT)
		go_out(stock, job);
	if (kind == GRTRACE_STOCK_I915_RETIRE)
		i915_retire(stock, job);
}

bool stock_i915_bound_start(struct grtrace_stock *stock, struct stock_job *job)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)job->key.ctx);
	int64_t from_ns = MAX(job->at_ns[GRTRACE_COMMIT], job->at_ns[GRTRACE_START]);

	job->shared |= !stock_saw(job, GRTRACE_START);
	if (!job->shared || !stock_saw(job, GRTRACE_COMMIT))
		return false;
	job->at_ns[GRTRACE_START] = MAX(from_ns, context ? context->last_end_ns : 0);
	job->measured &= job->at_ns[GRTRACE_START] == from_ns;
	job->placed_apart = true;
	return true;
}
