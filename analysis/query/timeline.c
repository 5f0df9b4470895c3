// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/timeline.h"

#include <errno.h>
#include <string.h>

#include "analysis/query/records/records.h"
#include "analysis/query/records/spans.h"
#include "analysis/session/records.h"
#include "common/mark.h"
#include "common/names.h"
#include "common/spill.h"

#define TEXT_MAX ((size_t)16 << 10)
#define SORTING_MEMORY (32 << 20)

struct walk {
	const struct grtrace_selection *selection;
	bool with_details;
	grtrace_row_fn fn;
	void *data;
};

static int pass_on(const struct walk *walk, struct grtrace_row row)
{
	row.time_ns -= walk->selection->origin_ns;
	return walk->fn(walk->data, &row);
}

static bool is_of_sched(const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_MARK)
		return grtrace_starts(event->mark, GRTRACE_MARK_THREADS) ||
		       grtrace_starts(event->mark, GRTRACE_MARK_SCHED_STOP) ||
		       grtrace_starts(event->mark, GRTRACE_MARK_SCHED_RESUME);
	return event->sched || !strcmp(event->name, "task_newtask");
}

static int on_record(void *data, const struct grtrace_session_record *record)
{
	const struct walk *walk = data;
	struct grtrace_row row = record->row;
	char detail[GRTRACE_RECORD_TEXT_MAX];

	if (walk->selection->without_sched && record->event && is_of_sched(record->event))
		return 0;
	if (walk->with_details)
		row.detail = grtrace_record_detail(record, detail);
	return pass_on(walk, row);
}

/* A span has a row for each of its ends that is in the selected time. An event has only one. */
static int on_span(void *data, const struct grtrace_span *span)
{
	const struct walk *walk = data;
	char detail[GRTRACE_SPAN_DETAIL_MAX];
	int nr_ends = grtrace_span_is_event(span) ? 1 : 2, err = 0;

	for (int end = 0; !err && end < nr_ends && span->field[GRTRACE_SPAN_BEGIN + end] >= 0;
	     end++) {
		struct grtrace_row row = grtrace_span_row(span, end);

		if (!grtrace_selection_overlaps(walk->selection, grtrace_instant(row.time_ns)))
			continue;
		if (walk->with_details)
			row.detail = grtrace_span_detail(span, end, detail);
		err = pass_on(walk, row);
	}
	return err;
}

static int walk_rows(struct grtrace_session *session, struct walk walk)
{
	int err = grtrace_session_walk_records(session, false, on_record, &walk);

	grtrace_session_warn_of_timeless(session);
	return err ? err : grtrace_session_walk_spans(session, on_span, &walk);
}

int grtrace_timeline_walk(struct grtrace_session *session, grtrace_row_fn fn, void *data)
{
	return walk_rows(session, (struct walk){ &session->selection, false, fn, data });
}

/* A row while it is being sorted. The event's name and the detail follow, each terminated. */
struct packed {
	int64_t pid;
	uint8_t source;
	char texts[];
};

static int pack(void *spill, const struct grtrace_row *row)
{
	size_t event_len = strnlen(row->event, TEXT_MAX),
	       detail_len = strnlen(row->detail, TEXT_MAX);
	size_t size = offsetof(struct packed, texts) + event_len + detail_len + 2;
	struct packed *packed = grtrace_spill_add(spill, row->time_ns, size);

	if (!packed)
		return -ENOMEM;
	memset(packed, 0, size);
	packed->pid = row->pid;
	packed->source = row->source;
	memcpy(packed->texts, row->event, event_len);
	memcpy(packed->texts + event_len + 1, row->detail, detail_len);
	return 0;
}

static int unpack(void *data, int64_t time_ns, const void *record)
{
	const struct walk *walk = data;
	const struct packed *packed = record;
	const struct grtrace_row row = { time_ns, packed->source, packed->texts, packed->pid,
					 packed->texts + strlen(packed->texts) + 1 };

	return walk->fn(walk->data, &row);
}

int grtrace_timeline_walk_sorted(struct grtrace_session *session, grtrace_row_fn fn, void *data)
{
	struct grtrace_spill *spill =
		grtrace_spill_new(SORTING_MEMORY, sizeof(struct packed) + 2 * (TEXT_MAX + 1), NULL);
	int err = spill ? walk_rows(session,
				    (struct walk){ &session->selection, true, pack, spill }) :
			  -ENOMEM;

	if (!err)
		err = grtrace_spill_walk(spill, unpack, &(struct walk){ .fn = fn, .data = data });
	grtrace_spill_free(spill);
	return err;
}
