/* SPDX-License-Identifier: GPL-2.0 */
/* Shows the selected part of a session as tracks. */
#ifndef GRTRACE_QUERY_TRACKS_TRACKS_H
#define GRTRACE_QUERY_TRACKS_TRACKS_H

#include "analysis/model/tracks.h"
#include "analysis/session/session.h"

/* Loads the parts of the session that the families use. */
int grtrace_tracks_load(struct grtrace_session *session);
/* For a client that needs more: it loads these bits and its own, and then calls the second. */
unsigned int grtrace_tracks_parts(void);
int grtrace_tracks_find_times(struct grtrace_session *session);
/* Gives the tracks of every family to @sink. Returns its error, or a producer's. */
int grtrace_tracks_put(struct grtrace_session *session, struct grtrace_track_sink *sink);
/* Nothing on a track is earlier than this. It is INT64_MAX if the inputs have no times. */
int64_t grtrace_tracks_first_ns(const struct grtrace_session *session);

#endif
