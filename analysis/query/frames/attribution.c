// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/attribution.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/query/frames/bound.h"
#include "common/log.h"

#define MEMORY (4 << 20)

struct item {
	/* Items of one time are played in this order. */
	enum { JOB, WAIT, FLIP } kind;
	union {
		struct grtrace_job job;
		struct grtrace_thread_wait wait;
		struct grtrace_flip flip;
	};
};

struct grtrace_attribution {
	struct grtrace_spill *items;
	/* A bit for each display that has flips. */
	uint64_t flipped;
	struct grtrace_recent recent;
	struct grtrace_drawers drawers[GRTRACE_MAX_DISPLAYS];
	/* The job that drew each display's last frame that had one. */
	struct grtrace_job drawn_by[GRTRACE_MAX_DISPLAYS];
	/* From each display's last flip to its event. */
	int64_t told_after_ns[GRTRACE_MAX_DISPLAYS];
	/* The device of the first job, and whether any job had another. */
	const char *device;
	bool has_other_device;
	/* The trace lacks jobs, so the process that is left need not be the one that drew. */
	bool lacks_jobs;
	/* Before this some flips may be missing, and outside that some jobs. */
	int64_t begun_ns;
	struct grtrace_interval loss_free;

	grtrace_attributed_fn fn;
	void *data;
};

static int compare_kinds(const void *a, const void *b)
{
	return (int)((const struct item *)a)->kind - (int)((const struct item *)b)->kind;
}

struct grtrace_attribution *grtrace_attribution_new(void)
{
	struct grtrace_attribution *attribution = calloc(1, sizeof(*attribution));

	if (!attribution) {
		grtrace_fail_memory();
		return NULL;
	}
	attribution->items = grtrace_spill_new(MEMORY, sizeof(struct item), compare_kinds);
	if (attribution->items)
		return attribution;
	free(attribution);
	return NULL;
}

static int keep(struct grtrace_attribution *attribution, int64_t time_ns, const struct item *item,
		size_t member_size)
{
	size_t size = offsetof(struct item, job) + member_size;
	void *room = grtrace_spill_add(attribution->items, time_ns, size);

	if (!room)
		return -ENOMEM;
	memcpy(room, item, size);
	return 0;
}

int grtrace_attribution_add(struct grtrace_attribution *attribution,
			    const struct grtrace_flip *flip)
{
	attribution->flipped |= UINT64_C(1) << flip->display;
	return keep(attribution, flip->delivered_ns, &(struct item){ FLIP, .flip = *flip },
		    sizeof(*flip));
}

static int keep_job(void *data, const struct grtrace_job *job)
{
	struct grtrace_attribution *attribution = data;
	int64_t end_ns = grtrace_recent_end_ns(job);

	/* A profiler's kernels have no fence that a flip could wait for. */
	if (job->kind || end_ns == GRTRACE_UNKNOWN)
		return 0;
	if (job->ring && !attribution->device)
		attribution->device = job->ring->device;
	else if (job->ring && attribution->device != job->ring->device)
		attribution->has_other_device |= !!strcmp(attribution->device, job->ring->device);
	return keep(attribution, end_ns, &(struct item){ JOB, .job = *job }, sizeof(*job));
}

static int keep_wait(void *data, const struct grtrace_thread_wait *wait)
{
	return keep(data, wait->time.to_ns, &(struct item){ WAIT, .wait = *wait }, sizeof(*wait));
}

/* A compositor may poll a client's fence, which leaves no wait in the trace. */
static bool may_have_polled(const struct grtrace_drawers *drawers,
			    const struct grtrace_frame *frame)
{
	for (size_t i = 0; i < GRTRACE_MAX_DRAWERS; i++) {
		const struct grtrace_drawer *other = &drawers->list[i];

		if (other->pid != frame->drawn_by.pid &&
		    grtrace_drawer_keeps_step(drawers, other) &&
		    grtrace_bound_may_follow(frame, other))
			return true;
	}
	return false;
}

/* With several candidates, a verdict stands only if it is the same for each. */
static void attribute(struct grtrace_attribution *attribution, const struct grtrace_flip *flip,
		      struct grtrace_frame *frame)
{
	struct grtrace_drawers *drawers = &attribution->drawers[flip->display];
	struct grtrace_drawer *found[GRTRACE_MAX_DRAWERS];
	const struct grtrace_frame plain = *frame;
	size_t count = grtrace_drawers_find(drawers, &attribution->recent,
					    frame->present_ns - frame->frame_ns,
					    grtrace_frame_is_late(frame), found);
	struct grtrace_interval time = { frame->present_ns - frame->frame_ns, frame->present_ns };
	bool lacks_jobs = attribution->lacks_jobs || flip->after_loss ||
			  !grtrace_interval_holds(attribution->loss_free, time);
	bool agree = true;

	for (size_t i = 0; i < count; i++) {
		struct grtrace_frame verdict = plain;

		if (lacks_jobs && !found[i]->worker_wait)
			continue;
		grtrace_bound_decide(&verdict, found[i], &attribution->recent,
				     __builtin_popcountll(attribution->flipped) > 1);
		agree &= !i || verdict.bound == frame->bound;
		*frame = verdict;
	}
	if (count > 1) {
		enum grtrace_frame_bound bound = frame->bound;

		*frame = plain;
		if (agree && grtrace_frame_is_late(frame))
			frame->bound = bound;
	} else if (frame->bound == GRTRACE_FRAME_CPU && may_have_polled(drawers, frame)) {
		frame->bound = GRTRACE_FRAME_UNKNOWN;
	}
	/* A virtual display may flip before the job ends, so a frame need not hold a job's end. */
	if (frame->has_job)
		attribution->drawn_by[flip->display] = frame->drawn_by;
	else if (frame->period_ns <= 0 && count <= 1 && !lacks_jobs)
		frame->drawn_by = attribution->drawn_by[flip->display];
}

static int play_flip(struct grtrace_attribution *attribution, const struct grtrace_flip *flip)
{
	struct grtrace_frame frame = {
		.present_ns = flip->present_ns,
		.frame_ns = flip->frame_ns,
		.missed_vblanks = flip->missed_vblanks,
		.vblanks = flip->vblanks,
		.period_ns = flip->vblanks > 0 ? MAX(flip->frame_ns / flip->vblanks, 1) :
						 GRTRACE_UNKNOWN,
		.after_pause = flip->frame_ns != GRTRACE_UNKNOWN && !flip->in_animation,
		.told_after_ns = attribution->told_after_ns[flip->display],
	};

	attribution->told_after_ns[flip->display] = flip->delivered_ns - flip->present_ns;
	/* The flips in between may be in a buffer that begins later. */
	if (!flip->saw_vblanks && frame.present_ns - frame.frame_ns < attribution->begun_ns) {
		frame.frame_ns = frame.missed_vblanks = frame.vblanks = GRTRACE_UNKNOWN;
		frame.after_pause = false;
	}
	if (frame.frame_ns != GRTRACE_UNKNOWN)
		attribute(attribution, flip, &frame);
	return attribution->fn(attribution->data, flip->display, &frame);
}

static int play(void *data, int64_t time_ns, const void *record)
{
	struct grtrace_attribution *attribution = data;
	const struct item *item = record;

	if (item->kind == FLIP)
		return play_flip(attribution, &item->flip);
	if (item->kind == JOB)
		grtrace_recent_add_job(&attribution->recent, &item->job);
	else
		grtrace_recent_add_wait(&attribution->recent, &item->wait);
	return 0;
}

int grtrace_attribution_run(struct grtrace_attribution *attribution,
			    struct grtrace_session *session, grtrace_attributed_fn fn, void *data)
{
	const struct grtrace_quality *quality = &session->trace->quality;
	int err;

	if (!attribution->flipped)
		return 0;
	attribution->fn = fn;
	attribution->data = data;
	attribution->lacks_jobs = quality->filtered || quality->thinning.ways & GRTRACE_THIN_JOBS;
	attribution->begun_ns = grtrace_displays_begun_ns(&session->displays);
	attribution->loss_free = GRTRACE_ALL_TIME;
	if (quality->stock.ragged)
		attribution->loss_free = (struct grtrace_interval){
			grtrace_monotonic_ns(quality->stock.loss_free_from_ns,
					     session->clock_offset_ns),
			grtrace_monotonic_ns(quality->stock.loss_free_to_ns,
					     session->clock_offset_ns)
		};
	err = grtrace_job_store_walk(&session->store, keep_job, attribution);
	err = err ?: grtrace_threads_walk_waits(&session->threads, keep_wait, attribution);
	return err ?: grtrace_spill_walk(attribution->items, play, attribution);
}

/* With two GPUs, one may draw what the other shows. */
const char *grtrace_attribution_device(const struct grtrace_attribution *attribution,
				       size_t display)
{
	bool is_known = attribution->drawers[display].known_pid && attribution->device &&
			!attribution->has_other_device;

	return is_known ? attribution->device : "";
}

void grtrace_attribution_free(struct grtrace_attribution *attribution)
{
	if (attribution)
		grtrace_spill_free(attribution->items);
	free(attribution);
}
