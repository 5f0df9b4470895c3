/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the CTF export share. */
#ifndef GRTRACE_OUTPUT_CTF_PARTS_H
#define GRTRACE_OUTPUT_CTF_PARTS_H

#include "analysis/output/ctf/output.h"

/* Says why the writer failed, if @err is set, and returns it. */
int grtrace_ctf_check(const struct grtrace_ctf_output *output, int err);
/* All three take a part that was never begun. */
int grtrace_ctf_spans_close(struct grtrace_ctf_output *output, int err);
void grtrace_ctf_compass_free(struct grtrace_ctf_output *output);
/* It adds to the metadata, which has to be there. */
int grtrace_ctf_declared_close(struct grtrace_ctf_output *output, int err);

/* The first streams are those of enum grtrace_row_source. The rest have AMD's context. */
enum {
	GRTRACE_CTF_HIP_STREAM = GRTRACE_NR_SOURCES,
	GRTRACE_CTF_HSA_STREAM,
	GRTRACE_CTF_OPS_STREAM,
	/* For HIP's calls that have no correlation id. Its context ends before that. */
	GRTRACE_CTF_BARE_STREAM,
	GRTRACE_CTF_NR_STREAMS,
};

enum grtrace_ctf_number { GRTRACE_CTF_SIGNED, GRTRACE_CTF_UNSIGNED, GRTRACE_CTF_HEX };

/* What Trace Compass looks for in every event of AMD's. */
struct grtrace_ctf_context {
	uint32_t thread_id;
	uint32_t queue_id;
	uint32_t agent_id;
	uint64_t correlation_id;
} __attribute__((packed));

/*
 * An event whose name and fields are known only now, which barectf cannot provide for. Begin it,
 * add its fields, and end it; it is declared in the metadata, and sorted into its stream. Only the
 * end tells of a failure. @context is for AMD's streams, and else NULL.
 */
void grtrace_ctf_begin(struct grtrace_ctf_output *output, int stream, const char *name,
		       const char *suffix, const struct grtrace_ctf_context *context);
void grtrace_ctf_number(struct grtrace_ctf_output *output, const char *name,
			enum grtrace_ctf_number how, int64_t value);
void grtrace_ctf_text(struct grtrace_ctf_output *output, const char *name, const char *text);
int grtrace_ctf_end(struct grtrace_ctf_output *output, int64_t time_ns);

#endif
