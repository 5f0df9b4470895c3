// SPDX-License-Identifier: GPL-2.0
#include "cli/options/settings.h"

#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

#define NAME_WIDTH 31
#define PHRASE_MAX 256

enum grtrace_key grtrace_settings_parse_key(const char *name, size_t len)
{
	int key = grtrace_setting_find(name, len);
	const char *near = grtrace_setting_suggest(name, len);

	if (key < 0)
		grtrace_usage_error("there is no setting '%.*s'%s%s", (int)len, name,
				    near ? "; the nearest is " : "", near ? near : "");
	return key;
}

void grtrace_settings_take(const char *values[GRTRACE_NR_KEYS], enum grtrace_key key,
			   const char *shown, const char *value)
{
	int len = (int)strcspn(shown, "=");
	char phrase[PHRASE_MAX];

	if (!grtrace_setting_accepts(key, value))
		grtrace_usage_error("'%.200s' is no value for %.*s, which takes %s", value, len,
				    shown, grtrace_setting_describe(key, phrase, sizeof(phrase)));
	if (values[key] && !grtrace_setting_same(key, values[key], value))
		grtrace_usage_error("%.*s is given twice, as '%.200s' and '%.200s'%s", len, shown,
				    values[key], value,
				    grtrace_settings[key].type >= GRTRACE_TYPE_MASK ?
					    "; join a list with commas" :
					    "");
	values[key] = value;
}

void grtrace_settings_refuse_self(const char *const values[GRTRACE_NR_KEYS])
{
	const char *pids = values[GRTRACE_KEY_filter_pid];

	if (pids && strstr(pids, "self"))
		grtrace_usage_error(
			"'self' would be this command, which ends at once; give a pid, such as $$ for the shell's");
}

bool grtrace_settings_option(const char *values[GRTRACE_NR_KEYS], int argc, char **argv)
{
	const char *word = optind < argc ? argv[optind] : "";
	size_t len = strcspn(word, "=");
	int key = strncmp(word, "--", 2) != 0 ? -1 : grtrace_setting_find(word + 2, len - 2);

	/* --level is the capture's own, and only ever raises the machine's. */
	if (key < 0 || key == GRTRACE_KEY_level)
		return false;
	if (!word[len] && ++optind == argc)
		grtrace_usage_error("%s needs a value", word);
	grtrace_settings_take(values, key, word, word[len] ? word + len + 1 : argv[optind]);
	optind++;
	return true;
}

static int put_name(const char *name, bool as_option)
{
	int width = printf(as_option ? "      --" : "  ");

	for (; *name; name++, width++)
		putchar(as_option && *name == '_' ? '-' : *name);
	return width;
}

static void put_setting(const struct grtrace_setting *setting, bool as_option)
{
	static const char *const forms[] = { "NAME", "N", "MASK", "LIST", "LIST", "LIST" };
	const char *form = forms[setting->type];
	int width = NAME_WIDTH + 4 * as_option, used = put_name(setting->key, as_option);
	char phrase[PHRASE_MAX];

	used += printf("%c%s", as_option ? ' ' : '=', form);
	printf("%*s%s (default %s)\n", width - used, "", setting->help, setting->initial);
	if (setting->names)
		printf("%*s%s\n", width, "",
		       grtrace_setting_describe(setting - grtrace_settings, phrase,
						sizeof(phrase)));
	if (!setting->alias)
		return;
	used = put_name(setting->alias, as_option);
	used += printf("%c%s", as_option ? ' ' : '=', form);
	printf("%*sthe same\n", width - used, "");
}

static void put_settings(bool as_options)
{
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (!as_options || key != GRTRACE_KEY_level)
			put_setting(&grtrace_settings[key], as_options);
	}
	puts("A LIST is such as 1,2 to keep only those, '!2' to keep all others, or any.");
}

void grtrace_settings_help_options(void)
{
	puts("\nSettings, which are the whole machine's until the capture ends:");
	put_settings(true);
}

void grtrace_settings_help_keys(void)
{
	puts("\nSettings:");
	put_settings(false);
}
