/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of every source into rows on one clock, CLOCK_MONOTONIC. */
#ifndef GRTRACE_MODEL_TIMELINE_H
#define GRTRACE_MODEL_TIMELINE_H

#include "analysis/model/source.h"
#include "analysis/read/log_record.h"

enum grtrace_row_source {
	GRTRACE_SOURCE_GPU,
	GRTRACE_SOURCE_KFD,
	GRTRACE_SOURCE_NVIDIA,
	GRTRACE_SOURCE_ROCM,
	GRTRACE_SOURCE_FTRACE,
	GRTRACE_SOURCE_CPU,
	GRTRACE_SOURCE_ROCPROF,
	GRTRACE_NR_SOURCES,
};

/* Ended by NULL. */
extern const char *const grtrace_row_source_names[];

enum grtrace_row_source grtrace_row_source_of(const struct grtrace_event *event);

/* Its texts last as long as what it was made from. */
struct grtrace_row {
	int64_t time_ns;
	enum grtrace_row_source source;
	const char *event;
	/* The host's, if that is known; for a stock event, the thread's. */
	int64_t pid;
	const char *detail;
};

/* What has to be known of all traces before the first row is made. */
struct grtrace_timeline {
	struct grtrace_owner {
		int64_t pid;
		int64_t ns_pid;
		int64_t pid_ns;
	} * owners;
	size_t nr_owners;
	struct grtrace_belonging *threads;
	struct grtrace_belonging *contexts;
	int64_t workload_ns;

	/* Of the trace being read: a record's stamp less CLOCK_MONOTONIC. */
	int64_t offset_ns;
	bool follow_offset;
	/* The thread and the owner of the latest kprobe event. */
	int64_t probe_tid;
	int64_t probe_pid;
};

/* A grtrace_event_fn, for the first reading of each trace. */
int grtrace_timeline_learn(void *timeline, const struct grtrace_event *event);
/* Before the second reading of a trace, with what the first found. */
void grtrace_timeline_begin(struct grtrace_timeline *timeline, const struct grtrace_source *source,
			    bool on_other_clock);
/* It leaves the detail empty, as that is slow to make. */
void grtrace_timeline_event_row(struct grtrace_timeline *timeline,
				const struct grtrace_event *event, struct grtrace_row *row);
void grtrace_timeline_log_row(const struct grtrace_timeline *timeline,
			      const struct grtrace_log_record *record, struct grtrace_row *row);
/* The host's pid for one that a process sees; the same, unless the traces tell of another. */
int64_t grtrace_timeline_host_pid(const struct grtrace_timeline *timeline, int64_t ns_pid);
/* The process of a thread, both as it sees them itself; GRTRACE_UNKNOWN if the traces lack it. */
int64_t grtrace_timeline_process_of(const struct grtrace_timeline *timeline, int64_t tid);
/* Whether the log's records of the host's @pid cannot be told from another container's. */
bool grtrace_timeline_is_unsure(const struct grtrace_timeline *timeline, int64_t pid);
/* Whether @row is of that process, by either of its pids, or of one of its known threads. */
bool grtrace_timeline_is_of(const struct grtrace_timeline *timeline, const struct grtrace_row *row,
			    int64_t pid);
void grtrace_timeline_free(struct grtrace_timeline *timeline);

#endif
