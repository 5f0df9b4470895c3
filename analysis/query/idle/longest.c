// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/longest.h"

#include "analysis/query/idle/sums.h"
#include "common/array.h"

#define NR_GAPS (GRTRACE_NR_LONGEST_GAPS + 1)
/* A shorter gap is the ordinary time between two jobs. */
#define GAP_MIN_NS 50000

struct search {
	struct grtrace_longest_gaps *longest;
	const struct grtrace_job *job;
	/* Each device's latest gap, by the index of its ring. */
	struct grtrace_idle_gap *open;
	struct grtrace_idle_summing summings[NR_GAPS];
};

static void rank(struct search *search, const struct grtrace_idle_gap *gap)
{
	struct grtrace_idle_gap *gaps = search->longest->gaps;
	const struct grtrace_job *job = search->job;
	size_t place = GRTRACE_NR_LONGEST_GAPS;

	if (gap->known_ns < GAP_MIN_NS)
		return;
	if (job && job->ring && gap->time.to_ns == job->at_ns[GRTRACE_START] &&
	    !strcmp(gap->ring->device, job->ring->device))
		gaps[GRTRACE_NR_LONGEST_GAPS] = *gap;
	for (; place && gaps[place - 1].known_ns < gap->known_ns; place--) {
		if (place < GRTRACE_NR_LONGEST_GAPS)
			gaps[place] = gaps[place - 1];
	}
	if (place < GRTRACE_NR_LONGEST_GAPS)
		gaps[place] = *gap;
}

static int extend_gap(void *data, const struct grtrace_idle_piece *piece)
{
	struct search *search = data;
	struct grtrace_idle_gap *gap = &search->open[piece->ring->index];

	if (!gap->ring || gap->time.to_ns != piece->time.from_ns) {
		rank(search, gap);
		gap->ring = piece->ring;
		gap->time.from_ns = piece->time.from_ns;
		gap->shown_offset_ns = piece->shown_offset_ns;
		gap->known_ns = 0;
	}
	gap->time.to_ns = piece->time.to_ns;
	gap->known_ns += piece->reason == GRTRACE_IDLE_UNKNOWN ? 0 : piece->duration_ns;
	return 0;
}

static int sum_piece(void *data, const struct grtrace_idle_piece *piece)
{
	struct search *search = data;
	int err = 0;

	for (size_t i = 0; !err && i < NR_GAPS; i++) {
		const struct grtrace_idle_gap *gap = &search->longest->gaps[i];

		if (gap->ring == piece->ring && grtrace_interval_holds(gap->time, piece->time))
			err = grtrace_idle_summing_add(&search->summings[i], piece);
	}
	return err;
}

int grtrace_longest_gaps_make(struct grtrace_longest_gaps *longest,
			      const struct grtrace_session *session,
			      struct grtrace_idle_pieces *pieces, const struct grtrace_job *job)
{
	size_t nr_rings = session->trace->nr_rings;
	struct search search = { longest, job, .open = calloc(nr_rings + 1, sizeof(*search.open)) };
	int err = search.open ? grtrace_idle_pieces_walk(pieces, extend_gap, &search) :
				grtrace_fail_memory();

	for (size_t i = 0; search.open && i < nr_rings; i++)
		rank(&search, &search.open[i]);
	free(search.open);
	for (size_t i = 0; i < NR_GAPS; i++)
		search.summings[i].idle = &longest->gaps[i].sums;
	err = err ?: grtrace_idle_pieces_walk(pieces, sum_piece, &search);
	for (size_t i = 0; i < NR_GAPS; i++)
		err = grtrace_idle_summing_close(&search.summings[i], err);
	return err;
}

void grtrace_longest_gaps_free(struct grtrace_longest_gaps *longest)
{
	for (size_t i = 0; i < NR_GAPS; i++)
		grtrace_idle_free(&longest->gaps[i].sums);
}
