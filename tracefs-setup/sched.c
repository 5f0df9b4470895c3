// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/sched.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>

#include "common/log.h"
#include "common/units.h"
#include "grtrace_abi.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/kernel/modules.h"

#define SMALLEST_KB 8

struct name {
	char text[GRTRACE_INSTANCE_NAME_MAX + sizeof(GRTRACE_SCHED_SUFFIX)];
};

static struct name name_of(const struct grtrace_instance_lock *lock)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%s" GRTRACE_SCHED_SUFFIX, lock->name);
	return name;
}

bool grtrace_sched_is_wanted(const struct grtrace_config *config)
{
	int level = config->level == GRTRACE_LEVEL_AS_SET ? grtrace_level_get() : config->level;

	if (config->sched != GRTRACE_SCHED_ON && config->sched != GRTRACE_SCHED_ASKED)
		return false;
	if (level != GRTRACE_LEVEL_OFF && level != GRTRACE_LEVEL_SUMMARY)
		return true;
	if (config->sched == GRTRACE_SCHED_ASKED)
		grtrace_warn("--sched has no effect below the normal level; add --level normal");
	return false;
}

struct tracefs_instance *grtrace_sched_find(const struct grtrace_instance_lock *lock)
{
	return tracefs_instance_alloc(NULL, name_of(lock).text);
}

void grtrace_sched_create(struct grtrace_capture *capture)
{
	errno = ENOMEM;
	if (grtrace_buffer_has_room(grtrace_memory_now()))
		capture->sched = tracefs_instance_create(name_of(&capture->lock).text);
	if (!capture->sched) {
		grtrace_warn(
			"scheduler events are not recorded, because their buffer cannot be made: %s",
			strerror(errno));
		return;
	}
	tracefs_trace_off(capture->sched);
	capture->events.sched = capture->sched;
}

void grtrace_sched_resize(struct tracefs_instance *instance, int64_t gpu_kb)
{
	struct grtrace_memory memory = grtrace_memory_now();
	int64_t size_kb = grtrace_buffer_sched_kb(gpu_kb, memory);

	while (size_kb > SMALLEST_KB && tracefs_instance_set_buffer_size(instance, size_kb, -1))
		size_kb /= 2;
	size_kb = grtrace_buffer_size_kb(instance);
	grtrace_info("scheduler events have a buffer of their own: %s per CPU, %s in total",
		     grtrace_size_label(size_kb).text,
		     grtrace_size_label(size_kb * memory.cpus).text);
}

int grtrace_sched_enable(struct grtrace_capture *capture)
{
	int err = 0;

	for (const char *const *pattern = grtrace_sched_events; !err && *pattern; pattern++)
		err = grtrace_events_select(&capture->events, capture->sched,
					    &(struct grtrace_event_choice){ .pattern = *pattern },
					    GRTRACE_LEVEL_AS_SET);
	/* Not earlier: on Linux 6.1 a resize before any event leaves the top buffer at 7 KiB. */
	if (!err)
		tracefs_instance_set_buffer_size(capture->sched, SMALLEST_KB, -1);
	return err;
}

/* The kernel stops the instance and frees its buffer when this file is closed. */
void grtrace_sched_stop_at_exit(struct grtrace_capture *capture)
{
	if (!capture->sched)
		return;
	tracefs_instance_file_write(capture->sched, "options/disable_on_free", "1");
	capture->sched_free_fd =
		tracefs_instance_file_open(capture->sched, "free_buffer", O_WRONLY | O_CLOEXEC);
}

void grtrace_sched_mark(const struct grtrace_capture *capture, const char *text)
{
	char mark[GRTRACE_MARK_MAX];

	snprintf(mark, sizeof(mark), GRTRACE_MARK_PREFIX "%s%s", text,
		 strstr(capture->words, GRTRACE_MARK_KEY) ?: "");
	tracefs_instance_file_write(capture->sched, "trace_marker", mark);
}

void grtrace_sched_mark_threads(const struct grtrace_capture *capture,
				struct grtrace_thread_list threads)
{
	for (size_t i = 0; i < threads.count; i++)
		grtrace_sched_mark(capture, threads.marks[i].text);
	free(threads.marks);
}

/*
 * The threads are listed again, because the first list may have been overwritten. The events are
 * off by then. Otherwise they would overwrite those from the end of the recording.
 */
void grtrace_sched_halt(const struct grtrace_capture *capture)
{
	if (!capture->sched)
		return;
	grtrace_sched_mark(capture, GRTRACE_MARK_SCHED_STOP);
	tracefs_trace_off(capture->sched);
	tracefs_event_disable(capture->sched, NULL, NULL);
	tracefs_trace_on(capture->sched);
	grtrace_sched_mark_threads(capture, grtrace_thread_list_all());
	tracefs_trace_off(capture->sched);
}
