// SPDX-License-Identifier: GPL-2.0
#include "cli/options/recording.h"

#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/options/values.h"

void grtrace_recording_defaults(struct grtrace_recording *rec)
{
	*rec = (struct grtrace_recording){ .log.level = GRTRACE_DEFAULT_ROCM_LEVEL };
	grtrace_setup_defaults(&rec->config);
}

const struct passwd *grtrace_parse_user(const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user && *name && !name[strspn(name, "0123456789")])
		user = getpwuid(strtoul(name, NULL, 10));
	if (!user)
		grtrace_usage_error("there is no user '%s'", name);
	return user;
}

void grtrace_recording_option(struct grtrace_recording *rec, int option, char *value)
{
	switch (option) {
	case 'o':
		rec->output = value;
		break;
	case 'u':
		rec->user = grtrace_parse_user(value);
		break;
	case 'd':
		rec->duration_ns = grtrace_parse_duration(value);
		break;
	case 'g':
		grtrace_setup_add_functions(&rec->config, value, true);
		break;
	case GRTRACE_OPTION_ROCM:
		if (value)
			grtrace_usage_error("--rocm takes no value, but --rocm-level does");
		rec->config.rocm = true;
		break;
	case GRTRACE_OPTION_ROCM_LEVEL:
		if (strlen(value) != 1 || *value < '0' || *value > '9')
			grtrace_usage_error(
				"'%s' is not a ROCm log level; choose 1 to 9, or 0 for no log",
				value);
		rec->log.level = *value - '0';
		rec->config.rocm = true;
		break;
	case GRTRACE_OPTION_CONTAINER:
		if (!grtrace_container_name_is_valid(value))
			grtrace_usage_error("'%s' is not a container's name or id", value);
		rec->container_name = value;
		break;
	case GRTRACE_OPTION_FOLLOW:
		rec->config.follow = true;
		break;
	default:
		if (!grtrace_flight_option(&rec->flight.options, option, value))
			grtrace_setup_option(&rec->config, option, value);
	}
}

void grtrace_recording_options_finish(struct grtrace_recording *rec, int argc, char **argv)
{
	if (optind < argc)
		rec->command = argv + optind;
	else if (rec->container_name)
		grtrace_usage_error("--container needs a command to run there, after --");
	if (rec->config.follow)
		grtrace_setup_follow(&rec->config, rec->command, rec->container_name);
	grtrace_flight_options_finish(&rec->flight.options, &rec->config, rec->command);
}
