// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/flight_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/output/recording.h"
#include "capture/flight/flight_blame.h"
#include "capture/trace_file/finish.h"
#include "common/log.h"

/* A file is not cut to less than this much on each side of its trigger. */
#define LEAST_NS (10 * GRTRACE_NS_PER_MS)
/* A mark for each trigger, three for the scheduler's events, and the begin, flight and end marks. */
#define OWN_MARKS_MAX (GRTRACE_NR_TRIGGER_KINDS + 6)

struct contents {
	struct grtrace_backlog_span gpu, sched;
	struct grtrace_backlog_mark *marks;
	size_t nr_marks;
};

/* For 'grtrace status', which needs the full path. */
static int note_output(const struct grtrace_flight_recorder *recorder,
		       const struct grtrace_parts *parts)
{
	char output[PATH_MAX];

	grtrace_parts_name_output(parts, output);
	return grtrace_instance_role_save(&recorder->capture->lock, GRTRACE_ROLE_FLIGHT, output);
}

int grtrace_flight_file_rehearse(const struct grtrace_flight_recorder *recorder)
{
	struct grtrace_parts parts;
	int err = grtrace_parts_create(&parts, recorder->output);
	int64_t header_bytes = err ? err : grtrace_parts_describe(&parts, recorder->capture);

	err = header_bytes < 0 ? (int)header_bytes : note_output(recorder, &parts);
	grtrace_parts_close(&parts, true);
	return err;
}

static struct grtrace_backlog_span find_time(const struct grtrace_flight_recorder *recorder,
					     struct grtrace_flight *flight, int64_t opened_ns)
{
	struct grtrace_backlog_span span = grtrace_backlog_find_span(&recorder->backlog, opened_ns);
	int64_t began_ns = opened_ns, wanted_ns;

	for (size_t i = 0; i < flight->nr_triggers; i++)
		began_ns = MIN(began_ns, grtrace_trigger_from_ns(&flight->triggers[i]));
	wanted_ns = MAX(began_ns - recorder->options.keep_ns, recorder->backlog.floor_ns);
	flight->wrapped = span.from_ns > wanted_ns;
	span.from_ns = MIN(MAX(span.from_ns, wanted_ns), span.to_ns);
	if (flight->wrapped)
		grtrace_warn(
			"the buffer is too small for --keep: the busiest CPU had overwritten the first %s; use a larger --buffer, fewer events or a shorter --keep",
			grtrace_duration_label(span.from_ns - wanted_ns).text);
	return span;
}

/* Gives up the time that is furthest from the trigger. Returns false if too little would be left. */
static bool shrink(struct grtrace_backlog_span *span, int64_t opened_ns, int64_t room_bytes)
{
	int64_t at_ns = MIN(MAX(opened_ns, span->from_ns), span->to_ns);
	int64_t side_ns = span->to_ns - span->from_ns;

	while (grtrace_backlog_measure(span) > room_bytes) {
		side_ns = side_ns * 3 / 4;
		if (side_ns < LEAST_NS)
			return false;
		span->from_ns = MAX(span->from_ns, at_ns - side_ns);
		span->to_ns = MIN(span->to_ns, at_ns + side_ns);
	}
	return true;
}

static int fit(const struct grtrace_flight_recorder *recorder, struct grtrace_flight *flight,
	       struct grtrace_backlog_span *span, int64_t opened_ns, int64_t room_bytes)
{
	const struct grtrace_backlog_span wanted = *span;

	if (!shrink(span, opened_ns, room_bytes))
		return grtrace_fail(ENOSPC, "cannot write %s: %s; free some disk space",
				    recorder->output, strerror(ENOSPC));
	flight->from_ns = span->from_ns;
	flight->to_ns = span->to_ns;
	flight->disk_cut_from = span->from_ns > wanted.from_ns;
	flight->disk_cut_to = span->to_ns < wanted.to_ns;
	if (grtrace_flight_is_shortened(flight))
		grtrace_warn("the disk has room for only %s of %s; free some disk space",
			     grtrace_duration_label(span->to_ns - span->from_ns).text,
			     grtrace_duration_label(wanted.to_ns - wanted.from_ns).text);
	return 0;
}

/* The scheduler's events get the time and the disk space that the GPU events leave them. */
static struct grtrace_backlog_span fit_sched(const struct grtrace_flight_recorder *recorder,
					     struct grtrace_flight *flight, int64_t opened_ns,
					     int64_t room_bytes)
{
	const struct grtrace_backlog_span none = { &recorder->sched, INT64_MAX, 0 };
	struct grtrace_backlog_span span = grtrace_backlog_find_span(&recorder->sched, opened_ns);
	bool disk_is_short;

	flight->sched_from_ns = flight->sched_to_ns = GRTRACE_UNKNOWN;
	if (!recorder->capture->sched)
		return none;
	span.from_ns = MAX(span.from_ns, flight->from_ns);
	span.to_ns = MIN(span.to_ns, flight->to_ns);
	disk_is_short = grtrace_backlog_measure(&span) > room_bytes;
	if (span.from_ns > span.to_ns || !shrink(&span, opened_ns, room_bytes))
		span = none;
	flight->sched_from_ns = MIN(span.from_ns, flight->to_ns);
	flight->sched_to_ns = MAX(span.to_ns, flight->sched_from_ns);
	if (grtrace_flight_lacks_some_sched(flight))
		grtrace_info(
			"the scheduler's events cover %s of the file's %s; for more, %s",
			grtrace_duration_label(flight->sched_to_ns - flight->sched_from_ns).text,
			grtrace_duration_label(flight->to_ns - flight->from_ns).text,
			disk_is_short ? "free some disk space" : "use a larger --buffer");
	return span;
}

/* Returns its text, for the caller to write. Marks with one stamp stay in the order of adding. */
static char *add_mark(struct contents *contents, int64_t stamp_ns)
{
	struct grtrace_backlog_mark *at = contents->marks + contents->nr_marks++;

	stamp_ns = MIN(MAX(stamp_ns, contents->gpu.from_ns), contents->gpu.to_ns);
	for (; at > contents->marks && at[-1].stamp_ns > stamp_ns; at--)
		*at = at[-1];
	at->stamp_ns = stamp_ns;
	return at->text;
}

#define print_mark(contents, stamp_ns, ...) \
	snprintf(add_mark(contents, stamp_ns), GRTRACE_MARK_MAX, __VA_ARGS__)

static void mark_sched(struct contents *contents, const struct grtrace_flight_recorder *recorder)
{
	const struct grtrace_backlog_span *gpu = &contents->gpu, *sched = &contents->sched;
	bool has_any = sched->from_ns <= sched->to_ns;

	for (size_t i = 0; has_any && i < recorder->threads.count; i++)
		print_mark(contents, gpu->from_ns, "%s", recorder->threads.marks[i].text);
	if (sched->from_ns > gpu->from_ns)
		print_mark(contents, gpu->from_ns, GRTRACE_MARK_SCHED_STOP);
	if (has_any && sched->from_ns > gpu->from_ns)
		print_mark(contents, sched->from_ns, GRTRACE_MARK_SCHED_RESUME);
	if (has_any && sched->to_ns < gpu->to_ns)
		print_mark(contents, sched->to_ns, GRTRACE_MARK_SCHED_STOP);
}

static int save(const struct grtrace_flight_recorder *recorder, const struct grtrace_parts *parts,
		const struct grtrace_flight *flight, struct contents *contents)
{
	const char *words = recorder->capture->words;
	int err;

	contents->marks = calloc(OWN_MARKS_MAX + recorder->threads.count, sizeof(*contents->marks));
	if (!contents->marks)
		return grtrace_fail_memory();
	print_mark(contents, flight->from_ns, GRTRACE_MARK_BEGIN " %s", words);
	grtrace_flight_print(add_mark(contents, flight->from_ns), flight);
	if (recorder->capture->sched)
		mark_sched(contents, recorder);
	for (size_t i = 0; i < flight->nr_triggers; i++)
		grtrace_trigger_print(add_mark(contents, flight->triggers[i].time_ns),
				      &flight->triggers[i], !i);
	print_mark(contents, flight->to_ns, GRTRACE_MARK_END " %s%s lost=0 cut=0", words,
		   flight->from_ns < recorder->erased_ns ? " erased=1" : "");
	err = grtrace_backlog_save(parts, &contents->gpu, &contents->sched, contents->marks,
				   contents->nr_marks);
	free(contents->marks);
	return err;
}

static int fill(struct grtrace_flight_recorder *recorder, struct grtrace_parts *parts,
		struct grtrace_flight *flight, int64_t opened_ns)
{
	struct contents contents = { .gpu = find_time(recorder, flight, opened_ns) };
	int64_t header_bytes = grtrace_parts_describe(parts, recorder->capture), room_bytes;
	int err;

	if (header_bytes < 0)
		return (int)header_bytes;
	room_bytes = grtrace_parts_room(parts, 0, header_bytes);
	err = fit(recorder, flight, &contents.gpu, opened_ns, room_bytes);
	grtrace_capture_describe(recorder->capture, recorder->config);
	if (err)
		return err;
	room_bytes -= grtrace_backlog_measure(&contents.gpu) +
		      (int64_t)(recorder->threads.count * sizeof(*recorder->threads.marks));
	contents.sched = fit_sched(recorder, flight, opened_ns, room_bytes);
	return save(recorder, parts, flight, &contents);
}

static int publish(struct grtrace_flight_recorder *recorder, struct grtrace_parts *parts,
		   const struct grtrace_flight *flight)
{
	struct grtrace_new_file file = { .first_name = recorder->output,
					 .number = recorder->number };
	int err;

	/* If this fails and the run is then killed, only the advice to recover is lost. */
	grtrace_capture_note_parts(recorder->capture, parts->path);
	err = grtrace_parts_assemble_new(parts, &file, grtrace_recipient_of(recorder->user));
	recorder->number = file.number;
	/* A file counts even if it failed, because its parts take as much room. */
	if (flight->triggers[0].kind == GRTRACE_TRIGGER_SIGNAL)
		recorder->dumps++;
	else
		recorder->files++;
	err = grtrace_check_recording(parts, file.name, err, NULL);
	for (size_t i = 0; !err && i < flight->nr_triggers; i++)
		grtrace_flight_blame(file.name, &flight->triggers[i]);
	return err;
}

int grtrace_flight_file_write(struct grtrace_flight_recorder *recorder,
			      struct grtrace_flight *incident, int64_t opened_ns)
{
	struct grtrace_parts parts;
	int err;

	incident->wall_offset_ns = grtrace_clock_lead_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < incident->nr_triggers; i++)
		grtrace_info("%s: %s", i ? "also" : "trigger",
			     grtrace_trigger_describe(&incident->triggers[i]).text);
	err = grtrace_parts_create(&parts, recorder->output);
	if (!err)
		err = fill(recorder, &parts, incident, opened_ns);
	if (err)
		grtrace_parts_close(&parts, true);
	else
		err = publish(recorder, &parts, incident);
	recorder->unwritten += err != 0;
	return err;
}
