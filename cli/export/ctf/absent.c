// SPDX-License-Identifier: GPL-2.0
/* Takes the CTF export's place where barectf is missing. */
#include <errno.h>

#include "cli/export/export.h"

int grtrace_export_ctf(struct grtrace_export_request *request)
{
	return grtrace_fail(
		ENOTSUP,
		"this grtrace was built without barectf, and cannot write CTF; install python3-barectf ('make deps-ctf' does), and build it again");
}
