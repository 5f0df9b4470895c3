// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/sched.h"

#include <sys/param.h>

#include "analysis/read/scan.h"
#include "common/names.h"

#define NAME_MAX_LEN (GRTRACE_COMM_LEN - 1)
#define COMMON_FLAGS_AT 2

static const char *const event_names[] = {
	[GRTRACE_SCHED_SWITCH] = "sched_switch",
	[GRTRACE_SCHED_WAKING] = "sched_waking",
	[GRTRACE_SCHED_WAKEUP] = "sched_wakeup",
	[GRTRACE_SCHED_WAKEUP_NEW] = "sched_wakeup_new",
	[GRTRACE_SCHED_MIGRATE] = "sched_migrate_task",
	NULL,
};

/*
 * Before Linux 4.14 prev_state has the task's own bits, and since then one bit for each letter.
 * One rule fits both. A preempted task has only a bit above all of its kernel's states. 0x40 is
 * dead in the old layout and parked in the new, where little is lost by forgetting the thread.
 */
static enum grtrace_sched_state state_of_bits(uint64_t bits)
{
	enum { D = 0x2, DEAD = 0x70, LETTERS = 0xff, OLD_PARKED = 0x200, OLD_NO_LOAD = 0x400 };

	if (bits & D)
		return bits & OLD_NO_LOAD ? GRTRACE_SCHED_SLEEPING : GRTRACE_SCHED_UNINTERRUPTIBLE;
	if (bits & DEAD)
		return GRTRACE_SCHED_DEAD;
	return bits & (LETTERS | OLD_PARKED) ? GRTRACE_SCHED_SLEEPING : GRTRACE_SCHED_RUNNABLE;
}

bool grtrace_sched_layout_find(struct grtrace_sched_layout *layout, struct tep_event *event)
{
	int kind = grtrace_value_of(event_names, event->name), *size = &layout->min_size;

	if (kind < 0)
		return false;
	*layout = (struct grtrace_sched_layout){ .kind = kind, .min_size = COMMON_FLAGS_AT + 1 };
	if (kind == GRTRACE_SCHED_SWITCH)
		return grtrace_place_find(&layout->tid, event, "next_pid", size) &&
		       grtrace_place_find(&layout->comm, event, "next_comm", size) &&
		       grtrace_place_find(&layout->prev_tid, event, "prev_pid", size) &&
		       grtrace_place_find(&layout->prev_comm, event, "prev_comm", size) &&
		       grtrace_place_find(&layout->prev_state, event, "prev_state", size);
	return grtrace_place_find(&layout->tid, event, "pid", size) &&
	       grtrace_place_find(&layout->comm, event, "comm", size) &&
	       grtrace_place_find(&layout->cpu, event,
				  kind == GRTRACE_SCHED_MIGRATE ? "dest_cpu" : "target_cpu", size);
}

static bool decode_thread(struct grtrace_sched_thread *thread, const struct grtrace_place *tid,
			  const struct grtrace_place *comm, const struct tep_record *record)
{
	thread->tid = (int)grtrace_place_number(tid, record->data);
	if (comm->field->size == sizeof(thread->comm))
		memcpy(thread->comm, (char *)record->data + comm->offset, sizeof(thread->comm));
	else if (!grtrace_record_text(record, comm->field, thread->comm, sizeof(thread->comm)))
		return false;
	thread->comm[NAME_MAX_LEN] = '\0';
	return thread->tid >= 0;
}

bool grtrace_sched_decode(struct grtrace_sched_record *sched,
			  const struct grtrace_sched_layout *layout,
			  const struct tep_record *record)
{
	const char *data = record->data;

	if (record->size < layout->min_size ||
	    !decode_thread(&sched->target, &layout->tid, &layout->comm, record))
		return false;
	sched->kind = layout->kind;
	sched->in_task = !(data[COMMON_FLAGS_AT] & GRTRACE_FLAGS_INTERRUPT);
	if (layout->kind != GRTRACE_SCHED_SWITCH) {
		sched->cpu = (int)grtrace_place_number(&layout->cpu, data);
		return true;
	}
	sched->prev_state = state_of_bits(grtrace_place_number(&layout->prev_state, data));
	return decode_thread(&sched->prev, &layout->prev_tid, &layout->prev_comm, record);
}

/* The steps below pass NULL on, as those of scan.h do. */
static const char *scan_id(const char *at, int *id)
{
	int64_t value = 0;

	at = scan_decimal(at, &value);
	*id = (int)value;
	return value <= INT32_MAX ? at : NULL;
}

/* A deadline task has -1. */
static const char *scan_priority(const char *at)
{
	int unused;

	return scan_id(scan_optional(at, "-"), &unused);
}

/* Such as "R+", "D|K" or, from 'trace-cmd report -R', a number. */
static const char *scan_state(const char *at, enum grtrace_sched_state *state)
{
	size_t len;

	at = scan_blanks(at);
	len = at ? strcspn(at, " ") : 0;
	if (!len)
		return NULL;
	if (scan_is_digit(*at))
		*state = state_of_bits(strtoull(at, NULL, 0));
	else if (*at == 'R')
		*state = GRTRACE_SCHED_RUNNABLE;
	else if (*at == 'D' && !memchr(at, 'N', len))
		*state = GRTRACE_SCHED_UNINTERRUPTIBLE;
	else
		*state = strchr("XZx", *at) ? GRTRACE_SCHED_DEAD : GRTRACE_SCHED_SLEEPING;
	return at + len;
}

static void take_name(struct grtrace_sched_thread *thread, const char *name, const char *end)
{
	*(char *)mempcpy(thread->comm, name, MIN(end - name, NAME_MAX_LEN)) = '\0';
}

/* "NAME PID_KEY=1 PRIORITY_KEY=120". A name is too short to hold both keys. */
static const char *scan_keyed(const char *name, const char *pid_key, const char *priority_key,
			      struct grtrace_sched_thread *thread)
{
	for (const char *key = name; key && (key = strstr(key, pid_key)); key++) {
		const char *end = scan_id(key + strlen(pid_key), &thread->tid);

		end = scan_priority(scan_word(end, priority_key));
		if (end) {
			take_name(thread, name, key);
			return end;
		}
	}
	return NULL;
}

/* trace-cmd's plugin and perf print "NAME:PID [PRIORITY]". This tries the one colon. */
static const char *scan_short_at(const char *name, const char *colon,
				 struct grtrace_sched_thread *thread)
{
	const char *end = scan_word(scan_id(colon + 1, &thread->tid), "[");

	take_name(thread, name, colon);
	return colon - name <= NAME_MAX_LEN ? scan_word(scan_priority(end), "]") : NULL;
}

/* For the last thread of a line. Its name may hold what looks like a pid and a priority. */
static const char *scan_short(const char *name, struct grtrace_sched_thread *thread)
{
	const char *end = NULL;

	for (size_t at = strnlen(name, NAME_MAX_LEN) + 1; !end && at--;) {
		if (name[at] == ':')
			end = scan_short_at(name, name + at, thread);
	}
	return end;
}

/* A name can hold all of "a:1 [1] S ==> b", so the line's own tid decides where there is one. */
static bool parse_short_switch(struct grtrace_sched_record *sched, const char *text, int64_t tid)
{
	for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
		const char *at = scan_short_at(text, colon, &sched->prev);

		at = scan_word(scan_state(at, &sched->prev_state), "==> ");
		if (at && (tid < 0 || tid == sched->prev.tid) && scan_short(at, &sched->target))
			return true;
	}
	return false;
}

static bool parse_switch(struct grtrace_sched_record *sched, const char *text, int64_t tid)
{
	const char *at =
		scan_keyed(scan_word(text, "prev_comm="), " prev_pid=", "prev_prio=", &sched->prev);

	at = scan_optional(scan_state(scan_word(at, "prev_state="), &sched->prev_state), "==>");
	return scan_keyed(scan_word(at, "next_comm="),
			  " next_pid=", "next_prio=", &sched->target) ||
	       parse_short_switch(sched, text, tid) ||
	       parse_short_switch(sched, text, GRTRACE_UNKNOWN);
}

bool grtrace_sched_parse(struct grtrace_sched_record *sched, const struct grtrace_event *event,
			 const char *text)
{
	int kind = *event->name == 's' ? grtrace_value_of(event_names, event->name) : -1;
	const char *key = kind == GRTRACE_SCHED_MIGRATE ? "dest_cpu=" : "target_cpu=";
	const char *name = scan_word(text, "comm="), *pid, *at = NULL;

	if (kind < 0)
		return false;
	sched->kind = kind;
	if (kind == GRTRACE_SCHED_SWITCH)
		return parse_switch(sched, text, event->tid);
	pid = name ? scan_find_last(name, " pid=") : NULL;
	if (pid) {
		at = scan_id(pid + strlen(" pid="), &sched->target.tid);
		take_name(&sched->target, name, pid);
	}
	return scan_id(scan_past(at, key), &sched->cpu) ||
	       scan_id(scan_past(scan_short(text, &sched->target), "CPU:"), &sched->cpu);
}
