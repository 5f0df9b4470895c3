// SPDX-License-Identifier: GPL-2.0
/* Picks the subcommand, and parses options for it. Under the name gpu-ftrace, runs that command. */
#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static const struct grtrace_command *const commands[] = {
	&grtrace_record,
	&grtrace_report,
	&grtrace_explain,
	&grtrace_frames_command,
	&grtrace_diff,
	&grtrace_queues_command,
	&grtrace_timeline,
	&grtrace_view,
	&grtrace_export,
	&grtrace_top,
	&grtrace_stats,
	&grtrace_start,
	&grtrace_stop,
	&grtrace_status,
	&grtrace_config_command,
	&grtrace_doctor,
	&grtrace_recover,
	&grtrace_offsets,
	NULL,
};

static const struct grtrace_command *chosen;

void grtrace_usage_error(const char *fmt, ...)
{
	char message[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	grtrace_fail(EINVAL, "%s; see '%s%s%s--help'", message,
		     chosen == &grtrace_gpu_ftrace ? "" : "grtrace ", chosen ? chosen->name : "",
		     chosen ? " " : "");
	exit(GRTRACE_EXIT_USAGE);
}

int grtrace_next_option(int argc, char **argv, const char *shorts, const struct option *longs)
{
	const char *word = optind < argc ? argv[optind] : "";
	int option = getopt_long(argc, argv, shorts, longs, NULL);

	if (option == '?' && (!strcmp(word, "--help") || !strcmp(word, "-h"))) {
		fputs(chosen->help, stdout);
		if (chosen->more_help)
			chosen->more_help();
		exit(GRTRACE_EXIT_OK);
	}
	if (option == '?' && optopt && !strncmp(word, "--", 2))
		grtrace_usage_error("%.*s takes no value", (int)strcspn(word, "="), word);
	if (option == '?')
		grtrace_usage_error("unknown option '%s'", word);
	if (option == ':')
		grtrace_usage_error("%s needs a value", word);
	return option;
}

void grtrace_expect_no_operands(int argc, char **argv)
{
	if (optind < argc)
		grtrace_usage_error("unexpected '%s'", argv[optind]);
}

static void print_help(FILE *out)
{
	fputs("usage: grtrace COMMAND [OPTION...]\n"
	      "       grtrace --version\n"
	      "\n"
	      "Shows where a GPU job's time went: waiting for the scheduler, for another job's fence,\n"
	      "behind other jobs on the ring, or executing. 'grtrace COMMAND --help' lists a command's\n"
	      "options. gpu-ftrace records and reports in one step.\n"
	      "\n"
	      "Commands:\n",
	      out);
	for (const struct grtrace_command *const *command = commands; *command; command++)
		fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	fputs("\nExamples:\n"
	      "  grtrace doctor\n"
	      "  sudo gpu-ftrace -o run -- glxgears\n"
	      "  grtrace explain -i run\n",
	      out);
}

int grtrace_run_subcommand(char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	optind = 1;
	for (const struct grtrace_command *const *command = commands; *command; command++) {
		if (!strcmp(argv[0], (*command)->name)) {
			chosen = *command;
			return chosen->run(argc, argv);
		}
	}
	grtrace_usage_error("unknown command '%s'", argv[0]);
}

static int dispatch(int argc, char **argv)
{
	if (argc && !strcmp(basename(argv[0]), grtrace_gpu_ftrace.name)) {
		chosen = &grtrace_gpu_ftrace;
		return chosen->run(argc, argv);
	}
	if (argc < 2) {
		print_help(stderr);
		return GRTRACE_EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return GRTRACE_EXIT_OK;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("grtrace " GRTRACE_VERSION);
		return GRTRACE_EXIT_OK;
	}
	return grtrace_run_subcommand(argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	/* Only for the widths of names; numbers keep their form. */
	setlocale(LC_CTYPE, "C.UTF-8");
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout)) {
		grtrace_fail(errno, "cannot write the output: %s", strerror(errno));
		return status ? status : GRTRACE_EXIT_FAILURE;
	}
	return status;
}
