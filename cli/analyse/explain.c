// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/explain.h"

#include <string.h>

#include "analysis/output/frames/cause.h"
#include "cli/cli.h"
#include "cli/options/session.h"
#include "cli/options/values.h"
#include "common/names.h"

struct request {
	struct grtrace_session session;
	enum grtrace_format format;
	int part;
	struct grtrace_job_name job;
	bool has_frame;
	/* 0 for the worst. */
	int64_t frame;
};

static void take_job(struct request *request, const char *text)
{
	if (!grtrace_parse_job(text, &request->job.ctx, &request->job.seqno))
		grtrace_usage_error(
			"'%s' is not a job; give CTX:SEQNO as 'grtrace report --jobs' shows them, like 14:3, and name an input with -i",
			text);
	if (request->job.text)
		grtrace_usage_error("give one job, not both %s and %s", request->job.text, text);
	request->job.text = text;
}

static int parse_table(const char *name)
{
	int part = strcmp(name, "idle") ? grtrace_value_of(grtrace_explain_part_names, name) :
					  GRTRACE_EXPLAIN_IDLE;

	if (part < 0)
		grtrace_usage_error(
			"there is no table '%s'; choose path, reasons, culprits, delays, ioctl, ahead, shared_gpus or idle",
			name);
	return part;
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_SESSION_LONGS,
		{ "format", required_argument, NULL, 'F' },
		{ "frame", required_argument, NULL, 'N' },
		{ "table", required_argument, NULL, 'T' },
		{ 0 },
	};

	while (optind < argc) {
		int option = grtrace_next_option(argc, argv, "+:i:", longs);

		if (option == -1 && optind < argc) {
			take_job(request, argv[optind++]);
			/* After "--", getopt would go back to it. */
			if (optind > 2 && !strcmp(argv[optind - 2], "--"))
				break;
		} else if (option == 'T') {
			request->part = parse_table(optarg);
		} else if (option == 'N') {
			request->has_frame = true;
			request->frame = strcmp(optarg, "worst") ?
						 grtrace_parse_count(optarg, "--frame", 1) :
						 0;
		} else if (option == 'F') {
			request->format = grtrace_parse_format(optarg);
		} else {
			grtrace_session_option(&request->session, option, optarg);
		}
	}
	grtrace_expect_no_operands(argc, argv);
	if (request->has_frame && request->job.text)
		grtrace_usage_error("give a job or --frame, not both");
	if (request->part == GRTRACE_EXPLAIN_ALL && request->format == GRTRACE_FORMAT_CSV &&
	    !request->has_frame)
		request->part = GRTRACE_EXPLAIN_PATH;
}

/* Whether it would be about the frame, if a flight recording's trigger turns out to be one. */
static bool takes_trigger(const struct request *request)
{
	return !request->job.text && !request->has_frame &&
	       grtrace_selection_is_all(&request->session.selection) &&
	       request->part != GRTRACE_EXPLAIN_DELAYS && request->part != GRTRACE_EXPLAIN_IDLE &&
	       request->part != GRTRACE_EXPLAIN_SHARED_GPUS;
}

static unsigned int needs(const struct request *request)
{
	if (request->has_frame && request->part == GRTRACE_EXPLAIN_ALL)
		return GRTRACE_LOAD_FOR_FRAME_CAUSE;
	if (request->has_frame || takes_trigger(request))
		return GRTRACE_LOAD_FOR_FRAME_CAUSE | grtrace_explain_needs(request->part);
	return grtrace_explain_needs(request->part);
}

static int explain(struct request *request)
{
	struct grtrace_session *session = &request->session;
	int err = 0;

	if (takes_trigger(request) &&
	    grtrace_flight_began_with_frame(&session->trace->quality.flight)) {
		request->has_frame = true;
		request->frame = GRTRACE_FRAME_OF_TRIGGER;
	}
	if (request->part == GRTRACE_EXPLAIN_ALL && request->has_frame)
		return grtrace_frame_cause_write(stdout, session, request->frame, request->format);
	if (request->has_frame)
		err = grtrace_frame_find_job(session, request->frame, &request->job);
	return err   ?:
		       grtrace_explain_write(stdout, session, &request->job, request->format,
					     request->part);
}

static int run(int argc, char **argv)
{
	struct request request = { .part = GRTRACE_EXPLAIN_ALL };
	int err;

	grtrace_session_defaults(&request.session);
	parse(&request, argc, argv);
	err = grtrace_session_load(&request.session, needs(&request)) ?: explain(&request);
	grtrace_session_free(&request.session);
	return grtrace_exit_status(err);
}

/* clang-format off */
const struct grtrace_command grtrace_explain = {
	.name = "explain",
	.summary = "show why a job took so long, and why a GPU was idle",
	.help = "usage: grtrace explain [CTX:SEQNO] [-i PATH]... [OPTION...]\n"
		"\n"
		"Accounts for all of a job's latency, by default the slowest job's, and follows each wait\n"
		"back to the job that caused it.\n"
		"In a flight recording the default is the job or the frame that triggered it.\n"
		"A kernel's time in its stream's queue does not count towards being the slowest.\n"
		"Given the profiles of processes on one GPU, it estimates what each cost the others.\n"
		"For each gap in which a GPU ran nothing, it says what the thread that submitted the next\n"
		"job was doing.\n"
		"\n"
		"      --frame N         follow a frame to its cause: its number in 'grtrace frames', or\n"
		"                        worst; with --table, explain the job that it waited for\n"
		"      --format NAME     text (the default), csv or json\n"
		"      --table NAME      show one table: path (the default for CSV), reasons, culprits,\n"
		"                        delays, ioctl, ahead, shared_gpus or idle\n"
		"\n" GRTRACE_INPUT_HELP(GRTRACE_SOURCES_BESIDE_TRACE)
		"\n" GRTRACE_SELECTION_HELP
		"\n"
		"The slowest of the selected jobs is taken, and their delays are summed. Any job may still\n"
		"be a culprit.\n"
		"\n"
		"Examples:\n"
		"  grtrace explain -i trace.dat --comm game\n"
		"  grtrace explain --frame worst -i trace.dat\n"
		"  grtrace explain 14:3 -i trace.dat\n"
		"  grtrace explain -i trace.dat --format csv --table delays\n"
		"  grtrace explain -i trace.dat --table idle\n",
	.run = run,
};
/* clang-format on */
