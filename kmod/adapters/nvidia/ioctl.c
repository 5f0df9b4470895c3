// SPDX-License-Identifier: GPL-2.0
/*
 * The resource manager's ioctls, as rm_ioctl() gets them: unwrapped, and copied into the kernel.
 *
 * What a request points to is still the caller's. It is read on return, when the driver has just
 * faulted it in, and never with a fault of our own. Such a value is only ever recorded or compared,
 * so one that the caller has changed since can falsify no more than its own TSG's fields.
 */
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "abi.h"
#include "nvidia.h"

/* Set while no probe is. */
static unsigned int release;

void nv_ioctl_init(const struct module *driver)
{
	if (!driver->version || sscanf(driver->version, "%u", &release) != 1 || release > RM_NEWEST)
		release = RM_NEWEST;
}

struct alloc_form {
	u32 first, last, size, status, flags;
};

#define AS_FORM(...) { __VA_ARGS__ },

static const struct alloc_form *alloc_form(u32 size)
{
	static const struct alloc_form forms[] = { RM_ALLOC_FORMS(AS_FORM) };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		if (forms[i].size == size && release >= forms[i].first && release <= forms[i].last)
			return &forms[i];
	}
	return NULL;
}

/* All ones if it cannot be read, which as a status is a failure and as flags hides the parameters. */
static u32 request_word(const struct nv_call *call, size_t offset)
{
	u32 word;

	return copy_from_kernel_nofault(&word, call->request + offset, sizeof(word)) ? ~0U : word;
}

#define REQUEST(call, type, member) request_word(call, offsetof(struct type, member))

static bool is_client(u32 class)
{
	return class == RM_CLASS_ROOT || class == RM_CLASS_ROOT_NON_PRIV ||
	       class == RM_CLASS_ROOT_CLIENT;
}

static bool enter_alloc(struct nv_call *call)
{
	const struct alloc_form *form = alloc_form(call->size);
	struct rm_alloc alloc;

	if (!form || copy_from_kernel_nofault(&alloc, call->request, sizeof(alloc)))
		return false;
	call->kind = NV_ALLOC;
	call->client = alloc.client;
	call->parent = alloc.parent;
	call->what = alloc.class;
	call->params = u64_to_user_ptr(alloc.params);
	/* The class decides their size; callers may leave it out. */
	if (!form->flags || !(request_word(call, form->flags) & RM_ALLOC_SERIALIZED))
		call->params_size = U32_MAX;
	return is_client(alloc.class) || alloc.class == RM_CLASS_DEVICE ||
	       alloc.class == RM_CLASS_TSG || alloc.class == RM_CLASS_CONTEXT_SHARE ||
	       RM_CLASS_IS_CHANNEL(alloc.class);
}

static bool is_for_tsg(u32 command)
{
	return command >= RM_TSG_SCHEDULE && command <= RM_TSG_GET_INTERLEAVE;
}

static bool is_for_channel(u32 command)
{
	return command == RM_CHANNEL_SCHEDULE || command == RM_CHANNEL_BIND ||
	       command == RM_CHANNEL_SET_INTERLEAVE || command == RM_CHANNEL_GET_INTERLEAVE ||
	       command == RM_CHANNEL_GET_TOKEN;
}

static bool enter_control(struct nv_call *call)
{
	struct rm_control control;

	if (call->size != sizeof(control) ||
	    copy_from_kernel_nofault(&control, call->request, sizeof(control)))
		return false;
	call->kind = NV_CONTROL;
	call->client = control.client;
	call->handle = control.handle;
	call->what = control.command;
	call->params = u64_to_user_ptr(control.params);
	if (!(control.flags & RM_CONTROL_SERIALIZED))
		call->params_size = control.params_size;
	return is_for_tsg(control.command) || is_for_channel(control.command);
}

bool nv_ioctl_enter(struct nv_call *call, u32 number)
{
	if (number == RM_ALLOC)
		return enter_alloc(call);
	if (number == RM_CONTROL)
		return enter_control(call);
	if (number != RM_FREE || call->size != sizeof(struct rm_free))
		return false;
	call->kind = NV_FREE;
	call->client = REQUEST(call, rm_free, client);
	call->handle = REQUEST(call, rm_free, handle);
	return true;
}

static bool read_params(const struct nv_call *call, void *to, size_t size)
{
	return call->params && call->params_size >= size &&
	       !copy_from_user_nofault(to, call->params, size);
}

/* The first parameter, of @size bytes; x86 is little-endian. Unknown if it is above @max. */
static s64 first_param(const struct nv_call *call, size_t size, u64 max)
{
	u64 value = 0;

	return read_params(call, &value, size) && value <= max ? value : GRTRACE_UNKNOWN;
}

/* 0 leaves the choice to the driver. */
static s32 engine_type(s64 type)
{
	return type > 0 && type <= S32_MAX ? type : GRTRACE_UNKNOWN;
}

static void emit_init(const struct nv_object *object, const struct nv_call *call, u32 status)
{
	struct grtrace_tsg_record *record = nv_tsg_record(object, &call->hooked);

	record->status = min_t(u32, status, S32_MAX);
	record->duration_ns = max_t(s64, record->time_ns - call->start_ns, 0);
	grtrace_tsg_emit(GRTRACE_TSG_INIT, record);
}

static void describe_tsg(struct nv_object *object, const struct nv_call *call)
{
	struct rm_tsg_params params;

	nv_tsg_begin(object, GRTRACE_TSG_BY_PROGRAM);
	object->tsg.channels = 0;
	if (read_params(call, &params, sizeof(params))) {
		object->vaspace = params.vaspace;
		object->tsg.engine_type = engine_type(params.engine_type);
	}
}

/* For a channel or a context share. The driver puts a channel of a device into a TSG of its own. */
static void describe_member(struct nv_object *object, const struct nv_call *call,
			    struct nv_object *parent, bool tracked)
{
	bool is_channel = RM_CLASS_IS_CHANNEL(call->what);

	if (parent && parent->tsg.key) {
		object->device = parent->parent;
		object->vaspace = parent->vaspace;
		/* We would not know that its free takes channels away. */
		if (!tracked)
			parent->tsg.channels = GRTRACE_UNKNOWN;
		else if (is_channel && parent->tsg.channels != GRTRACE_UNKNOWN)
			parent->tsg.channels++;
	} else if (is_channel &&
		   (call->hooked.seen || (parent && parent->class == RM_CLASS_DEVICE))) {
		nv_tsg_begin(object, GRTRACE_TSG_BY_CHANNEL);
		object->tsg.channels = 1;
	}
}

static void leave_alloc(struct nv_call *call)
{
	u32 status = request_word(call, alloc_form(call->size)->status);
	/* The driver chooses it if the caller did not. */
	u32 handle = REQUEST(call, rm_alloc, handle);
	u32 client = is_client(call->what) ? handle : call->client;
	struct nv_object *object = NULL, *parent, untracked;

	if (status && call->what != RM_CLASS_TSG)
		return;
	if (!status && client && handle) {
		nv_free_stale(client, handle);
		object = nv_object_add(client, handle, call->file);
	}
	/* A TSG that was refused, or that finds no room, is still written. */
	if (!object) {
		object = &untracked;
		nv_tsg_blank(object, client, handle);
	}
	if (is_client(call->what))
		return;
	parent = nv_object_find(client, call->parent);
	object->class = call->what;
	object->parent = call->parent;
	if (parent)
		object->gpu = parent->gpu;
	if (call->what == RM_CLASS_DEVICE)
		object->gpu = first_param(call, sizeof(struct rm_device_params), S32_MAX);
	else if (call->what == RM_CLASS_TSG)
		describe_tsg(object, call);
	else
		describe_member(object, call, parent, object != &untracked);
	if (!object->tsg.key)
		return;
	nv_tsg_learn(object, &call->hooked);
	emit_init(object, call, status);
}

/* The TSG that a control is about, or NULL. That the driver accepted one shows what its object is. */
static struct nv_object *tsg_of(const struct nv_call *call, bool accepted)
{
	struct nv_object *object = nv_object_find(call->client, call->handle);

	if (object && object->tsg.key)
		return object;
	if (!is_for_tsg(call->what)) {
		object = object ? nv_object_find(call->client, object->parent) : NULL;
		return object && object->tsg.key ? object : NULL;
	}
	if (!accepted || !call->client)
		return NULL;
	if (object)
		nv_object_remove(object);
	object = nv_object_add(call->client, call->handle, call->file);
	if (object)
		nv_tsg_begin(object, GRTRACE_TSG_BY_UNKNOWN);
	return object;
}

static void emit_token(struct nv_object *object, const struct nv_call *call)
{
	const struct nv_object *channel = nv_object_find(call->client, call->handle);
	s64 token = call->hooked.seen ? call->hooked.token : first_param(call, 4, U32_MAX);
	struct grtrace_tsg_record *record;

	/* Before Turing those bits are 0, whatever the runlist. */
	if (token != GRTRACE_UNKNOWN &&
	    (RM_TOKEN_RUNLIST(token) || (channel && channel->class >= RM_CLASS_TURING_CHANNEL)))
		object->tsg.runlist = RM_TOKEN_RUNLIST(token);
	record = nv_tsg_record(object, &call->hooked);
	record->channel = call->handle;
	record->token = token;
	if (!call->hooked.seen && token != GRTRACE_UNKNOWN)
		record->channel_id = RM_TOKEN_CHANNEL_ID(token);
	grtrace_tsg_emit(GRTRACE_TSG_WORK_SUBMIT, record);
}

static void emit_schedule(struct nv_object *object, const struct nv_call *call,
			  enum grtrace_tsg_op op, u32 status)
{
	struct grtrace_tsg_record *record = nv_tsg_record(object, &call->hooked);

	record->op = op;
	record->status = min_t(u32, status, S32_MAX);
	grtrace_tsg_emit(GRTRACE_TSG_SCHEDULE, record);
}

static enum grtrace_tsg_op schedule_op(const struct nv_call *call)
{
	s64 enable = first_param(call, 1, U8_MAX);

	if (enable == GRTRACE_UNKNOWN)
		return GRTRACE_TSG_OP_UNKNOWN;
	return enable ? GRTRACE_TSG_OP_ENABLE : GRTRACE_TSG_OP_DISABLE;
}

/* Returns whether anything changed. A value that was set and cannot be read is unknown. */
static bool update(struct nv_tsg *tsg, const struct nv_call *call)
{
	const struct nv_tsg old = *tsg;

	switch (call->what) {
	case RM_TSG_BIND:
	case RM_CHANNEL_BIND:
		tsg->engine_type = engine_type(first_param(call, 4, S32_MAX));
		/* The runlist follows the engine. */
		if (old.engine_type != GRTRACE_UNKNOWN && old.engine_type != tsg->engine_type)
			tsg->runlist = GRTRACE_UNKNOWN;
		return tsg->engine_type != old.engine_type;
	case RM_TSG_SET_TIMESLICE:
	case RM_TSG_GET_TIMESLICE:
		tsg->timeslice_us = first_param(call, 8, S64_MAX);
		return tsg->timeslice_us != old.timeslice_us;
	case RM_TSG_SET_INTERLEAVE:
	case RM_TSG_GET_INTERLEAVE:
	case RM_CHANNEL_SET_INTERLEAVE:
	case RM_CHANNEL_GET_INTERLEAVE:
		tsg->interleave = first_param(call, 4, S32_MAX);
		return tsg->interleave != old.interleave;
	default:
		/* A hook's id is what its end will be known by, so the caller may not change it. */
		if (!tsg->hooked)
			tsg->tsg_id = first_param(call, 4, S32_MAX);
		return tsg->tsg_id != old.tsg_id;
	}
}

/* Anyone can name another's handles. That the driver refuses them is no event of that TSG. */
static bool is_callers(const struct nv_object *object, const struct nv_call *call)
{
	return object && (object->file == call->file || object->tsg.pid == current->tgid);
}

static void leave_control(struct nv_call *call)
{
	u32 status = REQUEST(call, rm_control, status);
	bool accepted = !status || call->hooked.seen;
	struct nv_object *object = tsg_of(call, accepted), untracked;

	if (!accepted && !is_callers(object, call))
		return;
	if (!object) {
		object = &untracked;
		nv_tsg_blank(object, call->client, is_for_tsg(call->what) ? call->handle : 0);
	}
	nv_tsg_learn(object, &call->hooked);
	if (call->what == RM_TSG_SCHEDULE || call->what == RM_CHANNEL_SCHEDULE) {
		object->tsg.scheduled |= !status;
		emit_schedule(object, call, schedule_op(call), status);
	} else if (call->what == RM_TSG_PREEMPT) {
		emit_schedule(object, call, GRTRACE_TSG_OP_PREEMPT, status);
	} else if (status) {
		return;
	} else if (call->what == RM_CHANNEL_GET_TOKEN) {
		emit_token(object, call);
	} else if (update(&object->tsg, call) && object->tsg.scheduled) {
		emit_schedule(object, call, GRTRACE_TSG_OP_UPDATE, status);
	}
}

/* Under nv_lock, and only if rm_ioctl() succeeded: otherwise the status is the caller's own. */
void nv_ioctl_leave(struct nv_call *call)
{
	if (call->kind == NV_ALLOC)
		leave_alloc(call);
	else if (call->kind == NV_CONTROL)
		leave_control(call);
	else if (!REQUEST(call, rm_free, status))
		nv_free(call);
}
