// SPDX-License-Identifier: GPL-2.0
/* Creates the events, and keeps the adapters attached while any of them is enabled. */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/trace_events.h>

#include "core.h"

/* The kernel would let the module go while its events are in use, and erase the recording. */
static int event_get(void)
{
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	grtrace_adapters_hold();
	return 0;
}

/* Removing our events waits for the caller, which keeps this code in place after the last put. */
static void event_put(void)
{
	grtrace_adapters_release();
	module_put(THIS_MODULE);
}

/*
 * TRACE_EVENT_FN() would call us under tracepoints_mutex, which attaching a probe takes again,
 * and a work item would miss the first jobs. The class's reg() enables under event_mutex alone.
 */
static int grtrace_event_reg(struct trace_event_call *call, enum trace_reg type, void *data)
{
	int err;

	switch (type) {
#ifdef CONFIG_PERF_EVENTS
	case TRACE_REG_PERF_REGISTER:
		/* perf may let anyone count an event, but ours set probes for the whole machine. */
		if (!perfmon_capable())
			return -EPERM;
		fallthrough;
#endif
	case TRACE_REG_REGISTER:
		err = event_get();
		if (err)
			return err;
		err = trace_event_reg(call, type, data);
		if (err)
			event_put();
		else
			grtrace_thinning_note_listener();
		return err;
	case TRACE_REG_UNREGISTER:
#ifdef CONFIG_PERF_EVENTS
	case TRACE_REG_PERF_UNREGISTER:
#endif
		err = trace_event_reg(call, type, data);
		event_put();
		return err;
	default:
		/* These may be atomic. */
		return trace_event_reg(call, type, data);
	}
}

#define trace_event_reg grtrace_event_reg
#define CREATE_TRACE_POINTS
#include "events.h"
