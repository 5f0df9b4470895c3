/* SPDX-License-Identifier: GPL-2.0 */
/* KFD's queues, evictions and faults, as 'grtrace top' and 'grtrace stats' show them. */
#ifndef GRTRACE_OUTPUT_LIVE_KFD_H
#define GRTRACE_OUTPUT_LIVE_KFD_H

#include "analysis/model/live/kfd_usage.h"
#include "analysis/output/table.h"

#define GRTRACE_KFD_LEGEND "an eviction that began before counting is not seen"

struct grtrace_table grtrace_kfd_processes(const struct grtrace_kfd_usage *usage, bool with_idle);
struct grtrace_table grtrace_kfd_triggers(const struct grtrace_kfd_counts *totals);

/* A line of totals, or nothing if KFD has not been used. */
void grtrace_kfd_put_totals(FILE *out, const struct grtrace_kfd_counts *totals, int64_t queues);

#endif
