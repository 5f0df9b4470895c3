// SPDX-License-Identifier: GPL-2.0
/*
 * Threads and jobs overlap. Each moment goes to the first that claims it, and the side that was
 * late claims first.
 */
#include "analysis/query/frames/parts.h"

#include <errno.h>
#include <string.h>

#include "analysis/query/explain/delays.h"
#include "analysis/query/explain/path.h"
#include "common/array.h"
#include "common/macros.h"

/* A thread that waits for the flip of a preempted worker is not itself the cause. */
enum rank { PREEMPTED_FIRST, ACTIVE_THREAD, PREEMPTED_WORKER, BLOCKED_THREAD, NR_RANKS };

struct thread_piece {
	enum rank rank;
	struct grtrace_interval time;
	struct grtrace_frame_part part;
};

struct times {
	struct grtrace_interval *list;
	size_t count;
};

struct dividing {
	struct grtrace_frame_parts *parts;
	struct grtrace_session *session;
	const struct grtrace_frame *frame;
	struct grtrace_interval time;
	/*
	 * The claimed times, of which no two touch. Claims come in runs that are in time order, so
	 * these are two stacks with the times nearest to the latest claim on top.
	 */
	struct times earlier, later;
	struct thread_piece *pieces;
	size_t nr_pieces;
	/* The other process's job that executed longest while the flip was pending, and when. */
	struct grtrace_task other;
	struct grtrace_interval other_time;
};

static int64_t length_ns(struct grtrace_interval time)
{
	return time.from_ns < time.to_ns ? time.to_ns - time.from_ns : 0;
}

static const struct grtrace_interval *top_of(const struct times *times)
{
	return &times->list[times->count - 1];
}

static int move_top(struct times *from, struct times *to)
{
	return grtrace_array_push(to->list, to->count, from->list[--from->count]);
}

/* Gives @part all of @time that is inside the frame and not yet claimed. */
static int claim(struct dividing *dividing, struct grtrace_interval time,
		 struct grtrace_frame_part part)
{
	struct times *earlier = &dividing->earlier, *later = &dividing->later;
	struct grtrace_interval joined;
	int err = 0;

	joined = time = grtrace_interval_common(time, dividing->time);
	part.duration_ns = length_ns(time);
	if (!part.duration_ns)
		return 0;
	while (!err && earlier->count && top_of(earlier)->to_ns >= time.from_ns)
		err = move_top(earlier, later);
	while (!err && later->count && top_of(later)->to_ns < time.from_ns)
		err = move_top(later, earlier);
	for (; later->count && top_of(later)->from_ns <= time.to_ns; later->count--) {
		part.duration_ns -= length_ns(grtrace_interval_common(time, *top_of(later)));
		joined = grtrace_interval_hull(joined, *top_of(later));
	}
	err = err ?: grtrace_array_push(earlier->list, earlier->count, joined);
	if (err || !part.duration_ns)
		return err;
	return grtrace_array_push(dividing->parts->list, dividing->parts->count, part);
}

static int keep_piece(void *data, const struct grtrace_thread_piece *piece)
{
	struct thread_piece kept = { *(const enum rank *)piece->note,
				     piece->time,
				     { GRTRACE_SIDE_CPU, piece->reason, .who = piece->thread,
				       .by = piece->by } };
	struct dividing *dividing = data;

	/* A worker sleeps or does other work until the flip is asked for. */
	if (kept.rank != ACTIVE_THREAD && piece->reason != GRTRACE_IDLE_PREEMPTED)
		return 0;
	if (piece->reason > GRTRACE_IDLE_PREEMPTED)
		kept.rank = BLOCKED_THREAD;
	snprintf(kept.part.marker, sizeof(kept.part.marker), "%s", piece->marker);
	return grtrace_array_push(dividing->pieces, dividing->nr_pieces, kept);
}

static int ask_worker(struct grtrace_thread_time *questions, const struct grtrace_task *worker,
		      struct grtrace_interval time, enum rank rank)
{
	if (!worker->tid || !length_ns(time))
		return 0;
	return grtrace_thread_time_ask_task(questions, worker, time, &rank, sizeof(rank));
}

/* With no vblank and no worker's wait, nothing shows that the flip waited for the job. */
static bool may_flip_at_once(const struct grtrace_frame *frame)
{
	return frame->period_ns <= 0 && !frame->worker_wait.thread.tid;
}

/* The CPU's part runs from the previous frame to the job, or on to the flip if that was late. */
static int find_thread_pieces(struct dividing *dividing)
{
	const struct grtrace_frame *frame = dividing->frame;
	const struct grtrace_thread_wait *wait = &frame->worker_wait;
	int64_t submit_ns = grtrace_job_first_ns(&frame->drawn_by, GRTRACE_SUBMIT);
	struct grtrace_interval time = { dividing->time.from_ns, submit_ns };
	struct grtrace_thread_time *questions = grtrace_thread_time_new(dividing->session);
	const enum rank rank = ACTIVE_THREAD, first = PREEMPTED_FIRST;
	int err = 0;

	if (!questions)
		return -ENOMEM;
	if (frame->bound == GRTRACE_FRAME_CPU && !frame->signaller.thread.tid)
		time.to_ns = MAX(submit_ns, wait->thread.tid ?
						    wait->time.from_ns :
						    grtrace_frame_missed_time(frame).to_ns);
	if (may_flip_at_once(frame)) {
		time = dividing->time;
		err = grtrace_thread_time_ask(questions, &frame->drawn_by, time, &first,
					      sizeof(first));
	}
	if (!err && length_ns(time))
		err = grtrace_thread_time_ask(questions, &frame->drawn_by, time, &rank,
					      sizeof(rank));
	time = (struct grtrace_interval){ MAX(submit_ns, time.from_ns), wait->time.to_ns };
	if (!err && grtrace_frame_is_late(frame))
		err = ask_worker(questions, &wait->thread, time, PREEMPTED_WORKER);
	err = err   ?:
		      ask_worker(questions, &frame->signaller.thread, frame->signaller.awake,
				 PREEMPTED_FIRST);
	err = err ?: grtrace_thread_time_answer(questions, keep_piece, dividing);
	grtrace_thread_time_free(questions);
	return err;
}

/* For the ranks from @first up to, but not including, @end. */
static int claim_for_threads(struct dividing *dividing, enum rank first, enum rank end)
{
	int err = 0;

	for (enum rank rank = first; rank < end; rank++) {
		for (size_t i = 0; !err && i < dividing->nr_pieces; i++) {
			const struct thread_piece *piece = &dividing->pieces[i];

			if (piece->rank == rank)
				err = claim(dividing, piece->time, piece->part);
		}
	}
	return err;
}

static struct grtrace_task owner_of(const struct grtrace_job *job)
{
	struct grtrace_task task = { .pid = job ? job->pid : GRTRACE_UNKNOWN };

	if (job)
		memcpy(task.comm, job->comm, sizeof(task.comm));
	return task;
}

static int claim_for_job(struct dividing *dividing, const struct grtrace_job *job,
			 const struct grtrace_causes *causes)
{
	const struct grtrace_job_phases *phases = causes ? grtrace_causes_find(causes, job) : NULL;
	struct grtrace_frame_part part = { GRTRACE_SIDE_GPU, GRTRACE_REASON_UNKNOWN,
					   .who = owner_of(job), .by = owner_of(NULL), .job = job };
	struct grtrace_path path;
	int err;

	if (!phases)
		return claim(dividing,
			     (struct grtrace_interval){ grtrace_job_first_ns(job, GRTRACE_SUBMIT),
							grtrace_job_last_ns(job) },
			     part);
	err = grtrace_path_make(&path, causes, phases);
	for (size_t i = 0; !err && i < path.nr_pieces; i++) {
		const struct grtrace_path_piece *piece = &path.pieces[i];
		const struct grtrace_path_link *last = &piece->links[piece->nr_links - 1];
		bool has_culprit = piece->nr_links > 1 &&
				   grtrace_cause_of(last->reason) == GRTRACE_CAUSE_JOB;

		part.reason = piece->links[0].reason;
		part.by = owner_of(has_culprit ? last->phases->job : NULL);
		err = claim(dividing, (struct grtrace_interval){ piece->from_ns, piece->to_ns },
			    part);
	}
	grtrace_path_free(&path);
	return err;
}

static int claim_for_jobs(struct dividing *dividing, const struct grtrace_causes *causes)
{
	const struct grtrace_frame *frame = dividing->frame;
	int err = claim_for_job(dividing, &frame->job, causes);

	if (!err && grtrace_job_compare_fences(&frame->job, &frame->drawn_by))
		err = claim_for_job(dividing, &frame->drawn_by, causes);
	return err;
}

static struct grtrace_interval pending_time(const struct grtrace_frame *frame)
{
	return (struct grtrace_interval){ frame->worker_wait.time.to_ns, frame->present_ns };
}

static int note_other_job(void *data, const struct grtrace_job *job)
{
	struct dividing *dividing = data;
	const struct grtrace_frame *frame = dividing->frame;
	struct grtrace_interval time = { job->at_ns[GRTRACE_START], job->at_ns[GRTRACE_END] };

	if (grtrace_job_first_ns(job, GRTRACE_SUBMIT) > frame->present_ns)
		return -ECANCELED;
	if (job->ring != frame->job.ring || job->pid == frame->job.pid ||
	    !grtrace_job_saw(job, GRTRACE_START) || !grtrace_job_saw(job, GRTRACE_END))
		return 0;
	time = grtrace_interval_common(time, pending_time(frame));
	if (length_ns(time) > length_ns(dividing->other_time)) {
		dividing->other = owner_of(job);
		dividing->other_time = time;
	}
	return 0;
}

/* Some drivers, such as virtio-gpu, send a flip through the ring, where it waits like a job. */
static int claim_for_display(struct dividing *dividing)
{
	struct grtrace_frame_part part = { GRTRACE_SIDE_DISPLAY, .who = owner_of(NULL) };
	int err = 0;

	if (dividing->frame->was_held_up && dividing->frame->job.ring)
		err = grtrace_job_store_walk_times(&dividing->session->store, note_other_job,
						   dividing);
	if (err && err != -ECANCELED)
		return err;
	part.by = dividing->other;
	err = length_ns(dividing->other_time) > length_ns(pending_time(dividing->frame)) / 2 ?
		      claim(dividing, dividing->other_time, part) :
		      0;
	part.by = owner_of(NULL);
	return err ?: claim(dividing, dividing->time, part);
}

static int by_cause(const void *left, const void *right)
{
	const struct grtrace_frame_part *a = left, *b = right;
	int order = GRTRACE_COMPARE(a->side, b->side);

	order = order ?: GRTRACE_COMPARE(a->reason, b->reason);
	order = order ?: GRTRACE_COMPARE((uintptr_t)a->job, (uintptr_t)b->job);
	order = order ?: GRTRACE_COMPARE(a->who.tid, b->who.tid);
	order = order ?: grtrace_task_compare(&a->by, &b->by);
	return order ?: strcmp(a->marker, b->marker);
}

static void sum_parts(struct grtrace_frame_parts *parts)
{
	size_t count = 0;

	grtrace_array_sort(parts->list, parts->count, by_cause);
	for (size_t i = 0; i < parts->count; i++) {
		if (count && !by_cause(&parts->list[count - 1], &parts->list[i]))
			parts->list[count - 1].duration_ns += parts->list[i].duration_ns;
		else
			parts->list[count++] = parts->list[i];
	}
	parts->count = count;
}

static int by_falling_time(const void *left, const void *right)
{
	const struct grtrace_frame_part *a = left, *b = right;

	return GRTRACE_COMPARE(b->duration_ns, a->duration_ns);
}

int grtrace_frame_parts_make(struct grtrace_frame_parts *parts, struct grtrace_session *session,
			     const struct grtrace_frame *frame, const struct grtrace_causes *causes)
{
	struct dividing dividing = { parts, session, frame,
				     .time = { frame->present_ns - frame->frame_ns,
					       frame->present_ns } };
	bool cpu_was_late = frame->bound == GRTRACE_FRAME_CPU || frame->signaller.thread.tid;
	enum rank after_jobs = cpu_was_late ? NR_RANKS : ACTIVE_THREAD;
	int err;

	if (!frame->has_job && !(frame->drawn_by.pid && session->threads.nr_switches))
		return 0;
	err = find_thread_pieces(&dividing) ?: claim_for_threads(&dividing, 0, after_jobs);
	if (!err && frame->has_job)
		err = claim_for_jobs(&dividing, causes);
	err = err ?: claim_for_threads(&dividing, after_jobs, NR_RANKS);
	if (!err && frame->has_job)
		err = claim_for_display(&dividing);
	sum_parts(parts);
	grtrace_array_sort(parts->list, parts->count, by_falling_time);
	free(dividing.earlier.list);
	free(dividing.later.list);
	free(dividing.pieces);
	return err;
}
