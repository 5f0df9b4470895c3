/* SPDX-License-Identifier: GPL-2.0 */
/* The distribution of any number of durations, in a fixed amount of memory. */
#ifndef GRTRACE_QUERY_SUMMARY_DISTRIBUTION_H
#define GRTRACE_QUERY_SUMMARY_DISTRIBUTION_H

#include <stdint.h>

/* This many values are kept exactly. Later ones keep three digits, so are within 0.5%. */
#define GRTRACE_EXACT_MAX 4096
#define GRTRACE_NR_DECADES 17
/* Under 1 us, under 2 us, 5 us, 10 us, 20 us and so on. */
#define GRTRACE_NR_BINS 48

enum grtrace_statistic {
	GRTRACE_SUM,
	GRTRACE_MEAN,
	GRTRACE_P50,
	GRTRACE_P90,
	GRTRACE_P99,
	GRTRACE_MAX,
	GRTRACE_NR_STATISTICS,
};

/* A zeroed one is empty. */
struct grtrace_distribution {
	int64_t count;
	int64_t min_ns;
	int64_t max_ns;
	__int128 sum_ns;
	double squares;
	int64_t *values;
	/* decades[n] counts the values by what is left after dropping their last n digits. */
	int64_t *decades[GRTRACE_NR_DECADES];
};

/* A value with its bucket, which is computed once and used for several distributions. */
struct grtrace_sample {
	int64_t ns;
	int decade;
	int leading;
};

/* @ns is from 0 to 2^62. */
struct grtrace_sample grtrace_sample_of(int64_t ns);
/* Returns 0 or -ENOMEM. */
int grtrace_distribution_add(struct grtrace_distribution *dist, struct grtrace_sample sample);
/* Returns 0 or -ENOMEM; free @copy either way. */
int grtrace_distribution_copy(struct grtrace_distribution *copy,
			      const struct grtrace_distribution *dist);
/* Call this after the last value, and before any of the functions below. */
void grtrace_distribution_finish(struct grtrace_distribution *dist);
/* GRTRACE_UNKNOWN if it is empty. Only percentiles, which are by nearest rank, may be inexact. */
int64_t grtrace_distribution_get(const struct grtrace_distribution *dist,
				 enum grtrace_statistic which);
/* Ranks count from 1. One that is out of range gives the least or the greatest value. */
int64_t grtrace_distribution_at_rank(const struct grtrace_distribution *dist, int64_t rank);
/* The counts are exact. */
void grtrace_distribution_bins(const struct grtrace_distribution *dist,
			       int64_t counts[GRTRACE_NR_BINS]);
void grtrace_distribution_free(struct grtrace_distribution *dist);

/* The smallest value in @bin. GRTRACE_NR_BINS gives the end of the last bin. */
int64_t grtrace_bin_from_ns(int bin);

/* 0 if it is no percentile. */
static inline int grtrace_statistic_percent(enum grtrace_statistic which)
{
	static const int percents[GRTRACE_NR_STATISTICS] = {
		[GRTRACE_P50] = 50,
		[GRTRACE_P90] = 90,
		[GRTRACE_P99] = 99,
	};

	return percents[which];
}

#endif
