// SPDX-License-Identifier: GPL-2.0
/* The layouts are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "analysis/read/dat/index.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/read/scan.h"
#include "common/array.h"
#include "common/log.h"

#define MAX_SECTIONS 4096
/* Of streams, of formats and of options. */
#define MAX_ITEMS 65536
#define MIN_PAGE 256
#define MAX_PAGE (16 << 20)
#define SECTION_COMPRESSED 1

/* A section has the number of the option that points to it. */
enum {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPU_STATS = 2,
	OPTION_BUFFER = 3,
	OPTION_OFFSET = 7,
	OPTION_CPU_COUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
	OPTION_PAGE_LAYOUT = 16,
	OPTION_FTRACE_FORMATS,
	OPTION_FORMATS,
	OPTION_SYMBOLS,
	OPTION_STRINGS,
	OPTION_COMMS,
	OPTION_BUFFER_TEXT,
};

struct walk {
	struct grtrace_dat_index *index;
	int version;
	uint32_t page_size;
	/* The first part that cannot be read. */
	const char *bad_part;
	bool is_text;
	int options;
	int buffers;
	int last_buffer;
	int64_t stream_bytes;
	/* Version 6 */
	int64_t *instances;
	size_t nr_instances;
	/* Version 7: a bit for each section that has been read. */
	uint32_t parts;
};

/* Returns whether all is well so far. */
static bool check(struct walk *walk, const struct grtrace_dat_cursor *cursor, const char *part)
{
	if (cursor->bad && !walk->bad_part)
		walk->bad_part = part;
	return !walk->bad_part;
}

static struct grtrace_dat_cursor cursor_at(const struct walk *walk, uint64_t offset)
{
	const struct grtrace_dat_file *file = &walk->index->file;
	bool outside = offset > (uint64_t)file->size;

	return (struct grtrace_dat_cursor){ file, NULL, outside ? 0 : (int64_t)offset, file->size,
					    outside };
}

static void expect(struct grtrace_dat_cursor *cursor, const char *expected)
{
	char word[16];

	if (strcmp(grtrace_dat_take_word(cursor, word, sizeof(word)), expected) != 0)
		cursor->bad = true;
}

static void read_page_layout(struct grtrace_dat_index *index, struct grtrace_dat_cursor *cursor)
{
	char *text;

	expect(cursor, "header_page");
	text = grtrace_dat_take_text(cursor, 8);
	if (text && strstr(text, " commit;\toffset:8;\tsize:8;"))
		index->kernel_long_size = 8;
	else if (text && strstr(text, " commit;\toffset:8;\tsize:4;"))
		index->kernel_long_size = 4;
	else
		cursor->bad = true;
	free(text);
	expect(cursor, "header_event");
	grtrace_dat_take_part(cursor, 8);
}

static void read_formats(struct grtrace_dat_index *index, struct grtrace_dat_cursor *cursor,
			 const char *system)
{
	for (uint64_t count = grtrace_dat_take(cursor, 4); count && !cursor->bad; count--) {
		struct grtrace_dat_format *format =
			grtrace_array_add(index->formats, index->nr_formats);

		cursor->bad |= !format || index->nr_formats > MAX_ITEMS;
		if (!format)
			return;
		snprintf(format->system, sizeof(format->system), "%s", system);
		format->text = grtrace_dat_take_text(cursor, 8);
	}
}

static void read_systems(struct grtrace_dat_index *index, struct grtrace_dat_cursor *cursor)
{
	char system[sizeof(index->formats->system)];
	uint64_t count = grtrace_dat_take(cursor, 4);

	cursor->bad |= count > MAX_ITEMS;
	while (count-- && !cursor->bad)
		read_formats(index, cursor, grtrace_dat_take_word(cursor, system, sizeof(system)));
}

/* Version 6 has these in a row, and version 7 each in a section. Returns the part's name. */
static const char *read_part(struct grtrace_dat_index *index, struct grtrace_dat_cursor *cursor,
			     int option)
{
	switch (option) {
	case OPTION_PAGE_LAYOUT:
		read_page_layout(index, cursor);
		return "the layout of its pages";
	case OPTION_FTRACE_FORMATS:
		read_formats(index, cursor, "ftrace");
		return "its event formats";
	case OPTION_FORMATS:
		read_systems(index, cursor);
		return "its event formats";
	case OPTION_SYMBOLS:
		index->symbols = grtrace_dat_take_text(cursor, 4);
		return "its symbols";
	case OPTION_STRINGS:
		index->strings = grtrace_dat_take_text(cursor, 4);
		return "its printk formats";
	default:
		index->comms = grtrace_dat_take_text(cursor, 8);
		return "its names of threads";
	}
}

/* Streams follow each other, less than a page apart. @end is where the previous one ends, or 0. */
static void add_stream(struct walk *walk, struct grtrace_dat_cursor *cursor,
		       struct grtrace_dat_stream stream, int64_t *end)
{
	struct grtrace_dat_index *index = walk->index;
	uint64_t offset = grtrace_dat_take(cursor, 8), size = grtrace_dat_take(cursor, 8);
	struct grtrace_dat_stream *added;

	if (!size)
		return;
	cursor->bad |= offset < (uint64_t)*end || offset > INT64_MAX / 4 || size > INT64_MAX / 4 ||
		       stream.page_size < MIN_PAGE || stream.page_size > MAX_PAGE ||
		       stream.page_size & (stream.page_size - 1) || index->nr_streams == MAX_ITEMS;
	added = cursor->bad ? NULL : grtrace_array_add(index->streams, index->nr_streams);
	if (!added) {
		cursor->bad = true;
		return;
	}
	stream.offset = (int64_t)offset;
	stream.size = (int64_t)size;
	*added = stream;
	*end = stream.offset + stream.size;
	walk->stream_bytes += MAX(MIN(*end, index->file.size) - stream.offset, 0);
	cursor->bad |= walk->stream_bytes > index->file.size;
}

/* Notes damage if there is room for a page in @from to @to that no stream from @first on has. */
static void check_covered(struct walk *walk, size_t first, int64_t from, int64_t to)
{
	struct grtrace_dat_index *index = walk->index;
	int64_t room = walk->page_size;

	for (const struct grtrace_dat_stream *stream = index->streams; first < index->nr_streams;
	     first++) {
		room = MAX(room, stream[first].page_size);
		/* The size of a packed one leaves out its count of chunks. */
		index->damaged |= stream[first].offset - from >=
				  room + (stream[first].packed ? 4 : 0);
		from = stream[first].offset + stream[first].size;
	}
	index->damaged |= to - from >= room;
}

/* Leaves @cursor after the section, and returns one over its body. */
static struct grtrace_dat_cursor take_section(struct grtrace_dat_cursor *cursor, uint64_t *id,
					      bool *packed)
{
	*id = grtrace_dat_take(cursor, 2);
	*packed = grtrace_dat_take(cursor, 2) & SECTION_COMPRESSED;
	/* Its description */
	grtrace_dat_take(cursor, 4);
	return grtrace_dat_take_part(cursor, 8);
}

/* The caller frees @block. */
static struct grtrace_dat_cursor open_section(const struct walk *walk, uint64_t offset,
					      uint64_t expected, struct grtrace_dat_block *block)
{
	struct grtrace_dat_cursor head = cursor_at(walk, offset), body;
	struct grtrace_dat_unpacker unpacker = { 0 };
	bool packed;
	uint64_t id;

	body = take_section(&head, &id, &packed);
	body.bad |= id != expected;
	if (!packed || body.bad)
		return body;
	body.bad = !grtrace_dat_unpack(body.file, &unpacker, &body.at, block);
	grtrace_dat_unpacker_free(&unpacker);
	return (struct grtrace_dat_cursor){ body.file, block, 0, (int64_t)block->size, body.bad };
}

static void read_part_v7(struct walk *walk, struct grtrace_dat_cursor *option, int id)
{
	struct grtrace_dat_block block = { 0 };
	struct grtrace_dat_cursor body;

	option->bad |= walk->parts >> id & 1;
	if (option->bad)
		return;
	walk->parts |= 1U << id;
	body = open_section(walk, grtrace_dat_take(option, 8), id, &block);
	check(walk, &body, read_part(walk->index, &body, id));
	free(block.bytes);
}

static void read_buffer_v7(struct walk *walk, struct grtrace_dat_cursor *option)
{
	struct grtrace_dat_cursor head = cursor_at(walk, grtrace_dat_take(option, 8)), body;
	size_t first = walk->index->nr_streams;
	struct grtrace_dat_stream stream = { 0 };
	char word[32];
	int64_t end;
	uint64_t id;

	body = take_section(&head, &id, &stream.packed);
	option->bad |= body.bad || id != OPTION_BUFFER;
	stream.buffer = *grtrace_dat_take_word(option, word, sizeof(word)) ? ++walk->last_buffer :
									     0;
	grtrace_dat_clock_name(&walk->index->clock,
			       grtrace_dat_take_word(option, word, sizeof(word)));
	stream.page_size = grtrace_dat_take(option, 4);
	end = body.at;
	for (uint64_t cpus = grtrace_dat_take(option, 4); cpus && !option->bad; cpus--) {
		uint64_t cpu = grtrace_dat_take(option, 4);

		option->bad |= cpu >= MAX_ITEMS;
		stream.cpu = (int)cpu;
		add_stream(walk, option, stream, &end);
	}
	walk->index->damaged |= end > body.end;
	check_covered(walk, first, body.at, body.end);
	walk->buffers++;
	check(walk, option, "its table of CPUs");
}

static void note_instance_v6(struct walk *walk, struct grtrace_dat_cursor *option)
{
	int64_t *instance = grtrace_array_add(walk->instances, walk->nr_instances);

	option->bad |= !instance || walk->nr_instances > MAX_SECTIONS;
	if (instance)
		*instance = (int64_t)(grtrace_dat_take(option, 8) & INT64_MAX);
}

/* The text of a CPU's "stats" file. Its times have no fraction if the clock counts ticks. */
static void read_cpu_stats(struct grtrace_dat_index *index, struct grtrace_dat_cursor option)
{
	int64_t seconds = 0, us = 0;
	const char *fraction;
	char text[512];

	grtrace_dat_take_word(&option, text, sizeof(text));
	fraction = scan_word(scan_decimal(scan_past(text, "now ts:"), &seconds), ".");
	if (fraction && scan_decimal(fraction, &us) == fraction + 6 && seconds <= INT32_MAX)
		index->read_ns = MAX(index->read_ns, (uint64_t)(seconds * 1000000 + us) * 1000);
}

static void read_option(struct walk *walk, struct grtrace_dat_cursor *option, int id)
{
	struct grtrace_dat_clock *clock = &walk->index->clock;

	if (id == OPTION_DATE || id == OPTION_OFFSET)
		grtrace_dat_clock_take_offset(clock, option, id == OPTION_DATE ? 1000 : 1);
	else if (id == OPTION_CPU_STATS)
		read_cpu_stats(walk->index, *option);
	else if (id == OPTION_TIME_SHIFT)
		grtrace_dat_clock_take_host(clock, option);
	else if (id == OPTION_TSC2NSEC)
		grtrace_dat_clock_take_ticks(clock, option);
	else if (id == OPTION_BUFFER_TEXT)
		walk->is_text = true;
	else if (walk->version == 7 && id == OPTION_BUFFER)
		read_buffer_v7(walk, option);
	else if (walk->version == 7 && id >= OPTION_PAGE_LAYOUT && id <= OPTION_COMMS)
		read_part_v7(walk, option, id);
	else if (id == OPTION_BUFFER)
		note_instance_v6(walk, option);
	else if (id == OPTION_CPU_COUNT && option->end - option->at == 4)
		walk->index->cpus = grtrace_dat_take(option, 4);
	/* The trace-cmd that came with gpuvis put a table of threads there. */
	else if (id == OPTION_CPU_COUNT && walk->version == 6)
		walk->index->misread_at = option->at - 2 - 4;
}

static void read_options(struct walk *walk, struct grtrace_dat_cursor *cursor)
{
	int id;

	while ((id = (int)grtrace_dat_take(cursor, 2)) != OPTION_DONE) {
		struct grtrace_dat_cursor option = grtrace_dat_take_part(cursor, 4);

		option.bad |= ++walk->options > MAX_ITEMS;
		read_option(walk, &option, id);
		cursor->bad |= !check(walk, &option, "its options");
	}
}

/* The list of clocks comes with its size. No option says reliably whether it is there. */
static void read_clocks_v6(struct walk *walk, struct grtrace_dat_cursor *cursor)
{
	struct grtrace_dat_cursor maybe = *cursor;
	char *clocks;

	maybe.end = MIN(maybe.end, maybe.at + MIN_PAGE);
	clocks = grtrace_dat_take_text(&maybe, 8);
	if (clocks && *clocks) {
		grtrace_dat_clock_name(&walk->index->clock, clocks);
		cursor->at = maybe.at;
	}
	free(clocks);
}

/* Buffer 0 is the top one. Each has the file up to where the next begins. */
static void read_buffer_v6(struct walk *walk, struct grtrace_dat_cursor *cursor, size_t buffer)
{
	struct grtrace_dat_stream stream = { .page_size = walk->page_size, .buffer = (int)buffer };
	size_t first = walk->index->nr_streams;
	char word[16];
	int64_t end;

	if (!strcmp(grtrace_dat_take_word(cursor, word, sizeof(word)), "options  ")) {
		read_options(walk, cursor);
		grtrace_dat_take_word(cursor, word, sizeof(word));
	}
	walk->is_text |= !strcmp(word, "latency  ");
	cursor->bad |= strcmp(word, "flyrecord") != 0 || walk->index->cpus > MAX_ITEMS;
	for (end = cursor->at; !cursor->bad && stream.cpu < (int)walk->index->cpus; stream.cpu++)
		add_stream(walk, cursor, stream, &end);
	if (!check(walk, cursor, "its table of CPUs"))
		return;
	read_clocks_v6(walk, cursor);
	check_covered(walk, first, cursor->at,
		      buffer < walk->nr_instances ? walk->instances[buffer] : cursor->end);
}

static void read_v6(struct walk *walk, struct grtrace_dat_cursor *cursor)
{
	struct grtrace_dat_index *index = walk->index;
	uint64_t cpus;

	for (int part = OPTION_PAGE_LAYOUT; part <= OPTION_COMMS; part++)
		check(walk, cursor, read_part(index, cursor, part));
	walk->index->cpus = grtrace_dat_take(cursor, 4);
	read_buffer_v6(walk, cursor, 0);
	cpus = walk->index->cpus;
	for (size_t i = 0; i < walk->nr_instances && !walk->bad_part; i++) {
		*cursor = cursor_at(walk, walk->instances[i]);
		walk->index->cpus = cpus;
		read_buffer_v6(walk, cursor, i + 1);
	}
}

/* Sections fill the file. This finds a buffer that no option leads to, and a cut after the last. */
static void check_sections(struct walk *walk, struct grtrace_dat_cursor *cursor, int64_t needed_end)
{
	int buffers = 0;
	bool packed;
	uint64_t id;

	for (int count = 0; cursor->at < cursor->end && count < MAX_ITEMS; count++) {
		bool is_needed = cursor->at < needed_end;

		if (take_section(cursor, &id, &packed).bad) {
			walk->index->damaged |= is_needed;
			walk->index->lacks_tail = !is_needed;
			break;
		}
		buffers += id == OPTION_BUFFER;
	}
	walk->index->damaged |= buffers != walk->buffers;
}

static void read_v7(struct walk *walk, struct grtrace_dat_cursor *cursor)
{
	const uint32_t needed = (2U << OPTION_FORMATS) - (1U << OPTION_PAGE_LAYOUT);
	uint64_t next = grtrace_dat_take(cursor, 8), last = 0;

	for (int count = 0; next && check(walk, cursor, "its header"); count++) {
		struct grtrace_dat_block block = { 0 };
		struct grtrace_dat_cursor options = open_section(walk, next, OPTION_DONE, &block);

		last = MAX(last, next);
		read_options(walk, &options);
		options.bad |= grtrace_dat_take(&options, 4) != 8 || count == MAX_SECTIONS;
		next = grtrace_dat_take(&options, 8);
		check(walk, &options, "the index at its end");
		free(block.bytes);
	}
	cursor->bad |= !walk->buffers || (walk->parts & needed) != needed;
	if (check(walk, cursor, "the index at its end"))
		check_sections(walk, cursor, (int64_t)last + 1);
}

static int read_compression(struct walk *walk, struct grtrace_dat_cursor *cursor, const char *name)
{
	char method[16], release[16];

	grtrace_dat_take_word(cursor, method, sizeof(method));
	grtrace_dat_take_word(cursor, release, sizeof(release));
	walk->index->file.zlib = !strcmp(method, "zlib");
	if (cursor->bad || walk->index->file.zlib || !strcmp(method, "zstd") ||
	    !strcmp(method, "none"))
		return 0;
	return grtrace_fail(
		EINVAL,
		"%s is damaged, or its compression '%s' is unknown; try 'trace-cmd convert --compression none' on it",
		name, method);
}

static int read_file(struct walk *walk, const char *name)
{
	struct grtrace_dat_cursor cursor = cursor_at(walk, 3);
	struct grtrace_dat_index *index = walk->index;
	uint64_t byte_order, long_size;
	char version[16];
	int err;

	grtrace_dat_take_word(&cursor, version, sizeof(version));
	walk->version = !strcmp(version, "tracing6") ? 6 : !strcmp(version, "tracing7") ? 7 : 0;
	if (!walk->version && !cursor.bad)
		return grtrace_fail(
			EINVAL,
			"%s is damaged, or of a version other than 6 and 7; try 'trace-cmd convert --file-version 7' on it",
			name);
	byte_order = grtrace_dat_take(&cursor, 1);
	index->file.big_endian = byte_order;
	long_size = grtrace_dat_take(&cursor, 1);
	walk->page_size = grtrace_dat_take(&cursor, 4);
	cursor.bad |= byte_order > 1 || (long_size != 4 && long_size != 8);
	err = walk->version == 7 ? read_compression(walk, &cursor, name) : 0;
	if (err || !check(walk, &cursor, "its header"))
		return err;
	if (walk->version == 6)
		read_v6(walk, &cursor);
	else
		read_v7(walk, &cursor);
	return 0;
}

int grtrace_dat_index_read(struct grtrace_dat_index *index, int fd, const char *name)
{
	struct walk walk = { .index = index };
	struct stat st;
	int err;

	*index = (struct grtrace_dat_index){ .file.fd = fd,
					     .file.size = fstat(fd, &st) ? 0 : st.st_size };
	err = read_file(&walk, name);
	free(walk.instances);
	if (err || !walk.bad_part)
		return err;
	if (walk.is_text)
		return grtrace_fail(
			EINVAL,
			"%s holds the text of a latency tracer, and no events; record again without -p",
			name);
	return grtrace_fail(
		EINVAL,
		"%s is cut short or damaged: %s cannot be read; copy it again, or record anew",
		name, walk.bad_part);
}

void grtrace_dat_index_free(struct grtrace_dat_index *index)
{
	while (index->nr_formats)
		free(index->formats[--index->nr_formats].text);
	free(index->formats);
	free(index->streams);
	free(index->symbols);
	free(index->strings);
	free(index->comms);
	grtrace_dat_clock_free(&index->clock);
}
