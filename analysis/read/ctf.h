/* SPDX-License-Identifier: GPL-2.0 */
/* The CTF traces of grtrace's own tracer. Times are on CLOCK_MONOTONIC. */
#ifndef GRTRACE_READ_CTF_H
#define GRTRACE_READ_CTF_H

#include "analysis/read/file.h"

/* Its name in a result folder. */
#define GRTRACE_CTF_FOLDER "CTF_trace"
/* Every packet begins with it. */
#define GRTRACE_CTF_MAGIC 0xc1fc1fc1
#define GRTRACE_NO_CTF_READER \
	"this grtrace was built without libbabeltrace2, and cannot read CTF; install libbabeltrace2-dev ('make deps-ctf' does), and build it again"

/* What one trace says of itself. */
struct grtrace_ctf_info {
	/* CLOCK_BOOTTIME less CLOCK_MONOTONIC, or INT64_MIN. */
	int64_t boot_offset_ns;
	/* Events that the tracer dropped. */
	int64_t discarded;
	/* Streams that are cut short or damaged, and the name of the first. */
	int64_t cut;
	char first_cut[256];
	/* Spans with no end, and ends with no beginning. */
	int64_t unended;
	int64_t unbegun;
	/* Events of other kinds, which an export has. */
	int64_t others;
};

/* In ctf/streams.c, or in ctf/absent.c if this was built without the library. */
int grtrace_ctf_read(const struct grtrace_file *file, const struct grtrace_sink *sink,
		     struct grtrace_ctf_info *info);

/* These need no library. The text of its metadata, to be freed; or NULL, with errno set. */
char *grtrace_ctf_metadata_read(const char *folder);
/* A number in its environment, or INT64_MIN. */
int64_t grtrace_ctf_metadata_number(const char *metadata, const char *name);
/* The offset that the tracer noted, or INT64_MIN. */
int64_t grtrace_ctf_metadata_boot_offset_ns(const char *metadata);
/* Whether the file at @path is empty, or begins as a stream does. */
bool grtrace_ctf_is_stream(const char *path);

#endif
