/* SPDX-License-Identifier: GPL-2.0 */
/* NVIDIA's events for people: the plugin's text, and the timeline's. */
#ifndef GRTRACE_QUERY_RECORDS_TSG_TEXT_H
#define GRTRACE_QUERY_RECORDS_TSG_TEXT_H

#include "analysis/read/tsg.h"
#include "common/units.h"

/* Room for any event's text, with its names escaped. */
#define GRTRACE_TSG_TEXT_MAX 1400

/* Such as gr0 or copy2; the number if it has no name; empty if it is unknown. */
struct grtrace_label grtrace_tsg_engine_label(int64_t engine_type);
/* What is unknown is left out. */
void grtrace_tsg_describe(char buf[GRTRACE_TSG_TEXT_MAX], enum grtrace_tsg_event event,
			  const struct grtrace_tsg_record *record);

#endif
