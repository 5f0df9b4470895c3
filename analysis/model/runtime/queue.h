/* SPDX-License-Identifier: GPL-2.0 */
/* Follows each hardware queue from its request to its deletion, and sums its launches by kernel. */
#ifndef GRTRACE_MODEL_RUNTIME_QUEUE_H
#define GRTRACE_MODEL_RUNTIME_QUEUE_H

#include "analysis/model/runtime/state.h"

/* Takes the messages that request, create, share and delete a queue. */
int grtrace_runtime_queue_step(struct step *step);
/* The queue that the step's packet is on. */
struct queue_node *grtrace_runtime_queue_of_packet(struct step *step);
/* The queue that a launch must be on, or NULL, with nothing said. */
struct queue_node *grtrace_runtime_queue_certain(const struct process_node *process);
/* Fills in what only the end of the queue's process tells. */
void grtrace_runtime_queue_close(struct queue_node *node);

struct name_node *grtrace_runtime_name(struct grtrace_runtime_state *state, const char *text,
				       size_t len);
int grtrace_runtime_tally(struct grtrace_runtime_state *state, struct process_node *process,
			  const struct launch *launch);
/* Turns the queue's tallies into its array of kernels. */
int grtrace_runtime_tally_finish(struct queue_node *node);

#endif
