// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "analysis/read/span.h"
#include "common/mark.h"
#include "common/names.h"
#include "common/units.h"
#include "common/words.h"

/* A record is stamped just after its time is taken: within this, the clocks are the same. */
#define SAME_CLOCK_NS 20000

/* The last marks are written long after tracing went off. */
static void end_at(struct grtrace_source *source, int64_t stop_stamp_ns)
{
	if (stop_stamp_ns >= source->first_stamp_ns)
		source->last_stamp_ns = MIN(source->last_stamp_ns, stop_stamp_ns);
}

static void add_mark(struct grtrace_source *source, struct grtrace_quality *quality,
		     const char *mark)
{
	char text[GRTRACE_MARK_MAX];
	struct grtrace_words words;

	if (grtrace_starts(mark, GRTRACE_MARK_THREADS))
		return;
	source->marked = true;
	grtrace_flight_add_mark(&source->flight, mark);
	snprintf(text, sizeof(text), "%s", mark);
	grtrace_words_split(&words, text);
	for (size_t i = 0; i < words.count; i++) {
		const char *key = words.items[i].key, *value = words.items[i].value;

		if (!value) {
			source->begun |= !strcmp(key, GRTRACE_MARK_BEGIN);
			source->ended |= !strcmp(key, GRTRACE_MARK_END);
			source->live |= !strcmp(key, GRTRACE_MARK_LIVE);
		} else if (!strcmp(key, "clock")) {
			source->mono = !strcmp(value, "mono");
		} else if (!strcmp(key, "boot_offset_ns")) {
			source->boot_offset_ns = MIN(strtoull(value, NULL, 10), GRTRACE_TIME_MAX);
			source->has_boot_offset = true;
		} else if (!strcmp(key, "wall_offset_ns")) {
			source->wall_offset_ns =
				MIN(strtoull(value, NULL, 10), GRTRACE_SPAN_TIME_MAX);
		} else if (!strcmp(key, "stop_ns")) {
			end_at(source, strtoll(value, NULL, 10));
		} else if (!strcmp(key, "lost")) {
			source->marked_lost = strtoll(value, NULL, 10);
		} else if (!strcmp(key, "sched_lost")) {
			grtrace_count_add(&quality->sched_lost, MAX(strtoll(value, NULL, 10), 0));
		} else if (!strcmp(key, "sched_cut")) {
			quality->sched_cut |= !strcmp(value, "1");
		} else if (!strcmp(key, "sched")) {
			quality->sched_filtered |= !strcmp(value, GRTRACE_MARK_SCHED_FILTERED);
		} else if (!strcmp(key, "filtered")) {
			quality->filtered |= !strcmp(value, "1");
		} else if (!strcmp(key, "thinned")) {
			source->thinning.began_thinned = !strcmp(value, "1");
			source->thinning.began_unthinned = !source->thinning.began_thinned;
		} else if (!strcmp(key, "enable")) {
			source->thinning.began_off = !strcmp(value, "0");
		} else if (!strcmp(key, "modules")) {
			source->no_modules = !strcmp(value, "0");
			quality->no_modules |= source->no_modules;
			quality->shows_user_queues |= !source->no_modules;
		} else if (!strcmp(key, "kfd")) {
			source->traces_kfd = !strcmp(value, "1");
		} else if (!strcmp(key, "level")) {
			source->level = grtrace_value_of(grtrace_level_names, value);
		} else if (!strcmp(key, "pid_ns")) {
			source->workload_ns = strtoll(value, NULL, 10);
		} else if (!strcmp(key, "cut")) {
			quality->cut_short |= !strcmp(value, "1");
		} else if (!strcmp(key, "erased")) {
			quality->lost_uncounted |= !strcmp(value, "1");
		} else if (!strcmp(key, "untraced") && *value) {
			snprintf(quality->untraced, sizeof(quality->untraced), "%s", value);
		}
	}
}

static void add_native(struct grtrace_source *source, struct grtrace_quality *quality,
		       const struct grtrace_event *event)
{
	int64_t offset_ns = event->stamp_ns - event->field[GRTRACE_FIELD_TIME];

	grtrace_thinning_add(&source->thinning, event);
	quality->events++;
	quality->kfd_events += event->type == GRTRACE_EVENT_KFD;
	quality->tsg_events += event->type == GRTRACE_EVENT_TSG;
	if (event->type == GRTRACE_EVENT_ERROR &&
	    event->field[GRTRACE_FIELD_KIND] < GRTRACE_NR_ERRORS)
		quality->errors[event->field[GRTRACE_FIELD_KIND]]++;
	if (!grtrace_event_is_timely(event))
		return;
	if (!source->has_offset)
		source->first_offset_ns = source->min_offset_ns = offset_ns;
	if (offset_ns < source->min_offset_ns)
		source->min_offset_ns = offset_ns;
	source->last_offset_ns = offset_ns;
	source->has_offset = true;
}

void grtrace_stock_findings_clear_jobs(struct grtrace_stock_findings *findings)
{
	findings->jobs = findings->holed_jobs = findings->unplaced_jobs = 0;
	findings->made_up_keys = findings->thread_owners = findings->no_device = 0;
	findings->no_completion = findings->coarse_jobs = findings->retired_jobs = 0;
}

void grtrace_stock_findings_count(struct grtrace_stock_findings *findings,
				  const struct grtrace_job *job)
{
	unsigned int flags = job->stock_flags;

	findings->jobs += job->from_stock;
	findings->holed_jobs += !!(flags & GRTRACE_STOCK_HOLED);
	findings->unplaced_jobs += !!(flags & GRTRACE_STOCK_UNPLACED);
	findings->made_up_keys += !!(flags & GRTRACE_STOCK_MADE_UP_KEY);
	findings->thread_owners += !!(flags & GRTRACE_STOCK_THREAD_OWNER);
	findings->no_device += !!(flags & GRTRACE_STOCK_NO_DEVICE);
	findings->no_completion += !!(flags & GRTRACE_STOCK_NO_COMPLETION);
	findings->coarse_jobs += !!(flags & GRTRACE_STOCK_COARSE);
	findings->retired_jobs += !!(flags & GRTRACE_STOCK_RETIRED);
}

static void add_findings(struct grtrace_quality *quality, const struct grtrace_stock_findings *more)
{
	struct grtrace_stock_findings *all = &quality->stock;

	/* They make every count too low, whether or not the trace says that it lost any. */
	quality->lost_uncounted |= more->holed_jobs && !more->lost_events_told;
	all->inputs += more->inputs;
	all->events += more->events;
	all->damaged_events += more->damaged_events;
	all->jobs += more->jobs;
	all->holed_jobs += more->holed_jobs;
	all->unplaced_jobs += more->unplaced_jobs;
	all->made_up_keys += more->made_up_keys;
	all->thread_owners += more->thread_owners;
	all->no_device += more->no_device;
	all->no_completion += more->no_completion;
	all->coarse_jobs += more->coarse_jobs;
	all->retired_jobs += more->retired_jobs;
	if (!more->jobs)
		return;
	all->in_ticks |= more->in_ticks;
	if (more->shared_ring[0])
		memcpy(all->shared_ring, more->shared_ring, sizeof(all->shared_ring));
	if (more->ragged || !all->ragged) {
		all->loss_free_from_ns = more->loss_free_from_ns;
		all->loss_free_to_ns = more->loss_free_to_ns;
		all->ragged = more->ragged;
	}
}

void grtrace_source_study(struct grtrace_source *source, struct grtrace_quality *quality,
			  const struct grtrace_event *event)
{
	grtrace_filter_signs_add(&source->filter_signs, event);
	if (event->notes)
		source->read_stamp_ns = event->notes->read_stamp_ns;
	if (event->from_stock || event->notes)
		return;
	if (event->name)
		grtrace_source_add_stamp(source, event->stamp_ns);
	switch (event->type) {
	case GRTRACE_EVENT_MARK:
		add_mark(source, quality, event->mark);
		break;
	case GRTRACE_EVENT_LOST:
		if (event->damaged)
			quality->file_damaged = quality->cut_short = quality->lost_uncounted = true;
		else if (event->lost_events < 0)
			source->gap_uncounted = true;
		else
			grtrace_count_add(&source->gap_events, event->lost_events);
		break;
	case GRTRACE_EVENT_DAMAGED:
		quality->damaged_events++;
		break;
	case GRTRACE_EVENT_OTHER:
		quality->other_events++;
		quality->undescribed_events += event->damaged;
		quality->unended |= event->unended;
		break;
	case GRTRACE_EVENT_FINDINGS:
		add_findings(quality, event->findings);
		break;
	default:
		add_native(source, quality, event);
	}
}

static bool is_monotonic(const struct grtrace_source *source)
{
	return source->mono || llabs(source->min_offset_ns) < SAME_CLOCK_NS;
}

bool grtrace_source_has_foreign_clock(const struct grtrace_source *source)
{
	double drift_ns = (double)source->last_offset_ns - (double)source->first_offset_ns;

	return !is_monotonic(source) &&
	       (drift_ns > GRTRACE_NS_PER_S || drift_ns < -GRTRACE_NS_PER_S ||
		source->min_offset_ns > INT64_MAX / 2);
}

int64_t grtrace_source_offset_ns(const struct grtrace_source *source)
{
	return is_monotonic(source) || grtrace_source_has_foreign_clock(source) ?
		       0 :
		       source->min_offset_ns;
}

static void note_beginning(const struct grtrace_source *source, struct grtrace_quality *quality)
{
	int64_t from_ns;

	if (!source->records || source->first_stamp_ns > GRTRACE_TIME_MAX ||
	    grtrace_source_has_foreign_clock(source))
		return;
	/* A record tells of something that happened a little before its stamp. */
	from_ns = source->first_stamp_ns -
		  MAX(grtrace_source_offset_ns(source), source->first_offset_ns) -
		  GRTRACE_NS_PER_MS;
	if (!quality->traces_from_ns || from_ns < quality->traces_from_ns)
		quality->traces_from_ns = from_ns;
}

int64_t grtrace_source_finish(const struct grtrace_source *source, struct grtrace_quality *quality)
{
	bool counted = source->ended && source->marked_lost >= source->gap_events;

	grtrace_count_add(&quality->lost_events,
			  counted ? source->marked_lost : source->gap_events);
	quality->lost_uncounted |= source->gap_uncounted && !(counted && source->marked_lost);
	/* The begin mark is gone and was not overwritten: the kernel erased the buffer. */
	quality->lost_uncounted |= source->marked && !source->begun && !source->gap_events &&
				   !source->marked_lost;
	/* The live buffer has no end mark while it runs. */
	quality->cut_short |= source->begun && !source->ended && !source->live;
	quality->foreign_clock |= grtrace_source_has_foreign_clock(source);
	quality->unmarked |= !source->marked;
	if (!quality->filter_sign)
		quality->filter_sign = grtrace_filter_signs_judge(&source->filter_signs);
	quality->filtered |= quality->filter_sign != GRTRACE_SIGN_NONE;
	if (source->flight.count && !quality->flights++)
		quality->flight = source->flight;
	if (source->flight.from_ns > quality->flights_from_ns)
		quality->flights_from_ns = source->flight.from_ns;
	note_beginning(source, quality);
	grtrace_thinning_merge(
		&quality->thinning, &source->thinning,
		(source->ended || source->live) && !quality->cut_short && !quality->damaged_events,
		source->begun && !source->flight.count && !grtrace_quality_lost(quality));
	return grtrace_source_offset_ns(source);
}
