// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/text/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/read/display.h"
#include "analysis/read/kfd.h"
#include "analysis/read/scan.h"
#include "analysis/read/sched.h"
#include "analysis/read/schema.h"
#include "analysis/read/stock/stock.h"
#include "analysis/read/text/fields.h"
#include "analysis/read/text/graph.h"
#include "analysis/read/tsg.h"
#include "common/names.h"

#define BLANKS " \t"
#define MARKER "tracing_mark_write"
#define PERF_LOSS "PERF_RECORD_LOST lost "
#define PERF_ADDRESS_WIDTH 16

/* What an event points to. */
struct parsed {
	const struct grtrace_text_task *task;
	/* The event's own text, as it came. */
	const char *text;
	int text_len;
	union {
		struct grtrace_kfd_record kfd;
		struct grtrace_tsg_record tsg;
		struct grtrace_stock_record stock;
		struct grtrace_sched_record sched;
		struct grtrace_display_record display;
	};
	/* The line's body, which is cut up. */
	char copy[GRTRACE_TEXT_RECORD_MAX];
};

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	const struct parsed *parsed = event->origin;

	snprintf(buf, size, "%.*s", parsed->text_len, parsed->text);
}

static const char *thread_name(const struct grtrace_event *event)
{
	return ((const struct parsed *)event->origin)->task->comm;
}

bool grtrace_text_is_gpu_event(const char *name)
{
	return grtrace_stock_find(name) || grtrace_schema_find(name) != GRTRACE_EVENT_OTHER;
}

/* Ends @text at its first colon, and returns what follows. */
static char *split_name(char *text)
{
	char *colon = strchrnul(text, ':');

	if (*colon)
		*colon++ = '\0';
	return (char *)scan_blanks(colon);
}

/* The kernel prints "NAME <-CALLER", and trace-cmd "NAME <-- CALLER". Either may add offsets. */
static void parse_function(char *text, struct grtrace_event *event)
{
	char *caller = strstr(text, "<-");

	event->name = "function";
	event->function = text;
	event->caller = "";
	if (caller) {
		caller += strspn(caller, "<-" BLANKS);
		caller[strcspn(caller, "+" BLANKS)] = '\0';
		event->caller = caller;
	}
	text[strcspn(text, "+(" BLANKS)] = '\0';
}

/* perf's columns addr and ip follow the event's text, each as hex in 16 columns; then symbols. */
static void drop_perf_columns(char *text)
{
	for (char *blank = strchr(text, ' '); blank; blank = strchr(blank + 1, ' ')) {
		const char *word = scan_blanks(blank), *end;

		if (word == blank + 1 && (word[0] != 'f' || word[1] != 'f'))
			continue;
		end = word + strspn(word, "0123456789abcdef");
		if (end - blank >= PERF_ADDRESS_WIDTH && (!*end || *end == ' ')) {
			*blank = '\0';
			return;
		}
	}
}

static bool parse_own(char *text, struct grtrace_event *event, struct parsed *parsed)
{
	int which;

	event->type = grtrace_schema_find(event->name);
	if (event->type != GRTRACE_EVENT_OTHER) {
		if (!grtrace_fields_parse(text, event))
			event->type = GRTRACE_EVENT_DAMAGED;
		return true;
	}
	which = grtrace_kfd_find(event->name);
	if (which >= 0) {
		bool valid = grtrace_kfd_parse(&parsed->kfd, which, text);

		grtrace_schema_take_kfd(event, which, valid ? &parsed->kfd : NULL);
		return true;
	}
	which = grtrace_tsg_find(event->name);
	if (which >= 0) {
		bool valid = grtrace_tsg_parse(&parsed->tsg, which, text);

		grtrace_schema_take_tsg(event, which, valid ? &parsed->tsg : NULL);
	}
	return which >= 0;
}

static void parse_stock(const char *text, struct grtrace_event *event, struct parsed *parsed)
{
	const struct grtrace_stock_schema *schema = grtrace_stock_find(event->name);

	if (!schema)
		return;
	grtrace_stock_parse(&parsed->stock, schema, text);
	parsed->stock.comm = parsed->task->comm[0] ? parsed->task->comm : NULL;
	parsed->stock.tgid = parsed->task->tgid;
	event->stock = &parsed->stock;
}

/* Decodes @text as the event that @event names. */
static void parse_event(char *text, struct grtrace_event *event, struct parsed *parsed)
{
	const char *name = event->name;

	if (grtrace_starts(name, "grtrace_") &&
	    parse_own(grtrace_fields_find_exact(text), event, parsed))
		return;
	if (!strcmp(name, "function"))
		parse_function(text, event);
	else if (!strcmp(name, MARKER))
		grtrace_schema_read_mark(event, text, &parsed->kfd);
	else if (!strcmp(name, "print"))
		grtrace_schema_read_mark(event, split_name(text), &parsed->kfd);
	else if (grtrace_display_parse(&parsed->display, name, text))
		event->display = &parsed->display;
	else if (grtrace_sched_parse(&parsed->sched, event, text))
		event->sched = &parsed->sched;
	else if (event->stamp_ns != GRTRACE_UNKNOWN)
		parse_stock(text, event, parsed);
}

/* In a comment of function_graph, a marker's text comes with no name before it. */
static bool is_bare_marker(const char *text)
{
	size_t len = strcspn(text, ":|=" BLANKS);

	return text[len] != ':' || text[len + 1] != ' ' || !memchr(text, '_', len);
}

/* The function tracer's records have no name before them, and so no colon before their arrow. */
static bool is_function(const char *text)
{
	const char *arrow = text + strcspn(text, ":<");

	return arrow[0] == '<' && arrow[1] == '-' && arrow > text && arrow[-1] == ' ';
}

static void parse_body(const char *body, enum grtrace_text_style style, struct grtrace_event *event,
		       struct parsed *parsed)
{
	size_t len = strlen(body);
	char *text = parsed->copy;

	if (style == GRTRACE_TEXT_GRAPH && len >= 3 && !strcmp(body + len - 3, " */"))
		len -= 3;
	*(char *)mempcpy(text, body, len) = '\0';
	if (style == GRTRACE_TEXT_GRAPH && is_bare_marker(text)) {
		event->name = MARKER;
	} else if (is_function(text)) {
		event->name = "function";
	} else {
		event->name = text;
		text = split_name(text);
	}
	parsed->text = body + (text - parsed->copy);
	parsed->text_len = (int)(body + len - parsed->text);
	if (style == GRTRACE_TEXT_PERF)
		drop_perf_columns(text);
	parse_event(text, event, parsed);
}

static int pass_loss(struct grtrace_text_decoder *decoder, int cpu, int64_t lost_events)
{
	const struct grtrace_event event = { .type = GRTRACE_EVENT_LOST,
					     .cpu = cpu,
					     .lost_events = lost_events };

	grtrace_calls_forget(&decoder->calls);
	return decoder->calls.fn(decoder->calls.data, &event);
}

/* Whether @body is an entry or a return of function_graph, as the kernel or trace-cmd prints it. */
static bool parse_step(const char *body, enum grtrace_text_style style,
		       struct grtrace_call_step *step)
{
	if (style == GRTRACE_TEXT_GRAPH)
		return grtrace_graph_step_parse(body, step);
	if (*body != 'f' ||
	    !(grtrace_starts(body, "funcgraph_entry:") || grtrace_starts(body, "funcgraph_exit:") ||
	      grtrace_starts(body, "fgraph_retaddr_entry:")))
		return false;
	return grtrace_graph_step_parse(body + strcspn(body, ":") + 1, step);
}

static int pass_event(struct grtrace_text_decoder *decoder, const struct grtrace_text_head *head,
		      const char *body)
{
	const char *comment = head->style == GRTRACE_TEXT_GRAPH ? grtrace_graph_comment(body) :
								  NULL;
	struct grtrace_call_step step;
	bool is_step = !comment && parse_step(body, head->style, &step);
	struct parsed parsed;
	struct grtrace_event event = { .type = GRTRACE_EVENT_OTHER,
				       .stamp_ns = head->stamp_ns,
				       .in_ticks = head->in_ticks,
				       .untimed = head->stamp_ns == GRTRACE_UNKNOWN,
				       .cpu = head->cpu,
				       .tid = head->task.tid,
				       .tgid = head->task.tgid,
				       .thread_name = thread_name,
				       .print = print,
				       .origin = &parsed };

	parsed.task = &head->task;
	if (!is_step) {
		parse_body(comment ?: body, head->style, &event, &parsed);
		if (event.sched)
			parsed.sched.in_task = head->in_task;
		decoder->nameless += !!strchr(event.name, '=');
		decoder->empty += !parsed.text_len && grtrace_text_is_gpu_event(event.name);
	}
	if (head->stamp_ns != GRTRACE_UNKNOWN)
		decoder->now_ns = head->stamp_ns;
	else if (grtrace_event_is_timely(&event))
		decoder->now_ns = MAX(decoder->now_ns, event.field[GRTRACE_FIELD_TIME]);
	event.stamp_ns = decoder->now_ns;
	return is_step ? grtrace_calls_add(&decoder->calls, &event, &step) :
			 decoder->calls.fn(decoder->calls.data, &event);
}

int grtrace_text_record_pass(struct grtrace_text_decoder *decoder,
			     const struct grtrace_text_record *record, const char *body)
{
	static const struct grtrace_stock_record unread = { .kind = GRTRACE_STOCK_DAMAGED };
	static const struct grtrace_event damaged = { .type = GRTRACE_EVENT_OTHER,
						      .stock = &unread };
	const struct grtrace_text_head *head = &record->head;
	int err = 0;

	if (record->kind == GRTRACE_TEXT_DAMAGED)
		return decoder->calls.fn(decoder->calls.data, &damaged);
	if (record->kind == GRTRACE_TEXT_LOSS)
		return pass_loss(decoder, head->cpu, record->lost_events);
	decoder->records++;
	decoder->untimed += head->stamp_ns == GRTRACE_UNKNOWN;
	/* perf script --show-lost-events */
	if (head->style == GRTRACE_TEXT_PERF && grtrace_starts(body, PERF_LOSS))
		return pass_loss(decoder, head->cpu, strtoll(body + strlen(PERF_LOSS), NULL, 10));
	if (head->earlier_tid != GRTRACE_UNKNOWN)
		err = grtrace_calls_name_thread(&decoder->calls, head->cpu, head->earlier_tid);
	return err ? err : pass_event(decoder, head, body);
}
