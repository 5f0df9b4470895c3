// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/displays.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"

#define VBLANK_ID "events/drm/drm_vblank_event/id"

/*
 * 'modprobe -r' of a GPU driver also removes drm, and the kernel then erases every buffer that has
 * drm's events. A perf event holds its module, even a disabled one; an ftrace event does not.
 */
static int hold_drm(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.disabled = 1 };
	long long id;

	if (tracefs_instance_file_read_number(NULL, VBLANK_ID, &id))
		return -1;
	attr.config = id;
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool grtrace_displays_enable(struct grtrace_capture *capture)
{
	const struct grtrace_event_choice vblanks = { .pattern = "drm:drm_vblank_event*" };

	if (!capture->awaits_displays ||
	    !grtrace_file_exists("%s/" VBLANK_ID, tracefs_tracing_dir()))
		return false;
	capture->awaits_displays = false;
	capture->drm_fd = hold_drm();
	return !grtrace_events_select(&capture->events, capture->instance, &vblanks,
				      GRTRACE_LEVEL_AS_SET);
}
