// SPDX-License-Identifier: GPL-2.0
/*
 * The collector is a process of its own, so that the command never waits for the recorder, and so
 * that it can outlast it: a runtime dies if its log cannot be opened, or its pipe has no reader.
 */
#include "capture/rocm_log/log_capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/rocm_log/log_spool.h"
#include "capture/command/process.h"
#include "common/log.h"
#include "common/units.h"

#define ROUND_MS 20
/* Between reads of the pipe, so that a writer does not have to wake us for each line. */
#define GATHER_US 1000
#define SEARCH_NS GRTRACE_NS_PER_S
#define FULL_MASK 0x7fffffffUL
/* In MiB. The runtime empties a file that has passed it. */
#define ENDLESS_SIZE "1000000000"

struct grtrace_log_shared {
	_Atomic int64_t reserved_bytes;
	atomic_bool never_ran;
};

struct collector {
	struct grtrace_spool spool;
	struct grtrace_log_folder folder;
	struct grtrace_log_shared *shared;
	int socket_fd;
	/* The container's, or 0. */
	ino_t mount_ns;
};

static int override(const char *name, const char *value, const char *why)
{
	const char *theirs = getenv(name);

	if (theirs && *theirs && strcmp(theirs, value) != 0)
		grtrace_info("your %s=%s is set aside: %s", name, theirs, why);
	return setenv(name, value, 1);
}

/* The runtime reads a mask in hex as 0, and then logs nothing. */
static unsigned long choose_mask(void)
{
	const char *theirs = getenv("AMD_LOG_MASK");
	unsigned long mask;
	char *end;

	if (!theirs || !*theirs)
		return FULL_MASK;
	mask = strtoul(theirs, &end, strncasecmp(theirs, "0x", 2) ? 10 : 16) & FULL_MASK;
	if (*end) {
		grtrace_info("your AMD_LOG_MASK=%s is ignored: it is not a number", theirs);
		return FULL_MASK;
	}
	if (mask != FULL_MASK)
		grtrace_info(
			"your AMD_LOG_MASK=%s is kept, so the ROCm log has only those messages",
			theirs);
	return mask;
}

static int set_environment(int level, const char *path)
{
	char level_text[16], mask_text[24];

	snprintf(level_text, sizeof(level_text), "%d", level);
	snprintf(mask_text, sizeof(mask_text), "%lu", choose_mask());
	if (override("AMD_LOG_LEVEL", level_text, "choose the level with --rocm-level") ||
	    override("AMD_LOG_LEVEL_FILE", path, "the logs go beside the trace") ||
	    override("AMD_LOG_LEVEL_SIZE", ENDLESS_SIZE, "the logs are kept complete") ||
	    setenv("AMD_LOG_MASK", mask_text, 1))
		return grtrace_fail_memory();
	return 0;
}

/* Returns whether @fd, which may be -1, has become readable. */
static bool rest(const struct grtrace_spool *spool, int fd, bool more)
{
	struct pollfd polls[] = {
		{ .fd = fd, .events = POLLIN },
		{ .fd = spool->pipe_has_writers ? spool->pipe_fd : -1, .events = POLLIN },
	};

	poll(polls, 2, more ? 0 : ROUND_MS);
	if (!more && polls[1].revents)
		usleep(GATHER_US);
	return polls[0].revents;
}

static bool collect(struct collector *collector, bool all)
{
	grtrace_log_folder_measure(&collector->folder, collector->shared->reserved_bytes);
	return grtrace_spool_drain(&collector->spool, &collector->folder, all);
}

static bool may_log(const struct collector *collector)
{
	char variable[sizeof(collector->spool.path) + 32];
	struct grtrace_process_query query = { .variable = variable,
					       .mount_ns = collector->mount_ns };
	pid_t pid;
	int fd;

	if (grtrace_spool_has_writers(&collector->spool))
		return true;
	snprintf(variable, sizeof(variable), "AMD_LOG_LEVEL_FILE=%s", collector->spool.path);
	fd = grtrace_process_find(&query, &pid);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Looks twice, because a process shows no environment in the middle of an exec. */
static bool is_needed(struct collector *collector)
{
	if (may_log(collector))
		return true;
	usleep(ROUND_MS * 1000);
	grtrace_spool_drain(&collector->spool, NULL, false);
	return may_log(collector);
}

static void close_folder(struct collector *collector)
{
	struct grtrace_log_folder *folder = &collector->folder;
	bool ran = !collector->shared->never_ran;
	unsigned int count = grtrace_log_folder_close(folder, ran);

	if (count)
		grtrace_info("wrote %s (%s): %u ROCm log%s", folder->path,
			     grtrace_size_label((folder->bytes + 1023) / 1024).text, count,
			     count == 1 ? "" : "s");
	else if (ran && !folder->error)
		grtrace_warn(
			"no ROCm log appeared; the command made no HIP or OpenCL call, or it lost AMD_LOG_LEVEL and AMD_LOG_LEVEL_FILE, as under sudo, ssh, 'env -i' or 'docker exec' (use --container)");
	if (collector->spool.gaps)
		grtrace_warn(
			"the ROCm log may have gaps: the runtime emptied its file, or %.*s was full",
			(int)(strstr(collector->spool.path, "/grtrace-") - collector->spool.path),
			collector->spool.path);
}

/* Drops what the command's survivors log, until the last of them is gone. */
static void linger(struct collector *collector)
{
	int null_fd = open("/dev/null", O_WRONLY);

	dup2(null_fd, STDERR_FILENO);
	if (chdir("/"))
		return;
	do {
		int64_t until_ns = grtrace_clock_ns(CLOCK_MONOTONIC) + SEARCH_NS;

		while (grtrace_clock_ns(CLOCK_MONOTONIC) < until_ns)
			rest(&collector->spool, -1,
			     grtrace_spool_drain(&collector->spool, NULL, false));
	} while (is_needed(collector));
}

/* The signals that end a recording stay blocked: the collector exits when no process can log. */
static _Noreturn void run_collector(struct collector *collector)
{
	int null_fd = open("/dev/null", O_RDWR);
	bool needed;

	setsid();
	prctl(PR_SET_NAME, "grtrace-log");
	/* A file lease that is broken sends SIGIO. */
	signal(SIGIO, SIG_IGN);
	dup2(null_fd, STDIN_FILENO);
	dup2(null_fd, STDOUT_FILENO);
	while (!rest(&collector->spool, collector->socket_fd, collect(collector, false)))
		continue;
	collect(collector, true);
	close_folder(collector);
	needed = is_needed(collector);
	if (needed)
		grtrace_info(
			"the command left processes running; what they log from now on is dropped");
	else
		grtrace_spool_remove(&collector->spool);
	send(collector->socket_fd, &collector->folder.error, sizeof(int), MSG_NOSIGNAL);
	if (needed) {
		linger(collector);
		grtrace_spool_remove(&collector->spool);
	}
	_exit(0);
}

static int fork_collector(struct grtrace_log_capture *log, struct collector *collector)
{
	int sockets[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	collector->socket_fd = sockets[1];
	collector->shared = mmap(NULL, sizeof(*collector->shared), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid = collector->shared == MAP_FAILED ? -1 : fork();
	err = errno;
	close(sockets[pid ? 1 : 0]);
	if (!pid)
		run_collector(collector);
	if (pid < 0) {
		close(sockets[0]);
		return -err;
	}
	log->socket_fd = sockets[0];
	log->shared = collector->shared;
	return 0;
}

int grtrace_log_capture_start(struct grtrace_log_capture *log, const char *trace,
			      const struct passwd *owner, struct grtrace_container *container)
{
	struct collector collector = {
		.folder = { .recipient = grtrace_recipient_of(owner), .dest.dir_fd = -1, .fd = -1 },
		.mount_ns = container ? container->mount_ns : 0,
	};
	int err = grtrace_spool_create(&collector.spool, container);

	if (container)
		grtrace_container_let_go(container);
	snprintf(collector.folder.path, sizeof(collector.folder.path), "%s%s",
		 log->folder ? log->folder : trace, log->folder ? "" : ".rocm");
	if (!err)
		err = grtrace_log_folder_open(&collector.folder, !log->folder);
	if (!err)
		err = set_environment(log->level, collector.spool.path);
	if (!err) {
		err = fork_collector(log, &collector);
		if (err)
			grtrace_fail(-err, "cannot start the ROCm log's collector: %s",
				     strerror(-err));
	}
	if (err) {
		grtrace_log_folder_close(&collector.folder, false);
		grtrace_spool_remove(&collector.spool);
		return err;
	}
	close(collector.folder.fd);
	grtrace_dest_close(&collector.folder.dest);
	grtrace_spool_close(&collector.spool);
	return 0;
}

void grtrace_log_capture_reserve(struct grtrace_log_capture *log, int64_t bytes)
{
	if (log->shared)
		log->shared->reserved_bytes = bytes;
}

int grtrace_log_capture_finish(struct grtrace_log_capture *log, bool ran)
{
	int error;

	if (!log->shared)
		return 0;
	log->shared->never_ran = !ran;
	shutdown(log->socket_fd, SHUT_WR);
	if (recv(log->socket_fd, &error, sizeof(error), 0) != sizeof(error))
		error = -grtrace_fail(
			EIO, "the ROCm log's collector was killed, so the log is cut short");
	close(log->socket_fd);
	munmap(log->shared, sizeof(*log->shared));
	log->shared = NULL;
	return -error;
}
