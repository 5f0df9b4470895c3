// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/ctf/target.h"

#include <errno.h>
#include <string.h>

#include "common/log.h"

int grtrace_ctf_check(const struct grtrace_ctf_target *target, int err)
{
	if (err == -EMSGSIZE)
		return grtrace_fail(
			EMSGSIZE,
			"cannot write %s: the names of %zu counters do not fit in a packet; give fewer",
			target->name, target->nr_counters);
	return err ? grtrace_fail(-err, "cannot write %s: %s; any earlier trace is left as it was",
				  target->name, strerror(-err)) :
		     0;
}
