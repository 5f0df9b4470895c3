// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/inputs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "analysis/session/copies.h"
#include "common/array.h"
#include "common/units.h"

/* Two readings of the distance between the clocks differ by less, unless the machine slept. */
#define SAME_OFFSET_NS GRTRACE_NS_PER_MS

/* One reading of one input. */
struct reading {
	struct grtrace_inputs *inputs;
	struct grtrace_input *input;
	/* The client's, for the input's content. */
	grtrace_event_fn event;
	grtrace_log_fn log;
	grtrace_span_fn span;
	grtrace_profile_note_fn note;
	grtrace_call_fn call;
	void *data;

	struct grtrace_ioctls open_calls;
	int64_t spans_off_clock;
	/* The latest line that has a time, and whether that one repeats another input. */
	uint64_t thread;
	int64_t time_ns;
	bool repeats;
	/* How often a thread's line followed its own last one, and how often it was then earlier. */
	int64_t steps;
	int64_t steps_back;
};

int grtrace_inputs_name(struct grtrace_inputs *inputs, const char *path, const char *format_name)
{
	return grtrace_array_push(inputs->named, inputs->nr_named, { path, format_name });
}

static int add_input(struct grtrace_inputs *inputs, struct grtrace_file *file)
{
	struct grtrace_input *input = grtrace_array_add(inputs->list, inputs->count);

	if (!input)
		return grtrace_fail_memory();
	input->file = file;
	input->name = file ? file->name : "the live buffer";
	input->content = file ? file->format->content : GRTRACE_CONTENT_EVENTS;
	input->times = GRTRACE_NO_INTERVAL;
	return 0;
}

int grtrace_inputs_open(struct grtrace_inputs *inputs)
{
	const struct grtrace_sink sink = { .warn = grtrace_warnings_add_sentence,
					   .data = &inputs->warnings };
	int err = 0;

	if (inputs->count)
		return 0;
	if (!inputs->nr_named && inputs->read_live_buffer)
		return add_input(inputs, NULL);
	for (size_t i = 0; !err && i < inputs->nr_named; i++)
		err = grtrace_files_add(&inputs->files, inputs->named[i].path,
					inputs->named[i].format_name, &sink);
	for (size_t i = 0; !err && i < inputs->files.count; i++)
		err = add_input(inputs, inputs->files.files[i]);
	return err;
}

int grtrace_inputs_find_copies(struct grtrace_inputs *inputs, enum grtrace_content content)
{
	struct grtrace_copies copies = { 0 };
	int err = 0;

	if (grtrace_inputs_count(inputs, content) < 2)
		return 0;
	grtrace_inputs_for_each(input, inputs, content)
		err = err ?: grtrace_copies_add(&copies, input->file, input, &input->copy_of);
	grtrace_copies_free(&copies);
	return err;
}

size_t grtrace_inputs_count(const struct grtrace_inputs *inputs, enum grtrace_content content)
{
	size_t count = 0;

	grtrace_inputs_for_each(input, inputs, content)
		count++;
	return count;
}

struct grtrace_interval grtrace_inputs_times(const struct grtrace_inputs *inputs,
					     enum grtrace_content content)
{
	struct grtrace_interval times = GRTRACE_NO_INTERVAL;

	grtrace_inputs_for_each(input, inputs, content)
		times = grtrace_interval_hull(times, input->times);
	return times;
}

int64_t grtrace_inputs_first_ns(const struct grtrace_inputs *inputs)
{
	int64_t first_ns = INT64_MAX;

	for (size_t i = 0; i < inputs->count; i++)
		first_ns = MIN(first_ns, inputs->list[i].times.from_ns);
	return first_ns;
}

static void on_warning(void *data, const char *sentence)
{
	const struct reading *reading = data;

	if (!reading->input->was_read)
		grtrace_warnings_add_sentence(&reading->inputs->warnings, sentence);
}

static int on_event(void *data, const struct grtrace_event *event)
{
	const struct reading *reading = data;

	return reading->event(reading->data, event);
}

/* For a line of a log or of ioctls. @thread is 0 if it is unknown. */
static void note_line(struct reading *reading, uint64_t thread, int64_t time_ns)
{
	struct grtrace_input *input = reading->input;

	if (thread && thread == reading->thread && time_ns != reading->time_ns) {
		reading->steps++;
		reading->steps_back += time_ns < reading->time_ns;
	}
	reading->thread = thread;
	reading->time_ns = time_ns;
	reading->repeats = input->copy_of && time_ns <= input->repeated_until_ns;
	grtrace_interval_widen(&input->times, time_ns);
}

static int on_log_record(void *data, const struct grtrace_log_record *record)
{
	struct reading *reading = data;
	struct grtrace_log_record moved = *record;

	if (record->time_ns != GRTRACE_UNKNOWN) {
		moved.time_ns = MAX(MIN(record->time_ns, GRTRACE_TIME_MAX) +
					    reading->inputs->offsets_ns[GRTRACE_SOURCE_ROCM],
				    0);
		note_line(reading, record->thread ? record->thread + record->pid : 0,
			  moved.time_ns);
	}
	return reading->log && !reading->repeats ? reading->log(reading->data, &moved) : 0;
}

static int on_span(void *data, const struct grtrace_span *span)
{
	struct reading *reading = data;
	const struct grtrace_inputs *inputs = reading->inputs;
	int64_t offset_ns = inputs->offsets_ns[grtrace_span_source(span)];
	struct grtrace_span moved = *span;
	bool is_off_clock = false;

	reading->input->sources |= 1U << grtrace_span_source(span);
	if (reading->input->file->clock == GRTRACE_CLOCK_BOOTTIME)
		offset_ns -= inputs->boot_offset.ns;
	if (reading->input->file->clock == GRTRACE_CLOCK_REALTIME)
		offset_ns -= inputs->wall_offset.ns;
	for (int i = 0; i < GRTRACE_NR_SPAN_TIMES; i++) {
		if (span->field[i] >= 0)
			moved.field[i] = MAX(span->field[i] + offset_ns, GRTRACE_UNKNOWN);
		is_off_clock |= moved.field[i] > GRTRACE_SPAN_TIME_MAX;
	}
	if (is_off_clock ||
	    (span->field[GRTRACE_SPAN_BEGIN] >= 0 && moved.field[GRTRACE_SPAN_BEGIN] < 0)) {
		reading->spans_off_clock++;
		return 0;
	}
	for (int i = GRTRACE_SPAN_BEGIN; i <= GRTRACE_SPAN_END && moved.field[i] >= 0; i++)
		grtrace_interval_widen(&reading->input->times, moved.field[i]);
	return reading->span ? reading->span(reading->data, &moved) : 0;
}

static int on_note(void *data, const struct grtrace_profile_note *note)
{
	const struct reading *reading = data;

	return reading->note ? reading->note(reading->data, note) : 0;
}

static int on_ioctl(void *data, const struct grtrace_ioctl_record *record)
{
	struct reading *reading = data;
	struct grtrace_ioctl_record moved = *record;
	struct grtrace_ioctl call;
	int paired;

	moved.time_ns += reading->inputs->offsets_ns[GRTRACE_SOURCE_CPU];
	paired = grtrace_ioctls_add(&reading->open_calls, &moved, &call);
	if (paired < 0)
		return paired;
	moved.time_ns = MAX(moved.time_ns, 0);
	note_line(reading, record->tid, moved.time_ns);
	return reading->call && !reading->repeats ?
		       reading->call(reading->data, &moved, paired ? &call : NULL) :
		       0;
}

static int read_file(struct reading reading)
{
	const struct grtrace_sink sink = { .event = on_event,
					   .log = on_log_record,
					   .span = on_span,
					   .note = on_note,
					   .ioctl = on_ioctl,
					   .warn = on_warning,
					   .data = &reading };
	struct grtrace_warnings *warnings = &reading.inputs->warnings;
	struct grtrace_input *input = reading.input;
	int err;

	if (input->copy_of)
		input->repeated_until_ns =
			MAX(input->copy_of->times.to_ns, input->copy_of->repeated_until_ns);
	err = grtrace_file_parse(input->file, &sink);
	grtrace_ioctls_free(&reading.open_calls);
	if (err || input->was_read)
		return err;
	/*
	 * Concatenated files step back in time only once each, so frequent steps back mean
	 * disorder.
	 */
	if (reading.steps_back >= 4 && reading.steps_back * 4 > reading.steps)
		return grtrace_fail(
			EINVAL,
			"the lines of %s are not in the order in which they were written; give the file as it was saved, or what 'tac' makes of a reversed one",
			input->name);
	input->was_read = true;
	if (input->copy_of)
		grtrace_warnings_add(warnings,
				     "%s repeats %s, so the records that both have count once",
				     input->name, input->copy_of->name);
	if (input->file->boot_offset_ns != INT64_MIN)
		grtrace_clock_lead_note(&reading.inputs->boot_offset, input->file->boot_offset_ns);
	if (input->file->wall_offset_ns != INT64_MIN)
		grtrace_clock_lead_note(&reading.inputs->wall_offset, input->file->wall_offset_ns);
	if (reading.spans_off_clock)
		grtrace_warnings_add(
			warnings,
			"%" PRId64
			" records of %s fall before the clock's zero or after its end, and are left out: they are of another boot, or --clock-offset is too large",
			reading.spans_off_clock, input->name);
	if (input->file->clock == GRTRACE_CLOCK_FOREIGN && reading.inputs->count > 1)
		grtrace_warnings_add(
			warnings,
			"the clocks differ: %s was written on Windows, not on CLOCK_MONOTONIC; use --clock-offset rocm=NS",
			input->name);
	return 0;
}

int grtrace_inputs_read_trace(struct grtrace_inputs *inputs, struct grtrace_input *input,
			      grtrace_event_fn fn, void *data)
{
	if (!input->file)
		return inputs->read_live_buffer(inputs->keeps_live_buffer, fn, data);
	return read_file((struct reading){ inputs, input, .event = fn, .data = data });
}

int grtrace_inputs_read_log(struct grtrace_inputs *inputs, struct grtrace_input *input,
			    grtrace_log_fn fn, void *data)
{
	return read_file((struct reading){ inputs, input, .log = fn, .data = data });
}

int grtrace_inputs_read_spans(struct grtrace_inputs *inputs, struct grtrace_input *input,
			      grtrace_span_fn fn, grtrace_profile_note_fn note_fn, void *data)
{
	return read_file(
		(struct reading){ inputs, input, .span = fn, .note = note_fn, .data = data });
}

int grtrace_inputs_read_ioctls(struct grtrace_inputs *inputs, struct grtrace_input *input,
			       grtrace_call_fn fn, void *data)
{
	return read_file((struct reading){ inputs, input, .call = fn, .data = data });
}

void grtrace_clock_lead_note(struct grtrace_clock_lead *lead, int64_t offset_ns)
{
	if (lead->known)
		lead->disputed |= llabs(offset_ns - lead->ns) > SAME_OFFSET_NS;
	else
		*lead = (struct grtrace_clock_lead){ .known = true, .ns = offset_ns };
}

void grtrace_inputs_free(struct grtrace_inputs *inputs)
{
	grtrace_warnings_free(&inputs->warnings);
	grtrace_files_free(&inputs->files);
	for (size_t i = 0; inputs->list && i < inputs->count; i++)
		grtrace_clock_map_clear(&inputs->list[i].clock_map);
	free(inputs->list);
	free(inputs->named);
}
