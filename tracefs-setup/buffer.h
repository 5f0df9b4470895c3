/* SPDX-License-Identifier: GPL-2.0 */
/* The size of an instance's buffer, which is per CPU, and its counters. */
#ifndef GRTRACE_SETUP_BUFFER_H
#define GRTRACE_SETUP_BUFFER_H

#include <stdbool.h>
#include <stdint.h>

struct tracefs_instance;

#define GRTRACE_DEFAULT_BUFFER_KB 4096

struct grtrace_memory {
	int64_t cpus;
	int64_t available_kb;
};

struct grtrace_buffer_counts {
	int64_t read;
	int64_t unread;
	int64_t lost;
};

/* The time for which no CPU's events have been overwritten, up to a little after now. */
struct grtrace_buffer_window {
	int64_t from_ns;
	int64_t to_ns;
};

struct grtrace_memory grtrace_memory_now(void);
/* Halves @size_kb until that much on every CPU is at most half of the available memory. */
int64_t grtrace_buffer_affordable_kb(int64_t size_kb, struct grtrace_memory memory);
/* The same for a buffer of which a flight recorder copies 1.5 times as much: both must fit. */
int64_t grtrace_buffer_affordable_copied_kb(int64_t size_kb, struct grtrace_memory memory);
/* The largest buffer that can be so copied now, by one who already has @held_kb of copies. */
int64_t grtrace_buffer_copy_room_kb(struct grtrace_memory memory, int64_t held_kb);
/* Whether there is room for the buffer that the kernel gives a new instance. */
bool grtrace_buffer_has_room(struct grtrace_memory memory);
/* The size of the scheduler's buffer, beside one of @size_kb for GPU events that is already made. */
int64_t grtrace_buffer_sched_kb(int64_t size_kb, struct grtrace_memory memory);
/* Fails if there is no room even for a new instance. */
int grtrace_buffer_check_room(void);

/* Sets the size, or the nearest below it that can be had, and tells the user what that is. */
void grtrace_buffer_resize(struct tracefs_instance *instance, int64_t size_kb, bool copied);
int64_t grtrace_buffer_size_kb(struct tracefs_instance *instance);
/* One more than the highest CPU number, online or not. */
int grtrace_buffer_cpus(void);
/* A CPU's raw pages, not blocking. Returns -1 and errno, which is 0 if there is no such CPU. */
int grtrace_buffer_open_pages(struct tracefs_instance *instance, int cpu);
/* On the instance's clock; unbounded if that counts no nanoseconds. */
struct grtrace_buffer_window grtrace_buffer_window(struct tracefs_instance *instance);
struct grtrace_buffer_counts grtrace_buffer_count(struct tracefs_instance *instance);

#endif
