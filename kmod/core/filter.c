// SPDX-License-Identifier: GPL-2.0
/* The filters and watch lists. Each function returns GRTRACE_DECISION_WRITTEN to keep a job. */
#include <linux/cred.h>
#include <linux/sched.h>

#include "grtrace_kernel_jobs.h"
#include "settings.h"

#define MAX_GENERATIONS 64

static bool keeps(const struct grtrace_list *list, u64 id, const char *name)
{
	return !list->count || grtrace_list_keeps(list, grtrace_list_find(list, id, name));
}

/* The nearest ancestor that is in the list decides. */
static bool keeps_current(const struct grtrace_settings *settings)
{
	const struct grtrace_list *pids = &settings->filter_pid;
	unsigned int left = settings->filter_children ? MAX_GENERATIONS : 0;
	const struct task_struct *task = current;
	const struct grtrace_list_entry *entry;

	rcu_read_lock();
	for (;;) {
		entry = grtrace_list_find(pids, task->tgid, "");
		/* The parent of a task that has been reaped may be gone. */
		if (entry || !left-- || !task->tgid || !pid_alive(task))
			break;
		task = rcu_dereference(task->real_parent);
	}
	rcu_read_unlock();
	return grtrace_list_keeps(pids, entry);
}

/* The owner either @is_current, or is in no list: it is unknown, or the kernel. */
enum grtrace_decision grtrace_filter_owner(const struct grtrace_settings *settings, bool is_current)
{
	const struct grtrace_list *pids = &settings->filter_pid, *uids = &settings->filter_uid;

	if (!settings->filter_enabled)
		return GRTRACE_DECISION_WRITTEN;
	if (pids->count && (is_current ? !keeps_current(settings) : pids->selects))
		return GRTRACE_DECISION_BY_PID;
	if (is_current ? !keeps(uids, __kuid_val(current_uid()), "") : uids->selects)
		return GRTRACE_DECISION_BY_UID;
	return GRTRACE_DECISION_WRITTEN;
}

/* @ring may be NULL, which has the id 0. */
enum grtrace_decision grtrace_filter_ring(const struct grtrace_settings *settings,
					  const struct grtrace_ring *ring)
{
	u16 id = ring ? ring->id : 0;

	if (!settings->filter_enabled)
		return GRTRACE_DECISION_WRITTEN;
	if (!(settings->filter_engine_mask &
	      BIT(ring ? ring->info.engine : GRTRACE_ENGINE_UNKNOWN)))
		return GRTRACE_DECISION_BY_ENGINE;
	if (!keeps(&settings->filter_ring_id, id, "") ||
	    !keeps(&settings->watchlist, id, ring ? ring->info.name : ""))
		return GRTRACE_DECISION_BY_RING;
	return GRTRACE_DECISION_WRITTEN;
}

/* For a job that has just arrived, so that a process that owns it is the current one. */
enum grtrace_decision grtrace_filter_job(const struct grtrace_settings *settings,
					 const struct grtrace_job *job)
{
	enum grtrace_decision decision =
		grtrace_filter_owner(settings, job->owner.pid > GRTRACE_KERNEL_PID);

	if (decision == GRTRACE_DECISION_WRITTEN)
		decision = grtrace_filter_ring(settings, job->ring);
	if (decision == GRTRACE_DECISION_WRITTEN && settings->filter_enabled &&
	    !keeps(&settings->watch_contexts, job->fence.ctx, ""))
		decision = GRTRACE_DECISION_BY_CONTEXT;
	return decision;
}
