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
};

static struct request parse(int argc, char **argv)
{
	static const char *const formats[] = { "text", "json", "prometheus", NULL };
	static const struct option longs[] = {
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "max-rings", required_argument, NULL, 'M' },
		{ 0 },
	};
	struct request request = { TEXT, "-", -1 };
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:o:", longs)) != -1) {
		if (option == 'o')
			request.output = optarg;
		else if (option == 'M')
			request.max_rings = grtrace_parse_count(optarg, "--max-rings", 0);
		else
			request.format = grtrace_value_of(formats, optarg);
		if (request.format < 0)
			grtrace_usage_error("unknown format '%s'; choose text, json or prometheus",
					    optarg);
	}
	grtrace_expect_no_operands(argc, argv);
	if (request.max_rings >= 0 && request.format != PROMETHEUS)
		grtrace_usage_error("--max-rings is for --format prometheus");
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

static int show(const struct request *request, struct grtrace_stats *stats)
{
	int err = grtrace_usage_init(&stats->usage, NULL, &stats->snapshot);

	if (err)
		return err;
	grtrace_usage_sort(&stats->usage, GRTRACE_BY_UTIL);
	grtrace_listeners_find(&stats->listeners);
	err = put(request, stats);
	if (!stats->snapshot.totals[GRTRACE_TOTAL_ATTACHED])
		grtrace_warn("statistics are not running; " REMEDY_START);
	free(stats->listeners.items);
	grtrace_usage_free(&stats->usage);
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = parse(argc, argv);
	struct grtrace_stats stats;
	int err;

	if (!geteuid() && !grtrace_module_loaded("grtrace")) {
		/* Or else the collector would go on serving the last figures. */
		if (request.format == PROMETHEUS)
			put(&request, NULL);
		return grtrace_exit_status(grtrace_fail(
			ENODEV,
			"there are no statistics, as grtrace is not loaded; " REMEDY_START));
	}
	/* First: reading the adapters' states waits for hooks that are being detached. */
	grtrace_coverage_find(&stats.coverage);
	err = grtrace_snapshot_read(&stats.snapshot, grtrace_controls_read);
	if (!err)
		err = show(&request, &stats);
	grtrace_snapshot_free(&stats.snapshot);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_stats = {
	.name = "stats",
	.summary = "print the core's statistics, also for Prometheus",
	.help = "usage: grtrace stats [OPTION...]\n"
		"\n"
		"Prints what the core has counted since it was loaded: jobs, lost events, and each ring\n"
		"and process. It changes nothing. The core counts while anything traces, and from\n"
		"'grtrace config control=start' on. Needs root.\n"
		"\n"
		"      --format NAME     text (the default), json or prometheus\n"
		"  -o, --output FILE     replace FILE in one step, as node_exporter needs\n"
		"      --max-rings N     for prometheus, only the N busiest rings (default 128)\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace config control=start\n"
		"  sudo grtrace stats\n"
		"  sudo grtrace stats --format prometheus -o grtrace.prom\n",
	.run = run,
};
