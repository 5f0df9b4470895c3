// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/markers.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <tracefs.h>

#include "common/file.h"
#include "common/log.h"

#define SYSTEM "grtrace_marker"
#define OPTION "options/copy_trace_marker"
#define LEFT_OUT "applications' trace_marker writes are not recorded"

void grtrace_markers_prepare(struct grtrace_capture *capture)
{
	const struct grtrace_event_choice selection = { .pattern = SYSTEM };
	uint64_t key;

	if (grtrace_file_exists("%s/events/" SYSTEM, tracefs_tracing_dir())) {
		if (grtrace_events_select(&capture->events, capture->instance, &selection,
					  GRTRACE_LEVEL_AS_SET))
			grtrace_warn(LEFT_OUT);
	} else if (capture->has_modules) {
		grtrace_warn(LEFT_OUT
			     ": the loaded modules are too old; run 'sudo modprobe -r grtrace'");
	} else if (tracefs_file_exists(capture->instance, OPTION) &&
		   getrandom(&key, sizeof(key), 0) == sizeof(key)) {
		snprintf(capture->mark_key, sizeof(capture->mark_key), "%016" PRIx64, key);
	} else {
		grtrace_info(LEFT_OUT ": on this kernel that needs grtrace's modules");
	}
}

void grtrace_markers_begin(struct grtrace_capture *capture)
{
	if (*capture->mark_key && tracefs_instance_file_write(capture->instance, OPTION, "1") < 0)
		grtrace_warn(LEFT_OUT ": the kernel refuses " OPTION);
}

void grtrace_markers_end(struct tracefs_instance *instance)
{
	tracefs_instance_file_write(instance, OPTION, "0");
}
