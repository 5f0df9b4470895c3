// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/jobs/job_index.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/macros.h"

struct grtrace_indexed_record {
	int64_t number;
	uint64_t ctx;
	uint64_t seqno;
};

int grtrace_job_index_add_record(void *data, int64_t record, uint64_t ctx, uint64_t seqno)
{
	struct grtrace_job_index *index = data;

	return grtrace_array_push(index->records, index->nr_records,
				  { index->first_record + record, ctx, seqno });
}

void grtrace_job_index_end_input(struct grtrace_job_index *index, int64_t nr_records)
{
	index->first_record += nr_records;
}

int grtrace_job_index_add(struct grtrace_job_index *index, const struct grtrace_job *job,
			  bool matches, bool overlaps)
{
	struct grtrace_interval time = { grtrace_job_first_ns(job, GRTRACE_SUBMIT),
					 grtrace_job_last_ns(job) };

	return grtrace_array_push(index->jobs, index->nr_jobs,
				  { job->ctx, job->seqno, time, matches, overlaps });
}

static int by_key_and_time(const void *left, const void *right)
{
	const struct grtrace_indexed_job *a = left, *b = right;

	return GRTRACE_COMPARE(a->ctx, b->ctx)		   ?:
		       GRTRACE_COMPARE(a->seqno, b->seqno) ?:
		       GRTRACE_COMPARE(a->time.from_ns, b->time.from_ns);
}

static int by_number(const void *left, const void *right)
{
	const struct grtrace_indexed_record *a = left, *b = right;

	return GRTRACE_COMPARE(a->number, b->number);
}

void grtrace_job_index_finish(struct grtrace_job_index *index)
{
	grtrace_array_sort(index->jobs, index->nr_jobs, by_key_and_time);
	grtrace_array_sort(index->records, index->nr_records, by_number);
}

const struct grtrace_indexed_job *grtrace_job_index_find(const struct grtrace_job_index *index,
							 uint64_t ctx, uint64_t seqno,
							 int64_t time_ns)
{
	const struct grtrace_indexed_job key = { .ctx = ctx,
						 .seqno = seqno,
						 .time.from_ns = time_ns };
	const struct grtrace_indexed_job *nearest = NULL;
	int64_t least_ns = INT64_MAX;
	size_t low =
		grtrace_array_bound(index->nr_jobs, i, by_key_and_time(&index->jobs[i], &key) <= 0);

	/* It is the last job that had begun by then, or the next. */
	for (size_t i = low ? low - 1 : 0; i <= low && i < index->nr_jobs; i++) {
		const struct grtrace_indexed_job *job = &index->jobs[i];
		int64_t distance_ns = MAX(job->time.from_ns - time_ns, time_ns - job->time.to_ns);

		if (job->ctx == ctx && job->seqno == seqno && distance_ns < least_ns) {
			nearest = job;
			least_ns = distance_ns;
		}
	}
	return nearest;
}

const struct grtrace_indexed_job *grtrace_job_index_find_record(
	const struct grtrace_job_index *index, int64_t record, int64_t time_ns)
{
	const struct grtrace_indexed_record key = { .number = record }, *found = NULL;

	if (index->nr_records)
		found = bsearch(&key, index->records, index->nr_records, sizeof(key), by_number);
	return found ? grtrace_job_index_find(index, found->ctx, found->seqno, time_ns) : NULL;
}

void grtrace_job_index_free(struct grtrace_job_index *index)
{
	free(index->jobs);
	free(index->records);
}
