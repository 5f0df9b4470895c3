// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/thread_ids.h"

#include <linux/sched.h>

#include "analysis/read/scan.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/mark.h"
#include "common/names.h"

/* The kernel's limit. It also bounds the tables. */
#define TID_MAX (1 << 22)

struct grtrace_thread_id {
	int64_t key;
	int64_t id;
	UT_hash_handle hh;
};

static bool is_tid(int64_t tid)
{
	return tid > 0 && tid <= TID_MAX;
}

static int64_t inner_key(int64_t pid, int64_t inner_tid)
{
	return pid << 32 | inner_tid;
}

static int64_t find(const struct grtrace_thread_id *table, int64_t key)
{
	const struct grtrace_thread_id *found = grtrace_hash_find(table, &key, sizeof(key));

	return found ? found->id : GRTRACE_UNKNOWN;
}

static int note(struct grtrace_thread_id **table, int64_t key, int64_t id)
{
	struct grtrace_thread_id *entry = grtrace_hash_get(*table, key, &key, sizeof(key));

	if (!entry)
		return grtrace_fail_memory();
	entry->id = !entry->id || entry->id == id ? id : GRTRACE_UNKNOWN;
	return 0;
}

static int note_listed(struct grtrace_thread_ids *ids, int64_t pid, int64_t tid, int64_t inner_tid)
{
	int err = note(&ids->processes, tid, pid);

	if (err || !is_tid(inner_tid))
		return err;
	if (!grtrace_hash_get(ids->in_containers, id, &pid, sizeof(pid)))
		return grtrace_fail_memory();
	return note(&ids->host_tids, inner_key(pid, inner_tid), tid);
}

static int add_list(struct grtrace_thread_ids *ids, const char *at)
{
	int64_t pid = 0;
	int err = 0;

	while (!err && (*at == ' ' || (*at == ',' && pid))) {
		int64_t tid = 0, inner_tid = 0;
		const char *end = scan_decimal(at + 1, &tid);

		if (end && *end == ':')
			end = scan_decimal(end + 1, &inner_tid);
		if (!end || !is_tid(tid))
			break;
		if (*at == ' ')
			pid = tid;
		err = note_listed(ids, pid, tid, inner_tid);
		at = end;
	}
	return err;
}

/* The parent writes the event. The new thread's name comes between the two fields. */
static int add_new_task(struct grtrace_thread_ids *ids, const struct grtrace_event *event)
{
	uint64_t flags = 0;
	int64_t tid = 0;
	char text[256];

	event->print(event, text, sizeof(text));
	if (!scan_decimal(scan_past(text, "pid="), &tid) || !is_tid(tid) ||
	    !scan_hex(scan_past(scan_find_last(text, " clone_flags="), "="), &flags))
		return 0;
	if (!(flags & CLONE_THREAD))
		return note(&ids->processes, tid, tid);
	/* With an unknown parent, a later list may still tell; an earlier meaning no longer does. */
	if (find(ids->processes, event->tid) < 0 && find(ids->processes, tid) < 0)
		return 0;
	return note(&ids->processes, tid, find(ids->processes, event->tid));
}

int grtrace_thread_ids_study(struct grtrace_thread_ids *ids, const struct grtrace_event *event)
{
	int err = 0;

	if (event->type == GRTRACE_EVENT_MARK)
		return grtrace_starts(event->mark, GRTRACE_MARK_THREADS " ") ?
			       add_list(ids, event->mark + strlen(GRTRACE_MARK_THREADS)) :
			       0;
	if (!event->name)
		return 0;
	if (is_tid(event->tid) && is_tid(event->tgid))
		err = note(&ids->processes, event->tid, event->tgid);
	return err || strcmp(event->name, "task_newtask") != 0 ? err : add_new_task(ids, event);
}

int64_t grtrace_thread_ids_process(const struct grtrace_thread_ids *ids, int64_t tid)
{
	return find(ids->processes, tid);
}

int64_t grtrace_thread_ids_host_tid(const struct grtrace_thread_ids *ids, int64_t pid,
				    int64_t inner_tid)
{
	return is_tid(pid) && is_tid(inner_tid) ? find(ids->host_tids, inner_key(pid, inner_tid)) :
						  GRTRACE_UNKNOWN;
}

bool grtrace_thread_ids_in_container(const struct grtrace_thread_ids *ids, int64_t pid)
{
	return grtrace_hash_find(ids->in_containers, &pid, sizeof(pid));
}

void grtrace_thread_ids_free(struct grtrace_thread_ids *ids)
{
	GRTRACE_HASH_FREE(ids->processes);
	GRTRACE_HASH_FREE(ids->host_tids);
	GRTRACE_HASH_FREE(ids->in_containers);
}
