/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the gaps with what their jobs' threads were doing. */
#ifndef GRTRACE_QUERY_IDLE_PIECES_H
#define GRTRACE_QUERY_IDLE_PIECES_H

#include "analysis/query/idle/idle.h"

/* The pieces of grtrace_idle_walk(), in no order. */
int grtrace_idle_find_pieces(struct grtrace_session *session, grtrace_idle_fn fn, void *data);

#endif
