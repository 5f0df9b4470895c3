// SPDX-License-Identifier: GPL-2.0
/* The records of traces, ROCm logs and ioctls, each as an event of its own name. */
#include <stdio.h>

#include "analysis/output/ctf/parts.h"
#include "analysis/query/records/records.h"
#include "analysis/read/kfd.h"
#include "analysis/read/schema.h"
#include "analysis/read/tsg.h"
#include "common/names.h"

#define TEXT_MAX 4096

static void put_signed(struct grtrace_ctf_output *output, const char *name, int64_t value)
{
	grtrace_ctf_number(output, name, GRTRACE_CTF_SIGNED, value);
}

static void put_listed(struct grtrace_ctf_output *output, const struct grtrace_listed_field *field,
		       const void *record)
{
	for (; field->name; field++) {
		if (field->kind == GRTRACE_LISTED_TEXT)
			grtrace_ctf_text(output, field->name, (const char *)record + field->offset);
		else if (field->kind == GRTRACE_LISTED_NAMED)
			grtrace_ctf_text(output, field->name,
					 grtrace_name_of(field->value_names,
							 grtrace_listed_number(record, field)));
		else
			grtrace_ctf_number(output, field->name,
					   field->kind == GRTRACE_LISTED_ADDRESS ||
							   field->kind == GRTRACE_LISTED_REGISTER ?
						   GRTRACE_CTF_HEX :
						   GRTRACE_CTF_SIGNED,
					   grtrace_listed_number(record, field));
	}
}

static void put_job_fields(struct grtrace_ctf_output *output, const struct grtrace_event *event)
{
	for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
		const struct grtrace_field_schema *field = &grtrace_fields[i];

		if (!grtrace_schema_has(event->type, i))
			continue;
		if (field->value_names)
			grtrace_ctf_text(output, field->name,
					 grtrace_name_of(field->value_names, event->field[i]));
		else
			grtrace_ctf_number(output, field->name,
					   field->min == INT64_MIN ? GRTRACE_CTF_UNSIGNED :
								     GRTRACE_CTF_SIGNED,
					   event->field[i]);
	}
	if (!grtrace_events[event->type].has_names)
		return;
	grtrace_ctf_text(output, "device", event->names.device);
	grtrace_ctf_text(output, "ring", event->names.ring);
	grtrace_ctf_text(output, "comm", event->names.comm);
}

int grtrace_ctf_put_event(struct grtrace_ctf_output *output, const struct grtrace_row *row,
			  const struct grtrace_event *event)
{
	char text[TEXT_MAX];

	grtrace_ctf_begin(output, row->source, event->name, "", NULL);
	put_signed(output, "common_cpu", event->cpu);
	put_signed(output, "common_tid", event->tid);
	if (event->type == GRTRACE_EVENT_KFD) {
		put_listed(output, grtrace_kfd_events[event->kfd_event].fields, event->kfd);
		put_signed(output, "existing", event->existing);
	} else if (event->type == GRTRACE_EVENT_TSG) {
		put_listed(output, grtrace_tsg_events[event->tsg_event].fields, event->tsg);
	} else {
		if (event->type < GRTRACE_NR_JOB_EVENTS)
			put_job_fields(output, event);
		grtrace_event_describe(event, text, sizeof(text));
		grtrace_ctf_text(output, "text", text);
	}
	return grtrace_ctf_end(output, row->time_ns);
}

int grtrace_ctf_put_log_record(struct grtrace_ctf_output *output, const struct grtrace_row *row,
			       const struct grtrace_log_record *record)
{
	grtrace_ctf_begin(output, row->source, "rocm_", row->event, NULL);
	put_signed(output, "pid", row->pid);
	grtrace_ctf_number(output, "thread", GRTRACE_CTF_HEX, (int64_t)record->thread);
	put_signed(output, "level", record->level);
	grtrace_ctf_text(output, "text", record->message);
	return grtrace_ctf_end(output, row->time_ns);
}

int grtrace_ctf_put_ioctl(struct grtrace_ctf_output *output,
			  const struct grtrace_ioctl_record *record,
			  const struct grtrace_ioctl *call)
{
	grtrace_ctf_begin(output, GRTRACE_SOURCE_CPU, "ioctl_", record->is_exit ? "exit" : "enter",
			  NULL);
	put_signed(output, "pid", record->pid);
	put_signed(output, "tid", record->tid);
	grtrace_ctf_text(output, "comm", record->comm);
	grtrace_ctf_text(output, "cmd", call ? call->entry.request : record->request);
	if (record->is_exit) {
		put_signed(output, "ret", record->ret);
		put_signed(output, "duration_ns", record->duration_ns);
	} else {
		grtrace_ctf_number(output, "arg", GRTRACE_CTF_HEX, (int64_t)record->arg);
	}
	return grtrace_ctf_end(output, record->time_ns);
}
