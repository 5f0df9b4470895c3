// SPDX-License-Identifier: GPL-2.0
/*
 * splice() takes only full pages from a buffer, and read() whatever there is, padded to a page.
 * So the first serves while tracing, and the second at the end. It is also used at the beginning
 * and now and then, or a killed run would lose all that a quiet CPU had, the begin mark included.
 */
#include "tracefs-setup/recording/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/log.h"
#include "common/units.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/displays.h"
#include "tracefs-setup/recording/salvage.h"

#define CHUNK_BYTES (64 << 10)
/* For one CPU in one round, so that a busy one does not starve the others. */
#define TURN_BYTES (1 << 20)
#define ROUND_MS 100
#define FLUSH_NS (5 * GRTRACE_NS_PER_S)
#define IDLE_US 5000

struct grtrace_stream_cpu {
	int raw_fd;
	int out_fd;
	off_t bytes;
};

static int open_cpu(struct grtrace_stream *stream, int cpu)
{
	struct grtrace_stream_cpu *files = &stream->files[cpu];
	char name[64];

	snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
	files->out_fd =
		openat(stream->parts->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (files->out_fd < 0)
		return -errno;
	files->raw_fd = grtrace_buffer_open_pages(stream->capture->instance, cpu);
	stream->polls[cpu] = (struct pollfd){ .fd = files->raw_fd, .events = POLLIN };
	return files->raw_fd < 0 ? -errno : 0;
}

int grtrace_stream_open(struct grtrace_stream *stream, struct grtrace_capture *capture,
			const struct grtrace_parts *parts, int64_t header_bytes)
{
	int cpus = grtrace_buffer_cpus(), err = 0;

	*stream = (struct grtrace_stream){
		.capture = capture,
		.parts = parts,
		.polls = calloc(cpus + 1, sizeof(*stream->polls)),
		.files = calloc(cpus, sizeof(*stream->files)),
		.pipe = { -1, -1 },
		.header_bytes = header_bytes,
	};
	if (!stream->polls || !stream->files)
		return grtrace_fail_memory();
	if (pipe2(stream->pipe, O_CLOEXEC))
		err = -errno;
	for (; !err && stream->cpus < cpus; stream->cpus++) {
		stream->files[stream->cpus] = (struct grtrace_stream_cpu){ -1, -1, 0 };
		err = open_cpu(stream, stream->cpus);
	}
	if (err)
		return grtrace_fail(
			-err,
			"cannot open two files for each of %d CPUs: %s; check 'ulimit -n' and the disk",
			cpus, strerror(-err));
	err = grtrace_salvage_allow(parts, capture->lock.name);
	if (err)
		return grtrace_fail(-err, "cannot write to %s: %s; free some disk space",
				    parts->path, strerror(-err));
	grtrace_sched_stream_open(&stream->sched, capture, parts, header_bytes);
	return 0;
}

static int64_t room_bytes(struct grtrace_stream *stream)
{
	grtrace_sched_stream_make_room(&stream->sched, stream->bytes);
	return grtrace_parts_room(stream->parts, stream->bytes, stream->header_bytes);
}

/* Complete pages only: the reader of a torn one would take noise for events. */
static bool save(struct grtrace_stream *stream, int cpu, const char *data, ssize_t size)
{
	struct grtrace_stream_cpu *files = &stream->files[cpu];

	for (ssize_t done = 0, wrote; done < size; done += wrote) {
		wrote = pwrite(files->out_fd, data + done, size - done, files->bytes + done);
		if (wrote < 0) {
			stream->error = errno;
			if (ftruncate(files->out_fd, files->bytes))
				grtrace_warn("the last page of CPU %d may be damaged", cpu);
			return false;
		}
	}
	files->bytes += size;
	stream->bytes += size;
	return true;
}

static void move_full_pages(struct grtrace_stream *stream, int cpu, int64_t limit_bytes)
{
	char chunk[CHUNK_BYTES];

	for (int64_t moved = 0; moved < TURN_BYTES && stream->bytes < limit_bytes;) {
		ssize_t size = splice(stream->files[cpu].raw_fd, NULL, stream->pipe[1], NULL,
				      sizeof(chunk), SPLICE_F_NONBLOCK);

		if (size <= 0 || read(stream->pipe[0], chunk, size) != size ||
		    !save(stream, cpu, chunk, size))
			return;
		moved += size;
	}
}

/*
 * A page from each CPU, full or not; returns whether there was any. If room runs out, it is thus
 * the busiest CPU that loses its latest.
 */
static bool move_any_pages(struct grtrace_stream *stream, int64_t limit_bytes)
{
	int64_t before = stream->bytes;
	char page[CHUNK_BYTES];

	for (int cpu = 0; cpu < stream->cpus && stream->bytes < limit_bytes; cpu++) {
		ssize_t size = read(stream->files[cpu].raw_fd, page, getpagesize());

		if (size > 0 && !save(stream, cpu, page, size))
			return false;
	}
	return stream->bytes > before;
}

void grtrace_stream_pump(struct grtrace_stream *stream, int wake_fd, int64_t timeout_ms)
{
	int64_t before = stream->bytes, limit_bytes;
	int ready;

	stream->polls[stream->cpus] = (struct pollfd){ .fd = wake_fd, .events = POLLIN };
	timeout_ms = MIN(timeout_ms, grtrace_sched_stream_timeout_ms(&stream->sched));
	ready = poll(stream->polls, stream->cpus + 1,
		     timeout_ms < ROUND_MS ? (int)timeout_ms : ROUND_MS);
	/* Leave room for the page that each CPU is still writing, and for one chunk too many. */
	limit_bytes = before + room_bytes(stream) - CHUNK_BYTES -
		      2 * sysconf(_SC_NPROCESSORS_ONLN) * getpagesize();
	for (int cpu = 0; cpu < stream->cpus && !stream->error; cpu++) {
		/* A CPU that has never been online is always ready. Each round still tries it. */
		if (stream->polls[cpu].revents & POLLERR)
			stream->polls[cpu].fd = -1;
		move_full_pages(stream, cpu, limit_bytes);
	}
	if (!stream->error && grtrace_clock_ns(CLOCK_MONOTONIC) >= stream->flush_ns) {
		move_any_pages(stream, limit_bytes);
		stream->flush_ns = grtrace_clock_ns(CLOCK_MONOTONIC) + FLUSH_NS;
	}
	if (!stream->error && stream->bytes >= limit_bytes && !stream->sched.bytes)
		stream->error = ENOSPC;
	if (!stream->error)
		grtrace_sched_stream_pump(&stream->sched, stream->bytes);
	if (grtrace_displays_enable(stream->capture))
		grtrace_parts_add_formats(stream->parts, stream->capture, "drm/");
	/* Older kernels call a buffer ready when it has any event at all. */
	if (ready > 0 && stream->bytes == before && !stream->polls[stream->cpus].revents)
		usleep(IDLE_US);
}

static void drain(struct grtrace_stream *stream, int64_t limit_bytes)
{
	while (move_any_pages(stream, limit_bytes))
		continue;
}

void grtrace_stream_finish(struct grtrace_stream *stream)
{
	struct tracefs_instance *instance = stream->capture->instance;
	struct grtrace_buffer_counts counts;
	int64_t limit_bytes;

	grtrace_capture_halt(stream->capture);
	do {
		limit_bytes = stream->bytes + room_bytes(stream);
		drain(stream, limit_bytes);
	} while (stream->bytes >= limit_bytes && stream->sched.bytes && !stream->error);
	grtrace_sched_stream_finish(&stream->sched, stream->bytes);
	counts = grtrace_buffer_count(instance);
	if (counts.unread && !stream->error && stream->bytes >= limit_bytes)
		stream->error = ENOSPC;
	if (counts.unread)
		tracefs_instance_file_clear(instance, "trace");
	grtrace_capture_mark_end(stream->capture, counts.lost + counts.unread, stream->error);
	drain(stream, INT64_MAX);
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

void grtrace_stream_close(struct grtrace_stream *stream)
{
	for (int cpu = 0; cpu < stream->cpus; cpu++) {
		close_if_open(stream->files[cpu].raw_fd);
		close_if_open(stream->files[cpu].out_fd);
	}
	close_if_open(stream->pipe[0]);
	close_if_open(stream->pipe[1]);
	free(stream->polls);
	free(stream->files);
}
