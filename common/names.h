/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the numbers in events. */
#ifndef GRTRACE_COMMON_NAMES_H
#define GRTRACE_COMMON_NAMES_H

#include "common/units.h"
#include "grtrace_kfd.h"
#include "grtrace_tsg.h"

#include <stdbool.h>
#include <string.h>

/* Indexed by value, and ended by NULL. */
extern const char *const grtrace_level_names[];
extern const char *const grtrace_engine_names[];
extern const char *const grtrace_origin_names[];
extern const char *const grtrace_waiter_names[];
extern const char *const grtrace_error_names[];
extern const char *const grtrace_kfd_type_names[];
extern const char *const grtrace_kfd_trigger_names[];
extern const char *const grtrace_kfd_cause_names[];
extern const char *const grtrace_kfd_op_names[];
extern const char *const grtrace_kfd_gen_names[];
extern const char *const grtrace_tsg_maker_names[];
extern const char *const grtrace_tsg_route_names[];
extern const char *const grtrace_tsg_op_names[];
extern const char *const grtrace_tsg_cause_names[];
extern const char *const grtrace_tsg_interleave_names[];

/* "unknown" for a value from a later release. */
const char *grtrace_name_of(const char *const *names, int64_t value);
/* Returns -1 if there is no such name. */
int grtrace_value_of(const char *const *names, const char *name);

/* "ok", an errno's name, or the number. */
struct grtrace_label grtrace_status_label(int64_t status);

static inline bool grtrace_starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

#endif
