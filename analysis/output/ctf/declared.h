/* SPDX-License-Identifier: GPL-2.0 */
/* Events whose names and fields are known only at run time, which barectf cannot provide for. */
#ifndef GRTRACE_OUTPUT_CTF_DECLARED_H
#define GRTRACE_OUTPUT_CTF_DECLARED_H

#include "analysis/model/rows.h"
#include "analysis/model/table.h"
#include "analysis/output/ctf/target.h"

/* The first streams are those of enum grtrace_row_source. The rest have a context. */
enum {
	GRTRACE_CTF_HIP_STREAM = GRTRACE_NR_SOURCES,
	GRTRACE_CTF_HSA_STREAM,
	GRTRACE_CTF_OPS_STREAM,
	/* For HIP's calls that have no correlation id. Its context ends before that. */
	GRTRACE_CTF_BARE_STREAM,
	GRTRACE_CTF_NR_STREAMS,
};

/* What Trace Compass looks for in every event of those streams. */
struct grtrace_ctf_context {
	uint32_t thread_id;
	uint32_t queue_id;
	uint32_t agent_id;
	uint64_t correlation_id;
} __attribute__((packed));

/* Returns NULL, having said why, if it fails. */
struct grtrace_ctf_declared *grtrace_ctf_declared_open(struct grtrace_ctf_target *target);

/*
 * Begin an event, add its fields, and end it. Events may come in any order; each is declared in the
 * metadata, and sorted into its stream. Its name is @name and @suffix together. @context is NULL
 * for a stream that has none.
 */
void grtrace_ctf_begin(struct grtrace_ctf_declared *declared, int stream, const char *name,
		       const char *suffix, const struct grtrace_ctf_context *context);
void grtrace_ctf_number(struct grtrace_ctf_declared *declared, const char *name, int64_t value);
void grtrace_ctf_text(struct grtrace_ctf_declared *declared, const char *name, const char *text);
/* A grtrace_arg_fn. A cell that is no text, count or address is written as a signed number. */
void grtrace_ctf_field(void *declared, const struct grtrace_arg *field);
int grtrace_ctf_end(struct grtrace_ctf_declared *declared, int64_t time_ns);

/*
 * Unless @err is set, writes the events and adds to the metadata, which has to be there. Frees
 * @declared, which may be NULL, and returns the first failure.
 */
int grtrace_ctf_declared_close(struct grtrace_ctf_declared *declared, int err);

#endif
