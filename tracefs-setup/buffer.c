// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/units.h"

/* What the kernel gives each CPU of a new instance. */
#define NEW_INSTANCE_KB 1408
/* Less would hardly hold a trigger. */
#define LEAST_COPY_KB 64
/* The scheduler's buffer, on all CPUs together. */
#define MOST_SCHED_KB (256 << 10)

/* The number after @key at the start of a line, or 0. */
static int64_t value_after(const char *text, const char *key)
{
	for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
		if (at == text || at[-1] == '\n')
			return strtoll(at + strlen(key), NULL, 10);
	}
	return 0;
}

struct grtrace_memory grtrace_memory_now(void)
{
	char text[1024];

	grtrace_file_read(AT_FDCWD, "/proc/meminfo", text, sizeof(text));
	return (struct grtrace_memory){
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.available_kb = value_after(text, "MemAvailable:"),
	};
}

int64_t grtrace_buffer_affordable_kb(int64_t size_kb, struct grtrace_memory memory)
{
	/* The kernel would go on to the last free page, and leave the next user to the OOM killer. */
	while (size_kb > memory.available_kb / 2 / memory.cpus)
		size_kb /= 2;
	return size_kb;
}

int64_t grtrace_buffer_affordable_copied_kb(int64_t size_kb, struct grtrace_memory memory)
{
	memory.available_kb = memory.available_kb * 2 / 5;
	return grtrace_buffer_affordable_kb(size_kb, memory);
}

int64_t grtrace_buffer_copy_room_kb(struct grtrace_memory memory, int64_t held_kb)
{
	/* The copy, with its half more, takes at most half of the memory. */
	return MAX((memory.available_kb + held_kb) / 3 / memory.cpus, LEAST_COPY_KB);
}

int64_t grtrace_buffer_sched_kb(int64_t size_kb, struct grtrace_memory memory)
{
	/* Always leave the room for a copy: this buffer matters less than the machine's work. */
	return grtrace_buffer_affordable_copied_kb(MIN(size_kb, MOST_SCHED_KB / memory.cpus),
						   memory);
}

bool grtrace_buffer_has_room(struct grtrace_memory memory)
{
	return grtrace_buffer_affordable_kb(NEW_INSTANCE_KB, memory) == NEW_INSTANCE_KB;
}

int grtrace_buffer_check_room(void)
{
	struct grtrace_memory memory = grtrace_memory_now();

	if (grtrace_buffer_has_room(memory))
		return 0;
	return grtrace_fail(ENOMEM,
			    "even the smallest trace buffer takes %s on %" PRId64
			    " CPUs, and only %s is available; free some memory first",
			    grtrace_size_label(NEW_INSTANCE_KB * memory.cpus).text, memory.cpus,
			    grtrace_size_label(memory.available_kb).text);
}

int grtrace_buffer_cpus(void)
{
	char list[1024];
	const char *last;

	grtrace_file_read(AT_FDCWD, "/sys/devices/system/cpu/possible", list, sizeof(list));
	for (last = list + strlen(list); last > list && !strchr(",-", last[-1]);)
		last--;
	return *last ? (int)strtol(last, NULL, 10) + 1 : (int)sysconf(_SC_NPROCESSORS_CONF);
}

int grtrace_buffer_open_pages(struct tracefs_instance *instance, int cpu)
{
	char name[64];
	int fd;

	snprintf(name, sizeof(name), "per_cpu/cpu%d/trace_pipe_raw", cpu);
	fd = tracefs_instance_file_open(instance, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	/* CPU numbers may have holes. */
	if (fd < 0 && (errno == ENOENT || errno == ENODEV))
		errno = 0;
	return fd;
}

int64_t grtrace_buffer_size_kb(struct tracefs_instance *instance)
{
	return tracefs_instance_get_buffer_size(instance, 0);
}

void grtrace_buffer_resize(struct tracefs_instance *instance, int64_t size_kb, bool copied)
{
	struct grtrace_memory memory = grtrace_memory_now();
	int64_t had_kb = grtrace_buffer_size_kb(instance), try_kb = size_kb;

	if (size_kb > had_kb)
		try_kb = copied ? grtrace_buffer_affordable_copied_kb(size_kb, memory) :
				  grtrace_buffer_affordable_kb(size_kb, memory);
	if (try_kb < size_kb)
		grtrace_warn("%s on each of %" PRId64
			     " CPUs%s is more than half of the %s of memory available; taking less",
			     grtrace_size_label(size_kb).text, memory.cpus,
			     copied ? ", with the copy that a trigger makes," : "",
			     grtrace_size_label(memory.available_kb).text);
	for (; try_kb == size_kb || try_kb > had_kb; try_kb /= 2) {
		int err;

		if (!tracefs_instance_set_buffer_size(instance, try_kb, -1))
			break;
		err = errno;
		grtrace_warn("the kernel refused a buffer of %s per CPU: %s",
			     grtrace_size_label(try_kb).text, strerror(err));
		if (err != ENOMEM)
			break;
	}
	try_kb = grtrace_buffer_size_kb(instance);
	grtrace_info("buffer: %s per CPU, %s in total on %" PRId64 " CPUs%s",
		     grtrace_size_label(try_kb).text, grtrace_size_label(try_kb * memory.cpus).text,
		     memory.cpus,
		     try_kb == had_kb && size_kb > had_kb ?
			     " (nothing larger fits; kept as it was)" :
			     "");
}

static char *read_stats(struct tracefs_instance *instance, int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%d/stats", cpu);
	return tracefs_instance_file_read(instance, path, NULL);
}

/* Returns 0 for a clock that counts no nanoseconds, which is printed with no fraction. */
static int64_t time_after(const char *stats, const char *key)
{
	const char *at = strstr(stats, key);

	if (!at || at[strcspn(at, ".\n")] != '.')
		return 0;
	return (int64_t)(strtod(at + strlen(key), NULL) * GRTRACE_NS_PER_S);
}

struct grtrace_buffer_window grtrace_buffer_window(struct tracefs_instance *instance)
{
	struct grtrace_buffer_window window = { 0, INT64_MAX };
	int cpus = grtrace_buffer_cpus();

	for (int cpu = 0; cpu < cpus; cpu++) {
		char *stats = read_stats(instance, cpu);
		int64_t oldest_ns, now_ns;

		if (!stats)
			continue;
		oldest_ns = time_after(stats, "oldest event ts:");
		now_ns = time_after(stats, "now ts:");
		if (value_after(stats, "overrun:") && oldest_ns > window.from_ns)
			window.from_ns = oldest_ns;
		if (now_ns)
			window.to_ns = now_ns + GRTRACE_NS_PER_MS;
		free(stats);
	}
	return window;
}

struct grtrace_buffer_counts grtrace_buffer_count(struct tracefs_instance *instance)
{
	struct grtrace_buffer_counts counts = { 0 };
	int cpus = grtrace_buffer_cpus();

	for (int cpu = 0; cpu < cpus; cpu++) {
		char *stats = read_stats(instance, cpu);

		if (!stats)
			continue;
		counts.read += value_after(stats, "read events:");
		counts.unread += value_after(stats, "entries:");
		counts.lost += value_after(stats, "overrun:") +
			       value_after(stats, "commit overrun:") +
			       value_after(stats, "dropped events:");
		free(stats);
	}
	return counts;
}
