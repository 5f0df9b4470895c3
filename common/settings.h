/* SPDX-License-Identifier: GPL-2.0 */
/* The table of kmod/include/grtrace_settings.h, for user space. */
#ifndef GRTRACE_COMMON_SETTINGS_H
#define GRTRACE_COMMON_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grtrace_settings.h"

/* Room for the longest value. */
#define GRTRACE_VALUE_MAX (GRTRACE_LIST_MAX * (GRTRACE_RING_LEN + 2))

#define GRTRACE_AS_KEY(key, ...) GRTRACE_KEY_##key,
enum grtrace_key { GRTRACE_SETTINGS(GRTRACE_AS_KEY) GRTRACE_NR_KEYS };

struct grtrace_setting {
	const char *key;
	/* NULL if it has none. */
	const char *alias;
	enum {
		GRTRACE_TYPE_WORD,
		GRTRACE_TYPE_NUMBER,
		GRTRACE_TYPE_MASK,
		GRTRACE_TYPE_IDS,
		GRTRACE_TYPE_PIDS,
		GRTRACE_TYPE_RINGS,
	} type;
	bool thins;
	/* Of a word's values or a mask's bits; ended by NULL. */
	const char *const *names;
	uint64_t min;
	uint64_t max;
	const char *initial;
	const char *help;
};

extern const struct grtrace_setting grtrace_settings[GRTRACE_NR_KEYS];

/* These take the first @len bytes of @name, in which '-' may stand for '_'. */

/* By its key or its alias; or -1. */
int grtrace_setting_find(const char *name, size_t len);
/* The key or alias that was probably meant, or NULL. */
const char *grtrace_setting_suggest(const char *name, size_t len);

/*
 * The core has the last word on a value, but says only EINVAL. These let a command name the bad one
 * before it changes anything, and tell whether a write would change anything.
 */
bool grtrace_setting_accepts(enum grtrace_key key, const char *value);
bool grtrace_setting_same(enum grtrace_key key, const char *a, const char *b);
/* What it accepts, as a phrase. Returns @buf. */
char *grtrace_setting_describe(enum grtrace_key key, char *buf, size_t size);
/* The value of a word, a number or a mask. False if it is bad. */
bool grtrace_setting_number(enum grtrace_key key, const char *value, uint64_t *number);
/* Whether a list has this very entry. */
bool grtrace_setting_lists(const char *value, const char *entry);

static inline bool grtrace_setting_is_default(enum grtrace_key key, const char *value)
{
	return grtrace_setting_same(key, value, grtrace_settings[key].initial);
}

#endif
