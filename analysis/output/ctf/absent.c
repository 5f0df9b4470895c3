// SPDX-License-Identifier: GPL-2.0
/* Takes the CTF export's place where barectf is missing. */
#include <errno.h>

#include "analysis/output/export.h"

int grtrace_ctf_export(struct grtrace_session *session, const char *path,
		       enum grtrace_ctf_mode mode)
{
	return grtrace_fail(
		ENOTSUP,
		"this grtrace was built without barectf, and cannot write CTF; install python3-barectf ('make deps-ctf' does), and build it again");
}
