// SPDX-License-Identifier: GPL-2.0
#include "cli/input/profiles.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/read/bytes.h"
#include "analysis/read/ctf.h"
#include "analysis/read/rocprof/rocprof.h"
#include "common/array.h"
#include "common/progress.h"
#include "common/units.h"

/* Two readings of the distance between the clocks differ by less, unless the machine slept. */
#define SAME_OFFSET_NS GRTRACE_NS_PER_MS

struct reading {
	struct grtrace_profile_inputs *profiles;
	struct grtrace_inputs *inputs;
	/* What is added to the times of the file at hand, besides --clock-offset. */
	int64_t offset_ns;
	int64_t before_zero;
	/* A file counts once, however it is reached. */
	struct file_id {
		dev_t dev;
		ino_t ino;
	} * seen;
	size_t nr_seen;
	bool in_folder;
	bool found;
};

static int on_span(void *data, const struct grtrace_rocm_span *span)
{
	struct reading *reading = data;
	struct grtrace_inputs *inputs = reading->inputs;
	int source = span->from_tracer ? GRTRACE_SOURCE_ROCM : GRTRACE_SOURCE_ROCPROF;
	struct grtrace_times *times = span->from_tracer ? &inputs->ctf_times :
							  &inputs->rocprof_times;
	struct grtrace_rocm_span moved = *span;

	for (int i = 0; i < GRTRACE_NR_SPAN_TIMES; i++) {
		if (span->field[i] >= 0)
			moved.field[i] = MAX(span->field[i] + reading->offset_ns +
						     inputs->offsets_ns[source],
					     GRTRACE_UNKNOWN);
	}
	if (span->field[GRTRACE_SPAN_BEGIN] >= 0 && moved.field[GRTRACE_SPAN_BEGIN] < 0) {
		reading->before_zero++;
		return 0;
	}
	for (int i = GRTRACE_SPAN_BEGIN; i <= GRTRACE_SPAN_END && moved.field[i] >= 0; i++) {
		times->first_ns = MIN(times->first_ns, moved.field[i]);
		times->last_ns = MAX(times->last_ns, moved.field[i]);
	}
	return grtrace_profile_add(&reading->profiles->profile, &moved);
}

/* Returns 1 if it has been read, else 0 or -ENOMEM. */
static int note_seen(struct reading *reading, const char *path)
{
	struct file_id *id;
	struct stat st;

	if (stat(path, &st))
		return 0;
	for (id = reading->seen; id < reading->seen + reading->nr_seen; id++) {
		if (id->dev == st.st_dev && id->ino == st.st_ino)
			return 1;
	}
	id = grtrace_array_add(reading->seen, reading->nr_seen);
	if (!id)
		return grtrace_fail_memory();
	*id = (struct file_id){ st.st_dev, st.st_ino };
	return 0;
}

static void warn_of_file(struct grtrace_inputs *inputs, const char *path,
			 const struct grtrace_rocprof_info *info)
{
	if (info->unreadable)
		grtrace_inputs_warn(inputs, "%s is left out: it %s", path, info->why);
	if (info->damaged)
		grtrace_inputs_warn(inputs,
				    "%" PRId64 " damaged records of %s are left out; line %" PRId64
				    " %s",
				    info->damaged, path, info->first_damaged, info->why);
	if (info->bad_values)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" counters of %s are no numbers like 1234.5, and are left out; %s",
			info->bad_values, path, info->first_bad_value);
	if (info->rounded_ns)
		grtrace_inputs_warn(
			inputs,
			"the times of %s seem rounded to %" PRId64
			" ns, as by a spreadsheet, which keeps 15 digits; give the file as rocprof wrote it",
			path, info->rounded_ns);
	if (info->maybe_cut)
		grtrace_inputs_warn(
			inputs,
			"the last line of %s has no end, so its last value may be cut short", path);
	if (info->lacks && !info->known)
		grtrace_inputs_warn(inputs, "%s has no calls, kernels or copies, and is left out",
				    path);
}

static int read_rocprof_file(void *data, const char *path)
{
	struct reading *reading = data;
	int err = note_seen(reading, path);
	char *real = err ? NULL : realpath(path, NULL);
	struct grtrace_rocprof_info info;
	int64_t named_pid;
	size_t stem_len;

	reading->found |= err > 0;
	if (err)
		return MIN(err, 0);
	stem_len = grtrace_rocprof_stem(real ? real : path, &named_pid);
	err = grtrace_profile_begin_file(&reading->profiles->profile, real ? real : path, stem_len,
					 named_pid);
	free(real);
	if (err)
		return err;
	grtrace_progress_begin();
	err = grtrace_read_rocprof(path, reading->in_folder, &info, on_span, reading);
	grtrace_progress_end();
	if (!err)
		warn_of_file(reading->inputs, grtrace_input_name(path), &info);
	if (!err && info.empty && !reading->in_folder)
		grtrace_inputs_warn(reading->inputs, "%s is empty", grtrace_input_name(path));
	reading->found |= info.known;
	return err;
}

static int read_rocprof(struct reading *reading, const char *path)
{
	struct stat st;
	int err;

	reading->in_folder = !stat(path, &st) && S_ISDIR(st.st_mode);
	reading->found = false;
	if (!reading->in_folder)
		return read_rocprof_file(reading, path);
	err = grtrace_rocprof_find(path, read_rocprof_file, reading);
	if (err || reading->found)
		return err;
	return grtrace_fail(
		ENOENT,
		"%s has no *.csv or *.txt with calls, kernels, copies or counters; run rocprofv3 with --kernel-trace --output-format csv",
		path);
}

/* Returns whether it is at odds with the one that is known. */
static bool take_boot_offset(struct grtrace_profile_inputs *profiles, int64_t offset_ns)
{
	if (profiles->has_boot_offset)
		return llabs(offset_ns - profiles->boot_offset_ns) > SAME_OFFSET_NS;
	profiles->has_boot_offset = true;
	profiles->boot_offset_ns = offset_ns;
	return false;
}

static void warn_of_ctf(struct grtrace_inputs *inputs, const char *path,
			const struct grtrace_ctf_info *info)
{
	if (info->discarded)
		grtrace_inputs_warn(inputs,
				    "%s lacks %" PRId64
				    " events that the tracer had to drop, as on a full disk",
				    path, info->discarded);
	if (info->cut)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" streams of %s are cut short or damaged, and are read up to there; the first is %s",
			info->cut, path, info->first_cut);
	if (info->unended)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" calls and operations of %s have no end: the program died in them, or events are missing",
			info->unended, path);
	if (info->unbegun)
		grtrace_inputs_warn(inputs,
				    "%" PRId64 " ends in %s have no beginning, and are left out",
				    info->unbegun, path);
	if (info->others)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" events of %s are not of the run-time tracer's kinds, and are left out; give the inputs that it was exported from",
			info->others, path);
}

static int read_ctf(struct reading *reading, const struct grtrace_input *folder, bool *at_odds)
{
	struct grtrace_inputs *inputs = reading->inputs;
	struct grtrace_ctf_info info;
	int err;

	if (!grtrace_ctf_is_readable() && folder->beside_trace) {
		grtrace_inputs_warn(inputs, "%s is left out: " GRTRACE_NO_CTF_READER, folder->path);
		return 0;
	}
	err = grtrace_profile_begin_file(&reading->profiles->profile, folder->path,
					 strlen(folder->path), GRTRACE_UNKNOWN);
	if (err)
		return err;
	grtrace_progress_begin();
	err = grtrace_read_ctf(folder->path, &info, on_span, reading);
	grtrace_progress_end();
	if (err)
		return err;
	warn_of_ctf(inputs, folder->path, &info);
	if (info.boot_offset_ns != INT64_MIN)
		*at_odds |= take_boot_offset(reading->profiles, info.boot_offset_ns);
	return 0;
}

static void find_boot_offset(struct grtrace_profile_inputs *profiles, struct grtrace_inputs *inputs,
			     bool at_odds)
{
	for (size_t i = 0; i < inputs->nr_traces; i++) {
		const struct grtrace_source *source = &inputs->traces[i].source;

		if (source->has_boot_offset)
			at_odds |= take_boot_offset(profiles, source->boot_offset_ns);
	}
	if (!inputs->nr_rocprof_paths || inputs->moves_rocprof)
		return;
	profiles->clock_unknown = at_odds || !profiles->has_boot_offset;
	if (at_odds)
		grtrace_inputs_warn(
			inputs,
			"the machine was suspended or booted between the traces, so rocprof's times are placed rightly only for the first, and no kernel's evicted time is given; look at them one by one");
	if (!profiles->has_boot_offset &&
	    inputs->nr_traces + inputs->nr_logs + inputs->nr_cpu_files + inputs->nr_ctf_folders)
		grtrace_inputs_warn(inputs, GRTRACE_NO_BOOT_OFFSET);
}

int grtrace_profile_inputs_read(struct grtrace_profile_inputs *profiles,
				struct grtrace_inputs *inputs)
{
	struct reading reading = { .profiles = profiles, .inputs = inputs };
	bool at_odds = false;
	int err = 0;

	for (size_t i = 0; !err && i < inputs->nr_ctf_folders; i++)
		err = read_ctf(&reading, &inputs->ctf_folders[i], &at_odds);
	find_boot_offset(profiles, inputs, at_odds);
	reading.offset_ns = -profiles->boot_offset_ns;
	for (size_t i = 0; !err && i < inputs->nr_rocprof_paths; i++)
		err = read_rocprof(&reading, inputs->rocprof_paths[i].path);
	if (reading.before_zero)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" records of the profiles fall before the clock's zero, and are left out: they are of another boot, or --clock-offset is too large",
			reading.before_zero);
	free(reading.seen);
	return err;
}

static void warn_of_spans(struct grtrace_inputs *inputs, const struct grtrace_profile *profile)
{
	if (profile->ownerless && (inputs->nr_traces || inputs->pid != GRTRACE_UNKNOWN))
		grtrace_inputs_warn(
			inputs,
			"nothing names the process of %" PRId64
			" kernels and copies, so --pid and evictions pass them by; add --hip-trace to rocprofv3, and give all files of the run",
			profile->ownerless);
	if (profile->within_evictions)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" kernels begin and end within one eviction, so none of their time is counted as evicted; unless they are at its very edge, the clocks differ",
			profile->within_evictions);
	if (profile->dropped_counters)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" values are left out, as their dispatch has that counter already; keep each run's files in a folder of their own",
			profile->dropped_counters);
	if (profile->unpaired)
		grtrace_inputs_warn(
			inputs,
			"the counters of %" PRId64
			" dispatches are left out, as the kernel trace has more or fewer of their launch's kernels; give each file of the run whole, and once",
			profile->unpaired);
}

int grtrace_profile_inputs_finish(struct grtrace_profile_inputs *profiles,
				  struct grtrace_inputs *inputs,
				  const struct grtrace_timeline *timeline,
				  const struct grtrace_queues *queues, int64_t kfd_offset_ns)
{
	int err = grtrace_evicted_learn(&profiles->evicted, queues, kfd_offset_ns);

	for (size_t i = 0; !err && !profiles->clock_unknown && i < inputs->nr_traces; i++)
		err = grtrace_evicted_cover(&profiles->evicted, inputs->traces[i].times.first_ns,
					    inputs->traces[i].times.last_ns);
	err = err ? err : grtrace_profile_finish(&profiles->profile, timeline, &profiles->evicted);
	if (!err)
		warn_of_spans(inputs, &profiles->profile);
	return err;
}

void grtrace_profile_inputs_warn_timeless(const struct grtrace_profile_inputs *profiles,
					  struct grtrace_inputs *inputs)
{
	if (profiles->profile.timeless)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" kernels have no times, and are left out, though 'grtrace queues' has their counters; add --kernel-trace to rocprofv3, or --timestamp on to rocprof",
			profiles->profile.timeless);
}

void grtrace_profile_inputs_free(struct grtrace_profile_inputs *profiles)
{
	grtrace_profile_free(&profiles->profile);
	grtrace_evicted_free(&profiles->evicted);
}
