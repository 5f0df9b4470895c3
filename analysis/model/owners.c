// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/owners.h"

#include <stdio.h>

#include "analysis/model/capacity.h"
#include "analysis/read/amdkfd.h"
#include "analysis/read/schema.h"
#include "common/hash.h"
#include "common/kprobes.h"
#include "common/log.h"
#include "common/names.h"

/* The process of a thread or of a fence context. It is unknown if there have been several. */
struct grtrace_owned {
	int64_t key;
	int64_t pid;
	UT_hash_handle hh;
};

struct grtrace_process_name {
	int64_t pid;
	char comm[GRTRACE_COMM_LEN];
	UT_hash_handle hh;
};

/* A process's pid on the host, and the one that it sees itself. */
struct grtrace_pid_pair {
	struct pid_pair_key {
		int64_t pid;
		int64_t ns_pid;
	} key;
	/* KFD's or NVIDIA's events named it, so a log or a profile may be of this process. */
	bool has_queues;
	int64_t pid_ns;
	/* The next one that has queues and the same ns_pid. */
	struct grtrace_pid_pair *next;
	UT_hash_handle hh;
};

/* The processes with queues that see themselves under one pid. */
struct grtrace_inner_pid {
	int64_t ns_pid;
	struct grtrace_pid_pair *first;
	UT_hash_handle hh;
};

static int64_t find_pid(const struct grtrace_owned *table, int64_t key)
{
	const struct grtrace_owned *found = grtrace_hash_find(table, &key, sizeof(key));

	return found ? found->pid : GRTRACE_UNKNOWN;
}

static int note_owner(struct grtrace_owned **table, int64_t key, int64_t pid)
{
	struct grtrace_owned *entry = grtrace_hash_find(*table, &key, sizeof(key));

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

static struct grtrace_pid_pair *find_pair(const struct grtrace_owners *owners, int64_t pid,
					  int64_t ns_pid)
{
	const struct pid_pair_key key = { pid, ns_pid };

	return grtrace_hash_find(owners->pairs, &key, sizeof(key));
}

static struct grtrace_pid_pair *get_pair(struct grtrace_owners *owners, int64_t pid, int64_t ns_pid)
{
	const struct pid_pair_key key = { pid, ns_pid };

	if (pid != ns_pid && !grtrace_hash_get(owners->in_containers, id, &pid, sizeof(pid)))
		return NULL;
	return grtrace_hash_get(owners->pairs, key, &key, sizeof(key));
}

static int note_queue_owner(struct grtrace_owners *owners, int64_t pid, int64_t ns_pid,
			    int64_t pid_ns)
{
	struct grtrace_pid_pair *pair;
	struct grtrace_inner_pid *inner;

	if (pid < 0 || ns_pid < 0)
		return 0;
	pair = get_pair(owners, pid, ns_pid);
	if (pair && pair->has_queues)
		return 0;
	inner = grtrace_hash_get(owners->inner_pids, ns_pid, &ns_pid, sizeof(ns_pid));
	if (!pair || !inner)
		return grtrace_fail_memory();
	pair->has_queues = true;
	pair->pid_ns = pid_ns;
	pair->next = inner->first;
	inner->first = pair;
	return grtrace_capacity_check(GRTRACE_CAPACITY_PROCESSES, ++owners->nr_queue_owners);
}

int grtrace_owners_name(struct grtrace_owners *owners, int64_t pid, const char *comm)
{
	struct grtrace_process_name *name;

	if (pid < 0 || !*comm || grtrace_owners_is_named(owners, pid))
		return 0;
	name = grtrace_hash_get(owners->names, pid, &pid, sizeof(pid));
	if (!name)
		return grtrace_fail_memory();
	if (!name->comm[0])
		snprintf(name->comm, sizeof(name->comm), "%s", comm);
	owners->named[pid % GRTRACE_OWNERS_NAMED] = pid <= INT32_MAX ? pid + 1 : 0;
	return 0;
}

static int add_job(struct grtrace_owners *owners, const struct grtrace_event *event)
{
	int64_t pid = event->field[GRTRACE_FIELD_PID], ns_pid = event->field[GRTRACE_FIELD_NS_PID];
	int err = grtrace_owners_name(owners, pid, event->names.comm);

	if (err || pid < 0)
		return err;
	if (ns_pid > 0 && ns_pid != pid && !get_pair(owners, pid, ns_pid))
		return grtrace_fail_memory();
	if (event->type == GRTRACE_EVENT_SUBMIT &&
	    (!pid || event->tid != owners->submit_tid || pid != owners->submit_pid)) {
		err = note_owner(&owners->threads, event->tid, pid);
		owners->submit_tid = event->tid;
		owners->submit_pid = pid;
	}
	if (!err && owners->learns_contexts)
		err = note_owner(&owners->contexts, event->field[GRTRACE_FIELD_CTX], pid);
	return err;
}

int grtrace_owners_add(struct grtrace_owners *owners, const struct grtrace_event *event)
{
	const struct grtrace_kfd_record *kfd = event->kfd;
	const struct grtrace_tsg_record *tsg = event->tsg;
	int err = grtrace_thread_ids_add(&owners->ids, event);

	if (err)
		return err;
	if (event->type == GRTRACE_EVENT_SUBMIT || event->type == GRTRACE_EVENT_COMPLETE)
		return add_job(owners, event);
	/* A process's own thread writes the events that create a queue or a TSG. */
	if (event->type == GRTRACE_EVENT_KFD) {
		err = note_queue_owner(owners, kfd->pid, kfd->ns_pid, kfd->pid_ns);
		if (!err && event->kfd_event == GRTRACE_KFD_CREATE && !event->existing)
			err = note_owner(&owners->threads, event->tid, kfd->pid);
		return err ? err : grtrace_owners_name(owners, kfd->pid, kfd->comm);
	}
	if (event->type == GRTRACE_EVENT_TSG) {
		err = note_queue_owner(owners, tsg->pid, tsg->ns_pid, 0);
		if (!err && event->tsg_event == GRTRACE_TSG_INIT && tsg->pid >= 0)
			err = note_owner(&owners->threads, event->tid, tsg->pid);
		return err ? err : grtrace_owners_name(owners, tsg->pid, tsg->comm);
	}
	owners->has_seen_idle |= event->stock && !event->tid;
	/*
	 * A process is named after its main thread. Without tgids, each stock record's thread
	 * counts as one.
	 */
	if (event->name && !grtrace_owners_is_named(owners, event->tid) &&
	    (event->tgid > 0 ? event->tid == event->tgid : event->stock != NULL))
		return grtrace_owners_name(owners, event->tid, event->thread_name(event));
	return 0;
}

/* A kprobe event names the owner only with BTF, and only at the call's beginning. */
static int64_t pid_of_probe(struct grtrace_owners *owners, const struct grtrace_event *event)
{
	const char *name = event->name + strlen(GRTRACE_KPROBE_PREFIX), *pid;
	bool in_worker = grtrace_starts(name, GRTRACE_KPROBE_EVICT) ||
			 grtrace_starts(name, GRTRACE_KPROBE_RESTORE) ||
			 grtrace_starts(name, GRTRACE_KPROBE_EXIT);
	char text[512];

	event->print(event, text, sizeof(text));
	pid = strstr(text, " pid=");
	if (pid || strstr(text, " process=") || owners->probe_tid != event->tid) {
		owners->probe_tid = event->tid;
		owners->probe_pid = pid	      ? strtoll(pid + strlen(" pid="), NULL, 10) :
				    in_worker ? GRTRACE_UNKNOWN :
						event->tid;
	}
	return owners->probe_pid;
}

static int64_t pid_of_amdkfd(const struct grtrace_event *event)
{
	struct grtrace_amdkfd_record record;

	return grtrace_amdkfd_read(&record, event) ? record.pid : GRTRACE_UNKNOWN;
}

int64_t grtrace_owners_of_event(struct grtrace_owners *owners, const struct grtrace_event *event)
{
	if (event->type > GRTRACE_EVENT_KFD && grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX))
		return pid_of_probe(owners, event);
	if (grtrace_event_is_amdkfd(event))
		return pid_of_amdkfd(event);
	if (event->type == GRTRACE_EVENT_KFD)
		return event->kfd->pid;
	if (event->type == GRTRACE_EVENT_TSG)
		return event->tsg->pid;
	if (event->type > GRTRACE_EVENT_KFD)
		return event->tid;
	if (grtrace_schema_has(event->type, GRTRACE_FIELD_PID))
		return event->field[GRTRACE_FIELD_PID];
	if (grtrace_schema_has(event->type, GRTRACE_FIELD_CTX))
		return find_pid(owners->contexts, event->field[GRTRACE_FIELD_CTX]);
	return GRTRACE_UNKNOWN;
}

int64_t grtrace_owners_of_thread(const struct grtrace_owners *owners, int64_t tid)
{
	int64_t pid = find_pid(owners->threads, tid);

	return pid >= 0 ? pid : grtrace_thread_ids_process(&owners->ids, tid);
}

int64_t grtrace_owners_host_tid(const struct grtrace_owners *owners, int64_t pid, int64_t inner_tid)
{
	if (find_pair(owners, pid, inner_tid))
		return pid;
	if (grtrace_thread_ids_in_container(&owners->ids, pid) ||
	    grtrace_hash_find(owners->in_containers, &pid, sizeof(pid)))
		return grtrace_thread_ids_host_tid(&owners->ids, pid, inner_tid);
	return inner_tid;
}

const char *grtrace_owners_comm(const struct grtrace_owners *owners, int64_t pid)
{
	const struct grtrace_process_name *name =
		grtrace_hash_find(owners->names, &pid, sizeof(pid));

	return name ? name->comm : "";
}

bool grtrace_owners_has_ns_pid(const struct grtrace_owners *owners, int64_t pid, int64_t ns_pid)
{
	return find_pair(owners, pid, ns_pid);
}

static const struct grtrace_pid_pair *first_with_ns_pid(const struct grtrace_owners *owners,
							int64_t ns_pid)
{
	const struct grtrace_inner_pid *inner =
		grtrace_hash_find(owners->inner_pids, &ns_pid, sizeof(ns_pid));

	return inner ? inner->first : NULL;
}

/* The traced command's namespace decides between containers. */
int64_t grtrace_owners_host_pid(const struct grtrace_owners *owners, int64_t ns_pid)
{
	const struct grtrace_pid_pair *first = first_with_ns_pid(owners, ns_pid);

	for (const struct grtrace_pid_pair *pair = first; pair; pair = pair->next) {
		if (pair->pid_ns && pair->pid_ns == owners->workload_ns)
			return pair->key.pid;
	}
	return first && !first->next ? first->key.pid : ns_pid;
}

/* In a container only a process's first thread is known, whose id is the pid. */
int64_t grtrace_owners_of_inner_thread(const struct grtrace_owners *owners, int64_t tid)
{
	int64_t pid = grtrace_owners_of_thread(owners, tid);
	const struct grtrace_pid_pair *on_host = find_pair(owners, pid, pid);

	if (first_with_ns_pid(owners, tid))
		return tid;
	return on_host && on_host->has_queues ? pid : GRTRACE_UNKNOWN;
}

bool grtrace_owners_is_ambiguous(const struct grtrace_owners *owners, int64_t pid)
{
	for (const struct grtrace_pid_pair *pair = owners->pairs; pair; pair = pair->hh.next) {
		if (pair->has_queues && pair->key.pid == pid && pair->key.ns_pid != pid &&
		    grtrace_owners_host_pid(owners, pair->key.ns_pid) == pair->key.ns_pid)
			return true;
	}
	return false;
}

void grtrace_owners_free(struct grtrace_owners *owners)
{
	grtrace_thread_ids_free(&owners->ids);
	GRTRACE_HASH_FREE(owners->in_containers);
	GRTRACE_HASH_FREE(owners->threads);
	GRTRACE_HASH_FREE(owners->contexts);
	GRTRACE_HASH_FREE(owners->names);
	GRTRACE_HASH_FREE(owners->inner_pids);
	GRTRACE_HASH_FREE(owners->pairs);
}
