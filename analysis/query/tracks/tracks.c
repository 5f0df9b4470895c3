// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/tracks/tracks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/query/tracks/family.h"
#include "common/macros.h"

/* Viewers show the families in this order. Each has a file in this folder. */
#define FAMILIES(X) \
	X(job)      \
	X(idle) X(display) X(thread) X(marker) X(queue) X(tsg) X(span) X(log) X(ioctl) X(sample)

#define DECLARE(name) extern const struct grtrace_track_family grtrace_##name##_tracks;
#define ADDRESS(name) &grtrace_##name##_tracks,

FAMILIES(DECLARE)
static const struct grtrace_track_family *const families[] = { FAMILIES(ADDRESS) };

unsigned int grtrace_tracks_parts(void)
{
	unsigned int parts = 0;

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		parts |= families[i]->parts;
	return parts;
}

int grtrace_tracks_load(struct grtrace_session *session)
{
	unsigned int parts = grtrace_tracks_parts();
	int err = grtrace_inputs_open(&session->inputs);

	/* Kernels are drawn from their spans. As jobs, they only lead to a trace's threads. */
	if (!err && !grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS))
		parts |= GRTRACE_LOAD_NO_COMPUTE_JOBS;
	err = err ?: grtrace_session_load(session, parts);
	return err ?: grtrace_tracks_find_times(session);
}

/* A viewer needs every input's first time, and the session does not read ioctls by itself. */
int grtrace_tracks_find_times(struct grtrace_session *session)
{
	int err = 0;

	grtrace_inputs_for_each(input, &session->inputs, GRTRACE_CONTENT_IOCTLS) {
		if (!err && !input->was_read)
			err = grtrace_file_keep(input->file) ?:
				      grtrace_inputs_read_ioctls(&session->inputs, input, NULL,
								 NULL);
	}
	return err;
}

int grtrace_tracks_put(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	int err;

	sink->job_slices = calloc(session->phase_list.nr_jobs + 1, sizeof(*sink->job_slices));
	err = sink->job_slices ? 0 : grtrace_fail_memory();
	for (size_t i = 0; !err && i < ARRAY_SIZE(families); i++)
		err = families[i]->put(session, sink) ?: sink->err;
	free(sink->job_slices);
	sink->job_slices = NULL;
	return err;
}

int64_t grtrace_tracks_first_ns(const struct grtrace_session *session)
{
	int64_t first_ns = grtrace_inputs_first_ns(&session->inputs);

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (families[i]->first_ns)
			first_ns = MIN(first_ns, families[i]->first_ns(session));
	}
	return first_ns;
}
