/* SPDX-License-Identifier: GPL-2.0 */
/* Logs on disk, for the tests of the ROCm log's reader and model. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/read/files.h"
#include "tests/unit/unit.h"

#define SAMPLES "../shared/data/rocm-logs"

static char folder[] = P_tmpdir "/grtrace-XXXXXX";

static inline int make_folder(void **state)
{
	return mkdtemp(folder) ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	return remove(path);
}

static inline int remove_folder(void **state)
{
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* The path lasts until the next call. */
static inline const char *in_folder(const char *name)
{
	static char path[256];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

static inline const char *write_bytes(const char *name, const char *bytes, size_t len)
{
	const char *path = in_folder(name);
	FILE *out = fopen(path, "we");

	assert_non_null(out);
	assert_int_equal(fwrite(bytes, 1, len, out), len);
	assert_int_equal(fclose(out), 0);
	return path;
}

static inline const char *write_log(const char *name, const char *text)
{
	return write_bytes(name, text, strlen(text));
}

static inline void need_samples(void)
{
	if (!access(SAMPLES, R_OK))
		return;
	printf("# other people's logs are not part of the project, and %s is absent\n", SAMPLES);
	skip();
}

/* Reads each log that @path stands for. @clock gets that of the last one. */
static inline int read_logs(const char *path, const struct grtrace_sink *sink,
			    enum grtrace_clock *clock)
{
	struct grtrace_files files = { 0 };
	int err = grtrace_files_add(&files, path, "ROCm log", sink);

	for (size_t i = 0; !err && i < files.count; i++) {
		err = grtrace_file_parse(files.files[i], sink);
		*clock = files.files[i]->clock;
	}
	grtrace_files_free(&files);
	return err;
}
