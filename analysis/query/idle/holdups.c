// SPDX-License-Identifier: GPL-2.0
/*
 * Most gaps are answered at once. One whose job is in the wait log is first joined with that job's
 * waits, and each wait is then joined with the job whose fence it was for.
 */
#include "analysis/query/idle/holdups.h"

#include "analysis/query/idle/fence_join.h"
#include "common/array.h"
#include "common/units.h"

/* A scheduler takes a ready job well within this. A longer time may hide a wait for a fence. */
#define SCHEDULING_MAX_NS GRTRACE_NS_PER_MS

enum kind { LOGGED, OWNER, GAP };

struct logged_record {
	struct grtrace_fence_record head;
	struct grtrace_logged_wait wait;
};

struct gap_record {
	struct grtrace_fence_record head;
	struct grtrace_gap gap;
	/* In the second join, the gap is cut so that it holds just this wait. */
	struct grtrace_interval wait;
	int64_t launched_ns;
};

struct owner_record {
	struct grtrace_fence_record head;
	const struct grtrace_ring *ring;
	struct grtrace_task process;
	int64_t complete_ns;
	/* The fence is the one that signals when the job is committed. */
	bool is_scheduled_fence;
};

struct joining {
	struct grtrace_session *session;
	grtrace_holdup_fn fn;
	void *data;
	struct grtrace_fence_join by_job;
	struct grtrace_fence_join by_fence;

	/* What the first join has given of the current job. */
	struct grtrace_fence_record job;
	struct grtrace_wait *waits;
	size_t nr_waits;
	int64_t launched_ns;
	/* And the second of the current fence. Its ring is NULL if it has given nothing. */
	struct owner_record owner;
};

static struct grtrace_holdup holdup_of(const struct grtrace_gap *gap)
{
	return (struct grtrace_holdup){ gap, grtrace_instant(gap->time.from_ns),
					.by.pid = GRTRACE_UNKNOWN };
}

/* Passes on the time from the end of the holdup before until @to_ns. */
static int put(const struct joining *joining, struct grtrace_holdup *holdup, int64_t to_ns,
	       enum grtrace_idle_reason reason)
{
	to_ns = MIN(to_ns, holdup->gap->time.to_ns);
	if (to_ns <= holdup->time.to_ns)
		return 0;
	holdup->time = (struct grtrace_interval){ holdup->time.to_ns, to_ns };
	holdup->reason = reason;
	return joining->fn(joining->data, holdup);
}

/* The same, where an eviction goes before @reason. Only user queues are evicted. */
static int advance(const struct joining *joining, struct grtrace_holdup *holdup, int64_t to_ns,
		   enum grtrace_idle_reason reason)
{
	const struct grtrace_job *job = &holdup->gap->job;
	const struct grtrace_interval executed = { job->at_ns[GRTRACE_START],
						   job->at_ns[GRTRACE_END] };
	int err = 0;

	to_ns = MIN(to_ns, holdup->gap->time.to_ns);
	if (!job->kind)
		return put(joining, holdup, to_ns, reason);
	while (!err && holdup->time.to_ns < to_ns) {
		struct grtrace_interval evicted = grtrace_evicted_next(
			&joining->session->evicted, job->pid, executed, holdup->time.to_ns);
		struct grtrace_holdup absent;

		err = put(joining, holdup, MIN(evicted.from_ns, to_ns), reason);
		absent = holdup_of(holdup->gap);
		absent.time = holdup->time;
		err = err ?: put(joining, &absent, MIN(evicted.to_ns, to_ns), GRTRACE_IDLE_EVICTED);
		holdup->time = absent.time;
	}
	return err;
}

/* The job may have waited for a fence in the gap, and the trace would not show that. */
static bool may_hide_wait(const struct grtrace_gap *gap)
{
	const struct grtrace_job *job = &gap->job;
	int64_t from_ns = MAX(gap->time.from_ns, job->at_ns[GRTRACE_SUBMIT]);

	return !job->kind && job->gpu_wait_ns &&
	       job->at_ns[GRTRACE_COMMIT] - from_ns > SCHEDULING_MAX_NS;
}

/* For a gap in which the trace shows no wait. */
static int divide(const struct joining *joining, const struct grtrace_gap *gap)
{
	struct grtrace_holdup holdup = holdup_of(gap);
	int err = 0;

	holdup.launched_ns = joining->launched_ns;
	if (!grtrace_job_saw(&gap->job, GRTRACE_SUBMIT) ||
	    (!joining->nr_waits && may_hide_wait(gap)))
		err = put(joining, &holdup, grtrace_job_first_ns(&gap->job, GRTRACE_COMMIT),
			  GRTRACE_IDLE_UNKNOWN);
	return err ?: advance(joining, &holdup, gap->time.to_ns, GRTRACE_IDLE_LAUNCH);
}

static int ask_for_owner(struct joining *joining, struct gap_record *record, int64_t to_ns)
{
	int err;

	record->gap.time.to_ns = to_ns;
	err = grtrace_fence_join_add(&joining->by_fence, &record->head, sizeof(*record), true);
	record->gap.time.from_ns = to_ns;
	return err;
}

/* Cuts the gap at the end of each of its job's waits but the last. */
static int divide_by_waits(struct joining *joining, const struct grtrace_gap *gap)
{
	const struct grtrace_job *job = &gap->job;
	/* A compute job waits on its stream, and any other job in the scheduler. */
	int64_t left_ns = grtrace_job_first_ns(job, job->kind ? GRTRACE_START : GRTRACE_COMMIT);
	struct gap_record record = { .gap = *gap, .launched_ns = joining->launched_ns };
	int err = 0;

	for (size_t i = 0; !err && grtrace_job_saw(job, GRTRACE_SUBMIT) && i < joining->nr_waits;
	     i++) {
		const struct grtrace_wait *wait = &joining->waits[i];
		int64_t to_ns = wait->to_ns == GRTRACE_UNKNOWN ? left_ns :
								 MIN(wait->to_ns, left_ns);
		struct grtrace_interval time = grtrace_interval_common(
			gap->time,
			(struct grtrace_interval){ MAX(wait->from_ns, record.wait.to_ns), to_ns });

		/* An earlier job may have had the same key. */
		if (time.from_ns >= time.to_ns || wait->from_ns < job->at_ns[GRTRACE_SUBMIT])
			continue;
		if (record.wait.to_ns)
			err = ask_for_owner(joining, &record, record.wait.to_ns);
		record.head = (struct grtrace_fence_record){ wait->fence_ctx, wait->fence_seqno,
							     to_ns, GAP };
		record.wait = time;
	}
	return err			 ?:
		       record.wait.to_ns ? ask_for_owner(joining, &record, gap->time.to_ns) :
					   divide(joining, gap);
}

static int take_gap(void *data, const struct grtrace_gap *gap)
{
	struct joining *joining = data;
	struct grtrace_holdup holdup = holdup_of(gap);
	struct gap_record record;

	if (gap->is_doubtful)
		return put(joining, &holdup, gap->time.to_ns, GRTRACE_IDLE_UNKNOWN);
	if (!grtrace_fence_join_wants(&joining->by_job, gap->job.ctx, gap->job.seqno))
		return divide(joining, gap);
	record = (struct gap_record){ { gap->job.ctx, gap->job.seqno, INT64_MAX, GAP },
				      .gap = *gap };
	return grtrace_fence_join_add(&joining->by_job, &record.head, sizeof(record), false);
}

static int take_logged(void *data, int64_t time_ns, const void *bytes)
{
	const struct grtrace_logged_wait *wait = bytes;
	const struct logged_record record = { { wait->ctx, wait->seqno, time_ns, LOGGED }, *wait };
	struct joining *joining = data;

	return grtrace_fence_join_add(&joining->by_job, &record.head, sizeof(record), true);
}

static bool is_same_fence(const struct grtrace_fence_record *a,
			  const struct grtrace_fence_record *b)
{
	return a->ctx == b->ctx && a->seqno == b->seqno;
}

/* A job waits for one fence at a time. */
static int join_job(void *data, int64_t key, const void *bytes)
{
	const struct grtrace_fence_record *head = bytes;
	const struct grtrace_logged_wait *logged = &((const struct logged_record *)bytes)->wait;
	struct joining *joining = data;
	struct grtrace_wait *last;

	if (!is_same_fence(head, &joining->job))
		joining->nr_waits = joining->launched_ns = 0;
	joining->job = *head;
	if (head->kind == GAP)
		return divide_by_waits(joining, &((const struct gap_record *)bytes)->gap);
	if (logged->kind == GRTRACE_LOGGED_ENTER)
		return grtrace_array_push(joining->waits, joining->nr_waits,
					  { logged->ctx, logged->seqno, logged->fence_ctx,
					    logged->fence_seqno, head->time_ns, GRTRACE_UNKNOWN });
	last = joining->nr_waits ? &joining->waits[joining->nr_waits - 1] : NULL;
	if (logged->kind == GRTRACE_LOGGED_LAUNCHED)
		joining->launched_ns = head->time_ns;
	else if (last && last->fence_ctx == logged->fence_ctx &&
		 last->fence_seqno == logged->fence_seqno)
		last->to_ns = head->time_ns;
	return 0;
}

/* A scheduler's job has a scheduled fence too, whose context is one below its own. */
static int take_owner(void *data, const struct grtrace_job *job)
{
	struct joining *joining = data;
	int err = 0;

	for (int scheduled = 0; !err && job->ring && scheduled <= !job->kind; scheduled++) {
		struct owner_record record;

		if (!grtrace_fence_join_wants(&joining->by_fence, job->ctx - scheduled, job->seqno))
			continue;
		record = (struct owner_record){
			{ job->ctx - scheduled, job->seqno,
			  grtrace_job_first_ns(job, GRTRACE_SUBMIT), OWNER },
			job->ring,
			{ .pid = job->pid },
			job->at_ns[GRTRACE_COMPLETE],
			scheduled,
		};
		memcpy(record.process.comm, job->comm, sizeof(job->comm));
		err = grtrace_fence_join_add(&joining->by_fence, &record.head, sizeof(record),
					     false);
	}
	return err;
}

/* Once the other job has completed, or if it ran on this device, only the hand-over is left. */
static int divide_at_wait(const struct joining *joining, const struct gap_record *record)
{
	const struct owner_record *owner = &joining->owner;
	const struct grtrace_gap *gap = &record->gap;
	struct grtrace_holdup holdup = holdup_of(gap), waiting = holdup;
	int64_t met_ns = record->wait.to_ns;
	int err = 0;

	holdup.launched_ns = record->launched_ns;
	if (owner->ring && !strcmp(owner->ring->device, gap->ring->device)) {
		met_ns = record->wait.from_ns;
	} else if (owner->ring && !owner->is_scheduled_fence) {
		waiting.by = owner->process;
		if (owner->complete_ns != GRTRACE_UNKNOWN)
			met_ns = MIN(met_ns, owner->complete_ns);
	}
	if (met_ns > record->wait.from_ns) {
		err = advance(joining, &holdup, record->wait.from_ns, GRTRACE_IDLE_LAUNCH);
		waiting.time = holdup.time;
		err = err ?: advance(joining, &waiting, met_ns, GRTRACE_IDLE_DEPENDENCY);
		holdup.time = waiting.time;
	}
	return err ?: advance(joining, &holdup, gap->time.to_ns, GRTRACE_IDLE_LAUNCH);
}

static int join_fence(void *data, int64_t key, const void *bytes)
{
	const struct grtrace_fence_record *head = bytes;
	const struct owner_record *owner = bytes;
	struct joining *joining = data;

	if (!is_same_fence(head, &joining->owner.head))
		joining->owner.ring = NULL;
	if (head->kind == GAP)
		return divide_at_wait(joining, bytes);
	if (!joining->owner.ring || !owner->is_scheduled_fence)
		joining->owner = *owner;
	return 0;
}

int grtrace_holdups_walk(struct grtrace_session *session, const struct grtrace_measured *measured,
			 grtrace_holdup_fn fn, void *data)
{
	struct joining joining = { session, fn, data,
				   .by_job.record_max = sizeof(struct gap_record),
				   .by_fence.record_max = sizeof(struct gap_record) };
	struct grtrace_spill *log = session->waits.log.spill;
	int err = log ? grtrace_spill_walk(log, take_logged, &joining) : 0;

	err = err ?: grtrace_gaps_walk(session, measured, take_gap, &joining);
	err = err ?: grtrace_fence_join_walk(&joining.by_job, join_job, &joining);
	grtrace_fence_join_free(&joining.by_job);
	if (!err && joining.by_fence.spill)
		err = grtrace_job_store_walk_times(&session->store, take_owner, &joining);
	err = err ?: grtrace_fence_join_walk(&joining.by_fence, join_fence, &joining);
	grtrace_fence_join_free(&joining.by_fence);
	free(joining.waits);
	return err;
}
