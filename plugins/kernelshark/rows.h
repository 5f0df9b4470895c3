/* SPDX-License-Identifier: GPL-2.0 */
/* Tracks as KernelShark draws them: rows of layers, on the trace's own clock. */
#ifndef GRTRACE_SHARK_ROWS_H
#define GRTRACE_SHARK_ROWS_H

#include "analysis/model/tracks.h"
#include "common/interval.h"
#include "plugins/kernelshark/layer.h"

/* KernelShark has rows for tasks, so ours are tasks with pids that the kernel never gives. */
#define GRTRACE_FIRST_ROW_PID (4194304 + 1)
/* Each owner on a row waits at a level of its own, while the levels last. */
#define GRTRACE_WAIT_LEVELS 4

enum grtrace_layer_kind {
	GRTRACE_LAYER_ACTIVE,
	GRTRACE_LAYER_UNSURE,
	GRTRACE_LAYER_EVICTED,
	/* The instants of failures. */
	GRTRACE_LAYER_FAILED,
	/* Instants that have their names beside them, and those that are lines across all rows. */
	GRTRACE_LAYER_LABELS,
	GRTRACE_LAYER_LINES,
	/* These two have a layer for each level. */
	GRTRACE_LAYER_WAITING,
	GRTRACE_LAYER_QUEUED = GRTRACE_LAYER_WAITING + GRTRACE_WAIT_LEVELS,
	GRTRACE_NR_LAYERS = GRTRACE_LAYER_QUEUED + GRTRACE_WAIT_LEVELS,
};

/* Here and below, texts are printable ASCII, which is all that KernelShark can draw. */
struct grtrace_row_owner {
	char label[40];
	uint32_t rgb;
};

/* What a span shows. Several spans may share a note. */
struct grtrace_span_note {
	struct grtrace_record_key record;
	/* As in struct grtrace_caption. */
	char caption[];
};

struct grtrace_shark_row {
	char name[64];
	char detail[64];
	/* Why an empty stretch of this row proves nothing. It may be empty. */
	char caveat[64];
	struct grtrace_layer layers[GRTRACE_NR_LAYERS];
	/* The busiest first. */
	struct grtrace_row_owner *owners;
	size_t nr_owners;
	/* Its place in the order of arrival, and its track's order. */
	uint32_t number;
	uint64_t order;
	/* As in its track. */
	bool is_context;
};

/* A line that we add to KernelShark's table. Each size_t is a place among the rows' notes. */
struct grtrace_shark_line {
	int64_t time_ns;
	size_t note;
	/* These two are plain texts. */
	size_t name;
	size_t task;
	int32_t pid;
	/* An index of the rows' events, and the number of its row. */
	uint32_t event;
	uint32_t row;
};

/* It needs nothing of the session that it was made from. */
struct grtrace_shark_rows {
	struct grtrace_shark_row *rows;
	size_t nr_rows;
	/* KernelShark opens no trace.dat beside them, so every slice has a line. */
	bool alone;
	/* In time order. */
	struct grtrace_shark_line *lines;
	size_t nr_lines;
	/* Where the name of each kind of line is among the notes. */
	size_t *events;
	size_t nr_events;
	char *notes;
	size_t notes_size;
	/* The rows' clock less CLOCK_MONOTONIC. That is the trace's clock, if there is a trace. */
	int64_t clock_offset_ns;
	/* With no trace: the time that is shown as 0. */
	int64_t origin_ns;
	/* From the first record of the trace or the profiles to the last. */
	struct grtrace_interval recorded;
	/* Outside this, a buffer had not begun or lost events. Either end may be at its limit. */
	struct grtrace_interval loss_free;
	/* What --from and --to select, likewise. */
	struct grtrace_interval selected;
	/* If the rows were loaded from a file, all that they point to is in this mapping. */
	void *mapping;
	size_t mapping_size;
};

static inline const struct grtrace_span_note *grtrace_span_note(
	const struct grtrace_shark_rows *rows, const struct grtrace_layer_span *span)
{
	return (const struct grtrace_span_note *)(rows->notes + span->note);
}

/*
 * 'grtrace view' hands its rows to the plugin in a file, so that the trace is not read again. This
 * variable names the file.
 */
#define GRTRACE_ROWS_VARIABLE "GRTRACE_VIEW_ROWS"

/* @trace is the path by which KernelShark will open the trace, or empty. */
int grtrace_shark_rows_save(const struct grtrace_shark_rows *rows, const char *path,
			    const char *trace);
/* Returns -ESRCH, without a message, if @trace is not NULL and the rows are of another. */
int grtrace_shark_rows_load(struct grtrace_shark_rows *rows, const char *path, const char *trace);
/* It takes rows that are all zeros, or that could be made or loaded only in part. */
void grtrace_shark_rows_free(struct grtrace_shark_rows *rows);

#endif
