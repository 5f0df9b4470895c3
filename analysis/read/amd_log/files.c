// SPDX-License-Identifier: GPL-2.0
/* The names of log files: which there are in a folder, and what pid a name gives. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/read/amd_log/parts.h"
#include "analysis/read/read.h"
#include "analysis/read/scan.h"
#include "common/array.h"
#include "common/log.h"
#include "common/names.h"
#include "common/private.h"
#include "grtrace_abi.h"

#define STEM "amd_log"
/* Smaller numbers are more often those of runs, ranks and devices. */
#define LIKELY_PID_MIN 300

/* A year, or YYMMDD. */
static bool is_date(int64_t number)
{
	int64_t year = number / 10000, month = number / 100 % 100, day = number % 100;

	if (number >= 2019 && number <= 2049)
		return true;
	return year >= 19 && year <= 49 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

int64_t grtrace_log_pid_of_path(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *mark = strrchr(name, '_'), *end;
	int64_t pid = 0;

	if (!mark || mark == name || mark[1] < '1' || mark[1] > '9')
		return GRTRACE_UNKNOWN;
	end = scan_decimal(mark + 1, &pid);
	if (end != path + grtrace_unpacked_len(path) || pid > GRTRACE_LOG_PID_MAX)
		return GRTRACE_UNKNOWN;
	/* The name that our own captures ask for. */
	if (scan_word(name, STEM) == mark)
		return pid;
	if (scan_is_digit(mark[-1]) || pid < LIKELY_PID_MIN || is_date(pid))
		return GRTRACE_UNKNOWN;
	return pid;
}

static int is_log(const struct dirent *entry)
{
	return grtrace_starts(entry->d_name, STEM);
}

static int add_path(struct grtrace_log_list *list, const char *folder, const char *name)
{
	char *path, **paths;
	struct stat st;

	if (asprintf(&path, "%s/%s", folder, name) < 0)
		return grtrace_fail_memory();
	/* A pipe would block. What cannot be examined stays, so that the reader says why. */
	if ((!stat(path, &st) && !S_ISREG(st.st_mode)) || grtrace_is_packed_twin(path)) {
		free(path);
		return 0;
	}
	paths = grtrace_array_add(list->paths, list->nr_paths);
	if (!paths) {
		free(path);
		return grtrace_fail_memory();
	}
	*paths = path;
	return 0;
}

static int add_folder(struct grtrace_log_list *list, const char *folder, bool optional)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_log, versionsort), err = 0;

	if (count < 0 && optional && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (count < 0)
		return grtrace_private_fail_read(errno, folder);
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_path(list, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

int grtrace_log_list_find(struct grtrace_log_list *list, const char *folder)
{
	char *inside;
	int err;

	*list = (struct grtrace_log_list){};
	if (asprintf(&inside, "%s/rocm", folder) < 0)
		return grtrace_fail_memory();
	err = add_folder(list, folder, false);
	if (!err)
		err = add_folder(list, inside, true);
	free(inside);
	if (err)
		grtrace_log_list_free(list);
	return err;
}

void grtrace_log_list_free(struct grtrace_log_list *list)
{
	for (size_t i = 0; i < list->nr_paths; i++)
		free(list->paths[i]);
	free(list->paths);
	*list = (struct grtrace_log_list){};
}
