// SPDX-License-Identifier: GPL-2.0
/*
 * The layouts of a record:
 *
 *	:LEVEL:FILE:LINE: TIME us: IDS message		6.3 writes "TIMEd us"
 *	:LEVEL:FILE:LINE: TICKS: IDS message		3.5 and 3.6, in units of 100 ns
 *	:LEVEL:FILE:LINE: IDS message
 *	: LEVEL:FILE: LINE: (TIME) us message		counted from its own first use
 */
#include "analysis/read/amd_log/head.h"

#include "analysis/read/scan.h"
#include "grtrace_abi.h"

#define FILE_MAX 400
/* Times are padded to this, and no pid is as long. */
#define TIME_DIGITS 10
/* Anything shorter in brackets is more likely an index. */
#define BARE_THREAD_DIGITS 4

static bool is_source(const char *file, const char *end)
{
	static const char *const suffixes[] = { ".cpp", ".hpp", ".h", NULL };
	size_t len = scan_trimmed_len(file, end - file);

	return len && scan_ending_len(file + 1, len - 1, suffixes);
}

/* Returns the colon that ends the name. */
static const char *parse_file(const char *file, bool *windows)
{
	const char *end = strchr(file, ':');

	*windows = end == file + 1 && !scan_is_blank(*file) && (end[1] == '\\' || end[1] == '/');
	if (*windows)
		end = strchr(end + 1, ':');
	if (!end || end - file > FILE_MAX)
		return NULL;
	if (memchr(file, '\\', end - file) || scan_word(file, "os_win32."))
		*windows = true;
	return end;
}

static int64_t scale(int64_t count, int64_t unit_ns)
{
	return count > INT64_MAX / unit_ns ? GRTRACE_UNKNOWN : count * unit_ns;
}

/* Returns NULL if there is no time. */
static const char *parse_time(const char *p, int64_t *time_ns)
{
	const char *digits_end, *after;
	int64_t count = 0;

	*time_ns = GRTRACE_UNKNOWN;
	p = scan_blanks(p);
	if (*p == '(')
		return scan_word(scan_word(scan_decimal(p + 1, &count), ")"), "us");
	digits_end = scan_decimal(p, &count);
	if (!digits_end)
		return NULL;
	after = scan_word(scan_optional(digits_end, "d"), "us:");
	if (after) {
		*time_ns = scale(count, 1000);
		return after;
	}
	if (*digits_end != ':' || digits_end - p < TIME_DIGITS)
		return NULL;
	*time_ns = scale(count, 100);
	return digits_end + 1;
}

static const char *parse_bare_thread(const char *p, uint64_t *thread)
{
	const char *digits = scan_word(p, "[");
	const char *end = scan_hex(digits, thread);

	return end && end - digits >= BARE_THREAD_DIGITS ? scan_word(end, "]") : NULL;
}

/* "[pid:N tid:H]", "N: [tid:H]", "N: [H]", "[H]" or nothing. */
static const char *parse_ids(const char *p, struct grtrace_log_head *head)
{
	const char *after = scan_word(p, "[pid:"), *end;
	int64_t pid = GRTRACE_UNKNOWN;
	uint64_t thread = 0;
	bool bare = false;

	if (after) {
		after = scan_decimal(after, &pid);
		end = scan_hex(scan_word(after, "tid:"), &thread);
		end = scan_word(end ? end : after, "]");
	} else {
		after = scan_word(scan_decimal(p, &pid), ":");
		end = scan_word(scan_hex(scan_word(after, "[tid:"), &thread), "]");
		bare = !end;
		if (bare)
			end = parse_bare_thread(after ? after : p, &thread);
	}
	head->pid = end && pid > 0 && pid <= GRTRACE_LOG_PID_MAX ? pid : GRTRACE_UNKNOWN;
	head->thread = end ? thread : 0;
	head->sparse_pid = bare && head->pid != GRTRACE_UNKNOWN;
	/* ROCm 3 and 4 put this before the lines of a launch. */
	return scan_blanks(scan_optional(end ? end : p, "!"));
}

static bool parse_head(const char *start, const char *level, struct grtrace_log_head *head)
{
	const char *file = level + 2, *file_end = parse_file(file, &head->windows);
	const char *tail, *timed;
	int64_t line;

	tail = file_end ? scan_word(scan_decimal(file_end + 1, &line), ":") : NULL;
	if (!tail || !scan_is_blank(*tail))
		return false;
	timed = parse_time(tail, &head->time_ns);
	head->start = start;
	head->level = *level - '0';
	head->message = parse_ids(timed ? timed : tail, head);
	/* With no time, little tells a record from other text, or from one cut inside its time. */
	return timed ||
	       (is_source(file, file_end) && *head->message && !scan_is_digit(*head->message));
}

bool grtrace_log_head_find(const char *text, struct grtrace_log_head *head)
{
	for (const char *p = strchr(text, ':'); p; p = strchr(p + 1, ':')) {
		const char *level;

		/* Kernel names are full of "::". */
		p += p[1] == ':';
		level = p + 1 + (p[1] == ' ');
		if (scan_is_digit(*level) && level[1] == ':' && parse_head(p, level, head))
			return true;
	}
	return false;
}
