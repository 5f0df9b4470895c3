// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/hangs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/query/columns.h"
#include "common/sentence.h"
#include "common/text.h"

#define MOST_DESCRIBED 8

static const char *const job_names[] = { "device", "ring", "ctx",      "seqno",
					 "pid",	   "comm", "submit_ns" };

static struct grtrace_cell of_job(const void *row, int which)
{
	return grtrace_job_cell(&((const struct grtrace_hang *)row)->job, job_names[which]);
}

/* The last step before it stalled. */
static enum grtrace_step last_step(const struct grtrace_job *job)
{
	enum grtrace_step step = GRTRACE_START;

	while (step > GRTRACE_SUBMIT && !grtrace_job_saw(job, step))
		step--;
	return step;
}

enum { KIND, LAST_STEP, STALLED, BEHIND };

static struct grtrace_cell of_hang(const void *row, int which)
{
	static const char *const kinds[] = { "unfinished", "timed_out", "possible" };
	static const char *const steps[] = { "submit", "commit", "start" };
	const struct grtrace_hang *hang = row;

	switch (which) {
	case KIND:
		return grtrace_cell_text(kinds[hang->kind]);
	case LAST_STEP:
		return grtrace_cell_text(grtrace_job_saw(&hang->job, last_step(&hang->job)) ?
						 steps[last_step(&hang->job)] :
						 "");
	case STALLED:
		return grtrace_cell_number(GRTRACE_CELL_DURATION, hang->stalled_ns);
	default:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, hang->behind);
	}
}

struct grtrace_table grtrace_hangs_table(const struct grtrace_hangs *hangs)
{
	static const struct grtrace_column columns[] = {
		{ "kind", of_hang, KIND },
		{ "device", of_job, 0 },
		{ "ring", of_job, 1 },
		{ "ctx", of_job, 2 },
		{ "seqno", of_job, 3 },
		{ "pid", of_job, 4 },
		{ "comm", of_job, 5 },
		{ "submit_ns", of_job, 6 },
		{ "last_step", of_hang, LAST_STEP },
		{ "stalled_ns", of_hang, STALLED },
		{ "jobs_behind", of_hang, BEHIND },
		{ 0 },
	};

	return (struct grtrace_table){ columns, hangs->hangs, sizeof(*hangs->hangs),
				       hangs->nr_hangs };
}

static void describe(struct grtrace_sentence *to, const struct grtrace_hang *hang)
{
	static const char *const states[] = { "waiting in the scheduler", "on the ring",
					      "executing" };
	const char *state = states[last_step(&hang->job)];
	const struct grtrace_job *job = &hang->job;

	grtrace_sentence_add(to, "%sHANG: job %" PRIu64 ":%" PRIu64,
			     hang->kind == GRTRACE_HANG_POSSIBLE ? "POSSIBLE " : "", job->ctx,
			     job->seqno);
	if (job->pid != GRTRACE_UNKNOWN)
		grtrace_sentence_add(to, " of %s (%d)", job->comm, job->pid);
	if (job->ring && job->ring->name[0])
		grtrace_sentence_add(to, " on %s%s%s", job->ring->name,
				     job->ring->device[0] ? " of " : "", job->ring->device);
	if (hang->kind == GRTRACE_HANG_UNFINISHED)
		grtrace_sentence_add(to,
				     " never finished. When the trace ended, it had been %s for %s",
				     state, grtrace_duration_label(hang->stalled_ns).text);
	else if (hang->kind == GRTRACE_HANG_POSSIBLE)
		grtrace_sentence_add(
			to,
			" has no end, though the trace may lack it. It was last seen %s, %s before the trace ended",
			state, grtrace_duration_label(hang->stalled_ns).text);
	else if (hang->stalled_ns != GRTRACE_UNKNOWN)
		grtrace_sentence_add(to, " timed out after %s",
				     grtrace_duration_label(hang->stalled_ns).text);
	else
		grtrace_sentence_add(to, " timed out");
	if (hang->behind > 0)
		grtrace_sentence_add(to, ", with %" PRId64 " job%s behind it", hang->behind,
				     hang->behind == 1 ? "" : "s");
}

void grtrace_hangs_describe(const struct grtrace_hangs *hangs,
			    void (*fn)(void *data, const char *sentence), void *data)
{
	size_t described = MIN(hangs->nr_hangs, MOST_DESCRIBED);
	int64_t more = -(int64_t)described;
	struct grtrace_sentence sentence;

	for (size_t i = 0; i < described; i++) {
		sentence.text[0] = '\0';
		describe(&sentence, &hangs->hangs[i]);
		fn(data, sentence.text);
	}
	for (int kind = 0; kind < GRTRACE_NR_HANG_KINDS; kind++)
		more += hangs->counts[kind];
	snprintf(sentence.text, sizeof(sentence.text),
		 "Further hangs: %" PRId64 "; the column 'hung' counts them by ring and process",
		 more);
	if (more)
		fn(data, sentence.text);
}

static void put_line(void *out, const char *sentence)
{
	grtrace_text_put(out, sentence);
	fputs(".\n", out);
}

bool grtrace_hangs_put_text(FILE *out, const struct grtrace_hangs *hangs)
{
	const struct grtrace_quality *quality = &hangs->trace->quality;
	bool lacks_events = grtrace_quality_may_lack_steps(quality) || quality->stock.ragged;
	bool others = hangs->other_unfinished && !grtrace_hangs_are_hidden(quality);

	grtrace_hangs_describe(hangs, put_line, out);
	if (hangs->nr_hangs)
		fprintf(out, "For details, run 'grtrace explain %" PRIu64 ":%" PRIu64 "'.\n",
			hangs->hangs->job.ctx, hangs->hangs->job.seqno);
	if (others)
		fprintf(out, "Unfinished: %" PRId64 " %sjob%s in flight when the trace ended%s.\n",
			hangs->other_unfinished, hangs->nr_hangs ? "other " : "",
			hangs->other_unfinished == 1 ? " was" : "s were",
			lacks_events ? ", or lost their last events" : "");
	return hangs->nr_hangs || others;
}
