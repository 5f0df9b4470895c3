// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/records/tsg_text.h"

#include <stdio.h>
#include <string.h>

#include "common/names.h"
#include "common/sentence.h"
#include "common/text.h"

struct grtrace_label grtrace_tsg_engine_label(int64_t engine_type)
{
	const struct grtrace_tsg_engines *run = grtrace_tsg_engines_of(engine_type, false);
	struct grtrace_label label = { "" };

	if (run)
		snprintf(label.text, sizeof(label.text), "%s%d", run->name,
			 (int)(run->index + engine_type - run->type));
	else if (engine_type > 0)
		snprintf(label.text, sizeof(label.text), "0x%x", (unsigned int)engine_type);
	return label;
}

static bool is(const struct grtrace_listed_field *field, const char *name)
{
	return !strcmp(field->name, name);
}

static void put_number(struct grtrace_appender *out, const struct grtrace_listed_field *field,
		       long long value)
{
	if (field->kind == GRTRACE_LISTED_REGISTER || is(field, "token") || is(field, "status"))
		grtrace_append(out, " %s=0x%llx", field->name, value);
	else if (is(field, "duration_ns"))
		grtrace_append(out, " took=%s", grtrace_duration_label(value).text);
	else if (is(field, "timeslice_us"))
		grtrace_append(out, " timeslice=%lldus", value);
	else if (is(field, "engine_type"))
		grtrace_append(out, " engine=%s", grtrace_tsg_engine_label(value).text);
	else if (is(field, "interleave") && value <= GRTRACE_TSG_INTERLEAVE_HIGH)
		grtrace_append(out, " interleave=%s", grtrace_tsg_interleave_names[value]);
	else
		grtrace_append(out, " %s=%lld", field->name, value);
}

static void put_field(struct grtrace_appender *out, const struct grtrace_listed_field *field,
		      const struct grtrace_tsg_record *record)
{
	const char *text = (const char *)record + field->offset;
	char shown[GRTRACE_TSG_TEXT_MAX];
	long long value;

	if (field->kind == GRTRACE_LISTED_TEXT) {
		if (*text)
			grtrace_append(out, " %s=%s", field->name,
				       grtrace_text_escape(shown, sizeof(shown), text));
		return;
	}
	value = grtrace_listed_number(record, field);
	if (value < 0 || is(field, "time_ns") || is(field, "engine") ||
	    (is(field, "ns_pid") && value == record->pid))
		return;
	if (!value && (field->value_names || field->kind == GRTRACE_LISTED_REGISTER ||
		       is(field, "key") || is(field, "status")))
		return;
	if (field->value_names)
		grtrace_append(out, " %s=%s", field->name,
			       grtrace_name_of(field->value_names, value));
	else
		put_number(out, field, value);
}

/* What happened comes before the TSG's state, and its identifiers come last. */
static int turn_of(const struct grtrace_listed_field *field)
{
	if (is(field, "op") || is(field, "cause") || is(field, "token") || is(field, "xid"))
		return 0;
	if (is(field, "key") || is(field, "client") || is(field, "handle") ||
	    is(field, "channel") || is(field, "via") || field->kind == GRTRACE_LISTED_TEXT)
		return 2;
	return 1;
}

void grtrace_tsg_describe(char buf[GRTRACE_TSG_TEXT_MAX], enum grtrace_tsg_event event,
			  const struct grtrace_tsg_record *record)
{
	struct grtrace_appender out = { buf, buf + GRTRACE_TSG_TEXT_MAX };

	*buf = '\0';
	if (!record->allowed || record->status > 0)
		grtrace_append(&out, record->allowed ? " FAILED" : " DENIED");
	for (int turn = 0; turn < 3; turn++) {
		const struct grtrace_listed_field *field = grtrace_tsg_events[event].fields;

		for (; field->name; field++) {
			if (turn_of(field) == turn)
				put_field(&out, field, record);
		}
	}
	/* Every word begins with a blank. */
	memmove(buf, buf + 1, out.at - buf);
}
