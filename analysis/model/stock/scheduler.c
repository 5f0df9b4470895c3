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

/* An id this far from a scheduler's latest is another's, unless events were lost. */
#define NEAR_IDS 65536
#define MAX_NAMESAKES 64
/* A second copy of an event, from another instance, comes within this. */
#define COPY_NS 1000000

/* How unlikely it is that @id is this scheduler's. 0 is best, and UINT64_MAX impossible. */
static uint64_t distance(const struct grtrace_stock *stock, const struct stock_ring *ring,
			 uint64_t id)
{
	uint64_t behind = ring->last_job_id - id, ahead = id - ring->last_job_id;

	if (!ring->recent_ids)
		return UINT64_MAX - 1;
	if (id > ring->last_job_id)
		return ahead < NEAR_IDS || ring->losses != stock->span.losses ? ahead - 1 :
										UINT64_MAX;
	if (behind < 64 && ring->recent_ids >> behind & 1)
		return UINT64_MAX;
	/* Only a job that was queued before the trace began can be far behind. */
	if (stock->record->kind == GRTRACE_STOCK_RUN ||
	    stock->record->kind == GRTRACE_STOCK_AMDGPU_RUN)
		return behind < NEAR_IDS ? behind : UINT64_MAX;
	/* Threads take their ids a moment before they queue, and so may swap places. */
	return behind < 64 && ring->recent_ids >> behind ? behind : UINT64_MAX;
}

static void count_id(struct grtrace_stock *stock, struct stock_ring *ring, uint64_t id)
{
	if (id > ring->last_job_id || !ring->recent_ids) {
		uint64_t ahead = id - ring->last_job_id;

		ring->recent_ids = ahead < 64 ? ring->recent_ids << ahead : 0;
		ring->last_job_id = id;
	}
	if (ring->last_job_id - id < 64)
		ring->recent_ids |= UINT64_C(1) << (ring->last_job_id - id);
	ring->losses = stock->span.losses;
}

/* Two GPUs have rings of the same name. Only their ids tell them apart. */
static struct stock_ring *ring_by_id(struct grtrace_stock *stock, struct stock_name *name,
				     struct stock_ring *usual, uint64_t id)
{
	uint64_t least = UINT64_MAX;
	struct stock_ring *best = NULL;
	int count = 0;

	if (usual && usual->name == name && distance(stock, usual, id) < 64)
		return usual;
	for (struct stock_ring *ring = name->rings; ring; ring = ring->next, count++) {
		if (distance(stock, ring, id) < least) {
			least = distance(stock, ring, id);
			best = ring;
		}
	}
	if (best || count >= MAX_NAMESAKES)
		return best;
	if (count)
		memcpy(stock->findings.shared_ring, name->text, sizeof(name->text));
	return stock_ring_new(stock, name);
}

static void note_context(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct stock_context *context = stock_context_of(stock, (uint32_t)job->key.ctx);

	context->ring = job->ring;
	context->entity = job->entity;
}

/* Takes the ring from the record in hand. */
static void place(struct grtrace_stock *stock, struct stock_job *job, struct stock_name *name)
{
	const char *device = STOCK_HAS(stock, DEVICE) ? STOCK_TEXT(stock, DEVICE) : NULL;
	struct stock_context *context;

	/* amdgpu's event comes first and names no device, so its ring was a guess. */
	if (device && !stock_saw(job, GRTRACE_COMMIT) && !job->held && job->ring &&
	    strncmp(job->ring->device, device, sizeof(job->ring->device) - 1) != 0)
		job->ring = NULL;
	if (name && job->name && job->name->is_address != name->is_address) {
		if (name->is_address)
			name->alias = job->name;
		else
			job->name->alias = name;
	}
	if (!job->name || (job->name->alias && !job->ring))
		job->name = name;
	if (job->ring || !job->name)
		return;
	context = stock_context_of(stock, job->entity ? job->entity : (uint32_t)job->key.ctx);
	if (job->name->per_entity) {
		job->ring = stock_ring_of_entity(stock, job->name, context, device);
	} else if (STOCK_HAS(stock, ID)) {
		job->ring = ring_by_id(stock, job->name, context->ring, STOCK_VALUE(stock, ID));
		if (job->ring)
			count_id(stock, job->ring, STOCK_VALUE(stock, ID));
	} else {
		job->ring = stock_ring_of(stock, job->name, device);
	}
	if (STOCK_HAS(stock, ID))
		stock_index(stock, job, STOCK_BY_ID, job->name->id, STOCK_VALUE(stock, ID));
	context->ring = job->ring;
	if (job->keyed && job->entity)
		note_context(stock, job);
}

void stock_arm(struct grtrace_stock *stock, struct stock_key key)
{
	struct stock_thread *thread = stock_thread(stock);

	if (thread->nr_armed == STOCK_GANG)
		memmove(thread->armed, thread->armed + 1, --thread->nr_armed * sizeof(key));
	thread->armed[thread->nr_armed++] = key;
}

/* The latest job that this thread made ready for the ring, and has not queued. */
static struct stock_job *take_armed(struct grtrace_stock *stock, const struct stock_name *name)
{
	struct stock_thread *thread = stock_thread(stock);

	for (int i = thread->nr_armed - 1; name && i >= 0; i--) {
		struct stock_job *job = stock_find_key(stock, thread->armed[i]);

		if (!job || stock_is_in(job, STOCK_BY_POINTER) || job->held ||
		    (job->name != name && !name->is_address) ||
		    (stock_is_in(job, STOCK_BY_ID) &&
		     job->links[STOCK_BY_ID].low != STOCK_VALUE(stock, ID)))
			continue;
		thread->nr_armed -= i == thread->nr_armed - 1;
		return job;
	}
	return NULL;
}

static struct stock_job *old_job(struct grtrace_stock *stock, struct stock_name *name)
{
	uint64_t pointer = STOCK_VALUE(stock, POINTER), id = STOCK_VALUE(stock, ID);
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, pointer, 0);
	uint64_t entity = STOCK_VALUE(stock, ENTITY) | UINT64_C(1) << 63;

	if (job && job->entity == entity && job->links[STOCK_BY_ID].low == id)
		return job;
	/* The address has been used again, so that job is gone, whatever we saw of it. */
	if (job)
		stock_unindex(job, STOCK_BY_POINTER);
	if (stock->record->kind == GRTRACE_STOCK_QUEUE)
		job = take_armed(stock, name);
	else
		job = name ? stock_find(stock, STOCK_BY_ID, name->id, id) : NULL;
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
		stock_job_make_key(stock, job, entity + (name ? (uint64_t)name->id << 48 : 0), id);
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
	/* amdgpu's event, a moment ago, gives way to the one that our modules use. */
	job->armed_only = stock_saw(job, GRTRACE_SUBMIT) && !stock_saw(job, GRTRACE_COMMIT);
	stock_submit(stock, job);
}

void stock_on_run(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);
	struct stock_thread *thread = stock_thread(stock);

	thread->ran = STOCK_HAS(stock, POINTER) ? STOCK_VALUE(stock, POINTER) : 0;
	thread->done = 0;
	thread->has_run = true;
	thread->after_hardware = false;
	if (job)
		stock_commit(stock, job);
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

void stock_on_done(struct grtrace_stock *stock)
{
	struct stock_job *job =
		STOCK_HAS(stock, POINTER) ?
			old_done(stock) :
			stock_job_of(stock, stock_record_key(stock), STOCK_SCHEDULER);
	const struct stock_context *context;

	if (!job)
		return;
	if (!job->ring && job->keyed) {
		context = stock_context_find(stock, (uint32_t)job->key.ctx);
		job->ring = context && context->ring ? context->ring :
						       stock_ring_of(stock, job->name, NULL);
	}
	if (!job->ring && !stock_saw(job, GRTRACE_END))
		stock_thread(stock)->stray_before_ns = stock->stray_ns;
	stock_end(stock, job, stock->now_ns);
}

void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key)
{
	struct stock_job *other = stock_find_key(stock, key);

	if (other) {
		/* It was made for the fences' events, when the queue event was missing. */
		if (!stock_saw(job, GRTRACE_SUBMIT) && stock_saw(other, GRTRACE_SUBMIT)) {
			job->at_ns[GRTRACE_SUBMIT] = other->at_ns[GRTRACE_SUBMIT];
			job->pid = other->pid;
			job->tid = other->tid;
			job->is_process = other->is_process;
			memcpy(job->comm, other->comm, sizeof(job->comm));
		}
		job->native |= other->native;
		stock_job_drop(stock, other);
	}
	if (stock->nr_waiting && job->made_up && stock_saw(job, GRTRACE_END))
		stock_wait_release(stock, job->key, true);
	stock_job_set_key(stock, job, key);
	if (job->ring)
		note_context(stock, job);
}

void stock_on_amdgpu_cs(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);

	if (!job)
		return;
	stock_submit(stock, job);
	stock_arm(stock, job->key);
}

void stock_on_amdgpu_run(struct grtrace_stock *stock)
{
	const struct stock_name *name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, stock_thread(stock)->ran, 0);

	if (STOCK_HAS(stock, ID)) {
		if (!job || job->links[STOCK_BY_ID].low != STOCK_VALUE(stock, ID))
			job = name ? stock_find(stock, STOCK_BY_ID, name->id,
						STOCK_VALUE(stock, ID)) :
				     NULL;
		if (job && !job->keyed && !job->held)
			stock_identify(stock, job, stock_record_key(stock));
	}
	stock_thread(stock)->has_run = true;
	job = job_of_record(stock);
	if (job)
		stock_commit(stock, job);
}
