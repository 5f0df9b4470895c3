// SPDX-License-Identifier: GPL-2.0
/*
 * Following each job's path would take the square of a queue's depth. So all of a process's jobs
 * take each hop together: a sequence is walked once, knowing how many of them wait on it at each
 * moment.
 */
#include "analysis/query/explain/delays.h"

#include <errno.h>
#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

#define BOUNDED_ROWS 65536

/* From this time on, @change more jobs wait on the sequence. */
struct demand {
	const struct grtrace_cause_sequence *sequence;
	int64_t time_ns;
	int change;
	/* The reason at the first hop of these jobs. */
	enum grtrace_reason reason;
};

struct summing {
	const struct grtrace_causes *causes;
	struct grtrace_delays *delays;
	/* The process being summed, and the index of its first row. */
	struct grtrace_delay blank;
	size_t first_row;
	/* Indexed by cause and then by process: the index of the latest row, plus one. */
	size_t *rows;
	/* The demands that the next hop will walk. */
	struct demand *demands;
	size_t nr_demands;
	int hop;
	bool shared_once;
	/* The process lost time on a shared GPU. */
	bool has_estimate;
};

enum grtrace_cause grtrace_cause_of(enum grtrace_reason reason)
{
	static const enum grtrace_cause causes[GRTRACE_NR_REASONS] = {
		[GRTRACE_REASON_CONTEXT] = GRTRACE_CAUSE_UNKNOWN,
		[GRTRACE_REASON_FENCE] = GRTRACE_CAUSE_FENCE,
		[GRTRACE_REASON_RING_BUSY] = GRTRACE_CAUSE_UNKNOWN,
		[GRTRACE_REASON_SCHEDULER] = GRTRACE_CAUSE_SCHEDULER,
		[GRTRACE_REASON_QUEUE] = GRTRACE_CAUSE_UNKNOWN,
		[GRTRACE_REASON_LAUNCH] = GRTRACE_CAUSE_LAUNCH,
		[GRTRACE_REASON_EVICTED] = GRTRACE_CAUSE_EVICTED,
		[GRTRACE_REASON_SHARED] = GRTRACE_CAUSE_UNKNOWN,
		[GRTRACE_REASON_EXEC] = GRTRACE_CAUSE_JOB,
		[GRTRACE_REASON_COMPLETE] = GRTRACE_CAUSE_JOB,
		[GRTRACE_REASON_UNKNOWN] = GRTRACE_CAUSE_UNKNOWN,
	};

	return causes[reason];
}

const char *grtrace_cause_describe_wait(enum grtrace_cause cause)
{
	if (cause == GRTRACE_CAUSE_SCHEDULER)
		return "waiting for Linux's GPU scheduler";
	if (cause == GRTRACE_CAUSE_FENCE)
		return "waiting for a fence that belongs to no traced job";
	return "waiting for something that the trace does not show";
}

static void add_to(int64_t *sum_ns, __int128 ns)
{
	*sum_ns = (int64_t)MIN(*sum_ns + ns, INT64_MAX);
}

static int charge(struct summing *summing, const struct grtrace_cause_span *span, int count,
		  enum grtrace_reason reason)
{
	enum grtrace_cause cause = span->next ? GRTRACE_CAUSE_UNKNOWN :
						grtrace_cause_of(span->reason);
	bool by_job = cause == GRTRACE_CAUSE_JOB;
	size_t *row = &summing->rows[by_job ? GRTRACE_NR_CAUSES + span->phases->owner : cause];
	__int128 ns = (__int128)count * (span->to_ns - span->from_ns);
	struct grtrace_delays *delays = summing->delays;
	struct grtrace_delay *delay;

	if (*row <= summing->first_row) {
		int err = grtrace_capacity_check(GRTRACE_CAPACITY_DELAYS, delays->nr_delays + 1);

		if (err)
			return err;
		delay = grtrace_array_add(delays->delays, delays->nr_delays);
		if (!delay)
			return grtrace_fail_memory();
		*delay = summing->blank;
		delay->cause = cause;
		delay->culprit = by_job ? span->phases->job : NULL;
		*row = delays->nr_delays;
	}
	delay = &delays->delays[*row - 1];
	/* The ring was not busy after all. */
	if (reason == GRTRACE_REASON_RING_BUSY && !by_job)
		reason = span->reason;
	add_to(&delay->delay_ns, ns);
	add_to(&delay->by_reason_ns[reason], ns);
	return 0;
}

/* Accounts for @count jobs that each spend all of @span in its state. */
static int visit(struct summing *summing, struct grtrace_cause_span *span, int count,
		 enum grtrace_reason reason)
{
	if (span->reason == GRTRACE_REASON_SHARED && span->phases->job->kind) {
		summing->has_estimate = true;
		/* The job that lost the time is then the cause for the jobs behind it. */
		if (summing->hop && summing->shared_once) {
			span->reason = GRTRACE_REASON_EXEC;
			span->next = NULL;
		}
	}
	if (!span->next || summing->hop + 1 == GRTRACE_MAX_HOPS)
		return charge(summing, span, count, reason);
	return grtrace_array_push(summing->demands, summing->nr_demands, { span->next, span->from_ns, count, reason }) ?:
		       grtrace_array_push(summing->demands, summing->nr_demands,
					  { span->next, span->to_ns, -count, reason });
}

static int visit_job(struct summing *summing, const struct grtrace_job_phases *phases)
{
	struct grtrace_sequence_room room;
	const struct grtrace_cause_sequence *sequence = grtrace_causes_read(
		summing->causes, grtrace_causes_sequence(summing->causes, phases), &room);
	int err = 0;

	for (size_t i = 0; !err && i < sequence->nr_spans; i++) {
		struct grtrace_cause_span span = sequence->spans[i];

		span.from_ns = MAX(span.from_ns, phases->from_ns);
		if (span.from_ns < span.to_ns && grtrace_cause_of(span.reason) != GRTRACE_CAUSE_JOB)
			err = visit(summing, &span, 1, span.reason);
	}
	return err;
}

static int by_sequence_and_time(const void *left, const void *right)
{
	const struct demand *a = left, *b = right;

	if (a->sequence != b->sequence)
		return GRTRACE_COMPARE((uintptr_t)a->sequence, (uintptr_t)b->sequence);
	return a->reason != b->reason ? GRTRACE_COMPARE(a->reason, b->reason) :
					GRTRACE_COMPARE(a->time_ns, b->time_ns);
}

static int take_hop(struct summing *summing)
{
	struct demand *demands = summing->demands;
	size_t nr_demands = summing->nr_demands, cursor = 0;
	const struct grtrace_cause_sequence *sequence = NULL;
	struct grtrace_sequence_room room;
	int64_t count = 0;
	int err = 0;

	summing->demands = NULL;
	summing->nr_demands = 0;
	summing->hop++;
	qsort(demands, nr_demands, sizeof(*demands), by_sequence_and_time);
	/* The changes of one sequence and reason add up to 0, so the next starts from 0. */
	for (size_t i = 0; !err && i + 1 < nr_demands; i++) {
		int64_t now_ns = demands[i].time_ns, to_ns = demands[i + 1].time_ns;

		if (!i || demands[i].sequence != demands[i - 1].sequence)
			sequence = grtrace_causes_read(summing->causes, demands[i].sequence, &room);
		count += demands[i].change;
		if (!count)
			cursor = 0;
		while (!err && count && now_ns < to_ns) {
			struct grtrace_cause_span span =
				grtrace_cause_sequence_at(sequence, &cursor, now_ns);

			span.from_ns = now_ns;
			span.to_ns = now_ns = MIN(span.to_ns, to_ns);
			err = visit(summing, &span, (int)count, demands[i].reason);
		}
	}
	free(demands);
	return err;
}

static int sum_process(struct summing *summing, const struct grtrace_job_phases *const *jobs,
		       size_t nr_jobs)
{
	int err = 0;

	summing->blank = (struct grtrace_delay){ .victim = jobs[0]->job };
	summing->first_row = summing->delays->nr_delays;
	summing->hop = 0;
	summing->has_estimate = false;
	for (size_t i = 0; i < nr_jobs; i++) {
		/* A job with only one known step is not counted: it would lower the mean delay. */
		summing->blank.jobs += jobs[i]->to_ns > jobs[i]->from_ns;
		add_to(&summing->blank.latency_sum_ns, jobs[i]->to_ns - jobs[i]->from_ns);
	}
	for (size_t i = 0; !err && i < nr_jobs; i++)
		err = visit_job(summing, jobs[i]);
	while (!err && summing->nr_demands)
		err = take_hop(summing);
	for (size_t i = summing->first_row; i < summing->delays->nr_delays; i++) {
		struct grtrace_delay *delay = &summing->delays->delays[i];

		delay->is_estimated = summing->has_estimate &&
				      delay->cause != GRTRACE_CAUSE_EVICTED;
	}
	return err;
}

/* One process's part of the victims. */
struct process {
	size_t first, count;
	int64_t waited_ns;
};

static int by_longest_wait(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return GRTRACE_COMPARE(b->waited_ns, a->waited_ns) ?: GRTRACE_COMPARE(a->first, b->first);
}

/* Puts @victims into @sorted by process, and fills in @processes, which is indexed by owner. */
static void sort_by_process(const struct grtrace_job_phases **sorted, struct process *processes,
			    size_t nr_processes, const struct grtrace_job_phases *const *victims,
			    size_t nr_victims)
{
	for (size_t i = 0; i < nr_victims; i++)
		processes[victims[i]->owner].count++;
	for (size_t i = 0, first = 0; i < nr_processes; i++) {
		processes[i].first = first;
		first += processes[i].count;
		processes[i].count = 0;
	}
	for (size_t i = 0; i < nr_victims; i++) {
		const struct grtrace_job_phases *phases = victims[i];
		struct process *process = &processes[phases->owner];

		sorted[process->first + process->count++] = phases;
		add_to(&process->waited_ns,
		       phases->to_ns - phases->from_ns -
			       MAX(grtrace_job_duration_ns(phases->job, GRTRACE_T_EXEC), 0));
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct grtrace_delay *a = left, *b = right;

	if (a->delay_ns != b->delay_ns)
		return GRTRACE_COMPARE(b->delay_ns, a->delay_ns);
	if (a->victim->pid != b->victim->pid)
		return GRTRACE_COMPARE(a->victim->pid, b->victim->pid);
	return a->culprit && b->culprit ? GRTRACE_COMPARE(a->culprit->pid, b->culprit->pid) :
					  GRTRACE_COMPARE(a->cause, b->cause);
}

int grtrace_delays_make(struct grtrace_delays *delays, const struct grtrace_causes *causes,
			const struct grtrace_job_phases *const *victims, size_t nr_victims,
			unsigned int flags)
{
	size_t nr_processes = causes->phase_list->nr_owners;
	struct process *processes = calloc(nr_processes + 1, sizeof(*processes));
	const struct grtrace_job_phases **sorted =
		calloc(nr_victims + 1, sizeof(struct grtrace_job_phases *));
	struct summing summing = {
		.causes = causes,
		.delays = delays,
		.shared_once = flags & GRTRACE_DELAYS_SHARED_ONCE,
		.rows = calloc(GRTRACE_NR_CAUSES + nr_processes, sizeof(size_t)),
	};
	int err = processes && sorted && summing.rows ? 0 : -ENOMEM;

	*delays = (struct grtrace_delays){ 0 };
	if (err) {
		grtrace_fail_memory();
	} else {
		sort_by_process(sorted, processes, nr_processes, victims, nr_victims);
		qsort(processes, nr_processes, sizeof(*processes), by_longest_wait);
	}
	for (const struct process *process = processes; !err && process < processes + nr_processes;
	     process++) {
		if (flags & GRTRACE_DELAYS_BOUNDED && delays->nr_delays >= BOUNDED_ROWS)
			delays->nr_left_out += process->count > 0;
		else if (process->count)
			err = sum_process(&summing, &sorted[process->first], process->count);
	}
	grtrace_array_sort(delays->delays, delays->nr_delays, longest_first);
	free(summing.demands);
	free(summing.rows);
	free(sorted);
	free(processes);
	return err;
}

void grtrace_delays_free(struct grtrace_delays *delays)
{
	free(delays->delays);
}
