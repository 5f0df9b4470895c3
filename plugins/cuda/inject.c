// SPDX-License-Identifier: GPL-2.0
/*
 * The CUDA tracer's entry points and its thread. The driver loads this library because
 * CUDA_INJECTION64_PATH names it, and NVTX because NVTX_INJECTION64_PATH does. It is also
 * preloaded, only to see _exit().
 */
#include <dlfcn.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/macros.h"
#include "ctf/tracer/output.h"
#include "plugins/cuda/calls.h"
#include "plugins/cuda/library.h"
#include "plugins/cuda/nvtx.h"
#include "plugins/cuda/records.h"

#define EXPORTED __attribute__((visibility("default")))
#define PROBLEM_BYTES 1024
#define FLUSH_PERIOD_NS 500000000
#define EXIT_WAIT_NS 5000000000
#define SMALLEST_BUFFER ((size_t)32 << 10)
#define LARGEST_BUFFER ((size_t)1 << 20)
#define MAX_GPUS 64

EXPORTED int InitializeInjection(void);
EXPORTED int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id));

static struct {
	/* A forked child has another. It cannot use CUDA, and CUPTI's threads are gone there. */
	pid_t pid;
	/* The stream that describes the process. Once the thread runs, only the thread uses it. */
	struct grtrace_output *notes;
	unsigned int next_stream;
	/* A stream with one warning, which a normal exit takes back. It may be NULL. */
	struct grtrace_output *death_note;
	struct grtrace_ctf_mark before_warning;
	/* See set_flag(). */
	uint32_t wake, finished;
	/* A bit for each. */
	uint64_t used_gpus, described_gpus;
	bool has_thread, is_exiting;
	size_t buffer_size;
	uint64_t last_buffer_ns;
} tracer = { .buffer_size = SMALLEST_BUFFER };

static bool is_configured;
static void (*next_exit)(int status);

static uint64_t now_ns(void)
{
	return grtrace_now_ns(CLOCK_MONOTONIC);
}

/* A flag is a futex: before glibc 2.30, a semaphore's timeout follows the wall clock. */
static void set_flag(uint32_t *flag)
{
	__atomic_exchange_n(flag, 1, __ATOMIC_ACQ_REL);
	syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Returns whether the flag was set in time. */
static bool await_flag(uint32_t *flag, uint64_t wait_ns)
{
	uint64_t end_ns = now_ns() + wait_ns;
	struct timespec end = { (time_t)(end_ns / 1000000000), (long)(end_ns % 1000000000) };

	while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
		if (syscall(SYS_futex, flag, FUTEX_WAIT_BITSET_PRIVATE, 0, &end, NULL,
			    FUTEX_BITSET_MATCH_ANY) &&
		    errno != EINTR && errno != EAGAIN)
			return false;
	}
	return true;
}

/* The user reads it now, and again in every report of this trace. */
static void warn(const char *effect, const char *problem)
{
	char message[2 * PROBLEM_BYTES];

	snprintf(message, sizeof(message), "%s: %s", effect, problem);
	dprintf(STDERR_FILENO, "grtrace: warning: pid %d: %s\n", tracer.pid, message);
	grtrace_ctf_emit(&tracer.notes->stream, now_ns(), rocm, tracer_warning, tracer.pid,
			 message);
	grtrace_output_settle(tracer.notes);
}

static void warn_of_result(const char *effect, int result)
{
	char problem[PROBLEM_BYTES];
	const char *text = NULL;

	grtrace_cupti.GetResultString(result, &text);
	snprintf(
		problem, sizeof(problem), "CUPTI says %s (%d); %s", text ?: "nothing", result,
		result == CUPTI_HAS_SUBSCRIBER ?
			"it serves one profiler at a time, so run the program without the other one" :
			"set GRTRACE_CUPTI to a libcupti that suits this driver and GPU");
	warn(effect, problem);
}

/*
 * CUPTI keeps a buffer for as long as any work in it is unfinished, and a busy program always has
 * some in its latest. But each buffer costs the launching thread time. So buffers are sized to fill
 * a few times in a period.
 */
static size_t next_buffer_size(void)
{
	size_t size = __atomic_load_n(&tracer.buffer_size, __ATOMIC_RELAXED);
	uint64_t time_ns = now_ns();
	uint64_t last_ns = __atomic_exchange_n(&tracer.last_buffer_ns, time_ns, __ATOMIC_RELAXED);

	if (time_ns < last_ns + FLUSH_PERIOD_NS / 10 && size < LARGEST_BUFFER)
		size *= 2;
	else if (time_ns > last_ns + FLUSH_PERIOD_NS / 2 && size > SMALLEST_BUFFER)
		size /= 2;
	__atomic_store_n(&tracer.buffer_size, size, __ATOMIC_RELAXED);
	return size;
}

/* With no buffer, CUPTI drops records and counts them. */
static void give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
	size_t wanted = next_buffer_size();

	*buffer = getpid() == tracer.pid ? malloc(wanted) : NULL;
	*size = *buffer ? wanted : 0;
	*max_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
	int saved_errno = errno;

	if (getpid() == tracer.pid)
		grtrace_cuda_records_write(buffer, used);
	free(buffer);
	errno = saved_errno;
}

static void note_context(void *data, int domain, uint32_t id, const void *details)
{
	const struct cupti_resource *resource = details;
	uint32_t context, device;

	if (domain != CUPTI_DOMAIN_RESOURCE || id != CUPTI_CONTEXT_CREATED ||
	    getpid() != tracer.pid || grtrace_cupti.GetContextId(resource->context, &context) ||
	    grtrace_cupti.GetDeviceId(resource->context, &device))
		return;
	grtrace_cuda_records_add_context(context, device);
	if (device < MAX_GPUS)
		__atomic_or_fetch(&tracer.used_gpus, UINT64_C(1) << device, __ATOMIC_RELAXED);
	/* A short program may end before the next flush, and the driver with it. */
	set_flag(&tracer.wake);
}

static void describe_gpus(void)
{
	uint64_t due = __atomic_load_n(&tracer.used_gpus, __ATOMIC_RELAXED) &
		       ~tracer.described_gpus;
	struct grtrace_gpu_description gpu;

	for (uint32_t device = 0; device < MAX_GPUS; device++) {
		if (due >> device & 1 && grtrace_cuda_describe_gpu(device, &gpu)) {
			grtrace_describe_gpu(&tracer.notes->stream, &gpu);
			tracer.described_gpus |= UINT64_C(1) << device;
		}
	}
	grtrace_output_settle(tracer.notes);
}

static void flush(uint32_t flags)
{
	grtrace_cupti.ActivityFlushAll(flags);
	grtrace_cuda_records_write(NULL, 0);
}

/* CUPTI's own periodic flush delivers only full buffers. A forced one would lose end times. */
static void *flush_periodically(void *unused)
{
	pthread_setname_np(pthread_self(), "grtrace-cuda");
	while (!__atomic_load_n(&tracer.is_exiting, __ATOMIC_ACQUIRE)) {
		if (await_flag(&tracer.wake, FLUSH_PERIOD_NS))
			__atomic_exchange_n(&tracer.wake, 0, __ATOMIC_ACQ_REL);
		else
			flush(0);
		describe_gpus();
	}
	flush(CUPTI_FORCED_FLUSH);
	/* The program may have set its name or its rank since it started CUDA. */
	grtrace_describe_process(&tracer.notes->stream);
	describe_gpus();
	if (tracer.death_note)
		grtrace_ctf_stream_rewind(&tracer.death_note->stream, tracer.before_warning);
	set_flag(&tracer.finished);
	return NULL;
}

/* The warning stays in the spool, from which the launcher saves it once the process has ended. */
static void prepare_for_death(void)
{
	tracer.death_note = grtrace_output_open("process", 0, &tracer.next_stream);
	if (!tracer.death_note)
		return;
	tracer.before_warning = grtrace_ctf_stream_mark(&tracer.death_note->stream, PROBLEM_BYTES);
	grtrace_ctf_emit(
		&tracer.death_note->stream, now_ns(), rocm, tracer_warning, tracer.pid,
		"the process did not exit normally (it was killed, or called exec), so about the last second of its CUDA work may be missing");
}

/*
 * The caller may be a signal handler that has interrupted CUPTI. So the tracer's thread makes the
 * last flush, and the caller waits for a limited time. A forked child has no such thread.
 */
static void finish(void)
{
	if (!__atomic_load_n(&tracer.has_thread, __ATOMIC_ACQUIRE) || getpid() != tracer.pid)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	__atomic_store_n(&tracer.is_exiting, true, __ATOMIC_RELEASE);
	set_flag(&tracer.wake);
	await_flag(&tracer.finished, EXIT_WAIT_NS);
	/* A later exit handler may call _exit(). */
	set_flag(&tracer.finished);
}

/* The children of Python's multiprocessing end this way, and so do vLLM's workers. */
EXPORTED void _exit(int status)
{
	finish();
	if (next_exit)
		next_exit(status);
	for (;;)
		syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}

/* dlsym() is not safe wherever _exit() is. */
__attribute__((constructor)) static void find_next_exit(void)
{
	next_exit = dlsym(RTLD_NEXT, "_exit");
}

/* The program's signals must not go to this thread. */
static int start_thread(void)
{
	sigset_t all, before;
	pthread_t thread;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&thread, NULL, flush_periodically, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err ?: pthread_detach(thread);
}

/* Subscribing comes first: it tells other profilers that CUPTI is taken, or tells us so. */
static int take_cupti(void **subscriber)
{
	const struct cupti *cupti = &grtrace_cupti;

	return cupti->Subscribe(subscriber, note_context, NULL)			  ?:
		       cupti->ActivityRegisterTimestampCallback(now_ns)		  ?:
		       cupti->SetThreadIdType(CUPTI_SYSTEM_THREAD_IDS)		  ?:
		       cupti->ActivityRegisterCallbacks(give_buffer, take_buffer) ?:
		       cupti->ActivityEnable(CUPTI_KIND_KERNEL);
}

static void enable_the_rest(void *subscriber)
{
	static const struct {
		int kind;
		const char *effect;
	} kinds[] = {
		{ CUPTI_KIND_COPY, "copies are not traced" },
		{ CUPTI_KIND_PEER_COPY, "copies between GPUs are not traced" },
		{ CUPTI_KIND_FILL, "fills are not traced" },
		{ CUPTI_KIND_EVENT, "CUDA events are not traced" },
		{ CUPTI_KIND_WAIT, "waits between streams are not traced" },
	};
	int result = grtrace_cupti.EnableCallback(1, subscriber, CUPTI_DOMAIN_RESOURCE,
						  CUPTI_CONTEXT_CREATED);

	if (result)
		warn_of_result("GPUs are not identified", result);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		result = grtrace_cupti.ActivityEnable(kinds[i].kind);
		if (result)
			warn_of_result(kinds[i].effect, result);
	}
	result = grtrace_cuda_calls_enable();
	if (result)
		warn_of_result("CUDA calls are not traced", result);
}

static void start(void)
{
	char problem[PROBLEM_BYTES];
	void *subscriber;
	int result;

	grtrace_describe_process(&tracer.notes->stream);
	if (!grtrace_cupti_bind(problem, sizeof(problem))) {
		warn("CUDA is not traced", problem);
		return;
	}
	grtrace_cuda_note_visible_gpus();
	grtrace_cuda_records_start();
	result = take_cupti(&subscriber);
	if (result) {
		warn_of_result("CUDA is not traced", result);
		return;
	}
	enable_the_rest(subscriber);
	prepare_for_death();
	atexit(finish);
	result = start_thread();
	if (result)
		warn("the tracer has no thread, so the last CUDA work is not traced",
		     strerror(result));
	__atomic_store_n(&tracer.has_thread, !result, __ATOMIC_RELEASE);
}

static void configure(void)
{
	is_configured = grtrace_output_configure();
	if (is_configured)
		grtrace_nvtx_start();
}

static bool is_traced(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, configure);
	return is_configured;
}

/* The program runs on whatever happens here, so this always reports success. */
int InitializeInjection(void)
{
	static bool is_started;
	int saved_errno = errno;

	if (__atomic_exchange_n(&is_started, true, __ATOMIC_ACQ_REL) || !is_traced())
		return 1;
	tracer.pid = getpid();
	tracer.notes = grtrace_output_open("process", 0, &tracer.next_stream);
	if (tracer.notes)
		start();
	errno = saved_errno;
	return 1;
}

/* Each library that uses NVTX calls this once, perhaps before CUDA starts. */
int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
	return is_traced() && grtrace_nvtx_connect(get_export_table);
}
