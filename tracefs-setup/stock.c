// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/stock.h"

#include <stdio.h>
#include <string.h>
#include <tracefs.h>

#include "analysis/model/thinning.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "grtrace_abi.h"
#include "tracefs-setup/kernel/modules.h"

#define COST \
	"they do not tell of failures or timeouts, give threads for processes, and before Linux 6.17 do not name the device"

static const struct source {
	const char *system;
	const char *events;
	/* The module that traces it, and a part of the names of that adapter's drivers. */
	const char *module;
	const char *driver;
} sources[] = {
	{ "gpu_scheduler", "*", "grtrace_drm_bridge", "_sched" },
	/* Two schedulers cannot both have their events in tracefs, but amdgpu has these. */
	{ "amdgpu", "amdgpu_cs_ioctl", "grtrace_drm_bridge", "_sched" },
	{ "amdgpu", "amdgpu_sched_run_job", "grtrace_drm_bridge", "_sched" },
	{ "virtio_gpu", "virtio_gpu_cmd_*", "grtrace_virtio_gpu", "virtio_gpu" },
	{ "i915", "i915_request_*", "grtrace_i915", "i915" },
};

static bool exists(const char *system, const char *event)
{
	return grtrace_file_exists("%s/events/%s/%s", tracefs_tracing_dir(), system,
				   strchr(event, '*') ? "enable" : event);
}

static int enable(struct grtrace_capture *capture, const char *system, const char *events)
{
	char pattern[64];
	const struct grtrace_event_choice selection = { .pattern = pattern };

	snprintf(pattern, sizeof(pattern), "%s:%s", system, events);
	if (!exists(system, events))
		return 0;
	return grtrace_events_select(&capture->events, capture->instance, &selection,
				     GRTRACE_LEVEL_AS_SET);
}

static bool is_unseen(const struct source *source)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	if (!grtrace_module_loaded(source->module))
		return true;
	for (size_t i = 0; i < count; i++) {
		if (strstr(states[i].driver, source->driver) && grtrace_adapter_blind(&states[i]))
			return true;
	}
	return false;
}

static bool is_wanted(const struct grtrace_capture *capture, const struct source *source)
{
	return exists(source->system, source->events) &&
	       (!capture->has_modules || is_unseen(source));
}

static int enable_fences(struct grtrace_capture *capture)
{
	int err = enable(capture, "dma_fence", "dma_fence_signaled");

	if (!err)
		err = enable(capture, "dma_fence", "dma_fence_emit");
	if (!err && !capture->has_modules)
		err = enable(capture, "dma_fence", "dma_fence_wait_*");
	/* These alone show the jobs of a scheduler that is loaded later. */
	if (!err && !capture->has_modules && !exists("gpu_scheduler", "*"))
		err = enable(capture, "dma_fence", "dma_fence_init");
	return err;
}

static int enable_all(struct grtrace_capture *capture)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(sources); i++)
		err = enable(capture, sources[i].system, sources[i].events);
	return err ? err : enable_fences(capture);
}

int grtrace_stock_enable(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	bool any = !capture->has_modules;
	int err = 0;

	if (config->with_stock)
		return enable_all(capture);
	/* Stock events would bring back the jobs that a filter on ours has left out. */
	if (config->level == GRTRACE_LEVEL_OFF || capture->events.filtered ||
	    capture->thinning & GRTRACE_THIN_JOBS)
		return 0;
	for (size_t i = 0; !err && i < ARRAY_SIZE(sources); i++) {
		if (!is_wanted(capture, &sources[i]))
			continue;
		any = true;
		err = enable(capture, sources[i].system, sources[i].events);
	}
	if (!err && any)
		err = enable_fences(capture);
	if (err || !any)
		return err;
	if (capture->has_modules)
		grtrace_warn(
			"recording the kernel's stock GPU events for the jobs that the modules cannot see: " COST);
	else
		grtrace_warn("recording the kernel's stock GPU events instead: " COST "%s",
			     config->level == GRTRACE_LEVEL_AS_SET ?
				     "" :
				     "; --level has no effect on them");
	return 0;
}
