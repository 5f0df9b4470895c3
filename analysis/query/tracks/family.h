/* SPDX-License-Identifier: GPL-2.0 */
/* A family of events, as viewers get it. To add one, write its file and list it in tracks.c. */
#ifndef GRTRACE_QUERY_TRACKS_FAMILY_H
#define GRTRACE_QUERY_TRACKS_FAMILY_H

#include "analysis/model/tracks.h"
#include "analysis/session/session.h"

struct grtrace_track_family {
	/* Bits of enum grtrace_load. */
	unsigned int parts;
	/* Puts what is selected. It need not return sink->err. */
	int (*put)(struct grtrace_session *session, struct grtrace_track_sink *sink);
	/* Only for a family whose slices can begin before the inputs' first record. */
	int64_t (*first_ns)(const struct grtrace_session *session);
};

/* The size of a buffer for the name of a track or a slice. */
#define GRTRACE_NAME_SIZE 128

/* The least order of each kind of track. Those of streams and of profiled processes are higher. */
#define GRTRACE_ORDER_OF_DISPLAYS 1
#define GRTRACE_ORDER_OF_THREADS (1 << 20)
#define GRTRACE_ORDER_OF_MARKERS (2 << 20)

/*
 * For something whose creation was not seen, and whose first event is at @seen_ns. It was there
 * from the beginning, unless events were lost or there are several traces.
 */
static inline int64_t grtrace_existed_since_ns(const struct grtrace_session *session,
					       int64_t seen_ns)
{
	int64_t first_ns = grtrace_inputs_times(&session->inputs, GRTRACE_CONTENT_EVENTS).from_ns;

	if (grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS) > 1 ||
	    grtrace_quality_lost(&session->trace->quality))
		return seen_ns;
	return first_ns < seen_ns ? first_ns : seen_ns;
}

#endif
