// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/excerpt.h"

#include <errno.h>

#include "analysis/model/jobs/bounds.h"
#include "common/array.h"

#define MAX_JOBS 16384
#define MAX_WAIT_STEPS (8 * MAX_JOBS)
/* A prime, as the numbers of contexts rise in even steps. */
#define NR_CONTEXT_SLOTS 509

struct cutting {
	struct grtrace_excerpt *excerpt;
	const struct grtrace_session *session;
	struct grtrace_interval *subjects;
	size_t nr_subjects;
	int64_t margin_ns;
	/* No job that begins later is wanted, and no wait outside the jobs' time. */
	int64_t until_ns;
	struct grtrace_interval time;
	/* Where events were lost, only a job's predecessor shows that it was first in its context. */
	struct predecessor {
		bool held;
		struct grtrace_job job;
	} * predecessors;
	/* It tells which of the streamed jobs shared an engine. NULL if the session holds its jobs.
	 */
	struct grtrace_bounds *bounds;
};

/* A job with no completion may hold its ring until the trace ends, unless its events were lost. */
static bool may_be_stuck(const struct grtrace_session *session, const struct grtrace_job *job)
{
	return !grtrace_job_saw(job, GRTRACE_COMPLETE) && !job->before_loss_free &&
	       !grtrace_quality_hides_steps(&session->trace->quality) &&
	       (__int128)grtrace_job_last_ns(job) + job->clock_offset_ns >=
		       session->waits.settled_ns;
}

static bool is_near(const struct cutting *cutting, struct grtrace_interval time, int64_t margin_ns)
{
	for (size_t i = 0; i < cutting->nr_subjects; i++) {
		if (time.from_ns - margin_ns <= cutting->subjects[i].to_ns &&
		    time.to_ns >= cutting->subjects[i].from_ns - margin_ns)
			return true;
	}
	return false;
}

/* The jobs in the margin only tell of their neighbours. */
static bool is_in_flight_with_subject(const void *cutting, const struct grtrace_job_phases *phases)
{
	return is_near(
		cutting,
		(struct grtrace_interval){ phases->job->at_ns[GRTRACE_SUBMIT], phases->to_ns }, 0);
}

static int keep_job(void *data, const struct grtrace_job *job)
{
	struct cutting *cutting = data;
	struct grtrace_excerpt *excerpt = cutting->excerpt;

	if (excerpt->trace.nr_jobs == MAX_JOBS)
		return -E2BIG;
	grtrace_interval_widen(&cutting->time, grtrace_job_first_ns(job, GRTRACE_SUBMIT));
	grtrace_interval_widen(&cutting->time, grtrace_job_saw(job, GRTRACE_COMPLETE) ?
						       job->at_ns[GRTRACE_COMPLETE] :
						       INT64_MAX);
	return grtrace_array_push(excerpt->jobs, excerpt->trace.nr_jobs, *job);
}

static int cut_job(void *data, const struct grtrace_job *shown)
{
	struct cutting *cutting = data;
	struct predecessor *before = &cutting->predecessors[shown->ctx % NR_CONTEXT_SLOTS];
	int64_t from_ns = grtrace_job_first_ns(shown, GRTRACE_SUBMIT);
	struct grtrace_job job = *shown;
	struct grtrace_interval time = { from_ns, INT64_MAX };
	int err = 0;

	if (from_ns - cutting->margin_ns > cutting->until_ns)
		return -ECANCELED;
	if (job.kind)
		return 0;
	/* Phases are made from the trace's own times, not from relative ones. */
	if (!cutting->bounds)
		job.clock_offset_ns += cutting->session->selection.origin_ns;
	if (!may_be_stuck(cutting->session, &job))
		time.to_ns = grtrace_job_last_ns(&job);
	if (!is_near(cutting, time, cutting->margin_ns)) {
		if (grtrace_job_saw(&job, GRTRACE_COMMIT))
			*before = (struct predecessor){ true, job };
		return 0;
	}
	if (before->held && before->job.ctx == job.ctx) {
		before->held = false;
		err = keep_job(cutting, &before->job);
	}
	if (err)
		return err;
	return cutting->bounds ? grtrace_bounds_add(cutting->bounds, &job) :
				 keep_job(cutting, &job);
}

static int cut_jobs(struct cutting *cutting, struct grtrace_job_store *store)
{
	int err;

	if (!(cutting->session->loaded & GRTRACE_LOAD_PHASES)) {
		cutting->bounds = grtrace_bounds_new(store->trace.nr_rings,
						     grtrace_trace_lacks_jobs(&store->trace),
						     keep_job, cutting);
		if (!cutting->bounds)
			return -ENOMEM;
	}
	err = grtrace_job_store_walk_times(store, cut_job, cutting);
	err = err == -ECANCELED ? 0 : err;
	return cutting->bounds ? grtrace_bounds_close(cutting->bounds, err) : err;
}

static int by_fence(const void *a, const void *b)
{
	return grtrace_job_compare_fences(a, b);
}

static int cut_wait(void *data, int64_t time_ns, const void *record)
{
	const struct grtrace_logged_wait *logged = record;
	const struct cutting *cutting = data;
	struct grtrace_excerpt *excerpt = cutting->excerpt;
	struct grtrace_job key;

	if (time_ns > cutting->time.to_ns)
		return -ECANCELED;
	if (time_ns < cutting->time.from_ns || logged->kind > GRTRACE_LOGGED_EXIT)
		return 0;
	key = (struct grtrace_job){ .ctx = logged->ctx, .seqno = logged->seqno };
	if (!bsearch(&key, excerpt->jobs, excerpt->trace.nr_jobs, sizeof(key), by_fence))
		return 0;
	if (excerpt->waits->nr_steps == MAX_WAIT_STEPS)
		return -E2BIG;
	return grtrace_waits_add_step(excerpt->waits, time_ns, logged);
}

static int cut_waits(struct cutting *cutting)
{
	const struct grtrace_waits *all = &cutting->session->waits;
	struct grtrace_waits *waits = calloc(1, sizeof(*waits));
	int err;

	if (!waits)
		return grtrace_fail_memory();
	cutting->excerpt->waits = waits;
	waits->settled_ns = all->settled_ns;
	err = all->log.spill ? grtrace_spill_walk(all->log.spill, cut_wait, cutting) : 0;
	err = err == -ECANCELED ? 0 : err;
	for (size_t i = 0; !err && i < all->nr_ends; i++)
		err = grtrace_array_push(waits->ends_ns, waits->nr_ends, all->ends_ns[i]);
	return err ?: grtrace_waits_finish(waits);
}

static int list_jobs(struct grtrace_excerpt *excerpt)
{
	struct grtrace_trace *trace = &excerpt->trace;

	grtrace_array_sort(excerpt->jobs, trace->nr_jobs, by_fence);
	return grtrace_trace_list_jobs(trace, excerpt->jobs);
}

static int cut(struct grtrace_excerpt *excerpt, struct grtrace_session *session,
	       const struct grtrace_job *const *subjects, size_t nr_subjects, int64_t margin_ns)
{
	struct cutting cutting = {
		.excerpt = excerpt,
		.session = session,
		.subjects = calloc(nr_subjects + 1, sizeof(struct grtrace_interval)),
		.nr_subjects = nr_subjects,
		.margin_ns = margin_ns,
		.time = GRTRACE_NO_INTERVAL,
		.predecessors = calloc(NR_CONTEXT_SLOTS, sizeof(struct predecessor)),
	};
	int err = cutting.predecessors && cutting.subjects ? 0 : -ENOMEM;

	if (err)
		grtrace_fail_memory();
	for (size_t i = 0; !err && i < nr_subjects; i++) {
		cutting.subjects[i] = (struct grtrace_interval){
			grtrace_job_first_ns(subjects[i], GRTRACE_SUBMIT),
			subjects[i]->at_ns[GRTRACE_COMPLETE]
		};
		cutting.until_ns = MAX(cutting.until_ns, cutting.subjects[i].to_ns);
	}
	excerpt->trace.quality = session->trace->quality;
	err = err ?: cut_jobs(&cutting, &session->store);
	free(cutting.predecessors);
	err = err ?: list_jobs(excerpt);
	err = err ?: cut_waits(&cutting);
	err = err ?: grtrace_phase_list_make(&excerpt->phase_list, &excerpt->trace, excerpt->waits);
	if (!err)
		err = grtrace_causes_of_rings(&excerpt->causes, &excerpt->phase_list,
					      is_in_flight_with_subject, &cutting);
	free(cutting.subjects);
	return err;
}

int grtrace_excerpt_make(struct grtrace_excerpt *excerpt, struct grtrace_session *session,
			 const struct grtrace_job *const *subjects, size_t nr_subjects,
			 int64_t margin_ns)
{
	int err = cut(excerpt, session, subjects, nr_subjects, margin_ns);

	if (err != -E2BIG)
		return err;
	grtrace_excerpt_free(excerpt);
	return cut(excerpt, session, subjects, nr_subjects, 0);
}

void grtrace_excerpt_free(struct grtrace_excerpt *excerpt)
{
	grtrace_causes_free(&excerpt->causes);
	grtrace_phase_list_free(&excerpt->phase_list);
	if (excerpt->waits)
		grtrace_waits_free(excerpt->waits);
	free(excerpt->waits);
	free(excerpt->trace.jobs);
	free(excerpt->jobs);
	*excerpt = (struct grtrace_excerpt){ 0 };
}
