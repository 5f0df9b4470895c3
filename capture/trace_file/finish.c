// SPDX-License-Identifier: GPL-2.0
#include "capture/trace_file/finish.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/session/caveats/caveats.h"
#include "analysis/session/session.h"
#include "common/log.h"
#include "common/text.h"
#include "common/units.h"
#include "tracefs-setup/mount.h"

struct tally {
	int64_t steps;
	int64_t completed;
	int64_t sched;
};

static int count(void *data, const struct grtrace_event *event)
{
	struct tally *tally = data;

	tally->steps += event->type <= GRTRACE_EVENT_COMPLETE;
	tally->completed += event->type == GRTRACE_EVENT_COMPLETE;
	tally->sched += event->sched != NULL;
	return 0;
}

static void describe(const char *output, const struct tally *tally,
		     const struct grtrace_quality *quality)
{
	struct stat st = { 0 };

	stat(output, &st);
	grtrace_info("wrote %s (%s): %" PRId64 " completed job%s, %" PRId64 " events", output,
		     grtrace_size_label(st.st_size / 1024).text, tally->completed,
		     grtrace_plural(tally->completed), quality->events + quality->other_events);
	grtrace_quality_caveats(quality, grtrace_warn_sentence, NULL);
	if (!tally->steps && !quality->kfd_events && !quality->tsg_events && !quality->no_modules &&
	    !quality->flights && !(quality->thinning.ways & GRTRACE_THIN_JOBS))
		grtrace_warn("no GPU jobs were recorded; " GRTRACE_NO_JOBS_REMEDY);
}

/* It builds no model, so it needs no temporary file and meets no limit of the analysis. */
static int read_back(struct grtrace_parts *parts, const char *output,
		     struct grtrace_trace_file *file)
{
	struct grtrace_session session;
	const struct grtrace_quality *quality;
	struct tally tally = { 0 };
	int err;

	grtrace_session_init(&session);
	session.job_observer = count;
	session.observer_data = &tally;
	quality = &session.trace->quality;
	err = grtrace_inputs_name(&session.inputs, output, NULL) ?:
								   grtrace_session_load(&session, 0);
	/* Once the file is announced, a kill must not leave its parts behind. */
	if (!err) {
		grtrace_parts_close(parts, true);
		describe(output, &tally, quality);
	}
	if (file)
		*file = (struct grtrace_trace_file){
			.written = true,
			.has_queues = quality->kfd_events || quality->tsg_events,
			.sched_events = tally.sched,
		};
	grtrace_session_free(&session);
	return err;
}

int grtrace_check_recording(struct grtrace_parts *parts, const char *output, int err,
			    struct grtrace_trace_file *file)
{
	char word[GRTRACE_ESCAPED(PATH_MAX)];

	grtrace_text_quote(word, sizeof(word), parts->path);
	if (err) {
		grtrace_info(
			"what was recorded is kept; with room on a disk, run: grtrace recover %s -o FILE",
			word);
	} else {
		err = read_back(parts, output, file);
		if (err)
			grtrace_info(
				"%s was written, but cannot be read back; its parts are kept in %s. Any earlier file of that name now ends in .old: rename it before you write there again",
				output, word);
	}
	if (err)
		grtrace_parts_close(parts, false);
	return err;
}

/* Uses the name that the trace was recorded for, or the next free one. */
static int write_beside(struct grtrace_parts *parts)
{
	char name[PATH_MAX];
	struct grtrace_new_file file = { .first_name = name };
	int err;

	grtrace_parts_name_output(parts, name);
	err = grtrace_parts_assemble_new(parts, &file, grtrace_recipient_of(NULL));
	return grtrace_check_recording(parts, file.name, err, NULL);
}

/* Cleaning up after a killed run adds its last events to its parts. */
static void sweep(void)
{
	if (geteuid() || !grtrace_state_exists() || grtrace_mount_use() || grtrace_state_lock())
		return;
	grtrace_captures_sweep(false);
	grtrace_state_unlock();
}

int grtrace_recover_recording(const char *folder, const char *output)
{
	struct grtrace_parts parts;
	int err = output ? grtrace_parts_check_output(output) : grtrace_parts_check_writer();

	if (err)
		return err;
	sweep();
	err = grtrace_parts_open(&parts, folder, output);
	if (err)
		return err;
	if (!output)
		return write_beside(&parts);
	err = grtrace_parts_assemble(&parts, output, grtrace_recipient_of(NULL));
	return grtrace_check_recording(&parts, output, err, NULL);
}
