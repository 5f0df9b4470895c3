// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/findings.h"

void grtrace_stock_findings_clear_jobs(struct grtrace_stock_findings *findings)
{
	findings->jobs = findings->holed_jobs = findings->unplaced_jobs = 0;
	findings->made_up_keys = findings->thread_owners = findings->no_device = 0;
	findings->no_completion = findings->coarse_jobs = findings->retired_jobs = 0;
}

void grtrace_stock_findings_count(struct grtrace_stock_findings *findings,
				  const struct grtrace_job *job)
{
	unsigned int flags = job->stock_flags;

	findings->jobs += job->from_stock;
	findings->holed_jobs += !!(flags & GRTRACE_STOCK_HOLED);
	findings->unplaced_jobs += !!(flags & GRTRACE_STOCK_UNPLACED);
	findings->made_up_keys += !!(flags & GRTRACE_STOCK_MADE_UP_KEY);
	findings->thread_owners += !!(flags & GRTRACE_STOCK_THREAD_OWNER);
	findings->no_device += !!(flags & GRTRACE_STOCK_NO_DEVICE);
	findings->no_completion += !!(flags & GRTRACE_STOCK_NO_COMPLETION);
	findings->coarse_jobs += !!(flags & GRTRACE_STOCK_COARSE);
	findings->retired_jobs += !!(flags & GRTRACE_STOCK_RETIRED);
}
