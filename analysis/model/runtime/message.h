/* SPDX-License-Identifier: GPL-2.0 */
/* What the ROCm runtime's messages mean, whichever release worded them. */
#ifndef GRTRACE_MODEL_RUNTIME_MESSAGE_H
#define GRTRACE_MODEL_RUNTIME_MESSAGE_H

#include "analysis/read/log_record.h"

enum grtrace_message_type {
	GRTRACE_MESSAGE_OTHER,
	/* Hardware queues. */
	GRTRACE_MESSAGE_REQUESTED,
	GRTRACE_MESSAGE_CREATED,
	GRTRACE_MESSAGE_ACQUIRED,
	GRTRACE_MESSAGE_REUSED,
	GRTRACE_MESSAGE_RELEASED,
	GRTRACE_MESSAGE_DELETED,
	/* Their packets. */
	GRTRACE_MESSAGE_DISPATCH,
	GRTRACE_MESSAGE_BARRIER,
	/* Commands. */
	GRTRACE_MESSAGE_MARKER_NEXT, /* the next to be enqueued is a marker */
	GRTRACE_MESSAGE_ENQUEUED,
	GRTRACE_MESSAGE_SUBMITTED, /* a worker thread took it up */
	GRTRACE_MESSAGE_COMPLETED,
	GRTRACE_MESSAGE_KERNEL_NAME,
	/* The entry to a HIP call, or its return. */
	GRTRACE_MESSAGE_API,
};

enum grtrace_command_kind {
	GRTRACE_COMMAND_UNSTATED,
	GRTRACE_COMMAND_KERNEL,
	GRTRACE_COMMAND_MARKER,
	/* A copy or a fill, which may run one of the runtime's own kernels. */
	GRTRACE_COMMAND_TRANSFER,
};

struct grtrace_launch_sizes {
	uint32_t grid[3];
	uint32_t workgroup[3];
};

/* What a message does not state is 0, or unknown if it is signed. */
struct grtrace_message {
	enum grtrace_message_type type;
	/* Of the queue or the command. */
	uint64_t address;
	uint64_t handle;
	int64_t size_packets;
	int64_t priority;
	/* Streams that hold the queue afterwards. */
	int64_t sharers;
	/* In a request: the device has no queue yet. */
	bool first_request;
	/* The entry to a call that builds a graph, and so names kernels without running them. */
	bool builds_graph;
	enum grtrace_command_kind kind;
	struct grtrace_launch_sizes sizes;
	/* Points into the record, and is not terminated. */
	const char *name;
	size_t name_len;
	bool may_be_cut;
};

void grtrace_message_parse(struct grtrace_message *message,
			   const struct grtrace_log_record *record);

#endif
