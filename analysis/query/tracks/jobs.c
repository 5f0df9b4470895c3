// SPDX-License-Identifier: GPL-2.0
/* Rings with their jobs and depths, each process's submissions and waits, and the links. */
#include "analysis/query/tracks/jobs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/jobs/bounds.h"
#include "analysis/query/columns.h"
#include "analysis/query/tracks/depth.h"
#include "common/digits.h"
#include "common/macros.h"
#include "common/names.h"

struct producer {
	const struct grtrace_session *session;
	const struct grtrace_phase_list *list;
	struct grtrace_track_sink *sink;
	/* Indexed as the list is. */
	bool *selected;

	/* The tracks of the ring in hand. */
	struct grtrace_track ring;
	char gpu_name[GRTRACE_NAME_SIZE];
	char waiting_name[GRTRACE_NAME_SIZE];
	/* When a job last ended on that ring. */
	int64_t last_end_ns;
};

static struct grtrace_track_owner owner_of(const struct grtrace_job *job)
{
	return (struct grtrace_track_owner){ job->pid,
					     job->comm[0] ? job->comm : "unknown process" };
}

static const char *ring_name(const struct grtrace_ring *ring)
{
	return ring && ring->name[0] ? ring->name : "unknown ring";
}

static void caption_job(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_job *job = subject;
	int64_t exec_ns = grtrace_job_duration_ns(job, GRTRACE_T_EXEC);
	enum grtrace_bound bound = grtrace_job_bound(job, GRTRACE_T_EXEC);

	if (job->status)
		grtrace_caption_add(caption, "%s", grtrace_status_label(job->status).text);
	grtrace_caption_add(caption, "%s", job->comm);
	if (bound)
		grtrace_caption_add(caption, "%s%s (%s)", grtrace_bound_mark(bound),
				    grtrace_duration_label(exec_ns).text,
				    grtrace_job_bound_reason(job));
	else if (exec_ns != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "%s%s",
				    job->start_kind == GRTRACE_ORIGIN_MEASURED ? "" : "~",
				    grtrace_duration_label(exec_ns).text);
	else
		grtrace_caption_add(caption, "%s not seen",
				    grtrace_job_saw(job, GRTRACE_END) ? "start" : "end");
	grtrace_caption_add(caption, "%" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
}

static void walk_key(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_job *job = subject;
	char key[48];

	*grtrace_digits_unsigned(stpcpy(grtrace_digits_unsigned(key, job->ctx), ":"), job->seqno) =
		'\0';
	fn(data, &(struct grtrace_arg){ "job", grtrace_cell_text(key), NULL });
}

/* What all the slices of a job have in common. */
static struct grtrace_slice slice_of(const struct grtrace_job *job,
				     const struct grtrace_track *track, const char *category)
{
	return (struct grtrace_slice){ .track = track,
				       .category = category,
				       .owner = owner_of(job),
				       .args = { walk_key, job },
				       .record = { grtrace_job_last_ns(job), job->seqno } };
}

/*
 * Unknown unless the job is known to have executed from its start until then. One that has not
 * ended runs to the end of the trace, which is how a hang looks. But if another job has ended on
 * its ring since, and the ring runs one job at a time, then its end went unseen.
 */
static int64_t executed_until_ns(const struct producer *producer,
				 const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;

	if (phases->stuck && !grtrace_job_saw(job, GRTRACE_END) &&
	    producer->last_end_ns > job->at_ns[GRTRACE_START] &&
	    !(job->ring && job->ring->time_sliced))
		return GRTRACE_UNKNOWN;
	return phases->until_ns[GRTRACE_START];
}

/* A job that was not seen to execute is an instant. This is the earliest that it can have run. */
static int64_t earliest_run_ns(const struct grtrace_job *job)
{
	if (grtrace_job_first_ns(job, GRTRACE_END) != GRTRACE_UNKNOWN) {
		if (grtrace_job_saw(job, GRTRACE_START))
			return job->at_ns[GRTRACE_START];
		/* One that failed with no start never ran. */
		if (grtrace_job_saw(job, GRTRACE_COMMIT) && !job->status)
			return job->at_ns[GRTRACE_COMMIT];
	}
	return grtrace_job_last_ns(job);
}

/* Perfetto colours by name, so a job is named for its process. */
static void name_execution(char *name, const struct grtrace_job *job, bool seen)
{
	enum grtrace_bound bound = grtrace_job_bound(job, GRTRACE_T_EXEC);
	struct grtrace_label note = { "" };

	if (job->status)
		note = grtrace_status_label(job->status);
	else if (grtrace_job_first_ns(job, GRTRACE_END) == GRTRACE_UNKNOWN)
		note = (struct grtrace_label){ "unfinished" };
	else if (!seen)
		note = (struct grtrace_label){ "execution not seen" };
	else if (bound)
		snprintf(note.text, sizeof(note.text), "%s%s", grtrace_bound_name(bound),
			 bound == GRTRACE_ESTIMATE ? "" : " bound");
	stpcpy(stpcpy(stpcpy(name, owner_of(job).name), *note.text ? ": " : ""), note.text);
}

static int64_t put_execution(const struct producer *producer,
			     const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	const struct grtrace_table table = grtrace_jobs_table(&phases->job, 1);
	struct grtrace_slice slice = slice_of(job, &producer->ring, "job");
	int64_t until_ns = executed_until_ns(producer, phases);
	char name[GRTRACE_NAME_SIZE];

	name_execution(name, job, until_ns != GRTRACE_UNKNOWN);
	slice.name = name;
	slice.failed = job->status;
	slice.args = grtrace_args_of_row(&table);
	slice.caption = caption_job;
	slice.subject = job;
	slice.style = GRTRACE_STYLE_UNSURE;
	if (until_ns == GRTRACE_UNKNOWN) {
		slice.from_ns = earliest_run_ns(job);
		slice.to_ns = grtrace_job_last_ns(job);
		grtrace_put_instant(producer->sink, &slice);
		return 0;
	}
	if (grtrace_job_saw(job, GRTRACE_END))
		slice.style = GRTRACE_STYLE_ACTIVE;
	slice.from_ns = job->at_ns[GRTRACE_START];
	slice.to_ns = until_ns;
	return grtrace_put_slice(producer->sink, &slice);
}

/* Stock events give a start only with the end, so a hung job is only known to be on the ring. */
static int64_t queued_until_ns(const struct grtrace_job_phases *phases)
{
	return phases->stuck && grtrace_job_last_step(phases->job) == GRTRACE_COMMIT ?
		       phases->to_ns :
		       phases->until_ns[GRTRACE_COMMIT];
}

static void put_fence_waits(const struct producer *producer,
			    const struct grtrace_job_phases *phases,
			    const struct grtrace_slice *wait)
{
	struct grtrace_slice part = *wait;
	struct grtrace_dependency dependency;
	int64_t now_ns = wait->from_ns;
	char name[GRTRACE_NAME_SIZE];

	part.is_part = true;
	part.name = name;
	for (size_t i = 0; i < phases->nr_waits; i++) {
		if (!grtrace_phase_list_dependency(producer->list, phases, i, &dependency))
			continue;
		snprintf(name, sizeof(name), "fence %" PRIu64 ":%" PRIu64 "%s%s",
			 phases->waits[i].fence_ctx, phases->waits[i].fence_seqno,
			 dependency.on ? " of " : "",
			 dependency.on ? owner_of(dependency.on->job).name : "");
		part.from_ns = MAX(dependency.from_ns, now_ns);
		part.to_ns = MIN(dependency.to_ns, wait->to_ns);
		if (part.from_ns < part.to_ns)
			grtrace_put_slice(producer->sink, &part);
		now_ns = MAX(now_ns, dependency.to_ns);
	}
}

static void put_wait(const struct producer *producer, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	const struct grtrace_track track = { owner_of(job), producer->waiting_name, .stacked = true,
					     .waits_for = &producer->ring };
	struct grtrace_slice slice = slice_of(job, &track, "wait");
	int64_t queued_ns = queued_until_ns(phases);

	slice.name = track.name;
	slice.style = GRTRACE_STYLE_WAITING;
	slice.from_ns = phases->from_ns;
	slice.to_ns =
		MAX(MAX(phases->until_ns[GRTRACE_SUBMIT], queued_ns), job->at_ns[GRTRACE_START]);
	if (slice.to_ns <= slice.from_ns)
		return;
	grtrace_put_slice(producer->sink, &slice);
	put_fence_waits(producer, phases, &slice);
	slice.name = "on the ring";
	slice.style = GRTRACE_STYLE_QUEUED;
	slice.is_part = true;
	slice.from_ns = job->at_ns[GRTRACE_COMMIT];
	slice.to_ns = queued_ns;
	if (slice.from_ns < slice.to_ns)
		grtrace_put_slice(producer->sink, &slice);
}

/* A ring's slices touch, so a link ends just inside the one that is meant. */
struct grtrace_link_end grtrace_job_link_end(const struct grtrace_session *session,
					     const struct grtrace_track_sink *sink,
					     const struct grtrace_job_phases *phases, bool at_end)
{
	int64_t from_ns = phases->job->at_ns[GRTRACE_START];
	int64_t to_ns = phases->until_ns[GRTRACE_START];
	struct grtrace_link_end end = { sink->job_slices[phases - session->phase_list.jobs],
					from_ns };

	if (to_ns - from_ns >= 2)
		end.time_ns = at_end ? to_ns - 1 : from_ns + 1;
	return end;
}

static struct grtrace_link_end link_end(const struct producer *producer,
					const struct grtrace_job_phases *phases, bool at_end)
{
	return grtrace_job_link_end(producer->session, producer->sink, phases, at_end);
}

/* It is a slice that takes no time, because a link cannot begin at an instant. */
static void put_submission(const struct producer *producer, const struct grtrace_job_phases *phases)
{
	const struct grtrace_track track = { owner_of(phases->job), "submissions", .minor = true };
	struct grtrace_slice slice = slice_of(phases->job, &track, "submit");
	struct grtrace_link link = { "submit", .to = link_end(producer, phases, false) };
	char name[GRTRACE_NAME_SIZE];

	if (!grtrace_job_saw(phases->job, GRTRACE_SUBMIT))
		return;
	stpcpy(stpcpy(name, "submit to "), ring_name(phases->job->ring));
	slice.name = name;
	slice.from_ns = slice.to_ns = link.from.time_ns = phases->from_ns;
	link.from.slice = grtrace_put_slice(producer->sink, &slice);
	grtrace_put_link(producer->sink, &link);
}

static void put_dependencies(const struct producer *producer,
			     const struct grtrace_job_phases *phases)
{
	struct grtrace_link link = { "dependency", .to = link_end(producer, phases, false) };
	struct grtrace_dependency dependency;

	for (size_t i = 0; link.to.slice && i < phases->nr_waits; i++) {
		if (!grtrace_phase_list_dependency(producer->list, phases, i, &dependency) ||
		    !dependency.on || dependency.on == phases)
			continue;
		/* A job that waited only for the other's commit may start before that one ends. */
		link.from = link_end(producer, dependency.on, true);
		link.from.time_ns = MIN(link.from.time_ns, link.to.time_ns);
		if (link.from.time_ns >= link_end(producer, dependency.on, false).time_ns)
			grtrace_put_link(producer->sink, &link);
	}
}

#define THINNED "thinned: gaps may hide jobs"

void grtrace_gpu_group_name(char name[GRTRACE_NAME_SIZE], const struct grtrace_session *session,
			    const struct grtrace_ring *ring)
{
	const char *device = ring ? ring->device : "";

	if (ring && ring->gpu)
		snprintf(name, GRTRACE_NAME_SIZE, "%s", ring->gpu->label);
	else
		snprintf(name, GRTRACE_NAME_SIZE, "GPU%s%s%s", *device ? " " : "", device,
			 session->phase_list.thinning & GRTRACE_THIN_JOBS ? " (" THINNED ")" : "");
}

static void begin_ring(struct producer *producer, const struct grtrace_ring *ring)
{
	const char *name = ring_name(ring);
	const char *device = ring ? ring->device : "", *caveat = NULL;

	grtrace_gpu_group_name(producer->gpu_name, producer->session, ring);
	if (producer->list->thinning & GRTRACE_THIN_JOBS)
		caveat = THINNED;
	else if (grtrace_selection_names_processes(&producer->session->selection))
		caveat = "selected: gaps may hide other processes' jobs";
	producer->ring = (struct grtrace_track){
		{ GRTRACE_UNKNOWN, producer->gpu_name }, name, .subtitle = device, .caveat = caveat
	};
	sprintf(producer->waiting_name, "waiting for %s", name);
	producer->last_end_ns = GRTRACE_UNKNOWN;
}

static int put_ring(struct producer *producer, struct grtrace_job_phases *const *jobs, size_t count)
{
	struct grtrace_interval shown = GRTRACE_NO_INTERVAL;

	begin_ring(producer, jobs[0]->job->ring);
	for (size_t i = 0; i < count; i++)
		producer->last_end_ns =
			MAX(producer->last_end_ns, jobs[i]->job->at_ns[GRTRACE_END]);
	for (size_t i = 0; i < count; i++) {
		size_t index = jobs[i] - producer->list->jobs;

		if (!producer->selected[index])
			continue;
		producer->sink->job_slices[index] = put_execution(producer, jobs[i]);
		put_wait(producer, jobs[i]);
		grtrace_interval_widen(&shown, jobs[i]->from_ns);
		grtrace_interval_widen(&shown, jobs[i]->to_ns);
	}
	if (!jobs[0]->job->ring || producer->sink->compact)
		return 0;
	return grtrace_depth_put(producer->sink, &producer->ring, producer->list->thinning, jobs,
				 count, shown);
}

static int by_ring_and_start(const void *left, const void *right)
{
	const struct grtrace_job_phases *a = grtrace_phases_at(left), *b = grtrace_phases_at(right);
	const struct grtrace_ring *one = a->job->ring, *other = b->job->ring;

	if (one != other && (!one || !other))
		return one ? -1 : 1;
	if (one != other)
		return strverscmp(one->device, other->device) ?: strverscmp(one->name, other->name);
	return GRTRACE_COMPARE(a->job->at_ns[GRTRACE_START], b->job->at_ns[GRTRACE_START]) ?:
		       GRTRACE_COMPARE(a, b);
}

static int put_jobs(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	const struct grtrace_phase_list *list = &session->phase_list;
	struct grtrace_job_phases **order = grtrace_phase_list_sort(list, by_ring_and_start);
	struct producer producer = { .session = session,
				     .list = list,
				     .sink = sink,
				     .selected = calloc(list->nr_jobs + 1, sizeof(bool)) };
	int err = order && producer.selected ? 0 : -ENOMEM;

	/* The sort has reported its own failure. */
	if (err && order)
		grtrace_fail_memory();
	for (size_t i = 0; !err && i < session->nr_selected; i++)
		producer.selected[session->selected[i] - list->jobs] = true;
	for (size_t first = 0, end = 0; !err && first < list->nr_jobs; first = end) {
		while (end < list->nr_jobs && order[end]->job->ring == order[first]->job->ring)
			end++;
		/* A profile's jobs are drawn from its spans. */
		if (!order[first]->job->kind)
			err = put_ring(&producer, order + first, end - first);
	}
	for (size_t i = 0; !err && !sink->compact && i < session->nr_selected; i++) {
		if (session->selected[i]->job->kind)
			continue;
		put_submission(&producer, session->selected[i]);
		put_dependencies(&producer, session->selected[i]);
	}
	free(producer.selected);
	free(order);
	return err;
}

/* A completion also describes steps from before the recording began. */
static int64_t first_job_ns(const struct grtrace_session *session)
{
	return session->nr_selected ? session->phase_list.jobs[0].from_ns : INT64_MAX;
}

const struct grtrace_track_family grtrace_job_tracks = { GRTRACE_LOAD_PHASES, put_jobs,
							 first_job_ns };
