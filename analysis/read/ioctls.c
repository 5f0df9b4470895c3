// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/ioctls.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/read/lines.h"
#include "analysis/read/pasted.h"
#include "analysis/read/scan.h"
#include "analysis/read/schema.h"
#include "common/log.h"
#include "common/units.h"

#define KIND "IOCTL_"

struct reader {
	struct grtrace_ioctls_info *info;
	grtrace_ioctl_fn fn;
	void *data;
	int64_t other_lines;
};

static const char *scan_time(const char *p, struct grtrace_ioctl_record *record)
{
	int64_t seconds = 0, unit_ns = GRTRACE_NS_PER_S;

	p = scan_word(scan_decimal(scan_word(p, "["), &seconds), ".");
	if (!p || !scan_is_digit(*p) || seconds >= GRTRACE_TIME_MAX / GRTRACE_NS_PER_S)
		return NULL;
	record->time_ns = seconds * GRTRACE_NS_PER_S;
	for (; scan_is_digit(*p) && unit_ns > 1; p++) {
		unit_ns /= 10;
		record->time_ns += (*p - '0') * unit_ns;
	}
	record->rounding_ns = unit_ns - 1;
	return scan_word(p, "]");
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
	const char *next = p && *p ? find_last(p, key) : NULL, *end = next;

	if (!next)
		return NULL;
	while (end > p && scan_is_blank(end[-1]))
		end--;
	for (size_t len = 0; p < end && len < GRTRACE_COMM_LEN - 1; len++) {
		if (end - p >= 4 && p[0] == '\\' && p[1] == 'x' && isxdigit((unsigned char)p[2]) &&
		    isxdigit((unsigned char)p[3])) {
			comm[len] = (char)strtol((char[]){ p[2], p[3], '\0' }, NULL, 16);
			p += 4;
		} else {
			comm[len] = *p++;
		}
	}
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
	const char *kind = scan_word(scan_time(text, record), KIND);
	const char *entry = scan_word(kind, "ENTER"), *p = entry ? entry : scan_word(kind, "EXIT");

	p = scan_decimal(scan_word(p, "pid="), &record->pid);
	p = scan_word(scan_decimal(scan_word(p, "tid="), &record->tid), "comm=");
	p = scan_blanks(entry ? scan_entry(p, record) : scan_exit(p, record));
	return p && !*p && record->pid <= INT32_MAX && record->tid <= INT32_MAX;
}

/* Whatever is before a record's bracket is passed over, such as a journal's prefix. */
static int read_line(struct reader *reader, const struct grtrace_lines *lines)
{
	bool whole = lines->end != GRTRACE_LINE_UNENDED;
	const char *line = lines->text;
	const char *kind = strstr(line, KIND),
		   *start = kind ? memrchr(line, '[', kind - line) : NULL;
	struct grtrace_ioctls_info *info = reader->info;
	struct grtrace_ioctl_record record = { .maybe_cut = !whole };
	int64_t dropped;

	if (start && lines->end != GRTRACE_LINE_NUL && parse(start, &record)) {
		info->records++;
		return reader->fn(reader->data, &record);
	}
	if (!whole && info->records && strchr(line, '[')) {
		info->cut = true;
	} else if (kind) {
		if (!info->damaged++)
			info->first_damaged = lines->number;
	} else if (scan_decimal(scan_past(line, "# dropped="), &dropped)) {
		info->dropped = MIN(info->dropped + dropped, INT64_MAX / 2);
	} else if (*scan_blanks(line) && !scan_word(line, "#") && !scan_word(line, "grtrace: ")) {
		reader->other_lines++;
	}
	return 0;
}

int grtrace_read_ioctls(const char *path, struct grtrace_ioctls_info *info, grtrace_ioctl_fn fn,
			void *data)
{
	struct reader reader = { .info = info, .fn = fn, .data = data };
	struct grtrace_lines lines;
	int err = grtrace_lines_open(&lines, path, "");

	*info = (struct grtrace_ioctls_info){ 0 };
	if (err)
		return err;
	while (!err && grtrace_lines_next(&lines)) {
		grtrace_pasted_clean_gently(lines.text, lines.len);
		err = read_line(&reader, &lines);
	}
	err = grtrace_lines_close(&lines, err);
	if (err || info->records || !(reader.other_lines + info->damaged))
		return err;
	return grtrace_fail(
		EINVAL,
		"%s has no line like '[1.5] IOCTL_EXIT pid=1 tid=1 comm=a ret=0 duration_ns=9'; --cpu takes the output of grtrace-bpf-annotate",
		lines.bytes.name);
}
