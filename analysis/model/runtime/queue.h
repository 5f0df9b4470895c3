/* SPDX-License-Identifier: GPL-2.0 */
/* Follows each hardware queue from its request to its deletion. */
#ifndef GRTRACE_MODEL_RUNTIME_QUEUE_H
#define GRTRACE_MODEL_RUNTIME_QUEUE_H

#include "analysis/model/runtime/state.h"

/* Takes the messages that request, create, share and delete a queue. */
int grtrace_runtime_queue_step(struct step *step);
/* The queue that the step's packet is on. */
struct queue_node *grtrace_runtime_queue_of_packet(struct step *step);
/* The queue that a launch must be on, or NULL, with nothing said. */
struct queue_node *grtrace_runtime_queue_certain(const struct process_node *process);
struct queue_node *grtrace_runtime_queue_unplaced(struct grtrace_runtime_state *state,
						  struct process_node *process);
/* Fills in what only the end of the queue's process tells. */
void grtrace_runtime_queue_close(struct queue_node *node);

#endif
