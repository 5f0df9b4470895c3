/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the kernel copies applications' markers into a capture, they are records of the same kind
 * as its own marks. Its marks then have a random key, and this filter takes any other for an
 * ordinary record.
 */
#ifndef GRTRACE_READ_OWN_MARKS_H
#define GRTRACE_READ_OWN_MARKS_H

#include "analysis/read/event.h"
#include "common/mark.h"

/* Set the first two in a zeroed one. */
struct grtrace_own_marks {
	grtrace_event_fn fn;
	void *data;

	bool has_begun;
	/* Of the input's first mark; empty if that has none. */
	char key[GRTRACE_MARK_KEY_MAX];
	/* The thread that last wrote a mark with the key. Its other marks need none. */
	int64_t tid;
};

/* A grtrace_event_fn. @data is the filter. */
int grtrace_own_marks_add(void *data, const struct grtrace_event *event);

#endif
