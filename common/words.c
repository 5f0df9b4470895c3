// SPDX-License-Identifier: GPL-2.0
#include "common/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t\n"

/* Returns the byte that @text begins by escaping, or 0. */
static int escaped_byte(const char *text)
{
	if (text[0] != '\\' || strspn(text + 1, "01234567") < 3 || text[1] > '3')
		return 0;
	return (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0');
}

static void unescape(char *text)
{
	const char *from = text;

	while (*from) {
		int byte = escaped_byte(from);

		*text++ = (char)(byte ? byte : *from);
		from += byte ? 4 : 1;
	}
	*text = '\0';
}

void grtrace_words_split(struct grtrace_words *words, char *text)
{
	char *word;

	words->count = 0;
	while (words->count < GRTRACE_WORDS_MAX && (word = strsep(&text, SEPARATORS))) {
		const char *key;

		if (!*word)
			continue;
		key = strsep(&word, "=");
		if (word)
			unescape(word);
		words->items[words->count++] = (struct grtrace_word){ key, word };
	}
}

const char *grtrace_words_text(const struct grtrace_words *words, const char *key)
{
	for (size_t i = 0; i < words->count; i++) {
		if (!strcmp(words->items[i].key, key))
			return words->items[i].value;
	}
	return NULL;
}

int64_t grtrace_words_number(const struct grtrace_words *words, const char *key)
{
	const char *text = grtrace_words_text(words, key);
	long long number;
	char *end;

	if (!text)
		return -1;
	errno = 0;
	number = strtoll(text, &end, 10);
	return errno || end == text || *end ? -1 : number;
}
