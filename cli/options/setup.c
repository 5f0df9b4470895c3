// SPDX-License-Identifier: GPL-2.0
#include "cli/options/setup.h"

#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "common/names.h"
#include "common/namespace.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/events.h"
#include "tracefs-setup/kernel/tuning.h"

void grtrace_setup_defaults(struct grtrace_config *config)
{
	*config = (struct grtrace_config){
		.buffer_kb = GRTRACE_DEFAULT_BUFFER_KB,
		.clock = "mono",
		.level = GRTRACE_LEVEL_AS_SET,
	};
}

/* getopt would call it unknown, and no more. */
static void refuse_misspelt(const char *word, const struct option *longs)
{
	size_t len = strcspn(word, "=");
	char near[64];

	if (strncmp(word, "--", 2) != 0 || !grtrace_setting_suggest(word + 2, len - 2))
		return;
	for (; longs->name; longs++) {
		if (!strncmp(longs->name, word + 2, len - 2))
			return;
	}
	snprintf(near, sizeof(near), "%s", grtrace_setting_suggest(word + 2, len - 2));
	for (char *at = near; (at = strchr(at, '_'));)
		*at = '-';
	grtrace_usage_error("unknown option '%s'; the nearest is --%s", word, near);
}

int grtrace_setup_next(struct grtrace_config *config, int argc, char **argv, const char *shorts,
		       const struct option *longs)
{
	while (grtrace_settings_option(config->settings, argc, argv))
		continue;
	if (optind < argc)
		refuse_misspelt(argv[optind], longs);
	return grtrace_next_option(argc, argv, shorts, longs);
}

void grtrace_setup_follow(struct grtrace_config *config, bool has_command, bool in_container)
{
	const char **settings = config->settings;

	if (!has_command)
		grtrace_usage_error(
			"--follow needs a command, after --; for a running process use --filter-pid PID --filter-children 1");
	if (settings[GRTRACE_KEY_filter_pid] || settings[GRTRACE_KEY_filter_children])
		grtrace_usage_error(
			"--follow sets --filter-pid and --filter-children; give either");
	if (in_container && !grtrace_sees_host_pids())
		grtrace_usage_error(
			"--follow with --container needs the host's pids; run this outside any container");
	settings[GRTRACE_KEY_filter_pid] = "self";
	settings[GRTRACE_KEY_filter_children] = "1";
}

void grtrace_setup_add_event(struct grtrace_config *config, const char *pattern)
{
	if (config->nr_events == GRTRACE_MAX_SELECTIONS)
		grtrace_usage_error("more than %d -e options; use globs", GRTRACE_MAX_SELECTIONS);
	config->events[config->nr_events++].pattern = pattern;
}

static void add_filter(struct grtrace_config *config, const char *filter)
{
	if (!filter[strspn(filter, " \t\n")])
		grtrace_usage_error("the filter is empty");
	if (!config->nr_events)
		grtrace_setup_add_event(config, GRTRACE_SYSTEM);
	if (config->events[config->nr_events - 1].filter)
		grtrace_usage_error("two filters for '%s'; join them with &&",
				    config->events[config->nr_events - 1].pattern);
	config->events[config->nr_events - 1].filter = filter;
}

void grtrace_setup_add_functions(struct grtrace_config *config, char *list, bool graph)
{
	if (config->nr_functions && config->graph != graph)
		grtrace_usage_error(
			"give either --functions or --graph: a recording has one tracer");
	config->graph = graph;
	while (list) {
		const char *spec = strsep(&list, ",");

		if (!*spec)
			grtrace_usage_error("%s has an empty entry",
					    graph ? "--graph" : "--functions");
		if (config->nr_functions == GRTRACE_MAX_SELECTIONS)
			grtrace_usage_error("more than %d function patterns; use globs",
					    GRTRACE_MAX_SELECTIONS);
		config->functions[config->nr_functions++] = spec;
	}
}

static int parse_level(const char *text)
{
	int level = grtrace_value_of(grtrace_level_names, text);

	if (strlen(text) == 1)
		level = text[0] - '0';
	if (level < GRTRACE_LEVEL_OFF || level > GRTRACE_LEVEL_VERBOSE)
		grtrace_usage_error("there is no level '%s'; choose summary, normal or verbose",
				    text);
	return level;
}

void grtrace_setup_option(struct grtrace_config *config, int option, char *value)
{
	switch (option) {
	case 'b':
		if (grtrace_size_parse(value, &config->buffer_kb))
			grtrace_usage_error("'%s' is not a buffer size; write it like 512K or 20M",
					    value);
		break;
	case 'e':
		grtrace_setup_add_event(config, value);
		break;
	case 'f':
		add_filter(config, value);
		break;
	case 'l':
		grtrace_setup_add_functions(config, value, false);
		break;
	case 'B':
		config->btf = value;
		break;
	case 'Q':
		config->dump_mqds = true;
		break;
	case 'S':
		config->sched = GRTRACE_SCHED_ASKED;
		break;
	case 'N':
		config->sched = GRTRACE_SCHED_OFF;
		break;
	case 'C':
		config->clock = value;
		break;
	default:
		config->level = parse_level(value);
	}
}
