// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/timeline.h"

#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "analysis/model/runtime/message.h"
#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/kprobes.h"
#include "common/log.h"
#include "common/names.h"

#define OUR_PREFIX "grtrace_"

const char *const grtrace_row_source_names[] = { "gpu",	   "kfd", "nvidia",  "rocm",
						 "ftrace", "cpu", "rocprof", NULL };

/* The owner of a fence context or of a thread. */
struct grtrace_belonging {
	int64_t key;
	int64_t pid;
	UT_hash_handle hh;
};

enum grtrace_row_source grtrace_row_source_of(const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_TSG ||
	    (event->type == GRTRACE_EVENT_ERROR &&
	     event->field[GRTRACE_FIELD_KIND] == GRTRACE_ERROR_XID))
		return GRTRACE_SOURCE_NVIDIA;
	if (event->type < GRTRACE_EVENT_KFD || event->stock)
		return GRTRACE_SOURCE_GPU;
	if (event->type == GRTRACE_EVENT_KFD ||
	    (event->name && grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX)))
		return GRTRACE_SOURCE_KFD;
	return GRTRACE_SOURCE_FTRACE;
}

static int64_t owner_of(const struct grtrace_belonging *table, int64_t key)
{
	const struct grtrace_belonging *found;

	HASH_FIND(hh, table, &key, sizeof(key), found);
	return found ? found->pid : GRTRACE_UNKNOWN;
}

/* One that has had several owners has none. */
static int note_owner(struct grtrace_belonging **table, int64_t key, int64_t pid)
{
	struct grtrace_belonging *entry;

	HASH_FIND(hh, *table, &key, sizeof(key), entry);
	if (entry) {
		entry->pid = entry->pid == pid ? pid : GRTRACE_UNKNOWN;
		return 0;
	}
	entry = grtrace_hash_add(*table, key, &key, sizeof(key));
	if (!entry)
		return grtrace_fail_memory();
	entry->pid = pid;
	return 0;
}

static int note_namespace(struct grtrace_timeline *timeline, struct grtrace_owner seen)
{
	struct grtrace_owner *owner;

	for (size_t i = timeline->nr_owners; i--;) {
		if (timeline->owners[i].pid == seen.pid &&
		    timeline->owners[i].ns_pid == seen.ns_pid)
			return 0;
	}
	owner = grtrace_array_add(timeline->owners, timeline->nr_owners);
	if (!owner)
		return grtrace_fail_memory();
	*owner = seen;
	return grtrace_capacity_check(GRTRACE_CAPACITY_PROCESSES, timeline->nr_owners);
}

int grtrace_timeline_learn(void *data, const struct grtrace_event *event)
{
	const struct grtrace_kfd_record *kfd = event->type == GRTRACE_EVENT_KFD ? event->kfd : NULL;
	const struct grtrace_tsg_record *tsg = event->type == GRTRACE_EVENT_TSG ? event->tsg : NULL;
	int64_t pid = event->field[GRTRACE_FIELD_PID];
	struct grtrace_timeline *timeline = data;
	int err = 0;

	if (kfd && kfd->pid >= 0 && kfd->ns_pid >= 0)
		err = note_namespace(timeline,
				     (struct grtrace_owner){ kfd->pid, kfd->ns_pid, kfd->pid_ns });
	if (tsg && tsg->pid >= 0 && tsg->ns_pid >= 0)
		err = note_namespace(timeline, (struct grtrace_owner){ tsg->pid, tsg->ns_pid, 0 });
	if (!err && tsg && event->tsg_event == GRTRACE_TSG_INIT && tsg->pid >= 0)
		err = note_owner(&timeline->threads, event->tid, tsg->pid);
	/* These are written by the process's own thread. */
	if (!err && kfd && event->kfd_event == GRTRACE_KFD_CREATE && !event->existing)
		err = note_owner(&timeline->threads, event->tid, kfd->pid);
	if (event->type == GRTRACE_EVENT_SUBMIT && pid >= 0)
		err = note_owner(&timeline->threads, event->tid, pid);
	if (!err &&
	    (event->type == GRTRACE_EVENT_SUBMIT || event->type == GRTRACE_EVENT_COMPLETE) &&
	    pid >= 0)
		err = note_owner(&timeline->contexts, event->field[GRTRACE_FIELD_CTX], pid);
	return err;
}

void grtrace_timeline_begin(struct grtrace_timeline *timeline, const struct grtrace_source *source,
			    bool on_other_clock)
{
	timeline->follow_offset = on_other_clock;
	timeline->offset_ns = on_other_clock ? source->first_offset_ns : 0;
}

/* A kprobe event names the owner only with BTF, and only at the call's beginning. */
static int64_t pid_of_probe(struct grtrace_timeline *timeline, const struct grtrace_event *event)
{
	const char *name = event->name + strlen(GRTRACE_KPROBE_PREFIX), *pid;
	bool in_worker = grtrace_starts(name, GRTRACE_KPROBE_EVICT) ||
			 grtrace_starts(name, GRTRACE_KPROBE_RESTORE) ||
			 grtrace_starts(name, GRTRACE_KPROBE_EXIT);
	char text[512];

	event->print(event, text, sizeof(text));
	pid = strstr(text, " pid=");
	if (pid || strstr(text, " process=") || timeline->probe_tid != event->tid) {
		timeline->probe_tid = event->tid;
		timeline->probe_pid = pid	? strtoll(pid + strlen(" pid="), NULL, 10) :
				      in_worker ? GRTRACE_UNKNOWN :
						  event->tid;
	}
	return timeline->probe_pid;
}

static int64_t pid_of(struct grtrace_timeline *timeline, const struct grtrace_event *event)
{
	if (event->type > GRTRACE_EVENT_KFD && grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX))
		return pid_of_probe(timeline, event);
	if (event->type == GRTRACE_EVENT_KFD)
		return event->kfd->pid;
	if (event->type == GRTRACE_EVENT_TSG)
		return event->tsg->pid;
	if (event->type > GRTRACE_EVENT_KFD)
		return event->tid;
	if (grtrace_schema_has(event->type, GRTRACE_FIELD_PID))
		return event->field[GRTRACE_FIELD_PID];
	if (grtrace_schema_has(event->type, GRTRACE_FIELD_CTX))
		return owner_of(timeline->contexts, event->field[GRTRACE_FIELD_CTX]);
	return GRTRACE_UNKNOWN;
}

/* Two clocks drift, so other records are moved by the distance at the latest of ours. */
void grtrace_timeline_event_row(struct grtrace_timeline *timeline,
				const struct grtrace_event *event, struct grtrace_row *row)
{
	bool ours = event->type <= GRTRACE_EVENT_KFD;

	if (timeline->follow_offset && grtrace_event_is_timely(event))
		timeline->offset_ns = event->stamp_ns - event->field[GRTRACE_FIELD_TIME];
	row->time_ns = ours ? event->field[GRTRACE_FIELD_TIME] :
			      (int64_t)((uint64_t)event->stamp_ns - (uint64_t)timeline->offset_ns);
	row->time_ns = MIN(MAX(row->time_ns, 0), GRTRACE_TIME_MAX);
	row->source = grtrace_row_source_of(event);
	row->event =
		event->name + (grtrace_starts(event->name, OUR_PREFIX) ? strlen(OUR_PREFIX) : 0);
	row->pid = pid_of(timeline, event);
	row->detail = "";
}

/* The traced command's namespace decides between containers. Else the pid stays as it is. */
int64_t grtrace_timeline_host_pid(const struct grtrace_timeline *timeline, int64_t ns_pid)
{
	int64_t pid = ns_pid;
	int count = 0;

	for (const struct grtrace_owner *owner = timeline->owners;
	     owner < timeline->owners + timeline->nr_owners; owner++) {
		if (owner->ns_pid != ns_pid)
			continue;
		if (owner->pid_ns && owner->pid_ns == timeline->workload_ns)
			return owner->pid;
		pid = count++ ? ns_pid : owner->pid;
	}
	return pid;
}

/* In a container only the first thread is known, whose id is the pid. */
int64_t grtrace_timeline_process_of(const struct grtrace_timeline *timeline, int64_t tid)
{
	int64_t pid = owner_of(timeline->threads, tid), found = GRTRACE_UNKNOWN;

	for (const struct grtrace_owner *owner = timeline->owners;
	     owner < timeline->owners + timeline->nr_owners; owner++) {
		if (owner->ns_pid == tid)
			return tid;
		if (owner->pid == pid && owner->ns_pid == pid)
			found = pid;
	}
	return found;
}

void grtrace_timeline_log_row(const struct grtrace_timeline *timeline,
			      const struct grtrace_log_record *record, struct grtrace_row *row)
{
	static const char *const names[] = {
		[GRTRACE_MESSAGE_OTHER] = "log",
		[GRTRACE_MESSAGE_REQUESTED] = "queue_request",
		[GRTRACE_MESSAGE_CREATED] = "queue_create",
		[GRTRACE_MESSAGE_ACQUIRED] = "queue_acquire",
		[GRTRACE_MESSAGE_REUSED] = "queue_reuse",
		[GRTRACE_MESSAGE_RELEASED] = "queue_release",
		[GRTRACE_MESSAGE_DELETED] = "queue_delete",
		[GRTRACE_MESSAGE_DISPATCH] = "dispatch",
		[GRTRACE_MESSAGE_BARRIER] = "barrier",
		[GRTRACE_MESSAGE_MARKER_NEXT] = "log",
		[GRTRACE_MESSAGE_ENQUEUED] = "command_enqueue",
		[GRTRACE_MESSAGE_SUBMITTED] = "command_submit",
		[GRTRACE_MESSAGE_COMPLETED] = "command_complete",
		[GRTRACE_MESSAGE_KERNEL_NAME] = "kernel_name",
		[GRTRACE_MESSAGE_API] = "api",
	};
	struct grtrace_message message;

	grtrace_message_parse(&message, record);
	*row = (struct grtrace_row){ record->time_ns, GRTRACE_SOURCE_ROCM, names[message.type],
				     grtrace_timeline_host_pid(timeline, record->pid),
				     record->message };
}

bool grtrace_timeline_is_unsure(const struct grtrace_timeline *timeline, int64_t pid)
{
	for (const struct grtrace_owner *owner = timeline->owners;
	     owner < timeline->owners + timeline->nr_owners; owner++) {
		if (owner->pid == pid && owner->ns_pid != pid &&
		    grtrace_timeline_host_pid(timeline, owner->ns_pid) == owner->ns_pid)
			return true;
	}
	return false;
}

bool grtrace_timeline_is_of(const struct grtrace_timeline *timeline, const struct grtrace_row *row,
			    int64_t pid)
{
	int64_t process = row->source == GRTRACE_SOURCE_ROCM ||
					  row->source == GRTRACE_SOURCE_ROCPROF ?
				  GRTRACE_UNKNOWN :
				  owner_of(timeline->threads, row->pid);

	if (process == GRTRACE_UNKNOWN)
		process = row->pid;
	for (size_t i = 0; process != pid && i < timeline->nr_owners; i++) {
		const struct grtrace_owner *owner = &timeline->owners[i];

		if (owner->pid == process && owner->ns_pid == pid)
			return true;
	}
	return process == pid || row->pid == pid;
}

void grtrace_timeline_free(struct grtrace_timeline *timeline)
{
	GRTRACE_HASH_FREE(timeline->threads);
	GRTRACE_HASH_FREE(timeline->contexts);
	free(timeline->owners);
}
