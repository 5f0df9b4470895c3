// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/pages.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/progress.h"

#define READ_BYTES 65536
#define UNCOUNTED (-1)
/* A CPU's clock may be corrected, but not by this much. */
#define MAX_STEP_BACK 1000000

/* A page begins with its time, and a long that holds its length and these flags. */
#define PAGE_LENGTH_MASK ((1U << 27) - 1)
#define PAGE_MISSED_COUNTED (1U << 30)
#define PAGE_MISSED (1U << 31)

/* An entry begins with a kind and a time delta; see events/header_event in tracefs. */
#define KIND_BITS 5
#define DELTA_BITS 27
enum { KIND_LONG, KIND_PADDING = 29, KIND_TIME_EXTEND, KIND_TIME_STAMP };

struct lane {
	/* Its next one; with no data, it has none. */
	struct tep_record record;
	const struct grtrace_dat_index *index;
	const struct grtrace_dat_lane *place;
	struct grtrace_dat_block block;
	/* Of the next page in the block, and the next block in the file. */
	size_t page_at;
	int64_t block_at;
	uint32_t chunks_left;
	bool ended;
	/* What is left of the page, and the time so far. */
	char *at;
	const char *end;
	uint64_t time;
	uint64_t last_record_time;
};

struct walk {
	const struct grtrace_dat_index *index;
	struct grtrace_dat_unpacker unpacker;
	int64_t bytes;
};

static void lose(struct lane *lane, long long events)
{
	long long *missed = &lane->record.missed_events;

	if (*missed != GRTRACE_DAT_DAMAGED)
		*missed = *missed && events != GRTRACE_DAT_DAMAGED ? UNCOUNTED : events;
}

/* Returns false at the lane's end. A block that cannot be read is empty. */
static bool next_block(struct walk *walk, struct lane *lane)
{
	const struct grtrace_dat_file *file = &walk->index->file;
	const struct grtrace_dat_lane *place = lane->place;
	int64_t from = lane->block_at, end = place->offset + place->size;
	int64_t left = MIN(end, file->size) - from, size = MAX(READ_BYTES, place->page_size);
	bool ok;

	if (lane->ended)
		return false;
	if (left <= 0 || (place->packed && !lane->chunks_left)) {
		/* The size of a packed lane may leave out its count of chunks. */
		if (lane->chunks_left || from < end || from > end + 4)
			lose(lane, GRTRACE_DAT_DAMAGED);
		lane->ended = true;
		return false;
	}
	if (place->packed) {
		lane->chunks_left--;
		ok = grtrace_dat_unpack(file, &walk->unpacker, &lane->block_at, &lane->block);
	} else {
		lane->block_at += MIN(size, left);
		ok = grtrace_dat_read(file, from, MIN(size, left), &lane->block);
	}
	if (!ok)
		lose(lane, GRTRACE_DAT_DAMAGED);
	walk->bytes += lane->block_at - from;
	lane->page_at = 0;
	return true;
}

static bool next_page(struct walk *walk, struct lane *lane)
{
	const struct grtrace_dat_file *file = &walk->index->file;
	int long_size = walk->index->kernel_long_size;
	size_t header = 8 + long_size, size, length;
	long long missed = 0;
	uint64_t commit;
	char *page;

	while (lane->page_at >= lane->block.size) {
		if (!next_block(walk, lane))
			return false;
	}
	page = lane->block.bytes + lane->page_at;
	size = MIN(lane->place->page_size, lane->block.size - lane->page_at);
	lane->page_at += size;
	lane->time = grtrace_dat_number(file, page, 8);
	commit = grtrace_dat_number(file, page + 8, long_size);
	length = commit & PAGE_LENGTH_MASK;
	lane->at = page + header;
	lane->end = lane->at;
	/* A page of zeros is what a file system leaves of one that it lost. */
	if (header + length > size || (!lane->time && !commit)) {
		lose(lane, GRTRACE_DAT_DAMAGED);
		return true;
	}
	lane->end += length;
	if (commit & PAGE_MISSED_COUNTED)
		missed = (long long)grtrace_dat_number(file, lane->end, long_size);
	if (commit & PAGE_MISSED)
		lose(lane, missed > 0 ? missed : UNCOUNTED);
	return true;
}

static inline uint32_t word_at(const struct lane *lane, const char *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	return lane->index->file.big_endian ? be32toh(word) : le32toh(word);
}

/* Passes over one entry. Returns true if it is a record. The page's rest is lost if it is damaged. */
static inline bool take_entry(struct lane *lane)
{
	uint32_t word = word_at(lane, lane->at);
	bool big = lane->index->file.big_endian;
	uint32_t kind = big ? word >> DELTA_BITS : word & ((1 << KIND_BITS) - 1);
	uint64_t delta = big ? word & ((1 << DELTA_BITS) - 1) : word >> KIND_BITS;
	int64_t size = 4 * (int64_t)kind;
	char *data = lane->at + 4;

	if (kind == KIND_LONG || kind >= KIND_PADDING) {
		uint64_t more = word_at(lane, data);

		data += 4;
		size = kind <= KIND_PADDING ? ((int64_t)more - 4 + 3) & ~INT64_C(3) : 0;
		if (kind > KIND_PADDING)
			delta |= more << DELTA_BITS;
		/* It has only the low bits. */
		if (kind == KIND_TIME_STAMP)
			lane->time &= ~UINT64_C(0) << (32 + DELTA_BITS);
	}
	if (size < 0 || size > lane->end - data || (kind == KIND_PADDING && !delta)) {
		/* Padding with no delta is the page's proper end. */
		if (kind != KIND_PADDING || delta)
			lose(lane, GRTRACE_DAT_DAMAGED);
		lane->end = lane->at;
		return false;
	}
	lane->time += delta;
	lane->at = data + size;
	lane->record.data = data;
	lane->record.size = (int)size;
	return kind < KIND_PADDING;
}

static inline void advance(struct walk *walk, struct lane *lane)
{
	const struct grtrace_dat_clock *clock = &walk->index->clock;

	do {
		while (lane->at >= lane->end) {
			if (!next_page(walk, lane)) {
				lane->record.data = NULL;
				return;
			}
		}
	} while (!take_entry(lane));
	if (lane->time < lane->last_record_time &&
	    lane->last_record_time - lane->time > MAX_STEP_BACK)
		lose(lane, GRTRACE_DAT_DAMAGED);
	lane->last_record_time = lane->time;
	lane->record.offset++;
	lane->record.ts = lane->time + clock->offset_ns;
	if (clock->multiplier || clock->nr_cpus)
		lane->record.ts = grtrace_dat_clock_convert(
			clock, lane->place->buffer ? -1 : lane->record.cpu, lane->time);
}

static void open_lane(struct walk *walk, struct lane *lane, const struct grtrace_dat_lane *place)
{
	const struct grtrace_dat_file *file = &walk->index->file;
	struct grtrace_dat_cursor start = { file, NULL, place->offset, file->size, false };

	lane->index = walk->index;
	lane->place = place;
	lane->record.cpu = place->cpu;
	lane->record.priv = lane;
	if (place->packed)
		lane->chunks_left = grtrace_dat_take(&start, 4);
	lane->block_at = start.at;
	advance(walk, lane);
}

size_t grtrace_dat_lane_of(const struct tep_record *record)
{
	const struct lane *lane = record->priv;

	return lane->place - lane->index->lanes;
}

size_t grtrace_dat_look_ahead(const struct tep_record *record, struct tep_record *records,
			      size_t max)
{
	struct lane copy = *(const struct lane *)record->priv;
	size_t count = 1;

	records[0] = *record;
	while (count < max && copy.at < copy.end) {
		if (take_entry(&copy))
			records[count++] = copy.record;
	}
	return count;
}

static inline bool is_before(const struct lane *a, const struct lane *b)
{
	return a->record.ts < b->record.ts || (a->record.ts == b->record.ts && a < b);
}

static inline void sift_down(struct lane **heap, size_t count, size_t at)
{
	struct lane *lane = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_before(heap[child + 1], heap[child]);
		if (is_before(lane, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = lane;
}

static int merge(struct walk *walk, struct lane **heap, size_t count, grtrace_dat_record_fn fn,
		 void *data)
{
	int err = 0;

	for (size_t i = count; i--;)
		sift_down(heap, count, i);
	for (int64_t records = 1; count && !err; records++) {
		if (!(records % GRTRACE_PROGRESS_STEP))
			grtrace_progress_update(records, walk->bytes, walk->index->file.size);
		err = fn(data, &heap[0]->record);
		heap[0]->record.missed_events = 0;
		advance(walk, heap[0]);
		if (!heap[0]->record.data)
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	return err;
}

int grtrace_dat_walk(const struct grtrace_dat_index *index, grtrace_dat_record_fn fn, void *data)
{
	struct lane *lanes = calloc(index->nr_lanes + 1, sizeof(*lanes));
	struct lane **heap = calloc(index->nr_lanes + 1, sizeof(struct lane *));
	struct walk walk = { .index = index };
	bool ready = lanes && heap;
	size_t count = 0;
	int err;

	for (size_t i = 0; ready && i < index->nr_lanes; i++) {
		open_lane(&walk, &lanes[i], &index->lanes[i]);
		if (lanes[i].record.data)
			heap[count++] = &lanes[i];
	}
	err = ready ? merge(&walk, heap, count, fn, data) : grtrace_fail_memory();
	for (size_t i = 0; lanes && i < index->nr_lanes; i++) {
		if (!err && lanes[i].record.missed_events)
			err = fn(data, &lanes[i].record);
		free(lanes[i].block.bytes);
	}
	grtrace_dat_unpacker_free(&walk.unpacker);
	free(heap);
	free(lanes);
	return err;
}
