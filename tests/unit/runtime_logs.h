/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's messages, and what the model makes of a log of them. Times are in microseconds. */
#include <inttypes.h>

#include "analysis/model/runtime/runtime.h"
#include "tests/unit/amd_log_files.h"

#define BARE(us, text) ":3:rocdevice.cpp            :416 : " #us " us:  " text "\n"
#define BY(pid, tid, us, text) BARE(us, "[pid:" #pid " tid: 0x" #tid "] " text)
#define T1(us, text) BY(9, 7f01, us, text)
#define T2(us, text) BY(9, 7f02, us, text)

#define REQUEST(n)                                                                            \
	"Number of allocated hardware queues with low priority: 0, with normal priority: " #n \
	", with high priority: 0, maximum per priority is: 4"
#define CREATED(handle, ring)                                                                   \
	"Created SWq=0x" #handle " to map on HWq=0x" #ring " with size 16384 with priority 1, " \
	"cooperative: 0"
#define CREATED_OLD(handle) \
	"created hardware queue 0x" #handle " with size 1024 with priority 2, cooperative: 0"
#define DELETED(ring) "Deleting hardware queue 0x" #ring " with refCount 0"
#define CALL "hipLaunchKernel ( 0x201a40, {4,1,1}, {64,1,1}, 0x7ffd36a0, 0, stream:<null> )"
#define RETURN "hipLaunchKernel: Returned hipSuccess : "
#define ENQUEUED(kind, command) "Command (" #kind ") enqueued: 0x" #command " to queue: 0xbe00"
#define KERNEL(command) ENQUEUED(KernelExecution, command)
#define NAME(name) "ShaderName : " #name
#define SIZED(ring, x)                                                                         \
	"HWq=0x" #ring ", Dispatch Header = 0xb02 (type=2, barrier=1, acquire=1, release=1), " \
	"setup=3, grid=[" #x ", 2, 3], workgroup=[64, 4, 1], private_seg_size=0"
#define PACKET SIZED(a000, 256)

static struct grtrace_runtime runtime;

static inline void add_file(const char *path)
{
	const struct grtrace_sink sink = { .log = grtrace_runtime_add, .data = &runtime };
	enum grtrace_clock clock;

	assert_int_equal(read_logs(path, &sink, &clock), 0);
	assert_int_equal(grtrace_runtime_end_input(&runtime), 0);
}

static inline void restart(void)
{
	grtrace_runtime_free(&runtime);
	assert_int_equal(grtrace_runtime_init(&runtime), 0);
}

/* Reads all of @lines but the one at @missing. */
static inline void load(const char *const *lines, size_t count, size_t missing)
{
	FILE *out = fopen(in_folder("log"), "we");

	assert_non_null(out);
	for (size_t i = 0; i < count; i++)
		fputs(i == missing ? "" : lines[i], out);
	fclose(out);
	restart();
	add_file(in_folder("log"));
	assert_int_equal(grtrace_runtime_finish(&runtime), 0);
}

#define LOAD(...)                                             \
	do {                                                  \
		const char *const lines_[] = { __VA_ARGS__ }; \
                                                              \
		load(lines_, ARRAY_SIZE(lines_), SIZE_MAX);   \
	} while (0)

/* "ADDRESS:NAME*DISPATCHES[=LATENCY_SUM]" for each kernel on each queue. */
static inline const char *kernels(void)
{
	static char text[8192];
	FILE *out = fmemopen(text, sizeof(text), "w");

	text[0] = '\0';
	for (size_t i = 0; i < runtime.nr_queues; i++) {
		const struct grtrace_runtime_queue *queue = &runtime.queues[i];

		for (size_t k = 0; k < queue->nr_kernels; k++) {
			const struct grtrace_kernel_tally *tally = &queue->kernels[k];

			fprintf(out, "%s%" PRIx64 ":%s*%" PRId64, ftell(out) ? " " : "",
				queue->address, tally->name, tally->dispatches);
			if (tally->nr_latencies)
				fprintf(out, "=%" PRId64, tally->latency_sum_ns / 1000);
		}
	}
	fclose(out);
	return text;
}
