/* SPDX-License-Identifier: GPL-2.0 */
/* The traces and logs that a command reads, and what there is to say of them. */
#ifndef GRTRACE_CLI_INPUT_INPUTS_H
#define GRTRACE_CLI_INPUT_INPUTS_H

#include "analysis/model/timeline.h"
#include "analysis/output/table.h"
#include "common/log.h"

#define GRTRACE_INPUT_SHORTS "i:"

/* clang-format off */
#define GRTRACE_INPUT_LONGS					\
	{ "input", required_argument, NULL, 'i' },		\
	{ "amd-log", required_argument, NULL, 'A' },		\
	{ "pid", required_argument, NULL, 'P' },		\
	{ "clock-offset", required_argument, NULL, 'O' },	\
	{ "format", required_argument, NULL, 'F' }

#define GRTRACE_CPU_LONG { "cpu", required_argument, NULL, 'U' }
#define GRTRACE_CPU_HELP \
	"      --cpu FILE        the ioctls that grtrace-bpf-annotate wrote; repeatable\n"

#define GRTRACE_ROCPROF_LONG { "rocprof", required_argument, NULL, 'Q' }
#define GRTRACE_ROCPROF_HELP \
	"      --rocprof PATH    the CSV or text of rocprofv3 or rocprof, or a folder of it; repeatable\n"

#define GRTRACE_INPUT_HELP \
	"  -i, --input FILE      a trace, or a folder made by gpu-ftrace with its logs; repeatable\n" \
	"      --amd-log FILE    the output of AMD_LOG_LEVEL, or a folder of such files; repeatable\n" \
	"      --pid PID         only this process, by its pid on the host or in its container\n" \
	"      --clock-offset SOURCE=NS\n" \
	"                        add NS to the times of gpu, kfd, nvidia, rocm, rocprof, cpu or ftrace;\n" \
	"                        repeatable\n" \
	"      --format NAME     text (the default), csv or json\n"
/* clang-format on */

struct grtrace_times {
	int64_t first_ns;
	int64_t last_ns;
};

struct grtrace_inputs {
	/* A trace with no path is the live buffer. */
	struct grtrace_input {
		char *path;
		struct grtrace_source source;
		/* Whether its stamps have to be moved onto CLOCK_MONOTONIC. */
		bool on_other_clock;
		/* Of a trace's records, with the offsets in them. */
		struct grtrace_times times;
		/* Of a CTF trace: its result folder has a trace.dat too. */
		bool beside_trace;
	} * traces, *logs, *cpu_files, *rocprof_paths, *ctf_folders;
	size_t nr_traces;
	size_t nr_logs;
	size_t nr_cpu_files;
	size_t nr_rocprof_paths;
	size_t nr_ctf_folders;
	/* The command sets this if it shows CTF traces. */
	bool takes_ctf;
	bool takes_stdin;
	/* There is a --clock-offset for it, be that 0. */
	bool moves_rocprof;
	int64_t pid;
	int64_t offsets_ns[GRTRACE_NR_SOURCES];
	enum grtrace_format format;

	/* Found by reading. The times have the offsets in them. */
	struct grtrace_quality quality;
	struct grtrace_times trace_times;
	struct grtrace_times log_times;
	struct grtrace_times cpu_times;
	struct grtrace_times rocprof_times;
	struct grtrace_times ctf_times;
	char **warnings;
	size_t nr_warnings;
};

void grtrace_inputs_init(struct grtrace_inputs *inputs);
/* Exits if the usage is bad. */
int grtrace_inputs_option(struct grtrace_inputs *inputs, int option, const char *value);

/* Adds the live buffer if no trace is named. */
int grtrace_inputs_need_trace(struct grtrace_inputs *inputs);
/* After the options. Pipes that are to be read twice are kept as they are read. */
int grtrace_inputs_open(struct grtrace_inputs *inputs, bool traces_twice, bool logs_twice);
/* The first reading of a trace, which notes its clock and its quality. */
int grtrace_inputs_study(struct grtrace_inputs *inputs, struct grtrace_input *trace,
			 grtrace_event_fn fn, void *data);
int grtrace_inputs_reread(const struct grtrace_input *trace, grtrace_event_fn fn, void *data);
/* Its records have the offset in their times. */
int grtrace_inputs_read_log(struct grtrace_inputs *inputs, const struct grtrace_input *log,
			    grtrace_log_fn fn, void *data);
/* Of all that is not a trace and has been read, or INT64_MAX. */
int64_t grtrace_inputs_first_other_ns(const struct grtrace_inputs *inputs);
void grtrace_inputs_warn(struct grtrace_inputs *inputs, const char *fmt, ...) GRTRACE_PRINTF(2, 3);
/* All but the first @count, for a reading that is done twice. */
void grtrace_inputs_forget_warnings(struct grtrace_inputs *inputs, size_t count);
/* Once all are read. Returns all warnings, ended by NULL. */
const char *const *grtrace_inputs_warnings(struct grtrace_inputs *inputs);
void grtrace_inputs_free(struct grtrace_inputs *inputs);

#endif
