// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/tracks/depth.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/macros.h"

#define CHANGES_PER_JOB 4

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

/* Returns how many there are. */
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

int grtrace_depth_put(struct grtrace_track_sink *sink, const struct grtrace_track *ring,
		      unsigned int thinning, struct grtrace_job_phases *const *jobs, size_t nr_jobs,
		      struct grtrace_interval shown)
{
	char name[GRTRACE_RING_LEN + 32];
	const struct grtrace_track track = { ring->group, name, .minor = true };
	struct grtrace_arg values[] = { { "on_ring", grtrace_cell_signed(0), NULL },
					{ "in_scheduler", grtrace_cell_signed(0), NULL },
					{ 0 } };
	struct grtrace_counter_sample sample = { &track, "depth", 0, grtrace_args_of_list(values) };
	struct change *changes;
	size_t count = 0;

	if (thinning & GRTRACE_THIN_SUMS)
		return 0;
	changes = calloc(CHANGES_PER_JOB * nr_jobs, sizeof(*changes));
	if (!changes)
		return grtrace_fail_memory();
	for (size_t i = 0; i < nr_jobs; i++)
		count += find_changes(&changes[count], jobs[i]);
	qsort(changes, count, sizeof(*changes), by_time);
	snprintf(name, sizeof(name), "%s depth%s", ring->name,
		 thinning & GRTRACE_THIN_JOBS ? " of the jobs kept" : "");
	for (size_t i = 0; i < count && changes[i].time_ns <= shown.to_ns; i++) {
		sample.time_ns = MAX(changes[i].time_ns, shown.from_ns);
		values[0].cell.number += changes[i].on_ring;
		values[1].cell.number += changes[i].in_scheduler;
		if (i + 1 == count || changes[i + 1].time_ns > sample.time_ns)
			grtrace_put_counter(sink, &sample);
	}
	free(changes);
	return 0;
}
