// SPDX-License-Identifier: GPL-2.0
/*
 * Counts KFD's evictions and faults, for the machine and for each process.
 *
 * The driver evicts a process from each GPU in turn, also from those that it does not use. So one
 * eviction lasts from when the process leaves its first GPU until it is back on all of them.
 */
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "kfd_stats.h"

/* Guards all below. It is taken with interrupts off, and no other lock is taken inside it. */
static DEFINE_RAW_SPINLOCK(kfd_stats_lock);
static struct grtrace_kfd_totals totals;
static struct grtrace_kfd_tally tallies[GRTRACE_NR_KFD_TALLIES];

/* Fills in the start time and the name of the process who->pid. Returns false if it has exited. */
static bool describe(struct grtrace_kfd_identity *who)
{
	struct task_struct *task;
	bool alive;

	rcu_read_lock();
	task = pid_task(find_pid_ns(who->pid, &init_pid_ns), PIDTYPE_PID);
	alive = task && atomic_read(&task->signal->live);
	if (alive) {
		who->born_ns = task->start_time;
		/* The name may be changing; the last byte stays zero. */
		memcpy(who->comm, task->comm, sizeof(who->comm) - 1);
	}
	rcu_read_unlock();
	return alive;
}

static bool has_exited(struct grtrace_kfd_tally *tally)
{
	struct grtrace_kfd_identity now = { .pid = tally->who.pid };

	if (!tally->exited && now.pid != GRTRACE_UNKNOWN)
		tally->exited = !describe(&now) || now.born_ns != tally->who.born_ns;
	return tally->exited;
}

/* A live process keeps its place, so that its counts never start again. */
static struct grtrace_kfd_tally *find_free(void)
{
	struct grtrace_kfd_tally *tally, *oldest = NULL;

	for (tally = tallies; tally < tallies + ARRAY_SIZE(tallies); tally++) {
		if (tally->evicted_gpus || (oldest && tally->used_ns >= oldest->used_ns))
			continue;
		if (tally->who.pid == GRTRACE_UNKNOWN || has_exited(tally))
			oldest = tally;
	}
	return oldest;
}

/* Returns NULL if there is no room. Places are taken in order, and are never emptied. */
static struct grtrace_kfd_tally *find_or_add(const struct grtrace_kfd_identity *who, u64 now_ns)
{
	struct grtrace_kfd_tally *tally, *end = tallies + ARRAY_SIZE(tallies);

	for (tally = tallies; tally < end && tally->generation; tally++) {
		if (tally->who.pid == who->pid && tally->who.born_ns == who->born_ns &&
		    tally->who.key == who->key)
			goto found;
	}
	if (tally == end)
		tally = find_free();
	if (!tally) {
		totals.overflowed++;
		grtrace_count(GRTRACE_COUNT_LOST);
		return NULL;
	}
	*tally = (struct grtrace_kfd_tally){ .generation = max(now_ns, tally->generation + 1) };
found:
	tally->who = *who;
	tally->used_ns = now_ns;
	return tally;
}

/* Adds the time for which the process has been evicted since the last call. */
static void catch_up(struct grtrace_kfd_tally *tally, u64 now_ns)
{
	if (!tally->since_ns || now_ns <= tally->since_ns)
		return;
	tally->evicted_ns += now_ns - tally->since_ns;
	totals.evicted_ns[tally->trigger] += now_ns - tally->since_ns;
	tally->since_ns = now_ns;
}

/* For a reader. If the adapter missed the exit, the time stops here. */
static void refresh(struct grtrace_kfd_tally *tally, u64 now_ns)
{
	catch_up(tally, now_ns);
	if (has_exited(tally))
		tally->since_ns = 0;
}

struct grtrace_kfd_tally *grtrace_kfd_eviction_begin(pid_t pid, const void *key,
						     enum grtrace_kfd_trigger trigger)
{
	struct grtrace_kfd_identity who = { .pid = pid };
	struct grtrace_kfd_tally *tally;
	unsigned long flags;
	u64 now_ns;

	if (pid == GRTRACE_UNKNOWN)
		who.key = key;
	else if (!describe(&who))
		return NULL;
	raw_spin_lock_irqsave(&kfd_stats_lock, flags);
	now_ns = grtrace_now_ns();
	tally = find_or_add(&who, now_ns);
	if (tally && !tally->evicted_gpus++) {
		tally->since_ns = now_ns;
		tally->trigger = trigger;
		tally->evictions++;
		totals.evictions[trigger]++;
	}
	raw_spin_unlock_irqrestore(&kfd_stats_lock, flags);
	return tally;
}
EXPORT_SYMBOL_GPL(grtrace_kfd_eviction_begin);

void grtrace_kfd_eviction_end(struct grtrace_kfd_tally *tally)
{
	unsigned long flags;

	if (!tally)
		return;
	raw_spin_lock_irqsave(&kfd_stats_lock, flags);
	if (!--tally->evicted_gpus) {
		catch_up(tally, grtrace_now_ns());
		tally->since_ns = 0;
	}
	raw_spin_unlock_irqrestore(&kfd_stats_lock, flags);
}
EXPORT_SYMBOL_GPL(grtrace_kfd_eviction_end);

void grtrace_kfd_count_fault(pid_t pid)
{
	struct grtrace_kfd_identity who = { .pid = pid };
	bool has_owner = pid != GRTRACE_UNKNOWN && describe(&who);
	struct grtrace_kfd_tally *tally;
	unsigned long flags;

	raw_spin_lock_irqsave(&kfd_stats_lock, flags);
	totals.faults++;
	tally = has_owner ? find_or_add(&who, grtrace_now_ns()) : NULL;
	if (tally)
		tally->faults++;
	raw_spin_unlock_irqrestore(&kfd_stats_lock, flags);
}

/* Copies place @index of the table, unless it is empty. */
bool grtrace_kfd_tally_copy(unsigned int index, struct grtrace_kfd_tally *copy, u64 *time_ns)
{
	struct grtrace_kfd_tally *tally = &tallies[index];

	if (!READ_ONCE(tally->generation))
		return false;
	raw_spin_lock_irq(&kfd_stats_lock);
	*time_ns = grtrace_now_ns();
	refresh(tally, *time_ns);
	*copy = *tally;
	raw_spin_unlock_irq(&kfd_stats_lock);
	return true;
}

void grtrace_kfd_totals_copy(struct grtrace_kfd_totals *copy)
{
	struct grtrace_kfd_tally *tally;

	raw_spin_lock_irq(&kfd_stats_lock);
	totals.evicted_processes = 0;
	for (tally = tallies; tally < tallies + ARRAY_SIZE(tallies) && tally->generation; tally++) {
		if (tally->since_ns)
			refresh(tally, grtrace_now_ns());
		totals.evicted_processes += !!tally->since_ns;
	}
	*copy = totals;
	raw_spin_unlock_irq(&kfd_stats_lock);
}
