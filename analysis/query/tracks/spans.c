// SPDX-License-Identifier: GPL-2.0
/*
 * A profile's tracks: for each thread's calls and markers, and for each stream's work. Kernels are
 * drawn from their spans and not as jobs, since only the spans have their details.
 */
#include "analysis/query/records/spans.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/query/tracks/family.h"
#include "analysis/query/tracks/launches.h"
#include "common/short_name.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
	struct grtrace_stream_tracks streams;
	struct grtrace_launch_links links;
};

static void walk_job(const struct grtrace_span *span, grtrace_arg_fn fn, void *data)
{
	char key[48];

	snprintf(key, sizeof(key), "%" PRIu64 ":%" PRIu64, span->ctx, span->seqno);
	fn(data, &(struct grtrace_arg){ "job", grtrace_cell_text(key), NULL });
	fn(data, &(struct grtrace_arg){ "device", grtrace_cell_text(span->ring->device), NULL });
	fn(data, &(struct grtrace_arg){ "ring", grtrace_cell_text(span->ring->name), NULL });
	fn(data, &(struct grtrace_arg){ "process", grtrace_cell_text(span->process->tag), NULL });
}

static void walk_args(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_span *span = subject;

	if (span->ring)
		walk_job(span, fn, data);
	grtrace_span_each_field(span, fn, data);
	if (*span->args)
		fn(data, &(struct grtrace_arg){ "arguments", grtrace_cell_text(span->args), NULL });
	if (*span->result)
		fn(data, &(struct grtrace_arg){ "result", grtrace_cell_text(span->result), NULL });
	for (size_t i = 0; i < span->nr_counters; i++) {
		const struct grtrace_label value = grtrace_counter_label(span->counters[i].value);

		fn(data, &(struct grtrace_arg){ span->counters[i].name,
						{ GRTRACE_CELL_DECIMAL, .text = value.text },
						"counters" });
	}
}

static const char *name_of(const struct grtrace_span *span)
{
	return span->ring ? span->job_name->text : span->name;
}

static void caption_span(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_span *span = subject;
	const int64_t *field = span->field;
	const struct grtrace_short_name brief = grtrace_name_shorten(name_of(span));

	grtrace_caption_add(caption, "%s", grtrace_name_without_void(brief.text));
	if (field[GRTRACE_SPAN_END] >= 0)
		grtrace_caption_add(caption, "%s",
				    grtrace_duration_label(grtrace_span_duration_ns(span)).text);
	if (field[GRTRACE_SPAN_EVICTED] > 0)
		grtrace_caption_add(caption, "(%s evicted)",
				    grtrace_duration_label(field[GRTRACE_SPAN_EVICTED]).text);
	if (span->ring)
		grtrace_caption_add(caption, "%" PRIu64 ":%" PRIu64, span->ctx, span->seqno);
	if (field[GRTRACE_SPAN_BYTES] > 0)
		grtrace_caption_add(caption, "%" PRId64 " bytes", field[GRTRACE_SPAN_BYTES]);
}

static int add_number(char *track, int len, const char *what, int64_t number)
{
	return number < 0 ? len : len + sprintf(track + len, " %s %" PRId64, what, number);
}

static void name_track(char *track, const struct grtrace_span *span)
{
	static const char *const titles[GRTRACE_NR_SPAN_KINDS] = {
		"HIP",	   "HSA",    "KFD",	   "markers",	 "calls",  "CUDA",
		"kernels", "copies", "operations", "operations", "events", "events",
	};
	int len = sprintf(track, "%s",
			  span->kind == GRTRACE_SPAN_KERNEL && span->is_activity ?
				  "HIP kernels" :
				  titles[span->kind]);

	if (grtrace_span_is_call(span))
		add_number(track, len, "thread", span->field[GRTRACE_SPAN_TID]);
	else if (span->kind != GRTRACE_SPAN_COPY)
		add_number(track, add_number(track, len, "agent", span->field[GRTRACE_SPAN_AGENT]),
			   "queue", span->field[GRTRACE_SPAN_QUEUE]);
}

/* In full viewers, the work that ROCm's own tools report is under its process, by hardware queue. */
static bool is_on_stream(const struct producer *producer, const struct grtrace_span *span)
{
	enum grtrace_row_source source = grtrace_span_source(span);

	return span->ring && (producer->sink->compact ||
			      (source != GRTRACE_SOURCE_ROCM && source != GRTRACE_SOURCE_ROCPROF));
}

/* A compact viewer has no colour for a disturbed slice, so it gets the evictions on top of it. */
static void put_evictions(const struct producer *producer, const struct grtrace_span *span,
			  const struct grtrace_slice *kernel)
{
	const struct grtrace_evicted *evicted = &producer->session->evicted;
	const struct grtrace_absence *absence = grtrace_evicted_first(evicted, span);

	for (;
	     absence < evicted->absences + evicted->nr_absences &&
	     absence->pid == span->field[GRTRACE_SPAN_HOST_PID] && absence->from_ns < kernel->to_ns;
	     absence++)
		grtrace_put_slice(producer->sink,
				  &(struct grtrace_slice){ kernel->track, "eviction", "evicted",
							   MAX(absence->from_ns, kernel->from_ns),
							   MIN(absence->to_ns, kernel->to_ns),
							   GRTRACE_STYLE_EVICTED, .is_part = true,
							   .owner = kernel->owner });
}

/* Returns the id of its slice, or 0. */
static int64_t put_span(struct producer *producer, const struct grtrace_span *span)
{
	int64_t from_ns = span->field[GRTRACE_SPAN_BEGIN], to_ns = span->field[GRTRACE_SPAN_END],
		id;
	char name[GRTRACE_NAME_SIZE];
	struct grtrace_track track = { producer->streams.owners[span->process->index], name,
				       /* Another span stands for the same work. */
				       .minor = grtrace_span_is_job(span) && to_ns >= 0,
				       .order = GRTRACE_ORDER_OF_PROCESS(span->process),
				       .from_profile = true };
	const struct grtrace_slice slice = {
		&track,
		grtrace_span_kind_names[span->kind],
		name_of(span),
		from_ns,
		to_ns < 0 ? from_ns : to_ns,
		grtrace_span_is_call(span) ? GRTRACE_STYLE_PRESENT : GRTRACE_STYLE_ACTIVE,
		.disturbed = span->field[GRTRACE_SPAN_EVICTED] > 0,
		.owner = track.group,
		.args = { walk_args, span },
		.caption = caption_span,
		.subject = span,
	};

	if (is_on_stream(producer, span))
		track = grtrace_stream_track(span->ring);
	else
		name_track(name, span);
	if (to_ns < 0 || (to_ns == from_ns && span->kind == GRTRACE_SPAN_MARKER)) {
		grtrace_put_instant(producer->sink, &slice);
		return 0;
	}
	id = grtrace_put_slice(producer->sink, &slice);
	if (slice.disturbed && producer->sink->compact)
		put_evictions(producer, span, &slice);
	if (span->ring && span->kind == GRTRACE_SPAN_KERNEL)
		grtrace_stream_tracks_note(&producer->streams, span);
	return id;
}

/* An event's record or wait has no slice: its call has one, and a link shows its effect. */
static int on_span(void *data, const struct grtrace_span *span)
{
	struct producer *producer = data;
	bool shown = span->field[GRTRACE_SPAN_BEGIN] >= 0 && !grtrace_span_is_event(span) &&
		     grtrace_session_selects_span(producer->session, span);

	return grtrace_launch_links_add(&producer->links, span, shown, shown ? put_span(producer, span) : 0) ?:
		       producer->sink->err;
}

static int put_spans(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, .sink = sink };
	struct grtrace_compute *compute = &session->compute;
	int err = grtrace_stream_tracks_begin(&producer.streams, session, sink);

	grtrace_session_warn_of_timeless(session);
	err = err ?: grtrace_launch_links_init(&producer.links, compute, &producer.streams);
	/* The walk has the spans that are not selected too, as a selected one may follow from them.
	 */
	err = err ?: grtrace_compute_walk(compute, &session->profile, on_span, &producer);
	err = err ?: grtrace_launches_finish(&producer.links.launches);
	grtrace_launch_links_free(&producer.links);
	grtrace_stream_tracks_end(&producer.streams);
	return err;
}

const struct grtrace_track_family grtrace_span_tracks = { GRTRACE_LOAD_SPANS, .put = put_spans };
