/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A launch is logged as an enqueue, a kernel name and a dispatch packet, any of which may be
 * missing. No id links them. A thread has one launch in hand at a time, and drops it at the first
 * sign of the next, so that a missing line costs only its own launch.
 *
 * Where lines name no thread, two launches that overlap look like one that lost a line, until the
 * line that seemed lost turns up. Such launches are held back for a while, and lose whatever that
 * line puts in doubt.
 */
#ifndef GRTRACE_MODEL_RUNTIME_LAUNCH_H
#define GRTRACE_MODEL_RUNTIME_LAUNCH_H

#include "analysis/model/runtime/state.h"

/* Takes the messages about calls, commands, kernel names and dispatches. */
int grtrace_runtime_launch_step(struct step *step);
/* Counts the launches that were still waiting. */
int grtrace_runtime_launch_flush(struct grtrace_runtime_state *state, struct process_node *process);

#endif
