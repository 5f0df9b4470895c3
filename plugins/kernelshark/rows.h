/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's rings, KFD queues, TSGs and Xids as rows of lanes, on the trace's own clock. */
#ifndef GRTRACE_SHARK_ROWS_H
#define GRTRACE_SHARK_ROWS_H

#include "analysis/model/queues/queues.h"
#include "analysis/model/jobs/trace.h"
#include "plugins/kernelshark/lane.h"

/* KernelShark has rows for tasks, so ours are tasks with pids that the kernel never gives. */
#define GRTRACE_FIRST_ROW_PID (4194304 + 1)
/* Each process of a ring waits in a lane of its own, while they last. */
#define GRTRACE_WAIT_LANES 4

enum grtrace_lane_kind {
	/* A job executes, or a queue exists. */
	GRTRACE_LANE_ACTIVE,
	/* A job's start or end was not seen, or a TSG is not on its runlist. */
	GRTRACE_LANE_UNSURE,
	GRTRACE_LANE_EVICTED,
	/* The instants at which jobs failed, or a queue's process faulted. */
	GRTRACE_LANE_FAILED,
	/* From submit to commit, and from commit to start. */
	GRTRACE_LANE_SCHED,
	GRTRACE_LANE_QUEUED = GRTRACE_LANE_SCHED + GRTRACE_WAIT_LANES,
	GRTRACE_NR_LANES = GRTRACE_LANE_QUEUED + GRTRACE_WAIT_LANES,
};

struct grtrace_row_owner {
	int64_t pid;
	const char *comm;
	uint32_t rgb;
};

/* The subjects of a ring's spans are jobs; of a queue's, itself, its evictions and faults. */
struct grtrace_shark_row {
	/* In printable ASCII, which is all that KernelShark can draw. */
	char name[64];
	char detail[GRTRACE_DEVICE_LEN];
	/* A row with none of these has the jobs whose ring is unknown. */
	const struct grtrace_ring *ring;
	const struct grtrace_queue *queue;
	/* Its subjects are its moments, or NULL before the first; and Xid errors. */
	const struct grtrace_tsg *tsg;
	bool of_xids;
	struct grtrace_lane lanes[GRTRACE_NR_LANES];
	/* Of a ring's jobs, the busiest first. */
	struct grtrace_row_owner *owners;
	size_t nr_owners;
	/* Outside this a buffer had not begun or lost events, so an empty row proves nothing. */
	struct grtrace_interval whole;
	/* The settings left jobs out, so the same holds throughout. */
	bool thinned;
};

struct grtrace_shark_rows {
	/* Rings by device and name, then queues in order of creation, Xid errors and TSGs. */
	struct grtrace_shark_row *rows;
	size_t nr_rows;
	/* The trace's first and last records. */
	int64_t first_ns;
	int64_t last_ns;
	/* The last record that came after lost ones, or 0. */
	int64_t gap_ns;

	struct grtrace_trace trace;
	struct grtrace_queues queues;
	struct grtrace_runtime runtime;
	/* Add this to the queues' times. */
	int64_t queue_offset_ns;
};

/* Free @rows whether or not these fail. They may not be moved. */
int grtrace_shark_rows_read(struct grtrace_shark_rows *rows, const char *path);
/* The second half of that: from finished models, and the times of the records. */
int grtrace_shark_rows_make(struct grtrace_shark_rows *rows);
void grtrace_shark_rows_free(struct grtrace_shark_rows *rows);

/* Puts a question mark for all else. Returns @text. */
char *grtrace_keep_ascii(char *text);

#endif
