/* SPDX-License-Identifier: GPL-2.0 */
/* Exports a session as one CTF trace. docs/export.md has the events. */
#ifndef GRTRACE_OUTPUT_CTF_WRITE_H
#define GRTRACE_OUTPUT_CTF_WRITE_H

#include "analysis/session/session.h"

enum grtrace_ctf_mode {
	GRTRACE_CTF_OWN_SCHEMA,
	GRTRACE_CTF_TRACE_COMPASS,
	/* Only kernels are written, into a trace of the run-time tracer. */
	GRTRACE_CTF_ADD_KERNELS,
};

/* Loads @session, once it is clear that the folder at @path can be written. */
int grtrace_ctf_export(struct grtrace_session *session, const char *path,
		       enum grtrace_ctf_mode mode);

#endif
