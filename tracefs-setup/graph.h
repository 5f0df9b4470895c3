/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The function_graph tracer. An instance can have its own from Linux 6.11, but the list of
 * functions whose callees are traced, set_graph_function, is shared by the whole machine. A capture
 * uses that list only if no other tracer does, and empties it afterwards. Hold the state lock.
 */
#ifndef GRTRACE_SETUP_GRAPH_H
#define GRTRACE_SETUP_GRAPH_H

struct tracefs_instance;

/* Fails if @instance cannot run function_graph now. */
int grtrace_graph_check(struct tracefs_instance *instance);
/* Traces the functions in @instance's function filter and, if possible, their callees. */
int grtrace_graph_enable(struct tracefs_instance *instance);
/* Once the instance @name is gone: empties set_graph_function, if that instance had filled it. */
void grtrace_graph_restore(const char *name);

#endif
