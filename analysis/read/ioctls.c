// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/ioctls.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/read/file.h"
#include "analysis/read/pasted.h"
#include "analysis/read/scan.h"
#include "analysis/read/schema.h"
#include "common/log.h"
#include "common/units.h"

#define KIND "IOCTL_"
/* The hexadecimal digits of the highest addresses in user space. */
#define ADDRESS_DIGITS 12
#define ENTRY_SLOTS 1024

struct reader {
	const struct grtrace_sink *sink;
	int64_t records;
	int64_t other_lines;
	int64_t dropped;
	/* Lines that begin like a record and are none, and the number of the first. */
	int64_t damaged;
	int64_t first_damaged;
	bool is_cut;
	/* The time of each thread's latest entry, by its id modulo the size. */
	int64_t entries_ns[ENTRY_SLOTS];
};

static const char *scan_stamp(const char *p, struct grtrace_ioctl_record *record)
{
	const char *end = scan_time(scan_word(p, "["), GRTRACE_NS_PER_S, &record->time_ns);
	const char *dot = end ? memchr(p, '.', end - p) : NULL;
	int64_t unit_ns = GRTRACE_NS_PER_S;

	if (!dot || end - dot < 2 || end - dot > 10 || record->time_ns >= GRTRACE_TIME_MAX)
		return NULL;
	while (++dot < end)
		unit_ns /= 10;
	record->rounding_ns = unit_ns - 1;
	return scan_word(end, "]");
}

/* A name may hold what looks like the key that follows it, so this finds the last. */
static const char *find_last(const char *text, const char *key)
{
	const char *last = NULL;

	for (const char *at = text; (at = strstr(at + 1, key));) {
		if (scan_is_blank(at[-1]))
			last = at;
	}
	return last;
}

/* From after "comm=" to @key, which it passes too. */
static const char *scan_comm(const char *p, const char *key, char *comm)
{
	const char *next = p && *p ? find_last(p, key) : NULL, *end;

	if (!next)
		return NULL;
	end = p + scan_trimmed_len(p, next - p);
	for (size_t len = 0; p < end && len < GRTRACE_COMM_LEN - 1; len++)
		p = scan_escaped(p, &comm[len]);
	return next + strlen(key);
}

static const char *scan_entry(const char *p, struct grtrace_ioctl_record *record)
{
	size_t len;

	p = scan_comm(p, "cmd=", record->comm);
	len = p ? strcspn(p, " \t") : 0;
	if (!len || len >= sizeof(record->request))
		return NULL;
	memcpy(record->request, p, len);
	return scan_hex(scan_word(p + len, "arg="), &record->arg);
}

static const char *scan_exit(const char *p, struct grtrace_ioctl_record *record)
{
	const char *ret = scan_comm(p, "ret=", record->comm);

	record->is_exit = true;
	p = scan_decimal(scan_optional(ret, "-"), &record->ret);
	if (scan_word(ret, "-"))
		record->ret = -record->ret;
	p = scan_decimal(scan_word(p, "duration_ns="), &record->duration_ns);
	return record->duration_ns <= record->time_ns + record->rounding_ns ? p : NULL;
}

static bool parse(const char *text, struct grtrace_ioctl_record *record)
{
	const char *kind = scan_word(scan_stamp(text, record), KIND);
	const char *entry = scan_word(kind, "ENTER"), *p = entry ? entry : scan_word(kind, "EXIT");

	p = scan_decimal(scan_word(p, "pid="), &record->pid);
	p = scan_word(scan_decimal(scan_word(p, "tid="), &record->tid), "comm=");
	p = scan_blanks(entry ? scan_entry(p, record) : scan_exit(p, record));
	return p && !*p && record->pid <= INT32_MAX && record->tid <= INT32_MAX;
}

/* Text before a record's bracket is passed over, such as a journal's prefix. */
static bool find_record(const char *line, struct grtrace_ioctl_record *record)
{
	const char *kind = strstr(line, KIND),
		   *start = kind ? memrchr(line, '[', kind - line) : NULL;

	return start && parse(start, record);
}

/* Whether the number that ends a line with no newline can be shown to have all its digits. */
static bool is_complete(const struct reader *reader, const char *line,
			const struct grtrace_ioctl_record *record)
{
	int64_t entry_ns = reader->entries_ns[record->tid % ENTRY_SLOTS];

	if (!record->is_exit)
		return strstr(line, "arg=0x0") || record->arg >> 4 * (ADDRESS_DIGITS - 1);
	return llabs(record->time_ns - record->duration_ns - entry_ns) <= 2 * record->rounding_ns;
}

static int read_line(struct reader *reader, const struct grtrace_lines *lines)
{
	bool is_last = lines->end == GRTRACE_LINE_UNENDED;
	struct grtrace_ioctl_record record = { 0 };
	bool found = lines->end != GRTRACE_LINE_NUL && find_record(lines->text, &record);
	const char *line = lines->text;
	int64_t dropped;

	if (found && (!is_last || is_complete(reader, line, &record))) {
		if (!record.is_exit)
			reader->entries_ns[record.tid % ENTRY_SLOTS] = record.time_ns;
		reader->records++;
		return reader->sink->ioctl(reader->sink->data, &record);
	}
	if (is_last && (found || (reader->records && strchr(line, '[')))) {
		reader->is_cut = true;
	} else if (strstr(line, KIND)) {
		if (!reader->damaged++)
			reader->first_damaged = lines->number;
	} else if (scan_decimal(scan_past(line, "# dropped="), &dropped)) {
		reader->dropped = MIN(reader->dropped + dropped, INT64_MAX / 2);
	} else if (*scan_blanks(line) && !scan_word(line, "#") && !scan_word(line, "grtrace: ")) {
		reader->other_lines++;
	}
	return 0;
}

static void warn_of_gaps(const struct reader *reader, const char *name)
{
	if (reader->dropped)
		grtrace_sink_warn(
			reader->sink,
			"%s lacks %" PRId64
			" lines that were dropped; give grtrace-bpf-annotate a larger --buffer, or a --pid",
			name, reader->dropped);
	if (reader->damaged)
		grtrace_sink_warn(reader->sink,
				  "%" PRId64
				  " damaged lines of %s are left out; the first is line %" PRId64,
				  reader->damaged, name, reader->first_damaged);
	if (reader->is_cut)
		grtrace_sink_warn(reader->sink, "the last line of %s is cut short, and is left out",
				  name);
}

static int read_ioctls(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct grtrace_lines *lines = &file->lines;
	struct reader reader = { .sink = sink };
	int err = 0;

	while (!err && grtrace_lines_next(lines)) {
		grtrace_pasted_clean_gently(lines->text, lines->len);
		err = read_line(&reader, lines);
	}
	err = grtrace_lines_close(lines, err);
	if (err)
		return err;
	if (!reader.records && reader.other_lines + reader.damaged)
		return grtrace_fail(
			EINVAL,
			"%s has no line like '[1.5] IOCTL_EXIT pid=1 tid=1 comm=a ret=0 duration_ns=9'; --cpu takes the output of grtrace-bpf-annotate",
			file->name);
	warn_of_gaps(&reader, file->name);
	return 0;
}

static bool probe(char *line)
{
	struct grtrace_ioctl_record record = { 0 };

	grtrace_pasted_clean_gently(line, strlen(line));
	return find_record(line, &record) || scan_word(line, "# dropped=");
}

const struct grtrace_file_format grtrace_format_ioctls = {
	.name = "ioctls",
	.content = GRTRACE_CONTENT_IOCTLS,
	.clock = GRTRACE_CLOCK_MONOTONIC,
	.probe = probe,
	.read = read_ioctls,
	.usual_path = GRTRACE_IOCTLS_FILE,
	.search = "*.txt",
	.if_not_in_folder = "has no " GRTRACE_IOCTLS_FILE
			    "; name the file, or record with 'gpu-ftrace --ioctls'",
};
