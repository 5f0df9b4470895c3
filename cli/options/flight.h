/* SPDX-License-Identifier: GPL-2.0 */
/* The options that make 'grtrace record' a flight recorder. */
#ifndef GRTRACE_CLI_OPTIONS_FLIGHT_H
#define GRTRACE_CLI_OPTIONS_FLIGHT_H

#include <getopt.h>

#include "capture/flight/recorder.h"

enum {
	GRTRACE_OPTION_ON_SLOW = 0x2000,
	GRTRACE_OPTION_ON_ERROR,
	GRTRACE_OPTION_ON_EVICT,
	GRTRACE_OPTION_ON_LATE_FRAME,
	GRTRACE_OPTION_KEEP,
	GRTRACE_OPTION_REARM,
	GRTRACE_OPTION_MAX_FILES,
};

/* clang-format off */
#define GRTRACE_FLIGHT_LONGS						\
	{ "on-slow", required_argument, NULL, GRTRACE_OPTION_ON_SLOW },	\
	{ "on-error", no_argument, NULL, GRTRACE_OPTION_ON_ERROR },	\
	{ "on-evict", no_argument, NULL, GRTRACE_OPTION_ON_EVICT },	\
	{ "on-late-frame", optional_argument, NULL, GRTRACE_OPTION_ON_LATE_FRAME }, \
	{ "keep", required_argument, NULL, GRTRACE_OPTION_KEEP },	\
	{ "rearm", required_argument, NULL, GRTRACE_OPTION_REARM },	\
	{ "max-files", required_argument, NULL, GRTRACE_OPTION_MAX_FILES }

#define GRTRACE_FLIGHT_HELP \
	"With an --on- option it is a flight recorder: it keeps the last seconds in memory, with\n" \
	"--sched by default, and writes a new file (trace.dat, trace-2.dat, ...) only when triggered.\n" \
	"SIGUSR1 makes it write a file at once, and go on.\n" \
	"\n" \
	"      --on-slow TIME     a job takes this long, such as 50ms, or is still in flight by then\n" \
	"      --on-error         a job fails, times out, or is still in flight after 10s\n" \
	"      --on-evict         a process's KFD queues are evicted\n" \
	"      --on-late-frame[=TIME]\n" \
	"                         a frame misses a vblank, or takes 100ms on a display that counts none;\n" \
	"                         with TIME, such as =40ms, a frame takes that long\n" \
	"      --keep TIME        how much to keep of the time before (default 10s)\n" \
	"      --rearm TIME       the pause after which a trigger counts as new (default 1s)\n" \
	"      --max-files N      stop tracing after this many files (default 10)\n"
/* clang-format on */

/* Both exit on bad usage. This one returns whether @option is one of the above. */
bool grtrace_flight_option(struct grtrace_flight_options *options, int option, const char *value);
/* Once all are taken: fills in the defaults, also those of @config. @command may be NULL. */
void grtrace_flight_options_finish(struct grtrace_flight_options *options,
				   struct grtrace_config *config, char *const *command);

#endif
