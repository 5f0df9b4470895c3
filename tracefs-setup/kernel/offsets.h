/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the KFD adapter its offsets into amdgpu's structures. */
#ifndef GRTRACE_SETUP_KERNEL_OFFSETS_H
#define GRTRACE_SETUP_KERNEL_OFFSETS_H

#include "tracefs-setup/kernel/btf.h"

#define GRTRACE_OFFSETS_COST \
	"KCQ events do not name their rings, and events of queues that were made before tracing began lack their ids"
#define GRTRACE_OFFSETS_REMEDY "give amdgpu's BTF with --btf FILE (see grtrace-offsets(1))"

enum grtrace_offsets_state {
	GRTRACE_OFFSETS_NONE,
	GRTRACE_OFFSETS_SET,
	/* They gave values that the module knew to be wrong. */
	GRTRACE_OFFSETS_REJECTED,
	GRTRACE_OFFSETS_NO_ADAPTER,
};

/* If they are set and @missing is not NULL, it gets the path of a member that lacks one, or NULL. */
enum grtrace_offsets_state grtrace_offsets_state(const char **missing);
/* From @btf, or with NULL from the driver's own. */
int grtrace_offsets_supply(const char *btf);
/* For a capture: supplies them if they are given, or can be had. Only the former can fail. */
int grtrace_offsets_prepare(const char *btf, bool warn_of_none);
void grtrace_offsets_warn_if_rejected(void);

#endif
