// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/markers/forms.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "common/macros.h"
#include "common/units.h"

/* Returns what follows the integer, or NULL if there is none. */
static char *scan_integer(char *text, int64_t *value)
{
	char *rest;

	if (!isdigit((unsigned char)text[*text == '-']))
		return NULL;
	errno = 0;
	/* A cookie is often a pointer, printed without a sign. */
	*value = *text == '-' ? strtoll(text, &rest, 10) : (int64_t)strtoull(text, &rest, 10);
	return errno ? NULL : rest;
}

/* Cuts "|NUMBER" from the end of @text. Chromium writes "|CATEGORY" after it. */
static bool cut_number(char *text, int64_t *value, bool is_signed)
{
	char *bar = text + strlen(text);

	for (int fields = 0; fields < 2; fields++) {
		const char *rest;

		bar = memrchr(text, '|', bar - text);
		if (!bar || bar == text)
			return false;
		rest = scan_integer(bar + 1, value);
		if (rest && (!*rest || *rest == '|')) {
			if (is_signed && *value < 0 && bar[1] != '-')
				return false;
			*bar = '\0';
			return true;
		}
	}
	return false;
}

static void cut_track(char *text, struct grtrace_marker_form *form)
{
	form->track = strsep(&text, "|");
	form->name = text ?: "";
}

/* "LETTER|PID|FIELDS". It changes @text only if it returns true. */
static bool parse_atrace(char *text, struct grtrace_marker_form *form)
{
	int64_t pid = 0;
	char *rest = *text && text[1] == '|' ? scan_integer(text + 2, &pid) : NULL;

	if (*text == 'E' && (!text[1] || text[1] == '|')) {
		form->type = GRTRACE_FORM_END;
		form->name = "";
		return true;
	}
	if (!rest || *rest++ != '|' || pid < 0 || pid > INT32_MAX)
		return false;
	if (strchr("BI", *text)) {
		form->type = *text == 'B' ? GRTRACE_FORM_BEGIN : GRTRACE_FORM_INSTANT;
	} else if (*text == 'C' && cut_number(rest, &form->number, true)) {
		form->type = GRTRACE_FORM_COUNTER;
	} else if (strchr("SFGH", *text) && cut_number(rest, &form->number, false)) {
		form->type = strchr("SG", *text) ? GRTRACE_FORM_BEGIN : GRTRACE_FORM_END;
		form->pairing = GRTRACE_PAIRED_BY_COOKIE;
	} else if (*text != 'N' || !strchr(rest, '|')) {
		return false;
	}
	form->pid = (int)pid;
	form->name = rest;
	if (strchr("GHN", *text))
		cut_track(rest, form);
	return true;
}

struct words {
	char *text;
	/* The first of the words that were taken. */
	char *first;
};

/* Takes "WORD=NUMBER", in any case. With @in_ms, the number may have a fraction and that unit. */
static bool take_word(struct words *words, const char *word, bool in_ms, int64_t *value)
{
	char *at = words->text, *rest;
	int64_t number = 0;

	while ((at = strcasestr(at, word)) && at > words->text && !strchr(" (", at[-1]))
		at++;
	rest = at ? scan_integer(at + strlen(word), &number) : NULL;
	if (!rest || (number < 0 && at[strlen(word)] != '-') ||
	    (in_ms && llabs(number / 2) >= GRTRACE_TIME_MAX / GRTRACE_NS_PER_MS / 2))
		return false;
	if (in_ms) {
		/* Not strtod(): KernelShark runs this code in the user's locale. */
		int64_t unit_ns = at[strlen(word)] == '-' ? -GRTRACE_NS_PER_MS : GRTRACE_NS_PER_MS;

		number *= GRTRACE_NS_PER_MS;
		if (*rest == '.' || (*rest == ',' && isdigit((unsigned char)rest[1]))) {
			for (rest++; isdigit((unsigned char)*rest); rest++)
				number += (*rest - '0') * (unit_ns /= 10);
		}
		rest += strncmp(rest, "ms", 2) ? 0 : 2;
	}
	if (!strchr(" ),", *rest) || number <= -GRTRACE_TIME_MAX || number >= GRTRACE_TIME_MAX)
		return false;
	*value = number;
	words->first = words->first ? MIN(words->first, at) : at;
	return true;
}

/* "NAME (WORD=NUMBER ...)", with or without the brackets. */
static void parse_gpuvis(char *text, struct grtrace_marker_form *form)
{
	static const struct {
		const char *word;
		int type;
		int pairing;
		bool in_ms;
	} ranges[] = {
		{ "lduration=", .type = GRTRACE_FORM_DURATION },
		{ "duration=", GRTRACE_FORM_DURATION, .in_ms = true },
		{ "begin_ctx=", GRTRACE_FORM_BEGIN, .pairing = GRTRACE_PAIRED_BY_CTX },
		{ "end_ctx=", GRTRACE_FORM_END, .pairing = GRTRACE_PAIRED_BY_CTX },
		{ "begin_gctx=", GRTRACE_FORM_BEGIN, .pairing = GRTRACE_PAIRED_BY_GLOBAL_CTX },
		{ "end_gctx=", GRTRACE_FORM_END, .pairing = GRTRACE_PAIRED_BY_GLOBAL_CTX },
	};
	struct words words = { text, NULL };
	int64_t tid;

	for (size_t i = 0; !words.first && i < ARRAY_SIZE(ranges); i++) {
		if (take_word(&words, ranges[i].word, ranges[i].in_ms, &form->number)) {
			form->type = ranges[i].type;
			form->pairing = ranges[i].pairing;
		}
	}
	take_word(&words, "ltime=", false, &form->stamp_ns);
	/* In other text, these two words may mean anything. */
	if (!words.first)
		return;
	take_word(&words, "offset=", false, &form->offset_ns);
	if (take_word(&words, "tid=", false, &tid) && tid > 0 && tid <= INT32_MAX)
		form->tid = (int)tid;
	while (words.first > text && strchr(" (", words.first[-1]))
		words.first--;
	*words.first = '\0';
}

struct grtrace_marker_form grtrace_marker_form_parse(char *text)
{
	const struct grtrace_marker_form instant = { .name = text, .track = "" };
	struct grtrace_marker_form form = instant;

	if (parse_atrace(text, &form))
		return form;
	form = instant;
	if (strchr(text, '='))
		parse_gpuvis(text, &form);
	return form;
}
