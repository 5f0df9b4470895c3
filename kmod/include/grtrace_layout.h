/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For an adapter that must read its driver's private structures. It lists the members by name, and
 * user space finds them in the driver's BTF each time that the driver is loaded. Nothing here
 * faults, whatever the offsets or the pointers are, and all but registration works inside hooks.
 */
#ifndef GRTRACE_LAYOUT_H
#define GRTRACE_LAYOUT_H

#include <linux/uaccess.h>

#include "grtrace.h"

struct device;

/*
 * Names a tracepoint that is in no installed header. A kernel with CFI stops at a probe whose
 * prototype differs in the least, so there this gives a name that is never found, and says why.
 */
#if IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI)
#define GRTRACE_PRIVATE(name) name " in a kernel with CFI"
#else
#define GRTRACE_PRIVATE(name) name
#endif

/**
 * struct grtrace_member - something to be found in BTF
 * @path: "structure.member.member" for an offset, or "function(parameter)" for a position
 * @size: the size that a member must have, or 0 for any
 * @optional: the layout is of use without it
 */
struct grtrace_member {
	const char *path;
	unsigned int size;
	bool optional;

	/* private: the core's */
	int found;
};

/**
 * struct grtrace_layout - what one adapter reads of its driver
 * @adapter: registered along with this
 * @members: the functions below take an index into them
 * @nr_members: their number
 */
struct grtrace_layout {
	struct grtrace_adapter *adapter;
	struct grtrace_member *members;
	unsigned int nr_members;

	/* private: the core's */
	struct list_head node;
	unsigned int load;
	int state;
};

/* Instead of grtrace_adapter_register(). If the driver is loaded, it waits for user space. */
void grtrace_layout_register(struct grtrace_layout *layout);
void grtrace_layout_unregister(struct grtrace_layout *layout);
/* For an adapter's decline(): a reason, once it is clear that a needed member will not be found. */
const char *grtrace_layout_lacking(const struct grtrace_layout *layout);
/* Whether user space has answered, and a needed member was not among its offsets. */
bool grtrace_layout_incomplete(const struct grtrace_layout *layout);

/* The offset or position. Negative if it is not known, as all are while a needed one is not. */
static inline int grtrace_layout_find(const struct grtrace_layout *layout, unsigned int member)
{
	return READ_ONCE(layout->members[member].found);
}

/* These two give NULL if they cannot tell, and take it too, so calls can be chained. */
static inline const void *grtrace_layout_at(const struct grtrace_layout *layout, const void *object,
					    unsigned int member)
{
	int offset = grtrace_layout_find(layout, member);

	return object && offset >= 0 ? (const u8 *)object + offset : NULL;
}

/* Fills in the variable @to, and says whether it could. */
#define grtrace_peek(to, from) (!copy_from_kernel_nofault(&(to), from, sizeof(to)))
#define grtrace_layout_read(layout, object, member, to) \
	grtrace_peek(to, grtrace_layout_at(layout, object, member))

static inline const void *grtrace_layout_follow(const struct grtrace_layout *layout,
						const void *object, unsigned int member)
{
	const void *pointer;

	return grtrace_layout_read(layout, object, member, pointer) ? pointer : NULL;
}

/* Both leave the text empty unless it is one word of printable characters that fits. */
void grtrace_peek_name(char *to, size_t size, const char *from);
void grtrace_peek_device(char to[GRTRACE_DEVICE_LEN], const struct device *dev);

#endif
