// SPDX-License-Identifier: GPL-2.0
/* Goes through questions and facts in time order. A piece ends only where its answer changes. */
#include <errno.h>

#include "analysis/query/threads/asked.h"
#include "common/array.h"

struct question {
	/* What is left of it. */
	struct grtrace_interval time;
	struct grtrace_question_data data;
};

struct marker {
	struct grtrace_interval time;
	int owner;
	char *name;
};

/* All that is known of one thread at @now_ns. */
struct grtrace_answering {
	int64_t now_ns;
	int64_t period_to_ns, sync_to_ns;
	enum grtrace_idle_reason period_reason;
	struct grtrace_period_data period;
	struct marker *markers;
	size_t nr_markers, markers_room;
	struct question *questions;
	size_t nr_questions, questions_room;
	/* The answer that has held until now. It owns its marker. */
	struct grtrace_thread_piece answer;
};

struct walk {
	const struct grtrace_threads *threads;
	grtrace_thread_piece_fn fn;
	void *data;
};

static void drop_ended_markers(struct grtrace_answering *state)
{
	for (size_t i = state->nr_markers; i--;) {
		if (state->markers[i].time.to_ns <= state->now_ns) {
			free(state->markers[i].name);
			state->markers[i] = state->markers[--state->nr_markers];
		}
	}
}

/* The thread's own markers go first, and then the main thread's. */
static int rank_of(const struct marker *marker)
{
	return !marker->owner ? 2 : marker->owner == GRTRACE_MAIN_THREAD;
}

static bool is_better(const struct marker *a, const struct marker *b)
{
	if (rank_of(a) != rank_of(b))
		return rank_of(a) > rank_of(b);
	if (a->time.from_ns != b->time.from_ns)
		return a->time.from_ns > b->time.from_ns;
	return a->time.to_ns < b->time.to_ns;
}

/* These two lower *@until_ns to where their answer may change. */
static const char *find_marker(struct grtrace_answering *state, int64_t *until_ns)
{
	const struct marker *best = NULL;
	bool several = false;

	drop_ended_markers(state);
	for (size_t i = 0; i < state->nr_markers; i++) {
		const struct marker *marker = &state->markers[i];

		*until_ns = MIN(*until_ns, marker->time.to_ns);
		several |= marker->owner != state->markers[0].owner;
		if (!best || is_better(marker, best))
			best = marker;
	}
	/* Nothing tells for which of several other threads a helper works. */
	return !best || (several && !rank_of(best)) ? "" : best->name;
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
	const char *marker = find_marker(state, until_ns);
	bool same_marker = answer->marker && !strcmp(marker, answer->marker);
	struct grtrace_task by = { 0, GRTRACE_UNKNOWN, "" };
	int err = 0;

	if (reason < GRTRACE_IDLE_SYNC)
		by = state->period.by;
	if (!same_marker || reason != answer->reason || memcmp(&by, &answer->by, sizeof(by)) != 0)
		err = pass_on(walk, thread, true);
	answer->reason = reason;
	answer->by = by;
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

static int open_marker(struct grtrace_answering *state, const struct grtrace_thread_fact *fact)
{
	char *name = strndup((const char *)(fact + 1), GRTRACE_SPAN_TEXT_MAX);

	drop_ended_markers(state);
	if (!name || (state->nr_markers == state->markers_room &&
		      !grtrace_array_add(state->markers, state->markers_room))) {
		free(name);
		return grtrace_fail_memory();
	}
	state->markers[state->nr_markers++] =
		(struct marker){ { state->now_ns, fact->to_ns }, fact->owner, name };
	return 0;
}

static int take_fact(void *walk, int64_t now_ns, const void *record)
{
	const struct grtrace_thread_fact *fact = record;
	struct grtrace_answering *state = fact->thread->answering;
	int err;

	if (fact->from_trace && !fact->thread->host_tid)
		return 0;
	err = advance(walk, fact->thread, now_ns);
	if (err || fact->kind == GRTRACE_FACT_QUESTION)
		return err ?: open_question(state, fact);
	if (fact->kind == GRTRACE_FACT_MARKER)
		return open_marker(state, fact);
	if (fact->kind == GRTRACE_FACT_SYNC) {
		state->sync_to_ns = MAX(state->sync_to_ns, fact->to_ns);
	} else {
		state->period_to_ns = fact->to_ns;
		state->period_reason = fact->reason;
		memcpy(&state->period, fact + 1, sizeof(state->period));
	}
	return 0;
}

int grtrace_thread_facts_answer(struct grtrace_thread_time *questions, grtrace_thread_piece_fn fn,
				void *data)
{
	struct grtrace_answering *states =
		calloc(HASH_COUNT(questions->threads) + 1, sizeof(*states));
	struct walk walk = { &questions->session->threads, fn, data };
	struct grtrace_answering *state = states;
	struct grtrace_asked_thread *thread;
	int err;

	if (!states)
		return grtrace_fail_memory();
	for (thread = questions->threads; thread; thread = thread->hh.next) {
		state->period_to_ns = state->sync_to_ns = INT64_MIN;
		thread->answering = state++;
	}
	err = grtrace_spill_walk(questions->facts, take_fact, &walk);
	for (thread = questions->threads; thread; thread = thread->hh.next) {
		state = thread->answering;
		err = err ?: advance(&walk, thread, INT64_MAX);
		state->now_ns = INT64_MAX;
		drop_ended_markers(state);
		free(state->markers);
		free(state->questions);
		free((char *)state->answer.marker);
	}
	free(states);
	return err;
}
