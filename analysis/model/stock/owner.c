// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/owner.h"

#include <string.h>

#include "analysis/model/stock/job_table.h"
#include "grtrace_kernel_jobs.h"

static void give_to_kernel(struct stock_job *job, const char *name)
{
	job->by_kernel = job->is_process = true;
	job->pid = GRTRACE_KERNEL_PID;
	strncpy(job->comm, name, sizeof(job->comm) - 1);
}

void stock_owner_from_client(struct grtrace_stock *stock, struct stock_job *job)
{
	const char *name;

	if (!STOCK_HAS(stock, CLIENT))
		return;
	name = grtrace_kernel_job_owner(STOCK_VALUE(stock, CLIENT));
	if (name)
		give_to_kernel(job, name);
	else
		job->by_program |= STOCK_VALUE(stock, CLIENT) != 0;
}

void stock_owner_from_ioctl(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_name *name = job->name;

	job->by_program = true;
	stock_context_of(stock, (uint32_t)job->key.ctx)->by_program = true;
	if (!name)
		return;
	if (!name->has_ioctls)
		name->first_ioctl_id = STOCK_HAS(stock, ID) ? STOCK_VALUE(stock, ID) : UINT64_MAX;
	name->has_ioctls = true;
}

static bool entity_has_ioctls(struct grtrace_stock *stock, uint64_t tag)
{
	const struct stock_context *context = stock_context_find(stock, tag);

	return context && context->by_program;
}

/* Whether the trace would have the job's amdgpu_cs_ioctl, if there had been one. */
static bool was_submitted_in_trace(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_ring *pool = stock_pool_of(job);

	/* The job's own ioctl may lie in a gap, but that of the entity's next job would not. */
	if (job->queued)
		return job->at_ns[GRTRACE_SUBMIT] > stock->span.since_ns ||
		       (!stock->span.losses && stock_has_later_end(stock, job));
	/* A scheduler's ids follow the order of submission. */
	return job->has_id && job->name->has_ioctls && !pool->mixed && pool->nr_proven <= 1 &&
	       !stock->span.losses && job->links[STOCK_BY_ID].low > job->name->first_ioctl_id;
}

void stock_owner_settle(struct grtrace_stock *stock, struct stock_job *job)
{
	const struct stock_ring *pool = stock_pool_of(job);

	if (!STOCK_SAW(stock, AMDGPU_CS) || job->by_program || job->by_kernel || !pool ||
	    !job->name)
		return;
	if (!job->by_amdgpu && !pool->is_amdgpu && !job->name->has_ioctls)
		return;
	/* An entity belongs to a program or to the kernel, so here only the ioctl is missing. */
	if (entity_has_ioctls(stock, job->keyed ? (uint32_t)job->key.ctx : job->entity))
		return;
	if (was_submitted_in_trace(stock, job))
		give_to_kernel(job, GRTRACE_KERNEL_OTHER);
}
