/* SPDX-License-Identifier: GPL-2.0 */
/* What is counted of KFD's evictions and faults. */
#ifndef GRTRACE_KFD_STATS_H
#define GRTRACE_KFD_STATS_H

#include "core.h"

#define GRTRACE_NR_KFD_TALLIES 1024

struct grtrace_kfd_totals {
	u64 evictions[GRTRACE_KFD_NR_TRIGGERS];
	u64 evicted_ns[GRTRACE_KFD_NR_TRIGGERS];
	u64 evicted_processes;
	u64 faults;
	u64 overflowed;
};

struct grtrace_kfd_identity {
	pid_t pid;
	u64 born_ns; /* tells the process from an earlier one with its pid */
	const void *key; /* the driver's pointer to it, only if the pid is unknown */
	char comm[GRTRACE_COMM_LEN];
};

/* One process, from its first eviction or fault. */
struct grtrace_kfd_tally {
	struct grtrace_kfd_identity who;
	u64 generation; /* when it took this place; 0 for a place never used */
	u64 used_ns;
	u64 evictions;
	u64 evicted_ns;
	u64 faults;
	u64 since_ns; /* evicted_ns has the time up to this; 0 while it is not evicted */
	unsigned int evicted_gpus; /* the adapter holds a pointer to the tally for each */
	enum grtrace_kfd_trigger trigger; /* of the latest eviction */
	bool exited;
};

void grtrace_kfd_count_fault(pid_t pid);
bool grtrace_kfd_tally_copy(unsigned int index, struct grtrace_kfd_tally *copy, u64 *time_ns);
void grtrace_kfd_totals_copy(struct grtrace_kfd_totals *copy);

#endif
