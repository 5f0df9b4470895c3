// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/live/kfd_usage.h"

#include "common/array.h"
#include "common/macros.h"

static const struct grtrace_kfd_counters *find_earlier(const struct grtrace_snapshot *before,
						       const struct grtrace_kfd_counters *now)
{
	static const struct grtrace_kfd_counters nothing;

	for (size_t i = 0; before && i < before->nr_kfd_processes; i++) {
		const struct grtrace_kfd_counters *then = &before->kfd_processes[i];

		if (then->pid == now->pid && then->generation == now->generation)
			return then;
	}
	return &nothing;
}

static int add_counted(struct grtrace_kfd_usage *usage, const struct grtrace_kfd_counters *then,
		       const struct grtrace_kfd_counters *now)
{
	struct grtrace_kfd_usage_row *row = grtrace_array_add(usage->rows, usage->count);

	if (!row)
		return grtrace_fail_memory();
	row->pid = now->pid;
	row->queues = now->pid < 0 ? GRTRACE_UNKNOWN : 0;
	row->evictions = (int64_t)(now->evictions - then->evictions);
	row->evicted_ns = (int64_t)(now->evicted_ns - then->evicted_ns);
	row->faults = (int64_t)(now->faults - then->faults);
	row->evictions_total = (int64_t)now->evictions;
	row->exited = now->exited;
	if (now->evicted)
		memcpy(row->evicted_by, now->trigger, sizeof(row->evicted_by));
	memcpy(row->comm, now->comm, sizeof(row->comm));
	return 0;
}

static int add_owner(struct grtrace_kfd_usage *usage, const struct grtrace_queue_owner *owner)
{
	struct grtrace_kfd_usage_row *row = NULL;

	/* A process that has exited may have had the same pid. */
	for (size_t i = 0; !row && i < usage->count; i++) {
		if (usage->rows[i].pid == owner->pid && !usage->rows[i].exited)
			row = &usage->rows[i];
	}
	if (!row && owner->exiting)
		return 0;
	row = row ?: grtrace_array_add(usage->rows, usage->count);
	if (!row)
		return grtrace_fail_memory();
	row->pid = owner->pid;
	row->queues += owner->queues;
	if (owner->comm[0])
		memcpy(row->comm, owner->comm, sizeof(row->comm));
	return 0;
}

static bool is_idle(const struct grtrace_kfd_usage_row *row)
{
	return row->queues <= 0 && !row->evictions && !row->evicted_ns && !row->faults;
}

static int compare_rows(const void *left, const void *right)
{
	const struct grtrace_kfd_usage_row *a = left, *b = right;
	int result = is_idle(a) - is_idle(b);

	if (!result)
		result = GRTRACE_COMPARE(b->evicted_ns, a->evicted_ns);
	return result ? result : GRTRACE_COMPARE(a->pid, b->pid);
}

int grtrace_kfd_usage_fill(struct grtrace_kfd_usage *usage, const struct grtrace_snapshot *before,
			   const struct grtrace_snapshot *after,
			   const struct grtrace_coverage *coverage)
{
	int err = 0;

	grtrace_kfd_usage_free(usage);
	for (size_t i = 0; !err && i < after->nr_kfd_processes; i++)
		err = add_counted(usage, find_earlier(before, &after->kfd_processes[i]),
				  &after->kfd_processes[i]);
	for (size_t i = 0; !err && i < coverage->nr_owners; i++)
		err = add_owner(usage, &coverage->owners[i]);
	grtrace_array_sort(usage->rows, usage->count, compare_rows);
	for (size_t i = 0; i < usage->count; i++)
		usage->nr_idle += is_idle(&usage->rows[i]);
	return err;
}

void grtrace_kfd_usage_free(struct grtrace_kfd_usage *usage)
{
	free(usage->rows);
	*usage = (struct grtrace_kfd_usage){ 0 };
}
