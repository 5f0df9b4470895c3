// SPDX-License-Identifier: GPL-2.0
/* grtrace-bpf-annotate. analysis/read/ioctls.c reads what it writes. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf/requests.h"
#include "bpf/tracer.h"
#include "common/log.h"
#include "common/output_file.h"
#include "common/signals.h"
#include "common/text.h"
#include "common/units.h"

#define EXIT_USAGE 2
#define ROUND_MS 100
#define DEFAULT_BUFFER_KB 8192
#define MAX_BUFFER_KB (1 << 20)

static const char help[] =
	"usage: grtrace-bpf-annotate [OPTION...]\n"
	"\n"
	"Writes a line for the entry and the exit of every DRM and KFD ioctl, on CLOCK_MONOTONIC,\n"
	"until Ctrl-C. Needs root, and no module. 'grtrace timeline' and 'grtrace explain' read the\n"
	"lines with --cpu; 'gpu-ftrace --ioctls' does it all in one step.\n"
	"\n"
	"  -p, --pid PID          only this process, with all its threads; end when it does\n"
	"  -o, --output FILE      instead of standard output\n"
	"  -d, --duration TIME    seconds, or such as 500ms or 10m\n"
	"  -b, --buffer SIZE      for all CPUs together, such as 512K or 64M (default 8M)\n"
	"      --version          print the version\n"
	"\n"
	"Example:\n"
	"  sudo grtrace-bpf-annotate -p \"$(pidof glxgears)\" -o ioctls.txt\n";

struct annotator {
	struct grtrace_tracer tracer;
	const char *output;
	int64_t duration_ns;

	struct grtrace_output_file file;
	/* Why the output failed, or 0. */
	int write_error;
	int signal_fd;
	int process_fd;
	uint64_t entries;
	uint64_t exits;
	/* As far as the output has told. */
	uint64_t dropped;
};

static _Noreturn GRTRACE_PRINTF(1, 2) void usage_error(const char *fmt, ...)
{
	char message[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	grtrace_fail(EINVAL, "%s; see 'grtrace-bpf-annotate --help'", message);
	exit(EXIT_USAGE);
}

static void take_pid(struct grtrace_tracer *tracer, const char *text)
{
	char *end;
	long long pid = strtoll(text, &end, 10);

	if (*end || pid <= 0 || pid > INT32_MAX)
		usage_error("'%s' is not a pid; give one number", text);
	if (tracer->pid)
		usage_error("give one --pid, or none for all processes");
	tracer->pid = (pid_t)pid;
}

static void take_option(struct annotator *annotator, int option, const char *word)
{
	int64_t *buffer_kb = &annotator->tracer.buffer_kb;

	switch (option) {
	case 'p':
		take_pid(&annotator->tracer, optarg);
		break;
	case 'o':
		annotator->output = optarg;
		break;
	case 'd':
		if (grtrace_duration_parse(optarg, GRTRACE_NS_PER_S, &annotator->duration_ns))
			usage_error("'%s' is not a duration; write it like 10, 2.5 or 500ms",
				    optarg);
		break;
	case 'b':
		if (grtrace_size_parse(optarg, buffer_kb) || *buffer_kb > MAX_BUFFER_KB)
			usage_error(
				"'%s' is not a buffer size; write it like 512K or 64M, up to 1G",
				optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	case 'V':
		puts("grtrace-bpf-annotate " GRTRACE_VERSION);
		exit(EXIT_SUCCESS);
	case ':':
		usage_error("%s needs a value", word);
	default:
		usage_error("unknown option '%s'", word);
	}
}

static void parse(struct annotator *annotator, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "output", required_argument, NULL, 'o' },
		{ "duration", required_argument, NULL, 'd' },
		{ "buffer", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};

	while (optind < argc) {
		const char *word = argv[optind];
		int option = getopt_long(argc, argv, "+:p:o:d:b:h", longs, NULL);

		if (option == -1)
			break;
		take_option(annotator, option, word);
	}
	if (optind < argc)
		usage_error("unexpected '%s'; to trace a command, use 'gpu-ftrace --ioctls'",
			    argv[optind]);
}

/* Blanks are escaped too, so that a line has seven words whatever the name. */
static void put_comm(FILE *out, const char *comm)
{
	char piece[GRTRACE_BPF_COMM_LEN];

	while (*comm) {
		size_t len = strcspn(comm, " \\");

		snprintf(piece, sizeof(piece), "%.*s", (int)len, comm);
		grtrace_text_put(out, piece);
		comm += len;
		if (*comm)
			fprintf(out, "\\x%02x", *comm++);
	}
}

static void put_record(void *data, const struct grtrace_bpf_record *record)
{
	struct annotator *annotator = data;
	FILE *out = annotator->file.out;
	const char *name;

	fprintf(out,
		"[%llu.%09llu] IOCTL_%s pid=%u tid=%u comm=", record->time_ns / GRTRACE_NS_PER_S,
		record->time_ns % GRTRACE_NS_PER_S, record->is_exit ? "EXIT" : "ENTER", record->pid,
		record->tid);
	put_comm(out, record->comm);
	if (record->is_exit) {
		fprintf(out, " ret=%lld duration_ns=%llu\n", record->ret, record->duration_ns);
		annotator->exits++;
		return;
	}
	name = grtrace_request_name(record->cmd, record->driver);
	if (name)
		fprintf(out, " cmd=%s arg=0x%llx\n", name, record->arg);
	else
		fprintf(out, " cmd=0x%08x arg=0x%llx\n", record->cmd, record->arg);
	annotator->entries++;
}

/* Returns whether there is more to read at once. */
static bool put_records(struct annotator *annotator)
{
	bool more = grtrace_tracer_read(&annotator->tracer);
	uint64_t dropped = grtrace_tracer_dropped(&annotator->tracer);

	if (dropped > annotator->dropped)
		fprintf(annotator->file.out, "# dropped=%" PRIu64 "\n",
			dropped - annotator->dropped);
	annotator->dropped = dropped;
	if ((fflush(annotator->file.out) || ferror(annotator->file.out)) && !annotator->write_error)
		annotator->write_error = errno;
	return more;
}

static int watch_process(struct annotator *annotator)
{
	pid_t pid = annotator->tracer.pid;

	annotator->process_fd = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	if (!pid || annotator->process_fd >= 0)
		return 0;
	if (errno == ESRCH)
		return grtrace_fail(errno, "there is no process %d; find its pid with pidof", pid);
	if (errno == EINVAL || errno == ENOENT)
		return grtrace_fail(errno,
				    "%d is a thread; give its process, the Tgid in /proc/%d/status",
				    pid, pid);
	return grtrace_fail(errno, "cannot watch process %d: %s", pid, strerror(errno));
}

static int watch_signals(struct annotator *annotator)
{
	sigset_t signals;

	grtrace_signals_that_stop(&signals);
	grtrace_signals_block(&signals, NULL);
	annotator->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (annotator->signal_fd < 0)
		return grtrace_fail(errno, "cannot watch for signals: %s", strerror(errno));
	return 0;
}

static void trace(struct annotator *annotator)
{
	enum { RECORDS, SIGNALS, PROCESS, OUTPUT, NR_POLLS };
	struct pollfd polls[NR_POLLS] = {
		[RECORDS] = { grtrace_tracer_fd(&annotator->tracer), POLLIN, 0 },
		[SIGNALS] = { annotator->signal_fd, POLLIN, 0 },
		[PROCESS] = { annotator->process_fd, POLLIN, 0 },
		/* This tells of a pipe whose reader has gone. */
		[OUTPUT] = { fileno(annotator->file.out), 0, 0 },
	};
	int64_t left_ns = annotator->duration_ns ? annotator->duration_ns : INT64_MAX;
	int64_t from_ns = grtrace_clock_ns(CLOCK_MONOTONIC);
	bool more = false;

	while (left_ns > 0 && !annotator->write_error && !polls[SIGNALS].revents &&
	       !polls[PROCESS].revents && !polls[OUTPUT].revents) {
		poll(polls, NR_POLLS,
		     more ? 0 : (int)MIN(left_ns / GRTRACE_NS_PER_MS + 1, ROUND_MS));
		more = put_records(annotator);
		if (annotator->duration_ns)
			left_ns = annotator->duration_ns -
				  (grtrace_clock_ns(CLOCK_MONOTONIC) - from_ns);
	}
	grtrace_tracer_stop(&annotator->tracer);
	while (put_records(annotator))
		continue;
}

static int finish(struct annotator *annotator)
{
	struct grtrace_output_file *file = &annotator->file;
	int err = annotator->write_error;

	grtrace_info("ioctls: %" PRIu64 " entries, %" PRIu64 " exits, %" PRIu64 " dropped",
		     annotator->entries, annotator->exits, annotator->dropped);
	if (annotator->dropped)
		grtrace_warn(
			"ioctls came faster than they could be written; give grtrace-bpf-annotate a larger --buffer, a --pid, or a file on a faster disk");
	/* NFS tells only now. */
	if (file->out == stdout && fclose(stdout) && !err)
		err = errno;
	if (err && err != EPIPE)
		grtrace_fail(err, "cannot write %s: %s; %s, so free some disk space",
			     file->out == stdout ? "the ioctls" : annotator->output, strerror(err),
			     file->is_drafted ? "the earlier file is left as it was" :
						"the later ioctls are missing");
	return grtrace_output_file_close(file, -err) && err != EPIPE ? -EIO : 0;
}

static int run(struct annotator *annotator)
{
	int err;

	if (geteuid())
		return grtrace_fail(EPERM, "tracing needs root; run this again with sudo");
	err = watch_process(annotator);
	if (!err)
		err = grtrace_tracer_start(&annotator->tracer);
	if (err)
		return err;
	/* Only now, so that a failure leaves no file. */
	err = grtrace_output_file_open(&annotator->file, annotator->output, GRTRACE_OUTPUT_LOG);
	if (err)
		return err;
	err = watch_signals(annotator);
	if (err)
		return grtrace_output_file_close(&annotator->file, err);
	/* gpu-ftrace waits for these words. */
	grtrace_info("tracing ioctls; press Ctrl-C to stop");
	trace(annotator);
	return finish(annotator);
}

int main(int argc, char **argv)
{
	struct annotator annotator = {
		.tracer = { .buffer_kb = DEFAULT_BUFFER_KB, .fn = put_record, .data = &annotator },
		.output = "-",
	};
	int err;

	parse(&annotator, argc, argv);
	err = run(&annotator);
	grtrace_tracer_free(&annotator.tracer);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
