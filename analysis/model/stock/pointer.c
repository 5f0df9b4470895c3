// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/pointer.h"

#include <string.h>

#include "analysis/model/stock/hardware.h"
#include "analysis/model/stock/job_table.h"
#include "analysis/model/stock/wait.h"

/* A second copy of an event, from another instance, comes within this time. */
#define COPY_NS 1000000

void stock_note_entity(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct stock_context *context = stock_context_of(stock, (uint32_t)job->key.ctx);

	context->ring = job->ring;
	/* Missing events can tie a job to a wrong key, but hardly two jobs in a row. */
	if (context->entity_seqno != job->key.seqno)
		context->entity_is_sure = context->entity == job->entity;
	context->entity = job->entity;
	context->entity_seqno = job->key.seqno;
	if (job->by_program)
		stock_context_of(stock, job->entity)->by_program = true;
}

bool stock_may_have_key(struct grtrace_stock *stock, uint64_t entity, struct stock_key key)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)key.ctx);

	return !context || !context->entity_is_sure || !entity || context->entity == entity;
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

	/* The thread has since made one fence of a new pair, and that pair is this job's. */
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

struct stock_job *stock_job_by_pointer(struct grtrace_stock *stock, struct stock_name *name)
{
	uint64_t pointer = STOCK_VALUE(stock, POINTER), id = STOCK_VALUE(stock, ID);
	struct stock_job *job = stock_find(stock, STOCK_BY_POINTER, pointer, 0);
	uint64_t entity = STOCK_VALUE(stock, ENTITY) | STOCK_TAG_ENTITY;

	if (job && job->entity == entity && job->links[STOCK_BY_ID].low == id)
		return job;
	/* The address has been reused, so the earlier job is over even if we saw no end. */
	if (job) {
		stock->has_gaps |= !job->held && STOCK_SAW(stock, DONE);
		stock_unindex(job, STOCK_BY_POINTER);
	}
	if (stock->record->kind == GRTRACE_STOCK_QUEUE)
		job = take_armed(stock, name, entity);
	else
		job = name ? find_announced(stock, name, entity) : NULL;
	if (!job || job->entity || job->held)
		job = stock_job_new(stock, &stock_scheduler_family);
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

/* Whether the job that last had an address can be the one that is now done. */
static bool still_owns(const struct grtrace_stock *stock, const struct stock_job *job)
{
	int64_t seen_ns =
		job->at_ns[stock_saw(job, GRTRACE_COMMIT) ? GRTRACE_COMMIT : GRTRACE_SUBMIT];

	if (job->held)
		return stock_saw(job, GRTRACE_END) &&
		       stock->now_ns - job->at_ns[GRTRACE_END] < COPY_NS;
	/* A gap may hide this job's end, and the next owner's queue and run events. */
	return stock->span.since_ns <= seen_ns || !job->was_passed;
}

struct stock_job *stock_done_by_pointer(struct grtrace_stock *stock)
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
	job = stock_job_new(stock, &stock_scheduler_family);
	if (!job)
		return NULL;
	stock_index(stock, job, STOCK_BY_POINTER, pointer, 0);
	job->key = (struct stock_key){ GRTRACE_STOCK_CTX, job->serial };
	job->made_up = job->had_pointer = true;
	return job;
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

void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key)
{
	struct stock_job *other = stock_find_key(stock, key);

	if (other && other->entity && !other->held) {
		take_key_back(stock, other);
	} else if (other) {
		/* @other was made from the fences' events, because the queue event was missing. */
		stock_job_merge(stock, other, job);
	}
	if (stock->nr_waiting && job->made_up)
		stock_wait_rename(stock, job->key, key);
	stock_job_set_key(stock, job, key);
	if (job->ring)
		stock_note_entity(stock, job);
	if (!job->held)
		stock_follow_entity(stock, job);
}
