/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the process that owns a live record. It uses field names, so it serves all our events. */
#ifndef GRTRACE_CAPTURE_FOLLOW_OWNERS_H
#define GRTRACE_CAPTURE_FOLLOW_OWNERS_H

#include <event-parse.h>
#include <stdbool.h>
#include <stdint.h>

#include "grtrace_abi.h"

struct grtrace_live_owner {
	int64_t pid;
	int64_t ns_pid;
	char comm[GRTRACE_COMM_LEN];
};

/* All zeros is a valid start. Both tables are bounded, and forget their oldest. */
struct grtrace_live_owners {
	struct grtrace_known_owner *jobs;
	struct grtrace_known_owner *processes;
};

/* The process that one of our events is about; what is not known is GRTRACE_UNKNOWN, or empty. */
struct grtrace_live_owner grtrace_live_owner_of(struct grtrace_live_owners *owners,
						struct tep_event *event,
						const struct tep_record *record);
/* For any other event, that is the thread that was running. */
struct grtrace_live_owner grtrace_live_thread(struct grtrace_live_owners *owners, int64_t tid,
					      int64_t now_ns);
void grtrace_live_owners_free(struct grtrace_live_owners *owners);

#endif
