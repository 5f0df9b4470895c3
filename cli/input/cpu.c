// SPDX-License-Identifier: GPL-2.0
#include "cli/input/cpu.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/old.h"
#include "common/progress.h"

struct reading {
	struct grtrace_inputs *inputs;
	struct grtrace_ioctls ioctls;
	struct grtrace_ioctls_info info;
	grtrace_call_fn fn;
	void *data;
};

static int on_record(void *data, const struct grtrace_ioctl_record *record)
{
	struct reading *reading = data;
	struct grtrace_times *times = &reading->inputs->cpu_times;
	struct grtrace_ioctl_record shifted = *record;
	struct grtrace_ioctl call;
	int paired;

	shifted.time_ns += reading->inputs->offsets_ns[GRTRACE_SOURCE_CPU];
	paired = grtrace_ioctls_add(&reading->ioctls, &shifted, &call);
	if (paired < 0)
		return paired;
	/* A duration that fits its entry has all its digits. */
	if (record->maybe_cut && !paired) {
		reading->info.cut = true;
		return 0;
	}
	shifted.time_ns = MAX(shifted.time_ns, 0);
	times->first_ns = MIN(times->first_ns, shifted.time_ns);
	times->last_ns = MAX(times->last_ns, shifted.time_ns);
	return reading->fn ? reading->fn(reading->data, &shifted, paired ? &call : NULL) : 0;
}

static void warn_of_gaps(struct grtrace_inputs *inputs, const char *path,
			 const struct grtrace_ioctls_info *info)
{
	if (info->dropped)
		grtrace_inputs_warn(
			inputs,
			"%s lacks %" PRId64
			" lines that were dropped; give grtrace-bpf-annotate a larger --buffer, or a --pid",
			path, info->dropped);
	if (info->damaged)
		grtrace_inputs_warn(inputs,
				    "%" PRId64
				    " damaged lines of %s are left out; the first is line %" PRId64,
				    info->damaged, path, info->first_damaged);
	if (info->cut)
		grtrace_inputs_warn(inputs, "the last line of %s is cut short, and is left out",
				    path);
}

int grtrace_cpu_inputs_read(struct grtrace_inputs *inputs, grtrace_call_fn fn, void *data)
{
	int err = 0;

	for (size_t i = 0; !err && i < inputs->nr_cpu_files; i++) {
		struct reading reading = { .inputs = inputs, .fn = fn, .data = data };
		const char *path = inputs->cpu_files[i].path;

		grtrace_progress_begin();
		err = grtrace_read_ioctls(path, &reading.info, on_record, &reading);
		grtrace_progress_end();
		grtrace_ioctls_free(&reading.ioctls);
		if (!err)
			warn_of_gaps(inputs, grtrace_input_name(path), &reading.info);
	}
	return err;
}

struct search {
	const struct grtrace_job *job;
	struct grtrace_submission *submission;
};

static int on_call(void *data, const struct grtrace_ioctl_record *record,
		   const struct grtrace_ioctl *call)
{
	const struct search *search = data;

	if (call && grtrace_ioctl_submitted(call, search->job))
		*search->submission = (struct grtrace_submission){ search->job, *call };
	return 0;
}

static void warn_of_none(struct grtrace_inputs *inputs, const struct grtrace_job *job)
{
	if (job->tid > 0)
		grtrace_inputs_warn(
			inputs,
			"thread %d submitted the job, and no ioctl of that thread has both its entry and its exit around that time; the job came another way, or the ioctls are of another time or process",
			job->tid);
	else if (job->from_stock && grtrace_job_saw(job, GRTRACE_SUBMIT))
		grtrace_inputs_warn(
			inputs,
			"nothing shows that the trace's clock is CLOCK_MONOTONIC, or which thread submitted the job, so its ioctl is not known; record with 'gpu-ftrace --ioctls'");
	else
		grtrace_inputs_warn(
			inputs,
			"the trace does not tell which thread submitted the job, so its ioctl is not known; record with --level normal, and no filter");
}

int grtrace_cpu_inputs_find(struct grtrace_inputs *inputs, const struct grtrace_job *job,
			    struct grtrace_submission *submission)
{
	struct search search = { job, submission };
	int err = grtrace_cpu_inputs_read(inputs, on_call, &search);

	if (!err && inputs->nr_cpu_files && !submission->job)
		warn_of_none(inputs, job);
	return err;
}
