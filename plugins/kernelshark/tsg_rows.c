// SPDX-License-Identifier: GPL-2.0
/*
 * A row for each NVIDIA TSG: a box from each of its events to the next, hollow while it is not on
 * its runlist. And a row of flags for each GPU that had Xid errors.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "plugins/kernelshark/rows_parts.h"

/* The times are on the model's clock. */
static int add(const struct grtrace_shark_rows *rows, struct grtrace_shark_row *row, int lane,
	       struct grtrace_interval time, const void *subject)
{
	struct grtrace_lane_span span = { .from_ns = time.from_ns + rows->queue_offset_ns,
					  .to_ns = MAX(time.to_ns, time.from_ns) +
						   rows->queue_offset_ns,
					  .subject = subject,
					  .rgb = row->nr_owners ? row->owners->rgb : 0 };

	return grtrace_lane_add(&row->lanes[lane], span);
}

static int add_moments(const struct grtrace_shark_rows *rows, struct grtrace_shark_row *row)
{
	const struct grtrace_tsg *tsg = row->tsg;
	const struct grtrace_tsg_moment *moment, *last = tsg->moments + tsg->nr_moments - 1;
	struct grtrace_interval time = { rows->first_ns - rows->queue_offset_ns,
					 tsg->moments->time_ns };
	int err = 0;

	/* Unless events were lost, one whose creation was not seen was there from the beginning. */
	if (tsg->created_ns == GRTRACE_UNKNOWN && !rows->gap_ns)
		err = add(rows, row, GRTRACE_LANE_ACTIVE, time, NULL);
	for (moment = tsg->moments; !err && moment <= last; moment++) {
		time = (struct grtrace_interval){ moment->time_ns, moment->time_ns };
		if (moment->denied || moment->failed)
			err = add(rows, row, GRTRACE_LANE_FAILED, time, moment);
		if (err || (moment == last && !grtrace_tsg_is_open(tsg)))
			break;
		time.to_ns = moment < last ? moment[1].time_ns :
					     rows->last_ns - rows->queue_offset_ns;
		err = add(rows, row, moment->scheduled ? GRTRACE_LANE_ACTIVE : GRTRACE_LANE_UNSURE,
			  time, moment);
	}
	return err;
}

static int add_tsg(struct grtrace_shark_rows *rows, const struct grtrace_tsg *tsg,
		   const struct grtrace_palette *palette)
{
	struct grtrace_shark_row *row = grtrace_array_add(rows->rows, rows->nr_rows);

	if (!row || !grtrace_array_add(row->owners, row->nr_owners))
		return grtrace_fail_memory();
	row->tsg = tsg;
	*row->owners = (struct grtrace_row_owner){ tsg->is.pid, tsg->is.comm,
						   grtrace_palette_rgb(palette, tsg->is.pid) };
	snprintf(row->name, sizeof(row->name), "NVIDIA TSG %" PRId64, tsg->number);
	if (tsg->is.gpu != GRTRACE_UNKNOWN)
		snprintf(row->detail, sizeof(row->detail), "GPU %lld", tsg->is.gpu);
	return add_moments(rows, row);
}

/* Rows of Xid errors begin at @first. */
static int add_xid(struct grtrace_shark_rows *rows, size_t first,
		   const struct grtrace_tsg_record *xid)
{
	struct grtrace_shark_row *row = NULL;

	for (size_t i = first; !row && i < rows->nr_rows; i++) {
		if (!strcmp(rows->rows[i].detail, xid->device))
			row = &rows->rows[i];
	}
	if (!row) {
		row = grtrace_array_add(rows->rows, rows->nr_rows);
		if (!row)
			return grtrace_fail_memory();
		row->of_xids = true;
		snprintf(row->name, sizeof(row->name), "Xid errors");
		snprintf(row->detail, sizeof(row->detail), "%s", xid->device);
	}
	return add(rows, row, GRTRACE_LANE_FAILED,
		   (struct grtrace_interval){ xid->time_ns, xid->time_ns }, xid);
}

int grtrace_shark_rows_add_tsgs(struct grtrace_shark_rows *rows,
				const struct grtrace_palette *palette)
{
	const struct grtrace_tsgs *tsgs = &rows->queues.nvidia;
	size_t first = rows->nr_rows;
	int err = 0;

	for (size_t i = 0; !err && i < tsgs->nr_xids; i++)
		err = add_xid(rows, first, &tsgs->xids[i]);
	for (size_t i = 0; !err && i < tsgs->nr_tsgs; i++) {
		if (!grtrace_tsg_failed(&tsgs->tsgs[i]))
			err = add_tsg(rows, &tsgs->tsgs[i], palette);
	}
	return err;
}
