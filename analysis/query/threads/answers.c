// SPDX-License-Identifier: GPL-2.0
/* Goes through questions and facts in time order. A piece ends only where its answer changes. */
#include <errno.h>
#include <sys/queue.h>

#include "analysis/query/threads/asked.h"
#include "analysis/query/threads/open_markers.h"
#include "common/array.h"

struct question {
	/* What is left of it. */
	struct grtrace_interval time;
	struct grtrace_question_data data;
};

/* A thread with open questions, whose answer depends on something that threads share. */
struct watcher {
	/* NULL if it is in no list. */
	const struct grtrace_asked_thread *thread;
	LIST_ENTRY(watcher) link;
};

LIST_HEAD(watchers, watcher);

struct grtrace_shared_markers {
	struct grtrace_open_markers of_main, of_others;
	struct watchers watchers;
};

struct cpu {
	struct grtrace_task task;
	int64_t to_ns;
	struct watchers watchers;
};

/* All that is known of one thread at @now_ns. */
struct grtrace_answering {
	int64_t now_ns;
	int64_t period_to_ns, sync_to_ns;
	enum grtrace_idle_reason period_reason;
	struct grtrace_period_data period;
	struct grtrace_open_markers markers;
	struct watcher on_cpu, on_markers;
	struct question *questions;
	size_t nr_questions, questions_room;
	/* The answer that has held until now. It owns its marker. */
	struct grtrace_thread_piece answer;
};

struct walk {
	const struct grtrace_threads *threads;
	grtrace_thread_piece_fn fn;
	void *data;
	/* By number. */
	struct cpu *cpus;
};

static const struct grtrace_task nobody = { 0, GRTRACE_UNKNOWN, "" };

/* These three lower *@until_ns to where their answer may change. */
static const char *find_marker(const struct grtrace_asked_thread *thread, int64_t *until_ns)
{
	const struct grtrace_answering *state = thread->answering;
	const char *name = grtrace_open_markers_find(&state->markers, state->now_ns, until_ns);
	const struct grtrace_shared_markers *shared;

	if (name || !thread->helpers)
		return name ?: "";
	/* Nothing tells for which of several other threads a helper works, so they give "". */
	shared = thread->helpers->markers;
	name = grtrace_open_markers_find(&shared->of_main, state->now_ns, until_ns);
	name = name ?: grtrace_open_markers_find(&shared->of_others, state->now_ns, until_ns);
	return name ?: "";
}

static struct grtrace_task find_preemptor(const struct walk *walk,
					  const struct grtrace_answering *state, int64_t *until_ns)
{
	const struct cpu *cpu = &walk->cpus[state->period.cpu];

	if (cpu->to_ns <= state->now_ns)
		return nobody;
	*until_ns = MIN(*until_ns, cpu->to_ns);
	if (state->period.follows_wakeup && !cpu->task.tid && *cpu->task.comm)
		return (struct grtrace_task){ 0, GRTRACE_UNKNOWN, GRTRACE_WAKE_UP_COMM };
	return cpu->task;
}

static enum grtrace_idle_reason find_reason(const struct walk *walk,
					    const struct grtrace_asked_thread *thread,
					    int64_t *until_ns)
{
	const struct grtrace_answering *state = thread->answering;
	enum grtrace_idle_reason reason = GRTRACE_IDLE_HOST;
	int64_t end_ns = INT64_MAX;

	if (state->period_to_ns > state->now_ns) {
		reason = state->period_reason;
		end_ns = state->period_to_ns;
	} else if (!thread->key.tid ||
		   (thread->host_tid &&
		    grtrace_threads_cover(walk->threads, state->now_ns, &end_ns))) {
		reason = GRTRACE_IDLE_UNKNOWN;
	}
	*until_ns = MIN(*until_ns, end_ns);
	/* A thread that cannot get a CPU would not go on even if the GPU were done. */
	if (state->sync_to_ns <= state->now_ns || reason == GRTRACE_IDLE_PREEMPTED)
		return reason;
	*until_ns = MIN(*until_ns, state->sync_to_ns);
	return GRTRACE_IDLE_SYNC;
}

/* Gives the answer so far to the questions that are over, or to all. */
static int pass_on(const struct walk *walk, const struct grtrace_asked_thread *thread, bool to_all)
{
	struct grtrace_answering *state = thread->answering;
	struct grtrace_thread_piece piece = state->answer;
	int err = 0;

	for (size_t i = state->nr_questions; !err && i--;) {
		struct question *question = &state->questions[i];
		bool is_over = question->time.to_ns <= state->now_ns;

		if ((!is_over && !to_all) || question->time.from_ns >= state->now_ns)
			continue;
		piece.time = (struct grtrace_interval){ question->time.from_ns, state->now_ns };
		piece.thread.tid = thread->host_tid ?: (int)thread->key.tid;
		piece.thread.pid = question->data.pid;
		memcpy(piece.thread.comm,
		       state->answer.thread.comm[0] ? state->answer.thread.comm :
						      question->data.comm,
		       GRTRACE_COMM_LEN);
		piece.note = question->data.note;
		err = walk->fn(walk->data, &piece);
		question->time.from_ns = state->now_ns;
		if (is_over)
			*question = state->questions[--state->nr_questions];
	}
	return err;
}

static int update_answer(const struct walk *walk, const struct grtrace_asked_thread *thread,
			 int64_t *until_ns)
{
	struct grtrace_answering *state = thread->answering;
	struct grtrace_thread_piece *answer = &state->answer;
	enum grtrace_idle_reason reason = find_reason(walk, thread, until_ns);
	const char *marker = find_marker(thread, until_ns);
	bool same_marker = answer->marker && !strcmp(marker, answer->marker);
	struct grtrace_task by = nobody;
	int err = 0;

	if (reason == GRTRACE_IDLE_PREEMPTED)
		by = find_preemptor(walk, state, until_ns);
	else if (reason < GRTRACE_IDLE_SYNC)
		by = state->period.by;
	if (!same_marker || reason != answer->reason || memcmp(&by, &answer->by, sizeof(by)) != 0)
		err = pass_on(walk, thread, true);
	answer->reason = reason;
	answer->by = by;
	answer->waker = state->period_to_ns > state->now_ns ? state->period.by : nobody;
	memcpy(answer->thread.comm, state->period.comm, GRTRACE_COMM_LEN);
	if (err || same_marker)
		return err;
	free((char *)answer->marker);
	answer->marker = strdup(marker);
	return answer->marker ? 0 : grtrace_fail_memory();
}

static int advance(const struct walk *walk, const struct grtrace_asked_thread *thread,
		   int64_t to_ns)
{
	struct grtrace_answering *state = thread->answering;
	int err = 0;

	while (!err && state->nr_questions && state->now_ns < to_ns) {
		int64_t until_ns = to_ns;

		for (size_t i = 0; i < state->nr_questions; i++)
			until_ns = MIN(until_ns, state->questions[i].time.to_ns);
		err = update_answer(walk, thread, &until_ns);
		state->now_ns = until_ns;
		err = err ?: pass_on(walk, thread, false);
	}
	state->now_ns = to_ns;
	return err;
}

static int open_question(struct grtrace_answering *state, const struct grtrace_thread_fact *fact)
{
	struct question *question;

	if (state->nr_questions == state->questions_room &&
	    !grtrace_array_add(state->questions, state->questions_room))
		return grtrace_fail_memory();
	question = &state->questions[state->nr_questions++];
	question->time = (struct grtrace_interval){ state->now_ns, fact->to_ns };
	memcpy(&question->data, fact + 1, sizeof(question->data));
	return 0;
}

static void unwatch(struct watcher *watcher)
{
	if (watcher->thread)
		LIST_REMOVE(watcher, link);
	watcher->thread = NULL;
}

static void watch(struct watchers *watchers, struct watcher *watcher,
		  const struct grtrace_asked_thread *thread)
{
	if (!watcher->thread)
		LIST_INSERT_HEAD(watchers, watcher, link);
	watcher->thread = thread;
}

/* Call it before what they watch changes. */
static int advance_watchers(const struct walk *walk, struct watchers *watchers, int64_t now_ns)
{
	int err = 0;

	for (struct watcher *watcher = LIST_FIRST(watchers), *next; !err && watcher;
	     watcher = next) {
		next = LIST_NEXT(watcher, link);
		err = advance(walk, watcher->thread, now_ns);
		if (!watcher->thread->answering->nr_questions)
			unwatch(watcher);
	}
	return err;
}

static int open_marker(struct grtrace_open_markers *markers, int64_t now_ns,
		       const struct grtrace_thread_fact *fact)
{
	return grtrace_open_markers_add(markers, (struct grtrace_interval){ now_ns, fact->to_ns },
					fact->owner,
					strndup((const char *)(fact + 1), GRTRACE_SPAN_TEXT_MAX));
}

static int take_shared_marker(const struct walk *walk, int64_t now_ns,
			      const struct grtrace_thread_fact *fact)
{
	struct grtrace_shared_markers *shared = fact->helpers->markers;
	bool of_main = fact->owner == GRTRACE_MAIN_THREAD;
	int err = advance_watchers(walk, &shared->watchers, now_ns);

	return err ?: open_marker(of_main ? &shared->of_main : &shared->of_others, now_ns, fact);
}

static int take_turn(const struct walk *walk, int64_t now_ns,
		     const struct grtrace_thread_fact *fact)
{
	const struct grtrace_period_data *turn = (const void *)(fact + 1);
	struct cpu *cpu = &walk->cpus[turn->cpu];
	int err = advance_watchers(walk, &cpu->watchers, now_ns);

	cpu->task = turn->by;
	cpu->to_ns = fact->to_ns;
	return err;
}

static int take_own_fact(const struct walk *walk, int64_t now_ns,
			 const struct grtrace_thread_fact *fact)
{
	const struct grtrace_asked_thread *thread = fact->thread;
	struct grtrace_answering *state = thread->answering;
	int err = advance(walk, thread, now_ns);

	if (err)
		return err;
	if (fact->kind == GRTRACE_FACT_QUESTION) {
		err = open_question(state, fact);
	} else if (fact->kind == GRTRACE_FACT_MARKER) {
		err = open_marker(&state->markers, now_ns, fact);
	} else if (fact->kind == GRTRACE_FACT_SYNC) {
		state->sync_to_ns = MAX(state->sync_to_ns, fact->to_ns);
	} else {
		unwatch(&state->on_cpu);
		state->period_to_ns = fact->to_ns;
		state->period_reason = fact->reason;
		memcpy(&state->period, fact + 1, sizeof(state->period));
	}
	if (state->nr_questions && thread->helpers)
		watch(&thread->helpers->markers->watchers, &state->on_markers, thread);
	if (state->nr_questions && state->period_reason == GRTRACE_IDLE_PREEMPTED)
		watch(&walk->cpus[state->period.cpu].watchers, &state->on_cpu, thread);
	return err;
}

static int take_fact(void *walk, int64_t now_ns, const void *record)
{
	const struct grtrace_thread_fact *fact = record;

	if (fact->kind == GRTRACE_FACT_TURN)
		return take_turn(walk, now_ns, fact);
	if (fact->kind == GRTRACE_FACT_SHARED_MARKER)
		return take_shared_marker(walk, now_ns, fact);
	return fact->from_trace && !fact->thread->host_tid ? 0 : take_own_fact(walk, now_ns, fact);
}

static int answer_all(struct grtrace_thread_time *questions, struct walk *walk,
		      struct grtrace_answering *state, struct grtrace_shared_markers *markers)
{
	struct grtrace_asked_thread *thread;
	struct grtrace_helpers *helpers;
	int err;

	for (helpers = questions->helpers; helpers; helpers = helpers->hh.next)
		helpers->markers = markers++;
	for (thread = questions->threads; thread; thread = thread->hh.next) {
		state->period_to_ns = state->sync_to_ns = INT64_MIN;
		thread->answering = state++;
	}
	err = grtrace_spill_walk(questions->facts, take_fact, walk);
	for (thread = questions->threads; thread; thread = thread->hh.next) {
		err = err ?: advance(walk, thread, INT64_MAX);
		grtrace_open_markers_free(&thread->answering->markers);
		free(thread->answering->questions);
		free((char *)thread->answering->answer.marker);
	}
	for (helpers = questions->helpers; helpers; helpers = helpers->hh.next) {
		grtrace_open_markers_free(&helpers->markers->of_main);
		grtrace_open_markers_free(&helpers->markers->of_others);
	}
	return err;
}

int grtrace_thread_facts_answer(struct grtrace_thread_time *questions, grtrace_thread_piece_fn fn,
				void *data)
{
	struct grtrace_answering *states =
		calloc(HASH_COUNT(questions->threads) + 1, sizeof(*states));
	struct grtrace_shared_markers *markers =
		calloc(HASH_COUNT(questions->helpers) + 1, sizeof(*markers));
	struct walk walk = { &questions->session->threads, fn, data,
			     calloc(GRTRACE_SCHED_CPUS, sizeof(struct cpu)) };
	int err = states && markers && walk.cpus ? answer_all(questions, &walk, states, markers) :
						   grtrace_fail_memory();

	free(walk.cpus);
	free(markers);
	free(states);
	return err;
}
