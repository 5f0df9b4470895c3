// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/jobs/waits.h"

#include <errno.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

/* An event. Its time is in from_ns. */
struct grtrace_wait_step {
	struct grtrace_wait wait;
	size_t order;
	bool exits;
};

/* A loss ends with the next record. One that names no CPU ends when the last buffer has begun. */
static void note_record(struct grtrace_waits *waits, const struct grtrace_event *event)
{
	unsigned int cpu = (unsigned int)event->cpu % GRTRACE_WAITS_CPUS;
	bool *seen = &waits->cpus_seen[cpu];

	if (event->type == GRTRACE_EVENT_LOST) {
		int64_t since_ns = event->cpu < 0 ? 0 : waits->job_stamps_ns[cpu];

		if (since_ns < waits->unsettled_ns || (!waits->settled_ns && !waits->just_lost))
			waits->unsettled_ns = since_ns;
		waits->just_lost = true;
		waits->overwritten |= event->cpu < 0;
	}
	if (!event->name || event->from_stock)
		return;
	if (waits->just_lost || (waits->overwritten && !*seen))
		waits->settled_ns = MAX(waits->settled_ns, event->stamp_ns);
	waits->just_lost = false;
	*seen = true;
	if (event->type <= GRTRACE_EVENT_WAIT_EXIT)
		waits->job_stamps_ns[cpu] = event->stamp_ns;
}

int grtrace_waits_add_step(struct grtrace_waits *waits, int64_t time_ns,
			   const struct grtrace_logged_wait *step)
{
	return grtrace_array_push(waits->steps, waits->nr_steps,
				  { { step->ctx, step->seqno, step->fence_ctx, step->fence_seqno,
				      time_ns, GRTRACE_UNKNOWN },
				    waits->nr_steps,
				    step->kind == GRTRACE_LOGGED_EXIT });
}

static int keep_step(struct grtrace_waits *waits, int64_t time_ns, struct grtrace_logged_wait step)
{
	int err = waits->logs ? grtrace_wait_log_put(&waits->log, time_ns, step) : 0;

	return err || waits->skips_list ? err : grtrace_waits_add_step(waits, time_ns, &step);
}

int grtrace_waits_add(void *data, const struct grtrace_event *event)
{
	const int64_t *field = event->field;
	bool enters = event->type == GRTRACE_EVENT_WAIT_ENTER;
	struct grtrace_waits *waits = data;

	note_record(waits, event);
	waits->log.has_submits |= event->type == GRTRACE_EVENT_SUBMIT;
	if (event->type == GRTRACE_EVENT_COMPLETE && field[GRTRACE_FIELD_LATENCY] < 0 &&
	    field[GRTRACE_FIELD_T_EXEC] < 0)
		waits->log.last_bare_end_ns =
			MAX(waits->log.last_bare_end_ns, field[GRTRACE_FIELD_TIME]);
	if ((!enters && event->type != GRTRACE_EVENT_WAIT_EXIT) ||
	    field[GRTRACE_FIELD_WAITER] != GRTRACE_WAITER_JOB)
		return 0;
	return keep_step(waits, field[GRTRACE_FIELD_TIME],
			 (struct grtrace_logged_wait){
				 field[GRTRACE_FIELD_CTX], field[GRTRACE_FIELD_SEQNO],
				 field[GRTRACE_FIELD_FENCE_CTX], field[GRTRACE_FIELD_FENCE_SEQNO],
				 enters ? GRTRACE_LOGGED_ENTER : GRTRACE_LOGGED_EXIT });
}

int grtrace_waits_add_wait(struct grtrace_waits *waits, struct grtrace_wait wait)
{
	struct grtrace_logged_wait step = { wait.ctx, wait.seqno, wait.fence_ctx, wait.fence_seqno,
					    GRTRACE_LOGGED_ENTER };
	int err = keep_step(waits, wait.from_ns, step);

	step.kind = GRTRACE_LOGGED_EXIT;
	return err ?: keep_step(waits, wait.to_ns, step);
}

int grtrace_waits_end_input(struct grtrace_waits *waits, int64_t last_stamp_ns)
{
	int err = grtrace_array_push(waits->ends_ns, waits->nr_ends, last_stamp_ns);

	if (waits->just_lost)
		waits->settled_ns = INT64_MAX;
	return err;
}

static int compare(const struct grtrace_wait *a, const struct grtrace_wait *b)
{
	return GRTRACE_COMPARE(a->ctx, b->ctx)		   ?:
		       GRTRACE_COMPARE(a->seqno, b->seqno) ?:
							     GRTRACE_COMPARE(a->from_ns, b->from_ns);
}

static int by_job_and_time(const void *left, const void *right)
{
	const struct grtrace_wait_step *a = left, *b = right;

	return compare(&a->wait, &b->wait) ?: GRTRACE_COMPARE(a->order, b->order);
}

static bool is_same_wait(const struct grtrace_wait *a, const struct grtrace_wait *b)
{
	return a->ctx == b->ctx && a->seqno == b->seqno && a->fence_ctx == b->fence_ctx &&
	       a->fence_seqno == b->fence_seqno;
}

/* A job waits for one fence at a time. An event comes twice if two buffers or files hold it. */
int grtrace_waits_finish(struct grtrace_waits *waits)
{
	struct grtrace_wait *open = NULL;

	grtrace_array_sort(waits->steps, waits->nr_steps, by_job_and_time);
	for (size_t i = 0; i < waits->nr_steps; i++) {
		const struct grtrace_wait_step *step = &waits->steps[i];
		bool same = open && is_same_wait(open, &step->wait);

		if (step->exits && same) {
			open->to_ns = step->wait.from_ns;
			open = NULL;
		} else if (!step->exits && !(same && open->from_ns == step->wait.from_ns)) {
			open = grtrace_array_add(waits->waits, waits->nr_waits);
			if (!open)
				return grtrace_fail_memory();
			*open = step->wait;
		}
	}
	free(waits->steps);
	waits->steps = NULL;
	waits->nr_steps = 0;
	return 0;
}

size_t grtrace_waits_of(const struct grtrace_waits *waits, const struct grtrace_job *job,
			int64_t from_ns, int64_t to_ns, const struct grtrace_wait **first)
{
	struct grtrace_wait bound = { .ctx = job->ctx, .seqno = job->seqno, .from_ns = from_ns };
	size_t low = grtrace_array_bound(waits->nr_waits, i, compare(&waits->waits[i], &bound) < 0);
	size_t high = low;

	bound.from_ns = to_ns;
	while (high < waits->nr_waits && compare(&waits->waits[high], &bound) <= 0)
		high++;
	*first = high > low ? &waits->waits[low] : NULL;
	return high - low;
}

void grtrace_waits_free(struct grtrace_waits *waits)
{
	grtrace_wait_log_free(&waits->log);
	free(waits->waits);
	free(waits->ends_ns);
	free(waits->steps);
}
