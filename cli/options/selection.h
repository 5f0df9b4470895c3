/* SPDX-License-Identifier: GPL-2.0 */
/* The options that select jobs. */
#ifndef GRTRACE_CLI_OPTIONS_SELECTION_H
#define GRTRACE_CLI_OPTIONS_SELECTION_H

#include "analysis/model/selection.h"

/* Beyond any character, so that they cannot clash with a command's own. */
enum {
	GRTRACE_OPTION_TERM = 0x100, /* plus the kind */
	GRTRACE_OPTION_FROM = 0x110,
	GRTRACE_OPTION_TO,
	GRTRACE_OPTION_RELATIVE,
};

/* clang-format off */
#define GRTRACE_SELECTION_LONGS								\
	{ "pid", required_argument, NULL, GRTRACE_OPTION_TERM + GRTRACE_TERM_PID },	\
	{ "comm", required_argument, NULL, GRTRACE_OPTION_TERM + GRTRACE_TERM_COMM },	\
	{ "ring", required_argument, NULL, GRTRACE_OPTION_TERM + GRTRACE_TERM_RING },	\
	{ "device", required_argument, NULL, GRTRACE_OPTION_TERM + GRTRACE_TERM_DEVICE },\
	{ "from", required_argument, NULL, GRTRACE_OPTION_FROM },			\
	{ "to", required_argument, NULL, GRTRACE_OPTION_TO },				\
	{ "relative", no_argument, NULL, GRTRACE_OPTION_RELATIVE }

#define GRTRACE_NAMES_HELP \
	"      --comm NAME       only jobs of processes of this name, or shell pattern; repeatable\n" \
	"      --ring NAME       only jobs on this ring, likewise\n" \
	"      --device NAME     only jobs on this device, likewise\n"

#define GRTRACE_SELECTION_HELP \
	"      --pid PID         only jobs of this process, by its pid on the host; repeatable\n" \
	GRTRACE_NAMES_HELP \
	"      --from TIME       only jobs alive at or after this: seconds as shown, or such as 500ms\n" \
	"      --to TIME         only jobs alive at or before this\n" \
	"      --relative        count time from the inputs' first record, also for --from and --to\n"
/* clang-format on */

/* Returns whether @option was one of these. Exits if the usage is bad. */
bool grtrace_selection_option(struct grtrace_selection *selection, int option, const char *value);

#endif
