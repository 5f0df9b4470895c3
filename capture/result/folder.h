/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The result folder. Its user may change it during the run, so every change looks the path up again
 * by the rules of common/dest.h, and nothing is overwritten.
 */
#ifndef GRTRACE_CAPTURE_RESULT_FOLDER_H
#define GRTRACE_CAPTURE_RESULT_FOLDER_H

#include <stdint.h>

#include "common/dest.h"

struct grtrace_result_path {
	char text[PATH_MAX + NAME_MAX];
};

struct grtrace_result_folder {
	/* Begins with "/" or "./", so that no program takes it for an option. */
	char path[PATH_MAX + 2];
	struct grtrace_recipient recipient;
	/* This run made the folder, which then had the device and inode of ->st. */
	bool made;
	struct stat st;
};

/* Makes @path, or takes it if it is an empty folder. NULL stands for gpu-ftrace-DATE-TIME. */
int grtrace_result_folder_open(struct grtrace_result_folder *folder, const char *path,
			       struct grtrace_recipient recipient);
/* Gives the folder to its recipient, if this run made it. */
int grtrace_result_folder_give(const struct grtrace_result_folder *folder);
/* Removes the folder if this run made it and it is empty. */
void grtrace_result_folder_remove(const struct grtrace_result_folder *folder);
/* The path as the user gave it. */
const char *grtrace_result_folder_name(const struct grtrace_result_folder *folder);
/* Whether the folder holds nothing but @name, which may be NULL. */
bool grtrace_result_folder_has_only(const struct grtrace_result_folder *folder, const char *name);
int64_t grtrace_result_folder_free_bytes(const struct grtrace_result_folder *folder);

/*
 * For a process that reads what the folder holds. This makes the folder the current one. If the
 * recipient could have put links into it, files are then opened with the recipient's rights.
 */
int grtrace_result_folder_enter(const struct grtrace_result_folder *folder);
/* Opens files with this process's own rights again. */
void grtrace_result_folder_restore_rights(void);

/* These take a @name inside the folder. */

struct grtrace_result_path grtrace_result_path(const struct grtrace_result_folder *folder,
					       const char *name);
/* Makes a file for the recipient. Returns a descriptor, or says why it cannot. */
int grtrace_result_create(const struct grtrace_result_folder *folder, const char *name);
/* Makes a folder for the recipient. */
int grtrace_result_mkdir(const struct grtrace_result_folder *folder, const char *name);
/* Removes a file, or an empty folder if @flags is AT_REMOVEDIR. */
void grtrace_result_unlink(const struct grtrace_result_folder *folder, const char *name, int flags);
/* The size of a file, or of all the files in a folder; 0 if there is none. */
int64_t grtrace_result_bytes(const struct grtrace_result_folder *folder, const char *name);

#endif
