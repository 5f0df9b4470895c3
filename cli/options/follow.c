// SPDX-License-Identifier: GPL-2.0
#include "cli/options/follow.h"

#include <string.h>

#include "cli/cli.h"
#include "cli/options/setup.h"
#include "cli/options/values.h"

void grtrace_follow_defaults(struct grtrace_follow_options *options)
{
	*options = (struct grtrace_follow_options){ 0 };
	grtrace_setup_defaults(&options->config);
}

bool grtrace_follow_option(struct grtrace_follow_options *options, int option, char *value)
{
	if (!strchr("WdbLef", option))
		return false;
	options->needed = true;
	if (option == 'W')
		options->wanted = true;
	else if (option != 'd')
		grtrace_setup_option(&options->config, option, value);
	else
		options->duration_ns = grtrace_parse_duration(value);
	return true;
}

void grtrace_follow_check_options(const struct grtrace_follow_options *options, bool for_stored)
{
	if (options->needed && !options->wanted)
		grtrace_usage_error(
			"--duration, --buffer, --level, --event and --filter are for --follow");
	if (options->wanted && for_stored)
		grtrace_usage_error(
			"--follow shows what happens from now on, so it takes no input, --ring, --device, --from, --to, --relative or --clock-offset");
}
