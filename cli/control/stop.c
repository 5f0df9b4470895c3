// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stddef.h>

#include "cli/cli.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/capture.h"
#include "tracefs-setup/mount.h"

static int stop(struct grtrace_capture *live)
{
	if (live->lock.kind == GRTRACE_INSTANCE_LIVE) {
		grtrace_capture_halt(live);
		grtrace_capture_mark_end(live, grtrace_buffer_count(live->instance).lost, false);
	}
	grtrace_info(
		"stopped; 'grtrace report' reads the buffer, 'grtrace stop --discard' frees it");
	return grtrace_capture_keep(live, GRTRACE_INSTANCE_STOPPED);
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = { { "discard", no_argument, NULL, 'D' }, { 0 } };
	struct grtrace_capture live;
	bool discard = false;
	int err;

	while (grtrace_next_option(argc, argv, "+:", longs) != -1)
		discard = true;
	grtrace_expect_no_operands(argc, argv);
	if (grtrace_mount_use() || grtrace_state_lock())
		return GRTRACE_EXIT_FAILURE;
	grtrace_captures_sweep(true);
	err = grtrace_capture_find_live(&live);
	if (!err) {
		err = discard ? grtrace_capture_remove(&live) : stop(&live);
	} else if (err == -ENOENT) {
		grtrace_info("nothing to stop: 'grtrace start' has not been run");
		err = 0;
	}
	grtrace_capture_free(&live);
	grtrace_state_unlock();
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_stop = {
	.name = "stop",
	.summary = "stop tracing into the live buffer",
	.help = "usage: grtrace stop [--discard]\n"
		"\n"
		"Stops what 'grtrace start' began. The buffer stays for 'grtrace report'. Needs root.\n"
		"\n"
		"      --discard   also free the buffer, which leaves tracefs as it was\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace stop\n"
		"  sudo grtrace stop --discard\n",
	.run = run,
};
