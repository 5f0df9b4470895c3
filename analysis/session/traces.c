// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/traces.h"

#include <sys/param.h>

#include "analysis/model/stock/stock.h"
#include "analysis/model/threads/reading.h"
#include "analysis/read/amdkfd.h"
#include "analysis/session/clocks.h"
#include "common/kprobes.h"

struct loading {
	struct grtrace_inputs *inputs;
	struct grtrace_input *trace;
	struct grtrace_trace_models models;
	struct grtrace_trace_times times;
	/* Some model keeps stamped records. */
	bool maps_clock;
	/* NULL if no model wants jobs. */
	struct grtrace_stock *stock;
};

/* The queues only count jobs, which therefore move with KFD's events. */
static int64_t queue_offset_ns(const struct grtrace_inputs *inputs,
			       const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_TSG)
		return inputs->offsets_ns[GRTRACE_SOURCE_NVIDIA];
	return inputs->offsets_ns[event->function ? GRTRACE_SOURCE_FTRACE : GRTRACE_SOURCE_KFD];
}

static int add_to_queues(const struct loading *loading, const struct grtrace_event *event)
{
	int64_t offset_ns = queue_offset_ns(loading->inputs, event);
	struct grtrace_event moved;
	struct grtrace_kfd_record kfd;
	struct grtrace_tsg_record tsg;

	if (!offset_ns)
		return grtrace_queues_add(loading->models.queues, event);
	moved = *event;
	moved.stamp_ns = MAX(MIN(event->stamp_ns, INT64_MAX / 2) + offset_ns, 0);
	if (event->type <= GRTRACE_EVENT_KFD)
		moved.field[GRTRACE_FIELD_TIME] =
			MAX(event->field[GRTRACE_FIELD_TIME] + offset_ns, 0);
	if (event->type == GRTRACE_EVENT_KFD) {
		kfd = *event->kfd;
		kfd.time_ns = moved.field[GRTRACE_FIELD_TIME];
		moved.kfd = &kfd;
	}
	if (event->type == GRTRACE_EVENT_TSG) {
		tsg = *event->tsg;
		tsg.time_ns = moved.field[GRTRACE_FIELD_TIME];
		moved.tsg = &tsg;
	}
	return grtrace_queues_add(loading->models.queues, &moved);
}

/* This runs for every record, so it looks only at the first letter of a name. */
static bool may_tell_of_queues(const struct grtrace_event *event)
{
	if (event->type != GRTRACE_EVENT_OTHER)
		return event->type == GRTRACE_EVENT_KFD || event->type == GRTRACE_EVENT_TSG ||
		       event->type == GRTRACE_EVENT_LOST;
	return !event->stock &&
	       (event->function || (event->name && *event->name == *GRTRACE_KPROBE_PREFIX) ||
		grtrace_event_is_amdkfd(event));
}

static bool is_step_of_job(const struct grtrace_event *event)
{
	return event->type <= GRTRACE_EVENT_COMPLETE;
}

/* After the stock stage: the records that it passed on, and the job events that it made. */
static int on_event(void *data, const struct grtrace_event *event)
{
	const struct loading *loading = data;
	const struct grtrace_trace_models *models = &loading->models;
	int err = 0;

	if (event->from_stock || event->type == GRTRACE_EVENT_FINDINGS)
		grtrace_source_add(&loading->trace->source, models->quality, event);
	if (models->job_observer)
		err = models->job_observer(models->observer_data, event);
	if (!err && models->jobs)
		err = grtrace_trace_add(models->jobs, event);
	if (!err && models->waits)
		err = grtrace_waits_add(models->waits, event);
	if (!err && models->threads && event->from_stock && !is_step_of_job(event))
		err = grtrace_threads_study(models->threads, event);
	if (!err && models->displays && !is_step_of_job(event))
		err = grtrace_displays_add(models->displays, event);
	if (!err && models->markers && !is_step_of_job(event))
		err = grtrace_markers_add(models->markers, event);
	if (err || !models->queues || (models->queues_skip_jobs && !may_tell_of_queues(event)))
		return err;
	return add_to_queues(loading, event);
}

/* Most records are of jobs, and tell the models of threads and owners nothing new. */
static inline int add_job_record(struct loading *loading, const struct grtrace_event *event)
{
	const struct grtrace_trace_models *models = &loading->models;
	int err = models->owners ? grtrace_owners_add_job_record(models->owners, event) : 0;

	if (!err && models->threads)
		err = grtrace_threads_add_job_record(models->threads, event);
	if (models->times)
		grtrace_trace_times_add(&loading->times, event, GRTRACE_SOURCE_GPU);
	return err;
}

static int add_other_record(struct loading *loading, const struct grtrace_event *event)
{
	const struct grtrace_trace_models *models = &loading->models;
	int err = models->owners ? grtrace_owners_add(models->owners, event) : 0;

	if (!err && models->threads)
		err = grtrace_threads_study(models->threads, event);
	if (models->times)
		grtrace_trace_times_add(&loading->times, event, grtrace_event_source(event));
	return err;
}

static int on_record(void *data, const struct grtrace_event *event)
{
	struct loading *loading = data;
	const struct grtrace_trace_models *models = &loading->models;
	int err = models->observer ? models->observer(models->observer_data, event) : 0;

	if (!err)
		err = event->stock || is_step_of_job(event) ? add_job_record(loading, event) :
							      add_other_record(loading, event);
	if (!err && models->samples)
		err = grtrace_samples_add(models->samples, event);
	if (!err && grtrace_event_is_timely(event) && loading->maps_clock)
		err = grtrace_clock_map_add(&loading->trace->clock_map, event);
	if (err)
		return err;
	grtrace_source_add(&loading->trace->source, models->quality, event);
	return loading->stock ? grtrace_stock_add(loading->stock, event) : on_event(loading, event);
}

static int read_events(struct loading *loading)
{
	const struct grtrace_trace_models *models = &loading->models;
	/* With AMD's DKMS scheduler, only stock events tell the queues of the jobs on KCQs. */
	int err = models->jobs || models->queues || models->job_observer || models->threads ?
			  grtrace_stock_open(&loading->stock, on_event, loading) :
			  0;

	if (err)
		return err;
	if (models->job_index)
		grtrace_stock_attribute(loading->stock, grtrace_job_index_add_record,
					models->job_index);
	err = grtrace_inputs_read_trace(loading->inputs, loading->trace, on_record, loading);
	return loading->stock ? grtrace_stock_close(loading->stock, err) : err;
}

static int end_queues(const struct loading *loading)
{
	struct grtrace_source moved = loading->trace->source;

	moved.last_stamp_ns = MIN(moved.last_stamp_ns, INT64_MAX / 2) +
			      loading->inputs->offsets_ns[GRTRACE_SOURCE_KFD];
	return grtrace_queues_end_input(loading->models.queues, &moved);
}

static int begin_stamped(struct loading *loading)
{
	const struct grtrace_trace_models *models = &loading->models;
	struct grtrace_clock_map *clock = &loading->trace->clock_map;
	int err = models->threads ? grtrace_threads_begin_input(models->threads, clock) : 0;

	if (!err && models->displays)
		err = grtrace_stamped_begin(&models->displays->records, clock);
	if (!err && models->markers)
		err = grtrace_stamped_begin(&models->markers->records, clock);
	clock->shift_ns = loading->inputs->offsets_ns[GRTRACE_SOURCE_FTRACE];
	loading->maps_clock = models->threads || models->displays || models->markers;
	return err;
}

int grtrace_trace_load(struct grtrace_inputs *inputs, struct grtrace_input *trace,
		       const struct grtrace_trace_models *models)
{
	struct loading loading = { .inputs = inputs, .trace = trace, .models = *models };
	const struct grtrace_source *source = &trace->source;
	int err;

	if (models->samples)
		models->samples->input = trace - inputs->list;
	grtrace_trace_times_begin(&loading.times, inputs, trace);
	err = begin_stamped(&loading) ?: read_events(&loading);
	if (err)
		return err;
	trace->clock_offset_ns = grtrace_source_finish(source, models->quality);
	trace->on_other_clock = trace->clock_offset_ns || grtrace_source_has_foreign_clock(source);
	if (!trace->on_other_clock)
		grtrace_clock_map_clear(&trace->clock_map);
	grtrace_trace_times_end(&loading.times);
	if (source->has_boot_offset)
		grtrace_clock_lead_note(&inputs->boot_offset, source->boot_offset_ns);
	if (source->wall_offset_ns)
		grtrace_clock_lead_note(&inputs->wall_offset, source->wall_offset_ns);
	if (models->owners && source->workload_ns)
		models->owners->workload_ns = source->workload_ns;
	if (models->job_index)
		grtrace_job_index_end_input(models->job_index, source->records);
	if (models->jobs)
		err = grtrace_trace_end_input(models->jobs, source);
	if (!err && models->threads)
		err = grtrace_threads_end_input(models->threads);
	if (!err && models->waits)
		err = grtrace_waits_end_input(models->waits, source->last_stamp_ns);
	return err || !models->queues ? err : end_queues(&loading);
}
