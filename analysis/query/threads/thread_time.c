// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/threads/thread_time.h"

#include <errno.h>

#include "analysis/query/threads/asked.h"
#include "common/log.h"

#define MEMORY (2 << 20)

const char *const grtrace_idle_reason_names[] = {
	[GRTRACE_IDLE_RUNNING] = "running",
	[GRTRACE_IDLE_PREEMPTED] = "preempted",
	[GRTRACE_IDLE_SLEEPING] = "sleeping",
	[GRTRACE_IDLE_IO] = "io",
	[GRTRACE_IDLE_SYNC] = "sync",
	[GRTRACE_IDLE_HOST] = "host",
	[GRTRACE_IDLE_LAUNCH] = "launch",
	[GRTRACE_IDLE_DEPENDENCY] = "dependency",
	[GRTRACE_IDLE_EVICTED] = "evicted",
	[GRTRACE_IDLE_UNKNOWN] = "unknown",
	NULL,
};

struct grtrace_thread_time *grtrace_thread_time_new(struct grtrace_session *session)
{
	struct grtrace_thread_time *questions = calloc(1, sizeof(*questions));

	if (!questions) {
		grtrace_fail_memory();
		return NULL;
	}
	questions->session = session;
	questions->time = GRTRACE_NO_INTERVAL;
	questions->facts = grtrace_spill_new(
		MEMORY, sizeof(struct grtrace_thread_fact) + GRTRACE_SPAN_TEXT_MAX + 1, NULL);
	if (questions->facts)
		return questions;
	free(questions);
	return NULL;
}

/* The sample stays spread over all the jobs, however many there are. */
static void note_launch(struct grtrace_asked_thread *thread, int64_t time_ns)
{
	if (thread->nr_jobs++ % thread->stride)
		return;
	if (thread->nr_launches == GRTRACE_NR_LAUNCHES) {
		thread->nr_launches /= 2;
		thread->stride *= 2;
		for (size_t i = 0; i < thread->nr_launches; i++)
			thread->launches_ns[i] = thread->launches_ns[2 * i];
	}
	thread->launches_ns[thread->nr_launches++] = time_ns;
}

int grtrace_thread_time_ask(struct grtrace_thread_time *questions, const struct grtrace_job *job,
			    struct grtrace_interval time, const void *note, size_t note_size)
{
	const struct grtrace_asked_key key = { job->ring ? job->ring->process : NULL,
					       MAX(job->tid, 0) };
	const struct grtrace_subject owner = { job->pid, .is_thread = job->from_stock };
	struct grtrace_asked_thread *thread =
		grtrace_hash_get(questions->threads, key, &key, sizeof(key));
	struct grtrace_question_data question = { .pid = (int)grtrace_subject_process(
							  &questions->session->owners, &owner) };

	if (!thread)
		return grtrace_fail_memory();
	if (!thread->stride) {
		thread->stride = 1;
		thread->time = time;
		thread->pid = question.pid;
	}
	thread->time = grtrace_interval_hull(thread->time, time);
	questions->time = grtrace_interval_hull(questions->time, time);
	if (grtrace_job_saw(job, GRTRACE_SUBMIT))
		note_launch(thread, job->at_ns[GRTRACE_SUBMIT]);
	memcpy(question.comm, job->comm, sizeof(question.comm));
	if (note_size)
		memcpy(question.note, note, note_size);
	return grtrace_thread_fact_add(
		questions, time.from_ns,
		(struct grtrace_thread_fact){
			{ thread }, time.to_ns, .kind = GRTRACE_FACT_QUESTION },
		&question, sizeof(question));
}

int grtrace_thread_time_ask_task(struct grtrace_thread_time *questions,
				 const struct grtrace_task *thread, struct grtrace_interval time,
				 const void *note, size_t note_size)
{
	struct grtrace_job owner = { .pid = thread->tid,
				     .tid = thread->tid,
				     .at_ns[GRTRACE_SUBMIT] = GRTRACE_UNKNOWN };

	memcpy(owner.comm, thread->comm, sizeof(owner.comm));
	return grtrace_thread_time_ask(questions, &owner, time, note, note_size);
}

int grtrace_thread_time_answer(struct grtrace_thread_time *questions, grtrace_thread_piece_fn fn,
			       void *data)
{
	if (!questions->threads)
		return 0;
	return grtrace_thread_facts_find(questions) ?:
		       grtrace_thread_facts_answer(questions, fn, data);
}

void grtrace_thread_time_free(struct grtrace_thread_time *questions)
{
	if (!questions)
		return;
	GRTRACE_HASH_FREE(questions->threads);
	GRTRACE_HASH_FREE(questions->helpers);
	grtrace_spill_free(questions->facts);
	free(questions);
}
