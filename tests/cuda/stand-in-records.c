// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the stand-in's records. A line of a recording has a kind, pid, tid, correlation id, stream,
 * start, end, number and name. The recordings have no "fill" or "peer", which are like "copy".
 * Markers are skipped, as the tracer does not ask CUPTI for them.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/cuda/stand-in.h"

#define ADD(record) stand_in_add(&(record), sizeof(record), true)

struct row {
	uint32_t tid, correlation, stream, device;
	uint64_t start, end, number;
	const char *name;
};

#define WORK(row)                                                            \
	.start = (row)->start, .end = (row)->end, .deviceId = (row)->device, \
	.contextId = CONTEXT_OF((row)->device), .streamId = (row)->stream,   \
	.correlationId = (row)->correlation

static void add_kernel(const struct row *row)
{
	/* clang-format off */
	const kernel_record kernel = {
		.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, WORK(row), .name = row->name,
		.graphId = row->number, .gridX = 2, .gridY = 3, .gridZ = 4, .blockX = 32, .blockY = 2,
		.blockZ = 1, .staticSharedMemory = 1000, .dynamicSharedMemory = 24,
		.localMemoryPerThread = 16, .registersPerThread = 40,
	};
	/* clang-format on */

	stand_in_add(&kernel, sizeof(kernel), row->end);
}

/* The name is "kind" and CUPTI's number for the direction. A peer copy goes to the next GPU. */
static void add_copy(const struct row *row, bool is_peer)
{
	int direction = (int)strtol(row->name + strlen("kind"), NULL, 10);
	const copy_record copy = {
		.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
		WORK(row),
		.bytes = row->number,
		.copyKind = direction,
		.srcKind = direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ?
				   CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE :
				   CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
		.dstKind = direction == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ?
				   CUPTI_ACTIVITY_MEMORY_KIND_PINNED :
				   CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
	};
	const peer_record peer = {
		.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
		WORK(row),
		.bytes = row->number,
		.copyKind = direction,
		.srcKind = copy.srcKind,
		.dstKind = copy.dstKind,
		.srcDeviceId = row->device,
		.dstDeviceId = row->device + 1,
	};

	if (is_peer)
		ADD(peer);
	else
		ADD(copy);
}

static void add_fill(const struct row *row)
{
	const fill_record fill = { .kind = CUPTI_ACTIVITY_KIND_MEMSET,
				   WORK(row),
				   .bytes = row->number,
				   .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE };

	ADD(fill);
}

static void add_call(const struct row *row)
{
	CUpti_ActivityAPI call = { .start = row->start,
				   .end = row->end,
				   .threadId = stand_in_thread_id(row->tid),
				   .correlationId = row->correlation,
				   .returnValue = row->number };

	if (stand_in_find_function(row->name, &call))
		ADD(call);
}

static void add_event(const struct row *row)
{
	const event_record event = { .kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT,
				     .correlationId = row->correlation,
				     .contextId = CONTEXT_OF(row->device),
				     .streamId = row->stream,
				     .eventId = row->number };

	ADD(event);
}

static void add_wait(const struct row *row)
{
	const wait_record wait = { .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
				   .type = strtol(row->name + strlen("type"), NULL, 10),
				   .start = row->start,
				   .end = row->end,
				   .correlationId = row->correlation,
				   .contextId = CONTEXT_OF(row->device),
				   .streamId = row->stream,
				   .cudaEventId = row->number };

	ADD(wait);
}

static uint64_t next_number(char **line)
{
	return strtoll(strsep(line, ","), NULL, 10);
}

void stand_in_replay(char *line, uint32_t device)
{
	const char *kind = strsep(&line, ",");
	struct row row = { .device = device };

	next_number(&line);
	row.tid = next_number(&line);
	row.correlation = next_number(&line);
	row.stream = next_number(&line);
	row.start = next_number(&line);
	row.end = next_number(&line);
	row.number = next_number(&line);
	row.name = strsep(&line, "\n");
	stand_in_use_device(device);
	if (!strcmp(kind, "kernel"))
		add_kernel(&row);
	else if (!strcmp(kind, "copy") || !strcmp(kind, "peer"))
		add_copy(&row, *kind == 'p');
	else if (!strcmp(kind, "fill"))
		add_fill(&row);
	else if (!strcmp(kind, "call"))
		add_call(&row);
	else if (!strcmp(kind, "event"))
		add_event(&row);
	else if (!strcmp(kind, "sync"))
		add_wait(&row);
}

/* A launch at the present time, after a query such as PyTorch makes. Its kernel takes 10 ns. */
void stand_in_launch(uint32_t stream, const char *name, bool is_done)
{
	static uint32_t correlation = 1000000;
	static __thread uint32_t tid;
	uint64_t now_ns = stand_in_now_ns();
	struct row row = { .tid = tid = tid ?: (uint32_t)syscall(SYS_gettid),
			   .correlation = __atomic_add_fetch(&correlation, 2, __ATOMIC_RELAXED),
			   .stream = stream,
			   .start = now_ns,
			   .end = now_ns + 1,
			   .name = "cudaGetDevice_v3020" };

	stand_in_use_device(0);
	add_call(&row);
	row.correlation++;
	row.name = "cudaLaunchKernel_v7000";
	add_call(&row);
	row.start = now_ns + 2;
	row.end = is_done ? row.start + 10 : 0;
	row.name = name;
	add_kernel(&row);
}
