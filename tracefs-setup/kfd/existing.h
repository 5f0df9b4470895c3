/* SPDX-License-Identifier: GPL-2.0 */
/* The queues that are there when a capture begins, as the driver lists them. */
#ifndef GRTRACE_SETUP_KFD_EXISTING_H
#define GRTRACE_SETUP_KFD_EXISTING_H

#include <stdbool.h>

#include "grtrace_kfd.h"

/* Gets each in the words of the event that would have told of its making. */
typedef void (*grtrace_existing_fn)(void *data, enum grtrace_kfd_event event,
				    const struct grtrace_kfd_record *record);

/* What cannot be read is left out, with a warning if there is a queue that it would have served. */
void grtrace_existing_list(bool dump_mqds, grtrace_existing_fn fn, void *data);

#endif
