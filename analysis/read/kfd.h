/* SPDX-License-Identifier: GPL-2.0 */
/* The KFD events' fields, and their binary and text forms. */
#ifndef GRTRACE_READ_KFD_H
#define GRTRACE_READ_KFD_H

#include "analysis/read/listed.h"
#include "grtrace_kfd.h"

#define GRTRACE_KFD_PREFIX "grtrace_kfd_"
/* Room for any event's text. */
#define GRTRACE_KFD_TEXT_MAX 900

extern const struct grtrace_listed_schema grtrace_kfd_events[GRTRACE_KFD_NR_EVENTS];

/* Returns -1 if @name is no KFD event's. */
int grtrace_kfd_find(const char *name);

/* Both fail if a field is missing, or holds what the kernel never writes. */
bool grtrace_kfd_decode(struct grtrace_kfd_record *record, enum grtrace_kfd_event event,
			const struct grtrace_listed_layout *layout, const struct tep_record *raw);
/* It cuts up @text. */
bool grtrace_kfd_parse(struct grtrace_kfd_record *record, enum grtrace_kfd_event event, char *text);

/* As the kernel prints it, into GRTRACE_KFD_TEXT_MAX bytes. */
void grtrace_kfd_print(char *buf, enum grtrace_kfd_event event,
		       const struct grtrace_kfd_record *record);

#endif
