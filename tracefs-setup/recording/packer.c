// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/packer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/file.h"
#include "common/mark.h"
#include "tracefs-setup/recording/parts.h"

/* A page begins with its time, and a long that holds its length and these flags. */
#define LENGTH_MASK ((1U << 27) - 1)
#define MISSED_COUNTED (1U << 30)
#define MISSED (1U << 31)

#define DELTA_BITS 27
enum { KIND_LONG, KIND_PADDING = 29, KIND_TIME_EXTEND, KIND_TIME_STAMP };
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

int grtrace_format_number(int parts_fd, const char *file, const char *field, const char *key)
{
	char format[2048];
	const char *at;

	grtrace_file_read(parts_fd, file, format, sizeof(format));
	at = strstr(format, field);
	at = at ? strstr(at, key) : NULL;
	return at ? (int)strtol(at + strlen(key), NULL, 10) : -1;
}

int grtrace_page_layout_read(struct grtrace_page_layout *layout, int parts_fd)
{
	static const char marker[] = "events/ftrace/print/format";

	layout->long_size =
		grtrace_format_number(parts_fd, "events/header_page", " commit;", "size:");
	layout->marker_id = grtrace_format_number(parts_fd, marker, "", "ID:");
	layout->marker_offset = grtrace_format_number(parts_fd, marker, " buf", "offset:");
	if ((layout->long_size != 4 && layout->long_size != 8) || layout->marker_id < 0 ||
	    layout->marker_offset < 8 || layout->marker_offset > GRTRACE_MARK_MAX / 2)
		return -EINVAL;
	return 0;
}

static size_t header_bytes(const struct grtrace_page_layout *layout)
{
	return sizeof(int64_t) + layout->long_size;
}

static uint64_t get_long(const struct grtrace_page_layout *layout, const char *at)
{
	uint64_t wide = 0;
	uint32_t narrow = 0;

	memcpy(layout->long_size == 4 ? (void *)&narrow : &wide, at, layout->long_size);
	return wide | narrow;
}

static void set_long(const struct grtrace_page_layout *layout, char *at, uint64_t value)
{
	uint32_t narrow = value;

	memcpy(at, layout->long_size == 4 ? (void *)&narrow : &value, layout->long_size);
}

size_t grtrace_page_used(const struct grtrace_page_layout *layout, const char *page)
{
	return header_bytes(layout) + (get_long(layout, page + sizeof(int64_t)) & LENGTH_MASK);
}

void grtrace_unpacker_open(struct grtrace_unpacker *unpacker,
			   const struct grtrace_page_layout *layout, const char *page, size_t size)
{
	uint64_t flags;
	size_t used;

	*unpacker = (struct grtrace_unpacker){ .missed = GRTRACE_MISSED_UNCOUNTED,
					       .at = page,
					       .end = page };
	if (size < header_bytes(layout) || (used = grtrace_page_used(layout, page)) > size)
		return;
	memcpy(&unpacker->time_ns, page, sizeof(int64_t));
	unpacker->at = page + header_bytes(layout);
	unpacker->end = page + used;
	flags = get_long(layout, page + sizeof(int64_t));
	if (!(flags & MISSED))
		unpacker->missed = 0;
	else if (flags & MISSED_COUNTED && used + layout->long_size <= size)
		unpacker->missed = (int64_t)get_long(layout, unpacker->end);
}

bool grtrace_unpacker_next(struct grtrace_unpacker *unpacker)
{
	while (unpacker->end - unpacker->at >= (ptrdiff_t)sizeof(struct header)) {
		uint64_t time_ns = unpacker->time_ns, delta;
		struct header header;
		int64_t size;

		memcpy(&header, unpacker->at, sizeof(header));
		delta = header.delta;
		size = 4 * (int64_t)header.kind;
		unpacker->data = unpacker->at + 4;
		if (header.kind == KIND_LONG || header.kind >= KIND_PADDING) {
			unpacker->data += 4;
			size = header.kind > KIND_PADDING ? 0 : ((int64_t)header.more - 1) & ~3;
		}
		if (header.kind > KIND_PADDING)
			delta |= (uint64_t)header.more << DELTA_BITS;
		/* An absolute stamp has only the low 59 bits of the time. */
		if (header.kind == KIND_TIME_STAMP)
			time_ns &= ~UINT64_C(0) << (32 + DELTA_BITS);
		if (size < 0 || size > unpacker->end - unpacker->data ||
		    (header.kind == KIND_PADDING && !delta))
			break;
		unpacker->time_ns = (int64_t)(time_ns + delta);
		unpacker->size = size;
		unpacker->at = unpacker->data + size;
		if (header.kind < KIND_PADDING)
			return true;
	}
	unpacker->at = unpacker->end;
	return false;
}

struct grtrace_record_head grtrace_unpacker_head(const struct grtrace_unpacker *unpacker)
{
	struct grtrace_record_head head = { 0 };

	if (unpacker->size >= sizeof(head))
		memcpy(&head, unpacker->data, sizeof(head));
	return head;
}

int grtrace_packer_open(struct grtrace_packer *packer, int parts_fd)
{
	packer->tid = getpid();
	return grtrace_page_layout_read(&packer->layout, parts_fd);
}

int grtrace_packer_begin(struct grtrace_packer *packer, int dir_fd, int cpu)
{
	char name[32];
	int fd, err;

	snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
	fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	packer->out = fd < 0 ? NULL : fdopen(fd, "w");
	packer->time_ns = packer->missed = 0;
	packer->used = 0;
	err = packer->out ? 0 : -errno;
	if (err && fd >= 0)
		close(fd);
	return err;
}

static void put(struct grtrace_packer *packer, const void *data, size_t size)
{
	memcpy(packer->page + packer->used, data, size);
	packer->used += size;
}

static int end_page(struct grtrace_packer *packer)
{
	const struct grtrace_page_layout *layout = &packer->layout;
	uint64_t commit = packer->used - header_bytes(layout);
	size_t left = getpagesize() - packer->used;

	if (!packer->used)
		return 0;
	memset(packer->page + packer->used, 0, left);
	if (packer->missed)
		commit |= MISSED;
	if (packer->missed > 0 && left >= layout->long_size) {
		commit |= MISSED_COUNTED;
		set_long(layout, packer->page + packer->used, packer->missed);
	}
	set_long(layout, packer->page + sizeof(int64_t), commit);
	packer->used = 0;
	packer->missed = 0;
	return fwrite(packer->page, getpagesize(), 1, packer->out) ? 0 : -errno;
}

int grtrace_packer_lose(struct grtrace_packer *packer, int64_t missed)
{
	int err = end_page(packer);

	packer->missed = missed;
	return err;
}

int grtrace_packer_add(struct grtrace_packer *packer, int64_t stamp_ns, const void *data,
		       size_t size)
{
	size_t needed = HEADERS_BYTES + size + (packer->missed ? packer->layout.long_size : 0);
	int err = packer->used + needed > (size_t)getpagesize() ? end_page(packer) : 0;
	uint64_t delta;

	stamp_ns = MAX(stamp_ns, packer->time_ns);
	if (!packer->used) {
		packer->time_ns = stamp_ns;
		put(packer, &stamp_ns, sizeof(stamp_ns));
		packer->used += packer->layout.long_size;
	}
	delta = stamp_ns - packer->time_ns;
	packer->time_ns = stamp_ns;
	if (delta >> DELTA_BITS) {
		put(packer, &(struct header){ KIND_TIME_EXTEND, delta, delta >> DELTA_BITS }, 8);
		delta = 0;
	}
	if (size && size <= SHORT_WORDS * sizeof(uint32_t))
		put(packer, &(struct header){ .kind = size / 4, .delta = delta }, 4);
	else
		put(packer, &(struct header){ .delta = delta, .more = size + 4 }, 8);
	put(packer, data, size);
	return err;
}

int grtrace_packer_mark(struct grtrace_packer *packer, int64_t stamp_ns, const char *text)
{
	const struct grtrace_record_head common = { packer->layout.marker_id, 0, packer->tid };
	char record[2 * GRTRACE_MARK_MAX] = { 0 };
	int size = packer->layout.marker_offset;

	memcpy(record, &common, sizeof(common));
	size += sprintf(record + size, GRTRACE_MARK_PREFIX "%.*s\n", GRTRACE_MARK_MAX, text);
	return grtrace_packer_add(packer, stamp_ns, record, roundup(size + 1, 4));
}

int grtrace_packer_end(struct grtrace_packer *packer)
{
	int err = end_page(packer);

	return fclose(packer->out) && !err ? -errno : err;
}
