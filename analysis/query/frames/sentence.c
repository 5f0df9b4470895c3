// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/sentence.h"

#include <inttypes.h>

#include "analysis/query/explain/delays.h"
#include "analysis/query/idle/describe.h"
#include "common/array.h"
#include "common/short_name.h"
#include "common/units.h"

#define LABEL(ns) grtrace_duration_label(ns).text
#define ANY_SIDE (-1)

/* From wide to narrow. Each level also needs the ones before it. */
enum likeness { SAME_REASON, SAME_CULPRIT, SAME_MARKER };

/* A job's waits for other jobs count as one reason. */
static int wide_reason(const struct grtrace_frame_part *part)
{
	return part->side == GRTRACE_SIDE_GPU && part->by.pid > 0 ? -1 : part->reason;
}

/* Parts that are alike are equal. Culprits go by name, as in idle time. */
static int compare_at(const struct grtrace_frame_part *a, const struct grtrace_frame_part *b,
		      enum likeness level)
{
	int order = GRTRACE_COMPARE(a->side, b->side);

	order = order ?: GRTRACE_COMPARE((uintptr_t)a->job, (uintptr_t)b->job);
	order = order ?: GRTRACE_COMPARE(a->who.tid, b->who.tid);
	order = order ?: GRTRACE_COMPARE(wide_reason(a), wide_reason(b));
	if (!order && level >= SAME_CULPRIT)
		order = strcmp(a->by.comm, b->by.comm);
	return order || level < SAME_MARKER ? order : strcmp(a->marker, b->marker);
}

static int by_likeness(const void *a, const void *b)
{
	return compare_at(*(const struct grtrace_frame_part *const *)a,
			  *(const struct grtrace_frame_part *const *)b, SAME_MARKER);
}

/* Parts that are alike. */
struct group {
	const struct grtrace_frame_part **parts;
	size_t count;
	/* The longest of them. */
	const struct grtrace_frame_part *model;
	/* It keeps the culprit's ids only where all its parts agree. */
	struct grtrace_frame_part sum;
};

/* Those at the beginning of the sorted @parts. */
static struct group first_group(const struct grtrace_frame_part **parts, size_t count,
				enum likeness level)
{
	struct group group = { parts, .model = *parts };

	for (; group.count < count && !compare_at(*parts, parts[group.count], level); group.count++)
		group.model = MIN(group.model, parts[group.count]);
	group.sum = *group.model;
	group.sum.duration_ns = 0;
	for (size_t i = 0; i < group.count; i++) {
		group.sum.duration_ns += parts[i]->duration_ns;
		if (parts[i]->by.pid != group.sum.by.pid)
			group.sum.by.pid = GRTRACE_UNKNOWN;
		if (parts[i]->by.tid != group.sum.by.tid)
			group.sum.by.tid = 0;
	}
	return group;
}

static struct group largest_group(const struct group *within, enum likeness level)
{
	struct group largest = first_group(within->parts, within->count, level), group;

	for (size_t at = largest.count; at < within->count; at += group.count) {
		group = first_group(within->parts + at, within->count - at, level);
		if (group.sum.duration_ns > largest.sum.duration_ns ||
		    (group.sum.duration_ns == largest.sum.duration_ns &&
		     group.model < largest.model))
			largest = group;
	}
	return largest;
}

/* The largest reason, its largest culprit, and the largest marker of that. */
struct largest {
	/* One of the parts of each sum, or NULL if there is none. */
	const struct grtrace_frame_part *model;
	struct grtrace_frame_part sums[SAME_MARKER + 1];
};

static struct largest find_largest(const struct grtrace_frame_parts *parts, int side)
{
	const struct grtrace_frame_part **sorted =
		calloc(parts->count + 1, sizeof(struct grtrace_frame_part *));
	struct group group = { .parts = sorted };
	struct largest largest = { 0 };

	if (!sorted)
		grtrace_fail_memory();
	for (size_t i = 0; sorted && i < parts->count; i++) {
		if (side == ANY_SIDE || (int)parts->list[i].side == side)
			sorted[group.count++] = &parts->list[i];
	}
	grtrace_array_sort(sorted, group.count, by_likeness);
	for (enum likeness level = SAME_REASON; group.count && level <= SAME_MARKER; level++) {
		group = largest_group(&group, level);
		largest.sums[level] = group.sum;
		largest.model = group.model;
	}
	free(sorted);
	return largest;
}

static bool is_most(const struct grtrace_frame_part *part, const struct grtrace_frame_part *whole)
{
	return part->duration_ns >= whole->duration_ns - whole->duration_ns / 4;
}

static void add_task(struct grtrace_sentence *sentence, const char *before,
		     const struct grtrace_task *task)
{
	int id = task->pid > 0 ? task->pid : task->tid;

	if (id > 0 || *task->comm)
		grtrace_sentence_add(sentence, "%s%s", before,
				     *task->comm ? task->comm : "a process");
	if (id > 0)
		grtrace_sentence_add(sentence, " (%d)", id);
}

static void add_thread(struct grtrace_sentence *sentence, const struct largest *largest)
{
	static const char *const verbs[GRTRACE_NR_IDLE_REASONS] = {
		[GRTRACE_IDLE_RUNNING] = "was running",
		[GRTRACE_IDLE_PREEMPTED] = "was preempted",
		[GRTRACE_IDLE_SLEEPING] = "slept",
		[GRTRACE_IDLE_IO] = "waited for I/O",
		[GRTRACE_IDLE_SYNC] = "waited for a fence",
	};
	const struct grtrace_frame_part *all = &largest->sums[SAME_REASON];
	const struct grtrace_frame_part *part = &largest->sums[SAME_CULPRIT];
	const struct grtrace_frame_part *marked = &largest->sums[SAME_MARKER];
	bool is_preempted = all->reason == GRTRACE_IDLE_PREEMPTED;
	const char *idle_cpu = is_preempted ? grtrace_idle_cpu_state(&part->by) : NULL;
	const char *verb = verbs[all->reason] ?: "had not handed over the frame";

	add_task(sentence, "", &all->who);
	if (!is_most(part, all)) {
		grtrace_sentence_add(sentence, " %s for %s", verb, LABEL(all->duration_ns));
		if (is_preempted && !idle_cpu && *part->by.comm) {
			grtrace_sentence_add(sentence, ", %s of that", LABEL(part->duration_ns));
			add_task(sentence, " by ", &part->by);
		}
		return;
	}
	grtrace_sentence_add(sentence, " %s", idle_cpu ?: verb);
	if (is_preempted && !idle_cpu)
		add_task(sentence, " by ", &part->by);
	grtrace_sentence_add(sentence, " for %s", LABEL(part->duration_ns));
	if (*marked->marker && marked->duration_ns > part->duration_ns / 2)
		grtrace_sentence_add(sentence, "%s in '%s'",
				     marked->duration_ns < part->duration_ns ? ", mostly" : "",
				     grtrace_name_shorten(marked->marker).text);
	if (!is_preempted)
		add_task(sentence, ", and was woken by ", &part->by);
	if (part->reason == GRTRACE_IDLE_HOST)
		grtrace_sentence_add(sentence, "; record with --sched to see what it was doing");
}

static void add_job(struct grtrace_sentence *sentence, const struct grtrace_frame *frame,
		    const struct largest *largest)
{
	const struct grtrace_frame_part *all = &largest->sums[SAME_REASON];
	const struct grtrace_frame_part *part = &largest->sums[SAME_CULPRIT];
	const struct grtrace_job *job = all->job;
	int64_t submit_ns = grtrace_job_first_ns(job, GRTRACE_SUBMIT);
	const char *within = submit_ns < frame->present_ns - frame->frame_ns ? " of this frame" :
									       "";

	grtrace_sentence_add(sentence, "job %" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
	add_task(sentence, " of ", &all->who);
	if (largest->model->by.pid > 0) {
		if (is_most(part, all))
			grtrace_sentence_add(sentence, " waited %s%s", LABEL(part->duration_ns),
					     within);
		else
			grtrace_sentence_add(sentence, " waited %s%s for other jobs, %s of that",
					     LABEL(all->duration_ns), within,
					     LABEL(part->duration_ns));
		add_task(sentence, " for the jobs of ", &part->by);
	} else if (all->reason == GRTRACE_REASON_EXEC) {
		grtrace_sentence_add(sentence, " executed for %s%s", LABEL(all->duration_ns),
				     within);
	} else {
		grtrace_sentence_add(sentence, " took %s",
				     LABEL(grtrace_job_last_ns(job) - submit_ns));
		grtrace_sentence_add(
			sentence, ", and spent %s%s %s", LABEL(all->duration_ns), within,
			all->reason == GRTRACE_REASON_COMPLETE ?
				"between its end and the signal of its fence" :
				grtrace_cause_describe_wait(grtrace_cause_of(all->reason)));
	}
}

static void add_largest(struct grtrace_sentence *sentence, const struct grtrace_frame *frame,
			const struct grtrace_frame_parts *parts, int side)
{
	struct largest largest = find_largest(parts, side);

	if (!largest.model)
		return;
	grtrace_sentence_add(sentence, ": ");
	if (largest.model->side == GRTRACE_SIDE_CPU)
		add_thread(sentence, &largest);
	else if (largest.model->side == GRTRACE_SIDE_GPU)
		add_job(sentence, frame, &largest);
	else
		grtrace_sentence_add(sentence, "its job was done %s before it was shown",
				     LABEL(largest.sums[SAME_REASON].duration_ns));
	if (largest.model->who.tid && largest.model->who.tid == frame->signaller.thread.tid)
		grtrace_sentence_add(sentence,
				     " before it could signal the end of the frame's job");
}

static void add_holdup(struct grtrace_sentence *sentence, const struct grtrace_frame_parts *parts)
{
	grtrace_sentence_add(
		sentence,
		", though its job was done and its flip was asked for well before it was shown; ");
	for (size_t i = 0; i < parts->count; i++) {
		const struct grtrace_frame_part *part = &parts->list[i];

		if (part->side != GRTRACE_SIDE_DISPLAY || part->by.pid <= 0)
			continue;
		add_task(sentence, "the flip may have waited behind a job of ", &part->by);
		grtrace_sentence_add(sentence, ", which executed on the same ring for %s meanwhile",
				     LABEL(part->duration_ns));
		return;
	}
	grtrace_sentence_add(sentence, "the display or its driver may have held it up");
}

static void add_lateness(struct grtrace_sentence *sentence, const struct grtrace_frame *frame,
			 const struct grtrace_frame_parts *parts)
{
	grtrace_sentence_add(sentence, " and missed %" PRId64 " vblank%s", frame->missed_vblanks,
			     grtrace_plural(frame->missed_vblanks));
	if (frame->bound) {
		grtrace_sentence_add(sentence, " because the %s was late",
				     frame->bound == GRTRACE_FRAME_CPU ? "CPU" : "GPU");
		add_largest(sentence, frame, parts,
			    frame->bound == GRTRACE_FRAME_CPU ? GRTRACE_SIDE_CPU :
								GRTRACE_SIDE_GPU);
	} else if (!frame->has_job) {
		grtrace_sentence_add(sentence, ", and the trace does not tell which job drew it");
	} else if (frame->was_held_up) {
		add_holdup(sentence, parts);
	} else if (frame->told_after_ns > frame->period_ns / 2) {
		grtrace_sentence_add(sentence, "; the interrupt for the frame before came %s late",
				     grtrace_duration_label(frame->told_after_ns).text);
	} else {
		grtrace_sentence_add(
			sentence,
			", and the trace does not tell whether the CPU or the GPU was late");
	}
}

void grtrace_frame_describe(struct grtrace_sentence *sentence, const struct grtrace_frame *frame,
			    const struct grtrace_frame_parts *parts)
{
	bool is_late = grtrace_frame_is_late(frame);

	grtrace_sentence_add(sentence, "Frame %" PRId64 " on CRTC %d", frame->number,
			     frame->display->crtc);
	if (frame->frame_ns == GRTRACE_UNKNOWN) {
		grtrace_sentence_add(
			sentence,
			" has no frame time, as the flip before it may be missing from the trace");
		return;
	}
	if (frame->after_pause && !is_late)
		grtrace_sentence_add(sentence, " came after a pause of %s in drawing",
				     LABEL(frame->frame_ns));
	else
		grtrace_sentence_add(sentence, " took %s", LABEL(frame->frame_ns));
	if (is_late)
		add_lateness(sentence, frame, parts);
	else if (!frame->missed_vblanks && !frame->after_pause)
		grtrace_sentence_add(sentence, " and was on time");
	else
		add_largest(sentence, frame, parts, ANY_SIDE);
}
