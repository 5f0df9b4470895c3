/* SPDX-License-Identifier: GPL-2.0 */
/* A session's inputs. Reading one through here adds --clock-offset and notes the time it covers. */
#ifndef GRTRACE_SESSION_INPUTS_H
#define GRTRACE_SESSION_INPUTS_H

#include "analysis/model/clock_map.h"
#include "analysis/model/ioctls.h"
#include "analysis/model/rows.h"
#include "analysis/model/source.h"
#include "analysis/read/files.h"
#include "analysis/session/warnings.h"

struct grtrace_input {
	/* NULL for the live buffer. */
	struct grtrace_file *file;
	const char *name;
	enum grtrace_content content;
	/* Of the records that have been read, with the offsets added; empty before that. */
	struct grtrace_interval times;
	/* Only for spans: a bit for each enum grtrace_row_source that they have. */
	unsigned int sources;
	/* It has been read to its end, so its reader's warnings are collected. */
	bool was_read;
	/* An earlier input that begins with the same records, and the time up to which it has them.
	 */
	const struct grtrace_input *copy_of;
	int64_t repeated_until_ns;
	/* Only for a trace: what it says of itself, and its clock less CLOCK_MONOTONIC. */
	struct grtrace_source source;
	int64_t clock_offset_ns;
	/* Its stamps have to be moved onto CLOCK_MONOTONIC. */
	bool on_other_clock;
	/* Only made for the models that keep stamped records. */
	struct grtrace_clock_map clock_map;
};

/* All zeros is a valid start. */
struct grtrace_inputs {
	/* The client may set these four. This is read if no input is named. */
	int (*read_live_buffer)(bool keep, grtrace_event_fn fn, void *data);
	/* From --clock-offset. */
	int64_t offsets_ns[GRTRACE_NR_SOURCES];
	bool has_offset[GRTRACE_NR_SOURCES];
	/* CLOCK_BOOTTIME less CLOCK_MONOTONIC. An input sets it if the client has not. */
	struct grtrace_clock_lead {
		bool known;
		/* Two inputs disagree about it. */
		bool disputed;
		int64_t ns;
	} boot_offset;
	/* The same for CLOCK_REALTIME. */
	struct grtrace_clock_lead wall_offset;

	/* Valid after grtrace_inputs_open(). */
	struct grtrace_input *list;
	size_t count;
	struct grtrace_files files;
	struct grtrace_warnings warnings;
	/* The live buffer will be read again, and must then give the same events. */
	bool keeps_live_buffer;

	struct grtrace_named_input {
		const char *path;
		const char *format_name;
	} * named;
	size_t nr_named;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @input is declared here. */
#define grtrace_inputs_for_each(input, inputs, wanted)                             \
	for (struct grtrace_input *input = (inputs)->list;                         \
	     (inputs)->count && input < (inputs)->list + (inputs)->count; input++) \
		if (input->content == (wanted))
/* NOLINTEND(bugprone-macro-parentheses) */

/* @call is the one that @record ends, or NULL. */
typedef int (*grtrace_call_fn)(void *data, const struct grtrace_ioctl_record *record,
			       const struct grtrace_ioctl *call);

/* The arguments are as for grtrace_files_add(), and must outlast @inputs. Nothing is opened yet. */
int grtrace_inputs_name(struct grtrace_inputs *inputs, const char *path, const char *format_name);
/* Finds and recognises the files. Loading does so if the client has not. */
int grtrace_inputs_open(struct grtrace_inputs *inputs);
/* Call it before the logs or ioctls are read. What a file repeats of another is then left out. */
int grtrace_inputs_find_copies(struct grtrace_inputs *inputs, enum grtrace_content content);
size_t grtrace_inputs_count(const struct grtrace_inputs *inputs, enum grtrace_content content);
/* From the first record to the last, over all inputs of that content that have been read. */
struct grtrace_interval grtrace_inputs_times(const struct grtrace_inputs *inputs,
					     enum grtrace_content content);
/* The earliest time in any input that has been read, or INT64_MAX. */
int64_t grtrace_inputs_first_ns(const struct grtrace_inputs *inputs);

/* A trace's events are as its reader gives them: their clock is known only at the end. */
int grtrace_inputs_read_trace(struct grtrace_inputs *inputs, struct grtrace_input *input,
			      grtrace_event_fn fn, void *data);
/* These three give times on CLOCK_MONOTONIC. @fn may be NULL, to find only the input's times. */
int grtrace_inputs_read_log(struct grtrace_inputs *inputs, struct grtrace_input *input,
			    grtrace_log_fn fn, void *data);
int grtrace_inputs_read_spans(struct grtrace_inputs *inputs, struct grtrace_input *input,
			      grtrace_span_fn fn, grtrace_profile_note_fn note_fn, void *data);
int grtrace_inputs_read_ioctls(struct grtrace_inputs *inputs, struct grtrace_input *input,
			       grtrace_call_fn fn, void *data);

/* Takes an input's word for the offset, unless one is known already. */
void grtrace_clock_lead_note(struct grtrace_clock_lead *lead, int64_t offset_ns);
void grtrace_inputs_free(struct grtrace_inputs *inputs);

#endif
