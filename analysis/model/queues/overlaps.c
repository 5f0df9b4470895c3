// SPDX-License-Identifier: GPL-2.0
/*
 * An interval tree in a sorted array: each range's middle entry is its root. Every queue has two
 * entries, one under its pid and one under EVERY_PID.
 */
#include "analysis/model/queues/overlaps.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/macros.h"

#define NO_PID (-1)
#define EVERY_PID (-2)

struct grtrace_overlap_entry {
	struct grtrace_queue_life life;
	size_t number;
	/* The latest end in the range whose root this is. */
	int64_t latest_ns;
};

int grtrace_queue_overlaps_add(struct grtrace_queue_overlaps *overlaps,
			       struct grtrace_queue_life life)
{
	size_t number = overlaps->nr_entries / 2;

	return grtrace_array_push(overlaps->entries, overlaps->nr_entries, { { MAX(life.pid, NO_PID), life.time }, number, 0 }) ?:
		       grtrace_array_push(overlaps->entries, overlaps->nr_entries,
					  { { EVERY_PID, life.time }, number, 0 });
}

static int by_pid_and_time(const void *left, const void *right)
{
	const struct grtrace_queue_life *a = left, *b = right;

	return GRTRACE_COMPARE(a->pid, b->pid) ?: GRTRACE_COMPARE(a->time.from_ns, b->time.from_ns);
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the range */
static int64_t find_latest(struct grtrace_overlap_entry *entries, size_t count)
{
	struct grtrace_overlap_entry *root;
	int64_t before_ns, after_ns;

	if (!count)
		return INT64_MIN;
	root = &entries[count / 2];
	before_ns = find_latest(entries, count / 2);
	after_ns = find_latest(root + 1, count - count / 2 - 1);
	return root->latest_ns = MAX(root->life.time.to_ns, MAX(before_ns, after_ns));
}

int grtrace_queue_overlaps_finish(struct grtrace_queue_overlaps *overlaps)
{
	struct grtrace_overlap_entry *entries = overlaps->entries;

	overlaps->found = calloc(overlaps->nr_entries + 1, sizeof(*overlaps->found));
	if (!overlaps->found)
		return grtrace_fail_memory();
	grtrace_array_sort(entries, overlaps->nr_entries, by_pid_and_time);
	for (size_t first = 0, end = 0; first < overlaps->nr_entries; first = end) {
		while (end < overlaps->nr_entries &&
		       entries[end].life.pid == entries[first].life.pid)
			end++;
		find_latest(entries + first, end - first);
	}
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the range */
static void collect(struct grtrace_queue_overlaps *overlaps, size_t first, size_t count,
		    struct grtrace_interval time)
{
	const struct grtrace_overlap_entry *root = count ? &overlaps->entries[first + count / 2] :
							   NULL;

	if (!root || root->latest_ns < time.from_ns)
		return;
	collect(overlaps, first, count / 2, time);
	if (root->life.time.from_ns > time.to_ns)
		return;
	if (root->life.time.to_ns >= time.from_ns)
		overlaps->found[overlaps->nr_found++] = root->number;
	collect(overlaps, first + count / 2 + 1, count - count / 2 - 1, time);
}

static void collect_of(struct grtrace_queue_overlaps *overlaps, int64_t pid,
		       struct grtrace_interval time)
{
	const struct grtrace_overlap_entry *entries = overlaps->entries;
	size_t first = grtrace_array_bound(overlaps->nr_entries, i, entries[i].life.pid < pid);
	size_t end = grtrace_array_bound(overlaps->nr_entries, i, entries[i].life.pid <= pid);

	collect(overlaps, first, end - first, time);
}

static int by_number(const void *left, const void *right)
{
	return GRTRACE_COMPARE(*(const size_t *)left, *(const size_t *)right);
}

void grtrace_queue_overlaps_search(struct grtrace_queue_overlaps *overlaps,
				   struct grtrace_queue_life life)
{
	overlaps->nr_found = 0;
	collect_of(overlaps, life.pid < 0 ? EVERY_PID : life.pid, life.time);
	if (life.pid >= 0)
		collect_of(overlaps, NO_PID, life.time);
	grtrace_array_sort(overlaps->found, overlaps->nr_found, by_number);
}

void grtrace_queue_overlaps_free(struct grtrace_queue_overlaps *overlaps)
{
	free(overlaps->entries);
	free(overlaps->found);
	*overlaps = (struct grtrace_queue_overlaps){ 0 };
}
