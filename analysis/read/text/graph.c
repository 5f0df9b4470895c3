// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/text/graph.h"

#include <ctype.h>
#include <sys/param.h>

#include "analysis/read/scan.h"
#include "common/units.h"

/* The kernel cuts the name to 7 bytes, and pads this column to 14. */
#define TASK_WIDTH_MAX 24

/* Returns what follows the column DURATION, which may be blank; or @text if there is no column. */
static const char *parse_duration(const char *text, int64_t *ns)
{
	const char *at = scan_blanks(text);

	*ns = GRTRACE_UNKNOWN;
	if (*at == '|')
		return at + 1;
	/* A mark tells its order of magnitude. */
	at += *at && strchr("+!#*@$", *at);
	at = scan_word(scan_word(scan_time(at, GRTRACE_NS_PER_US, ns), "us"), "|");
	if (!at)
		*ns = GRTRACE_UNKNOWN;
	return at ? at : text;
}

/* Returns what follows the name, and the "[MODULE]" after it; or NULL. */
static const char *take_function(const char *text, struct grtrace_call_step *step)
{
	size_t len = 0;

	text = scan_blanks(text);
	while (text && (isalnum((unsigned char)text[len]) || text[len] == '_' || text[len] == '.'))
		len++;
	if (!len)
		return NULL;
	memcpy(step->function, text, MIN(len, sizeof(step->function) - 1));
	step->function[MIN(len, sizeof(step->function) - 1)] = '\0';
	return scan_word(text + len, "[") ? scan_past(text + len, "]") : text + len;
}

/* The events' own formats are "--> NAME (DEPTH)" and "<-- NAME (DEPTH) (start: HEX end: HEX)". */
static bool parse_plain_step(const char *text, struct grtrace_call_step *step)
{
	const char *raw = scan_word(text, "func="), *start, *end;
	uint64_t start_ns = 0, end_ns = 0;
	int64_t depth = 0;

	text = take_function(raw ?: scan_word(text, "-->") ?: scan_word(text, "<--"), step);
	start = scan_hex(scan_past(text, raw ? "calltime=" : "start:"), &start_ns);
	end = scan_hex(scan_past(text, raw ? "rettime=" : "end:"), &end_ns);
	step->returns = start;
	step->enters = !start;
	if (end && end_ns - start_ns <= INT64_MAX)
		step->duration_ns = (int64_t)(end_ns - start_ns);
	if (!scan_decimal(scan_past(text, raw ? "depth=" : "("), &depth) || depth > INT16_MAX)
		return false;
	step->depth = (int)depth;
	return true;
}

bool grtrace_graph_step_parse(const char *text, struct grtrace_call_step *step)
{
	const char *indent = parse_duration(text, &step->duration_ns), *at = scan_blanks(indent);

	/* Two blanks follow the column, unless a web page has merged them and the indentation. */
	step->depth = indent != text && at - indent < 2 ? GRTRACE_UNKNOWN : (int)(at - indent);
	step->function[0] = '\0';
	step->enters = *at != '}';
	step->returns = true;
	if (!step->enters) {
		take_function(scan_word(at + 1, "/*"), step);
		return true;
	}
	at = take_function(at, step);
	if (!at || *at != '(')
		return indent == text && parse_plain_step(text, step);
	/* Arguments may come between. */
	at = strpbrk(at, ";{");
	step->returns = at && *at == ';';
	return at;
}

const char *grtrace_graph_comment(const char *text)
{
	int64_t ns;

	return scan_blanks(scan_word(parse_duration(text, &ns), "/*"));
}

/* Returns what follows "TASK-TID" and @end_mark, or NULL. */
static const char *parse_task(const char *text, const char *end_mark,
			      struct grtrace_text_task *task)
{
	const char *limit = text + strnlen(text, TASK_WIDTH_MAX);

	for (const char *dash = text; (dash = memchr(dash, '-', limit - dash)); dash++) {
		int64_t tid;
		const char *end = scan_is_digit(dash[1]) ? scan_decimal(dash + 1, &tid) : NULL;
		const char *rest = scan_word(end, end_mark);

		if (rest && (*end_mark || !*rest)) {
			grtrace_text_task_parse(text, end, task);
			return rest;
		}
	}
	return NULL;
}

/* As in "d.h1. |". */
static const char *skip_flags(const char *text)
{
	const char *flags = scan_blanks(text), *end = flags;

	while (isalnum((unsigned char)*end) || *end == '.')
		end++;
	if (end - flags < 4 || end - flags > 6 || scan_is_digit(*flags))
		return text;
	return scan_word(end, "|") ?: text;
}

/* @text is "TASK-TID => TASK-TID", if the line is a switch. */
static void note_switch(const char *text, struct grtrace_graph_cpu *cpu)
{
	struct grtrace_text_task earlier;

	text = parse_task(text, "=>", &earlier);
	if (!text || !parse_task(text, "", &cpu->task))
		return;
	cpu->earlier_tid = cpu->is_known ? GRTRACE_UNKNOWN : earlier.tid;
	cpu->is_known = true;
}

/* Returns what follows the columns of times and the CPU. */
static const char *parse_time_and_cpu(const char *line, struct grtrace_text_head *head)
{
	int64_t stamp_ns = 0, since_ns = 0, cpu = 0;
	const char *after = scan_time(line, GRTRACE_NS_PER_S, &stamp_ns);

	if (scan_word(after, "|") && memchr(line, '.', after - line)) {
		head->stamp_ns = stamp_ns;
		line = scan_word(after, "|");
	}
	/* The latency tracers count from the start. Unlike a duration, a CPU follows that time. */
	after = scan_word(scan_word(scan_time(line, GRTRACE_NS_PER_US, &since_ns), "us"), "|");
	line = scan_word(scan_decimal(after, &cpu), ")") ? after : line;
	if (line == after && head->stamp_ns == GRTRACE_UNKNOWN)
		head->stamp_ns = since_ns;
	after = scan_decimal(line, &cpu);
	if (!after || *after != ')' || cpu > INT32_MAX)
		return line;
	head->cpu = (int32_t)cpu;
	return after + 1;
}

const char *grtrace_graph_head_parse(const char *line, struct grtrace_graph_threads *threads,
				     struct grtrace_text_head *head)
{
	struct grtrace_graph_cpu *cpu = NULL;
	struct grtrace_call_step step;
	const char *text, *after_task;
	bool has_duration_column;

	if (!threads && !strchr(line, '|'))
		return NULL;
	*head = (struct grtrace_text_head){ .stamp_ns = GRTRACE_UNKNOWN,
					    .task = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN, "" },
					    .cpu = GRTRACE_UNKNOWN,
					    .earlier_tid = GRTRACE_UNKNOWN,
					    .style = GRTRACE_TEXT_GRAPH };
	text = parse_time_and_cpu(line, head);
	if (threads && head->cpu >= 0 && head->cpu < GRTRACE_GRAPH_CPUS)
		cpu = &threads->cpus[head->cpu];
	after_task = parse_task(text, "|", &head->task);
	text = skip_flags(after_task ?: text);
	has_duration_column = parse_duration(text, &step.duration_ns) != text;
	if (!threads && head->stamp_ns == GRTRACE_UNKNOWN && step.duration_ns == GRTRACE_UNKNOWN &&
	    !(has_duration_column && head->cpu >= 0))
		return NULL;
	if (!grtrace_graph_comment(text) && !grtrace_graph_step_parse(text, &step)) {
		if (cpu)
			note_switch(text, cpu);
		return NULL;
	}
	if (!after_task && cpu && cpu->is_known) {
		head->task = cpu->task;
		head->earlier_tid = cpu->earlier_tid;
		cpu->earlier_tid = GRTRACE_UNKNOWN;
	}
	return text;
}
