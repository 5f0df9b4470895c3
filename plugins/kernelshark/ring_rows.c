// SPDX-License-Identifier: GPL-2.0
/* Puts each job's steps into the lanes of its ring's row. */
#include <stdio.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "plugins/kernelshark/rows_parts.h"

struct entry {
	const struct grtrace_job *job;
	size_t rank;
};

/* A ring's row on its way. */
struct filling {
	struct grtrace_shark_row *row;
	/* When a job last ended there, on the trace's clock. */
	int64_t last_end_ns;
	/* The trace's last stretch in which no event is missing. It may be empty. */
	struct grtrace_interval tail;
};

static int64_t on_trace(const struct grtrace_job *job, int64_t time_ns)
{
	return time_ns == GRTRACE_UNKNOWN ? time_ns : MAX(time_ns + job->clock_offset_ns, 0);
}

static int64_t first_from(const struct grtrace_job *job, enum grtrace_step step)
{
	return on_trace(job, grtrace_job_first_ns(job, step));
}

static int add(const struct filling *filling, int lane, const struct grtrace_job *job,
	       int64_t from_ns, int64_t to_ns)
{
	const struct grtrace_shark_row *row = filling->row;
	const struct grtrace_lane_span span = { .from_ns = from_ns,
						.to_ns = to_ns,
						.subject = job,
						.rgb = row->owners[row->nr_owners - 1].rgb,
						.failed = job->status != 0 };

	if (lane >= GRTRACE_LANE_SCHED) {
		if (from_ns >= to_ns)
			return 0;
		lane += (int)((row->nr_owners - 1) % GRTRACE_WAIT_LANES);
	}
	return grtrace_lane_add(&filling->row->lanes[lane], span);
}

/*
 * A job that has not ended is drawn on to the end of the trace, which is how a hang looks. But if
 * a later one has ended, or events were lost since, it may have ended unseen: it gets only a tick.
 */
static int add_unended(const struct filling *filling, const struct grtrace_job *job, bool overtaken)
{
	enum grtrace_step step = GRTRACE_START;
	int64_t from_ns;

	while (step > GRTRACE_SUBMIT && !grtrace_job_saw(job, step))
		step--;
	from_ns = first_from(job, step);
	if (from_ns == GRTRACE_UNKNOWN)
		return 0;
	if (overtaken || from_ns < filling->tail.from_ns ||
	    (step == GRTRACE_START && filling->last_end_ns > from_ns))
		return add(filling, GRTRACE_LANE_UNSURE, job, from_ns, from_ns);
	return add(filling,
		   step == GRTRACE_SUBMIT ? GRTRACE_LANE_SCHED :
		   step == GRTRACE_COMMIT ? GRTRACE_LANE_QUEUED :
					    GRTRACE_LANE_UNSURE,
		   job, from_ns, filling->tail.to_ns);
}

static int add_ended(const struct filling *filling, const struct grtrace_job *job, int64_t end_ns)
{
	if (grtrace_job_saw(job, GRTRACE_START))
		return add(filling,
			   grtrace_job_saw(job, GRTRACE_END) ? GRTRACE_LANE_ACTIVE :
							       GRTRACE_LANE_UNSURE,
			   job, first_from(job, GRTRACE_START), end_ns);
	/* One that failed with no start never ran: it waited to the last. */
	if (grtrace_job_saw(job, GRTRACE_COMMIT))
		return add(filling, job->status ? GRTRACE_LANE_QUEUED : GRTRACE_LANE_UNSURE, job,
			   first_from(job, GRTRACE_COMMIT), end_ns);
	if (job->status && !grtrace_job_saw(job, GRTRACE_END))
		return add(filling, GRTRACE_LANE_SCHED, job, first_from(job, GRTRACE_SUBMIT),
			   end_ns);
	return add(filling, GRTRACE_LANE_UNSURE, job, end_ns, end_ns);
}

static int add_job(const struct filling *filling, const struct grtrace_job *job, bool overtaken)
{
	int64_t end_ns = first_from(job, GRTRACE_END);
	int err = 0;

	for (int step = GRTRACE_SUBMIT; !err && step <= GRTRACE_COMMIT; step++) {
		if (grtrace_job_saw(job, step) && grtrace_job_saw(job, step + 1))
			err = add(filling,
				  step == GRTRACE_SUBMIT ? GRTRACE_LANE_SCHED : GRTRACE_LANE_QUEUED,
				  job, first_from(job, step), first_from(job, step + 1));
	}
	if (err)
		return err;
	if (end_ns == GRTRACE_UNKNOWN)
		return add_unended(filling, job, overtaken);
	err = add_ended(filling, job, end_ns);
	return err || !job->status ? err : add(filling, GRTRACE_LANE_FAILED, job, end_ns, end_ns);
}

static int compare_rings(const struct grtrace_ring *a, const struct grtrace_ring *b)
{
	int order;

	if (a == b || !a || !b)
		return GRTRACE_COMPARE(!a, !b);
	order = strverscmp(a->device, b->device);
	return order ? order : strverscmp(a->name, b->name);
}

/* By ring, owner and context, and there the latest job first. */
static int by_place(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_rings(a->job->ring, b->job->ring);

	if (order || a->rank != b->rank)
		return order ? order : GRTRACE_COMPARE(a->rank, b->rank);
	return a->job->ctx != b->job->ctx ? GRTRACE_COMPARE(a->job->ctx, b->job->ctx) :
					    GRTRACE_COMPARE(b->job->seqno, a->job->seqno);
}

static int fill(struct filling *filling, const struct entry *entries, size_t count,
		const struct grtrace_palette *palette)
{
	struct grtrace_shark_row *row = filling->row;
	bool overtaken = false;
	int err = 0;

	for (size_t i = 0; i < count; i++) {
		const struct grtrace_job *job = entries[i].job;

		filling->last_end_ns =
			MAX(filling->last_end_ns, on_trace(job, job->at_ns[GRTRACE_END]));
	}
	for (size_t i = 0; !err && i < count; i++) {
		const struct grtrace_job *job = entries[i].job;

		if (!i || entries[i - 1].job->pid != job->pid) {
			struct grtrace_row_owner *owner =
				grtrace_array_add(row->owners, row->nr_owners);

			if (!owner)
				return grtrace_fail_memory();
			*owner = (struct grtrace_row_owner){
				job->pid, job->comm, grtrace_palette_rgb(palette, job->pid)
			};
		}
		overtaken &= i && entries[i - 1].job->ctx == job->ctx;
		err = add_job(filling, job, overtaken);
		overtaken |= first_from(job, GRTRACE_END) != GRTRACE_UNKNOWN;
	}
	return err;
}

static struct grtrace_interval tail_of(const struct grtrace_shark_rows *rows)
{
	const struct grtrace_quality *quality = &rows->trace.quality;
	struct grtrace_interval tail = { MAX(rows->gap_ns, grtrace_shark_rows_whole(rows).from_ns),
					 rows->last_ns };

	/* Nothing says where these are missing. */
	if ((grtrace_quality_lost(quality) && !tail.from_ns) ||
	    grtrace_quality_hides_steps(quality) ||
	    quality->thinning.ways & (GRTRACE_THIN_STEPS | GRTRACE_THIN_COMPLETIONS))
		tail.from_ns = INT64_MAX;
	return tail;
}

static int add_ring(struct grtrace_shark_rows *rows, const struct entry *entries, size_t count,
		    const struct grtrace_palette *palette)
{
	const struct grtrace_ring *ring = entries->job->ring;
	struct filling filling = { grtrace_array_add(rows->rows, rows->nr_rows), GRTRACE_UNKNOWN,
				   tail_of(rows) };
	struct grtrace_shark_row *row = filling.row;

	if (!row)
		return grtrace_fail_memory();
	row->ring = ring;
	row->thinned = rows->trace.quality.thinning.ways & GRTRACE_THIN_JOBS;
	snprintf(row->name, sizeof(row->name), "%s",
		 ring && ring->name[0] ? ring->name : "unknown ring");
	snprintf(row->detail, sizeof(row->detail), "%s", ring ? ring->device : "");
	return fill(&filling, entries, count, palette);
}

int grtrace_shark_rows_add_rings(struct grtrace_shark_rows *rows,
				 const struct grtrace_palette *palette)
{
	size_t count = rows->trace.nr_jobs;
	struct entry *entries = calloc(count + 1, sizeof(*entries));
	int err = 0;

	if (!entries)
		return grtrace_fail_memory();
	for (size_t i = 0; i < count; i++) {
		entries[i].job = rows->trace.jobs[i];
		entries[i].rank = grtrace_palette_rank(palette, entries[i].job->pid);
	}
	qsort(entries, count, sizeof(*entries), by_place);
	for (size_t first = 0, end = 0; !err && first < count; first = end) {
		while (end < count && entries[end].job->ring == entries[first].job->ring)
			end++;
		err = add_ring(rows, entries + first, end - first, palette);
	}
	free(entries);
	return err;
}
