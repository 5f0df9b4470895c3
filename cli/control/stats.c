// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/stats.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options/values.h"
#include "common/names.h"
#include "common/output_file.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/kernel/coverage.h"
#include "tracefs-setup/kernel/modules.h"

#define REMEDY_START "start them with 'sudo grtrace config control=start'"

enum { TEXT, JSON, PROMETHEUS };

struct request {
	int format;
	const char *output;
	/* Negative if it was not given. */
	int64_t max_rings;
	/* 0 to print once. */
	int64_t every_ns;
};

static int64_t parse_period(const char *text)
{
	int64_t ns;

	if (grtrace_duration_parse(text, GRTRACE_NS_PER_S, &ns) || ns < GRTRACE_NS_PER_S)
		grtrace_usage_error("--every takes a time from 1s up, not '%s'", text);
	return ns;
}

static struct request parse(int argc, char **argv)
{
	static const char *const formats[] = { "text", "json", "prometheus", NULL };
	static const struct option longs[] = {
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "max-rings", required_argument, NULL, 'M' },
		{ "every", required_argument, NULL, 'E' },
		{ 0 },
	};
	struct request request = { TEXT, "-", -1, 0 };
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:o:", longs)) != -1) {
		if (option == 'o')
			request.output = optarg;
		else if (option == 'M')
			request.max_rings = grtrace_parse_count(optarg, "--max-rings", 0);
		else if (option == 'E')
			request.every_ns = parse_period(optarg);
		else
			request.format = grtrace_value_of(formats, optarg);
		if (request.format < 0)
			grtrace_usage_error("unknown format '%s'; choose text, json or prometheus",
					    optarg);
	}
	grtrace_expect_no_operands(argc, argv);
	if (request.max_rings >= 0 && request.format != PROMETHEUS)
		grtrace_usage_error("--max-rings is for --format prometheus");
	if (request.every_ns && !strcmp(request.output, "-"))
		grtrace_usage_error("--every needs --output FILE; to watch, use 'grtrace top'");
	return request;
}

static int put(const struct request *request, const struct grtrace_stats *stats)
{
	struct grtrace_output_file file;
	/* A collector runs as another user. Only the other formats name processes. */
	int err = grtrace_output_file_open(&file, request->output,
					   request->format == PROMETHEUS ? GRTRACE_OUTPUT_SHARED :
									   GRTRACE_OUTPUT_PRIVATE);

	if (err)
		return err;
	if (request->format == PROMETHEUS)
		grtrace_stats_put_prometheus(file.out, stats,
					     request->max_rings < 0 ? 128 : request->max_rings);
	else if (request->format == JSON)
		grtrace_stats_put_json(file.out, stats);
	else
		grtrace_stats_put_text(file.out, stats);
	return grtrace_output_file_close(&file, 0);
}

static int gather(struct grtrace_stats *stats)
{
	int err = grtrace_snapshot_read(&stats->snapshot, grtrace_controls_read);

	if (!err)
		err = grtrace_coverage_find(&stats->coverage);
	if (!err)
		err = grtrace_kfd_usage_fill(&stats->kfd, NULL, &stats->snapshot, &stats->coverage);
	if (!err)
		err = grtrace_usage_init(&stats->usage, NULL, &stats->snapshot);
	if (err)
		return err;
	grtrace_usage_sort(&stats->usage, GRTRACE_BY_UTIL);
	grtrace_listeners_find(&stats->listeners);
	return 0;
}

static int show(const struct request *request)
{
	struct grtrace_stats stats = { 0 };
	int err = gather(&stats);

	if (!err)
		err = put(request, &stats);
	if (!err && !request->every_ns && !stats.snapshot.totals[GRTRACE_TOTAL_ATTACHED])
		grtrace_warn("statistics are not running; " REMEDY_START);
	free(stats.listeners.items);
	grtrace_usage_free(&stats.usage);
	grtrace_kfd_usage_free(&stats.kfd);
	grtrace_coverage_free(&stats.coverage);
	grtrace_snapshot_free(&stats.snapshot);
	return err;
}

/* Returns only after a failure. The hooks stay attached while "hold" is open. */
static void keep_showing(const struct request *request)
{
	const struct timespec period = { request->every_ns / GRTRACE_NS_PER_S,
					 request->every_ns % GRTRACE_NS_PER_S };
	FILE *hold;

	/* An output that cannot be written is found before any hook is attached. */
	if ((!geteuid() && grtrace_modules_load()) || show(request))
		return;
	hold = grtrace_controls_open("hold");
	if (!hold)
		return;
	while (!show(request))
		nanosleep(&period, NULL);
	fclose(hold);
}

static int run(int argc, char **argv)
{
	struct request request = parse(argc, argv);

	if (request.every_ns) {
		keep_showing(&request);
		return GRTRACE_EXIT_FAILURE;
	}
	if (!geteuid() && !grtrace_module_loaded("grtrace")) {
		/* Or else the collector would go on serving the last figures. */
		if (request.format == PROMETHEUS)
			put(&request, NULL);
		return grtrace_exit_status(grtrace_fail(
			ENODEV,
			"there are no statistics, as grtrace is not loaded; " REMEDY_START));
	}
	return grtrace_exit_status(show(&request));
}

const struct grtrace_command grtrace_stats = {
	.name = "stats",
	.summary = "print the core's statistics, also for Prometheus",
	.help = "usage: grtrace stats [OPTION...]\n"
		"\n"
		"Prints what the core has counted since it was loaded: jobs, lost events, GPU errors,\n"
		"KFD's queues and evictions, and each ring and process. It changes no setting. The core\n"
		"counts while anything traces, and from 'grtrace config control=start' on. Needs root.\n"
		"\n"
		"      --format NAME     text (the default), json or prometheus\n"
		"  -o, --output FILE     replace FILE in one step, as node_exporter needs\n"
		"      --max-rings N     for prometheus, only the N busiest rings (default 128)\n"
		"      --every TIME      keep the core counting, and replace FILE this often, until a signal\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace config control=start\n"
		"  sudo grtrace stats\n"
		"  sudo grtrace stats --format prometheus -o grtrace.prom\n",
	.run = run,
};
