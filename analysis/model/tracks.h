/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a viewer knows: tracks, and the slices, instants, counters and links on them.
 *
 * A producer in analysis/query/tracks describes one family of events by calling a sink, which a
 * viewer implements. Nothing is stored in between, so whatever a sink is given lasts only as long
 * as the call. Times are on CLOCK_MONOTONIC.
 */
#ifndef GRTRACE_MODEL_TRACKS_H
#define GRTRACE_MODEL_TRACKS_H

#include "analysis/model/table.h"
#include "common/log.h"

/* A process. With a negative pid it is anything else that has a name, such as a GPU. */
struct grtrace_track_owner {
	/* Processes of several hosts may have one pid. The bits above 32 then tell them apart. */
	int64_t pid;
	const char *name;
};

static inline int64_t grtrace_track_owner_pid(struct grtrace_track_owner owner)
{
	return owner.pid < 0 ? owner.pid : owner.pid & UINT32_MAX;
}

/*
 * Tracks with the same group and name are one track. Give a track's slices in the order of their
 * beginnings, or a viewer takes them to overlap and opens further rows.
 */
struct grtrace_track {
	struct grtrace_track_owner group;
	const char *name;
	/* Its slices overlap freely, and a viewer stacks them. Links cannot reach such slices. */
	bool stacked;

	/* The rest is for compact viewers, which show a flat list of a few tracks. */

	/* The two lines that name the track there. They default to its name and its group's. */
	const char *title;
	const char *subtitle;
	/* A compact viewer is not given this track. */
	bool minor;
	/* The slices are waits for that track, and are drawn along it. */
	const struct grtrace_track *waits_for;
	/* Why an empty stretch of the track proves nothing; or NULL. */
	const char *caveat;
	/* Neighbours in the list that have an order above 0 are sorted by it. */
	uint64_t order;
	/* Its slices are in no kernel trace, so a viewer's table of records lacks them. */
	bool from_profile;
	/* It goes on whether or not the GPU works, so it does not tell what time to show first. */
	bool is_context;
};

enum grtrace_style {
	/* Work is being done. */
	GRTRACE_STYLE_ACTIVE,
	/* Something exists, and may or may not have work. */
	GRTRACE_STYLE_PRESENT,
	/* Something is switched off, or its beginning or end was not seen. */
	GRTRACE_STYLE_UNSURE,
	GRTRACE_STYLE_EVICTED,
	/* Work waits in software, and then in the hardware's queue. */
	GRTRACE_STYLE_WAITING,
	GRTRACE_STYLE_QUEUED,
};

/* A colour that has a meaning, in place of an owner's. */
enum grtrace_tint {
	GRTRACE_TINT_NONE,
	GRTRACE_TINT_RUNNING,
	GRTRACE_TINT_PREEMPTED,
	GRTRACE_TINT_SLEEPING,
	GRTRACE_TINT_IO,
	GRTRACE_TINT_SYNC,
	GRTRACE_TINT_HOST,
	GRTRACE_TINT_LAUNCH,
	GRTRACE_TINT_DEPENDENCY,
	GRTRACE_TINT_EVICTED,
	GRTRACE_TINT_UNKNOWN,
	GRTRACE_TINT_FRAME,
	GRTRACE_TINT_LATE,
	GRTRACE_TINT_VBLANK,
	GRTRACE_NR_TINTS,
};

/* For a viewer's key. Black text can be read on each colour but that of late frames. */
extern const struct grtrace_tint_look {
	const char *name;
	uint32_t rgb;
} grtrace_tints[GRTRACE_NR_TINTS];

/* Phrases in order of importance, with tabs between them. A narrow box drops the last ones. */
struct grtrace_caption {
	char text[160];
};

/* An empty phrase is left out. */
void grtrace_caption_add(struct grtrace_caption *caption, const char *fmt, ...)
	GRTRACE_PRINTF(2, 3);

/* Finds a record of the trace, by its fields of these names. All zeros means no record. */
struct grtrace_record_key {
	int64_t time_ns;
	uint64_t seqno;
};

/* A slice or an instant. */
struct grtrace_slice {
	const struct grtrace_track *track;
	const char *category;
	const char *name;
	/* An instant is at to_ns. An earlier from_ns says that it happened somewhere in between. */
	int64_t from_ns;
	int64_t to_ns;
	enum grtrace_style style;
	bool failed;
	/* Something else held it up, so its length misleads. */
	bool disturbed;
	/* It lies within the latest slice that was no part, and after that slice's other parts. */
	bool is_part;
	/* Whose colour it has. Without a name, that is the track's group. */
	struct grtrace_track_owner owner;
	struct grtrace_args args;
	/* Writes more than the name, for a viewer that cannot show arguments. It may be NULL. */
	void (*caption)(struct grtrace_caption *caption, const void *subject);
	const void *subject;
	/* Where a click on it leads. */
	struct grtrace_record_key record;
	enum grtrace_tint tint;
	/* How a compact viewer draws an instant. */
	enum {
		GRTRACE_SIGN_TICK,
		/* A tick, with the name beside it where there is room. */
		GRTRACE_SIGN_LABEL,
		/* A line across all rows. */
		GRTRACE_SIGN_LINE,
	} sign;
};

/* The values of one or more series, which hold until the track's next sample. */
struct grtrace_counter_sample {
	const struct grtrace_track *track;
	const char *category;
	int64_t time_ns;
	struct grtrace_args values;
};

/* An arrow. Each end is the id of a slice, and a time within that slice. */
struct grtrace_link {
	const char *name;
	struct grtrace_link_end {
		int64_t slice;
		int64_t time_ns;
	} from, to;
};

/* A viewer embeds this in its own state. */
struct grtrace_track_sink {
	/* Returns an id for links, or 0. */
	int64_t (*slice)(struct grtrace_track_sink *sink, const struct grtrace_slice *slice);
	void (*instant)(struct grtrace_track_sink *sink, const struct grtrace_slice *instant);
	void (*counter)(struct grtrace_track_sink *sink,
			const struct grtrace_counter_sample *sample);
	/* A compact viewer has none. */
	void (*link)(struct grtrace_track_sink *sink, const struct grtrace_link *link);
	bool compact;
	/* The first failure, which has been reported. Nothing reaches the sink after it. */
	int err;
	/* The producers' own: the id of each job's slice, or 0, indexed as the session's phases. */
	int64_t *job_slices;
};

/* Producers call these, and look at sink->err when it suits them. */
int64_t grtrace_put_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice);
void grtrace_put_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant);
void grtrace_put_counter(struct grtrace_track_sink *sink,
			 const struct grtrace_counter_sample *sample);
/* A link is dropped if either of its slices has the id 0. */
void grtrace_put_link(struct grtrace_track_sink *sink, const struct grtrace_link *link);

#endif
