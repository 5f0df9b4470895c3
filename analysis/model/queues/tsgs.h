/* SPDX-License-Identifier: GPL-2.0 */
/* NVIDIA's TSGs, as traces tell of them. Times are on CLOCK_MONOTONIC; any may be unknown. */
#ifndef GRTRACE_MODEL_QUEUES_TSGS_H
#define GRTRACE_MODEL_QUEUES_TSGS_H

#include "analysis/model/queues/repeats.h"
#include "analysis/read/event.h"

/* One of a TSG's events, and the state that it left it in. */
struct grtrace_tsg_moment {
	int64_t time_ns;
	enum grtrace_tsg_event event;
	enum grtrace_tsg_op op;
	/* A policy denied it, or the driver gave an error. */
	bool denied;
	bool failed;
	int64_t token;
	int64_t channel_id;
	int64_t timeslice_us;
	/* Whether the TSG is on its runlist from now on: 1, 0 or unknown. */
	int scheduled;
};

struct grtrace_tsg {
	/* From 1, in the order in which they were first seen. */
	int64_t number;
	/* The last that was known of it; but channels is the most, and status is the creation's. */
	struct grtrace_tsg_record is;
	/* The threads that made and destroyed it. */
	int64_t tid;
	int64_t by_tid;
	int64_t created_ns;
	int64_t scheduled_ns;
	int64_t destroyed_ns;
	/* Since it was last seen, a TSG with its id was destroyed, and it is not known which. */
	bool maybe_gone;
	int64_t counts[GRTRACE_TSG_NR_EVENTS];
	/* Unknown unless a hook gave a verdict. */
	int64_t denials;
	/* At least one. */
	struct grtrace_tsg_moment *moments;
	size_t nr_moments;
};

/* A zeroed one is empty. */
struct grtrace_tsgs {
	struct grtrace_tsg *tsgs;
	size_t nr_tsgs;
	struct grtrace_tsg_record *xids;
	size_t nr_xids;
	/* Events that name no TSG. */
	struct grtrace_tsg_stray {
		enum grtrace_tsg_event event;
		int64_t pid;
		int64_t ns_pid;
		int64_t time_ns;
	} * strays;
	size_t nr_strays;
	/* The inputs had some of these events, whether or not any is selected. */
	bool seen;

	struct grtrace_tsg_index *index;
	size_t nr_compared;
	struct grtrace_input_times times;
};

/* @event is a GRTRACE_EVENT_TSG. One that an earlier input covers is only counted, in @repeats. */
int grtrace_tsgs_add(struct grtrace_tsgs *tsgs, const struct grtrace_event *event,
		     struct grtrace_repeats *repeats);
/* How many there are of @event, and how many of those name no TSG. */
int64_t grtrace_tsgs_count(const struct grtrace_tsgs *tsgs, enum grtrace_tsg_event event,
			   int64_t *strays);
void grtrace_tsgs_free(struct grtrace_tsgs *tsgs);

static inline bool grtrace_tsg_failed(const struct grtrace_tsg *tsg)
{
	return tsg->is.status > 0;
}

/* Whether it is known to be there still when the inputs end. */
static inline bool grtrace_tsg_is_open(const struct grtrace_tsg *tsg)
{
	return tsg->destroyed_ns == GRTRACE_UNKNOWN && !grtrace_tsg_failed(tsg) && !tsg->maybe_gone;
}

#endif
