/* SPDX-License-Identifier: GPL-2.0 */
/* What one input says of itself: its clock, and what is missing from it. */
#ifndef GRTRACE_MODEL_SOURCE_H
#define GRTRACE_MODEL_SOURCE_H

#include "analysis/model/filter_signs.h"
#include "analysis/model/jobs/job.h"
#include "analysis/model/live/flight.h"
#include "analysis/model/thinning.h"
#include "analysis/read/event.h"

/* What became of an input's stock events; see analysis/model/stock/stock.h. */
struct grtrace_stock_findings {
	int inputs;
	int64_t events;
	int64_t damaged_events;
	/* Those that were passed on, and of them: */
	int64_t jobs;
	/* "holed": with a step that should be in the trace and is not */
	int64_t holed_jobs;
	/* with a commit and an end, between which the start cannot be placed */
	int64_t unplaced_jobs;
	int64_t made_up_keys;
	int64_t thread_owners;
	int64_t no_device;
	int64_t no_completion;
	/* i915's, without its low-level events; and those known to be over only by retiring */
	int64_t coarse_jobs;
	int64_t retired_jobs;
	/* A ring's name, if jobs from more than one scheduler had it. */
	char shared_ring[GRTRACE_RING_LEN];
	bool in_ticks;
	bool lost_events_told;
	/* The longest time in which no buffer is known to lack events, on the trace's clock. */
	int64_t loss_free_from_ns;
	int64_t loss_free_to_ns;
	/* The trace is "ragged": its buffers begin or end apart, so that time is not all of it. */
	bool ragged;
};

/* To count only some jobs: zero the counts of jobs, 'jobs' among them, and then count each one. */
void grtrace_stock_findings_clear_jobs(struct grtrace_stock_findings *findings);
/* Ignores a job that is not from stock events. */
void grtrace_stock_findings_count(struct grtrace_stock_findings *findings,
				  const struct grtrace_job *job);

/* For all inputs together. */
struct grtrace_quality {
	int64_t events;
	/* Those of them that are KFD's. */
	int64_t kfd_events;
	/* And NVIDIA's. */
	int64_t tsg_events;
	int64_t other_events;
	/* Those of them whose format is missing or damaged. */
	int64_t undescribed_events;
	int64_t damaged_events;
	int64_t lost_events;
	/* Those of them that a profiler dropped. */
	int64_t dropped_records;
	/* The scheduler's events have a buffer of their own, so these three say nothing of jobs. */
	int64_t sched_lost;
	bool sched_cut;
	bool sched_filtered;
	/* A profile is cut short or damaged. */
	bool profile_lacks_records;
	/* More were lost than that, but nothing says how many. */
	bool lost_uncounted;
	int64_t errors[GRTRACE_NR_ERRORS];
	/* A capture of ours that was killed, or ran out of disk. */
	bool cut_short;
	/* The file itself is cut short or damaged, which sets cut_short and lost_uncounted too. */
	bool file_damaged;
	/* A text's last line has no end, and is left out. */
	bool unended;
	/* By an ftrace filter, and by the core's settings. */
	bool filtered;
	struct grtrace_thinning thinning;
	/* An input is not grtrace's own recording, so only its events can show a filter. */
	bool unmarked;
	/* How they showed one. It sets filtered too. */
	enum grtrace_filter_sign filter_sign;
	/* Made by grtrace, whose recordings show any user-mode queues of KFD. */
	bool shows_user_queues;
	/* Made without our modules, so it has only what the kernel's own events and tools see. */
	bool no_modules;
	/* Its clock counts no nanoseconds, so times stay on CLOCK_MONOTONIC. */
	bool foreign_clock;
	/* Drivers that were present and could not be traced, separated by commas. */
	char untraced[64];
	/* How many inputs are flight recordings, the first of them, and when the last begins. */
	int flights;
	struct grtrace_flight flight;
	int64_t flights_from_ns;
	/* When the earliest trace begins, on CLOCK_MONOTONIC; or 0. */
	int64_t traces_from_ns;
	/* The counts are sums; the rest is the last input's that has jobs, or is ragged. */
	struct grtrace_stock_findings stock;
	/* For warnings, if has_selected_stock: the counts for the selected jobs alone. */
	struct grtrace_stock_findings selected_stock;
	bool has_selected_stock;
	/* The selected time lies where no event is known to be lost. */
	bool selected_loss_free;
};

struct grtrace_source {
	bool marked;
	bool begun;
	bool ended;
	bool live;
	bool mono;
	/* From the marks. */
	int level;
	bool no_modules;
	bool traces_kfd;
	int64_t workload_ns;
	/* CLOCK_BOOTTIME less CLOCK_MONOTONIC, as the capture began. */
	bool has_boot_offset;
	int64_t boot_offset_ns;
	/* The same for CLOCK_REALTIME, or 0. */
	int64_t wall_offset_ns;
	struct grtrace_thinning_input thinning;
	struct grtrace_filter_signs filter_signs;
	struct grtrace_flight flight;
	/* Of the records, on the trace's clock. The last stamp is not after tracing went off. */
	int64_t records;
	int64_t first_stamp_ns;
	int64_t last_stamp_ns;
	/* As in struct grtrace_file_notes. */
	int64_t read_stamp_ns;
	int64_t gap_events;
	bool gap_uncounted;
	/* The kernel's own count, from the end mark. */
	int64_t marked_lost;
	/* A record's stamp less the time that it carries. */
	bool has_offset;
	int64_t min_offset_ns;
	int64_t first_offset_ns;
	int64_t last_offset_ns;
};

/* These two are the parts of grtrace_source_add(). */
void grtrace_source_study(struct grtrace_source *source, struct grtrace_quality *quality,
			  const struct grtrace_event *event);

static inline void grtrace_source_add_stamp(struct grtrace_source *source, int64_t stamp_ns)
{
	if (!source->records++)
		source->first_stamp_ns = stamp_ns;
	source->last_stamp_ns = stamp_ns;
}

/* A stock job has a dozen records, which are only counted here. So this path makes no call. */
static inline void grtrace_source_add(struct grtrace_source *source,
				      struct grtrace_quality *quality,
				      const struct grtrace_event *event)
{
	if (event->stock) {
		grtrace_source_add_stamp(source, event->stamp_ns);
		quality->other_events++;
	} else {
		grtrace_source_study(source, quality, event);
	}
}

bool grtrace_source_has_foreign_clock(const struct grtrace_source *source);
/* Both return what to add to CLOCK_MONOTONIC for the input's own clock; this one, so far. */
int64_t grtrace_source_offset_ns(const struct grtrace_source *source);
int64_t grtrace_source_finish(const struct grtrace_source *source, struct grtrace_quality *quality);

static inline bool grtrace_quality_lost(const struct grtrace_quality *quality)
{
	return quality->lost_events || quality->lost_uncounted || quality->profile_lacks_records;
}

/* The input has events that could not be read, and which may be any job's. */
static inline bool grtrace_quality_undecoded(const struct grtrace_quality *quality)
{
	return quality->damaged_events || quality->stock.damaged_events ||
	       quality->undescribed_events;
}

/* Any job may lack its later steps, at any time. So one with no end need not have hung. */
static inline bool grtrace_quality_hides_steps(const struct grtrace_quality *quality)
{
	return grtrace_quality_undecoded(quality) || quality->filtered || quality->cut_short ||
	       quality->errors[GRTRACE_ERROR_OVERFLOW] || quality->errors[GRTRACE_ERROR_ABANDONED];
}

/* Any job may lack steps, for one of those reasons or because events were lost. */
static inline bool grtrace_quality_may_lack_steps(const struct grtrace_quality *quality)
{
	return grtrace_quality_hides_steps(quality) || grtrace_quality_lost(quality);
}

#endif
