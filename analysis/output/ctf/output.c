// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/output/ctf/parts.h"
#include "common/log.h"
#include "ctf/trace.h"

int grtrace_ctf_check(const struct grtrace_ctf_output *output, int err)
{
	if (err == -EMSGSIZE)
		return grtrace_fail(
			EMSGSIZE,
			"cannot write %s: the names of %zu counters do not fit in a packet; give fewer",
			output->name, output->nr_counters);
	return err ? grtrace_fail(-err, "cannot write %s: %s; any earlier trace is left as it was",
				  output->name, strerror(-err)) :
		     0;
}

int grtrace_ctf_output_close(struct grtrace_ctf_output *output, const char *environment, int err)
{
	grtrace_ctf_compass_free(output);
	err = grtrace_ctf_spans_close(output, err);
	if (!err)
		err = grtrace_ctf_check(output,
					grtrace_ctf_metadata_write(output->folder, environment));
	return grtrace_ctf_declared_close(output, err);
}
