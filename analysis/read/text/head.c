// SPDX-License-Identifier: GPL-2.0
/*
 * Every layout ends its time with a colon and a blank, so the columns are matched backwards from
 * each such colon. A thread may name itself like some of those columns. But its name is too short
 * to imitate all of them, so the first match that is longer than a name is the real one.
 */
#include "analysis/read/text/head.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/read/scan.h"
#include "analysis/read/sched.h"
#include "common/names.h"
#include "common/units.h"

#define TASK_NAME_MAX (GRTRACE_COMM_LEN - 1)
#define PERF_COMM_WIDTH 16
#define PERF_SHORT_COMM_WIDTH 8

/* Each back_*() returns the start of what ends at @end, and goes no further back than @line. */
static const char *back_blanks(const char *line, const char *end)
{
	return end > line ? line + scan_trimmed_len(line, end - line) : end;
}

static const char *back_digits(const char *line, const char *end)
{
	while (end > line && scan_is_digit(end[-1]))
		end--;
	return end;
}

static const char *back_word(const char *line, const char *end)
{
	while (end > line && !scan_is_blank(end[-1]))
		end--;
	return end;
}

static bool follows(const char *line, const char *end, char c)
{
	return end > line && end[-1] == c;
}

/* Returns the number that ends at *@end, and moves *@end to its start. */
static int32_t take_number(const char *line, const char **end)
{
	const char *last = *end;
	int64_t value = GRTRACE_UNKNOWN;

	*end = back_digits(line, last);
	if (*end < last && last - *end < 10)
		scan_decimal(*end, &value);
	return (int32_t)value;
}

static void take_comm(const char *line, const char *end, char *comm)
{
	size_t len;

	end = back_blanks(line, end);
	line = MIN(scan_blanks(line), end);
	/* trace-cmd puts the names of the file and the instance before this column. */
	while (end - line > TASK_NAME_MAX) {
		const char *colon = memmem(line, end - line, ": ", 2);

		if (!colon)
			break;
		line = scan_blanks(colon + 1);
	}
	len = MIN(end - line, TASK_NAME_MAX);
	memcpy(comm, line, len);
	comm[len] = '\0';
	/* ftrace and perf print these for a name that they do not have. */
	if (!strcmp(comm, "<...>") ||
	    (comm[0] == ':' && !comm[1 + strspn(comm + 1, "-0123456789")]))
		comm[0] = '\0';
}

void grtrace_text_task_parse(const char *start, const char *end, struct grtrace_text_task *task)
{
	task->tgid = GRTRACE_UNKNOWN;
	end = back_blanks(start, end);
	if (follows(start, end, ')')) {
		end--;
		task->tgid = take_number(start, &end);
		while (end > start && *end != '(')
			end--;
		end = back_blanks(start, end);
	}
	task->tid = take_number(start, &end);
	if (follows(start, end, '/')) {
		end--;
		task->tgid = take_number(start, &end);
	}
	take_comm(start, end - follows(start, end, '-'), task->comm);
}

/* perf prints -1 for a thread that has exited. */
static int32_t take_perf_id(const char *line, const char **end)
{
	int32_t id = take_number(line, end);

	if (id != 1 || !follows(line, *end, '-'))
		return id;
	--*end;
	return GRTRACE_UNKNOWN;
}

/* Either the name or the numbers may be missing, and a name may end in a number. */
static void parse_perf_task(const char *line, const char *end, struct grtrace_text_task *task)
{
	const char *ids;
	bool is_name_only;

	ids = end = back_blanks(line, end);
	task->tid = take_perf_id(line, &ids);
	task->tgid = GRTRACE_UNKNOWN;
	if (ids < end && follows(line, ids, '/')) {
		ids--;
		task->tgid = take_perf_id(line, &ids);
	}
	/* A padded name fills its column, and perf pads the numbers too. */
	is_name_only = *line == ' ' && end - line == PERF_COMM_WIDTH && ids > line + 1 &&
		       ids[-2] != ' ';
	if (is_name_only || (ids > line && !scan_is_blank(ids[-1]))) {
		task->tid = task->tgid = GRTRACE_UNKNOWN;
		ids = end;
	}
	take_comm(line, ids, task->comm);
}

static const char *skip_name(const char *text)
{
	return text + strcspn(text, ": \t");
}

/* Returns the NAME in perf's "{PERIOD} SYSTEM:NAME:", or NULL. Sets @end to what follows it. */
static const char *find_perf_event(const char *body, const char **end)
{
	int64_t period;
	const char *name = scan_decimal(body, &period);

	*end = skip_name(name && scan_is_blank(*name) ? scan_blanks(name) : body);
	if (**end != ':')
		return *body == 'P' && grtrace_starts(body, "PERF_RECORD_") ? body : NULL;
	name = *end + 1;
	*end = skip_name(name);
	return *end > name && *(*end)++ == ':' ? name : NULL;
}

/* Passes over the columns tod, as in "2025-01-31 12:00:00.000000", and misc. */
static const char *back_perf_extras(const char *line, const char *end)
{
	const char *word = back_word(line, end), *date = word - MIN(word - line, 11);

	if (end - word > 8 && word[2] == ':' && word - date == 11 && date[4] == '-' &&
	    date[7] == '-') {
		end = back_blanks(line, date);
		word = back_word(line, end);
	}
	return end - word == 1 && (*word == 'K' || *word == 'U') ? back_blanks(line, word) : end;
}

/* The letters for interrupts are in no other place of the column, whose width varies. */
static bool shows_task(const char *flags, const char *end)
{
	bool in_task = end - flags >= 4;

	for (; flags < end; flags++)
		in_task &= *flags != 's' && (*flags | 0x20) != 'h' && (*flags | 0x20) != 'z';
	return in_task;
}

/* Matches "[CPU] {FLAGS}" before @end. Returns its start, or NULL. */
static const char *back_cpu(const char *line, const char *end, struct grtrace_text_head *head)
{
	const char *word = back_word(line, end), *close = memrchr(word, ']', end - word), *digits;

	/* Flags are never a plain number. */
	if (!close && back_digits(line, end) != word && word > line)
		close = MAX(back_blanks(line, word), line + 1) - 1;
	if (!close || *close != ']')
		return NULL;
	digits = close;
	head->in_task = shows_task(close + 1, end);
	head->cpu = take_number(line, &digits);
	return close - digits >= 3 && head->cpu >= 0 && follows(line, digits, '[') ? digits - 1 :
										     NULL;
}

/* Matches "TASK-TID CPUFLAGS" before @end. */
static bool parse_latency(const char *line, const char *end, const char *body,
			  struct grtrace_text_head *head)
{
	const char *word, *flags, *tid;
	int64_t cpu;

	end = back_blanks(line, end);
	word = back_word(line, end);
	flags = scan_decimal(word, &cpu);
	tid = back_digits(line, back_blanks(line, word));
	if (!flags || end - flags < 4 || end - flags > 8 || cpu > INT32_MAX ||
	    !scan_is_digit(*tid) || tid == word || !follows(line, tid, '-') ||
	    body - tid < TASK_NAME_MAX)
		return false;
	head->cpu = (int32_t)cpu;
	head->in_task = shows_task(flags, end);
	grtrace_text_task_parse(line, word, &head->task);
	return true;
}

/* perf script -L cuts the name to 8 columns, and gives the CPU 3 columns and no brackets. */
static const char *back_perf_cpu(const char *line, const char *end, struct grtrace_text_head *head)
{
	const char *tid = back_blanks(line, back_digits(line, end));

	head->cpu = GRTRACE_UNKNOWN;
	if (end - tid != 4 || tid - line <= PERF_SHORT_COMM_WIDTH + 4 ||
	    line[PERF_SHORT_COMM_WIDTH] != ' ' || !scan_is_digit(tid[-1]))
		return end;
	head->cpu = take_number(line, &end);
	return end;
}

/* The time is in seconds, or has no fraction if the clock does not count nanoseconds. */
static const char *parse_usual(const char *line, const char *colon, const char *body,
			       struct grtrace_text_head *head)
{
	const char *time = back_digits(line, colon), *end, *cpu, *name, *name_end;

	head->in_ticks = !follows(line, time, '.');
	if (!head->in_ticks)
		time = back_digits(line, time - 1);
	if (scan_time(time, head->in_ticks ? 1 : GRTRACE_NS_PER_S, &head->stamp_ns) != colon)
		return NULL;
	head->seconds_at = head->in_ticks ? 0 : (uint16_t)(time - line);
	end = back_blanks(line, time);
	name = find_perf_event(body, &name_end);
	if (name)
		end = back_perf_extras(line, end);
	cpu = back_cpu(line, end, head);
	if (cpu && body - cpu <= TASK_NAME_MAX)
		return NULL;
	if (name && (cpu || (!head->in_ticks && name_end - time > TASK_NAME_MAX &&
			     (time == line || scan_is_blank(time[-1]))))) {
		head->style = GRTRACE_TEXT_PERF;
		parse_perf_task(line, cpu ? cpu : back_perf_cpu(line, end, head), &head->task);
		return name;
	}
	if (cpu)
		grtrace_text_task_parse(line, cpu, &head->task);
	else if (!parse_latency(line, end, body, head))
		return NULL;
	/* trace-cmd report --ts-diff */
	name = body[0] == '(' && body[1] == '+' ? strchr(body, ')') : NULL;
	return name ? scan_blanks(name + 1) : body;
}

/* The time is "123us" since the buffer was cleared, and a mark for the gap to the next line. */
static bool parse_microseconds(const char *line, const char *colon, const char *body,
			       struct grtrace_text_head *head)
{
	const char *unit = colon - 3, *time;

	if (colon - line < 4 || unit[0] != 'u' || unit[1] != 's')
		return false;
	time = back_digits(line, unit);
	head->in_ticks = false;
	return scan_time(time, GRTRACE_NS_PER_US, &head->stamp_ns) &&
	       parse_latency(line, time, body, head);
}

/* STAMP is in hex: microseconds on the trace's clock, or ticks. */
static bool parse_verbose(const char *line, const char *colon, struct grtrace_text_head *head)
{
	const char *words[7], *end = colon, *after;
	enum { CPU, FLAGS, COUNT, INDEX, STAMP, TIME, DELTA };
	uint64_t stamp = 0, flags = 0;
	int64_t cpu = 0;

	for (int i = DELTA; i >= CPU; i--) {
		words[i] = back_word(line, end);
		end = back_blanks(line, words[i]);
	}
	after = scan_word(scan_hex(scan_word(words[STAMP], "["), &stamp), "]");
	if (!after || !scan_word(words[DELTA], "(+") || !scan_decimal(words[CPU], &cpu) ||
	    cpu > INT32_MAX || words[STAMP] - words[COUNT] < TASK_NAME_MAX || end == line)
		return false;
	head->in_ticks = colon[-2] != 's';
	if (stamp >= (uint64_t)INT64_MAX / (head->in_ticks ? 1 : GRTRACE_NS_PER_US))
		return false;
	head->stamp_ns = (int64_t)stamp * (head->in_ticks ? 1 : GRTRACE_NS_PER_US);
	head->cpu = (int32_t)cpu;
	head->in_task = scan_hex(words[FLAGS], &flags) && !(flags & GRTRACE_FLAGS_INTERRUPT);
	grtrace_text_task_parse(line, end, &head->task);
	return true;
}

const char *grtrace_text_head_parse(const char *line, struct grtrace_text_head *head)
{
	head->style = GRTRACE_TEXT_FTRACE;
	head->earlier_tid = GRTRACE_UNKNOWN;
	for (const char *colon = strchr(line, ':'); colon; colon = strchr(colon + 1, ':')) {
		const char *body;

		if (colon == line || !scan_is_blank(colon[1]))
			continue;
		body = scan_blanks(colon + 1);
		head->seconds_at = 0;
		head->in_task = false;
		if (scan_is_digit(colon[-1]))
			body = parse_usual(line, colon, body, head);
		else if (colon[-1] == ')' ? !parse_verbose(line, colon, head) :
					    !parse_microseconds(line, colon, body, head))
			body = NULL;
		if (body)
			return body;
	}
	return NULL;
}
