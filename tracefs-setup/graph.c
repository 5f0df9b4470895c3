// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/graph.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>

#include "common/log.h"
#include "common/names.h"
#include "tracefs-setup/instance_lock.h"

#define TRACER "function_graph"
#define SHARED_LIST "set_graph_function"
/* The instance's name, a newline, and the shared list as it was read back. */
#define STATE_FILE "graph"
#define STATE_MAX (16 << 10)
/* For each name in the shared list, the kernel searches all of its functions. */
#define MOST_ROOTS 32

static bool file_has(struct tracefs_instance *instance, const char *file, const char *word)
{
	char *text = tracefs_instance_file_read(instance, file, NULL);
	bool found = text && strstr(text, word);

	free(text);
	return found;
}

int grtrace_graph_check(struct tracefs_instance *instance)
{
	if (!file_has(NULL, "available_tracers", TRACER))
		return grtrace_fail(
			ENOTSUP,
			"this kernel has no function_graph tracer; use --functions, which gives no durations");
	if (!file_has(instance, "available_tracers", TRACER))
		return grtrace_fail(
			ENOTSUP,
			"--graph needs Linux 6.11 or later, because older kernels run function_graph only in the top buffer, which other tracers share; use --functions, or if nobody else is tracing: trace-cmd record -C mono -p function_graph -g FUNCTION -e grtrace");
	/* The list filters every instance, so ours would lack calls. */
	if (!file_has(NULL, SHARED_LIST, "all functions enabled"))
		return grtrace_fail(
			EBUSY,
			"another tracer has filled %s/" SHARED_LIST
			", which would filter this recording too; wait for that tracer to end, or empty the file if it is left over",
			tracefs_tracing_dir());
	return 0;
}

/* The latency tracers can show a graph too. */
static bool may_use_shared_list(struct tracefs_instance *instance)
{
	char *tracer = tracefs_instance_file_read(instance, "current_tracer", NULL);
	bool uses = tracer && strcmp(tracer, "nop\n") != 0 && strcmp(tracer, "function\n") != 0;

	free(tracer);
	return uses;
}

static int check_instance(const char *name, void *data)
{
	struct tracefs_instance *instance = tracefs_instance_alloc(NULL, name);
	bool uses = instance && may_use_shared_list(instance);

	tracefs_instance_free(instance);
	return uses;
}

static int count_lines(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

static int save_state(const char *name, const char *list)
{
	char state[STATE_MAX];

	snprintf(state, sizeof(state), "%s\n%s", name, list);
	return grtrace_state_write(STATE_FILE, state);
}

/* Each line of @filter is "NAME" or "NAME [MODULE]". */
static int trace_callees(struct tracefs_instance *instance, char *filter)
{
	const char *name = tracefs_instance_get_name(instance);
	/* Save before changing anything, in case this process is killed. */
	int err = save_state(name, "");
	char *line, *list;

	while (!err && (line = strsep(&filter, "\n")) && *line) {
		line[strcspn(line, " \t")] = '\0';
		if (tracefs_instance_file_append(NULL, SHARED_LIST, line) < 0)
			err = grtrace_fail(errno, "cannot add %s to " SHARED_LIST ": %s; see dmesg",
					   line, strerror(errno));
	}
	if (err)
		return err;
	list = tracefs_instance_file_read(NULL, SHARED_LIST, NULL);
	err = list ? save_state(name, list) : grtrace_fail_memory();
	free(list);
	if (!err && tracefs_instance_file_clear(instance, "set_ftrace_filter"))
		err = grtrace_fail(errno, "cannot empty the function filter: %s; see dmesg",
				   strerror(errno));
	return err;
}

int grtrace_graph_enable(struct tracefs_instance *instance)
{
	char *filter = tracefs_instance_file_read(instance, "set_ftrace_filter", NULL);
	int count = filter ? count_lines(filter) : 0, err = 0;

	if (!filter)
		return grtrace_fail_memory();
	if (count > MOST_ROOTS)
		grtrace_warn(
			"--graph matches %d functions, so only those are traced; to add their callees, name at most %d",
			count, MOST_ROOTS);
	else if (may_use_shared_list(NULL) || tracefs_instances_walk(check_instance, NULL) > 0)
		grtrace_warn(
			"--graph traces only the functions that it names: adding their callees would change another tracer that is running");
	else
		err = trace_callees(instance, filter);
	free(filter);
	if (!err && tracefs_tracer_set(instance, TRACEFS_TRACER_FUNCTION_GRAPH))
		err = grtrace_fail(errno, "cannot start the function_graph tracer: %s; see dmesg",
				   strerror(errno));
	return err;
}

/* The function of a module that has been unloaded since is listed by its address. */
static bool is_same_list(char *now, char *ours)
{
	while (now && ours) {
		const char *line = strsep(&now, "\n");

		if (strcmp(line, strsep(&ours, "\n")) != 0 && !grtrace_starts(line, "0x"))
			return false;
	}
	return !now && !ours;
}

void grtrace_graph_restore(const char *name)
{
	char state[STATE_MAX], *ours = state, *now;

	if (grtrace_state_read(STATE_FILE, state, sizeof(state)) ||
	    strcmp(strsep(&ours, "\n"), name) != 0)
		return;
	now = tracefs_instance_file_read(NULL, SHARED_LIST, NULL);
	if (now && *now)
		now[strlen(now) - 1] = '\0';
	/* A list that someone has changed since is kept. */
	if (!ours || (now && is_same_list(now, ours)))
		tracefs_instance_file_clear(NULL, SHARED_LIST);
	free(now);
	grtrace_state_write(STATE_FILE, "");
}
