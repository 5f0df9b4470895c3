// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/sentence.h"

#include <inttypes.h>

#include "common/units.h"

static bool is_blocked(const struct grtrace_frame_part *part)
{
	return part->side == GRTRACE_FRAME_CPU &&
	       (part->reason == GRTRACE_IDLE_SLEEPING || part->reason == GRTRACE_IDLE_SYNC);
}

/* A thread that waits for the flip of a preempted worker is not itself the cause. */
static int64_t weight_of(const struct grtrace_frame_cause *cause,
			 const struct grtrace_frame_part *part)
{
	return cause->frame.worker_wait.thread.tid && is_blocked(part) ? part->duration_ns / 2 :
									 part->duration_ns;
}

/* Over all markers; it keeps the marker with the most time. The duration is 0 if there is none. */
static struct grtrace_frame_part largest_part(const struct grtrace_frame_cause *cause,
					      enum grtrace_frame_bound side)
{
	struct grtrace_frame_part largest = { 0 };

	for (size_t i = 0; i < cause->nr_parts; i++) {
		struct grtrace_frame_part sum = cause->parts[i];

		if (side && sum.side != side)
			continue;
		for (size_t j = i + 1; j < cause->nr_parts; j++) {
			if (grtrace_frame_parts_match(&sum, &cause->parts[j]))
				sum.duration_ns += cause->parts[j].duration_ns;
		}
		if (weight_of(cause, &sum) > weight_of(cause, &largest))
			largest = sum;
	}
	return largest;
}

static void add_task(struct grtrace_sentence *sentence, const char *before,
		     const struct grtrace_task *task)
{
	int id = task->pid > 0 ? task->pid : task->tid;

	if (id > 0)
		grtrace_sentence_add(sentence, "%s%s (%d)", before,
				     *task->comm ? task->comm : "a process", id);
}

static void add_thread(struct grtrace_sentence *sentence, const struct grtrace_frame_part *part)
{
	static const char *const verbs[GRTRACE_NR_IDLE_REASONS] = {
		[GRTRACE_IDLE_RUNNING] = "was running",
		[GRTRACE_IDLE_PREEMPTED] = "was preempted",
		[GRTRACE_IDLE_SLEEPING] = "slept",
		[GRTRACE_IDLE_IO] = "waited for I/O",
		[GRTRACE_IDLE_SYNC] = "waited for a fence",
	};
	const char *verb = verbs[part->reason];

	add_task(sentence, "", &part->who);
	grtrace_sentence_add(sentence, " %s", verb ?: "had not handed over the frame");
	if (part->reason == GRTRACE_IDLE_PREEMPTED)
		add_task(sentence, " by ", &part->by);
	grtrace_sentence_add(sentence, " for %s", grtrace_duration_label(part->duration_ns).text);
	if (*part->marker)
		grtrace_sentence_add(sentence, " in '%.60s'", part->marker);
	if (part->reason != GRTRACE_IDLE_PREEMPTED)
		add_task(sentence, ", and was woken by ", &part->by);
	if (part->reason == GRTRACE_IDLE_HOST)
		grtrace_sentence_add(sentence, "; record with --sched to see what it was doing");
}

static void add_job(struct grtrace_sentence *sentence, const struct grtrace_job *job,
		    const struct grtrace_frame_part *part)
{
	struct grtrace_label time = grtrace_duration_label(part->duration_ns);

	grtrace_sentence_add(sentence, "job %" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
	add_task(sentence, " of ", &part->who);
	if (part->by.pid > 0) {
		grtrace_sentence_add(sentence, " waited %s", time.text);
		add_task(sentence, " for the jobs of ", &part->by);
	} else if (part->reason == GRTRACE_REASON_EXEC) {
		grtrace_sentence_add(sentence, " executed for %s", time.text);
	} else {
		grtrace_sentence_add(
			sentence, " took %s",
			grtrace_duration_label(grtrace_job_last_ns(job) -
					       grtrace_job_first_ns(job, GRTRACE_SUBMIT))
				.text);
	}
}

static void add_part(struct grtrace_sentence *sentence, const char *before,
		     const struct grtrace_frame_cause *cause, enum grtrace_frame_bound side)
{
	struct grtrace_frame_part part = largest_part(cause, side);

	if (!part.duration_ns)
		return;
	grtrace_sentence_add(sentence, "%s", before);
	if (part.side == GRTRACE_FRAME_CPU)
		add_thread(sentence, &part);
	else
		add_job(sentence, &cause->frame.job, &part);
}

static void add_lateness(struct grtrace_sentence *sentence, const struct grtrace_frame_cause *cause)
{
	const struct grtrace_frame *frame = &cause->frame;

	grtrace_sentence_add(sentence, " and missed %" PRId64 " vblank%s", frame->missed_vblanks,
			     grtrace_plural(frame->missed_vblanks));
	if (frame->bound) {
		grtrace_sentence_add(sentence, " because the %s was late",
				     frame->bound == GRTRACE_FRAME_CPU ? "CPU" : "GPU");
		add_part(sentence, ": ", cause, frame->bound);
	} else if (!frame->has_job) {
		grtrace_sentence_add(sentence, ", and the trace does not tell which job drew it");
	} else if (frame->was_held_up) {
		grtrace_sentence_add(
			sentence,
			", though its job was done and its flip was asked for well before it was shown; the display or its driver may have held it up");
	} else if (frame->told_after_ns > frame->period_ns / 2) {
		grtrace_sentence_add(sentence, "; the interrupt for the frame before came %s late",
				     grtrace_duration_label(frame->told_after_ns).text);
	} else {
		grtrace_sentence_add(
			sentence,
			", and the trace does not tell whether the CPU or the GPU was late");
	}
}

struct grtrace_sentence grtrace_frame_sentence(const struct grtrace_frame_cause *cause)
{
	const struct grtrace_frame *frame = &cause->frame;
	struct grtrace_label time = grtrace_duration_label(frame->frame_ns);
	struct grtrace_sentence sentence = { "" };

	grtrace_sentence_add(&sentence, "Frame %" PRId64 " on CRTC %d", frame->number,
			     frame->display->crtc);
	if (frame->frame_ns == GRTRACE_UNKNOWN) {
		grtrace_sentence_add(
			&sentence,
			" has no frame time, as the flip before it may be missing from the trace");
		return sentence;
	}
	if (frame->after_pause && !grtrace_frame_is_late(frame)) {
		grtrace_sentence_add(&sentence,
				     " came %s after the frame before, outside any animation",
				     time.text);
		add_part(&sentence, ": ", cause, GRTRACE_FRAME_UNKNOWN);
		return sentence;
	}
	grtrace_sentence_add(&sentence, " took %s", time.text);
	if (grtrace_frame_is_late(frame))
		add_lateness(&sentence, cause);
	else if (!frame->missed_vblanks)
		grtrace_sentence_add(&sentence, " and was on time");
	else
		add_part(&sentence, ": ", cause, GRTRACE_FRAME_UNKNOWN);
	return sentence;
}
