/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the members of drivers' private structures in BTF. */
#ifndef GRTRACE_SETUP_KERNEL_BTF_H
#define GRTRACE_SETUP_KERNEL_BTF_H

#include <stdbool.h>
#include <stddef.h>

#include "grtrace_kfd_offsets.h"

#define GRTRACE_AS_MEMBER(name, path, size) GRTRACE_MEMBER_##name,

enum grtrace_member { GRTRACE_KFD_OFFSETS(GRTRACE_AS_MEMBER) GRTRACE_NR_MEMBERS };

struct grtrace_member_info {
	const char *name;
	const char *path;
	int size;
};

extern const struct grtrace_member_info grtrace_members[GRTRACE_NR_MEMBERS];

/* In bytes; negative for a member that was not found, or has another size. */
struct grtrace_offsets {
	int of[GRTRACE_NR_MEMBERS];
	int task_tgid;
};

/*
 * @path is BTF by itself, or a module with a .BTF section. It may be split from the running
 * kernel's. It is an error if it does not describe KFD at all.
 */
int grtrace_btf_resolve(struct grtrace_offsets *offsets, const char *path);

/* As a struct grtrace_member in grtrace_layout.h; @found is negative for none. */
struct grtrace_btf_query {
	const char *path;
	int size;
	int found;
};

/* @path is as above. It is an error only if it cannot be read. */
int grtrace_btf_find(const char *path, struct grtrace_btf_query *queries, size_t count);

#endif
