// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs are sorted because little can be summed exactly as they complete: the last event of a trace
 * may tell of a job that ran all through it, or change the span that the figures are of.
 */
#include "analysis/model/jobs/job_store.h"

#include <errno.h>
#include <string.h>

#include "analysis/model/jobs/bounds.h"
#include "common/array.h"
#include "common/spill.h"

/* Until the walk, a job's clock_offset_ns holds the index of its input. */
static int keep(struct grtrace_spill *spill, int64_t key, const struct grtrace_job *job,
		int64_t input)
{
	struct grtrace_job *kept = grtrace_spill_add(spill, key, GRTRACE_JOB_PAIRED_SIZE);

	if (!kept)
		return -ENOMEM;
	memcpy(kept, job, GRTRACE_JOB_PAIRED_SIZE);
	kept->clock_offset_ns = input;
	return 0;
}

static void restore(struct grtrace_job *job, const void *record)
{
	memcpy(job, record, GRTRACE_JOB_PAIRED_SIZE);
	job->start_slack_ns = 0;
}

static int keep_by_time(void *data, const struct grtrace_job *job, size_t input)
{
	const struct grtrace_job_store *store = data;

	return keep(store->spill, grtrace_job_first_ns(job, GRTRACE_SUBMIT), job, (int64_t)input);
}

static int by_fence(const void *a, const void *b)
{
	return grtrace_job_compare_fences(a, b);
}

int grtrace_job_store_init(struct grtrace_job_store *store, size_t memory)
{
	int err;

	*store = (struct grtrace_job_store){ .memory = memory };
	err = grtrace_trace_init(&store->trace, keep_by_time, store);
	if (err)
		return err;
	store->spill = grtrace_spill_new(memory, GRTRACE_JOB_PAIRED_SIZE, by_fence);
	return store->spill ? 0 : -ENOMEM;
}

/* The pieces of one job come together, and in the order of time. */
static int keep_by_fence(void *spill, int64_t time_ns, const void *record)
{
	const struct grtrace_job *job = record;

	return keep(spill, (int64_t)(job->ctx ^ INT64_MIN), job, job->clock_offset_ns);
}

struct merging {
	struct grtrace_job_store *store;
	bool holding;
	struct grtrace_job job;
	/* That of its latest piece. */
	int64_t input;
};

static int release(struct merging *merging)
{
	if (!merging->holding)
		return 0;
	grtrace_steps_drop_impossible(merging->job.at_ns);
	return keep_by_time(merging->store, &merging->job, (size_t)merging->job.clock_offset_ns);
}

static int merge_piece(void *data, int64_t key, const void *record)
{
	const struct grtrace_job *piece = record;
	struct merging *merging = data;
	int err = 0;

	if (merging->holding && !grtrace_job_compare_fences(&merging->job, piece) &&
	    grtrace_job_is_same(&merging->job, piece, merging->input == piece->clock_offset_ns)) {
		grtrace_job_merge(&merging->job, piece);
	} else {
		err = release(merging);
		restore(&merging->job, piece);
		merging->holding = true;
	}
	merging->input = piece->clock_offset_ns;
	return err;
}

static int merge_pieces(struct grtrace_job_store *store)
{
	struct grtrace_spill *pieces =
		grtrace_spill_new(store->memory, GRTRACE_JOB_PAIRED_SIZE, by_fence);
	struct merging merging = { .store = store };
	int err = pieces ? grtrace_spill_walk(store->spill, keep_by_fence, pieces) : -ENOMEM;

	if (!err) {
		grtrace_spill_free(store->spill);
		store->spill = grtrace_spill_new(store->memory, GRTRACE_JOB_PAIRED_SIZE, by_fence);
		err = store->spill ? grtrace_spill_walk(pieces, merge_piece, &merging) : -ENOMEM;
	}
	grtrace_spill_free(pieces);
	store->merged = true;
	return err ? err : release(&merging);
}

struct walk {
	const struct grtrace_trace *trace;
	grtrace_job_fn fn;
	void *data;
};

static int pass_on(void *data, int64_t key, const void *record)
{
	const struct walk *walk = data;
	struct grtrace_job job;

	restore(&job, record);
	grtrace_trace_input_place(&walk->trace->inputs[job.clock_offset_ns], &job);
	return walk->fn(walk->data, &job);
}

static int walk_list(const struct grtrace_trace *trace, grtrace_job_fn fn, void *data)
{
	int err = 0;

	for (size_t i = 0; !err && i < trace->nr_jobs; i++)
		err = fn(data, trace->jobs[i]);
	return err;
}

int grtrace_job_store_walk_times(struct grtrace_job_store *store, grtrace_job_fn fn, void *data)
{
	struct walk walk = { &store->trace, fn, data };
	int err;

	if (!store->spill)
		return walk_list(&store->trace, fn, data);
	err = store->trace.in_pieces && !store->merged ? merge_pieces(store) : 0;
	return err ?: grtrace_spill_walk(store->spill, pass_on, &walk);
}

static int add_to_bounds(void *bounds, const struct grtrace_job *job)
{
	return grtrace_bounds_add(bounds, job);
}

int grtrace_job_store_walk(struct grtrace_job_store *store, grtrace_job_fn fn, void *data)
{
	struct grtrace_bounds *bounds;

	if (!store->spill)
		return walk_list(&store->trace, fn, data);
	bounds = grtrace_bounds_new(store->trace.nr_rings, grtrace_trace_lacks_jobs(&store->trace),
				    fn, data);
	if (!bounds)
		return -ENOMEM;
	return grtrace_bounds_close(bounds,
				    grtrace_job_store_walk_times(store, add_to_bounds, bounds));
}

static int hold(void *data, const struct grtrace_job *job)
{
	struct grtrace_job_store *store = data;

	return grtrace_array_push(store->held, store->trace.nr_jobs, *job);
}

int grtrace_job_store_hold(struct grtrace_job_store *store)
{
	int err = grtrace_job_store_walk(store, hold, store);

	grtrace_spill_free(store->spill);
	store->spill = NULL;
	return err ?: grtrace_trace_list_jobs(&store->trace, store->held);
}

void grtrace_job_store_free(struct grtrace_job_store *store)
{
	free(store->held);
	grtrace_spill_free(store->spill);
	grtrace_trace_free(&store->trace);
}
