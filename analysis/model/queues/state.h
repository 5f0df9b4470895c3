/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files of the queue model. */
#ifndef GRTRACE_MODEL_QUEUES_STATE_H
#define GRTRACE_MODEL_QUEUES_STATE_H

#include "analysis/model/queues/queues.h"

/* A KFD event, however it was recorded. */
struct grtrace_kfd_entry {
	enum grtrace_kfd_event event;
	struct grtrace_kfd_record record;
	int64_t tid;
	bool existing;
	bool only_a_call;
	/* From the stock events of AMD's DKMS driver. */
	bool from_stock;
	/* What tells its process apart if there is no pid, or 0. */
	int64_t process;
	/* Its call has not returned. */
	bool open;
};

#define GRTRACE_PROBED_OPEN 1024

/*
 * What kprobe events, the function tracer and stock events say, until the end of the input shows if
 * it is used.
 */
struct grtrace_probed {
	struct grtrace_kfd_entry *entries;
	size_t nr_entries;
	/* The indices of the latest calls that have not returned, the oldest first. */
	size_t open[GRTRACE_PROBED_OPEN];
	size_t nr_open;
	/* How many entries earlier inputs had. */
	size_t nr_before;
	bool has_kprobes;
	bool has_functions;
	bool has_stock;
	int64_t damaged_stock;
	struct grtrace_amdkfd_process *stock_processes;
};

struct grtrace_queues_state {
	struct grtrace_queue **live;
	size_t nr_live;
	/* Indices of evictions. */
	size_t *open;
	size_t nr_open;
	struct grtrace_probed probed;

	/* Of KFD's events, and of the jobs on KCQs. */
	struct grtrace_input_times times;
	int64_t last_ns;
	bool has_native;
	bool has_mqds;

	/* What some input could have shown. */
	bool sees_existing;
	bool sees_evictions;
	bool sees_mqds;
	bool sees_native;
	bool sees_verbose;
	bool sees_jobs;
	bool sees_stock_jobs;
	/* They are counted on a KCQ of their own, which stands for any GPU's of that name. */
	bool jobs_lack_device;
};

/* lifecycle.c */
struct grtrace_queue *grtrace_queue_new(struct grtrace_queues *queues);
int grtrace_queue_lifecycle_add(struct grtrace_queues *queues,
				const struct grtrace_kfd_entry *entry);

/* evictions.c */
int grtrace_evictions_add(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry);
/* Ends the open ones of a process that is gone, or with GRTRACE_UNKNOWN all, unrestored. */
void grtrace_evictions_close(struct grtrace_queues *queues, int64_t pid, int64_t time_ns);
/* @record tells that a queue was put on the hardware. */
void grtrace_evictions_overtake(struct grtrace_queues *queues,
				const struct grtrace_kfd_record *record);
int grtrace_evictions_finish(struct grtrace_queues *queues);

/* amdkfd.c */
int grtrace_amdkfd_add(struct grtrace_probed *probed, const struct grtrace_event *event);
/* Frees the processes' state, so that no later restoration ends an earlier eviction. */
void grtrace_amdkfd_forget(struct grtrace_probed *probed);

/* probed.c */
struct grtrace_kfd_entry *grtrace_probed_new(struct grtrace_probed *probed,
					     enum grtrace_kfd_event what,
					     const struct grtrace_event *event);
int grtrace_probed_add(struct grtrace_probed *probed, const struct grtrace_event *event);
/* Gives each entry its pid, and drops what is not to be used. */
int grtrace_probed_finish(struct grtrace_probed *probed);

/* join.c */
int grtrace_queues_join(struct grtrace_queues *queues, const struct grtrace_runtime *runtime);

#endif
