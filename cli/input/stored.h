/* SPDX-License-Identifier: GPL-2.0 */
/* The reading that report and diff share. */
#ifndef GRTRACE_CLI_INPUT_STORED_H
#define GRTRACE_CLI_INPUT_STORED_H

#include "analysis/model/jobs/job_store.h"
#include "analysis/model/selection.h"

/* No paths means the live buffer. Anchors @selection. Free @store even if this fails. */
int grtrace_store_inputs(struct grtrace_job_store *store, const char *const *paths, size_t count,
			 struct grtrace_selection *selection);
/* For a store that has jobs, none of them selected: what to do about it. Returns @buf. */
const char *grtrace_store_advise(const struct grtrace_job_store *store,
				 const struct grtrace_selection *selection, char *buf, size_t size);

#endif
