// SPDX-License-Identifier: GPL-2.0
/*
 * The text of tracefs, trace-cmd report and perf script. It is also the only way to read a live
 * buffer without consuming it.
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/read/kfd.h"
#include "analysis/read/lines.h"
#include "analysis/read/pasted.h"
#include "analysis/read/read.h"
#include "analysis/read/schema.h"
#include "analysis/read/stock/stock.h"
#include "analysis/read/text_head.h"
#include "analysis/read/tsg.h"
#include "common/log.h"
#include "common/names.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
/* Only the start of a longer line is read; none of ours is. */
#define RECORD_MAX 4096

/* What an event points to. */
struct parsed {
	const char *text;
	struct grtrace_text_task task;
	struct grtrace_kfd_record kfd;
	struct grtrace_tsg_record tsg;
	struct grtrace_stock_record stock;
};

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static bool parse_value(const struct grtrace_field_schema *field, const char *text, int64_t *value)
{
	char *end;

	if (field->value_names && isalpha((unsigned char)*text)) {
		*value = grtrace_value_of(field->value_names, text);
		/* A name from a later release. */
		if (*value < 0)
			*value = field->max;
		return true;
	}
	errno = 0;
	*value = *text == '-' ? strtoll(text, &end, 10) : (int64_t)strtoull(text, &end, 10);
	return end != text && !*end && !errno;
}

/* Copies what follows @key into @buf, and ends @text at the key. */
static void take_name(char *at, const char *key, char *buf, size_t size)
{
	strncpy(buf, at + strlen(key), size - 1);
	*at = '\0';
}

/* The names come last, in this order, and may hold blanks. */
static bool take_names(char *text, struct grtrace_names *names)
{
	char *device = strstr(text, " device=");
	char *ring = device ? strstr(device, " ring=") : NULL;
	char *comm = ring ? strstr(ring, " comm=") : NULL;

	if (!comm)
		return false;
	take_name(comm, " comm=", names->comm, sizeof(names->comm));
	take_name(ring, " ring=", names->ring, sizeof(names->ring));
	take_name(device, " device=", names->device, sizeof(names->device));
	return true;
}

/* What comes last in these two may hold blanks. */
static bool take_tail(char *text, struct grtrace_event *event)
{
	const char *key = event->type == GRTRACE_EVENT_WINDOW ? " device=" : " settings=";
	char *tail = strstr(text, key);

	if (!tail)
		return false;
	*tail = '\0';
	if (event->type == GRTRACE_EVENT_THINNING)
		event->settings = tail + strlen(key);
	return true;
}

static bool parse_fields(char *text, struct grtrace_event *event)
{
	uint32_t missing = grtrace_events[event->type].fields;
	char *word, *rest;

	if (grtrace_events[event->type].has_names && !take_names(text, &event->names))
		return false;
	if ((event->type == GRTRACE_EVENT_WINDOW || event->type == GRTRACE_EVENT_THINNING) &&
	    !take_tail(text, event))
		return false;
	/* Errors and interrupts end in a device's name, which may hold blanks too. */
	rest = strstr(text, " device=");
	if (rest)
		*rest = '\0';
	for (word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
		char *value = strchr(word, '=');

		if (!value)
			return false;
		*value++ = '\0';
		for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
			if (!(missing & 1U << i) || strcmp(word, grtrace_fields[i].name) != 0)
				continue;
			if (!parse_value(&grtrace_fields[i], value, &event->field[i]))
				return false;
			missing &= ~(1U << i);
		}
	}
	for (uint32_t left = missing; left; left &= left - 1)
		event->field[__builtin_ctz(left)] = GRTRACE_UNKNOWN;
	return !(missing & ~GRTRACE_OPTIONAL_FIELDS) && grtrace_schema_valid(event);
}

/* Ends @text at its first colon, and returns what follows. */
static char *split_name(char *text)
{
	char *colon = text + strcspn(text, ":");

	if (*colon)
		*colon++ = '\0';
	return skip_blanks(colon);
}

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	snprintf(buf, size, "%s", ((const struct parsed *)event->origin)->text);
}

static const char *thread_name(const struct grtrace_event *event)
{
	return ((const struct parsed *)event->origin)->task.comm;
}

/* "NAME <-CALLER" from the kernel; trace-cmd has "<-- CALLER", or none. Either may add offsets. */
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

/* Passes over trace-cmd's "(+DELTA)", and perf's period and "SYSTEM:". */
static char *find_name(char *text)
{
	char *word = text;
	size_t len;

	if (!strncmp(text, "(+", 2) && strchr(text, ')'))
		text = word = skip_blanks(strchr(text, ')') + 1);
	len = strspn(word, DIGITS);
	if (len && isblank((unsigned char)word[len]))
		word = skip_blanks(word + len);
	word += strcspn(word, ":" BLANKS);
	if (*word++ != ':')
		return text;
	len = strcspn(word, ":" BLANKS);
	return len && word[len] == ':' ? word : text;
}

static void parse_stock(const char *text, struct grtrace_event *event, struct parsed *parsed)
{
	const struct grtrace_stock_schema *schema = grtrace_stock_find(event->name);

	if (!schema)
		return;
	grtrace_stock_parse(&parsed->stock, schema, text);
	parsed->stock.comm = parsed->task.comm[0] ? parsed->task.comm : NULL;
	parsed->stock.tgid = parsed->task.tgid;
	event->stock = &parsed->stock;
}

static void parse_tsg(char *text, struct grtrace_event *event, struct grtrace_tsg_record *record)
{
	int which = grtrace_tsg_find(event->name);

	grtrace_schema_take_tsg(event, which,
				grtrace_tsg_parse(record, which, text) ? record : NULL);
}

/* @body stays whole, for printing; @name is a copy of it to cut up. */
static void parse_body(const char *body, char *name, struct grtrace_event *event,
		       struct parsed *parsed)
{
	struct grtrace_kfd_record *kfd = &parsed->kfd;
	const char *arrow = strstr(name, " <-");
	char *rest;
	int kfd_event;

	event->type = GRTRACE_EVENT_OTHER;
	event->print = print;
	event->thread_name = thread_name;
	event->tgid = parsed->task.tgid;
	event->origin = parsed;
	parsed->text = body;
	if (arrow && !memchr(name, ':', arrow - name)) {
		parse_function(name, event);
		return;
	}
	rest = split_name(name);
	event->name = name;
	parsed->text = body + (rest - name);
	event->type = grtrace_schema_find(name);
	kfd_event = grtrace_kfd_find(name);
	if (event->type != GRTRACE_EVENT_OTHER) {
		if (!parse_fields(rest, event))
			event->type = GRTRACE_EVENT_DAMAGED;
	} else if (kfd_event >= 0) {
		grtrace_schema_take_kfd(event, kfd_event,
					grtrace_kfd_parse(kfd, kfd_event, rest) ? kfd : NULL);
	} else if (grtrace_starts(name, "grtrace_") && grtrace_tsg_find(name) >= 0) {
		parse_tsg(rest, event, &parsed->tsg);
	} else if (!strcmp(name, "function")) {
		parse_function(rest, event);
	} else if (!strcmp(name, "tracing_mark_write")) {
		grtrace_schema_read_mark(event, rest, kfd);
	} else if (!strcmp(name, "print")) {
		grtrace_schema_read_mark(event, split_name(rest), kfd);
	} else {
		parse_stock(rest, event, parsed);
	}
}

/* The kernel's header counts what was overwritten; it and trace-cmd also mark gaps. */
static bool parse_loss(const char *line, struct grtrace_event *event)
{
	static const char header[] = "# entries-in-buffer/entries-written: ";
	const char *gap = strstr(line, "CPU:");
	int64_t kept;
	char *end;

	event->type = GRTRACE_EVENT_LOST;
	event->cpu = gap ? (int)(strtoul(gap + strlen("CPU:"), NULL, 10) & INT32_MAX) :
			   GRTRACE_UNKNOWN;
	if (grtrace_starts(line, header)) {
		kept = strtoll(line + strlen(header), &end, 10);
		event->lost_events = *end == '/' && kept >= 0 ? strtoll(end + 1, NULL, 10) : 0;
		if (event->lost_events <= kept || kept < 0)
			return false;
		event->lost_events -= kept;
		return true;
	}
	gap = gap ? strchr(gap, '[') : NULL;
	if (!gap ||
	    !(strstr(gap, "EVENTS DROPPED]") || (strstr(gap, "[LOST ") && strstr(gap, "EVENTS]"))))
		return false;
	event->lost_events = strtoll(gap + strcspn(gap, DIGITS), NULL, 10);
	if (!event->lost_events)
		event->lost_events = GRTRACE_UNKNOWN;
	return true;
}

/* From perf script --show-lost-events. */
static bool parse_perf_loss(const char *body, struct grtrace_event *event)
{
	static const char label[] = "PERF_RECORD_LOST lost ";

	if (!grtrace_starts(body, label))
		return false;
	event->type = GRTRACE_EVENT_LOST;
	event->lost_events = strtoll(body + strlen(label), NULL, 10);
	return true;
}

/* Whether a line that is no record to us has a GPU event in it all the same. */
static bool has_gpu_event(const char *line)
{
	char name[64];

	if (*line == '#')
		return false;
	for (size_t len; *line; line += len + !!line[len]) {
		len = strcspn(line, ":" BLANKS);
		if (line[len] != ':' || len >= sizeof(name))
			continue;
		memcpy(name, line, len);
		name[len] = '\0';
		if (grtrace_stock_find(name) || grtrace_schema_find(name) != GRTRACE_EVENT_OTHER)
			return true;
	}
	return false;
}

static char *tidy(const struct grtrace_lines *lines)
{
	size_t len = MIN(grtrace_pasted_clean_gently(lines->text, lines->len), RECORD_MAX - 1);

	while (len && isblank((unsigned char)lines->text[len - 1]))
		len--;
	lines->text[len] = '\0';
	return lines->text;
}

int grtrace_read_text_lines(struct grtrace_lines *lines, int64_t until_ns, grtrace_event_fn fn,
			    void *data)
{
	static const struct grtrace_stock_record unread = { .kind = GRTRACE_STOCK_DAMAGED };
	static const struct grtrace_event damaged = { .type = GRTRACE_EVENT_OTHER,
						      .stock = &unread };
	static const struct grtrace_event unended = { .type = GRTRACE_EVENT_OTHER,
						      .unended = true };
	const char *name = lines->bytes.name;
	char copy[RECORD_MAX];
	bool is_trace = false, misshapen = false;
	struct parsed parsed;
	int64_t records = 0;
	int err = 0;

	while (!err && grtrace_lines_next(lines)) {
		struct grtrace_event event = { 0 };
		char *line = tidy(lines), *body = grtrace_text_head(line, &event, &parsed.task);

		if (lines->end == GRTRACE_LINE_NUL) {
			err = body || has_gpu_event(line) ? fn(data, &damaged) : 0;
			continue;
		}
		/* Cut to "seqno=1", a "seqno=12" would end another job. */
		if (lines->end == GRTRACE_LINE_UNENDED && (body || (records && *line))) {
			is_trace = true;
			err = fn(data, &unended);
			break;
		}
		if (!body) {
			is_trace |= strstr(line, "# tracer: ") != NULL;
			if (parse_loss(line, &event)) {
				err = fn(data, &event);
			} else if (has_gpu_event(line)) {
				misshapen = true;
				err = fn(data, &damaged);
			}
			continue;
		}
		is_trace = true;
		records++;
		if (event.stamp_ns > until_ns)
			break;
		body = find_name(body);
		if (!parse_perf_loss(body, &event))
			parse_body(body, memcpy(copy, body, strlen(body) + 1), &event, &parsed);
		err = fn(data, &event);
	}
	err = grtrace_lines_close(lines, err);
	if (!err && lines->is_empty)
		err = grtrace_fail(EINVAL, "%s is empty; record a trace with 'grtrace record'",
				   name);
	if (!err && !records && misshapen)
		err = grtrace_fail(
			EINVAL,
			"%s has GPU events, but not after the usual 'TASK-PID [CPU] SECONDS:'; print it without the latency format, with 'trace-cmd report -N -t' or 'perf script --ns'",
			name);
	if (!err && !is_trace)
		err = grtrace_fail(
			EINVAL,
			"%s is not a trace; give a trace.dat, the text of one, or a folder made by gpu-ftrace. A ROCm log goes with --amd-log, and ioctls with --cpu",
			name);
	return err;
}

int grtrace_read_text(FILE *in, const char *name, int64_t until_ns, grtrace_event_fn fn, void *data)
{
	struct grtrace_lines lines;

	grtrace_lines_attach(&lines, in, name);
	return grtrace_read_text_lines(&lines, until_ns, fn, data);
}
