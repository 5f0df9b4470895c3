// SPDX-License-Identifier: GPL-2.0
/* Keys that a later core adds are ignored. One that is missing is an error, never a zero. */
#include "analysis/read/snapshot.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/words.h"

const char *const grtrace_total_names[GRTRACE_NR_TOTALS] = {
	[GRTRACE_TOTAL_TIME_NS] = "time_ns",
	[GRTRACE_TOTAL_ATTACHED] = "attached",
	[GRTRACE_TOTAL_OBSERVED_NS] = "observed_ns",
	[GRTRACE_TOTAL_SEEN] = "seen",
	[GRTRACE_TOTAL_WRITTEN] = "written",
	[GRTRACE_TOTAL_FILTERED] = "filtered",
	[GRTRACE_TOTAL_SAMPLED_OUT] = "sampled_out",
	[GRTRACE_TOTAL_RATE_LIMITED] = "rate_limited",
	[GRTRACE_TOTAL_OVERFLOWED] = "overflowed",
	[GRTRACE_TOTAL_ABANDONED] = "abandoned",
	[GRTRACE_TOTAL_IN_FLIGHT] = "in_flight",
	[GRTRACE_TOTAL_KEPT_FAILED] = "kept_failed",
	[GRTRACE_TOTAL_LOST_EVENTS] = "lost_events",
	[GRTRACE_TOTAL_EVENTS_RATE_LIMITED] = "events_rate_limited",
	[GRTRACE_TOTAL_UNATTRIBUTED] = "unattributed",
};

static int fail_key(const char *file, const char *key)
{
	return grtrace_fail(
		EPROTO,
		"the module's file '%s' has no good '%s'; load the module that was built with this program",
		file, key);
}

/* Takes a number that ends at @stop or with the text, and steps over both. */
static bool take_number(const char **text, char stop, uint64_t *number)
{
	char *end;

	if (!*text || !isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 10);
	*text = end + (*end != '\0');
	return !errno && (!*end || *end == stop);
}

static int read_number(const struct grtrace_words *words, const char *file, const char *key,
		       uint64_t *number)
{
	const char *text = grtrace_words_text(words, key);

	return take_number(&text, '\0', number) ? 0 : fail_key(file, key);
}

static int read_buckets(struct grtrace_counters *counters, const char *file, const char *text)
{
	uint64_t reached_ns = 0;

	if (!text)
		return fail_key(file, "latency_buckets");
	while (*text) {
		struct grtrace_bucket *bucket =
			grtrace_array_add(counters->buckets, counters->nr_buckets);

		if (!bucket)
			return grtrace_fail_memory();
		if (!take_number(&text, '-', &bucket->low_ns) ||
		    !take_number(&text, ':', &bucket->high_ns) ||
		    !take_number(&text, ',', &bucket->count) || bucket->low_ns < reached_ns ||
		    bucket->high_ns <= bucket->low_ns)
			return fail_key(file, "latency_buckets");
		reached_ns = bucket->high_ns;
	}
	return 0;
}

static void read_name(const struct grtrace_words *words, const char *key, char *name, size_t size)
{
	snprintf(name, size, "%s", grtrace_words_text(words, key) ?: "");
}

static int read_counters(struct grtrace_counters *to, const char *file,
			 const struct grtrace_words *words)
{
	const struct {
		const char *key;
		uint64_t *number;
	} numbers[] = {
		{ "generation", &to->generation },
		{ "time_ns", &to->time_ns },
		{ "jobs", &to->jobs },
		{ "failed", &to->failed },
		{ "depth", &to->depth },
		{ "depth_ns", &to->depth_ns },
		{ "depth_wraps", &to->depth_wraps },
		{ "busy_ns", &to->busy_ns },
		{ "busy_at_most", &to->busy_at_most },
		{ "busy_bound_ns", &to->busy_bound_ns },
		{ "latency_at_most", &to->latency_at_most },
		{ "latency_bound_ns", &to->latency_bound_ns },
		{ "latency_count", &to->latency_count },
		{ "latency_sum_ns", &to->latency_sum_ns },
		{ "latency_wraps", &to->latency_wraps },
		{ "latency_max_ns", &to->latency_max_ns },
	};

	to->ring_id = grtrace_words_number(words, "ring_id");
	if (to->ring_id < 0)
		return fail_key(file, "ring_id");
	to->pid = grtrace_words_number(words, "pid");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		int err = read_number(words, file, numbers[i].key, numbers[i].number);

		if (err)
			return err;
	}
	read_name(words, "engine", to->engine, sizeof(to->engine));
	read_name(words, "device", to->device, sizeof(to->device));
	read_name(words, "ring", to->ring, sizeof(to->ring));
	read_name(words, "comm", to->comm, sizeof(to->comm));
	return read_buckets(to, file, grtrace_words_text(words, "latency_buckets"));
}

static int compare_rings(const void *left, const void *right)
{
	const struct grtrace_counters *a = left, *b = right;

	return GRTRACE_COMPARE(a->ring_id, b->ring_id);
}

static int compare_runs(const void *left, const void *right)
{
	const struct grtrace_counters *a = left, *b = right;

	return compare_rings(a, b)		       ?:
		       GRTRACE_COMPARE(a->pid, b->pid) ?:
		       GRTRACE_COMPARE(a->generation, b->generation);
}

static int read_list(struct grtrace_counters_list *list, const char *file, char *text)
{
	while (text) {
		struct grtrace_counters *counters;
		struct grtrace_words words;
		int err;

		grtrace_words_split(&words, strsep(&text, "\n"));
		if (!words.count)
			continue;
		counters = grtrace_array_add(list->items, list->count);
		err = counters ? read_counters(counters, file, &words) : grtrace_fail_memory();
		if (err)
			return err;
	}
	grtrace_array_sort(list->items, list->count, compare_runs);
	return 0;
}

static int read_rings(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	return read_list(&snapshot->rings, file, text);
}

static int read_processes(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	return read_list(&snapshot->processes, file, text);
}

static int read_totals(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	struct grtrace_words words;
	int err = 0;

	grtrace_words_split(&words, text);
	for (int i = 0; !err && i < GRTRACE_NR_TOTALS; i++)
		err = read_number(&words, file, grtrace_total_names[i], &snapshot->totals[i]);
	return err;
}

static int read_events(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	struct grtrace_words words;
	int err = 0;

	grtrace_words_split(&words, text);
	for (size_t i = 0; !err && i < words.count; i++) {
		struct grtrace_event_count *event =
			grtrace_array_add(snapshot->events, snapshot->nr_events);

		if (!event)
			return grtrace_fail_memory();
		snprintf(event->name, sizeof(event->name), "%s", words.items[i].key);
		err = read_number(&words, file, words.items[i].key, &event->count);
	}
	return err;
}

int grtrace_snapshot_read(struct grtrace_snapshot *snapshot, grtrace_file_fn read_file)
{
	/*
	 * The totals come first, so that a line that is missing here began after their time.
	 * The rings come after the processes, so that each process finds its ring.
	 */
	static const struct {
		const char *name;
		int (*read)(struct grtrace_snapshot *snapshot, const char *file, char *text);
	} files[] = {
		{ "stats", read_totals },
		{ "processes", read_processes },
		{ "rings", read_rings },
		{ "events_by_type", read_events },
	};
	int err = 0;

	*snapshot = (struct grtrace_snapshot){ 0 };
	for (size_t i = 0; !err && i < ARRAY_SIZE(files); i++) {
		char *text = read_file(files[i].name);

		err = text ? files[i].read(snapshot, files[i].name, text) : errno ? -errno : -EIO;
		free(text);
	}
	if (err)
		grtrace_snapshot_free(snapshot);
	return err;
}

static void free_list(struct grtrace_counters_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].buckets);
	free(list->items);
}

void grtrace_snapshot_free(struct grtrace_snapshot *snapshot)
{
	free_list(&snapshot->rings);
	free_list(&snapshot->processes);
	free(snapshot->events);
	*snapshot = (struct grtrace_snapshot){ 0 };
}

static const struct grtrace_counters *find(const struct grtrace_counters_list *list,
					   const struct grtrace_counters *like,
					   int (*compare)(const void *, const void *))
{
	return list->count ? bsearch(like, list->items, list->count, sizeof(*like), compare) : NULL;
}

const struct grtrace_counters *grtrace_counters_find(const struct grtrace_counters_list *list,
						     const struct grtrace_counters *like)
{
	return find(list, like, compare_runs);
}

const struct grtrace_counters *grtrace_snapshot_ring(const struct grtrace_snapshot *snapshot,
						     int64_t ring_id)
{
	return find(&snapshot->rings, &(struct grtrace_counters){ .ring_id = ring_id },
		    compare_rings);
}
