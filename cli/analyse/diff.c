// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/diff.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/report/report.h"
#include "analysis/session/caveats/caveats.h"
#include "cli/cli.h"
#include "cli/options/limit.h"
#include "cli/options/session.h"
#include "cli/options/values.h"
#include "common/names.h"

struct request {
	const char *paths[GRTRACE_NR_SIDES];
	int nr_paths;
	struct grtrace_selection selection;
	enum grtrace_format format;
	struct grtrace_limit *limits;
	struct grtrace_comparison comparison;
};

struct side {
	struct grtrace_summary summary;
	struct grtrace_frames frames;
	struct grtrace_session session;
};

static void take_path(struct request *request, const char *path)
{
	if (request->nr_paths == GRTRACE_NR_SIDES)
		grtrace_usage_error("unexpected '%s'; give two traces, the old and the new", path);
	request->paths[request->nr_paths++] = path;
}

static void take_scope(struct grtrace_comparison *comparison, const char *name)
{
	int chosen = grtrace_value_of(grtrace_scope_names, name);

	comparison->skip_displays = strcmp(name, "display") != 0;
	if (chosen < 0 && comparison->skip_displays)
		grtrace_usage_error("cannot compare by '%s'; choose ring, process, name or display",
				    name);
	for (int scope = 0; scope < GRTRACE_NR_SCOPES; scope++)
		comparison->skip_scope[scope] = scope != chosen;
	comparison->skip_streams = false;
}

static void take_option(struct request *request, int option, const char *value)
{
	struct grtrace_comparison *comparison = &request->comparison;
	char *end;

	switch (option) {
	case 'L':
		grtrace_limit_parse(&request->limits[comparison->nr_limits++], value);
		break;
	case 'B':
		take_scope(comparison, value);
		break;
	case 'M':
		comparison->min_jobs = strtoll(value, &end, 10);
		if (*end || comparison->min_jobs < 2)
			grtrace_usage_error("'%s' is not a number of jobs from 2 up", value);
		break;
	case 'S':
		comparison->strict = true;
		break;
	case 'I':
		comparison->allow_incomplete = true;
		break;
	case 'F':
		request->format = grtrace_parse_format(value);
		break;
	case GRTRACE_OPTION_TERM + GRTRACE_TERM_PID:
		grtrace_usage_error("pids differ between runs; select a process with --comm");
	default:
		if (!grtrace_selection_option(&request->selection, option, value))
			take_path(request, value);
	}
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "limit", required_argument, NULL, 'L' },
		{ "by", required_argument, NULL, 'B' },
		{ "min-jobs", required_argument, NULL, 'M' },
		{ "strict", no_argument, NULL, 'S' },
		{ "allow-incomplete", no_argument, NULL, 'I' },
		{ "format", required_argument, NULL, 'F' },
		GRTRACE_SELECTION_LONGS,
		{ 0 },
	};
	int option;

	grtrace_selection_init(&request->selection, NULL);
	/* The runs were at different times. */
	request->selection.relative = true;
	/* With "-", the traces come as options too, so they may stand anywhere. */
	while ((option = grtrace_next_option(argc, argv, "-:", longs)) != -1)
		take_option(request, option, optarg);
	while (optind < argc)
		take_path(request, argv[optind++]);
	if (request->nr_paths < GRTRACE_NR_SIDES)
		grtrace_usage_error("give two traces, the old and the new");
	if (!strcmp(request->paths[GRTRACE_OLD], "-") && !strcmp(request->paths[GRTRACE_NEW], "-"))
		grtrace_usage_error("only one of the traces can be standard input");
}

static int read_side(struct side *side, const char *path, const struct request *request)
{
	struct grtrace_session *session = &side->session;
	const bool *skip_scope = request->comparison.skip_scope;
	unsigned int options = GRTRACE_SUMMARY_BY_COMM;
	bool with_frames = !request->comparison.skip_displays;
	char advice[256];
	int err = grtrace_inputs_name(&session->inputs, path, NULL);

	session->selection = request->selection;
	session->selection.owners = &session->owners;
	if (!err)
		err = grtrace_session_load(
			session, GRTRACE_LOAD_JOBS | (with_frames ? GRTRACE_LOAD_FOR_FRAMES : 0));
	grtrace_warn_all(grtrace_warnings_take(&session->inputs.warnings));
	/* Without compute jobs, names are compared only on request. */
	if (!skip_scope[GRTRACE_BY_NAME] &&
	    (session->compute.nr_jobs || skip_scope[GRTRACE_BY_RING]))
		options |= GRTRACE_SUMMARY_NAMES;
	if (!err)
		err = grtrace_summary_make(&side->summary, &session->store, &session->selection,
					   options);
	if (!err && with_frames)
		err = grtrace_frames_make(&side->frames, session);
	if (err || side->summary.jobs || (!side->summary.all_jobs && side->frames.nr_frames))
		return err;
	if (!side->summary.all_jobs && session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (!side->summary.all_jobs)
		return grtrace_fail(
			ENODATA, "%s has no GPU jobs to compare; 'grtrace report' on it says more",
			path);
	return grtrace_fail(ENODATA, "no job of %s is selected; %s", path,
			    grtrace_report_advise(session, advice, sizeof(advice)));
}

static int run(int argc, char **argv)
{
	struct grtrace_limit limits[argc];
	struct request request = {
		.limits = limits,
		.comparison = { .limits = limits,
				.skip_streams = true,
				.min_jobs = GRTRACE_MIN_JOBS },
	};
	struct grtrace_comparison *comparison = &request.comparison;
	struct side sides[GRTRACE_NR_SIDES] = { 0 };
	int err = 0;

	parse(&request, argc, argv);
	for (int i = 0; !err && i < GRTRACE_NR_SIDES; i++) {
		grtrace_session_init(&sides[i].session);
		err = read_side(&sides[i], request.paths[i], &request);
		comparison->sides[i] = &sides[i].summary;
		comparison->frames[i] = &sides[i].frames;
	}
	if (!err)
		err = grtrace_comparison_make(comparison);
	if (!err)
		grtrace_diff_put(stdout, request.format, comparison, request.paths);
	grtrace_comparison_free(comparison);
	for (int i = 0; i < GRTRACE_NR_SIDES; i++) {
		grtrace_frames_free(&sides[i].frames);
		grtrace_summary_free(&sides[i].summary);
		grtrace_session_free(&sides[i].session);
	}
	if (!err && comparison->verdict == GRTRACE_VERDICT_EXCEEDED)
		return GRTRACE_EXIT_LIMIT;
	return grtrace_exit_status(err || comparison->verdict == GRTRACE_VERDICT_UNDECIDED);
}

const struct grtrace_command grtrace_diff = {
	.name = "diff",
	.summary = "compare two traces by ring, process, kernel and display, and check limits",
	.help = "usage: grtrace diff OLD NEW [--limit FIGURE=AMOUNT]... [OPTION...]\n"
		"\n"
		"Compares two traces, profiles or folders made by gpu-ftrace, by ring, by process, by\n"
		"display, and kernel by kernel. Processes and kernels are matched by name.\n"
		"With limits it exits with 3 if one is exceeded, and with 1 if that cannot be told:\n"
		"too few jobs, lost events, or work that is missing from NEW.\n"
		"A job that hung in NEW exceeds the limit hung=0, which applies beside any other.\n"
		"\n"
		"      --limit FIGURE=AMOUNT\n"
		"                        how far a figure may rise (+) or fall (-); repeatable. AMOUNT is such\n"
		"                        as +10%, +200us or -3; +10%,200us is exceeded only if both are.\n"
		"                        FIGURE is jobs, failed, unfinished, hung, utilisation, depth_mean, or\n"
		"                        one of latency, t_sched, t_gpu_wait, t_queue, t_exec and t_complete\n"
		"                        followed by _sum, _mean, _p50, _p90, _p99 or _max. For displays it is\n"
		"                        frames, missed, missed_pct, late_frames, or frame_p50, _p90, _p99 or _max\n"
		"      --by SCOPE        compare only by ring, by process, by the name of each kernel, or by display\n"
		"      --min-jobs N      judge no time on fewer jobs or frames; the default is 20, and a p99 needs 100\n"
		"      --strict          exit with 1 if any ring, process, name or display cannot be judged\n"
		"      --allow-incomplete\n"
		"                        judge recordings that lost events, or were filtered or cut short\n"
		"      --format NAME     text (the default), csv or json\n" GRTRACE_NAMES_HELP
		"      --from TIME       only jobs alive at or after this, from each trace's first record\n"
		"      --to TIME         only jobs alive at or before this\n"
		"      --relative        has no effect: --from and --to are always relative here\n"
		"      --pid PID         refused, as pids differ between runs; use --comm\n"
		"\n"
		"Examples:\n"
		"  grtrace diff before.dat after.dat\n"
		"  grtrace diff old.json.gz new.json.gz --by name --limit t_exec_p50=+10%,2us\n"
		"  grtrace diff before.dat after.dat --limit missed=0 --limit frame_p99=+10%\n"
		"  grtrace diff base/ new/ --comm game --from 2s --limit t_exec_p99=+10% --limit failed=0\n",
	.run = run,
};
