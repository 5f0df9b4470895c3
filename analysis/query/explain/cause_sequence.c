// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/cause_sequence.h"

#include <assert.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

size_t grtrace_cause_sequence_search(const struct grtrace_cause_sequence *sequence, int64_t time_ns)
{
	return grtrace_array_bound(sequence->nr_spans, i, sequence->spans[i].to_ns <= time_ns);
}

struct grtrace_cause_span grtrace_cause_sequence_at(const struct grtrace_cause_sequence *sequence,
						    size_t *cursor, int64_t time_ns)
{
	size_t at = *cursor;

	if (at < sequence->nr_spans && sequence->spans[at].to_ns <= time_ns)
		at++;
	if (at < sequence->nr_spans && sequence->spans[at].to_ns <= time_ns)
		at = grtrace_cause_sequence_search(sequence, time_ns);
	*cursor = at;
	if (at < sequence->nr_spans && sequence->spans[at].from_ns <= time_ns)
		return sequence->spans[at];
	return (struct grtrace_cause_span){
		.from_ns = time_ns,
		.to_ns = at < sequence->nr_spans ? sequence->spans[at].from_ns : INT64_MAX,
		.reason = sequence->otherwise,
	};
}

int grtrace_cause_sequence_extend(struct grtrace_cause_sequence *sequence,
				  struct grtrace_cause_span span)
{
	if (sequence->spans)
		span.from_ns = MAX(span.from_ns, sequence->spans[sequence->nr_spans - 1].to_ns);
	if (span.from_ns >= span.to_ns)
		return 0;
	return grtrace_array_push(sequence->spans, sequence->nr_spans, span);
}

struct edge {
	int64_t time_ns;
	/* The change in the number of jobs that surely execute, and that may execute. */
	int surely;
	int maybe;
	size_t job;
};

static int by_time(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return GRTRACE_COMPARE(a->time_ns, b->time_ns);
}

/* Two edges for the job at @index. */
static void find_edges(struct edge *edges, struct grtrace_job_phases *const *jobs, size_t index,
		       bool loss_free)
{
	const struct grtrace_job_phases *phases = jobs[index];
	const struct grtrace_job *job = phases->job;
	int64_t from_ns = job->at_ns[GRTRACE_START], to_ns = phases->until_ns[GRTRACE_START];
	int64_t end_ns = grtrace_job_first_ns(job, GRTRACE_END);
	bool surely = to_ns != GRTRACE_UNKNOWN;

	if (!surely && phases->from_ns == job->at_ns[GRTRACE_END]) {
		/* It was on the ring before tracing began, unless its other events were lost. */
		from_ns = index ? MAX(jobs[index - 1]->job->at_ns[GRTRACE_END], 0) : 0;
		to_ns = end_ns;
		surely = loss_free && !job->status;
	} else if (!surely && grtrace_job_saw(job, GRTRACE_COMMIT)) {
		from_ns = job->at_ns[GRTRACE_COMMIT];
		to_ns = end_ns != GRTRACE_UNKNOWN ? end_ns :
			phases->stuck		  ? phases->to_ns :
						    from_ns;
	} else if (!surely) {
		from_ns = to_ns = 0;
	}
	edges[0] = (struct edge){ from_ns, surely, !surely, surely ? index : 0 };
	edges[1] = (struct edge){ to_ns, -surely, -!surely, surely ? index : 0 };
}

int grtrace_cause_sequence_of_ring(struct grtrace_cause_sequence *sequence,
				   struct grtrace_job_phases *const *jobs, size_t nr_jobs,
				   bool loss_free, int64_t unseen_ns)
{
	size_t nr_edges = 2 * nr_jobs + 2, running = 0;
	struct edge *edges = calloc(nr_edges, sizeof(*edges));
	int surely = 0, maybe = 0, err = 0;

	if (!edges)
		return grtrace_fail_memory();
	edges[0].maybe = 1;
	edges[1] = (struct edge){ .time_ns = unseen_ns, .maybe = -1 };
	for (size_t i = 0; i < nr_jobs; i++)
		find_edges(&edges[2 * i + 2], jobs, i, loss_free);
	qsort(edges, nr_edges, sizeof(*edges), by_time);
	for (size_t i = 0; !err && i + 1 < nr_edges; i++) {
		struct grtrace_cause_span span = { .from_ns = edges[i].time_ns,
						   .to_ns = edges[i + 1].time_ns,
						   .reason = GRTRACE_REASON_UNKNOWN };
		struct grtrace_cause_span *last =
			sequence->spans ? &sequence->spans[sequence->nr_spans - 1] : NULL;

		surely += edges[i].surely;
		maybe += edges[i].maybe;
		running ^= edges[i].job;
		if ((!surely && !maybe) || span.from_ns == span.to_ns)
			continue;
		/* Where rings share a name, nothing says which of several jobs was in the way. */
		if (surely == 1) {
			span.reason = GRTRACE_REASON_EXEC;
			span.phases = jobs[running];
		}
		/* A span's end means that a job ended, so adjacent spans of one job are merged. */
		if (last && last->phases == span.phases && last->to_ns == span.from_ns)
			last->to_ns = span.to_ns;
		else
			err = grtrace_cause_sequence_extend(sequence, span);
	}
	free(edges);
	return err;
}

void grtrace_cause_writer_add(struct grtrace_cause_writer *writer, int64_t to_ns,
			      struct grtrace_cause_span span)
{
	if (to_ns <= writer->now_ns)
		return;
	span.from_ns = writer->now_ns;
	span.to_ns = to_ns;
	span.phases = writer->phases;
	assert(!writer->room || writer->sequence->nr_spans < writer->room);
	if (writer->room)
		writer->sequence->spans[writer->sequence->nr_spans++] = span;
	else if (!writer->err)
		writer->err = grtrace_cause_sequence_extend(writer->sequence, span);
	writer->now_ns = to_ns;
}
