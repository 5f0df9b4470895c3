// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/caveats/thinning.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/macros.h"

/* Each is said if the recording was thinned in one of its ways, and in none of the exceptions. */
static const struct {
	unsigned int ways;
	unsigned int unless;
	const char *sentence;
} effects[] = {
	{ GRTRACE_THIN_SUMS, 0,
	  "counts are of the jobs that were kept, and utilisation, GPU time and queue depth cannot be told; 'grtrace stats' and the aggregator's windows count every job" },
	{ GRTRACE_THIN_FILTER, GRTRACE_THIN_SUMS,
	  "all figures cover only the jobs that passed the filters, so utilisation, GPU time and queue depth are lower bounds" },
	{ GRTRACE_THIN_SAMPLE, GRTRACE_THIN_SPREAD,
	  "means and percentiles are estimates from the sample, which may lack the slowest job" },
	{ GRTRACE_THIN_ADAPTIVE | GRTRACE_THIN_RATE_LIMIT, GRTRACE_THIN_SPREAD,
	  "fewer jobs were kept when there were many, so means and percentiles favour quiet times, and the slowest job may be missing" },
	{ GRTRACE_THIN_LATENCY, 0,
	  "only slow jobs were kept, so means and percentiles cannot be told, and histograms lack all that was faster" },
	{ GRTRACE_THIN_UNKNOWN, GRTRACE_THIN_LATENCY,
	  "the trace does not tell which jobs were kept, so means and percentiles cannot be told" },
	{ GRTRACE_THIN_OFF, 0,
	  "not even failed jobs were written while the module was turned off" },
	{ GRTRACE_THIN_COMPLETIONS, 0, "completions were not written, so jobs show as unfinished" },
	{ GRTRACE_THIN_KFD, 0,
	  "KFD's events were not written, so queues and evictions are missing" },
};

static void describe_counts(const struct grtrace_thinning *thinning, char *buf, size_t size)
{
	int64_t left_out = grtrace_thinning_left_out(thinning), all = left_out + thinning->written;

	if (left_out)
		snprintf(buf, size, "%s%" PRId64 " of %" PRId64 " jobs%s (%.1f%%) were left out",
			 thinning->approximate ? "about " : "", left_out, all,
			 thinning->changed ? " of that time" : "",
			 100 * (double)left_out / (double)all);
	else if (thinning->hidden)
		snprintf(buf, size, "%" PRId64 " jobs that were left out had not completed",
			 thinning->hidden);
	else if (thinning->ways & GRTRACE_THIN_JOBS)
		snprintf(buf, size, "it is not known how many jobs were left out");
	else
		snprintf(buf, size, "no job was left out");
}

char *grtrace_thinning_describe(const struct grtrace_thinning *thinning,
				char buf[GRTRACE_THINNING_WORDS_MAX])
{
	char counts[128];

	describe_counts(thinning, counts, sizeof(counts));
	snprintf(buf, GRTRACE_THINNING_WORDS_MAX, "%sby %s: %s",
		 thinning->changed ? "for a time or with changing settings, most recently " : "",
		 thinning->settings[0] ? thinning->settings :
					 "settings that the trace does not tell",
		 counts);
	return buf;
}

void grtrace_thinning_caveats(const struct grtrace_quality *quality,
			      void (*fn)(void *data, const char *sentence), void *data)
{
	const struct grtrace_thinning *thinning = &quality->thinning;
	char words[GRTRACE_THINNING_WORDS_MAX], sentence[GRTRACE_THINNING_WORDS_MAX + 32];
	int64_t failures = 0;

	if (!thinning->ways)
		return;
	snprintf(sentence, sizeof(sentence), "the recording was thinned %s",
		 grtrace_thinning_describe(thinning, words));
	fn(data, sentence);
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++) {
		if (thinning->ways & effects[i].ways && !(thinning->ways & effects[i].unless))
			fn(data, effects[i].sentence);
	}
	for (int kind = 0; kind < GRTRACE_ERROR_OVERFLOW; kind++)
		failures += quality->errors[kind];
	if (failures && thinning->ways & GRTRACE_THIN_JOBS &&
	    !(thinning->ways & GRTRACE_THIN_SPREAD))
		fn(data,
		   "every failed job is kept, whatever the settings, so those are left out of the durations' statistics and histograms");
}
