/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A record's own text. Most come from a template. Any other format is a program that libtraceevent
 * runs on the record unchecked, so that happens in a child, which is started when it is first
 * needed.
 */
#ifndef GRTRACE_READ_DAT_PRINT_H
#define GRTRACE_READ_DAT_PRINT_H

#include <event-parse.h>

#include "analysis/read/dat/index.h"

struct grtrace_dat_printer;

/* @tep has no events. All three must outlast it. NULL if there is no memory. */
struct grtrace_dat_printer *grtrace_dat_printer_new(const struct grtrace_dat_index *index,
						    struct tep_handle *tep, const char *name);
/*
 * For the record that grtrace_dat_walk() is passing on. Returns the length of the text in @buf. The
 * first failure is warned of.
 */
size_t grtrace_dat_print(struct grtrace_dat_printer *printer, const struct tep_record *record,
			 char *buf, size_t size);
void grtrace_dat_printer_free(struct grtrace_dat_printer *printer);

#endif
