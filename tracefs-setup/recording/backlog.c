// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/log.h"
#include "common/units.h"
#include "grtrace_abi.h"
#include "tracefs-setup/buffer.h"

struct grtrace_backlog_page {
	struct grtrace_backlog_page *next;
	int64_t first_ns;
	/* From this time to first_ns the kernel overwrote events; or GRTRACE_UNKNOWN. */
	int64_t gap_ns;
	size_t size;
	char data[];
};

struct grtrace_backlog_cpu {
	int fd;
	struct grtrace_backlog_page *oldest;
	struct grtrace_backlog_page *newest;
	int64_t bytes;
	/* Before the first, events have made room. Up to the second, all have been read. */
	int64_t from_ns;
	int64_t to_ns;
	/* No record is later than this. */
	int64_t read_ns;
};

static int read_page_layout(struct grtrace_backlog *backlog)
{
	int size;
	char *text = tracefs_instance_file_read(NULL, "events/header_page", &size);

	if (!text)
		return grtrace_fail(errno, "cannot read events/header_page in tracefs: %s",
				    strerror(errno));
	tep_set_file_bigendian(backlog->tep, tep_is_bigendian());
	tep_parse_header_page(backlog->tep, text, size, sizeof(long));
	free(text);
	backlog->layout.long_size = tep_get_header_page_size(backlog->tep) == 4 ? 4 : 8;
	tep_set_long_size(backlog->tep, (int)backlog->layout.long_size);
	return 0;
}

int grtrace_backlog_open(struct grtrace_backlog *backlog, struct tracefs_instance *instance)
{
	int cpus = grtrace_buffer_cpus();

	*backlog = (struct grtrace_backlog){
		.tep = tep_alloc(),
		.per_cpu = calloc(cpus, sizeof(*backlog->per_cpu)),
		/* The kernel's figure lacks the pages' headers, and the reader's page. */
		.buffer_bytes = grtrace_buffer_size_kb(instance) * (1024 + 16) + 2L * getpagesize(),
	};
	backlog->room_bytes = backlog->buffer_bytes;
	if (!backlog->tep || !backlog->per_cpu)
		return grtrace_fail_memory();
	for (; backlog->cpus < cpus; backlog->cpus++) {
		int fd = grtrace_buffer_open_pages(instance, backlog->cpus);

		if (fd < 0 && errno)
			return grtrace_fail(
				errno,
				"cannot open a file for each of %d CPUs: %s; check 'ulimit -n'",
				cpus, strerror(errno));
		backlog->per_cpu[backlog->cpus].fd = fd;
	}
	return read_page_layout(backlog);
}

struct tep_event *grtrace_backlog_format(struct grtrace_backlog *backlog, const char *system,
					 const char *event)
{
	struct tep_event *format = NULL;
	int size;
	char *text = tracefs_event_file_read(NULL, system, event, "format", &size);

	if (text && tep_parse_format(backlog->tep, &format, text, size, system))
		format = NULL;
	free(text);
	if (!format)
		grtrace_fail(EINVAL, "cannot read the format of the event %s:%s", system, event);
	return format;
}

static void drop_oldest(struct grtrace_backlog *backlog, struct grtrace_backlog_cpu *pages)
{
	struct grtrace_backlog_page *page = pages->oldest;

	pages->oldest = page->next;
	if (!pages->oldest)
		pages->newest = NULL;
	pages->bytes -= (int64_t)page->size;
	backlog->bytes -= (int64_t)page->size;
	free(page);
}

/* Returns false if the kernel has no more. A page that there is no memory for leaves a gap. */
static bool read_page(struct grtrace_backlog *backlog, struct grtrace_backlog_cpu *pages)
{
	char raw[GRTRACE_PAGE_MAX];
	ssize_t got = read(pages->fd, raw, getpagesize());
	struct grtrace_backlog_page *page;
	struct grtrace_unpacker start;
	size_t size;

	if (got < (ssize_t)(sizeof(int64_t) + backlog->layout.long_size))
		return false;
	size = MIN(grtrace_page_used(&backlog->layout, raw), (size_t)got);
	grtrace_unpacker_open(&start, &backlog->layout, raw, size);
	page = calloc(1, sizeof(*page) + size);
	if (!page) {
		pages->from_ns = pages->to_ns = grtrace_clock_ns(CLOCK_MONOTONIC);
		return true;
	}
	page->first_ns = start.time_ns;
	page->gap_ns = start.missed ? pages->to_ns : GRTRACE_UNKNOWN;
	page->size = size;
	memcpy(page->data, raw, size);
	*(pages->newest ? &pages->newest->next : &pages->oldest) = page;
	pages->newest = page;
	pages->bytes += (int64_t)size;
	backlog->bytes += (int64_t)size;
	pages->to_ns = MAX(pages->to_ns, page->first_ns);
	return true;
}

static void widen(struct grtrace_backlog_hole *hole, int64_t from_ns, int64_t to_ns)
{
	hole->from_ns = MIN(hole->from_ns, from_ns);
	hole->to_ns = MAX(hole->to_ns, to_ns);
}

/* A busy CPU always has another page, so each is read only up to the time of the call. */
static struct grtrace_backlog_hole read_cpus(struct grtrace_backlog *backlog, bool make_room)
{
	int64_t now_ns = grtrace_clock_ns(CLOCK_MONOTONIC);
	struct grtrace_backlog_hole hole = { INT64_MAX, 0 };

	for (struct grtrace_backlog_cpu *pages = backlog->per_cpu;
	     pages < backlog->per_cpu + backlog->cpus; pages++) {
		while (pages->to_ns < now_ns &&
		       (make_room || pages->bytes < backlog->room_bytes * 3 / 2)) {
			if (!read_page(backlog, pages))
				pages->to_ns = now_ns;
			else if (pages->newest && pages->newest->gap_ns != GRTRACE_UNKNOWN)
				widen(&hole, pages->newest->gap_ns, pages->newest->first_ns);
			while (make_room && pages->bytes > backlog->room_bytes &&
			       pages->oldest->next) {
				pages->from_ns = MAX(pages->from_ns, pages->oldest->next->first_ns);
				widen(&hole, pages->oldest->first_ns, pages->from_ns);
				drop_oldest(backlog, pages);
			}
		}
		if (pages->to_ns < now_ns)
			widen(&hole, pages->to_ns, now_ns);
		pages->read_ns = grtrace_clock_ns(CLOCK_MONOTONIC);
	}
	return hole;
}

bool grtrace_backlog_budget(struct grtrace_backlog *backlog)
{
	int64_t room_kb = grtrace_buffer_copy_room_kb(grtrace_memory_now(), backlog->bytes >> 10);

	backlog->room_bytes = MIN(backlog->buffer_bytes, room_kb << 10);
	return backlog->room_bytes == backlog->buffer_bytes;
}

struct grtrace_backlog_hole grtrace_backlog_take(struct grtrace_backlog *backlog)
{
	return read_cpus(backlog, true);
}

int64_t grtrace_backlog_extend(struct grtrace_backlog *backlog)
{
	return read_cpus(backlog, false).from_ns;
}

void grtrace_backlog_forget(struct grtrace_backlog *backlog, int64_t before_ns)
{
	backlog->floor_ns = MAX(backlog->floor_ns, before_ns);
	for (struct grtrace_backlog_cpu *pages = backlog->per_cpu;
	     pages < backlog->per_cpu + backlog->cpus; pages++) {
		while (pages->oldest && (pages->oldest->next ? pages->oldest->next->first_ns :
							       pages->read_ns) < before_ns)
			drop_oldest(backlog, pages);
	}
}

struct grtrace_backlog_cursor grtrace_backlog_start(const struct grtrace_backlog *backlog, int cpu)
{
	return (struct grtrace_backlog_cursor){
		.layout = &backlog->layout,
		.next_page = cpu < backlog->cpus ? backlog->per_cpu[cpu].oldest : NULL,
	};
}

bool grtrace_backlog_next(struct grtrace_backlog_cursor *cursor)
{
	while (!grtrace_unpacker_next(&cursor->record)) {
		const struct grtrace_backlog_page *page = cursor->next_page;

		if (!page)
			return false;
		grtrace_unpacker_open(&cursor->record, cursor->layout, page->data, page->size);
		cursor->next_page = page->next;
	}
	return true;
}

int grtrace_backlog_walk(const struct grtrace_backlog *backlog, int cpu, grtrace_backlog_fn fn,
			 void *data)
{
	struct grtrace_backlog_cursor cursor = grtrace_backlog_start(backlog, cpu);
	int err = 0;

	while (!err && grtrace_backlog_next(&cursor))
		err = fn(data, &(struct tep_record){ .cpu = cpu,
						     .ts = cursor.record.time_ns,
						     .data = (void *)cursor.record.data,
						     .size = (int)cursor.record.size });
	return err;
}

/* A gap that begins after @time_ns ends the span. Any other puts off its beginning. */
static struct grtrace_backlog_span narrow(const struct grtrace_backlog *backlog, int64_t time_ns)
{
	struct grtrace_backlog_span span = { backlog, 0, INT64_MAX };

	for (int cpu = 0; cpu < backlog->cpus; cpu++) {
		const struct grtrace_backlog_cpu *pages = &backlog->per_cpu[cpu];

		span.from_ns = MAX(span.from_ns, pages->from_ns);
		span.to_ns = MIN(span.to_ns, pages->to_ns);
		for (const struct grtrace_backlog_page *page = pages->oldest; page;
		     page = page->next) {
			if (page->gap_ns >= time_ns)
				span.to_ns = MIN(span.to_ns, page->gap_ns);
			else if (page->gap_ns != GRTRACE_UNKNOWN)
				span.from_ns = MAX(span.from_ns, page->first_ns);
		}
	}
	return span;
}

struct grtrace_backlog_span grtrace_backlog_find_span(const struct grtrace_backlog *backlog,
						      int64_t first_ns)
{
	struct grtrace_backlog_span span = narrow(backlog, first_ns);

	return span.from_ns > span.to_ns ? narrow(backlog, INT64_MAX) : span;
}

int64_t grtrace_backlog_measure(const struct grtrace_backlog_span *span)
{
	const struct grtrace_backlog *backlog = span->backlog;
	int64_t bytes = 0;

	for (int cpu = 0; cpu < backlog->cpus; cpu++) {
		for (const struct grtrace_backlog_page *page = backlog->per_cpu[cpu].oldest;
		     page && page->first_ns <= span->to_ns; page = page->next) {
			if (!page->next || page->next->first_ns >= span->from_ns)
				bytes += (int64_t)page->size;
		}
	}
	/* No page is filled to its last byte, and each CPU's last may be almost empty. */
	return bytes + bytes / 16 + (int64_t)backlog->cpus * getpagesize();
}

void grtrace_backlog_close(struct grtrace_backlog *backlog)
{
	grtrace_backlog_forget(backlog, INT64_MAX);
	for (int cpu = 0; cpu < backlog->cpus; cpu++) {
		if (backlog->per_cpu[cpu].fd >= 0)
			close(backlog->per_cpu[cpu].fd);
	}
	free(backlog->per_cpu);
	tep_free(backlog->tep);
	*backlog = (struct grtrace_backlog){ 0 };
}
