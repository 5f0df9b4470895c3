// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/tally.h"

#include <errno.h>

#include "analysis/model/runtime/queue.h"
#include "common/log.h"
#include "common/macros.h"

struct name_node *grtrace_runtime_name(struct grtrace_runtime_state *state, const char *text,
				       size_t len)
{
	struct name_node *name = grtrace_hash_get(state->names, text, text, len);

	if (!name)
		grtrace_fail_memory();
	return name;
}

static struct grtrace_kernel_tally *find_tally(struct queue_node *queue, char *name)
{
	struct tally_node *node = grtrace_hash_get(queue->tallies, tally.name, &name, sizeof(name));

	if (node)
		return &node->tally;
	grtrace_fail_memory();
	return NULL;
}

/* Returns whether the two are known and differ. */
static bool note_size(uint32_t kept[3], const uint32_t size[3])
{
	if (!size[0])
		return false;
	if (!kept[0])
		memcpy(kept, size, 3 * sizeof(*size));
	return memcmp(kept, size, 3 * sizeof(*size)) != 0;
}

static void note_latency(struct grtrace_kernel_tally *tally, const struct launch *launch)
{
	int64_t latency_ns;

	if (!launch->has_packet || launch->enqueued_ns < 0 || launch->time_ns < launch->enqueued_ns)
		return;
	latency_ns = launch->time_ns - launch->enqueued_ns;
	if (latency_ns > INT64_MAX - tally->latency_sum_ns)
		return;
	tally->nr_latencies++;
	tally->latency_sum_ns += latency_ns;
	if (latency_ns > tally->latency_max_ns)
		tally->latency_max_ns = latency_ns;
}

int grtrace_runtime_tally(struct grtrace_runtime_state *state, struct process_node *process,
			  const struct launch *launch)
{
	struct name_node *name = launch->name ? launch->name : grtrace_runtime_name(state, "", 0);
	struct queue_node *node = launch->queue ? launch->queue :
						  grtrace_runtime_queue_unplaced(state, process);
	struct grtrace_kernel_tally *tally = name && node ? find_tally(node, name->text) : NULL;

	if (!tally)
		return -ENOMEM;
	grtrace_runtime_widen(&node->queue.first_ns, &node->queue.last_ns, launch->time_ns);
	node->queue.dispatches++;
	tally->dispatches++;
	tally->sizes_vary |= note_size(tally->grid, launch->sizes.grid);
	tally->sizes_vary |= note_size(tally->workgroup, launch->sizes.workgroup);
	note_latency(tally, launch);
	return 0;
}

static int by_dispatches(const void *left, const void *right)
{
	const struct grtrace_kernel_tally *a = left, *b = right;

	if (a->dispatches != b->dispatches)
		return GRTRACE_COMPARE(b->dispatches, a->dispatches);
	return strcmp(a->name, b->name);
}

int grtrace_runtime_tally_finish(struct queue_node *node)
{
	struct grtrace_runtime_queue *queue = &node->queue;

	if (!node->tallies)
		return 0;
	queue->kernels = calloc(HASH_COUNT(node->tallies), sizeof(*queue->kernels));
	if (!queue->kernels)
		return grtrace_fail_memory();
	for (const struct tally_node *each = node->tallies; each; each = each->hh.next)
		queue->kernels[queue->nr_kernels++] = each->tally;
	qsort(queue->kernels, queue->nr_kernels, sizeof(*queue->kernels), by_dispatches);
	GRTRACE_HASH_FREE(node->tallies);
	return 0;
}
