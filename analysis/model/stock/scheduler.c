// SPDX-License-Identifier: GPL-2.0
/*
 * The DRM scheduler's events, and amdgpu's, which come right before its queue event and right
 * after its run event.
 *
 * Before 6.17 the scheduler names a job by its fence's address, which the next job may have again,
 * and by an id that counts the jobs of one scheduler. It does not name the device.
 */
#include <string.h>

#include "analysis/model/stock/state.h"

/* A second copy of an event, from another instance, comes within this. */
#define COPY_NS 1000000
/* A job that had ended when run_job() returned is done within this after that. */
#define IN_RUN_NS 1000000

static void note_context(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct stock_context *context = stock_context_of(stock, (uint32_t)job->key.ctx);

	context->ring = job->ring;
	/* Events that are missing can tie a job to a wrong key, but hardly two jobs in a row. */
	if (context->entity_seqno != job->key.seqno)
		context->entity_is_sure = context->entity == job->entity;
	context->entity = job->entity;
	context->entity_seqno = job->key.seqno;
	if (job->by_program)
		stock_context_of(stock, job->entity)->by_program = true;
}

/* Takes the ring from the record in hand. */
static void place(struct grtrace_stock *stock, struct stock_job *job, struct stock_name *name)
{
	const char *device = STOCK_HAS(stock, DEVICE) ? STOCK_TEXT(stock, DEVICE) : NULL;

	/* amdgpu's event comes first and names no device, so its ring was a guess. */
	if (device && !stock_saw(job, GRTRACE_COMMIT) && !job->held && job->ring &&
	    strncmp(stock_device(job->ring), device, sizeof(job->ring->device) - 1) != 0)
		job->ring = NULL;
	if (name && job->name && job->name->is_address != name->is_address) {
		if (name->is_address)
			name->alias = job->name;
		else
			job->name->alias = name;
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
		note_context(stock, job);
}

void stock_arm(struct grtrace_stock *stock, struct stock_key key)
{
	struct stock_thread *thread = stock_thread(stock);

	/* An entity queues a job before it arms the next, so that job's queue event is missing. */
	if (thread->nr_armed && thread->armed[thread->nr_armed - 1].ctx == key.ctx)
		thread->nr_armed--;
	if (thread->nr_armed == STOCK_GANG)
		memmove(thread->armed, thread->armed + 1, --thread->nr_armed * sizeof(key));
	thread->armed[thread->nr_armed++] = key;
}

/* The latest job that this thread made ready for the ring, and has not queued. */
static struct stock_job *take_armed(struct grtrace_stock *stock, const struct stock_name *name,
				    uint64_t entity)
{
	struct stock_thread *thread = stock_thread(stock);

	/* It has made half of a pair of fences since, and those are this job's. */
	if (thread->has_created)
		thread->nr_armed = 0;
	for (int i = thread->nr_armed - 1; name && i >= 0; i--) {
		struct stock_job *job = stock_find_key(stock, thread->armed[i]);

		if (!job || stock_is_in(job, STOCK_BY_POINTER) || job->held ||
		    (job->name != name && !name->is_address) ||
		    !stock_may_have_key(stock, entity, job->key) ||
		    (stock_is_in(job, STOCK_BY_ID) &&
		     job->links[STOCK_BY_ID].low != STOCK_VALUE(stock, ID)))
			continue;
		thread->nr_armed -= i == thread->nr_armed - 1;
		return job;
	}
	return NULL;
}

/* The only job that amdgpu's ioctl has announced under this id, and that has not run. */
static struct stock_job *find_announced(struct grtrace_stock *stock, const struct stock_name *name,
					uint64_t entity)
{
	struct stock_job *job = stock_find(stock, STOCK_BY_ID, name->id, STOCK_VALUE(stock, ID));
	struct stock_job *found = NULL;

	for (; job; job = stock_find_next(job, STOCK_BY_ID)) {
		if (job->entity || job->held || !job->keyed ||
		    !stock_may_have_key(stock, entity, job->key))
			continue;
		if (found)
			return NULL;
		found = job;
	}
	return found;
}

static struct stock_job *old_job(struct grtrace_stock *stock, struct stock_name *name)
{
	uint64_t pointer = STOCK_VALUE(stock, POINTER), id = STOCK_VALUE(stock, ID);
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, pointer, 0);
	uint64_t entity = STOCK_VALUE(stock, ENTITY) | STOCK_TAG_ENTITY;

	if (job && job->entity == entity && job->links[STOCK_BY_ID].low == id)
		return job;
	/* The address has been used again, so that job is gone, whatever we saw of it. */
	if (job) {
		stock->has_gaps |= !job->held && STOCK_SAW(stock, DONE);
		stock_unindex(job, STOCK_BY_POINTER);
	}
	if (stock->record->kind == GRTRACE_STOCK_QUEUE)
		job = take_armed(stock, name, entity);
	else
		job = name ? find_announced(stock, name, entity) : NULL;
	if (!job || job->entity || job->held)
		job = stock_job_new(stock, STOCK_SCHEDULER);
	if (!job)
		return NULL;
	job->entity = entity;
	job->had_pointer = stock->has_pointers = true;
	if (name)
		name->has_pointers = true;
	job->links[STOCK_BY_ID].low = id;
	stock_index(stock, job, STOCK_BY_POINTER, pointer, 0);
	if (!job->keyed)
		stock_job_make_key(stock, job, stock_member_tag(entity, name), id);
	return job;
}

static struct stock_job *job_of_record(struct grtrace_stock *stock)
{
	struct stock_name *name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	struct stock_job *job =
		STOCK_HAS(stock, POINTER) ?
			old_job(stock, name) :
			stock_job_of(stock, stock_record_key(stock), STOCK_SCHEDULER);

	if (!job)
		return NULL;
	stock_attribute(stock, job);
	job->by_scheduler |= stock->record->kind <= GRTRACE_STOCK_RUN;
	place(stock, job, name);
	return job;
}

void stock_on_queue(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);

	stock_thread(stock)->has_created = false;
	if (!job || job->queued)
		return;
	job->queued = true;
	job->found_idle = STOCK_HAS(stock, ON_RING) && !STOCK_VALUE(stock, ON_RING);
	/* amdgpu's event, a moment ago, gives way to the one that our modules use. */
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

void stock_on_run(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);
	struct stock_thread *thread = stock_thread(stock);

	thread->ran = STOCK_HAS(stock, POINTER) ? STOCK_VALUE(stock, POINTER) : 0;
	thread->done = 0;
	run(stock, job);
}

/* Whether the job that last had an address can be the one that is now done. */
static bool still_owns(const struct grtrace_stock *stock, const struct stock_job *job)
{
	int64_t seen_ns =
		job->at_ns[stock_saw(job, GRTRACE_COMMIT) ? GRTRACE_COMMIT : GRTRACE_SUBMIT];

	if (job->held)
		return stock_saw(job, GRTRACE_END) &&
		       stock->now_ns - job->at_ns[GRTRACE_END] < COPY_NS;
	/* A gap may hide its end, and all of the next owner's life but this. */
	return stock->span.since_ns <= seen_ns || !job->was_passed;
}

static struct stock_job *old_done(struct grtrace_stock *stock)
{
	uint64_t pointer = STOCK_VALUE(stock, POINTER);
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, pointer, 0);
	struct stock_thread *thread = stock_thread(stock);

	thread->done = pointer;
	if (job && still_owns(stock, job))
		return job;
	if (job)
		stock_unindex(job, STOCK_BY_POINTER);
	thread->stray_before_ns = stock->stray_ns;
	job = stock_job_new(stock, STOCK_SCHEDULER);
	if (!job)
		return NULL;
	stock_index(stock, job, STOCK_BY_POINTER, pointer, 0);
	job->key = (struct stock_key){ GRTRACE_STOCK_CTX, job->serial };
	job->made_up = job->had_pointer = true;
	return job;
}

bool stock_ends_in_run(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (stock_running(stock) != job || stock_thread(stock)->after_hardware)
		return false;
	return stock->now_ns - stock_ready_ns(job) <= IN_RUN_NS ||
	       stock->hardware_ns >= job->at_ns[GRTRACE_COMMIT];
}

void stock_on_done(struct grtrace_stock *stock)
{
	struct stock_job *job =
		STOCK_HAS(stock, POINTER) ?
			old_done(stock) :
			stock_job_of(stock, stock_record_key(stock), STOCK_SCHEDULER);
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

/* The events that gave @job its key were another job's. */
static void take_key_back(struct grtrace_stock *stock, struct stock_job *job)
{
	stock->has_gaps = true;
	stock_unindex(job, STOCK_BY_KEY);
	job->keyed = false;
	job->ready_ns = GRTRACE_UNKNOWN;
	stock_job_make_key(stock, job, stock_member_tag(job->entity, job->name),
			   job->links[STOCK_BY_ID].low);
}

bool stock_may_have_key(struct grtrace_stock *stock, uint64_t entity, struct stock_key key)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)key.ctx);

	return !context || !context->entity_is_sure || !entity || context->entity == entity;
}

void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key)
{
	struct stock_job *other = stock_find_key(stock, key);

	if (other && other->entity && !other->held) {
		take_key_back(stock, other);
	} else if (other) {
		/* It was made for the fences' events, when the queue event was missing. */
		if (!stock_saw(job, GRTRACE_SUBMIT) && stock_saw(other, GRTRACE_SUBMIT)) {
			job->at_ns[GRTRACE_SUBMIT] = other->at_ns[GRTRACE_SUBMIT];
			job->pid = other->pid;
			job->tid = other->tid;
			job->is_process = other->is_process;
			memcpy(job->comm, other->comm, sizeof(job->comm));
		}
		job->native |= other->native;
		job->by_program |= other->by_program;
		stock_job_merge(stock, other, job);
	}
	if (stock->nr_waiting && job->made_up)
		stock_wait_rename(stock, job->key, key);
	stock_job_set_key(stock, job, key);
	if (job->ring)
		note_context(stock, job);
	if (!job->held)
		stock_follow_entity(stock, job);
}

void stock_on_amdgpu_cs(struct grtrace_stock *stock)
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

void stock_on_amdgpu_run(struct grtrace_stock *stock)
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
