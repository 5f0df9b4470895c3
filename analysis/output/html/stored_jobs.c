// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/stored_jobs.h"

#include "analysis/query/columns.h"
#include "analysis/query/tracks/jobs.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
};

static int put_job(void *data, const struct grtrace_job *job)
{
	const struct producer *producer = data;
	const struct grtrace_table row = grtrace_jobs_table(&job, 1);
	char gpu[GRTRACE_NAME_SIZE];
	const struct grtrace_track ring = {
		{ GRTRACE_UNKNOWN, gpu },
		.name = job->ring && *job->ring->name ? job->ring->name : "unknown ring",
	};
	const struct grtrace_track waits = { ring.group, "waiting", .waits_for = &ring };
	struct grtrace_slice slice = {
		&ring,
		"job",
		*job->comm ? job->comm : "unknown process",
		job->at_ns[GRTRACE_START],
		job->at_ns[GRTRACE_END],
		.failed = job->status || grtrace_job_first_ns(job, GRTRACE_END) == GRTRACE_UNKNOWN,
		.args = grtrace_args_of_row(&row),
	};

	if (job->kind || !grtrace_selection_has(&producer->session->selection, job))
		return 0;
	grtrace_gpu_group_name(gpu, producer->session, job->ring);
	slice.owner = (struct grtrace_track_owner){ job->pid, slice.name };
	if (grtrace_job_saw(job, GRTRACE_START) && grtrace_job_saw(job, GRTRACE_END)) {
		grtrace_put_slice(producer->sink, &slice);
	} else {
		slice.from_ns = slice.to_ns = grtrace_job_last_ns(job);
		grtrace_put_instant(producer->sink, &slice);
	}
	if (grtrace_job_saw(job, GRTRACE_SUBMIT) && grtrace_job_saw(job, GRTRACE_START))
		grtrace_put_slice(producer->sink,
				  &(struct grtrace_slice){
					  &waits, "wait", waits.name, job->at_ns[GRTRACE_SUBMIT],
					  job->at_ns[GRTRACE_START], GRTRACE_STYLE_WAITING,
					  .owner = slice.owner });
	return producer->sink->err;
}

int grtrace_stored_jobs_put(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	return grtrace_job_store_walk(&session->store, put_job,
				      &(struct producer){ session, sink });
}
