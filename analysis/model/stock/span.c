// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/span.h"

#include <sys/param.h>

static void add_gap(struct stock_span *span, int64_t from_ns, int64_t to_ns)
{
	span->best_to_ns = MAX(MIN(span->best_to_ns, from_ns), span->best_from_ns);
	if (from_ns - span->since_ns > span->best_to_ns - span->best_from_ns) {
		span->best_from_ns = span->since_ns;
		span->best_to_ns = from_ns;
	}
	span->since_ns = MAX(span->since_ns, to_ns);
}

void stock_span_begin_cpu(struct stock_span *span, struct stock_cpu *cpu, int64_t now_ns)
{
	if (!span->begun)
		span->first_ns = span->since_ns = span->all_begun_ns = now_ns;
	span->begun = true;
	span->nr_cpus = MAX(span->nr_cpus, (int)(cpu - span->cpus) + 1);
	if (cpu->lost || span->overwritten)
		add_gap(span, cpu->seen ? cpu->last_ns : span->first_ns, now_ns);
	if (!cpu->seen)
		cpu->first_ns = now_ns;
	cpu->seen = true;
	cpu->lost = false;
}

void stock_span_lose(struct stock_span *span, int cpu)
{
	span->losses++;
	if (cpu < 0)
		span->overwritten = true;
	else
		stock_span_cpu(span, cpu)->lost = true;
}

/* The missing event may belong in the next buffer to begin. */
void stock_span_hole(struct stock_span *span, int64_t after_ns)
{
	int64_t next_ns = INT64_MAX;

	for (const struct stock_cpu *cpu = span->cpus; cpu < span->cpus + span->nr_cpus; cpu++) {
		if (cpu->seen && cpu->first_ns > after_ns)
			next_ns = MIN(next_ns, cpu->first_ns);
	}
	span->holes += next_ns != INT64_MAX;
	if (next_ns != INT64_MAX)
		span->all_begun_ns = MAX(span->all_begun_ns, next_ns);
}

void stock_span_finish(struct stock_span *span, struct grtrace_stock_findings *findings)
{
	int64_t best_from_ns, since_ns;
	bool earlier;

	for (const struct stock_cpu *cpu = span->cpus; cpu < span->cpus + span->nr_cpus; cpu++) {
		if (cpu->seen && cpu->lost)
			add_gap(span, cpu->last_ns, span->last_ns);
	}
	/* One job is too little evidence to distrust most of a trace. */
	if (span->holes == 1 &&
	    span->all_begun_ns - span->first_ns > span->last_ns - span->all_begun_ns)
		span->all_begun_ns = span->first_ns;
	best_from_ns = MAX(span->best_from_ns, span->all_begun_ns);
	since_ns = MAX(span->since_ns, span->all_begun_ns);
	earlier = span->best_to_ns - best_from_ns > span->last_ns - since_ns;
	findings->loss_free_from_ns = earlier ? best_from_ns : since_ns;
	findings->loss_free_to_ns = earlier ? span->best_to_ns : span->last_ns;
	findings->ragged = findings->loss_free_from_ns > span->first_ns ||
			   findings->loss_free_to_ns < span->last_ns;
	findings->lost_events_told = span->losses;
}
