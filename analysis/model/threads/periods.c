// SPDX-License-Identifier: GPL-2.0
/*
 * Plays the scheduler's steps again, and passes on each period as it ends. Where a step contradicts
 * what was known, events are missing, and the period that it would end is dropped.
 */
#include <errno.h>
#include <sys/queue.h>

#include "analysis/model/threads/steps.h"
#include "analysis/model/threads/threads.h"
#include "common/hash.h"
#include "common/log.h"

#define NR_TURNS 64
/* Otherwise the periods would be as many as the waiters times the switches. */
#define MAX_SPLIT_WAITERS 16
/* The waker chooses the thread's CPU within this time. A later move is the load balancer's. */
#define WAKING_NS 100000

LIST_HEAD(thread_list, thread);

struct thread {
	struct grtrace_task task;
	bool is_wanted;
	/* The rest is valid if its state is known. Only a wanted one is followed off its CPU. */
	bool is_known;
	bool is_preemption;
	/* Its CPU is only the one on which it ran last. */
	bool may_have_moved;
	/* A wake-up came while it was on its CPU, and may be meant for its next sleep. */
	bool woken_early;
	enum grtrace_thread_state state;
	int cpu;
	/* Nothing before this is left to be passed on. */
	int64_t since_ns;
	/* A thread that is off its CPU is among a CPU's waiters or the blocked ones. */
	LIST_ENTRY(thread) link;
	struct cpu *waits_for;
	UT_hash_handle hh;
};

struct cpu {
	/* NULL if it is idle, or if that is not known. */
	struct thread *current;
	bool is_known;
	int nr_gaps;
	/* No event has been lost since then. */
	int64_t complete_ns;
	struct thread_list waiters;
	size_t nr_waiters;
	/* Who had it lately. Waiters' periods are cut from these, before they are overwritten. */
	struct turn {
		int64_t from_ns;
		struct grtrace_task task;
		/* By a thread that has stopped waiting. */
		bool was_awaited;
	} turns[NR_TURNS];
	size_t nr_turns;
};

struct walk {
	const struct grtrace_owners *owners;
	/* NULL for the running periods of all threads. */
	grtrace_tid_filter wants;
	grtrace_period_fn fn, turn_fn;
	void *data;
	bool splits_waits;
	int err;

	const struct grtrace_sched_trace *trace;
	int64_t now_ns;
	struct thread *threads;
	struct thread_list blocked;
	/* All gaps that are open, those of them that are of every CPU, and when such a one ended. */
	int nr_gaps, nr_wide_gaps;
	int64_t complete_ns;
	int nr_cpus;
	struct cpu *cpus[GRTRACE_SCHED_CPUS];
};

static const struct grtrace_task no_task = { 0, GRTRACE_UNKNOWN, "" };
static const struct grtrace_task idle_task = { 0, GRTRACE_UNKNOWN, GRTRACE_IDLE_COMM };

/* Returns NULL for the idle task, or with walk->err set. */
static struct thread *get_thread(struct walk *walk, int tid)
{
	struct thread *thread = tid ? grtrace_hash_find(walk->threads, &tid, sizeof(tid)) : NULL;

	if (thread || !tid)
		return thread;
	thread = grtrace_hash_add(walk->threads, task.tid, &tid, sizeof(tid));
	if (!thread) {
		walk->err = grtrace_fail_memory();
		return NULL;
	}
	thread->task.pid = (int)grtrace_owners_of_thread(walk->owners, tid);
	thread->is_wanted = walk->wants && walk->wants(walk->data, tid);
	return thread;
}

/* Passes on the thread's time up to @to_ns. */
static void pass_on(struct walk *walk, struct thread *thread, int64_t to_ns,
		    const struct grtrace_task *by)
{
	struct grtrace_thread_period period = {
		.thread = thread->task,
		.time = grtrace_interval_common(
			(struct grtrace_interval){ thread->since_ns, to_ns }, walk->trace->time),
		.state = thread->state,
		.cpu = thread->state <= GRTRACE_THREAD_PREEMPTED ? thread->cpu : GRTRACE_UNKNOWN,
		.by = *by,
		.is_preemption = thread->is_preemption &&
				 thread->since_ns >= walk->trace->time.from_ns,
	};

	/* In text, a preemption may be too short to have a length. It still counts. */
	if (!walk->err && period.time.from_ns < period.time.to_ns + period.is_preemption)
		walk->err = walk->fn(walk->data, &period);
	thread->since_ns = to_ns;
	thread->is_preemption = false;
}

static bool splits_waits(const struct walk *walk, const struct cpu *cpu)
{
	return walk->splits_waits && cpu->nr_waiters <= MAX_SPLIT_WAITERS;
}

/* Call it before the turn is overwritten or dropped. */
static void pass_on_turn(struct walk *walk, int number, size_t index)
{
	const struct cpu *cpu = walk->cpus[number];
	const struct turn *turn = &cpu->turns[index % NR_TURNS];
	struct grtrace_interval time = { turn->from_ns, walk->now_ns };

	if (!walk->turn_fn || walk->err || (!turn->was_awaited && !cpu->nr_waiters))
		return;
	if (index + 1 < cpu->nr_turns)
		time.to_ns = cpu->turns[(index + 1) % NR_TURNS].from_ns;
	time = grtrace_interval_common(time, walk->trace->time);
	if (time.from_ns < time.to_ns)
		walk->err = walk->turn_fn(walk->data,
					  &(struct grtrace_thread_period){ turn->task, time,
									   GRTRACE_THREAD_RUNNING,
									   number, .by = no_task });
}

/* Passes on the thread's time up to now, and notes who had its CPU. */
static void pass_on_waiting(struct walk *walk, struct thread *thread)
{
	struct cpu *cpu = walk->cpus[thread->cpu];
	size_t oldest = cpu->nr_turns - MIN(cpu->nr_turns, NR_TURNS), next = cpu->nr_turns;
	const struct grtrace_task *by = &no_task;

	while (next > oldest && cpu->turns[(next - 1) % NR_TURNS].from_ns > thread->since_ns)
		next--;
	for (next -= next > oldest; next < cpu->nr_turns; next++) {
		struct turn *turn = &cpu->turns[next % NR_TURNS];

		turn->was_awaited = true;
		if (!splits_waits(walk, cpu))
			continue;
		if (turn->from_ns > thread->since_ns || by != &no_task)
			pass_on(walk, thread, MAX(turn->from_ns, thread->since_ns), by);
		by = &turn->task;
	}
	pass_on(walk, thread, walk->now_ns, by);
}

/* Nothing is known of the thread's time since its last period. */
static void forget(struct walk *walk, struct thread *thread)
{
	if (!thread->is_known)
		return;
	if (thread->state == GRTRACE_THREAD_RUNNING) {
		walk->cpus[thread->cpu]->current = NULL;
		walk->cpus[thread->cpu]->is_known = false;
	} else {
		LIST_REMOVE(thread, link);
		if (thread->waits_for)
			thread->waits_for->nr_waiters--;
	}
	thread->is_known = false;
	thread->since_ns = walk->now_ns;
}

static void end_period(struct walk *walk, struct thread *thread, const struct thread *waker)
{
	if (!thread->is_known)
		return;
	if (thread->state == GRTRACE_THREAD_PREEMPTED)
		pass_on_waiting(walk, thread);
	else if (thread->is_wanted || !walk->wants)
		pass_on(walk, thread, walk->now_ns, waker ? &waker->task : &no_task);
	forget(walk, thread);
}

/* While any CPU lacks events, a thread that seems to be off the CPUs may be on that one. */
static void begin_period(struct walk *walk, struct thread *thread, enum grtrace_thread_state state,
			 int cpu)
{
	thread->since_ns = walk->now_ns;
	if (state != GRTRACE_THREAD_RUNNING && (walk->nr_gaps || !thread->is_wanted))
		return;
	thread->is_known = true;
	thread->is_preemption = thread->may_have_moved = false;
	thread->state = state;
	thread->cpu = cpu;
	thread->waits_for = state == GRTRACE_THREAD_PREEMPTED ? walk->cpus[cpu] : NULL;
	if (state == GRTRACE_THREAD_RUNNING) {
		walk->cpus[cpu]->current = thread;
	} else if (thread->waits_for) {
		LIST_INSERT_HEAD(&thread->waits_for->waiters, thread, link);
		thread->waits_for->nr_waiters++;
	} else {
		LIST_INSERT_HEAD(&walk->blocked, thread, link);
	}
}

/* With no @thread, the CPU is idle. */
static void begin_turn(struct walk *walk, int number, struct thread *thread, int64_t from_ns)
{
	struct cpu *cpu = walk->cpus[number];
	struct thread *waiter;

	if (cpu->nr_turns >= NR_TURNS)
		pass_on_turn(walk, number, cpu->nr_turns - NR_TURNS);
	if (cpu->nr_turns && !(cpu->nr_turns % NR_TURNS) && splits_waits(walk, cpu)) {
		LIST_FOREACH(waiter, &cpu->waiters, link)
		pass_on_waiting(walk, waiter);
	}
	cpu->turns[cpu->nr_turns++ % NR_TURNS] =
		(struct turn){ from_ns, thread ? thread->task : idle_task, false };
	cpu->is_known = true;
	if (thread) {
		begin_period(walk, thread, GRTRACE_THREAD_RUNNING, number);
		thread->since_ns = from_ns;
	}
}

static bool lacks_events(const struct walk *walk, const struct cpu *cpu)
{
	return cpu->nr_gaps || walk->nr_wide_gaps;
}

/* A CPU with no switch so far has been running this thread all along. */
static void find_running(struct walk *walk, int number, struct thread *thread)
{
	const struct cpu *cpu = walk->cpus[number];

	if (!cpu->nr_turns && !lacks_events(walk, cpu) && !(thread && thread->is_known))
		begin_turn(walk, number, thread,
			   MAX(MAX(cpu->complete_ns, walk->complete_ns),
			       thread ? thread->since_ns : 0));
}

static void switch_out(struct walk *walk, const struct grtrace_sched_step *step)
{
	static const enum grtrace_thread_state states[] = {
		[GRTRACE_SCHED_RUNNABLE] = GRTRACE_THREAD_PREEMPTED,
		[GRTRACE_SCHED_SLEEPING] = GRTRACE_THREAD_SLEEPING,
		[GRTRACE_SCHED_UNINTERRUPTIBLE] = GRTRACE_THREAD_IO,
	};
	struct cpu *cpu = walk->cpus[step->cpu];
	struct thread *prev = cpu->current && cpu->current->task.tid == step->other_tid ?
				      cpu->current :
				      get_thread(walk, step->other_tid);

	find_running(walk, step->cpu, prev);
	if (!cpu->is_known || cpu->current != prev) {
		if (cpu->nr_turns)
			cpu->turns[(cpu->nr_turns - 1) % NR_TURNS].task = no_task;
		if (cpu->current)
			forget(walk, cpu->current);
		if (prev)
			forget(walk, prev);
	}
	if (!prev)
		return;
	end_period(walk, prev, NULL);
	if (step->state == GRTRACE_SCHED_DEAD) {
		HASH_DEL(walk->threads, prev);
		free(prev);
		return;
	}
	begin_period(walk, prev, states[step->state], step->cpu);
	prev->is_preemption = step->state == GRTRACE_SCHED_RUNNABLE;
}

static void switch_in(struct walk *walk, const struct grtrace_sched_step *step)
{
	struct thread *next = get_thread(walk, step->tid);

	if (next && next->is_known) {
		bool is_blocked = next->state > GRTRACE_THREAD_PREEMPTED;

		if (next->state == GRTRACE_THREAD_RUNNING) {
			forget(walk, next);
		} else if (is_blocked ? next->woken_early : next->may_have_moved) {
			next->state = GRTRACE_THREAD_PREEMPTED;
			next->cpu = step->cpu;
		}
		end_period(walk, next, NULL);
	}
	if (next)
		next->woken_early = false;
	if (!lacks_events(walk, walk->cpus[step->cpu]))
		begin_turn(walk, step->cpu, next, walk->now_ns);
}

static void wake(struct walk *walk, struct thread *thread, const struct grtrace_sched_step *step)
{
	/* An earlier thread had this id. */
	if (step->kind == GRTRACE_SCHED_WAKEUP_NEW)
		forget(walk, thread);
	if (thread->is_known && thread->state == GRTRACE_THREAD_RUNNING) {
		thread->woken_early = step->kind == GRTRACE_SCHED_WAKING;
		return;
	}
	if (!thread->is_known || thread->state != GRTRACE_THREAD_PREEMPTED) {
		end_period(walk, thread,
			   thread->is_wanted ? get_thread(walk, step->other_tid) : NULL);
		begin_period(walk, thread, GRTRACE_THREAD_PREEMPTED, step->cpu);
		thread->may_have_moved = step->kind == GRTRACE_SCHED_WAKING;
	}
}

static void move(struct walk *walk, struct thread *thread, int cpu, bool is_wakeup)
{
	int64_t since_ns = thread->since_ns;
	bool was_woken = thread->may_have_moved;

	if (!thread->is_known || thread->state != GRTRACE_THREAD_PREEMPTED)
		return;
	thread->may_have_moved = false;
	if (thread->cpu == cpu)
		return;
	/* A thread that is moved as it wakes never waited for its old CPU. */
	if (was_woken && (is_wakeup || walk->now_ns - since_ns < WAKING_NS)) {
		forget(walk, thread);
	} else {
		end_period(walk, thread, NULL);
		since_ns = walk->now_ns;
	}
	begin_period(walk, thread, GRTRACE_THREAD_PREEMPTED, cpu);
	thread->since_ns = since_ns;
}

/* Ends all that a gap of one CPU, or of all, leaves in doubt. */
static void end_periods(struct walk *walk, int number)
{
	while (!LIST_EMPTY(&walk->blocked))
		end_period(walk, LIST_FIRST(&walk->blocked), NULL);
	for (int i = 0; i < walk->nr_cpus; i++) {
		struct cpu *cpu = walk->cpus[i];

		while (cpu && !LIST_EMPTY(&cpu->waiters))
			end_period(walk, LIST_FIRST(&cpu->waiters), NULL);
		if (!cpu || (number >= 0 && i != number))
			continue;
		if (cpu->current)
			end_period(walk, cpu->current, NULL);
		for (size_t turn = MIN(cpu->nr_turns, NR_TURNS); turn; turn--)
			pass_on_turn(walk, i, cpu->nr_turns - turn);
		cpu->is_known = false;
		cpu->nr_turns = 0;
	}
}

static void take_gap(struct walk *walk, const struct grtrace_sched_step *step)
{
	struct cpu *cpu = step->cpu < 0 ? NULL : walk->cpus[step->cpu];
	int *nr_gaps = cpu ? &cpu->nr_gaps : &walk->nr_wide_gaps;

	if (step->kind == GRTRACE_STEP_GAP) {
		end_periods(walk, step->cpu);
		++*nr_gaps;
		walk->nr_gaps++;
	} else if (*nr_gaps) {
		--*nr_gaps;
		walk->nr_gaps--;
		*(cpu ? &cpu->complete_ns : &walk->complete_ns) = walk->now_ns;
	}
}

static void rename_thread(struct walk *walk, struct thread *thread, const char *comm)
{
	memcpy(thread->task.comm, comm, GRTRACE_COMM_LEN);
	if (thread->is_known && thread->state == GRTRACE_THREAD_RUNNING) {
		struct cpu *cpu = walk->cpus[thread->cpu];

		cpu->turns[(cpu->nr_turns - 1) % NR_TURNS].task = thread->task;
	}
}

static void take_thread_step(struct walk *walk, struct thread *thread,
			     const struct grtrace_sched_step *step)
{
	switch (step->kind) {
	case GRTRACE_STEP_NAME:
	case GRTRACE_STEP_SAVED_NAME:
		if (step->kind == GRTRACE_STEP_NAME || !thread->task.comm[0])
			rename_thread(walk, thread, ((const struct grtrace_name_step *)step)->comm);
		break;
	case GRTRACE_STEP_SEEN:
		find_running(walk, step->cpu, thread);
		break;
	case GRTRACE_SCHED_MIGRATE:
		move(walk, thread, step->cpu, false);
		break;
	default:
		wake(walk, thread, step);
		if (step->kind == GRTRACE_SCHED_WAKEUP)
			move(walk, thread, step->cpu, true);
	}
}

static int take_step(void *data, int64_t now_ns, const void *record)
{
	const struct grtrace_sched_step *step = record;
	struct walk *walk = data;
	struct thread *thread;

	walk->now_ns = now_ns;
	if (step->cpu >= 0 && !walk->cpus[step->cpu]) {
		walk->cpus[step->cpu] = calloc(1, sizeof(struct cpu));
		if (!walk->cpus[step->cpu])
			return grtrace_fail_memory();
		walk->nr_cpus = MAX(walk->nr_cpus, step->cpu + 1);
	}
	if (step->kind == GRTRACE_SCHED_SWITCH) {
		switch_out(walk, step);
		switch_in(walk, step);
	} else if (step->kind >= GRTRACE_STEP_GAP) {
		take_gap(walk, step);
	} else if ((thread = get_thread(walk, step->tid))) {
		take_thread_step(walk, thread, step);
	}
	return walk->err;
}

static int walk_traces(const struct grtrace_threads *threads, const struct walk *request)
{
	int err = 0;

	for (size_t i = 0; !err && i < threads->nr_traces; i++) {
		struct walk *walk = malloc(sizeof(*walk));

		if (!walk)
			return grtrace_fail_memory();
		*walk = *request;
		walk->owners = threads->owners;
		walk->trace = &threads->traces[i];
		walk->err = grtrace_stamped_walk(&threads->records, walk->trace->index, take_step,
						 walk);
		walk->now_ns = MAX(walk->now_ns, walk->trace->time.to_ns);
		end_periods(walk, GRTRACE_UNKNOWN);
		err = walk->err;
		for (int cpu = 0; cpu < walk->nr_cpus; cpu++)
			free(walk->cpus[cpu]);
		GRTRACE_HASH_FREE(walk->threads);
		free(walk);
	}
	return err;
}

int grtrace_threads_walk(const struct grtrace_threads *threads, grtrace_tid_filter wants,
			 grtrace_period_fn fn, void *data)
{
	return walk_traces(
		threads, &(struct walk){ .wants = wants, fn, .data = data, .splits_waits = true });
}

int grtrace_threads_walk_states(const struct grtrace_threads *threads, grtrace_tid_filter wants,
				grtrace_period_fn fn, grtrace_period_fn turn_fn, void *data)
{
	return walk_traces(threads, &(struct walk){ .wants = wants, fn, turn_fn, .data = data });
}

int grtrace_threads_walk_cpus(const struct grtrace_threads *threads, grtrace_period_fn fn,
			      void *data)
{
	return walk_traces(threads, &(struct walk){ .fn = fn, .data = data });
}
