/* SPDX-License-Identifier: GPL-2.0 */
/* The options that all analysis commands share: inputs, their clocks, and the selection. */
#ifndef GRTRACE_CLI_OPTIONS_SESSION_H
#define GRTRACE_CLI_OPTIONS_SESSION_H

#include "analysis/session/session.h"

/* Beyond any character, so that they cannot clash with a command's own. */
enum {
	GRTRACE_OPTION_TERM = 0x100, /* plus the kind */
	GRTRACE_OPTION_FROM = 0x110,
	GRTRACE_OPTION_TO,
	GRTRACE_OPTION_RELATIVE,
	GRTRACE_OPTION_AMD_LOG,
	GRTRACE_OPTION_ROCPROF,
	GRTRACE_OPTION_CPU,
	GRTRACE_OPTION_CLOCK_OFFSET,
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

#define GRTRACE_SESSION_LONGS							\
	{ "input", required_argument, NULL, 'i' },				\
	{ "amd-log", required_argument, NULL, GRTRACE_OPTION_AMD_LOG },		\
	{ "rocprof", required_argument, NULL, GRTRACE_OPTION_ROCPROF },		\
	{ "cpu", required_argument, NULL, GRTRACE_OPTION_CPU },			\
	{ "clock-offset", required_argument, NULL, GRTRACE_OPTION_CLOCK_OFFSET },\
	GRTRACE_SELECTION_LONGS

/* @sources are those that the command can move. */
#define GRTRACE_INPUT_HELP(sources) \
	"Inputs, each repeatable; with none it reads the live buffer of 'grtrace start':\n" \
	GRTRACE_INPUT_OPTIONS_HELP(sources)
#define GRTRACE_INPUT_OPTIONS_HELP(sources) \
	"  -i, --input PATH      a trace, log, profile or result folder, recognised by its content\n" \
	"      --amd-log PATH    a ROCm log, which is the output of AMD_LOG_LEVEL\n" \
	"      --rocprof PATH    the CSV, text or database of rocprofv3 or rocprof\n" \
	"      --cpu PATH        the ioctls that grtrace-bpf-annotate wrote\n" \
	"      --clock-offset SOURCE=NS\n" \
	"                        add NS to the times of " sources "\n"
#define GRTRACE_ALL_SOURCES "gpu, kfd, nvidia, rocm, rocprof, cuda, pytorch, cpu or ftrace"
#define GRTRACE_SOURCES_BESIDE_TRACE "rocm, rocprof, cuda, pytorch or cpu"

#define GRTRACE_NAMES_HELP \
	"      --comm NAME       only processes of this name, or shell pattern; repeatable\n" \
	"      --ring NAME       only this ring or stream, by name or pattern; repeatable\n" \
	"      --device NAME     only this device, by name, pattern or GPU number; repeatable\n"

#define GRTRACE_SELECTION_HELP \
	"Selection:\n" \
	"      --pid PID         only this process, by its pid on the host or in its container; repeatable\n" \
	GRTRACE_NAMES_HELP \
	"      --from TIME       leave out what ended earlier; in seconds as shown, or like 500ms\n" \
	"      --to TIME         leave out what begins later\n" \
	"      --relative        count time from the inputs' first record, also for --from and --to\n"
/* clang-format on */

/* A session that reads the live buffer unless an input is named. */
void grtrace_session_defaults(struct grtrace_session *session);
/* Both return whether @option was one of theirs, and exit if the usage is bad. */
bool grtrace_selection_option(struct grtrace_selection *selection, int option, const char *value);
bool grtrace_session_option(struct grtrace_session *session, int option, const char *value);

#endif
