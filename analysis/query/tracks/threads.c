// SPDX-License-Identifier: GPL-2.0
/* A track for the states of each thread that submits jobs, with its waits for fences. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/query/threads/thread_time.h"
#include "analysis/query/tracks/states.h"
#include "common/hash.h"
#include "common/macros.h"

/* So many of the threads with the most jobs get a track. */
#define COMPACT_MAX 6
#define FULL_MAX 256

struct submitter {
	int tid;
	/* That of its first job, so that both are in one group. */
	struct grtrace_track_owner owner;
	int64_t nr_jobs;
	int64_t nr_selected;
	size_t rank;
	char comm[GRTRACE_COMM_LEN];
	UT_hash_handle hh;
};

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
	struct submitter *submitters;
	struct grtrace_interval selected;
	/* The names of the track in hand. */
	char name[GRTRACE_NAME_SIZE];
	char subtitle[32];
};

static const enum grtrace_tint tints[] = {
	[GRTRACE_THREAD_RUNNING] = GRTRACE_TINT_RUNNING,
	[GRTRACE_THREAD_PREEMPTED] = GRTRACE_TINT_PREEMPTED,
	[GRTRACE_THREAD_SLEEPING] = GRTRACE_TINT_SLEEPING,
	[GRTRACE_THREAD_IO] = GRTRACE_TINT_IO,
};

static int busiest_first(const struct submitter *a, const struct submitter *b)
{
	return GRTRACE_COMPARE(b->nr_selected, a->nr_selected) ?:
		       GRTRACE_COMPARE(b->nr_jobs, a->nr_jobs) ?:
								 GRTRACE_COMPARE(a->tid, b->tid);
}

static int count_job(struct producer *producer, const struct grtrace_job *job, int tid)
{
	struct submitter *submitter =
		grtrace_hash_get(producer->submitters, tid, &tid, sizeof(tid));

	if (!submitter)
		return grtrace_fail_memory();
	if (!submitter->nr_jobs++)
		submitter->owner =
			(struct grtrace_track_owner){ job->pid > 0 ? job->pid : tid,
						      *job->comm ? job->comm : "process" };
	submitter->nr_selected +=
		grtrace_selection_overlaps_job(&producer->session->selection, job);
	return 0;
}

static int count_launch(void *producer, const struct grtrace_thread_piece *piece)
{
	if (piece->reason >= GRTRACE_IDLE_HOST || piece->thread.tid <= 0)
		return 0;
	return count_job(producer, *(const struct grtrace_job *const *)piece->note,
			 piece->thread.tid);
}

/*
 * A selected time may lie between two jobs of the thread that matters, so jobs of any time count.
 * A profile's thread counts only if the scheduler's events are found to be of that thread.
 */
static int find_submitters(struct producer *producer, struct grtrace_session *session)
{
	struct grtrace_thread_time *launches = grtrace_thread_time_new(session);
	int err = launches ? 0 : -ENOMEM;
	size_t rank = 0;

	for (size_t i = 0; !err && i < session->phase_list.nr_jobs; i++) {
		const struct grtrace_job *job = session->phase_list.jobs[i].job;
		int64_t submit_ns = job->at_ns[GRTRACE_SUBMIT];

		if (job->tid <= 0 || !grtrace_selection_matches_job(&session->selection, job))
			continue;
		if (!job->kind)
			err = count_job(producer, job, job->tid);
		else if (session->threads.nr_switches && submit_ns != GRTRACE_UNKNOWN)
			err = grtrace_thread_time_ask(launches, job,
						      (struct grtrace_interval){ submit_ns,
										 submit_ns + 1 },
						      &job, sizeof(const struct grtrace_job *));
	}
	err = err ?: grtrace_thread_time_answer(launches, count_launch, producer);
	grtrace_thread_time_free(launches);
	HASH_SORT(producer->submitters, busiest_first);
	for (struct submitter *each = producer->submitters; each; each = each->hh.next)
		each->rank = rank++;
	return err;
}

static struct submitter *find_shown(const struct producer *producer, int tid)
{
	struct submitter *found = grtrace_hash_find(producer->submitters, &tid, sizeof(tid));

	return found && found->rank < (producer->sink->compact ? COMPACT_MAX : FULL_MAX) ? found :
											   NULL;
}

static bool is_shown(void *producer, int tid)
{
	return find_shown(producer, tid);
}

/* A thread begins with its parent's name, so its track gets the last one. */
static int note_name(void *producer, const struct grtrace_thread_period *period)
{
	struct submitter *submitter = find_shown(producer, period->thread.tid);

	if (submitter && *period->thread.comm)
		grtrace_comm_copy(submitter->comm, period->thread.comm);
	return 0;
}

/* Returns false if the thread is not shown at that time. */
static bool find_track(struct producer *producer, const struct grtrace_task *thread,
		       struct grtrace_interval time, struct grtrace_track *track)
{
	const struct submitter *submitter = find_shown(producer, thread->tid);

	if (!submitter ||
	    grtrace_interval_is_empty(grtrace_interval_common(time, producer->selected)))
		return false;
	snprintf(producer->subtitle, sizeof(producer->subtitle), "thread %d", thread->tid);
	snprintf(producer->name, sizeof(producer->name), "states %s", producer->subtitle);
	*track = (struct grtrace_track){ submitter->owner,
					 producer->name,
					 .title = *submitter->comm ? submitter->comm :
								     submitter->owner.name,
					 .subtitle = producer->subtitle,
					 .minor = !producer->session->threads.nr_switches,
					 .order = GRTRACE_ORDER_OF_THREADS + submitter->rank,
					 .is_context = true };
	return true;
}

static void caption_period(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_thread_period *period = subject;

	grtrace_state_caption(caption, tints[period->state], &period->by, period->time);
	if (period->cpu >= 0)
		grtrace_caption_add(caption, "on CPU %d", period->cpu);
}

/* There are many periods, so each has only the arguments that apply. */
static void walk_period(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_thread_period *period = subject;

	if (period->cpu >= 0)
		fn(data, &(struct grtrace_arg){ "cpu", grtrace_cell_count(period->cpu), NULL });
	if (!period->by.tid)
		return;
	fn(data, &(struct grtrace_arg){ "by_tid", grtrace_cell_count(period->by.tid), NULL });
	fn(data, &(struct grtrace_arg){ "by_comm", grtrace_cell_text(period->by.comm), NULL });
}

static int put_period(void *data, const struct grtrace_thread_period *period)
{
	enum grtrace_tint tint = tints[period->state];
	struct producer *producer = data;
	char name[GRTRACE_NAME_SIZE];
	struct grtrace_track track;

	grtrace_state_name(name, tint, &period->by);
	if (period->time.from_ns < period->time.to_ns &&
	    find_track(producer, &period->thread, period->time, &track))
		grtrace_put_slice(producer->sink,
				  &(struct grtrace_slice){
					  &track, "thread", name, period->time.from_ns,
					  period->time.to_ns, GRTRACE_STYLE_PRESENT,
					  .args = { walk_period, period },
					  .caption = caption_period, .subject = period,
					  .record = { period->time.from_ns, 0 }, .tint = tint });
	return producer->sink->err;
}

static int put_wait(void *data, const struct grtrace_thread_wait *wait)
{
	struct producer *producer = data;
	struct grtrace_track states, track;
	char name[GRTRACE_NAME_SIZE], fence[48];
	struct grtrace_arg args[] = { { "fence", GRTRACE_NO_CELL, NULL }, { 0 } };

	if (!find_track(producer, &wait->thread, wait->time, &states))
		return 0;
	snprintf(name, sizeof(name), "fence waits %s", producer->subtitle);
	snprintf(fence, sizeof(fence), "%" PRIu64 ":%" PRIu64, wait->fence_ctx, wait->fence_seqno);
	args[0].cell = grtrace_cell_text(fence);
	track = states;
	track.name = name;
	track.waits_for = &states;
	grtrace_put_slice(producer->sink,
			  &(struct grtrace_slice){ &track, "sync", "fence wait", wait->time.from_ns,
						   wait->time.to_ns, GRTRACE_STYLE_QUEUED,
						   .args = grtrace_args_of_list(args),
						   .record = { wait->time.to_ns, 0 },
						   .tint = GRTRACE_TINT_SYNC });
	return producer->sink->err;
}

static int put_threads(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, sink,
				     .selected = grtrace_selection_range(
					     &session->selection, session->clock_offset_ns) };
	const struct grtrace_threads *threads = &session->threads;
	int err = threads->nr_switches || threads->nr_waits ? find_submitters(&producer, session) :
							      0;

	if (!err && producer.submitters && sink->compact)
		err = grtrace_threads_walk_states(threads, is_shown, note_name, NULL, &producer);
	if (!err && producer.submitters)
		err = grtrace_threads_walk(threads, is_shown, put_period, &producer) ?:
			      grtrace_threads_walk_waits(threads, put_wait, &producer);
	GRTRACE_HASH_FREE(producer.submitters);
	return err;
}

static int note_beginning(void *first_ns, const struct grtrace_thread_wait *wait)
{
	*(int64_t *)first_ns = MIN(*(int64_t *)first_ns, wait->time.from_ns);
	return 0;
}

/* The end of a wait tells its length, so the wait may begin before the trace. */
static int64_t first_wait_ns(const struct grtrace_session *session)
{
	int64_t first_ns = INT64_MAX;

	grtrace_threads_walk_waits(&session->threads, note_beginning, &first_ns);
	return first_ns;
}

const struct grtrace_track_family grtrace_thread_tracks = { GRTRACE_LOAD_FOR_THREAD_TIME,
							    put_threads, first_wait_ns };
