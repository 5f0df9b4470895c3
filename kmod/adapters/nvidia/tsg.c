// SPDX-License-Identifier: GPL-2.0
/* What is known of a TSG, how that is written, and how a TSG ends. */
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include "abi.h"
#include "nvidia.h"

static s32 current_process(void)
{
	return current->flags & PF_KTHREAD ? GRTRACE_UNKNOWN : current->tgid;
}

/* An object of which nothing is known, but that the current process has named it. */
void nv_tsg_blank(struct nv_object *object, u32 client, u32 handle)
{
	struct nv_tsg *tsg = &object->tsg;
	struct pid_namespace *ns;

	*object = (struct nv_object){ .client = client, .handle = handle, .gpu = GRTRACE_UNKNOWN };
	tsg->timeslice_us = tsg->tsg_id = tsg->runlist = tsg->channels = GRTRACE_UNKNOWN;
	tsg->interleave = tsg->engine_type = tsg->ns_pid = GRTRACE_UNKNOWN;
	tsg->pid = current_process();
	if (tsg->pid == GRTRACE_UNKNOWN)
		return;
	rcu_read_lock();
	ns = task_active_pid_ns(current);
	if (ns && pid_alive(current)) {
		tsg->ns_pid = task_tgid_nr_ns(current, ns) ?: GRTRACE_UNKNOWN;
		/* The name may be changing; the last byte stays zero. */
		memcpy(tsg->comm, current->group_leader->comm, sizeof(tsg->comm) - 1);
	}
	rcu_read_unlock();
}

/* Handles and the hardware's ids are used again; a time is not, even after we are reloaded. */
void nv_tsg_begin(struct nv_object *object, enum grtrace_tsg_maker made_by)
{
	static s64 last_key;

	last_key = max_t(s64, last_key + 1, grtrace_now_ns());
	object->tsg.key = last_key;
	object->tsg.made_by = made_by;
	object->tsg.scheduled = made_by == GRTRACE_TSG_BY_UNKNOWN;
}

#define LEARN(field) (tsg->field = hooked->field != GRTRACE_UNKNOWN ? hooked->field : tsg->field)

void nv_tsg_learn(struct nv_object *object, const struct nv_hooked *hooked)
{
	struct nv_tsg *tsg = &object->tsg;

	if (!hooked->seen)
		return;
	tsg->hooked = true;
	LEARN(tsg_id);
	LEARN(runlist);
	LEARN(channels);
	LEARN(interleave);
	LEARN(timeslice_us);
	if (tsg->engine_type == GRTRACE_UNKNOWN)
		LEARN(engine_type);
}

struct grtrace_tsg_record *nv_tsg_record(const struct nv_object *object,
					 const struct nv_hooked *hooked)
{
	static struct grtrace_tsg_record record;
	const struct nv_tsg *tsg = &object->tsg;
	const struct grtrace_tsg_engines *engines = grtrace_tsg_engines_of(tsg->engine_type, false);

	grtrace_tsg_record_init(&record);
	record.time_ns = grtrace_now_ns();
	record.key = tsg->key;
	record.pid = tsg->pid;
	record.ns_pid = tsg->ns_pid;
	memcpy(record.comm, tsg->comm, sizeof(record.comm));
	record.gpu = object->gpu;
	record.client = object->client;
	record.handle = object->handle;
	record.tsg_id = tsg->tsg_id;
	record.runlist = tsg->runlist;
	record.channels = tsg->channels;
	record.timeslice_us = tsg->timeslice_us;
	record.interleave = tsg->interleave;
	record.engine_type = tsg->engine_type;
	record.engine = engines ? engines->engine : GRTRACE_ENGINE_UNKNOWN;
	record.made_by = tsg->made_by;
	record.via = GRTRACE_TSG_VIA_IOCTL;
	if (hooked && hooked->seen) {
		record.via = GRTRACE_TSG_VIA_HOOK;
		record.allowed = hooked->allowed;
		record.channel_id = hooked->channel_id;
		record.token = hooked->token;
	}
	return &record;
}

enum grtrace_tsg_cause nv_tsg_cause(const struct nv_object *object, const struct nv_call *call)
{
	if (call->kind == NV_CLOSE)
		return GRTRACE_TSG_CAUSE_CLOSE;
	if (call->kind != NV_FREE)
		return GRTRACE_TSG_CAUSE_UNKNOWN;
	return call->handle == object->handle ? GRTRACE_TSG_CAUSE_FREE : GRTRACE_TSG_CAUSE_PARENT;
}

void nv_tsg_emit_destroy(const struct nv_object *object, enum grtrace_tsg_cause cause, bool by_hook)
{
	struct grtrace_tsg_record *record = nv_tsg_record(object, NULL);

	record->cause = cause;
	if (cause != GRTRACE_TSG_CAUSE_UNKNOWN)
		record->by_pid = current_process();
	if (by_hook)
		record->via = GRTRACE_TSG_VIA_HOOK;
	grtrace_tsg_emit(GRTRACE_TSG_DESTROY, record);
}

static void leave_group(const struct nv_object *member)
{
	struct nv_object *group = nv_object_find(member->client, member->parent);

	if (!group || group->tsg.channels <= 0)
		return;
	/* The driver frees a context share's channels with it, and we do not know which they are. */
	if (member->class == RM_CLASS_CONTEXT_SHARE)
		group->tsg.channels = GRTRACE_UNKNOWN;
	else
		group->tsg.channels--;
}

static void forget(struct nv_object *object, void *data)
{
	const struct nv_call *call = data;
	enum grtrace_tsg_cause cause = nv_tsg_cause(object, call);

	/* Its hook has not come, so the driver keeps it: for a duplicate, or to free it later. */
	if (object->tsg.key && object->tsg.hooked) {
		object->tsg.cause = cause;
		nv_object_unname(object);
		return;
	}
	if (object->tsg.key)
		nv_tsg_emit_destroy(object, cause, false);
	else if (call->kind != NV_CLOSE && call->handle == object->handle)
		leave_group(object);
	nv_object_remove(object);
}

void nv_free(const struct nv_call *call)
{
	nv_objects_freed_by(call, forget, (void *)call);
}

void nv_free_stale(u32 client, u32 handle)
{
	const struct nv_call call = {
		.kind = NV_ALLOC, .client = client, .handle = handle, .start_ns = U64_MAX
	};

	nv_free(&call);
}
