/* SPDX-License-Identifier: GPL-2.0 */
/* What the traces tell of processes: their names, threads, contexts, and pids in containers. */
#ifndef GRTRACE_MODEL_OWNERS_H
#define GRTRACE_MODEL_OWNERS_H

#include "analysis/model/thread_ids.h"

#define GRTRACE_OWNERS_NAMED 256

/* All zeros is a valid start. A pid is the host's, and an ns_pid is as the process sees it. */
struct grtrace_owners {
	/* grtrace_owners_of_event() will be called. Memory then grows with the contexts. */
	bool learns_contexts;
	/* The pid namespace in which the traced command ran, or 0. */
	int64_t workload_ns;

	struct grtrace_thread_ids ids;
	/* Those that submitted jobs or made queues. */
	struct grtrace_owned *threads;
	struct grtrace_owned *contexts;
	struct grtrace_process_name *names;
	/* Some of the pids that have a name, each plus one. Most records are then spared a search. */
	int64_t named[GRTRACE_OWNERS_NAMED];
	/* The thread of the latest submission, whose process need not be noted again. */
	int64_t submit_tid, submit_pid;
	/* The idle task writes many records, and has no name in a trace.dat. */
	bool has_seen_idle;
	struct grtrace_pid_pair *pairs;
	struct grtrace_inner_pid *inner_pids;
	/* The pids of the pairs whose two differ. */
	struct grtrace_id *in_containers;
	size_t nr_queue_owners;
	/* The thread and the owner of the latest kprobe event. */
	int64_t probe_tid;
	int64_t probe_pid;
};

/* Takes the events as a reader gives them, before the stock stage. */
int grtrace_owners_add(struct grtrace_owners *owners, const struct grtrace_event *event);

/* It may be false for a process that has a name. */
static inline bool grtrace_owners_is_named(const struct grtrace_owners *owners, int64_t pid)
{
	return pid >= 0 && owners->named[(uint64_t)pid % GRTRACE_OWNERS_NAMED] - 1 == pid;
}

/* The same as grtrace_owners_add() for a record of a job. It makes no call for most. */
static inline int grtrace_owners_add_job_record(struct grtrace_owners *owners,
						const struct grtrace_event *event)
{
	bool is_news = event->type == GRTRACE_EVENT_SUBMIT || event->type == GRTRACE_EVENT_COMPLETE;

	if (event->stock)
		is_news = event->tid ? !grtrace_owners_is_named(owners, event->tid) :
				       !owners->has_seen_idle;
	return is_news || event->tgid > 0 ? grtrace_owners_add(owners, event) : 0;
}

/* A process keeps its first name. */
int grtrace_owners_name(struct grtrace_owners *owners, int64_t pid, const char *comm);

/* These four return GRTRACE_UNKNOWN if the traces do not tell. */

/* The record's process; for the kernel's own events, the running thread. Call it in order. */
int64_t grtrace_owners_of_event(struct grtrace_owners *owners, const struct grtrace_event *event);
int64_t grtrace_owners_of_thread(const struct grtrace_owners *owners, int64_t tid);
/* Both the thread and the result are as the process sees them. */
int64_t grtrace_owners_of_inner_thread(const struct grtrace_owners *owners, int64_t tid);
/* The host's id of the thread that the process @pid knows as @inner_tid. */
int64_t grtrace_owners_host_tid(const struct grtrace_owners *owners, int64_t pid,
				int64_t inner_tid);

/* Empty if it is unknown. */
const char *grtrace_owners_comm(const struct grtrace_owners *owners, int64_t pid);
bool grtrace_owners_has_ns_pid(const struct grtrace_owners *owners, int64_t pid, int64_t ns_pid);
/* For a pid in a log or a profile. It is returned unchanged unless one process fits. */
int64_t grtrace_owners_host_pid(const struct grtrace_owners *owners, int64_t ns_pid);
/* Whether a log's records of @pid cannot be told from those of another container's process. */
bool grtrace_owners_is_ambiguous(const struct grtrace_owners *owners, int64_t pid);
void grtrace_owners_free(struct grtrace_owners *owners);

#endif
