// SPDX-License-Identifier: GPL-2.0
/*
 * The entry points of an i915 built with CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS, which no Debian
 * kernel is. The test calls them, on structures laid out as the real driver's are.
 */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "i915_trace.h"

static __used void i915_request_add(struct i915_request *rq)
{
	trace_i915_request_add(rq);
}

static __used void execlists_schedule_in(struct i915_request *rq, unsigned int port)
{
	trace_i915_request_in(rq, port);
}

static __used void execlists_schedule_out(struct i915_request *rq)
{
	trace_i915_request_out(rq);
}

/* Their bodies differ, so that the compiler makes three functions. */
static __used int __i915_request_submit(struct i915_request *rq)
{
	return 1;
}

static __used int __i915_request_unsubmit(struct i915_request *rq)
{
	return 2;
}

static __used int __i915_request_reset(struct i915_request *rq, bool guilty)
{
	return 3;
}

MODULE_DESCRIPTION("Stands in for i915 with its low-level tracepoints");
MODULE_LICENSE("GPL");
