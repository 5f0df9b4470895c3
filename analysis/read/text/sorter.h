/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the records of trace text into time order, in a fixed amount of memory. */
#ifndef GRTRACE_READ_TEXT_SORTER_H
#define GRTRACE_READ_TEXT_SORTER_H

#include "analysis/read/text/record.h"

struct grtrace_text_sorter;

/* Returns NULL, having said why, if there is no memory. */
struct grtrace_text_sorter *grtrace_text_sorter_new(void);
/* Takes the records in the file's order. */
int grtrace_text_sorter_add(struct grtrace_text_sorter *sorter,
			    const struct grtrace_text_record *record, const char *body);
int grtrace_text_sorter_decode(struct grtrace_text_sorter *sorter,
			       struct grtrace_text_decoder *decoder);
void grtrace_text_sorter_free(struct grtrace_text_sorter *sorter);

#endif
