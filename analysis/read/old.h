/* SPDX-License-Identifier: GPL-2.0 */
/* The entry points that cli/input still calls. They go when it does. */
#ifndef GRTRACE_READ_OLD_H
#define GRTRACE_READ_OLD_H

#include "analysis/read/ctf.h"
#include "analysis/read/files.h"

struct grtrace_log_info {
	int64_t records, other_lines, into_nuls;
	bool cut, foreign_clock;
};
struct grtrace_log_list {
	char **paths;
	size_t nr_paths;
};
struct grtrace_ioctls_info {
	int64_t dropped, damaged, first_damaged;
	bool cut;
};
struct grtrace_old_rocprof_info {
	bool known, empty, unreadable, maybe_cut;
	const char *lacks;
	int64_t damaged, first_damaged, bad_values, rounded_ns;
	char why[256], first_bad_value[256];
};
#define grtrace_rocprof_info grtrace_old_rocprof_info

int grtrace_old_read(const char *path, grtrace_event_fn fn, void *data);
int grtrace_read_amd_log(const char *path, struct grtrace_log_info *info, grtrace_log_fn fn,
			 void *data);
int grtrace_log_list_find(struct grtrace_log_list *list, const char *folder);
void grtrace_log_list_free(struct grtrace_log_list *list);
int grtrace_read_ioctls(const char *path, struct grtrace_ioctls_info *info, grtrace_ioctl_fn fn,
			void *data);
int grtrace_read_rocprof(const char *path, bool optional, struct grtrace_rocprof_info *info,
			 grtrace_span_fn fn, void *data);
int grtrace_rocprof_find(const char *folder, int (*fn)(void *data, const char *path), void *data);
size_t grtrace_rocprof_stem(const char *path, int64_t *pid);
bool grtrace_ctf_is_readable(void);
int grtrace_read_ctf(const char *folder, struct grtrace_ctf_info *info, grtrace_span_fn fn,
		     void *data);
bool grtrace_folder_has(const char *folder, const char *name, char *path);

#endif
