// SPDX-License-Identifier: GPL-2.0
#include "common/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/names.h"

#define PID_LIMIT 4194304
#define KEY_MAX 32

#define NAMES(list) .names = ((const char *const[]){ list(GRTRACE_AS_NAME) NULL })
#define TYPE_WORD(list) .type = GRTRACE_TYPE_WORD, NAMES(list)
#define TYPE_NUMBER(least, most) .type = GRTRACE_TYPE_NUMBER, .min = (least), .max = (most)
#define TYPE_MASK(list) .type = GRTRACE_TYPE_MASK, NAMES(list), .max = UINT32_MAX
#define TYPE_IDS(most) .type = GRTRACE_TYPE_IDS, .max = (most)
#define TYPE_PIDS .type = GRTRACE_TYPE_PIDS, .max = PID_LIMIT
#define TYPE_RINGS .type = GRTRACE_TYPE_RINGS, .max = UINT16_MAX
#define ROLE_PLAIN false
#define ROLE_THINS true
#define AS_SETTING(key_, alias_, type_, initial_, role_, help_) \
	{ .key = #key_,                                         \
	  .alias = (alias_),                                    \
	  TYPE_##type_,                                         \
	  .initial = (initial_),                                \
	  .thins = ROLE_##role_,                                \
	  .help = (help_) },

const struct grtrace_setting grtrace_settings[] = { GRTRACE_SETTINGS(AS_SETTING) };

/* How many letters must be added, dropped or changed to make @key of @name. */
static size_t distance(const char *name, size_t len, const char *key)
{
	size_t key_len = MIN(strlen(key), KEY_MAX), row[KEY_MAX + 1];

	for (size_t j = 0; j <= key_len; j++)
		row[j] = j;
	for (size_t i = 0; i < len; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= key_len; j++) {
			size_t changed =
				diagonal + ((name[i] == '-' ? '_' : name[i]) != key[j - 1]);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[key_len];
}

int grtrace_setting_find(const char *name, size_t len)
{
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		const struct grtrace_setting *setting = &grtrace_settings[key];

		if ((strlen(setting->key) == len && !distance(name, len, setting->key)) ||
		    (setting->alias && strlen(setting->alias) == len &&
		     !distance(name, len, setting->alias)))
			return key;
	}
	return -1;
}

const char *grtrace_setting_suggest(const char *name, size_t len)
{
	size_t least = len / 3 + 1;
	const char *best = NULL, *whole = NULL;
	char part[KEY_MAX];

	snprintf(part, sizeof(part), "%.*s", (int)MIN(len, KEY_MAX), name);
	for (char *dash = part; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (int i = 0; i < 2 * GRTRACE_NR_KEYS; i++) {
		const char *key = i % 2 ? grtrace_settings[i / 2].alias :
					  grtrace_settings[i / 2].key;

		if (key && distance(name, len, key) < least) {
			least = distance(name, len, key);
			best = key;
		}
		if (key && !whole && len >= 3 && strstr(key, part))
			whole = key;
	}
	return best ? best : whole;
}

static bool parse_number(const char *text, int base, uint64_t max, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno && *number <= max;
}

static bool parse_mask(const struct grtrace_setting *setting, char *text, uint64_t *mask)
{
	if (isdigit((unsigned char)*text))
		return parse_number(text, tolower((unsigned char)text[1]) == 'x' ? 16 : 10,
				    setting->max, mask);
	*mask = setting->max;
	if (!strcmp(text, "all"))
		return true;
	for (*mask = 0; text;) {
		int bit = grtrace_value_of(setting->names, strsep(&text, ","));

		if (bit < 0)
			return false;
		*mask |= UINT64_C(1) << bit;
	}
	return true;
}

bool grtrace_setting_number(enum grtrace_key key, const char *value, uint64_t *number)
{
	const struct grtrace_setting *setting = &grtrace_settings[key];
	char copy[GRTRACE_VALUE_MAX];
	uint64_t count = 0;

	if (setting->type == GRTRACE_TYPE_NUMBER)
		return parse_number(value, 10, setting->max, number) && *number >= setting->min;
	if (setting->type == GRTRACE_TYPE_MASK)
		return snprintf(copy, sizeof(copy), "%s", value) < (int)sizeof(copy) &&
		       parse_mask(setting, copy, number);
	if (setting->type != GRTRACE_TYPE_WORD)
		return false;
	for (; setting->names[count]; count++) {
		*number = count;
		if (!strcmp(value, setting->names[count]))
			return true;
	}
	return parse_number(value, 10, count - 1, number);
}

static bool is_list(enum grtrace_key key)
{
	return grtrace_settings[key].type >= GRTRACE_TYPE_IDS;
}

static bool is_no_list(enum grtrace_key key, const char *value)
{
	return !*value || !strcmp(value, "any") ||
	       (grtrace_settings[key].type == GRTRACE_TYPE_PIDS && !strcmp(value, "0"));
}

static bool is_entry(const struct grtrace_setting *setting, const char *entry)
{
	uint64_t id;

	if (setting->type == GRTRACE_TYPE_PIDS && !strcmp(entry, "self"))
		return true;
	if (setting->type != GRTRACE_TYPE_RINGS || !entry[strspn(entry, "+-0123456789")])
		return parse_number(entry, 10, setting->max, &id) &&
		       (id || setting->type != GRTRACE_TYPE_PIDS);
	for (const char *at = entry; *at; at++) {
		if (*at <= ' ' || *at > '~' || strchr("!;=", *at) || (*at == '*' && at[1]))
			return false;
	}
	return strlen(entry) < GRTRACE_RING_LEN && strcmp(entry, "any") != 0;
}

bool grtrace_setting_accepts(enum grtrace_key key, const char *value)
{
	char copy[GRTRACE_VALUE_MAX], *rest = copy;
	uint64_t number;

	if (!is_list(key))
		return grtrace_setting_number(key, value, &number);
	if (is_no_list(key, value))
		return true;
	if (snprintf(copy, sizeof(copy), "%s", value) >= (int)sizeof(copy))
		return false;
	for (int count = 0; rest; count++) {
		const char *entry = strsep(&rest, ",");

		if (count == GRTRACE_LIST_MAX ||
		    !is_entry(&grtrace_settings[key], entry + (*entry == '!')))
			return false;
	}
	return true;
}

static bool has_entry(const char *list, const char *entry, size_t len)
{
	for (size_t have; *list; list += have + !!list[have]) {
		have = strcspn(list, ",");
		if (have == len && !memcmp(list, entry, len))
			return true;
	}
	return false;
}

bool grtrace_setting_lists(const char *value, const char *entry)
{
	return has_entry(value, entry, strlen(entry));
}

static bool is_within(const char *part, const char *list)
{
	for (size_t len; *part; part += len + !!part[len]) {
		len = strcspn(part, ",");
		if (!has_entry(list, part, len))
			return false;
	}
	return true;
}

bool grtrace_setting_same(enum grtrace_key key, const char *a, const char *b)
{
	uint64_t x, y;

	if (!is_list(key))
		return grtrace_setting_number(key, a, &x) && grtrace_setting_number(key, b, &y) ?
			       x == y :
			       !strcmp(a, b);
	if (is_no_list(key, a) || is_no_list(key, b))
		return is_no_list(key, a) && is_no_list(key, b);
	return is_within(a, b) && is_within(b, a);
}

static void add_names(char *buf, size_t size, const char *const *names, const char *last)
{
	for (size_t i = 0; names[i]; i++) {
		size_t used = strlen(buf);

		snprintf(buf + used, size - used, "%s%s",
			 !i	      ? "" :
			 names[i + 1] ? ", " :
					last,
			 names[i]);
	}
}

char *grtrace_setting_describe(enum grtrace_key key, char *buf, size_t size)
{
	const struct grtrace_setting *setting = &grtrace_settings[key];

	switch (setting->type) {
	case GRTRACE_TYPE_WORD:
		buf[0] = '\0';
		add_names(buf, size, setting->names, " or ");
		break;
	case GRTRACE_TYPE_NUMBER:
		snprintf(buf, size,
			 setting->max == 1 ? "%" PRIu64 " or %" PRIu64 :
					     "a whole number from %" PRIu64 " to %" PRIu64,
			 setting->min, setting->max);
		break;
	case GRTRACE_TYPE_MASK:
		snprintf(buf, size, "all, a number, or with commas any of ");
		add_names(buf, size, setting->names, " and ");
		break;
	default:
		snprintf(buf, size,
			 "any, or up to %d %s to %" PRIu64 " with commas, each perhaps after a '!'",
			 GRTRACE_LIST_MAX,
			 setting->type == GRTRACE_TYPE_RINGS ? "ring names or ids" :
			 setting->type == GRTRACE_TYPE_PIDS  ? "pids" :
							       "numbers",
			 setting->max);
	}
	return buf;
}
