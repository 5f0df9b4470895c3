// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/sched_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/units.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/sched.h"

/*
 * A timer starts each turn. Polling the buffers would never end, since each of the recorder's own
 * wake-ups is a scheduler event.
 */
#define TURN_NS (10 * GRTRACE_NS_PER_MS)
#define BUSY_PAUSE_NS (5 * GRTRACE_NS_PER_MS)
#define QUIET_PAUSE_NS (100 * GRTRACE_NS_PER_MS)
#define CHUNK_BYTES (256 << 10)
/* The pause between rounds aims at this much from the busiest CPU. */
#define ROUND_BYTES (16 << 10)
/* Less than this is not worth keeping when room is short. */
#define LEAST_BYTES (64 << 10)

static int64_t now_ns(void)
{
	return grtrace_clock_ns(CLOCK_MONOTONIC);
}

static void stop(struct grtrace_sched_stream *stream, int error)
{
	if (stream->error)
		return;
	stream->error = error;
	stream->capture->sched_cut = true;
	tracefs_event_disable(stream->capture->sched, NULL, NULL);
	grtrace_warn("scheduler events are no longer saved: %s; GPU events still are",
		     strerror(error));
}

static void list_new_threads(struct grtrace_sched_stream *stream)
{
	grtrace_sched_mark_threads(stream->capture, grtrace_thread_list_new(&stream->last_tid));
}

void grtrace_sched_stream_open(struct grtrace_sched_stream *stream, struct grtrace_capture *capture,
			       const struct grtrace_parts *parts, int64_t header_bytes)
{
	int err;

	*stream = (struct grtrace_sched_stream){ .capture = capture->sched ? capture : NULL,
						 .parts = parts,
						 .header_bytes = header_bytes,
						 .cpus = grtrace_buffer_cpus(),
						 .pause_ns = BUSY_PAUSE_NS };
	stream->unsaved_bytes = 2 * sysconf(_SC_NPROCESSORS_ONLN) * getpagesize();
	if (!stream->capture)
		return;
	grtrace_sched_stop_at_exit(capture);
	list_new_threads(stream);
	err = grtrace_page_layout_read(&stream->layout, parts->fd) ?:
		      grtrace_file_write(parts->fd, GRTRACE_PART_SCHED_KEY, capture->mark_key);
	if (err)
		stop(stream, -err);
}

int64_t grtrace_sched_stream_timeout_ms(const struct grtrace_sched_stream *stream)
{
	if (!stream->capture || stream->error)
		return INT64_MAX;
	return MAX(stream->due_ns - now_ns(), 0) / GRTRACE_NS_PER_MS + 1;
}

/*
 * Finishing takes two more copies of all events: the merged parts, and the trace.dat. Saving stops
 * at a wider margin than deleting begins, so that what was just saved is not deleted at once.
 */
static bool fits(const struct grtrace_sched_stream *stream, int64_t gpu_bytes, int margins)
{
	int64_t bytes = gpu_bytes + stream->bytes;
	int64_t margin_bytes = bytes / 16 + CHUNK_BYTES + stream->unsaved_bytes;

	return grtrace_parts_room(stream->parts, 2 * bytes, stream->header_bytes) >=
	       margins * margin_bytes;
}

static int open_part(const struct grtrace_sched_stream *stream, int cpu, int flags)
{
	char name[32];

	snprintf(name, sizeof(name), GRTRACE_PART_SCHED_CPU, cpu);
	return openat(stream->parts->fd, name, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
}

/* Drops the later half of each CPU's events, or all if they are few. A torn page is not read. */
static void drop_latest(struct grtrace_sched_stream *stream)
{
	bool all = stream->bytes <= LEAST_BYTES + stream->cpus;

	if (all)
		unlinkat(stream->parts->fd, GRTRACE_PART_SCHED_KEY, 0);
	stream->bytes = 0;
	for (int cpu = 0; cpu < stream->cpus; cpu++) {
		int fd = open_part(stream, cpu, 0);
		off_t size;

		if (fd < 0)
			continue;
		size = all ? 0 : (lseek(fd, 0, SEEK_END) + 1) / 2;
		if (!ftruncate(fd, size))
			stream->bytes += size;
		close(fd);
	}
}

void grtrace_sched_stream_make_room(struct grtrace_sched_stream *stream, int64_t gpu_bytes)
{
	while (stream->bytes && !fits(stream, gpu_bytes, 1)) {
		stop(stream, ENOSPC);
		drop_latest(stream);
	}
}

/* The files are opened for each turn: with two more for each CPU, a large machine runs out. */
static size_t read_pages(const struct grtrace_sched_stream *stream, int cpu, char *chunk)
{
	int fd = grtrace_buffer_open_pages(stream->capture->sched, cpu), short_pages = 0;
	size_t page_bytes = getpagesize(), size = 0;

	if (fd < 0)
		return 0;
	/* A first short page may be the rest of one read earlier. After a second, none is left. */
	while (short_pages < 2 && size + page_bytes <= CHUNK_BYTES &&
	       read(fd, chunk + size, page_bytes) > 0) {
		size_t used = MIN(grtrace_page_used(&stream->layout, chunk + size), page_bytes);

		short_pages += used < page_bytes / 2;
		size += used;
	}
	close(fd);
	return size;
}

/* Returns how many bytes it saved. */
static size_t save_chunk(struct grtrace_sched_stream *stream, int cpu, int64_t gpu_bytes)
{
	static char chunk[CHUNK_BYTES];
	size_t size = read_pages(stream, cpu, chunk);
	int fd, err;

	if (!size)
		return 0;
	fd = open_part(stream, cpu, O_CREAT);
	if (fd < 0)
		err = -errno;
	else
		err = fits(stream, gpu_bytes, 3) ? grtrace_write_all(fd, chunk, size) : -ENOSPC;
	if (fd >= 0)
		close(fd);
	if (err) {
		stop(stream, -err);
		return 0;
	}
	stream->bytes += (int64_t)size;
	return size;
}

/* Returns the pause before the next round. */
static int64_t end_round(struct grtrace_sched_stream *stream)
{
	bool behind = stream->most_bytes > CHUNK_BYTES / 2;
	int64_t pause_ns = stream->pause_ns * ROUND_BYTES / (int64_t)(stream->most_bytes + 1);

	stream->pause_ns = MAX(MIN(pause_ns, QUIET_PAUSE_NS), BUSY_PAUSE_NS);
	stream->most_bytes = 0;
	return behind ? 0 : stream->pause_ns;
}

void grtrace_sched_stream_pump(struct grtrace_sched_stream *stream, int64_t gpu_bytes)
{
	int64_t start_ns, pause_ns = 0;

	if (!stream->capture || stream->error || (start_ns = now_ns()) < stream->due_ns)
		return;
	do {
		size_t size = save_chunk(stream, stream->next_cpu, gpu_bytes);

		stream->most_bytes = MAX(stream->most_bytes, size);
		stream->next_cpu = (stream->next_cpu + 1) % stream->cpus;
		if (!stream->next_cpu)
			pause_ns = end_round(stream);
	} while (!stream->error && !pause_ns && now_ns() < start_ns + TURN_NS);
	if (start_ns >= stream->list_ns) {
		list_new_threads(stream);
		stream->list_ns = start_ns + QUIET_PAUSE_NS / 2;
	}
	stream->due_ns = now_ns() + MAX(pause_ns, BUSY_PAUSE_NS);
}

void grtrace_sched_stream_finish(struct grtrace_sched_stream *stream, int64_t gpu_bytes)
{
	struct grtrace_buffer_counts counts;

	if (!stream->capture)
		return;
	for (int cpu = 0; cpu < stream->cpus; cpu++) {
		while (!stream->error && save_chunk(stream, cpu, gpu_bytes))
			continue;
	}
	grtrace_sched_stream_make_room(stream, gpu_bytes);
	if (stream->error) {
		grtrace_info("scheduler: kept the first %s of its events",
			     grtrace_size_label(stream->bytes / 1024).text);
		return;
	}
	grtrace_file_write(stream->parts->fd, GRTRACE_PART_SCHED_END, "");
	counts = grtrace_buffer_count(stream->capture->sched);
	grtrace_info("scheduler: %" PRId64 " events in %s, %" PRId64
		     " lost; --no-sched leaves them out",
		     counts.read, grtrace_size_label((stream->bytes + 1023) / 1024).text,
		     counts.lost);
}
