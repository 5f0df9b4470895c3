// SPDX-License-Identifier: GPL-2.0
/*
 * Offsets into the driver's structures, from user space. They hold for one load of the driver.
 * Whatever they are, they are used only for reads that cannot fault.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "kfd.h"

#define MAX_OFFSET (16 << 20)

#define AS_NAME(name, path, size) #name,
#define AS_SIZE(name, path, size) size,

static const char *const names[] = { GRTRACE_KFD_OFFSETS(AS_NAME) };
static const u8 sizes[] = { GRTRACE_KFD_OFFSETS(AS_SIZE) };

static enum { NONE, SET, REJECTED } state;
static unsigned int load = 1;
/* Negative for a member that BTF did not have. */
static int offsets[KFD_NR_MEMBERS];

void kfd_offsets_forget(void)
{
	raw_spin_lock_irq(&kfd_lock);
	state = NONE;
	load++;
	raw_spin_unlock_irq(&kfd_lock);
}

/* For when they gave something that is known to be wrong. */
void kfd_offsets_reject(void)
{
	if (state == SET)
		state = REJECTED;
}

const void *kfd_member(const void *object, enum kfd_member member)
{
	return object && state == SET && offsets[member] >= 0 ?
		       (const u8 *)object + offsets[member] :
		       NULL;
}

bool kfd_read(const void *object, enum kfd_member member, u64 *value)
{
	*value = 0;
	return kfd_peek(value, kfd_member(object, member), sizes[member]);
}

const void *kfd_follow(const void *object, enum kfd_member member)
{
	u64 value;

	return kfd_read(object, member, &value) && kfd_is_pointer(value) ? (const void *)value :
									   NULL;
}

int kfd_read_node_id(const void *node)
{
	u64 id;

	return kfd_read(node, KFD_node_id, &id) && id && id <= KFD_MAX_GPU_ID ? id :
										GRTRACE_UNKNOWN;
}

/* @node is the member of @object that points to its GPU. */
int kfd_read_gpu_id(const void *object, enum kfd_member node)
{
	return kfd_read_node_id(kfd_follow(object, node));
}

static int parse(char *text, int *found, unsigned int *for_load)
{
	char *word;

	while ((word = strsep(&text, " \n"))) {
		const char *name = strsep(&word, "=");
		unsigned int value;
		int member;

		if (!*name && !word)
			continue;
		if (!word || kstrtouint(word, 10, &value))
			return -EINVAL;
		member = match_string(names, KFD_NR_MEMBERS, name);
		if (member >= 0 && value > MAX_OFFSET)
			return -ERANGE;
		/* Other names are those of another release. */
		if (member >= 0)
			found[member] = value;
		else if (!strcmp(name, "load"))
			*for_load = value;
	}
	return 0;
}

static int offsets_set(const char *text, const struct kernel_param *kp)
{
	char *copy = kstrdup(text, GFP_KERNEL);
	int found[KFD_NR_MEMBERS], err;
	unsigned int for_load = 0;

	if (!copy)
		return -ENOMEM;
	memset(found, 0xff, sizeof(found));
	err = parse(copy, found, &for_load);
	kfree(copy);
	if (err)
		return err;
	raw_spin_lock_irq(&kfd_lock);
	if (for_load == load) {
		memcpy(offsets, found, sizeof(offsets));
		state = SET;
	} else {
		err = -ESTALE;
	}
	raw_spin_unlock_irq(&kfd_lock);
	return err;
}

static int offsets_get(char *buf, const struct kernel_param *kp)
{
	static const char *const states[] = { "none", "set", "rejected" };
	int len, member;

	raw_spin_lock_irq(&kfd_lock);
	len = scnprintf(buf, PAGE_SIZE, "%s load=%u", states[state], load);
	for (member = 0; state == SET && member < KFD_NR_MEMBERS; member++) {
		if (offsets[member] >= 0)
			len += scnprintf(buf + len, PAGE_SIZE - len, " %s=%d", names[member],
					 offsets[member]);
	}
	raw_spin_unlock_irq(&kfd_lock);
	return len + scnprintf(buf + len, PAGE_SIZE - len, "\n");
}

static const struct kernel_param_ops offsets_ops = { .set = offsets_set, .get = offsets_get };
module_param_cb(offsets, &offsets_ops, NULL, 0644);
MODULE_PARM_DESC(offsets, "offsets in amdgpu's structures, which 'grtrace offsets' writes");
