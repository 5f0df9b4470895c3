// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/describe.h"

#include <string.h>

#include "common/short_name.h"
#include "common/units.h"

const char *const grtrace_idle_reason_meanings[] = {
	[GRTRACE_IDLE_RUNNING] = "the thread was on a CPU, and had not submitted yet",
	[GRTRACE_IDLE_PREEMPTED] = "the thread was waiting for a CPU",
	[GRTRACE_IDLE_SLEEPING] = "the thread was asleep",
	[GRTRACE_IDLE_IO] = "the thread was blocked uninterruptibly, as for I/O",
	[GRTRACE_IDLE_SYNC] = "the thread was waiting for a fence or for the GPU",
	[GRTRACE_IDLE_HOST] = "the thread had not submitted yet; no scheduler events tell why",
	[GRTRACE_IDLE_LAUNCH] = "the job was submitted, and on its way",
	[GRTRACE_IDLE_DEPENDENCY] = "the job was waiting for a job or a fence elsewhere",
	[GRTRACE_IDLE_EVICTED] = "the job's queue was evicted",
	[GRTRACE_IDLE_UNKNOWN] = "the trace does not show the thread then, or may lack jobs",
};

static void add_thread(struct grtrace_sentence *sentence, const struct grtrace_task *thread)
{
	if (thread->tid)
		grtrace_sentence_add(sentence, "thread %d", thread->tid);
	else
		grtrace_sentence_add(sentence, "the submitting thread");
	if (thread->comm[0])
		grtrace_sentence_add(sentence, " of %s", thread->comm);
}

static void add_other(struct grtrace_sentence *sentence, const char *before,
		      const struct grtrace_task *by, const char *after)
{
	if (!by->comm[0] && by->pid == GRTRACE_UNKNOWN)
		return;
	grtrace_sentence_add(sentence, "%s%s", before, by->comm[0] ? by->comm : "a process");
	if (by->pid != GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, " (%d)", by->pid);
	grtrace_sentence_add(sentence, "%s", after);
}

static void add_marker(struct grtrace_sentence *sentence, const char *marker)
{
	if (*marker)
		grtrace_sentence_add(sentence, ", during '%s'", grtrace_name_shorten(marker).text);
}

const char *grtrace_idle_cpu_state(const struct grtrace_task *by)
{
	if (by->tid || by->pid > 0)
		return NULL;
	if (!strcmp(by->comm, GRTRACE_WAKE_UP_COMM))
		return "was waking up on an idle CPU (wake-up latency)";
	if (!strcmp(by->comm, GRTRACE_IDLE_COMM))
		return "was kept off an idle CPU (as by a CPU quota)";
	return NULL;
}

void grtrace_idle_add_owner(struct grtrace_sentence *sentence,
			    const struct grtrace_idle_piece *cause)
{
	add_thread(sentence, &cause->thread);
	add_marker(sentence, cause->marker);
}

void grtrace_idle_add_cause(struct grtrace_sentence *sentence,
			    const struct grtrace_idle_piece *cause)
{
	static const struct {
		const char *state;
		/* These go around the other task, if there is one. */
		const char *before;
		const char *after;
	} words[] = {
		[GRTRACE_IDLE_RUNNING] = { "was running, and had not submitted yet" },
		[GRTRACE_IDLE_PREEMPTED] = { "was preempted", " by ", "" },
		[GRTRACE_IDLE_SLEEPING] = { "was asleep", " until ", " woke it" },
		[GRTRACE_IDLE_IO] = { "was waiting for I/O or a lock in Linux", " until ",
				      " woke it" },
		[GRTRACE_IDLE_SYNC] = { "was waiting for a fence or for the GPU" },
		[GRTRACE_IDLE_HOST] = { "had not submitted yet" },
		[GRTRACE_IDLE_LAUNCH] = { "was still on its way to the GPU" },
		[GRTRACE_IDLE_DEPENDENCY] = { "was waiting for a fence", " of ", "" },
		[GRTRACE_IDLE_EVICTED] = { "was on an evicted queue" },
	};
	const char *idle_cpu =
		cause->reason == GRTRACE_IDLE_PREEMPTED ? grtrace_idle_cpu_state(&cause->by) : NULL;

	if (cause->reason == GRTRACE_IDLE_UNKNOWN) {
		grtrace_sentence_add(sentence, "%s", grtrace_idle_reason_meanings[cause->reason]);
		return;
	}
	if (cause->reason == GRTRACE_IDLE_HOST && !cause->thread.tid && !cause->thread.comm[0]) {
		grtrace_sentence_add(sentence, "no work had been submitted");
		add_marker(sentence, cause->marker);
		return;
	}
	if (cause->reason >= GRTRACE_IDLE_LAUNCH)
		grtrace_sentence_add(sentence, "the next job from ");
	add_thread(sentence, &cause->thread);
	grtrace_sentence_add(sentence, " %s", idle_cpu ?: words[cause->reason].state);
	if (words[cause->reason].before && !idle_cpu)
		add_other(sentence, words[cause->reason].before, &cause->by,
			  words[cause->reason].after);
	add_marker(sentence, cause->marker);
}

struct grtrace_sentence grtrace_idle_describe(const struct grtrace_idle_piece *cause)
{
	bool is_known = cause->reason != GRTRACE_IDLE_UNKNOWN;
	struct grtrace_sentence sentence = { "" };

	grtrace_sentence_add(&sentence, "%s %s%s%s%s",
			     is_known ? "the GPU waited" : "no job is seen for",
			     cause->bound ? "at least " : "",
			     grtrace_duration_label(cause->duration_ns).text,
			     cause->count > 1 ? " in all" : "", is_known ? " because " : "; ");
	grtrace_idle_add_cause(&sentence, cause);
	return sentence;
}
