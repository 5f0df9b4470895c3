/* SPDX-License-Identifier: GPL-2.0 */
/* CPU scheduling in Trace Event JSON, whose only form for it is ftrace's text in one string. */
#ifndef GRTRACE_OUTPUT_SYSTRACE_H
#define GRTRACE_OUTPUT_SYSTRACE_H

#include "analysis/session/session.h"
#include "common/json.h"

/* Adds "systemTraceEvents" to the open object, if there are any. Times count from @origin_ns. */
int grtrace_systrace_put(struct grtrace_json *json, struct grtrace_session *session,
			 int64_t origin_ns);

#endif
