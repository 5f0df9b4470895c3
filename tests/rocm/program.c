// SPDX-License-Identifier: GPL-2.0
/* A program that is linked against HIP and HSA, and knows nothing of the tracer. See steps[]. */
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/macros.h"
#include "tests/rocm/stand-in-hip.h"

#define MUST(call)                                   \
	do {                                         \
		if (call)                            \
			errx(1, "%s failed", #call); \
	} while (0)

static char **rest;
static hsa_agent_t agent;

static uint64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* hsa_status_string() needs no device, and is cheap. Its first argument counts the calls. */
static void count_calls(long count)
{
	static __thread int calls;
	const char *text;

	while (count--) {
		errno = EXDEV;
		hsa_status_string((hsa_status_t)calls++, &text);
		if (errno != EXDEV)
			errx(1, "errno has changed");
	}
}

static void *mixed_calls(void *count)
{
	for (long i = 0; i < *(long *)count; i++) {
		uint64_t before_ns = now_ns(CLOCK_MONOTONIC);
		hipError_t result = hipMemset((void *)0x1000, -(int)i, (1UL << 40) + i);

		printf("%d %d %ld %d %lu %lu\n", getpid(), gettid(), i, result, before_ns,
		       now_ns(CLOCK_MONOTONIC));
		count_calls(1);
	}
	return NULL;
}

static void *counted_calls(void *count)
{
	count_calls(*(long *)count);
	return NULL;
}

static void four_threads(long count)
{
	pthread_t threads[4];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		MUST(pthread_create(&threads[i], NULL, mixed_calls, &count));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void short_threads(long count)
{
	pthread_t thread;

	while (count--)
		MUST(pthread_create(&thread, NULL, counted_calls, &(long){ 1 }) ||
		     pthread_join(thread, NULL));
}

/* It is still making calls when the process ends. */
static void endless_thread(long unused)
{
	static long forever = -1;
	pthread_t thread;
	clockid_t clock;

	MUST(pthread_create(&thread, NULL, counted_calls, &forever) ||
	     pthread_getcpuclockid(thread, &clock));
	while (now_ns(clock) < 1000000)
		sched_yield();
}

static void *cancelled_calls(void *count)
{
	pthread_cancel(pthread_self());
	return counted_calls(count);
}

static void cancelled_thread(long count)
{
	pthread_t thread;
	void *result;

	MUST(pthread_create(&thread, NULL, cancelled_calls, &count) ||
	     pthread_join(thread, &result));
	MUST(result == PTHREAD_CANCELED);
}

static void by_value(long unused)
{
	struct hipChannelFormatDesc made =
		hipCreateChannelDesc(1, 2, 3, 4, hipChannelFormatKindFloat);

	MUST(made.x != 1 || made.w != 4 || made.f != hipChannelFormatKindFloat);
	hipLaunchKernel((void *)0x10, (dim3){ 1, 2, 3 }, (dim3){ 4, 5, 6 }, NULL, 7, NULL);
	hipTexRefSetMipmapLevelClamp(NULL, -2.5F, 0.1F);
	hipModuleLoad((hipModule_t *)8, (const char *)8);
}

static volatile long alarms;

static void on_alarm(int signal)
{
	// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): before hsa_init() it only returns.
	hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, NULL);
	alarms++;
}

static void with_signals(long count)
{
	long calls = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	for (; alarms < count; calls++)
		count_calls(1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld %ld\n", calls, alarms);
}

static void forked(long is_raw)
{
	fflush(stdout);
	if (is_raw ? syscall(SYS_fork) : fork())
		while (wait(NULL) > 0)
			continue;
}

/* The tracer looks through the loaded libraries for each. A negative count has no end. */
static void *look_ups(void *count)
{
	for (long i = 0; i != *(long *)count; i++)
		MUST(!dlsym(RTLD_DEFAULT, "hsa_init"));
	return NULL;
}

static int first_library(struct dl_phdr_info *info, size_t size, void *data)
{
	return 1;
}

/* Each child takes the lock that dlopen() needs too. */
static void busy_forks(long count)
{
	static long forever = -1;
	pthread_t thread;
	int status;

	MUST(pthread_create(&thread, NULL, look_ups, &forever));
	while (count--) {
		if (!fork()) {
			alarm(30);
			_exit(!dl_iterate_phdr(first_library, NULL));
		}
		MUST(wait(&status) < 0 || status);
	}
}

static bool fork_awaits_thread;

static void before_fork(void)
{
	pthread_t thread;

	if (fork_awaits_thread)
		MUST(pthread_create(&thread, NULL, look_ups, &(long){ 1 }) ||
		     pthread_join(thread, NULL));
}

static void watch_forks(void)
{
	pthread_atfork(before_fork, NULL, NULL);
}

/* Before any library's, so that it runs after theirs. */
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = watch_forks;

static void awaiting_fork(long unused)
{
	fork_awaits_thread = true;
	forked(0);
}

static void exec_self(long unused)
{
	execv("/proc/self/exe", rest);
	err(1, "exec");
}

static void die(long signal)
{
	if (signal)
		raise((int)signal);
	_exit(0);
}

static void await_file(long unused)
{
	close(creat("waiting", 0666));
	while (access("go", F_OK))
		usleep(20000);
}

static void show_state(long unused)
{
	DIR *fds = opendir("/proc/self/fd");
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	for (struct dirent *entry; fds && (entry = readdir(fds));)
		puts(entry->d_name);
	while (status && fgets(line, sizeof(line), status))
		if (strstr(line, "Threads") || (!strncmp(line, "Sig", 3) && line[3] != 'Q'))
			fputs(line, stdout);
}

static jmp_buf escape;

enum { ASK, JUMP, CRASH, RECURSE };

static hsa_status_t on_agent(hsa_agent_t found, void *data)
{
	long *how = data;
	char name[64];

	agent = found;
	if (*how == JUMP)
		longjmp(escape, 1);
	if (*how == CRASH)
		raise(SIGSEGV);
	if (*how > RECURSE)
		return hsa_iterate_agents(on_agent, &(long){ *how - 1 });
	return hsa_agent_get_info(found, HSA_AGENT_INFO_NAME, name);
}

static void agents(long how)
{
	MUST(hsa_init());
	if (!setjmp(escape))
		MUST(hsa_iterate_agents(on_agent, &how));
}

/* Prints the size and the runtime's own times of each. A negative count shares one signal. */
static void copies(long count)
{
	static char from[1 << 20], to[1 << 20];
	hsa_amd_profiling_async_copy_time_t time;
	hsa_signal_t done, gate;

	MUST(hsa_signal_create(count < 0 ? -count : 1, 0, NULL, &done));
	MUST(hsa_signal_create(count < 0, 0, NULL, &gate));
	MUST(!hsa_amd_memory_async_copy(NULL, agent, from, agent, 1, 0, NULL, done));
	for (long i = 0; i < labs(count); i++) {
		MUST(hsa_amd_memory_async_copy(to, agent, from, agent, 1000 + i, 1, &gate, done));
		if (count < 0)
			continue;
		hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, -1,
					  HSA_WAIT_STATE_BLOCKED);
		if (!hsa_amd_profiling_get_async_copy_time(done, &time))
			printf("%ld %lu %lu\n", 1000 + i, time.start, time.end);
		hsa_signal_store_screlease(done, 1);
	}
	hsa_signal_store_screlease(gate, 0);
	if (count < 0)
		hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, -1,
					  HSA_WAIT_STATE_BLOCKED);
}

/* For the stand-in: turns timing off after each copy. */
static void untimed_copies(long count)
{
	hsa_signal_t done;

	MUST(hsa_signal_create(1, 0, NULL, &done));
	for (long i = 0; i < count; i++) {
		hsa_signal_store_screlease(done, 1);
		MUST(hsa_amd_memory_async_copy(&done, agent, &done, agent, 1 + i, 0, NULL, done));
		hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, -1,
					  HSA_WAIT_STATE_BLOCKED);
		MUST(hsa_amd_profiling_async_copy_enable(false));
	}
}

/* For the stand-in: the first copy has ended by then, and the second has not. */
static void shut_down(long unused)
{
	hsa_signal_t first, second;

	MUST(hsa_signal_create(1, 0, NULL, &first) || hsa_signal_create(1, 0, NULL, &second));
	MUST(hsa_amd_memory_async_copy(&first, agent, &first, agent, 1, 0, NULL, first));
	MUST(hsa_amd_memory_fill(&first, 0, 0));
	MUST(hsa_amd_memory_async_copy(&first, agent, &first, agent, 2, 0, NULL, second));
	MUST(hsa_shut_down());
}

static void pause_for(long ms)
{
	usleep(ms * 1000);
}

/* For the stand-in. Reads "BEGIN END QUEUE BYTES NAME", with times in ns before now. */
static void device_work(long unused)
{
	uint64_t boot_ns = now_ns(CLOCK_BOOTTIME);
	char *line = NULL, *at;
	hipFunction_t function;
	size_t size;
	void *memory;

	printf("%lu %lu\n", boot_ns, now_ns(CLOCK_MONOTONIC));
	MUST(hipMalloc(&memory, 64) || hipModuleGetFunction(&function, NULL, "a \"name\"\n"));
	/* The names have to last, so each line is a new one. */
	for (; getline(&line, &size, stdin) > 0; line = NULL) {
		struct stand_in_work work = { boot_ns - strtol(line, &at, 10) };
		size_t bytes;

		work.end_ns = boot_ns - strtol(at, &at, 10);
		work.queue = strtol(at, &at, 10);
		bytes = strtol(at, &at, 10);
		work.name = strtok(at, " \n");
		MUST(bytes ? hipMemcpy(memory, &work, bytes, hipMemcpyHostToDevice) :
			     hipLaunchKernel(&work, (dim3){ 1, 1, 1 }, (dim3){ 1, 1, 1 }, NULL, 0,
					     NULL));
	}
	MUST(hipDeviceSynchronize());
}

/* For the stand-in: a kernel that starts 2 ms from now, and for which the program waits. */
static void timed_kernel(long ms)
{
	uint64_t begin_ns = now_ns(CLOCK_BOOTTIME) + 2000000;
	struct stand_in_work work = { begin_ns, begin_ns + ms * 1000000, 0, "gemm" };

	MUST(hipLaunchKernel(&work, (dim3){ 1, 1, 1 }, (dim3){ 1, 1, 1 }, NULL, 0, NULL));
	pause_for(2 + ms);
	MUST(hipDeviceSynchronize());
}

static void send_byte(long fd)
{
	MUST(write((int)fd, "", 1) != 1);
}

static void lacking(long unused)
{
	printf("%d\n", hipDeviceReset());
}

static const struct {
	const char *name;
	void (*take)(long number);
} steps[] = {
	{ "calls", count_calls },
	{ "threads", four_threads },
	{ "short-threads", short_threads },
	{ "endless-thread", endless_thread },
	{ "cancelled", cancelled_thread },
	{ "by-value", by_value },
	{ "signals", with_signals },
	{ "fork", forked },
	{ "busy-forks", busy_forks },
	{ "awaiting-fork", awaiting_fork },
	{ "exec", exec_self },
	{ "die", die },
	{ "await", await_file },
	{ "state", show_state },
	{ "agents", agents },
	{ "copies", copies },
	{ "untimed-copies", untimed_copies },
	{ "shut-down", shut_down },
	{ "pause", pause_for },
	{ "device", device_work },
	{ "kernel", timed_kernel },
	{ "send", send_byte },
	{ "lacking", lacking },
};

/* Each argument is NAME or NAME=NUMBER. */
int main(int argc, char **argv)
{
	for (rest = argv + 1; *rest; rest++) {
		size_t length = strcspn(*rest, "="), i = 0;

		while (strlen(steps[i].name) != length ||
		       strncmp(steps[i].name, *rest, length) != 0)
			if (++i == ARRAY_SIZE(steps))
				errx(2, "unknown step %s", *rest);
		steps[i].take((*rest)[length] ? strtol(*rest + length + 1, NULL, 10) : 0);
	}
	return 0;
}
