/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of a profile's kernels and copies. */
#ifndef GRTRACE_QUERY_QUEUES_KERNELS_H
#define GRTRACE_QUERY_QUEUES_KERNELS_H

#include "analysis/model/profile/kernels.h"
#include "analysis/model/table.h"

/* Scripts rely on their columns: add to them, change none. */
struct grtrace_table grtrace_kernels_table(const struct grtrace_kernels *kernels);
struct grtrace_table grtrace_counters_table(const struct grtrace_kernels *kernels);
struct grtrace_table grtrace_copies_table(const struct grtrace_kernels *kernels);
struct grtrace_table grtrace_evicted_kernels_table(const struct grtrace_kernels *kernels);

#endif
