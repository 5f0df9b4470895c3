// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/pieces.h"

#include <errno.h>

#include "analysis/query/idle/holdups.h"
#include "common/log.h"

/* What a question to the threads has to bring back. */
struct note {
	const struct grtrace_ring *ring;
	int64_t submit_ns;
	/* Of the job's process. The pid is 0 or less if the thread has to tell them. */
	char comm[GRTRACE_COMM_LEN];
	int pid;
	/* After the submission. */
	enum grtrace_idle_reason reason;
	union {
		struct grtrace_task by;
		int64_t launched_ns;
	};
};

_Static_assert(sizeof(struct note) <= GRTRACE_THREAD_NOTE_MAX, "a note fits in a question");

/* A device's latest piece, which the next one may continue. */
struct held {
	struct grtrace_idle_piece piece;
	char *marker;
};

struct making {
	struct grtrace_measured measured;
	/* NULL if the inputs tell nothing of threads. */
	struct grtrace_thread_time *questions;
	bool has_switches;
	/* By the index of the device's ring. */
	struct held *held;
	grtrace_idle_fn fn;
	void *data;
};

static const struct grtrace_task nobody = { .pid = GRTRACE_UNKNOWN };

static int release(struct making *making, struct held *held)
{
	struct grtrace_idle_piece *piece = &held->piece;

	if (!piece->ring)
		return 0;
	piece->duration_ns = piece->time.to_ns - piece->time.from_ns;
	piece->count = 1;
	piece->marker = held->marker ?: "";
	piece->shown_offset_ns =
		grtrace_measured_shown_offset_ns(&making->measured, piece->time.from_ns);
	return making->fn(making->data, piece);
}

/* Takes the part of @piece that lies before @to_ns. */
static int put(struct making *making, struct grtrace_idle_piece *piece, int64_t to_ns,
	       enum grtrace_idle_reason reason, const struct grtrace_task *by)
{
	struct grtrace_interval time = { piece->time.from_ns, MIN(to_ns, piece->time.to_ns) };
	const char *marker = reason == GRTRACE_IDLE_UNKNOWN ? "" : piece->marker;
	struct held *held = &making->held[piece->ring->index];
	bool same_marker;
	int err;

	if (time.from_ns >= time.to_ns)
		return 0;
	piece->time.from_ns = time.to_ns;
	by = by->comm[0] || by->pid > 0 ? by : &nobody;
	same_marker = held->marker ? !strcmp(held->marker, marker) : !*marker;
	if (held->piece.ring && held->piece.time.to_ns == time.from_ns &&
	    held->piece.reason == reason && same_marker &&
	    !grtrace_task_compare(&held->piece.thread, &piece->thread) &&
	    !grtrace_task_compare(&held->piece.by, by)) {
		held->piece.time.to_ns = time.to_ns;
		return 0;
	}
	err = release(making, held);
	held->piece.ring = piece->ring;
	held->piece.time = time;
	held->piece.reason = reason;
	held->piece.thread = piece->thread;
	held->piece.by = *by;
	if (err || same_marker)
		return err;
	free(held->marker);
	held->marker = *marker ? strdup(marker) : NULL;
	return held->marker || !*marker ? 0 : grtrace_fail_memory();
}

static int take_answer(void *data, const struct grtrace_thread_piece *answer)
{
	const struct note *note = answer->note;
	struct grtrace_idle_piece piece = { note->ring, answer->time, .thread = answer->thread,
					    .marker = answer->marker };
	int64_t own_until_ns = note->submit_ns;
	const struct making *making = data;
	/* With no scheduler events, it does not matter that the job's thread is not known. */
	enum grtrace_idle_reason reason = answer->reason == GRTRACE_IDLE_UNKNOWN &&
							  !making->has_switches ?
						  GRTRACE_IDLE_HOST :
						  answer->reason;
	struct grtrace_task by = answer->by;

	/* As in stock events, a thread stands for its process where that is not known. */
	if (by.pid == GRTRACE_UNKNOWN && by.tid > 0)
		by.pid = by.tid;
	if (note->pid > 0) {
		piece.thread.pid = note->pid;
		memcpy(piece.thread.comm, note->comm, sizeof(note->comm));
	}
	piece.thread.tid = MAX(piece.thread.tid, 0);
	/* A thread that is stopped inside its launch call has not handed the job over. */
	if (note->reason == GRTRACE_IDLE_LAUNCH &&
	    (answer->reason == GRTRACE_IDLE_PREEMPTED || answer->reason == GRTRACE_IDLE_IO))
		own_until_ns = MAX(own_until_ns, note->launched_ns);
	return put(data, &piece, own_until_ns, reason, &by) ?:
		       put(data, &piece, INT64_MAX, note->reason,
			   note->reason == GRTRACE_IDLE_DEPENDENCY ? &note->by : &nobody);
}

static int take_holdup(void *data, const struct grtrace_holdup *holdup)
{
	const struct grtrace_gap *gap = holdup->gap;
	const struct grtrace_job *job = &gap->job;
	struct note note = { gap->ring, gap->is_doubtful ? 0 : job->at_ns[GRTRACE_SUBMIT],
			     .pid = job->stock_flags & GRTRACE_STOCK_THREAD_OWNER ? 0 : job->pid,
			     .reason = holdup->reason, .by = holdup->by };
	struct grtrace_thread_piece answer = {
		holdup->time, GRTRACE_IDLE_HOST, .thread = { job->tid, job->pid },
		.by = nobody, .marker = "",	 .note = &note
	};
	struct making *making = data;

	memcpy(note.comm, job->comm, sizeof(note.comm));
	if (holdup->reason == GRTRACE_IDLE_LAUNCH)
		note.launched_ns = holdup->launched_ns;
	if (making->questions && !gap->is_doubtful)
		return grtrace_thread_time_ask(making->questions, job, holdup->time, &note,
					       sizeof(note));
	memcpy(answer.thread.comm, job->comm, sizeof(job->comm));
	return take_answer(making, &answer);
}

static bool tells_of_threads(const struct grtrace_session *session)
{
	return session->threads.nr_switches || session->threads.nr_waits ||
	       session->markers.count || session->loaded & GRTRACE_LOAD_SPANS;
}

static int make(struct making *making, struct grtrace_session *session)
{
	int err = grtrace_measured_make(&making->measured, session);

	if (!err && tells_of_threads(session)) {
		making->questions = grtrace_thread_time_new(session);
		err = making->questions ? 0 : -ENOMEM;
	}
	err = err ?: grtrace_holdups_walk(session, &making->measured, take_holdup, making);
	if (!err && making->questions)
		err = grtrace_thread_time_answer(making->questions, take_answer, making);
	return err;
}

int grtrace_idle_find_pieces(struct grtrace_session *session, grtrace_idle_fn fn, void *data)
{
	struct making making = { .has_switches = session->threads.nr_switches,
				 .fn = fn,
				 .data = data };
	int err;

	making.held = calloc(session->trace->nr_rings + 1, sizeof(*making.held));
	if (!making.held)
		return grtrace_fail_memory();
	err = make(&making, session);
	for (size_t i = 0; i < session->trace->nr_rings; i++) {
		err = err ?: release(&making, &making.held[i]);
		free(making.held[i].marker);
	}
	if (making.questions)
		grtrace_thread_time_free(making.questions);
	grtrace_measured_free(&making.measured);
	free(making.held);
	return err;
}
