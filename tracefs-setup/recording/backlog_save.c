// SPDX-License-Identifier: GPL-2.0
/*
 * Packs backlogs' records into pages again. That lets all CPUs begin and end at one time, puts the
 * scheduler's events among the others, and puts marks at times that have passed.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "common/log.h"
#include "tracefs-setup/recording/backlog.h"

/* The stamp of the span's next record, or INT64_MAX. */
static int64_t advance(struct grtrace_backlog_cursor *cursor,
		       const struct grtrace_backlog_span *span)
{
	while (grtrace_backlog_next(cursor)) {
		if (cursor->record.time_ns >= span->from_ns &&
		    cursor->record.time_ns <= span->to_ns)
			return cursor->record.time_ns;
	}
	return INT64_MAX;
}

static int merge(struct grtrace_packer *packer, int cpu, const struct grtrace_backlog_span spans[2],
		 const struct grtrace_backlog_mark *marks, size_t nr_marks)
{
	struct grtrace_backlog_cursor cursors[2];
	int64_t next_ns[2];
	size_t mark = 0;
	int err = 0;

	for (int i = 0; i < 2; i++) {
		cursors[i] = grtrace_backlog_start(spans[i].backlog, cpu);
		next_ns[i] = advance(&cursors[i], &spans[i]);
	}
	while (!err) {
		int first = next_ns[1] < next_ns[0];
		const struct grtrace_unpacker *record = &cursors[first].record;

		if (mark < nr_marks && marks[mark].stamp_ns <= next_ns[first]) {
			err = grtrace_packer_mark(packer, marks[mark].stamp_ns, marks[mark].text);
			mark++;
		} else if (next_ns[first] == INT64_MAX) {
			break;
		} else {
			err = grtrace_packer_add(packer, record->time_ns, record->data,
						 roundup(record->size, 4));
			next_ns[first] = advance(&cursors[first], &spans[first]);
		}
	}
	return err;
}

int grtrace_backlog_save(const struct grtrace_parts *parts, const struct grtrace_backlog_span *gpu,
			 const struct grtrace_backlog_span *sched,
			 const struct grtrace_backlog_mark *marks, size_t nr_marks)
{
	const struct grtrace_backlog_span spans[] = { *gpu, *sched };
	struct grtrace_packer packer;
	int err = 0, end_err;

	if (grtrace_packer_open(&packer, parts->fd))
		return grtrace_fail(EINVAL, "this kernel's trace markers have an unknown layout");
	/* CPU 0 is last and has the marks, so parts that have the end mark are complete. */
	for (int cpu = gpu->backlog->cpus - 1; !err && cpu >= 0; cpu--) {
		err = grtrace_packer_begin(&packer, parts->fd, cpu);
		if (err)
			break;
		err = merge(&packer, cpu, spans, marks, cpu ? 0 : nr_marks);
		end_err = grtrace_packer_end(&packer);
		err = err ? err : end_err;
	}
	if (err)
		return grtrace_fail(-err, "cannot write to %s: %s; free some disk space",
				    parts->path, strerror(-err));
	return 0;
}
