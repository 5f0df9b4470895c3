/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for NVIDIA's driver: /dev/nvidiactl, and a resource manager behind the same two entry
 * points. It shares no definition with grtrace. Its TSG ids count from 0 on each runlist of each
 * GPU, and an engine's runlist is three times its type. For grtrace-nv-replay it answers as a real
 * driver once did: see nv_answer.h.
 *
 * The file that includes this defines the hook_*() functions.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "nv_answer.h"

/* As in the real core there is no fentry call, so a kprobe is a breakpoint. */
#define CORE __attribute__((noipa)) notrace

enum { BUSY = 0x03, BAD_ADDRESS = 0x1e, BAD_ARGUMENT = 0x1f, BAD_CLIENT = 0x23, NO_OBJECT = 0x57 };

struct group {
	struct list_head node;
	u32 gpu, id, engine, channels, interleave, users;
	u64 timeslice;
};

struct object {
	struct list_head node;
	void *file;
	u32 client, parent, handle, class, vaspace, gpu, channel_id;
	struct group *group;
	bool owns_group;
};

static void hook_init(struct group *group);
static bool hook_bind(struct group *group);
static void hook_token(struct group *group, u32 channel_id, u32 token);
static void hook_destroy(struct group *group);

static DEFINE_MUTEX(lock);
static LIST_HEAD(objects);
static LIST_HEAD(groups);
static u32 last_handle = 0xc1d00000, last_channel_id;

/* That thread stops before it leaves rm_ioctl(), with its work done, until this changes. */
static int hold, held;
module_param(hold, int, 0644);
module_param(held, int, 0444);

static u32 runlist_of(const struct group *group)
{
	return group->engine * 3;
}

static bool id_is_taken(const struct group *group)
{
	struct group *other;

	list_for_each_entry(other, &groups, node) {
		if (other->gpu == group->gpu && other->engine == group->engine &&
		    other->id == group->id)
			return true;
	}
	return false;
}

static struct group *make_group(u32 gpu, u32 engine)
{
	struct group *group = kmalloc(sizeof(*group), GFP_KERNEL | __GFP_NOFAIL);

	*group = (struct group){
		.gpu = gpu, .engine = engine, .interleave = 1, .timeslice = 2048, .users = 1
	};
	while (id_is_taken(group))
		group->id++;
	list_add_tail(&group->node, &groups);
	hook_init(group);
	return group;
}

static void put_group(struct group *group)
{
	if (--group->users)
		return;
	hook_destroy(group);
	list_del(&group->node);
	kfree(group);
}

static struct object *find(u32 client, u32 handle)
{
	struct object *object;

	list_for_each_entry(object, &objects, node) {
		if (object->client == client && object->handle == handle)
			return object;
	}
	return NULL;
}

static void free_object(struct object *object)
{
	struct object *child;

again:
	list_for_each_entry(child, &objects, node) {
		if (child != object && child->client == object->client &&
		    (child->parent == object->handle || child->vaspace == object->handle)) {
			free_object(child);
			goto again;
		}
	}
	if (object->channel_id)
		object->group->channels--;
	if (object->owns_group)
		put_group(object->group);
	list_del(&object->node);
	kfree(object);
}

static u32 construct(struct object *new, const struct object *parent, u32 __user *params)
{
	u32 words[4];

	if (new->class == 0x80)
		return get_user(new->gpu, params) ? BAD_ADDRESS : 0;
	if (new->class == 0xa06c) {
		if (copy_from_user(words, params, sizeof(words)))
			return BAD_ADDRESS;
		new->vaspace = words[2];
		new->group = make_group(new->gpu, words[3]);
		new->owns_group = true;
		if (words[3] < 0x22)
			return 0;
		put_group(new->group);
		return BAD_ARGUMENT;
	}
	if ((new->class & 0xff) == 0x6f) {
		new->owns_group = !parent->group;
		new->group = parent->group ?: make_group(new->gpu, 1);
		new->group->channels++;
		new->channel_id = ++last_channel_id;
	}
	return 0;
}

static bool may_hold(const struct object *parent, u32 class)
{
	if (class == 0x80)
		return parent->class == 0x41;
	/* A TSG holds channels and context shares. */
	return parent->class == 0x80 ||
	       (parent->class == 0xa06c && ((class & 0xff) == 0x6f || class == 0x9067));
}

static u32 alloc(void *file, u32 *request)
{
	struct object new = { .file = file, .client = request[0], .parent = request[1] }, *copy;
	const struct object *parent = find(new.client, new.parent);
	u32 status;

	new.class = request[3];
	new.handle = request[2] ?: ++last_handle;
	if (new.class == 0x41)
		new.client = new.handle;
	else if (!parent)
		return NO_OBJECT;
	else if (!may_hold(parent, new.class))
		return BAD_ARGUMENT;
	else
		new.gpu = parent->gpu;
	if (find(new.client, new.handle))
		return BAD_ARGUMENT;
	status = construct(&new, parent, u64_to_user_ptr(*(u64 *)&request[4]));
	if (status)
		return status;
	copy = kmalloc(sizeof(*copy), GFP_KERNEL | __GFP_NOFAIL);
	*copy = new;
	list_add_tail(&copy->node, &objects);
	request[2] = new.handle;
	return 0;
}

static u32 control(const struct object *object, u32 command, u64 *value)
{
	struct group *group = object->group;

	if (!group || (command >> 16 == 0xa06c) != (object->class == 0xa06c))
		return BAD_ARGUMENT;
	switch (command) {
	case 0xa06c0101:
	case 0xa06f0103:
		return hook_bind(group) ? 0 : BUSY;
	case 0xa06c0102:
	case 0xa06f0104:
		group->engine = *value;
		return 0;
	case 0xa06c0103:
		group->timeslice = *value ?: group->timeslice;
		return *value ? 0 : BAD_ARGUMENT;
	case 0xa06c0104:
		*value = group->timeslice;
		return 0;
	case 0xa06c0105:
		return 0;
	case 0xa06c0106:
		*value = group->id;
		return 0;
	case 0xa06c0107:
	case 0xa06f0109:
		group->interleave = *value;
		return 0;
	case 0xc36f0108:
		*value = object->channel_id |
			 (object->class < 0xc46f ? 0 : runlist_of(group) << 16);
		hook_token(group, object->channel_id, *value);
		return 0;
	default:
		return BAD_ARGUMENT;
	}
}

/* More lenient than the real one, which refuses parameters of the wrong size. */
static u32 control_with_params(void *file, const u32 *request)
{
	const struct object *object = find(request[0], request[1]);
	void __user *params = u64_to_user_ptr(*(u64 *)&request[4]);
	u32 size = min(request[6], 8U), status;
	u64 value = 0;

	if (!object)
		return NO_OBJECT;
	if (object->file != file)
		return BAD_CLIENT;
	if (copy_from_user(&value, params, size))
		return BAD_ADDRESS;
	status = control(object, request[2], &value);
	return copy_to_user(params, &value, size) ? BAD_ADDRESS : status;
}

u32 rm_ioctl(void *stack, void *device, void *file, u32 number, void *data, u32 size);
void rm_cleanup_file_private(void *stack, void *device, void *file);

CORE u32 rm_ioctl(void *stack, void *device, void *file, u32 number, void *data, u32 size)
{
	bool old = strcmp(THIS_MODULE->version, "535") < 0;
	bool older = strcmp(THIS_MODULE->version, "525") < 0;
	struct answer *answer = take_answer(file);
	u32 *request = data, result = 0;

	if (answer)
		return give_answer(answer, data, size) ? 0 : BAD_ARGUMENT;
	mutex_lock(&lock);
	if (number == 0x2b && size == 32) {
		request[old ? 6 : 7] = alloc(file, request);
	} else if (number == 0x2b && size == (old ? 40 : 48)) {
		request[older ? 8 : old ? 9 : 10] = alloc(file, request);
	} else if (number == 0x2a && size == 32) {
		request[7] = control_with_params(file, request);
	} else if (number == 0x29 && size == 16) {
		struct object *object = find(request[0], request[2]);

		request[3] = object ? 0 : NO_OBJECT;
		if (object)
			free_object(object);
	} else {
		result = BAD_ARGUMENT;
	}
	mutex_unlock(&lock);
	while (READ_ONCE(hold) == current->pid) {
		WRITE_ONCE(held, current->pid);
		msleep(20);
	}
	return result;
}

CORE void rm_cleanup_file_private(void *stack, void *device, void *file)
{
	struct object *object;

	mutex_lock(&lock);
again:
	list_for_each_entry(object, &objects, node) {
		if (object->file == file && object->handle == object->client) {
			free_object(object);
			goto again;
		}
	}
	mutex_unlock(&lock);
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct {
		u32 number, size;
		u64 pointer;
	} call = { _IOC_NR(command), _IOC_SIZE(command), argument };
	void *copy;
	long err;

	if (command == SET_ANSWER)
		return set_answer(file, (void __user *)argument);
	if (call.number == 211 && copy_from_user(&call, (void __user *)argument, sizeof(call)))
		return -EFAULT;
	copy = memdup_user(u64_to_user_ptr(call.pointer), min(call.size, 16384U));
	if (IS_ERR(copy))
		return PTR_ERR(copy);
	err = rm_ioctl(NULL, NULL, file, call.number, copy, call.size) ? -EINVAL : 0;
	if (copy_to_user(u64_to_user_ptr(call.pointer), copy, min(call.size, 16384U)))
		err = -EFAULT;
	kfree(copy);
	return err;
}

static int on_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

static int on_release(struct inode *inode, struct file *file)
{
	kfree(take_answer(file));
	rm_cleanup_file_private(NULL, NULL, file);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = on_ioctl,
	.open = on_open,
	.release = on_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "nvidiactl",
	.fops = &operations,
	.mode = 0666,
};
module_misc_device(device);

MODULE_DESCRIPTION("A stand-in for NVIDIA's driver, for testing grtrace");
MODULE_VERSION("580.0.test");
