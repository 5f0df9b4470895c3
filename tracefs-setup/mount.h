/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_SETUP_MOUNT_H
#define GRTRACE_SETUP_MOUNT_H

#include <stdbool.h>
#include <stddef.h>

/* Looks for a mounted tracefs, and changes nothing. */
bool grtrace_mount_find(char *path, size_t size);
/*
 * Points libtracefs at tracefs, and checks that we may use it. If it is not mounted, this makes a
 * mount that no one else can see and that goes with the process. Call it before any libtracefs
 * function, which would otherwise mount it for good.
 */
int grtrace_mount_use(void);
/* Looks for a mounted debugfs that has @entry at its top, and changes nothing. */
bool grtrace_mount_find_debugfs(const char *entry, char *path, size_t size);
/* Finds debugfs in its usual place, or else mounts it where only this process sees it. */
bool grtrace_mount_debugfs(char *path, size_t size);

#endif
