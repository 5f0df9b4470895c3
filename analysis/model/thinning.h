/* SPDX-License-Identifier: GPL-2.0 */
/* How the core's settings thinned a recording, and what can still be said of it. */
#ifndef GRTRACE_MODEL_THINNING_H
#define GRTRACE_MODEL_THINNING_H

#include "analysis/read/event.h"
#include "common/settings.h"

#define GRTRACE_WAYS_MAX 128

/* The names are in thinning.c. */
enum {
	/* Each job had the same chance. */
	GRTRACE_THIN_SAMPLE = 1 << 0,
	/* With these two, the chance was smaller in busy times. */
	GRTRACE_THIN_ADAPTIVE = 1 << 1,
	GRTRACE_THIN_RATE_LIMIT = 1 << 2,
	GRTRACE_THIN_LATENCY = 1 << 3,
	/* All the jobs of some owners, contexts or rings. */
	GRTRACE_THIN_FILTER = 1 << 4,
	/* Nothing was written. */
	GRTRACE_THIN_OFF = 1 << 5,
	/* Only failed jobs are seen to complete. */
	GRTRACE_THIN_COMPLETIONS = 1 << 6,
	/* The settings are missing, cut short, or of a later release. */
	GRTRACE_THIN_UNKNOWN = 1 << 7,
	/* Some of every job's other steps, or its waits. */
	GRTRACE_THIN_STEPS = 1 << 8,
	GRTRACE_THIN_KFD = 1 << 9,
	/* Events that no figure rests on. */
	GRTRACE_THIN_OTHER_EVENTS = 1 << 10,

	/* Jobs are missing. */
	GRTRACE_THIN_JOBS = GRTRACE_THIN_STEPS - 1,
	/* Not even a process or a ring has all of its jobs, so sums of time mean nothing. */
	GRTRACE_THIN_SUMS = GRTRACE_THIN_JOBS & ~GRTRACE_THIN_FILTER,
	/* Nor do means and percentiles. */
	GRTRACE_THIN_SPREAD = GRTRACE_THIN_LATENCY | GRTRACE_THIN_UNKNOWN,
};

/* All zeros means that nothing was thinned. */
struct grtrace_thinning {
	/* The ways in which the settings could thin it, and those of them that did or may have. */
	unsigned int possible;
	unsigned int ways;
	/* The latest that thinned. */
	char settings[GRTRACE_THINNING_TEXT_MAX];
	/* They were others, or did not thin, for a part of it. */
	bool changed;
	/* Jobs that completed while it was thinned. */
	int64_t written;
	int64_t filtered;
	int64_t sampled_out;
	int64_t rate_limited;
	/* Jobs that were left out and had not completed by the end. Those counts lack them. */
	int64_t hidden;
	/* The counts may miss some, or take in jobs from before. */
	bool approximate;
};

/* What one input says of it. */
struct grtrace_thinning_input {
	struct grtrace_thinning told;
	/* Its grtrace_job_complete events. */
	int64_t completions;
	/* From the marks, which tell of the beginning. */
	bool began_unthinned;
	bool began_thinned;
	bool began_off;
};

/* Of key=value words, as grtrace_thinning has them. */
unsigned int grtrace_thinning_ways(const char *settings);
/* Whether filter_enabled=0 suspends it. */
bool grtrace_thinning_is_filter(enum grtrace_key key);
/* With commas. Returns @buf. */
char *grtrace_thinning_name_ways(unsigned int ways, char buf[GRTRACE_WAYS_MAX]);

/* Takes every event of ours. */
void grtrace_thinning_add(struct grtrace_thinning_input *input, const struct grtrace_event *event);
/* @closed: the input has counts up to its end. @loss_free: no event is missing. */
void grtrace_thinning_merge(struct grtrace_thinning *all,
			    const struct grtrace_thinning_input *input, bool closed,
			    bool loss_free);

static inline int64_t grtrace_thinning_left_out(const struct grtrace_thinning *thinning)
{
	return thinning->filtered + thinning->sampled_out + thinning->rate_limited;
}

/* Jobs or their steps are missing, so what the trace lacks may still have happened. */
static inline bool grtrace_thinning_hides_jobs(const struct grtrace_thinning *thinning)
{
	return thinning->ways & (GRTRACE_THIN_JOBS | GRTRACE_THIN_STEPS);
}

#endif
