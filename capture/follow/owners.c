// SPDX-License-Identifier: GPL-2.0
#include "capture/follow/owners.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/read/record.h"
#include "analysis/read/schema.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/namespace.h"
#include "common/units.h"

#define MAX_KNOWN 65536
/* A process may take another name, and a pid may go to another process. */
#define NAME_FRESH_NS (100 * GRTRACE_NS_PER_MS)

struct key {
	int64_t ctx_or_pid;
	int64_t seqno;
};

struct grtrace_known_owner {
	struct key key;
	struct grtrace_live_owner owner;
	int64_t noted_ns;
	UT_hash_handle hh;
};

static const struct grtrace_live_owner nobody = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN, "" };

static struct grtrace_known_owner *find(struct grtrace_known_owner *table, struct key key)
{
	struct grtrace_known_owner *known;

	HASH_FIND(hh, table, &key, sizeof(key), known);
	return known;
}

static void forget(struct grtrace_known_owner **table, struct grtrace_known_owner *known)
{
	HASH_DEL(*table, known);
	free(known);
}

/* Without memory for it, later records just have no owner. */
static void note(struct grtrace_known_owner **table, struct key key,
		 const struct grtrace_live_owner *owner, int64_t now_ns)
{
	struct grtrace_known_owner *known = grtrace_hash_get(*table, key, &key, sizeof(key));

	if (!known)
		return;
	known->owner = *owner;
	known->noted_ns = now_ns;
	if (HASH_COUNT(*table) > MAX_KNOWN)
		forget(table, *table);
}

/* A process that has gone keeps the name that it had. */
struct grtrace_live_owner grtrace_live_thread(struct grtrace_live_owners *owners, int64_t tid,
					      int64_t now_ns)
{
	const struct key key = { tid, 0 };
	const struct grtrace_known_owner *known = find(owners->processes, key);
	struct grtrace_live_owner owner = known ? known->owner : nobody;
	char path[64], comm[GRTRACE_COMM_LEN];
	struct stat ns;

	owner.pid = tid;
	if (tid <= 0 || (known && now_ns - known->noted_ns < NAME_FRESH_NS))
		return owner;
	snprintf(path, sizeof(path), "/proc/%" PRId64 "/comm", tid);
	if (!grtrace_in_pid_namespace(&ns) &&
	    !grtrace_file_read(AT_FDCWD, path, comm, sizeof(comm)))
		memcpy(owner.comm, comm, sizeof(comm));
	note(&owners->processes, key, &owner, now_ns);
	return owner;
}

static bool number(struct tep_event *event, const struct tep_record *record, const char *field,
		   int64_t *value)
{
	return grtrace_record_number(record, tep_find_field(event, field), value);
}

struct grtrace_live_owner grtrace_live_owner_of(struct grtrace_live_owners *owners,
						struct tep_event *event,
						const struct tep_record *record)
{
	enum grtrace_event_type type = grtrace_schema_find(event->name);
	struct grtrace_live_owner owner = nobody;
	int64_t now_ns = (int64_t)record->ts;
	struct grtrace_known_owner *job = NULL;
	struct key fence = { 0 };

	if (number(event, record, "ctx", &fence.ctx_or_pid) &&
	    number(event, record, "seqno", &fence.seqno))
		job = find(owners->jobs, fence);
	if (!number(event, record, "pid", &owner.pid))
		return job ? job->owner : nobody;
	number(event, record, "ns_pid", &owner.ns_pid);
	grtrace_record_text(record, tep_find_field(event, "comm"), owner.comm, sizeof(owner.comm));
	if (owner.pid > 0 && owner.comm[0])
		note(&owners->processes, (struct key){ owner.pid, 0 }, &owner, now_ns);
	else if (job && job->owner.pid == owner.pid)
		owner = job->owner;
	else if (owner.pid > 0) {
		int64_t ns_pid = owner.ns_pid;

		owner = grtrace_live_thread(owners, owner.pid, now_ns);
		owner.ns_pid = ns_pid == GRTRACE_UNKNOWN ? owner.ns_pid : ns_pid;
	}
	if (type == GRTRACE_EVENT_SUBMIT)
		note(&owners->jobs, fence, &owner, now_ns);
	else if (type == GRTRACE_EVENT_COMPLETE && job)
		forget(&owners->jobs, job);
	return owner;
}

void grtrace_live_owners_free(struct grtrace_live_owners *owners)
{
	GRTRACE_HASH_FREE(owners->jobs);
	GRTRACE_HASH_FREE(owners->processes);
}
