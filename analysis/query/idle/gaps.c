// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/gaps.h"

#include <errno.h>

#include "common/array.h"
#include "common/heap.h"

#define SORT_MEMORY ((size_t)1 << 20)

struct device {
	const struct grtrace_ring *ring;
	/* From its first start to its last end so far. */
	struct grtrace_interval span;
	/* The time before this is accounted for. */
	int64_t done_ns;
	/* A job whose execution cannot be placed may have run until then. */
	int64_t doubt_ns;
	/* The same for the jobs that have no end, and how many rings have such a job. */
	int64_t endless_ns;
	size_t nr_endless;
	/* Times in which jobs may be missing, for the kinds of job that it has had. */
	struct grtrace_interval blind;
};

struct ring_state {
	struct device *device;
	/* Its latest job that has no end may have run in this time. to_ns is 0 if there is none. */
	struct grtrace_interval endless;
	/* 1 more than the slot of its latest job, if that has times and still waits; or else 0. */
	int64_t latest;
};

/* A job that has not run yet. */
struct slot {
	struct grtrace_job job;
	/* Its end, or that of the later jobs of its ring that follow it without a break. */
	int64_t end_ns;
};

struct sweep {
	struct grtrace_session *session;
	const struct grtrace_measured *measured;
	grtrace_gap_fn fn;
	void *data;
	struct device **devices;
	size_t nr_devices;
	struct ring_state *rings;
	/* A job of no known ring may have run until then. */
	int64_t doubt_ns;
	/* The jobs that are submitted and not yet running: by that time, their slots. */
	struct grtrace_heap waiting;
	struct slot *slots;
	size_t nr_slots;
	struct grtrace_heap free_slots;
	/* Gaps that count only if an execution follows them. */
	struct grtrace_spill *deferred;
};

static bool is_timed(const struct grtrace_job *job)
{
	return grtrace_job_saw(job, GRTRACE_START) && grtrace_job_saw(job, GRTRACE_END);
}

/* The device's first stream, which has the GPU's label; or NULL. */
static const struct grtrace_ring *find_stream(const struct grtrace_session *session,
					      const char *device)
{
	for (const struct grtrace_stream *stream = session->compute.streams.table; stream;
	     stream = stream->hh.next) {
		if (!strcmp(stream->ring.device, device))
			return &stream->ring;
	}
	return NULL;
}

static struct device *find_device(struct sweep *sweep, const struct grtrace_ring *ring)
{
	const struct grtrace_ring *stream;
	struct device *device;

	for (size_t i = 0; i < sweep->nr_devices; i++) {
		if (!strcmp(sweep->devices[i]->ring->device, ring->device))
			return sweep->devices[i];
	}
	device = malloc(sizeof(*device));
	if (!device || grtrace_array_push(sweep->devices, sweep->nr_devices, device)) {
		free(device);
		return NULL;
	}
	stream = find_stream(sweep->session, ring->device);
	*device = (struct device){ stream ?: ring, GRTRACE_NO_INTERVAL,
				   .blind = stream ? sweep->measured->profiles_blind :
						     sweep->measured->traces_blind };
	/* The kernel cannot see the work on KFD's user queues. */
	if (!stream && sweep->session->trace->user_queues)
		device->blind = GRTRACE_ALL_TIME;
	return device;
}

static struct device *device_of(struct sweep *sweep, const struct grtrace_ring *ring)
{
	struct ring_state *state = &sweep->rings[ring->index];

	if (state->device)
		return state->device;
	state->device = find_device(sweep, ring);
	if (!state->device)
		grtrace_fail_memory();
	else if (!ring->gpu)
		state->device->blind =
			grtrace_interval_hull(state->device->blind, sweep->measured->traces_blind);
	return state->device;
}

static int put_part(struct sweep *sweep, struct grtrace_gap *gap, struct grtrace_interval time,
		    bool is_doubtful)
{
	gap->time = time;
	gap->is_doubtful = is_doubtful;
	return time.from_ns < time.to_ns ? sweep->fn(sweep->data, gap) : 0;
}

/* Passes on the parts of @gap that the inputs cover. Changes @gap. */
static int put_gap(struct sweep *sweep, const struct device *device, struct grtrace_gap *gap)
{
	const struct grtrace_measured *measured = sweep->measured;
	const struct grtrace_interval whole = gap->time;
	const bool is_doubtful = gap->is_doubtful;
	int err = 0;

	for (size_t i = grtrace_measured_find(measured, whole.from_ns);
	     !err && i < measured->nr_parts && measured->parts[i].time.from_ns < whole.to_ns; i++) {
		const struct grtrace_measured_part *part = &measured->parts[i];
		struct grtrace_interval time = grtrace_interval_common(whole, part->time);
		struct grtrace_interval blind = grtrace_interval_common(time, device->blind);

		if (!part->is_covered)
			continue;
		if (is_doubtful || !part->is_loss_free)
			blind = time;
		else if (grtrace_interval_is_empty(blind))
			blind = grtrace_instant(time.to_ns);
		err = put_part(sweep, gap, (struct grtrace_interval){ time.from_ns, blind.from_ns },
			       false);
		err = err ?: put_part(sweep, gap, blind, true);
		err = err   ?:
			      put_part(sweep, gap,
				       (struct grtrace_interval){ blind.to_ns, time.to_ns }, false);
	}
	return err;
}

/* The device ran no job with known times from done_ns until @to_ns. */
static int advance(struct sweep *sweep, struct device *device, const struct grtrace_job *job,
		   int64_t to_ns, bool is_doubtful)
{
	const struct grtrace_selection *selection = &sweep->session->selection;
	struct grtrace_interval time = { device->done_ns, to_ns };
	struct grtrace_gap gap, *kept;

	if (time.from_ns >= time.to_ns)
		return 0;
	device->done_ns = to_ns;
	if (grtrace_interval_is_empty(device->span) ||
	    (selection->nr_terms && !grtrace_selection_matches_job(selection, job)))
		return 0;
	gap = (struct grtrace_gap){ device->ring, time, is_doubtful, *job };
	if (is_timed(job))
		return put_gap(sweep, device, &gap);
	sweep->deferred = sweep->deferred ?: grtrace_spill_new(SORT_MEMORY, sizeof(gap), NULL);
	kept = sweep->deferred ? grtrace_spill_add(sweep->deferred, to_ns, sizeof(gap)) : NULL;
	if (kept)
		*kept = gap;
	return kept ? 0 : -ENOMEM;
}

/* A ring has moved on from a job with no end once it runs a job that came to it later. */
static void close_endless(struct sweep *sweep, struct ring_state *ring)
{
	struct device *device = ring->device;

	ring->endless.to_ns = device->endless_ns = 0;
	device->nr_endless--;
	for (size_t i = 0; device->nr_endless && i < sweep->session->trace->nr_rings; i++) {
		if (sweep->rings[i].device == device)
			device->endless_ns = MAX(device->endless_ns, sweep->rings[i].endless.to_ns);
	}
}

static void open_endless(const struct sweep *sweep, struct ring_state *ring, int64_t from_ns)
{
	const struct grtrace_trace *trace = sweep->session->trace;
	int64_t to_ns = from_ns + 1;

	for (size_t i = 0; i < trace->nr_inputs; i++) {
		if (trace->inputs[i].span.from_ns <= from_ns)
			to_ns = MAX(to_ns, trace->inputs[i].end_ns);
	}
	ring->device->nr_endless += !ring->endless.to_ns;
	ring->endless = (struct grtrace_interval){ from_ns, to_ns };
	ring->device->endless_ns = MAX(ring->device->endless_ns, to_ns);
}

/* When the loss-free time began of the input that has @time_ns. */
static int64_t loss_free_from_ns(const struct sweep *sweep, int64_t time_ns)
{
	const struct grtrace_trace *trace = sweep->session->trace;
	int64_t from_ns = time_ns;

	for (size_t i = 0; i < trace->nr_inputs; i++) {
		if (trace->inputs[i].span.from_ns <= time_ns)
			from_ns = MAX(from_ns, trace->inputs[i].loss_free.from_ns);
	}
	return from_ns;
}

/* The job runs, or may run, from @from_ns on. Jobs come in that order. */
static int run(struct sweep *sweep, int64_t slot, int64_t from_ns)
{
	const struct grtrace_job *job = &sweep->slots[slot].job;
	struct ring_state *ring = &sweep->rings[job->ring->index];
	struct device *device = ring->device;
	int64_t doubt_ns = MAX(MAX(device->doubt_ns, device->endless_ns), sweep->doubt_ns);
	int64_t end_ns = sweep->slots[slot].end_ns;
	int err = advance(sweep, device, job, MIN(doubt_ns, from_ns), true) ?:
			  advance(sweep, device, job, from_ns, false);

	if (ring->latest == slot + 1)
		ring->latest = 0;
	if (is_timed(job)) {
		device->done_ns = MAX(device->done_ns, end_ns);
		device->span = grtrace_interval_hull(device->span,
						     (struct grtrace_interval){ from_ns, end_ns });
		if (ring->endless.to_ns &&
		    grtrace_job_first_ns(job, GRTRACE_COMMIT) >= ring->endless.from_ns)
			close_endless(sweep, ring);
	} else if (end_ns != GRTRACE_UNKNOWN) {
		device->doubt_ns = MAX(device->doubt_ns, end_ns);
	} else if (job->before_loss_free) {
		/* Its end is taken to lie in the time for which some buffers lack events. */
		device->doubt_ns = MAX(device->doubt_ns, loss_free_from_ns(sweep, from_ns));
	} else {
		open_endless(sweep, ring, from_ns);
	}
	return err;
}

static int run_waiting(struct sweep *sweep, int64_t now_ns)
{
	int err = 0;

	while (!err && sweep->waiting.count && sweep->waiting.items[0].key <= now_ns) {
		struct grtrace_pair first = grtrace_heap_pop(&sweep->waiting);

		err = run(sweep, first.value, first.key);
		if (!err && grtrace_heap_push(&sweep->free_slots, 0, first.value))
			err = grtrace_fail_memory();
	}
	return err;
}

/* The earliest time at which the job can have run, or GRTRACE_UNKNOWN if it never did. */
static int64_t earliest_run_ns(const struct grtrace_job *job)
{
	if (grtrace_job_saw(job, GRTRACE_START))
		return job->at_ns[GRTRACE_START];
	if (grtrace_job_saw(job, GRTRACE_COMMIT))
		return job->at_ns[GRTRACE_COMMIT];
	/* It is still in the scheduler, or was killed there. */
	if (!grtrace_job_saw(job, GRTRACE_END) &&
	    (!grtrace_job_saw(job, GRTRACE_COMPLETE) || job->status))
		return GRTRACE_UNKNOWN;
	return grtrace_job_first_ns(job, GRTRACE_SUBMIT);
}

/* Most jobs start as the one before them ends. They begin no gap, and so need not wait. */
static bool extend_latest(struct sweep *sweep, const struct grtrace_job *job)
{
	const struct ring_state *ring = &sweep->rings[job->ring->index];
	struct slot *latest = ring->latest ? &sweep->slots[ring->latest - 1] : NULL;

	if (!latest || !is_timed(job) || ring->endless.to_ns ||
	    job->at_ns[GRTRACE_START] < latest->job.at_ns[GRTRACE_START] ||
	    job->at_ns[GRTRACE_START] > latest->end_ns)
		return false;
	latest->end_ns = MAX(latest->end_ns, job->at_ns[GRTRACE_END]);
	return true;
}

static int add_job(void *data, const struct grtrace_job *job)
{
	struct sweep *sweep = data;
	int64_t from_ns = earliest_run_ns(job), slot = (int64_t)sweep->nr_slots;
	int err = run_waiting(sweep, grtrace_job_first_ns(job, GRTRACE_SUBMIT));

	if (err || from_ns == GRTRACE_UNKNOWN)
		return err;
	if (!job->ring) {
		sweep->doubt_ns = MAX(sweep->doubt_ns, grtrace_job_last_ns(job));
		return 0;
	}
	if (extend_latest(sweep, job))
		return 0;
	if (!device_of(sweep, job->ring))
		return -ENOMEM;
	if (sweep->free_slots.count)
		slot = sweep->free_slots.items[--sweep->free_slots.count].value;
	else if (!grtrace_array_add(sweep->slots, sweep->nr_slots))
		return grtrace_fail_memory();
	sweep->slots[slot] = (struct slot){ *job, grtrace_job_first_ns(job, GRTRACE_END) };
	sweep->rings[job->ring->index].latest = is_timed(job) ? slot + 1 : 0;
	return grtrace_heap_push(&sweep->waiting, from_ns, slot) ? grtrace_fail_memory() : 0;
}

/*
 * A job of which only the end is known may have run since before the trace. That concerns gaps
 * which come before the job does, so such jobs are looked for first.
 */
static int survey_job(void *data, const struct grtrace_job *job)
{
	struct sweep *sweep = data;
	int64_t first_ns = grtrace_job_first_ns(job, GRTRACE_SUBMIT);
	bool is_bare = first_ns == grtrace_job_first_ns(job, GRTRACE_END) && !is_timed(job) &&
		       !grtrace_job_saw(job, GRTRACE_SUBMIT);
	struct device *device;

	if (first_ns > sweep->session->waits.log.last_bare_end_ns)
		return -ECANCELED;
	if (!job->ring) {
		sweep->doubt_ns = is_bare ? first_ns : sweep->doubt_ns;
		return 0;
	}
	device = device_of(sweep, job->ring);
	if (device && is_bare)
		device->doubt_ns = first_ns;
	return device ? 0 : -ENOMEM;
}

static int put_deferred(void *data, int64_t key, const void *record)
{
	struct grtrace_gap gap = *(const struct grtrace_gap *)record;
	struct sweep *sweep = data;
	const struct device *device = sweep->rings[gap.job.ring->index].device;

	return gap.time.to_ns <= device->span.to_ns ? put_gap(sweep, device, &gap) : 0;
}

/* Nothing is known of the time between two inputs, and the report counts all of it as idle. */
static int put_uncovered(struct sweep *sweep, const struct device *device)
{
	const struct grtrace_measured *measured = sweep->measured;
	const struct grtrace_subject subject = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN,
						 .device = device->ring->device,
						 .gpu = device->ring->gpu };
	struct grtrace_gap gap = { device->ring, .job.pid = GRTRACE_UNKNOWN };
	int err = 0;

	if (!grtrace_selection_matches(&sweep->session->selection, &subject))
		return 0;
	for (size_t i = 0; !err && i < measured->nr_parts; i++) {
		const struct grtrace_measured_part *part = &measured->parts[i];

		if (!part->is_covered && grtrace_interval_holds(device->span, part->time))
			err = put_part(sweep, &gap, part->time, true);
	}
	return err;
}

static int sweep_jobs(struct sweep *sweep)
{
	struct grtrace_job_store *store = &sweep->session->store;
	int err = sweep->session->waits.log.last_bare_end_ns ?
			  grtrace_job_store_walk_times(store, survey_job, sweep) :
			  0;

	if (!err || err == -ECANCELED)
		err = grtrace_job_store_walk_times(store, add_job, sweep);
	err = err ?: run_waiting(sweep, INT64_MAX);
	if (!err && sweep->deferred)
		err = grtrace_spill_walk(sweep->deferred, put_deferred, sweep);
	for (size_t i = 0; !err && i < sweep->nr_devices; i++)
		err = put_uncovered(sweep, sweep->devices[i]);
	return err;
}

int grtrace_gaps_walk(struct grtrace_session *session, const struct grtrace_measured *measured,
		      grtrace_gap_fn fn, void *data)
{
	struct sweep sweep = { session, measured, fn, .data = data };
	int err;

	sweep.rings = calloc(session->trace->nr_rings + 1, sizeof(*sweep.rings));
	err = sweep.rings ? sweep_jobs(&sweep) : grtrace_fail_memory();
	for (size_t i = 0; i < sweep.nr_devices; i++)
		free(sweep.devices[i]);
	free(sweep.devices);
	free(sweep.rings);
	free(sweep.waiting.items);
	free(sweep.slots);
	free(sweep.free_slots.items);
	grtrace_spill_free(sweep.deferred);
	return err;
}
