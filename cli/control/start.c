// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>

#include "cli/cli.h"
#include "cli/options/setup.h"
#include "tracefs-setup/capture.h"
#include "tracefs-setup/mount.h"

/* The stopped buffer goes only once the new one works, so that a mistake loses nothing. */
static int replace(struct grtrace_capture *stopped, const struct grtrace_config *config)
{
	struct grtrace_capture capture;
	int err = grtrace_capture_open(&capture, config);

	if (err)
		return err;
	err = grtrace_capture_begin(&capture);
	if (!err)
		err = grtrace_capture_remove(stopped);
	if (!err)
		err = grtrace_capture_keep(&capture, GRTRACE_INSTANCE_LIVE);
	if (err) {
		grtrace_capture_remove(&capture);
		return err;
	}
	grtrace_info(
		"tracing into the instance %s; 'grtrace report' reads it, 'grtrace stop' ends it",
		capture.lock.name);
	grtrace_capture_free(&capture);
	return 0;
}

static int start(const struct grtrace_config *config)
{
	struct grtrace_capture live;
	int err = grtrace_capture_find_live(&live);

	if (!err && live.lock.kind == GRTRACE_INSTANCE_LIVE)
		err = grtrace_fail(EBUSY, "tracing is already started; run 'grtrace stop' first");
	else if (!err || err == -ENOENT)
		err = replace(&live, config);
	grtrace_capture_free(&live);
	return err;
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_SETUP_LONGS,
		{ "graph", required_argument, NULL, 'g' },
		{ 0 },
	};
	struct grtrace_config config;
	sigset_t all;
	int option, err;

	grtrace_setup_defaults(&config);
	while ((option = grtrace_setup_next(&config, argc, argv, "+:g:" GRTRACE_SETUP_SHORTS,
					    longs)) != -1) {
		/* The live buffer is read as text, whose graph columns are a machine-wide choice. */
		if (option == 'g')
			grtrace_usage_error(
				"the live buffer would show function_graph without times or pids; use 'grtrace record --graph', with --on-slow to leave it running");
		grtrace_setup_option(&config, option, optarg);
	}
	grtrace_expect_no_operands(argc, argv);
	grtrace_settings_refuse_self(config.settings);
	/* Held throughout, so that two at once do not make two live buffers. */
	if (grtrace_mount_use() || grtrace_state_lock())
		return GRTRACE_EXIT_FAILURE;
	/* Ctrl-C must not leave it half set up. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	err = start(&config);
	grtrace_state_unlock();
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_start = {
	.name = "start",
	.summary = "trace into a live buffer in memory",
	.help = "usage: grtrace start [OPTION...]\n"
		"\n"
		"Starts tracing into a buffer that keeps the latest events, and returns. It replaces a\n"
		"stopped buffer. 'grtrace report' reads it at any time. Needs root.\n"
		"\n" GRTRACE_SETUP_HELP "\n"
		"Example:\n"
		"  sudo grtrace start --level summary --buffer 16M\n",
	.more_help = grtrace_settings_help_options,
	.run = run,
};
