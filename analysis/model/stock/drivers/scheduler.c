// SPDX-License-Identifier: GPL-2.0
/*
 * The DRM scheduler's events, and amdgpu's. amdgpu's come right before the scheduler's queue event
 * and right after its run event. Linux 6.17 renamed the scheduler's events, and gave them the
 * fence's key and the device.
 */
#include <string.h>

#include "analysis/model/stock/hardware.h"
#include "analysis/model/stock/owner.h"
#include "analysis/model/stock/pointer.h"
#include "analysis/model/stock/pool.h"
#include "analysis/model/stock/steps.h"
#include "analysis/model/stock/wait.h"

/* The fence that a job waits for. */
enum { GRTRACE_SLOT_FENCE_CTX = GRTRACE_SLOT_OWN, GRTRACE_SLOT_FENCE_SEQNO };

/* Takes the job's ring from the current record. */
static void place(struct grtrace_stock *stock, struct stock_job *job, struct stock_name *name)
{
	const char *device = STOCK_HAS(stock, DEVICE) ? STOCK_TEXT(stock, DEVICE) : NULL;

	/* amdgpu's event comes first and names no device, so its ring was a guess. */
	if (device && !stock_saw(job, GRTRACE_COMMIT) && !job->held && job->ring &&
	    strncmp(stock_device(job->ring), device, sizeof(job->ring->device) - 1) != 0)
		job->ring = NULL;
	if (name && job->name && job->name->is_address != name->is_address) {
		if (name->is_address)
			stock_name_set_alias(name, job->name);
		else
			stock_name_set_alias(job->name, name);
	}
	if (!job->name || (job->name->alias && !job->ring))
		job->name = name;
	if (!job->ring && job->name) {
		job->ring = stock_ring_of(stock, job->name, device);
		if (job->keyed)
			stock_context_of(stock, (uint32_t)job->key.ctx)->ring = job->ring;
	}
	if (job->ring && STOCK_HAS(stock, ID) && !stock_is_in(job, STOCK_BY_ID)) {
		stock_pool_add_id(stock, job, STOCK_VALUE(stock, ID));
		stock_index(stock, job, STOCK_BY_ID, job->name->id, STOCK_VALUE(stock, ID));
	}
	if (job->keyed && job->entity && stock->record->kind == GRTRACE_STOCK_QUEUE)
		stock_note_entity(stock, job);
}

static struct stock_job *job_of_record(struct grtrace_stock *stock)
{
	struct stock_name *name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	struct stock_job *job =
		STOCK_HAS(stock, POINTER) ?
			stock_job_by_pointer(stock, name) :
			stock_job_of(stock, stock_record_key(stock), &stock_scheduler_family);

	if (!job)
		return NULL;
	stock_attribute(stock, job);
	job->by_scheduler |= stock->record->kind == GRTRACE_STOCK_QUEUE ||
			     stock->record->kind == GRTRACE_STOCK_RUN;
	place(stock, job, name);
	return job;
}

static void on_queue(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);

	stock_thread(stock)->has_created = false;
	if (!job || job->queued)
		return;
	job->queued = true;
	job->found_idle = STOCK_HAS(stock, ON_RING) && !STOCK_VALUE(stock, ON_RING);
	/* This event replaces amdgpu's as the submit, because our modules use this one too. */
	job->armed_only = stock_saw(job, GRTRACE_SUBMIT) && !stock_saw(job, GRTRACE_COMMIT);
	stock_submit(stock, job);
	stock_owner_from_client(stock, job);
}

/* This thread is in the driver's run_job() for @job. */
static void run(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_thread *thread = stock_thread(stock);

	thread->has_run = true;
	thread->after_hardware = thread->signal.fresh = false;
	thread->running = stock_ref_to(job);
	if (!job || stock_saw(job, GRTRACE_COMMIT))
		return;
	if (job->has_id)
		stock_pool_commit_id(stock, job);
	stock_follow_kthread(stock, job);
	stock_follow_entity(stock, job);
	stock_owner_from_client(stock, job);
	stock_commit(stock, job);
}

static void on_run(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);
	struct stock_thread *thread = stock_thread(stock);

	thread->ran = STOCK_HAS(stock, POINTER) ? STOCK_VALUE(stock, POINTER) : 0;
	thread->done = 0;
	run(stock, job);
}

static void on_done(struct grtrace_stock *stock)
{
	struct stock_job *job =
		STOCK_HAS(stock, POINTER) ?
			stock_done_by_pointer(stock) :
			stock_job_of(stock, stock_record_key(stock), &stock_scheduler_family);
	const struct stock_context *context;

	stock_attribute(stock, job);
	if (!job || stock_saw(job, GRTRACE_END))
		return;
	if (!job->ring && job->keyed) {
		context = stock_context_find(stock, (uint32_t)job->key.ctx);
		job->ring = context && context->ring ? context->ring :
						       stock_ring_of(stock, job->name, NULL);
	}
	job->ended_in_run = stock_ends_in_run(stock, job);
	stock->has_gaps |= stock_saw(job, GRTRACE_SUBMIT) && !stock_saw(job, GRTRACE_COMMIT) &&
			   STOCK_SAW(stock, RUN);
	stock_prove_at_end(stock, job);
	if (!job->ring)
		stock_thread(stock)->stray_before_ns = stock->stray_ns;
	stock_end(stock, job, stock->now_ns);
}

/* Returns the job that owns the awaited fence, or NULL. @key becomes the job's finished fence. */
static struct stock_job *find_other(struct grtrace_stock *stock, struct stock_key *key,
				    bool *scheduled)
{
	struct stock_job *other = stock_find_key(stock, *key);
	const struct stock_context *next;

	*scheduled = false;
	if (!other && STOCK_HAS(stock, POINTER)) {
		other = stock_find(stock, STOCK_BY_POINTER, STOCK_VALUE(stock, POINTER), 0);
		if (other && other->keyed)
			other = NULL;
		if (other && STOCK_SAW(stock, SIGNAL) && !other->held)
			stock_identify(stock, other, *key);
	}
	if (!other && !stock_context_find(stock, (uint32_t)key->ctx)) {
		next = stock_context_find(stock, (uint32_t)key->ctx + 1);
		other = stock_find_key(stock, stock_shifted(*key, 1));
		*scheduled = next && next->ring && (!other || other->family->scheduled);
		key->ctx += *scheduled;
		other = *scheduled ? other : NULL;
	}
	if (other)
		*key = other->key;
	return other;
}

static void on_depend(struct grtrace_stock *stock)
{
	struct stock_dependency on = { .key = { STOCK_VALUE(stock, FENCE_CTX),
						STOCK_VALUE(stock, FENCE_SEQNO) } };
	struct stock_job *job;

	on.other = find_other(stock, &on.key, &on.until_commit);
	if (!STOCK_HAS(stock, CTX)) {
		stock_wait_begin_by_id(stock, &on);
		return;
	}
	job = stock_job_of(stock, stock_record_key(stock), &stock_scheduler_family);
	stock_attribute(stock, job);
	if (job && !job->held && !stock_saw(job, GRTRACE_COMMIT))
		stock_wait_begin(stock, job, &on, false);
}

static void on_amdgpu_cs(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);

	if (!job)
		return;
	stock_submit(stock, job);
	stock_owner_from_ioctl(stock, job);
	stock_thread(stock)->has_created = false;
	stock_arm(stock, job->key);
}

/* The only job of the old scheduler's that has this record's id and lacks a key. */
static struct stock_job *find_keyless(struct grtrace_stock *stock)
{
	const struct stock_name *name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	struct stock_job *job =
		name ? stock_find(stock, STOCK_BY_ID, name->id, STOCK_VALUE(stock, ID)) : NULL;
	struct stock_job *found = NULL;

	for (; job; job = stock_find_next(job, STOCK_BY_ID)) {
		if (job->keyed || job->held)
			continue;
		if (found || !stock_may_have_key(stock, job->entity, stock_record_key(stock)))
			return NULL;
		found = job;
	}
	return found;
}

static void on_amdgpu_run(struct grtrace_stock *stock)
{
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, stock_thread(stock)->ran, 0);
	const struct stock_job *known = stock_find_key(stock, stock_record_key(stock));

	if (STOCK_HAS(stock, ID) && !(known && known->entity)) {
		if (!job || job->links[STOCK_BY_ID].low != STOCK_VALUE(stock, ID))
			job = find_keyless(stock);
		if (job && !job->keyed && !job->held)
			stock_identify(stock, job, stock_record_key(stock));
	}
	job = job_of_record(stock);
	if (job)
		job->by_amdgpu = job->key_confirmed = true;
	run(stock, job);
}

/* The scheduler, before Linux 6.17 */
static const struct grtrace_stock_field old_job_fields[] = {
	{ "entity", STOCK_SLOT(ENTITY) },
	{ "id", STOCK_SLOT(ID) },
	{ "fence", STOCK_SLOT(POINTER) },
	{ "name", "ring=", STOCK_SLOT(RING) },
	{ "hw_job_count", "hw job count:", STOCK_SLOT(ON_RING), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_field old_done_fields[] = { { "fence", STOCK_SLOT(POINTER) },
							      { 0 } };

static const struct grtrace_stock_field old_depend_fields[] = {
	{ "name", "ring=", STOCK_SLOT(RING) },
	{ "id", STOCK_SLOT(ID) },
	{ "fence", STOCK_SLOT(POINTER) },
	{ "ctx", "context=", STOCK_SLOT(FENCE_CTX) },
	{ "seqno", "seq=", STOCK_SLOT(FENCE_SEQNO) },
	{ 0 },
};

/* Since 6.17 */
static const struct grtrace_stock_field job_fields[] = {
	{ "dev", STOCK_SLOT(DEVICE) },
	{ "fence_context", "fence=", STOCK_SLOT(CTX) },
	{ "fence_seqno", "fence=", STOCK_SLOT(SEQNO), .second = true },
	{ "name", "ring=", STOCK_SLOT(RING) },
	{ "hw_job_count", "hw job count:", STOCK_SLOT(ON_RING), .optional = true },
	{ "client_id", "client_id:", STOCK_SLOT(CLIENT), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_field done_fields[] = {
	{ "fence_context", "fence=", STOCK_SLOT(CTX) },
	{ "fence_seqno", "fence=", STOCK_SLOT(SEQNO), .second = true },
	{ 0 },
};

static const struct grtrace_stock_field depend_fields[] = {
	{ "fence_context", "fence=", STOCK_SLOT(CTX) },
	{ "fence_seqno", "fence=", STOCK_SLOT(SEQNO), .second = true },
	{ "ctx", "unsignalled fence=", STOCK_SLOT(FENCE_CTX) },
	{ "seqno", "unsignalled fence=", STOCK_SLOT(FENCE_SEQNO), .second = true },
	{ 0 },
};

/* 6.17 dropped the id, and prints the fence as a pair. */
static const struct grtrace_stock_field amdgpu_fields[] = {
	{ "sched_job_id", "sched_job=", STOCK_SLOT(ID), .optional = true },
	{ "timeline", STOCK_SLOT(RING) },
	{ "context", "fence=", STOCK_SLOT(CTX) },
	{ "seqno", "fence=", STOCK_SLOT(SEQNO), .second = true },
	{ 0 },
};

static const struct grtrace_stock_schema events[] = {
	{ "drm_sched_job", old_job_fields, on_queue, GRTRACE_STOCK_QUEUE, .submits = true },
	{ "drm_run_job", old_job_fields, on_run, GRTRACE_STOCK_RUN, .submits = true },
	{ "drm_sched_process_job", old_done_fields, on_done, GRTRACE_STOCK_DONE,
	  .completes = true },
	{ "drm_sched_job_wait_dep", old_depend_fields, on_depend, .kind = GRTRACE_STOCK_DEPEND },
	{ "drm_sched_job_queue", job_fields, on_queue, GRTRACE_STOCK_QUEUE, .submits = true },
	{ "drm_sched_job_run", job_fields, on_run, .kind = GRTRACE_STOCK_RUN },
	{ "drm_sched_job_done", done_fields, on_done, GRTRACE_STOCK_DONE, .completes = true },
	{ "drm_sched_job_unschedulable", depend_fields, on_depend, .kind = GRTRACE_STOCK_DEPEND },
	{ "amdgpu_cs_ioctl", amdgpu_fields, on_amdgpu_cs, GRTRACE_STOCK_AMDGPU_CS,
	  .submits = true },
	{ "amdgpu_sched_run_job", amdgpu_fields, on_amdgpu_run, GRTRACE_STOCK_AMDGPU_RUN,
	  .submits = true },
	{ .name = "drm_sched_" },
	{ 0 },
};

const struct grtrace_stock_driver grtrace_stock_scheduler = {
	.events = events,
	/* Two schedulers cannot both have their events in tracefs, but amdgpu's are always there. */
	.record = { { "gpu_scheduler", .events = "*" },
		    { "amdgpu", .events = "amdgpu_cs_ioctl" },
		    { "amdgpu", .events = "amdgpu_sched_run_job" } },
	.module = "grtrace_drm_bridge",
	.adapter = "_sched",
};
