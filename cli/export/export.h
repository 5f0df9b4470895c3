/* SPDX-License-Identifier: GPL-2.0 */
/* What the formats of 'grtrace export' share. */
#ifndef GRTRACE_CLI_EXPORT_EXPORT_H
#define GRTRACE_CLI_EXPORT_EXPORT_H

#include "analysis/session/session.h"

struct grtrace_export_request {
	struct grtrace_session session;
	const char *output;
	bool as_ctf;
	bool for_trace_compass;
	bool adds_kernels;
};

int grtrace_export_fail_empty(const struct grtrace_export_request *request);

int grtrace_export_perfetto(struct grtrace_export_request *request);
int grtrace_export_ctf(struct grtrace_export_request *request);

#endif
