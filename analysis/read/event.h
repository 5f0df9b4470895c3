/* SPDX-License-Identifier: GPL-2.0 */
/* What every reader yields, whatever the format. */
#ifndef GRTRACE_READ_EVENT_H
#define GRTRACE_READ_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grtrace_kfd.h"
#include "grtrace_tsg.h"

enum grtrace_event_type {
	GRTRACE_EVENT_SUBMIT,
	GRTRACE_EVENT_COMMIT,
	GRTRACE_EVENT_START,
	GRTRACE_EVENT_END,
	GRTRACE_EVENT_COMPLETE,
	GRTRACE_EVENT_WAIT_ENTER,
	GRTRACE_EVENT_WAIT_EXIT,
	GRTRACE_EVENT_CTX_SWITCH,
	GRTRACE_EVENT_IRQ,
	GRTRACE_EVENT_ERROR,
	GRTRACE_EVENT_WINDOW,
	GRTRACE_EVENT_THINNING, /* see settings */
	GRTRACE_EVENT_TSG, /* any of NVIDIA's; see tsg */
	GRTRACE_EVENT_KFD, /* any of KFD's; see kfd */
	/* The rest are not events of ours. */
	GRTRACE_EVENT_MARK, /* one of our markers; see mark */
	GRTRACE_EVENT_LOST, /* the buffer dropped lost_events, which may be unknown */
	GRTRACE_EVENT_DAMAGED, /* one of ours that cannot be decoded */
	GRTRACE_EVENT_OTHER, /* the kernel's own GPU events among them; see stock */
	GRTRACE_EVENT_FINDINGS, /* the last word of analysis/model/stock/stock.h; see findings */
};

#define GRTRACE_NR_JOB_EVENTS GRTRACE_EVENT_TSG
#define GRTRACE_THINNING_TEXT_MAX 256
#define GRTRACE_MARKER_TEXT_MAX 4096

enum grtrace_field {
	GRTRACE_FIELD_CTX,
	GRTRACE_FIELD_SEQNO,
	GRTRACE_FIELD_TIME,
	GRTRACE_FIELD_LATENCY,
	GRTRACE_FIELD_T_SCHED,
	GRTRACE_FIELD_T_QUEUE,
	GRTRACE_FIELD_T_EXEC,
	GRTRACE_FIELD_T_GPU_WAIT,
	GRTRACE_FIELD_T_COMPLETE,
	GRTRACE_FIELD_PID,
	/* As the process sees it itself, in a container. */
	GRTRACE_FIELD_NS_PID,
	GRTRACE_FIELD_STATUS,
	GRTRACE_FIELD_RING_ID,
	GRTRACE_FIELD_ENGINE,
	GRTRACE_FIELD_START_KIND,
	GRTRACE_FIELD_KIND,
	GRTRACE_FIELD_WAITER,
	GRTRACE_FIELD_FENCE_CTX,
	GRTRACE_FIELD_FENCE_SEQNO,
	GRTRACE_FIELD_SIGNALED,
	GRTRACE_FIELD_WRITTEN,
	GRTRACE_FIELD_FILTERED,
	GRTRACE_FIELD_SAMPLED_OUT,
	GRTRACE_FIELD_RATE_LIMITED,
	GRTRACE_FIELD_HIDDEN,
	/* Why t_exec is only a bound: 0 or 1, or GRTRACE_UNKNOWN if the input does not tell. */
	GRTRACE_FIELD_SHARED,
	GRTRACE_FIELD_BATCHED,
	GRTRACE_FIELD_WITH_RUN_JOB,
	/* Likewise: its start is the end of the job ahead. */
	GRTRACE_FIELD_BEHIND,
	GRTRACE_NR_FIELDS,
};

struct grtrace_names {
	char device[GRTRACE_DEVICE_LEN];
	char ring[GRTRACE_RING_LEN];
	char comm[GRTRACE_COMM_LEN];
};

/* What 'trace-cmd record' saves beside the records. */
struct grtrace_file_notes {
	/* The file has the formats of the enabled events alone. If not, the rest is 0. */
	bool lists_events;
	/* A bit for each of our event types up to COMPLETE. */
	unsigned int enabled_steps;
	/* Ours, or a stock event that tells that a job is over. */
	bool completions_enabled;
	/* When the buffers were last read, just after tracing stopped, on the trace's clock; or 0. */
	int64_t read_stamp_ns;
};

/* A call of a kernel function, from the function_graph tracer. */
struct grtrace_call {
	const char *function;
	/* The traced call that it was made in, or "". */
	const char *caller;
	/* How long before its event's stamp it began. */
	int64_t age_ns;
	/* As the kernel measured it, or GRTRACE_UNKNOWN. */
	int64_t duration_ns;
	bool returned;
};

struct grtrace_event {
	enum grtrace_event_type type;
	/* The record's own time, on the trace's clock. */
	int64_t stamp_ns;
	/* That clock is known to count something else. */
	bool in_ticks;
	/* The text has no time column, so the stamp only keeps the records in order. */
	bool untimed;
	/* The buffer that it is from, or that lost events; it may be unknown. */
	int cpu;
	/* Only the fields of the type's schema are set. */
	int64_t field[GRTRACE_NR_FIELDS];
	struct grtrace_names names;
	int64_t lost_events;
	/* A loss is the file's and not the buffer's; another event has no format in the file. */
	bool damaged;
	/* It stands for a text's last line, which may be cut short and is left out. */
	bool unended;
	/* It was made from the kernel's own events; analysis/model/stock/stock.h says what it
	 * lacks. */
	bool from_stock;
	/* With from_stock: its job's bits of enum grtrace_stock_flag. */
	uint8_t stock_flags;
	/* Its time is not known to be on CLOCK_MONOTONIC. */
	bool on_unknown_clock;

	/* What the rest point to lasts as long as the call. */

	/* The text after the prefix. */
	const char *mark;
	const char *settings;
	enum grtrace_kfd_event kfd_event;
	const struct grtrace_kfd_record *kfd;
	enum grtrace_tsg_event tsg_event;
	const struct grtrace_tsg_record *tsg;
	/* It is from a mark, and tells what was there when the capture began. */
	bool existing;
	const struct grtrace_stock_record *stock;
	const struct grtrace_stock_findings *findings;
	/* An OTHER has at most one of these. The text is what a program wrote to trace_marker. */
	const struct grtrace_sched_record *sched;
	const struct grtrace_display_record *display;
	const char *marker;
	/* In an OTHER that is no record, after a trace.dat's last. */
	const struct grtrace_file_notes *notes;

	/* Its event's name, "function" for the function tracer's, or NULL if it is no record. */
	const char *name;
	/* The thread that was running; it may be unknown. */
	int64_t tid;
	/* That thread's process. Only some text has it; otherwise it is GRTRACE_UNKNOWN. */
	int64_t tgid;
	/* Returns that thread's name, or "" if it is unknown. Set for every record. */
	const char *(*thread_name)(const struct grtrace_event *event);
	/* Writes the record's own text, which is slow. */
	void (*print)(const struct grtrace_event *event, char *buf, size_t size);
	const void *origin;
	/* Its record comes when the call has returned; see calls.h. */
	const struct grtrace_call *call;
	/* For the entry of a function, from either function tracer. The caller may be empty. */
	const char *function;
	const char *caller;
};

/* The stamp at which a record is shown. For a call, that is its beginning. */
static inline int64_t grtrace_event_start_ns(const struct grtrace_event *event)
{
	return event->stamp_ns - (event->call ? event->call->age_ns : 0);
}

/* Whether it is one of ours that is written right at the time that it carries. */
static inline bool grtrace_event_is_timely(const struct grtrace_event *event)
{
	return event->type <= GRTRACE_EVENT_KFD && event->type != GRTRACE_EVENT_START &&
	       event->type != GRTRACE_EVENT_CTX_SWITCH;
}

/* Called for each event in time order. A negative errno stops the reader, which returns it. */
typedef int (*grtrace_event_fn)(void *data, const struct grtrace_event *event);

#endif
