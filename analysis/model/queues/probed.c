// SPDX-License-Identifier: GPL-2.0
/* Makes KFD events from kprobe events and function tracing, which is all that some traces have. */
#include <fnmatch.h>

#include "analysis/model/queues/state.h"
#include "analysis/read/amdkfd.h"
#include "analysis/read/kfd.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/kprobes.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

/* Below every pid, and apart from one another, also those of different inputs. */
#define PID_OF_PROCESS(index) (GRTRACE_UNKNOWN - 1 - (int64_t)(index))

static const struct {
	const char *name;
	enum grtrace_kfd_event event;
} calls[] = {
	{ GRTRACE_KPROBE_CREATE, GRTRACE_KFD_CREATE },
	{ GRTRACE_KPROBE_UPDATE, GRTRACE_KFD_UPDATE },
	{ GRTRACE_KPROBE_DESTROY, GRTRACE_KFD_DESTROY },
	{ GRTRACE_KPROBE_EVICT, GRTRACE_KFD_EVICT },
	{ GRTRACE_KPROBE_RESTORE, GRTRACE_KFD_RESTORE },
	{ GRTRACE_KPROBE_EXIT, GRTRACE_KFD_DESTROY },
};

/* The first that matches counts. */
static const struct {
	const char *glob;
	enum grtrace_kfd_event event;
	enum grtrace_kfd_op op;
} functions[] = {
	{ "kfd_ioctl_create_queue", GRTRACE_KFD_CREATE, 0 },
	{ "allocate_hiq_sdma_mqd", GRTRACE_KFD_NR_EVENTS, 0 },
	{ "allocate_*mqd", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_ALLOCATE },
	{ "init_mqd_managers", GRTRACE_KFD_NR_EVENTS, 0 },
	{ "init_mqd*", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_INIT },
	{ "update_mqd_gpu_addr*", GRTRACE_KFD_NR_EVENTS, 0 },
	{ "update_mqd*", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_UPDATE },
	{ "*load_mqd*", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_LOAD },
	{ "*destroy*_mqd*", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_DESTROY },
	{ "*free_mqd*", GRTRACE_KFD_MQD, GRTRACE_KFD_OP_FREE },
	{ "pm_send_runlist", GRTRACE_KFD_MAP, 0 },
	{ "add_queue_mes*", GRTRACE_KFD_MAP, GRTRACE_KFD_OP_MAP },
	{ "amdgpu_gfx_enable_kcq", GRTRACE_KFD_KCQ, GRTRACE_KFD_OP_ENABLE },
	{ "kernel_queue_init", GRTRACE_KFD_KERNEL_QUEUE, GRTRACE_KFD_OP_INIT },
};

struct grtrace_kfd_entry *grtrace_probed_new(struct grtrace_probed *probed,
					     enum grtrace_kfd_event what,
					     const struct grtrace_event *event)
{
	struct grtrace_kfd_entry *entry = grtrace_array_add(probed->entries, probed->nr_entries);

	if (!entry)
		return NULL;
	grtrace_kfd_record_init(&entry->record);
	entry->event = what;
	entry->record.time_ns = event->stamp_ns;
	entry->tid = event->tid;
	return entry;
}

/*
 * One MQD function calls another, and a tail call hides its caller. So an init or an update that
 * follows an init in the same thread, with nothing else of KFD between, is taken to be inside it.
 */
static bool is_inner(const struct grtrace_probed *probed, const struct grtrace_event *event,
		     enum grtrace_kfd_op op)
{
	if (strstr(event->caller, "mqd"))
		return true;
	for (size_t i = probed->nr_entries;
	     (op == GRTRACE_KFD_OP_INIT || op == GRTRACE_KFD_OP_UPDATE) && i--;) {
		if (probed->entries[i].tid == event->tid)
			return probed->entries[i].record.op == GRTRACE_KFD_OP_INIT &&
			       probed->entries[i].event == GRTRACE_KFD_MQD &&
			       !strstr(event->caller, "update_queue");
	}
	return false;
}

static int add_function(struct grtrace_probed *probed, const struct grtrace_event *event)
{
	const char *name = event->function;
	struct grtrace_kfd_entry *entry;
	size_t i = 0;

	if (!strstr(name, "mqd") && !strstr(name, "queue") && !strstr(name, "runlist") &&
	    !strstr(name, "kcq"))
		return 0;
	while (i < ARRAY_SIZE(functions) && fnmatch(functions[i].glob, name, 0))
		i++;
	if (i == ARRAY_SIZE(functions) || functions[i].event == GRTRACE_KFD_NR_EVENTS ||
	    (functions[i].event == GRTRACE_KFD_MQD && is_inner(probed, event, functions[i].op)))
		return 0;
	entry = grtrace_probed_new(probed, functions[i].event, event);
	if (!entry)
		return grtrace_fail_memory();
	probed->has_functions = true;
	entry->only_a_call = true;
	entry->record.op = functions[i].op;
	if (entry->event == GRTRACE_KFD_MAP) {
		entry->record.via = functions[i].op ? GRTRACE_KFD_VIA_MES : GRTRACE_KFD_VIA_RUNLIST;
		entry->record.scope = functions[i].op ? GRTRACE_KFD_SCOPE_QUEUE :
							GRTRACE_KFD_SCOPE_ALL;
	}
	return 0;
}

static void take_field(struct grtrace_kfd_entry *entry, const char *name, long long value)
{
	const struct grtrace_listed_field *field = grtrace_kfd_events[GRTRACE_KFD_CREATE].fields;

	if (!strcmp(name, "process"))
		entry->process = value;
	else if (!strcmp(name, "ioctl_type"))
		entry->record.type = grtrace_kfd_type_from_ioctl(value);
	else if (!strcmp(name, "driver_trigger"))
		entry->record.trigger = grtrace_kfd_trigger_from_driver(value);
	else if (!strcmp(name, "pid") && (value <= 0 || value > INT32_MAX))
		return;
	/* The first two are times. */
	for (field += 2; field->name; field++) {
		if (field->kind != GRTRACE_LISTED_TEXT && !strcmp(name, field->name))
			grtrace_listed_store(&entry->record, field, value);
	}
}

static void take_fields(struct grtrace_kfd_entry *entry, const struct grtrace_event *event)
{
	char text[GRTRACE_KFD_TEXT_MAX], *word, *rest, *end;

	event->print(event, text, sizeof(text));
	for (word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		const char *name = strsep(&word, "=");
		long long value = word ? (long long)strtoull(word, &end, 0) : 0;

		/* Older libtraceevent prints a negative 32-bit field as a positive one. */
		if (word && end != word && !strcmp(name, "status"))
			value = (int32_t)value;
		if (word && end != word)
			take_field(entry, name, value);
	}
}

/* The place in open of the thread's latest call, or NULL. */
static size_t *find_open(struct grtrace_probed *probed, int64_t tid)
{
	for (size_t i = probed->nr_open; i--;) {
		if (probed->entries[probed->open[i]].tid == tid)
			return &probed->open[i];
	}
	return NULL;
}

static void forget_open(struct grtrace_probed *probed, size_t *place)
{
	memmove(place, place + 1, (probed->open + --probed->nr_open - place) * sizeof(*place));
}

/* It moves to the end, so that the entries are in the order of their times. */
static int finish_call(struct grtrace_probed *probed, struct grtrace_kfd_entry *call,
		       const struct grtrace_event *event)
{
	struct grtrace_kfd_entry done = *call, *entry;
	struct grtrace_kfd_record *record = &done.record;

	call->open = done.open = false;
	call->event = GRTRACE_KFD_NR_EVENTS;
	take_fields(&done, event);
	record->duration_ns =
		event->stamp_ns > record->time_ns ? event->stamp_ns - record->time_ns : 0;
	record->time_ns = event->stamp_ns;
	record->gone = !record->status;
	record->cause = done.event == GRTRACE_KFD_DESTROY ? GRTRACE_KFD_CAUSE_IOCTL : 0;
	if (done.event == GRTRACE_KFD_CREATE && record->status)
		record->queue_id = GRTRACE_UNKNOWN;
	entry = grtrace_probed_new(probed, done.event, event);
	if (!entry)
		return grtrace_fail_memory();
	*entry = done;
	return 0;
}

static int add_kprobe(struct grtrace_probed *probed, const char *name,
		      const struct grtrace_event *event)
{
	size_t *place = find_open(probed, event->tid);
	struct grtrace_kfd_entry *entry = place ? &probed->entries[*place] : NULL;
	size_t len = strcspn(name, "_"), i = 0;

	probed->has_kprobes = true;
	while (i < ARRAY_SIZE(calls) &&
	       (strncmp(name, calls[i].name, len) != 0 || calls[i].name[len]))
		i++;
	if (i == ARRAY_SIZE(calls)) {
		if (entry)
			take_fields(entry, event);
		return 0;
	}
	if (name[len]) {
		if (!entry || entry->event != calls[i].event)
			return 0;
		forget_open(probed, place);
		return finish_call(probed, entry, event);
	}
	entry = grtrace_probed_new(probed, calls[i].event, event);
	if (!entry)
		return grtrace_fail_memory();
	take_fields(entry, event);
	entry->open = strcmp(name, GRTRACE_KPROBE_EXIT) != 0;
	if (!entry->open) {
		entry->record.cause = GRTRACE_KFD_CAUSE_EXIT;
		entry->record.scope = GRTRACE_KFD_SCOPE_ALL;
		entry->record.gone = true;
		return 0;
	}
	/* The oldest has surely lost its return. */
	if (probed->nr_open == GRTRACE_PROBED_OPEN)
		forget_open(probed, probed->open);
	probed->open[probed->nr_open++] = probed->nr_entries - 1;
	return 0;
}

int grtrace_probed_add(struct grtrace_probed *probed, const struct grtrace_event *event)
{
	if (event->function)
		return add_function(probed, event);
	if (event->name && grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX))
		return add_kprobe(probed, event->name + strlen(GRTRACE_KPROBE_PREFIX), event);
	return grtrace_event_is_amdkfd(event) ? grtrace_amdkfd_add(probed, event) : 0;
}

/* A process of the driver's, from its first entry up to its exit. */
struct owner {
	int64_t process;
	size_t first;
	UT_hash_handle hh;
};

static struct owner *owner_of(struct owner **owners, int64_t process, size_t index)
{
	struct owner *owner = grtrace_hash_find(*owners, &process, sizeof(process));

	if (owner)
		return owner;
	owner = grtrace_hash_add(*owners, process, &process, sizeof(process));
	if (owner)
		owner->first = index;
	return owner;
}

/* Gives one pid to all entries of a process: the last that any of them had. */
static int name_processes(struct grtrace_probed *probed)
{
	size_t *firsts = calloc(probed->nr_entries + 1, sizeof(*firsts));
	struct owner *owners = NULL, *owner;
	int err = 0;

	if (!firsts)
		return grtrace_fail_memory();
	for (size_t i = 0; i < probed->nr_entries; i++) {
		struct grtrace_kfd_entry *entry = &probed->entries[i];

		firsts[i] = i;
		if (!entry->process)
			continue;
		owner = owner_of(&owners, entry->process, i);
		if (!owner) {
			err = grtrace_fail_memory();
			break;
		}
		firsts[i] = owner->first;
		if (entry->record.pid > 0)
			probed->entries[owner->first].record.pid = entry->record.pid;
		else if (owner->first == i)
			entry->record.pid = PID_OF_PROCESS(probed->nr_before + i);
		if (entry->record.cause == GRTRACE_KFD_CAUSE_EXIT) {
			HASH_DEL(owners, owner);
			free(owner);
		}
	}
	for (size_t i = 0; !err && i < probed->nr_entries; i++) {
		probed->entries[i].record.pid = probed->entries[firsts[i]].record.pid;
		probed->entries[i].process = 0;
	}
	GRTRACE_HASH_FREE(owners);
	free(firsts);
	return err;
}

static bool is_told_by_kprobes(const struct grtrace_kfd_entry *entry)
{
	return entry->from_stock || (entry->only_a_call && entry->event == GRTRACE_KFD_CREATE);
}

int grtrace_probed_finish(struct grtrace_probed *probed)
{
	int err = name_processes(probed);
	size_t kept = 0;

	for (size_t i = 0; i < probed->nr_entries; i++) {
		const struct grtrace_kfd_entry *entry = &probed->entries[i];

		if (!entry->open && entry->event != GRTRACE_KFD_NR_EVENTS &&
		    !(probed->has_kprobes && is_told_by_kprobes(entry)))
			probed->entries[kept++] = *entry;
	}
	grtrace_amdkfd_forget(probed);
	probed->nr_before += probed->nr_entries;
	probed->nr_entries = kept;
	return err;
}
