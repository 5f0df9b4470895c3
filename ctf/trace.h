/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's folder, for the tools. All results are 0 or a negative errno. */
#ifndef GRTRACE_CTF_TRACE_H
#define GRTRACE_CTF_TRACE_H

#include <stddef.h>

#include "ctf/stream.h"

#define GRTRACE_CTF_STRINGS "strings_association_stream"
#define GRTRACE_CTF_METRICS "metrics_stream"

/* ENVIRONMENT is added to the metadata's: lines such as "\tname = 1;\n", or "". */
int grtrace_ctf_metadata_write(const char *folder, const char *environment);

/* Creates the stream FOLDER/NAME; -EEXIST if it is there. The caller keeps FOLDER. */
int grtrace_ctf_stream_open(struct grtrace_ctf_stream **stream, const struct grtrace_ctf_type *type,
			    const char *folder, const char *name);

/* The same for PREFIX_N, with the first N that is free. */
int grtrace_ctf_stream_open_next(struct grtrace_ctf_stream **stream,
				 const struct grtrace_ctf_type *type, const char *folder,
				 const char *prefix);

/* Flushes and frees it. It fails if any event was dropped. NULL is accepted. */
int grtrace_ctf_stream_close(struct grtrace_ctf_stream *stream);

/* Replaces the metrics stream. */
int grtrace_ctf_metrics_write(const char *folder, uint64_t time_ns, const char *const *names,
			      size_t count);

#endif
