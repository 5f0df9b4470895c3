// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "analysis/read/dat/format.h"
#include "analysis/read/dat/pages.h"
#include "common/contain.h"
#include "common/log.h"

#define NO_TEXT "[its text cannot be shown]"
#define TEXT_MAX 4096
/* Asking the child takes longer than printing, so it is asked for what follows in the page too. */
#define BATCH 128
/* An offset and a length in a record have 16 bits each. */
#define RECORD_MAX 65536
#define NR_IDS (UINT16_MAX + 1)
#define ROOM_MB 512
/* An event is not tried again after it has killed a child, and none is after this many. */
#define MAX_FAILURES 4

/* The child can overwrite all of this. */
struct shared {
	unsigned int count;
	unsigned int done;
	int sizes[BATCH];
	char records[RECORD_MAX];
	char texts[BATCH][TEXT_MAX];
};

/* The texts of some records in a row of one stream. */
struct batch {
	unsigned long long first;
	size_t count;
	uint32_t starts[BATCH];
	char texts[];
};

struct grtrace_dat_printer {
	const struct grtrace_dat_index *index;
	struct tep_handle *tep;
	const char *name;
	struct grtrace_contained child;
	struct shared *shared;
	int failures;
	bool has_failed[NR_IDS];
	/* By stream. */
	struct batch *batches[];
};

static int id_of(const struct grtrace_dat_printer *printer, const struct tep_record *record)
{
	return record->size < 2 ? 0 :
				  (int)grtrace_dat_number(&printer->index->file, record->data, 2);
}

static void parse_format(const struct grtrace_dat_printer *printer, int id)
{
	const struct grtrace_dat_index *index = printer->index;

	for (size_t i = 0; i < index->nr_formats; i++) {
		const struct grtrace_dat_format *format = &index->formats[i];

		if (grtrace_dat_format_id(format) == id) {
			tep_parse_event(printer->tep, format->text, strlen(format->text),
					format->system);
			return;
		}
	}
}

static void print_in_child(const struct grtrace_dat_printer *printer, const char *bytes, int size,
			   struct trace_seq *seq)
{
	/* What a damaged record points to beyond its end is zeros. */
	static _Alignas(8) char padded[2 * RECORD_MAX + 8];
	static bool is_parsed[NR_IDS];
	struct tep_record record = { .data = memcpy(padded, bytes, size), .size = size };
	int id = id_of(printer, &record);

	if (!is_parsed[id])
		parse_format(printer, id);
	is_parsed[id] = true;
	trace_seq_reset(seq);
	if (!printer->has_failed[id] && tep_get_events_count(printer->tep))
		tep_print_event(printer->tep, seq, &record, "%s", TEP_PRINT_INFO);
	else
		trace_seq_puts(seq, NO_TEXT);
	memset(padded, 0, size);
}

static void serve(void *data, int fd)
{
	const struct grtrace_dat_printer *printer = data;
	struct shared *shared = printer->shared;
	struct trace_seq seq;
	char bell;

	tep_set_loglevel(TEP_LOG_NONE);
	if (printer->index->strings)
		tep_parse_printk_formats(printer->tep, printer->index->strings);
	trace_seq_init(&seq);
	while (grtrace_contain_receive(fd, &bell, 1)) {
		grtrace_contain_renew();
		for (const char *at = shared->records; shared->done < shared->count;
		     shared->done++) {
			print_in_child(printer, at, shared->sizes[shared->done], &seq);
			at += shared->sizes[shared->done];
			while (seq.len && seq.buffer[seq.len - 1] == '\n')
				seq.len--;
			snprintf(shared->texts[shared->done], TEXT_MAX, "%.*s",
				 seq.state == TRACE_SEQ__GOOD ? (int)seq.len : 0, seq.buffer);
		}
		grtrace_contain_send(fd, &bell, 1);
	}
}

static int start(struct grtrace_dat_printer *printer)
{
	if (!printer->shared) {
		void *shared = mmap(NULL, sizeof(struct shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		if (shared == MAP_FAILED)
			return -ENOMEM;
		printer->shared = shared;
	}
	return printer->child.pid ? 0 : grtrace_contain(&printer->child, ROOM_MB, serve, printer);
}

/* Returns how many of the records have their texts in the shared memory: none if the child died. */
static size_t ask(struct grtrace_dat_printer *printer, const struct tep_record *records,
		  size_t count)
{
	struct shared *shared = printer->shared;
	size_t taken = 0, used = 0;
	char bell = 0;

	for (; taken < count; taken++) {
		size_t size = MIN(records[taken].size, RECORD_MAX);

		if (used + size > RECORD_MAX)
			break;
		memcpy(shared->records + used, records[taken].data, size);
		shared->sizes[taken] = (int)size;
		used += size;
	}
	shared->count = taken;
	shared->done = 0;
	if (grtrace_contain_send(printer->child.fd, &bell, 1) &&
	    grtrace_contain_receive(printer->child.fd, &bell, 1))
		return taken;
	grtrace_contain_end(&printer->child);
	printer->has_failed[id_of(printer, &records[MIN(shared->done, taken - 1)])] = true;
	if (!printer->failures++)
		grtrace_warn(
			"libtraceevent fails on some events of %s, so their text is left out; the file may be damaged",
			printer->name);
	return 0;
}

static struct batch *keep_texts(const struct shared *shared, unsigned long long first, size_t count)
{
	uint32_t starts[BATCH + 1] = { 0 };
	struct batch *batch;

	for (size_t i = 0; i < count; i++)
		starts[i + 1] = starts[i] + strnlen(shared->texts[i], TEXT_MAX - 1) + 1;
	batch = calloc(1, sizeof(*batch) + starts[count]);
	if (!batch)
		return NULL;
	batch->first = first;
	batch->count = count;
	for (size_t i = 0; i < count; i++) {
		batch->starts[i] = starts[i];
		memcpy(batch->texts + starts[i], shared->texts[i], starts[i + 1] - starts[i] - 1);
	}
	return batch;
}

static struct batch *print_from(struct grtrace_dat_printer *printer,
				const struct tep_record *record)
{
	struct tep_record records[BATCH];
	size_t count = grtrace_dat_look_ahead(record, records, BATCH), printed = 0;

	while (!printed && printer->failures < MAX_FAILURES) {
		int err = start(printer);

		if (err) {
			grtrace_warn("cannot start a process to print the events of %s: %s",
				     printer->name, strerror(-err));
			printer->failures = MAX_FAILURES;
		} else {
			printed = ask(printer, records, count);
		}
	}
	return printed ? keep_texts(printer->shared, record->offset, printed) : NULL;
}

void grtrace_dat_print(struct grtrace_dat_printer *printer, const struct tep_record *record,
		       char *buf, size_t size)
{
	struct batch **kept = &printer->batches[grtrace_dat_stream_of(record)], *batch = *kept;

	if (!batch || record->offset - batch->first >= batch->count) {
		free(batch);
		batch = *kept = print_from(printer, record);
	}
	snprintf(buf, size, "%s",
		 batch ? batch->texts + batch->starts[record->offset - batch->first] : NO_TEXT);
}

struct grtrace_dat_printer *grtrace_dat_printer_new(const struct grtrace_dat_index *index,
						    struct tep_handle *tep, const char *name)
{
	struct grtrace_dat_printer *printer =
		calloc(1, sizeof(*printer) + index->nr_streams * sizeof(struct batch *));

	if (!printer)
		return NULL;
	printer->index = index;
	printer->tep = tep;
	printer->name = name;
	return printer;
}

void grtrace_dat_printer_free(struct grtrace_dat_printer *printer)
{
	if (!printer)
		return;
	grtrace_contain_end(&printer->child);
	if (printer->shared)
		munmap(printer->shared, sizeof(struct shared));
	for (size_t i = 0; i < printer->index->nr_streams; i++)
		free(printer->batches[i]);
	free(printer);
}
