// SPDX-License-Identifier: GPL-2.0
/* The findings about lost time, and who or what took it. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/query/findings/finder.h"
#include "analysis/query/findings/largest_delay.h"
#include "analysis/query/frames/sentence.h"
#include "analysis/query/summary/hang_text.h"
#include "common/macros.h"
#include "common/names.h"

/* Less than this in all, to another process, a late rank or evictions, is no finding. */
#define LEAST_LOSS_NS GRTRACE_NS_PER_MS

#define LABEL(ns) grtrace_duration_label(ns).text

/* Words the frame as 'explain --frame' does, from only the jobs around it. */
static int describe_frame(const struct grtrace_finder *finder, struct grtrace_sentence *says,
			  const struct grtrace_frame *frame)
{
	const struct grtrace_job *jobs[] = { &frame->job, &frame->drawn_by };
	bool has_causes = frame->has_job && frame->bound != GRTRACE_FRAME_CPU;
	struct grtrace_frame_parts parts = { 0 };
	struct grtrace_excerpt excerpt = { 0 };
	int err = has_causes ?
			  grtrace_excerpt_make(&excerpt, finder->session, jobs, ARRAY_SIZE(jobs),
					       finder->summary->longest_job_ns) :
			  0;

	if (!err || err == -E2BIG)
		err = grtrace_frame_parts_make(&parts, finder->session, frame,
					       has_causes && !err ? &excerpt.causes : NULL);
	if (!err)
		grtrace_frame_describe(says, frame, &parts);
	free(parts.list);
	grtrace_excerpt_free(&excerpt);
	return err;
}

int grtrace_find_late_frames(const struct grtrace_finder *finder)
{
	const struct grtrace_frames *frames = finder->frames;
	const struct grtrace_frame *worst = frames->worst.number ? &frames->worst :
								   &frames->longest;
	struct grtrace_sentence says = { "" };
	int64_t late = 0, all = 0;
	char words[48];
	int err;

	if (!worst->number)
		return 0;
	for (size_t i = 0; i < frames->nr_displays; i++) {
		late += MAX(frames->displays[i]->late_frames, 0);
		all += MAX(frames->displays[i]->frames, 0);
	}
	grtrace_sentence_add(&says, "%" PRId64 " of %" PRId64 " frame%s ",
			     late ?: frames->nr_long_frames, all, grtrace_plural(all));
	if (late)
		grtrace_sentence_add(&says, late == 1 ? "was late. " : "were late. The worst: ");
	else
		grtrace_sentence_add(&says, "took %s or more. %s", LABEL(GRTRACE_LATE_FRAME_NS),
				     frames->nr_long_frames == 1 ? "" : "The longest: ");
	err = describe_frame(finder, &says, worst);
	if (err)
		return err;
	snprintf(words, sizeof(words), "explain --frame %" PRId64, worst->number);
	return grtrace_finder_add(finder, "late_frames", &says, words, GRTRACE_COMMAND_SELECTED) ?:
		       grtrace_finder_place(finder, worst->present_ns - MAX(worst->frame_ns, 0),
					    worst->present_ns);
}

static void add_culprit(struct grtrace_sentence *says, const struct grtrace_largest_delay *delay)
{
	if (delay->is_unexplained) {
		grtrace_sentence_add(says, "waiting, among too many jobs to name the cause here");
	} else if (delay->cause != GRTRACE_CAUSE_JOB) {
		grtrace_sentence_add(says, "%s", grtrace_cause_describe_wait(delay->cause));
	} else {
		grtrace_sentence_add(says, "%s ",
				     delay->is_shared	  ? "waiting for, or taking turns with," :
				     delay->through_fence ? "waiting, through a fence, for" :
							    "waiting for");
		grtrace_sentence_add(says, delay->is_own ? "other jobs of the same process" :
							   "the jobs of ");
		if (!delay->is_own)
			grtrace_sentence_add_process(says, delay->culprit.comm, delay->culprit.pid);
	}
	if (delay->own_ns)
		grtrace_sentence_add(says, ", and %s for jobs of its own process",
				     LABEL(delay->own_ns));
}

int grtrace_find_delay(const struct grtrace_finder *finder)
{
	struct grtrace_sentence says = { "The largest delay: " };
	struct grtrace_largest_delay delay;
	int err = grtrace_largest_delay_find(&delay, finder->session, finder->summary);
	const struct grtrace_job *job;
	int64_t median_ns;

	if (err || !delay.process)
		return err;
	job = &delay.process->most_delayed;
	grtrace_job_describe(&says, job);
	grtrace_sentence_add(&says, " took %s%s, and spent %s%s of that ",
			     grtrace_job_saw(job, GRTRACE_SUBMIT) ? "" : "at least ",
			     LABEL(delay.latency_ns), delay.is_shared ? "up to " : "",
			     LABEL(delay.delay_ns));
	add_culprit(&says, &delay);
	median_ns = grtrace_group_statistic(delay.process, GRTRACE_LATENCY, GRTRACE_P50);
	if (median_ns != GRTRACE_UNKNOWN && delay.process->jobs > 2)
		grtrace_sentence_add(&says, ". %s median job of %s took %s",
				     delay.latency_ns - median_ns < median_ns / 2 ?
					     "That is usual here: the" :
					     "The",
				     job->comm[0] ? job->comm : "its process", LABEL(median_ns));
	return grtrace_finder_add_job(finder, "delay", &says, job);
}

static void add_owner(struct grtrace_sentence *says, const struct grtrace_process *process)
{
	grtrace_sentence_add_process(says, process->comm, process->pid);
}

static int64_t cost_ns(const struct grtrace_shared_cost *cost)
{
	return cost->jobs ? cost->slower_ns + cost->later_ns : 0;
}

int grtrace_find_shared_gpu(const struct grtrace_finder *finder)
{
	const struct grtrace_shared_gpus *shared = &finder->findings->shared;
	const struct grtrace_shared_cost *worst = shared->costs;
	struct grtrace_sentence says = { "" };

	if (!shared->nr_costs || cost_ns(worst) < LEAST_LOSS_NS ||
	    !grtrace_finder_is_share(finder, cost_ns(worst), 1))
		return 0;
	grtrace_sentence_add(&says, "Sharing %s with ", worst->victim->gpu->label);
	add_owner(&says, worst->culprit->process);
	grtrace_sentence_add(&says, " cost ");
	add_owner(&says, worst->victim->process);
	grtrace_sentence_add(&says, " about %s", LABEL(cost_ns(worst)));
	for (const struct grtrace_shared_cost *cost = worst; cost < worst + shared->nr_costs;
	     cost++) {
		if (cost->victim->client != worst->culprit->client ||
		    cost->culprit->client != worst->victim->client || cost_ns(cost) < LEAST_LOSS_NS)
			continue;
		grtrace_sentence_add(&says, ". In turn, ");
		add_owner(&says, cost->victim->process);
		grtrace_sentence_add(&says, " lost about %s", LABEL(cost_ns(cost)));
	}
	return grtrace_finder_add(finder, "shared_gpu", &says, "explain", GRTRACE_COMMAND_SELECTED);
}

int grtrace_find_straggler(const struct grtrace_finder *finder)
{
	const struct grtrace_rank *late = finder->findings->ranks.straggler;
	struct grtrace_sentence says = { "One rank is late to the collectives: " };

	if (!late || late->caused_ns < LEAST_LOSS_NS ||
	    !grtrace_finder_is_share(finder, late->caused_ns, 1))
		return 0;
	add_owner(&says, late->process);
	grtrace_sentence_add(&says, " kept each other rank waiting for %s", LABEL(late->caused_ns));
	return grtrace_finder_add(finder, "straggler", &says, "report --by rank",
				  GRTRACE_COMMAND_SELECTED);
}

/* KFD evicts a process from each GPU in turn, and each GPU has a row. */
static bool continues(const struct grtrace_eviction *eviction,
		      const struct grtrace_eviction *before)
{
	return eviction->pid == before->pid && eviction->gpu_id != before->gpu_id &&
	       eviction->evict_ns < before->until_ns;
}

/* For the other triggers, the thread that evicts is only the driver's worker or a bystander. */
static void add_evictor(struct grtrace_sentence *says, const struct grtrace_eviction *eviction)
{
	bool needed_memory = eviction->trigger == GRTRACE_KFD_TRIGGER_TTM;

	if (eviction->by_pid <= 0 || eviction->by_pid == eviction->pid ||
	    !(needed_memory || eviction->trigger == GRTRACE_KFD_TRIGGER_SVM ||
	      eviction->trigger == GRTRACE_KFD_TRIGGER_USERPTR))
		return;
	grtrace_sentence_add(says, ": ");
	grtrace_sentence_add_process(says, eviction->by_comm, eviction->by_pid);
	grtrace_sentence_add(says,
			     needed_memory ? " needed GPU memory" : " moved or unmapped its pages");
}

int grtrace_find_evictions(const struct grtrace_finder *finder)
{
	const struct grtrace_queues *queues = &finder->session->queues;
	const struct grtrace_eviction *longest = queues->evictions;
	struct grtrace_sentence says = { "" };
	__int128 sum_ns = 0;
	size_t count = 0;

	for (size_t i = 0; i < queues->nr_evictions; i++) {
		const struct grtrace_eviction *eviction = &queues->evictions[i];

		count += !i || !continues(eviction, eviction - 1);
		sum_ns += MAX(eviction->evicted_at_least_ns, 0);
		if (eviction->evicted_at_least_ns > longest->evicted_at_least_ns)
			longest = eviction;
	}
	if (sum_ns < LEAST_LOSS_NS)
		return 0;
	grtrace_sentence_add(&says, "The driver evicted GPU queues ");
	if (count == 1)
		grtrace_sentence_add(&says, "once. That stopped ");
	else
		grtrace_sentence_add(&says, "%zu times. The longest eviction stopped ", count);
	grtrace_sentence_add_process(
		&says, grtrace_owners_comm(&finder->session->owners, longest->pid), longest->pid);
	grtrace_sentence_add(&says, " for %s%s",
			     longest->evicted_ns == GRTRACE_UNKNOWN ? "at least " : "",
			     LABEL(longest->evicted_at_least_ns));
	if (longest->trigger > 0)
		grtrace_sentence_add(
			&says, ", and its trigger was '%s'",
			grtrace_cell_name(grtrace_kfd_trigger_names, longest->trigger).text);
	add_evictor(&says, longest);
	return grtrace_finder_add(finder, "evictions", &says, "queues", GRTRACE_COMMAND_MONOTONIC);
}
