// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/cross_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/stock.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

/* Tracing may go on or off between the two sides' records of one step. */
#define EDGE_NS (20 * GRTRACE_NS_PER_MS)
/* An interrupt may come between them too, so a few steps are always far apart. */
#define FEW_APART 2
#define SHARE_APART 5

static int add_to_side(struct grtrace_cross_check *check, int side,
		       const struct grtrace_event *event)
{
	grtrace_source_add(&check->sources[side], &check->sides[side].trace.quality, event);
	return grtrace_trace_add(&check->sides[side].trace, event);
}

static int add_to_stock_side(void *check, const struct grtrace_event *event)
{
	return add_to_side(check, GRTRACE_STOCK, event);
}

int grtrace_cross_check_init(struct grtrace_cross_check *check)
{
	int err = 0;

	*check = (struct grtrace_cross_check){ .span = { INT64_MAX, 0 } };
	for (int side = 0; !err && side < GRTRACE_NR_SIDES; side++)
		err = grtrace_job_store_init(&check->sides[side], GRTRACE_JOB_STORE_MEMORY);
	return err ? err : grtrace_stock_open(&check->stage, add_to_stock_side, check);
}

/* The stock stage does not get our events, because it would then leave out the same jobs. */
int grtrace_cross_check_add(void *data, const struct grtrace_event *event)
{
	struct grtrace_cross_check *check = data;
	int err = 0;

	if (event->name)
		check->span.from_ns = MIN(check->span.from_ns, event->stamp_ns);
	if (event->stock || event->type <= GRTRACE_EVENT_COMPLETE)
		check->span.to_ns = MAX(check->span.to_ns, event->stamp_ns);
	check->stock_events += event->stock != NULL;
	check->marked |= event->type == GRTRACE_EVENT_MARK;
	if (event->type >= GRTRACE_EVENT_MARK)
		err = grtrace_stock_add(check->stage, event);
	return err ? err : add_to_side(check, GRTRACE_NATIVE, event);
}

static bool is_keyless(const struct grtrace_job *job)
{
	return job->from_stock && job->ctx >= GRTRACE_STOCK_CTX;
}

/* dma_fence's events have only the low 32 bits of each number. */
static int compare_keys(const struct grtrace_job *a, const struct grtrace_job *b)
{
	if (is_keyless(a) != is_keyless(b))
		return is_keyless(a) - is_keyless(b);
	if ((uint32_t)a->ctx != (uint32_t)b->ctx)
		return GRTRACE_COMPARE((uint32_t)a->ctx, (uint32_t)b->ctx);
	return GRTRACE_COMPARE((uint32_t)a->seqno, (uint32_t)b->seqno);
}

static int by_key(const void *left, const void *right)
{
	const struct grtrace_job *a = *(struct grtrace_job *const *)left;
	const struct grtrace_job *b = *(struct grtrace_job *const *)right;
	int order = compare_keys(a, b);

	return order ? order : GRTRACE_COMPARE(grtrace_job_last_ns(a), grtrace_job_last_ns(b));
}

static int64_t stamp_ns(const struct grtrace_job *job, enum grtrace_step step)
{
	return job->at_ns[step] + job->clock_offset_ns;
}

/* nouveau and i915 name a fence's timeline after its process, as in "Xorg[812]". */
static struct grtrace_ring without_process(const struct grtrace_ring *ring)
{
	struct grtrace_ring shown = ring ? *ring : (struct grtrace_ring){ 0 };

	if (strpbrk(shown.name, "[]<>"))
		memset(shown.name, 0, sizeof(shown.name));
	return shown;
}

/* Stock events seldom name the device as we do, so the jobs that both saw tell which ring it is. */
static struct grtrace_cross_check_tally *find_by_stock_ring(struct grtrace_cross_check *check,
							    const struct grtrace_ring *ring)
{
	struct grtrace_cross_check_tally *found = NULL;

	for (size_t i = 0; ring && i < check->nr_rings; i++) {
		if (check->rings[i].stock_ring != ring)
			continue;
		if (found)
			return NULL;
		found = &check->rings[i];
	}
	return found;
}

static struct grtrace_cross_check_tally *tally_of(struct grtrace_cross_check *check,
						  const struct grtrace_job *job)
{
	struct grtrace_ring ring = without_process(job->ring);
	struct grtrace_cross_check_tally *tally =
		job->from_stock ? find_by_stock_ring(check, job->ring) : NULL;

	for (size_t i = 0; !tally && i < check->nr_rings; i++) {
		const struct grtrace_ring *known = &check->rings[i].ring;

		if (!strcmp(known->name, ring.name) && !strcmp(known->device, ring.device))
			tally = &check->rings[i];
	}
	if (!tally && (tally = grtrace_array_add(check->rings, check->nr_rings)))
		tally->ring = ring;
	return tally;
}

/* Before the completion, i915's stock events stand at other places in the driver than our hooks. */
static bool is_same_step(const struct grtrace_job *stock, enum grtrace_step step)
{
	if (step == GRTRACE_COMPLETE)
		return true;
	return !stock->ring || !grtrace_starts(stock->ring->device, "card");
}

static bool is_inside(const struct grtrace_cross_check *check, int64_t at_ns)
{
	return at_ns - EDGE_NS > check->span.from_ns;
}

static int compare_step(struct grtrace_cross_check *check, struct grtrace_cross_check_tally *tally,
			const struct grtrace_job *native, const struct grtrace_job *stock,
			enum grtrace_step step)
{
	int64_t difference_ns;

	if (!grtrace_job_saw(stock, step) || !is_same_step(stock, step))
		return 0;
	if (!grtrace_job_saw(native, step)) {
		/* A start is a guess of either side, as is an end that is only a signal. */
		bool lacking = step != GRTRACE_START &&
			       !(step == GRTRACE_END && stock->completed_at_end) &&
			       is_inside(check, stamp_ns(stock, step));

		tally->compared[step] += lacking;
		tally->apart[step] += lacking;
		return 0;
	}
	difference_ns = MIN(llabs(stamp_ns(native, step) - stamp_ns(stock, step)), INT64_MAX / 2);
	tally->compared[step]++;
	tally->apart[step] += difference_ns > GRTRACE_CROSS_CHECK_NS;
	return grtrace_distribution_add(&check->differences[step],
					grtrace_sample_of(difference_ns));
}

static bool is_over(const struct grtrace_job *job)
{
	return job && grtrace_job_saw(job, GRTRACE_COMPLETE);
}

static int add_shared(struct grtrace_cross_check *check, const struct grtrace_job *native,
		      const struct grtrace_job *stock)
{
	struct grtrace_cross_check_tally *tally;
	int err = 0;

	if (!is_over(native) || !is_over(stock))
		return 0;
	tally = tally_of(check, native);
	if (!tally)
		return grtrace_fail_memory();
	tally->both++;
	if (stock->ring)
		tally->stock_ring = stock->ring;
	for (int step = 0; !err && step < GRTRACE_NR_STEPS; step++)
		err = compare_step(check, tally, native, stock, step) ? grtrace_fail_memory() : 0;
	return err;
}

static int add_unmatched(struct grtrace_cross_check *check, const struct grtrace_job *native,
			 const struct grtrace_job *stock)
{
	enum grtrace_cross_check_side side = is_over(native) ? GRTRACE_NATIVE : GRTRACE_STOCK;
	const struct grtrace_job *job = side == GRTRACE_NATIVE ? native : stock;
	const struct grtrace_job **first = &check->first_unmatched[side];
	struct grtrace_cross_check_tally *tally;

	if (is_over(native) && is_over(stock))
		return 0;
	/* The other side may have this job under its true key. */
	if (job && is_keyless(job)) {
		check->keyless += is_over(job);
		return 0;
	}
	if (!is_over(job) || !grtrace_job_saw(job, GRTRACE_SUBMIT) ||
	    !is_inside(check, stamp_ns(job, GRTRACE_SUBMIT)) ||
	    (native && stock && stamp_ns(job, GRTRACE_COMPLETE) > check->span.to_ns - EDGE_NS)) {
		check->at_edges++;
		return 0;
	}
	tally = tally_of(check, native ? native : stock);
	if (!tally)
		return grtrace_fail_memory();
	tally->only[side]++;
	if (!*first || job->at_ns[GRTRACE_SUBMIT] < (*first)->at_ns[GRTRACE_SUBMIT])
		*first = job;
	return 0;
}

/* Calls @fn for each key. One of the two jobs may be NULL. */
static int walk(struct grtrace_cross_check *check,
		int (*fn)(struct grtrace_cross_check *check, const struct grtrace_job *native,
			  const struct grtrace_job *stock))
{
	const struct grtrace_trace *native = &check->sides[GRTRACE_NATIVE].trace,
				   *stock = &check->sides[GRTRACE_STOCK].trace;
	int err = 0;

	for (size_t n = 0, s = 0; !err && (n < native->nr_jobs || s < stock->nr_jobs);) {
		int order = n == native->nr_jobs ? 1 :
			    s == stock->nr_jobs	 ? -1 :
						   compare_keys(native->jobs[n], stock->jobs[s]);

		err = fn(check, order <= 0 ? native->jobs[n] : NULL,
			 order >= 0 ? stock->jobs[s] : NULL);
		n += order <= 0;
		s += order >= 0;
	}
	return err;
}

/* Without a device's name, stock events cannot always tell which job was ahead of another. */
static bool step_differs(const struct grtrace_cross_check_tally *tally, enum grtrace_step step)
{
	return step != GRTRACE_START && tally->apart[step] > FEW_APART &&
	       tally->apart[step] * SHARE_APART > tally->compared[step];
}

bool grtrace_cross_check_times_differ(const struct grtrace_cross_check_tally *tally)
{
	for (int step = 0; step < GRTRACE_NR_STEPS; step++) {
		if (step_differs(tally, step))
			return true;
	}
	return false;
}

static int64_t nr_unmatched(const struct grtrace_cross_check_tally *tally)
{
	return tally->only[GRTRACE_NATIVE] + tally->only[GRTRACE_STOCK];
}

static int by_interest(const void *left, const void *right)
{
	const struct grtrace_cross_check_tally *a = left, *b = right;
	int order = GRTRACE_COMPARE(nr_unmatched(b), nr_unmatched(a));

	if (!order)
		order = grtrace_cross_check_times_differ(b) - grtrace_cross_check_times_differ(a);
	if (!order)
		order = GRTRACE_COMPARE(b->both, a->both);
	if (!order)
		order = strcmp(a->ring.device, b->ring.device);
	return order ? order : strcmp(a->ring.name, b->ring.name);
}

static void sum_up(struct grtrace_cross_check *check)
{
	struct grtrace_cross_check_tally *all = &check->all;

	grtrace_array_sort(check->rings, check->nr_rings, by_interest);
	for (size_t i = 0; i < check->nr_rings; i++) {
		const struct grtrace_cross_check_tally *ring = &check->rings[i];

		all->both += ring->both;
		for (int side = 0; side < GRTRACE_NR_SIDES; side++)
			all->only[side] += ring->only[side];
		for (int step = 0; step < GRTRACE_NR_STEPS; step++) {
			all->compared[step] += ring->compared[step];
			all->apart[step] += ring->apart[step];
		}
	}
	for (int step = 0; step < GRTRACE_NR_STEPS; step++)
		grtrace_distribution_finish(&check->differences[step]);
}

static enum grtrace_outcome judge(const struct grtrace_cross_check *check)
{
	const struct grtrace_quality *quality = &check->sides[GRTRACE_NATIVE].trace.quality;
	const struct grtrace_cross_check_tally *all = &check->all;

	if (quality->no_modules || (!check->marked && !quality->events))
		return GRTRACE_NO_NATIVE;
	if (quality->filtered || grtrace_thinning_hides_jobs(&quality->thinning))
		return GRTRACE_THINNED;
	if (quality->foreign_clock)
		return GRTRACE_OTHER_CLOCK;
	if (grtrace_quality_lost(quality) || quality->cut_short ||
	    grtrace_quality_undecoded(quality))
		return GRTRACE_EVENTS_LOST;
	if (check->keyless && !all->both)
		return GRTRACE_NO_KEYS;
	if (check->sides[GRTRACE_NATIVE].trace.nr_jobs &&
	    !check->sides[GRTRACE_STOCK].trace.nr_jobs)
		return GRTRACE_NO_STOCK;
	if (nr_unmatched(all))
		return GRTRACE_JOBS_DIFFER;
	if (grtrace_cross_check_times_differ(all) ||
	    (check->nr_rings && grtrace_cross_check_times_differ(check->rings)))
		return GRTRACE_TIMES_DIFFER;
	if (!all->both && !check->at_edges)
		return GRTRACE_NO_WORK;
	return all->both < GRTRACE_CROSS_CHECK_MIN_JOBS ? GRTRACE_FEW_JOBS : GRTRACE_AGREED;
}

int grtrace_cross_check_finish(struct grtrace_cross_check *check, int err)
{
	err = grtrace_stock_close(check->stage, err);
	check->stage = NULL;
	for (int side = 0; !err && side < GRTRACE_NR_SIDES; side++) {
		struct grtrace_trace *trace = &check->sides[side].trace;

		grtrace_source_finish(&check->sources[side], &trace->quality);
		err = grtrace_trace_end_input(trace, &check->sources[side]);
		err = err ?: grtrace_job_store_hold(&check->sides[side]);
		if (!err)
			qsort(trace->jobs, trace->nr_jobs, sizeof(struct grtrace_job *), by_key);
	}
	if (!err)
		err = walk(check, add_shared);
	if (!err)
		err = walk(check, add_unmatched);
	if (err)
		return err;
	sum_up(check);
	check->outcome = judge(check);
	return 0;
}

void grtrace_cross_check_free(struct grtrace_cross_check *check)
{
	for (int side = 0; side < GRTRACE_NR_SIDES; side++)
		grtrace_job_store_free(&check->sides[side]);
	for (int step = 0; step < GRTRACE_NR_STEPS; step++)
		grtrace_distribution_free(&check->differences[step]);
	free(check->rings);
}
