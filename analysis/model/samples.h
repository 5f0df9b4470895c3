/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's function calls and the counters' values in traces, in time order and flat memory. */
#ifndef GRTRACE_MODEL_SAMPLES_H
#define GRTRACE_MODEL_SAMPLES_H

#include "analysis/read/event.h"
#include "common/spill.h"

struct grtrace_trace_sample {
	/* The index of its trace among the inputs. */
	size_t input;
	/* A call's duration in nanoseconds, or a counter's value. */
	int64_t value;
	bool is_call;
	/* Of a call: its thread, and that thread's process if the record has it. */
	int64_t tid;
	int64_t tgid;
	char comm[GRTRACE_COMM_LEN];
	char name[];
};

/* All zeros is a valid start. */
struct grtrace_samples {
	/* The caller sets this before each trace. */
	size_t input;
	struct grtrace_spill *spill;
};

/* Takes any record. A call whose time or duration is unknown is left out. */
int grtrace_samples_add(struct grtrace_samples *samples, const struct grtrace_event *event);
/*
 * @fn gets the stamp at which each begins, and a struct grtrace_trace_sample. A call comes before
 * the calls that it made.
 */
int grtrace_samples_walk(struct grtrace_samples *samples, grtrace_record_fn fn, void *data);
void grtrace_samples_free(struct grtrace_samples *samples);

#endif
