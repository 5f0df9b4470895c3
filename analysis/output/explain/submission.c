// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/submission.h"

#include <inttypes.h>

#include "common/names.h"
#include "common/text.h"

static int64_t before_submit_ns(const struct grtrace_submission *submission)
{
	return submission->job->at_ns[GRTRACE_SUBMIT] - submission->call.entry.time_ns;
}

enum { CMD, PID, TID, COMM, ENTER, EXIT, DURATION, BEFORE_SUBMIT, RET };

static struct grtrace_cell of_submission(const void *row, int which)
{
	const struct grtrace_submission *submission = row;
	const struct grtrace_ioctl_record *entry = &submission->call.entry,
					  *end = &submission->call.exit;

	switch (which) {
	case CMD:
	case COMM:
		return grtrace_cell_text(which == CMD ? entry->request : entry->comm);
	case PID:
	case TID:
		return grtrace_cell_number(GRTRACE_CELL_COUNT,
					   which == PID ? entry->pid : entry->tid);
	case ENTER:
	case EXIT:
		return (struct grtrace_cell){ .type = GRTRACE_CELL_TIME,
					      .number = (which == ENTER ? entry : end)->time_ns +
							submission->job->clock_offset_ns };
	case DURATION:
		return grtrace_cell_number(GRTRACE_CELL_DURATION, end->duration_ns);
	case BEFORE_SUBMIT:
		return grtrace_cell_number(GRTRACE_CELL_DURATION, before_submit_ns(submission));
	default:
		return (struct grtrace_cell){ .type = GRTRACE_CELL_STATUS, .number = end->ret };
	}
}

struct grtrace_table grtrace_submission_table(const struct grtrace_submission *submission)
{
	static const struct grtrace_column columns[] = {
		{ "cmd", of_submission, CMD },
		{ "pid", of_submission, PID },
		{ "tid", of_submission, TID },
		{ "comm", of_submission, COMM },
		{ "enter_ns", of_submission, ENTER },
		{ "exit_ns", of_submission, EXIT },
		{ "duration_ns", of_submission, DURATION },
		{ "before_submit_ns", of_submission, BEFORE_SUBMIT },
		{ "ret", of_submission, RET },
		{ 0 },
	};

	return (struct grtrace_table){ columns, submission, sizeof(*submission),
				       submission->job != NULL };
}

void grtrace_submission_put_text(FILE *out, const struct grtrace_submission *submission)
{
	const struct grtrace_ioctl *call = &submission->call;

	if (!submission->job)
		return;
	fputs("The ioctl ", out);
	grtrace_text_put(out, call->entry.request);
	fprintf(out, " of thread %" PRId64 " (", call->entry.tid);
	grtrace_text_put(out, call->entry.comm);
	fprintf(out, ") submitted it, %s into a call of %s",
		grtrace_duration_label(before_submit_ns(submission)).text,
		grtrace_duration_label(call->exit.duration_ns).text);
	if (call->exit.ret)
		fprintf(out, " that returned %s", grtrace_status_label(call->exit.ret).text);
	fputs(".\n", out);
}
