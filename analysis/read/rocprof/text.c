// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/rocprof/text.h"

#include <stdlib.h>

#include "analysis/read/rocprof/columns.h"
#include "analysis/read/scan.h"

#define DISPATCH "dispatch["
#define KERNEL_NAME "kernel-name(\""
#define ASYNC_COPY "async-copy"

/* Cuts ":NUMBER" off the end of @text. */
static bool cut_number(char *text, int64_t *value)
{
	char *colon = strrchr(text, ':');
	const char *end = colon ? scan_decimal(colon + 1, value) : NULL;

	if (!end || *end)
		return false;
	*colon = '\0';
	return true;
}

static void trim(char *text)
{
	text[scan_trimmed_len(text, strlen(text))] = '\0';
}

/* NAME(ARGS)[ = RESULT][ kernel=NAME][ :CORRELATION]. The kernel's name stays with the arguments. */
static bool parse_call(char *text, struct grtrace_span *span)
{
	char *open = strchr(text, '('), *kernel = strstr(text, ") kernel="), *close;
	char *colon = scan_find_last(text, " :");

	if (colon && cut_number(colon, &span->field[GRTRACE_SPAN_CORRELATION]))
		trim(text);
	close = kernel ? kernel : strrchr(text, ')');
	if (!open || !close || close < open)
		return false;
	*open = *close = '\0';
	span->name = text;
	span->args = open + 1;
	if (kernel)
		memcpy(close, ", ", 2);
	else if (scan_word(close + 1, "="))
		span->result = scan_blanks(scan_word(close + 1, "="));
	span->kind = scan_word(text, "hsaKmt") ? GRTRACE_SPAN_KFD :
		     scan_word(text, "hsa_")   ? GRTRACE_SPAN_HSA :
		     strstr(text, "hip")       ? GRTRACE_SPAN_HIP :
						 GRTRACE_SPAN_OTHER_API;
	return true;
}

/* After the times: PID:TID CALL, or DEVICE:QUEUE NAME:CORRELATION:PID, or async-copy:INDEX:PID. */
static bool parse_timed(char *text, struct grtrace_span *span)
{
	int64_t first = 0, second = 0, *field = span->field;
	char *rest = (char *)scan_decimal(scan_word(scan_decimal(text, &first), ":"), &second);
	char *colon;

	span->kind = GRTRACE_SPAN_COPY;
	if (scan_word(text, ASYNC_COPY)) {
		span->name = ASYNC_COPY;
		text = (char *)scan_optional(scan_word(text, ASYNC_COPY), ":");
		return scan_decimal(scan_word(scan_decimal(text, &first), ":"),
				    &field[GRTRACE_SPAN_PID]) != NULL;
	}
	if (!rest || !scan_is_blank(*rest))
		return false;
	rest = (char *)scan_blanks(rest);
	colon = strrchr(rest, ':');
	if (!colon || colon == rest || !scan_is_digit(colon[-1]) || !scan_is_digit(colon[1]) ||
	    !cut_number(rest, &field[GRTRACE_SPAN_PID])) {
		field[GRTRACE_SPAN_PID] = first;
		field[GRTRACE_SPAN_TID] = second;
		return parse_call(rest, span);
	}
	field[GRTRACE_SPAN_AGENT] = first;
	field[GRTRACE_SPAN_QUEUE] = second;
	if (!cut_number(rest, &field[GRTRACE_SPAN_CORRELATION]))
		return false;
	span->name = rest;
	span->kind = grtrace_activity_kind(rest);
	span->is_activity = true;
	return true;
}

static char *scan_times(const char *line, struct grtrace_span *span)
{
	const char *p = scan_word(scan_decimal(line, &span->field[GRTRACE_SPAN_BEGIN]), ":");

	return p && span->field[GRTRACE_SPAN_BEGIN] >= GRTRACE_ROCPROF_TIME_MIN_NS ? (char *)p :
										     NULL;
}

static int read_timed(struct grtrace_rocprof_reader *reader, char *p, struct grtrace_span *span)
{
	p = (char *)scan_decimal(p, &span->field[GRTRACE_SPAN_END]);
	if (reader->lines->end == GRTRACE_LINE_NUL)
		return grtrace_rocprof_damaged(reader, "runs into NUL bytes");
	if (!p || !parse_timed(p, span))
		return grtrace_rocprof_damaged(
			reader,
			"begins like a call, an operation or a copy, but is not a valid one");
	return grtrace_rocprof_emit(reader, span);
}

/* dispatch[N], KEY(VALUE), ..., kernel-name("NAME")[, time(DISPATCHED,BEGIN,END,COMPLETED)] */
static bool parse_dispatch(struct grtrace_rocprof_reader *reader, char *text,
			   struct grtrace_span *span)
{
	static const int times[] = { GRTRACE_SPAN_DISPATCHED, GRTRACE_SPAN_BEGIN, GRTRACE_SPAN_END,
				     GRTRACE_SPAN_COMPLETED };
	char *name = strstr(text, KERNEL_NAME), *end = name ? scan_find_last(name, "\")") : NULL;
	char *keys = (char *)scan_word(
		scan_decimal(scan_word(text, DISPATCH), &span->field[GRTRACE_SPAN_DISPATCH]), "]");
	const char *p;

	if (!keys || !end || end < name + strlen(KERNEL_NAME))
		return grtrace_rocprof_damaged(reader,
					       "is a dispatch with no complete kernel-name");
	p = end + strlen("\")");
	*name = *end = '\0';
	span->name = name + strlen(KERNEL_NAME);
	if (*p) {
		p = scan_word(scan_word(p, ","), "time(");
		for (int i = 0; i < 4; i++)
			p = scan_word(scan_decimal(p, &span->field[times[i]]), i < 3 ? "," : ")");
	}
	if (!p)
		return grtrace_rocprof_damaged(reader, "is a dispatch without its four times");
	for (char *key; (key = strsep(&keys, "(")) && keys;) {
		const char *value = strsep(&keys, ")");

		key += strspn(key, ", ");
		if (!grtrace_rocprof_take_field(reader, span, grtrace_rocprof_column(key), key,
						value))
			return false;
	}
	return true;
}

/* "  NAME (VALUE)", which it cuts up. */
static char *parse_counter(char *line, const char **name)
{
	char *start = (char *)scan_blanks(line), *blank = start + strcspn(start, " \t(");
	char *value = blank == start || *blank == '(' ? NULL : (char *)scan_word(blank, "(");
	char *close = value ? strchr(value, ')') : NULL;

	if (!close || *scan_blanks(close + 1))
		return NULL;
	*blank = *close = '\0';
	*name = start;
	return value;
}

static bool next_filled_line(struct grtrace_rocprof_reader *reader)
{
	while (grtrace_rocprof_next_line(reader, false)) {
		if (*scan_blanks(reader->line))
			return true;
	}
	return false;
}

/* Its counters follow it, a line for each. Makes the next line the current one, if @more. */
static int read_dispatch(struct grtrace_rocprof_reader *reader, bool *more)
{
	char *own = strdup(reader->line), *value;
	int64_t number = reader->number, next;
	struct grtrace_span span;
	const char *name;
	bool good;
	int err;

	if (!own)
		return grtrace_fail_memory();
	grtrace_span_init(&span, GRTRACE_SPAN_KERNEL);
	good = parse_dispatch(reader, own, &span);
	while ((*more = next_filled_line(reader)) && (value = parse_counter(reader->line, &name))) {
		size_t count = span.nr_counters;

		good = good && grtrace_rocprof_take_counter(reader, &span, name, value);
		if (span.nr_counters > count && !(reader->counters[count].name = strdup(name))) {
			span.nr_counters--;
			good = grtrace_rocprof_damaged(reader, "does not fit in memory");
		}
	}
	next = reader->number;
	reader->number = number;
	err = good ? grtrace_rocprof_emit(reader, &span) : 0;
	reader->number = next;
	while (span.nr_counters)
		free((char *)reader->counters[--span.nr_counters].name);
	free(own);
	return err;
}

bool grtrace_rocprof_is_text(char *line)
{
	struct grtrace_span span;
	char *rest;

	grtrace_span_init(&span, GRTRACE_SPAN_OTHER_API);
	trim(line);
	rest = (char *)scan_decimal(scan_times(line, &span), &span.field[GRTRACE_SPAN_END]);
	return rest ? parse_timed(rest, &span) :
		      scan_word(line, DISPATCH) && strstr(line, KERNEL_NAME);
}

int grtrace_rocprof_read_text(struct grtrace_rocprof_reader *reader)
{
	struct grtrace_span span;
	bool more = true;
	int err = 0;
	char *p;

	grtrace_span_init(&span, GRTRACE_SPAN_OTHER_API);
	if (!scan_word(reader->line, DISPATCH) && !scan_times(reader->line, &span))
		return 0;
	while (!err && more) {
		trim(reader->line);
		reader->maybe_cut |= !grtrace_line_is_complete(reader->lines) && *reader->line &&
				     reader->line[strlen(reader->line) - 1] != ')';
		if (scan_word(reader->line, DISPATCH)) {
			err = read_dispatch(reader, &more);
			continue;
		}
		grtrace_span_init(&span, GRTRACE_SPAN_OTHER_API);
		p = scan_times(reader->line, &span);
		err = p ? read_timed(reader, p, &span) : 0;
		more = grtrace_rocprof_next_line(reader, false);
	}
	return err ? err : 1;
}
