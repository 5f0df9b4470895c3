/* SPDX-License-Identifier: GPL-2.0 */
/* How far our events and the kernel's stock ones, in one recording, tell of the same jobs. */
#ifndef GRTRACE_MODEL_STOCK_AGREEMENT_H
#define GRTRACE_MODEL_STOCK_AGREEMENT_H

#include "analysis/query/summary/distribution.h"
#include "analysis/model/jobs/trace.h"
#include "common/units.h"

/* Both sides take a step's time at one place in the driver, a moment after each other. */
#define GRTRACE_AGREEMENT_NS GRTRACE_NS_PER_MS
#define GRTRACE_AGREEMENT_MIN_JOBS 10

enum grtrace_witness { GRTRACE_NATIVE, GRTRACE_STOCK, GRTRACE_NR_WITNESSES };

enum grtrace_outcome {
	GRTRACE_AGREED,
	GRTRACE_JOBS_DIFFER,
	GRTRACE_TIMES_DIFFER,
	/* The rest are why it cannot be told. */
	GRTRACE_NO_NATIVE,
	GRTRACE_NO_STOCK,
	GRTRACE_NO_KEYS,
	GRTRACE_OTHER_CLOCK,
	GRTRACE_THINNED,
	GRTRACE_EVENTS_LOST,
	GRTRACE_NO_WORK,
	GRTRACE_FEW_JOBS,
	GRTRACE_NR_OUTCOMES,
};

struct grtrace_agreement_tally {
	/* A ring whose name may be a process's has none here. */
	struct grtrace_ring ring;
	int64_t both;
	int64_t only[GRTRACE_NR_WITNESSES];
	/* Jobs of which each step was compared; and those where it is too far off, or we lack it. */
	int64_t compared[GRTRACE_NR_STEPS];
	int64_t apart[GRTRACE_NR_STEPS];
	/* What the stock events call it. */
	const struct grtrace_ring *stock_ring;
};

struct grtrace_agreement {
	enum grtrace_outcome outcome;
	/* Those that differ first, and then the busiest. */
	struct grtrace_agreement_tally *rings;
	size_t nr_rings;
	struct grtrace_agreement_tally all;
	/* Either way round, where both sides have the step. */
	struct grtrace_distribution differences[GRTRACE_NR_STEPS];
	/* The first that each side alone saw. */
	const struct grtrace_job *strays[GRTRACE_NR_WITNESSES];
	/* Left out, as they began before the recording or ended after it. */
	int64_t at_edges;
	int64_t keyless;
	int64_t stock_events;
	/* From the first record to the last GPU event, on the trace's clock. */
	struct grtrace_interval span;
	/* The native one's quality is that of the recording. */
	struct grtrace_trace sides[GRTRACE_NR_WITNESSES];
	struct grtrace_source sources[GRTRACE_NR_WITNESSES];

	struct grtrace_stock *stage;
	/* It is a capture of ours, so our events were on even if it has none. */
	bool marked;
};

/* It may not move. Free it even if this fails. */
int grtrace_agreement_init(struct grtrace_agreement *agreement);
/* A grtrace_event_fn, for one input as its reader gives it. */
int grtrace_agreement_add(void *agreement, const struct grtrace_event *event);
/* @err is the reader's result. Returns the first error. */
int grtrace_agreement_finish(struct grtrace_agreement *agreement, int err);
void grtrace_agreement_free(struct grtrace_agreement *agreement);

bool grtrace_agreement_times_differ(const struct grtrace_agreement_tally *tally);

#endif
