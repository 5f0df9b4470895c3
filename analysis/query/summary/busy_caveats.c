// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/busy_caveats.h"

#include <stdio.h>

#include "common/units.h"

void grtrace_busy_caveats(const struct grtrace_summary *summary,
			  void (*fn)(void *data, const char *sentence), void *data)
{
	const struct grtrace_selection *selection = summary->selection;
	char sentence[256];

	if (!summary->jobs)
		return;
	snprintf(
		sentence, sizeof(sentence),
		"utilisation and queue depth are of the trustworthy %s of the %s that the jobs span",
		grtrace_duration_label(summary->slicing.span_ns).text,
		grtrace_duration_label(summary->span_ns).text);
	if (summary->slicing.span_ns != summary->span_ns)
		fn(data, sentence);
	if (summary->ragged)
		fn(data,
		   "utilisation and queue depth may be too low: they include time outside the trustworthy span");
	if (summary->missed_ends)
		fn(data,
		   "utilisation may be too low where jobs were not seen to end: i915 and nouveau report a job's end only if something waits for it (for i915, see signal_all in grtrace-drivers(7))");
	if (summary->trace->user_queues && !summary->compute_jobs)
		fn(data,
		   "utilisation excludes the KFD user queues in this trace, whose work Linux cannot see; 'grtrace queues' lists them, and 'gpu-ftrace --kernels' records their work");
	if (grtrace_selection_has_kind(selection, GRTRACE_TERM_PID) ||
	    grtrace_selection_has_kind(selection, GRTRACE_TERM_COMM))
		fn(data,
		   "utilisation and queue depth count only the selected processes' jobs; others may have used the same rings");
}
