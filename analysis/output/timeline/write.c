// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline/write.h"

#include <stdlib.h>

#include "analysis/output/timeline/timeline.h"

struct writing {
	struct grtrace_session *session;
	struct grtrace_timeline_output output;
};

/* All inputs have been read by the first row. A pager or 'head' may never see the last. */
static int put_row(void *data, const struct grtrace_row *row)
{
	struct writing *writing = data;

	if (!writing->output.nr_rows)
		grtrace_session_put_warnings(writing->session, false);
	return grtrace_timeline_put_row(&writing->output, row);
}

int grtrace_timeline_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			   bool stats_only)
{
	struct writing writing = { session, { .out = out, .format = format } };
	struct grtrace_timeline_output *output = &writing.output;
	int err = stats_only ? grtrace_timeline_walk(session, grtrace_timeline_count_row, output) :
			       grtrace_timeline_walk_sorted(session, put_row, &writing);

	if (!err && (stats_only || !output->nr_rows))
		grtrace_session_put_warnings(session, false);
	if (!err && stats_only)
		grtrace_timeline_put_counts(output);
	else if (!err)
		grtrace_timeline_end_rows(output);
	if (!err && !output->nr_rows)
		grtrace_warn(
			"no record is left to show; --stats-only without a selection tells what there is");
	free(output->counts);
	return err;
}
