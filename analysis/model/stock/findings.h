/* SPDX-License-Identifier: GPL-2.0 */
/* Counts stock jobs by what their events did not tell. */
#ifndef GRTRACE_MODEL_STOCK_FINDINGS_H
#define GRTRACE_MODEL_STOCK_FINDINGS_H

#include "analysis/model/jobs/job.h"
#include "analysis/model/source.h"

/* To count only some jobs: zero the counts of jobs, 'jobs' among them, and then count each one. */
void grtrace_stock_findings_clear_jobs(struct grtrace_stock_findings *findings);
/* Ignores a job that is not from stock events. */
void grtrace_stock_findings_count(struct grtrace_stock_findings *findings,
				  const struct grtrace_job *job);

#endif
