/* SPDX-License-Identifier: GPL-2.0 */
/* The driver's dump of all user queues' MQDs: kfd/mqds in debugfs. */
#ifndef GRTRACE_SETUP_KFD_MQD_DUMP_H
#define GRTRACE_SETUP_KFD_MQD_DUMP_H

#include <stdbool.h>
#include <stdio.h>

#include "grtrace_mqd.h"

struct grtrace_dumped_mqd {
	long long pid;
	long long gpu_id;
	bool is_compute;
	/* Fewer than there is room for if the dump had no more. */
	size_t nr_dwords;
	unsigned int dwords[GRTRACE_MQD_AQL_CONTROL + 1];
};

struct grtrace_mqd_dump {
	/* Process by process, the newest queue first. Free it. */
	struct grtrace_dumped_mqd *mqds;
	size_t nr_mqds;
};

/* Both return 0 or a negative errno, and say nothing. */
int grtrace_mqd_dump_parse(struct grtrace_mqd_dump *dump, FILE *in);
/* The driver takes each process's lock for it, so this gives up after a while. */
int grtrace_mqd_dump_read(struct grtrace_mqd_dump *dump, const char *path);

#endif
