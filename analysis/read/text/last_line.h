/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Judges a last line that has no newline. An editor may have left the newline out. But the file may
 * also be cut short, and a "seqno=12" that is cut to "seqno=1" would end another job.
 */
#ifndef GRTRACE_READ_TEXT_LAST_LINE_H
#define GRTRACE_READ_TEXT_LAST_LINE_H

#include "analysis/read/text/head.h"

/* The latest records' bodies, each after a newline. Starts zeroed. */
struct grtrace_text_history {
	size_t used;
	char text[256 << 10];
};

/* @body is shorter than GRTRACE_TEXT_RECORD_MAX. */
void grtrace_text_history_add(struct grtrace_text_history *history, const char *body);
/* Whether the earlier records give no reason to think that @body went on. */
bool grtrace_text_is_complete(const struct grtrace_text_history *history,
			      enum grtrace_text_style style, const char *body);

#endif
