/* SPDX-License-Identifier: GPL-2.0 */
/* Words the causes of idle time. */
#ifndef GRTRACE_QUERY_IDLE_DESCRIBE_H
#define GRTRACE_QUERY_IDLE_DESCRIBE_H

#include "analysis/query/idle/idle.h"
#include "common/sentence.h"

/* Indexed by enum grtrace_idle_reason. */
extern const char *const grtrace_idle_reason_meanings[];

/*
 * For a piece or a sum, such as "the GPU waited 80.0ms because thread 12 of train was preempted by
 * backup (77)". It has no full stop, and the names are in it as they are.
 */
struct grtrace_sentence grtrace_idle_describe(const struct grtrace_idle_piece *cause);
/* Adds only what follows "because". */
void grtrace_idle_add_cause(struct grtrace_sentence *sentence,
			    const struct grtrace_idle_piece *cause);
/* What a runnable thread did while no task had its CPU, as "was ...". NULL if @by is a task. */
const char *grtrace_idle_cpu_state(const struct grtrace_task *by);
/* Adds whose @cause it is, for a sentence that has already given the reason. */
void grtrace_idle_add_owner(struct grtrace_sentence *sentence,
			    const struct grtrace_idle_piece *cause);

#endif
