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

#include "common/file.h"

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

static int sum(int fd, int64_t size, uint32_t *crc)
{
	unsigned char chunk[CHUNK_BYTES];

	*crc = 0;
	for (int64_t at = 0; at < size;) {
		ssize_t got = pread(fd, chunk, MIN(size - at, CHUNK_BYTES), at);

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
	int err = size < 0 ? -errno : sum(fd, size, &section.crc);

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

bool grtrace_checksum_is_wrong(int fd, int64_t size)
{
	int64_t at = size - (int64_t)sizeof(struct section);
	struct section section;
	uint32_t crc;

	if (at < 0 || pread(fd, &section, sizeof(section), at) != sizeof(section) ||
	    memcmp(section.name, blank.name, sizeof(section.name)) != 0)
		return false;
	return sum(fd, at, &crc) || crc != le32toh(section.crc);
}
