// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/markers/markers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/model/markers/forms.h"
#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/hash.h"

/* A program that never ends its ranges must not fill the memory. */
#define OPEN_MAX 16384

struct record {
	/* 0 stands for a loss of events. */
	int tid;
	int tgid;
	char comm[GRTRACE_COMM_LEN];
	char text[];
};

struct open_range {
	/* The name, and after it the track. */
	char *texts;
	int64_t pid;
	int64_t tid;
	bool knows_pid;
	bool is_async;
	int64_t from_ns;
	char comm[GRTRACE_COMM_LEN];
};

/* The ranges that one kind of end can close. */
struct stack {
	struct open_range *ranges;
	size_t count;
	UT_hash_handle hh;
	char key[];
};

struct walk {
	const struct grtrace_owners *owners;
	grtrace_marker_fn fn;
	void *data;

	const struct grtrace_clock_map *clock;
	struct stack *stacks;
	size_t nr_open;
	/* The record that is being read. */
	struct grtrace_marker_form form;
	struct grtrace_marker now;
	bool knows_pid;
};

static struct record *add_record(struct grtrace_markers *markers, size_t len)
{
	struct record *record = grtrace_stamped_add(&markers->records, markers->last_stamp_ns,
						    sizeof(*record) + len + 1,
						    sizeof(*record) + GRTRACE_MARKER_TEXT_MAX);

	if (record)
		memset(record, 0, sizeof(*record) + len + 1);
	return record;
}

int grtrace_markers_add(struct grtrace_markers *markers, const struct grtrace_event *event)
{
	struct record *record;
	size_t len;

	if (event->type == GRTRACE_EVENT_LOST && markers->count)
		return add_record(markers, 0) ? 0 : -ENOMEM;
	if (!event->marker || event->untimed || event->tid <= 0 || event->tid > INT32_MAX)
		return 0;
	len = MIN(strcspn(event->marker, "\r\n"), GRTRACE_MARKER_TEXT_MAX - 1);
	while (len && event->marker[len - 1] == ' ')
		len--;
	markers->last_stamp_ns = event->stamp_ns;
	record = add_record(markers, len);
	if (!record)
		return -ENOMEM;
	record->tid = (int)event->tid;
	record->tgid = (int)event->tgid;
	snprintf(record->comm, sizeof(record->comm), "%s", event->thread_name(event));
	memcpy(record->text, event->marker, len);
	markers->count++;
	return 0;
}

/* Takes the range off its stack, even after an error. gpuvis lets the end give the name. */
static int put_range(struct walk *walk, struct stack *stack, size_t at,
		     const struct grtrace_marker *end, int err)
{
	struct open_range *range = &stack->ranges[at];
	const struct grtrace_marker marker = {
		.kind = GRTRACE_MARKER_RANGE,
		.name = *range->texts || !end ? range->texts : end->name,
		.track = range->texts + strlen(range->texts) + 1,
		.is_async = range->is_async,
		.pid = range->pid,
		.tid = range->tid,
		.comm = range->comm,
		.time = { range->from_ns,
			  end ? MAX(range->from_ns, end->time.to_ns) : GRTRACE_UNKNOWN },
	};

	err = err ?: walk->fn(walk->data, &marker);
	free(range->texts);
	memmove(range, range + 1, (--stack->count - at) * sizeof(*range));
	walk->nr_open--;
	return err;
}

static int abandon(struct walk *walk, struct stack *stack, int err)
{
	while (stack->count)
		err = put_range(walk, stack, stack->count - 1, NULL, err);
	HASH_DEL(walk->stacks, stack);
	free(stack->ranges);
	free(stack);
	return err;
}

static int abandon_all(struct walk *walk, int err)
{
	struct stack *stack, *next;

	HASH_ITER(hh, walk->stacks, stack, next)
	err = abandon(walk, stack, err);
	return err;
}

static int begin(struct walk *walk, const char *key)
{
	const struct grtrace_marker *now = &walk->now;
	int err = walk->nr_open >= OPEN_MAX ? abandon(walk, walk->stacks, 0) : 0;
	struct stack *stack;
	struct open_range *range;
	char *texts;

	if (err || asprintf(&texts, "%s%c%s", now->name, '\0', now->track) < 0)
		return err ?: grtrace_fail_memory();
	stack = grtrace_hash_get(walk->stacks, key, key, strlen(key));
	range = stack ? grtrace_array_add(stack->ranges, stack->count) : NULL;
	if (!range) {
		free(texts);
		return grtrace_fail_memory();
	}
	*range = (struct open_range){
		.texts = texts,
		.pid = now->pid,
		.tid = now->tid,
		.knows_pid = walk->knows_pid,
		.is_async = walk->form.pairing != GRTRACE_PAIRED_BY_THREAD,
		.from_ns = now->time.from_ns,
	};
	snprintf(range->comm, sizeof(range->comm), "%s", now->comm);
	walk->nr_open++;
	return 0;
}

/*
 * The last to begin ends first. Each program counts its own contexts, so such an end takes a range
 * of its thread if it can, and never one of another process. Returns the index plus 1, or 0.
 */
static size_t find_beginning(const struct walk *walk, const struct stack *stack)
{
	size_t found = 0;

	if (walk->form.pairing != GRTRACE_PAIRED_BY_CTX)
		return stack->count;
	for (size_t i = stack->count; i; i--) {
		const struct open_range *range = &stack->ranges[i - 1];

		if (range->tid == walk->now.tid)
			return i;
		if (!found &&
		    (range->pid == walk->now.pid || !range->knows_pid || !walk->knows_pid))
			found = i;
	}
	return found;
}

/* An end with no beginning is of a range that began before the trace. */
static int end(struct walk *walk, const char *key)
{
	struct stack *stack = grtrace_hash_find(walk->stacks, key, strlen(key));
	size_t found = stack ? find_beginning(walk, stack) : 0;
	int err = found ? put_range(walk, stack, found - 1, &walk->now, 0) : 0;

	return found && !stack->count ? abandon(walk, stack, err) : err;
}

static int pair(struct walk *walk)
{
	const struct grtrace_marker_form *form = &walk->form;
	bool by_name = form->pairing == GRTRACE_PAIRED_BY_COOKIE;
	char key[GRTRACE_MARKER_TEXT_MAX + 64];

	snprintf(key, sizeof(key), "%d %" PRId64 " %d %s|%s", form->pairing,
		 form->pairing == GRTRACE_PAIRED_BY_THREAD ? walk->now.tid : form->number,
		 by_name ? form->pid : 0, form->track, by_name && !*form->track ? form->name : "");
	return form->type == GRTRACE_FORM_BEGIN ? begin(walk, key) : end(walk, key);
}

static void find_writer(struct walk *walk, const struct record *record)
{
	struct grtrace_marker *now = &walk->now;

	now->tid = walk->form.tid ?: record->tid;
	now->pid = record->tgid > 0 ? record->tgid :
				      grtrace_owners_of_thread(walk->owners, record->tid);
	if (now->pid == GRTRACE_UNKNOWN && walk->form.pid)
		now->pid = grtrace_owners_host_pid(walk->owners, walk->form.pid);
	walk->knows_pid = now->pid != GRTRACE_UNKNOWN;
	now->pid = walk->knows_pid ? now->pid : now->tid;
	now->comm = now->tid == record->tid ? record->comm : "";
}

static int take_record(void *data, int64_t time_ns, const void *kept)
{
	const struct record *record = kept;
	struct walk *walk = data;
	const struct grtrace_marker_form *form = &walk->form;
	struct grtrace_marker *now = &walk->now;
	char text[GRTRACE_MARKER_TEXT_MAX];

	/* An end may be among the lost events, and a later one would then close the wrong range. */
	if (!record->tid)
		return abandon_all(walk, 0);
	memcpy(text, record->text, strlen(record->text) + 1);
	walk->form = grtrace_marker_form_parse(text);
	if (form->stamp_ns > 0)
		time_ns = grtrace_clock_map_ns(walk->clock, form->stamp_ns);
	*now = (struct grtrace_marker){
		.kind = GRTRACE_MARKER_INSTANT,
		.name = form->name,
		.track = form->track,
		.time = grtrace_instant(grtrace_monotonic_ns(time_ns, -form->offset_ns)),
	};
	find_writer(walk, record);
	if (form->type == GRTRACE_FORM_BEGIN || form->type == GRTRACE_FORM_END)
		return pair(walk);
	if (form->type == GRTRACE_FORM_COUNTER) {
		now->kind = GRTRACE_MARKER_COUNTER;
		now->value = form->number;
	} else if (form->type == GRTRACE_FORM_DURATION) {
		now->kind = GRTRACE_MARKER_RANGE;
		grtrace_interval_widen(&now->time,
				       grtrace_monotonic_ns(now->time.from_ns, -form->number));
	}
	return walk->fn(walk->data, now);
}

int grtrace_markers_walk(const struct grtrace_markers *markers, grtrace_marker_fn fn, void *data)
{
	struct walk walk = { markers->owners, fn, .data = data };
	int err = 0;

	for (size_t i = 0; !err && i < markers->records.nr_traces; i++) {
		walk.clock = markers->records.traces[i].clock;
		err = grtrace_stamped_walk(&markers->records, i, take_record, &walk);
		err = abandon_all(&walk, err);
	}
	return err;
}

void grtrace_markers_free(struct grtrace_markers *markers)
{
	grtrace_stamped_free(&markers->records);
}

struct grtrace_subject grtrace_marker_subject(const struct grtrace_marker *marker)
{
	return (struct grtrace_subject){
		.pid = marker->tid,
		.ns_pid = GRTRACE_UNKNOWN,
		.is_thread = true,
		.tgid = marker->pid == marker->tid ? 0 : marker->pid,
		.comm = marker->comm,
		.time = { marker->time.from_ns, MAX(marker->time.from_ns, marker->time.to_ns) },
	};
}
