// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/tripwire.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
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

/* For each CPU. In a storm it keeps the latest. */
#define BUFFER_KB 256

struct reading {
	struct grtrace_tripwire *wire;
	struct grtrace_triggers *found;
};

static int enable(struct grtrace_tripwire *wire, struct tep_event **format, const char *event,
		  const char *filter)
{
	struct tracefs_instance *instance = wire->capture.instance;

	*format = grtrace_backlog_format(&wire->backlog, GRTRACE_SYSTEM, event);
	if (!*format)
		return -EINVAL;
	if (tracefs_event_file_write(instance, GRTRACE_SYSTEM, event, "filter", filter) < 0 ||
	    tracefs_event_file_write(instance, GRTRACE_SYSTEM, event, "enable", "1") < 0)
		return grtrace_fail(errno, "cannot enable %s with the filter '%s': %s; see dmesg",
				    event, filter, strerror(errno));
	return 0;
}

static int enable_all(struct grtrace_tripwire *wire, const struct grtrace_trips *trips)
{
	char filter[128];
	int err = 0;

	/* An error has no names, so the completion is needed too. */
	snprintf(filter, sizeof(filter), "latency_ns >= %" PRId64 "%s",
		 trips->slow_ns ? trips->slow_ns : INT64_MAX,
		 trips->errors ? " || status != 0" : "");
	if (trips->slow_ns || trips->errors)
		err = enable(wire, &wire->complete, "grtrace_job_complete", filter);
	/* Every program that is ended with jobs queued has some killed. */
	snprintf(filter, sizeof(filter), "(kind < %d && kind != %d) || kind == %d",
		 GRTRACE_ERROR_OVERFLOW, GRTRACE_ERROR_KILLED, GRTRACE_ERROR_XID);
	if (!err && trips->errors)
		err = enable(wire, &wire->error, "grtrace_error", filter);
	/* Evictions nest, and it is the outermost that stops the queues. */
	if (!err && trips->evictions)
		err = enable(wire, &wire->evict, "grtrace_kfd_evict", "depth <= 1");
	return err;
}

int grtrace_tripwire_open(struct grtrace_tripwire *wire, const struct grtrace_trips *trips)
{
	struct tracefs_instance *instance;
	int err;

	*wire = (struct grtrace_tripwire){ .fd = -1 };
	err = grtrace_capture_open_bare(&wire->capture, "mono");
	if (err)
		return err;
	instance = wire->capture.instance;
	tracefs_instance_set_buffer_size(instance, BUFFER_KB, -1);
	tracefs_instance_file_write(instance, "buffer_percent", "0");
	tracefs_instance_file_write(instance, "options/block", "0");
	err = grtrace_backlog_open(&wire->backlog, instance);
	if (!err)
		err = enable_all(wire, trips);
	if (err)
		return err;
	/* It is never read: it is one file that tells of every CPU's buffer. */
	wire->fd = tracefs_instance_file_open(instance, "trace_pipe", O_RDONLY | O_CLOEXEC);
	if (wire->fd < 0 || tracefs_trace_on(instance) < 0)
		return grtrace_fail(errno, "cannot watch the instance %s: %s; see dmesg",
				    wire->capture.claim.name, strerror(errno));
	return 0;
}

bool grtrace_tripwire_is_live(const struct grtrace_tripwire *wire)
{
	const struct tep_event *event = wire->complete ? wire->complete : wire->evict;
	char path[NAME_MAX];
	long long on = 0;

	snprintf(path, sizeof(path), "events/" GRTRACE_SYSTEM "/%s/enable", event->name);
	tracefs_instance_file_read_number(wire->capture.instance, path, &on);
	return on && tracefs_trace_is_on(wire->capture.instance) == 1;
}

int grtrace_tripwire_close(struct grtrace_tripwire *wire)
{
	if (wire->fd >= 0)
		close(wire->fd);
	grtrace_backlog_close(&wire->backlog);
	return grtrace_capture_remove(&wire->capture);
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
	const struct grtrace_tripwire *wire = reading->wire;
	struct tep_event *event = tep_find_event_by_record(wire->backlog.tep, record);
	struct grtrace_trigger *trigger;

	if (!event)
		return 0;
	trigger = grtrace_array_add(reading->found->items, reading->found->count);
	if (!trigger)
		return grtrace_fail_memory();
	*trigger = grtrace_trigger_make(event == wire->evict ? GRTRACE_TRIGGER_EVICT :
					event == wire->error ? GRTRACE_TRIGGER_ERROR :
							       GRTRACE_TRIGGER_SLOW,
					number(event, record, "time_ns"));
	trigger->pid = number(event, record, "pid");
	if (event == wire->evict)
		take_eviction(trigger, event, record);
	else
		take_job(trigger, event, record);
	/* A job's error is written just before its completion, with a time from just after. */
	if (event == wire->complete && reading->found->count > 1 &&
	    trigger[-1].kind == GRTRACE_TRIGGER_ERROR && trigger[-1].ctx == trigger->ctx &&
	    trigger[-1].seqno == trigger->seqno)
		trigger[-1].time_ns = MIN(trigger[-1].time_ns, trigger->time_ns);
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct grtrace_trigger *a = left, *b = right;

	return a->time_ns != b->time_ns ? GRTRACE_COMPARE(a->time_ns, b->time_ns) :
					  GRTRACE_COMPARE(b->kind, a->kind);
}

int grtrace_tripwire_read(struct grtrace_tripwire *wire, struct grtrace_triggers *found)
{
	struct reading reading = { wire, found };
	int err = 0;

	wire->lost = grtrace_backlog_take(&wire->backlog);
	for (int cpu = 0; !err && cpu < wire->backlog.cpus; cpu++)
		err = grtrace_backlog_walk(&wire->backlog, cpu, add_record, &reading);
	grtrace_backlog_forget(&wire->backlog, INT64_MAX);
	if (found->count)
		qsort(found->items, found->count, sizeof(*found->items), by_time);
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
