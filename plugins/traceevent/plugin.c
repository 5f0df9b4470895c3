// SPDX-License-Identifier: GPL-2.0
/*
 * Prints grtrace's events for people, in trace-cmd and KernelShark.
 *
 * A summary comes first. Its figures are rounded, so the exact fields follow it, and grtrace reads
 * those from the text.
 *
 * Handlers are called in any order and any number of times, so each depends on its record alone.
 * A record that lacks a field is left to the event's own format.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/query/records/kfd_text.h"
#include "analysis/query/records/tsg_text.h"
#include "analysis/read/event.h"
#include "analysis/read/record.h"
#include "analysis/read/text/fields.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/text.h"

/* One record on its way to text. */
struct line {
	struct trace_seq *seq;
	const struct tep_record *record;
	struct tep_event *event;
	bool damaged;
};

static struct tep_plugin_option options[] = {
	{
		.name = "slow",
		.plugin_alias = "grtrace",
		.description = "Flag jobs whose latency is above this, such as 16ms (bare: us)",
		.value = "",
	},
	{ 0 },
};

static int64_t number(struct line *line, const char *name)
{
	int64_t value = 0;

	if (!grtrace_record_number(line->record, tep_find_field(line->event, name), &value))
		line->damaged = true;
	return value;
}

static void put_unsigned(struct line *line, const char *name)
{
	trace_seq_printf(line->seq, " %s=%" PRIu64, name, (uint64_t)number(line, name));
}

static void put_named(struct line *line, const char *name, const char *const *names)
{
	trace_seq_printf(line->seq, " %s=%s", name, grtrace_name_of(names, number(line, name)));
}

static void put_text(struct line *line, const char *name)
{
	char raw[GRTRACE_DEVICE_LEN], shown[GRTRACE_ESCAPED(GRTRACE_DEVICE_LEN)];

	if (!grtrace_record_text(line->record, tep_find_field(line->event, name), raw, sizeof(raw)))
		line->damaged = true;
	else if (*raw)
		trace_seq_printf(line->seq, " %s=%s", name,
				 grtrace_text_escape(shown, sizeof(shown), raw));
}

/* Older recordings lack some flags. */
static bool flag(struct line *line, const char *name)
{
	return tep_find_field(line->event, name) && number(line, name);
}

/* What stands between a label and its value. */
static const char *relation(bool at_most, bool at_least, bool inferred)
{
	if (at_most || at_least)
		return at_most ? "<=" : ">=";
	return inferred ? "=~" : "=";
}

/* A duration that is not known is left out. */
static void put_related(struct line *line, const char *label, const char *sign, const char *name)
{
	int64_t ns = number(line, name);

	if (ns >= 0)
		trace_seq_printf(line->seq, " %s%s%s", label, sign,
				 grtrace_duration_label(ns).text);
}

static void put_duration(struct line *line, const char *label, const char *name)
{
	put_related(line, label, "=", name);
}

static void put_pid(struct line *line)
{
	if (number(line, "pid") != GRTRACE_UNKNOWN)
		put_unsigned(line, "pid");
}

static void put_status(struct line *line)
{
	trace_seq_printf(line->seq, " status=%s",
			 grtrace_status_label(number(line, "status")).text);
}

static void put_key(struct line *line)
{
	put_unsigned(line, "ctx");
	put_unsigned(line, "seqno");
}

static void put_ring_id(struct line *line)
{
	if (number(line, "ring_id"))
		put_unsigned(line, "ring_id");
}

static void put_names(struct line *line)
{
	put_text(line, "device");
	put_text(line, "ring");
	put_ring_id(line);
	put_named(line, "engine", grtrace_engine_names);
	put_pid(line);
	if (number(line, "ns_pid") != number(line, "pid"))
		put_unsigned(line, "ns_pid");
	put_text(line, "comm");
}

static void print_submit(struct line *line)
{
	put_key(line);
	put_names(line);
}

static void print_step(struct line *line)
{
	put_key(line);
	put_ring_id(line);
}

static void print_start(struct line *line)
{
	print_step(line);
	if (number(line, "start_kind") == GRTRACE_ORIGIN_INFERRED)
		trace_seq_puts(line->seq, " ~inferred");
	else
		trace_seq_puts(line->seq, " measured");
	if (number(line, "late"))
		trace_seq_printf(line->seq, " (written late: it began at %.6f, monotonic)",
				 (double)number(line, "time_ns") / GRTRACE_NS_PER_S);
}

/* KernelShark cannot set options, so the environment can. Returns 0 for no threshold. */
static int64_t slow_threshold_ns(void)
{
	static bool warned;
	const char *text = options[0].value;
	int64_t ns = 0;

	if (!text || !*text)
		text = getenv("GRTRACE_SLOW");
	if (text && *text && grtrace_duration_parse(text, 1000, &ns) && !warned) {
		fputs("grtrace plugin: the threshold for slow jobs is not a duration; write it like 16ms or 500us\n",
		      stderr);
		warned = true;
	}
	return ns;
}

static void put_execution(struct line *line, bool inferred)
{
	/* A batched job has only the time of signalling one more fence, whatever else happened. */
	bool at_least = flag(line, "batched");
	bool at_most = !at_least && (flag(line, "shared") || flag(line, "with_run_job"));

	put_related(line, "queue", relation(at_least, at_most && inferred, inferred), "t_queue_ns");
	put_related(line, "exec", relation(at_most, at_least, inferred), "t_exec_ns");
}

static void put_bound_reasons(struct line *line, bool unnoticed)
{
	static const struct {
		const char *field, *reason;
	} reasons[] = { { "shared", "shared" },
			{ "batched", "batched" },
			{ "with_run_job", "run_job" } };
	const char *before = " bound=";

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (flag(line, reasons[i].field)) {
			trace_seq_printf(line->seq, "%s%s", before, reasons[i].reason);
			before = ",";
		}
	}
	if (unnoticed)
		trace_seq_printf(line->seq, "%send_not_seen", before);
}

static void print_complete(struct line *line)
{
	bool inferred = number(line, "start_kind") == GRTRACE_ORIGIN_INFERRED;
	/* It was on the hardware, and nobody saw when it ended. */
	bool unnoticed = number(line, "t_sched_ns") >= 0 && number(line, "t_complete_ns") < 0;
	int64_t slow_ns = slow_threshold_ns();

	if (number(line, "status"))
		trace_seq_puts(line->seq, " FAILED");
	/* With no submit the latency is unknown, but it is at least the execution. */
	if (slow_ns &&
	    (number(line, "latency_ns") > slow_ns || number(line, "t_exec_ns") > slow_ns))
		trace_seq_puts(line->seq, " SLOW");
	put_key(line);
	put_status(line);
	put_related(line, "latency", relation(unnoticed, false, false), "latency_ns");
	put_duration(line, "sched", "t_sched_ns");
	if (number(line, "t_gpu_wait_ns"))
		put_duration(line, "gpu_wait", "t_gpu_wait_ns");
	put_execution(line, inferred);
	put_duration(line, "complete", "t_complete_ns");
	if (inferred)
		trace_seq_puts(line->seq, " start=inferred");
	put_bound_reasons(line, unnoticed);
	put_names(line);
}

static void print_wait_enter(struct line *line)
{
	put_named(line, "waiter", grtrace_waiter_names);
	if (number(line, "waiter") == GRTRACE_WAITER_JOB)
		put_key(line);
	put_pid(line);
	trace_seq_printf(line->seq, " fence=%" PRIu64 ":%" PRIu64,
			 (uint64_t)number(line, "fence_ctx"),
			 (uint64_t)number(line, "fence_seqno"));
}

static void print_wait_exit(struct line *line)
{
	print_wait_enter(line);
	put_duration(line, "waited", "wait_ns");
	if (!number(line, "signaled"))
		trace_seq_puts(line->seq, " (not signalled)");
}

static void print_ctx_switch(struct line *line)
{
	put_unsigned(line, "prev_ctx");
	trace_seq_puts(line->seq, " ==>");
	print_step(line);
	if (number(line, "switch_kind") == GRTRACE_ORIGIN_INFERRED)
		trace_seq_puts(line->seq, " ~inferred");
}

/* Older recordings lack these fields. */
static void put_place(struct line *line)
{
	if (tep_find_field(line->event, "address") && number(line, "address") != GRTRACE_UNKNOWN)
		trace_seq_printf(line->seq, " address=0x%" PRIx64,
				 (uint64_t)number(line, "address"));
	if (tep_find_field(line->event, "device"))
		put_text(line, "device");
}

static void print_irq(struct line *line)
{
	put_unsigned(line, "source");
	put_ring_id(line);
	put_place(line);
}

static void print_error(struct line *line)
{
	put_named(line, "kind", grtrace_error_names);
	if (number(line, "status"))
		put_status(line);
	if (number(line, "ctx") || number(line, "seqno"))
		put_key(line);
	put_ring_id(line);
	put_pid(line);
	put_place(line);
}

static void print_window(struct line *line)
{
	int64_t window_ns = number(line, "window_ns");
	const char *busy = relation(flag(line, "busy_at_most"), false, false);
	const char *latency = relation(flag(line, "latency_at_most"), false, false);

	put_text(line, "device");
	put_text(line, "ring");
	put_ring_id(line);
	put_duration(line, "window", "window_ns");
	put_unsigned(line, "count");
	if (window_ns > 0)
		trace_seq_printf(line->seq, " busy%s%.1f%%", busy,
				 100 * (double)number(line, "busy_ns") / (double)window_ns);
	put_related(line, "latency_min", latency, "latency_min_ns");
	put_related(line, "latency_mean", latency, "latency_mean_ns");
	put_related(line, "latency_max", latency, "latency_max_ns");
	trace_seq_printf(line->seq, " depth_mean=%.2f",
			 (double)number(line, "depth_mean_milli") / 1000);
	put_unsigned(line, "depth_peak");
}

static void print_thinning(struct line *line)
{
	static const char *const counts[] = { "filtered", "sampled_out", "rate_limited", "hidden" };
	char raw[GRTRACE_THINNING_TEXT_MAX], shown[GRTRACE_ESCAPED(sizeof(raw))];

	put_unsigned(line, "written");
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		if (number(line, counts[i]))
			put_unsigned(line, counts[i]);
	}
	if (!grtrace_record_text(line->record, tep_find_field(line->event, "settings"), raw,
				 sizeof(raw)))
		line->damaged = true;
	else if (*raw)
		trace_seq_printf(line->seq, " (thinned by %s)",
				 grtrace_text_escape(shown, sizeof(shown), raw));
	else
		trace_seq_puts(line->seq, " (no longer thinned)");
}

static struct printer {
	const char *event;
	void (*print)(struct line *line);
} printers[] = {
	{ "grtrace_job_submit", print_submit },
	{ "grtrace_job_commit", print_step },
	{ "grtrace_job_start", print_start },
	{ "grtrace_job_end", print_step },
	{ "grtrace_job_complete", print_complete },
	{ "grtrace_sync_wait_enter", print_wait_enter },
	{ "grtrace_sync_wait_exit", print_wait_exit },
	{ "grtrace_ctx_switch", print_ctx_switch },
	{ "grtrace_irq", print_irq },
	{ "grtrace_error", print_error },
	{ "grtrace_window", print_window },
	{ "grtrace_thinning", print_thinning },
};

/* As GRTRACE_PLUGIN_MARK says. The event's own format would let control characters through. */
static void put_exact_text(struct trace_seq *out, const struct tep_record *record,
			   const struct tep_format_field *field)
{
	char text[GRTRACE_TSG_TEXT_MAX] = "";

	grtrace_record_text(record, field, text, sizeof(text));
	for (const char *at = text; *at;) {
		uint32_t code;
		int len = (int)grtrace_text_decode(at, &code);

		if (code == GRTRACE_NOT_UTF8 || grtrace_text_is_control(code) || code == '\\' ||
		    code == '|') {
			trace_seq_printf(out, "\\x%02x", (unsigned char)*at++);
			continue;
		}
		while (len--)
			trace_seq_putc(out, *at++);
	}
}

/* Names come last, since they may hold blanks. */
static void put_exact(struct trace_seq *out, const struct tep_record *record,
		      const struct tep_event *event)
{
	const struct tep_format_field *field;
	int64_t value;

	trace_seq_puts(out, GRTRACE_PLUGIN_MARK);
	for (field = event->format.fields; field; field = field->next) {
		if (!(field->flags & TEP_FIELD_IS_ARRAY) &&
		    grtrace_record_number(record, field, &value))
			trace_seq_printf(out,
					 field->flags & TEP_FIELD_IS_SIGNED ? " %s=%" PRId64 :
									      " %s=%" PRIu64,
					 field->name, value);
	}
	for (field = event->format.fields; field; field = field->next) {
		if (field->flags & TEP_FIELD_IS_ARRAY) {
			trace_seq_printf(out, " %s=", field->name);
			put_exact_text(out, record, field);
		}
	}
}

static int handle(struct trace_seq *out, struct tep_record *record, struct tep_event *event,
		  void *context)
{
	const struct printer *printer = context;
	struct trace_seq seq;
	struct line line = { &seq, record, event, false };
	bool printed;

	trace_seq_init(&seq);
	printer->print(&line);
	trace_seq_terminate(&seq);
	printed = !line.damaged && seq.state == TRACE_SEQ__GOOD;
	/* Every word begins with a blank. */
	if (printed) {
		trace_seq_puts(out, seq.buffer + 1);
		put_exact(out, record, event);
	}
	trace_seq_destroy(&seq);
	return !printed;
}

static int handle_kfd(struct trace_seq *out, struct tep_record *record, struct tep_event *event,
		      void *context)
{
	int which = grtrace_kfd_find(event->name);
	struct grtrace_listed_layout layout;
	struct grtrace_kfd_record kfd;
	char text[GRTRACE_KFD_TEXT_MAX];

	grtrace_listed_layout_find(&layout, grtrace_kfd_events[which].fields, event);
	if (!grtrace_kfd_decode(&kfd, which, &layout, record))
		return 1;
	grtrace_kfd_describe(text, which, &kfd);
	trace_seq_puts(out, text);
	put_exact(out, record, event);
	return 0;
}

static int handle_tsg(struct trace_seq *out, struct tep_record *record, struct tep_event *event,
		      void *context)
{
	int which = grtrace_tsg_find(event->name);
	struct grtrace_listed_layout layout;
	struct grtrace_tsg_record tsg;
	char text[GRTRACE_TSG_TEXT_MAX];

	grtrace_listed_layout_find(&layout, grtrace_tsg_events[which].fields, event);
	if (!grtrace_tsg_decode(&tsg, which, &layout, record))
		return 1;
	grtrace_tsg_describe(text, which, &tsg);
	trace_seq_puts(out, text);
	put_exact(out, record, event);
	return 0;
}

int TEP_PLUGIN_LOADER(struct tep_handle *tep);
void TEP_PLUGIN_UNLOADER(struct tep_handle *tep);

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++)
		tep_register_event_handler(tep, -1, "grtrace", printers[i].event, handle,
					   &printers[i]);
	for (int i = 0; i < GRTRACE_KFD_NR_EVENTS; i++)
		tep_register_event_handler(tep, -1, "grtrace", grtrace_kfd_events[i].name,
					   handle_kfd, NULL);
	for (int i = 0; i < GRTRACE_TSG_NR_EVENTS; i++)
		tep_register_event_handler(tep, -1, "grtrace", grtrace_tsg_events[i].name,
					   handle_tsg, NULL);
	tep_plugin_add_options("grtrace", options);
	return 0;
}

void TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++)
		tep_unregister_event_handler(tep, -1, "grtrace", printers[i].event, handle,
					     &printers[i]);
	for (int i = 0; i < GRTRACE_KFD_NR_EVENTS; i++)
		tep_unregister_event_handler(tep, -1, "grtrace", grtrace_kfd_events[i].name,
					     handle_kfd, NULL);
	for (int i = 0; i < GRTRACE_TSG_NR_EVENTS; i++)
		tep_unregister_event_handler(tep, -1, "grtrace", grtrace_tsg_events[i].name,
					     handle_tsg, NULL);
	tep_plugin_remove_options(options);
}
