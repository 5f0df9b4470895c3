// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/systrace.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/query/tracks/switches.h"

/* This gives up to about 200 MB, beyond which a browser may not open the rest of the file. */
#define RUNS_MAX 500000
/* Viewers insist on a priority, which is not kept. No task has this one. */
#define NO_PRIORITY "999"

struct writer {
	struct grtrace_json *json;
	int64_t origin_ns;
	bool has_begun;
};

struct word {
	char text[GRTRACE_COMM_LEN];
};

/* Perfetto splits a line at blanks and '=', and the word must need no escape in JSON. */
static struct word word_of(const struct grtrace_task *task)
{
	const char *comm = !task->tid ? "<idle>" : *task->comm ? task->comm : "<...>";
	struct word word = { "" };

	for (size_t i = 0; comm[i] && i < sizeof(word.text) - 1; i++) {
		word.text[i] = comm[i];
		if (comm[i] <= ' ' || comm[i] > '~' || strchr("\"\\=#{", comm[i]))
			word.text[i] = '_';
	}
	return word;
}

static int put_line(void *data, const struct grtrace_switch *event)
{
	static const char states[] = {
		[GRTRACE_THREAD_RUNNING] = 'R',
		[GRTRACE_THREAD_PREEMPTED] = 'R',
		[GRTRACE_THREAD_SLEEPING] = 'S',
		[GRTRACE_THREAD_IO] = 'D',
	};
	const struct word from = word_of(&event->from), to = word_of(&event->to);
	struct writer *writer = data;
	int64_t time_ns = MAX(event->time_ns - writer->origin_ns, 0);
	FILE *out = writer->json->out;

	if (!writer->has_begun) {
		grtrace_json_open_text(writer->json, "systemTraceEvents");
		/* Without the clock, chrome://tracing cannot line these up, and refuses the file. */
		fputs("# tracer: nop\\n# clock_type=LINUX_CLOCK_MONOTONIC\\n", out);
	}
	writer->has_begun = true;
	if (event->from.tid && event->from.pid > 0)
		fprintf(out, "%s-%d (%d)", from.text, event->from.tid, event->from.pid);
	else
		fprintf(out, "%s-%d (-----)", from.text, event->from.tid);
	fprintf(out, " [%03d] .... %" PRId64 ".%09" PRId64 ": ", event->cpu,
		time_ns / GRTRACE_NS_PER_S, time_ns % GRTRACE_NS_PER_S);
	if (event->is_wakeup)
		fprintf(out, "sched_waking: comm=%s pid=%d prio=" NO_PRIORITY " target_cpu=%03d\\n",
			to.text, event->to.tid, event->cpu);
	else
		fprintf(out,
			"sched_switch: prev_comm=%s prev_pid=%d prev_prio=" NO_PRIORITY
			" prev_state=%c ==> next_comm=%s next_pid=%d next_prio=" NO_PRIORITY "\\n",
			from.text, event->from.tid, states[event->state], to.text, event->to.tid);
	return 0;
}

int grtrace_systrace_put(struct grtrace_json *json, struct grtrace_session *session,
			 int64_t origin_ns)
{
	struct writer writer = { json, origin_ns, false };
	int err = grtrace_switches_walk(session, RUNS_MAX, put_line, &writer);

	if (writer.has_begun)
		grtrace_json_close_text(json);
	if (err != -E2BIG)
		return err;
	grtrace_session_warn(
		session,
		"CPU scheduling is left out, as a browser cannot show more than about %d context switches; narrow the time with --from and --to",
		RUNS_MAX);
	return 0;
}
