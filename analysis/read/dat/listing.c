// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/read/dat/format.h"
#include "analysis/read/dat/print.h"
#include "analysis/read/dat/walk.h"
#include "common/line.h"
#include "common/log.h"
#include "common/text.h"
#include "common/units.h"

#define NR_IDS (UINT16_MAX + 1)
#define NAME_LEN 128
#define TEXT_MAX 4096

struct listing {
	FILE *out;
	const struct grtrace_dat_index *index;
	struct tep_handle *tep;
	struct grtrace_dat_printer *printer;
	bool without_sched;
	const struct grtrace_dat_format *formats[NR_IDS];
};

static char *put_head(char *to, const struct listing *listing, const struct tep_record *record,
		      const struct grtrace_dat_format *format)
{
	int tid = (int)grtrace_dat_number(&listing->index->file, (char *)record->data + 4, 4);
	const char *comm = tep_data_comm_from_pid(listing->tep, tid);
	const char *name = format ? format->text + strlen("name: ") : "unknown";
	char *from;

	to = grtrace_line_right(to, mempcpy(to, comm, strnlen(comm, NAME_LEN)), 16);
	*to++ = '-';
	to = grtrace_line_left(to, grtrace_digits_signed(to, tid), 5);
	to = grtrace_digits_padded(stpcpy(to, " ["), record->cpu, 3);
	to = stpcpy(to, "] ");
	to = grtrace_line_right(to, grtrace_digits_unsigned(to, record->ts / GRTRACE_NS_PER_S), 5);
	*to++ = '.';
	from = stpcpy(grtrace_digits_padded(to, record->ts % GRTRACE_NS_PER_S, 9), ": ");
	to = mempcpy(from, name, MIN(strcspn(name, "\n"), NAME_LEN));
	return grtrace_line_left(from, stpcpy(to, ": "), 22);
}

static int put_record(void *data, struct tep_record *record)
{
	char line[4 * NAME_LEN + TEXT_MAX], *end;
	const struct listing *listing = data;
	const struct grtrace_dat_format *format;

	if (record->missed_events > 0)
		fprintf(listing->out, "CPU:%d [%lld EVENTS DROPPED]\n", record->cpu,
			record->missed_events);
	else if (record->missed_events)
		fprintf(listing->out, "CPU:%d [EVENTS DROPPED]\n", record->cpu);
	if (!record->data || record->size < 8)
		return 0;
	format = listing->formats[grtrace_dat_number(&listing->index->file, record->data, 2)];
	if (format && listing->without_sched && !strcmp(format->system, "sched"))
		return 0;
	end = put_head(line, listing, record, format);
	end += grtrace_dat_print(listing->printer, record, end, TEXT_MAX);
	for (char *at = line + grtrace_text_plain_len(line, end - line, '\0'); at < end; at++) {
		if ((unsigned char)*at < ' ' ? *at != '\t' && *at != '\n' : *at == 0x7f)
			*at = '?';
	}
	*end++ = '\n';
	return fwrite_unlocked(line, end - line, 1, listing->out) ? 0 : -EIO;
}

static int list(struct listing *listing)
{
	const struct grtrace_dat_index *index = listing->index;
	bool is_corrupt;

	for (size_t i = 0; i < index->nr_formats; i++) {
		int id = grtrace_dat_format_id(&index->formats[i]);

		if (id >= 0)
			listing->formats[id] = &index->formats[i];
	}
	fprintf(listing->out, "cpus=%" PRIu64 "\n", index->cpus);
	return grtrace_dat_walk(index, put_record, listing, &is_corrupt);
}

int grtrace_dat_list(FILE *out, int fd, const char *name, bool without_sched)
{
	struct listing *listing = calloc(1, sizeof(*listing));
	struct grtrace_dat_index index;
	int err;

	if (!listing)
		return grtrace_fail_memory();
	err = grtrace_dat_index_read(&index, fd, name);
	if (!err) {
		listing->out = out;
		listing->index = &index;
		listing->without_sched = without_sched;
		listing->tep = grtrace_dat_tep_new(&index);
		listing->printer = grtrace_dat_printer_new(&index, listing->tep, name);
		err = listing->tep && listing->printer ? list(listing) : grtrace_fail_memory();
	}
	grtrace_dat_printer_free(listing->printer);
	tep_free(listing->tep);
	grtrace_dat_index_free(&index);
	free(listing);
	return err;
}
