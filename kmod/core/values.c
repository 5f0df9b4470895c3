// SPDX-License-Identifier: GPL-2.0
/* Settings as text, both ways, from the table in grtrace_settings.h. */
#include <linux/kstrtox.h>
#include <linux/string.h>
#include <linux/threads.h>

#include "settings.h"

enum type { TYPE_WORD, TYPE_NUMBER, TYPE_MASK, TYPE_LIST };

struct setting {
	const char *key;
	const char *alias;
	const char *initial;
	size_t offset;
	bool thins;
	enum type type;
	enum grtrace_list_kind kind;
	u64 min, max;
	const char *const *names;
	size_t nr_names;
};

/* clang-format off */
#define NAMES(LIST)		((const char *const[]){ LIST(GRTRACE_AS_NAME) })
#define ONE_MORE(...)		+ 1
#define NAMED(LIST)		.names = NAMES(LIST), .nr_names = 0 LIST(ONE_MORE)
#define IS_WORD(LIST)		.type = TYPE_WORD, NAMED(LIST), .max = -1 LIST(ONE_MORE)
#define IS_NUMBER(low, high)	.type = TYPE_NUMBER, .min = (low), .max = (high)
#define IS_MASK(LIST)		.type = TYPE_MASK, NAMED(LIST), .max = GRTRACE_MASK_ALL
#define IS_IDS(high)		.type = TYPE_LIST, .kind = GRTRACE_LIST_IDS, .max = (high)
#define IS_PIDS			.type = TYPE_LIST, .kind = GRTRACE_LIST_PIDS, .max = PID_MAX_LIMIT
#define IS_RINGS		.type = TYPE_LIST, .kind = GRTRACE_LIST_RINGS, .max = U16_MAX
#define ROLE_PLAIN		false
#define ROLE_THINS		true

#define AS_ROW(name, other_name, what, text, role, help)				\
	{ .key = #name, .alias = other_name, .initial = text, .thins = ROLE_##role,	\
	  .offset = offsetof(struct grtrace_settings, name), IS_##what },
/* clang-format on */

static const struct setting table[] = { GRTRACE_SETTINGS(AS_ROW) };

#define for_each_setting(setting) \
	for ((setting) = table; (setting) < table + ARRAY_SIZE(table); (setting)++)

const char *grtrace_setting_key(unsigned int index)
{
	return table[index].key;
}

static int parse_number(const struct setting *setting, const char *text, u64 *value)
{
	/* Never octal: 010 is ten. */
	unsigned int base = setting->type == TYPE_MASK && !strncasecmp(text, "0x", 2) ? 16 : 10;

	if (kstrtou64(text, base, value) || *value < setting->min || *value > setting->max)
		return -EINVAL;
	return 0;
}

static int parse_word(const struct setting *setting, const char *text, u64 *value)
{
	int found = match_string(setting->names, setting->nr_names, text);

	if (found < 0)
		return parse_number(setting, text, value);
	*value = found;
	return 0;
}

static int parse_mask(const struct setting *setting, char *text, u64 *value)
{
	if (!strcmp(text, "all")) {
		*value = GRTRACE_MASK_ALL;
		return 0;
	}
	if (!parse_number(setting, text, value))
		return 0;
	for (*value = 0; text;) {
		int bit =
			match_string(setting->names, setting->nr_names, strim(strsep(&text, ",")));

		if (bit < 0)
			return -EINVAL;
		*value |= BIT(bit);
	}
	return 0;
}

static int parse(struct grtrace_settings *settings, const struct setting *setting, char *text)
{
	void *value = (char *)settings + setting->offset;

	switch (setting->type) {
	case TYPE_WORD:
		return parse_word(setting, text, value);
	case TYPE_NUMBER:
		return parse_number(setting, text, value);
	case TYPE_MASK:
		return parse_mask(setting, text, value);
	default:
		return grtrace_list_parse(value, setting->kind, setting->max, text);
	}
}

static const struct setting *find(const char *key)
{
	const struct setting *setting;

	for_each_setting(setting) {
		if (!strcmp(key, setting->key) || (setting->alias && !strcmp(key, setting->alias)))
			return setting;
	}
	return NULL;
}

/*
 * What is read back has both names of a setting. Whoever edits one of them and writes it all again
 * must not have the edit undone by the other, so all values for one setting must be the same.
 */
static int parse_config(struct grtrace_settings *settings, char *text)
{
	char *values[ARRAY_SIZE(table)] = {};
	size_t i;

	while (text) {
		char *value = strsep(&text, " \t\r\n;");
		const struct setting *setting;

		if (!*value)
			continue;
		setting = find(strsep(&value, "="));
		if (!setting || !value)
			return -EINVAL;
		i = setting - table;
		if (values[i] && strcmp(values[i], value))
			return -EINVAL;
		values[i] = value;
	}
	for (i = 0; i < ARRAY_SIZE(table); i++) {
		if (values[i] && parse(settings, &table[i], values[i]))
			return -EINVAL;
	}
	return 0;
}

/* Cuts up @text. After a failure @settings is fit for nothing. */
int grtrace_values_parse(struct grtrace_settings *settings, unsigned int index, char *text)
{
	if (index == GRTRACE_SETTING_ALL)
		return parse_config(settings, text);
	return parse(settings, &table[index], strim(text));
}

void grtrace_values_reset(struct grtrace_settings *settings)
{
	const struct setting *setting;
	char text[16];

	for_each_setting(setting) {
		strscpy(text, setting->initial, sizeof(text));
		WARN_ON(parse(settings, setting, text));
	}
}

static void show(const struct grtrace_settings *settings, const struct setting *setting,
		 struct seq_buf *out)
{
	const void *value = (const char *)settings + setting->offset;
	const u64 *number = value;

	if (setting->type == TYPE_LIST)
		grtrace_list_show(value, out);
	else if (setting->type == TYPE_WORD)
		seq_buf_printf(out, "%s", setting->names[*number]);
	else if (setting->type == TYPE_NUMBER)
		seq_buf_printf(out, "%llu", *number);
	else if (*number == GRTRACE_MASK_ALL)
		seq_buf_printf(out, "all");
	else
		seq_buf_printf(out, "0x%llx", *number);
}

static void show_line(const struct grtrace_settings *settings, const struct setting *setting,
		      const char *key, struct seq_buf *out)
{
	if (key)
		seq_buf_printf(out, "%s=", key);
	show(settings, setting, out);
	seq_buf_printf(out, "\n");
}

/* Fills at most GRTRACE_CONFIG_LEN bytes. Returns the length, or -EINVAL if that is too few. */
int grtrace_values_show(const struct grtrace_settings *settings, unsigned int index, char *buf)
{
	const struct setting *setting;
	struct seq_buf out;

	seq_buf_init(&out, (void *)buf, GRTRACE_CONFIG_LEN);
	if (index != GRTRACE_SETTING_ALL) {
		show_line(settings, &table[index], NULL, &out);
	} else {
		for_each_setting(setting) {
			show_line(settings, setting, setting->key, &out);
			if (setting->alias)
				show_line(settings, setting, setting->alias, &out);
		}
	}
	return seq_buf_has_overflowed(&out) ? -EINVAL : (int)seq_buf_used(&out);
}

static bool is_initial(const struct grtrace_settings *settings, const struct setting *setting)
{
	struct seq_buf out;
	char text[16];

	seq_buf_init(&out, (void *)text, sizeof(text));
	show(settings, setting, &out);
	return !seq_buf_has_overflowed(&out) && !strcmp(text, setting->initial);
}

/* Sets settings->thinning. */
void grtrace_values_show_thinning(struct grtrace_settings *settings)
{
	const struct setting *setting;
	struct seq_buf out;

	seq_buf_init(&out, (void *)settings->thinning, GRTRACE_THINNING_LEN);
	settings->thinning[0] = '\0';
	if (!settings->thins)
		return;
	if (settings->level == GRTRACE_LEVEL_OFF)
		seq_buf_printf(&out, "level=off");
	/* Backwards, so that a long list cannot push the sampling and the limit off the end. */
	for (setting = table + ARRAY_SIZE(table); setting-- > table;) {
		if (!setting->thins || is_initial(settings, setting))
			continue;
		seq_buf_printf(&out, "%s%s=", seq_buf_used(&out) ? " " : "", setting->key);
		show(settings, setting, &out);
	}
	if (seq_buf_has_overflowed(&out))
		memcpy(settings->thinning + GRTRACE_THINNING_LEN - sizeof("..."), "...",
		       sizeof("..."));
}
