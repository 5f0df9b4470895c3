// SPDX-License-Identifier: GPL-2.0
/*
 * A HIP runtime with a device, which the real one cannot be without a GPU. It reports activity as
 * 5.2 does, or with SINCE_5_3 as later ones do. A command takes its times from its arguments, and
 * hipDeviceSynchronize() reports them all from another thread, in the order of their making.
 */
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tests/rocm/stand-in-hip.h"

struct record {
	uint32_t domain, kind, op;
	uint64_t id, begin_ns, end_ns;
	struct {
		int device;
		uint64_t queue;
	};
	uint64_t bytes_or_name;
};

static struct record *records;
static size_t count;
static uint64_t next_id;

const char *hipGetCmdName(uint32_t kind);

#ifdef SINCE_5_3
static int (*tracer)(uint32_t domain, uint32_t op, void *data);

void hipRegisterTracerCallback(int (*function)(uint32_t, uint32_t, void *));
void hipRegisterTracerCallback(int (*function)(uint32_t, uint32_t, void *))
{
	tracer = function;
}

static bool is_timed(struct record *record, const char *name)
{
	char call[8];

	/* A yes would make the real one call through pointers that it has not set. */
	if (tracer && !tracer(3, 1, call))
		abort();
	if (name)
		record->bytes_or_name = (uintptr_t)name;
	return tracer && !tracer(2, record->op, NULL) && !tracer(2, record->op, (void *)1);
}

static void report(struct record *record)
{
	tracer(2, record->op, record);
}
#else
static void (*on_id)(uint64_t id);
static void (*on_record)(uint32_t op, struct record *record, void *data);
static bool is_enabled[3], is_profiling;

void hipInitActivityCallback(void *id, void *record, void *data);
void hipInitActivityCallback(void *id, void *record, void *data)
{
	on_id = id;
	on_record = record;
}

bool hipEnableActivityCallback(uint32_t op, bool on);
bool hipEnableActivityCallback(uint32_t op, bool on)
{
	return is_enabled[op] = on;
}

hipError_t hipRegisterActivityCallback(uint32_t id, void *function, void *data)
{
	is_profiling = true;
	return hipSuccess;
}

static bool is_timed(struct record *record, const char *name)
{
	if (!is_enabled[record->op])
		return false;
	on_id(record->id = next_id++);
	return is_profiling;
}

static void report(struct record *record)
{
	on_record(record->op, record, NULL);
}
#endif

const char *hipGetCmdName(uint32_t kind)
{
	return kind == 0x11f0 ? "KernelExecution" : "CopyHostToDevice";
}

static void enqueue(uint32_t kind, const struct stand_in_work *work, uint64_t bytes)
{
	struct record record = {
		2, kind, kind != 0x11f0, 0, work->begin_ns, work->end_ns, { 1, work->queue }, bytes
	};

	if (!is_timed(&record, record.op ? NULL : work->name))
		return;
	if (!(count & (count - 1))) {
		struct record *more = realloc(records, 2 * (count + 1) * sizeof(record));

		if (!more)
			abort();
		records = more;
	}
	records[count++] = record;
}

hipError_t hipLaunchKernel(const void *work, dim3 blocks, dim3 threads, void **args, size_t shared,
			   hipStream_t stream)
{
	enqueue(0x11f0, work, 0);
	return hipSuccess;
}

/* A marker comes first, as in the real one. */
hipError_t hipMemcpy(void *to, const void *work, size_t bytes, hipMemcpyKind kind)
{
	enqueue(0, &(struct stand_in_work){ 0 }, 0);
	enqueue(0x11f4, work, bytes);
	return hipSuccess;
}

static void *complete(void *unused)
{
	for (size_t i = 0; i < count; i++)
		report(&records[i]);
	count = 0;
	return NULL;
}

hipError_t hipDeviceSynchronize(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, complete, NULL) || pthread_join(thread, NULL) ?
		       hipErrorUnknown :
		       hipSuccess;
}

hipError_t hipMalloc(void **memory, size_t size)
{
	*memory = (void *)0xabc000;
	return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
	*function = (hipFunction_t)0xf00;
	return hipSuccess;
}

/* It tells the two builds apart. */
hipError_t hipInit(unsigned int flags)
{
	(void)next_id;
#ifdef SINCE_5_3
	return (hipError_t)53;
#else
	return (hipError_t)52;
#endif
}
