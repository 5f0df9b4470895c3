// SPDX-License-Identifier: GPL-2.0
/* A track for each KFD queue, with its life and its evictions; and the processes' faults. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/perfetto/perfetto.h"
#include "analysis/output/queues/queues.h"
#include "common/names.h"

#define NAME_SIZE 96

bool grtrace_perfetto_wants(const struct grtrace_perfetto_rocm *rocm, int64_t pid, int64_t ns_pid,
			    const char *comm, int64_t from_ns, int64_t to_ns)
{
	const struct grtrace_subject subject = {
		.pid = pid, .ns_pid = ns_pid, .comm = comm, .time = { from_ns, to_ns }
	};

	return grtrace_selection_takes(rocm->selection, &subject);
}

void grtrace_perfetto_close_with_row(const struct grtrace_perfetto_rocm *rocm, int part, size_t row)
{
	struct grtrace_table table = grtrace_queues_table(rocm->queues, part);

	fputs(",\"args\":", rocm->json->out);
	grtrace_table_put_json_row(rocm->json->out, &table, row);
	fputc('}', rocm->json->out);
}

static struct grtrace_json_place process_of(const struct grtrace_perfetto_rocm *rocm,
					    const struct grtrace_kfd_record *record)
{
	return grtrace_json_process(rocm->json, record->pid >= 0 ? record->pid : record->ns_pid,
				    record->comm[0] ? record->comm : "ROCm process");
}

static void put_evictions(const struct grtrace_perfetto_rocm *rocm,
			  const struct grtrace_queue *queue, struct grtrace_json_place place,
			  struct grtrace_interval life)
{
	const struct grtrace_queues *queues = rocm->queues;
	char name[NAME_SIZE];

	if (!queue->existing)
		life.from_ns = MAX(life.from_ns, queue->ioctl_ns);
	for (size_t i = 0; i < queues->nr_evictions; i++) {
		const struct grtrace_eviction *eviction = &queues->evictions[i];
		int64_t from_ns = MAX(eviction->evict_ns, life.from_ns);
		int64_t to_ns = MIN(eviction->until_ns, life.to_ns);

		if (!grtrace_eviction_is_of(eviction, queue) || from_ns > to_ns ||
		    !grtrace_perfetto_wants(rocm, queue->is.pid, queue->is.ns_pid, queue->is.comm,
					    from_ns, to_ns))
			continue;
		snprintf(name, sizeof(name), "evicted%s%s", eviction->trigger > 0 ? ": " : "",
			 eviction->trigger > 0 ?
				 grtrace_name_of(grtrace_kfd_trigger_names, eviction->trigger) :
				 "");
		grtrace_json_open_slice(rocm->json, "eviction", name, place, from_ns, to_ns);
		fputs(",\"cname\":\"terrible\"", rocm->json->out);
		grtrace_perfetto_close_with_row(rocm, GRTRACE_PART_EVICTIONS, i);
		life.from_ns = to_ns;
	}
}

/* Only the kernel would have told if a queue had gone. */
static struct grtrace_interval life_of(const struct grtrace_perfetto_rocm *rocm,
				       const struct grtrace_queue *queue)
{
	struct grtrace_interval life = { queue->first_ns,
					 MAX(queue->last_ns, queue->destroyed_ns) };

	if (!queue->ended && queue->in_trace && !queue->is.status && !queue->only_a_call &&
	    queue->join != GRTRACE_JOIN_TIME)
		life.to_ns =
			MAX(life.to_ns, queue->maybe_gone ? queue->maybe_gone_ns : rocm->end_ns);
	life.to_ns = MAX(life.to_ns, MAX(life.from_ns, queue->ioctl_ns));
	return life;
}

static void put_queue(const struct grtrace_perfetto_rocm *rocm, size_t index)
{
	const struct grtrace_queue *queue = rocm->queues->queues[index];
	struct grtrace_interval life = life_of(rocm, queue);
	struct grtrace_json_place place;
	char name[NAME_SIZE];

	if (life.from_ns < 0 || !grtrace_perfetto_wants(rocm, queue->is.pid, queue->is.ns_pid,
							queue->is.comm, life.from_ns, life.to_ns))
		return;
	snprintf(name, sizeof(name), "queue %" PRId64, queue->number);
	place = grtrace_json_first_row(rocm->json, process_of(rocm, &queue->is), name);
	if (queue->is.status)
		snprintf(name, sizeof(name), "queue: %s",
			 grtrace_status_label(queue->is.status).text);
	else
		snprintf(name, sizeof(name), "%s%squeue",
			 queue->is.type > 0 ?
				 grtrace_name_of(grtrace_kfd_type_names, queue->is.type) :
				 "",
			 queue->is.type > 0 ? " " : "");
	grtrace_json_open_slice(rocm->json, "queue", name, place, life.from_ns, life.to_ns);
	grtrace_perfetto_close_with_row(rocm, GRTRACE_PART_QUEUES, index);
	if (queue->evictions > 0)
		put_evictions(rocm, queue, place, life);
}

void grtrace_perfetto_put_queues(const struct grtrace_perfetto_rocm *rocm)
{
	const struct grtrace_queues *queues = rocm->queues;

	for (size_t i = 0; i < queues->nr_queues; i++)
		put_queue(rocm, i);
	for (size_t i = 0; i < queues->nr_faults; i++) {
		const struct grtrace_kfd_record *fault = &queues->faults[i];

		if (!grtrace_perfetto_wants(rocm, fault->pid, fault->ns_pid, fault->comm,
					    fault->time_ns, fault->time_ns))
			continue;
		grtrace_json_open_instant(rocm->json, "fault", "fault",
					  grtrace_json_first_row(rocm->json,
								 process_of(rocm, fault), "faults"),
					  fault->time_ns);
		grtrace_perfetto_close_with_row(rocm, GRTRACE_PART_FAULTS, i);
	}
}
