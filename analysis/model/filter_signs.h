/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recognises a filter in a recording that grtrace did not make. trace-cmd saves no filter in its
 * file, so only the list of enabled events and the events themselves can show one. Memory is fixed.
 */
#ifndef GRTRACE_MODEL_FILTER_SIGNS_H
#define GRTRACE_MODEL_FILTER_SIGNS_H

#include "analysis/read/event.h"

enum grtrace_filter_sign {
	GRTRACE_SIGN_NONE,
	/* No event was enabled that tells of a job's end. */
	GRTRACE_SIGN_ENDS_DISABLED,
	/* Steps are missing, and the events that are there ran in the submitting threads. */
	GRTRACE_SIGN_PID,
	/* No job reached a ring. A ring that was stuck before the recording looks the same. */
	GRTRACE_SIGN_ONLY_SUBMITS,
	GRTRACE_SIGN_STEPS_MISSING,
	GRTRACE_SIGN_SEQNO_GAPS,
	/* A job started at the end of one that is not in the recording. */
	GRTRACE_SIGN_JOB_AHEAD_MISSING,
	/* The first job did, and the latencies begin at a threshold. */
	GRTRACE_SIGN_LATENCY_THRESHOLD,
};

#define GRTRACE_SIGNS_SLOTS 128
#define GRTRACE_SIGNS_THREAD_WORDS 64
#define GRTRACE_SIGNS_NR_STEPS (GRTRACE_EVENT_COMPLETE + 1)

/* The members are filter_signs.c's. A zeroed one is ready for an input. */
struct grtrace_filter_signs {
	/* The recording is grtrace's own, whose marks tell of its filters. */
	bool marked;
	/* Lost events, thinning or damage account for whatever is missing. */
	bool explained;
	struct grtrace_file_notes file;

	/* Of grtrace's events, by type. */
	struct grtrace_step_count {
		int64_t events;
		/* The completions that tell of this step at a time within the recording. */
		int64_t expected;
		/* The latest, as a job may be in two buffers. */
		uint64_t ctx;
		uint64_t seqno;
	} steps[GRTRACE_SIGNS_NR_STEPS];
	int64_t first_ns;
	int64_t job_waits;
	/* Threads' waits that have not ended with a signalled fence. */
	int64_t unanswered_waits;
	/* A bit for a hash of each thread that submitted, and of each in which a step ran. */
	uint64_t submitters[GRTRACE_SIGNS_THREAD_WORDS];
	uint64_t threads[GRTRACE_SIGNS_THREAD_WORDS];

	/* One context or ring takes the slot of another, whose signs are then added up. */
	struct grtrace_context_signs {
		uint64_t ctx;
		bool used;
		/* Ranges of seqnos, each valid if its count is not 0. */
		struct grtrace_seqno_range {
			int64_t count;
			uint64_t lowest;
			uint64_t highest;
		} submitted, completed, numbered, awaited;
		/* When its latest stock job with no submit ended, or 0. */
		int64_t unowned_end_ns;
	} contexts[GRTRACE_SIGNS_SLOTS];
	struct grtrace_ring_signs {
		int64_t id;
		int64_t latest_end_ns;
		/* A start that no recorded end accounts for yet, or 0. */
		int64_t stray_start_ns;
	} rings[GRTRACE_SIGNS_SLOTS];
	int64_t skipped_seqnos;
	int64_t stray_starts;
	/* A thread saw a job finish whose completion is missing. */
	bool finished_unseen;

	struct grtrace_latency_signs {
		bool first_was_queued;
		bool some_unknown;
		int64_t first_ns;
		int64_t first_exec_ns;
		int64_t lowest_ns;
		double sum_ns;
		int64_t last_submit_ns;
	} latency;

	/* Of jobs made from the kernel's stock events. */
	struct grtrace_stock_signs {
		int64_t submits;
		int64_t commits;
		int64_t completions;
		/* The latest commit that had an event of its own. */
		int64_t commit_ns;
		int64_t commit_ctx;
		int64_t commit_seqno;
		/* Jobs with no submit, and whether one seems to be younger than the recording. */
		int64_t unowned;
		bool unowned_is_new;
	} stock;
};

/* Takes every event of one input, those made from stock events too. */
void grtrace_filter_signs_add(struct grtrace_filter_signs *signs,
			      const struct grtrace_event *event);
/* The clearest sign that the input has shown. */
enum grtrace_filter_sign grtrace_filter_signs_judge(const struct grtrace_filter_signs *signs);

#endif
