// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/layouts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "tracefs-setup/kernel/btf.h"
#include "tracefs-setup/kernel/driver_btf.h"

#define PARAMETER "/sys/module/grtrace/parameters/layouts"
#define TEXT_MAX 4096
#define MAX_QUERIES 32

/* A line of the parameter. It points into the text. */
struct layout {
	const char *driver;
	bool is_set;
	const char *load;
	struct grtrace_btf_query queries[MAX_QUERIES];
	size_t nr_queries;
};

/* Takes the next line off @text. */
static bool next_layout(char **text, struct layout *layout)
{
	char *line = strsep(text, "\n"), *word;
	const char *state;

	layout->driver = strsep(&line, " ");
	state = strsep(&line, " ");
	layout->load = strsep(&line, " ");
	if (!layout->load)
		return false;
	layout->is_set = !strcmp(state, "set");
	layout->nr_queries = 0;
	while (layout->nr_queries < MAX_QUERIES && (word = strsep(&line, " "))) {
		const char *path = strsep(&word, ":");

		if (word)
			layout->queries[layout->nr_queries++] =
				(struct grtrace_btf_query){ path, (int)strtol(word, NULL, 10), -1 };
	}
	return true;
}

/* If the driver has been reloaded since the line was read, the core refuses the answer. */
static int answer(struct layout *layout, const char *btf)
{
	char text[TEXT_MAX];
	int err = grtrace_btf_find(btf, layout->queries, layout->nr_queries);
	size_t used = snprintf(text, sizeof(text), "%s", layout->load);

	if (err)
		return err;
	for (size_t i = 0; i < layout->nr_queries && used < sizeof(text); i++) {
		if (layout->queries[i].found >= 0)
			used += snprintf(text + used, sizeof(text) - used, " %s=%d",
					 layout->queries[i].path, layout->queries[i].found);
	}
	err = grtrace_file_write(AT_FDCWD, PARAMETER, text);
	if (err)
		return grtrace_fail(-err, "cannot give grtrace its offsets into %s: %s; %s",
				    layout->driver, strerror(-err),
				    err == -ESTALE ? "the driver was reloaded, so try again" :
				    err == -ERANGE ? "the BTF is damaged" :
						     "this needs root, and /sys writable");
	return 0;
}

int grtrace_layouts_supply(void)
{
	char text[TEXT_MAX], *rest = text;
	struct grtrace_driver_btf btf, reported = { 0 };
	struct layout layout;
	int failure = 0;

	grtrace_file_read(AT_FDCWD, PARAMETER, text, sizeof(text));
	while (next_layout(&rest, &layout)) {
		int err = 0;

		if (layout.is_set)
			continue;
		if (grtrace_driver_btf_get(layout.driver, &btf)) {
			err = answer(&layout, btf.path);
		} else if (*btf.cause && strcmp(btf.cause, reported.cause) != 0) {
			grtrace_warn("the structures of AMD's DKMS driver are not known: %s; %s",
				     btf.cause, btf.remedy);
			reported = btf;
			err = -ENODATA;
		}
		failure = failure ? failure : err;
	}
	return failure;
}

static bool find_layout(const char *driver, char text[TEXT_MAX], struct layout *layout)
{
	grtrace_file_read(AT_FDCWD, PARAMETER, text, TEXT_MAX);
	while (next_layout(&text, layout)) {
		if (!strcmp(layout->driver, driver))
			return true;
	}
	return false;
}

int grtrace_layout_supply_from(const char *driver, const char *btf)
{
	struct layout layout;
	char text[TEXT_MAX];

	return find_layout(driver, text, &layout) ? answer(&layout, btf) : 0;
}

bool grtrace_layout_lacking(const char *driver)
{
	struct layout layout;
	char text[TEXT_MAX];

	return find_layout(driver, text, &layout) && !layout.is_set;
}
