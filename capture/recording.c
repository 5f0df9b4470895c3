// SPDX-License-Identifier: GPL-2.0
#include "capture/recording.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>

#include "capture/command/user.h"
#include "common/log.h"
#include "common/mark.h"
#include "common/units.h"
#include "tracefs-setup/mount.h"

/* How long a command that was told to stop is still traced, for the jobs that it leaves. */
#define GRACE_NS (2 * GRTRACE_NS_PER_S)
#define IDLE_POLL_MS 100

static const char *name_command(const struct grtrace_recording *rec)
{
	return rec->command[rec->launcher_words];
}

/* Tells the readers which namespace the pids in the command's logs belong to. */
static void mark_workload(struct grtrace_recording *rec)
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

static bool can_go_on(const struct grtrace_recording *rec)
{
	return rec->stream ? !rec->stream->error : !rec->flight.done;
}

static void answer_dump_request(struct grtrace_recording *rec)
{
	if (!rec->child.dump_requested)
		return;
	rec->child.dump_requested = false;
	if (rec->stream)
		grtrace_info("SIGUSR1 is for flight recorders; this recording goes on");
	else
		grtrace_flight_dump(&rec->flight);
}

static void pump_once(struct grtrace_recording *rec, int64_t timeout_ms)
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

/* Records until the command ends, a signal comes, recording fails, or @until_ns is reached. */
static void pump(struct grtrace_recording *rec, int64_t until_ns)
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

/* A container engine shows that it could not run a command only by its exit status. */
static int check_container_ran(struct grtrace_recording *rec)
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

static void set_deadline(struct grtrace_recording *rec)
{
	rec->until_ns = rec->duration_ns ? grtrace_clock_ns(CLOCK_MONOTONIC) + rec->duration_ns :
					   INT64_MAX;
}

static int start_command(struct grtrace_recording *rec)
{
	struct grtrace_child *child = &rec->child;
	int err;

	if (child->stop_signal) {
		child->status = 128 + child->stop_signal;
		return grtrace_fail(EINTR, "interrupted before %s was run", name_command(rec));
	}
	err = grtrace_child_start(child, rec->command, rec->user);
	mark_workload(rec);
	while (grtrace_child_is_starting(child) && !child->stop_signal && can_go_on(rec))
		pump_once(rec, INT64_MAX);
	return err;
}

/* Runs the command, and records until it is time to stop. Tracing is already on. */
static int follow_run(struct grtrace_recording *rec)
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
	set_deadline(rec);
	if (!child->stop_signal)
		pump(rec, rec->until_ns);
	if (grtrace_child_is_running(child) && child->stop_signal)
		pump(rec, grtrace_clock_ns(CLOCK_MONOTONIC) + GRACE_NS);
	return 0;
}

/* Called once tracing is over. With @time_is_up, a command that is still running gets SIGTERM. */
static int end_run(struct grtrace_recording *rec, bool time_is_up)
{
	struct grtrace_child *child = &rec->child;
	int err;

	rec->timed_out = grtrace_child_is_running(child) && !child->stop_signal && time_is_up;
	if (rec->timed_out)
		grtrace_child_signal(child, SIGTERM);
	err = check_container_ran(rec);
	rec->ran = !err;
	return err;
}

static int trace(struct grtrace_recording *rec, struct grtrace_stream *stream)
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

static int fill_parts(struct grtrace_recording *rec)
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

static int record(struct grtrace_recording *rec)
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
	err = grtrace_parts_assemble(&rec->parts, rec->output, grtrace_recipient_of(rec->user));
	err = grtrace_check_recording(&rec->parts, rec->output, err, &rec->file);
	return err ? err : cleanup_err;
}

/* Lets the command run for the rest of --duration while nothing is being recorded. */
static void wait_for_deadline(struct grtrace_recording *rec)
{
	struct grtrace_child *child = &rec->child;
	struct pollfd signals = { .fd = child->signal_fd, .events = POLLIN };

	while (grtrace_child_is_running(child) && !child->stop_signal &&
	       grtrace_clock_ns(CLOCK_MONOTONIC) < rec->until_ns) {
		poll(&signals, 1, IDLE_POLL_MS);
		grtrace_child_poll(child);
	}
}

static int record_flight(struct grtrace_recording *rec)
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
		wait_for_deadline(rec);
	err = end_run(rec, rec->duration_ns);
	return err ? err : flight->error ? flight->error : cleanup_err;
}

static int start_log(struct grtrace_recording *rec, struct grtrace_container *container)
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

static int exit_status(const struct grtrace_recording *rec, int err)
{
	int status = rec->child.status;

	/* The SIGTERM at the end of --duration is ours, and no failure of the command. */
	if (rec->timed_out && status == 128 + SIGTERM)
		status = 0;
	return status ? status : err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int grtrace_recording_check(const struct grtrace_recording *rec)
{
	return grtrace_mount_use() ?: grtrace_parts_check_output(rec->output);
}

int grtrace_recording_prepare(struct grtrace_recording *rec)
{
	int err = 0;

	/* Before the signals are blocked, so that Ctrl-C ends the wait for an engine that hangs. */
	if (rec->container_name)
		err = grtrace_container_open(&rec->container, rec->container_name,
					     rec->user ? rec->user : grtrace_sudo_caller());
	return err ? err : grtrace_child_prepare(&rec->child);
}

int grtrace_recording_trace(struct grtrace_recording *rec)
{
	struct grtrace_container *container = rec->container_name ? &rec->container : NULL;
	struct grtrace_child *child = &rec->child;
	int err, log_err;

	if (start_log(rec, container))
		return EXIT_FAILURE;
	if (container)
		grtrace_container_let_go(container);
	child->container = container;
	child->follower = rec->config.follow ? &rec->capture : NULL;
	err = grtrace_flight_is_asked(&rec->flight.options) ? record_flight(rec) : record(rec);
	grtrace_child_poll(child);
	if (grtrace_child_is_running(child)) {
		grtrace_info("waiting for %s to end", name_command(rec));
		grtrace_child_wait(child);
	}
	log_err = grtrace_log_capture_finish(&rec->log, rec->ran);
	return exit_status(rec, err ? err : log_err);
}

int grtrace_recording_run_untraced(struct grtrace_recording *rec)
{
	struct grtrace_child *child = &rec->child;
	int err;

	grtrace_child_poll(child);
	err = start_command(rec);
	if (err)
		return exit_status(rec, err);
	set_deadline(rec);
	wait_for_deadline(rec);
	err = end_run(rec, true);
	while (grtrace_child_is_running(child))
		grtrace_child_wait(child);
	return exit_status(rec, err);
}

int grtrace_recording_run(struct grtrace_recording *rec)
{
	if (grtrace_recording_check(rec) || grtrace_recording_prepare(rec))
		return EXIT_FAILURE;
	return grtrace_recording_trace(rec);
}
