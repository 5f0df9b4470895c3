/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots from text, as grtrace-stats(1) gives the core's files. */
#include <stdlib.h>
#include <string.h>

#include "analysis/read/snapshot.h"
#include "tests/unit/unit.h"

#define TOTALS(time_ns, observed_ns, overflowed)                                                       \
	"time_ns=" #time_ns "\nattached=1\nobserved_ns=" #observed_ns "\nseen=28\nwritten=1\n"         \
	"filtered=2\nsampled_out=3\nrate_limited=4\noverflowed=" #overflowed "\nin_flight=6\n"         \
	"abandoned=7\nkept_failed=8\nlost_events=9\nevents_rate_limited=10\nunattributed=" #overflowed \
	"\n"
/* The first of two equal keys counts, so a line gives only what it cares about before these. */
#define REST                                                                                  \
	" generation=1 time_ns=1000000000 jobs=0 failed=0 depth=0 depth_ns=0 busy_ns=0 "      \
	"latency_count=0 latency_sum_ns=0 latency_max_ns=0 latency_buckets= engine=graphics " \
	"depth_wraps=0 latency_wraps=0 busy_at_most=0 busy_bound_ns=0 latency_at_most=0 "     \
	"latency_bound_ns=0 device=card ring=gfx\n"

#define AS_UNUSED_TRIGGER(value, symbol, name) name "_evictions=0\n" name "_evicted_ns=0\n"

static struct files {
	const char *stats, *rings, *processes;
} files;
static const char *kfd_lines = "";

static inline char *read_test_file(const char *name)
{
	if (!strcmp(name, "errors"))
		return strdup("timeout=1\nreset=2\nfault=3\nxid=4\nlast_xid=79\n");
	if (!strcmp(name, "kfd_stats"))
		return strdup(
			"queues_created=0\nfaults=0\nevicted_processes=0\noverflowed=0\n" GRTRACE_KFD_TRIGGERS(
				AS_UNUSED_TRIGGER));
	if (!strcmp(name, "kfd_processes"))
		return strdup(kfd_lines);
	return strdup(!strcmp(name, "stats")	 ? files.stats :
		      !strcmp(name, "rings")	 ? files.rings :
		      !strcmp(name, "processes") ? files.processes :
						   "grtrace_job_submit=11\ngrtrace_error=12\n");
}

static inline struct grtrace_snapshot snapshot_of(const char *stats, const char *rings,
						  const char *processes)
{
	struct grtrace_snapshot snapshot;

	files = (struct files){ stats, rings, processes };
	assert_int_equal(grtrace_snapshot_read(&snapshot, read_test_file), 0);
	return snapshot;
}
