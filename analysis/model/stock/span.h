/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the longest loss-free span: the time in which no CPU's buffer is known to lack events.
 *
 * A buffer whose first record is late may have been overwritten, or its CPU may have been quiet.
 * It counts as incomplete only if the trace reports lost events, or a job lacks an event.
 */
#ifndef GRTRACE_MODEL_STOCK_SPAN_H
#define GRTRACE_MODEL_STOCK_SPAN_H

#include "analysis/model/source.h"

#define STOCK_CPUS 8192

struct stock_cpu {
	int64_t first_ns;
	int64_t last_ns;
	bool seen;
	bool lost;
};

struct stock_span {
	bool begun;
	int nr_cpus;
	int64_t first_ns;
	int64_t last_ns;
	/* The longest stretch before the latest gap, and the end of that gap. */
	int64_t best_from_ns;
	int64_t best_to_ns;
	int64_t since_ns;
	/* The first record of the last buffer that a job shows to have begun late. */
	int64_t all_begun_ns;
	int64_t holes;
	/* Some buffers were overwritten, and nothing says which. */
	bool overwritten;
	int64_t losses;
	struct stock_cpu cpus[STOCK_CPUS];
};

/* @cpu has its first record, or its first after a loss. */
void stock_span_begin_cpu(struct stock_span *span, struct stock_cpu *cpu, int64_t now_ns);
void stock_span_lose(struct stock_span *span, int cpu);
/* An event that should have come after @after_ns is missing. */
void stock_span_hole(struct stock_span *span, int64_t after_ns);
void stock_span_finish(struct stock_span *span, struct grtrace_stock_findings *findings);

static inline struct stock_cpu *stock_span_cpu(struct stock_span *span, int cpu)
{
	return &span->cpus[(unsigned int)cpu % STOCK_CPUS];
}

#endif
