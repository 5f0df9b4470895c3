/* SPDX-License-Identifier: GPL-2.0 */
/* Makes spans of the events of one CTF trace, a stream at a time. */
#ifndef GRTRACE_READ_CTF_EVENTS_H
#define GRTRACE_READ_CTF_EVENTS_H

#include <babeltrace2/babeltrace.h>

#include "analysis/read/ctf.h"

struct grtrace_ctf_events;

/* Returns NULL if there is no memory. */
struct grtrace_ctf_events *grtrace_ctf_events_new(struct grtrace_ctf_info *info, grtrace_span_fn fn,
						  void *data);
/* The streams that have names have to come first. */
int grtrace_ctf_events_add(struct grtrace_ctf_events *events, const bt_message *message);
/* At a stream's end. */
int grtrace_ctf_events_break(struct grtrace_ctf_events *events);
void grtrace_ctf_events_free(struct grtrace_ctf_events *events);

#endif
