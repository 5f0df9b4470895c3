/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of trace text, in time order, into events. */
#ifndef GRTRACE_READ_TEXT_RECORD_H
#define GRTRACE_READ_TEXT_RECORD_H

#include "analysis/read/calls.h"
#include "analysis/read/text/head.h"

/* Only the start of a longer line is read. No event that is decoded is that long. */
#define GRTRACE_TEXT_RECORD_MAX 4096

/* What one line gives. */
struct grtrace_text_record {
	enum { GRTRACE_TEXT_EVENT, GRTRACE_TEXT_LOSS, GRTRACE_TEXT_DAMAGED } kind;
	/* A loss sets only the CPU, and a damaged GPU event nothing. */
	struct grtrace_text_head head;
	int64_t lost_events;
};

/* Set calls.fn and calls.data in a zeroed one. They get every event. */
struct grtrace_text_decoder {
	struct grtrace_calls calls;
	/* The latest stamp. In text with no times, it is that of the latest of our own events. */
	int64_t now_ns;
	int64_t records;
	/* Those with no time; with no event name; with a GPU event's name and no fields. */
	int64_t untimed, nameless, empty;
};

/* @body is what follows the head. */
int grtrace_text_record_pass(struct grtrace_text_decoder *decoder,
			     const struct grtrace_text_record *record, const char *body);
/* Whether @name is a GPU event that a job may need. */
bool grtrace_text_is_gpu_event(const char *name);

#endif
