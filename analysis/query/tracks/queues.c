// SPDX-License-Identifier: GPL-2.0
/* A track for each KFD queue, with its evictions and faults; and one for each process's faults. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/model/queues/select.h"
#include "analysis/query/queues/queues.h"
#include "analysis/query/tracks/family.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/names.h"

/* An eviction or a fault. They are sorted, so that a queue looks only at its own. */
struct entry {
	int64_t pid;
	int64_t gpu_id;
	int64_t end_ns;
	size_t row;
};

struct producer {
	const struct grtrace_session *session;
	const struct grtrace_queues *queues;
	struct grtrace_track_sink *sink;
	struct entry *evictions;
	struct entry *faults;
};

static int by_place_and_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->pid != b->pid)
		return GRTRACE_COMPARE(a->pid, b->pid);
	return a->gpu_id != b->gpu_id ? GRTRACE_COMPARE(a->gpu_id, b->gpu_id) :
					GRTRACE_COMPARE(a->end_ns, b->end_ns);
}

/* The index of the first entry that is not before @key. */
static size_t search(const struct entry *entries, size_t count, struct entry key)
{
	return grtrace_array_bound(count, i, by_place_and_time(&entries[i], &key) < 0);
}

static struct grtrace_track_owner process_of(const struct grtrace_kfd_record *record)
{
	return (struct grtrace_track_owner){ record->pid >= 0 ? record->pid : record->ns_pid,
					     record->comm[0] ? record->comm : "ROCm process" };
}

static struct grtrace_table row_of(const struct producer *producer, int part, size_t row)
{
	return grtrace_table_row(grtrace_queues_table(producer->queues, part), row);
}

static void caption_eviction(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_eviction *eviction = subject;

	grtrace_caption_add(caption, "evicted");
	if (eviction->evicted_ns != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "%s",
				    grtrace_duration_label(eviction->evicted_ns).text);
	if (eviction->trigger > 0)
		grtrace_caption_add(caption, "(%s)",
				    grtrace_name_of(grtrace_kfd_trigger_names, eviction->trigger));
	if (eviction->restore_ns == GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "no restore seen");
	if (eviction->by_comm[0])
		grtrace_caption_add(caption, "by %s", eviction->by_comm);
}

static void put_evictions(const struct producer *producer, const struct grtrace_queue *queue,
			  const struct grtrace_slice *lifetime)
{
	int64_t now_ns = MAX(lifetime->from_ns, queue->existing ? 0 : queue->ioctl_ns);
	size_t count = producer->queues->nr_evictions;
	size_t i = search(producer->evictions, count,
			  (struct entry){ queue->is.pid, queue->evicted_from, now_ns, 0 });

	for (; i < count; i++) {
		size_t row = producer->evictions[i].row;
		const struct grtrace_eviction *eviction = &producer->queues->evictions[row];
		const struct grtrace_table table = row_of(producer, GRTRACE_PART_EVICTIONS, row);
		char name[GRTRACE_NAME_SIZE] = "evicted";
		const struct grtrace_slice slice = { lifetime->track,
						     "eviction",
						     name,
						     MAX(eviction->evict_ns, now_ns),
						     MIN(eviction->until_ns, lifetime->to_ns),
						     GRTRACE_STYLE_EVICTED,
						     .is_part = true,
						     .args = grtrace_args_of_row(&table),
						     .caption = caption_eviction,
						     .subject = eviction };

		if (!grtrace_eviction_is_of(eviction, queue) || slice.from_ns > lifetime->to_ns)
			return;
		if (eviction->trigger > 0)
			snprintf(name, sizeof(name), "evicted: %s",
				 grtrace_name_of(grtrace_kfd_trigger_names, eviction->trigger));
		if (slice.from_ns <= slice.to_ns)
			grtrace_put_slice(producer->sink, &slice);
		now_ns = MAX(now_ns, slice.to_ns);
		if (eviction->until_ns > lifetime->to_ns)
			return;
	}
}

static void put_fault(const struct producer *producer, const struct grtrace_track *track,
		      const char *category, size_t row)
{
	const struct grtrace_table table = row_of(producer, GRTRACE_PART_FAULTS, row);
	int64_t time_ns = producer->queues->faults[row].time_ns;

	grtrace_put_instant(producer->sink,
			    &(struct grtrace_slice){ track, category, "fault", time_ns, time_ns,
						     .failed = true,
						     .args = grtrace_args_of_row(&table) });
}

/* A fault names no queue, so it shows on each queue that its process had on that GPU. */
static void put_faults(const struct producer *producer, const struct grtrace_kfd_record *is,
		       const struct grtrace_slice *lifetime)
{
	const struct entry last = { is->pid, is->gpu_id, lifetime->to_ns, 0 };
	size_t count = is->pid == GRTRACE_UNKNOWN ? 0 : producer->queues->nr_faults;
	size_t i = search(producer->faults, count,
			  (struct entry){ is->pid, is->gpu_id, lifetime->from_ns, 0 });

	for (; i < count && by_place_and_time(&producer->faults[i], &last) <= 0; i++)
		put_fault(producer, lifetime->track, "queue_fault", producer->faults[i].row);
}

static void caption_queue(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_kfd_record *is = subject;

	grtrace_caption_add(caption, "%s", is->comm);
	if (is->type > 0)
		grtrace_caption_add(caption, "%s",
				    grtrace_name_of(grtrace_kfd_type_names, is->type));
	if (is->queue_id != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "id %lld", is->queue_id);
}

static void put_queue(const struct producer *producer, size_t row)
{
	const struct grtrace_queue *queue = producer->queues->queues[row];
	const struct grtrace_kfd_record *is = &queue->is;
	const struct grtrace_table table = row_of(producer, GRTRACE_PART_QUEUES, row);
	const struct grtrace_interval time = grtrace_queue_lifetime(producer->queues, queue);
	char title[GRTRACE_NAME_SIZE], gpu[32] = "", name[GRTRACE_NAME_SIZE] = "queue";
	const struct grtrace_track track = { process_of(is), title + strlen("KFD "), .title = title,
					     .subtitle = gpu,
					     .minor = is->status || queue->only_a_call };
	struct grtrace_slice slice = { &track,
				       "queue",
				       name,
				       time.from_ns,
				       time.to_ns,
				       GRTRACE_STYLE_PRESENT,
				       .args = grtrace_args_of_row(&table),
				       .caption = caption_queue,
				       .subject = is };

	if (time.from_ns < 0)
		return;
	if (queue->existing && queue->in_trace)
		slice.from_ns = grtrace_existed_since_ns(producer->session, time.from_ns);
	snprintf(title, sizeof(title), "KFD queue %" PRId64, queue->number);
	if (is->gpu_id != GRTRACE_UNKNOWN)
		snprintf(gpu, sizeof(gpu), "GPU %lld", is->gpu_id);
	if (is->status)
		snprintf(name, sizeof(name), "queue: %s", grtrace_status_label(is->status).text);
	else if (is->type > 0)
		snprintf(name, sizeof(name), "%s queue",
			 grtrace_name_of(grtrace_kfd_type_names, is->type));
	grtrace_put_slice(producer->sink, &slice);
	put_evictions(producer, queue, &slice);
	put_faults(producer, is, &slice);
}

static int sort_entries(struct producer *producer)
{
	const struct grtrace_queues *queues = producer->queues;

	producer->evictions =
		calloc(queues->nr_evictions + queues->nr_faults + 1, sizeof(struct entry));
	if (!producer->evictions)
		return grtrace_fail_memory();
	producer->faults = producer->evictions + queues->nr_evictions;
	for (size_t i = 0; i < queues->nr_evictions; i++) {
		const struct grtrace_eviction *at = &queues->evictions[i];

		producer->evictions[i] = (struct entry){ at->pid, at->gpu_id, at->until_ns, i };
	}
	for (size_t i = 0; i < queues->nr_faults; i++) {
		const struct grtrace_kfd_record *at = &queues->faults[i];

		producer->faults[i] = (struct entry){ at->pid, at->gpu_id, at->time_ns, i };
	}
	qsort(producer->evictions, queues->nr_evictions, sizeof(struct entry), by_place_and_time);
	qsort(producer->faults, queues->nr_faults, sizeof(struct entry), by_place_and_time);
	return 0;
}

static int put_queues(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	const struct grtrace_queues *queues = &session->queues;
	struct producer producer = { .session = session, .queues = queues, .sink = sink };
	int err = sort_entries(&producer);

	if (err)
		return err;
	for (size_t i = 0; i < queues->nr_queues; i++)
		put_queue(&producer, i);
	for (size_t i = 0; i < queues->nr_faults; i++) {
		const struct grtrace_track track = { process_of(&queues->faults[i]), "faults",
						     .minor = true };

		put_fault(&producer, &track, "fault", i);
	}
	free(producer.evictions);
	return 0;
}

/* A queue's first event comes at the end of the call that made it. */
static int64_t first_queue_ns(const struct grtrace_session *session)
{
	int64_t first_ns = INT64_MAX;

	for (size_t i = 0; i < session->queues.nr_queues; i++) {
		if (session->queues.queues[i]->first_ns >= 0)
			first_ns = MIN(first_ns, session->queues.queues[i]->first_ns);
	}
	for (size_t i = 0; i < session->queues.nr_faults; i++)
		first_ns = MIN(first_ns, session->queues.faults[i].time_ns);
	return first_ns;
}

const struct grtrace_track_family grtrace_queue_tracks = { GRTRACE_LOAD_QUEUES, put_queues,
							   first_queue_ns };
