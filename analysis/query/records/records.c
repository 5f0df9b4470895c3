// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/records/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/query/records/kfd_text.h"
#include "analysis/query/records/tsg_text.h"
#include "analysis/read/schema.h"
#include "common/mark.h"
#include "common/names.h"

_Static_assert(GRTRACE_KFD_TEXT_MAX + GRTRACE_TSG_TEXT_MAX < GRTRACE_RECORD_TEXT_MAX,
	       "either fits");

static void describe_event(const struct grtrace_event *event, char *buf, size_t size)
{
	if (event->type == GRTRACE_EVENT_KFD) {
		grtrace_kfd_describe(stpcpy(buf, event->existing ? "existing " : ""),
				     event->kfd_event, event->kfd);
	} else if (event->type == GRTRACE_EVENT_TSG) {
		grtrace_tsg_describe(buf, event->tsg_event, event->tsg);
	} else if (event->type == GRTRACE_EVENT_MARK) {
		snprintf(buf, size, GRTRACE_MARK_PREFIX "%.*s", (int)strcspn(event->mark, "\n"),
			 event->mark);
	} else if (event->function && *event->function) {
		snprintf(buf, size, "%s%s%s", event->function, *event->caller ? " <- " : "",
			 event->caller);
	} else {
		event->print(event, buf, size);
	}
}

static void describe_ioctl(const struct grtrace_ioctl_record *record,
			   const struct grtrace_ioctl *call, char *buf, size_t size)
{
	if (record->is_exit)
		snprintf(buf, size,
			 "tid=%" PRId64 "%s%s ret=%" PRId64 " duration_ns=%" PRId64 " comm=%s",
			 record->tid, call ? " cmd=" : "", call ? call->entry.request : "",
			 record->ret, record->duration_ns, record->comm);
	else
		snprintf(buf, size, "tid=%" PRId64 " cmd=%s arg=0x%" PRIx64 " comm=%s", record->tid,
			 record->request, record->arg, record->comm);
}

const char *grtrace_record_detail(const struct grtrace_session_record *record,
				  char buf[GRTRACE_RECORD_TEXT_MAX])
{
	if (record->log)
		return record->log->message;
	if (record->event)
		describe_event(record->event, buf, GRTRACE_RECORD_TEXT_MAX);
	else
		describe_ioctl(record->ioctl, record->call, buf, GRTRACE_RECORD_TEXT_MAX);
	return buf;
}

const char *grtrace_record_prefix(const struct grtrace_session_record *record)
{
	if (record->event)
		return strcmp(record->event->name, record->row.event) != 0 ? "grtrace_" : "";
	return record->log ? "rocm_" : "";
}

struct walk {
	grtrace_arg_fn fn;
	void *data;
};

static void number(const struct walk *walk, const char *name, int type, int64_t value)
{
	walk->fn(walk->data, &(struct grtrace_arg){ name, { type, .number = value }, NULL });
}

static void integer(const struct walk *walk, const char *name, int64_t value)
{
	number(walk, name, GRTRACE_CELL_SIGNED, value);
}

static void text(const struct walk *walk, const char *name, const char *value)
{
	walk->fn(walk->data,
		 &(struct grtrace_arg){ name, { GRTRACE_CELL_TEXT, .text = value }, NULL });
}

static void walk_listed(const struct walk *walk, const struct grtrace_listed_field *field,
			const void *record)
{
	for (; field->name; field++) {
		bool in_hex = field->kind == GRTRACE_LISTED_ADDRESS ||
			      field->kind == GRTRACE_LISTED_REGISTER;

		if (field->kind == GRTRACE_LISTED_TEXT)
			text(walk, field->name, (const char *)record + field->offset);
		else if (field->kind == GRTRACE_LISTED_NAMED)
			text(walk, field->name,
			     grtrace_name_of(field->value_names,
					     grtrace_listed_number(record, field)));
		else
			number(walk, field->name,
			       in_hex ? GRTRACE_CELL_ADDRESS : GRTRACE_CELL_SIGNED,
			       grtrace_listed_number(record, field));
	}
}

static void walk_job_event(const struct walk *walk, const struct grtrace_event *event)
{
	for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
		const struct grtrace_field_schema *field = &grtrace_fields[i];

		if (!grtrace_schema_has(event->type, i))
			continue;
		if (field->value_names)
			text(walk, field->name,
			     grtrace_name_of(field->value_names, event->field[i]));
		else
			number(walk, field->name,
			       field->min == INT64_MIN ? GRTRACE_CELL_COUNT : GRTRACE_CELL_SIGNED,
			       event->field[i]);
	}
	if (!grtrace_events[event->type].has_names)
		return;
	text(walk, "device", event->names.device);
	text(walk, "ring", event->names.ring);
	text(walk, "comm", event->names.comm);
}

static void walk_event(const struct walk *walk, const struct grtrace_event *event)
{
	char buf[GRTRACE_RECORD_TEXT_MAX];

	integer(walk, "common_cpu", event->cpu);
	integer(walk, "common_tid", event->tid);
	if (event->type == GRTRACE_EVENT_KFD) {
		walk_listed(walk, grtrace_kfd_events[event->kfd_event].fields, event->kfd);
		integer(walk, "existing", event->existing);
	} else if (event->type == GRTRACE_EVENT_TSG) {
		walk_listed(walk, grtrace_tsg_events[event->tsg_event].fields, event->tsg);
	} else {
		if (event->type < GRTRACE_NR_JOB_EVENTS)
			walk_job_event(walk, event);
		describe_event(event, buf, sizeof(buf));
		text(walk, "text", buf);
	}
}

static void walk_log(const struct walk *walk, const struct grtrace_log_record *log, int64_t pid)
{
	integer(walk, "pid", pid);
	number(walk, "thread", GRTRACE_CELL_ADDRESS, (int64_t)log->thread);
	integer(walk, "level", log->level);
	text(walk, "text", log->message);
}

static void walk_ioctl(const struct walk *walk, const struct grtrace_ioctl_record *record,
		       const struct grtrace_ioctl *call)
{
	integer(walk, "pid", record->pid);
	integer(walk, "tid", record->tid);
	text(walk, "comm", record->comm);
	text(walk, "cmd", call ? call->entry.request : record->request);
	if (record->is_exit) {
		integer(walk, "ret", record->ret);
		integer(walk, "duration_ns", record->duration_ns);
	} else {
		number(walk, "arg", GRTRACE_CELL_ADDRESS, (int64_t)record->arg);
	}
}

static void walk_record(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_session_record *record = subject;
	const struct walk walk = { fn, data };

	if (record->event)
		walk_event(&walk, record->event);
	else if (record->log)
		walk_log(&walk, record->log, record->row.pid);
	else
		walk_ioctl(&walk, record->ioctl, record->call);
}

struct grtrace_args grtrace_record_fields(const struct grtrace_session_record *record)
{
	return (struct grtrace_args){ walk_record, record };
}
