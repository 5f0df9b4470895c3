// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/batch.h"

static bool has_start(const struct grtrace_stock *stock, const struct stock_job *job)
{
	return stock_saw(job, GRTRACE_START) && !job->passed && !stock_start_is_rough(stock, job);
}

/* Whether @job was on its ring when @last ended, and ended just after it. */
static bool ends_with(const struct stock_job *job, const struct stock_job *last)
{
	return last && job->at_ns[GRTRACE_COMMIT] < last->at_ns[GRTRACE_END] &&
	       job->at_ns[GRTRACE_END] - last->at_ns[GRTRACE_END] <= STOCK_SAME_INTERRUPT_NS;
}

void stock_batch_check(struct grtrace_stock *stock, struct stock_job *job, bool first)
{
	struct stock_job *before = stock_deref(stock->last_ended), *last;
	struct stock_ring *ring = job->ring;

	stock->last_ended = stock_ref_to(job);
	/* With no proven ring, the job may have been on any ring. */
	if ((!ring || ring->proven) && !job->ended_in_run && job->on_ring != 1 && stock->has_gaps &&
	    ends_with(job, before))
		before->hides_batch = true;
	if (!ring)
		return;
	last = stock_deref(ring->last_job);
	if (has_start(stock, job) && job->at_ns[GRTRACE_START] == ring->last_end_ns &&
	    job->at_ns[GRTRACE_COMMIT] < ring->last_end_ns) {
		/* A job that ended inside run_job() had its done event later than its interrupt. */
		job->batched = job->ended_in_run ?
				       ring->same_interrupt :
				       (ring->same_interrupt && job->follows_last) ||
					       job->at_ns[GRTRACE_END] - ring->last_end_ns <
						       STOCK_SAME_INTERRUPT_NS;
		stock->has_batches |= job->batched && job->follows_last;
		job->hides_batch |= last && last->ends_batch && !has_start(stock, last);
	}
	job->ends_batch = !job->ended_in_run && ends_with(job, last);
	if (!last || job->ended_in_run)
		return;
	stock->has_batches |= job->ends_batch && first && (ring->pool || !ring->mixed);
	last->hides_batch |= job->ends_batch && !has_start(stock, job);
	last->before_gap |= !job->follows_last &&
			    (!first || job->has_signal || !stock_saw(job, GRTRACE_START));
}

bool stock_batch_is_hidden(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_ring *ring = job->ring;
	bool before_gap = job->before_gap;

	/* A batched job's time is a lower bound in any case, and it marks the job ahead. */
	if (job->batched)
		return false;
	/* No later job has ended, but a later hardware fence may show that an end is missing. */
	if (ring && stock_deref(ring->last_job) == job)
		before_gap = ring->signalled != ring->matched || !TAILQ_EMPTY(&ring->committed);
	/* If interrupts end several jobs, the missing end may belong to this job's interrupt. */
	return job->hides_batch || (before_gap && stock->has_batches && stock->has_gaps);
}
