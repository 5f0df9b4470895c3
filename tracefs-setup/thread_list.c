// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/thread_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/file.h"
#include "common/namespace.h"

/* Leaves room for the prefix, the key, and for one more process and thread. */
#define FULL_BYTES (GRTRACE_MARK_MAX - 128)
/* In one call. A program that forks without pause must not keep the recorder from its buffers. */
#define MOST_NEW 512

/* The inner ids are the same as the others outside a container. */
struct thread {
	int pid, inner_pid;
	int tid, inner_tid;
};

struct list {
	struct grtrace_thread_list done;
	/* The process of the last word. */
	int pid;
	size_t used;
	char text[GRTRACE_MARK_MAX];
};

static void flush(struct list *list)
{
	struct grtrace_thread_mark *mark =
		list->used ? grtrace_array_add(list->done.marks, list->done.count) : NULL;

	if (mark)
		strcpy(mark->text, list->text);
	list->used = 0;
	list->pid = 0;
}

static void put(struct list *list, char separator, int id, int inner_id)
{
	list->used += sprintf(list->text + list->used, "%c%d", separator, id);
	if (inner_id != id)
		list->used += sprintf(list->text + list->used, ":%d", inner_id);
}

static void add(struct list *list, const struct thread *thread)
{
	if (list->used > FULL_BYTES)
		flush(list);
	if (!list->used)
		list->used = sprintf(list->text, GRTRACE_MARK_THREADS);
	if (list->pid != thread->pid)
		put(list, ' ', thread->pid, thread->inner_pid);
	list->pid = thread->pid;
	if (thread->tid != thread->pid)
		put(list, ',', thread->tid, thread->inner_tid);
}

/* The line has an id for each pid namespace, the host's first. */
static bool read_ids(const char *status, const char *key, int *id, int *inner_id)
{
	const char *line = strstr(status, key), *end = line ? strchr(line + 1, '\n') : NULL;

	if (!end)
		return false;
	*id = (int)strtol(line + strlen(key), NULL, 10);
	*inner_id = (int)strtol(memrchr(line, '\t', end - line), NULL, 10);
	return *id > 0 && *inner_id > 0;
}

/* /proc lists only processes, but has a folder for every thread. */
static bool read_thread(int tid, struct thread *thread)
{
	char path[32], status[8192];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	grtrace_file_read(AT_FDCWD, path, status, sizeof(status));
	return read_ids(status, "\nNStgid:\t", &thread->pid, &thread->inner_pid) &&
	       read_ids(status, "\nNSpid:\t", &thread->tid, &thread->inner_tid);
}

/* Returns 0 at the end. */
static int next_id(DIR *dir)
{
	const struct dirent *entry;
	int id = 0;

	while (id <= 0 && dir && (entry = readdir(dir)))
		id = (int)strtol(entry->d_name, NULL, 10);
	return id;
}

static void add_process(struct list *list, int pid)
{
	struct thread thread;
	char path[32];
	DIR *tasks;

	if (!read_thread(pid, &thread))
		return;
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	while ((thread.tid = thread.inner_tid = next_id(tasks))) {
		if (thread.inner_pid == thread.pid || read_thread(thread.tid, &thread))
			add(list, &thread);
	}
	if (tasks)
		closedir(tasks);
}

struct grtrace_thread_list grtrace_thread_list_all(void)
{
	DIR *all = grtrace_sees_host_pids() ? opendir("/proc") : NULL;
	struct list list = { 0 };

	for (int pid; (pid = next_id(all));)
		add_process(&list, pid);
	flush(&list);
	if (all)
		closedir(all);
	return list.done;
}

/* The kernel gives out ids in rising order, and /proc/loadavg ends with the latest. */
struct grtrace_thread_list grtrace_thread_list_new(int *last_tid)
{
	struct list list = { 0 };
	int before = *last_tid;
	struct thread thread;
	char load[128];

	if (grtrace_file_read(AT_FDCWD, "/proc/loadavg", load, sizeof(load)) || !strchr(load, ' '))
		return list.done;
	*last_tid = (int)strtol(strrchr(load, ' '), NULL, 10);
	if (!before || before == *last_tid || !grtrace_sees_host_pids())
		return list.done;
	if (before > *last_tid)
		before = 0;
	for (int tid = MAX(before, *last_tid - MOST_NEW) + 1; tid <= *last_tid; tid++) {
		if (read_thread(tid, &thread) && thread.inner_pid != thread.pid)
			add(&list, &thread);
	}
	flush(&list);
	return list.done;
}
