// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/records/spans.h"

#include <stdio.h>

#include "analysis/model/jobs/job.h"
#include "common/digits.h"
#include "common/macros.h"
#include "common/sentence.h"

/* A detail's counters stop short of its end, which leaves room for the span's name. */
#define NAME_ROOM (GRTRACE_SPAN_TEXT_MAX + 512)
#define INTEGER_MAX 1e19

const char *const grtrace_span_kind_names[] = {
	[GRTRACE_SPAN_HIP] = "hip_api",
	[GRTRACE_SPAN_HSA] = "hsa_api",
	[GRTRACE_SPAN_KFD] = "kfd_api",
	[GRTRACE_SPAN_MARKER] = "marker",
	[GRTRACE_SPAN_OTHER_API] = "other_api",
	[GRTRACE_SPAN_CUDA] = "cuda_api",
	[GRTRACE_SPAN_KERNEL] = "kernel",
	[GRTRACE_SPAN_COPY] = "copy",
	[GRTRACE_SPAN_FILL] = "operation",
	[GRTRACE_SPAN_OPERATION] = "operation",
	[GRTRACE_SPAN_EVENT_RECORD] = "event_record",
	[GRTRACE_SPAN_EVENT_WAIT] = "event_wait",
};

static const char *const field_names[GRTRACE_NR_SPAN_FIELDS] = {
	[GRTRACE_SPAN_DISPATCHED] = "dispatched_ns",
	[GRTRACE_SPAN_COMPLETED] = "completed_ns",
	[GRTRACE_SPAN_TID] = "tid",
	[GRTRACE_SPAN_CORRELATION] = "correlation",
	[GRTRACE_SPAN_DISPATCH] = "dispatch",
	[GRTRACE_SPAN_AGENT] = "agent",
	[GRTRACE_SPAN_QUEUE] = "queue",
	[GRTRACE_SPAN_STREAM] = "stream",
	[GRTRACE_SPAN_QUEUE_INDEX] = "queue_index",
	[GRTRACE_SPAN_FROM_AGENT] = "from_agent",
	[GRTRACE_SPAN_TO_AGENT] = "to_agent",
	[GRTRACE_SPAN_BYTES] = "bytes",
	[GRTRACE_SPAN_GRID] = "grid",
	[GRTRACE_SPAN_WORKGROUP] = "workgroup",
	[GRTRACE_SPAN_LDS] = "lds",
	[GRTRACE_SPAN_SCRATCH] = "scratch",
	[GRTRACE_SPAN_VGPR] = "vgpr",
	[GRTRACE_SPAN_ACCUM_VGPR] = "accum_vgpr",
	[GRTRACE_SPAN_SGPR] = "sgpr",
	[GRTRACE_SPAN_FBAR] = "fbar",
	[GRTRACE_SPAN_SIGNAL] = "signal",
	[GRTRACE_SPAN_OBJECT] = "object",
	[GRTRACE_SPAN_GRAPH] = "graph",
	[GRTRACE_SPAN_EVENT] = "event",
	[GRTRACE_SPAN_ON_STREAM] = "on_stream",
	[GRTRACE_SPAN_ON_CORRELATION] = "on_correlation",
	[GRTRACE_SPAN_EVICTED] = "evicted_ns",
};

const char *grtrace_span_name(const struct grtrace_span *span)
{
	return span->ring && (span->from_cuda || span->from_pytorch) ? span->job_name->text :
								       span->name;
}

struct grtrace_label grtrace_counter_label(double value)
{
	bool is_integer = value >= 0 && value < INTEGER_MAX && value == (double)(uint64_t)value;
	struct grtrace_label label;

	if (is_integer)
		*grtrace_digits_unsigned(label.text, (uint64_t)value) = '\0';
	else
		snprintf(label.text, sizeof(label.text), "%.15g", value);
	return label;
}

void grtrace_span_each_field(const struct grtrace_span *span, grtrace_arg_fn fn, void *data)
{
	for (int i = 0; i < GRTRACE_NR_SPAN_FIELDS; i++) {
		const int64_t *value = &span->field[i];
		bool is_address = i == GRTRACE_SPAN_SIGNAL || i == GRTRACE_SPAN_OBJECT;
		struct grtrace_cell cell = { is_address ? GRTRACE_CELL_ADDRESS : GRTRACE_CELL_COUNT,
					     .number = *value };
		char sizes[64];

		if (!field_names[i] || *value < 0 || (is_address && !*value))
			continue;
		if ((i == GRTRACE_SPAN_GRID || i == GRTRACE_SPAN_WORKGROUP) && value[1] >= 0 &&
		    value[2] >= 0 && value[3] >= 0) {
			char *end = sizes;

			for (int axis = 1; axis <= 3; axis++)
				end = stpcpy(grtrace_digits_unsigned(end, value[axis]),
					     axis < 3 ? "x" : "");
			cell = grtrace_cell_text(sizes);
		}
		fn(data, &(struct grtrace_arg){ field_names[i], cell, NULL });
	}
}

/* Appends KEY=VALUE, and then @after. */
static void append_pair(struct grtrace_appender *detail, const char *key, const char *value,
			const char *after)
{
	grtrace_append_text(detail, key);
	grtrace_append_text(detail, "=");
	grtrace_append_text(detail, value);
	grtrace_append_text(detail, after);
}

static void append_number(struct grtrace_appender *detail, const char *key, int64_t value)
{
	append_pair(detail, key, grtrace_cell_label(grtrace_cell_signed(value)).text, " ");
}

static void append_field(void *detail, const struct grtrace_arg *field)
{
	if (field->cell.type == GRTRACE_CELL_TEXT)
		append_pair(detail, field->name, field->cell.text, " ");
	else
		append_pair(detail, field->name, grtrace_cell_label(field->cell).text, " ");
}

static void describe_end(struct grtrace_appender *detail, const struct grtrace_span *span)
{
	static const int kept[] = { GRTRACE_SPAN_TID, GRTRACE_SPAN_CORRELATION,
				    GRTRACE_SPAN_DISPATCH, GRTRACE_SPAN_EVICTED };
	size_t shown = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (span->field[kept[i]] >= 0)
			append_number(detail, field_names[kept[i]], span->field[kept[i]]);
	}
	append_number(detail, "duration_ns", grtrace_span_duration_ns(span));
	if (*span->result)
		append_pair(detail, "ret", span->result, " ");
	for (; shown < span->nr_counters && detail->end - detail->at > NAME_ROOM; shown++)
		append_pair(detail, span->counters[shown].name,
			    grtrace_counter_label(span->counters[shown].value).text, " ");
	if (shown < span->nr_counters)
		grtrace_append(detail, "more_counters=%zu ", span->nr_counters - shown);
	append_pair(detail, "name", grtrace_span_name(span), "");
}

static void describe_begin(struct grtrace_appender *detail, const struct grtrace_span *span)
{
	struct grtrace_span so_far = *span;
	char *start = detail->at;

	*start = '\0';
	so_far.field[GRTRACE_SPAN_EVICTED] = GRTRACE_UNKNOWN;
	grtrace_span_each_field(&so_far, append_field, detail);
	if (!grtrace_span_is_event(span))
		append_pair(detail, "name", grtrace_span_name(span), "");
	else if (detail->at > start)
		*--detail->at = '\0';
	if (*span->args)
		grtrace_append(detail, " args=(%s)", span->args);
}

const char *grtrace_span_detail(const struct grtrace_span *span, bool at_end,
				char buf[GRTRACE_SPAN_DETAIL_MAX])
{
	struct grtrace_appender detail = { buf, buf + GRTRACE_SPAN_DETAIL_MAX };

	(at_end ? describe_end : describe_begin)(&detail, span);
	return buf;
}

struct grtrace_row grtrace_span_row(const struct grtrace_span *span, bool at_end)
{
	static char events[GRTRACE_NR_SPAN_KINDS][2][24];
	char *event = events[span->kind][at_end];

	if (!*event)
		snprintf(event, sizeof(events[0][0]), "%s%s", grtrace_span_kind_names[span->kind],
			 grtrace_span_is_event(span) ? "" :
			 at_end			     ? "_end" :
						       "_begin");
	return (struct grtrace_row){ span->field[at_end ? GRTRACE_SPAN_END : GRTRACE_SPAN_BEGIN],
				     grtrace_span_source(span), event,
				     span->field[GRTRACE_SPAN_HOST_PID], "" };
}
