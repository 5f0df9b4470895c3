/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy of what an application wrote to the top trace_marker, for a tracefs instance.
 * It has a system of its own, since a recording in the top buffer has the original. Its name makes
 * its text that of the original, which other tools know.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM grtrace_marker

#if !defined(GRTRACE_MARKER_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define GRTRACE_MARKER_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */

TRACE_EVENT(tracing_mark_write,
	TP_PROTO(const char __user *text, size_t length),
	TP_ARGS(text, length),
	TP_STRUCT__entry(
		__field(u8, like_ours)
		__dynamic_array(char, buf, length + 1)
	),
	TP_fast_assign(
		copy_text(__get_str(buf), text, length);
		__entry->like_ours = is_like_ours(__get_str(buf));
	),
	TP_printk("%s%s", __entry->like_ours ? "application: " : "", __get_str(buf))
);

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE marker_events
#include <trace/define_trace.h>
