// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/text/last_line.h"

#include <ctype.h>

#include "analysis/read/scan.h"
#include "analysis/read/text/graph.h"
#include "common/mark.h"
#include "common/names.h"

/* What the history shows of the line's last field. */
struct evidence {
	bool same_value;
	/* A value of which the line's could be the beginning. */
	bool longer_value;
};

void grtrace_text_history_add(struct grtrace_text_history *history, const char *body)
{
	size_t len = strlen(body), half = sizeof(history->text) / 2;

	if (history->used + len + 2 > sizeof(history->text)) {
		history->used -= half;
		memmove(history->text, history->text + half, history->used);
	}
	history->text[history->used++] = '\n';
	memcpy(history->text + history->used, body, len + 1);
	history->used += len;
}

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Counts the fields up to the end of the line. */
static size_t count_fields(const char *text)
{
	size_t count = 0;

	for (; *text && *text != '\n'; text++)
		count += *text == '=' || (*text == ':' && scan_is_digit(text[1]));
	return count;
}

/* Whether every earlier record of the event, of which there is one, has more fields than @body. */
static bool lacks_fields(const char *history, const char *body, size_t name_len)
{
	size_t count = count_fields(body);
	bool any = false;

	for (const char *at = strchr(history, '\n'); at; at = strchr(at, '\n')) {
		if (strncmp(++at, body, name_len) != 0)
			continue;
		if (count_fields(at) <= count)
			return false;
		any = true;
	}
	return any;
}

/* A count that is a little above the largest so far may be cut, too. */
static void compare_number(struct evidence *evidence, int64_t value, int64_t earlier)
{
	evidence->same_value |= earlier == value;
	evidence->longer_value |= value && value <= (earlier + 2) / 10;
}

/* @field is the end of the line, from its last key on. @value points into it. */
static struct evidence find_field(const char *history, const char *field, const char *value)
{
	size_t key_len = value - field, len = strlen(value);
	const char *end = history + strlen(history);
	struct evidence evidence = { false, false };
	int64_t number = 0, earlier;
	const char *after = scan_decimal(value, &number);

	for (const char *at = history; (at = memmem(at, end - at, field, key_len)); at += key_len) {
		const char *other = at + key_len, *rest;

		if (at > history && is_word(at[-1]))
			continue;
		if (after && !*after && scan_decimal(other, &earlier))
			compare_number(&evidence, number, earlier);
		if (strncmp(other, value, len) != 0)
			continue;
		/* A name may go on after a blank, unless another field follows. */
		rest = other + len;
		if (!*rest || *rest == '\n' || (strchr(" ,", *rest) && count_fields(rest)))
			evidence.same_value = true;
		else
			evidence.longer_value = true;
	}
	return evidence;
}

/* Matches the "60:2" of a fence, or its "60, seqno=2" or "60 seq=2", at @text. */
static const char *scan_fence(const char *text, int64_t *context, int64_t *seqno)
{
	text = scan_decimal(text, context);
	if (text && *text == ':')
		return scan_decimal(text + 1, seqno);
	text = scan_word(scan_optional(text, ","), "seq");
	return scan_decimal(scan_word(scan_optional(text, "no"), "="), seqno);
}

/* Returns the next fence's end, or NULL. */
static const char *next_fence(const char *text, int64_t *context, int64_t *seqno)
{
	for (const char *at = strchr(text, '='); at; at = strchr(at + 1, '=')) {
		const char *end = scan_fence(at + 1, context, seqno);

		/* These are the last letters of fence, context and ctx. */
		if (end && at - text >= 2 &&
		    (!strncmp(at - 2, "ce", 2) || !strncmp(at - 2, "xt", 2) ||
		     !strncmp(at - 2, "tx", 2)))
			return end;
	}
	return NULL;
}

/* A sequence number is compared with those of its own context, whichever event gave them. */
static bool is_fence_complete(const char *history, int64_t context, int64_t seqno)
{
	struct evidence evidence = { false, false };
	int64_t other_context, earlier;
	bool is_known = false;

	while ((history = next_fence(history, &other_context, &earlier))) {
		if (other_context == context)
			compare_number(&evidence, seqno, earlier);
		is_known |= other_context == context;
	}
	return is_known && !evidence.longer_value;
}

static bool is_last_field_complete(const char *history, const char *body, const char *fields)
{
	const char *value = fields + strlen(fields), *key;
	struct evidence evidence;
	int64_t context, seqno;

	for (const char *at = fields; (at = next_fence(at, &context, &seqno));) {
		if (!*at)
			return is_fence_complete(history, context, seqno);
	}
	while (value > fields && value[-1] != '=' && !(value[-1] == ':' && scan_is_digit(*value)))
		value--;
	for (key = value - (value > fields); key > fields && is_word(key[-1]);)
		key--;
	if (key == value)
		key = body;
	evidence = find_field(history, key, value);
	if (!*value || evidence.longer_value)
		return false;
	/* The last field of one of our events may be any number, and it is used. */
	return !grtrace_starts(body, "grtrace_") || evidence.same_value || !strcmp(value, "0") ||
	       grtrace_starts(key, "comm=");
}

bool grtrace_text_is_complete(const struct grtrace_text_history *history,
			      enum grtrace_text_style style, const char *body)
{
	const char *fields = strstr(body, ": "), *end = body + strlen(body);
	struct grtrace_call_step step;

	/* A step of function_graph is not recognised at all without its last character. */
	if (style == GRTRACE_TEXT_GRAPH)
		return !strstr(body, "/*") || !strcmp(end - 2, "*/");
	if (grtrace_starts(body, "funcgraph_") && strchr(body, '|'))
		return fields && grtrace_graph_step_parse(fields + 1, &step) && !strstr(body, "/*");
	if (strstr(body, " " GRTRACE_MARK_PREFIX GRTRACE_MARK_END " "))
		return grtrace_starts(end - strlen(" cut=0"), " cut=");
	if (!fields)
		return strstr(body, " <-") && is_last_field_complete(history->text, body, body);
	return !lacks_fields(history->text, body, fields + 1 - body) &&
	       is_last_field_complete(history->text, body, fields + 1);
}
