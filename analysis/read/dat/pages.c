// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/pages.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/checksum.h"

#define READ_BYTES 65536
#define BATCH_BYTES (256 << 10)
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

struct stream {
	/* Its next one; with no data, it has none. */
	struct tep_record record;
	const struct grtrace_dat_index *index;
	const struct grtrace_dat_stream *place;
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

struct grtrace_dat_pages {
	const struct grtrace_dat_index *index;
	struct grtrace_dat_unpacker unpacker;
	int64_t bytes;
	uint64_t nr_records;
	/* Any record fits in a batch. */
	size_t batch_bytes;
	struct stream *streams;
	/* The streams that have a next record, with the earliest first. */
	struct stream **heap;
	size_t nr_open;
	bool has_checksum;
	/* For each stream, the checksum of what has been read of it. */
	struct grtrace_checksum_part *sums;
};

static void lose(struct stream *stream, long long events)
{
	long long *missed = &stream->record.missed_events;

	if (*missed != GRTRACE_DAT_DAMAGED)
		*missed = *missed && events != GRTRACE_DAT_DAMAGED ? UNCOUNTED : events;
}

/* The stream's latest block was read from the offset @from. */
static void sum_block(struct grtrace_dat_pages *pages, const struct stream *stream, int64_t from)
{
	struct grtrace_checksum_part *sum = &pages->sums[stream - pages->streams];
	const struct grtrace_dat_block *raw = &stream->block;

	if (stream->place->packed) {
		grtrace_checksum_extend(sum, from, pages->unpacker.head,
					sizeof(pages->unpacker.head));
		from += sizeof(pages->unpacker.head);
		raw = &pages->unpacker.packed;
	}
	grtrace_checksum_extend(sum, from, raw->bytes, raw->size);
}

/* Returns false at the stream's end. A block that cannot be read is empty. */
static bool next_block(struct grtrace_dat_pages *pages, struct stream *stream)
{
	const struct grtrace_dat_file *file = &pages->index->file;
	const struct grtrace_dat_stream *place = stream->place;
	int64_t from = stream->block_at, end = place->offset + place->size;
	int64_t left = MIN(end, file->size) - from, size = MAX(READ_BYTES, place->page_size);
	bool ok;

	if (stream->ended)
		return false;
	if (left <= 0 || (place->packed && !stream->chunks_left)) {
		/* The size of a packed stream may leave out its count of chunks. */
		if (stream->chunks_left || from < end || from > end + 4)
			lose(stream, GRTRACE_DAT_DAMAGED);
		stream->ended = true;
		return false;
	}
	if (place->packed) {
		stream->chunks_left--;
		ok = grtrace_dat_unpack(file, &pages->unpacker, &stream->block_at, &stream->block);
	} else {
		stream->block_at += MIN(size, left);
		ok = grtrace_dat_read(file, from, MIN(size, left), &stream->block);
	}
	if (!ok)
		lose(stream, GRTRACE_DAT_DAMAGED);
	else if (pages->has_checksum)
		sum_block(pages, stream, from);
	pages->bytes += stream->block_at - from;
	stream->page_at = 0;
	return true;
}

static bool next_page(struct grtrace_dat_pages *pages, struct stream *stream)
{
	const struct grtrace_dat_file *file = &pages->index->file;
	int long_size = pages->index->kernel_long_size;
	size_t header = 8 + long_size, size, length;
	long long missed = 0;
	uint64_t commit;
	char *page;

	while (stream->page_at >= stream->block.size) {
		if (!next_block(pages, stream))
			return false;
	}
	page = stream->block.bytes + stream->page_at;
	size = MIN(stream->place->page_size, stream->block.size - stream->page_at);
	stream->page_at += size;
	stream->time = grtrace_dat_number(file, page, 8);
	commit = grtrace_dat_number(file, page + 8, long_size);
	length = commit & PAGE_LENGTH_MASK;
	stream->at = page + header;
	stream->end = stream->at;
	/* A page of zeros is what a file system leaves of one that it lost. */
	if (header + length > size || (!stream->time && !commit)) {
		lose(stream, GRTRACE_DAT_DAMAGED);
		return true;
	}
	stream->end += length;
	if (commit & PAGE_MISSED_COUNTED)
		missed = (long long)grtrace_dat_number(file, stream->end, long_size);
	if (commit & PAGE_MISSED)
		lose(stream, missed > 0 ? missed : UNCOUNTED);
	return true;
}

static inline uint32_t word_at(const struct stream *stream, const char *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	return stream->index->file.big_endian ? be32toh(word) : le32toh(word);
}

/* Passes over one entry. Returns true if it is a record. The page's rest is lost if it is damaged. */
static inline bool take_entry(struct stream *stream)
{
	uint32_t word = word_at(stream, stream->at);
	bool big = stream->index->file.big_endian;
	uint32_t kind = big ? word >> DELTA_BITS : word & ((1 << KIND_BITS) - 1);
	uint64_t delta = big ? word & ((1 << DELTA_BITS) - 1) : word >> KIND_BITS;
	int64_t size = 4 * (int64_t)kind;
	char *data = stream->at + 4;

	if (kind == KIND_LONG || kind >= KIND_PADDING) {
		uint64_t more = word_at(stream, data);

		data += 4;
		size = kind <= KIND_PADDING ? ((int64_t)more - 4 + 3) & ~INT64_C(3) : 0;
		if (kind > KIND_PADDING)
			delta |= more << DELTA_BITS;
		/* It has only the low bits. */
		if (kind == KIND_TIME_STAMP)
			stream->time &= ~UINT64_C(0) << (32 + DELTA_BITS);
	}
	if (size < 0 || size > stream->end - data || (kind == KIND_PADDING && !delta)) {
		/* Padding with no delta is the page's proper end. */
		if (kind != KIND_PADDING || delta)
			lose(stream, GRTRACE_DAT_DAMAGED);
		stream->end = stream->at;
		return false;
	}
	stream->time += delta;
	stream->at = data + size;
	stream->record.data = data;
	stream->record.size = (int)size;
	return kind < KIND_PADDING;
}

static inline void advance(struct grtrace_dat_pages *pages, struct stream *stream)
{
	const struct grtrace_dat_clock *clock = &pages->index->clock;

	do {
		while (stream->at >= stream->end) {
			if (!next_page(pages, stream)) {
				stream->record.data = NULL;
				return;
			}
		}
	} while (!take_entry(stream));
	if (stream->time < stream->last_record_time &&
	    stream->last_record_time - stream->time > MAX_STEP_BACK)
		lose(stream, GRTRACE_DAT_DAMAGED);
	stream->last_record_time = stream->time;
	stream->record.ts = stream->time + clock->offset_ns;
	if (clock->multiplier || clock->nr_cpus)
		stream->record.ts = grtrace_dat_clock_convert(
			clock, stream->place->buffer ? -1 : stream->record.cpu, stream->time);
}

static void open_stream(struct grtrace_dat_pages *pages, struct stream *stream,
			const struct grtrace_dat_stream *place)
{
	const struct grtrace_dat_file *file = &pages->index->file;
	struct grtrace_dat_cursor start = { file, NULL, place->offset, file->size, false };

	stream->index = pages->index;
	stream->place = place;
	stream->record.cpu = place->cpu;
	if (place->packed)
		stream->chunks_left = grtrace_dat_take(&start, 4);
	stream->block_at = start.at;
	advance(pages, stream);
}

static inline bool is_before(const struct stream *a, const struct stream *b)
{
	return a->record.ts < b->record.ts || (a->record.ts == b->record.ts && a < b);
}

static inline void sift_down(struct stream **heap, size_t count, size_t at)
{
	struct stream *stream = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_before(heap[child + 1], heap[child]);
		if (is_before(stream, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = stream;
}

struct grtrace_dat_pages *grtrace_dat_pages_open(const struct grtrace_dat_index *index)
{
	struct grtrace_dat_pages *pages = calloc(1, sizeof(*pages));

	if (!pages)
		return NULL;
	pages->index = index;
	pages->batch_bytes = BATCH_BYTES;
	pages->has_checksum = grtrace_checksum_exists(index->file.fd, index->file.size);
	pages->streams = calloc(index->nr_streams + 1, sizeof(*pages->streams));
	pages->heap = calloc(index->nr_streams + 1, sizeof(struct stream *));
	pages->sums = calloc(index->nr_streams + 1, sizeof(*pages->sums));
	if (!pages->streams || !pages->heap || !pages->sums) {
		grtrace_dat_pages_close(pages);
		return NULL;
	}
	for (size_t i = 0; i < index->nr_streams; i++) {
		open_stream(pages, &pages->streams[i], &index->streams[i]);
		if (!pages->streams[i].record.data)
			continue;
		pages->heap[pages->nr_open++] = &pages->streams[i];
		pages->batch_bytes = MAX(pages->batch_bytes,
					 MIN(index->streams[i].page_size, GRTRACE_DAT_BLOCK_MAX));
	}
	for (size_t i = pages->nr_open; i--;)
		sift_down(pages->heap, pages->nr_open, i);
	return pages;
}

struct grtrace_dat_batch *grtrace_dat_batch_new(const struct grtrace_dat_pages *pages)
{
	return malloc(sizeof(struct grtrace_dat_batch) + pages->batch_bytes);
}

static inline struct tep_record *add_record(struct grtrace_dat_pages *pages,
					    struct grtrace_dat_batch *batch, struct stream *stream)
{
	struct tep_record *record = &batch->records[batch->count++];

	*record = stream->record;
	record->offset = pages->nr_records++;
	record->priv = batch;
	stream->record.missed_events = 0;
	return record;
}

bool grtrace_dat_pages_fill(void *source, void *buffer)
{
	struct grtrace_dat_pages *pages = source;
	struct grtrace_dat_batch *batch = buffer;
	struct stream **heap = pages->heap;
	size_t used = 0;

	batch->count = 0;
	while (pages->nr_open && batch->count < GRTRACE_DAT_BATCH &&
	       used + heap[0]->record.size <= pages->batch_bytes) {
		struct tep_record *record = add_record(pages, batch, heap[0]);

		record->data = memcpy(batch->data + used, record->data, record->size);
		used += record->size;
		advance(pages, heap[0]);
		if (!heap[0]->record.data)
			heap[0] = heap[--pages->nr_open];
		sift_down(heap, pages->nr_open, 0);
	}
	for (size_t i = 0;
	     !pages->nr_open && i < pages->index->nr_streams && batch->count < GRTRACE_DAT_BATCH;
	     i++) {
		if (pages->streams[i].record.missed_events)
			add_record(pages, batch, &pages->streams[i]);
	}
	batch->bytes_read = pages->bytes;
	return pages->nr_open || batch->count == GRTRACE_DAT_BATCH;
}

bool grtrace_dat_pages_are_corrupt(const struct grtrace_dat_pages *pages)
{
	const struct grtrace_dat_file *file = &pages->index->file;

	return grtrace_checksum_is_wrong(file->fd, file->size, pages->sums,
					 pages->index->nr_streams);
}

void grtrace_dat_pages_close(struct grtrace_dat_pages *pages)
{
	if (!pages)
		return;
	for (size_t i = 0; pages->streams && i < pages->index->nr_streams; i++)
		free(pages->streams[i].block.bytes);
	grtrace_dat_unpacker_free(&pages->unpacker);
	free(pages->sums);
	free(pages->heap);
	free(pages->streams);
	free(pages);
}
