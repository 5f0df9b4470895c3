// SPDX-License-Identifier: GPL-2.0
#include "common/checksum.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "common/array.h"
#include "common/file.h"
#include "common/macros.h"

#define SECTION_ID 0x7267
#define CHUNK_BYTES (64 << 10)

struct section {
	/* A section's header in trace-cmd.dat.v7(5), in the byte order of the file. */
	uint16_t id;
	uint16_t flags;
	uint32_t description;
	uint64_t size;

	char name[12];
	/* Of all that comes before the section, little-endian. */
	uint32_t crc;
};

static const struct section blank = {
	.id = SECTION_ID,
	.size = sizeof(struct section) - offsetof(struct section, name),
	.name = "grtrace-crc",
};

/* Adds the bytes from @at up to @end to @crc. */
static int sum(int fd, int64_t at, int64_t end, uint32_t *crc)
{
	unsigned char chunk[CHUNK_BYTES];

	while (at < end) {
		ssize_t got = pread(fd, chunk, MIN(end - at, CHUNK_BYTES), at);

		if (got <= 0)
			return got ? -errno : -EIO;
		*crc = crc32(*crc, chunk, got);
		at += got;
	}
	return 0;
}

static int append(int fd)
{
	int64_t size = lseek(fd, 0, SEEK_END);
	struct section section = blank;
	int err = size < 0 ? -errno : sum(fd, 0, size, &section.crc);

	section.crc = htole32(section.crc);
	return err ? err : grtrace_write_all(fd, (const char *)&section, sizeof(section));
}

int grtrace_checksum_add(int dir_fd, const char *name)
{
	int fd = openat(dir_fd, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = append(fd);
	return close(fd) && !err ? -errno : err;
}

static bool read_section(int fd, int64_t size, struct section *section)
{
	int64_t at = size - (int64_t)sizeof(*section);

	return at >= 0 && pread(fd, section, sizeof(*section), at) == sizeof(*section) &&
	       !memcmp(section->name, blank.name, sizeof(section->name));
}

bool grtrace_checksum_exists(int fd, int64_t size)
{
	return read_section(fd, size, &(struct section){ 0 });
}

void grtrace_checksum_extend(struct grtrace_checksum_part *part, int64_t offset, const void *bytes,
			     size_t size)
{
	if (part->from == part->to)
		part->from = part->to = offset;
	if (offset != part->to)
		return;
	part->crc = crc32_z(part->crc, bytes, size);
	part->to += (int64_t)size;
}

static int by_offset(const void *left, const void *right)
{
	const struct grtrace_checksum_part *a = left, *b = right;

	return GRTRACE_COMPARE(a->from, b->from);
}

bool grtrace_checksum_is_wrong(int fd, int64_t size, struct grtrace_checksum_part *parts,
			       size_t nr_parts)
{
	int64_t at = 0, end = size - (int64_t)sizeof(struct section);
	struct section section;
	uint32_t crc = 0;

	if (!read_section(fd, size, &section))
		return false;
	grtrace_array_sort(parts, nr_parts, by_offset);
	for (const struct grtrace_checksum_part *part = parts; part < parts + nr_parts; part++) {
		if (part->from < at || part->to > end)
			continue;
		if (sum(fd, at, part->from, &crc))
			return true;
		crc = crc32_combine(crc, part->crc, part->to - part->from);
		at = part->to;
	}
	return sum(fd, at, end, &crc) || crc != le32toh(section.crc);
}
