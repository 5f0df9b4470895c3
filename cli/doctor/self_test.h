/* SPDX-License-Identifier: GPL-2.0 */
/* 'grtrace doctor --self-test': records our events and the stock ones at once, and compares them. */
#ifndef GRTRACE_CLI_DOCTOR_SELF_TEST_H
#define GRTRACE_CLI_DOCTOR_SELF_TEST_H

#include "tracefs-setup/config.h"

#define GRTRACE_SELF_TEST_HELP                                                                             \
	"      --self-test       record grtrace's events and Linux's stock GPU events at once, of\n"       \
	"                        whatever runs or of COMMAND, and print how they compare, to paste into\n" \
	"                        a bug report. Needs root, and exits 1 unless they agree. It takes:\n"     \
	"  -d, --duration TIME   default 10 seconds; with COMMAND 30, which then gets SIGTERM\n"           \
	"  -b, --buffer SIZE     per CPU, such as 512K or 20M (default 4M)\n"                              \
	"  -o, --output FILE     keep the recording\n"                                                     \
	"  -i, --input FILE      compare the events of this recording instead; needs no root\n"

struct grtrace_self_test {
	bool wanted;
	const char *input;
	const char *output;
	int64_t duration_ns;
	char **command;
	struct grtrace_config config;
};

/* Takes all of doctor's options. Exits if they are bad. */
void grtrace_self_test_parse(struct grtrace_self_test *test, int argc, char **argv);
/* Returns the exit status. */
int grtrace_self_test_run(const struct grtrace_self_test *test);

#endif
