// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/session/caveats/caveats.h"
#include "analysis/read/unreadable.h"
#include "cli/cli.h"
#include "cli/options/values.h"
#include "cli/view/shark.h"
#include "common/file.h"
#include "common/private.h"
#include "common/units.h"

/* KernelShark needs a nanosecond for each pixel. */
#define MIN_SHOWN_NS 10000

struct request {
	const char *input;
	/* Either end may be unknown. */
	struct grtrace_interval window;
	bool relative;
	const char *job;
	uint64_t ctx;
	uint64_t seqno;
};

static void take_job(struct request *request, const char *text)
{
	if (!grtrace_parse_job(text, &request->ctx, &request->seqno))
		grtrace_usage_error(
			"'%s' is not a job; write CTX:SEQNO, as 'grtrace report' shows them", text);
	request->job = text;
}

static void take_input(struct request *request, const char *path)
{
	if (request->input)
		grtrace_usage_error("unexpected '%s'; it shows one trace at a time", path);
	request->input = path;
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "input", required_argument, NULL, 'i' }, { "from", required_argument, NULL, '<' },
		{ "to", required_argument, NULL, '>' },	   { "relative", no_argument, NULL, 'R' },
		{ "job", required_argument, NULL, 'J' },   { 0 },
	};
	struct grtrace_interval *window = &request->window;
	int option;

	/* With "-" the file may come before the options. */
	while ((option = grtrace_next_option(argc, argv, "-:i:", longs)) != -1) {
		if (option == '<')
			window->from_ns = grtrace_parse_time(optarg, "KernelShark");
		else if (option == '>')
			window->to_ns = grtrace_parse_time(optarg, "KernelShark");
		else if (option == 'R')
			request->relative = true;
		else if (option == 'J')
			take_job(request, optarg);
		else
			take_input(request, optarg);
	}
	while (optind < argc)
		take_input(request, argv[optind++]);
	if (!request->input)
		request->input = "trace.dat";
	if (window->to_ns != GRTRACE_UNKNOWN && window->from_ns >= window->to_ns)
		grtrace_usage_error("--from is not before --to");
	if (request->job && MAX(window->from_ns, window->to_ns) != GRTRACE_UNKNOWN)
		grtrace_usage_error("give either --job, or --from and --to");
}

/* Puts the trace.dat's path into @path. */
static int find_trace(char *path, const char *input)
{
	char head[GRTRACE_MAGIC_MAX + 1];
	struct stat st;
	int err;

	snprintf(path, PATH_MAX, "%s%s", input,
		 !stat(input, &st) && S_ISDIR(st.st_mode) ? "/trace.dat" : "");
	if (!strcmp(input, "-") || (!stat(path, &st) && !S_ISREG(st.st_mode)))
		return grtrace_fail(ESPIPE, "KernelShark cannot read a pipe; name the trace.dat");
	err = grtrace_file_read(AT_FDCWD, path, head, sizeof(head));
	if (err == -EACCES)
		return grtrace_private_fail_read(-err, path);
	if (err)
		return grtrace_fail(
			-err,
			"cannot open %s: %s; name a trace.dat, or a folder made by gpu-ftrace",
			path, strerror(-err));
	if (grtrace_is_dat(head))
		return 0;
	err = grtrace_refuse_unreadable(path, head);
	return err ? err :
		     grtrace_fail(
			     EINVAL,
			     "%s is not a trace.dat, which is all that KernelShark reads; for a trace's text, use 'grtrace export --format perfetto' and another viewer",
			     path);
}

static int find_job(const struct request *request, const struct grtrace_trace *trace,
		    struct grtrace_interval *life)
{
	for (size_t i = 0; i < trace->nr_jobs; i++) {
		const struct grtrace_job *job = trace->jobs[i];

		if (job->ctx != request->ctx || job->seqno != request->seqno)
			continue;
		life->from_ns = grtrace_job_first_ns(job, GRTRACE_SUBMIT) + job->clock_offset_ns;
		if (grtrace_job_first_ns(job, GRTRACE_END) != GRTRACE_UNKNOWN)
			life->to_ns = MAX(job->at_ns[GRTRACE_END], job->at_ns[GRTRACE_COMPLETE]) +
				      job->clock_offset_ns;
		return 0;
	}
	return grtrace_fail(ENOENT, "%s has no job %s; 'grtrace report --jobs' lists them",
			    request->input, request->job);
}

/* From the first thing on any row to the last. It is left as it is if there is none. */
static void find_activity(const struct grtrace_shark_rows *rows, struct grtrace_interval *shown)
{
	struct grtrace_interval all = { INT64_MAX, INT64_MIN };

	for (size_t i = 0; i < rows->nr_rows; i++) {
		for (int kind = 0; kind < GRTRACE_NR_LANES; kind++) {
			const struct grtrace_lane *lane = &rows->rows[i].lanes[kind];

			if (!lane->nr_spans)
				continue;
			all.from_ns = MIN(all.from_ns, lane->spans[0].from_ns);
			all.to_ns = MAX(all.to_ns, lane->spans[lane->nr_spans - 1].to_ns);
		}
	}
	if (all.from_ns <= all.to_ns)
		*shown = all;
}

static int choose_time(const struct request *request, const struct grtrace_shark_rows *rows,
		       struct grtrace_interval *shown)
{
	const struct grtrace_interval *window = &request->window;
	int64_t origin_ns = request->relative ? rows->first_ns : 0, margin_ns = 0;

	*shown = (struct grtrace_interval){ rows->first_ns, rows->last_ns };
	if (request->job) {
		int err = find_job(request, &rows->trace, shown);

		if (err)
			return err;
		margin_ns = (shown->to_ns - shown->from_ns) / 4;
	} else if (MAX(window->from_ns, window->to_ns) == GRTRACE_UNKNOWN) {
		find_activity(rows, shown);
		margin_ns = (shown->to_ns - shown->from_ns) / 100;
	} else if (origin_ns + window->from_ns > rows->last_ns ||
		   (window->to_ns != GRTRACE_UNKNOWN &&
		    origin_ns + window->to_ns < rows->first_ns)) {
		return grtrace_fail(
			ERANGE,
			"%s runs from %.6f to %.6f, and has nothing between --from and --to; with --relative they count from its start",
			request->input, (double)rows->first_ns / GRTRACE_NS_PER_S,
			(double)rows->last_ns / GRTRACE_NS_PER_S);
	}
	if (window->from_ns != GRTRACE_UNKNOWN)
		shown->from_ns = MAX(origin_ns + window->from_ns, rows->first_ns);
	if (window->to_ns != GRTRACE_UNKNOWN)
		shown->to_ns = MIN(origin_ns + window->to_ns, rows->last_ns);
	shown->from_ns = MAX(shown->from_ns - margin_ns, 0);
	shown->to_ns = MAX(shown->to_ns + margin_ns, shown->from_ns + MIN_SHOWN_NS);
	return 0;
}

static int show(const struct request *request, const struct grtrace_shark *shark, const char *path,
		struct grtrace_shark_rows *rows)
{
	struct grtrace_session_file session = { .name = path, .rows = rows };
	int err;

	if (rows->trace.quality.file_damaged)
		return grtrace_fail(
			EINVAL,
			"%s is cut short or damaged, which can crash KernelShark; use 'grtrace export --format perfetto' and another viewer",
			path);
	if (rows->first_ns > rows->last_ns)
		return grtrace_fail(ENODATA, "%s has no events; " GRTRACE_NO_JOBS_REMEDY, path);
	err = choose_time(request, rows, &session.shown);
	if (err)
		return err;
	if (!rows->nr_rows)
		grtrace_warn(
			"%s has no GPU jobs or KFD queues, so only CPUs get rows; 'grtrace report' says which events to record",
			path);
	grtrace_report_caveats(&rows->trace.quality, grtrace_report_warn, NULL);
	return grtrace_shark_run(shark, path, &session);
}

static int run(int argc, char **argv)
{
	struct request request = { .window = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN } };
	struct grtrace_shark shark;
	struct grtrace_shark_rows rows;
	char path[PATH_MAX];
	int err;

	parse(&request, argc, argv);
	err = find_trace(path, request.input);
	if (!err)
		err = grtrace_shark_find(&shark);
	if (err)
		return GRTRACE_EXIT_FAILURE;
	err = grtrace_shark_rows_read(&rows, path);
	if (!err)
		err = show(&request, &shark, path, &rows);
	grtrace_shark_rows_free(&rows);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_view = {
	.name = "view",
	.summary = "open a trace in KernelShark, with a row for each ring and KFD queue",
	.help = "usage: grtrace view [FILE] [--from TIME] [--to TIME] [--relative] [--job CTX:SEQNO]\n"
		"\n"
		"Opens a trace in KernelShark, with a row for each ring and queue under the CPUs.\n"
		"FILE is a trace.dat (by default ./trace.dat) or a folder made by gpu-ftrace. A box is a\n"
		"job executing, in its process's colour. Above it, a thin line is a job that waits for\n"
		"the scheduler, and a pale bar one that waits on the ring. Red is failure.\n"
		"\n"
		"  -i, --input FILE      the same as FILE\n"
		"      --from TIME       open at this time: seconds as shown, or such as 500ms\n"
		"      --to TIME         and up to this\n"
		"      --relative        those two count from the trace's first record\n"
		"      --job CTX:SEQNO   open around this job's life\n"
		"\n"
		"Examples:\n"
		"  grtrace view gpu-ftrace-20260101-120000\n"
		"  grtrace view trace.dat --relative --from 2 --to 2.1\n",
	.run = run,
};
