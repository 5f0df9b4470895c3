// SPDX-License-Identifier: GPL-2.0
/*
 * dma_fence's events. Most fences, such as a job's hardware fence or a display's, are not jobs.
 *
 * A scheduler's job has two fences, made one after the other, whose events look alike. The scheduled
 * fence signals right after the run event, and the finished fence right after the done event.
 */
#include <string.h>

#include "analysis/model/stock/emit.h"
#include "analysis/model/stock/hardware.h"
#include "analysis/model/stock/pointer.h"
#include "analysis/model/stock/steps.h"
#include "analysis/model/stock/wait.h"

#define MAX_SEARCH 4096

static bool is_schedulers(const struct grtrace_stock *stock)
{
	const char *driver = STOCK_TEXT(stock, DRIVER);

	return (driver[0] == 'd' && !strcmp(driver, "drm_sched")) ||
	       (driver[0] == 'a' && !strcmp(driver, "amd_sched"));
}

static bool saw_runs(const struct grtrace_stock *stock)
{
	return STOCK_SAW(stock, RUN) || STOCK_SAW(stock, AMDGPU_RUN);
}

/* Takes the ring from the job's context, or else from the fence's timeline. */
static void place(struct grtrace_stock *stock, struct stock_job *job)
{
	const struct stock_context *context;
	struct stock_name *name;

	if (job->ring && !job->ring->name->is_address)
		return;
	name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	if (job->ring) {
		if (name && !name->is_address)
			stock_name_set_alias(job->ring->name, name);
		return;
	}
	context = stock_context_find(stock, (uint32_t)job->key.ctx);
	job->name = name;
	job->ring = context && context->ring && context->ring->name == name ?
			    context->ring :
			    stock_ring_of(stock, name, NULL);
}

static void on_init(struct grtrace_stock *stock)
{
	struct stock_key key = stock_record_key(stock), before;
	struct stock_thread *thread;
	struct stock_job *job;
	int64_t first_record;
	bool had_created;

	if (!is_schedulers(stock)) {
		stock_on_hardware_init(stock);
		return;
	}
	thread = stock_thread(stock);
	before = thread->created;
	had_created = thread->has_created;
	first_record = thread->created_record;
	thread->created = key;
	thread->created_record = stock->number;
	thread->has_created = true;
	/* A copy of the pair's second event, from another instance. */
	if (!had_created && before.ctx == key.ctx && before.seqno == key.seqno)
		thread->has_created = false;
	if (!had_created || before.ctx + 1 != key.ctx || before.seqno != key.seqno)
		return;
	thread->has_created = false;
	job = stock_job_of(stock, key, &stock_scheduler_family);
	if (!job)
		return;
	stock_add_record(stock, job, first_record);
	stock_attribute(stock, job);
	if (job->name)
		return;
	job->name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	stock_submit(stock, job);
	job->armed_only = true;
	stock_arm(stock, key);
}

/* Returns the family of the driver that emitted the fence, or NULL if it has no file here. */
static const struct stock_family *known_family(const struct grtrace_stock *stock)
{
	for (size_t i = 0; grtrace_stock_drivers[i]; i++) {
		const char *name = grtrace_stock_drivers[i]->fence_driver;

		if (name && !strcmp(name, STOCK_TEXT(stock, DRIVER)))
			return grtrace_stock_drivers[i]->family;
	}
	return NULL;
}

/* Drivers that have no scheduler announce a fence when they hand its work to the hardware. */
static void on_emit(struct grtrace_stock *stock)
{
	static const struct stock_family plain;
	const struct stock_family *family = known_family(stock);
	struct stock_context *context;
	struct stock_job *job;

	/* In a scheduler's thread, this is the hardware fence of the job that is being run. */
	if (!family && (stock_thread(stock)->has_run || is_schedulers(stock))) {
		job = stock_running(stock);
		stock_attribute(stock, job && !job->returned ? job : NULL);
		return;
	}
	job = stock_job_of(stock, stock_record_key(stock), family ? family : &plain);
	stock_attribute(stock, job);
	if (!job || job->name)
		return;
	stock_submit(stock, job);
	job->name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	stock_thread(stock)->has_emitted = true;
	stock_thread(stock)->emitted = job->key;
	/* Two GPUs have the same timelines, but not the same contexts. */
	context = stock_context_of(stock, (uint32_t)job->key.ctx);
	if (!context->ring && job->name)
		context->ring = stock_ring_new(stock, job->name);
	job->ring = context->ring;
	stock_commit(stock, job);
}

static void scheduled(struct grtrace_stock *stock, struct stock_job *job)
{
	stock_attribute(stock, job);
	/* This fence also signals for a job killed in its queue, so a run event is preferred. */
	if (!saw_runs(stock)) {
		place(stock, job);
		stock_follow_entity(stock, job);
		stock_commit(stock, job);
		stock_thread(stock)->running = stock_ref_to(job);
	}
	job->returned = true;
	/* With amdgpu's events alone the start stays at the commit, as in gpuvis. */
	if (stock_saw(job, GRTRACE_COMMIT) && !job->held && job->ready_ns == GRTRACE_UNKNOWN &&
	    (job->by_scheduler || !job->by_amdgpu))
		job->ready_ns = stock->now_ns;
	if (stock->nr_waiting)
		stock_wait_release(stock, job->key, false);
}

static void finished(struct grtrace_stock *stock, struct stock_job *job)
{
	bool unplaced = !job->ring;

	stock_attribute(stock, job);
	place(stock, job);
	if (unplaced && job->ring && stock_saw(job, GRTRACE_END) &&
	    !stock_saw(job, GRTRACE_COMPLETE)) {
		/* The job's end was on an unknown ring, and now that ring is known. */
		if (stock->stray_ns == job->at_ns[GRTRACE_END])
			stock->stray_ns = stock_thread(stock)->stray_before_ns;
		stock_prove_at_end(stock, job);
		stock_ring_end(job->ring, job->at_ns[GRTRACE_END], false);
		if (!job->ring->pool && job->ring->proven)
			stock->stray_ns = job->at_ns[GRTRACE_END];
	}
	if (!job->held && (stock_saw(job, GRTRACE_COMMIT) || !stock_saw(job, GRTRACE_SUBMIT) ||
			   !STOCK_SAW(stock, DONE))) {
		job->rough_end = true;
		job->ended_in_run = stock_ends_in_run(stock, job);
		/* The job ran before the signal that stands for its commit. */
		job->unplaced |= job->ended_in_run && job->ready_ns == job->at_ns[GRTRACE_COMMIT] &&
				 !saw_runs(stock);
		/* A job with no commit may have been killed, and then it freed no ring. */
		if (stock_saw(job, GRTRACE_COMMIT) || stock_thread(stock)->after_hardware) {
			stock->has_gaps |= STOCK_SAW(stock, DONE);
			stock_prove_at_end(stock, job);
			stock_end(stock, job, stock->now_ns);
		} else {
			job->at_ns[GRTRACE_END] = stock->now_ns;
			stock_doubt(stock, job->ring);
		}
	}
	job->armed_only = false;
	if (job->ring && stock_saw(job, GRTRACE_END)) {
		job->ring->noticed_by = stock_thread(stock)->tid;
		job->ring->noticed_ns = stock->now_ns;
	}
	stock_complete(stock, job);
}

/* The job of the run or done event that this thread has just written, if @key can be its key. */
static struct stock_job *take_note(struct grtrace_stock *stock, uint64_t *pointer,
				   struct stock_key key)
{
	struct stock_job *job = *pointer ? stock_find(stock, STOCK_BY_POINTER, *pointer, 0) : NULL;

	*pointer = 0;
	if (!job || job->key_confirmed)
		return NULL;
	if (job->keyed && stock_same_key(job->key, key)) {
		job->key_confirmed = true;
		return NULL;
	}
	if (!stock_may_have_key(stock, job->entity, key))
		return NULL;
	return !job->name || job->name->is_address ||
			       job->name == stock_name_of(stock, STOCK_TEXT(stock, RING)) ?
		       job :
		       NULL;
}

/* @job has just been done, and @key's fence is the next to signal. */
static struct stock_job *identify_done(struct grtrace_stock *stock, struct stock_job *job,
				       struct stock_key key)
{
	struct stock_job *known = stock_find_key(stock, key);
	int64_t end_ns = job->at_ns[GRTRACE_END];
	struct stock_ring *ring = job->ring;

	/* The job was given the next job's scheduled fence, and so a start that is too late. */
	if (job->keyed && job->at_ns[GRTRACE_START] == job->ready_ns)
		job->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	if (!known || job->entity) {
		stock_identify(stock, job, key);
		return job;
	}
	stock_job_merge(stock, job, known);
	if (stock->stray_ns == end_ns)
		stock->stray_ns = stock_thread(stock)->stray_before_ns;
	known->had_pointer = true;
	if (ring && ring->pool) {
		/* The ring has already counted this end, so the end ahead of it is lost. */
		stock_move(stock, known, ring);
		known->unplaced = true;
	}
	place(stock, known);
	stock_prove_at_end(stock, known);
	stock_end(stock, known, end_ns);
	return known;
}

/*
 * A job that is killed in its queue has no event but its signals, and so may have no key yet.
 * An entity's jobs go in order. If we cannot tell which job it is, the job is left unfinished.
 */
static void killed(struct grtrace_stock *stock, struct stock_key key)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)key.ctx);
	struct stock_job *job = context && context->entity ? TAILQ_FIRST(&stock->in_flight) : NULL;

	for (int left = MAX_SEARCH; job && left; job = TAILQ_NEXT(job, age), left--) {
		if (job->entity == context->entity && !job->keyed &&
		    !stock_saw(job, GRTRACE_COMMIT) &&
		    job->at_ns[GRTRACE_SUBMIT] > stock->span.since_ns) {
			stock_identify(stock, job, key);
			finished(stock, job);
			return;
		}
	}
}

static bool is_scheduled_context(struct grtrace_stock *stock, struct stock_key key)
{
	return !stock_context_find(stock, (uint32_t)key.ctx) &&
	       stock_context_find(stock, (uint32_t)key.ctx + 1);
}

/* Nothing is known of this fence, but its context may be known. */
static void first_sight(struct grtrace_stock *stock, struct stock_key key)
{
	bool is_finished = stock_context_find(stock, (uint32_t)key.ctx);
	struct stock_job *job, *earlier = stock_find_key(stock, stock_shifted(key, -1));

	if (stock->has_pointers && STOCK_SAW(stock, DONE) && !stock_thread(stock)->after_hardware) {
		killed(stock, key);
		return;
	}
	if (is_scheduled_context(stock, key)) {
		job = saw_runs(stock) ?
			      NULL :
			      stock_job_of(stock, stock_shifted(key, 1), &stock_scheduler_family);
		if (job)
			scheduled(stock, job);
		return;
	}
	job = stock_job_of(stock, key, &stock_scheduler_family);
	if (!job)
		return;
	if (earlier && earlier->unsure) {
		if (!saw_runs(stock))
			job->at_ns[GRTRACE_COMMIT] = earlier->at_ns[GRTRACE_COMPLETE];
		stock_job_merge(stock, earlier, job);
		is_finished = true;
	}
	job->unsure = !is_finished && !stock_thread(stock)->after_hardware;
	finished(stock, job);
}

static void on_schedulers(struct grtrace_stock *stock, struct stock_thread *thread)
{
	struct stock_key key = stock_record_key(stock);
	struct stock_job *job = stock_find_key(stock, key), *noted;
	struct stock_job *its_job = job ? NULL : stock_find_key(stock, stock_shifted(key, 1));

	noted = its_job ? NULL : take_note(stock, &thread->done, key);
	if (noted && stock_saw(noted, GRTRACE_END) && !(job && (job->held || job->key_confirmed)) &&
	    !is_scheduled_context(stock, key))
		job = identify_done(stock, noted, key);
	if (job) {
		finished(stock, job);
		return;
	}
	noted = take_note(stock, &thread->ran, stock_shifted(key, 1));
	if (noted && !noted->held && !noted->keyed && !(its_job && its_job->entity)) {
		stock_identify(stock, noted, stock_shifted(key, 1));
		its_job = noted;
	}
	if (its_job)
		scheduled(stock, its_job);
	else
		first_sight(stock, key);
}

static void on_drivers(struct grtrace_stock *stock)
{
	struct stock_job *job = stock_find_key(stock, stock_record_key(stock));
	const struct stock_context *context;

	if (!job) {
		/* An i915 request from before the trace. i915 gives finished ones this timeline. */
		if (strcmp(STOCK_TEXT(stock, RING), "signaled") != 0)
			return;
		context = stock_context_find(stock, (uint32_t)STOCK_VALUE(stock, CTX));
		stock_doubt(stock, context ? context->ring : NULL);
		return;
	}
	if (job->family->scheduled)
		return;
	stock_attribute(stock, job);
	stock_thread(stock)->signal.record = GRTRACE_UNKNOWN;
	if (job->family->take_signal && job->family->take_signal(stock, job))
		return;
	if (!job->held) {
		job->rough_end = true;
		stock_end(stock, job, stock->now_ns);
	}
	stock_complete(stock, job);
}

static void on_signal(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);
	bool schedulers = is_schedulers(stock);

	if (schedulers) {
		on_schedulers(stock, thread);
		thread->signal.fresh = false;
	} else {
		stock_on_hardware_signal(stock, thread);
		if (STOCK_SAW(stock, DRIVER_JOB))
			on_drivers(stock);
	}
	thread->after_hardware = !schedulers;
	if (stock->nr_waiting)
		stock_wait_release(stock, stock_record_key(stock), true);
}

static const struct grtrace_stock_field fields[] = {
	{ "driver", STOCK_SLOT(DRIVER) },
	{ "timeline", STOCK_SLOT(RING) },
	{ "context", STOCK_SLOT(CTX) },
	{ "seqno", STOCK_SLOT(SEQNO) },
	{ 0 },
};

static const struct grtrace_stock_schema events[] = {
	{ "dma_fence_init", fields, on_init, GRTRACE_STOCK_OTHER, .submits = true },
	{ "dma_fence_signaled", fields, on_signal, GRTRACE_STOCK_SIGNAL, .completes = true },
	{ "dma_fence_emit", fields, on_emit, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "dma_fence_wait_start", fields, stock_on_wait_start, .kind = GRTRACE_STOCK_OTHER },
	{ "dma_fence_wait_end", fields, stock_on_wait_end, .kind = GRTRACE_STOCK_OTHER },
	{ .name = "dma_fence_" },
	{ 0 },
};

const struct grtrace_stock_driver grtrace_stock_fence = {
	.events = events,
	.record = { { "dma_fence", .events = "dma_fence_signaled" },
		    { "dma_fence", .events = "dma_fence_emit" },
		    { "dma_fence", "dma_fence_wait_*", .without_modules = true },
		    /* Only this event shows the submits of a scheduler that is loaded later. */
		    { "dma_fence", "dma_fence_init", true, .unless_system = "gpu_scheduler" } },
};
