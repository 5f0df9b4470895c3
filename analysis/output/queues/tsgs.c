// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues/tsgs.h"

#include <inttypes.h>

#include "analysis/query/queues/tsgs.h"

/* Text shows this many. */
#define MAX_XIDS 20

/* clang-format off */
static const struct grtrace_heading life[] = {
	{ "number", "#" }, { "pid", "PID" }, { "comm", "COMM" }, { "gpu", "GPU" },
	{ "engine", "ENGINE" }, { "made_by", "MADE BY" }, { "created_ns", "CREATED" },
	{ "create_ns", "TOOK" }, { "scheduled_ns", "SCHEDULED" }, { "life_ns", "LIVED" },
	{ "state", "STATE" }, { "cause", "BY" }, { "by_tid", "THREAD" },
	{ 0 },
};

static const struct grtrace_heading scheduling[] = {
	{ "number", "#" }, { "tsg_id", "TSG ID" }, { "runlist", "RUNLIST" },
	{ "channels", "CHANNELS" }, { "timeslice_us", "TIMESLICE (us)" }, { "level", "INTERLEAVE" },
	{ "schedules", "SCHEDULES" }, { "denials", "DENIED" },
	{ "token_requests", "TOKEN REQUESTS" }, { "token", "LAST TOKEN" },
	{ 0 },
};

static const struct grtrace_heading xids[] = {
	{ "time_ns", "TIME" }, { "device", "DEVICE" }, { "xid", "XID" }, { "message", "MESSAGE" },
	{ 0 },
};
/* clang-format on */

static void put_counts(FILE *out, const struct grtrace_tsgs *tsgs)
{
	const struct grtrace_column *columns = grtrace_tsg_counts_table(tsgs).columns;

	fputs("\nNVIDIA events\n", out);
	for (int event = 0; event < GRTRACE_TSG_NR_EVENTS; event++) {
		int64_t strays, all = grtrace_tsgs_count(tsgs, event, &strays);

		fprintf(out, "  %-16s %" PRId64, columns[event].name, all);
		if (strays)
			fprintf(out, ", of which %" PRId64 " could not be tied to a TSG", strays);
		if (event == GRTRACE_TSG_XID && !all)
			fputs(" (only the open driver reports them here, from release 575)", out);
		fputc('\n', out);
	}
	fputs("  tsg_work_submit counts token requests, which are not kernel launches. A program asks for a\n"
	      "  channel's token when it sets the channel up, and launches by writing it to a doorbell that it\n"
	      "  has mapped. The kernel sees neither launches nor the GPU's switches between TSGs.\n",
	      out);
}

void grtrace_tsgs_put_text(FILE *out, const struct grtrace_tsgs *tsgs)
{
	struct grtrace_table table = grtrace_tsgs_text_table(tsgs);
	struct grtrace_table errors = grtrace_xids_table(tsgs);
	size_t failed = 0;

	for (size_t i = 0; i < tsgs->nr_tsgs; i++)
		failed += grtrace_tsg_failed(&tsgs->tsgs[i]);
	fprintf(out, "%zu NVIDIA TSG%s", table.nr_rows - failed,
		table.nr_rows - failed == 1 ? "" : "s");
	if (failed)
		fprintf(out, "; failed creations: %zu", failed);
	fputc('\n', out);
	grtrace_table_put_section(out, "Lives of TSGs", table, life);
	grtrace_table_put_section(out, "Scheduling (- where the driver did not tell)", table,
				  scheduling);
	grtrace_table_put_first(out, "Xid errors", errors, xids, MAX_XIDS, "xids");
	put_counts(out, tsgs);
}
