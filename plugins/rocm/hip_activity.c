// SPDX-License-Identifier: GPL-2.0
/* HIP reports finished commands to one subscriber, in one way up to 5.2 and in another since. */
#include <string.h>

#include "common/macros.h"
#include "plugins/rocm/activity.h"
#include "plugins/rocm/objects.h"

#define DOMAIN_HIP_OPS 2
#define COMMAND_KERNEL 0x11f0
#define COMMAND_TASK 0x11f1
#define COMMAND_MARKER 0x11fe
#define DISTANCE_BITS 20

enum { OP_DISPATCH, OP_COPY };

/* ROCm installs no header for this with the runtime. */
struct record {
	uint32_t domain, kind, op;
	uint64_t correlation_id, begin_ns, end_ns;
	int device_id;
	uint64_t queue_id;
	union {
		uint64_t bytes;
		const char *kernel_name; /* from 5.3 */
	};
};

bool grtrace_hip_activity_is_on;

static const void *runtime;
static bool program_subscribes;
static const char *(*command_name)(uint32_t kind);
/* Of recent commands: the id << DISTANCE_BITS | how far back its call's first command is. */
static uint64_t commands[1 << 14];

static void report(const struct record *record, uint64_t correlation_id, const char *kernel_name)
{
	/* Markers come as copies too, and are not timed. */
	if (record->op == OP_COPY && (!record->kind || record->kind == COMMAND_MARKER))
		return;
	grtrace_activity_write(&(struct grtrace_activity){
		.api = GRTRACE_HIP,
		.begin_ns = record->begin_ns,
		.end_ns = record->end_ns,
		.name = (command_name ? command_name(record->kind) : NULL) ?: "",
		.correlation_id = correlation_id,
		.bytes = record->op == OP_COPY ? record->bytes : 0,
		.kernel_name = kernel_name ?: "",
		.may_be_monotonic = record->op == OP_COPY,
		.device_id = record->device_id,
		.queue_id = record->queue_id,
	});
}

/*
 * 0 means yes. Calls are declined: the answer would have to be written into a structure whose
 * layout changes with each release. So these records have no correlation id.
 */
static int on_trace(uint32_t domain, uint32_t op, const struct record *record)
{
	if (domain != DOMAIN_HIP_OPS || op > OP_COPY)
		return -1;
	/* NULL asks whether we want the operation, and 1 announces a record. */
	if ((uintptr_t)record > 1) {
		bool is_named = op == OP_DISPATCH &&
				(record->kind == COMMAND_KERNEL || record->kind == COMMAND_TASK);

		report(record, 0, is_named ? record->kernel_name : NULL);
	}
	return 0;
}

/* In the call that makes the command. The runtime counts from 0, which for us is none. */
static void on_command(uint64_t number)
{
	struct grtrace_thread *thread = &grtrace_thread;
	uint64_t id = number + 1;

	if (!thread->real)
		return;
	if (!thread->correlation_id)
		thread->correlation_id = id;
	if (id - thread->correlation_id < 1 << DISTANCE_BITS)
		__atomic_store_n(&commands[id % ARRAY_SIZE(commands)],
				 id << DISTANCE_BITS | (id - thread->correlation_id),
				 __ATOMIC_RELAXED);
}

static void on_record(uint32_t op, const struct record *record, void *data)
{
	uint64_t id = record->correlation_id + 1;
	uint64_t known = __atomic_load_n(&commands[id % ARRAY_SIZE(commands)], __ATOMIC_RELAXED);

	report(record, known >> DISTANCE_BITS == id ? id - known % (1 << DISTANCE_BITS) : id, NULL);
}

static void *on_call(uint32_t cid, void *record, const void *call, void *data)
{
	return NULL;
}

static void subscribe_to_5_2(void)
{
	void (*init)(void *, void *, void *) =
		grtrace_object_function(runtime, "hipInitActivityCallback");
	bool (*enable)(uint32_t, bool) =
		grtrace_object_function(runtime, "hipEnableActivityCallback");
	int (*watch)(uint32_t, void *, void *) =
		grtrace_object_function(runtime, "hipRegisterActivityCallback");

	if (!init || !enable || !watch)
		return;
	init(on_command, on_record, NULL);
	enable(OP_DISPATCH, true);
	enable(OP_COPY, true);
	/* Commands are timed only while some call is watched. Which one does not matter. */
	watch(1, on_call, NULL);
}

/* Threads that race here all subscribe, which is harmless, so that none runs ahead of it. */
void grtrace_hip_activity_start(const void *function)
{
	void (*subscribe)(void *) = grtrace_object_function(function, "hipRegisterTracerCallback");
	int saved_errno = errno;

	/* Another interposer may stand between us and the runtime. */
	if (!subscribe && !grtrace_object_function(function, "hipGetCmdName") &&
	    grtrace_objects_search("hipGetCmdName", (void **)&function))
		subscribe = grtrace_object_function(function, "hipRegisterTracerCallback");
	if (function && !program_subscribes) {
		runtime = function;
		command_name = grtrace_object_function(function, "hipGetCmdName");
		if (subscribe)
			subscribe(on_trace);
		else
			subscribe_to_5_2();
	}
	__atomic_store_n(&grtrace_hip_activity_is_on, true, __ATOMIC_RELEASE);
	errno = saved_errno;
}

/* That is how roctracer, and so PyTorch's profiler, subscribes. It comes first. */
void grtrace_hip_activity_notice(const char *symbol)
{
	if (!strcmp(symbol, "hipRegisterTracerCallback") ||
	    !strcmp(symbol, "hipInitActivityCallback"))
		program_subscribes = true;
}

void grtrace_hip_activity_recheck(void)
{
	if (runtime && !grtrace_object_at(runtime).path) {
		runtime = NULL;
		grtrace_hip_activity_is_on = false;
	}
}
