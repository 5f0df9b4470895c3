// SPDX-License-Identifier: GPL-2.0
/*
 * The tallies of processes, one for each ring that a process uses. Like the rings they are a
 * cache, in which one with no job in flight gives way to a new one.
 */
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "core.h"

#define SET_BITS 8
#define NR_WAYS (GRTRACE_NR_PROCESSES >> SET_BITS)

static struct process_set {
	raw_spinlock_t lock;
	struct grtrace_process processes[NR_WAYS];
} sets[1 << SET_BITS];

void grtrace_processes_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sets); i++)
		raw_spin_lock_init(&sets[i].lock);
}

static struct grtrace_process *least_used(struct process_set *set)
{
	struct grtrace_process *process, *oldest = NULL;

	for (process = set->processes; process < set->processes + NR_WAYS; process++) {
		if (atomic_read(&process->users))
			continue;
		if (!process->ring)
			return process;
		if (!oldest || time_before(process->last_used, oldest->last_used))
			oldest = process;
	}
	return oldest;
}

static struct grtrace_process *find_or_add(struct process_set *set, const struct grtrace_job *job,
					   u64 born_ns)
{
	struct grtrace_ring *ring = job->ring;
	struct grtrace_process *process;

	for (process = set->processes; process < set->processes + NR_WAYS; process++) {
		if (process->pid == job->owner.pid && process->born_ns == born_ns &&
		    process->ring == ring && process->ring_generation == ring->generation)
			return process;
	}
	do {
		process = least_used(set);
		if (!process)
			return NULL;
	} while (!grtrace_place_take_over(&process->users, &process->generation));
	process->ring = ring;
	process->ring_generation = ring->generation;
	process->pid = job->owner.pid;
	process->born_ns = born_ns;
	memset(&process->tally, 0, sizeof(process->tally));
	grtrace_place_reopen(&process->users);
	return process;
}

/*
 * Returns the tally of the job's owner, or NULL if there is no room. @born_ns tells the owner from
 * an earlier process with its pid. The caller holds the job's shard lock.
 */
struct grtrace_process *grtrace_process_get(const struct grtrace_job *job, u64 born_ns)
{
	struct process_set *set = &sets[hash_32(job->owner.pid + (job->ring->id << 20), SET_BITS)];
	struct grtrace_process *process;

	raw_spin_lock(&set->lock);
	process = find_or_add(set, job, born_ns);
	if (process) {
		atomic_inc(&process->users);
		WRITE_ONCE(process->last_used, jiffies);
		memcpy(process->comm, job->owner.comm, sizeof(process->comm));
	}
	raw_spin_unlock(&set->lock);
	if (!process)
		grtrace_count(GRTRACE_COUNT_UNATTRIBUTED);
	return process;
}

/* Copies place @index of the table, unless it is empty or its ring has given way to another. */
bool grtrace_process_copy(unsigned int index, struct grtrace_process *copy, u64 *time_ns)
{
	struct process_set *set = &sets[index / NR_WAYS];
	struct grtrace_process *process = &set->processes[index % NR_WAYS];
	bool found;

	if (!READ_ONCE(process->ring))
		return false;
	raw_spin_lock_irq(&set->lock);
	found = READ_ONCE(process->ring->generation) == process->ring_generation;
	if (found) {
		raw_spin_lock(&process->ring->lock);
		*time_ns = grtrace_now_ns();
		grtrace_stats_catch_up(process->ring, process, *time_ns);
		*copy = *process;
		raw_spin_unlock(&process->ring->lock);
	}
	raw_spin_unlock_irq(&set->lock);
	return found;
}
