// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/queues/select.h"

#include <stdlib.h>
#include <sys/param.h>

#define KEEP(array, count, row, condition)                 \
	do {                                               \
		size_t kept = 0;                           \
		for (size_t at = 0; at < (count); at++) {  \
			typeof(array)(row) = &(array)[at]; \
			if (condition)                     \
				(array)[kept++] = *(row);  \
		}                                          \
		(count) = kept;                            \
	} while (0)

struct grtrace_interval grtrace_queue_lifetime(const struct grtrace_queues *queues,
					       const struct grtrace_queue *queue)
{
	int64_t to_ns = MAX(MAX(queue->last_ns, queue->destroyed_ns),
			    MAX(queue->first_ns, queue->ioctl_ns));

	/* Only the kernel's events would have told if the queue had gone. */
	if (!queue->ended && queue->in_trace && !queue->is.status && !queue->only_a_call &&
	    queue->join != GRTRACE_JOIN_TIME)
		to_ns = MAX(to_ns, queue->maybe_gone ? queue->maybe_gone_ns : queues->end_ns);
	return (struct grtrace_interval){ queue->first_ns, to_ns };
}

struct grtrace_interval grtrace_tsg_lifetime(const struct grtrace_queues *queues,
					     const struct grtrace_tsg *tsg)
{
	int64_t from_ns = tsg->moments->time_ns;
	int64_t to_ns = MAX(tsg->moments[tsg->nr_moments - 1].time_ns, from_ns);

	return (struct grtrace_interval){ from_ns, grtrace_tsg_is_open(tsg) ?
							   MAX(to_ns, queues->end_ns) :
							   to_ns };
}

static bool takes(const struct grtrace_selection *selection, struct grtrace_subject subject)
{
	return grtrace_selection_takes(selection, &subject);
}

static bool takes_process(const struct grtrace_selection *selection, int64_t pid, int64_t ns_pid,
			  struct grtrace_interval time)
{
	return takes(selection,
		     (struct grtrace_subject){ .pid = pid, .ns_pid = ns_pid, .time = time });
}

static bool takes_shared(const struct grtrace_selection *selection, struct grtrace_subject subject)
{
	subject.is_shared = true;
	return takes(selection, subject);
}

static bool takes_queue(const struct grtrace_queues *queues,
			const struct grtrace_selection *selection,
			const struct grtrace_queue *queue)
{
	struct grtrace_interval time = grtrace_queue_lifetime(queues, queue);

	if (queue->existing)
		time.from_ns = INT64_MIN;
	return takes(selection, grtrace_kfd_subject(&queue->is, time));
}

/* These two free what they do not keep. */
static bool keep_queue(const struct grtrace_queues *queues,
		       const struct grtrace_selection *selection, struct grtrace_queue *queue)
{
	if (takes_queue(queues, selection, queue))
		return true;
	free(queue);
	return false;
}

static bool keep_tsg(const struct grtrace_queues *queues, const struct grtrace_selection *selection,
		     const struct grtrace_tsg *tsg)
{
	if (takes(selection, grtrace_tsg_subject(&tsg->is, grtrace_tsg_lifetime(queues, tsg))))
		return true;
	free(tsg->moments);
	return false;
}

void grtrace_queues_select(struct grtrace_queues *queues, const struct grtrace_selection *selection)
{
	struct grtrace_tsgs *tsgs = &queues->nvidia;

	queues->nr_found = queues->nr_queues;
	if (grtrace_selection_is_all(selection))
		return;
	KEEP(queues->dispatches, queues->nr_dispatches, row,
	     row->queue ? takes_queue(queues, selection, row->queue) :
			  takes_process(selection, row->pid, row->ns_pid, GRTRACE_ALL_TIME));
	KEEP(queues->queues, queues->nr_queues, row, keep_queue(queues, selection, *row));
	KEEP(queues->evictions, queues->nr_evictions, row,
	     takes_process(selection, row->pid, GRTRACE_UNKNOWN,
			   (struct grtrace_interval){ row->evict_ns, row->until_ns }));
	KEEP(queues->faults, queues->nr_faults, row,
	     takes(selection, grtrace_kfd_subject(row, grtrace_instant(row->time_ns))));
	KEEP(queues->kcqs, queues->nr_kcqs, row,
	     takes_shared(selection, grtrace_kfd_subject(&row->is, GRTRACE_ALL_TIME)));
	KEEP(tsgs->tsgs, tsgs->nr_tsgs, row, keep_tsg(queues, selection, row));
	KEEP(tsgs->strays, tsgs->nr_strays, row,
	     takes_process(selection, row->pid, row->ns_pid, grtrace_instant(row->time_ns)));
	KEEP(tsgs->xids, tsgs->nr_xids, row,
	     takes_shared(selection, grtrace_tsg_subject(row, grtrace_instant(row->time_ns))));
	grtrace_queues_count(queues);
}
