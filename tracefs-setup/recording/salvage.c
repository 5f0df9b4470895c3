// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/salvage.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/folder.h"
#include "tracefs-setup/buffer.h"

#define NOTE "instance"
#define PAGE_MAX (64 << 10)

int grtrace_salvage_allow(const struct grtrace_parts *parts, const char *name)
{
	return grtrace_file_write(parts->fd, NOTE, name);
}

/* Someone may have put another folder there. One that only we can write has only our files. */
static bool is_continued_by(int fd, struct tracefs_instance *instance)
{
	char name[GRTRACE_INSTANCE_NAME_MAX];
	struct stat st;

	return !fstat(fd, &st) && st.st_uid == geteuid() && !(st.st_mode & (S_IRWXG | S_IRWXO)) &&
	       !grtrace_file_read(fd, NOTE, name, sizeof(name)) &&
	       !strcmp(name, tracefs_instance_get_name(instance));
}

/* Complete pages only: the kill, or a full disk, may have torn one. Returns 0 or -errno. */
static int append_pages(int raw_fd, int out_fd)
{
	off_t bytes = lseek(out_fd, 0, SEEK_END) / getpagesize() * getpagesize();
	char page[PAGE_MAX];
	ssize_t size;
	int err = lseek(out_fd, bytes, SEEK_SET) < 0 ? -errno : 0;

	while (!err && (size = read(raw_fd, page, getpagesize())) > 0) {
		err = grtrace_write_all(out_fd, page, size);
		bytes += err ? 0 : size;
	}
	return ftruncate(out_fd, bytes) ? -errno : err;
}

static int salvage_cpu(struct tracefs_instance *instance, int parts_fd, int cpu)
{
	int raw_fd = grtrace_buffer_open_pages(instance, cpu), out_fd, err;
	char name[32];

	if (raw_fd < 0)
		return -errno;
	snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
	out_fd = openat(parts_fd, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	err = out_fd < 0 ? -errno : append_pages(raw_fd, out_fd);
	if (out_fd >= 0)
		close(out_fd);
	close(raw_fd);
	return err;
}

void grtrace_salvage(struct tracefs_instance *instance, const char *path)
{
	struct grtrace_parts parts = { .fd = open(path, GRTRACE_FOLDER_FLAGS), .parent_fd = -1 };
	int cpus = grtrace_buffer_cpus(), err = 0;

	/* A buffer that has overwritten itself may hold only events from long after the kill. */
	if (parts.fd >= 0 && is_continued_by(parts.fd, instance) &&
	    !grtrace_buffer_count(instance).lost && !flock(parts.fd, LOCK_EX | LOCK_NB)) {
		for (int cpu = 0; !err && cpu < cpus; cpu++)
			err = salvage_cpu(instance, parts.fd, cpu);
		grtrace_parts_update_names(&parts);
	}
	if (err)
		grtrace_warn("cannot add a killed run's last events to %s: %s", path,
			     strerror(-err));
	grtrace_parts_close(&parts, false);
}
