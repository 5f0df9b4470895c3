// SPDX-License-Identifier: GPL-2.0
/* Pairs evictions with restorations, and charges the time between to the queues that it stopped. */
#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "analysis/model/queues/state.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

static struct grtrace_eviction *find_open(struct grtrace_queues *queues,
					  const struct grtrace_kfd_record *record)
{
	for (size_t i = 0; i < queues->state->nr_open; i++) {
		struct grtrace_eviction *eviction = &queues->evictions[queues->state->open[i]];

		if (eviction->pid == record->pid && eviction->gpu_id == record->gpu_id)
			return eviction;
	}
	return NULL;
}

static void shut(struct grtrace_queues *queues, struct grtrace_eviction *eviction, int64_t time_ns)
{
	struct grtrace_queues_state *state = queues->state;

	eviction->until_ns = time_ns;
	for (size_t i = 0; i < state->nr_open; i++) {
		if (&queues->evictions[state->open[i]] == eviction)
			state->open[i] = state->open[--state->nr_open];
	}
}

/* Its restoration was lost, so nothing is known of its length. */
static void abandon(struct grtrace_queues *queues, struct grtrace_eviction *eviction)
{
	eviction->longer = true;
	shut(queues, eviction, MAX(eviction->evict_ns, 0));
}

/* Its beginning is unknown until the caller says otherwise. */
static struct grtrace_eviction *add(struct grtrace_queues *queues,
				    const struct grtrace_kfd_record *record)
{
	struct grtrace_eviction *eviction =
		grtrace_array_add(queues->evictions, queues->nr_evictions);
	size_t *slot = eviction ? grtrace_array_add(queues->state->open, queues->state->nr_open) :
				  NULL;

	if (!slot)
		return NULL;
	*slot = queues->nr_evictions - 1;
	eviction->pid = record->pid;
	eviction->gpu_id = record->gpu_id;
	eviction->by_pid = eviction->evict_ns = eviction->restore_ns = GRTRACE_UNKNOWN;
	eviction->evicted_ns = eviction->evicted_at_least_ns = eviction->until_ns = GRTRACE_UNKNOWN;
	return eviction;
}

int grtrace_evictions_add(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;
	struct grtrace_eviction *eviction = find_open(queues, record);
	/* With no GPU named, the events of all GPUs are one nest, and are counted here. */
	bool counted = record->depth >= 0 && record->gpu_id != GRTRACE_UNKNOWN;
	bool evicts = entry->event == GRTRACE_KFD_EVICT, begins;

	if (eviction && evicts && (counted || entry->from_stock) && record->depth == 1) {
		abandon(queues, eviction);
		eviction = NULL;
	}
	begins = !eviction && evicts && record->depth <= 1;
	eviction = eviction ? eviction : add(queues, record);
	if (!eviction)
		return grtrace_fail_memory();
	if (begins) {
		eviction->evict_ns = record->time_ns;
		eviction->trigger = record->trigger;
		eviction->by_pid = record->by_pid;
		/* Stock events do not tell of the process's exit. */
		eviction->overtaken = entry->from_stock;
		memcpy(eviction->by_comm, record->by_comm, sizeof(eviction->by_comm));
	}
	eviction->depth = counted ? record->depth : eviction->depth + (evicts ? 1 : -1);
	if (evicts || eviction->depth > 0)
		return 0;
	shut(queues, eviction, record->time_ns);
	/* It may be evicted still. */
	eviction->longer = record->status && !counted;
	if (eviction->longer)
		return 0;
	eviction->restore_ns = record->time_ns;
	/* The kernel's figure holds even if events were lost. */
	if (counted && record->evicted_ns >= 0 && record->evicted_ns <= record->time_ns) {
		if (eviction->evict_ns != record->time_ns - record->evicted_ns) {
			eviction->by_pid = GRTRACE_UNKNOWN;
			eviction->by_comm[0] = '\0';
		}
		eviction->evict_ns = record->time_ns - record->evicted_ns;
		eviction->trigger = record->trigger;
	}
	if (eviction->evict_ns != GRTRACE_UNKNOWN)
		eviction->evicted_ns = MAX(record->time_ns - eviction->evict_ns, 0);
	return 0;
}

void grtrace_evictions_overtake(struct grtrace_queues *queues,
				const struct grtrace_kfd_record *record)
{
	struct grtrace_eviction *eviction = find_open(queues, record);

	if (eviction && record->pid != GRTRACE_UNKNOWN)
		eviction->overtaken = true;
}

void grtrace_evictions_close(struct grtrace_queues *queues, int64_t pid, int64_t time_ns)
{
	for (size_t i = queues->state->nr_open; i--;) {
		struct grtrace_eviction *eviction = &queues->evictions[queues->state->open[i]];

		if (pid != GRTRACE_UNKNOWN && eviction->pid != pid)
			continue;
		if (eviction->overtaken)
			abandon(queues, eviction);
		else
			shut(queues, eviction, time_ns);
	}
}

/* Some of the evictions, sorted by pid. */
struct range {
	struct grtrace_eviction **first;
	struct grtrace_eviction **end;
};

#define for_each_eviction(at, range) \
	for (struct grtrace_eviction * *(at) = (range).first; (at) < (range).end; (at)++)

static int by_pid(const void *left, const void *right)
{
	return GRTRACE_COMPARE((*(struct grtrace_eviction *const *)left)->pid,
			       (*(struct grtrace_eviction *const *)right)->pid);
}

static struct range of_process(struct range all, int64_t pid)
{
	size_t count = all.end - all.first;

	return (struct range){ all.first + grtrace_array_bound(count, i, all.first[i]->pid < pid),
			       all.first +
				       grtrace_array_bound(count, i, all.first[i]->pid <= pid) };
}

static void charge(struct grtrace_queue *queue, struct grtrace_eviction *eviction)
{
	int64_t born_ns = queue->existing ? 0 : MAX(queue->ioctl_ns, queue->first_ns);
	int64_t gone_ns = !queue->ended || queue->maybe_gone ?
				  INT64_MAX :
				  MAX(queue->destroyed_ns, queue->last_ns);
	int64_t from_ns = MAX(born_ns, eviction->evict_ns);
	int64_t to_ns = MIN(gone_ns, eviction->until_ns);

	if (from_ns > to_ns)
		return;
	eviction->queues++;
	queue->evictions++;
	if (eviction->evict_ns == GRTRACE_UNKNOWN && queue->existing)
		from_ns = MIN(queue->first_ns, to_ns);
	queue->evicted_ns += to_ns - from_ns;
	eviction->evicted_at_least_ns = MAX(eviction->evicted_at_least_ns, to_ns - from_ns);
	queue->evicted_longer |=
		eviction->longer || (eviction->evict_ns == GRTRACE_UNKNOWN && queue->existing) ||
		(eviction->restore_ns == GRTRACE_UNKNOWN && queue->destroyed_ns == GRTRACE_UNKNOWN);
}

static void charge_all(struct grtrace_queue *queue, struct range own)
{
	/* Those that name no GPU count only if none names the queue's. */
	queue->evicted_from = GRTRACE_UNKNOWN;
	for_each_eviction(at, own) {
		/* Nothing says whether it was on that GPU, or still there. */
		if ((queue->is.gpu_id == GRTRACE_UNKNOWN && (*at)->gpu_id != GRTRACE_UNKNOWN) ||
		    (queue->maybe_gone && (*at)->until_ns >= queue->maybe_gone_ns))
			return;
		if ((*at)->gpu_id == queue->is.gpu_id)
			queue->evicted_from = queue->is.gpu_id;
	}
	queue->evictions = queue->evicted_ns = 0;
	for_each_eviction(at, own) {
		(*at)->accounted = true;
		if ((*at)->gpu_id == queue->evicted_from)
			charge(queue, *at);
	}
}

static int charge_queues(struct grtrace_queues *queues)
{
	struct range all = { calloc(queues->nr_evictions + 1, sizeof(struct grtrace_eviction *)),
			     NULL };
	bool ownerless = false;
	size_t nr_pairs = 0;
	int err = 0;

	if (!all.first)
		return grtrace_fail_memory();
	for (all.end = all.first; all.end < all.first + queues->nr_evictions; all.end++)
		*all.end = &queues->evictions[all.end - all.first];
	qsort(all.first, queues->nr_evictions, sizeof(struct grtrace_eviction *), by_pid);
	for (size_t i = 0; !err && i < queues->nr_queues; i++) {
		struct range own = of_process(all, queues->queues[i]->is.pid);

		nr_pairs += own.end - own.first;
		err = grtrace_capacity_check(GRTRACE_CAPACITY_PAIRS, nr_pairs);
	}
	for (size_t i = 0; !err && i < queues->nr_queues; i++) {
		struct grtrace_queue *queue = queues->queues[i];

		if (queue->in_trace && !queue->is.status && !queue->only_a_call)
			charge_all(queue, of_process(all, queue->is.pid));
	}
	for_each_eviction(at, all)
		ownerless |= (*at)->pid < 0 && !(*at)->accounted;
	/* It may have been any older queue's. */
	for (size_t i = 0; ownerless && i < queues->nr_queues; i++) {
		if (queues->queues[i]->existing)
			queues->queues[i]->evictions = queues->queues[i]->evicted_ns =
				GRTRACE_UNKNOWN;
	}
	free(all.first);
	return err;
}

/* Evictions with other triggers are not seen, so a queue's figures are lower bounds. */
static void doubt_counts(struct grtrace_queues *queues)
{
	for (size_t i = 0; i < queues->nr_queues; i++) {
		struct grtrace_queue *queue = queues->queues[i];

		if (queue->evictions > 0)
			queue->evicted_longer = true;
		else
			queue->evictions = queue->evicted_ns = GRTRACE_UNKNOWN;
	}
}

static int64_t least_length_ns(const struct grtrace_eviction *eviction)
{
	int64_t least_ns = eviction->evict_ns == GRTRACE_UNKNOWN ?
				   eviction->evicted_at_least_ns :
				   eviction->until_ns - eviction->evict_ns;

	if (eviction->evicted_ns != GRTRACE_UNKNOWN)
		return eviction->evicted_ns;
	return least_ns > 0 ? least_ns : GRTRACE_UNKNOWN;
}

/* A process is evicted from every GPU, also from those on which it has no queue. Those go. */
int grtrace_evictions_finish(struct grtrace_queues *queues)
{
	bool sees_some = queues->state->sees_evictions || queues->only_ttm_evictions;
	int err = sees_some ? charge_queues(queues) : 0;
	size_t kept = 0;

	if (queues->only_ttm_evictions)
		doubt_counts(queues);
	for (size_t i = 0; i < queues->nr_evictions; i++) {
		struct grtrace_eviction *eviction = &queues->evictions[i];

		if (!eviction->queues && eviction->accounted)
			continue;
		if (!eviction->queues)
			eviction->queues = GRTRACE_UNKNOWN;
		eviction->evicted_at_least_ns = least_length_ns(eviction);
		queues->evictions[kept++] = *eviction;
	}
	queues->nr_evictions = kept;
	return err;
}
