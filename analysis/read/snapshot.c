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
#include "common/names.h"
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

struct number {
	const char *key;
	uint64_t *to;
};

static int read_numbers(const struct grtrace_words *words, const char *file,
			const struct number *numbers, size_t count)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = read_number(words, file, numbers[i].key, numbers[i].to);
	return err;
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
	const struct number numbers[] = {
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
	int err;

	to->ring_id = grtrace_words_number(words, "ring_id");
	if (to->ring_id < 0)
		return fail_key(file, "ring_id");
	to->pid = grtrace_words_number(words, "pid");
	err = read_numbers(words, file, numbers, ARRAY_SIZE(numbers));
	if (err)
		return err;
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

/* @count is a new item of an array, or NULL. */
static int read_count(const struct grtrace_words *words, const char *file, const char *key,
		      struct grtrace_event_count *count)
{
	if (!count)
		return grtrace_fail_memory();
	snprintf(count->name, sizeof(count->name), "%s", key);
	return read_number(words, file, key, &count->count);
}

static int read_events(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	struct grtrace_words words;
	int err = 0;

	grtrace_words_split(&words, text);
	for (size_t i = 0; !err && i < words.count; i++)
		err = read_count(&words, file, words.items[i].key,
				 grtrace_array_add(snapshot->events, snapshot->nr_events));
	return err;
}

static int read_errors(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	static const enum grtrace_error_kind kinds[] = { GRTRACE_COUNTED_ERRORS };
	struct grtrace_words words;
	int err;

	grtrace_words_split(&words, text);
	err = read_number(&words, file, "last_xid", &snapshot->last_xid);
	for (size_t i = 0; !err && i < ARRAY_SIZE(kinds); i++)
		err = read_count(&words, file, grtrace_error_names[kinds[i]],
				 grtrace_array_add(snapshot->errors, snapshot->nr_errors));
	return err;
}

static int read_trigger(struct grtrace_kfd_trigger_counts *to, const char *file,
			const struct grtrace_words *words)
{
	char count_key[64], time_key[64];
	const struct number numbers[] = { { count_key, &to->evictions },
					  { time_key, &to->evicted_ns } };

	snprintf(count_key, sizeof(count_key), "%s_evictions", to->trigger);
	snprintf(time_key, sizeof(time_key), "%s_evicted_ns", to->trigger);
	return read_numbers(words, file, numbers, ARRAY_SIZE(numbers));
}

static int read_kfd_totals(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	struct grtrace_kfd_counts *to = &snapshot->kfd;
	const struct number numbers[] = {
		{ "queues_created", &to->queues_created },
		{ "faults", &to->faults },
		{ "evicted_processes", &to->evicted_processes },
		{ "overflowed", &to->overflowed },
	};
	struct grtrace_words words;
	int err;

	grtrace_words_split(&words, text);
	err = read_numbers(&words, file, numbers, ARRAY_SIZE(numbers));
	for (int i = 0; !err && i < GRTRACE_KFD_NR_TRIGGERS; i++) {
		to->triggers[i].trigger = grtrace_kfd_trigger_names[i];
		err = read_trigger(&to->triggers[i], file, &words);
	}
	return err;
}

static int read_kfd_counters(struct grtrace_kfd_counters *to, const char *file,
			     const struct grtrace_words *words)
{
	const struct number numbers[] = {
		{ "generation", &to->generation }, { "exited", &to->exited },
		{ "evictions", &to->evictions },   { "evicted_ns", &to->evicted_ns },
		{ "faults", &to->faults },	   { "evicted", &to->evicted },
	};

	to->pid = grtrace_words_number(words, "pid");
	read_name(words, "trigger", to->trigger, sizeof(to->trigger));
	read_name(words, "comm", to->comm, sizeof(to->comm));
	return read_numbers(words, file, numbers, ARRAY_SIZE(numbers));
}

static int read_kfd_processes(struct grtrace_snapshot *snapshot, const char *file, char *text)
{
	int err = 0;

	while (!err && text) {
		struct grtrace_kfd_counters *counters;
		struct grtrace_words words;

		grtrace_words_split(&words, strsep(&text, "\n"));
		if (!words.count)
			continue;
		counters = grtrace_array_add(snapshot->kfd_processes, snapshot->nr_kfd_processes);
		err = counters ? read_kfd_counters(counters, file, &words) : grtrace_fail_memory();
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
		{ "errors", read_errors },
		{ "kfd_stats", read_kfd_totals },
		{ "kfd_processes", read_kfd_processes },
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
	free(snapshot->errors);
	free(snapshot->kfd_processes);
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
