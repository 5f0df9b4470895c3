// SPDX-License-Identifier: GPL-2.0
/*
 * The nv_gpu_sched_ hooks, which some forks of the open driver have for BPF policies. They name a
 * TSG by an id that repeats across runlists and GPUs. So one that runs in an ioctl about a TSG only
 * leaves a note for that ioctl's return; any other is matched if just one TSG can be meant.
 */
#include <linux/sched.h>

#include "abi.h"
#include "nvidia.h"

struct init_context {
	u64 tsg_id;
	u32 engine_type;
	u64 default_timeslice_us;
	u32 default_interleave;
	u32 runlist;
	/* A policy's answers. Later forks have flags and values here, or nothing. */
	u64 timeslice_us;
	u32 interleave;
	u32 beyond[3];
};

struct bind_context {
	u64 tsg_id;
	u32 runlist;
	u32 channels;
	u64 timeslice_us;
	u32 interleave;
	u32 allow;
};

struct token_context {
	u32 channel_id;
	u64 tsg_id;
	u32 token;
};

static_assert(sizeof(struct init_context) == NV_HOOK_CONTEXT_MAX);

/* Two flags of a byte each, where the earlier forks have the timeslice. */
#define REQUEST_FLAGS 0x0101ULL

static s32 small(u64 value)
{
	return value <= S32_MAX ? value : GRTRACE_UNKNOWN;
}

static s64 large(u64 value)
{
	return value <= S64_MAX ? value : GRTRACE_UNKNOWN;
}

static struct nv_hooked about(u64 tsg_id)
{
	struct nv_hooked hooked = { .seen = true, .tsg_id = small(tsg_id) };

	hooked.runlist = hooked.channels = hooked.interleave = hooked.engine_type = GRTRACE_UNKNOWN;
	hooked.timeslice_us = hooked.token = hooked.allowed = hooked.channel_id = GRTRACE_UNKNOWN;
	return hooked;
}

/* The TSGs that a hook may mean. */
struct search {
	const struct nv_hooked *hooked;
	struct nv_object *found;
	unsigned int count;
};

static void match_id(struct nv_object *object, void *data)
{
	struct search *search = data;

	if (object->tsg.key && object->tsg.hooked && object->tsg.tsg_id == search->hooked->tsg_id) {
		search->found = object;
		search->count++;
	}
}

/* The driver sets up a TSG of its own on behalf of one process, or in one of its threads. */
static void match_own(struct nv_object *object, void *data)
{
	const struct search *search = data;

	if (object->tsg.made_by == GRTRACE_TSG_BY_DRIVER &&
	    object->tsg.runlist == search->hooked->runlist &&
	    (object->tsg.pid == current->tgid || object->tsg.pid == GRTRACE_UNKNOWN))
		match_id(object, data);
}

/* For a hook that runs in no ioctl of ours. The key is 0 unless one TSG fits. */
static struct grtrace_tsg_record *record_of_own(const struct nv_hooked *hooked)
{
	struct search search = { .hooked = hooked };
	struct nv_object unknown;

	nv_objects_nameless(match_own, &search);
	if (search.count != 1) {
		search.found = &unknown;
		nv_tsg_blank(&unknown, 0, 0);
	}
	nv_tsg_learn(search.found, hooked);
	return nv_tsg_record(search.found, hooked);
}

/* Whether @call is one that makes a TSG. */
static bool makes_tsg(const struct nv_call *call)
{
	const struct nv_object *parent;

	if (!call || call->kind != NV_ALLOC)
		return false;
	parent = nv_object_find(call->client, call->parent);
	return call->what == RM_CLASS_TSG ||
	       (RM_CLASS_IS_CHANNEL(call->what) && !(parent && parent->tsg.key));
}

/* Only what changed during the hook is a policy's answer; the rest may be the caller's stack. */
static void take_answers(struct nv_hooked *hooked, const struct init_context *before,
			 const struct init_context *after)
{
	bool new_timeslice = after->timeslice_us != before->timeslice_us;

	if (memcmp(before->beyond, after->beyond, sizeof(after->beyond)) ||
	    (new_timeslice && !(after->timeslice_us & ~REQUEST_FLAGS))) {
		hooked->timeslice_us = hooked->interleave = GRTRACE_UNKNOWN;
		return;
	}
	if (new_timeslice)
		hooked->timeslice_us = large(after->timeslice_us);
	if (after->interleave != before->interleave)
		hooked->interleave = small(after->interleave);
}

void nv_hook_init(const void *before, const void *after)
{
	const struct init_context *context = before;
	const struct grtrace_tsg_engines *run = grtrace_tsg_engines_of(context->engine_type, true);
	struct nv_hooked hooked = about(context->tsg_id);
	struct nv_call *call = nv_call_current();
	struct nv_object *object, untracked;

	hooked.runlist = small(context->runlist);
	hooked.timeslice_us = large(context->default_timeslice_us);
	hooked.interleave = small(context->default_interleave);
	if (run)
		hooked.engine_type = run->type + context->engine_type - run->internal_type;
	take_answers(&hooked, before, after);
	if (makes_tsg(call) && !call->hooked.seen) {
		call->hooked = hooked;
		return;
	}
	object = nv_object_add(0, 0, NULL);
	if (!object) {
		object = &untracked;
		nv_tsg_blank(object, 0, 0);
	}
	nv_tsg_begin(object, GRTRACE_TSG_BY_DRIVER);
	nv_tsg_learn(object, &hooked);
	grtrace_tsg_emit(GRTRACE_TSG_INIT, nv_tsg_record(object, &hooked));
}

void nv_hook_bind(const void *before, const void *after)
{
	const struct bind_context *context = after;
	struct nv_hooked hooked = about(context->tsg_id);
	struct nv_call *call = nv_call_current();

	hooked.runlist = small(context->runlist);
	hooked.channels = small(context->channels);
	hooked.timeslice_us = large(context->timeslice_us);
	hooked.interleave = small(context->interleave);
	hooked.allowed = !!context->allow;
	if (call && call->kind == NV_CONTROL &&
	    (call->what == RM_TSG_SCHEDULE || call->what == RM_CHANNEL_SCHEDULE))
		call->hooked = hooked;
	else
		grtrace_tsg_emit(GRTRACE_TSG_SCHEDULE, record_of_own(&hooked));
}

void nv_hook_token(const void *before, const void *after)
{
	const struct token_context *context = after;
	struct nv_hooked hooked = about(context->tsg_id);
	struct nv_call *call = nv_call_current();

	hooked.channel_id = small(context->channel_id);
	hooked.token = context->token;
	/* The open driver has no GPU from before Turing. */
	hooked.runlist = RM_TOKEN_RUNLIST(context->token);
	if (call && call->kind == NV_CONTROL && call->what == RM_CHANNEL_GET_TOKEN)
		call->hooked = hooked;
	else
		grtrace_tsg_emit(GRTRACE_TSG_WORK_SUBMIT, record_of_own(&hooked));
}

/* One from before we attached, whose id no hook has told. Its end is written on the call's return. */
static void count_unhooked(struct nv_object *object, void *data)
{
	struct search *search = data;

	search->count += object->tsg.key && !object->tsg.hooked;
}

static void forget_match(struct nv_object *object, void *data)
{
	const struct nv_hooked *hooked = data;

	if (object->tsg.tsg_id == hooked->tsg_id)
		nv_object_remove(object);
}

/* Returns whether the hook is accounted for by what @call frees. */
static bool destroy_in_call(const struct nv_call *call, const struct nv_hooked *hooked)
{
	struct search search = { .hooked = hooked };

	/* If several fit, the call destroys each, and which goes first makes no difference. */
	nv_objects_freed_by(call, match_id, &search);
	if (search.found) {
		nv_tsg_emit_destroy(search.found, nv_tsg_cause(search.found, call), true);
		nv_object_remove(search.found);
		return true;
	}
	nv_objects_freed_by(call, count_unhooked, &search);
	return search.count;
}

void nv_hook_destroy(const void *before, const void *after)
{
	struct nv_hooked hooked = about(*(const u64 *)after);
	struct search search = { .hooked = &hooked };
	const struct nv_call *call = nv_call_current();
	struct nv_object unknown;

	/* The ioctl is failing, and undoes its work. It may not have got as far as an id. */
	if (makes_tsg(call) && (!call->hooked.seen || call->hooked.tsg_id == hooked.tsg_id))
		return;
	if (call && (call->kind == NV_FREE || call->kind == NV_CLOSE) &&
	    destroy_in_call(call, &hooked))
		return;
	nv_objects_nameless(match_id, &search);
	if (search.count == 1) {
		nv_tsg_emit_destroy(search.found,
				    search.found->tsg.cause ?: GRTRACE_TSG_CAUSE_DRIVER, true);
	} else {
		nv_tsg_blank(&unknown, 0, 0);
		nv_tsg_learn(&unknown, &hooked);
		nv_tsg_emit_destroy(&unknown, GRTRACE_TSG_CAUSE_UNKNOWN, true);
	}
	/* If several fit, a later hook must not be taken for the one that has gone already. */
	nv_objects_nameless(forget_match, &hooked);
}
