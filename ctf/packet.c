// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ctf/packet.h"

#include "common/private.h"

#define PADDING_BYTES 4096

/* libc's open, pwrite and close would let a pending cancellation end the caller's thread. */
static int open_file(const char *folder, const char *name, int flags)
{
	size_t folder_len = strlen(folder), name_len = strlen(name);
	char path[folder_len + name_len + 2];
	long fd;

	*(char *)mempcpy(path, folder, folder_len) = '/';
	memcpy(path + folder_len + 1, name, name_len + 1);
	fd = syscall(SYS_openat, AT_FDCWD, path, flags | O_WRONLY | O_CLOEXEC | O_NOFOLLOW,
		     GRTRACE_PRIVATE_FILE);
	return fd < 0 ? -errno : (int)fd;
}

static int write_at(int fd, const void *data, size_t size, uint64_t offset)
{
	struct rlimit limit;

	/* Going past the limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + size > limit.rlim_cur)
		return -EFBIG;
	for (size_t done = 0; done < size;) {
		long n = syscall(SYS_pwrite64, fd, (const char *)data + done, size - done,
				 offset + done);

		if (n > 0)
			done += n;
		else if (!n || errno != EINTR)
			return n ? -errno : -ENOSPC;
	}
	return 0;
}

int grtrace_ctf_file_create(const char *folder, const char *name)
{
	int fd = open_file(folder, name, O_CREAT | O_EXCL);

	if (fd < 0)
		return fd;
	syscall(SYS_close, fd);
	return 0;
}

/*
 * Ends the file with an empty packet that has the count, for the next flush to overwrite. Readers
 * take the difference between two packets, so the first of a file has to say 0.
 */
static void note_drops(struct grtrace_ctf_packet *packet, int fd)
{
	struct grtrace_ctf_head head = packet->head;
	uint64_t end;

	head.packet_bits = head.content_bits = 8 * sizeof(head);
	head.end_ns = head.begin_ns;
	head.discarded = 0;
	if (!packet->offset && !write_at(fd, &head, sizeof(head), 0))
		packet->offset = sizeof(head);
	end = packet->offset;
	head.end_ns = packet->last_ns;
	head.discarded = packet->dropped;
	if (end && !write_at(fd, &head, sizeof(head), end)) {
		packet->dropped_in_file = packet->dropped;
		end += sizeof(head);
	}
	if (lseek(fd, 0, SEEK_END) > (off_t)end)
		syscall(SYS_ftruncate, fd, end);
}

int grtrace_ctf_packet_flush(struct grtrace_ctf_packet *packet, const char *folder)
{
	uint32_t size = (uint32_t)packet->filled, events = packet->filled >> 32;
	int fd, err = 0;

	if (!size && packet->dropped == packet->dropped_in_file)
		return 0;
	fd = open_file(folder, packet->name, O_CREAT);
	if (fd < 0) {
		err = fd;
	} else if (size) {
		if (packet->dropped && !packet->offset)
			note_drops(packet, fd);
		packet->head.content_bits = 8ULL * size;
		/* The page cache takes whole, aligned blocks a third faster. */
		if (size > sizeof(packet->bytes) - PADDING_BYTES) {
			memset(packet->bytes + size, 0, sizeof(packet->bytes) - size);
			size = sizeof(packet->bytes);
		}
		packet->head.packet_bits = 8ULL * size;
		packet->head.end_ns = packet->last_ns;
		packet->head.discarded = packet->dropped;
		err = write_at(fd, packet->bytes, size, packet->offset);
	}
	/* In this order, a death in between neither repeats the packet nor leaves a hole. */
	__atomic_store_n(&packet->filled, 0, __ATOMIC_SEQ_CST);
	if (err) {
		packet->dropped += events;
		packet->error = packet->error ?: err;
	} else if (size) {
		packet->offset += size;
		packet->dropped_in_file = packet->dropped;
	}
	if (size && !err)
		packet->head.begin_ns = packet->last_ns;
	if (fd >= 0) {
		if (err || !size)
			note_drops(packet, fd);
		syscall(SYS_close, fd);
	}
	return err;
}
