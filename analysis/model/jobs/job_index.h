/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the job that a record belongs to, and tells whether that job is selected. */
#ifndef GRTRACE_MODEL_JOBS_JOB_INDEX_H
#define GRTRACE_MODEL_JOBS_JOB_INDEX_H

#include "analysis/model/jobs/job.h"

struct grtrace_indexed_job {
	uint64_t ctx;
	uint64_t seqno;
	struct grtrace_interval time;
	/* It has the selected process, ring and device; and it reaches into the selected time. */
	bool matches;
	bool overlaps;
};

/* All zeros is a valid start, in which nothing is found. */
struct grtrace_job_index {
	struct grtrace_indexed_job *jobs;
	size_t nr_jobs;
	struct grtrace_indexed_record *records;
	size_t nr_records;
	/* How many records the earlier inputs have. */
	int64_t first_record;
};

/* For grtrace_stock_attribute(). */
int grtrace_job_index_add_record(void *index, int64_t record, uint64_t ctx, uint64_t seqno);
void grtrace_job_index_end_input(struct grtrace_job_index *index, int64_t nr_records);
int grtrace_job_index_add(struct grtrace_job_index *index, const struct grtrace_job *job,
			  bool matches, bool overlaps);
void grtrace_job_index_finish(struct grtrace_job_index *index);

/* Of several jobs with that key, as in traces of two boots, the one nearest to @time_ns; or NULL. */
const struct grtrace_indexed_job *grtrace_job_index_find(const struct grtrace_job_index *index,
							 uint64_t ctx, uint64_t seqno,
							 int64_t time_ns);
/* The same for a stock record, by its number among the records of all inputs. */
const struct grtrace_indexed_job *grtrace_job_index_find_record(
	const struct grtrace_job_index *index, int64_t record, int64_t time_ns);
void grtrace_job_index_free(struct grtrace_job_index *index);

#endif
