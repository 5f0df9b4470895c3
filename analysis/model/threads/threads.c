// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/threads/reading.h"

#include <errno.h>
#include <sys/param.h>

#include "analysis/model/threads/fence_waits.h"
#include "analysis/model/threads/steps.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/mark.h"

/* See began_late(). */
#define MANY_SWITCHES 100
#define SILENCES 4

static int add_step(struct grtrace_threads *threads, int64_t stamp_ns,
		    struct grtrace_sched_step step, const char *comm)
{
	struct grtrace_sched_step *kept = grtrace_stamped_add(
		&threads->records, stamp_ns, comm ? sizeof(struct grtrace_name_step) : sizeof(step),
		sizeof(struct grtrace_name_step));

	if (!kept)
		return -ENOMEM;
	*kept = step;
	if (comm)
		grtrace_comm_copy(((struct grtrace_name_step *)kept)->comm, comm);
	return 0;
}

static int add_gap_step(struct grtrace_threads *threads, int64_t stamp_ns, int kind, int cpu)
{
	return add_step(threads, stamp_ns, (struct grtrace_sched_step){ kind, .cpu = (int16_t)cpu },
			NULL);
}

static int add_name(struct grtrace_threads *threads, int64_t stamp_ns,
		    const struct grtrace_sched_thread *thread)
{
	struct grtrace_sched_thread *known =
		&threads->reading->names[thread->tid % GRTRACE_SCHED_NAMES];

	if (!thread->tid || (known->tid == thread->tid && !strcmp(known->comm, thread->comm)))
		return 0;
	*known = *thread;
	return add_step(threads, stamp_ns,
			(struct grtrace_sched_step){ GRTRACE_STEP_NAME, .tid = thread->tid },
			thread->comm);
}

/* For the thread that wrote the record. */
static int add_saved_name(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	struct grtrace_sched_thread *known =
		&threads->reading->names[event->tid % GRTRACE_SCHED_NAMES];

	if (known->tid == event->tid)
		return 0;
	*known = (struct grtrace_sched_thread){ .tid = (int)event->tid };
	return add_step(threads, event->stamp_ns,
			(struct grtrace_sched_step){ GRTRACE_STEP_SAVED_NAME, .tid = known->tid },
			event->thread_name(event));
}

static int add_switch(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	struct grtrace_sched_reading *reading = threads->reading;
	const struct grtrace_sched_record *sched = event->sched;
	struct grtrace_sched_cpu *cpu = &reading->cpus[event->cpu];
	int64_t now_ns = event->stamp_ns;
	int err;

	if (!cpu->nr_switches++)
		cpu->first_switch_ns = cpu->last_switch_ns = now_ns;
	/* A new program is switched in under its parent's name, and out under its own. */
	err = add_name(threads, cpu->last_switch_ns, &sched->prev);
	cpu->longest_silence_ns = MAX(cpu->longest_silence_ns, now_ns - cpu->last_switch_ns);
	cpu->last_switch_ns = now_ns;
	cpu->known = reading->nr_gaps + 1;
	reading->nr_switches++;
	/* The walk drops a dead thread, and its name with it. */
	if (sched->prev_state == GRTRACE_SCHED_DEAD)
		reading->names[sched->prev.tid % GRTRACE_SCHED_NAMES].tid = 0;
	return err   ?:
		       add_step(threads, now_ns,
				(struct grtrace_sched_step){ GRTRACE_SCHED_SWITCH,
							     sched->prev_state, (int16_t)event->cpu,
							     sched->target.tid, sched->prev.tid },
				NULL);
}

static int add_sched(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	const struct grtrace_sched_record *sched = event->sched;
	struct grtrace_sched_step step = { sched->kind, .tid = sched->target.tid };
	int err = add_name(threads, event->stamp_ns, &sched->target);

	if (err || sched->kind == GRTRACE_SCHED_SWITCH)
		return err ?: add_switch(threads, event);
	if (!step.tid || sched->cpu < 0 || sched->cpu >= GRTRACE_SCHED_CPUS)
		return 0;
	step.cpu = (int16_t)sched->cpu;
	if (sched->kind != GRTRACE_SCHED_MIGRATE && sched->in_task && event->tid > 0) {
		step.other_tid = (int32_t)event->tid;
		err = add_saved_name(threads, event);
	}
	threads->nr_wakeups += sched->kind != GRTRACE_SCHED_MIGRATE;
	return err ?: add_step(threads, event->stamp_ns, step, NULL);
}

/* A thread that has a CPU to itself may be in no switch at all. */
static int add_seen(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	const struct grtrace_sched_step step = { GRTRACE_STEP_SEEN, .cpu = (int16_t)event->cpu,
						 .tid = (int32_t)event->tid };

	threads->reading->cpus[event->cpu].known = threads->reading->nr_gaps + 1;
	return add_saved_name(threads, event) ?: add_step(threads, event->stamp_ns, step, NULL);
}

/* A loss is told after it has happened. It began with the CPU's last record. */
static int add_loss(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	struct grtrace_sched_reading *reading = threads->reading;
	struct grtrace_sched_cpu *cpu;

	grtrace_fence_waits_forget(threads);
	if (event->cpu < 0 || event->cpu >= GRTRACE_SCHED_CPUS) {
		reading->overwritten = true;
		return 0;
	}
	cpu = &reading->cpus[event->cpu];
	if (cpu->in_gap)
		return 0;
	cpu->in_gap = true;
	cpu->known = 0;
	return add_gap_step(threads, cpu->last_ns, GRTRACE_STEP_GAP, event->cpu);
}

static int add_mark(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	int change = grtrace_mark_sched_gap(event->mark);

	threads->reading->is_marked = true;
	if (!change)
		return 0;
	threads->reading->nr_gaps++;
	return add_gap_step(threads, event->stamp_ns,
			    change > 0 ? GRTRACE_STEP_GAP : GRTRACE_STEP_GAP_END, GRTRACE_UNKNOWN);
}

static int add_record(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	struct grtrace_sched_reading *reading = threads->reading;
	struct grtrace_sched_cpu *cpu = &reading->cpus[event->cpu];

	grtrace_interval_widen(&reading->stamps, event->stamp_ns);
	cpu->last_ns = event->stamp_ns;
	if (!cpu->has_records) {
		cpu->has_records = true;
		cpu->first_ns = event->stamp_ns;
		reading->nr_cpus = MAX(reading->nr_cpus, event->cpu + 1);
	}
	if (cpu->in_gap) {
		cpu->in_gap = false;
		if (add_gap_step(threads, event->stamp_ns, GRTRACE_STEP_GAP_END, event->cpu))
			return -ENOMEM;
	}
	if (cpu->known <= reading->nr_gaps && event->tid > 0 && !event->call && !event->existing &&
	    event->type != GRTRACE_EVENT_MARK &&
	    !(event->sched && event->sched->kind == GRTRACE_SCHED_SWITCH) &&
	    add_seen(threads, event))
		return -ENOMEM;
	return event->sched ? add_sched(threads, event) : 0;
}

int grtrace_threads_begin_input(struct grtrace_threads *threads,
				const struct grtrace_clock_map *clock)
{
	threads->reading = calloc(1, sizeof(*threads->reading));
	if (!threads->reading)
		return grtrace_fail_memory();
	threads->reading->stamps = GRTRACE_NO_INTERVAL;
	return grtrace_stamped_begin(&threads->records, clock);
}

int grtrace_threads_study(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	int err = 0;

	if (event->type == GRTRACE_EVENT_LOST)
		return add_loss(threads, event);
	if (event->type == GRTRACE_EVENT_WAIT_ENTER || event->type == GRTRACE_EVENT_WAIT_EXIT)
		err = grtrace_fence_waits_add(threads, event);
	else if (event->type == GRTRACE_EVENT_MARK)
		err = add_mark(threads, event);
	if (err || event->from_stock || !event->name || event->untimed || event->cpu < 0 ||
	    event->cpu >= GRTRACE_SCHED_CPUS)
		return err;
	return add_record(threads, event);
}

/*
 * Old versions of trace-cmd do not say that a buffer was overwritten. It shows when a busy CPU has
 * no switch for much longer at the beginning than ever after.
 */
static bool began_late(const struct grtrace_sched_reading *reading,
		       const struct grtrace_sched_cpu *cpu)
{
	return !reading->is_marked && cpu->nr_switches >= MANY_SWITCHES &&
	       (cpu->first_switch_ns - reading->stamps.from_ns) / SILENCES >
		       cpu->longest_silence_ns;
}

static int add_first_gaps(struct grtrace_threads *threads)
{
	const struct grtrace_sched_reading *reading = threads->reading;
	int err = 0;

	for (int i = 0; !err && i < reading->nr_cpus; i++) {
		const struct grtrace_sched_cpu *cpu = &reading->cpus[i];
		int64_t until_ns = began_late(reading, cpu) ? cpu->first_switch_ns :
				   reading->overwritten	    ? cpu->first_ns :
							      0;

		/* The gap must end before the steps that have that stamp. */
		if (until_ns > reading->stamps.from_ns)
			err = add_gap_step(threads, 0, GRTRACE_STEP_GAP, i) ?:
				      add_gap_step(threads, until_ns - 1, GRTRACE_STEP_GAP_END, i);
	}
	return err;
}

static int by_beginning(const void *left, const void *right)
{
	const struct grtrace_sched_trace *a = left, *b = right;

	return GRTRACE_COMPARE(a->time.from_ns, b->time.from_ns) ?:
		       GRTRACE_COMPARE(a->index, b->index);
}

/* A time that is in two traces, as in two files of the flight recorder, counts once. */
static int add_trace(struct grtrace_threads *threads)
{
	const struct grtrace_sched_reading *reading = threads->reading;
	size_t index = threads->records.nr_traces - 1, count = 0;
	const struct grtrace_clock_map *clock = threads->records.traces[index].clock;
	int err = grtrace_array_push(threads->traces, threads->nr_traces,
				     { index,
				       { grtrace_clock_map_ns(clock, reading->stamps.from_ns),
					 grtrace_clock_map_ns(clock, reading->stamps.to_ns) } });

	grtrace_array_sort(threads->traces, threads->nr_traces, by_beginning);
	for (size_t i = 0; i < threads->nr_traces; i++) {
		struct grtrace_sched_trace trace = threads->traces[i];

		if (count)
			trace.time.from_ns =
				MAX(trace.time.from_ns, threads->traces[count - 1].time.to_ns);
		if (trace.time.from_ns < trace.time.to_ns)
			threads->traces[count++] = trace;
	}
	threads->nr_traces = count;
	threads->nr_switches += reading->nr_switches;
	return err;
}

int grtrace_threads_end_input(struct grtrace_threads *threads)
{
	struct grtrace_sched_reading *reading = threads->reading;
	int err;

	for (int i = 0; i < reading->nr_cpus; i++) {
		if (reading->cpus[i].has_records)
			grtrace_interval_widen(&reading->stamps, reading->cpus[i].last_ns);
	}
	err = reading->nr_switches ? add_first_gaps(threads) ?: add_trace(threads) : 0;
	grtrace_fence_waits_forget(threads);
	free(threads->reading);
	threads->reading = NULL;
	return err;
}

bool grtrace_threads_cover(const struct grtrace_threads *threads, int64_t time_ns,
			   int64_t *until_ns)
{
	size_t next = grtrace_array_bound(threads->nr_traces, i,
					  threads->traces[i].time.to_ns <= time_ns);
	struct grtrace_interval time = next < threads->nr_traces ? threads->traces[next].time :
								   grtrace_instant(INT64_MAX);

	*until_ns = time.from_ns <= time_ns ? time.to_ns : time.from_ns;
	return time.from_ns <= time_ns;
}

void grtrace_threads_free(struct grtrace_threads *threads)
{
	grtrace_fence_waits_forget(threads);
	grtrace_spill_free(threads->waits);
	grtrace_stamped_free(&threads->records);
	free(threads->traces);
	free(threads->reading);
}
