// SPDX-License-Identifier: GPL-2.0
/* The log that the ROCm runtime writes under AMD_LOG_LEVEL. This file cuts lines into records. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/amd_log/head.h"
#include "analysis/read/amd_log/prefix.h"
#include "analysis/read/amd_log/wrap.h"
#include "analysis/read/file.h"
#include "analysis/read/pasted.h"
#include "analysis/read/scan.h"
#include "grtrace_abi.h"

/* The runtime cuts a message at 4095 bytes, and may then add a duration. */
#define MESSAGE_MAX 4160
/* How many records are searched for Windows' pointers. */
#define FIRST_RECORDS 1000
#define STEM "amd_log"
/* Smaller numbers are more often those of runs, ranks and devices. */
#define LIKELY_PID_MIN 300

struct reader {
	struct grtrace_file *file;
	const struct grtrace_sink *sink;
	int64_t name_pid;
	int64_t records;
	/* Records that run into NUL bytes, and are left out. */
	int64_t into_nuls;
	/* What is wrong with a last line that has no newline, or NULL. */
	const char *last_line;

	/* Of the current line, which goes on after a CR or NULs. */
	struct grtrace_log_prefix prefix;
};

/* A year, or YYMMDD. */
static bool is_date(int64_t number)
{
	int64_t year = number / 10000, month = number / 100 % 100, day = number % 100;

	if (number >= 2019 && number <= 2049)
		return true;
	return year >= 19 && year <= 49 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

/* The pid that the runtime appends to its log's name; unknown if the number may be something else. */
static int64_t pid_of_path(const char *path)
{
	const char *name = basename(path), *mark = strrchr(name, '_'), *end;
	int64_t pid = 0;

	if (!mark || mark == name || mark[1] < '1' || mark[1] > '9')
		return GRTRACE_UNKNOWN;
	end = scan_decimal(mark + 1, &pid);
	if (end != path + grtrace_unpacked_len(path) || pid > GRTRACE_LOG_PID_MAX)
		return GRTRACE_UNKNOWN;
	/* The name that our own captures ask for. */
	if (scan_word(name, STEM) == mark)
		return pid;
	if (scan_is_digit(mark[-1]) || pid < LIKELY_PID_MIN || is_date(pid))
		return GRTRACE_UNKNOWN;
	return pid;
}

/* As in "hipGetDeviceCount ( 0000008AEBEFF8A4 )". */
static bool has_windows_pointer(const char *message)
{
	const char *digits = strstr(message, "( 0000");

	return digits && strspn(digits + 2, "0123456789ABCDEF") == 16;
}

static int64_t pid_of(struct reader *reader, const struct grtrace_log_head *head)
{
	/* The runtime's own files have no prefixes, so someone else named one that has. */
	bool prefixed = reader->prefix.origin[0] || reader->prefix.container[0];

	if (head->pid == GRTRACE_UNKNOWN)
		return prefixed ? GRTRACE_UNKNOWN : reader->name_pid;
	if (head->pid != reader->name_pid)
		reader->name_pid = GRTRACE_UNKNOWN;
	return head->pid;
}

static int emit(struct reader *reader, const struct grtrace_log_head *head, char *message,
		size_t len, bool may_be_cut)
{
	struct grtrace_log_record record = {
		.time_ns = head->time_ns,
		.pid = pid_of(reader, head),
		.thread = head->thread,
		.level = head->level,
		.message = message,
		.len = scan_trimmed_len(message, MIN(len, MESSAGE_MAX)),
		.container = reader->prefix.container,
		.origin = reader->prefix.origin,
		.sparse_pid = head->sparse_pid,
		.pid_from_name = head->pid == GRTRACE_UNKNOWN,
		.may_be_cut = may_be_cut,
	};

	/* This may overwrite the start of the next record, which is already parsed. */
	message[record.len] = '\0';
	if (head->windows || (reader->records < FIRST_RECORDS && has_windows_pointer(message)))
		reader->file->clock = GRTRACE_CLOCK_FOREIGN;
	reader->records++;
	return reader->sink->log(reader->sink->data, &record);
}

/* How the runtime's complete messages end. */
static const char *const usual_endings[] = {
	" )", " :", " us", "hipSuccess", "refCount 0", "cooperative: 0", "cooperative: 1", NULL
};

/* For a last record with no newline. A final number that may lack digits gets "...". */
static int emit_last(struct reader *reader, const struct grtrace_log_head *head,
		     const char *message)
{
	char copy[MESSAGE_MAX + 1];
	size_t len = strnlen(message, MESSAGE_MAX - strlen("...")), word;
	bool ends_in_word = len && !scan_is_blank(message[len - 1]), may_be_cut;

	/* What is left of a pid or a thread's id is no message. */
	if (!len || (!isalpha((unsigned char)*message) && !strchr(message, ']'))) {
		reader->last_line = "is cut short, and is left out";
		return 0;
	}
	len = scan_trimmed_len(message, len);
	may_be_cut = !scan_ending_len(message, len, usual_endings);
	if (may_be_cut)
		reader->last_line = "has no end, so its last value may be cut short";
	for (word = len;
	     word && (isalnum((unsigned char)message[word - 1]) || message[word - 1] == '_');)
		word--;
	snprintf(copy, sizeof(copy), "%.*s%s", (int)len, message,
		 may_be_cut && ends_in_word && scan_is_digit(message[word]) ? "..." : "");
	return emit(reader, head, copy, strlen(copy), may_be_cut);
}

/* A message runs to the next record, a CR from JSON, or the end of the text. */
static int read_text(struct reader *reader, char *text, size_t len, enum grtrace_line_end ending)
{
	struct grtrace_log_head head, next;
	size_t before;
	bool more;

	len = grtrace_pasted_clean(text, len);
	more = grtrace_log_head_find(text, &next);
	before = more ? (size_t)(next.start - text) : len;
	if (!more && ending == GRTRACE_LINE_UNENDED && reader->records && *text == ':')
		reader->last_line = "is cut short, and is left out";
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
		if (!more && !cr && ending == GRTRACE_LINE_UNENDED)
			return emit_last(reader, &head, message);
		if (!more && !cr && ending == GRTRACE_LINE_NUL) {
			reader->into_nuls++;
			break;
		}
		err = emit(reader, &head, message, (cr ? cr : end) - message, false);
		if (err < 0)
			return err;
		if (cr && more && cr + 1 < end)
			grtrace_log_prefix_parse(&reader->prefix, cr + 1, end - cr - 1);
	}
	return 0;
}

static int read_log(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct reader reader = { file, sink, .name_pid = pid_of_path(file->path) };
	struct grtrace_lines *lines = &file->lines;
	int err = 0;

	while (!err && grtrace_lines_next(lines)) {
		err = read_text(&reader, lines->text,
				grtrace_log_unwrap_json(lines->text, lines->len), lines->end);
		if (lines->end == GRTRACE_LINE_NEWLINE)
			reader.prefix.container[0] = reader.prefix.origin[0] = '\0';
	}
	err = grtrace_lines_close(lines, err);
	if (err)
		return err;
	if (!lines->is_empty && !reader.records && !reader.into_nuls && !reader.last_line)
		return grtrace_fail(
			EINVAL,
			"%s has no ROCm log record; run the program with AMD_LOG_LEVEL=5 and keep its standard error, or use 'gpu-ftrace --rocm'",
			file->name);
	if (reader.last_line)
		grtrace_sink_warn(sink, "the last line of %s %s", file->name, reader.last_line);
	if (reader.into_nuls)
		grtrace_sink_warn(sink,
				  "%" PRId64 " records of %s run into NUL bytes, and are left out",
				  reader.into_nuls, file->name);
	return 0;
}

static bool probe(char *line)
{
	struct grtrace_log_head head;

	grtrace_pasted_clean(line, grtrace_log_unwrap_json(line, strlen(line)));
	return grtrace_log_head_find(line, &head);
}

const struct grtrace_file_format grtrace_format_amd_log = {
	.name = "ROCm log",
	.content = GRTRACE_CONTENT_LOG,
	.clock = GRTRACE_CLOCK_MONOTONIC,
	.probe = probe,
	.read = read_log,
	.usual_path = "?(rocm/)amd_log*",
	.search = "@(*log*|*.txt|*.out|*.err|*stdout*|*stderr*)",
	.if_absent = "; the runtime adds _PID to the name in AMD_LOG_LEVEL_FILE",
	.if_not_in_folder =
		"has no ROCm log, such as a file named amd_log*; name each log with its own --amd-log",
};
