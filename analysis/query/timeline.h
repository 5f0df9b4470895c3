/* SPDX-License-Identifier: GPL-2.0 */
/* The selected records of a session, as the rows of a timeline. */
#ifndef GRTRACE_QUERY_TIMELINE_H
#define GRTRACE_QUERY_TIMELINE_H

#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_TIMELINE (GRTRACE_LOAD_RECORDS | GRTRACE_LOAD_SPANS)

/* A negative errno ends the walk, which returns it. */
typedef int (*grtrace_row_fn)(void *data, const struct grtrace_row *row);

/* In any order, and with no details. The times are those that the selection shows. */
int grtrace_timeline_walk(struct grtrace_session *session, grtrace_row_fn fn, void *data);
/*
 * The same rows with their details, in time order and in flat memory. Rows of one time keep the
 * order of their inputs. Texts beyond 16 KiB are cut.
 */
int grtrace_timeline_walk_sorted(struct grtrace_session *session, grtrace_row_fn fn, void *data);

#endif
