/* SPDX-License-Identifier: GPL-2.0 */
/* Describes each kind of record once: as text for people, and as named fields. */
#ifndef GRTRACE_QUERY_RECORDS_RECORDS_H
#define GRTRACE_QUERY_RECORDS_RECORDS_H

#include "analysis/model/ioctls.h"
#include "analysis/model/rows.h"

/* Both write the detail of a row of the timeline. @call is the one that an exit ends, or NULL. */
void grtrace_event_describe(const struct grtrace_event *event, char *buf, size_t size);
void grtrace_ioctl_describe(const struct grtrace_ioctl_record *record,
			    const struct grtrace_ioctl *call, char *buf, size_t size);

#endif
