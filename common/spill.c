// SPDX-License-Identifier: GPL-2.0
#include "common/spill.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "common/log.h"

#define IO_BYTES ((size_t)64 << 10)

struct packed {
	int64_t key;
	/* With this head. */
	size_t size;
	char record[];
};

/* With the key at hand, sorting seldom has to fetch the record. */
struct entry {
	int64_t key;
	const struct packed *packed;
};

/* A sorted stretch of the file. */
struct run {
	off_t from;
	off_t to;
	/* Holds it instead, if the file could not. */
	char *kept;

	/* During a walk. */
	off_t at;
	char *buf;
	size_t head;
	size_t filled;
};

struct grtrace_spill {
	size_t memory;
	size_t packed_max;
	grtrace_tie_fn tie;
	/* The records that are in no run, and twice the room to point to each. */
	char *arena;
	size_t used;
	struct entry *order;
	size_t count;

	FILE *file;
	bool file_failed;
	struct run *runs;
	size_t nr_runs;
	/* The greatest key in the last run. */
	int64_t last_key;
};

struct grtrace_spill *grtrace_spill_new(size_t memory, size_t record_max, grtrace_tie_fn tie)
{
	struct grtrace_spill *spill = calloc(1, sizeof(*spill));
	size_t packed_max = sizeof(struct packed) + roundup(record_max, sizeof(int64_t));

	if (spill) {
		*spill = (struct grtrace_spill){ .memory = memory,
						 .packed_max = packed_max,
						 .tie = tie };
		spill->arena = malloc(memory + packed_max);
		spill->order =
			malloc(2 * (memory / sizeof(struct packed) + 1) * sizeof(struct entry));
	}
	if (spill && spill->arena && spill->order)
		return spill;
	grtrace_spill_free(spill);
	grtrace_fail_memory();
	return NULL;
}

static bool precedes(const struct grtrace_spill *spill, struct entry a, struct entry b)
{
	if (a.key != b.key)
		return a.key < b.key;
	return spill->tie && spill->tie(a.packed->record, b.packed->record) < 0;
}

/* Not qsort(): records come nearly in order, and this then does little. */
static void merge_halves(const struct grtrace_spill *spill, struct entry *items, size_t half,
			 size_t count)
{
	struct entry *aside = spill->order + spill->count;
	size_t from = half, left = 0, right = half, nr_aside;

	while (from && precedes(spill, items[half], items[from - 1]))
		from--;
	nr_aside = half - from;
	memcpy(aside, items + from, nr_aside * sizeof(*aside));
	while (left < nr_aside) {
		if (right < count && precedes(spill, items[right], aside[left]))
			items[from++] = items[right++];
		else
			items[from++] = aside[left++];
	}
}

static void sort(struct grtrace_spill *spill)
{
	for (size_t half = 1; half < spill->count; half *= 2) {
		for (size_t at = 0; at + half < spill->count; at += 2 * half) {
			if (precedes(spill, spill->order[at + half], spill->order[at + half - 1]))
				merge_halves(spill, spill->order + at, half,
					     MIN(2 * half, spill->count - at));
		}
	}
}

/* Copies as many complete records as fit, from *@next on, and returns their size. */
static size_t gather(const struct grtrace_spill *spill, size_t *next, char *buf, size_t room)
{
	size_t len = 0;

	for (; *next < spill->count && len + spill->order[*next].packed->size <= room; ++*next) {
		memcpy(buf + len, spill->order[*next].packed, spill->order[*next].packed->size);
		len += spill->order[*next].packed->size;
	}
	return len;
}

static bool write_run(struct grtrace_spill *spill)
{
	size_t room = MAX(IO_BYTES, spill->packed_max), next = 0;
	/* A limit on the size of files is one more reason to do without. */
	sighandler_t on_limit = signal(SIGXFSZ, SIG_IGN);
	char *buf = malloc(room);
	bool ok;

	if (buf && !spill->file) {
		spill->file = grtrace_temp_file();
		if (spill->file)
			setvbuf(spill->file, NULL, _IONBF, 0);
	}
	ok = buf && spill->file;
	while (ok && next < spill->count)
		ok = fwrite(buf, gather(spill, &next, buf, room), 1, spill->file);
	if (!ok)
		grtrace_warn(
			"cannot use a temporary file in %s: %s; going on in memory, which will grow with the input; set TMPDIR to a folder with room",
			grtrace_temp_dir(), strerror(errno));
	free(buf);
	signal(SIGXFSZ, on_limit);
	return ok;
}

static int end_run(struct grtrace_spill *spill)
{
	struct run *run = grtrace_array_add(spill->runs, spill->nr_runs);
	size_t next = 0;

	if (!run)
		return grtrace_fail_memory();
	sort(spill);
	run->from = spill->nr_runs > 1 ? run[-1].to : 0;
	run->to = run->from + (off_t)spill->used;
	spill->file_failed = spill->file_failed || !write_run(spill);
	if (spill->file_failed) {
		run->kept = malloc(spill->used);
		if (!run->kept)
			return grtrace_fail_memory();
		gather(spill, &next, run->kept, spill->used);
	} else if (spill->nr_runs > 1 && !spill->tie && spill->order[0].key >= spill->last_key) {
		/* Records that come in order make one run, which is read back in large pieces. */
		run[-1].to = run->to;
		spill->nr_runs--;
	}
	spill->last_key = spill->order[spill->count - 1].key;
	spill->used = spill->count = 0;
	return 0;
}

void *grtrace_spill_add(struct grtrace_spill *spill, int64_t key, size_t size)
{
	struct packed *packed;

	if (spill->used && spill->used >= spill->memory && end_run(spill))
		return NULL;
	packed = (struct packed *)(spill->arena + spill->used);
	size = sizeof(*packed) + roundup(size, sizeof(int64_t));
	/* The padding is written too. */
	memset((char *)packed + size - sizeof(int64_t), 0, sizeof(int64_t));
	*packed = (struct packed){ key, size };
	spill->used += size;
	spill->order[spill->count++] = (struct entry){ key, packed };
	return packed->record;
}

static const struct packed *head_of(const struct run *run)
{
	return (const struct packed *)(run->buf + run->head);
}

/* Makes sure that the run's next record, if it has one, is complete in its buffer of @room bytes. */
static int refill(const struct grtrace_spill *spill, struct run *run, size_t room)
{
	size_t left = run->filled - run->head;
	size_t wanted = MIN(room - left, (size_t)(run->to - run->at));

	if (!wanted || (left >= sizeof(struct packed) && left >= head_of(run)->size))
		return 0;
	memmove(run->buf, run->buf + run->head, left);
	errno = EIO;
	if (run->kept)
		memcpy(run->buf + left, run->kept + (run->at - run->from), wanted);
	else if (pread(fileno(spill->file), run->buf + left, wanted, run->at) != (ssize_t)wanted)
		return grtrace_fail(errno, "cannot read back a temporary file in %s: %s",
				    grtrace_temp_dir(), strerror(errno));
	run->at += (off_t)wanted;
	run->head = 0;
	run->filled = left + wanted;
	return 0;
}

/* Of equal records, that of the earlier run goes first. */
static bool goes_first(const struct grtrace_spill *spill, const struct run *a, const struct run *b)
{
	struct entry x = { head_of(a)->key, head_of(a) }, y = { head_of(b)->key, head_of(b) };

	return a < b ? !precedes(spill, y, x) : precedes(spill, x, y);
}

/* @queue is in order but for its first run, which seldom has far to go. */
static void requeue(const struct grtrace_spill *spill, struct run **queue, size_t count)
{
	struct run *run = queue[0];
	size_t at = 0;

	for (; at + 1 < count && !goes_first(spill, run, queue[at + 1]); at++)
		queue[at] = queue[at + 1];
	queue[at] = run;
}

static int merge_runs(struct grtrace_spill *spill, struct run **end, size_t room,
		      grtrace_record_fn fn, void *data)
{
	struct run **queue = end;
	int err = 0;

	for (size_t i = 0; !err && i < spill->nr_runs; i++) {
		struct run *run = *--queue = &spill->runs[spill->nr_runs - 1 - i];

		*run = (struct run){ run->from, run->to, run->kept, .at = run->from,
				     .buf = spill->arena + i * room };
		err = refill(spill, run, room);
		if (!err)
			requeue(spill, queue, end - queue);
	}
	while (!err && queue < end) {
		struct run *run = queue[0];

		err = fn(data, head_of(run)->key, head_of(run)->record);
		run->head += head_of(run)->size;
		err = err ? err : refill(spill, run, room);
		if (run->head == run->filled)
			queue++;
		else if (!err)
			requeue(spill, queue, end - queue);
	}
	return err;
}

/* The arena is free by now, and the runs share it. */
static int walk_runs(struct grtrace_spill *spill, grtrace_record_fn fn, void *data)
{
	size_t share = MIN(spill->memory / spill->nr_runs, IO_BYTES);
	size_t room = MAX(share - share % sizeof(int64_t), spill->packed_max);
	struct run **queue;
	int err;

	if (room * spill->nr_runs > spill->memory) {
		free(spill->arena);
		spill->arena = calloc(spill->nr_runs, room);
	}
	queue = spill->arena ? calloc(spill->nr_runs, sizeof(struct run *)) : NULL;
	if (!queue)
		return grtrace_fail_memory();
	err = merge_runs(spill, queue + spill->nr_runs, room, fn, data);
	free(queue);
	return err;
}

int grtrace_spill_walk(struct grtrace_spill *spill, grtrace_record_fn fn, void *data)
{
	int err = spill->nr_runs && spill->count ? end_run(spill) : 0;

	if (err || spill->nr_runs)
		return err ? err : walk_runs(spill, fn, data);
	sort(spill);
	for (size_t i = 0; !err && i < spill->count; i++)
		err = fn(data, spill->order[i].key, spill->order[i].packed->record);
	return err;
}

void grtrace_spill_free(struct grtrace_spill *spill)
{
	if (!spill)
		return;
	for (size_t i = 0; i < spill->nr_runs; i++)
		free(spill->runs[i].kept);
	if (spill->file)
		fclose(spill->file);
	free(spill->runs);
	free(spill->order);
	free(spill->arena);
	free(spill);
}
