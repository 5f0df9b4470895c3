// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kfd/stuck.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/names.h"

#define LOOKS 25
#define PAUSE_US 20000

static bool is_blocked(const char *stat_path)
{
	char text[512];
	const char *name_end;

	grtrace_file_read(AT_FDCWD, stat_path, text, sizeof(text));
	name_end = strrchr(text, ')');
	return name_end && grtrace_starts(name_end, ") D");
}

bool grtrace_threads_stuck(const char *folder)
{
	glob_t processes = { 0 }, threads = { 0 };
	char pattern[PATH_MAX];
	bool stuck = true;

	snprintf(pattern, sizeof(pattern), "%s/[0-9]*", folder);
	glob(pattern, 0, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		snprintf(pattern, sizeof(pattern), "/proc%s/task/*/stat",
			 strrchr(processes.gl_pathv[i], '/'));
		glob(pattern, GLOB_NOSORT | (i ? GLOB_APPEND : 0), NULL, &threads);
	}
	for (int look = 0; stuck && look < LOOKS; look++) {
		if (look)
			usleep(PAUSE_US);
		stuck = false;
		for (size_t i = 0; i < threads.gl_pathc; i++) {
			char *path = threads.gl_pathv[i];

			/* One that has been seen to move is struck off. */
			if (*path && !is_blocked(path))
				*path = '\0';
			stuck |= !!*path;
		}
	}
	globfree(&threads);
	globfree(&processes);
	return stuck;
}
