/* SPDX-License-Identifier: GPL-2.0 */
/* Launches, summed per queue and kernel name. */
#ifndef GRTRACE_MODEL_RUNTIME_TALLY_H
#define GRTRACE_MODEL_RUNTIME_TALLY_H

#include "analysis/model/runtime/state.h"

struct name_node *grtrace_runtime_name(struct grtrace_runtime_state *state, const char *text,
				       size_t len);
int grtrace_runtime_tally(struct grtrace_runtime_state *state, struct process_node *process,
			  const struct launch *launch);
/* Turns the queue's tallies into its array of kernels. */
int grtrace_runtime_tally_finish(struct queue_node *node);

#endif
