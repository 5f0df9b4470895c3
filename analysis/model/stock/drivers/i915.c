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

#include "analysis/model/stock/emit.h"
#include "analysis/model/stock/steps.h"
#include "common/macros.h"

/* The instance of an engine that stands for several. */
#define I915_VIRTUAL 0xfffe
/* How far to look among an engine's requests. */
#define MAX_SEARCH 256

enum {
	GRTRACE_SLOT_MINOR = GRTRACE_SLOT_OWN,
	GRTRACE_SLOT_CLASS,
	GRTRACE_SLOT_INSTANCE,
	GRTRACE_SLOT_PORT,
	GRTRACE_SLOT_COMPLETED,
};

/* A job's driver_bits: it had a low-level event; it is in the first port of its engine. */
enum { LOW_LEVEL = 1 << 0, IN_PORT = 1 << 1 };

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

/* @job ended at an unknown time: a fence that nobody waits for signals only when it retires. */
static void i915_retire(struct grtrace_stock *stock, struct stock_job *job)
{
	job->flags |= GRTRACE_STOCK_RETIRED;
	job->at_ns[GRTRACE_START] = job->measured ? job->at_ns[GRTRACE_START] : GRTRACE_UNKNOWN;
	/* If a job overtook this one, only that job's start is in doubt. */
	if (!job->was_passed)
		stock_doubt(stock, job->ring);
	stock_complete(stock, job);
}

/* A context's requests end in order, but a fence that nobody waits for signals when it is polled. */
static bool signals_late(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->held || !is_past(stock, job->key))
		return false;
	i915_retire(stock, job);
	return true;
}

/*
 * A request that may have taken turns with others starts no later than its context's last end, so
 * that its t_exec is an upper bound.
 */
static bool bound_start(struct grtrace_stock *stock, struct stock_job *job)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)job->key.ctx);
	int64_t from_ns = MAX(job->at_ns[GRTRACE_COMMIT], job->at_ns[GRTRACE_START]);

	job->flags |= job->driver_bits & LOW_LEVEL ? 0 : GRTRACE_STOCK_COARSE;
	job->shared |= !stock_saw(job, GRTRACE_START);
	if (!job->shared || !stock_saw(job, GRTRACE_COMMIT))
		return false;
	job->at_ns[GRTRACE_START] = MAX(from_ns, context ? context->last_end_ns : 0);
	job->measured &= job->at_ns[GRTRACE_START] == from_ns;
	job->placed_apart = true;
	return true;
}

static const struct stock_family family = {
	.any_order = true,
	.place_start = bound_start,
	.take_signal = signals_late,
};

/* The request before @job in its context, if it has gone to the engine and is not over. */
static struct stock_job *earlier_request(const struct grtrace_stock *stock,
					 const struct stock_job *job)
{
	struct stock_job *earlier = NULL;

	/* A request that writes a breadcrumb at its start takes two numbers. */
	for (uint64_t back = 1; !earlier && back <= 2; back++)
		earlier = stock_find_key(stock,
					 (struct stock_key){ job->key.ctx, job->key.seqno - back });
	return earlier && earlier->family == &family && !earlier->held &&
			       earlier->driver_bits & LOW_LEVEL &&
			       earlier->at_ns[GRTRACE_COMMIT] >= stock->span.since_ns ?
		       earlier :
		       NULL;
}

/* With GuC every context goes into port 0, and the firmware gives them turns. */
static void mark_rivals(struct stock_job *job)
{
	struct stock_job *other = TAILQ_FIRST(&job->ring->committed);

	for (int left = MAX_SEARCH; other && left; other = TAILQ_NEXT(other, turn), left--) {
		if (other->driver_bits & IN_PORT && other->key.ctx != job->key.ctx)
			other->shared = job->shared = true;
	}
}

/* Returns the current record's request unless it is over. With @may_move, it takes this engine. */
static struct stock_job *request(struct grtrace_stock *stock, bool may_move)
{
	struct stock_key key = stock_record_key(stock);
	struct stock_ring *ring;
	struct stock_name *name;
	struct stock_job *job;

	if (!STOCK_HAS(stock, ID) && !(STOCK_HAS(stock, CLASS) && STOCK_HAS(stock, INSTANCE))) {
		stock->findings.damaged_events++;
		return NULL;
	}
	/* Retiring is lazy, and may come after the job has been passed on. */
	if (!may_move && !stock_find_key(stock, key) && is_past(stock, key)) {
		stock_report_record(stock, stock->number, key);
		return NULL;
	}
	job = stock_job_of(stock, key, &family);
	stock_attribute(stock, job);
	if (!job || job->held)
		return NULL;
	job->family = &family;
	name = i915_engine(stock, &ring);
	if (job->ring != ring && (!job->ring || may_move))
		stock_restart_on(job, name, ring);
	return job;
}

static void on_queue(struct grtrace_stock *stock)
{
	struct stock_job *job = request(stock, true);

	if (job)
		stock_submit(stock, job);
}

static void on_add(struct grtrace_stock *stock)
{
	struct stock_job *job = request(stock, true);

	if (!job)
		return;
	stock_submit(stock, job);
	stock_commit(stock, job);
}

/* The request's fences are met. This replaces i915_request_add as its commit. */
static void on_submit(struct grtrace_stock *stock)
{
	struct stock_job *job = request(stock, true);

	if (!job)
		return;
	if (!(job->driver_bits & LOW_LEVEL))
		stock_restart_on(job, job->name, job->ring);
	job->driver_bits |= LOW_LEVEL;
	stock_commit(stock, job);
}

static void on_in(struct grtrace_stock *stock)
{
	bool in_port = STOCK_HAS(stock, PORT) && !STOCK_VALUE(stock, PORT);
	struct stock_job *job = request(stock, true), *first = job, *earlier = job;

	if (!job)
		return;
	stock_commit(stock, job);
	job->driver_bits = LOW_LEVEL | (in_port ? IN_PORT : 0);
	if (in_port && job->ring)
		mark_rivals(job);
	/* A request that is preempted and resumes keeps its first start. */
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

/* Ends the request and the earlier requests that shared its port, oldest first. */
static void on_out(struct grtrace_stock *stock)
{
	bool completed = !STOCK_HAS(stock, COMPLETED) || STOCK_VALUE(stock, COMPLETED);
	struct stock_job *job = request(stock, false), *first = job, *earlier;

	if (!job)
		return;
	for (job->driver_link = NULL; (earlier = earlier_request(stock, first)); first = earlier)
		earlier->driver_link = first;
	for (struct stock_job *next = first; next; next = next->driver_link) {
		next->driver_bits &= ~IN_PORT;
		next->batched |= completed && next != first;
		/* A request that leaves the port unfinished was preempted. */
		next->shared |= !completed;
		if (completed)
			stock_end(stock, next, stock->now_ns);
	}
}

static void on_retire(struct grtrace_stock *stock)
{
	struct stock_job *job = request(stock, false);

	if (job)
		i915_retire(stock, job);
}

static const struct grtrace_stock_field fields[] = {
	{ "dev", STOCK_SLOT(MINOR) },
	{ "class", "engine=", STOCK_SLOT(CLASS), .optional = true },
	{ "instance", "engine=", STOCK_SLOT(INSTANCE), .second = true, .optional = true },
	/* In place of those two, before 4.18 */
	{ "ring", STOCK_SLOT(ID), .optional = true },
	{ "port", STOCK_SLOT(PORT), .optional = true },
	{ "ctx", STOCK_SLOT(CTX) },
	{ "seqno", STOCK_SLOT(SEQNO) },
	{ "completed", "completed?=", STOCK_SLOT(COMPLETED), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_schema events[] = {
	{ "i915_request_queue", fields, on_queue, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "i915_request_add", fields, on_add, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "i915_request_submit", fields, on_submit, .kind = GRTRACE_STOCK_DRIVER_JOB },
	{ "i915_request_in", fields, on_in, .kind = GRTRACE_STOCK_DRIVER_JOB },
	{ "i915_request_out", fields, on_out, GRTRACE_STOCK_DRIVER_JOB, .completes = true },
	{ "i915_request_retire", fields, on_retire, GRTRACE_STOCK_DRIVER_JOB, .completes = true },
	{ "i915_request_wait_begin", fields, stock_on_wait_start, .kind = GRTRACE_STOCK_OTHER },
	{ "i915_request_wait_end", fields, stock_on_wait_end, .kind = GRTRACE_STOCK_OTHER },
	/* Their names before Linux 4.17 */
	{ "i915_gem_request_queue", fields, on_queue, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "i915_gem_request_add", fields, on_add, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "i915_gem_request_submit", fields, on_submit, .kind = GRTRACE_STOCK_DRIVER_JOB },
	{ "i915_gem_request_in", fields, on_in, .kind = GRTRACE_STOCK_DRIVER_JOB },
	{ "i915_gem_request_out", fields, on_out, GRTRACE_STOCK_DRIVER_JOB, .completes = true },
	{ "i915_gem_request_retire", fields, on_retire, GRTRACE_STOCK_DRIVER_JOB,
	  .completes = true },
	{ .name = "i915_request_" },
	{ 0 },
};

const struct grtrace_stock_driver grtrace_stock_i915 = {
	.events = events,
	.record = { { "i915", .events = "i915_request_*" } },
	.module = "grtrace_i915",
	.adapter = "i915",
};
