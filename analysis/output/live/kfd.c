// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/kfd.h"

#include <inttypes.h>

#define PROCESS(name, kind) GRTRACE_MEMBER(#name, kind, struct grtrace_kfd_usage_row, name)
#define TRIGGER(name, kind) GRTRACE_MEMBER(#name, kind, struct grtrace_kfd_trigger_counts, name)

struct grtrace_table grtrace_kfd_processes(const struct grtrace_kfd_usage *usage, bool with_idle)
{
	static const struct grtrace_column columns[] = {
		PROCESS(pid, COUNT),
		PROCESS(comm, TEXT),
		PROCESS(queues, COUNT),
		PROCESS(evictions, COUNT),
		PROCESS(evicted_ns, DURATION),
		PROCESS(faults, COUNT),
		PROCESS(evictions_total, COUNT),
		PROCESS(evicted_by, TEXT),
		PROCESS(exited, COUNT),
		{ 0 },
	};

	return GRTRACE_TABLE(columns, usage->rows, usage->count - (with_idle ? 0 : usage->nr_idle));
}

struct grtrace_table grtrace_kfd_triggers(const struct grtrace_kfd_counts *totals)
{
	static const struct grtrace_column columns[] = {
		TRIGGER(trigger, TEXT),
		TRIGGER(evictions, COUNT),
		TRIGGER(evicted_ns, DURATION),
		{ 0 },
	};

	return GRTRACE_TABLE(columns, totals->triggers, GRTRACE_KFD_NR_TRIGGERS);
}

void grtrace_kfd_put_totals(FILE *out, const struct grtrace_kfd_counts *totals, int64_t queues)
{
	int64_t evictions = 0, evicted_ns = 0;

	for (int i = 0; i < GRTRACE_KFD_NR_TRIGGERS; i++) {
		evictions += (int64_t)totals->triggers[i].evictions;
		evicted_ns += (int64_t)totals->triggers[i].evicted_ns;
	}
	if (!queues && !totals->queues_created && !evictions && !totals->faults)
		return;
	fprintf(out,
		"KFD:        %" PRId64 " queue%s now, %" PRIu64 " created; %" PRId64
		" eviction%s, for %s; %" PRIu64 " fault%s\n",
		queues, grtrace_plural(queues), totals->queues_created, evictions,
		grtrace_plural(evictions), grtrace_duration_label(evicted_ns).text, totals->faults,
		grtrace_plural((int64_t)totals->faults));
}
