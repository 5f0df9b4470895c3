// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/schema.h"

#include <string.h>

#include "analysis/read/kfd.h"
#include "common/mark.h"
#include "common/names.h"

#define ANY INT64_MIN, INT64_MAX
#define DURATION GRTRACE_UNKNOWN, GRTRACE_TIME_MAX

const struct grtrace_field_schema grtrace_fields[] = {
	[GRTRACE_FIELD_CTX] = { "ctx", NULL, ANY },
	[GRTRACE_FIELD_SEQNO] = { "seqno", NULL, ANY },
	[GRTRACE_FIELD_TIME] = { "time_ns", NULL, 0, GRTRACE_TIME_MAX },
	[GRTRACE_FIELD_LATENCY] = { "latency_ns", NULL, DURATION },
	[GRTRACE_FIELD_T_SCHED] = { "t_sched_ns", NULL, DURATION },
	[GRTRACE_FIELD_T_QUEUE] = { "t_queue_ns", NULL, DURATION },
	[GRTRACE_FIELD_T_EXEC] = { "t_exec_ns", NULL, DURATION },
	[GRTRACE_FIELD_T_GPU_WAIT] = { "t_gpu_wait_ns", NULL, DURATION },
	[GRTRACE_FIELD_T_COMPLETE] = { "t_complete_ns", NULL, DURATION },
	[GRTRACE_FIELD_PID] = { "pid", NULL, GRTRACE_UNKNOWN, INT32_MAX },
	[GRTRACE_FIELD_NS_PID] = { "ns_pid", NULL, GRTRACE_UNKNOWN, INT32_MAX },
	[GRTRACE_FIELD_STATUS] = { "status", NULL, INT32_MIN, INT32_MAX },
	[GRTRACE_FIELD_RING_ID] = { "ring_id", NULL, 0, UINT16_MAX },
	[GRTRACE_FIELD_ENGINE] = { "engine", grtrace_engine_names, 0, UINT8_MAX },
	[GRTRACE_FIELD_START_KIND] = { "start_kind", grtrace_origin_names, 0, UINT8_MAX },
	[GRTRACE_FIELD_KIND] = { "kind", grtrace_error_names, 0, UINT8_MAX },
	[GRTRACE_FIELD_WAITER] = { "waiter", grtrace_waiter_names, 0, UINT8_MAX },
	[GRTRACE_FIELD_FENCE_CTX] = { "fence_ctx", NULL, ANY },
	[GRTRACE_FIELD_FENCE_SEQNO] = { "fence_seqno", NULL, ANY },
	[GRTRACE_FIELD_SIGNALED] = { "signaled", NULL, GRTRACE_UNKNOWN, 1 },
	[GRTRACE_FIELD_WRITTEN] = { "written", NULL, 0, INT64_MAX },
	[GRTRACE_FIELD_FILTERED] = { "filtered", NULL, 0, INT64_MAX },
	[GRTRACE_FIELD_SAMPLED_OUT] = { "sampled_out", NULL, 0, INT64_MAX },
	[GRTRACE_FIELD_RATE_LIMITED] = { "rate_limited", NULL, 0, INT64_MAX },
	[GRTRACE_FIELD_HIDDEN] = { "hidden", NULL, 0, INT64_MAX },
	[GRTRACE_FIELD_SHARED] = { "shared", NULL, GRTRACE_UNKNOWN, 1 },
	[GRTRACE_FIELD_BATCHED] = { "batched", NULL, GRTRACE_UNKNOWN, 1 },
	[GRTRACE_FIELD_WITH_RUN_JOB] = { "with_run_job", NULL, GRTRACE_UNKNOWN, 1 },
	[GRTRACE_FIELD_BEHIND] = { "behind", NULL, GRTRACE_UNKNOWN, 1 },
};

#define F(name) (1U << GRTRACE_FIELD_##name)
#define STEP (F(CTX) | F(SEQNO) | F(TIME) | F(RING_ID))
#define OWNED (STEP | F(PID) | F(NS_PID) | F(ENGINE))
#define WAIT (STEP | F(PID) | F(WAITER) | F(FENCE_CTX) | F(FENCE_SEQNO))
#define DURATIONS (F(LATENCY) | F(T_SCHED) | F(T_QUEUE) | F(T_EXEC) | F(T_GPU_WAIT) | F(T_COMPLETE))

const struct grtrace_event_schema grtrace_events[] = {
	[GRTRACE_EVENT_SUBMIT] = { "grtrace_job_submit", OWNED, true },
	[GRTRACE_EVENT_COMMIT] = { "grtrace_job_commit", STEP, false },
	[GRTRACE_EVENT_START] = { "grtrace_job_start", STEP | F(START_KIND), false },
	[GRTRACE_EVENT_END] = { "grtrace_job_end", STEP, false },
	[GRTRACE_EVENT_COMPLETE] = { "grtrace_job_complete",
				     OWNED | DURATIONS | F(STATUS) | F(START_KIND) | F(SHARED) |
					     F(BATCHED) | F(WITH_RUN_JOB) | F(BEHIND),
				     true },
	[GRTRACE_EVENT_WAIT_ENTER] = { "grtrace_sync_wait_enter", WAIT, false },
	[GRTRACE_EVENT_WAIT_EXIT] = { "grtrace_sync_wait_exit", WAIT | F(SIGNALED), false },
	[GRTRACE_EVENT_CTX_SWITCH] = { "grtrace_ctx_switch", STEP, false },
	[GRTRACE_EVENT_IRQ] = { "grtrace_irq", F(TIME), false },
	[GRTRACE_EVENT_ERROR] = { "grtrace_error", STEP | F(KIND) | F(PID), false },
	[GRTRACE_EVENT_WINDOW] = { "grtrace_window", F(TIME) | F(RING_ID), false },
	[GRTRACE_EVENT_THINNING] = { "grtrace_thinning",
				     F(TIME) | F(WRITTEN) | F(FILTERED) | F(SAMPLED_OUT) |
					     F(RATE_LIMITED) | F(HIDDEN),
				     false },
};

enum grtrace_event_type grtrace_schema_find(const char *name)
{
	for (int type = 0; type < GRTRACE_NR_JOB_EVENTS; type++) {
		if (!strcmp(name, grtrace_events[type].name))
			return type;
	}
	return GRTRACE_EVENT_OTHER;
}

bool grtrace_schema_valid(const struct grtrace_event *event)
{
	for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
		if (grtrace_schema_has(event->type, i) &&
		    (event->field[i] < grtrace_fields[i].min ||
		     event->field[i] > grtrace_fields[i].max))
			return false;
	}
	return true;
}

void grtrace_schema_take_kfd(struct grtrace_event *event, int kfd_event,
			     const struct grtrace_kfd_record *record)
{
	event->type = record ? GRTRACE_EVENT_KFD : GRTRACE_EVENT_DAMAGED;
	event->kfd_event = kfd_event;
	event->kfd = record;
	if (record)
		event->field[GRTRACE_FIELD_TIME] = record->time_ns;
}

void grtrace_schema_take_tsg(struct grtrace_event *event, int tsg_event,
			     const struct grtrace_tsg_record *record)
{
	event->type = record ? GRTRACE_EVENT_TSG : GRTRACE_EVENT_DAMAGED;
	event->tsg_event = tsg_event;
	event->tsg = record;
	if (record)
		event->field[GRTRACE_FIELD_TIME] = record->time_ns;
}

/* @text is an event's name and text. One from a later release stays a mark. */
static void read_existing(struct grtrace_event *event, char *text,
			  struct grtrace_kfd_record *record)
{
	char *rest = text;
	const char *name = strsep(&rest, ":");
	int kfd_event = rest ? grtrace_kfd_find(name) : -1;

	if (kfd_event < 0)
		return;
	rest[strcspn(rest, "\n")] = '\0';
	grtrace_schema_take_kfd(event, kfd_event,
				grtrace_kfd_parse(record, kfd_event, rest) ? record : NULL);
	event->name = grtrace_kfd_events[kfd_event].name;
	event->existing = true;
}

void grtrace_schema_read_mark(struct grtrace_event *event, char *text,
			      struct grtrace_kfd_record *record)
{
	static const char existing[] = GRTRACE_MARK_EXISTING " ";

	if (!grtrace_starts(text, GRTRACE_MARK_PREFIX)) {
		event->marker = text;
		return;
	}
	text += strlen(GRTRACE_MARK_PREFIX);
	event->type = GRTRACE_EVENT_MARK;
	event->mark = text;
	if (grtrace_starts(text, existing))
		read_existing(event, text + strlen(existing), record);
}
