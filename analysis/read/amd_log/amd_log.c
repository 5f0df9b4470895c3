// SPDX-License-Identifier: GPL-2.0
/* Cuts lines into records. */
#include "analysis/read/amd_log/amd_log.h"

#include <errno.h>

#include "analysis/read/amd_log/parts.h"
#include "analysis/read/lines.h"
#include "analysis/read/pasted.h"
#include "analysis/read/scan.h"
#include "common/log.h"
#include "grtrace_abi.h"

/* The runtime cuts a message at 4095 bytes, and may then add a duration. */
#define MESSAGE_MAX 4160
/* How many records are searched for Windows' pointers. */
#define FIRST_RECORDS 1000

struct reader {
	struct grtrace_log_info *info;
	grtrace_log_fn fn;
	void *data;
	int64_t name_pid;
	int64_t cut_records;

	/* Of the line in hand, which goes on after a CR or NULs. */
	struct grtrace_log_prefix prefix;
	bool has_record;
};

/* As in "hipGetDeviceCount ( 0000008AEBEFF8A4 )". */
static bool has_windows_pointer(const char *message)
{
	const char *digits = strstr(message, "( 0000");

	return digits && strspn(digits + 2, "0123456789ABCDEF") == 16;
}

static int64_t pid_of(struct reader *reader, const struct grtrace_log_head *head)
{
	/* The runtime's own files have no prefixes, so one that has them was named by someone else.
	 */
	bool prefixed = reader->prefix.origin[0] || reader->prefix.container[0];

	if (head->pid == GRTRACE_UNKNOWN)
		return prefixed ? GRTRACE_UNKNOWN : reader->name_pid;
	if (head->pid != reader->name_pid)
		reader->name_pid = GRTRACE_UNKNOWN;
	return head->pid;
}

static int emit(struct reader *reader, const struct grtrace_log_head *head, char *message,
		size_t len)
{
	struct grtrace_log_record record = {
		.time_ns = head->time_ns,
		.pid = pid_of(reader, head),
		.thread = head->thread,
		.level = head->level,
		.message = message,
		.container = reader->prefix.container,
		.origin = reader->prefix.origin,
		.sparse_pid = head->sparse_pid,
		.pid_from_name = head->pid == GRTRACE_UNKNOWN,
	};

	if (len > MESSAGE_MAX)
		len = MESSAGE_MAX;
	while (len && scan_is_blank(message[len - 1]))
		len--;
	/* This may overwrite the start of the next record, which is already parsed. */
	message[len] = '\0';
	record.len = len;
	if (head->windows ||
	    (reader->info->records < FIRST_RECORDS && has_windows_pointer(message)))
		reader->info->foreign_clock = true;
	reader->info->records++;
	return reader->fn(reader->data, &record);
}

/* A message runs to the next record, a CR from JSON, or the end, which is true if @whole. */
static int read_text(struct reader *reader, char *text, size_t len, bool whole)
{
	struct grtrace_log_head head, next;
	size_t before;
	bool more;

	len = grtrace_pasted_clean(text, len);
	more = grtrace_log_head_find(text, &next);
	before = more ? (size_t)(next.start - text) : len;
	if (before)
		grtrace_log_prefix_parse(&reader->prefix, text, before);
	while (more) {
		char *message = text + (next.message - text);
		const char *end, *cr;
		int err;

		head = next;
		more = grtrace_log_head_find(message, &next);
		end = more ? next.start : text + len;
		cr = memchr(message, '\r', end - message);
		if (!more && !cr && !whole) {
			reader->cut_records++;
			break;
		}
		reader->has_record = true;
		err = emit(reader, &head, message, (cr ? cr : end) - message);
		if (err < 0)
			return err;
		if (cr && more && cr + 1 < end)
			grtrace_log_prefix_parse(&reader->prefix, cr + 1, end - cr - 1);
	}
	return 0;
}

static int read_line(struct reader *reader, const struct grtrace_lines *lines)
{
	int err = read_text(reader, lines->text, grtrace_log_unwrap_json(lines->text, lines->len),
			    grtrace_line_is_whole(lines));

	reader->info->cut = lines->end == GRTRACE_LINE_UNENDED;
	if (lines->end == GRTRACE_LINE_NUL)
		reader->info->into_nuls = reader->cut_records;
	if (lines->end == GRTRACE_LINE_NEWLINE) {
		reader->info->other_lines += !reader->has_record;
		reader->prefix.container[0] = reader->prefix.origin[0] = '\0';
		reader->has_record = false;
	}
	return err;
}

int grtrace_read_amd_log(const char *path, struct grtrace_log_info *info, grtrace_log_fn fn,
			 void *data)
{
	struct reader reader = {
		.info = info, .fn = fn, .data = data, .name_pid = grtrace_log_pid_of_path(path)
	};
	struct grtrace_lines lines;
	int err = grtrace_lines_open(&lines, path,
				     "; the runtime adds _PID to the name in AMD_LOG_LEVEL_FILE");

	*info = (struct grtrace_log_info){};
	if (err)
		return err;
	while (!err && grtrace_lines_next(&lines))
		err = read_line(&reader, &lines);
	err = grtrace_lines_close(&lines, err);
	if (err || lines.is_empty || info->records || reader.cut_records)
		return err;
	return grtrace_fail(
		EINVAL,
		"%s has no ROCm log record; run the program with AMD_LOG_LEVEL=5 and keep its standard error, or use 'gpu-ftrace --rocm'",
		lines.bytes.name);
}
