// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/own_marks.h"

#include <stdio.h>
#include <string.h>

static void find_key(const struct grtrace_event *event, char key[GRTRACE_MARK_KEY_MAX])
{
	const char *word = event->existing ? NULL : strstr(event->mark, GRTRACE_MARK_KEY);
	const char *value = word ? word + strlen(GRTRACE_MARK_KEY) : "";

	snprintf(key, GRTRACE_MARK_KEY_MAX, "%.*s", (int)strcspn(value, " \n"), value);
}

static bool is_own(struct grtrace_own_marks *marks, const struct grtrace_event *event)
{
	char key[GRTRACE_MARK_KEY_MAX];

	find_key(event, key);
	if (!marks->has_begun)
		strcpy(marks->key, key);
	marks->has_begun = true;
	if (!strcmp(key, marks->key))
		marks->tid = event->tid;
	return !*marks->key || event->tid == marks->tid;
}

int grtrace_own_marks_add(void *data, const struct grtrace_event *event)
{
	struct grtrace_own_marks *marks = data;

	if ((event->type == GRTRACE_EVENT_MARK || event->existing) && !is_own(marks, event)) {
		struct grtrace_event foreign = *event;

		foreign.type = GRTRACE_EVENT_OTHER;
		foreign.name = "print";
		foreign.existing = false;
		return marks->fn(marks->data, &foreign);
	}
	return marks->fn(marks->data, event);
}
