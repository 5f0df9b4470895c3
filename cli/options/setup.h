/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what to trace, of every command that traces. */
#ifndef GRTRACE_CLI_OPTIONS_SETUP_H
#define GRTRACE_CLI_OPTIONS_SETUP_H

#include <getopt.h>

#include "cli/options/settings.h"
#include "tracefs-setup/config.h"

#define GRTRACE_SETUP_SHORTS "b:e:f:l:C:"

/* clang-format off */
#define GRTRACE_SETUP_LONGS				\
	{ "buffer", required_argument, NULL, 'b' },	\
	{ "event", required_argument, NULL, 'e' },	\
	{ "filter", required_argument, NULL, 'f' },	\
	{ "functions", required_argument, NULL, 'l' },	\
	{ "btf", required_argument, NULL, 'B' },	\
	{ "dump-mqds", no_argument, NULL, 'Q' },	\
	{ "sched", no_argument, NULL, 'S' },		\
	{ "no-sched", no_argument, NULL, 'N' },		\
	{ "clock", required_argument, NULL, 'C' },	\
	{ "level", required_argument, NULL, 'L' }

#define GRTRACE_SETUP_HELP \
	"  -b, --buffer SIZE      per CPU, such as 512K or 20M (default 4M); less if memory is short\n" \
	"      --level LEVEL      summary, normal or verbose (default: the module's, normal)\n" \
	"      --sched            also record scheduling, wake-ups, vblanks and page flips, to explain idle\n" \
	"                         time and frames; the default of gpu-ftrace; never at level summary\n" \
	"      --no-sched         leave those out\n" \
	"  -e, --event PATTERN    also record SYSTEM or SYSTEM:EVENT; globs work; repeatable\n" \
	"  -f, --filter EXPR      an ftrace filter for the -e before it, or else for grtrace's events\n" \
	"  -l, --functions LIST   trace the functions of MODULE, GLOB or MODULE:GLOB; comma-separated\n" \
	"  -C, --clock NAME       the trace clock (default mono)\n" \
	"      --btf FILE         amdgpu's BTF, for a driver that has none\n" \
	"      --dump-mqds        list existing KFD queues' MQDs despite the risk in grtrace-drivers(7)\n"
/* clang-format on */

void grtrace_setup_defaults(struct grtrace_config *config);
/* As grtrace_next_option(), but it takes the settings among the options itself. */
int grtrace_setup_next(struct grtrace_config *config, int argc, char **argv, const char *shorts,
		       const struct option *longs);
/* Once all options are taken, for one that has ->follow. Exits if they do not go with it. */
void grtrace_setup_follow(struct grtrace_config *config, bool has_command, bool in_container);
/* As -e does. Exits if there are too many. */
void grtrace_setup_add_event(struct grtrace_config *config, const char *pattern);
/* As --functions or --graph does. Cuts up @list, and exits if it is bad. */
void grtrace_setup_add_functions(struct grtrace_config *config, char *list, bool graph);
/* Takes one of the options above, and may cut up @value. Exits if it is bad. */
void grtrace_setup_option(struct grtrace_config *config, int option, char *value);

#endif
