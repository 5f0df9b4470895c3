// SPDX-License-Identifier: GPL-2.0
/* Finds rocprof's files, reads their lines, and picks the reader for each. */
#include <errno.h>
#include <fts.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analysis/read/read.h"
#include "analysis/read/rocprof/parts.h"
#include "analysis/read/scan.h"
#include "analysis/read/schema.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/private.h"

/* HOST/PID_kernel_trace.csv is under pmc_1/, which may be under a folder for each run. */
#define DEPTH_MAX 5
/* A file that was only found in a folder has to show its kind this soon. */
#define OPENING_LINES 1000

bool grtrace_rocprof_next_line(struct grtrace_rocprof_reader *reader, bool append)
{
	struct grtrace_lines *lines = &reader->lines;
	char *before = append ? strdup(reader->line) : NULL, *joined = NULL;
	bool more = grtrace_lines_next(lines);

	if (append && (!before || asprintf(&joined, more ? "%s\n%s" : "%s%s", before,
					   more ? lines->text : "") < 0)) {
		grtrace_bytes_fail(&lines->bytes, ENOMEM, "does not fit in memory");
		joined = NULL;
		more = false;
	}
	free(before);
	free(reader->joined);
	reader->joined = joined;
	reader->line = joined ? joined : more ? lines->text : "";
	reader->len = joined ? strlen(joined) : more ? lines->len : 0;
	if (!append)
		reader->number = lines->number;
	return more;
}

bool grtrace_rocprof_damaged(struct grtrace_rocprof_reader *reader, const char *fmt, ...)
{
	struct grtrace_rocprof_info *info = reader->info;
	va_list args;

	if (info->damaged++)
		return false;
	info->first_damaged = reader->number;
	va_start(args, fmt);
	vsnprintf(info->why, sizeof(info->why), fmt, args);
	va_end(args);
	return false;
}

static const char *fault_of(const struct grtrace_rocm_span *span)
{
	int64_t begin_ns = span->field[GRTRACE_SPAN_BEGIN], end_ns = span->field[GRTRACE_SPAN_END];

	for (int i = 0; i < GRTRACE_NR_SPAN_TIMES; i++) {
		if (span->field[i] > GRTRACE_TIME_MAX)
			return "has a time that is too large for the boot clock";
	}
	if (span->field[GRTRACE_SPAN_PID] > INT32_MAX || span->field[GRTRACE_SPAN_TID] > INT32_MAX)
		return "has a process or thread id that is too large";
	if (!*span->name && span->kind != GRTRACE_SPAN_MARKER)
		return "has no name";
	if (begin_ns < 0 && end_ns < 0 && span->kind == GRTRACE_SPAN_KERNEL)
		return NULL;
	if (begin_ns < 0 || end_ns < 0)
		return "lacks a time";
	return end_ns < begin_ns ? "ends before it begins" : NULL;
}

int grtrace_rocprof_emit(struct grtrace_rocprof_reader *reader, struct grtrace_rocm_span *span)
{
	const char *fault;

	/* That is what the profiler writes for a time that it did not get. */
	for (int i = 0; i < GRTRACE_NR_SPAN_TIMES; i++) {
		if (!span->field[i])
			span->field[i] = GRTRACE_UNKNOWN;
	}
	fault = fault_of(span);
	if (fault)
		return grtrace_rocprof_damaged(reader, "%s", fault);
	grtrace_span_total_sizes(span);
	reader->info->records++;
	return reader->fn(reader->data, span);
}

static int read_file(struct grtrace_rocprof_reader *reader, bool optional)
{
	struct grtrace_rocprof_info *info = reader->info;
	struct grtrace_lines *lines = &reader->lines;
	const char *name = lines->bytes.name;
	int found = 0, err;

	while (!found && (!optional || lines->number < OPENING_LINES) &&
	       grtrace_rocprof_next_line(reader, false)) {
		found = grtrace_rocprof_read_text(reader);
		found = found ? found : grtrace_rocprof_read_csv(reader);
	}
	if (optional && !found && lines->bytes.err) {
		info->unreadable = true;
		snprintf(info->why, sizeof(info->why), "%s", lines->bytes.why);
		lines->bytes.err = 0;
	}
	err = grtrace_lines_close(lines, found < 0 ? found : 0);
	if (err)
		return err;
	if (info->damaged && !info->records && !optional)
		return grtrace_fail(EINVAL, "no record of %s can be read: line %lld %s", name,
				    (long long)info->first_damaged, info->why);
	info->known = found;
	info->empty = lines->is_empty;
	if (found || optional || info->empty)
		return 0;
	if (info->lacks)
		return grtrace_fail(
			EINVAL, "%s has no calls, kernels, copies or counters: its header lacks %s",
			name, info->lacks);
	return grtrace_fail(
		EINVAL,
		"%s has no calls, kernels, copies or counters; --rocprof takes the *_trace.csv and *_counter_collection.csv of 'rocprofv3 --output-format csv', with their header rows, or the results.csv, results.txt and *_trace.txt of rocprof",
		name);
}

int grtrace_read_rocprof(const char *path, bool optional, struct grtrace_rocprof_info *info,
			 grtrace_span_fn fn, void *data)
{
	struct grtrace_rocprof_reader *reader = calloc(1, sizeof(*reader));
	int err;

	*info = (struct grtrace_rocprof_info){ 0 };
	if (!reader)
		return grtrace_fail_memory();
	reader->info = info;
	reader->fn = fn;
	reader->data = data;
	err = grtrace_lines_open(&reader->lines, path, "");
	err = err ? err : read_file(reader, optional);
	free(reader->joined);
	free(reader);
	return err;
}

static bool ends(const char *name, const char *end)
{
	size_t len = grtrace_unpacked_len(name);

	return len >= strlen(end) && !strncasecmp(name + len - strlen(end), end, strlen(end));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

int grtrace_rocprof_find(const char *folder, int (*fn)(void *data, const char *path), void *data)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, by_name);
	FTSENT *entry;
	int err = 0;

	if (!walk)
		return grtrace_fail(errno, "cannot read %s: %s", folder, strerror(errno));
	while (!err && (entry = fts_read(walk))) {
		bool hidden = entry->fts_level && entry->fts_name[0] == '.';

		if (entry->fts_info == FTS_D && (hidden || entry->fts_level >= DEPTH_MAX))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			err = grtrace_private_fail_read(entry->fts_errno, entry->fts_path);
		else if (entry->fts_info == FTS_F && !hidden &&
			 !grtrace_is_packed_twin(entry->fts_path) &&
			 (ends(entry->fts_name, ".csv") || ends(entry->fts_name, ".txt")))
			err = fn(data, entry->fts_path);
	}
	fts_close(walk);
	return err;
}

size_t grtrace_rocprof_stem(const char *path, int64_t *pid)
{
	static const char *const kinds[] = { "kernel_trace",
					     "counter_collection",
					     "memory_copy_trace",
					     "hip_",
					     "hsa_",
					     "marker_",
					     "rccl_",
					     "kfd_",
					     "hcc_ops",
					     "async_copy",
					     "results" };
	const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *end = NULL;

	/* The first part is the user's, and may have such a word too. */
	for (const char *at = base; *at; at++) {
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (grtrace_starts(at, kinds[i]))
				end = at;
		}
	}
	if (!end || scan_word(scan_decimal(base, pid), "_") != end)
		*pid = GRTRACE_UNKNOWN;
	return (end ? end : base) - path;
}
