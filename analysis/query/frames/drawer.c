// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/drawer.h"

#include <sys/param.h>

/* Of so many frames, a process that draws has jobs in three quarters. */
#define LOOK_BACK 8
/* A worker's wait still speaks for a process this many frames later. */
#define WAIT_MEMORY 64

void grtrace_drawer_average(int64_t *usual, int64_t value)
{
	*usual = *usual ? *usual + (value - *usual) / 4 : value;
}

/* Returns NULL if the job has no process, or if every slot has a more regular one. */
static struct grtrace_drawer *drawer_of(struct grtrace_drawers *drawers,
					const struct grtrace_job *job)
{
	struct grtrace_drawer *spare = NULL;

	if (job->pid <= 0)
		return NULL;
	for (size_t i = 0; i < GRTRACE_MAX_DRAWERS; i++) {
		struct grtrace_drawer *drawer = &drawers->list[i];

		if (drawer->pid == job->pid)
			return drawer;
		if (!drawer->last_job && !(drawer->frames & 2) &&
		    (!spare || drawer->frames < spare->frames))
			spare = drawer;
	}
	if (spare)
		*spare = (struct grtrace_drawer){ .pid = job->pid };
	return spare;
}

static void begin_frame(struct grtrace_drawers *drawers)
{
	drawers->nr_frames++;
	for (size_t i = 0; i < GRTRACE_MAX_DRAWERS; i++) {
		struct grtrace_drawer *drawer = &drawers->list[i];

		drawer->frames <<= 1;
		drawer->previous_jobs = drawer->nr_jobs;
		drawer->nr_jobs = 0;
		drawer->last_job = drawer->awaited_job = NULL;
		drawer->worker_wait = NULL;
	}
}

static void note_jobs(struct grtrace_drawers *drawers, const struct grtrace_recent *recent,
		      int64_t from_ns)
{
	const struct grtrace_job *job;

	for (size_t age = 0; (job = grtrace_recent_job(recent, age, from_ns)); age++) {
		struct grtrace_drawer *drawer = drawer_of(drawers, job);

		if (!drawer)
			continue;
		drawer->frames |= 1;
		drawer->nr_jobs++;
		drawer->last_job = drawer->last_job ?: job;
	}
}

static int64_t length_ns(const struct grtrace_recent_wait *wait)
{
	return wait->wait.time.to_ns - wait->wait.time.from_ns;
}

static void note_waits(struct grtrace_drawers *drawers, struct grtrace_recent *recent,
		       int64_t from_ns)
{
	struct grtrace_recent_wait *wait;

	for (size_t age = 0; (wait = grtrace_recent_wait(recent, age, from_ns)); age++) {
		const struct grtrace_job *job;
		struct grtrace_drawer *drawer;

		/* A display takes no commit until its previous flip is complete. */
		if (!wait->by_worker || wait->claimed || wait->wait.time.from_ns < from_ns)
			continue;
		job = grtrace_recent_job_of(recent, &wait->wait);
		drawer = job ? drawer_of(drawers, job) : NULL;
		if (!drawer ||
		    (drawer->worker_wait && length_ns(drawer->worker_wait) >= length_ns(wait)))
			continue;
		drawer->frames |= 1;
		drawer->last_job = drawer->last_job ?: job;
		drawer->awaited_job = job;
		drawer->worker_wait = wait;
	}
}

static bool is_regular(const struct grtrace_drawers *drawers, const struct grtrace_drawer *drawer)
{
	int64_t earlier = MIN(drawers->nr_frames - 1, LOOK_BACK);
	int64_t count = __builtin_popcount(drawer->frames >> 1 & ((1 << LOOK_BACK) - 1));

	return drawer->last_job && count * 4 >= earlier * 3;
}

/* A process that does not wait for the display goes on while a frame is late, and does more. */
bool grtrace_drawer_keeps_step(const struct grtrace_drawers *drawers,
			       const struct grtrace_drawer *drawer)
{
	return is_regular(drawers, drawer) &&
	       (!drawer->usual_jobs_x16 || drawer->nr_jobs * 32 <= drawer->usual_jobs_x16 * 3);
}

/* Workers also wait for other jobs, as when they free memory, so a wait alone proves nothing. */
static bool was_awaited(const struct grtrace_drawers *drawers, const struct grtrace_drawer *drawer)
{
	return drawer->worker_wait && is_regular(drawers, drawer);
}

static bool was_awaited_lately(const struct grtrace_drawers *drawers,
			       const struct grtrace_drawer *drawer)
{
	return drawer->last_job && drawer->pid == drawers->awaited_pid &&
	       drawers->nr_frames - drawers->awaited_frame <= WAIT_MEMORY;
}

static bool is_known(const struct grtrace_drawers *drawers, const struct grtrace_drawer *drawer)
{
	return drawer->pid == drawers->known_pid;
}

typedef bool (*drawer_test)(const struct grtrace_drawers *drawers,
			    const struct grtrace_drawer *drawer);

/* Keeps the candidates that pass. Returns false, and keeps all, if none does. */
static bool narrow(const struct grtrace_drawers *drawers, struct grtrace_drawer **found,
		   size_t *count, drawer_test passes)
{
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++) {
		if (passes(drawers, found[i]))
			found[kept++] = found[i];
	}
	*count = kept ?: *count;
	return kept;
}

static void learn(struct grtrace_drawers *drawers, bool is_late)
{
	for (size_t i = 0; i < GRTRACE_MAX_DRAWERS; i++) {
		struct grtrace_drawer *drawer = &drawers->list[i];

		drawer->nr_alike = drawer->nr_jobs == drawer->previous_jobs ? drawer->nr_alike + 1 :
									      1;
		if (!is_late && drawer->nr_jobs)
			grtrace_drawer_average(&drawer->usual_jobs_x16, drawer->nr_jobs * 16);
	}
}

size_t grtrace_drawers_find(struct grtrace_drawers *drawers, struct grtrace_recent *recent,
			    int64_t from_ns, bool is_late,
			    struct grtrace_drawer *found[GRTRACE_MAX_DRAWERS])
{
	size_t count = GRTRACE_MAX_DRAWERS;

	begin_frame(drawers);
	note_jobs(drawers, recent, from_ns);
	note_waits(drawers, recent, from_ns);
	for (size_t i = 0; i < count; i++)
		found[i] = &drawers->list[i];
	if (narrow(drawers, found, &count, was_awaited)) {
		narrow(drawers, found, &count, grtrace_drawer_keeps_step);
		narrow(drawers, found, &count, was_awaited_lately);
	} else if (!narrow(drawers, found, &count, was_awaited_lately) &&
		   !narrow(drawers, found, &count, grtrace_drawer_keeps_step)) {
		count = 0;
	}
	narrow(drawers, found, &count, is_known);
	if (count == 1)
		drawers->known_pid = found[0]->pid;
	if (count == 1 && found[0]->worker_wait) {
		found[0]->worker_wait->claimed = true;
		drawers->awaited_pid = found[0]->pid;
		drawers->awaited_frame = drawers->nr_frames;
	}
	learn(drawers, is_late);
	return count;
}
