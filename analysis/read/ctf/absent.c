// SPDX-License-Identifier: GPL-2.0
/* Takes the reader's place where libbabeltrace2 is missing. */
#include <errno.h>

#include "analysis/read/ctf.h"
#include "common/log.h"

bool grtrace_ctf_is_readable(void)
{
	return false;
}

int grtrace_read_ctf(const char *folder, struct grtrace_ctf_info *info, grtrace_span_fn fn,
		     void *data)
{
	return grtrace_fail(ENOTSUP, "cannot read %s: " GRTRACE_NO_CTF_READER, folder);
}
