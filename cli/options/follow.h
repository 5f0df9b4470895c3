/* SPDX-License-Identifier: GPL-2.0 */
/* The options of 'grtrace timeline --follow'. */
#ifndef GRTRACE_CLI_OPTIONS_FOLLOW_H
#define GRTRACE_CLI_OPTIONS_FOLLOW_H

#include "tracefs-setup/config.h"

#define GRTRACE_FOLLOW_SHORTS "d:b:e:f:"

/* clang-format off */
#define GRTRACE_FOLLOW_LONGS				\
	{ "follow", no_argument, NULL, 'W' },		\
	{ "duration", required_argument, NULL, 'd' },	\
	{ "buffer", required_argument, NULL, 'b' },	\
	{ "level", required_argument, NULL, 'L' },	\
	{ "event", required_argument, NULL, 'e' },	\
	{ "filter", required_argument, NULL, 'f' }

#define GRTRACE_FOLLOW_HELP \
	"      --follow          print events as they happen, until Ctrl-C, then their counts. Needs\n" \
	"                        root. It takes --pid, --comm, --format, --stats-only, and these:\n" \
	"  -d, --duration TIME   seconds, or such as 500ms or 10m\n" \
	"  -b, --buffer SIZE     per CPU, such as 512K or 20M (default 4M)\n" \
	"      --level LEVEL     summary, normal or verbose\n" \
	"  -e, --event PATTERN   also show SYSTEM or SYSTEM:EVENT; globs work; repeatable\n" \
	"  -f, --filter EXPR     an ftrace filter for the -e before it, or else for grtrace's events\n"
/* clang-format on */

struct grtrace_follow_options {
	bool wanted;
	/* An option was given that is only for following. */
	bool needed;
	int64_t duration_ns;
	struct grtrace_config config;
};

void grtrace_follow_defaults(struct grtrace_follow_options *options);
/* Returns whether @option was one of these. Both exit if the usage is bad. */
bool grtrace_follow_option(struct grtrace_follow_options *options, int option, char *value);
/* @for_stored: an option was given that is only for stored inputs. */
void grtrace_follow_check_options(const struct grtrace_follow_options *options, bool for_stored);

#endif
