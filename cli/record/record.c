// SPDX-License-Identifier: GPL-2.0
#include "cli/record/record.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>

#include "cli/run/child.h"
#include "cli/cli.h"
#include "cli/record/flight.h"
#include "cli/record/log_capture.h"
#include "cli/options/setup.h"
#include "cli/options/values.h"
#include "cli/record/finish.h"
#include "cli/run/user.h"
#include "common/mark.h"
#include "common/units.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/recording/stream.h"

/* How long a command that was told to stop is still traced, for the jobs that it leaves. */
#define GRACE_NS (2 * GRTRACE_NS_PER_S)
#define SIT_MS 100

enum { OPTION_ROCM = 0x1000, OPTION_ROCM_LEVEL, OPTION_ROCM_DIR, OPTION_CONTAINER, OPTION_FOLLOW };

struct recording {
	struct grtrace_config config;
	const char *output;
	int64_t duration_ns;
	char **command;
	const struct passwd *user;
	const char *container_name;
	struct grtrace_log_capture log;
	struct grtrace_flight_recorder flight;

	struct grtrace_container container;
	struct grtrace_child child;
	struct grtrace_capture capture;
	struct grtrace_parts parts;
	/* NULL for a flight recorder. */
	struct grtrace_stream *stream;
	int64_t until_ns;
	bool ran;
	bool marked;
	bool timed_out;
	/* Why it ended early, or 0. */
	int disk_error;
};

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user && *name && !name[strspn(name, "0123456789")])
		user = getpwuid(strtoul(name, NULL, 10));
	if (!user)
		grtrace_usage_error("there is no user '%s'", name);
	return user;
}

static void take_option(struct recording *rec, int option, char *value)
{
	switch (option) {
	case 'o':
		rec->output = value;
		break;
	case 'u':
		rec->user = find_user(value);
		break;
	case 'd':
		rec->duration_ns = grtrace_parse_duration(value);
		break;
	case OPTION_ROCM:
		rec->config.rocm = true;
		break;
	case OPTION_ROCM_LEVEL:
		if (strlen(value) != 1 || *value < '0' || *value > '9')
			grtrace_usage_error(
				"'%s' is not a ROCm log level; choose 1 to 9, or 0 for no log",
				value);
		rec->log.level = *value - '0';
		rec->config.rocm = true;
		break;
	case OPTION_ROCM_DIR:
		rec->log.folder = value;
		rec->config.rocm = true;
		break;
	case OPTION_CONTAINER:
		if (!grtrace_container_name_is_valid(value))
			grtrace_usage_error("'%s' is not a container's name or id", value);
		rec->container_name = value;
		break;
	case OPTION_FOLLOW:
		rec->config.follow = true;
		break;
	default:
		if (!grtrace_flight_option(&rec->flight.options, option, value))
			grtrace_setup_option(&rec->config, option, value);
	}
}

static void parse(struct recording *rec, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "duration", required_argument, NULL, 'd' },
		{ "user", required_argument, NULL, 'u' },
		{ "rocm", no_argument, NULL, OPTION_ROCM },
		{ "rocm-level", required_argument, NULL, OPTION_ROCM_LEVEL },
		{ "rocm-dir", required_argument, NULL, OPTION_ROCM_DIR },
		{ "container", required_argument, NULL, OPTION_CONTAINER },
		{ "follow", no_argument, NULL, OPTION_FOLLOW },
		GRTRACE_FLIGHT_LONGS,
		GRTRACE_SETUP_LONGS,
		{ 0 },
	};
	int option;

	grtrace_setup_defaults(&rec->config);
	while ((option = grtrace_setup_next(&rec->config, argc, argv,
					    "+:o:d:u:" GRTRACE_SETUP_SHORTS, longs)) != -1)
		take_option(rec, option, optarg);
	if (optind < argc)
		rec->command = argv + optind;
	else if (rec->container_name)
		grtrace_usage_error("--container needs a command to run there, after --");
	if (rec->config.follow)
		grtrace_setup_follow(&rec->config, rec->command, rec->container_name);
	grtrace_flight_options_finish(&rec->flight.options, &rec->config);
}

/* Tells the readers which namespace the pids in the command's logs belong to. */
static void mark_workload(struct recording *rec)
{
	const struct grtrace_workload *workload = &rec->child.workload;
	char text[128];

	if (rec->marked || !workload->pid_ns || !(rec->config.rocm || rec->container_name))
		return;
	rec->marked = true;
	snprintf(text, sizeof(text), GRTRACE_MARK_PREFIX "workload pid=%d ns_pid=%d pid_ns=%llu",
		 workload->pid, workload->ns_pid, (unsigned long long)workload->pid_ns);
	if (tracefs_instance_file_write(rec->capture.instance, "trace_marker", text) < 0)
		grtrace_warn("cannot note the command's pid in the trace: %s", strerror(errno));
}

static bool can_go_on(const struct recording *rec)
{
	return rec->stream ? !rec->stream->error : !rec->flight.done;
}

static void answer_dump_request(struct recording *rec)
{
	if (!rec->child.dump_requested)
		return;
	rec->child.dump_requested = false;
	if (rec->stream)
		grtrace_info("SIGUSR1 is for flight recorders; this recording goes on");
	else
		grtrace_flight_dump(&rec->flight);
}

static void pump_once(struct recording *rec, int64_t timeout_ms)
{
	int patience_ms = grtrace_child_patience_ms(&rec->child);
	struct grtrace_stream *stream = rec->stream;

	if (patience_ms >= 0 && patience_ms < timeout_ms)
		timeout_ms = patience_ms;
	if (stream) {
		/* The trace.dat is a second copy of the parts. */
		grtrace_log_capture_reserve(&rec->log, stream->bytes + 2 * stream->header_bytes);
		grtrace_stream_pump(stream, rec->child.signal_fd, timeout_ms);
	} else {
		grtrace_flight_pump(&rec->flight, rec->child.signal_fd, timeout_ms);
	}
	grtrace_child_poll(&rec->child);
	mark_workload(rec);
	answer_dump_request(rec);
}

/* Until the command ends, a signal comes, it cannot go on, or it is @until_ns. */
static void pump(struct recording *rec, int64_t until_ns)
{
	struct grtrace_child *child = &rec->child;
	int64_t stop_ns = child->stop_ns;

	while (can_go_on(rec) && child->stop_ns == stop_ns &&
	       (grtrace_child_is_running(child) || !rec->command)) {
		int64_t left_ns = until_ns - grtrace_clock_ns(CLOCK_MONOTONIC);

		if (left_ns <= 0)
			return;
		pump_once(rec, left_ns / GRTRACE_NS_PER_MS + 1);
	}
}

/* An engine tells of a command that it could not run only by its status, after the event. */
static int check_container_ran(struct recording *rec)
{
	const struct grtrace_container *container = rec->child.container;
	struct grtrace_child *child = &rec->child;

	if (!container || child->workload.pid || child->pid)
		return 0;
	if (child->status == 126 || child->status == 127)
		return grtrace_fail(
			ENOENT,
			"cannot run %s in the container %s; check that it is installed there, or give its full path",
			rec->command[0], container->name);
	if (container->has_shell)
		return grtrace_fail(ESRCH, "%s did not run %s; is the container %s still running?",
				    container->engine, rec->command[0], container->name);
	grtrace_warn("the command's pid was not found: %s has no /bin/sh to hold it at its start",
		     container->name);
	return 0;
}

static int start_command(struct recording *rec)
{
	struct grtrace_child *child = &rec->child;
	int err;

	if (child->stop_signal) {
		child->status = 128 + child->stop_signal;
		return grtrace_fail(EINTR, "interrupted before %s was run", rec->command[0]);
	}
	err = grtrace_child_start(child, rec->command, rec->user);
	mark_workload(rec);
	while (grtrace_child_is_starting(child) && !child->stop_signal && can_go_on(rec))
		pump_once(rec, INT64_MAX);
	return err;
}

/* With tracing on, and until it is to end. */
static int follow_run(struct recording *rec)
{
	struct grtrace_child *child = &rec->child;
	int err = 0;

	grtrace_child_poll(child);
	if (rec->command)
		err = start_command(rec);
	else
		grtrace_info("recording; %spress Ctrl-C to stop",
			     rec->stream ? "" : "a file is written only when triggered; ");
	if (err)
		return err;
	rec->until_ns = rec->duration_ns ? grtrace_clock_ns(CLOCK_MONOTONIC) + rec->duration_ns :
					   INT64_MAX;
	if (!child->stop_signal)
		pump(rec, rec->until_ns);
	if (grtrace_child_is_running(child) && child->stop_signal)
		pump(rec, grtrace_clock_ns(CLOCK_MONOTONIC) + GRACE_NS);
	return 0;
}

/* Once tracing is over. @whole: it did not end early for a reason of its own. */
static int end_run(struct recording *rec, bool whole)
{
	struct grtrace_child *child = &rec->child;
	int err;

	rec->timed_out = grtrace_child_is_running(child) && !child->stop_signal && whole;
	if (rec->timed_out)
		grtrace_child_signal(child, SIGTERM);
	err = check_container_ran(rec);
	rec->ran = !err;
	return err;
}

static int trace(struct recording *rec, struct grtrace_stream *stream)
{
	int err = grtrace_capture_begin(&rec->capture);

	rec->stream = stream;
	if (!err)
		err = follow_run(rec);
	rec->stream = NULL;
	if (err)
		return err;
	grtrace_stream_finish(stream);
	grtrace_log_capture_reserve(&rec->log, stream->bytes + 2 * stream->header_bytes);
	rec->disk_error = stream->error;
	return end_run(rec, !stream->error);
}

static int fill_parts(struct recording *rec)
{
	int64_t header_bytes;
	struct grtrace_stream stream;
	int err = grtrace_capture_note_parts(&rec->capture, rec->parts.path);

	if (err)
		return err;
	header_bytes = grtrace_parts_describe(&rec->parts, &rec->capture);
	if (header_bytes < 0)
		return (int)header_bytes;
	err = grtrace_stream_open(&stream, &rec->capture, &rec->parts, header_bytes);
	if (!err)
		err = trace(rec, &stream);
	grtrace_stream_close(&stream);
	grtrace_parts_update_names(&rec->parts);
	return err;
}

static int record(struct recording *rec)
{
	int err = grtrace_parts_create(&rec->parts, rec->output), cleanup_err;

	if (err)
		return err;
	err = grtrace_capture_open(&rec->capture, &rec->config);
	if (!err)
		err = fill_parts(rec);
	cleanup_err = grtrace_capture_remove(&rec->capture);
	if (err) {
		grtrace_parts_close(&rec->parts, true);
		return err;
	}
	if (rec->disk_error)
		cleanup_err = grtrace_fail(
			rec->disk_error,
			"recording stopped early: %s; free some disk space, choose another place with -o, or record less with --level summary",
			strerror(rec->disk_error));
	err = grtrace_write_recording(&rec->parts, rec->output, grtrace_recipient_of(rec->user));
	return err ? err : cleanup_err;
}

/* A command's time is up when it would have been, had the recorder not stopped before. */
static void sit_out(struct recording *rec)
{
	struct grtrace_child *child = &rec->child;
	struct pollfd signals = { .fd = child->signal_fd, .events = POLLIN };

	while (grtrace_child_is_running(child) && !child->stop_signal &&
	       grtrace_clock_ns(CLOCK_MONOTONIC) < rec->until_ns) {
		poll(&signals, 1, SIT_MS);
		grtrace_child_poll(child);
	}
}

static int record_flight(struct recording *rec)
{
	struct grtrace_flight_recorder *flight = &rec->flight;
	int err, cleanup_err;

	flight->config = &rec->config;
	flight->output = rec->output;
	flight->user = rec->user;
	flight->capture = &rec->capture;
	err = grtrace_flight_open(flight);
	if (!err)
		err = follow_run(rec);
	if (!err)
		grtrace_flight_finish(flight);
	cleanup_err = grtrace_flight_close(flight);
	if (err)
		return err;
	if (rec->duration_ns)
		sit_out(rec);
	err = end_run(rec, rec->duration_ns);
	return err ? err : flight->error ? flight->error : cleanup_err;
}

/* Before the signals are blocked, so that Ctrl-C ends the wait for an engine that hangs. */
static int find_container(struct recording *rec)
{
	if (!rec->container_name)
		return 0;
	return grtrace_container_open(&rec->container, rec->container_name,
				      rec->user ? rec->user : grtrace_sudo_caller());
}

static int start_log(struct recording *rec, struct grtrace_container *container)
{
	if (!rec->config.rocm || !rec->log.level)
		return 0;
	if (!rec->command) {
		grtrace_info(
			"without a command there is no ROCm log: a program logs only if it starts with AMD_LOG_LEVEL");
		return 0;
	}
	rec->child.with_log = true;
	return grtrace_log_capture_start(&rec->log, rec->output, rec->user, container);
}

static int run_recording(struct recording *rec)
{
	struct grtrace_child *child = &rec->child;
	struct grtrace_container *container;
	int err, log_err;

	if (grtrace_mount_use() || grtrace_parts_check_output(rec->output) || find_container(rec) ||
	    grtrace_child_prepare(child))
		return GRTRACE_EXIT_FAILURE;
	container = rec->container_name ? &rec->container : NULL;
	if (start_log(rec, container))
		return GRTRACE_EXIT_FAILURE;
	if (container)
		grtrace_container_let_go(container);
	child->container = container;
	child->follower = rec->config.follow ? &rec->capture : NULL;
	err = grtrace_flight_is_asked(&rec->flight.options) ? record_flight(rec) : record(rec);
	grtrace_child_poll(child);
	if (grtrace_child_is_running(child)) {
		grtrace_info("waiting for %s to end", rec->command[0]);
		grtrace_child_wait(child);
	}
	log_err = grtrace_log_capture_finish(&rec->log, rec->ran);
	/* That signal was ours. */
	if (rec->timed_out && child->status == 128 + SIGTERM)
		child->status = 0;
	return child->status ? child->status : grtrace_exit_status(err ? err : log_err);
}

int grtrace_record_into(const char *output, const struct grtrace_config *config,
			int64_t duration_ns, char **command, const struct passwd *user)
{
	return run_recording(&(struct recording){ .config = *config,
						  .output = output,
						  .duration_ns = duration_ns,
						  .command = command,
						  .user = user });
}

static int run(int argc, char **argv)
{
	struct recording rec = { .output = "trace.dat", .log.level = GRTRACE_DEFAULT_ROCM_LEVEL };

	parse(&rec, argc, argv);
	return run_recording(&rec);
}

const struct grtrace_command grtrace_record = {
	.name = "record",
	.summary = "record GPU jobs into a trace.dat",
	.help = "usage: grtrace record [OPTION...] [-- COMMAND [ARG...]]\n"
		"\n"
		"Records the whole machine's GPU jobs until COMMAND ends, the time is up, or Ctrl-C.\n"
		"Needs root. The exit status is COMMAND's. If grtrace's modules will not load, it records\n"
		"the kernel's stock GPU events instead.\n"
		"\n"
		"  -o, --output FILE      default trace.dat; an earlier one becomes FILE.old\n"
		"  -d, --duration TIME    seconds, or such as 500ms or 10m; COMMAND then gets SIGTERM\n"
		"  -u, --user USER        run COMMAND as USER, and give USER the file\n"
		"      --follow           keep only the jobs of COMMAND and its descendants\n"
		"      --rocm             also save the ROCm runtime's log of each of COMMAND's processes\n"
		"      --rocm-level N     its AMD_LOG_LEVEL (default 5); 0 for no log\n"
		"      --rocm-dir FOLDER  a new or empty folder for the logs (default FILE.rocm)\n"
		"      --container NAME   run COMMAND in this running Docker or Podman container\n" GRTRACE_SETUP_HELP
		"\n" GRTRACE_FLIGHT_HELP "\n"
		"Examples:\n"
		"  sudo grtrace record --duration 10\n"
		"  sudo grtrace record -e sched:sched_switch --functions amdgpu -- ./app\n"
		"  sudo grtrace record --rocm --container vllm -- python3 bench.py\n"
		"  sudo grtrace record --filter 'latency_ns > 16000000'\n"
		"  sudo grtrace record --on-slow 50ms --on-error -o /var/tmp/gpu.dat\n",
	.more_help = grtrace_settings_help_options,
	.run = run,
};
