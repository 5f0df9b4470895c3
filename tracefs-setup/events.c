// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/events.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>

#include "analysis/read/kfd.h"
#include "analysis/read/tsg.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"
#include "grtrace_abi.h"

#define OURS GRTRACE_SYSTEM "/"
#define COMPLETE OURS "grtrace_job_complete"
#define THINNING OURS "grtrace_thinning"

/* The other job events are written from the normal level up. */
static const struct {
	const char *path;
	enum grtrace_level level;
} levels[] = {
	{ COMPLETE, GRTRACE_LEVEL_SUMMARY },
	{ OURS "grtrace_error", GRTRACE_LEVEL_SUMMARY },
	{ THINNING, GRTRACE_LEVEL_SUMMARY },
	{ OURS "grtrace_window", GRTRACE_LEVEL_SUMMARY },
	{ OURS "grtrace_irq", GRTRACE_LEVEL_VERBOSE },
};

/* task_newtask tells which process a new thread is in. */
const char *const grtrace_sched_events[] = {
	"sched:sched_switch",	    "sched:sched_waking", "sched:sched_wakeup_new",
	"sched:sched_migrate_task", "task:task_newtask",  NULL,
};

static bool is_sched(const char *path)
{
	return grtrace_starts(path, "sched/") || !strcmp(path, "task/task_newtask");
}

bool grtrace_is_sched_event(const char *name, size_t len)
{
	for (const char *const *pattern = grtrace_sched_events; *pattern; pattern++) {
		const char *event = strchr(*pattern, ':') + 1;

		if (strlen(event) == len && !strncmp(event, name, len))
			return true;
	}
	return false;
}

static bool gives_states(const char *path)
{
	const char *name = strchr(path, '/') + 1;

	return grtrace_starts(path, "sched/") && grtrace_is_sched_event(name, strlen(name));
}

static bool is_ours(const char *path)
{
	return grtrace_starts(path, OURS);
}

static bool within_level(const char *path, int level)
{
	int kfd_event;

	if (!is_ours(path) || level == GRTRACE_LEVEL_AS_SET)
		return true;
	kfd_event = grtrace_kfd_find(path + strlen(OURS));
	if (kfd_event >= 0)
		return level >= (int)grtrace_kfd_events[kfd_event].level;
	if (grtrace_tsg_find(path + strlen(OURS)) >= 0)
		return level >= GRTRACE_LEVEL_SUMMARY;
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (!strcmp(path, levels[i].path))
			return level >= (int)levels[i].level;
	}
	return level >= GRTRACE_LEVEL_NORMAL;
}

static bool contains(char *const *list, const char *path)
{
	for (; list && *list; list++) {
		if (!strcmp(*list, path))
			return true;
	}
	return false;
}

static int append(char ***list, const char *path)
{
	char **grown = tracefs_list_add(*list, path);

	if (!grown)
		return grtrace_fail_memory();
	*list = grown;
	return 0;
}

static int match(char ***paths, const char *system_glob, const char *event_glob)
{
	char **systems = tracefs_event_systems(NULL);
	int err = 0;

	for (char **system = systems; !err && system && *system; system++) {
		char **names, path[2 * NAME_MAX];

		if (fnmatch(system_glob, *system, 0) || !strcmp(*system, "ftrace"))
			continue;
		names = tracefs_system_events(NULL, *system);
		for (char **name = names; !err && name && *name; name++) {
			snprintf(path, sizeof(path), "%s/%s", *system, *name);
			if (!fnmatch(event_glob, *name, 0))
				err = append(paths, path);
		}
		tracefs_list_free(names);
	}
	tracefs_list_free(systems);
	return err;
}

static int resolve(char ***paths, const char *pattern)
{
	const char *colon = strchrnul(pattern, ':');
	char system[NAME_MAX];
	int err;

	snprintf(system, sizeof(system), "%.*s", (int)(colon - pattern), pattern);
	err = match(paths, system, *colon ? colon + 1 : "*");
	if (!err && !*paths && !*colon)
		err = match(paths, "*", pattern);
	if (!err && !*paths)
		err = grtrace_fail(
			ENOENT,
			"no event matches '%s'; 'trace-cmd list -e' shows what there is, and a driver's events exist only while it is loaded",
			pattern);
	return err;
}

static const char *file_of(char *buf, const char *path, const char *file)
{
	snprintf(buf, PATH_MAX, "events/%s/%s", path, file);
	return buf;
}

static bool names_field(const char *filter, const char *prefix)
{
	char quote = 0;

	for (const char *at = filter; *at; at++) {
		if (quote)
			quote = *at == quote ? 0 : quote;
		else if (*at == '"' || *at == '\'')
			quote = *at;
		else if ((at == filter || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
			 !strncasecmp(at, prefix, strlen(prefix)))
			return true;
	}
	return false;
}

/*
 * ftrace lets any event be filtered on the current task and CPU, and time differs from step to
 * step. Such a filter would pass some steps of a job and not others.
 */
static bool would_split_jobs(const char *path, const char *filter)
{
	if (!is_ours(path) || !strcmp(path, COMPLETE) ||
	    !strcmp(path, OURS GRTRACE_KFD_PREFIX "queue_create"))
		return false;
	return names_field(filter, "cpu") || names_field(filter, "common_") ||
	       names_field(filter, "time_ns") ||
	       (names_field(filter, "comm") && strcmp(path, OURS "grtrace_job_submit") != 0);
}

/* If the kernel refuses the filter, @why gets its reason. */
static bool set_filter(struct tracefs_instance *instance, const char *path, const char *filter,
		       char *why, size_t size)
{
	static const char label[] = "parse_error: ";
	char file[PATH_MAX], *text, *reason;

	file_of(file, path, "filter");
	if (tracefs_instance_file_write(instance, file, filter) >= 0)
		return true;
	snprintf(why, size, "%s", strerror(errno));
	text = tracefs_instance_file_read(instance, file, NULL);
	reason = text ? strstr(text, label) : NULL;
	if (reason) {
		reason += strlen(label);
		snprintf(why, size, "%.*s", (int)strcspn(reason, "\n"), reason);
	}
	free(text);
	return false;
}

static int enable(struct grtrace_events *events, struct tracefs_instance *instance,
		  const char *path, bool on)
{
	char file[PATH_MAX];

	if (tracefs_instance_file_write(instance, file_of(file, path, "enable"), on ? "1" : "0") <
	    0)
		return grtrace_fail(errno, "cannot enable the event %s: %s; see dmesg", path,
				    strerror(errno));
	return on && !contains(events->paths, path) ? append(&events->paths, path) : 0;
}

/*
 * Another system's event that lacks the filter's fields is recorded unfiltered, as trace-cmd does
 * it. One of our steps is turned off instead: alone, it would show as a job that never finished.
 */
static int apply(struct grtrace_events *events, struct tracefs_instance *instance, char **paths,
		 const struct grtrace_event_choice *selection, int level)
{
	bool accepted = !selection->filter;
	char why[128] = "it cannot be applied to these";
	int err = 0;

	for (char **path = paths; !err && path && *path; path++) {
		struct tracefs_instance *to = events->sched && is_sched(*path) ? events->sched :
										 instance;
		bool on = true;

		if (!within_level(*path, level))
			continue;
		/* No filter may hide how a recording was thinned. */
		if (selection->filter && strcmp(*path, THINNING) != 0) {
			on = !would_split_jobs(*path, selection->filter) &&
			     set_filter(to, *path, selection->filter, why, sizeof(why));
			accepted |= on;
			events->filtered |= is_ours(*path);
			events->sched_filtered |= on && gives_states(*path);
			on |= !is_ours(*path) || !strcmp(*path, OURS "grtrace_error");
		}
		err = enable(events, to, *path, on);
	}
	if (!err && !accepted)
		err = grtrace_fail(
			EINVAL,
			"no event of '%s' accepts the filter '%s' (%s); 'trace-cmd list -F -e EVENT' shows an event's fields",
			selection->pattern, selection->filter, why);
	return err;
}

int grtrace_events_select(struct grtrace_events *events, struct tracefs_instance *instance,
			  const struct grtrace_event_choice *selection, int level)
{
	char **paths = NULL;
	int err = resolve(&paths, selection->pattern);

	/* Filtering completions alone would leave the other jobs' steps. */
	if (!err && selection->filter && contains(paths, COMPLETE))
		err = match(&paths, GRTRACE_SYSTEM, "*");
	if (!err)
		err = apply(events, instance, paths, selection, level);
	tracefs_list_free(paths);
	return err;
}

int grtrace_events_enable(struct grtrace_events *events, struct tracefs_instance *instance,
			  const struct grtrace_config *config, bool with_ours)
{
	const struct grtrace_event_choice ours = { .pattern = GRTRACE_SYSTEM };
	int err = with_ours ? grtrace_events_select(events, instance, &ours, config->level) : 0;

	for (size_t i = 0; !err && i < config->nr_events; i++) {
		const struct grtrace_event_choice *selection = &config->events[i];

		if (with_ours || strcmp(selection->pattern, GRTRACE_SYSTEM) != 0)
			err = grtrace_events_select(events, instance, selection, config->level);
		else if (selection->filter)
			err = grtrace_fail(
				ENOENT,
				"the filter '%s' is for grtrace's events, which need its modules; record without it, and select jobs in 'grtrace report'",
				selection->filter);
	}
	return err;
}

static bool is_unloaded(struct tracefs_instance *instance, const char *path)
{
	char file[PATH_MAX];
	long long on;

	return !is_ours(path) && !is_sched(path) &&
	       (tracefs_instance_file_read_number(instance, file_of(file, path, "enable"), &on) ||
		!on);
}

const char *grtrace_events_find_unloaded(const struct grtrace_events *events,
					 struct tracefs_instance *instance)
{
	for (char **path = events->paths; path && *path; path++) {
		if (is_unloaded(instance, *path))
			return *path;
	}
	return NULL;
}

int grtrace_events_drop_unloaded(struct grtrace_events *events, struct tracefs_instance *instance)
{
	char **all = events->paths;
	int err = 0;

	events->paths = NULL;
	for (char **path = all; !err && path && *path; path++) {
		if (!is_unloaded(instance, *path))
			err = append(&events->paths, *path);
	}
	tracefs_list_free(all);
	return err;
}

void grtrace_events_free(struct grtrace_events *events)
{
	tracefs_list_free(events->paths);
	events->paths = NULL;
}
