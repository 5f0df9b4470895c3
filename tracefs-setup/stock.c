// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/stock.h"

#include <stdio.h>
#include <string.h>
#include <tracefs.h>

#include "analysis/model/thinning.h"
#include "analysis/read/amdkfd.h"
#include "analysis/read/stock/stock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "grtrace_abi.h"
#include "tracefs-setup/kernel/modules.h"

#define COST \
	"they show no failures or timeouts, show threads in place of processes, and name no device before Linux 6.17"

static bool exists(const char *system, const char *event)
{
	return grtrace_file_exists("%s/events/%s/%s", tracefs_tracing_dir(), system,
				   strchr(event, '*') ? "enable" : event);
}

/* Whether our modules miss the jobs of @driver. */
static bool is_unseen(const struct grtrace_stock_driver *driver)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	if (!grtrace_module_loaded(driver->module))
		return true;
	for (size_t i = 0; i < count; i++) {
		if (strstr(states[i].driver, driver->adapter) && grtrace_adapter_blind(&states[i]))
			return true;
	}
	return false;
}

/* Enables the events of @driver that the kernel has, and sets @any if there are some. */
static int enable_driver(struct grtrace_capture *capture, const struct grtrace_stock_driver *driver,
			 bool *any)
{
	char text[64];
	const struct grtrace_event_choice choice = { .pattern = text };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(driver->record) && driver->record[i].system;
	     i++) {
		const struct grtrace_stock_pattern *pattern = &driver->record[i];

		if (!exists(pattern->system, pattern->events) ||
		    (pattern->without_modules && capture->has_modules) ||
		    (pattern->unless_system && exists(pattern->unless_system, "*")))
			continue;
		*any = true;
		snprintf(text, sizeof(text), "%s:%s", pattern->system, pattern->events);
		err = grtrace_events_select(&capture->events, capture->instance, &choice,
					    GRTRACE_LEVEL_AS_SET);
	}
	return err;
}

/* Enables all drivers' events, or only those of the drivers that our modules miss. */
static int enable_drivers(struct grtrace_capture *capture, bool all, bool *any)
{
	const struct grtrace_stock_driver *const *driver;
	int err = 0;

	*any = all;
	for (driver = grtrace_stock_drivers; !err && *driver; driver++) {
		if ((*driver)->module && (all || is_unseen(*driver)))
			err = enable_driver(capture, *driver, any);
	}
	for (driver = grtrace_stock_drivers; !err && *any && *driver; driver++) {
		if (!(*driver)->module)
			err = enable_driver(capture, *driver, any);
	}
	return err;
}

int grtrace_stock_enable(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	bool any;
	int err;

	if (config->with_stock)
		return enable_drivers(capture, true, &any);
	/* Stock events would bring back the jobs that a filter on ours has left out. */
	if (config->level == GRTRACE_LEVEL_OFF || capture->events.filtered ||
	    capture->thinning & GRTRACE_THIN_JOBS)
		return 0;
	err = enable_drivers(capture, !capture->has_modules, &any);
	if (err || !any)
		return err;
	if (capture->has_modules)
		grtrace_warn(
			"recording Linux's stock GPU events for the jobs that the modules cannot see: " COST);
	else
		grtrace_warn("recording Linux's stock GPU events instead: " COST "%s",
			     config->level == GRTRACE_LEVEL_AS_SET ?
				     "" :
				     "; --level has no effect on them");
	return 0;
}

int grtrace_stock_enable_kfd(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	const struct grtrace_event_choice choice = { .pattern = GRTRACE_AMDKFD_SYSTEM
						     ":" GRTRACE_AMDKFD_WORKERS };
	bool wanted = config->with_stock ||
		      (config->level != GRTRACE_LEVEL_OFF && !grtrace_module_loaded("grtrace_kfd"));

	if (!wanted || !exists(GRTRACE_AMDKFD_SYSTEM, "kfd_evict_process_worker_end"))
		return 0;
	return grtrace_events_select(&capture->events, capture->instance, &choice,
				     GRTRACE_LEVEL_AS_SET);
}
