// SPDX-License-Identifier: GPL-2.0
/*
 * Packs a backlog's records into pages again, as events/header_event in tracefs describes them.
 * That lets all CPUs begin and end at one time, and puts marks at times that have passed.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/log.h"
#include "tracefs-setup/recording/backlog.h"

#define PAGE_MAX (64 << 10)
#define DELTA_BITS 27
#define KIND_TIME_EXTEND 30
/* Up to this many words, a record's length is its kind. */
#define SHORT_WORDS 28
/* A time extension, and a long record's header. */
#define HEADERS_BYTES 16

/* Laid out by the compiler as the kernel's own is, in either byte order. */
struct header {
	uint32_t kind : 5;
	uint32_t delta : DELTA_BITS;
	uint32_t more;
};

struct packer {
	const struct grtrace_backlog *backlog;
	const struct grtrace_flight *flight;
	const struct tep_event *print;
	int text_offset;
	const struct grtrace_backlog_mark *marks;
	const struct grtrace_backlog_mark *marks_end;

	FILE *out;
	int64_t time_ns;
	size_t used;
	char page[PAGE_MAX];
};

static void put(struct packer *packer, const void *data, size_t size)
{
	memcpy(packer->page + packer->used, data, size);
	packer->used += size;
}

static int end_page(struct packer *packer)
{
	size_t long_size = packer->backlog->long_size;
	uint64_t length = packer->used - sizeof(int64_t) - long_size;
	uint32_t short_length = length;

	if (!packer->used)
		return 0;
	memset(packer->page + packer->used, 0, getpagesize() - packer->used);
	memcpy(packer->page + sizeof(int64_t), long_size == 4 ? (void *)&short_length : &length,
	       long_size);
	packer->used = 0;
	return fwrite(packer->page, getpagesize(), 1, packer->out) ? 0 : -errno;
}

/* @size is a multiple of 4, and once fitted in a page. */
static int pack(struct packer *packer, int64_t stamp_ns, const void *data, size_t size)
{
	int err = packer->used + HEADERS_BYTES + size > (size_t)getpagesize() ? end_page(packer) :
										0;
	uint64_t delta;

	stamp_ns = MAX(stamp_ns, packer->time_ns);
	if (!packer->used) {
		packer->time_ns = stamp_ns;
		put(packer, &stamp_ns, sizeof(stamp_ns));
		packer->used += packer->backlog->long_size;
	}
	delta = stamp_ns - packer->time_ns;
	packer->time_ns = stamp_ns;
	if (delta >> DELTA_BITS) {
		put(packer, &(struct header){ KIND_TIME_EXTEND, delta, delta >> DELTA_BITS }, 8);
		delta = 0;
	}
	if (size <= SHORT_WORDS * sizeof(uint32_t))
		put(packer, &(struct header){ .kind = size / 4, .delta = delta }, 4);
	else
		put(packer, &(struct header){ .delta = delta, .more = size + 4 }, 8);
	put(packer, data, size);
	return err;
}

static int pack_marks(struct packer *packer, int64_t until_ns)
{
	int err = 0;

	for (; !err && packer->marks < packer->marks_end && packer->marks->stamp_ns <= until_ns;
	     packer->marks++) {
		const struct {
			uint16_t id;
			uint16_t flags;
			int32_t tid;
		} common = { packer->print->id, 0, getpid() };
		char record[2 * GRTRACE_MARK_MAX] = { 0 };
		int size = packer->text_offset + 1;

		memcpy(record, &common, sizeof(common));
		size += sprintf(record + packer->text_offset, GRTRACE_MARK_PREFIX "%s\n",
				packer->marks->text);
		err = pack(packer, packer->marks->stamp_ns, record, roundup(size, 4));
	}
	return err;
}

static int pack_record(void *data, struct tep_record *record)
{
	struct packer *packer = data;
	int64_t stamp_ns = (int64_t)record->ts;
	int err;

	if (stamp_ns < packer->flight->from_ns || stamp_ns > packer->flight->to_ns)
		return 0;
	err = pack_marks(packer, stamp_ns);
	return err ? err : pack(packer, stamp_ns, record->data, roundup(record->size, 4));
}

static int save_cpu(struct packer *packer, const struct grtrace_parts *parts, int cpu)
{
	char name[32];
	int fd, err;

	snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
	fd = openat(parts->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	packer->out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!packer->out) {
		err = -errno;
		if (fd >= 0)
			close(fd);
		return err;
	}
	packer->time_ns = 0;
	err = grtrace_backlog_walk(packer->backlog, cpu, pack_record, packer);
	if (!err)
		err = pack_marks(packer, INT64_MAX);
	if (!err)
		err = end_page(packer);
	return fclose(packer->out) && !err ? -errno : err;
}

int grtrace_backlog_save(struct grtrace_backlog *backlog, const struct grtrace_parts *parts,
			 const struct grtrace_flight *flight,
			 const struct grtrace_backlog_mark *marks, size_t nr_marks)
{
	struct tep_event *known = tep_find_event_by_name(backlog->tep, "ftrace", "print");
	struct tep_event *print = known ? known :
					  grtrace_backlog_format(backlog, "ftrace", "print");
	const struct tep_format_field *text = print ? tep_find_field(print, "buf") : NULL;
	struct packer packer = {
		.backlog = backlog, .flight = flight, .print = print, .marks = marks
	};
	int err = 0;

	if (!text || text->offset > GRTRACE_MARK_MAX / 2)
		return grtrace_fail(EINVAL, "this kernel's trace markers have an unknown layout");
	packer.text_offset = text->offset;
	/* CPU 0 is last and has the marks, so parts that have the end mark are complete. */
	for (int cpu = backlog->cpus - 1; !err && cpu >= 0; cpu--) {
		packer.marks_end = cpu ? marks : marks + nr_marks;
		err = save_cpu(&packer, parts, cpu);
	}
	if (err)
		return grtrace_fail(-err, "cannot write to %s: %s; free some disk space",
				    parts->path, strerror(-err));
	return 0;
}
