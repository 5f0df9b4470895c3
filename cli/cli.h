/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_CLI_CLI_H
#define GRTRACE_CLI_CLI_H

#include <getopt.h>
#include <stdint.h>

#include "analysis/output/table.h"
#include "common/log.h"

enum { GRTRACE_EXIT_OK, GRTRACE_EXIT_FAILURE, GRTRACE_EXIT_USAGE, GRTRACE_EXIT_LIMIT };

struct grtrace_command {
	const char *name;
	const char *summary;
	const char *help;
	/* Prints the rest of the help; may be NULL. */
	void (*more_help)(void);
	/* argv[0] is the name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct grtrace_command grtrace_config_command, grtrace_diff, grtrace_doctor,
	grtrace_explain, grtrace_export, grtrace_frames_command, grtrace_gpu_ftrace,
	grtrace_offsets, grtrace_queues_command, grtrace_record, grtrace_recover, grtrace_report,
	grtrace_start, grtrace_stats, grtrace_status, grtrace_stop, grtrace_timeline, grtrace_top,
	grtrace_view;

/* Says what is wrong and where the help is, and exits. Only for use before anything is changed. */
_Noreturn void grtrace_usage_error(const char *fmt, ...) GRTRACE_PRINTF(1, 2);
/* getopt_long(), which also answers --help and refuses bad options. @shorts begins "+:" or "-:". */
int grtrace_next_option(int argc, char **argv, const char *shorts, const struct option *longs);
void grtrace_expect_no_operands(int argc, char **argv);
/* Runs the subcommand argv[0] in this process, and returns its exit status. */
int grtrace_run_subcommand(char **argv);

static inline int grtrace_exit_status(int err)
{
	return err ? GRTRACE_EXIT_FAILURE : GRTRACE_EXIT_OK;
}

#endif
