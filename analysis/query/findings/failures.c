// SPDX-License-Identifier: GPL-2.0
/* The findings about what went wrong: in the GPU, in a job, or in the recording. */
#include <inttypes.h>

#include "analysis/query/findings/finder.h"
#include "analysis/query/summary/hang_text.h"
#include "common/names.h"

/* A loss of one event in this many undermines the figures. */
#define LOST_PART 100

int grtrace_find_hang(const struct grtrace_finder *finder)
{
	const struct grtrace_hangs *hangs = &finder->summary->hangs;
	struct grtrace_sentence says = { "" };
	int64_t more = -1;

	if (!hangs->nr_hangs)
		return 0;
	grtrace_hang_describe(&says, hangs->hangs);
	for (int kind = 0; kind < GRTRACE_NR_HANG_KINDS; kind++)
		more += hangs->counts[kind];
	if (more)
		grtrace_sentence_add(
			&says, ". %" PRId64 " more job%s %s", more, grtrace_plural(more),
			hangs->counts[GRTRACE_HANG_POSSIBLE] ? "may have hung" : "hung");
	return grtrace_finder_add_job(finder, "hang", &says, &hangs->hangs->job);
}

static int find_queue_faults(const struct grtrace_finder *finder)
{
	const struct grtrace_queues *queues = &finder->session->queues;
	const struct grtrace_tsgs *nvidia = &queues->nvidia;
	struct grtrace_sentence says = { "" };

	if (queues->nr_faults) {
		grtrace_sentence_add(&says, "The GPU had %zu memory fault%s in ", queues->nr_faults,
				     queues->nr_faults == 1 ? "" : "s, the first");
		grtrace_sentence_add_process(
			&says, grtrace_owners_comm(&finder->session->owners, queues->faults->pid),
			queues->faults->pid);
	}
	if (nvidia->nr_xids)
		grtrace_sentence_add(&says, "%sNVIDIA's driver reported %zu GPU error%s Xid %lld",
				     queues->nr_faults ? ". " : "", nvidia->nr_xids,
				     nvidia->nr_xids == 1 ? "," : "s, the first of them",
				     nvidia->xids->xid);
	return says.text[0] ? grtrace_finder_add(finder, "fault", &says, "queues",
						 GRTRACE_COMMAND_MONOTONIC) :
			      0;
}

/* These are counted over the entire trace. A reset can end the jobs of any process. */
static int find_driver_errors(const struct grtrace_finder *finder)
{
	const struct grtrace_session *session = finder->session;
	const int64_t *errors = session->trace->quality.errors;
	int64_t faults = session->queues.nr_faults ? 0 : errors[GRTRACE_ERROR_FAULT];
	int64_t resets = errors[GRTRACE_ERROR_RESET];
	struct grtrace_sentence says = { "The driver reported " };

	if (!faults && !resets)
		return 0;
	if (faults)
		grtrace_sentence_add(&says, "%" PRId64 " GPU memory fault%s%s", faults,
				     grtrace_plural(faults), resets ? " and " : "");
	if (resets)
		grtrace_sentence_add(&says, "%" PRId64 " GPU reset%s", resets,
				     grtrace_plural(resets));
	if (!grtrace_selection_is_all(&session->selection))
		grtrace_sentence_add(&says, " in the entire trace");
	return grtrace_finder_add(finder, faults ? "fault" : "reset", &says, "timeline",
				  GRTRACE_COMMAND_ENTIRE);
}

int grtrace_find_faults(const struct grtrace_finder *finder)
{
	return find_queue_faults(finder) ?: find_driver_errors(finder);
}

int grtrace_find_failed(const struct grtrace_finder *finder)
{
	const struct grtrace_summary *summary = finder->summary;
	struct grtrace_sentence says = { "" };

	if (!summary->failed)
		return 0;
	grtrace_sentence_add(&says, "%" PRId64 " %sjob%s failed%s ", summary->failed,
			     summary->hangs.counts[GRTRACE_HANG_TIMED_OUT] ? "other " : "",
			     grtrace_plural(summary->failed),
			     summary->failed == 1 ? ":" : ". The first was");
	grtrace_job_describe(&says, &summary->first_failed);
	grtrace_sentence_add(&says, ", with %s",
			     grtrace_status_label(summary->first_failed.status).text);
	return grtrace_finder_add_job(finder, "failed", &says, &summary->first_failed);
}

/* CPUs' buffers seldom begin together. That matters little if most of the time has them all. */
static bool is_mostly_loss_free(const struct grtrace_summary *summary)
{
	const struct grtrace_stock_findings *stock = &summary->trace->quality.stock;

	return stock->ragged && !summary->ragged &&
	       summary->slicing.span_ns >= summary->span_ns / 2;
}

int grtrace_find_lost_events(const struct grtrace_finder *finder)
{
	const struct grtrace_quality *quality = &finder->session->trace->quality;
	int64_t kept = quality->events + quality->other_events + finder->session->profile.nr_spans;
	struct grtrace_sentence says = { "" };

	if (!finder->summary->jobs || quality->selected_loss_free)
		return 0;
	if (quality->file_damaged || quality->profile_lacks_records)
		grtrace_sentence_add(&says, "An input is cut short or damaged");
	else if (quality->lost_events && quality->lost_events >= kept / LOST_PART)
		grtrace_sentence_add(&says, "The recording lost %s%" PRId64 " event%s",
				     quality->lost_uncounted ? "at least " : "",
				     quality->lost_events, grtrace_plural(quality->lost_events));
	else if (quality->lost_uncounted && !is_mostly_loss_free(finder->summary))
		grtrace_sentence_add(&says, "The recording lost an unknown number of events");
	else
		return 0;
	grtrace_sentence_add(&says, ", so jobs may be missing, and with them a delay or its cause");
	return grtrace_finder_add(finder, "lost_events", &says, "report --jobs",
				  GRTRACE_COMMAND_SELECTED);
}
