// SPDX-License-Identifier: GPL-2.0
/* Lists of things to keep or to leave out, such as "0,1", "!2" and "sdma*". */
#include <linux/ctype.h>
#include <linux/kstrtox.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "settings.h"

/* Only what can be read back: none of the marks that divide a list or a config. */
static int parse_name(struct grtrace_list_entry *entry, const char *text)
{
	const char *c;

	for (c = text; *c; c++) {
		if (!isascii(*c) || !isgraph(*c) || strchr("!;=", *c) || (*c == '*' && c[1]))
			return -EINVAL;
	}
	return strscpy(entry->name, text, sizeof(entry->name)) > 0 ? 0 : -EINVAL;
}

static int parse_entry(struct grtrace_list_entry *entry, enum grtrace_list_kind kind, u64 max,
		       const char *text)
{
	entry->excludes = *text == '!';
	text += entry->excludes;
	if (kind == GRTRACE_LIST_PIDS && !strcmp(text, "self")) {
		entry->id = current->tgid;
		return 0;
	}
	if (kind == GRTRACE_LIST_RINGS && text[strspn(text, "+-0123456789")])
		return strcmp(text, "any") ? parse_name(entry, text) : -EINVAL;
	if (kstrtou64(text, 10, &entry->id) || entry->id > max)
		return -EINVAL;
	return kind == GRTRACE_LIST_PIDS && !entry->id ? -EINVAL : 0;
}

int grtrace_list_parse(struct grtrace_list *list, enum grtrace_list_kind kind, u64 max, char *text)
{
	memset(list, 0, sizeof(*list));
	if (!*text || !strcmp(text, "any") || (kind == GRTRACE_LIST_PIDS && !strcmp(text, "0")))
		return 0;
	while (text) {
		struct grtrace_list_entry *entry = list->entries + list->count;

		if (list->count == GRTRACE_LIST_MAX ||
		    parse_entry(entry, kind, max, strim(strsep(&text, ","))))
			return -EINVAL;
		list->selects |= !entry->excludes;
		list->count++;
	}
	return 0;
}

void grtrace_list_show(const struct grtrace_list *list, struct seq_buf *out)
{
	unsigned int i;

	if (!list->count)
		seq_buf_printf(out, "any");
	for (i = 0; i < list->count; i++) {
		const struct grtrace_list_entry *entry = &list->entries[i];

		seq_buf_printf(out, "%s%s", i ? "," : "", entry->excludes ? "!" : "");
		if (entry->name[0])
			seq_buf_printf(out, "%s", entry->name);
		else
			seq_buf_printf(out, "%llu", entry->id);
	}
}

static bool name_matches(const char *pattern, const char *name)
{
	for (; *pattern != '*'; pattern++, name++) {
		if (*pattern != *name)
			return false;
		if (!*pattern)
			break;
	}
	return true;
}

/* Returns an entry that matches, or NULL. An exclusion wins, so that "sdma*,!sdma1" works. */
const struct grtrace_list_entry *grtrace_list_find(const struct grtrace_list *list, u64 id,
						   const char *name)
{
	const struct grtrace_list_entry *entry, *found = NULL;

	for (entry = list->entries; entry < list->entries + list->count; entry++) {
		if (entry->name[0] ? !name_matches(entry->name, name) : entry->id != id)
			continue;
		if (entry->excludes)
			return entry;
		found = entry;
	}
	return found;
}
