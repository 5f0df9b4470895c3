/* SPDX-License-Identifier: GPL-2.0 */
/* The options that 'grtrace record' and gpu-ftrace share. */
#ifndef GRTRACE_CLI_OPTIONS_RECORDING_H
#define GRTRACE_CLI_OPTIONS_RECORDING_H

#include "capture/recording.h"
#include "cli/options/flight.h"
#include "cli/options/setup.h"

enum {
	GRTRACE_OPTION_ROCM = 0x1000,
	GRTRACE_OPTION_ROCM_LEVEL,
	GRTRACE_OPTION_CONTAINER,
	GRTRACE_OPTION_FOLLOW,
	/* The first number that a command may use for an option of its own. */
	GRTRACE_OPTION_OWN,
};

#define GRTRACE_RECORDING_SHORTS "+:o:d:u:g:" GRTRACE_SETUP_SHORTS

/* clang-format off */
/* --rocm accepts a value only to point the user to --rocm-level. */
#define GRTRACE_RECORDING_LONGS							\
	{ "output", required_argument, NULL, 'o' },				\
	{ "duration", required_argument, NULL, 'd' },				\
	{ "user", required_argument, NULL, 'u' },				\
	{ "graph", required_argument, NULL, 'g' },				\
	{ "rocm", optional_argument, NULL, GRTRACE_OPTION_ROCM },		\
	{ "rocm-level", required_argument, NULL, GRTRACE_OPTION_ROCM_LEVEL },	\
	{ "container", required_argument, NULL, GRTRACE_OPTION_CONTAINER },	\
	{ "follow", no_argument, NULL, GRTRACE_OPTION_FOLLOW },			\
	GRTRACE_FLIGHT_LONGS,							\
	GRTRACE_SETUP_LONGS

/* Each command describes --output itself. */
#define GRTRACE_RECORDING_HELP \
	"  -d, --duration TIME    seconds, or such as 500ms or 10m; COMMAND then gets SIGTERM\n" \
	"  -u, --user USER        run COMMAND as USER, and give USER the result\n" \
	"      --follow           keep only the jobs of COMMAND and its descendants\n" \
	"      --rocm             also save the ROCm runtime's log of each of COMMAND's processes\n" \
	"      --rocm-level N     its AMD_LOG_LEVEL (default 5); 0 for no log\n" \
	"      --container NAME   run COMMAND in this running Docker or Podman container\n" \
	GRTRACE_SETUP_HELP \
	"  -g, --graph LIST       like --functions, but with durations and callees (Linux 6.11 or later)\n"
/* clang-format on */

/* These exit on bad usage. */

void grtrace_recording_defaults(struct grtrace_recording *rec);
/* Takes one of the options above. */
void grtrace_recording_option(struct grtrace_recording *rec, int option, char *value);
/* After the last option: takes the command, and checks that the options go together. */
void grtrace_recording_options_finish(struct grtrace_recording *rec, int argc, char **argv);
/* @name may be a number. */
const struct passwd *grtrace_parse_user(const char *name);

#endif
