// SPDX-License-Identifier: GPL-2.0
#include "capture/live_buffer.h"

#include <errno.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/read/own_marks.h"
#include "analysis/read/text/text.h"
#include "common/log.h"
#include "common/mark.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/capture.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/kernel/tuning.h"

struct reading {
	grtrace_event_fn fn;
	void *data;
	struct grtrace_buffer_window window;
};

/*
 * A quiet CPU keeps events from long before a busy one's oldest. They would stretch the span, and
 * show jobs as unfinished whose ends were overwritten, so they count as lost too.
 */
static int add_if_recent(void *data, const struct grtrace_event *event)
{
	static const struct grtrace_event lost = { .type = GRTRACE_EVENT_LOST,
						   .cpu = GRTRACE_UNKNOWN,
						   .lost_events = 1 };
	const struct reading *reading = data;
	bool old = event->type != GRTRACE_EVENT_LOST && event->stamp_ns < reading->window.from_ns;

	return reading->fn(reading->data, old ? &lost : event);
}

static int read_buffer(struct grtrace_capture *live, grtrace_event_fn fn, void *data)
{
	char words[sizeof(live->words) + 8];
	struct grtrace_event mark = { .type = GRTRACE_EVENT_MARK, .mark = words };
	struct grtrace_own_marks marks = { .fn = fn, .data = data };
	struct reading reading = { grtrace_own_marks_add, &marks,
				   grtrace_buffer_window(live->instance) };
	int fd = tracefs_instance_file_open(live->instance, "trace", O_RDONLY | O_CLOEXEC), err;
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

	if (!in)
		return grtrace_fail(errno, "cannot read the live buffer: %s", strerror(errno));
	/* The buffer's own marks may have been overwritten. */
	snprintf(words, sizeof(words), GRTRACE_MARK_LIVE " %s", live->words);
	/* A job that is unfinished in a running buffer is so until now. */
	if (live->lock.kind == GRTRACE_INSTANCE_LIVE && reading.window.to_ns != INT64_MAX)
		mark.stamp_ns = reading.window.to_ns;
	err = grtrace_own_marks_add(&marks, &mark);
	if (!err)
		err = grtrace_read_text(in, "the live buffer", reading.window.to_ns, add_if_recent,
					&reading);
	fclose(in);
	return err;
}

int grtrace_live_buffer_read(grtrace_event_fn fn, void *data)
{
	struct grtrace_capture live;
	int err = -ENOENT;

	if (geteuid())
		return grtrace_fail(
			EPERM,
			"the live buffer needs root; use sudo, or give a recording with -i FILE");
	if (grtrace_state_exists()) {
		if (grtrace_mount_use())
			return -EPERM;
		err = grtrace_capture_find_live(&live);
	}
	if (err == -ENOENT)
		return grtrace_fail(
			ENOENT,
			"there is no live buffer; give a recording with -i FILE, or run 'sudo grtrace start' first");
	if (err)
		return err;
	if (live.lock.kind == GRTRACE_INSTANCE_LIVE)
		grtrace_tuning_flush();
	err = read_buffer(&live, fn, data);
	grtrace_capture_free(&live);
	return err;
}
