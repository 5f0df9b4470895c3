// SPDX-License-Identifier: GPL-2.0
#include "capture/result/texts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/output/html/page.h"
#include "analysis/output/queues.h"
#include "analysis/output/report/report.h"
#include "analysis/output/timeline.h"
#include "analysis/read/dat/listing.h"
#include "capture/result/ioctls.h"
#include "capture/result/machine.h"
#include "capture/result/subprocess.h"
#include "capture/result/tracer.h"
#include "common/file.h"
#include "common/line.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/signals.h"
#include "common/text.h"

#define EVENTS_FILE "ftrace.txt"
#define CHUNK_BYTES (64 << 10)
#define LONG_TIMELINE_MB 100
#define LONGEST_TIMELINE_MB 1024
#define EXIT_NOT_LOADED 2

static int put_machine(void *data)
{
	const struct grtrace_result_texts *texts = data;

	grtrace_machine_describe(texts->command, texts->options);
	/* A problem that doctor finds is no failure to write the file. */
	texts->run_grtrace((char *[]){ "doctor", NULL });
	return EXIT_SUCCESS;
}

static int put_events(void *data)
{
	const struct grtrace_result_texts *texts = data;
	int fd, err;

	if (grtrace_result_folder_enter(texts->folder))
		return EXIT_FAILURE;
	fd = open(GRTRACE_RESULT_TRACE, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		grtrace_fail(errno, "cannot open " GRTRACE_RESULT_TRACE ": %s", strerror(errno));
		return EXIT_FAILURE;
	}
	grtrace_line_stream_prepare(stdout);
	err = grtrace_dat_list(stdout, fd, GRTRACE_RESULT_TRACE, texts->events_without_sched);
	close(fd);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int load(struct grtrace_session *session, const char *path, unsigned int parts)
{
	grtrace_session_init(session);
	session->selection.on_monotonic = true;
	return grtrace_inputs_name(&session->inputs, path, NULL) ?:
		       grtrace_session_load(session, parts);
}

static int write_report(const struct grtrace_result_texts *texts, struct grtrace_session *session)
{
	/* Otherwise queues.txt and the timeline have them. */
	if (!texts->with_queues && !texts->with_timeline)
		grtrace_warn_all(grtrace_warnings_take(&session->inputs.warnings));
	return grtrace_report_write(stdout, session,
				    &(struct grtrace_report_options){ .in_folder = true,
								      .omits_queues =
									      texts->with_queues });
}

static int write_queues(const struct grtrace_result_texts *texts, struct grtrace_session *session)
{
	return grtrace_queues_write(stdout, session, GRTRACE_FORMAT_TEXT, GRTRACE_PART_QUEUES);
}

/* A timeline is about as long as the logs and the trace's text together, which can be gigabytes. */
static bool timeline_fits(const struct grtrace_result_folder *folder)
{
	static const char *const inputs[] = { GRTRACE_RESULT_LOGS, EVENTS_FILE,
					      GRTRACE_RESULT_IOCTLS, GRTRACE_RESULT_CTF };
	int64_t free_mb = grtrace_result_folder_free_bytes(folder) >> 20, bytes = 0, size_mb;
	char word[GRTRACE_ESCAPED(sizeof(folder->path))];

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		bytes += grtrace_result_bytes(folder, inputs[i]);
	size_mb = (bytes >> 20) + 1;
	if (size_mb > LONGEST_TIMELINE_MB || 2 * size_mb > free_mb) {
		grtrace_info(
			"timeline.txt gets only the totals: all of it would take about %" PRId64
			" MiB, of %" PRId64 " MiB free; for that, run: grtrace timeline -i %s",
			size_mb, free_mb, grtrace_text_quote(word, sizeof(word), folder->path));
		return false;
	}
	if (size_mb > LONG_TIMELINE_MB)
		grtrace_info("writing timeline.txt, about %" PRId64 " MiB", size_mb);
	return true;
}

static int write_timeline(const struct grtrace_result_texts *texts, struct grtrace_session *session)
{
	session->selection.without_sched = texts->timeline_without_sched;
	return grtrace_timeline_write(stdout, session, GRTRACE_FORMAT_TEXT, texts->only_totals);
}

/* Uses the shared session if there is one, and otherwise loads @parts of @path in the folder. */
static int analyse(const struct grtrace_result_texts *texts, const char *path, unsigned int parts,
		   int (*write)(const struct grtrace_result_texts *, struct grtrace_session *))
{
	struct grtrace_session own;
	int err;

	if (grtrace_result_folder_enter(texts->folder))
		return EXIT_FAILURE;
	if (texts->session)
		return write(texts, texts->session) ? EXIT_FAILURE : EXIT_SUCCESS;
	err = load(&own, path, parts) ?: write(texts, &own);
	grtrace_session_free(&own);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int put_report(void *data)
{
	struct grtrace_result_texts *texts = data;
	const char *path = texts->has_ctf || texts->session ? "." : GRTRACE_RESULT_TRACE;

	return analyse(texts, path, grtrace_report_parts(&(struct grtrace_report_options){ 0 }),
		       write_report);
}

static int put_queues(void *texts)
{
	return analyse(texts, ".", GRTRACE_LOAD_FOR_QUEUES, write_queues);
}

static int put_timeline(void *data)
{
	struct grtrace_result_texts *texts = data;

	texts->only_totals = !timeline_fits(texts->folder);
	return analyse(texts, ".", GRTRACE_LOAD_FOR_TIMELINE, write_timeline);
}

static int write_page(const struct grtrace_result_texts *texts, struct grtrace_session *session)
{
	return grtrace_page_write(stdout, session, true);
}

static unsigned int page_parts(const struct grtrace_result_folder *folder)
{
	return grtrace_page_parts(grtrace_result_bytes(folder, GRTRACE_RESULT_TRACE) +
				  grtrace_result_bytes(folder, GRTRACE_RESULT_CTF));
}

static int put_page(void *data)
{
	struct grtrace_result_texts *texts = data;

	/* For timeline.txt the log's calls are also spans, and the page would draw them twice. */
	if (texts->session && texts->session->loaded & GRTRACE_LOAD_LOG_CALLS &&
	    grtrace_inputs_count(&texts->session->inputs, GRTRACE_CONTENT_LOG))
		texts->session = NULL;
	return analyse(texts, ".", page_parts(texts->folder), write_page);
}

/* Reads from the descriptor, because the name may by now lead to another file. */
static void show(int fd)
{
	char chunk[CHUNK_BYTES];
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, chunk, sizeof(chunk), at)) > 0; at += size)
		grtrace_write_all(STDOUT_FILENO, chunk, size);
}

/* Writes what @put prints to a new file, and keeps it only if it is complete. */
static int save(struct grtrace_result_texts *texts, const char *name, int (*put)(void *data),
		const char *heading)
{
	int fd = grtrace_result_create(texts->folder, name), status;

	if (fd < 0)
		return fd;
	status = grtrace_subprocess_run(
		&(struct grtrace_subprocess){ .fn = put, .data = texts, .out_fd = fd });
	if (!status && heading && !grtrace_write_all(STDOUT_FILENO, heading, strlen(heading)))
		show(fd);
	close(fd);
	if (!status)
		return 0;
	grtrace_result_unlink(texts->folder, name, 0);
	if (status > 128)
		return grtrace_fail(EIO, "could not write %s: %s; the trace is kept",
				    grtrace_result_path(texts->folder, name).text,
				    strsignal(status - 128));
	return grtrace_fail(
		EIO, "could not write %s; if the disk is full, free some space: the trace is kept",
		grtrace_result_path(texts->folder, name).text);
}

static int save_all(struct grtrace_result_texts *texts)
{
	const struct {
		const char *name;
		int (*put)(void *data);
		bool wanted;
		/* Unless this is NULL, it is printed, and then the file. */
		const char *heading;
	} files[] = {
		{ "report.txt", put_report, texts->with_report, "" },
		{ EVENTS_FILE, put_events, texts->has_trace, NULL },
		{ "queues.txt", put_queues, texts->with_queues, "\n" },
		{ "timeline.txt", put_timeline, texts->with_timeline, NULL },
		{ "report.html", put_page, texts->with_report, NULL },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (files[i].wanted)
			err = save(texts, files[i].name, files[i].put, files[i].heading) ?: err;
	}
	return err;
}

/* Each file's process inherits the loaded session, so no writer can change another's output. */
static int load_and_save_all(void *data)
{
	struct grtrace_result_texts *texts = data;
	struct grtrace_session session;
	int status = EXIT_NOT_LOADED, before_fd = open(".", O_PATH | O_CLOEXEC), err;
	sigset_t stops;

	if (before_fd < 0 || grtrace_result_folder_enter(texts->folder))
		return status;
	err = load(&session, ".",
		   page_parts(texts->folder) |
			   (texts->with_timeline ? GRTRACE_LOAD_FOR_TIMELINE : 0) |
			   (texts->with_queues ? GRTRACE_LOAD_FOR_QUEUES : 0));
	grtrace_result_folder_restore_rights();
	if (!err && !fchdir(before_fd)) {
		/* This process must outlive Ctrl-C, to remove the file that was interrupted. */
		grtrace_signals_that_stop(&stops);
		grtrace_signals_block(&stops, NULL);
		texts->session = &session;
		status = save_all(texts) ? EXIT_FAILURE : EXIT_SUCCESS;
		texts->session = NULL;
	}
	grtrace_session_free(&session);
	return status;
}

int grtrace_result_texts_write(struct grtrace_result_texts *texts)
{
	struct grtrace_subprocess shared = { .fn = load_and_save_all, .data = texts };
	int err = save(texts, "machine.txt", put_machine, NULL);
	int status = texts->with_report ? grtrace_subprocess_run(&shared) : EXIT_NOT_LOADED;

	/* If a damaged log stops the shared load, the files that do not need it are still made. */
	if (status >= EXIT_NOT_LOADED)
		return save_all(texts) ?: err;
	return status ? -EIO : err;
}
