// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/top.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/control/screen.h"
#include "cli/options/values.h"
#include "common/macros.h"
#include "common/names.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/kernel/coverage.h"
#include "tracefs-setup/kernel/modules.h"

#define SHORTEST_DELAY_NS (100 * GRTRACE_NS_PER_MS)
#define KEYS "q quit  space update  a idle rows  sort: u util j jobs d depth l latency i id"

struct top {
	int64_t delay_ns;
	/* Frames still to show, or negative for no end. */
	int64_t frames_left;
	bool batch;
	bool json;
	struct grtrace_snapshot snapshot;
	/* It points into the snapshot. */
	struct grtrace_usage usage;
	struct grtrace_kfd_usage kfd;
	struct grtrace_coverage coverage;
	/* It has no usage during the first interval. */
	struct grtrace_frame frame;
	/* When the interval ends. */
	int64_t until_ns;
	sigset_t waiting_mask;
};

static volatile sig_atomic_t ending;

static void end(int number)
{
	ending = 1;
}

static void parse_option(struct top *top, int option)
{
	int order;

	switch (option) {
	case 'd':
		if (grtrace_duration_parse(optarg, GRTRACE_NS_PER_S, &top->delay_ns) ||
		    top->delay_ns < SHORTEST_DELAY_NS)
			grtrace_usage_error("--delay takes a time from 100ms up, not '%s'", optarg);
		break;
	case 'n':
		top->frames_left = grtrace_parse_count(optarg, "--iterations", 1);
		break;
	case 'S':
		order = grtrace_value_of(grtrace_usage_order_names, optarg);
		if (order < 0)
			grtrace_usage_error(
				"cannot sort by '%s'; choose util, jobs, depth, latency or id",
				optarg);
		top->frame.order = order;
		break;
	case 'F':
		top->json = !strcmp(optarg, "json");
		if (!top->json && strcmp(optarg, "text") != 0)
			grtrace_usage_error("unknown format '%s'; choose text or json", optarg);
		break;
	case 'a':
		top->frame.with_idle = true;
		break;
	default:
		top->batch = true;
	}
}

static void parse(struct top *top, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "iterations", required_argument, NULL, 'n' },
		{ "sort", required_argument, NULL, 'S' },
		{ "format", required_argument, NULL, 'F' },
		{ "all", no_argument, NULL, 'a' },
		{ "batch", no_argument, NULL, 'b' },
		{ 0 },
	};
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:d:n:ab", longs)) != -1)
		parse_option(top, option);
	grtrace_expect_no_operands(argc, argv);
}

/* They arrive only inside ppoll(), so none is missed just before it. */
static void catch_signals(struct top *top)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action = { .sa_handler = end }, old;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		/* As under nohup. */
		if (sigaction(endings[i], NULL, &old) || old.sa_handler == SIG_IGN)
			continue;
		sigaction(endings[i], &action, NULL);
		sigaddset(&blocked, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &blocked, &top->waiting_mask);
}

static int draw(struct top *top)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int err;

	if (!out)
		return grtrace_fail_memory();
	grtrace_screen_size(&top->frame.width, &top->frame.height);
	if (top->frame.usage)
		grtrace_frame_put_text(out, &top->frame);
	else
		fprintf(out, "Counting GPU jobs for %s...\n",
			grtrace_duration_label(top->delay_ns).text);
	err = fclose(out) ? grtrace_fail_memory() : 0;
	if (!err)
		grtrace_screen_draw(text, KEYS);
	free(text);
	return err;
}

static void print(const struct top *top)
{
	if (top->json) {
		grtrace_frame_put_json(stdout, &top->frame);
	} else {
		grtrace_frame_put_text(stdout, &top->frame);
		putchar('\n');
	}
}

static int take_keys(struct top *top)
{
	int key;

	while ((key = grtrace_screen_key()) != GRTRACE_NO_KEY) {
		if (key == 'q' || key == 'Q')
			ending = 1;
		if (key == ' ')
			top->until_ns = 0;
		if (key == 'a')
			top->frame.with_idle = !top->frame.with_idle;
		for (int order = 0; grtrace_usage_order_names[order]; order++) {
			if (key == grtrace_usage_order_names[order][0])
				top->frame.order = order;
		}
	}
	grtrace_usage_sort(&top->usage, top->frame.order);
	return draw(top);
}

static int wait_interval(struct top *top)
{
	top->until_ns = grtrace_clock_ns(CLOCK_MONOTONIC) + top->delay_ns;
	for (;;) {
		struct pollfd keys = { top->batch ? -1 : STDIN_FILENO, POLLIN, 0 };
		int err = top->batch ? 0 : take_keys(top);
		int64_t left_ns = top->until_ns - grtrace_clock_ns(CLOCK_MONOTONIC);
		struct timespec left = { left_ns / GRTRACE_NS_PER_S, left_ns % GRTRACE_NS_PER_S };

		if (err || ending || left_ns <= 0)
			return err;
		ppoll(&keys, 1, &left, &top->waiting_mask);
		if (keys.revents & ~POLLIN)
			ending = 1;
	}
}

static int sample(struct top *top)
{
	struct grtrace_snapshot next;
	int err = grtrace_snapshot_read(&next, grtrace_controls_read);

	if (err)
		return err;
	grtrace_usage_free(&top->usage);
	err = grtrace_usage_init(&top->usage, &top->snapshot, &next);
	if (!err)
		err = grtrace_coverage_find(&top->coverage);
	if (!err)
		err = grtrace_kfd_usage_fill(&top->kfd, &top->snapshot, &next, &top->coverage);
	grtrace_snapshot_free(&top->snapshot);
	top->snapshot = next;
	grtrace_usage_sort(&top->usage, top->frame.order);
	top->frame.usage = &top->usage;
	top->frame.kfd = &top->kfd;
	top->frame.coverage = &top->coverage;
	top->frame.time = time(NULL);
	top->frame.time_ns = next.totals[GRTRACE_TOTAL_TIME_NS];
	return err;
}

static int show_frames(struct top *top)
{
	while (top->frames_left) {
		int err = wait_interval(top);

		if (!err && !ending)
			err = sample(top);
		if (err || ending)
			return err;
		if (top->batch)
			print(top);
		/* main() reports it. */
		if (fflush(stdout))
			break;
		top->frames_left -= top->frames_left > 0;
	}
	return 0;
}

static int watch(struct top *top)
{
	int err = grtrace_snapshot_read(&top->snapshot, grtrace_controls_read);

	if (err)
		return err;
	top->batch = top->batch || top->json || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	/* Batch mode has nothing to put back, and must not put off a signal while a pipe is full. */
	sigprocmask(SIG_BLOCK, NULL, &top->waiting_mask);
	if (!top->batch) {
		catch_signals(top);
		top->batch = !grtrace_screen_open();
	}
	err = show_frames(top);
	if (!top->batch) {
		grtrace_screen_close();
		/* The screen has gone, and with it the last frame that was asked for. */
		top->frame.width = top->frame.height = 0;
		if (!top->frames_left)
			print(top);
	}
	grtrace_coverage_free(&top->coverage);
	grtrace_kfd_usage_free(&top->kfd);
	grtrace_usage_free(&top->usage);
	grtrace_snapshot_free(&top->snapshot);
	return err;
}

static int run(int argc, char **argv)
{
	struct top top = { .delay_ns = GRTRACE_NS_PER_S, .frames_left = -1 };
	FILE *hold;
	int err;

	parse(&top, argc, argv);
	if (!geteuid() && grtrace_modules_load())
		return GRTRACE_EXIT_FAILURE;
	/* The hooks stay attached while this is open, so there is nothing to undo if we die. */
	hold = grtrace_controls_open("hold");
	if (!hold)
		return GRTRACE_EXIT_FAILURE;
	err = watch(&top);
	fclose(hold);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_top = {
	.name = "top",
	.summary = "watch rings and processes: utilisation, latency and depth",
	.help = "usage: grtrace top [OPTION...]\n"
		"\n"
		"Shows what each ring, and each process on it, did in the last interval. It counts every\n"
		"job, whatever is filtered or sampled, and records nothing. It also shows the processes\n"
		"that have KFD queues, and their evictions. Needs root.\n"
		"\n"
		"  -d, --delay TIME      the interval: seconds, or 500ms (default 1)\n"
		"  -n, --iterations N    end after N intervals\n"
		"      --sort NAME       util (the default), jobs, depth, latency or id\n"
		"  -a, --all             also show rings and processes that were idle\n"
		"  -b, --batch           print each interval below the last, as without a terminal\n"
		"      --format NAME     text, or json for one object a line\n"
		"\n"
		"Keys:\n"
		"  " KEYS "\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace top\n"
		"  sudo grtrace top --sort latency --delay 500ms --iterations 2 --format json\n",
	.run = run,
};
