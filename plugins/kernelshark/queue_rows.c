// SPDX-License-Identifier: GPL-2.0
/* A row for each KFD queue: its life, and the parts of it that it spent evicted. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/names.h"
#include "plugins/kernelshark/rows_parts.h"

/* On the model's clock. */
static struct grtrace_interval life_of(const struct grtrace_shark_rows *rows,
				       const struct grtrace_queue *queue)
{
	struct grtrace_interval life = { rows->first_ns - rows->queue_offset_ns,
					 rows->last_ns - rows->queue_offset_ns };

	if (!queue->existing)
		life.from_ns = queue->ioctl_ns != GRTRACE_UNKNOWN ? queue->ioctl_ns :
								    queue->first_ns;
	if (queue->ended)
		life.to_ns = MAX(queue->destroyed_ns, queue->last_ns);
	else if (queue->maybe_gone)
		life.to_ns = MAX(queue->maybe_gone_ns, queue->last_ns);
	return life;
}

static int add(const struct grtrace_shark_rows *rows, struct grtrace_shark_row *row, int lane,
	       struct grtrace_interval span, const void *subject)
{
	struct grtrace_interval life = life_of(rows, row->queue);
	int64_t from_ns = MAX(span.from_ns, life.from_ns), to_ns = MIN(span.to_ns, life.to_ns);

	if (from_ns > to_ns)
		return 0;
	return grtrace_lane_add(&row->lanes[lane],
				(struct grtrace_lane_span){ .from_ns =
								    from_ns + rows->queue_offset_ns,
							    .to_ns = to_ns + rows->queue_offset_ns,
							    .subject = subject,
							    .rgb = row->owners->rgb });
}

static int add_evictions(const struct grtrace_shark_rows *rows, struct grtrace_shark_row *row)
{
	int err = 0;

	for (size_t i = 0; !err && i < rows->queues.nr_evictions; i++) {
		const struct grtrace_eviction *eviction = &rows->queues.evictions[i];
		struct grtrace_interval span = { eviction->evict_ns, eviction->until_ns };

		if (grtrace_eviction_is_of(eviction, row->queue))
			err = add(rows, row, GRTRACE_LANE_EVICTED, span, eviction);
	}
	return err;
}

static int add_faults(const struct grtrace_shark_rows *rows, struct grtrace_shark_row *row)
{
	int err = 0;

	for (size_t i = 0; !err && i < rows->queues.nr_faults; i++) {
		const struct grtrace_kfd_record *fault = &rows->queues.faults[i];

		if (fault->pid != GRTRACE_UNKNOWN && fault->pid == row->queue->is.pid &&
		    fault->gpu_id == row->queue->is.gpu_id)
			err = add(rows, row, GRTRACE_LANE_FAILED,
				  (struct grtrace_interval){ fault->time_ns, fault->time_ns },
				  fault);
	}
	return err;
}

static int add_queue(struct grtrace_shark_rows *rows, const struct grtrace_queue *queue,
		     const struct grtrace_palette *palette)
{
	struct grtrace_shark_row *row = grtrace_array_add(rows->rows, rows->nr_rows);
	const struct grtrace_kfd_record *is = &queue->is;
	int err;

	if (!row || !grtrace_array_add(row->owners, row->nr_owners))
		return grtrace_fail_memory();
	row->queue = queue;
	*row->owners = (struct grtrace_row_owner){ is->pid, is->comm,
						   grtrace_palette_rgb(palette, is->pid) };
	snprintf(row->name, sizeof(row->name), "KFD queue %" PRId64, queue->number);
	if (is->gpu_id != GRTRACE_UNKNOWN)
		snprintf(row->detail, sizeof(row->detail), "GPU %lld", is->gpu_id);
	err = add(rows, row, GRTRACE_LANE_ACTIVE, life_of(rows, queue), queue);
	if (!err)
		err = add_evictions(rows, row);
	return err ? err : add_faults(rows, row);
}

int grtrace_shark_rows_add_queues(struct grtrace_shark_rows *rows,
				  const struct grtrace_palette *palette)
{
	int err = 0;

	for (size_t i = 0; !err && i < rows->queues.nr_queues; i++) {
		const struct grtrace_queue *queue = rows->queues.queues[i];

		if (!queue->is.status && !queue->only_a_call)
			err = add_queue(rows, queue, palette);
	}
	return err;
}
