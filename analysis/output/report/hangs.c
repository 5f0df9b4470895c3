// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/hangs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/query/columns.h"
#include "common/sentence.h"
#include "common/text.h"

#define MOST_DESCRIBED 8

static struct grtrace_cell of_job(const void *row, int which)
{
	return grtrace_job_cell(&((const struct grtrace_hang *)row)->job, which);
}

/* The last step before the job stalled. */
static enum grtrace_step last_step(const struct grtrace_job *job)
{
	enum grtrace_step step = GRTRACE_START;

	while (step > GRTRACE_SUBMIT && !grtrace_job_saw(job, step))
		step--;
	return step;
}

enum { KIND, SUBMITTED, LAST_STEP };

static struct grtrace_cell of_hang(const void *row, int which)
{
	static const char *const kinds[] = { "unfinished", "timed_out", "possible" };
	static const char *const steps[] = { "submit", "commit", "start" };
	const struct grtrace_hang *hang = row;
	enum grtrace_step step = which == SUBMITTED ? GRTRACE_SUBMIT : last_step(&hang->job);

	if (which == KIND)
		return grtrace_cell_text(kinds[hang->kind]);
	if (!grtrace_job_saw(&hang->job, step))
		return GRTRACE_NO_CELL;
	if (which == SUBMITTED)
		return grtrace_cell_time(hang->job.at_ns[step] + hang->job.clock_offset_ns);
	return grtrace_cell_text(steps[step]);
}

struct grtrace_table grtrace_hangs_table(const struct grtrace_hangs *hangs)
{
	static const struct grtrace_column columns[] = {
		{ "kind", of_hang, KIND },
		{ "device", of_job, GRTRACE_FACT_DEVICE },
		{ "ring", of_job, GRTRACE_FACT_RING },
		{ "ctx", of_job, GRTRACE_FACT_CTX },
		{ "seqno", of_job, GRTRACE_FACT_SEQNO },
		{ "pid", of_job, GRTRACE_FACT_PID },
		{ "comm", of_job, GRTRACE_FACT_COMM },
		{ "submit_ns", of_hang, SUBMITTED },
		{ "last_step", of_hang, LAST_STEP },
		GRTRACE_MEMBER("stalled_ns", DURATION, struct grtrace_hang, stalled_ns),
		GRTRACE_MEMBER("jobs_behind", COUNT, struct grtrace_hang, behind),
		{ 0 },
	};

	return GRTRACE_TABLE(columns, hangs->hangs, hangs->nr_hangs);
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
				     grtrace_plural(hang->behind));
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
	grtrace_text_printf(out, "%s.\n", sentence);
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
