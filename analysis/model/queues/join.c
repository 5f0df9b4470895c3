// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the log's queues to the kernel's. Workers of one program use the same addresses, so a pair
 * must also agree in time and in process, and a queue that fits several is joined to none.
 *
 * A profiler gives the runtime a proxy queue, whose handle and ring the kernel never sees. So a
 * second pass joins what is left by process, ring size and time.
 */
#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "analysis/model/queues/overlaps.h"
#include "analysis/model/queues/state.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"

/* Where the read pointer is in the runtime's hsa_queue_t. */
#define READ_PTR_OFFSET 0x80
#define PACKET_BYTES 64
/* The log has only microseconds, and the clocks are read in different ways. */
#define SLACK_NS 20000
/* Finding and trying a candidate takes as long as this many comparisons. */
#define SEARCH_COST 16

/* A joined pair is listed under its queue of the trace, its process of the log, and its host pid. */
enum list_kind { OF_QUEUE, OF_LOG_PROCESS, OF_HOST_PID, NR_LIST_KINDS };

struct list {
	int64_t key;
	struct match *first;
	/* The process on the other side, unless the pairs have several. */
	int64_t partner;
	bool has_several;
	UT_hash_handle hh;
};

struct joining {
	struct grtrace_queues *queues;
	const struct grtrace_runtime *runtime;
	/* For each of the runtime's queues. */
	struct match {
		struct grtrace_queue *queue;
		/* The first pass found no candidate for it. */
		bool proxy;
		struct match *next[NR_LIST_KINDS];
	} * matches;
	struct list *lists[NR_LIST_KINDS];
	struct grtrace_queue_overlaps in_trace, in_log;
	/* The processes of the log that have a queue whose packets may name it by its ring. */
	struct grtrace_id *have_lone_handle;
	size_t nr_pairs;
	int err;
};

/* Queues that look alike are compared in threes and fours. Past the limit, searches find nothing. */
static size_t afford(struct joining *joining, size_t nr_pairs)
{
	joining->nr_pairs += nr_pairs;
	if (!joining->err)
		joining->err = grtrace_capacity_check(GRTRACE_CAPACITY_PAIRS, joining->nr_pairs);
	return joining->err ? 0 : nr_pairs;
}

static bool same_address(const struct grtrace_runtime_queue *logged,
			 const struct grtrace_kfd_record *is)
{
	uint64_t handle = logged->handle ? logged->handle : logged->address;

	return logged->address == (uint64_t)is->ring_base ||
	       handle + READ_PTR_OFFSET == (uint64_t)is->read_ptr;
}

static bool same_size(const struct grtrace_runtime_queue *logged,
		      const struct grtrace_kfd_record *is)
{
	return logged->size_packets > 0 && logged->size_packets == is->ring_size / PACKET_BYTES;
}

/* A proxy's ring is as large as the real one. The runtime's own helper queues are smaller. */
static bool may_stand_for(const struct grtrace_runtime_queue *logged,
			  const struct grtrace_queue *queue)
{
	const struct grtrace_kfd_record *is = &queue->is;

	if (queue->only_a_call || queue->join ||
	    (is->type != GRTRACE_KFD_TYPE_AQL && is->type != GRTRACE_KFD_TYPE_UNKNOWN))
		return false;
	return same_size(logged, is) || logged->size_packets <= 0 || is->ring_size <= 0;
}

/* Without addresses, being the only candidate proves it only if these facts are known too. */
static bool surely_stands_for(const struct grtrace_runtime_queue *logged,
			      const struct grtrace_queue *queue)
{
	if (!same_size(logged, &queue->is))
		return false;
	return queue->existing ? logged->pid >= 0 && logged->pid == queue->is.ns_pid :
				 logged->requested_ns >= 0 && logged->created_ns >= 0;
}

static bool same_time(const struct grtrace_runtime_queue *logged, const struct grtrace_queue *queue)
{
	int64_t gone_ns = queue->ended ? queue->gone_by_ns : INT64_MAX - SLACK_NS;

	/* Its end is not known. */
	if (queue->only_a_call)
		return true;
	if (logged->first_ns == GRTRACE_UNKNOWN || logged->first_ns > gone_ns + SLACK_NS)
		return false;
	if (queue->existing)
		return logged->created_ns <= queue->first_ns + SLACK_NS &&
		       (logged->destroyed_ns == GRTRACE_UNKNOWN ||
			logged->destroyed_ns + SLACK_NS >= queue->first_ns);
	return true;
}

/* The ioctl lies between the request and the report of it, and before any use. */
static bool made_in_time(const struct grtrace_runtime_queue *logged,
			 const struct grtrace_queue *queue)
{
	int64_t by_ns = logged->created_ns != GRTRACE_UNKNOWN ? logged->created_ns :
								logged->last_ns;

	return queue->existing || (queue->first_ns + SLACK_NS >= logged->requested_ns &&
				   queue->ioctl_ns <= by_ns + SLACK_NS);
}

static int64_t process_of(const struct grtrace_queue *queue)
{
	return queue->only_a_call ? GRTRACE_UNKNOWN : queue->is.pid;
}

/* A container that is started again has the same pids. */
static bool is_pid_reused(const struct grtrace_queue *a, const struct grtrace_queue *b)
{
	return a->is.pid != b->is.pid && a->is.ns_pid >= 0 && a->is.ns_pid == b->is.ns_pid &&
	       ((a->ended && a->last_ns < b->first_ns && !b->existing) ||
		(b->ended && b->last_ns < a->first_ns && !a->existing));
}

static const struct grtrace_runtime_queue *logged_of(const struct joining *joining,
						     const struct match *match)
{
	return &joining->runtime->queues[match - joining->matches];
}

static const struct list *find_list(const struct joining *joining, enum list_kind kind, int64_t key)
{
	return grtrace_hash_find(joining->lists[kind], &key, sizeof(key));
}

static void enlist(struct joining *joining, struct match *match, enum list_kind kind, int64_t key,
		   int64_t partner)
{
	struct list *list = grtrace_hash_get(joining->lists[kind], key, &key, sizeof(key));

	if (!list) {
		joining->err = joining->err ?: grtrace_fail_memory();
		return;
	}
	list->has_several |= list->first && list->partner != partner;
	list->partner = partner;
	match->next[kind] = list->first;
	list->first = match;
}

/* Whether an earlier match in @list rules out this one. A match with the same @partner cannot. */
static bool conflicts(struct joining *joining, const struct list *list, enum list_kind kind,
		      int64_t partner, const struct grtrace_runtime_queue *logged,
		      const struct grtrace_queue *queue)
{
	if (!list || (!list->has_several && list->partner == partner))
		return false;
	for (const struct match *match = list->first; match && afford(joining, 1);
	     match = match->next[kind]) {
		const struct grtrace_runtime_queue *other = logged_of(joining, match);
		const struct grtrace_queue *its = match->queue;

		if (process_of(its) != GRTRACE_UNKNOWN && other->pid != GRTRACE_UNKNOWN &&
		    (other->process == logged->process) != (its->is.pid == queue->is.pid) &&
		    !is_pid_reused(its, queue))
			return true;
	}
	return false;
}

/* What has been joined so far ties the log's processes to the kernel's, one to one. */
static bool fits_others(struct joining *joining, const struct grtrace_runtime_queue *logged,
			const struct grtrace_queue *queue)
{
	const struct list *same = find_list(joining, OF_QUEUE, (intptr_t)queue);

	for (const struct match *match = same ? same->first : NULL; match && afford(joining, 1);
	     match = match->next[OF_QUEUE]) {
		const struct grtrace_runtime_queue *other = logged_of(joining, match);

		if (other->process != logged->process ||
		    (other->created_ns >= 0 && logged->created_ns >= 0))
			return false;
	}
	/* A log with no pids may hold several processes. */
	if (logged->pid == GRTRACE_UNKNOWN || process_of(queue) == GRTRACE_UNKNOWN)
		return true;
	return !conflicts(joining, find_list(joining, OF_LOG_PROCESS, logged->process),
			  OF_LOG_PROCESS, queue->is.pid, logged, queue) &&
	       !conflicts(joining, find_list(joining, OF_HOST_PID, queue->is.pid), OF_HOST_PID,
			  logged->process, logged, queue);
}

static bool may_share_pid(const struct grtrace_runtime_queue *logged,
			  const struct grtrace_kfd_record *is)
{
	return logged->pid < 0 || is->ns_pid < 0 || logged->pid == is->ns_pid;
}

/* The number in a name such as batch_4096 is no pid, if both address and creation tell otherwise. */
static bool is_misnamed(const struct grtrace_runtime_queue *logged,
			const struct grtrace_queue *queue)
{
	return !logged->pid_stated && logged->requested_ns >= 0 && !queue->existing &&
	       !queue->join && same_address(logged, &queue->is);
}

static bool looks_alike(const struct joining *joining, const struct grtrace_runtime_queue *logged,
			const struct grtrace_queue *queue)
{
	bool proxy = joining->matches[logged - joining->runtime->queues].proxy;

	if (!may_share_pid(logged, &queue->is))
		return proxy && is_misnamed(logged, queue);
	if (proxy)
		return may_stand_for(logged, queue);
	if (queue->only_a_call)
		return logged->requested_ns >= 0 && logged->created_ns >= 0;
	return same_address(logged, &queue->is);
}

/* 0 if they cannot be the same queue, and else higher the more that speaks for it. */
static int fit(struct joining *joining, const struct grtrace_runtime_queue *logged,
	       const struct grtrace_queue *queue)
{
	const struct grtrace_kfd_record *is = &queue->is;

	if (is->status || !looks_alike(joining, logged, queue) || !same_time(logged, queue) ||
	    !made_in_time(logged, queue) || !fits_others(joining, logged, queue))
		return 0;
	if (logged->pid >= 0 && is->ns_pid < 0)
		return 1 + (logged->pid == is->pid || logged->pid == queue->tid);
	return 1 + (is->pid_ns && is->pid_ns == joining->queues->workload_ns);
}

/* Two queues can fit only if these two lives overlap. */
static struct grtrace_queue_life life_in_trace(const struct grtrace_queue *queue)
{
	return (struct grtrace_queue_life){
		queue->is.ns_pid,
		{ queue->existing ? INT64_MIN : queue->ioctl_ns - SLACK_NS,
		  queue->ended && !queue->only_a_call ? queue->gone_by_ns + SLACK_NS : INT64_MAX }
	};
}

static struct grtrace_queue_life life_in_log(const struct joining *joining,
					     const struct grtrace_runtime_queue *logged)
{
	bool may_be_misnamed = joining->matches[logged - joining->runtime->queues].proxy &&
			       !logged->pid_stated;

	return (struct grtrace_queue_life){
		may_be_misnamed ? GRTRACE_UNKNOWN : logged->pid,
		{ logged->first_ns,
		  logged->created_ns != GRTRACE_UNKNOWN ? logged->created_ns : logged->last_ns }
	};
}

/* Returns how many of overlaps->found are to be tried. */
static size_t search(struct joining *joining, struct grtrace_queue_overlaps *overlaps,
		     struct grtrace_queue_life life)
{
	if (joining->err)
		return 0;
	grtrace_queue_overlaps_search(overlaps, life);
	return afford(joining, SEARCH_COST * overlaps->nr_found) / SEARCH_COST;
}

/*
 * Returns how many fit best, and one of them. Bare calls of one thread count as one, the last: the
 * runtime makes queues of its own before the one that was asked for.
 */
static int find_best(struct joining *joining, const struct grtrace_runtime_queue *logged,
		     struct grtrace_queue **best)
{
	size_t nr_queues = logged->address ? search(joining, &joining->in_trace,
						    life_in_log(joining, logged)) :
					     0;
	int best_fit = 1, count = 0;

	for (size_t i = 0; i < nr_queues; i++) {
		struct grtrace_queue *queue = joining->queues->queues[joining->in_trace.found[i]];
		int its_fit = fit(joining, logged, queue);

		if (its_fit < best_fit)
			continue;
		if (its_fit > best_fit || !count)
			count = 1;
		else if (!queue->only_a_call || queue->tid != (*best)->tid)
			count++;
		best_fit = its_fit;
		*best = queue;
	}
	return count;
}

/*
 * Whether another queue has no other candidate either, so that neither is certain. Two of one
 * process may be a ring and its handle, unless they are proxies.
 */
static bool is_contested(struct joining *joining, size_t index, const struct grtrace_queue *queue)
{
	const struct grtrace_runtime_queue *all = joining->runtime->queues;
	size_t count = search(joining, &joining->in_log, life_in_trace(queue));
	int own_fit = fit(joining, &all[index], queue);

	for (size_t nth = 0; nth < count; nth++) {
		size_t i = joining->in_log.found[nth];
		struct grtrace_queue *its;
		bool is_rival = all[i].process != all[index].process ||
				(i != index && joining->matches[i].proxy && all[i].created_ns >= 0);

		if (is_rival && !joining->matches[i].queue &&
		    fit(joining, &all[i], queue) >= own_fit &&
		    find_best(joining, &all[i], &its) == 1 && its == queue)
			return true;
	}
	return false;
}

static enum grtrace_join way_of(const struct match *match,
				const struct grtrace_runtime_queue *logged)
{
	if (match->proxy && !same_address(logged, &match->queue->is))
		return GRTRACE_JOIN_PROXY;
	return match->queue->only_a_call ? GRTRACE_JOIN_TIME : GRTRACE_JOIN_ADDRESS;
}

/* Each join may settle others. */
static void pair_up(struct joining *joining)
{
	grtrace_queue_overlaps_free(&joining->in_log);
	for (size_t i = 0; !joining->err && i < joining->runtime->nr_queues; i++)
		joining->err = grtrace_queue_overlaps_add(
			&joining->in_log, life_in_log(joining, &joining->runtime->queues[i]));
	joining->err = joining->err ?: grtrace_queue_overlaps_finish(&joining->in_log);
	for (bool progress = true; progress;) {
		progress = false;
		joining->queues->ambiguous = 0;
		for (size_t i = 0; i < joining->runtime->nr_queues; i++) {
			const struct grtrace_runtime_queue *logged = &joining->runtime->queues[i];
			struct match *match = &joining->matches[i];
			struct grtrace_queue *best;
			int count = match->queue ? 0 : find_best(joining, logged, &best);

			if (count == 1 && (!match->proxy || surely_stands_for(logged, best)) &&
			    !is_contested(joining, i, best)) {
				match->queue = best;
				best->join = best->join ? best->join : way_of(match, logged);
				enlist(joining, match, OF_QUEUE, (intptr_t)best, 0);
				enlist(joining, match, OF_LOG_PROCESS, logged->process,
				       best->is.pid);
				enlist(joining, match, OF_HOST_PID, best->is.pid, logged->process);
				progress = true;
			} else if (count) {
				joining->queues->ambiguous++;
			}
		}
	}
}

/* Returns whether there are any. */
static bool find_proxies(struct joining *joining)
{
	bool any = false;

	for (size_t i = 0; joining->queues->nr_queues && i < joining->runtime->nr_queues; i++) {
		const struct grtrace_runtime_queue *logged = &joining->runtime->queues[i];
		struct match *match = &joining->matches[i];
		struct grtrace_queue *best;

		match->proxy = !match->queue && logged->address &&
			       !find_best(joining, logged, &best);
		any |= match->proxy;
	}
	return any;
}

static void add_known(int64_t *sum, int64_t count)
{
	if (count != GRTRACE_UNKNOWN)
		*sum = MAX(*sum, 0) + count;
}

/* What the kernel did not tell. */
static void take_identity(struct grtrace_queue *queue, const struct grtrace_runtime_queue *logged)
{
	if (queue->is.ns_pid == GRTRACE_UNKNOWN)
		queue->is.ns_pid = logged->pid;
	if (queue->in_trace && !queue->only_a_call)
		return;
	if (!queue->in_trace || logged->pid == queue->tid)
		queue->is.pid = logged->pid;
	/* Older releases log only the handle, which is no ring. */
	if (logged->handle)
		queue->is.ring_base = (long long)logged->address;
	if (logged->size_packets > 0 && logged->size_packets < INT32_MAX)
		queue->is.ring_size = logged->size_packets * PACKET_BYTES;
	if (!queue->in_trace)
		queue->is.priority = logged->priority;
	queue->is.type = GRTRACE_KFD_TYPE_AQL;
	queue->first_ns = logged->first_ns;
	queue->ended = logged->destroyed_ns != GRTRACE_UNKNOWN;
	queue->destroyed_ns = logged->destroyed_ns;
	queue->only_a_call = false;
}

static void merge(struct grtrace_queue *queue, const struct grtrace_runtime_queue *logged)
{
	take_identity(queue, logged);
	if (logged->handle || logged->address != (uint64_t)queue->is.ring_base)
		queue->handle = (int64_t)(logged->handle ? logged->handle : logged->address);
	if (logged->created_ns != GRTRACE_UNKNOWN) {
		queue->requested_ns = logged->requested_ns;
		queue->created_ns = logged->created_ns;
	}
	add_known(&queue->streams, logged->acquires);
	queue->most_streams = MAX(queue->most_streams, logged->most_sharers);
	add_known(&queue->dispatches, logged->dispatches);
	queue->more_dispatches |= logged->more_dispatches;
	add_known(&queue->barriers, logged->barriers);
}

/* The host's pid, from the nearest of the process's queues that was joined. */
static int64_t pid_of(struct joining *joining, const struct grtrace_runtime_queue *logged)
{
	const struct list *list = find_list(joining, OF_LOG_PROCESS, logged->process);
	const struct match *first = NULL, *nearest = NULL;

	if (logged->pid < 0 || !list)
		return logged->pid;
	if (!list->has_several && list->partner >= 0)
		return list->partner;
	for (const struct match *match = list->first; match && afford(joining, 1);
	     match = match->next[OF_LOG_PROCESS]) {
		if (match->queue->is.pid < 0)
			continue;
		if (!first || match < first)
			first = match;
		if (logged_of(joining, match)->first_ns <= logged->first_ns &&
		    (!nearest || match > nearest))
			nearest = match;
	}
	return first ? (nearest ?: first)->queue->is.pid : logged->pid;
}

static int note_lone_handle(struct joining *joining, const struct grtrace_runtime_queue *logged)
{
	int64_t process = logged->process;

	if (logged->created_ns < 0 || logged->handle || logged->dispatches != GRTRACE_UNKNOWN ||
	    grtrace_hash_get(joining->have_lone_handle, id, &process, sizeof(process)))
		return 0;
	return grtrace_fail_memory();
}

/* In ROCm 5.5 to 6.1 packets name a queue by its ring, and the other messages by its handle. */
static bool is_only_a_ring(const struct joining *joining,
			   const struct grtrace_runtime_queue *logged)
{
	int64_t process = logged->process;

	return !logged->handle && logged->created_ns < 0 && logged->acquires <= 0 &&
	       grtrace_hash_find(joining->have_lone_handle, &process, sizeof(process));
}

static int take_logged(struct joining *joining, size_t index)
{
	const struct grtrace_runtime_queue *logged = &joining->runtime->queues[index];
	struct grtrace_queue *queue = joining->matches[index].queue, *other;
	struct grtrace_queues *queues = joining->queues;
	int64_t pid;
	int err = 0;

	if (!queue && logged->address) {
		queue = grtrace_queue_new(queues);
		if (!queue)
			return grtrace_fail_memory();
		if (is_only_a_ring(joining, logged))
			queue->is.ring_base = (long long)logged->address;
		queue->maybe_twice = queue->is.ring_base || find_best(joining, logged, &other);
	}
	if (queue)
		merge(queue, logged);
	if (queue && !queue->in_trace)
		queue->is.pid = pid_of(joining, logged);
	pid = queue && queue->is.pid >= 0 ? queue->is.pid : pid_of(joining, logged);
	for (size_t i = 0; !err && i < logged->nr_kernels; i++)
		err = grtrace_array_push(queues->dispatches, queues->nr_dispatches,
					 { 0, pid, logged->pid, &logged->kernels[i], queue });
	return err;
}

int grtrace_queues_join(struct grtrace_queues *queues, const struct grtrace_runtime *runtime)
{
	struct joining joining = {
		.queues = queues,
		.runtime = runtime,
		.matches = calloc(runtime->nr_queues + 1, sizeof(struct match)),
	};
	int err = 0;

	if (!joining.matches)
		return grtrace_fail_memory();
	for (size_t i = 0; !err && i < queues->nr_queues; i++)
		err = grtrace_queue_overlaps_add(&joining.in_trace,
						 life_in_trace(queues->queues[i]));
	for (size_t i = 0; !err && i < runtime->nr_queues; i++)
		err = note_lone_handle(&joining, &runtime->queues[i]);
	joining.err = err ?: grtrace_queue_overlaps_finish(&joining.in_trace);
	pair_up(&joining);
	if (find_proxies(&joining))
		pair_up(&joining);
	for (size_t i = 0; !err && i < runtime->nr_queues; i++)
		err = take_logged(&joining, i);
	for (int kind = 0; kind < NR_LIST_KINDS; kind++)
		GRTRACE_HASH_FREE(joining.lists[kind]);
	GRTRACE_HASH_FREE(joining.have_lone_handle);
	grtrace_queue_overlaps_free(&joining.in_trace);
	grtrace_queue_overlaps_free(&joining.in_log);
	free(joining.matches);
	return err ? err : joining.err;
}
