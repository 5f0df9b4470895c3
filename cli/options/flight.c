// SPDX-License-Identifier: GPL-2.0
#include "cli/options/flight.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "capture/flight/stalls.h"
#include "cli/cli.h"
#include "common/units.h"
#include "grtrace_abi.h"

#define DEFAULT_KEEP_NS (10 * GRTRACE_NS_PER_S)
#define DEFAULT_FILES 10
#define FILES_MAX 100000
/* So that sums of these times cannot overflow. */
#define TIME_MAX_NS (GRTRACE_NS_PER_S * 3600 * 24 * 365)

static int64_t parse_time(const char *name, const char *value, const char *example)
{
	int64_t ns;

	if (grtrace_duration_parse(value, GRTRACE_NS_PER_S, &ns) || ns > TIME_MAX_NS)
		grtrace_usage_error("'%s' is no time for %s; write it like %s", value, name,
				    example);
	return ns;
}

/* Other latencies here are bare microseconds or nanoseconds, and a wrong guess would never fire. */
static int64_t parse_threshold(const char *name, const char *value, const char *example)
{
	int64_t ns = parse_time(name, value, example);

	if (!isalpha((unsigned char)value[strlen(value) - 1]))
		grtrace_usage_error("%s needs a unit; write it like %sms", name, value);
	return ns;
}

static int parse_files(const char *value)
{
	long count = value[strspn(value, "0123456789")] ? 0 : strtol(value, NULL, 10);

	if (count < 1 || count > FILES_MAX)
		grtrace_usage_error("'%s' is no number for --max-files; choose 1 to %d", value,
				    FILES_MAX);
	return (int)count;
}

bool grtrace_flight_option(struct grtrace_flight_options *options, int option, const char *value)
{
	switch (option) {
	case GRTRACE_OPTION_ON_SLOW:
		options->conditions.slow_ns = parse_threshold("--on-slow", value, "50ms or 2s");
		return true;
	case GRTRACE_OPTION_ON_ERROR:
		options->conditions.errors = true;
		return true;
	case GRTRACE_OPTION_ON_EVICT:
		options->conditions.evictions = true;
		return true;
	case GRTRACE_OPTION_ON_LATE_FRAME:
		options->conditions.late_frames = true;
		options->frame_ns = value ? parse_threshold("--on-late-frame", value, "40ms") : 0;
		return true;
	case GRTRACE_OPTION_KEEP:
		options->keep_ns = parse_time("--keep", value, "10, 500ms or 2m");
		return true;
	case GRTRACE_OPTION_REARM:
		options->rearm_ns = parse_time("--rearm", value, "30 or 10m");
		if (options->rearm_ns < GRTRACE_STALLS_PAUSE_NS)
			grtrace_usage_error(
				"--rearm %s is too short: triggers within a second share a file",
				value);
		return true;
	case GRTRACE_OPTION_MAX_FILES:
		options->max_files = parse_files(value);
		return true;
	default:
		return false;
	}
}

static void refuse_misfits(const struct grtrace_config *config)
{
	if (config->rocm)
		grtrace_usage_error(
			"the --rocm options save a log that grows without bound, so they do not go with a flight recorder; KFD is traced without them");
	if (strcmp(config->clock, "mono") != 0)
		grtrace_usage_error("a flight recorder needs the mono clock; leave out --clock %s",
				    config->clock);
	if (config->level == GRTRACE_LEVEL_OFF)
		grtrace_usage_error("at --level off nothing can trigger; choose summary or normal");
}

void grtrace_flight_options_finish(struct grtrace_flight_options *options,
				   struct grtrace_config *config, char *const *command)
{
	int64_t ns;

	if (!grtrace_flight_is_asked(options)) {
		if (options->keep_ns || options->rearm_ns || options->max_files)
			grtrace_usage_error(
				"--keep, --rearm and --max-files need --on-slow, --on-error, --on-evict or --on-late-frame");
		return;
	}
	refuse_misfits(config);
	if (options->conditions.late_frames && command &&
	    !grtrace_duration_parse(*command, GRTRACE_NS_PER_S, &ns))
		grtrace_usage_error(
			"'%s' would be run as a command; for a time, write --on-late-frame=%s",
			*command, *command);
	config->buffer_copied = true;
	options->keep_ns = options->keep_ns ? options->keep_ns : DEFAULT_KEEP_NS;
	options->rearm_ns = options->rearm_ns ? options->rearm_ns : GRTRACE_STALLS_PAUSE_NS;
	options->max_files = options->max_files ? options->max_files : DEFAULT_FILES;
	config->displays |= options->conditions.late_frames;
	if (config->sched == GRTRACE_SCHED_DEFAULT)
		config->sched = GRTRACE_SCHED_ON;
}
