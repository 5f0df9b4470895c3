// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/blame.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/units.h"

#define UNSEEN "something that the file does not show"
/* The runner-up is named if it has one part in this many. */
#define WORTH_NAMING 10

struct share {
	char who[96];
	int64_t ns;
};

static struct share share_of(const struct grtrace_delay *delay)
{
	static const char *const causes[] = {
		[GRTRACE_CAUSE_JOB] = "the jobs of an unknown process",
		[GRTRACE_CAUSE_SCHEDULER] = "the scheduler",
		[GRTRACE_CAUSE_FENCE] = "a fence of no traced job",
		[GRTRACE_CAUSE_LAUNCH] = "its launch",
		[GRTRACE_CAUSE_EVICTED] = "an eviction",
		[GRTRACE_CAUSE_UNKNOWN] = UNSEEN,
	};
	struct share share = { "", delay->delay_ns };

	if (delay->culprit && delay->culprit->pid > 0 && delay->culprit->pid == delay->victim->pid)
		snprintf(share.who, sizeof(share.who), "other jobs of its own process");
	else if (delay->culprit && delay->culprit->pid != GRTRACE_UNKNOWN)
		snprintf(share.who, sizeof(share.who), "the jobs of %s (%" PRId64 ")",
			 delay->culprit->comm, (int64_t)delay->culprit->pid);
	else
		snprintf(share.who, sizeof(share.who), "%s", causes[delay->cause]);
	return share;
}

static void rank(struct share *first, struct share *second, struct share share)
{
	if (share.ns > first->ns) {
		*second = *first;
		*first = share;
	} else if (share.ns > second->ns) {
		*second = share;
	}
}

struct grtrace_sentence grtrace_blame_describe(const struct grtrace_path *path,
					       const struct grtrace_delays *delays, int64_t age_ns)
{
	int64_t seen_ns = path->phases->to_ns - path->phases->from_ns,
		total_ns = MAX(seen_ns, age_ns);
	struct share first = { "its own execution", path->sums_ns[GRTRACE_REASON_EXEC] };
	struct share second = { "", 0 }, unseen = { UNSEEN, total_ns - seen_ns };
	struct grtrace_sentence sentence = { "" };
	char more[160] = "";

	for (size_t i = 0; i < delays->nr_delays; i++) {
		if (delays->delays[i].cause == GRTRACE_CAUSE_UNKNOWN)
			unseen.ns += delays->delays[i].delay_ns;
		else
			rank(&first, &second, share_of(&delays->delays[i]));
	}
	rank(&first, &second, unseen);
	if (second.ns > total_ns / WORTH_NAMING)
		snprintf(more, sizeof(more), "; next, %s, for %s", second.who,
			 grtrace_duration_label(second.ns).text);
	if (first.ns)
		snprintf(sentence.text, sizeof(sentence.text), "%s, for %s of %s%s", first.who,
			 grtrace_duration_label(first.ns).text,
			 grtrace_duration_label(total_ns).text, more);
	return sentence;
}
