/* SPDX-License-Identifier: GPL-2.0 */
/* Which process and thread wrote a record. */
#ifndef GRTRACE_MODEL_RUNTIME_PROCESS_H
#define GRTRACE_MODEL_RUNTIME_PROCESS_H

#include "analysis/model/runtime/state.h"

/* Sets the step's process and thread. */
int grtrace_runtime_identify(struct step *step, const struct grtrace_log_record *record);
void grtrace_runtime_forget_processes(struct grtrace_runtime_state *state);

#endif
