/* SPDX-License-Identifier: GPL-2.0 */
/*
 * KFD's queues, as traces and the ROCm log tell of them. Times are on CLOCK_MONOTONIC. Any number
 * may be GRTRACE_UNKNOWN, and a pid below that tells apart processes whose pid is not known.
 */
#ifndef GRTRACE_MODEL_QUEUES_QUEUES_H
#define GRTRACE_MODEL_QUEUES_QUEUES_H

#include "analysis/model/profile/kernels.h"
#include "analysis/model/runtime/runtime.h"
#include "analysis/model/source.h"
#include "analysis/model/queues/tsgs.h"

enum grtrace_join {
	GRTRACE_JOIN_NONE,
	GRTRACE_JOIN_ADDRESS,
	/* The trace has only a function's call, with no addresses. */
	GRTRACE_JOIN_TIME,
	/* Also by time: the log has other addresses than the kernel, as under a profiler. */
	GRTRACE_JOIN_PROXY,
};

struct grtrace_queue {
	/* From 1, in order of creation. */
	int64_t number;
	/* What it was made with, but for the priority and the MQD's registers, which are the last. */
	struct grtrace_kfd_record is;
	int64_t tid;
	bool in_trace;
	/* It was there before tracing began. */
	bool existing;
	/* A call was seen, and not whether it made a queue. */
	bool only_a_call;
	/* Its MQD was made, and the end of its creation was not seen. */
	bool unborn;
	/* It is one of several, of which one was destroyed, and when that first happened. */
	bool maybe_gone;
	int64_t maybe_gone_ns;
	/* It is from the log, and may be a queue that is listed already. */
	bool maybe_twice;
	/* Whether it is known to have gone, and when. */
	bool ended;
	int64_t destroyed_ns;
	/* If it ended, the latest that it can have. */
	int64_t gone_by_ns;
	/* The first and last signs of it. */
	int64_t first_ns;
	int64_t last_ns;
	/* When the ioctl returned, and how long it took. */
	int64_t ioctl_ns;
	int64_t create_kernel_ns;
	int64_t updates;
	int64_t maps;
	int64_t evictions;
	int64_t evicted_ns;
	/* The GPU that its evictions name, which may be none. */
	int64_t evicted_from;
	/* An eviction began before the trace, or had not ended with it. */
	bool evicted_longer;

	/* From the log. */
	enum grtrace_join join;
	int64_t requested_ns;
	int64_t created_ns;
	int64_t create_ns;
	int64_t create_runtime_ns;
	int64_t handle;
	int64_t streams;
	int64_t most_streams;
	int64_t dispatches;
	int64_t barriers;
	/* Some launches with no known queue may be its own. */
	bool more_dispatches;

	/* An event has given its id, so the kernel will name it when it ends. */
	bool named;
};

/* From the outermost eviction to its restoration. With no GPU's id, it may be of any. */
struct grtrace_eviction {
	int64_t pid;
	int64_t gpu_id;
	int64_t trigger;
	int64_t by_pid;
	char by_comm[GRTRACE_COMM_LEN];
	int64_t evict_ns;
	int64_t restore_ns;
	int64_t evicted_ns;
	/* The same if that is known, or else the part of it that the trace shows. */
	int64_t evicted_at_least_ns;
	/* How many of the known queues it stopped. */
	int64_t queues;

	int64_t depth;
	/* When it was over in some way, or the trace was. */
	int64_t until_ns;
	/* It lasted beyond that. */
	bool longer;
	/* It may be over even if no restoration is seen, as it is if a queue ran again. */
	bool overtaken;
	/* Its process has a queue whose evictions are known. */
	bool accounted;
};

/* Whether it stopped @queue, if that was there at the time. */
static inline bool grtrace_eviction_is_of(const struct grtrace_eviction *eviction,
					  const struct grtrace_queue *queue)
{
	return queue->evictions > 0 && eviction->pid == queue->is.pid &&
	       eviction->gpu_id == queue->evicted_from;
}

/* A kernel's dispatches on one queue, or on an unknown one. */
struct grtrace_dispatches {
	int64_t number;
	int64_t pid;
	int64_t ns_pid;
	const struct grtrace_kernel_tally *tally;
	/* While the queues are being put in order. */
	const struct grtrace_queue *queue;
};

struct grtrace_kcq {
	struct grtrace_kfd_record is;
	bool existing;
	int64_t maps;
	int64_t unmaps;
	int64_t jobs;
};

/* Unknown if the inputs could not have shown it. */
struct grtrace_kfd_totals {
	int64_t user_queues;
	int64_t existing_queues;
	int64_t failed_creations;
	int64_t mqd_ops[GRTRACE_KFD_NR_OPS];
	int64_t runlists;
	int64_t mes_maps;
	int64_t kcqs;
	int64_t kcq_enables;
	int64_t kcq_maps;
	int64_t kcq_jobs;
	int64_t kernel_queues_made;
	int64_t dispatches;
	int64_t doorbells_allocated;
	int64_t kernel_doorbell_writes;
	int64_t signals;
};

struct grtrace_queues {
	/* Valid after grtrace_queues_finish(). */
	struct grtrace_queue **queues;
	size_t nr_queues;
	struct grtrace_eviction *evictions;
	size_t nr_evictions;
	struct grtrace_dispatches *dispatches;
	size_t nr_dispatches;
	struct grtrace_kcq *kcqs;
	size_t nr_kcqs;
	struct grtrace_kfd_record *faults;
	size_t nr_faults;
	struct grtrace_kfd_totals totals;
	struct grtrace_tsgs nvidia;
	/* From profiles. The caller fills it in. */
	struct grtrace_kernels kernels;
	/* How many queues there were before the selection. */
	size_t nr_found;
	/* The last record of the traces. The caller fills it in. */
	int64_t end_ns;
	/* Queues of the log that fit several of the kernel's, and so were joined to none. */
	int64_t ambiguous;
	/* An input's evictions are from the stock events of AMD's DKMS driver. */
	bool only_ttm_evictions;
	int64_t damaged_stock_events;
	struct grtrace_repeats repeats;
	/* Of the pid namespace in which the traced command ran, or 0. */
	int64_t workload_ns;

	struct grtrace_queues_state *state;
};

int grtrace_queues_init(struct grtrace_queues *queues);
/* A grtrace_event_fn. */
int grtrace_queues_add(void *queues, const struct grtrace_event *event);
/* @source is of the input that has just been read. */
int grtrace_queues_end_input(struct grtrace_queues *queues, const struct grtrace_source *source);
/* @runtime is finished, and must outlast @queues. */
int grtrace_queues_finish(struct grtrace_queues *queues, const struct grtrace_runtime *runtime,
			  const struct grtrace_quality *quality);
/* Counts the totals of queues and dispatches again, after some were removed. */
void grtrace_queues_count(struct grtrace_queues *queues);
void grtrace_queues_free(struct grtrace_queues *queues);

#endif
