/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The name, id and fields in an event's format. libtraceevent's parser crashes on some damaged
 * ones, so this fills in its structures, as far as analysis/read/record.h needs them.
 */
#ifndef GRTRACE_READ_DAT_FORMAT_H
#define GRTRACE_READ_DAT_FORMAT_H

#include <event-parse.h>

#include "analysis/read/dat/index.h"

/* A handle with the file's byte order and its threads' names, and no events; or NULL. */
struct tep_handle *grtrace_dat_tep_new(const struct grtrace_dat_index *index);
/* Negative if it does not begin as a format does. */
int grtrace_dat_format_id(const struct grtrace_dat_format *format);
/*
 * For one that has an id. Returns 0 or -ENOMEM. The fields end before the first that is damaged, and
 * @event is then flagged TEP_EVENT_FL_FAILED. Free it in any case.
 */
int grtrace_dat_format_parse(struct tep_event *event, const struct grtrace_dat_format *format,
			     struct tep_handle *tep);
void grtrace_dat_format_free(struct tep_event *event);

#endif
