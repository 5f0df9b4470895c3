/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel keeps the names of only 128 threads by default, and scheduler events bring every
 * thread into that table. This takes the names of the threads that wrote GPU events from
 * sched_switch, and adds those that the table has dropped.
 */
#ifndef GRTRACE_SETUP_RECORDING_SCHED_NAMES_H
#define GRTRACE_SETUP_RECORDING_SCHED_NAMES_H

#include "tracefs-setup/recording/packer.h"

struct grtrace_sched_names {
	/* Of sched_switch. */
	int id;
	int comm_offset;
	struct grtrace_sched_name *threads;
};

void grtrace_sched_names_open(struct grtrace_sched_names *names, int parts_fd);
/* Takes one CPU's records in order: those of the GPU events' buffer, and the scheduler's. */
void grtrace_sched_names_want(struct grtrace_sched_names *names,
			      const struct grtrace_unpacker *record);
void grtrace_sched_names_learn(struct grtrace_sched_names *names,
			       const struct grtrace_unpacker *record);
/* Adds them to the parts' table if there is room, and frees @names. */
void grtrace_sched_names_close(struct grtrace_sched_names *names, int parts_fd);

#endif
