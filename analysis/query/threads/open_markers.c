// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/threads/open_markers.h"

#include <sys/param.h>

#include "common/array.h"

static size_t count_ending_after(const struct grtrace_open_markers *markers, int64_t time_ns)
{
	return grtrace_array_bound(markers->count, i, markers->stack[i].time.to_ns > time_ns);
}

static void note_end(struct grtrace_open_markers *markers, int owner, int64_t end_ns)
{
	if (owner != markers->last_owner)
		markers->other_end_ns =
			MAX(markers->other_end_ns, MIN(markers->last_end_ns, end_ns));
	if (end_ns > markers->last_end_ns) {
		markers->last_owner = owner;
		markers->last_end_ns = end_ns;
	}
}

/* The innermost is the last to begin, and of those the first to end. */
int grtrace_open_markers_add(struct grtrace_open_markers *markers, struct grtrace_interval time,
			     int owner, char *name)
{
	size_t at = count_ending_after(markers, time.to_ns), inner = at;
	struct grtrace_open_marker *stack;

	if (!name || (markers->count == markers->room &&
		      !grtrace_array_add(markers->stack, markers->room))) {
		free(name);
		return grtrace_fail_memory();
	}
	stack = markers->stack;
	/* The new marker hides those that began earlier and do not outlast it. */
	while (inner < markers->count && stack[inner].time.from_ns < time.from_ns)
		free(stack[inner++].name);
	memmove(stack + at + 1, stack + inner, (markers->count - inner) * sizeof(*stack));
	markers->count = at + 1 + markers->count - inner;
	stack[at] = (struct grtrace_open_marker){ time, name };
	note_end(markers, owner, time.to_ns);
	return 0;
}

const char *grtrace_open_markers_find(const struct grtrace_open_markers *markers, int64_t now_ns,
				      int64_t *until_ns)
{
	size_t count = count_ending_after(markers, now_ns);

	if (!count)
		return NULL;
	if (markers->other_end_ns > now_ns) {
		*until_ns = MIN(*until_ns, markers->other_end_ns);
		return "";
	}
	*until_ns = MIN(*until_ns, markers->stack[count - 1].time.to_ns);
	return markers->stack[count - 1].name;
}

void grtrace_open_markers_free(struct grtrace_open_markers *markers)
{
	for (size_t i = 0; i < markers->count; i++)
		free(markers->stack[i].name);
	free(markers->stack);
}
