/* SPDX-License-Identifier: GPL-2.0 */
/* NVIDIA's events. They are described by lists as KFD's are, and read by the same code. */
#ifndef GRTRACE_READ_TSG_H
#define GRTRACE_READ_TSG_H

#include "analysis/read/listed.h"
#include "grtrace_tsg.h"

extern const struct grtrace_listed_schema grtrace_tsg_events[GRTRACE_TSG_NR_EVENTS];

/* Returns -1 if @name is none of them. */
int grtrace_tsg_find(const char *name);

/* Both fail if a field is missing, or holds what the kernel never writes. */
bool grtrace_tsg_decode(struct grtrace_tsg_record *record, enum grtrace_tsg_event event,
			const struct grtrace_listed_layout *layout, const struct tep_record *raw);
/* It cuts up @text. */
bool grtrace_tsg_parse(struct grtrace_tsg_record *record, enum grtrace_tsg_event event, char *text);

#endif
