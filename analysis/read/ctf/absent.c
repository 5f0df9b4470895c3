// SPDX-License-Identifier: GPL-2.0
/* Takes the reader's place where libbabeltrace2 is missing. */
#include <errno.h>

#include "analysis/read/ctf.h"
#include "common/log.h"

int grtrace_ctf_read(const struct grtrace_file *file, const struct grtrace_sink *sink,
		     struct grtrace_ctf_info *info)
{
	if (!file->beside_trace)
		return grtrace_fail(ENOTSUP, "cannot read %s: " GRTRACE_NO_CTF_READER, file->name);
	grtrace_sink_warn(sink, "%s is left out: " GRTRACE_NO_CTF_READER, file->name);
	return 0;
}
