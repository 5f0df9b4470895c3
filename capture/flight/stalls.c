// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/stalls.h"

#include <string.h>
#include <sys/param.h>

/* A job or frame that is this many times slower than all of a stall so far is a stall of its own. */
#define WORSE 4

#define for_each(at, array) \
	for (typeof (&(array)[0])(at) = (array); (at) < (array) + GRTRACE_STALLS_REMEMBERED; (at)++)

static bool is_late_job(const struct grtrace_trigger *trigger)
{
	return trigger->kind <= GRTRACE_TRIGGER_HANG;
}

static bool is_same_kind(const struct grtrace_trigger *a, const struct grtrace_trigger *b)
{
	return a->kind == b->kind || (is_late_job(a) && is_late_job(b));
}

static bool is_same_job(const struct grtrace_trigger *a, const struct grtrace_trigger *b)
{
	return grtrace_trigger_has_job(a) && a->ctx == b->ctx && a->seqno == b->seqno;
}

static bool is_on_ring(const struct grtrace_trigger *hung)
{
	return strcmp(hung->detail, "queued") != 0 && strcmp(hung->detail, "waiting") != 0;
}

static bool is_much_worse(const struct grtrace_trigger *incoming, int64_t worst_ns)
{
	return (is_late_job(incoming) || incoming->kind == GRTRACE_TRIGGER_FRAME) &&
	       incoming->age_ns / WORSE >= worst_ns;
}

/* Adds a completion, or a later sight of the job in flight. */
static void learn(struct grtrace_trigger *known, const struct grtrace_trigger *incoming)
{
	if (!is_late_job(incoming) || !is_same_job(known, incoming))
		return;
	known->names = incoming->names;
	known->pid = incoming->pid;
	known->status = known->status ? known->status : incoming->status;
	if (!is_late_job(known) || known->at_least) {
		/* A job whose submit was not seen has no latency. */
		known->at_least = incoming->at_least || incoming->age_ns < 0;
		known->age_ns = MAX(known->age_ns, incoming->age_ns);
	}
	if (is_late_job(known) && (known->kind == GRTRACE_TRIGGER_HANG || !incoming->at_least)) {
		known->kind = incoming->kind;
		known->time_ns = incoming->time_ns;
		memcpy(known->detail, incoming->detail, sizeof(known->detail));
	}
}

static void learn_all(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	for (size_t i = 0; i < stalls->incident.nr_triggers; i++)
		learn(&stalls->incident.triggers[i], incoming);
	for_each(culprit, stalls->culprits) {
		if (!is_same_job(&culprit->trigger, incoming))
			continue;
		learn(&culprit->trigger, incoming);
		if (is_late_job(incoming))
			culprit->in_flight = incoming->kind == GRTRACE_TRIGGER_HANG;
		culprit->on_ring = culprit->in_flight && is_on_ring(incoming);
	}
}

static void remember(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	struct grtrace_culprit *oldest = stalls->culprits;
	bool in_flight = incoming->kind == GRTRACE_TRIGGER_HANG;

	/* One that is in flight would trigger again. */
	for_each(culprit, stalls->culprits) {
		if (culprit->in_flight != oldest->in_flight ? oldest->in_flight :
							      culprit->named_ns < oldest->named_ns)
			oldest = culprit;
	}
	*oldest = (struct grtrace_culprit){ *incoming, incoming->time_ns, in_flight,
					    in_flight && is_on_ring(incoming) };
}

static bool is_due_to(const struct grtrace_culprit *culprit, const struct grtrace_trigger *incoming)
{
	/* A hung job's timeout is a new incident: the reset that follows is in no file yet. */
	if (is_same_job(&culprit->trigger, incoming))
		return is_late_job(incoming) || is_same_kind(&culprit->trigger, incoming);
	if (!is_late_job(incoming) || !grtrace_trigger_has_job(&culprit->trigger))
		return false;
	/* It was in flight at the time, on whichever ring. */
	if (grtrace_trigger_from_ns(incoming) <= culprit->named_ns &&
	    !is_much_worse(incoming, culprit->trigger.age_ns))
		return true;
	if (incoming->kind != GRTRACE_TRIGGER_HANG || !culprit->in_flight)
		return false;
	/* It is stuck behind that one, or beside it. */
	if (culprit->trigger.ring_id == incoming->ring_id)
		return culprit->on_ring || !is_on_ring(incoming);
	/* A fence leads from any ring to any other, and a survey does not say whose it is. */
	return culprit->on_ring && !strcmp(incoming->detail, "waiting");
}

static bool is_in_place_of(const struct grtrace_run *run, const struct grtrace_trigger *incoming)
{
	const struct grtrace_trigger *latest = &run->latest;

	return run->until_ns && is_same_kind(latest, incoming) &&
	       latest->ring_id == incoming->ring_id && latest->gpu_id == incoming->gpu_id &&
	       (incoming->kind != GRTRACE_TRIGGER_ERROR ||
		!strcmp(latest->detail, incoming->detail));
}

static bool is_repeat(const struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	for_each(culprit, stalls->culprits) {
		if (is_due_to(culprit, incoming))
			return true;
	}
	for_each(run, stalls->runs) {
		if (is_in_place_of(run, incoming) &&
		    grtrace_trigger_from_ns(incoming) <= run->until_ns &&
		    !is_much_worse(incoming, run->worst_ns))
			return true;
	}
	return false;
}

static void extend_run(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	struct grtrace_run *found = stalls->runs;

	for_each(run, stalls->runs) {
		if (is_in_place_of(run, incoming)) {
			found = run;
			break;
		}
		if (run->until_ns < found->until_ns)
			found = run;
	}
	if (!is_in_place_of(found, incoming) || grtrace_trigger_from_ns(incoming) > found->until_ns)
		*found = (struct grtrace_run){ 0 };
	found->latest = *incoming;
	found->worst_ns = MAX(found->worst_ns, incoming->age_ns);
	found->until_ns = MAX(found->until_ns, incoming->time_ns + stalls->rearm_ns);
}

void grtrace_stalls_bridge(struct grtrace_stalls *stalls, int64_t from_ns, int64_t to_ns)
{
	for_each(run, stalls->runs) {
		if (run->until_ns && run->until_ns >= from_ns)
			run->until_ns = MAX(run->until_ns, to_ns + stalls->rearm_ns);
	}
}

static void join(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	struct grtrace_flight *incident = &stalls->incident;

	if (!incident->count) {
		stalls->opened_ns = stalls->latest_ns = incoming->time_ns;
		stalls->limit_ns = incoming->time_ns + GRTRACE_STALLS_LONGEST_NS;
	}
	stalls->latest_ns = MAX(stalls->latest_ns, incoming->time_ns);
	for (size_t i = 0; i < incident->nr_triggers; i++) {
		if (!is_same_kind(&incident->triggers[i], incoming))
			continue;
		incident->count += !is_same_job(&incident->triggers[i], incoming);
		/* A small stutter often comes just before the one that the user saw. */
		if (incoming->kind == GRTRACE_TRIGGER_FRAME &&
		    incoming->age_ns > incident->triggers[i].age_ns)
			incident->triggers[i] = *incoming;
		return;
	}
	incident->count++;
	incident->triggers[incident->nr_triggers++] = *incoming;
	if (grtrace_trigger_has_job(incoming))
		remember(stalls, incoming);
}

/* Returns whether the job was among them. */
static bool strike_overdue(struct grtrace_stalls *stalls, const struct grtrace_trigger *completed)
{
	for_each(job, stalls->overdue) {
		if (is_same_job(job, completed)) {
			*job = (struct grtrace_trigger){ 0 };
			return true;
		}
	}
	return false;
}

/* A survey has no job that a filter leaves out. */
static bool is_slow(const struct grtrace_stalls *stalls, const struct grtrace_trigger *completed,
		    bool surveyed)
{
	return completed->age_ns >= stalls->slow_ns &&
	       (surveyed || !stalls->filters || !completed->status);
}

bool grtrace_stalls_add(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming)
{
	bool was_open = stalls->incident.count;

	learn_all(stalls, incoming);
	if (is_late_job(incoming) && !is_slow(stalls, incoming, strike_overdue(stalls, incoming)))
		return false;
	if (was_open || !is_repeat(stalls, incoming))
		join(stalls, incoming);
	else
		stalls->repeats++;
	extend_run(stalls, incoming);
	return !was_open && stalls->incident.count;
}

/* Makes it slow if it has gone with no completion, as one that is sampled out does. */
static bool note_gone(struct grtrace_trigger *hung, const struct grtrace_trigger *jobs,
		      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_same_job(hung, &jobs[i]))
			return false;
	}
	hung->kind = GRTRACE_TRIGGER_SLOW;
	hung->detail[0] = '\0';
	return true;
}

/* The last sight of one that has gone stands for its completion, and so keeps its run going. */
static void renew_overdue(struct grtrace_stalls *stalls, const struct grtrace_trigger *jobs,
			  size_t count)
{
	size_t kept = 0;

	for_each(job, stalls->overdue) {
		struct grtrace_trigger last = *job;

		if (grtrace_trigger_has_job(&last) && note_gone(&last, jobs, count))
			grtrace_stalls_add(stalls, &last);
	}
	memset(stalls->overdue, 0, sizeof(stalls->overdue));
	for (size_t i = 0; i < count && kept < GRTRACE_STALLS_REMEMBERED; i++) {
		if (jobs[i].age_ns >= stalls->slow_ns)
			stalls->overdue[kept++] = jobs[i];
	}
}

/* A job that falls overdue during an incident waits its turn: it may be about to hang for good. */
bool grtrace_stalls_survey(struct grtrace_stalls *stalls, const struct grtrace_trigger *jobs,
			   size_t count)
{
	struct grtrace_flight *incident = &stalls->incident;
	const struct grtrace_trigger *oldest = NULL;
	bool was_open = incident->count;

	for_each(culprit, stalls->culprits)
		culprit->in_flight = false;
	for (size_t i = 0; i < count; i++)
		learn_all(stalls, &jobs[i]);
	renew_overdue(stalls, jobs, count);
	for (size_t i = 0; i < incident->nr_triggers; i++) {
		struct grtrace_trigger *trigger = &incident->triggers[i];

		if (trigger->kind == GRTRACE_TRIGGER_HANG)
			note_gone(trigger, jobs, count);
		/* It may be only slow, and its end is then worth waiting for. */
		if (trigger->kind == GRTRACE_TRIGGER_HANG)
			stalls->latest_ns = MAX(stalls->latest_ns, trigger->time_ns);
	}
	for (const struct grtrace_trigger *job = jobs; !incident->count && job < jobs + count;
	     job++) {
		if (job->age_ns >= stalls->slow_ns && (!oldest || job->age_ns > oldest->age_ns) &&
		    !is_repeat(stalls, job))
			oldest = job;
	}
	if (oldest)
		join(stalls, oldest);
	return !was_open && incident->count;
}

void grtrace_stalls_limit(struct grtrace_stalls *stalls, int64_t time_ns)
{
	stalls->limit_ns = MIN(stalls->limit_ns, time_ns);
}

int64_t grtrace_stalls_due_ns(const struct grtrace_stalls *stalls)
{
	if (!stalls->incident.count)
		return INT64_MAX;
	return MIN(stalls->latest_ns + GRTRACE_STALLS_PAUSE_NS, stalls->limit_ns);
}

struct grtrace_flight grtrace_stalls_close(struct grtrace_stalls *stalls)
{
	struct grtrace_flight closed = stalls->incident;

	stalls->incident = (struct grtrace_flight){ 0 };
	return closed;
}

static bool is_named(const struct grtrace_stalls *stalls, const struct grtrace_trigger *job)
{
	for_each(culprit, stalls->culprits) {
		if (is_same_job(&culprit->trigger, job))
			return true;
	}
	return false;
}

int64_t grtrace_stalls_unfiled(const struct grtrace_stalls *stalls)
{
	int64_t count = stalls->repeats;

	for_each(job, stalls->overdue) {
		count += grtrace_trigger_has_job(job) && !is_named(stalls, job);
	}
	return count;
}
