// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "analysis/read/dat/format.h"
#include "analysis/read/dat/template.h"
#include "analysis/read/dat/walk.h"
#include "common/contain.h"
#include "common/log.h"

#define NO_TEXT "[its text cannot be shown]"
#define TEXT_MAX 4096
/* Asking the child takes longer than printing, so it is asked for the records that follow too. */
#define BATCH 1024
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
	/* Where each text begins, and the next would. */
	uint32_t starts[BATCH + 1];
	char texts[BATCH * TEXT_MAX];
};

struct grtrace_dat_printer {
	const struct grtrace_dat_index *index;
	struct tep_handle *tep;
	const char *name;
	struct grtrace_contained child;
	struct shared *shared;
	int failures;
	bool has_failed[NR_IDS];
	bool is_parsed[NR_IDS];
	struct grtrace_dat_template *templates[NR_IDS];
	/* The numbers of the records whose texts the child has written, and the first not yet used.
	 */
	unsigned long long numbers[BATCH];
	size_t nr_printed, next;
};

static int id_of(const struct grtrace_dat_printer *printer, const struct tep_record *record)
{
	return record->size < 2 ? 0 :
				  (int)grtrace_dat_number(&printer->index->file, record->data, 2);
}

static const struct grtrace_dat_format *format_of(const struct grtrace_dat_index *index, int id)
{
	for (size_t i = 0; i < index->nr_formats; i++) {
		if (grtrace_dat_format_id(&index->formats[i]) == id)
			return &index->formats[i];
	}
	return NULL;
}

static const struct grtrace_dat_template *template_of(struct grtrace_dat_printer *printer,
						      const struct tep_record *record)
{
	int id = id_of(printer, record);

	if (!printer->is_parsed[id]) {
		const struct grtrace_dat_format *format = format_of(printer->index, id);

		printer->templates[id] = format ? grtrace_dat_template_new(format, printer->tep) :
						  NULL;
		printer->is_parsed[id] = true;
	}
	return printer->templates[id];
}

static void print_in_child(const struct grtrace_dat_printer *printer, const char *bytes, int size,
			   struct trace_seq *seq)
{
	/* What a damaged record points to beyond its end is zeros. */
	static _Alignas(8) char padded[2 * RECORD_MAX + 8];
	static bool is_parsed[NR_IDS];
	struct tep_record record = { .data = memcpy(padded, bytes, size), .size = size };
	int id = id_of(printer, &record);
	const struct grtrace_dat_format *format = is_parsed[id] ? NULL :
								  format_of(printer->index, id);

	if (format)
		tep_parse_event(printer->tep, format->text, strlen(format->text), format->system);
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
	if (printer->index->symbols)
		tep_parse_kallsyms(printer->tep, printer->index->symbols);
	trace_seq_init(&seq);
	while (grtrace_contain_receive(fd, &bell, 1)) {
		grtrace_contain_renew();
		for (const char *at = shared->records; shared->done < shared->count;
		     shared->done++) {
			uint32_t *start = &shared->starts[shared->done];
			size_t len;

			print_in_child(printer, at, shared->sizes[shared->done], &seq);
			at += shared->sizes[shared->done];
			while (seq.len && seq.buffer[seq.len - 1] == '\n')
				seq.len--;
			len = seq.state == TRACE_SEQ__GOOD ? MIN(seq.len, TEXT_MAX - 1) : 0;
			memcpy(shared->texts + start[0], seq.buffer, len);
			start[1] = start[0] + len;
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

/* Has the child print @record, and those after it that have no template. It prints none if it dies.
 */
static void ask(struct grtrace_dat_printer *printer, const struct tep_record *record)
{
	const struct tep_record *end = record + grtrace_dat_records_ahead(record), *asked[BATCH];
	struct shared *shared = printer->shared;
	size_t count = 0, used = 0;
	char bell = 0;

	for (const struct tep_record *next = record; next < end && count < BATCH; next++) {
		size_t size = MIN(next->size, RECORD_MAX);

		if (!next->data || (next != record && template_of(printer, next)))
			continue;
		if (used + size > RECORD_MAX)
			break;
		memcpy(shared->records + used, next->data, size);
		used += size;
		shared->sizes[count] = (int)size;
		printer->numbers[count] = next->offset;
		asked[count++] = next;
	}
	shared->count = count;
	shared->done = shared->starts[0] = 0;
	if (grtrace_contain_send(printer->child.fd, &bell, 1) &&
	    grtrace_contain_receive(printer->child.fd, &bell, 1)) {
		printer->nr_printed = count;
		return;
	}
	grtrace_contain_end(&printer->child);
	used = shared->done;
	printer->has_failed[id_of(printer, used < count ? asked[used] : record)] = true;
	if (!printer->failures++)
		grtrace_warn(
			"libtraceevent fails on some events of %s, so their text is left out; the file may be damaged",
			printer->name);
}

/* Returns whether the text at printer->next is now that of @record. */
static bool find_text(struct grtrace_dat_printer *printer, const struct tep_record *record)
{
	while (printer->next < printer->nr_printed &&
	       printer->numbers[printer->next] < record->offset)
		printer->next++;
	if (printer->next < printer->nr_printed &&
	    printer->numbers[printer->next] == record->offset)
		return true;
	printer->next = printer->nr_printed = 0;
	while (!printer->nr_printed && printer->failures < MAX_FAILURES) {
		int err = start(printer);

		if (err) {
			grtrace_warn("cannot start a process to print the events of %s: %s",
				     printer->name, strerror(-err));
			printer->failures = MAX_FAILURES;
		} else {
			ask(printer, record);
		}
	}
	return printer->nr_printed;
}

size_t grtrace_dat_print(struct grtrace_dat_printer *printer, const struct tep_record *record,
			 char *buf, size_t size)
{
	const struct grtrace_dat_template *template = template_of(printer, record);
	int plain_len = template ? grtrace_dat_template_print(template, record, buf, size) : -1;
	const char *text = NO_TEXT;
	size_t len = strlen(NO_TEXT);

	/* Like the child, this drops the newlines at the end. */
	if (plain_len >= 0) {
		while (plain_len && buf[plain_len - 1] == '\n')
			buf[--plain_len] = '\0';
		return plain_len;
	}
	if (find_text(printer, record)) {
		const struct shared *shared = printer->shared;
		uint32_t from =
			MIN(shared->starts[printer->next], sizeof(shared->texts) - TEXT_MAX);

		text = shared->texts + from;
		len = strnlen(text, MIN(shared->starts[printer->next + 1] - from, TEXT_MAX - 1));
	}
	len = MIN(len, size - 1);
	*(char *)mempcpy(buf, text, len) = '\0';
	return len;
}

struct grtrace_dat_printer *grtrace_dat_printer_new(const struct grtrace_dat_index *index,
						    struct tep_handle *tep, const char *name)
{
	struct grtrace_dat_printer *printer = calloc(1, sizeof(*printer));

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
	for (int id = 0; id < NR_IDS; id++)
		grtrace_dat_template_free(printer->templates[id]);
	free(printer);
}
