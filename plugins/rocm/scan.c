// SPDX-License-Identifier: GPL-2.0
/*
 * dl_iterate_phdr() holds a lock that glibc does not reset at a fork, and the child would hang in
 * its next dlopen(). So scans and forks wait for each other. Neither waits for good, as a lock
 * would: another library's fork handler may be waiting for the thread that wants to scan.
 */
#include "plugins/rocm/scan.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugins/rocm/process.h"

#define PATIENCE_NS 2000000000
#define NAP_NS 50000

static __thread bool is_forking __attribute__((tls_model("initial-exec")));

/* Whether there is patience left. nanosleep() would be a point of cancellation. */
static bool nap(uint64_t since_ns)
{
	int saved_errno = errno;

	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	errno = saved_errno;
	return grtrace_now_ns(CLOCK_MONOTONIC) - since_ns < PATIENCE_NS;
}

static void begin_scan(struct grtrace_process *process)
{
	uint64_t since_ns = grtrace_now_ns(CLOCK_MONOTONIC);

	for (bool may_wait = !is_forking;; may_wait = nap(since_ns)) {
		__atomic_add_fetch(&process->scans, 1, __ATOMIC_SEQ_CST);
		if (!may_wait || !__atomic_load_n(&process->forks, __ATOMIC_SEQ_CST))
			return;
		__atomic_sub_fetch(&process->scans, 1, __ATOMIC_SEQ_CST);
	}
}

void grtrace_scan_objects(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			  void *data)
{
	struct grtrace_process *process = grtrace_process;

	if (process)
		begin_scan(process);
	dl_iterate_phdr(visit, data);
	if (process)
		__atomic_sub_fetch(&process->scans, 1, __ATOMIC_SEQ_CST);
}

static void before_fork(void)
{
	uint64_t since_ns = grtrace_now_ns(CLOCK_MONOTONIC);

	is_forking = true;
	__atomic_add_fetch(&grtrace_process->forks, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&grtrace_process->scans, __ATOMIC_SEQ_CST) > 0 && nap(since_ns))
		continue;
}

static void in_parent(void)
{
	__atomic_sub_fetch(&grtrace_process->forks, 1, __ATOMIC_SEQ_CST);
	is_forking = false;
}

/* Its counts are zero already. */
static void in_child(void)
{
	is_forking = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
	grtrace_process_configure();
	if (grtrace_process)
		pthread_atfork(before_fork, in_parent, in_child);
}
