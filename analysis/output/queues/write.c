// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues/write.h"

static void put_csv(FILE *out, const struct grtrace_queues *queues, enum grtrace_queues_part part)
{
	struct grtrace_table table = grtrace_queues_table(queues, part);

	if (part == GRTRACE_PART_QUEUES && queues->nvidia.nr_tsgs)
		grtrace_info("this table has KFD's queues; for NVIDIA's TSGs add --table tsgs");
	if (part == GRTRACE_PART_QUEUES && queues->kernels.nr_kernels)
		grtrace_info("this table has KFD's queues; for the kernels add --table kernels");
	grtrace_table_put_csv(out, &table, true);
}

int grtrace_queues_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			 enum grtrace_queues_part part)
{
	int err = grtrace_queues_query(session);
	const char *const *warnings;

	if (err)
		return err;
	warnings = grtrace_session_warnings(session, false);
	if (format == GRTRACE_FORMAT_TEXT) {
		grtrace_queues_put_text(out, &session->queues, warnings);
		return 0;
	}
	grtrace_warn_all(warnings);
	if (format == GRTRACE_FORMAT_JSON)
		grtrace_queues_put_json(out, &session->queues, warnings);
	else
		put_csv(out, &session->queues, part);
	return 0;
}
