// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/template.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/read/dat/format.h"
#include "analysis/read/record.h"
#include "common/digits.h"
#include "common/names.h"

#define MAX_PIECES 64
#define MAX_SYMBOLS 256

/* A part of the format's text. */
struct words {
	const char *text;
	size_t len;
};

struct symbol {
	uint64_t value;
	struct words name;
};

/* Some fixed text, and then one field. */
struct piece {
	struct words before;
	enum { NOTHING, SIGNED, UNSIGNED, HEX, POINTER, ARRAY, DYNAMIC, SYMBOL } kind;
	struct grtrace_place place;
	/* The conversion takes an int, and not a long. */
	bool is_int;
	/* The least number of decimal digits. */
	int width;
	const struct symbol *symbols, *symbols_end;
};

struct grtrace_dat_template {
	struct tep_event event;
	int min_size;
	size_t nr_pieces, nr_symbols;
	struct piece pieces[MAX_PIECES];
	struct symbol symbols[MAX_SYMBOLS];
};

/* Passes over blanks and @text, if that is what comes. */
static bool skip(const char **at, const char *text)
{
	*at += strspn(*at, " ");
	if (!grtrace_starts(*at, text))
		return false;
	*at += strlen(text);
	return true;
}

/* A string with no escapes. */
static bool take_string(const char **at, struct words *words)
{
	if (!skip(at, "\""))
		return false;
	*words = (struct words){ *at, strcspn(*at, "\"\\\n") };
	*at += words->len;
	return skip(at, "\"");
}

static bool take_field(const char **at, struct grtrace_dat_template *template, struct piece *piece)
{
	char name[64];
	size_t len = 0;

	for (; len + 1 < sizeof(name) && (isalnum((unsigned char)**at) || **at == '_'); len++)
		name[len] = *(*at)++;
	name[len] = '\0';
	if (!grtrace_place_find(&piece->place, &template->event, name, &template->min_size))
		return false;
	/* libtraceevent does not extend a field's sign. */
	piece->place.sign = 0;
	return true;
}

static bool is_number(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) && field->size <= 8 &&
	       !(field->size & (field->size - 1));
}

static bool take_number(const char **at, struct grtrace_dat_template *template, struct piece *piece)
{
	return skip(at, "REC->") && take_field(at, template, piece) &&
	       is_number(piece->place.field);
}

/* The rest of: __print_symbolic(REC->engine, { 0, "unknown" }, { 1, "graphics" }) */
static bool take_symbols(const char **at, struct grtrace_dat_template *template,
			 struct piece *piece)
{
	piece->kind = SYMBOL;
	piece->symbols = &template->symbols[template->nr_symbols];
	while (skip(at, ",")) {
		struct symbol *symbol = &template->symbols[template->nr_symbols];

		if (template->nr_symbols++ == MAX_SYMBOLS || !skip(at, "{") || !skip(at, "") ||
		    !isdigit((unsigned char)**at))
			return false;
		symbol->value = strtoull(*at, (char **)at, 0);
		if (!skip(at, ",") || !take_string(at, &symbol->name) || !skip(at, "}"))
			return false;
	}
	piece->symbols_end = &template->symbols[template->nr_symbols];
	return skip(at, ")");
}

static bool take_text(const char **at, struct grtrace_dat_template *template, struct piece *piece)
{
	if (skip(at, "__print_symbolic("))
		return take_number(at, template, piece) && take_symbols(at, template, piece);
	if (skip(at, "__get_str(")) {
		piece->kind = DYNAMIC;
		return take_field(at, template, piece) && skip(at, ")") &&
		       piece->place.field->flags & TEP_FIELD_IS_DYNAMIC &&
		       piece->place.field->size == sizeof(uint32_t);
	}
	piece->kind = ARRAY;
	return skip(at, "REC->") && take_field(at, template, piece) &&
	       (piece->place.field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) ==
		       TEP_FIELD_IS_ARRAY;
}

/* Takes what follows a '%' from @format, and its argument from @at. */
static bool take_conversion(const char **format, const char **at,
			    struct grtrace_dat_template *template, struct piece *piece)
{
	size_t longs;
	char letter;

	if (**format == '0' && isdigit((unsigned char)(*format)[1])) {
		piece->width = (*format)[1] - '0';
		*format += 2;
	}
	longs = strspn(*format, "l");
	letter = (*format)[longs];
	*format += longs + 1;
	piece->is_int = !longs;
	if (longs > 2 || !skip(at, ",") || (piece->width && letter != 'd' && letter != 'u'))
		return false;
	if (letter == 's')
		return !longs && take_text(at, template, piece);
	/* A letter after %p selects one of the kernel's own conversions. */
	if (letter == 'p' && !longs && !isalnum((unsigned char)**format)) {
		piece->kind = POINTER;
		piece->is_int = false;
	} else if (letter == 'd' || letter == 'i') {
		piece->kind = SIGNED;
	} else if (letter == 'u' || letter == 'x') {
		piece->kind = letter == 'u' ? UNSIGNED : HEX;
	}
	return piece->kind && take_number(at, template, piece);
}

static bool parse(struct grtrace_dat_template *template, const char *at)
{
	struct words format;

	if (!skip(&at, "\nprint fmt:") || !take_string(&at, &format))
		return false;
	while (template->nr_pieces < MAX_PIECES) {
		struct piece *piece = &template->pieces[template->nr_pieces++];

		piece->before = (struct words){ format.text, strcspn(format.text, "%\"") };
		format.text += piece->before.len;
		if (*format.text++ == '"')
			return !at[strspn(at, " \n")];
		if (!take_conversion(&format.text, &at, template, piece))
			break;
	}
	return false;
}

struct grtrace_dat_template *grtrace_dat_template_new(const struct grtrace_dat_format *format,
						      struct tep_handle *tep)
{
	struct grtrace_dat_template *template = calloc(1, sizeof(*template));

	if (!template)
		return NULL;
	/* libtraceevent has rules of its own for ftrace's events, and for a 32-bit kernel's longs. */
	if (!grtrace_dat_format_parse(&template->event, format, tep) &&
	    !(template->event.flags & TEP_EVENT_FL_FAILED) &&
	    strcmp(format->system, "ftrace") != 0 && tep_get_long_size(tep) == sizeof(uint64_t) &&
	    parse(template, strstr(format->text, "\nprint fmt:") ?: ""))
		return template;
	grtrace_dat_template_free(template);
	return NULL;
}

/* Its text is NULL if the field's value is not a usual one. */
static struct words text_of(const struct piece *piece, const struct tep_record *record)
{
	const char *data = record->data;
	size_t offset = piece->place.offset, size = piece->place.field->size, len;
	uint64_t value;

	if (piece->kind == ARRAY)
		return (struct words){ data + offset, strnlen(data + offset, size) };
	value = grtrace_place_number(&piece->place, data);
	if (piece->kind == SYMBOL) {
		for (const struct symbol *symbol = piece->symbols; symbol < piece->symbols_end;
		     symbol++) {
			if (symbol->value == value)
				return symbol->name;
		}
		return (struct words){ 0 };
	}
	offset = value & 0xffff;
	size = value >> 16;
	if (offset + size > (size_t)record->size)
		return (struct words){ 0 };
	len = strnlen(data + offset, size);
	return (struct words){ len < size ? data + offset : NULL, len };
}

static char *put_number(char *to, const struct piece *piece, uint64_t value)
{
	if (piece->is_int)
		value = piece->kind == SIGNED ? (uint64_t)(int32_t)value : (uint32_t)value;
	if (piece->kind == POINTER)
		return value ? grtrace_digits_hex(mempcpy(to, "0x", 2), value) :
			       mempcpy(to, "(nil)", 5);
	if (piece->kind == HEX)
		return grtrace_digits_hex(to, value);
	if (piece->kind == UNSIGNED || (int64_t)value >= 0)
		return grtrace_digits_padded(to, value, piece->width);
	*to = '-';
	return grtrace_digits_padded(to + 1, -value, piece->width - 1);
}

int grtrace_dat_template_print(const struct grtrace_dat_template *template,
			       const struct tep_record *record, char *buf, size_t size)
{
	const struct piece *piece = template->pieces, *end = piece + template->nr_pieces;
	char *to = buf;

	if (record->size < template->min_size)
		return -1;
	for (; piece < end; piece++) {
		struct words words = piece->kind >= ARRAY ?
					     text_of(piece, record) :
					     (struct words){ "", GRTRACE_DIGITS_MAX };

		if (!words.text || (to - buf) + piece->before.len + words.len >= size)
			return -1;
		to = mempcpy(to, piece->before.text, piece->before.len);
		if (piece->kind >= ARRAY)
			to = mempcpy(to, words.text, words.len);
		else if (piece->kind)
			to = put_number(to, piece,
					grtrace_place_number(&piece->place, record->data));
	}
	*to = '\0';
	return (int)(to - buf);
}

void grtrace_dat_template_free(struct grtrace_dat_template *template)
{
	if (template)
		grtrace_dat_format_free(&template->event);
	free(template);
}
