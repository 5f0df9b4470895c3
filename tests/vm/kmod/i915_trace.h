/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM i915

#if !defined(STAND_IN_I915_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define STAND_IN_I915_TRACE_H

#include <linux/tracepoint.h>

struct i915_request;

/* clang-format off */
DECLARE_EVENT_CLASS(i915_request,
	TP_PROTO(struct i915_request *rq),
	TP_ARGS(rq),
	TP_STRUCT__entry(__field(u32, dev)),
	TP_fast_assign(__entry->dev = 0;),
	TP_printk("dev=%u", __entry->dev)
);

DEFINE_EVENT(i915_request, i915_request_add, TP_PROTO(struct i915_request *rq), TP_ARGS(rq));
DEFINE_EVENT(i915_request, i915_request_out, TP_PROTO(struct i915_request *rq), TP_ARGS(rq));

TRACE_EVENT(i915_request_in,
	TP_PROTO(struct i915_request *rq, unsigned int port),
	TP_ARGS(rq, port),
	TP_STRUCT__entry(__field(u32, port)),
	TP_fast_assign(__entry->port = port;),
	TP_printk("port=%u", __entry->port)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE i915_trace
#include <trace/define_trace.h>
