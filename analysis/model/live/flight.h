/* SPDX-License-Identifier: GPL-2.0 */
/* What a flight recording says of itself, in marks: why it was written, and what time it holds. */
#ifndef GRTRACE_MODEL_LIVE_FLIGHT_H
#define GRTRACE_MODEL_LIVE_FLIGHT_H

#include "analysis/read/event.h"
#include "common/mark.h"

struct grtrace_words;

enum grtrace_trigger_kind {
	GRTRACE_TRIGGER_SLOW, /* a job has completed */
	GRTRACE_TRIGGER_HANG, /* one is still in flight */
	GRTRACE_TRIGGER_ERROR,
	GRTRACE_TRIGGER_EVICT,
	GRTRACE_TRIGGER_SIGNAL, /* the recorder got SIGUSR1 */
	GRTRACE_TRIGGER_FRAME, /* a page flip has completed late */
	GRTRACE_NR_TRIGGER_KINDS,
};

/* Ended by NULL. */
extern const char *const grtrace_trigger_kind_names[];

/* Times are on CLOCK_MONOTONIC. Any number but the kind may be GRTRACE_UNKNOWN. */
struct grtrace_trigger {
	enum grtrace_trigger_kind kind;
	/* Its job was not seen to complete. */
	bool at_least;
	int64_t time_ns;
	/* The job's key is 0:0 if there is none. */
	uint64_t ctx;
	uint64_t seqno;
	/* Its latency; or with at_least, how old it was when it was last seen; or a frame's time. */
	int64_t age_ns;
	int64_t status;
	/* Of the job's owner, or of the process that was evicted. */
	int64_t pid;
	int64_t ring_id;
	struct grtrace_names names;
	/* The hung job's state, the error's kind, or the eviction's trigger. */
	char detail[24];
	int64_t gpu_id;
	int64_t by_pid;
	char by_comm[GRTRACE_COMM_LEN];
	/* A late frame has no job. Its time_ns is when it was presented. */
	struct {
		int64_t crtc;
		int64_t missed_vblanks;
		int64_t period_ns;
	} frame;
};

struct grtrace_triggers {
	struct grtrace_trigger *items;
	size_t count;
};

/* A zeroed one is of an ordinary recording. */
struct grtrace_flight {
	/* The one that began it, and then the first of each other kind. */
	struct grtrace_trigger triggers[GRTRACE_NR_TRIGGER_KINDS];
	size_t nr_triggers;
	/* Of all triggers, named or not. */
	int64_t count;
	/* The time for which it has every CPU's events. */
	int64_t from_ns;
	int64_t to_ns;
	/* The part of that time for which it has the scheduler's events; unknown if they were off. */
	int64_t sched_from_ns;
	int64_t sched_to_ns;
	/* It would begin earlier, had a CPU's buffer not been full. */
	bool wrapped;
	/* It would begin earlier, or end later, had the disk had room. */
	bool disk_cut_from;
	bool disk_cut_to;
	/* CLOCK_REALTIME less CLOCK_MONOTONIC. */
	int64_t wall_offset_ns;
};

struct grtrace_trigger grtrace_trigger_make(enum grtrace_trigger_kind kind, int64_t time_ns);
/* The words that a mark has in common with a line of the core's oldest_jobs. */
void grtrace_trigger_take_job(struct grtrace_trigger *trigger, const struct grtrace_words *words);

static inline bool grtrace_trigger_has_job(const struct grtrace_trigger *trigger)
{
	return trigger->ctx || trigger->seqno;
}

/* Whether it is about the frame that @crtc presented at that time. @frame_ns may be unknown. */
bool grtrace_trigger_is_frame(const struct grtrace_trigger *trigger, int crtc, int64_t present_ns,
			      int64_t frame_ns);

/* When its job was submitted or the frame before was presented, if known; or else its own time. */
static inline int64_t grtrace_trigger_from_ns(const struct grtrace_trigger *trigger)
{
	return trigger->time_ns - (trigger->age_ns > 0 ? trigger->age_ns : 0);
}

/* The text of the marks, after the prefix. */
void grtrace_flight_print(char mark[GRTRACE_MARK_MAX], const struct grtrace_flight *flight);
void grtrace_trigger_print(char mark[GRTRACE_MARK_MAX], const struct grtrace_trigger *trigger,
			   bool first);
/* Takes any mark of ours. */
void grtrace_flight_add_mark(struct grtrace_flight *flight, const char *mark);

/* The late frame among its triggers, or NULL. */
const struct grtrace_trigger *grtrace_flight_frame(const struct grtrace_flight *flight);

static inline bool grtrace_flight_began_with_frame(const struct grtrace_flight *flight)
{
	return flight->nr_triggers && flight->triggers[0].kind == GRTRACE_TRIGGER_FRAME;
}

static inline bool grtrace_flight_lacks_some_sched(const struct grtrace_flight *flight)
{
	return flight->count && flight->sched_from_ns != GRTRACE_UNKNOWN &&
	       (flight->sched_from_ns > flight->from_ns || flight->sched_to_ns < flight->to_ns);
}

static inline bool grtrace_flight_is_shortened(const struct grtrace_flight *flight)
{
	return flight->disk_cut_from || flight->disk_cut_to;
}

#endif
