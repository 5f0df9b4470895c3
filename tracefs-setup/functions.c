// SPDX-License-Identifier: GPL-2.0
/* Function tracing. With an empty filter the tracer takes every function, so one must match. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <tracefs.h>

#include "common/file.h"
#include "common/log.h"
#include "tracefs-setup/events.h"
#include "tracefs-setup/graph.h"
#include "tracefs-setup/kernel/modules.h"

static int add_filter(struct tracefs_instance *instance, const char *spec)
{
	const char *colon = strchr(spec, ':'), *glob = colon ? colon + 1 : "*";
	char module[NAME_MAX];
	bool has_module;

	snprintf(module, sizeof(module), "%.*s", (int)strcspn(spec, ":"), spec);
	for (char *dash = strchr(module, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	has_module = colon || grtrace_module_loaded(module);
	if (!tracefs_function_filter(instance, has_module ? glob : spec, has_module ? module : NULL,
				     0))
		return 0;
	return grtrace_fail(
		EINVAL,
		"'%s' is no loaded module and matches no function that can be traced; load the module first, or see 'trace-cmd list -f'",
		spec);
}

int grtrace_functions_enable(struct tracefs_instance *instance, const struct grtrace_config *config)
{
	char enabled[8];
	int err;

	if (!config->nr_functions)
		return 0;
	if (grtrace_file_read(AT_FDCWD, "/proc/sys/kernel/ftrace_enabled", enabled,
			      sizeof(enabled)))
		return grtrace_fail(ENOTSUP, "this kernel has no function tracer; leave out %s",
				    config->graph ? "--graph" : "--functions");
	if (enabled[0] == '0')
		return grtrace_fail(
			ENOTSUP,
			"function tracing is switched off; run 'sysctl kernel.ftrace_enabled=1'");
	err = config->graph ? grtrace_graph_check(instance) : 0;
	for (size_t i = 0; !err && i < config->nr_functions; i++)
		err = add_filter(instance, config->functions[i]);
	if (err)
		return err;
	if (config->graph)
		return grtrace_graph_enable(instance);
	if (tracefs_tracer_set(instance, TRACEFS_TRACER_FUNCTION))
		return grtrace_fail(errno, "cannot start the function tracer: %s; see dmesg",
				    strerror(errno));
	return 0;
}
