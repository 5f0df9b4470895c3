// SPDX-License-Identifier: GPL-2.0
/* The fields of a stock event, from its text. */
#include "analysis/read/stock/stock.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/read/scan.h"

/* Returns what follows @word, where that begins a word of @text and @then comes after it. */
static const char *after(const char *text, const char *word, const char *then)
{
	size_t len = strlen(word);

	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
		if ((at == text || scan_is_blank(at[-1]) || at[-1] == ',') &&
		    (!*then || at[len] == *then))
			return at + len + strlen(then);
	}
	return NULL;
}

static const char *locate(const char *text, const struct grtrace_stock_field *field)
{
	const char *at = field->label ? after(text, field->label, "") : NULL;

	if (!at)
		return after(text, field->name, "=");
	if (!field->second)
		return at;
	at += strspn(at, "0123456789");
	return *at == ':' ? at + 1 : NULL;
}

/* A name may hold blanks. It ends at a comma, or where the next field begins. */
static void copy_name(char *room, size_t size, const char *text)
{
	const char *end = text;

	for (; *end && !(end[0] == ',' && scan_is_blank(end[1])); end++) {
		if (scan_is_blank(*end) && end[1 + strcspn(end + 1, " \t=")] == '=')
			break;
	}
	size = MIN(scan_trimmed_len(text, end - text), size - 1);
	memcpy(room, text, size);
	room[size] = '\0';
}

static bool parse_field(struct grtrace_stock_record *record, int slot, const char *text)
{
	bool hex = slot < GRTRACE_SLOT_CTX || (text[0] == '0' && text[1] == 'x');

	if (slot < GRTRACE_NR_TEXT_SLOTS) {
		copy_name(record->room[slot], sizeof(record->room[0]), text);
		record->text[slot] = record->room[slot];
		return true;
	}
	/* The kernel prints a large seqno with %d, and so with a sign. */
	text = hex ? scan_hex(text, &record->value[slot]) :
		     scan_integer(scan_blanks(text), &record->value[slot]);
	return text && (!*text || scan_is_blank(*text) || *text == ',' || *text == ':');
}

void grtrace_stock_parse(struct grtrace_stock_record *record,
			 const struct grtrace_stock_schema *schema, const char *text)
{
	record->kind = schema->kind;
	record->schema = schema;
	record->slots = 0;
	for (const struct grtrace_stock_field *field = schema->fields; field && field->name;
	     field++) {
		const char *at = locate(text, field);

		if (at && parse_field(record, field->slot, at))
			record->slots |= 1U << field->slot;
		else if (!field->optional)
			record->kind = GRTRACE_STOCK_DAMAGED;
	}
}
