// SPDX-License-Identifier: GPL-2.0
#include "capture/live_sched.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/read/scan.h"
#include "analysis/read/text/head.h"
#include "common/file.h"
#include "common/log.h"
#include "grtrace_abi.h"
#include "tracefs-setup/sched.h"

#define PAUSE_OPTION "options/pause-on-trace"

/* Returns what follows the head, or NULL if the line is no record. */
static const char *parse_line(struct grtrace_live_line *line)
{
	struct grtrace_text_head head = { 0 };
	const char *body = line->len > 0 ? grtrace_text_head_parse(line->text, &head) : NULL;
	const char *mark = scan_word(body, "tracing_mark_write: " GRTRACE_MARK_PREFIX);

	line->stamp_ns = body ? head.stamp_ns : GRTRACE_UNKNOWN;
	line->gap_change = mark ? grtrace_mark_sched_gap(mark) : 0;
	return body;
}

static bool read_line(struct grtrace_live_line *line)
{
	line->len = line->in ? getline(&line->text, &line->room, line->in) : -1;
	return line->len > 0;
}

static bool next_line(struct grtrace_live_line *line)
{
	read_line(line);
	parse_line(line);
	return line->len > 0;
}

/*
 * The kernel prints a newline in a thread's name as it is. A record begins with a name in a column
 * of 16, and in our scheduler events more than 16 bytes follow each "comm=".
 */
static bool ends_inside_name(const struct grtrace_live_line *line, const char *body)
{
	const char *event = scan_blanks(body), *key = body ? scan_find_last(body, "comm=") : NULL;

	if (!body)
		return line->text[0] == ' ' && line->len <= GRTRACE_COMM_LEN;
	return key && strlen(key + strlen("comm=")) < GRTRACE_COMM_LEN &&
	       grtrace_is_sched_event(event, strcspn(event, ":"));
}

/* As next_line(), but it joins the lines of one record with '?'. */
static bool next_record(struct grtrace_live_line *line)
{
	struct grtrace_live_line rest = { .in = line->in };
	char *joined;

	read_line(line);
	while (line->len > 0 && ends_inside_name(line, parse_line(line)) && read_line(&rest) &&
	       asprintf(&joined, "%.*s?%s", (int)line->len - 1, line->text, rest.text) > 0) {
		free(line->text);
		line->text = joined;
		line->len = (ssize_t)strlen(joined);
		line->room = line->len + 1;
	}
	free(rest.text);
	return line->len > 0;
}

static int attach(struct grtrace_live_line *line, int fd)
{
	int err;

	line->in = fd < 0 ? NULL : fdopen(fd, "r");
	err = line->in ? 0 : -errno;
	if (err && fd >= 0)
		close(fd);
	return err;
}

static void close_line(struct grtrace_live_line *line)
{
	if (line->in)
		fclose(line->in);
	free(line->text);
	line->in = NULL;
	line->text = NULL;
}

/* In the copy, stop and resume marks alternate. A reader that was killed has left no resume. */
static int copy_records(struct grtrace_live_sched *live, struct grtrace_live_line *line)
{
	bool stopped = false;

	while (next_record(line) && line->stamp_ns <= live->window.to_ns &&
	       !ferror(live->sched.in)) {
		if (!line->gap_change) {
			if (line->stamp_ns >= live->window.from_ns)
				fputs(line->text, live->sched.in);
		} else if (stopped != (line->gap_change > 0)) {
			stopped = !stopped;
			fputs(line->text, live->sched.in);
		} else if (!stopped) {
			/* The stop mark of this resume was overwritten. */
			live->window.from_ns = MAX(live->window.from_ns, line->stamp_ns);
		}
	}
	if (ferror(live->sched.in) || fflush(live->sched.in) || fseek(live->sched.in, 0, SEEK_SET))
		return -(errno ?: EIO);
	return 0;
}

/* With @pause, the kernel records nothing until the file is closed, however this process ends. */
static int open_text(const struct grtrace_capture *capture, bool pause,
		     struct grtrace_live_line *line)
{
	int err;

	if (pause) {
		tracefs_instance_file_write(capture->sched, PAUSE_OPTION, "1");
		grtrace_sched_mark(capture, GRTRACE_MARK_SCHED_STOP);
	}
	err = attach(line,
		     tracefs_instance_file_open(capture->sched, "trace", O_RDONLY | O_CLOEXEC));
	if (pause)
		tracefs_instance_file_write(capture->sched, PAUSE_OPTION, "0");
	return err;
}

static bool has_overwritten(const struct grtrace_capture *capture)
{
	return grtrace_buffer_count(capture->sched).lost;
}

static int copy_text(struct grtrace_live_sched *live, const struct grtrace_capture *capture,
		     bool pause)
{
	struct grtrace_live_line line = { 0 };
	int err;

	grtrace_live_sched_close(live);
	memset(live, 0, sizeof(*live));
	live->sched.in = grtrace_temp_file();
	if (!live->sched.in)
		return -errno;
	err = open_text(capture, pause, &line);
	live->window = grtrace_buffer_window(capture->sched);
	/* On a clock that counts no nanoseconds, the kernel does not say how much is left. */
	if (!live->window.from_ns && live->window.to_ns == INT64_MAX && has_overwritten(capture))
		live->window.from_ns = INT64_MAX;
	if (!err)
		err = copy_records(live, &line);
	close_line(&line);
	if (pause)
		grtrace_sched_mark(capture, GRTRACE_MARK_SCHED_RESUME);
	return err;
}

/*
 * A reader starts at the very page that a full buffer overwrites next. It then skips that CPU's
 * events, and the kernel seldom says so. A full buffer is therefore paused while it is read.
 */
static int copy_running(struct grtrace_live_sched *live, const struct grtrace_capture *capture)
{
	grtrace_sched_mark_threads(capture, grtrace_thread_list_all());
	if (!has_overwritten(capture)) {
		int err = copy_text(live, capture, false);

		if (err || !has_overwritten(capture))
			return err;
	}
	return copy_text(live, capture, true);
}

void grtrace_live_sched_open(struct grtrace_live_sched *live, const struct grtrace_capture *capture)
{
	int err;

	*live = (struct grtrace_live_sched){ .window.to_ns = INT64_MAX };
	if (!capture->sched)
		return;
	err = capture->lock.kind == GRTRACE_INSTANCE_LIVE ? copy_running(live, capture) :
							    copy_text(live, capture, false);
	if (!err)
		return;
	grtrace_warn(
		"scheduler events are left out, because they cannot be copied to %s: %s; set TMPDIR to a folder with more room",
		grtrace_temp_dir(), strerror(-err));
	grtrace_live_sched_close(live);
	*live = (struct grtrace_live_sched){ .window = { INT64_MAX, INT64_MAX } };
}

/* Skips the records before @from_ns. If that time is in a gap, the window begins after the gap. */
static void skip_old_records(struct grtrace_live_sched *live, int64_t from_ns)
{
	struct grtrace_live_line *line = &live->sched;
	bool stopped = false;

	while (next_line(line) && (stopped || line->stamp_ns < from_ns)) {
		if (stopped && line->gap_change)
			live->window.from_ns = MAX(live->window.from_ns, line->stamp_ns);
		stopped ^= !!line->gap_change;
	}
	if (stopped)
		live->window.from_ns = INT64_MAX;
}

int grtrace_live_sched_join(struct grtrace_live_sched *live, int gpu_fd, int64_t from_ns)
{
	int err = attach(&live->gpu, gpu_fd);

	/* The text has microseconds, so the last of those may lack an event. */
	if (live->window.from_ns && live->window.from_ns < INT64_MAX - 1000)
		live->window.from_ns += 1000;
	skip_old_records(live, MAX(from_ns, live->window.from_ns));
	return err;
}

/* Returns NULL at the end of both. */
static struct grtrace_live_line *choose(struct grtrace_live_sched *live)
{
	struct grtrace_live_line *gpu = &live->gpu, *sched = &live->sched;

	if (!gpu->len)
		next_line(gpu);
	if (!sched->len)
		next_line(sched);
	if (gpu->len > 0 && (sched->len < 0 || gpu->stamp_ns <= sched->stamp_ns))
		return gpu;
	return sched->len > 0 ? sched : NULL;
}

ssize_t grtrace_live_sched_read(struct grtrace_live_sched *live, char *buf, size_t size)
{
	size_t used = 0;

	/* Alone, the text needs no parsing here. */
	if (!live->sched.in)
		return read(fileno(live->gpu.in), buf, size);
	while (used < size && (live->current || (live->current = choose(live)))) {
		size_t len = MIN(size - used, (size_t)(live->current->len - live->done));

		memcpy(buf + used, live->current->text + live->done, len);
		used += len;
		live->done += (ssize_t)len;
		if (live->done == live->current->len) {
			live->done = live->current->len = 0;
			live->current = NULL;
		}
	}
	return !used && ferror(live->gpu.in) ? -1 : (ssize_t)used;
}

void grtrace_live_sched_close(struct grtrace_live_sched *live)
{
	close_line(&live->gpu);
	close_line(&live->sched);
}
