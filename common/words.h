/* SPDX-License-Identifier: GPL-2.0 */
/* The key=value words of the core's control files. */
#ifndef GRTRACE_COMMON_WORDS_H
#define GRTRACE_COMMON_WORDS_H

#include <stddef.h>
#include <stdint.h>

#define GRTRACE_WORDS_MAX 64

struct grtrace_words {
	struct grtrace_word {
		const char *key;
		/* NULL if the word has no '='. */
		const char *value;
	} items[GRTRACE_WORDS_MAX];
	size_t count;
};

/*
 * Cuts @text at blanks and newlines, and undoes the octal escapes in the values. @words points
 * into @text. Words beyond the room for them are ignored.
 */
void grtrace_words_split(struct grtrace_words *words, char *text);
/* NULL if there is no such key. */
const char *grtrace_words_text(const struct grtrace_words *words, const char *key);
/* -1, which means unknown, if there is no such key or its value is not a decimal number. */
int64_t grtrace_words_number(const struct grtrace_words *words, const char *key);

#endif
