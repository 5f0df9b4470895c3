// SPDX-License-Identifier: GPL-2.0
/* The table of the driver's objects. A client's share a bucket, so a free looks only there. */
#define pr_fmt(fmt) "grtrace_nvidia: " fmt

#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "nvidia.h"

#define BUCKET_BITS 8
#define MIN_OBJECTS 16
/* A close walks them all, with preemption off. */
#define MAX_OBJECTS 65536

static unsigned int max_objects = 8192;
module_param(max_objects, uint, 0444);
MODULE_PARM_DESC(max_objects, "room for clients, devices, TSGs and channels, 16 to 65536");

static struct nv_object *pool;
static DEFINE_HASHTABLE(named, BUCKET_BITS);
static HLIST_HEAD(nameless);
static HLIST_HEAD(unused);

int nv_objects_init(void)
{
	unsigned int i;

	if (max_objects < MIN_OBJECTS || max_objects > MAX_OBJECTS) {
		pr_err("max_objects must be from %d to %d\n", MIN_OBJECTS, MAX_OBJECTS);
		return -EINVAL;
	}
	pool = kvcalloc(max_objects, sizeof(*pool), GFP_KERNEL);
	if (!pool)
		return -ENOMEM;
	for (i = 0; i < max_objects; i++)
		hlist_add_head(&pool[i].node, &unused);
	return 0;
}

void nv_objects_exit(void)
{
	kvfree(pool);
}

struct nv_object *nv_object_find(u32 client, u32 handle)
{
	struct nv_object *object;

	hash_for_each_possible(named, object, node, client) {
		if (object->client == client && object->handle == handle)
			return object;
	}
	return NULL;
}

struct nv_object *nv_object_add(u32 client, u32 handle, const void *file)
{
	struct nv_object *object = hlist_entry_safe(unused.first, struct nv_object, node);
	const struct nv_object *root = nv_object_find(client, client);

	if (!object) {
		nv_overflow();
		return NULL;
	}
	hlist_del(&object->node);
	nv_tsg_blank(object, client, handle);
	/* A client goes with the file that it was made on, whichever is used for it later. */
	object->file = root ? root->file : file;
	object->added_ns = grtrace_now_ns();
	if (client)
		hash_add(named, &object->node, client);
	else
		hlist_add_head(&object->node, &nameless);
	return object;
}

void nv_object_remove(struct nv_object *object)
{
	hlist_del(&object->node);
	hlist_add_head(&object->node, &unused);
}

void nv_object_unname(struct nv_object *object)
{
	hlist_del(&object->node);
	hlist_add_head(&object->node, &nameless);
}

/*
 * Return handlers run after the driver has dropped its own lock. So another thread may have taken
 * the same handle again, and told us, before we hear of the free: an object that is younger than
 * the call is not the one that it freed. No ioctl can be running on a file that is being closed.
 */
static bool frees(const struct nv_call *call, const struct nv_object *object)
{
	u32 handle = call->handle;

	if (call->kind == NV_CLOSE)
		return object->file == call->file;
	return handle && object->client == call->client && object->added_ns <= call->start_ns &&
	       (handle == object->handle || handle == object->client || handle == object->parent ||
		handle == object->device || handle == object->vaspace);
}

void nv_objects_freed_by(const struct nv_call *call, void (*fn)(struct nv_object *, void *),
			 void *data)
{
	struct nv_object *object;
	struct hlist_node *next;
	unsigned int bucket;

	if (call->kind == NV_CLOSE) {
		hash_for_each_safe(named, bucket, next, object, node) {
			if (frees(call, object))
				fn(object, data);
		}
		return;
	}
	hash_for_each_possible_safe(named, object, next, node, call->client) {
		if (frees(call, object))
			fn(object, data);
	}
}

void nv_objects_nameless(void (*fn)(struct nv_object *, void *), void *data)
{
	struct nv_object *object;
	struct hlist_node *next;

	hlist_for_each_entry_safe(object, next, &nameless, node)
		fn(object, data);
}

void nv_objects_clear(void)
{
	struct nv_object *object;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(named, bucket, next, object, node)
		nv_object_remove(object);
	hlist_for_each_entry_safe(object, next, &nameless, node)
		nv_object_remove(object);
}
