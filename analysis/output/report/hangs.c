// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/hangs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/query/columns.h"
#include "analysis/query/summary/hang_text.h"
#include "common/text.h"

#define MOST_DESCRIBED 8

static struct grtrace_cell of_job(const void *row, int which)
{
	return grtrace_job_cell(&((const struct grtrace_hang *)row)->job, which);
}

enum { KIND, SUBMITTED, LAST_STEP };

static struct grtrace_cell of_hang(const void *row, int which)
{
	static const char *const kinds[] = { "unfinished", "timed_out", "possible" };
	static const char *const steps[] = { "submit", "commit", "start" };
	const struct grtrace_hang *hang = row;
	enum grtrace_step step = which == SUBMITTED ? GRTRACE_SUBMIT : grtrace_hang_last_step(hang);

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

static void describe_from(const struct grtrace_hangs *hangs, size_t first,
			  void (*fn)(void *data, const char *sentence), void *data)
{
	size_t described = MIN(hangs->nr_hangs, MOST_DESCRIBED);
	int64_t more = -(int64_t)described;
	struct grtrace_sentence sentence;

	for (size_t i = first; i < described; i++) {
		sentence.text[0] = '\0';
		grtrace_hang_describe(&sentence, &hangs->hangs[i]);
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

void grtrace_hangs_describe(const struct grtrace_hangs *hangs,
			    void (*fn)(void *data, const char *sentence), void *data)
{
	describe_from(hangs, 0, fn, data);
}

static void put_line(void *out, const char *sentence)
{
	grtrace_text_printf(out, "%s.\n", sentence);
}

bool grtrace_hangs_put_text(FILE *out, const struct grtrace_hangs *hangs, bool after_findings)
{
	const struct grtrace_quality *quality = &hangs->trace->quality;
	bool lacks_events = grtrace_quality_may_lack_steps(quality) || quality->stock.ragged;
	bool others = hangs->other_unfinished && !grtrace_hangs_are_hidden(quality);
	size_t first = after_findings && hangs->nr_hangs;

	describe_from(hangs, first, put_line, out);
	if (hangs->nr_hangs && !after_findings)
		fprintf(out, "For details, run 'grtrace explain %" PRIu64 ":%" PRIu64 "'.\n",
			hangs->hangs->job.ctx, hangs->hangs->job.seqno);
	if (others)
		fprintf(out, "Unfinished: %" PRId64 " %sjob%s in flight when the trace ended%s.\n",
			hangs->other_unfinished, hangs->nr_hangs ? "other " : "",
			hangs->other_unfinished == 1 ? " was" : "s were",
			lacks_events ? ", or lost their last events" : "");
	return hangs->nr_hangs > first || others;
}
