// SPDX-License-Identifier: GPL-2.0
/* What programs wrote to trace_marker: a track for each thread, named track and counter. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/query/tracks/family.h"
#include "common/hash.h"
#include "common/macros.h"

#define MEMORY (1 << 20)
/* A compact viewer gets so many of the tracks with the most markers. */
#define COMPACT_MAX 8

struct row {
	int64_t count;
	size_t rank;
	char comm[GRTRACE_COMM_LEN];
	/* Above 0 if the track is a thread's. */
	int64_t tid;
	UT_hash_handle hh;
	struct row_key {
		int64_t pid;
		int64_t is_counter;
		char name[GRTRACE_NAME_SIZE];
	} key;
};

struct item {
	const struct row *row;
	enum grtrace_marker_kind kind;
	int64_t to_ns;
	int64_t value;
	char name[];
};

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
	struct row *rows;
	/* A range comes at its end, and a sink wants it at its beginning. */
	struct grtrace_spill *items;
};

static struct row *find_row(struct producer *producer, const struct grtrace_marker *marker)
{
	struct row_key key = { marker->pid, .is_counter = marker->kind == GRTRACE_MARKER_COUNTER };
	bool is_of_thread = !key.is_counter && !*marker->track && !marker->is_async;
	struct row *row;

	if (is_of_thread)
		snprintf(key.name, sizeof(key.name), "markers thread %" PRId64, marker->tid);
	else if (key.is_counter || *marker->track)
		snprintf(key.name, sizeof(key.name), "%s",
			 key.is_counter ? marker->name : marker->track);
	else
		strcpy(key.name, "async markers");
	row = grtrace_hash_get(producer->rows, key, &key,
			       offsetof(struct row_key, name) + strlen(key.name));
	if (!row)
		return NULL;
	row->tid = is_of_thread ? marker->tid : 0;
	if (!*row->comm)
		snprintf(row->comm, sizeof(row->comm), "%s", marker->comm);
	return row;
}

static int keep_marker(void *data, const struct grtrace_marker *marker)
{
	const struct grtrace_subject subject = grtrace_marker_subject(marker);
	struct producer *producer = data;
	struct item *item;
	struct row *row;

	if (!grtrace_selection_takes(&producer->session->selection, &subject))
		return 0;
	row = find_row(producer, marker);
	if (!row)
		return grtrace_fail_memory();
	item = grtrace_spill_add(producer->items, marker->time.from_ns,
				 sizeof(*item) + strlen(marker->name) + 1);
	if (!item)
		return -ENOMEM;
	memset(item, 0, sizeof(*item));
	item->row = row;
	item->kind = marker->kind;
	item->to_ns = marker->time.to_ns;
	item->value = marker->value;
	strcpy(item->name, marker->name);
	row->count++;
	return 0;
}

static int outer_first(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return GRTRACE_COMPARE(b->to_ns, a->to_ns);
}

static int busiest_first(const struct row *a, const struct row *b)
{
	return GRTRACE_COMPARE(b->count, a->count);
}

static void caption_marker(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_slice *slice = subject;

	grtrace_caption_add(caption, "%s", slice->name);
	if (slice->style == GRTRACE_STYLE_UNSURE)
		grtrace_caption_add(caption, "(end not seen)");
	else if (slice->to_ns > slice->from_ns)
		grtrace_caption_add(caption, "%s",
				    grtrace_duration_label(slice->to_ns - slice->from_ns).text);
}

static void put_on(struct grtrace_track_sink *sink, const struct grtrace_track *track,
		   int64_t from_ns, const struct item *item)
{
	const struct grtrace_arg values[] = { { "value", grtrace_cell_signed(item->value), NULL },
					      { 0 } };
	const struct grtrace_arg unended[] = { { "end", grtrace_cell_text("not seen"), NULL },
					       { 0 } };
	struct grtrace_slice slice = { track,
				       "marker",
				       item->name,
				       from_ns,
				       MAX(item->to_ns, from_ns),
				       GRTRACE_STYLE_PRESENT,
				       .caption = caption_marker,
				       .subject = &slice,
				       .record = { from_ns, 0 },
				       .sign = GRTRACE_SIGN_LABEL };

	if (item->to_ns == GRTRACE_UNKNOWN) {
		slice.style = GRTRACE_STYLE_UNSURE;
		slice.args = grtrace_args_of_list(unended);
	}
	if (item->kind == GRTRACE_MARKER_COUNTER)
		grtrace_put_counter(
			sink, &(struct grtrace_counter_sample){ track, "counter", from_ns,
								grtrace_args_of_list(values) });
	else if (slice.to_ns > from_ns)
		grtrace_put_slice(sink, &slice);
	else
		grtrace_put_instant(sink, &slice);
}

static int put_item(void *data, int64_t from_ns, const void *record)
{
	const struct producer *producer = data;
	const struct item *item = record;
	const struct row *row = item->row;
	const char *comm = grtrace_owners_comm(&producer->session->owners, row->key.pid);
	char thread[32];
	struct grtrace_track track = { { row->key.pid, *comm ? comm : row->comm },
				       row->key.name,
				       .minor = row->rank >= COMPACT_MAX,
				       .order = GRTRACE_ORDER_OF_MARKERS + row->rank,
				       .is_context = true };

	if (row->tid) {
		snprintf(thread, sizeof(thread), "thread %" PRId64, row->tid);
		track.title = "markers";
		track.subtitle = thread;
	}
	put_on(producer->sink, &track, from_ns, item);
	return producer->sink->err;
}

static int put_markers(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, .sink = sink };
	size_t rank = 0;
	int err;

	if (!session->markers.count)
		return 0;
	producer.items = grtrace_spill_new(MEMORY, sizeof(struct item) + GRTRACE_MARKER_TEXT_MAX,
					   outer_first);
	err = producer.items ? grtrace_markers_walk(&session->markers, keep_marker, &producer) :
			       -ENOMEM;
	HASH_SORT(producer.rows, busiest_first);
	for (struct row *row = producer.rows; row; row = row->hh.next)
		row->rank = rank++;
	err = err ?: grtrace_spill_walk(producer.items, put_item, &producer);
	grtrace_spill_free(producer.items);
	GRTRACE_HASH_FREE(producer.rows);
	return err;
}

static int note_beginning(void *data, const struct grtrace_marker *marker)
{
	int64_t *first_ns = data;

	*first_ns = MIN(*first_ns, marker->time.from_ns);
	return 0;
}

/* A marker with a duration tells of a time before it was written. A failure recurs in the put. */
static int64_t first_marker_ns(const struct grtrace_session *session)
{
	int64_t first_ns = INT64_MAX;

	grtrace_markers_walk(&session->markers, note_beginning, &first_ns);
	return first_ns;
}

const struct grtrace_track_family grtrace_marker_tracks = { GRTRACE_LOAD_MARKERS, put_markers,
							    first_marker_ns };
