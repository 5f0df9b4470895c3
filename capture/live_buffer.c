// SPDX-License-Identifier: GPL-2.0
#include "capture/live_buffer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/read/own_marks.h"
#include "analysis/read/text/text.h"
#include "capture/live_sched.h"
#include "common/file.h"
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
	/* The time in which no scheduler event is missing, and whether the reading is outside it. */
	struct grtrace_buffer_window sched_window;
	bool sched_stopped;
	/* The marks below need no test of whose they are. */
	const struct grtrace_own_marks *marks;
};

static int mark_sched_gap(struct reading *reading, int64_t stamp_ns)
{
	bool stopped = stamp_ns < reading->sched_window.from_ns ||
		       stamp_ns > reading->sched_window.to_ns;
	const struct grtrace_event mark = {
		.type = GRTRACE_EVENT_MARK,
		.stamp_ns = stamp_ns > reading->sched_window.to_ns ? reading->sched_window.to_ns :
								     stamp_ns,
		.cpu = GRTRACE_UNKNOWN,
		.mark = stopped ? GRTRACE_MARK_SCHED_STOP : GRTRACE_MARK_SCHED_RESUME,
	};

	if (stopped == reading->sched_stopped)
		return 0;
	reading->sched_stopped = stopped;
	return reading->marks->fn(reading->marks->data, &mark);
}

/*
 * A quiet CPU keeps events from long before a busy one's oldest. They would stretch the span, and
 * show jobs as unfinished whose ends were overwritten, so they count as lost too.
 */
static int add_if_recent(void *data, const struct grtrace_event *event)
{
	static const struct grtrace_event lost = { .type = GRTRACE_EVENT_LOST,
						   .cpu = GRTRACE_UNKNOWN,
						   .lost_events = 1 };
	struct reading *reading = data;
	bool old = event->type != GRTRACE_EVENT_LOST && event->stamp_ns < reading->window.from_ns;
	int err = event->name && !old ? mark_sched_gap(reading, event->stamp_ns) : 0;

	return err ? err : reading->fn(reading->data, old ? &lost : event);
}

/* One look at the buffer. The buffer runs on, so a second reading needs a copy of its text. */
static struct {
	char words[GRTRACE_MARK_MAX];
	int64_t mark_stamp_ns;
	struct grtrace_buffer_window window;
	struct grtrace_buffer_window sched_window;
	FILE *copy;
} look;

static int parse(FILE *in, grtrace_event_fn fn, void *data)
{
	const struct grtrace_event mark = { .type = GRTRACE_EVENT_MARK,
					    .stamp_ns = look.mark_stamp_ns,
					    .mark = look.words };
	struct grtrace_own_marks marks = { .fn = fn, .data = data };
	struct reading reading = { .fn = grtrace_own_marks_add,
				   .data = &marks,
				   .window = look.window,
				   .sched_window = look.sched_window,
				   .marks = &marks };

	return grtrace_own_marks_add(&marks, &mark) ?:
		       grtrace_read_text(in, "the live buffer", look.window.to_ns, add_if_recent,
					 &reading);
}

static ssize_t read_and_copy(void *texts, char *buf, size_t size)
{
	ssize_t len = grtrace_live_sched_read(texts, buf, size);

	if (len > 0 && look.copy)
		fwrite(buf, 1, len, look.copy);
	return len;
}

static int fail_copy(void)
{
	return grtrace_fail(
		errno, "cannot copy the live buffer into %s: %s; set TMPDIR to a folder with room",
		grtrace_temp_dir(), strerror(errno));
}

static int read_buffer(struct grtrace_capture *live, struct grtrace_live_sched *texts,
		       grtrace_event_fn fn, void *data)
{
	bool running = live->lock.kind == GRTRACE_INSTANCE_LIVE;
	int err, fd;
	FILE *in;

	grtrace_live_sched_open(texts, live);
	look.window = grtrace_buffer_window(live->instance);
	/* The buffer's own marks may have been overwritten. */
	snprintf(look.words, sizeof(look.words), GRTRACE_MARK_LIVE " %s sched_lost=%" PRId64,
		 live->words, running && live->sched ? grtrace_buffer_count(live->sched).lost : 0);
	/* A job that is unfinished in a running buffer is so until now. */
	if (running && look.window.to_ns != INT64_MAX)
		look.mark_stamp_ns = look.window.to_ns;
	fd = tracefs_instance_file_open(live->instance, "trace", O_RDONLY | O_CLOEXEC);
	err = grtrace_live_sched_join(texts, fd, look.window.from_ns);
	if (err)
		return grtrace_fail(-err, "cannot read the live buffer: %s", strerror(-err));
	look.sched_window = texts->window;
	in = fopencookie(texts, "r", (cookie_io_functions_t){ .read = read_and_copy });
	err = in ? parse(in, fn, data) : grtrace_fail_memory();
	if (in)
		fclose(in);
	return !err && look.copy && (fflush(look.copy) || ferror(look.copy)) ? fail_copy() : err;
}

int grtrace_live_buffer_read(bool keep, grtrace_event_fn fn, void *data)
{
	struct grtrace_live_sched texts = { 0 };
	struct grtrace_capture live;
	int err = -ENOENT;

	if (look.copy) {
		rewind(look.copy);
		return parse(look.copy, fn, data);
	}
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
	look.copy = keep ? grtrace_temp_file() : NULL;
	err = keep && !look.copy ? fail_copy() : read_buffer(&live, &texts, fn, data);
	grtrace_live_sched_close(&texts);
	grtrace_capture_free(&live);
	return err;
}
