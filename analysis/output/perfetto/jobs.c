// SPDX-License-Identifier: GPL-2.0
/* Rings with their jobs and depths, each process's submissions and waits, and the arrows. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/jobs/bounds.h"
#include "analysis/query/columns.h"
#include "analysis/output/perfetto/perfetto.h"
#include "analysis/output/table.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

#define NAME_SIZE 128

struct drawing {
	struct grtrace_json_trace *json;
	const struct grtrace_phase_list *phase_list;
	/* For each life, where its execution is drawn; tid is 0 if it is not. */
	struct grtrace_json_place *rows;
	bool *selected;
};

static const char *ring_name(const struct grtrace_ring *ring)
{
	return ring && ring->name[0] ? ring->name : "unknown ring";
}

static const char *owner_name(const struct grtrace_job *job)
{
	return job->comm[0] ? job->comm : "unknown process";
}

static struct grtrace_json_place device_of(const struct drawing *drawing,
					   const struct grtrace_ring *ring)
{
	const char *device = ring ? ring->device : "";
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "GPU%s%s%s", *device ? " " : "", device,
		 drawing->phase_list->thinning & GRTRACE_THIN_JOBS ?
			 " (thinned: gaps may hide jobs)" :
			 "");
	return grtrace_json_process(drawing->json, GRTRACE_UNKNOWN, name);
}

static void close_with_key(FILE *out, const struct grtrace_job *job)
{
	fprintf(out, ",\"args\":{\"job\":\"%" PRIu64 ":%" PRIu64 "\"}}", job->ctx, job->seqno);
}

/* Viewers colour by name, so a job is named for its process. With no execution it is a mark. */
static void put_on_ring(struct drawing *drawing, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	struct grtrace_json_trace *json = drawing->json;
	struct grtrace_json_place place = device_of(drawing, job->ring);
	struct grtrace_table table = grtrace_jobs_table(&phases->job, 1);
	int64_t from_ns = job->at_ns[GRTRACE_START], to_ns = phases->until_ns[GRTRACE_START];
	enum grtrace_bound bound = grtrace_job_bound(job, GRTRACE_T_EXEC);
	struct grtrace_label note = { "" };
	char name[NAME_SIZE];

	if (job->status)
		note = grtrace_status_label(job->status);
	else if (!grtrace_job_saw(job, GRTRACE_END) && !grtrace_job_saw(job, GRTRACE_COMPLETE))
		note = (struct grtrace_label){ "unfinished" };
	else if (to_ns == GRTRACE_UNKNOWN)
		note = (struct grtrace_label){ "execution not seen" };
	else if (bound)
		snprintf(note.text, sizeof(note.text), "%s%s", grtrace_bound_name(bound),
			 bound == GRTRACE_ESTIMATE ? "" : " bound");
	snprintf(name, sizeof(name), "%s%s%s", owner_name(job), *note.text ? ": " : "", note.text);
	if (to_ns == GRTRACE_UNKNOWN) {
		place = grtrace_json_first_row(json, place, ring_name(job->ring));
		grtrace_json_open_instant(json, "job", name, place, grtrace_job_last_ns(job));
	} else {
		place = grtrace_json_row(json, place, ring_name(job->ring), from_ns, to_ns);
		drawing->rows[phases - drawing->phase_list->jobs] = place;
		grtrace_json_open_slice(json, "job", name, place, from_ns, to_ns);
	}
	fputs(job->status ? ",\"cname\":\"terrible\",\"args\":" : ",\"args\":", json->out);
	grtrace_table_put_json_row(json->out, &table, 0);
	fputc('}', json->out);
}

/* A ring's slices touch, so an arrow's end is put just inside the one that is meant. */
static int64_t just_inside(const struct grtrace_job_phases *phases, bool at_end)
{
	int64_t from_ns = phases->job->at_ns[GRTRACE_START],
		to_ns = phases->until_ns[GRTRACE_START];

	return to_ns - from_ns < 2 ? from_ns : at_end ? to_ns - 1 : from_ns + 1;
}

/* These overlap, so they are asynchronous slices, which nest by their job's id. */
static void put_async(struct drawing *drawing, char phase, const char *name,
		      const struct grtrace_job_phases *phases, int64_t time_ns)
{
	struct grtrace_json_trace *json = drawing->json;

	grtrace_json_open(json, phase, "wait", name,
			  grtrace_json_process(json, phases->job->pid, owner_name(phases->job)),
			  time_ns);
	fprintf(json->out, ",\"id\":%td", phases - drawing->phase_list->jobs + 1);
	if (phase == 'b')
		close_with_key(json->out, phases->job);
	else
		fputc('}', json->out);
}

static void put_part(struct drawing *drawing, const char *name,
		     const struct grtrace_job_phases *phases, int64_t from_ns, int64_t to_ns)
{
	if (from_ns >= to_ns)
		return;
	put_async(drawing, 'b', name, phases, from_ns);
	put_async(drawing, 'e', name, phases, to_ns);
}

static void put_waiting(struct drawing *drawing, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;
	int64_t to_ns = MAX(MAX(phases->until_ns[GRTRACE_SUBMIT], phases->until_ns[GRTRACE_COMMIT]),
			    job->at_ns[GRTRACE_START]);
	struct grtrace_dependency dependency;
	char name[NAME_SIZE], part[NAME_SIZE];
	int64_t now_ns = phases->from_ns;

	if (to_ns <= phases->from_ns)
		return;
	snprintf(name, sizeof(name), "waiting for %s", ring_name(job->ring));
	put_async(drawing, 'b', name, phases, phases->from_ns);
	for (size_t i = 0; i < phases->nr_waits; i++) {
		if (!grtrace_phase_list_dependency(drawing->phase_list, phases, i, &dependency))
			continue;
		snprintf(part, sizeof(part), "fence %" PRIu64 ":%" PRIu64 "%s%s",
			 phases->waits[i].fence_ctx, phases->waits[i].fence_seqno,
			 dependency.on ? " of " : "",
			 dependency.on ? owner_name(dependency.on->job) : "");
		put_part(drawing, part, phases, MAX(dependency.from_ns, now_ns),
			 MIN(dependency.to_ns, to_ns));
		now_ns = MAX(now_ns, dependency.to_ns);
	}
	put_part(drawing, "on the ring", phases, job->at_ns[GRTRACE_COMMIT],
		 phases->until_ns[GRTRACE_COMMIT]);
	put_async(drawing, 'e', name, phases, to_ns);
}

static void put_submission(struct drawing *drawing, const struct grtrace_job_phases *phases)
{
	struct grtrace_json_place place, row = drawing->rows[phases - drawing->phase_list->jobs];
	struct grtrace_json_trace *json = drawing->json;
	const struct grtrace_job *job = phases->job;
	char name[NAME_SIZE];

	if (!grtrace_job_saw(job, GRTRACE_SUBMIT))
		return;
	place = grtrace_json_process(json, job->pid, owner_name(job));
	place = grtrace_json_row(json, place, "submissions", phases->from_ns, phases->from_ns);
	snprintf(name, sizeof(name), "submit to %s", ring_name(job->ring));
	grtrace_json_open_slice(json, "submit", name, place, phases->from_ns, phases->from_ns);
	close_with_key(json->out, job);
	if (row.tid)
		grtrace_json_put_arrow(json, "submit", place, phases->from_ns, row,
				       just_inside(phases, false));
}

static void put_dependencies(struct drawing *drawing, const struct grtrace_job_phases *phases)
{
	const struct grtrace_json_place *rows = drawing->rows;
	const struct grtrace_job_phases *first = drawing->phase_list->jobs;
	struct grtrace_dependency dependency;

	for (size_t i = 0; rows[phases - first].tid && i < phases->nr_waits; i++) {
		int64_t from_ns, to_ns = just_inside(phases, false);

		if (!grtrace_phase_list_dependency(drawing->phase_list, phases, i, &dependency) ||
		    !dependency.on || dependency.on == phases || !rows[dependency.on - first].tid)
			continue;
		/* A job that waited only for the other's commit may start before that one ends. */
		from_ns = MIN(just_inside(dependency.on, true), to_ns);
		if (from_ns >= just_inside(dependency.on, false))
			grtrace_json_put_arrow(drawing->json, "dependency",
					       rows[dependency.on - first], from_ns,
					       rows[phases - first], to_ns);
	}
}

struct change {
	int64_t time_ns;
	int in_scheduler;
	int on_ring;
};

static int by_time(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return GRTRACE_COMPARE(a->time_ns, b->time_ns);
}

/* Returns how many. */
static size_t find_changes(struct change *changes, const struct grtrace_job_phases *phases)
{
	const int64_t *at_ns = phases->job->at_ns, *until_ns = phases->until_ns;
	int64_t off_ns =
		MAX(MAX(until_ns[GRTRACE_COMMIT], until_ns[GRTRACE_START]), at_ns[GRTRACE_END]);
	size_t count = 0;

	if (phases->stuck && off_ns == GRTRACE_UNKNOWN)
		off_ns = phases->to_ns;
	if (until_ns[GRTRACE_SUBMIT] != GRTRACE_UNKNOWN) {
		changes[count++] = (struct change){ at_ns[GRTRACE_SUBMIT], 1, 0 };
		changes[count++] = (struct change){ until_ns[GRTRACE_SUBMIT], -1, 0 };
	}
	if (at_ns[GRTRACE_COMMIT] != GRTRACE_UNKNOWN && off_ns != GRTRACE_UNKNOWN) {
		changes[count++] = (struct change){ at_ns[GRTRACE_COMMIT], 0, 1 };
		changes[count++] = (struct change){ off_ns, 0, -1 };
	}
	return count;
}

/* It counts all the ring's jobs, for as long as any that is selected lives. */
static void put_depth(struct drawing *drawing, struct grtrace_job_phases *const *jobs,
		      size_t nr_jobs, struct change *changes)
{
	struct grtrace_interval shown = { INT64_MAX, INT64_MIN };
	const struct grtrace_ring *ring = jobs[0]->job->ring;
	int in_scheduler = 0, on_ring = 0;
	char name[NAME_SIZE];
	size_t count = 0;

	for (size_t i = 0; i < nr_jobs; i++) {
		count += find_changes(&changes[count], jobs[i]);
		if (!drawing->selected[jobs[i] - drawing->phase_list->jobs])
			continue;
		shown.from_ns = MIN(shown.from_ns, jobs[i]->from_ns);
		shown.to_ns = MAX(shown.to_ns, jobs[i]->to_ns);
	}
	qsort(changes, count, sizeof(*changes), by_time);
	snprintf(name, sizeof(name), "%s depth%s", ring_name(ring),
		 drawing->phase_list->thinning & GRTRACE_THIN_JOBS ? " of the jobs kept" : "");
	for (size_t i = 0; i < count && changes[i].time_ns <= shown.to_ns; i++) {
		int64_t time_ns = MAX(changes[i].time_ns, shown.from_ns);

		in_scheduler += changes[i].in_scheduler;
		on_ring += changes[i].on_ring;
		if (i + 1 < count && changes[i + 1].time_ns <= time_ns)
			continue;
		grtrace_json_open(drawing->json, 'C', "depth", name, device_of(drawing, ring),
				  time_ns);
		fprintf(drawing->json->out, ",\"args\":{\"on_ring\":%d,\"in_scheduler\":%d}}",
			on_ring, in_scheduler);
	}
}

static int compare_rings(const struct grtrace_ring *a, const struct grtrace_ring *b)
{
	return a && b ? memcmp(a, b, offsetof(struct grtrace_ring, engine)) :
			GRTRACE_COMPARE(!a, !b);
}

static int by_ring_and_start(const void *left, const void *right)
{
	const struct grtrace_job_phases *a = grtrace_phases_at(left), *b = grtrace_phases_at(right);
	int order = compare_rings(a->job->ring, b->job->ring);

	if (!order)
		order = GRTRACE_COMPARE(a->job->at_ns[GRTRACE_START], b->job->at_ns[GRTRACE_START]);
	return order ? order : GRTRACE_COMPARE(a, b);
}

static void put_rings(struct drawing *drawing, struct grtrace_job_phases *const *order,
		      struct change *changes)
{
	size_t count = drawing->phase_list->nr_jobs;

	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && order[end]->job->ring == order[first]->job->ring; end++) {
			if (drawing->selected[order[end] - drawing->phase_list->jobs])
				put_on_ring(drawing, order[end]);
		}
		if (order[first]->job->ring && !(drawing->phase_list->thinning & GRTRACE_THIN_SUMS))
			put_depth(drawing, &order[first], end - first, changes);
	}
}

void grtrace_perfetto_put_jobs(struct grtrace_json_trace *json,
			       const struct grtrace_phase_list *phase_list,
			       const struct grtrace_job_phases *const *selected, size_t nr_selected)
{
	struct drawing drawing = { json, phase_list,
				   calloc(phase_list->nr_jobs + 1, sizeof(*drawing.rows)),
				   calloc(phase_list->nr_jobs + 1, sizeof(bool)) };
	struct change *changes = calloc(4 * phase_list->nr_jobs + 1, sizeof(*changes));
	struct grtrace_job_phases **order = grtrace_phase_list_sort(phase_list, by_ring_and_start);

	if (drawing.rows && drawing.selected && changes && order) {
		for (size_t i = 0; i < nr_selected; i++)
			drawing.selected[selected[i] - phase_list->jobs] = true;
		put_rings(&drawing, order, changes);
		for (size_t i = 0; i < nr_selected; i++) {
			put_submission(&drawing, selected[i]);
			put_waiting(&drawing, selected[i]);
			put_dependencies(&drawing, selected[i]);
		}
	} else {
		json->err = grtrace_fail_memory();
	}
	free(order);
	free(changes);
	free(drawing.selected);
	free(drawing.rows);
}
