/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_COMMON_NAMESPACE_H
#define GRTRACE_COMMON_NAMESPACE_H

#include <stdbool.h>
#include <sys/stat.h>

/* The kernel gives the host's the same inode on every machine. */
#define GRTRACE_HOST_PID_NS 0xeffffffcU

/* Whether this process has other pids than the kernel's events. If so, @ns is their namespace. */
static inline bool grtrace_in_pid_namespace(struct stat *ns)
{
	return !stat("/proc/self/ns/pid", ns) && ns->st_ino != GRTRACE_HOST_PID_NS;
}

/* False in a container that has pids of its own. */
static inline bool grtrace_sees_host_pids(void)
{
	struct stat ns;

	return !grtrace_in_pid_namespace(&ns);
}

#endif
