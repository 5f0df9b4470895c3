// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/clocks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/schema.h"
#include "common/macros.h"
#include "common/units.h"

/* The inputs that are set beside a trace. */
static const struct companion {
	enum grtrace_content content;
	enum grtrace_row_source source;
	const char *name;
	const char *possessive;
} companions[] = {
	{ GRTRACE_CONTENT_LOG, GRTRACE_SOURCE_ROCM, "ROCm log", "ROCm log's" },
	{ GRTRACE_CONTENT_IOCTLS, GRTRACE_SOURCE_CPU, "ioctls", "ioctls'" },
	{ GRTRACE_CONTENT_SPANS, GRTRACE_SOURCE_ROCPROF, "profile", NULL },
	{ GRTRACE_CONTENT_SPANS, GRTRACE_SOURCE_ROCM, "CTF trace", "CTF trace's" },
	{ GRTRACE_CONTENT_SPANS, GRTRACE_SOURCE_CUDA, "CTF trace", "CTF trace's" },
	{ GRTRACE_CONTENT_SPANS, GRTRACE_SOURCE_PYTORCH, "profile", NULL },
};

void grtrace_trace_times_begin(struct grtrace_trace_times *times,
			       const struct grtrace_inputs *inputs, struct grtrace_input *trace)
{
	times->inputs = inputs;
	times->trace = trace;
	for (int i = 0; i < GRTRACE_NR_SOURCES; i++)
		times->stamps[i] = GRTRACE_NO_INTERVAL;
}

void grtrace_trace_times_end(const struct grtrace_trace_times *times)
{
	struct grtrace_input *trace = times->trace;
	int64_t first_offset_ns = trace->on_other_clock ? trace->source.first_offset_ns : 0;
	int64_t last_offset_ns = trace->on_other_clock ? trace->source.last_offset_ns : 0;

	for (int i = 0; i < GRTRACE_NR_SOURCES; i++) {
		const struct grtrace_interval *stamps = &times->stamps[i];
		int64_t by_ns = times->inputs->offsets_ns[i];

		if (grtrace_interval_is_empty(*stamps))
			continue;
		grtrace_interval_widen(&trace->times,
				       grtrace_monotonic_ns(stamps->from_ns, first_offset_ns) +
					       by_ns);
		grtrace_interval_widen(&trace->times,
				       grtrace_monotonic_ns(stamps->to_ns, last_offset_ns) + by_ns);
	}
}

struct grtrace_trace_clock grtrace_trace_clock_of(const struct grtrace_input *trace)
{
	return (struct grtrace_trace_clock){ trace->on_other_clock,
					     trace->on_other_clock ? trace->source.first_offset_ns :
								     0 };
}

/* Two clocks drift, so other records are moved by the distance at grtrace's latest record. */
int64_t grtrace_trace_clock_time_ns(struct grtrace_trace_clock *clock,
				    const struct grtrace_event *event)
{
	if (event->type > GRTRACE_EVENT_KFD)
		return grtrace_monotonic_ns(grtrace_event_start_ns(event), clock->offset_ns);
	if (clock->drifts && grtrace_event_is_timely(event))
		clock->offset_ns = event->stamp_ns - event->field[GRTRACE_FIELD_TIME];
	return event->field[GRTRACE_FIELD_TIME];
}

static size_t count_profiles(const struct grtrace_inputs *inputs, enum grtrace_clock clock)
{
	size_t count = 0;

	grtrace_inputs_for_each(input, inputs, GRTRACE_CONTENT_SPANS)
		count += input->file->clock == clock;
	return count;
}

/* Returns whether the profiles on the wall clock were moved to CLOCK_MONOTONIC. */
static bool check_wall_clock(struct grtrace_inputs *inputs)
{
	const struct grtrace_clock_lead *wall = &inputs->wall_offset;
	size_t on_wall_clock = count_profiles(inputs, GRTRACE_CLOCK_REALTIME);

	if (!on_wall_clock || inputs->has_offset[GRTRACE_SOURCE_PYTORCH])
		return true;
	if (wall->disputed)
		grtrace_warnings_add(
			&inputs->warnings,
			"the recordings disagree about the wall clock, as after a suspend or a change of time, so PyTorch's times are aligned only with the first; give one recording at a time");
	if (!wall->known && inputs->count > on_wall_clock)
		grtrace_warnings_add(
			&inputs->warnings,
			"PyTorch's times cannot be aligned with the other inputs: they are on the wall clock, and no input records that clock's offset; record with gpu-ftrace, or use --clock-offset pytorch=NS");
	return wall->known && !wall->disputed;
}

static bool check_boot_clock(struct grtrace_inputs *inputs)
{
	const struct grtrace_clock_lead *boot = &inputs->boot_offset;
	size_t on_boot_clock = count_profiles(inputs, GRTRACE_CLOCK_BOOTTIME);

	if (!on_boot_clock || inputs->has_offset[GRTRACE_SOURCE_ROCPROF])
		return true;
	if (boot->disputed)
		grtrace_warnings_add(
			&inputs->warnings,
			"the machine was suspended or booted between the traces, so rocprof's times are aligned only with the first trace, and no kernel's evicted time is given; look at them one by one");
	if (!boot->known && inputs->count > on_boot_clock)
		grtrace_warnings_add(&inputs->warnings, GRTRACE_NO_BOOT_OFFSET);
	return boot->known && !boot->disputed;
}

bool grtrace_clocks_check_profiles(struct grtrace_inputs *inputs)
{
	bool boot_is_placed = check_boot_clock(inputs);

	return check_wall_clock(inputs) && boot_is_placed;
}

static struct grtrace_interval times_of(const struct grtrace_inputs *inputs,
					const struct companion *companion)
{
	struct grtrace_interval times = GRTRACE_NO_INTERVAL;

	grtrace_inputs_for_each(input, inputs, companion->content) {
		if (input->was_read &&
		    (!input->sources || input->sources & 1U << companion->source))
			times = grtrace_interval_hull(times, input->times);
	}
	return times;
}

static void warn_of_unknown_clocks(struct grtrace_inputs *inputs, const char *possessive)
{
	grtrace_inputs_for_each(trace, inputs, GRTRACE_CONTENT_EVENTS) {
		if (trace->source.records && !trace->source.mono && !trace->source.has_offset)
			grtrace_warnings_add(
				&inputs->warnings,
				"the clocks may differ: the %s is CLOCK_MONOTONIC, and nothing in %s shows that its own is; record with '-C mono', or use --clock-offset",
				possessive, trace->name);
	}
}

static void warn_of_gap(struct grtrace_inputs *inputs, const struct companion *companion,
			struct grtrace_interval times, struct grtrace_interval traces)
{
	grtrace_warnings_add(
		&inputs->warnings,
		"the %s (%.6f to %.6f) and the trace (%.6f to %.6f) do not overlap: they are of different runs, or their clocks differ; --clock-offset %s=%" PRId64
		" would start them together",
		companion->name, (double)times.from_ns / GRTRACE_NS_PER_S,
		(double)times.to_ns / GRTRACE_NS_PER_S, (double)traces.from_ns / GRTRACE_NS_PER_S,
		(double)traces.to_ns / GRTRACE_NS_PER_S,
		grtrace_row_source_names[companion->source],
		traces.from_ns - times.from_ns + inputs->offsets_ns[companion->source]);
}

void grtrace_clocks_check(struct grtrace_inputs *inputs)
{
	struct grtrace_interval traces = grtrace_inputs_times(inputs, GRTRACE_CONTENT_EVENTS);
	bool warned = false;

	for (size_t i = 0; !grtrace_interval_is_empty(traces) && i < ARRAY_SIZE(companions); i++) {
		struct grtrace_interval times = times_of(inputs, &companions[i]);

		if (grtrace_interval_is_empty(times))
			continue;
		if (!warned && companions[i].possessive) {
			warn_of_unknown_clocks(inputs, companions[i].possessive);
			warned = true;
		}
		if (grtrace_interval_is_empty(grtrace_interval_common(times, traces)))
			warn_of_gap(inputs, &companions[i], times, traces);
	}
}
