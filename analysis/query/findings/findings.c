// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "analysis/query/findings/finder.h"
#include "common/array.h"
#include "common/macros.h"

int grtrace_finder_add(const struct grtrace_finder *finder, const char *kind,
		       const struct grtrace_sentence *sentence, const char *words,
		       enum grtrace_command_scope scope)
{
	struct grtrace_findings *findings = finder->findings;
	struct grtrace_finding *finding = grtrace_array_add(findings->list, findings->count);

	if (!finding)
		return grtrace_fail_memory();
	*finding = (struct grtrace_finding){ .kind = kind, .time = GRTRACE_NO_INTERVAL };
	if (asprintf(&finding->text, "%s.", sentence->text) < 0) {
		finding->text = NULL;
		return grtrace_fail_memory();
	}
	finding->command = grtrace_command_make(finder->session, words, scope);
	return finding->command ? 0 : -ENOMEM;
}

int grtrace_finder_add_job(const struct grtrace_finder *finder, const char *kind,
			   const struct grtrace_sentence *sentence, const struct grtrace_job *job)
{
	char words[64];

	snprintf(words, sizeof(words), "explain %" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
	return grtrace_finder_add(finder, kind, sentence, words, GRTRACE_COMMAND_SELECTED) ?:
		       grtrace_finder_place(finder, grtrace_job_first_ns(job, GRTRACE_SUBMIT),
					    grtrace_job_last_ns(job));
}

int grtrace_finder_place(const struct grtrace_finder *finder, int64_t from_ns, int64_t to_ns)
{
	finder->findings->list[finder->findings->count - 1].time =
		(struct grtrace_interval){ from_ns, to_ns };
	return 0;
}

void grtrace_sentence_add_process(struct grtrace_sentence *to, const char *comm, int64_t pid)
{
	if (pid < 0)
		grtrace_sentence_add(to, "%s", *comm ? comm : "an unknown process");
	else if (*comm)
		grtrace_sentence_add(to, "%s (%" PRId64 ")", comm, pid);
	else
		grtrace_sentence_add(to, "process %" PRId64, pid);
}

static const char *describe_nothing(const struct grtrace_summary *summary,
				    const struct grtrace_idle *idle)
{
	if (!summary->jobs)
		return "No GPU jobs were found, and nothing else is notable.";
	if (summary->jobs_missing)
		return "Nothing notable among the jobs that were recorded, but others are missing.";
	if (idle->reason_ns[GRTRACE_IDLE_UNKNOWN] > summary->span_ns / 2)
		return "Nothing notable, but no job is seen for most of the time, and the inputs do not tell why.";
	return "Nothing notable: no hang, failure, long delay or stall was found.";
}

int grtrace_findings_make(struct grtrace_findings *findings, struct grtrace_session *session,
			  const struct grtrace_summary *summary, const struct grtrace_idle *idle,
			  const struct grtrace_frames *frames)
{
	static int (*const finds[])(const struct grtrace_finder *) = {
		grtrace_find_hang,	  grtrace_find_faults,	    grtrace_find_failed,
		grtrace_find_lost_events, grtrace_find_late_frames, grtrace_find_delay,
		grtrace_find_shared_gpu,  grtrace_find_straggler,   grtrace_find_evictions,
		grtrace_find_idle,
	};
	const struct grtrace_finder finder = { findings, session, summary, idle, frames };
	int err = 0;

	findings->otherwise = describe_nothing(summary, idle);
	if (session->compute.nr_jobs)
		err = grtrace_ranks_make(&findings->ranks, session) ?:
			      grtrace_shared_gpus_make(&findings->shared, session);
	for (size_t i = 0; !err && i < ARRAY_SIZE(finds); i++)
		err = finds[i](&finder);
	return err;
}

enum { KIND, TEXT, COMMAND };

static struct grtrace_cell of_finding(const void *row, int which)
{
	const struct grtrace_finding *finding = row;

	if (which == KIND)
		return grtrace_cell_text(finding->kind);
	return grtrace_cell_text(which == TEXT ? finding->text : finding->command);
}

struct grtrace_table grtrace_findings_table(const struct grtrace_findings *findings)
{
	static const struct grtrace_column columns[] = {
		{ "kind", of_finding, KIND },
		{ "text", of_finding, TEXT },
		{ "command", of_finding, COMMAND },
		{ 0 },
	};

	return GRTRACE_TABLE(columns, findings->list, findings->count);
}

void grtrace_findings_free(struct grtrace_findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->list[i].text);
		free(findings->list[i].command);
	}
	free(findings->list);
	grtrace_shared_gpus_free(&findings->shared);
	free(findings->ranks.list);
}
