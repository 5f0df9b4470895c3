// SPDX-License-Identifier: GPL-2.0
#include "cli/record/finish.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "analysis/model/stock/stock.h"
#include "analysis/session/caveats/caveats.h"
#include "cli/cli.h"
#include "common/text.h"
#include "common/units.h"

struct tally {
	struct grtrace_source source;
	struct grtrace_quality quality;
	int64_t steps;
	int64_t completed;
};

static int count(void *data, const struct grtrace_event *event)
{
	struct tally *tally = data;

	grtrace_source_add(&tally->source, &tally->quality, event);
	tally->steps += event->type <= GRTRACE_EVENT_COMPLETE;
	tally->completed += event->type == GRTRACE_EVENT_COMPLETE;
	return 0;
}

int grtrace_check_recording(struct grtrace_parts *parts, const char *output, int err)
{
	char word[GRTRACE_ESCAPED(PATH_MAX)];
	struct tally tally = { 0 };
	struct stat st = { 0 };

	grtrace_text_quote(word, sizeof(word), parts->path);
	if (err) {
		grtrace_info(
			"what was recorded is kept; with room on a disk, run: grtrace recover %s -o FILE",
			word);
	} else {
		err = grtrace_read_jobs(output, count, &tally);
		if (err)
			grtrace_info(
				"%s was written, but cannot be read back; its parts are kept in %s. Any earlier file of that name now ends in .old: rename it before you write there again",
				output, word);
	}
	grtrace_parts_close(parts, !err);
	if (err)
		return err;
	grtrace_source_finish(&tally.source, &tally.quality);
	stat(output, &st);
	grtrace_info("wrote %s (%s): %" PRId64 " completed jobs, %" PRId64 " events", output,
		     grtrace_size_label(st.st_size / 1024).text, tally.completed,
		     tally.quality.events + tally.quality.other_events);
	grtrace_report_caveats(&tally.quality, grtrace_report_warn, NULL);
	if (!tally.steps && !tally.quality.kfd_events && !tally.quality.tsg_events &&
	    !tally.quality.no_modules && !tally.quality.flights &&
	    !(tally.quality.thinning.ways & GRTRACE_THIN_JOBS))
		grtrace_warn("no GPU jobs were recorded; " GRTRACE_NO_JOBS_REMEDY);
	return 0;
}

int grtrace_write_recording(struct grtrace_parts *parts, const char *output,
			    struct grtrace_recipient recipient)
{
	return grtrace_check_recording(parts, output,
				       grtrace_parts_assemble(parts, output, recipient));
}
