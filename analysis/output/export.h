/* SPDX-License-Identifier: GPL-2.0 */
/* Exports a session for Perfetto or as a CTF trace. grtrace-export(1) describes both. */
#ifndef GRTRACE_OUTPUT_EXPORT_H
#define GRTRACE_OUTPUT_EXPORT_H

#include <errno.h>

#include "analysis/session/session.h"

/* An export fails with this errno if it was asked for something that makes no sense. */
#define GRTRACE_EXPORT_MISUSE EDOM

enum grtrace_ctf_mode {
	GRTRACE_CTF_OWN_SCHEMA,
	GRTRACE_CTF_TRACE_COMPASS,
	/* Only kernels are written, into a trace of the run-time tracer. */
	GRTRACE_CTF_ADD_KERNELS,
};

/* These load @session, once it is clear that @path can be written. "-" is standard output. */
int grtrace_perfetto_export(struct grtrace_session *session, const char *path);
int grtrace_ctf_export(struct grtrace_session *session, const char *path,
		       enum grtrace_ctf_mode mode);

/*
 * Both open the inputs, and refuse a @path that is one of them. Call the first before opening the
 * output, and the second after. The first does nothing if it would have to wait for a pipe, so that
 * an output that cannot be written is refused at once.
 */
int grtrace_export_open_inputs_early(struct grtrace_session *session, const char *path);
int grtrace_export_open_inputs(struct grtrace_session *session, const char *path);
/* Says why there was nothing to write. */
int grtrace_export_fail_empty(const struct grtrace_session *session);

#endif
