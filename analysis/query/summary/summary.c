// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/summary.h"

#include <sys/param.h>

#include "analysis/model/jobs/bounds.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"

struct group_key {
	/* The address of the ring or the name, or the pid. */
	int64_t id;
	char comm[GRTRACE_COMM_LEN];
};

struct group_node {
	struct grtrace_group group;
	struct group_key key;
	UT_hash_handle hh;
};

struct making {
	struct grtrace_summary *summary;
	struct group_node *nodes[GRTRACE_NR_SCOPES];
};

const char *const grtrace_scope_names[] = { "ring", "process", "name", NULL };

int64_t grtrace_utilisation(int64_t busy_ns, int64_t span_ns)
{
	if (busy_ns == GRTRACE_UNKNOWN || span_ns <= 0)
		return GRTRACE_UNKNOWN;
	return (int64_t)(((__int128)busy_ns * 10000 + span_ns / 2) / span_ns);
}

int64_t grtrace_group_mean_depth(const struct grtrace_group *group, double queued_ns,
				 int64_t span_ns)
{
	if (!group->entered || !group->left || span_ns <= 0)
		return GRTRACE_UNKNOWN;
	return (int64_t)(queued_ns * 200 / (double)span_ns + 1) / 2;
}

int64_t grtrace_group_statistic(const struct grtrace_group *group, enum grtrace_duration duration,
				enum grtrace_statistic statistic)
{
	unsigned int thinning = group->summary->thinning;

	if ((thinning & GRTRACE_THIN_SUMS && statistic == GRTRACE_SUM) ||
	    (thinning & GRTRACE_THIN_SPREAD &&
	     (statistic != GRTRACE_MAX || duration != GRTRACE_LATENCY)))
		return GRTRACE_UNKNOWN;
	return grtrace_distribution_get(&group->durations[duration].values, statistic);
}

enum grtrace_bound grtrace_group_bound(const struct grtrace_group *group,
				       enum grtrace_duration duration,
				       enum grtrace_statistic statistic)
{
	const struct grtrace_summary *summary = group->summary;
	/* A latency threshold keeps the slowest job. */
	bool has_slowest = (summary->thinning & GRTRACE_THIN_JOBS) == GRTRACE_THIN_LATENCY;
	bool lacks_jobs = summary->jobs_missing && !(statistic == GRTRACE_MAX && has_slowest);
	/* A job that never finished is in no statistic. */
	bool lacks_hang = group->never_finished &&
			  (duration == GRTRACE_LATENCY || duration == GRTRACE_T_EXEC);

	return grtrace_durations_bound(&group->durations[duration], statistic) |
	       grtrace_bound_of(false, (statistic == GRTRACE_SUM || statistic == GRTRACE_MAX) &&
					       (lacks_jobs || lacks_hang));
}

int grtrace_group_compare(const struct grtrace_group *a, const struct grtrace_group *b)
{
	const struct grtrace_job *x = &a->sample, *y = &b->sample;
	int order;

	if (a->scope == GRTRACE_BY_PROCESS)
		return x->pid != y->pid ? GRTRACE_COMPARE(x->pid, y->pid) :
					  strcmp(x->comm, y->comm);
	if (a->scope == GRTRACE_BY_NAME)
		return x->kind != y->kind || !x->name ? GRTRACE_COMPARE(x->kind, y->kind) :
							strcmp(x->name->text, y->name->text);
	if (!x->ring || !y->ring)
		return GRTRACE_COMPARE(!x->ring, !y->ring);
	order = strverscmp(x->ring->device, y->ring->device);
	return order ? order : strverscmp(x->ring->name, y->ring->name);
}

/* Processes that have no rank, and all other groups, come last. */
static unsigned int rank_of(const struct grtrace_group *group)
{
	return group->scope == GRTRACE_BY_PROCESS && group->sample.kind ?
		       group->sample.ring->process->rank :
		       GRTRACE_UNKNOWN;
}

static int by_place(const void *left, const void *right)
{
	const struct grtrace_group *a = *(struct grtrace_group *const *)left;
	const struct grtrace_group *b = *(struct grtrace_group *const *)right;
	int order = GRTRACE_COMPARE(
		grtrace_distribution_get(&b->durations[GRTRACE_T_EXEC].values, GRTRACE_SUM),
		grtrace_distribution_get(&a->durations[GRTRACE_T_EXEC].values, GRTRACE_SUM));

	if (rank_of(a) != rank_of(b))
		return GRTRACE_COMPARE(rank_of(a), rank_of(b));
	return order && a->scope != GRTRACE_BY_RING ? order : grtrace_group_compare(a, b);
}

static const struct grtrace_ring *ring_of(const struct grtrace_summary *summary,
					  const struct grtrace_job *job)
{
	return summary->families.nr_folded ? grtrace_families_fold(&summary->families, job->ring) :
					     job->ring;
}

static struct group_node *add_group(struct making *making, enum grtrace_scope scope,
				    const struct group_key *key, const struct grtrace_job *job)
{
	struct grtrace_summary *summary = making->summary;
	struct group_node *node = calloc(1, sizeof(*node));
	struct grtrace_group **slot = node ? grtrace_array_grow(&summary->groups[scope],
								&summary->nr_groups[scope],
								sizeof(struct grtrace_group *)) :
					     NULL;

	if (!slot) {
		free(node);
		return NULL;
	}
	*slot = &node->group;
	node->key = *key;
	node->group.summary = summary;
	node->group.scope = scope;
	node->group.sample = *job;
	if (scope == GRTRACE_BY_RING)
		node->group.sample.ring = ring_of(summary, job);
	node->group.failed = GRTRACE_UNKNOWN;
	node->group.busy_bound = grtrace_bound_of(false, summary->jobs_missing || summary->ragged);
	node->group.depth_bound = node->group.busy_bound;
	if (summary->options & GRTRACE_SUMMARY_BY_COMM)
		node->group.sample.pid = GRTRACE_UNKNOWN;
	if (scope == GRTRACE_BY_RING && grtrace_occupancy_slice(&node->group.occupancy))
		return NULL;
	HASH_ADD(hh, making->nodes[scope], key, sizeof(*key), node);
	return node->hh.tbl ? node : NULL;
}

static struct grtrace_group *find_group(struct making *making, enum grtrace_scope scope,
					const struct grtrace_job *job)
{
	struct group_key key = { (int64_t)(intptr_t)ring_of(making->summary, job), "" };
	struct group_node *node;

	if (scope == GRTRACE_BY_PROCESS) {
		key.id = making->summary->options & GRTRACE_SUMMARY_BY_COMM ? 0 : job->pid;
		memcpy(key.comm, job->comm, strnlen(job->comm, sizeof(key.comm)));
	} else if (scope == GRTRACE_BY_NAME) {
		key.id = (int64_t)(intptr_t)job->name;
	}
	node = grtrace_hash_find(making->nodes[scope], &key, sizeof(key)) ?:
		       add_group(making, scope, &key, job);
	return node ? &node->group : NULL;
}

/*
 * When the job left the queue: its end or completion. A job with neither stays to the end of the
 * trace, provided that the trace would have shown those events.
 */
static int64_t left_queue_ns(const struct grtrace_summary *summary, const struct grtrace_job *job)
{
	const struct grtrace_trace *trace = summary->trace;
	int64_t left_ns = grtrace_job_first_ns(job, GRTRACE_END), last_ns;

	if (left_ns != GRTRACE_UNKNOWN || summary->jobs_missing || job->from_stock ||
	    grtrace_quality_undecoded(&trace->quality) ||
	    trace->quality.errors[GRTRACE_ERROR_ABANDONED])
		return left_ns;
	last_ns = grtrace_job_last_ns(job);
	for (size_t i = 0; i < trace->nr_inputs; i++) {
		if (trace->inputs[i].span.from_ns <= last_ns)
			left_ns = MAX(left_ns, trace->inputs[i].span.to_ns);
	}
	return left_ns;
}

/* A stock job that ran in the measured time, and whose start cannot be placed. */
static bool is_unplaced(const struct grtrace_slicing *slicing, const struct grtrace_job *job)
{
	return job->from_stock && !grtrace_job_saw(job, GRTRACE_START) &&
	       grtrace_job_saw(job, GRTRACE_COMMIT) && slicing->nr_slices &&
	       job->at_ns[GRTRACE_END] > slicing->slices[0].time.from_ns;
}

enum extent { SOME_JOBS, ENTIRE_RING, ENTIRE_DEVICE };

/* How the job's execution makes a bound of the busy time that it is part of. */
static inline enum grtrace_bound busy_bound_of(const struct grtrace_summary *summary,
					       enum extent extent, const struct grtrace_job *job)
{
	enum grtrace_bound exec_bound = job->inexact ? grtrace_job_bound(job, GRTRACE_T_EXEC) :
						       GRTRACE_EXACT;

	if (is_unplaced(&summary->slicing, job) || grtrace_job_missed_end(job))
		return GRTRACE_LOWER;
	if (!exec_bound || extent == SOME_JOBS || summary->selection->nr_terms)
		return exec_bound;
	/* An engine is busy whichever job runs. A queue that shares an engine may not be. */
	if (job->inexact == GRTRACE_INEXACT_SHARED)
		return grtrace_bound_of(extent == ENTIRE_RING && job->ring && job->ring->is_queue,
					false);
	/* Time that one job of a batch lacks is counted for another job of the same ring. */
	return exec_bound & GRTRACE_UPPER;
}

/* A job that failed or never completed is reported as such, and not as a delay. */
static void note_wait(struct grtrace_group *group, const struct grtrace_job *job)
{
	enum grtrace_step step = grtrace_job_saw(job, GRTRACE_START) ? GRTRACE_START :
								       GRTRACE_COMMIT;
	int64_t wait_ns;

	if (job->kind || job->status || !grtrace_job_saw(job, GRTRACE_COMPLETE))
		return;
	/* On a shared engine, a job can also lose time after its start. */
	if (job->inexact & GRTRACE_INEXACT_SHARED)
		step = GRTRACE_COMPLETE;
	wait_ns = job->at_ns[step] - grtrace_job_first_ns(job, GRTRACE_SUBMIT);
	if (wait_ns > group->longest_wait_ns) {
		group->longest_wait_ns = wait_ns;
		group->most_delayed = *job;
	}
}

static int add_to_group(struct grtrace_group *group, const struct grtrace_job *job,
			const struct grtrace_sample *samples, int64_t left_ns)
{
	int err = 0;

	group->jobs++;
	if (group->scope == GRTRACE_BY_PROCESS)
		note_wait(group, job);
	if (grtrace_job_has_status(job))
		group->failed = MAX(group->failed, 0) + (job->status != 0);
	group->unfinished += !grtrace_job_saw(job, GRTRACE_COMPLETE);
	group->entered |= grtrace_job_saw(job, GRTRACE_SUBMIT);
	group->left |= grtrace_job_saw(job, GRTRACE_END) || grtrace_job_saw(job, GRTRACE_COMPLETE);
	group->hung += grtrace_job_timed_out(job, &group->summary->trace->quality);
	group->busy_bound |= busy_bound_of(
		group->summary, group->scope == GRTRACE_BY_RING ? ENTIRE_RING : SOME_JOBS, job);
	group->depth_bound |= grtrace_bound_of(grtrace_job_missed_end(job), false);
	if (left_ns == GRTRACE_UNKNOWN) {
		group->depth_bound |= GRTRACE_LOWER;
		left_ns = grtrace_job_last_ns(job);
	}
	if (group->scope != GRTRACE_BY_NAME)
		err = grtrace_occupancy_add(&group->occupancy, &group->summary->slicing, job,
					    left_ns);
	for (int i = 0; !err && i < GRTRACE_NR_DURATIONS; i++) {
		if (samples[i].ns != GRTRACE_UNKNOWN)
			err = grtrace_durations_add(&group->durations[i], job, i, samples[i]);
	}
	return err;
}

/* For a job whose submit was not seen, this is as much of its latency as is known. */
static int64_t known_latency_ns(const struct grtrace_job *job)
{
	return job->at_ns[GRTRACE_COMPLETE] - grtrace_job_first_ns(job, GRTRACE_SUBMIT);
}

static void rank_slowest(struct grtrace_summary *summary, const struct grtrace_job *job)
{
	size_t place = summary->nr_slowest;

	if (summary->nr_slowest < GRTRACE_NR_SLOWEST)
		summary->nr_slowest++;
	for (; place && known_latency_ns(&summary->slowest[place - 1]) < known_latency_ns(job);
	     place--) {
		if (place < GRTRACE_NR_SLOWEST)
			summary->slowest[place] = summary->slowest[place - 1];
	}
	if (place < GRTRACE_NR_SLOWEST) {
		summary->slowest[place] = *job;
		summary->slowest[place].clock_offset_ns -= summary->selection->origin_ns;
	}
}

/* Every failed job is kept, so a few timeouts could make a sample's p99. */
static bool is_typical(const struct grtrace_summary *summary, const struct grtrace_job *job)
{
	return !job->status || !(summary->thinning & GRTRACE_THIN_JOBS) ||
	       summary->thinning & GRTRACE_THIN_SPREAD;
}

static void count_bound(struct grtrace_summary *summary, const struct grtrace_job *job)
{
	if (!job->inexact || !grtrace_job_bound(job, GRTRACE_T_EXEC))
		return;
	summary->shared += !!(job->inexact & GRTRACE_INEXACT_SHARED);
	summary->with_run_job += !!(job->inexact & GRTRACE_INEXACT_RUN_JOB);
	summary->batched += !!(job->inexact & ~(GRTRACE_INEXACT_SHARED | GRTRACE_INEXACT_RUN_JOB));
}

static int nr_scopes_of(const struct grtrace_summary *summary)
{
	return summary->options & GRTRACE_SUMMARY_NAMES ? GRTRACE_NR_SCOPES : GRTRACE_BY_NAME;
}

static int add_to_device(struct grtrace_summary *summary, const struct grtrace_job *job)
{
	bool lacks_work = summary->jobs_missing || summary->ragged;
	enum grtrace_bound bound = busy_bound_of(summary, ENTIRE_DEVICE, job) |
				   grtrace_bound_of(false, lacks_work);

	return grtrace_devices_add(&summary->devices, &summary->slicing, job, bound) ?
		       grtrace_fail_memory() :
		       0;
}

static int add_job(void *data, const struct grtrace_job *job)
{
	struct making *making = data;
	struct grtrace_summary *summary = making->summary;
	struct grtrace_sample samples[GRTRACE_NR_DURATIONS];
	int64_t left_ns;
	bool selected;
	int err;

	if (job->kind && summary->options & GRTRACE_SUMMARY_NO_COMPUTE_JOBS)
		return 0;
	selected = grtrace_selection_has(summary->selection, job);
	err = grtrace_hangs_add(&summary->hangs, job, selected);
	summary->all_jobs++;
	if (!job->kind)
		summary->longest_job_ns =
			MAX(summary->longest_job_ns,
			    grtrace_job_last_ns(job) - grtrace_job_first_ns(job, GRTRACE_SUBMIT));
	if (err || !selected)
		return err;
	if (job->status && !grtrace_job_timed_out(job, &summary->trace->quality) &&
	    !summary->failed++)
		summary->first_failed = *job;
	summary->jobs++;
	summary->compute_jobs += !!job->kind;
	summary->states[grtrace_job_state(job)]++;
	summary->inferred_starts += job->start_kind == GRTRACE_ORIGIN_INFERRED;
	summary->missed_ends += !job->from_stock && grtrace_job_missed_end(job);
	count_bound(summary, job);
	if (grtrace_job_saw(job, GRTRACE_COMPLETE))
		rank_slowest(summary, job);
	else if (grtrace_job_saw(job, GRTRACE_START) && !grtrace_job_saw(job, GRTRACE_END))
		summary->executing++;
	for (int i = 0; i < GRTRACE_NR_DURATIONS; i++) {
		int64_t ns = is_typical(summary, job) ? grtrace_job_duration_ns(job, i) :
							GRTRACE_UNKNOWN;

		samples[i] = ns == GRTRACE_UNKNOWN ? (struct grtrace_sample){ .ns = ns } :
						     grtrace_sample_of(ns);
	}
	left_ns = left_queue_ns(summary, job);
	for (int scope = 0, count = nr_scopes_of(summary); scope < count; scope++) {
		struct grtrace_group *group = find_group(making, scope, job);

		if (!group || add_to_group(group, job, samples, left_ns))
			return grtrace_fail_memory();
	}
	return summary->options & GRTRACE_SUMMARY_DEVICES ? add_to_device(summary, job) : 0;
}

/* Trims @span to the loss-free time, unless the user chose a range. */
static struct grtrace_interval trim(struct grtrace_summary *summary, struct grtrace_interval span,
				    struct grtrace_interval loss_free)
{
	struct grtrace_interval common = grtrace_interval_common(span, loss_free);

	if (!grtrace_selection_is_timed(summary->selection) && common.from_ns < common.to_ns)
		return common;
	summary->ragged |= span.from_ns <= span.to_ns &&
			   (span.from_ns < loss_free.from_ns || span.to_ns > loss_free.to_ns);
	return span;
}

static int cover(struct grtrace_summary *summary, bool trimmed)
{
	const struct grtrace_trace *trace = summary->trace;
	struct grtrace_interval *spans = calloc(trace->nr_inputs + 1, sizeof(*spans));
	int64_t first_ns = INT64_MAX;
	int err;

	for (size_t i = 0; spans && i < trace->nr_inputs; i++) {
		const struct grtrace_trace_input *input = &trace->inputs[i];

		spans[i] = grtrace_interval_common(input->span,
						   grtrace_selection_range(summary->selection,
									   input->clock_offset_ns));
		if (trimmed)
			spans[i] = trim(summary, spans[i], input->loss_free);
		if (spans[i].from_ns > spans[i].to_ns || spans[i].from_ns >= first_ns)
			continue;
		first_ns = spans[i].from_ns;
		summary->clock_offset_ns = input->clock_offset_ns - summary->selection->origin_ns;
	}
	grtrace_slicing_free(&summary->slicing);
	err = spans ? grtrace_slicing_make(&summary->slicing, spans, trace->nr_inputs) : -ENOMEM;
	free(spans);
	return err ? grtrace_fail_memory() : 0;
}

static void finish_group(struct grtrace_group *group)
{
	if (group->unfinished == group->jobs && !group->sample.from_stock)
		group->failed = 0;
	grtrace_occupancy_finish(&group->occupancy, &group->summary->slicing);
	if (group->summary->thinning & GRTRACE_THIN_SUMS || group->scope == GRTRACE_BY_NAME) {
		group->occupancy.busy_ns = GRTRACE_UNKNOWN;
		group->entered = false;
	}
	for (int i = 0; i < GRTRACE_NR_DURATIONS; i++)
		grtrace_durations_finish(&group->durations[i]);
}

static void finish_names_and_devices(struct grtrace_summary *summary)
{
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_NAME]; i++) {
		const struct grtrace_group *group = summary->groups[GRTRACE_BY_NAME][i];

		summary->exec_total.ns += group->durations[GRTRACE_T_EXEC].values.sum_ns;
		summary->exec_total.bound |=
			grtrace_group_bound(group, GRTRACE_T_EXEC, GRTRACE_SUM);
	}
	grtrace_devices_finish(&summary->devices, &summary->slicing);
	for (size_t i = 0; i < summary->devices.count; i++) {
		struct grtrace_device *device = summary->devices.list[i];

		if (summary->thinning & GRTRACE_THIN_SUMS)
			device->span_ns = GRTRACE_UNKNOWN;
		if (summary->trace->user_queues && !summary->compute_jobs)
			device->busy_bound |= GRTRACE_LOWER;
	}
}

/* Timeouts were counted with their jobs. */
static int count_hangs(struct making *making)
{
	struct grtrace_summary *summary = making->summary;
	int err = grtrace_hangs_finish(&summary->hangs);

	for (size_t i = 0; !err && i < summary->hangs.nr_hangs; i++) {
		struct grtrace_hang *hang = &summary->hangs.hangs[i];

		for (int scope = 0; scope < nr_scopes_of(summary); scope++) {
			struct grtrace_group *group = find_group(making, scope, &hang->job);

			if (!group)
				return grtrace_fail_memory();
			group->hung += hang->kind == GRTRACE_HANG_UNFINISHED;
			group->possibly_hung += hang->kind == GRTRACE_HANG_POSSIBLE;
			group->never_finished |= hang->kind != GRTRACE_HANG_TIMED_OUT;
		}
		hang->job.clock_offset_ns -= summary->selection->origin_ns;
	}
	return err;
}

/* On entry @summary has only its selection, its options and its families set. */
static int make(struct grtrace_summary *summary, struct grtrace_job_store *store)
{
	const struct grtrace_quality *quality = &store->trace.quality;
	struct making making = { .summary = summary };
	int err;

	summary->trace = &store->trace;
	summary->thinning = quality->thinning.ways;
	grtrace_thinning_name_ways(summary->thinning, summary->thinned_by);
	summary->jobs_missing = grtrace_trace_lacks_jobs(&store->trace);
	err = cover(summary, false);
	summary->span_ns = summary->slicing.span_ns;
	if (!err)
		err = cover(summary, true);
	if (!err)
		err = grtrace_hangs_init(&summary->hangs, &store->trace);
	if (!err && grtrace_devices_init(&summary->devices, store->trace.nr_rings))
		err = grtrace_fail_memory();
	if (!err)
		err = grtrace_job_store_walk(store, add_job, &making);
	if (!err)
		err = count_hangs(&making);
	for (int scope = 0; scope < GRTRACE_NR_SCOPES; scope++) {
		HASH_CLEAR(hh, making.nodes[scope]);
		for (size_t i = 0; !err && i < summary->nr_groups[scope]; i++)
			finish_group(summary->groups[scope][i]);
		if (!err)
			grtrace_array_sort(summary->groups[scope], summary->nr_groups[scope],
					   by_place);
	}
	if (!err)
		finish_names_and_devices(summary);
	return err;
}

int grtrace_summary_make(struct grtrace_summary *summary, struct grtrace_job_store *store,
			 const struct grtrace_selection *selection, unsigned int options)
{
	*summary = (struct grtrace_summary){ .selection = selection, .options = options };
	return make(summary, store);
}

int grtrace_summary_fold(struct grtrace_summary *summary, struct grtrace_job_store *store)
{
	struct grtrace_summary folded = { .selection = summary->selection,
					  .options = summary->options };
	int err = 0;

	if (summary->compute_jobs ||
	    grtrace_selection_has_kind(summary->selection, GRTRACE_TERM_RING))
		return 0;
	for (size_t i = 0; !err && i < summary->nr_groups[GRTRACE_BY_RING]; i++)
		err = grtrace_families_add(&folded.families,
					   summary->groups[GRTRACE_BY_RING][i]->sample.ring);
	if (err || !folded.families.nr_folded) {
		grtrace_families_free(&folded.families);
		return err ? grtrace_fail_memory() : 0;
	}
	grtrace_summary_free(summary);
	*summary = folded;
	return make(summary, store);
}

void grtrace_summary_free(struct grtrace_summary *summary)
{
	for (int scope = 0; scope < GRTRACE_NR_SCOPES; scope++) {
		for (size_t i = 0; i < summary->nr_groups[scope]; i++) {
			struct grtrace_group *group = summary->groups[scope][i];

			grtrace_occupancy_free(&group->occupancy);
			for (int which = 0; which < GRTRACE_NR_DURATIONS; which++)
				grtrace_durations_free(&group->durations[which]);
			free(group);
		}
		free(summary->groups[scope]);
	}
	grtrace_devices_free(&summary->devices);
	grtrace_hangs_free(&summary->hangs);
	grtrace_slicing_free(&summary->slicing);
	grtrace_families_free(&summary->families);
}
