/* SPDX-License-Identifier: GPL-2.0 */
/* Exports a session's tracks for Perfetto. */
#ifndef GRTRACE_OUTPUT_PERFETTO_WRITE_H
#define GRTRACE_OUTPUT_PERFETTO_WRITE_H

#include "analysis/session/session.h"

/* Loads @session, once it is clear that @path can be written. "-" is standard output. */
int grtrace_perfetto_export(struct grtrace_session *session, const char *path);

#endif
