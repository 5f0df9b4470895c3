// SPDX-License-Identifier: GPL-2.0
#include "capture/result/result.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/result/ioctls.h"
#include "capture/result/texts.h"
#include "common/log.h"
#include "common/names.h"
#include "common/text.h"

/* The trace of about a million kernels, whose report takes some ten seconds. */
#define LONGEST_REPORTED_MB 256
/* About 30 MB of text. A busy server makes that many in a fraction of a second. */
#define MOST_SCHED_LINES 200000

struct result {
	struct grtrace_result_request *request;
	struct grtrace_result_folder folder;
	struct grtrace_result_path trace_path;
	struct grtrace_result_path logs_path;
	struct grtrace_ctf_run ctf;
	/* The run-time tracer has left a trace; and under --kernels, that has some. */
	bool has_ctf;
	bool has_kernels;
};

/* Otherwise a result file could become standard output, and the report be copied into itself. */
static void reserve_standard_fds(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static int open_folder(struct result *result)
{
	struct grtrace_recording *rec = &result->request->recording;
	struct grtrace_recipient recipient = grtrace_recipient_of(rec->user);
	int err = grtrace_result_folder_open(&result->folder, rec->output, recipient);

	if (err)
		return err;
	/* The user of --user gets the folder only at the end, unless the tracer must write to it. */
	if (result->request->tracer.enabled || recipient.uid == grtrace_recipient_of(NULL).uid)
		grtrace_result_folder_give(&result->folder);
	result->trace_path = grtrace_result_path(&result->folder, GRTRACE_RESULT_TRACE);
	result->logs_path = grtrace_result_path(&result->folder, GRTRACE_RESULT_LOGS);
	rec->output = result->trace_path.text;
	rec->log.folder = result->logs_path.text;
	return 0;
}

/* This function and the next ones return an exit status. */
static int record(struct grtrace_result_request *request)
{
	struct grtrace_recording *rec = &request->recording;
	int status;

	if (request->kernel == GRTRACE_KERNEL_UNUSED)
		return grtrace_recording_run_untraced(rec);
	status = grtrace_recording_check(rec) ? EXIT_FAILURE : grtrace_recording_trace(rec);
	/* Root in a container, for example, has no tracefs. */
	if (request->kernel == GRTRACE_KERNEL_REQUIRED || rec->ran || status != EXIT_FAILURE)
		return status;
	grtrace_info("going on without Linux's events");
	return grtrace_recording_run_untraced(rec);
}

static int add_kernels(void *data)
{
	struct result *result = data;

	return result->request->run_grtrace(
		(char *[]){ "export", "--format", "ctf", "--add-kernels", "--rocprof",
			    result->ctf.profile_path, "-o", result->ctf.trace_path.text, NULL });
}

static int record_with_tracer(struct result *result)
{
	struct grtrace_recording *rec = &result->request->recording;
	/* The command's user wrote the profile and the trace, so root does not read them here. */
	struct grtrace_subprocess step = { .fn = add_kernels, .data = result, .user = rec->user };
	char **command = rec->command;
	int status = EXIT_FAILURE;

	if (!result->request->tracer.enabled)
		return record(result->request);
	if (!grtrace_ctf_run_prepare(&result->ctf, command)) {
		rec->command = result->ctf.command;
		rec->launcher_words = result->ctf.launcher_words;
		status = record(result->request);
		rec->command = command;
	}
	result->has_ctf = grtrace_ctf_run_finish(&result->ctf);
	result->has_kernels = result->has_ctf && result->request->tracer.kernels &&
			      grtrace_ctf_run_check_kernels(&result->ctf);
	if (!result->has_ctf || !result->request->tracer.nr_counters ||
	    !grtrace_subprocess_run(&step))
		return status;
	grtrace_fail(
		EIO,
		"the trace has no counters; what rocprofv3 wrote is in %s/" GRTRACE_RESULT_ROCPROF,
		grtrace_result_folder_name(&result->folder));
	return status ? status : EXIT_FAILURE;
}

static int record_with_ioctls(struct result *result)
{
	struct grtrace_annotator annotator;
	int status;

	if (!result->request->ioctls)
		return record_with_tracer(result);
	if (grtrace_annotator_start(&annotator, &result->folder)) {
		grtrace_fail(EIO,
			     "cannot trace ioctls; fix the error above, or leave out --ioctls");
		return EXIT_FAILURE;
	}
	status = record_with_tracer(result);
	return grtrace_annotator_stop(&annotator, &result->folder) && !status ? EXIT_FAILURE :
										status;
}

static bool has_too_many_kernels(const struct result *result)
{
	int64_t size_mb = grtrace_result_bytes(&result->folder, GRTRACE_RESULT_CTF) >> 20;

	if (!result->has_kernels || size_mb <= LONGEST_REPORTED_MB)
		return false;
	grtrace_info("the trace of GPU kernels takes %" PRId64
		     " MiB, so its report is not made now",
		     size_mb);
	return true;
}

/* Whether the scheduler's events are there only by default, and so need not be in every text. */
static bool has_unasked_sched(const struct grtrace_config *config)
{
	for (size_t i = 0; i < config->nr_events; i++) {
		if (grtrace_starts(config->events[i].pattern, "sched"))
			return false;
	}
	return config->sched == GRTRACE_SCHED_ON;
}

static bool has_too_many_sched_lines(const struct grtrace_recording *rec)
{
	if (!has_unasked_sched(&rec->config) || rec->file.sched_events <= MOST_SCHED_LINES)
		return false;
	grtrace_info("ftrace.txt leaves out the %" PRId64
		     " scheduler events; 'trace-cmd report' prints them from trace.dat",
		     rec->file.sched_events);
	return true;
}

static int write_texts(const struct result *result)
{
	const struct grtrace_result_request *request = result->request;
	const struct grtrace_recording *rec = &request->recording;
	bool analyse = !has_too_many_kernels(result);
	bool with_queues = rec->config.rocm || rec->file.has_queues;
	/* A timeline has several lines for each kernel, so queues alone are no reason for one. */
	bool with_timeline = request->ioctls ||
			     (result->has_kernels ? rec->config.rocm : with_queues);

	return grtrace_result_texts_write(&(struct grtrace_result_texts){
		.folder = &result->folder,
		.command = rec->command,
		.options = request->options,
		.has_trace = rec->file.written,
		.has_ctf = result->has_ctf,
		.with_report = analyse,
		.with_queues = analyse && with_queues,
		.with_timeline = analyse && with_timeline,
		.timeline_without_sched = has_unasked_sched(&rec->config),
		.events_without_sched = has_too_many_sched_lines(rec),
		.run_grtrace = request->run_grtrace,
	});
}

static void say_what_is_next(const struct grtrace_result_folder *folder)
{
	char word[GRTRACE_ESCAPED(sizeof(folder->path))];
	const char *name = grtrace_result_folder_name(folder);

	grtrace_text_quote(word, sizeof(word), *name == '-' ? folder->path : name);
	grtrace_info("for each kernel's share:  grtrace report --by name -i %s", word);
	grtrace_info("for what delayed them:    grtrace explain -i %s", word);
	grtrace_info("for a picture:            grtrace view %s", word);
}

int grtrace_result_make(struct grtrace_result_request *request)
{
	struct grtrace_recording *rec = &request->recording;
	struct result result = {
		.request = request,
		.ctf = { .options = &request->tracer, .folder = &result.folder, .user = rec->user },
	};
	int status;

	reserve_standard_fds();
	if ((request->tracer.enabled && grtrace_ctf_run_find_tools(&result.ctf)) ||
	    grtrace_recording_prepare(rec) || open_folder(&result))
		return EXIT_FAILURE;
	status = record_with_ioctls(&result);
	if ((rec->file.written || result.has_kernels) && write_texts(&result) && !status)
		status = EXIT_FAILURE;
	if (grtrace_result_folder_has_only(&result.folder, NULL)) {
		grtrace_result_folder_remove(&result.folder);
	} else {
		grtrace_result_folder_give(&result.folder);
		grtrace_info("results are in %s", grtrace_result_folder_name(&result.folder));
	}
	if (result.has_kernels)
		say_what_is_next(&result.folder);
	return status;
}
