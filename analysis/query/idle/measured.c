// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/measured.h"

#include <errno.h>

#include "common/array.h"
#include "common/macros.h"

/* From the last event before the first loss to the first event after the last loss. */
static struct grtrace_interval time_of_losses(const struct grtrace_session *session)
{
	const struct grtrace_waits *waits = &session->waits;
	int64_t offset_ns = session->clock_offset_ns;

	if (!waits->settled_ns || waits->nr_ends > 1 || session->trace->quality.foreign_clock)
		return GRTRACE_ALL_TIME;
	/* Where a job has no event but its completion, it may have run long before that was lost. */
	return (struct grtrace_interval){
		waits->log.has_submits ? waits->unsettled_ns - offset_ns : INT64_MIN,
		waits->settled_ns == INT64_MAX ? INT64_MAX : waits->settled_ns - offset_ns
	};
}

static struct grtrace_interval time_blind_to_traces(const struct grtrace_session *session)
{
	const struct grtrace_quality *quality = &session->trace->quality;

	if (grtrace_quality_hides_steps(quality) || quality->thinning.ways & GRTRACE_THIN_JOBS)
		return GRTRACE_ALL_TIME;
	/* The loss-free time of stock events already leaves out their losses. */
	if ((quality->lost_events == quality->dropped_records && !quality->lost_uncounted) ||
	    (quality->stock.jobs && quality->stock.ragged))
		return GRTRACE_NO_INTERVAL;
	return quality->stock.jobs ? GRTRACE_ALL_TIME : time_of_losses(session);
}

/* As in the report, the time outside the loss-free one counts only if the user chose a range. */
static struct grtrace_interval measured_time(const struct grtrace_selection *selection,
					     const struct grtrace_trace_input *input)
{
	struct grtrace_interval loss_free = grtrace_interval_common(input->span, input->loss_free);

	if (grtrace_selection_is_timed(selection))
		return grtrace_interval_common(
			input->span, grtrace_selection_range(selection, input->clock_offset_ns));
	return loss_free.from_ns < loss_free.to_ns ? loss_free : input->span;
}

static int by_value(const void *left, const void *right)
{
	return GRTRACE_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static struct grtrace_measured_part part_of(const struct grtrace_session *session,
					    struct grtrace_interval time)
{
	const struct grtrace_selection *selection = &session->selection;
	struct grtrace_measured_part part = { time, false, true,
					      session->clock_offset_ns - selection->origin_ns };

	for (size_t i = session->trace->nr_inputs; i--;) {
		const struct grtrace_trace_input *input = &session->trace->inputs[i];

		if (!grtrace_interval_holds(measured_time(selection, input), time))
			continue;
		part.is_covered = true;
		part.is_loss_free &= grtrace_interval_holds(input->loss_free, time);
		part.shown_offset_ns = input->clock_offset_ns - selection->origin_ns;
	}
	return part;
}

static int add_part(struct grtrace_measured *measured, struct grtrace_measured_part part)
{
	struct grtrace_measured_part *last =
		measured->nr_parts ? &measured->parts[measured->nr_parts - 1] : NULL;

	if (!last || last->is_covered != part.is_covered ||
	    last->is_loss_free != part.is_loss_free ||
	    last->shown_offset_ns != part.shown_offset_ns)
		return grtrace_array_push(measured->parts, measured->nr_parts, part);
	last->time.to_ns = part.time.to_ns;
	return 0;
}

int grtrace_measured_make(struct grtrace_measured *measured, const struct grtrace_session *session)
{
	const struct grtrace_trace *trace = session->trace;
	int64_t *cuts_ns = calloc(4 * trace->nr_inputs + 1, sizeof(*cuts_ns));
	size_t count = 0;
	int err = 0;

	if (!cuts_ns)
		return grtrace_fail_memory();
	measured->traces_blind = time_blind_to_traces(session);
	/* A profiler does not tell when it dropped records. */
	measured->profiles_blind = trace->quality.dropped_records ||
						   trace->quality.profile_lacks_records ?
					   GRTRACE_ALL_TIME :
					   GRTRACE_NO_INTERVAL;
	for (size_t i = 0; i < trace->nr_inputs; i++) {
		struct grtrace_interval time =
			measured_time(&session->selection, &trace->inputs[i]);
		struct grtrace_interval both[] = {
			time, grtrace_interval_common(time, trace->inputs[i].loss_free)
		};

		for (size_t which = 0; which < 2 && !grtrace_interval_is_empty(both[which]);
		     which++) {
			cuts_ns[count++] = both[which].from_ns;
			cuts_ns[count++] = both[which].to_ns;
		}
	}
	grtrace_array_sort(cuts_ns, count, by_value);
	for (size_t i = 1; !err && i < count; i++) {
		struct grtrace_interval time = { cuts_ns[i - 1], cuts_ns[i] };

		if (time.from_ns < time.to_ns)
			err = add_part(measured, part_of(session, time));
	}
	free(cuts_ns);
	return err;
}

size_t grtrace_measured_find(const struct grtrace_measured *measured, int64_t time_ns)
{
	return grtrace_array_bound(measured->nr_parts, i, measured->parts[i].time.to_ns <= time_ns);
}

int64_t grtrace_measured_shown_offset_ns(const struct grtrace_measured *measured, int64_t time_ns)
{
	size_t at = grtrace_measured_find(measured, time_ns);

	return at < measured->nr_parts ? measured->parts[at].shown_offset_ns : 0;
}

void grtrace_measured_free(struct grtrace_measured *measured)
{
	free(measured->parts);
}
