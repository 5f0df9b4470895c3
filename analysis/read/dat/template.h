/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Prints the records of an event whose "print fmt" only formats its fields, as most do. The text is
 * what libtraceevent would give, in a tenth of the time, and every access to the record is checked.
 */
#ifndef GRTRACE_READ_DAT_TEMPLATE_H
#define GRTRACE_READ_DAT_TEMPLATE_H

#include <event-parse.h>

#include "analysis/read/dat/index.h"

/* Returns NULL if the format needs libtraceevent, or if there is no memory. */
struct grtrace_dat_template *grtrace_dat_template_new(const struct grtrace_dat_format *format,
						      struct tep_handle *tep);
/* Returns the length of the terminated text, or -1 if the record is unusual or the text too long. */
int grtrace_dat_template_print(const struct grtrace_dat_template *template,
			       const struct tep_record *record, char *buf, size_t size);
void grtrace_dat_template_free(struct grtrace_dat_template *template);

#endif
