/* SPDX-License-Identifier: GPL-2.0 */
/* What the formats of 'grtrace export' share. */
#ifndef GRTRACE_CLI_EXPORT_EXPORT_H
#define GRTRACE_CLI_EXPORT_EXPORT_H

#include "analysis/output/perfetto/perfetto.h"
#include "cli/input/history.h"
#include "cli/input/profiles.h"

struct grtrace_export_request {
	struct grtrace_inputs inputs;
	struct grtrace_selection selection;
	const char *output;
	bool as_ctf;
	bool for_trace_compass;
	bool adds_kernels;

	struct grtrace_history history;
	struct grtrace_queues queues;
	struct grtrace_runtime runtime;
	struct grtrace_timeline timeline;
	struct grtrace_profile_inputs profiles;
	/* The selection's clock less CLOCK_MONOTONIC. */
	int64_t clock_offset_ns;
};

/* A format calls both, once it knows that it can write. Between them it may add to the profile. */
int grtrace_export_read(struct grtrace_export_request *request);
int grtrace_export_finish_profiles(struct grtrace_export_request *request);
int grtrace_export_reread_log(struct grtrace_inputs *inputs, size_t index, grtrace_log_fn fn,
			      void *data);
/* For grtrace_perfetto_wants(), which tells what is selected in either format. */
struct grtrace_perfetto_rocm grtrace_export_chooser(const struct grtrace_export_request *request);
int grtrace_export_fail_empty(const struct grtrace_export_request *request);

int grtrace_export_perfetto(struct grtrace_export_request *request);
int grtrace_export_ctf(struct grtrace_export_request *request);

#endif
