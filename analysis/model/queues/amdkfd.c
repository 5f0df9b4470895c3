// SPDX-License-Identifier: GPL-2.0
/*
 * Makes evictions and restorations from the stock events of AMD's DKMS driver. Those tell only of
 * TTM's evictions, and of a whole process on all its GPUs.
 */
#include "analysis/read/amdkfd.h"

#include "analysis/model/queues/state.h"
#include "common/hash.h"
#include "common/log.h"

struct grtrace_amdkfd_process {
	/* The pid, or the PASID made negative. */
	int64_t key;
	int64_t depth;
	/* The restore worker is running. */
	bool restoring;
	/* The thread that told of the latest restoration, until the worker starts again. */
	int64_t restored_by;
	UT_hash_handle hh;
};

/* Kprobe events tell of the same call just before, but may lack its process and its trigger. */
static void complete_probed(struct grtrace_probed *probed,
			    const struct grtrace_amdkfd_record *record, int64_t tid)
{
	for (size_t i = probed->nr_entries; i--;) {
		struct grtrace_kfd_entry *entry = &probed->entries[i];

		if (entry->tid != tid || entry->only_a_call)
			continue;
		if (entry->from_stock || entry->event != GRTRACE_KFD_EVICT)
			return;
		entry->record.trigger = GRTRACE_KFD_TRIGGER_TTM;
		if (record->pid != GRTRACE_UNKNOWN)
			entry->record.pid = record->pid;
		return;
	}
}

/* Returns the depth of eviction after the step, or GRTRACE_UNKNOWN if the step changed nothing. */
static int64_t advance(struct grtrace_amdkfd_process *process,
		       const struct grtrace_amdkfd_record *record, int64_t tid)
{
	if (record->step == GRTRACE_AMDKFD_RESTORE_START) {
		process->restoring = true;
		process->restored_by = GRTRACE_UNKNOWN;
	} else if (record->step == GRTRACE_AMDKFD_RESTORE_END) {
		process->restoring = false;
	}
	if (!record->succeeded)
		return GRTRACE_UNKNOWN;
	if (record->step == GRTRACE_AMDKFD_EVICT_END) {
		/* Two overlap only while the first is being restored. Otherwise its end was lost. */
		process->depth = process->restoring ? process->depth + 1 : 1;
		if (process->depth == 1)
			process->restored_by = GRTRACE_UNKNOWN;
		return process->depth;
	}
	/*
	 * Newer drivers write a restoration's event twice. And a restoration with no eviction
	 * before it, as after a reset, tells nothing of when or why the queues were stopped.
	 */
	if (!process->depth || process->restored_by == tid)
		return GRTRACE_UNKNOWN;
	process->restored_by = tid;
	return --process->depth;
}

int grtrace_amdkfd_add(struct grtrace_probed *probed, const struct grtrace_event *event)
{
	struct grtrace_amdkfd_process *process;
	struct grtrace_amdkfd_record record;
	struct grtrace_kfd_entry *entry;
	int64_t key, depth;
	bool evicts;

	if (!grtrace_amdkfd_read(&record, event)) {
		probed->damaged_stock++;
		grtrace_amdkfd_forget(probed);
		return 0;
	}
	if (record.step == GRTRACE_AMDKFD_OTHER)
		return 0;
	probed->has_stock = true;
	evicts = record.step == GRTRACE_AMDKFD_EVICT_END;
	if (evicts && probed->has_kprobes)
		complete_probed(probed, &record, event->tid);
	key = record.pid != GRTRACE_UNKNOWN ? record.pid : -record.pasid;
	process = grtrace_hash_get(probed->stock_processes, key, &key, sizeof(key));
	if (!process)
		return grtrace_fail_memory();
	depth = advance(process, &record, event->tid);
	if (depth == GRTRACE_UNKNOWN)
		return 0;
	entry = grtrace_probed_new(probed, evicts ? GRTRACE_KFD_EVICT : GRTRACE_KFD_RESTORE, event);
	if (!entry)
		return grtrace_fail_memory();
	entry->from_stock = true;
	entry->process = record.pid == GRTRACE_UNKNOWN ? key : 0;
	entry->record.pid = record.pid;
	entry->record.depth = depth;
	entry->record.trigger = GRTRACE_KFD_TRIGGER_TTM;
	return 0;
}

void grtrace_amdkfd_forget(struct grtrace_probed *probed)
{
	GRTRACE_HASH_FREE(probed->stock_processes);
}
