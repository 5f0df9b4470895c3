// SPDX-License-Identifier: GPL-2.0
#include "capture/command/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/names.h"

/* In proc(5), the state is the third field and the time of the start the 22nd. */
#define FIELDS_FROM_STATE_TO_START 19

struct facts {
	char state;
	pid_t parent;
	unsigned long long start_ticks;
};

int grtrace_process_open(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

ino_t grtrace_process_namespace(int process_fd, const char *link)
{
	struct stat st;

	return fstatat(process_fd, link, &st, 0) ? 0 : st.st_ino;
}

/* The first item of @file that holds @text, or begins with it. The caller frees it. */
static char *find_item(int process_fd, const char *file, int end, const char *text, bool at_start)
{
	int fd = openat(process_fd, file, O_RDONLY | O_CLOEXEC);
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");
	bool found = false;
	char *item = NULL;
	size_t size = 0;

	while (in && !found && getdelim(&item, &size, end, in) > 0)
		found = at_start ? grtrace_starts(item, text) : !!strstr(item, text);
	if (in)
		fclose(in);
	else if (fd >= 0)
		close(fd);
	if (found)
		return item;
	free(item);
	return NULL;
}

bool grtrace_process_file_has(int process_fd, const char *file, const char *text)
{
	char *line = find_item(process_fd, file, '\n', text, false);
	bool found = line;

	free(line);
	return found;
}

pid_t grtrace_process_own_pid(int process_fd)
{
	char *line = find_item(process_fd, "status", '\n', "NSpid:\t", true);
	pid_t pid = line ? (pid_t)strtol(strrchr(line, '\t'), NULL, 10) : 0;

	free(line);
	return pid;
}

static bool read_facts(int dir_fd, const char *path, struct facts *facts)
{
	char text[1024], *field;

	grtrace_file_read(dir_fd, path, text, sizeof(text));
	/* The process's name comes before the fields, and may hold any character. */
	field = strrchr(text, ')');
	if (!field || strlen(field) < 4)
		return false;
	facts->state = field[2];
	facts->parent = (pid_t)strtol(field + 3, NULL, 10);
	for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_START; i++)
		field = strchr(field + 1, ' ');
	facts->start_ticks = field ? strtoull(field, NULL, 10) : 0;
	return field;
}

pid_t grtrace_process_own_group(pid_t pid)
{
	pid_t group = getpgid(pid), session = getsid(pid);
	struct facts facts;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (group <= 1 || !read_facts(AT_FDCWD, path, &facts) || session == getsid(facts.parent))
		return 0;
	return group;
}

static bool has_entered(const struct facts *facts, ino_t mount_ns)
{
	char link[48];

	snprintf(link, sizeof(link), "/proc/%d/ns/mnt", facts->parent);
	return grtrace_process_namespace(AT_FDCWD, link) != mount_ns;
}

/* The environment comes last: reading it waits for a process that is stuck in the kernel. */
static bool matches(int fd, const struct grtrace_process_query *query, const struct facts *self)
{
	struct facts facts;
	char *variable;
	bool found;

	if ((query->mount_ns && grtrace_process_namespace(fd, "ns/mnt") != query->mount_ns) ||
	    !read_facts(fd, "stat", &facts) || facts.start_ticks < self->start_ticks ||
	    (query->stopped && facts.state != 'T') ||
	    (query->entered && !has_entered(&facts, query->mount_ns)))
		return false;
	variable = find_item(fd, "environ", '\0', query->variable, true);
	found = variable;
	free(variable);
	return found;
}

int grtrace_process_find(const struct grtrace_process_query *query, pid_t *pid)
{
	const struct dirent *entry;
	struct facts self;
	DIR *all;
	int fd = -1;

	all = read_facts(AT_FDCWD, "/proc/self/stat", &self) ? opendir("/proc") : NULL;
	if (!all)
		return -1;
	while (fd < 0 && (entry = readdir(all))) {
		*pid = (pid_t)strtol(entry->d_name, NULL, 10);
		fd = *pid > 0 ? grtrace_process_open(*pid) : -1;
		if (fd >= 0 && !matches(fd, query, &self)) {
			close(fd);
			fd = -1;
		}
	}
	closedir(all);
	return fd;
}

int grtrace_random_word(char *word, size_t size)
{
	if (getrandom(word, size - 1, 0) != (ssize_t)size - 1)
		return grtrace_fail(errno, "cannot get random bytes: %s", strerror(errno));
	for (size_t i = 0; i < size - 1; i++)
		word[i] = "0123456789abcdef"[word[i] & 15];
	word[size - 1] = '\0';
	return 0;
}
