// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kfd/mqd_dump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/array.h"
#include "common/macros.h"

#include "common/names.h"

#define TIMEOUT_MS 10000

/* "OFFSET: DWORD...", in hex. A GPU of several parts has a copy for each; the first is taken. */
static void take_dwords(struct grtrace_dumped_mqd *mqd, char *line)
{
	const size_t room = ARRAY_SIZE(mqd->dwords);
	char *end;

	if (strtoul(line, &end, 16) != mqd->nr_dwords * sizeof(*mqd->dwords) || *end != ':')
		return;
	for (line = end + 1; mqd->nr_dwords < room; line = end) {
		unsigned long dword = strtoul(line, &end, 16);

		if (end == line)
			return;
		mqd->dwords[mqd->nr_dwords++] = dword;
	}
}

int grtrace_mqd_dump_parse(struct grtrace_mqd_dump *dump, FILE *in)
{
	static const char process[] = "Process ", device[] = " on device ";
	struct grtrace_dumped_mqd *mqd = NULL;
	long long pid = GRTRACE_UNKNOWN;
	char line[256];

	*dump = (struct grtrace_mqd_dump){ 0 };
	while (fgets(line, sizeof(line), in)) {
		const char *gpu = strstr(line, device);

		if (grtrace_starts(line, process)) {
			pid = strtoll(line + strlen(process), NULL, 10);
			mqd = NULL;
		} else if (gpu && (strstr(line, "DIQ") || strstr(line, "kernel"))) {
			mqd = NULL;
		} else if (gpu) {
			mqd = grtrace_array_add(dump->mqds, dump->nr_mqds);
			if (!mqd)
				return -ENOMEM;
			mqd->pid = pid;
			mqd->gpu_id = strtoll(gpu + strlen(device), NULL, 16);
			mqd->is_compute = strstr(line, "Compute");
		} else if (mqd) {
			take_dwords(mqd, line);
		}
	}
	return 0;
}

static void close_all_but(int a, int b, int c)
{
	int last = MAX(a, MAX(b, c));

	for (int fd = 0; fd < last; fd++) {
		if (fd != a && fd != b && fd != c)
			close(fd);
	}
	closefrom(last + 1);
}

/* It may never come back, so it keeps none of our descriptors, which hold locks. */
static _Noreturn void copy_out(const char *path, int to, int done)
{
	int from = open(path, O_RDONLY);
	char buf[1 << 16];
	ssize_t len = -1;

	if (from < 0)
		_exit(errno);
	close_all_but(from, to, done);
	while ((len = read(from, buf, sizeof(buf))) > 0 && write(to, buf, len) == len)
		;
	_exit(len ? errno : 0);
}

/* A process that is stuck in a hung GPU's driver holds its lock, and the read cannot be ended. */
static int copy_in_child(const char *path, int to)
{
	struct pollfd done = { .events = POLLIN };
	int ends[2], status = 0, err = -ETIME;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	pid = fork();
	if (!pid)
		copy_out(path, to, ends[1]);
	close(ends[1]);
	done.fd = ends[0];
	if (pid < 0)
		err = -EAGAIN;
	else if (poll(&done, 1, TIMEOUT_MS) <= 0)
		kill(pid, SIGKILL);
	else if (waitpid(pid, &status, 0) == pid)
		err = WIFEXITED(status) ? -WEXITSTATUS(status) : -EINTR;
	close(ends[0]);
	return err;
}

int grtrace_mqd_dump_read(struct grtrace_mqd_dump *dump, const char *path)
{
	int fd = memfd_create("mqds", MFD_CLOEXEC), err;
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

	*dump = (struct grtrace_mqd_dump){ 0 };
	if (!in)
		return -errno;
	err = copy_in_child(path, fd);
	if (!err) {
		lseek(fd, 0, SEEK_SET);
		err = grtrace_mqd_dump_parse(dump, in);
	}
	fclose(in);
	return err;
}
