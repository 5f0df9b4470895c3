// SPDX-License-Identifier: GPL-2.0
#include "capture/live_sched.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/read/text/head.h"
#include "common/file.h"
#include "common/names.h"
#include "tracefs-setup/sched.h"

static bool next_line(struct grtrace_live_line *line)
{
	struct grtrace_text_head head = { 0 };

	line->len = line->in ? getline(&line->text, &line->room, line->in) : -1;
	line->stamp_ns = line->len > 0 && grtrace_text_head_parse(line->text, &head) ?
				 head.stamp_ns :
				 GRTRACE_UNKNOWN;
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
}

/* The kernel says "CPU:1 [LOST EVENTS]" where the writer has overtaken this reader. */
static int copy_records(struct grtrace_live_sched *live, struct grtrace_live_line *line)
{
	bool overtaken = false;

	while (next_line(line) && line->stamp_ns <= live->window.to_ns) {
		overtaken |= line->stamp_ns == GRTRACE_UNKNOWN &&
			     grtrace_starts(line->text, "CPU:");
		if (line->stamp_ns == GRTRACE_UNKNOWN)
			continue;
		if (overtaken)
			live->window.from_ns = MAX(live->window.from_ns, line->stamp_ns);
		overtaken = false;
		fputs(line->text, live->sched.in);
	}
	if (overtaken)
		live->window.from_ns = INT64_MAX;
	return fflush(live->sched.in) || fseek(live->sched.in, 0, SEEK_SET) ? -errno : 0;
}

int grtrace_live_sched_open(struct grtrace_live_sched *live, struct grtrace_capture *capture)
{
	struct grtrace_live_line line = { 0 };
	int err;

	*live = (struct grtrace_live_sched){ .window.to_ns = INT64_MAX };
	if (!capture->sched)
		return 0;
	if (capture->lock.kind == GRTRACE_INSTANCE_LIVE)
		grtrace_sched_list_threads(capture);
	live->sched.in = grtrace_temp_file();
	if (!live->sched.in)
		return -errno;
	err = attach(&line,
		     tracefs_instance_file_open(capture->sched, "trace", O_RDONLY | O_CLOEXEC));
	/* The first line is a comment. Once it is read, the kernel tells of any further loss. */
	next_line(&line);
	live->window = grtrace_buffer_window(capture->sched);
	/* On a clock that counts no nanoseconds, the kernel does not say how much is left. */
	if (!live->window.from_ns && live->window.to_ns == INT64_MAX &&
	    grtrace_buffer_count(capture->sched).lost)
		live->window.from_ns = INT64_MAX;
	if (!err)
		err = copy_records(live, &line);
	close_line(&line);
	return err;
}

int grtrace_live_sched_join(struct grtrace_live_sched *live, int gpu_fd, int64_t from_ns)
{
	/* The text has microseconds, so the last of those may lack an event. */
	if (live->window.from_ns && live->window.from_ns < INT64_MAX - 1000)
		live->window.from_ns += 1000;
	live->from_ns = MAX(from_ns, live->window.from_ns);
	return attach(&live->gpu, gpu_fd);
}

/* Returns NULL at the end of both. */
static struct grtrace_live_line *choose(struct grtrace_live_sched *live)
{
	struct grtrace_live_line *gpu = &live->gpu, *sched = &live->sched;

	if (!gpu->len)
		next_line(gpu);
	while (!sched->len || (sched->len > 0 && sched->stamp_ns < live->from_ns))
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
