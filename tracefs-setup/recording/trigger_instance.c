// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/trigger_instance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/read/record.h"
#include "common/array.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/namespace.h"
#include "common/words.h"
#include "tracefs-setup/displays.h"

/* For each CPU. When triggers flood in, the buffer keeps the latest. */
#define BUFFER_KB 256

struct reading {
	struct grtrace_trigger_instance *watch;
	struct grtrace_triggers *found;
};

static int enable(struct grtrace_trigger_instance *watch, struct tep_event **format,
		  const char *event, const char *filter)
{
	struct tracefs_instance *instance = watch->capture.instance;

	*format = grtrace_backlog_format(&watch->backlog, GRTRACE_SYSTEM, event);
	if (!*format)
		return -EINVAL;
	if (tracefs_event_file_write(instance, GRTRACE_SYSTEM, event, "filter", filter) < 0 ||
	    tracefs_event_file_write(instance, GRTRACE_SYSTEM, event, "enable", "1") < 0)
		return grtrace_fail(errno, "cannot enable %s with the filter '%s': %s; see dmesg",
				    event, filter, strerror(errno));
	return 0;
}

static int enable_all(struct grtrace_trigger_instance *watch,
		      const struct grtrace_trigger_conditions *conditions)
{
	char filter[128];
	int err = 0;

	/* An error has no names, so the completion is needed too. */
	snprintf(filter, sizeof(filter), "latency_ns >= %" PRId64 "%s",
		 conditions->slow_ns ? conditions->slow_ns : INT64_MAX,
		 conditions->errors ? " || status != 0" : "");
	if (conditions->slow_ns || conditions->errors)
		err = enable(watch, &watch->complete, "grtrace_job_complete", filter);
	/* Every program that is ended with jobs queued has some killed. */
	snprintf(filter, sizeof(filter), "(kind < %d && kind != %d) || kind == %d",
		 GRTRACE_ERROR_OVERFLOW, GRTRACE_ERROR_KILLED, GRTRACE_ERROR_XID);
	if (!err && conditions->errors)
		err = enable(watch, &watch->error, "grtrace_error", filter);
	/* Evictions nest, and it is the outermost that stops the queues. */
	if (!err && conditions->evictions)
		err = enable(watch, &watch->evict, "grtrace_kfd_evict", "depth <= 1");
	watch->capture.awaits_displays = conditions->late_frames;
	return err ? err : grtrace_trigger_instance_find_displays(watch);
}

int grtrace_trigger_instance_find_displays(struct grtrace_trigger_instance *watch)
{
	bool awaited = watch->capture.awaits_displays;

	if (!grtrace_displays_enable(&watch->capture))
		return awaited && !watch->capture.awaits_displays ? -EINVAL : 0;
	for (char **path = watch->capture.events.paths; path && *path; path++) {
		struct tep_event *event =
			grtrace_backlog_format(&watch->backlog, "drm", basename(*path));
		struct grtrace_display_layout layout;

		if (!event)
			return -EINVAL;
		if (grtrace_display_layout_find(&layout, event)) {
			watch->displays[layout.kind].event = event;
			watch->displays[layout.kind].layout = layout;
		}
	}
	return 0;
}

int grtrace_trigger_instance_open(struct grtrace_trigger_instance *watch,
				  const struct grtrace_trigger_conditions *conditions)
{
	struct tracefs_instance *instance;
	int err;

	*watch = (struct grtrace_trigger_instance){ .fd = -1 };
	err = grtrace_capture_open_bare(&watch->capture, "mono");
	if (err)
		return err;
	instance = watch->capture.instance;
	tracefs_instance_set_buffer_size(instance, BUFFER_KB, -1);
	tracefs_instance_file_write(instance, "buffer_percent", "0");
	tracefs_instance_file_write(instance, "options/block", "0");
	err = grtrace_backlog_open(&watch->backlog, instance);
	if (!err)
		err = enable_all(watch, conditions);
	if (err)
		return err;
	/* trace_pipe is only polled: it is the one file that covers every CPU's buffer. */
	watch->fd = tracefs_instance_file_open(instance, "trace_pipe", O_RDONLY | O_CLOEXEC);
	if (watch->fd < 0 || tracefs_trace_on(instance) < 0)
		return grtrace_fail(errno, "cannot watch the instance %s: %s; see dmesg",
				    watch->capture.lock.name, strerror(errno));
	return 0;
}

bool grtrace_trigger_instance_is_live(const struct grtrace_trigger_instance *watch)
{
	const struct tep_event *event = watch->complete ?: watch->evict ?: watch->displays[0].event;
	char path[NAME_MAX];
	long long on = !event;

	if (event) {
		snprintf(path, sizeof(path), "events/%s/%s/enable", event->system, event->name);
		tracefs_instance_file_read_number(watch->capture.instance, path, &on);
	}
	return on && tracefs_trace_is_on(watch->capture.instance) == 1;
}

int grtrace_trigger_instance_close(struct grtrace_trigger_instance *watch)
{
	if (watch->fd >= 0)
		close(watch->fd);
	grtrace_backlog_close(&watch->backlog);
	return grtrace_capture_remove(&watch->capture);
}

static int64_t number(struct tep_event *event, const struct tep_record *record, const char *name)
{
	int64_t value;

	return grtrace_record_number(record, tep_find_field(event, name), &value) ? value :
										    GRTRACE_UNKNOWN;
}

#define take_text(to, event, record, name) \
	grtrace_record_text(record, tep_find_field(event, name), to, sizeof(to))
#define take_detail(trigger, text) \
	snprintf((trigger)->detail, sizeof((trigger)->detail), "%s", text)

static void take_job(struct grtrace_trigger *trigger, struct tep_event *event,
		     const struct tep_record *record)
{
	trigger->ctx = number(event, record, "ctx");
	trigger->seqno = number(event, record, "seqno");
	trigger->status = number(event, record, "status");
	trigger->ring_id = number(event, record, "ring_id");
	if (trigger->kind == GRTRACE_TRIGGER_ERROR) {
		take_detail(trigger,
			    grtrace_name_of(grtrace_error_names, number(event, record, "kind")));
		return;
	}
	trigger->age_ns = number(event, record, "latency_ns");
	take_text(trigger->names.device, event, record, "device");
	take_text(trigger->names.ring, event, record, "ring");
	take_text(trigger->names.comm, event, record, "comm");
}

static void take_eviction(struct grtrace_trigger *trigger, struct tep_event *event,
			  const struct tep_record *record)
{
	char path[64];

	trigger->gpu_id = number(event, record, "gpu_id");
	trigger->by_pid = number(event, record, "by_pid");
	take_text(trigger->by_comm, event, record, "by_comm");
	take_detail(trigger,
		    grtrace_name_of(grtrace_kfd_trigger_names, number(event, record, "trigger")));
	/* The event has only the host's pid of the victim. */
	snprintf(path, sizeof(path), "/proc/%" PRId64 "/comm", trigger->pid);
	if (grtrace_sees_host_pids())
		grtrace_file_read(AT_FDCWD, path, trigger->names.comm, sizeof(trigger->names.comm));
}

static int add_record(void *data, struct tep_record *record)
{
	const struct reading *reading = data;
	const struct grtrace_trigger_instance *watch = reading->watch;
	struct tep_event *event = tep_find_event_by_record(watch->backlog.tep, record);
	struct grtrace_trigger *trigger;

	if (!event)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(watch->displays); i++) {
		struct grtrace_display_record display;

		if (event != watch->displays[i].event)
			continue;
		if (!grtrace_display_decode(&display, &watch->displays[i].layout, record))
			return 0;
		return watch->on_display(watch->data, (int64_t)record->ts, record->cpu, &display);
	}
	trigger = grtrace_array_add(reading->found->items, reading->found->count);
	if (!trigger)
		return grtrace_fail_memory();
	*trigger = grtrace_trigger_make(event == watch->evict ? GRTRACE_TRIGGER_EVICT :
					event == watch->error ? GRTRACE_TRIGGER_ERROR :
								GRTRACE_TRIGGER_SLOW,
					number(event, record, "time_ns"));
	trigger->pid = number(event, record, "pid");
	if (event == watch->evict)
		take_eviction(trigger, event, record);
	else
		take_job(trigger, event, record);
	/* A job's error is written just before its completion, with a time from just after. */
	if (event == watch->complete && reading->found->count > 1 &&
	    trigger[-1].kind == GRTRACE_TRIGGER_ERROR && trigger[-1].ctx == trigger->ctx &&
	    trigger[-1].seqno == trigger->seqno)
		trigger[-1].time_ns = MIN(trigger[-1].time_ns, trigger->time_ns);
	return 0;
}

int grtrace_trigger_instance_read(struct grtrace_trigger_instance *watch,
				  struct grtrace_triggers *found)
{
	struct reading reading = { watch, found };
	int err = 0;

	watch->lost = grtrace_backlog_take(&watch->backlog);
	for (int cpu = 0; !err && cpu < watch->backlog.cpus; cpu++)
		err = grtrace_backlog_walk(&watch->backlog, cpu, add_record, &reading);
	grtrace_backlog_forget(&watch->backlog, INT64_MAX);
	return err;
}

static int add_oldest(struct grtrace_triggers *found, char *line)
{
	struct grtrace_trigger *job;
	struct grtrace_words words;
	const char *state;

	grtrace_words_split(&words, line);
	state = grtrace_words_text(&words, "state");
	if (!state || grtrace_words_number(&words, "filtered") == 1)
		return 0;
	job = grtrace_array_add(found->items, found->count);
	if (!job)
		return grtrace_fail_memory();
	*job = grtrace_trigger_make(GRTRACE_TRIGGER_HANG, 0);
	grtrace_trigger_take_job(job, &words);
	job->at_least = true;
	job->ring_id = grtrace_words_number(&words, "ring_id");
	take_detail(job, state);
	return 0;
}

int grtrace_oldest_jobs_read(struct grtrace_triggers *found)
{
	char *text = grtrace_controls_read("oldest_jobs"), *rest = text;
	int err = text ? 0 : -errno;

	while (!err && rest)
		err = add_oldest(found, strsep(&rest, "\n"));
	free(text);
	return err;
}
