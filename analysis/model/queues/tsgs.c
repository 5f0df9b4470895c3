// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/queues/tsgs.h"

#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"

/* A TSG's place in the array, by its key; and by its handle, for which the key is 0. */
struct grtrace_tsg_index {
	struct name {
		int64_t key;
		int64_t pid;
		int64_t client;
		int64_t handle;
	} name;
	size_t place;
	UT_hash_handle hh;
};

static struct name by_key(const struct grtrace_tsg_record *record)
{
	return (struct name){ .key = record->key };
}

static struct name by_handle(const struct grtrace_tsg_record *record)
{
	return (struct name){ 0, record->pid, record->client, record->handle };
}

static struct grtrace_tsg *find(const struct grtrace_tsgs *tsgs, struct name name)
{
	const struct grtrace_tsg_index *entry = grtrace_hash_find(tsgs->index, &name, sizeof(name));

	return entry ? &tsgs->tsgs[entry->place] : NULL;
}

static bool put(struct grtrace_tsgs *tsgs, struct name name, const struct grtrace_tsg *tsg)
{
	struct grtrace_tsg_index *entry = grtrace_hash_get(tsgs->index, name, &name, sizeof(name));

	if (entry)
		entry->place = tsg - tsgs->tsgs;
	return entry;
}

/* Between two recordings the kernel forgets a TSG, and gives it a new key when it meets it again. */
static struct grtrace_tsg *tsg_of(struct grtrace_tsgs *tsgs,
				  const struct grtrace_tsg_record *record)
{
	struct grtrace_tsg *tsg = find(tsgs, by_key(record));

	if (tsg)
		return tsg;
	if (record->handle && record->made_by == GRTRACE_TSG_BY_UNKNOWN)
		tsg = find(tsgs, by_handle(record));
	if (!tsg || !grtrace_tsg_is_open(tsg)) {
		tsg = grtrace_array_add(tsgs->tsgs, tsgs->nr_tsgs);
		if (!tsg)
			return NULL;
		tsg->number = (int64_t)tsgs->nr_tsgs;
		tsg->is = *record;
		tsg->is.status = tsg->tid = tsg->by_tid = tsg->denials = GRTRACE_UNKNOWN;
		tsg->created_ns = tsg->scheduled_ns = tsg->destroyed_ns = GRTRACE_UNKNOWN;
	}
	return put(tsgs, by_key(record), tsg) && put(tsgs, by_handle(record), tsg) ? tsg : NULL;
}

#define KEEP_KNOWN(field) (is->field = record->field >= 0 ? record->field : is->field)

static void learn(struct grtrace_tsg_record *is, const struct grtrace_tsg_record *record)
{
	/* Under the same key, a value that has become unknown was changed unseen. */
	if (is->key == record->key) {
		is->timeslice_us = is->interleave = is->runlist = GRTRACE_UNKNOWN;
		is->engine_type = GRTRACE_UNKNOWN;
	}
	KEEP_KNOWN(gpu);
	KEEP_KNOWN(tsg_id);
	KEEP_KNOWN(runlist);
	KEEP_KNOWN(timeslice_us);
	KEEP_KNOWN(interleave);
	KEEP_KNOWN(engine_type);
	KEEP_KNOWN(token);
	is->channels = MAX(is->channels, record->channels);
	is->via = MAX(is->via, record->via);
}

static void add_schedule(struct grtrace_tsg *tsg, struct grtrace_tsg_moment *moment,
			 const struct grtrace_tsg_record *record)
{
	if (record->allowed >= 0)
		tsg->denials = MAX(tsg->denials, 0) + moment->denied;
	if (moment->denied || moment->failed)
		return;
	if (record->op == GRTRACE_TSG_OP_UNKNOWN)
		moment->scheduled = GRTRACE_UNKNOWN;
	if (record->op == GRTRACE_TSG_OP_ENABLE || record->op == GRTRACE_TSG_OP_DISABLE)
		moment->scheduled = record->op == GRTRACE_TSG_OP_ENABLE;
	if (record->op == GRTRACE_TSG_OP_ENABLE && tsg->scheduled_ns == GRTRACE_UNKNOWN)
		tsg->scheduled_ns = record->time_ns;
}

static int add_moment(struct grtrace_tsg *tsg, const struct grtrace_event *event)
{
	const struct grtrace_tsg_record *record = event->tsg;
	struct grtrace_tsg_moment *moment = grtrace_array_add(tsg->moments, tsg->nr_moments);

	if (!moment)
		return grtrace_fail_memory();
	learn(&tsg->is, record);
	*moment = (struct grtrace_tsg_moment){
		.time_ns = record->time_ns,
		.event = event->tsg_event,
		.op = record->op,
		.denied = !record->allowed,
		.failed = record->status > 0,
		.token = record->token,
		.channel_id = record->channel_id,
		.timeslice_us = record->timeslice_us,
		.scheduled = tsg->nr_moments > 1 ? moment[-1].scheduled : GRTRACE_UNKNOWN,
	};
	tsg->counts[event->tsg_event]++;
	/* The driver also refuses a call about one that has gone. */
	tsg->maybe_gone &= moment->failed && record->via != GRTRACE_TSG_VIA_HOOK;
	if (event->tsg_event == GRTRACE_TSG_INIT) {
		tsg->tid = event->tid;
		tsg->created_ns = record->time_ns;
		tsg->is.status = record->status;
		moment->scheduled = 0;
	} else if (event->tsg_event == GRTRACE_TSG_SCHEDULE) {
		add_schedule(tsg, moment, record);
	} else if (event->tsg_event == GRTRACE_TSG_DESTROY) {
		tsg->by_tid = record->by_pid >= 0 ? event->tid : GRTRACE_UNKNOWN;
		tsg->destroyed_ns = record->time_ns;
		tsg->is.cause = record->cause;
		tsg->is.by_pid = record->by_pid;
	}
	return 0;
}

static int add_stray(struct grtrace_tsgs *tsgs, const struct grtrace_event *event)
{
	const struct grtrace_tsg_record *record = event->tsg;
	int err = grtrace_array_push(tsgs->strays, tsgs->nr_strays,
				     { event->tsg_event, record->pid, record->ns_pid,
				       record->time_ns });

	if (err || event->tsg_event != GRTRACE_TSG_DESTROY)
		return err;
	for (size_t i = 0; i < tsgs->nr_tsgs; i++) {
		if (grtrace_tsg_is_open(&tsgs->tsgs[i]) &&
		    tsgs->tsgs[i].is.tsg_id == record->tsg_id)
			tsgs->tsgs[i].maybe_gone = true;
	}
	tsgs->nr_compared += tsgs->nr_tsgs;
	return grtrace_capacity_check(GRTRACE_CAPACITY_TSG_ENDS, tsgs->nr_compared);
}

int grtrace_tsgs_add(struct grtrace_tsgs *tsgs, const struct grtrace_event *event,
		     struct grtrace_repeats *repeats)
{
	const struct grtrace_tsg_record *record = event->tsg;
	struct grtrace_tsg *tsg;
	int err;

	if (grtrace_repeats_add(repeats, &tsgs->times, record->time_ns))
		return 0;
	tsgs->seen = true;
	if (event->tsg_event == GRTRACE_TSG_XID)
		return grtrace_array_push(tsgs->xids, tsgs->nr_xids, *record);
	if (!record->key)
		return add_stray(tsgs, event);
	tsg = tsg_of(tsgs, record);
	if (!tsg)
		return grtrace_fail_memory();
	err = grtrace_capacity_check(GRTRACE_CAPACITY_TSGS, tsgs->nr_tsgs);
	return err ? err : add_moment(tsg, event);
}

int64_t grtrace_tsgs_count(const struct grtrace_tsgs *tsgs, enum grtrace_tsg_event event,
			   int64_t *strays)
{
	int64_t count = event == GRTRACE_TSG_XID ? (int64_t)tsgs->nr_xids : 0;

	*strays = 0;
	for (size_t i = 0; i < tsgs->nr_strays; i++)
		*strays += tsgs->strays[i].event == event;
	for (size_t i = 0; i < tsgs->nr_tsgs; i++)
		count += tsgs->tsgs[i].counts[event];
	return count + *strays;
}

void grtrace_tsgs_free(struct grtrace_tsgs *tsgs)
{
	GRTRACE_HASH_FREE(tsgs->index);
	for (size_t i = 0; i < tsgs->nr_tsgs; i++)
		free(tsgs->tsgs[i].moments);
	free(tsgs->tsgs);
	free(tsgs->xids);
	free(tsgs->strays);
	free(tsgs->times.earlier);
}
