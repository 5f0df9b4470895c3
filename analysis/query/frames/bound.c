// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/bound.h"

#include <sys/param.h>

#include "common/units.h"

/* A flip must be programmed some time before its vblank. */
#define FLIP_MARGIN_NS (2 * GRTRACE_NS_PER_MS)
/* Without a worker's wait, a process must have had the same number of jobs in so many frames. */
#define ALIKE_FRAMES 4

/* The part of a frame in which the process had work on the GPU, or waited for another's. */
struct gpu_time {
	struct grtrace_interval frame;
	int64_t total_ns;
	/* The jobs come by falling end, so all time after this is counted. */
	int64_t counted_from_ns;
	/* Of the jobs that were unfinished at a missed vblank, the one that held it up longest. */
	const struct grtrace_job *culprit;
	int64_t culprit_ns;
};

static struct grtrace_interval flight_of(const struct grtrace_job *job)
{
	return (struct grtrace_interval){ grtrace_job_first_ns(job, GRTRACE_SUBMIT),
					  grtrace_recent_end_ns(job) };
}

static int64_t margin_ns(const struct grtrace_frame *frame)
{
	return MIN(FLIP_MARGIN_NS, frame->period_ns / 4);
}

static bool spans_missed_vblank(const struct grtrace_frame *frame, struct grtrace_interval time)
{
	struct grtrace_interval missed;
	int64_t next_ns;

	if (!grtrace_frame_is_late(frame))
		return false;
	missed = grtrace_frame_missed_time(frame);
	if (time.from_ns > missed.to_ns)
		return false;
	next_ns =
		missed.to_ns - (missed.to_ns - time.from_ns) / frame->period_ns * frame->period_ns;
	return time.to_ns + margin_ns(frame) > MAX(next_ns, missed.from_ns);
}

static void add_time(struct gpu_time *gpu, const struct grtrace_frame *frame,
		     const struct grtrace_job *job, struct grtrace_interval time)
{
	time = grtrace_interval_common(time, gpu->frame);
	if (grtrace_interval_is_empty(time))
		return;
	gpu->total_ns += MAX(MIN(time.to_ns, gpu->counted_from_ns) - time.from_ns, 0);
	gpu->counted_from_ns = MIN(gpu->counted_from_ns, time.from_ns);
	if (spans_missed_vblank(frame, time) &&
	    (!gpu->culprit || time.to_ns - time.from_ns > gpu->culprit_ns)) {
		gpu->culprit = job;
		gpu->culprit_ns = time.to_ns - time.from_ns;
	}
}

/* Returns the process's next wait for another process's job, from @age on, and that job. */
static const struct grtrace_thread_wait *next_wait(struct grtrace_recent *recent, size_t *age,
						   const struct grtrace_job *own, int64_t since_ns,
						   const struct grtrace_job **job)
{
	const struct grtrace_recent_wait *entry;

	while ((entry = grtrace_recent_wait(recent, (*age)++, since_ns))) {
		const struct grtrace_task *thread = &entry->wait.thread;

		if (thread->pid != own->pid && thread->tid != own->pid && thread->tid != own->tid)
			continue;
		*job = grtrace_recent_job_of(recent, &entry->wait);
		if (*job && (*job)->pid != own->pid)
			return &entry->wait;
	}
	return NULL;
}

static void add_process(struct gpu_time *gpu, const struct grtrace_frame *frame,
			struct grtrace_recent *recent)
{
	const struct grtrace_job *own = &frame->drawn_by, *job, *awaited = NULL;
	int64_t since_ns = gpu->frame.from_ns;
	size_t job_age = 0, wait_age = 0;
	const struct grtrace_thread_wait *wait =
		next_wait(recent, &wait_age, own, since_ns, &awaited);

	do {
		job = grtrace_recent_job(recent, job_age++, since_ns);
		/* A wait counts until its job ends. After that, the thread lacks only a CPU. */
		while (wait &&
		       (!job || grtrace_recent_end_ns(awaited) >= grtrace_recent_end_ns(job))) {
			add_time(gpu, frame, awaited,
				 grtrace_interval_common(wait->time, flight_of(awaited)));
			wait = next_wait(recent, &wait_age, own, since_ns, &awaited);
		}
		if (job && job->pid == own->pid)
			add_time(gpu, frame, job, flight_of(job));
	} while (job);
}

/* A slow pace and a pause are not late, unless the frame's job was the reason for them. */
static void count_vblanks_of_job(struct grtrace_frame *frame)
{
	struct grtrace_interval flight = flight_of(&frame->drawn_by);
	int64_t from_ns = MAX(flight.from_ns, frame->present_ns - frame->frame_ns);
	int64_t ahead_ns = frame->present_ns - from_ns;

	if (frame->vblanks < 2 || flight.to_ns - from_ns <= frame->period_ns ||
	    frame->present_ns - flight.to_ns > frame->period_ns + margin_ns(frame) ||
	    !frame->is_confirmed)
		return;
	frame->missed_vblanks =
		MAX(frame->missed_vblanks, MIN(ahead_ns / frame->period_ns, frame->vblanks - 1));
}

static bool is_filled_by_job(const struct grtrace_frame *frame)
{
	struct grtrace_interval flight = flight_of(&frame->drawn_by);
	int64_t from_ns = MAX(flight.from_ns, frame->present_ns - frame->frame_ns);

	return frame->is_confirmed && flight.to_ns - from_ns > frame->frame_ns / 2;
}

static bool was_held_up(const struct grtrace_frame *frame)
{
	struct grtrace_interval missed = grtrace_frame_missed_time(frame);
	int64_t ready_for_ns = missed.to_ns - frame->worker_wait.time.to_ns;

	return frame->worker_wait.thread.tid &&
	       ready_for_ns > (missed.to_ns - missed.from_ns) / 2 + margin_ns(frame);
}

static enum grtrace_frame_bound bound_of(const struct grtrace_frame *frame,
					 const struct grtrace_drawer *drawer,
					 const struct gpu_time *gpu, int64_t cpu_ns)
{
	if (frame->was_held_up || !grtrace_job_saw(&frame->drawn_by, GRTRACE_SUBMIT))
		return GRTRACE_FRAME_UNKNOWN;
	/* A compositor may start late on purpose, so what counts is which side grew more. */
	if (gpu->culprit && gpu->total_ns - drawer->usual_gpu_ns > cpu_ns - drawer->usual_cpu_ns)
		return GRTRACE_FRAME_GPU;
	/* The program could not start until a late interrupt told it of the previous flip. */
	return frame->told_after_ns > cpu_ns / 2 ? GRTRACE_FRAME_UNKNOWN : GRTRACE_FRAME_CPU;
}

void grtrace_bound_decide(struct grtrace_frame *frame, struct grtrace_drawer *drawer,
			  struct grtrace_recent *recent, bool only_awaited)
{
	struct gpu_time gpu = { .counted_from_ns = INT64_MAX };
	int64_t cpu_ns;

	frame->has_job = true;
	frame->job = frame->drawn_by = *(drawer->awaited_job ?: drawer->last_job);
	frame->is_confirmed = drawer->worker_wait || drawer->nr_alike >= ALIKE_FRAMES;
	if (drawer->worker_wait)
		frame->worker_wait = drawer->worker_wait->wait;
	frame->after_pause &= !is_filled_by_job(frame);
	if (frame->period_ns <= 0)
		return;
	count_vblanks_of_job(frame);
	gpu.frame = (struct grtrace_interval){ frame->present_ns - frame->frame_ns,
					       grtrace_recent_end_ns(&frame->job) };
	if (grtrace_frame_is_late(frame))
		gpu.frame.to_ns = MAX(gpu.frame.to_ns, grtrace_frame_missed_time(frame).to_ns);
	/* The work on a frame after a pause begins at an unknown time before its job. */
	if (frame->after_pause)
		gpu.frame.from_ns = MAX(gpu.frame.from_ns, flight_of(&frame->job).from_ns);
	if (only_awaited && drawer->awaited_job)
		add_time(&gpu, frame, drawer->awaited_job, flight_of(drawer->awaited_job));
	else
		add_process(&gpu, frame, recent);
	cpu_ns = MAX(gpu.frame.to_ns - gpu.frame.from_ns - gpu.total_ns, 0);
	if (grtrace_frame_is_late(frame)) {
		frame->was_held_up = was_held_up(frame);
		frame->bound = bound_of(frame, drawer, &gpu, cpu_ns);
		if (frame->bound == GRTRACE_FRAME_GPU)
			frame->job = *gpu.culprit;
	} else if (!frame->after_pause) {
		grtrace_drawer_average(&drawer->usual_gpu_ns, gpu.total_ns);
		grtrace_drawer_average(&drawer->usual_cpu_ns, cpu_ns);
	}
}

bool grtrace_bound_may_follow(const struct grtrace_frame *frame, const struct grtrace_drawer *other)
{
	struct grtrace_interval flight = flight_of(other->last_job);
	int64_t after_ns = flight_of(&frame->drawn_by).from_ns - flight.to_ns;

	return after_ns >= 0 && after_ns < frame->period_ns &&
	       flight.to_ns - flight.from_ns > frame->period_ns / 2 &&
	       spans_missed_vblank(frame, flight);
}
