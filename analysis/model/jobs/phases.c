// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/jobs/phases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

/* Facts about the entire trace. */
struct survey {
	const struct grtrace_trace *trace;
	const struct grtrace_waits *waits;
	/* Stock events are enabled one by one, so a step may be missing from every job. */
	bool has_step[GRTRACE_NR_STEPS];
	bool has_waits;
	/* The devices whose adapter cannot see waits for fences, as their completions show. */
	const char **blind_devices;
	size_t nr_blind_devices;
};

static int by_key(const void *left, const void *right)
{
	const struct grtrace_job_phases *a = grtrace_phases_at(left), *b = grtrace_phases_at(right);

	return grtrace_job_compare_fences(a->job, b->job) ?:
							    GRTRACE_COMPARE(a->from_ns, b->from_ns);
}

static int by_owner(const void *left, const void *right)
{
	const struct grtrace_job *a = grtrace_phases_at(left)->job,
				 *b = grtrace_phases_at(right)->job;

	return a->pid != b->pid ? GRTRACE_COMPARE(a->pid, b->pid) : strcmp(a->comm, b->comm);
}

struct grtrace_job_phases **grtrace_phase_list_sort(const struct grtrace_phase_list *phase_list,
						    int (*compare)(const void *, const void *))
{
	struct grtrace_job_phases **order =
		calloc(phase_list->nr_jobs + 1, sizeof(struct grtrace_job_phases *));
	bool is_sorted = true;

	if (!order) {
		grtrace_fail_memory();
		return NULL;
	}
	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		order[i] = &phase_list->jobs[i];
		is_sorted = is_sorted && (!i || compare(&order[i - 1], &order[i]) <= 0);
	}
	if (!is_sorted)
		qsort(order, phase_list->nr_jobs, sizeof(struct grtrace_job_phases *), compare);
	return order;
}

/* The time in which nothing is missing, on the trace's clock. It may be empty. */
static struct grtrace_interval loss_free_time(const struct grtrace_quality *quality,
					      const struct grtrace_waits *waits)
{
	const struct grtrace_stock_findings *stock = &quality->stock;

	if (grtrace_quality_hides_steps(quality) || grtrace_thinning_hides_jobs(&quality->thinning))
		return GRTRACE_NO_INTERVAL;
	if (!grtrace_quality_lost(quality) && !stock->ragged && !stock->holed_jobs)
		return GRTRACE_ALL_TIME;
	if (waits->nr_ends > 1 || quality->foreign_clock)
		return GRTRACE_NO_INTERVAL;
	if (stock->jobs && stock->ragged)
		return (struct grtrace_interval){ stock->loss_free_from_ns,
						  stock->loss_free_to_ns };
	if (stock->jobs || !waits->settled_ns)
		return GRTRACE_NO_INTERVAL;
	return (struct grtrace_interval){ waits->settled_ns, INT64_MAX };
}

static bool holds(struct grtrace_interval time, const struct grtrace_job_phases *phases)
{
	return (__int128)phases->from_ns + phases->job->clock_offset_ns >= time.from_ns &&
	       (__int128)phases->to_ns + phases->job->clock_offset_ns <= time.to_ns;
}

/* The end of the input that has the job's last step. */
static int64_t horizon_ns(const struct survey *survey, const struct grtrace_job *job)
{
	int64_t last_ns = grtrace_job_last_ns(job);
	__int128 best_ns = GRTRACE_TIME_MAX;

	for (size_t i = 0; !survey->trace->quality.foreign_clock && i < survey->waits->nr_ends;
	     i++) {
		__int128 end_ns = (__int128)survey->waits->ends_ns[i] - job->clock_offset_ns;

		if (end_ns >= last_ns)
			best_ns = MIN(best_ns, end_ns);
	}
	return best_ns < GRTRACE_TIME_MAX ? (int64_t)best_ns : last_ns;
}

/* Whether the time from @step to @next, with no step seen between, was all in @step's phase. */
static bool is_one_phase(const struct grtrace_job *job, int step, int next)
{
	if (next == step + 1)
		return true;
	/* A killed job never left the scheduler, and a cancelled job never started. */
	return grtrace_job_saw(job, GRTRACE_COMPLETE) && job->status &&
	       (step == GRTRACE_COMMIT || (step == GRTRACE_SUBMIT && next == GRTRACE_COMPLETE));
}

static void find_phases(struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;

	for (int step = 0; step < GRTRACE_NR_PHASES; step++) {
		int next = step + 1;

		while (next < GRTRACE_NR_STEPS && !grtrace_job_saw(job, next))
			next++;
		phases->until_ns[step] = GRTRACE_UNKNOWN;
		if (!grtrace_job_saw(job, step))
			continue;
		/* Stock events tell a start only with the end. */
		if (next == GRTRACE_NR_STEPS && phases->stuck &&
		    !(job->from_stock && step == GRTRACE_COMMIT))
			phases->until_ns[step] = phases->to_ns;
		else if (next < GRTRACE_NR_STEPS && is_one_phase(job, step, next))
			phases->until_ns[step] = job->at_ns[next];
	}
}

static bool is_blind(const struct survey *survey, const struct grtrace_job *job)
{
	for (size_t i = 0; job->ring && i < survey->nr_blind_devices; i++) {
		if (!strcmp(survey->blind_devices[i], job->ring->device))
			return true;
	}
	return false;
}

static int find_blind_devices(struct survey *survey)
{
	int err = 0;

	for (size_t i = 0; !err && i < survey->trace->nr_jobs; i++) {
		const struct grtrace_job *job = survey->trace->jobs[i];

		if (job->ring && grtrace_job_misses_waits(job) && !is_blind(survey, job))
			err = grtrace_array_push(survey->blind_devices, survey->nr_blind_devices,
						 job->ring->device);
	}
	return err;
}

static void find_waits(const struct survey *survey, struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	int64_t left_ns = grtrace_job_first_ns(job, GRTRACE_COMMIT), sum_ns = 0;
	bool lacks_end = false;

	phases->nr_waits = grtrace_waits_of(survey->waits, job, job->at_ns[GRTRACE_SUBMIT],
					    left_ns == GRTRACE_UNKNOWN ? phases->to_ns : left_ns,
					    &phases->waits);
	for (size_t i = 0; i < phases->nr_waits; i++) {
		if (phases->waits[i].to_ns != GRTRACE_UNKNOWN)
			sum_ns += phases->waits[i].to_ns - phases->waits[i].from_ns;
		else
			lacks_end |= left_ns != GRTRACE_UNKNOWN || i + 1 < phases->nr_waits;
	}
	/* A native completion has the kernel's sum of the waits, which shows if one is missing. */
	if (grtrace_job_saw(job, GRTRACE_COMPLETE))
		phases->all_waits = sum_ns == job->gpu_wait_ns &&
				    (phases->loss_free || !job->from_stock);
	else
		phases->all_waits = phases->loss_free && survey->has_waits &&
				    !is_blind(survey, job) &&
				    grtrace_job_saw(job, GRTRACE_SUBMIT) && !lacks_end;
}

/* A context's jobs run in order, so a job that a later one has passed lost an event. */
static void describe(struct grtrace_phase_list *phase_list, const struct survey *survey)
{
	int furthest = GRTRACE_SUBMIT;

	for (size_t i = phase_list->nr_jobs; i--;) {
		struct grtrace_job_phases *phases = phase_list->by_key[i];
		int step = grtrace_job_last_step(phases->job);

		if (i + 1 < phase_list->nr_jobs &&
		    phase_list->by_key[i + 1]->job->ctx != phases->job->ctx)
			furthest = GRTRACE_SUBMIT;
		phases->stuck = phases->loss_free && step < GRTRACE_COMPLETE && furthest <= step &&
				survey->has_step[step + 1];
		find_phases(phases);
		find_waits(survey, phases);
		if (!phases->stuck)
			phases->to_ns = grtrace_job_last_ns(phases->job);
		furthest = MAX(furthest, step);
	}
}

static int number_owners(struct grtrace_phase_list *phase_list)
{
	struct grtrace_job_phases **order = grtrace_phase_list_sort(phase_list, by_owner);

	if (!order)
		return -ENOMEM;
	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		phase_list->nr_owners += !i || by_owner(&order[i - 1], &order[i]);
		order[i]->owner = phase_list->nr_owners - 1;
	}
	free(order);
	return 0;
}

int grtrace_phase_list_make(struct grtrace_phase_list *phase_list,
			    const struct grtrace_trace *trace, const struct grtrace_waits *waits)
{
	struct survey survey = { .trace = trace, .waits = waits };
	struct grtrace_interval loss_free = loss_free_time(&trace->quality, waits);
	int err;

	*phase_list = (struct grtrace_phase_list){ .jobs = calloc(trace->nr_jobs + 1,
								  sizeof(*phase_list->jobs)),
						   .loss_free = loss_free.from_ns == INT64_MIN,
						   .thinning = trace->quality.thinning.ways };
	if (!phase_list->jobs)
		return grtrace_fail_memory();
	for (size_t i = 0; i < trace->nr_jobs; i++) {
		struct grtrace_job_phases *phases = &phase_list->jobs[phase_list->nr_jobs++];
		const struct grtrace_job *job = trace->jobs[i];

		phases->job = job;
		phases->from_ns = grtrace_job_first_ns(job, GRTRACE_SUBMIT);
		phases->to_ns = grtrace_job_saw(job, GRTRACE_COMPLETE) ?
					job->at_ns[GRTRACE_COMPLETE] :
					horizon_ns(&survey, job);
		/* A completion also describes steps from before the recording began. */
		phases->loss_free = holds(loss_free, phases) &&
				    phases->from_ns >= MAX(trace->quality.flights_from_ns,
							   trace->quality.traces_from_ns);
		for (int step = 0; step < GRTRACE_NR_STEPS; step++)
			survey.has_step[step] |= !job->from_stock || grtrace_job_saw(job, step);
		survey.has_waits |= !job->from_stock || job->gpu_wait_ns != GRTRACE_UNKNOWN;
	}
	phase_list->by_key = grtrace_phase_list_sort(phase_list, by_key);
	if (!phase_list->by_key)
		return -ENOMEM;
	err = find_blind_devices(&survey);
	if (!err)
		describe(phase_list, &survey);
	free(survey.blind_devices);
	return err ? err : number_owners(phase_list);
}

/* The index of the first job that comes after that key and time. */
static size_t index_after(const struct grtrace_phase_list *phase_list, uint64_t ctx, uint64_t seqno,
			  int64_t time_ns)
{
	const struct grtrace_job job = { .ctx = ctx, .seqno = seqno };
	const struct grtrace_job_phases phases = { .job = &job, .from_ns = time_ns },
					*bound = &phases;

	return grtrace_array_bound(phase_list->nr_jobs, i,
				   by_key(&phase_list->by_key[i], &bound) <= 0);
}

/* A key can be reused, so this finds the latest job that had begun by @time_ns. */
static const struct grtrace_job_phases *find(const struct grtrace_phase_list *phase_list,
					     uint64_t ctx, uint64_t seqno, int64_t time_ns)
{
	size_t after = index_after(phase_list, ctx, seqno, time_ns);
	const struct grtrace_job_phases *phases = after ? phase_list->by_key[after - 1] : NULL;

	return phases && phases->job->ctx == ctx && phases->job->seqno == seqno ? phases : NULL;
}

/* A job has a scheduled and a finished fence. The former's context is one below the latter's. */
static const struct grtrace_job_phases *find_scheduled(const struct grtrace_phase_list *phase_list,
						       const struct grtrace_wait *wait,
						       int64_t to_ns)
{
	const struct grtrace_job_phases *phases =
		find(phase_list, wait->fence_ctx + 1, wait->fence_seqno, to_ns);
	size_t after = index_after(phase_list, wait->fence_ctx, UINT64_MAX, INT64_MAX);

	if (!phases || (after && phase_list->by_key[after - 1]->job->ctx == wait->fence_ctx) ||
	    phases->to_ns < wait->from_ns)
		return NULL;
	if (wait->to_ns != GRTRACE_UNKNOWN && phases->job->at_ns[GRTRACE_COMMIT] > to_ns)
		return NULL;
	return phases;
}

static bool runs_after(const struct grtrace_job_phases *phases, int64_t time_ns)
{
	return (grtrace_job_saw(phases->job, GRTRACE_END) ? phases->job->at_ns[GRTRACE_END] :
							    phases->to_ns) > time_ns;
}

bool grtrace_phase_list_dependency(const struct grtrace_phase_list *phase_list,
				   const struct grtrace_job_phases *phases, size_t which,
				   struct grtrace_dependency *dependency)
{
	const struct grtrace_wait *wait = &phases->waits[which];
	/* A compute job waits on its stream, and any other job in the scheduler. */
	int64_t left_ns = grtrace_job_first_ns(phases->job,
					       phases->job->kind ? GRTRACE_START : GRTRACE_COMMIT);
	int64_t to_ns = wait->to_ns;
	/* The wait ended by itself, and not through the trace's end or the job's death. */
	bool released = to_ns != GRTRACE_UNKNOWN &&
			(grtrace_job_saw(phases->job, GRTRACE_COMMIT) || !phases->job->status);
	const struct grtrace_job_phases *on;
	int64_t on_ring_ns;

	if (to_ns == GRTRACE_UNKNOWN && left_ns == GRTRACE_UNKNOWN && which + 1 == phases->nr_waits)
		to_ns = phases->until_ns[GRTRACE_SUBMIT];
	if (to_ns == GRTRACE_UNKNOWN)
		return false;
	if (left_ns != GRTRACE_UNKNOWN)
		to_ns = MIN(to_ns, left_ns);
	on = find(phase_list, wait->fence_ctx, wait->fence_seqno, to_ns);
	if (!on)
		on = find_scheduled(phase_list, wait, to_ns);
	*dependency = (struct grtrace_dependency){ wait->from_ns, to_ns, on, to_ns };
	if (!on)
		return true;
	if (grtrace_job_saw(on->job, GRTRACE_COMPLETE) && on->to_ns <= to_ns)
		dependency->met_ns = on->to_ns;
	/* On one ring the scheduler waits only for the commit, whichever fence is named. */
	on_ring_ns = grtrace_job_first_ns(on->job, GRTRACE_COMMIT);
	if (on_ring_ns != GRTRACE_UNKNOWN &&
	    (on->job->ctx != wait->fence_ctx || (released && runs_after(on, to_ns))))
		dependency->met_ns = MIN(on_ring_ns, to_ns);
	return true;
}

void grtrace_phase_list_free(struct grtrace_phase_list *phase_list)
{
	free(phase_list->jobs);
	free(phase_list->by_key);
}
