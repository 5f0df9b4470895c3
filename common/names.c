// SPDX-License-Identifier: GPL-2.0
#include "common/names.h"

#include <stdio.h>
#include <string.h>

#define MAX_ERRNO 4095

const char *const grtrace_level_names[] = { GRTRACE_LEVELS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_engine_names[] = { GRTRACE_ENGINES(GRTRACE_AS_NAME) NULL };
const char *const grtrace_origin_names[] = { GRTRACE_ORIGINS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_waiter_names[] = { GRTRACE_WAITERS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_error_names[] = { GRTRACE_ERRORS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_kfd_type_names[] = { GRTRACE_KFD_TYPES(GRTRACE_AS_NAME) NULL };
const char *const grtrace_kfd_trigger_names[] = { GRTRACE_KFD_TRIGGERS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_kfd_cause_names[] = { GRTRACE_KFD_CAUSES(GRTRACE_AS_NAME) NULL };
const char *const grtrace_kfd_op_names[] = { GRTRACE_KFD_OPS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_kfd_gen_names[] = { GRTRACE_KFD_GENS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_tsg_maker_names[] = { GRTRACE_TSG_MAKERS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_tsg_route_names[] = { GRTRACE_TSG_ROUTES(GRTRACE_AS_NAME) NULL };
const char *const grtrace_tsg_op_names[] = { GRTRACE_TSG_OPS(GRTRACE_AS_NAME) NULL };
const char *const grtrace_tsg_cause_names[] = { GRTRACE_TSG_CAUSES(GRTRACE_AS_NAME) NULL };
const char *const grtrace_tsg_interleave_names[] = { GRTRACE_TSG_INTERLEAVES(GRTRACE_AS_NAME)
							     NULL };

const char *grtrace_name_of(const char *const *names, int64_t value)
{
	for (int i = 0; names[i]; i++) {
		if (i == value)
			return names[i];
	}
	return "unknown";
}

int grtrace_value_of(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return -1;
}

struct grtrace_label grtrace_status_label(int64_t status)
{
	const char *name = status ? NULL : "ok";
	struct grtrace_label label;

	if (status < 0 && status >= -MAX_ERRNO)
		name = strerrorname_np((int)-status);
	if (name)
		snprintf(label.text, sizeof(label.text), "%s", name);
	else
		snprintf(label.text, sizeof(label.text), "%lld", (long long)status);
	return label;
}
