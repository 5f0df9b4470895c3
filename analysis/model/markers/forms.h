/* SPDX-License-Identifier: GPL-2.0 */
/* The forms in which atrace and gpuvis write ranges and counters to trace_marker. */
#ifndef GRTRACE_MODEL_MARKERS_FORMS_H
#define GRTRACE_MODEL_MARKERS_FORMS_H

#include <stdbool.h>
#include <stdint.h>

struct grtrace_marker_form {
	enum {
		GRTRACE_FORM_INSTANT,
		GRTRACE_FORM_COUNTER,
		GRTRACE_FORM_BEGIN,
		GRTRACE_FORM_END,
		GRTRACE_FORM_DURATION,
	} type;
	/* What an end has in common with its beginning. */
	enum {
		GRTRACE_PAIRED_BY_THREAD,
		/* The stated pid, the track or else the name, and the number. */
		GRTRACE_PAIRED_BY_COOKIE,
		/* The number, in one process and in the whole machine. */
		GRTRACE_PAIRED_BY_CTX,
		GRTRACE_PAIRED_BY_GLOBAL_CTX,
	} pairing;
	/* Either may be empty. */
	const char *name;
	const char *track;
	/* A cookie, a context, a counter's value, or a duration in ns, which may be negative. */
	int64_t number;
	/* As the text states them and as the writer sees them, or 0. */
	int pid;
	int tid;
	/* If it is above 0, it stands for the time of the write, on the trace's clock. */
	int64_t stamp_ns;
	/* It is added to that time. */
	int64_t offset_ns;
};

/* Cuts up @text, into which the result points. What fits no form is an instant with that name. */
struct grtrace_marker_form grtrace_marker_form_parse(char *text);

#endif
