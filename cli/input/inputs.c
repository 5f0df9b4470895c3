// SPDX-License-Identifier: GPL-2.0
#include "cli/input/inputs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/output/report/caveats.h"
#include "analysis/read/bytes.h"
#include "analysis/read/ctf.h"
#include "analysis/read/ioctls.h"
#include "analysis/read/old.h"
#include "analysis/read/schema.h"
#include "cli/cli.h"
#include "cli/input/live.h"
#include "cli/options/values.h"
#include "common/array.h"
#include "common/file.h"
#include "common/names.h"
#include "common/progress.h"

static const struct grtrace_times no_times = { INT64_MAX, INT64_MIN };

void grtrace_inputs_init(struct grtrace_inputs *inputs)
{
	*inputs = (struct grtrace_inputs){ .pid = GRTRACE_UNKNOWN,
					   .trace_times = no_times,
					   .log_times = no_times,
					   .cpu_times = no_times,
					   .rocprof_times = no_times,
					   .ctf_times = no_times };
}

static int add_path(struct grtrace_input **list, size_t *count, const char *path)
{
	struct grtrace_input *input = grtrace_array_add(*list, *count);

	if (input && path)
		input->path = strdup(path);
	return input && (input->path || !path) ? 0 : grtrace_fail_memory();
}

static bool is_folder(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

/* A file that is named twice, as by -i and --amd-log of one folder, counts once. */
static int add_once(struct grtrace_input **list, size_t *count, const char *path)
{
	struct stat st, other;

	for (size_t i = 0; i < *count && !stat(path, &st); i++) {
		if (!stat((*list)[i].path, &other) && grtrace_is_same_file(&st, &other))
			return 0;
	}
	return add_path(list, count, path);
}

static int add_log(struct grtrace_inputs *inputs, const char *path)
{
	return add_once(&inputs->logs, &inputs->nr_logs, path);
}

static int add_logs_in(struct grtrace_inputs *inputs, const char *folder, bool needed)
{
	struct grtrace_log_list list;
	int err = grtrace_log_list_find(&list, folder);

	if (!err && needed && !list.nr_paths)
		err = grtrace_fail(
			ENOENT,
			"%s has no file named amd_log*; name each log with its own --amd-log",
			folder);
	for (size_t i = 0; !err && i < list.nr_paths; i++)
		err = add_log(inputs, list.paths[i]);
	grtrace_log_list_free(&list);
	return err;
}

static int add_ioctls_in(struct grtrace_inputs *inputs, const char *folder, bool needed)
{
	char path[PATH_MAX];

	if (grtrace_folder_has(folder, GRTRACE_IOCTLS_FILE, path))
		return add_once(&inputs->cpu_files, &inputs->nr_cpu_files, path);
	return needed ? grtrace_fail(ENOENT,
				     "%s has no " GRTRACE_IOCTLS_FILE
				     "; name the file, or record with 'gpu-ftrace --ioctls'",
				     folder) :
			0;
}

/* A result folder has no trace.dat if it was made without root. It may also be a CTF trace itself. */
static int add_folder(struct grtrace_inputs *inputs, const char *folder)
{
	char trace[PATH_MAX], ctf[PATH_MAX];
	bool has_trace = grtrace_folder_has(folder, "trace.dat", trace), has_ctf;
	int err = 0;

	snprintf(ctf, sizeof(ctf), "%s%s", folder,
		 grtrace_file_exists("%s/" GRTRACE_CTF_FOLDER, folder) ? "/" GRTRACE_CTF_FOLDER :
									 "");
	has_ctf = inputs->takes_ctf && (strcmp(ctf, folder) != 0 ||
					(!has_trace && grtrace_file_exists("%s/metadata", ctf)));
	if (has_ctf)
		err = add_once(&inputs->ctf_folders, &inputs->nr_ctf_folders, ctf);
	if (!err && has_ctf)
		inputs->ctf_folders[inputs->nr_ctf_folders - 1].beside_trace |= has_trace;
	if (!err && (has_trace || !has_ctf))
		err = add_once(&inputs->traces, &inputs->nr_traces, has_trace ? trace : folder);
	err = err ? err : add_ioctls_in(inputs, folder, false);
	return err ? err : add_logs_in(inputs, folder, false);
}

static bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
	char *end;

	*value = strtoll(text, &end, 10);
	return end != text && !*end && *value >= least && *value <= most;
}

static void take_offset(struct grtrace_inputs *inputs, const char *text)
{
	const char *equals = strchrnul(text, '=');
	char name[32];
	int source;

	snprintf(name, sizeof(name), "%.*s", (int)(equals - text), text);
	source = grtrace_value_of(grtrace_row_source_names, name);
	if (source < 0 || !*equals ||
	    !parse_integer(equals + 1, -GRTRACE_TIME_MAX, GRTRACE_TIME_MAX,
			   &inputs->offsets_ns[source]))
		grtrace_usage_error(
			"'%s' is not a clock offset; give gpu, kfd, nvidia, rocm, rocprof, cpu or ftrace, and whole nanoseconds, like rocm=-1500000",
			text);
	inputs->moves_rocprof |= source == GRTRACE_SOURCE_ROCPROF;
}

int grtrace_inputs_option(struct grtrace_inputs *inputs, int option, const char *value)
{
	if (strchr("iQAU", option) && !strcmp(value, "-")) {
		if (inputs->takes_stdin)
			grtrace_usage_error("only one of the inputs can be standard input");
		inputs->takes_stdin = true;
	}
	switch (option) {
	case 'i':
		return is_folder(value) ? add_folder(inputs, value) :
					  add_once(&inputs->traces, &inputs->nr_traces, value);
	case 'Q':
		return add_once(&inputs->rocprof_paths, &inputs->nr_rocprof_paths, value);
	case 'A':
		return is_folder(value) ? add_logs_in(inputs, value, true) : add_log(inputs, value);
	case 'U':
		return is_folder(value) ?
			       add_ioctls_in(inputs, value, true) :
			       add_once(&inputs->cpu_files, &inputs->nr_cpu_files, value);
	case 'P':
		if (!parse_integer(value, 0, INT32_MAX, &inputs->pid))
			grtrace_usage_error("'%s' is not a pid; give one number", value);
		return 0;
	case 'O':
		take_offset(inputs, value);
		return 0;
	default:
		inputs->format = grtrace_parse_format(value);
		return 0;
	}
}

static int keep_pipes(const struct grtrace_input *list, size_t count)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = list[i].path ? grtrace_bytes_keep(list[i].path) : 0;
	return err;
}

int grtrace_inputs_need_trace(struct grtrace_inputs *inputs)
{
	return inputs->nr_traces ? 0 : add_path(&inputs->traces, &inputs->nr_traces, NULL);
}

int grtrace_inputs_open(struct grtrace_inputs *inputs, bool traces_twice, bool logs_twice)
{
	size_t others = inputs->nr_logs + inputs->nr_cpu_files + inputs->nr_rocprof_paths +
			inputs->nr_ctf_folders;
	int err = others ? 0 : grtrace_inputs_need_trace(inputs);

	if (!err && traces_twice)
		err = keep_pipes(inputs->traces, inputs->nr_traces);
	if (!err && logs_twice)
		err = keep_pipes(inputs->logs, inputs->nr_logs);
	if (!err && logs_twice)
		err = keep_pipes(inputs->cpu_files, inputs->nr_cpu_files);
	return err;
}

void grtrace_inputs_warn(struct grtrace_inputs *inputs, const char *fmt, ...)
{
	char **slot = grtrace_array_add(inputs->warnings, inputs->nr_warnings);
	va_list args;

	va_start(args, fmt);
	if (slot && vasprintf(slot, fmt, args) < 0)
		inputs->nr_warnings--;
	va_end(args);
}

void grtrace_inputs_forget_warnings(struct grtrace_inputs *inputs, size_t count)
{
	while (inputs->nr_warnings > count)
		free(inputs->warnings[--inputs->nr_warnings]);
}

static void widen(struct grtrace_times *times, int64_t time_ns)
{
	times->first_ns = MIN(times->first_ns, time_ns);
	times->last_ns = MAX(times->last_ns, time_ns);
}

int grtrace_inputs_reread(const struct grtrace_input *trace, grtrace_event_fn fn, void *data)
{
	int err;

	grtrace_progress_begin();
	err = trace->path ? grtrace_old_read(trace->path, fn, data) : grtrace_live_read(fn, data);
	grtrace_progress_end();
	return err;
}

struct study {
	struct grtrace_inputs *inputs;
	struct grtrace_input *trace;
	grtrace_event_fn fn;
	void *data;
	/* Of each source's records, by their stamps. */
	struct grtrace_times stamps[GRTRACE_NR_SOURCES];
};

static int on_event(void *data, const struct grtrace_event *event)
{
	struct study *study = data;
	enum grtrace_row_source source = grtrace_row_source_of(event);

	grtrace_source_add(&study->trace->source, &study->inputs->quality, event);
	if (event->type <= GRTRACE_EVENT_KFD)
		widen(&study->trace->times,
		      event->field[GRTRACE_FIELD_TIME] + study->inputs->offsets_ns[source]);
	else if (event->name)
		widen(&study->stamps[source], event->stamp_ns);
	return study->fn(study->data, event);
}

static int64_t moved(int64_t stamp_ns, int64_t offset_ns)
{
	return (int64_t)MIN((uint64_t)stamp_ns - (uint64_t)offset_ns, (uint64_t)GRTRACE_TIME_MAX);
}

int grtrace_inputs_study(struct grtrace_inputs *inputs, struct grtrace_input *trace,
			 grtrace_event_fn fn, void *data)
{
	struct study study = { .inputs = inputs, .trace = trace, .fn = fn, .data = data };
	const struct grtrace_source *source = &trace->source;
	struct grtrace_quality *quality = &inputs->quality;
	int err;

	for (int i = 0; i < GRTRACE_NR_SOURCES; i++)
		study.stamps[i] = no_times;
	trace->times = no_times;
	err = grtrace_inputs_reread(trace, on_event, &study);
	if (err)
		return err;
	trace->on_other_clock = grtrace_source_finish(source, quality) || quality->foreign_clock;
	if (quality->foreign_clock)
		grtrace_inputs_warn(
			inputs,
			"the trace's clock does not keep step with CLOCK_MONOTONIC, so only grtrace's own events are placed exactly; record with the mono clock");
	quality->foreign_clock = false;
	for (int i = 0; i < GRTRACE_NR_SOURCES; i++) {
		const struct grtrace_times *stamps = &study.stamps[i];

		if (stamps->first_ns > stamps->last_ns)
			continue;
		widen(&trace->times,
		      moved(stamps->first_ns, trace->on_other_clock ? source->first_offset_ns : 0) +
			      inputs->offsets_ns[i]);
		widen(&trace->times,
		      moved(stamps->last_ns, trace->on_other_clock ? source->last_offset_ns : 0) +
			      inputs->offsets_ns[i]);
	}
	inputs->trace_times.first_ns = MIN(inputs->trace_times.first_ns, trace->times.first_ns);
	inputs->trace_times.last_ns = MAX(inputs->trace_times.last_ns, trace->times.last_ns);
	if ((inputs->nr_logs || inputs->nr_cpu_files || inputs->nr_ctf_folders) &&
	    source->records && !source->mono && !source->has_offset)
		grtrace_inputs_warn(
			inputs,
			"the clocks may differ: the %s is CLOCK_MONOTONIC, and nothing in %s shows that its own is; record with '-C mono', or use --clock-offset",
			inputs->nr_logs	     ? "ROCm log's" :
			inputs->nr_cpu_files ? "ioctls'" :
					       "CTF trace's",
			trace->path ? grtrace_input_name(trace->path) : "the live buffer");
	return 0;
}

struct log_reading {
	struct grtrace_inputs *inputs;
	grtrace_log_fn fn;
	void *data;
};

static int on_log_record(void *data, const struct grtrace_log_record *record)
{
	const struct log_reading *reading = data;
	struct grtrace_log_record shifted = *record;

	if (record->time_ns != GRTRACE_UNKNOWN) {
		shifted.time_ns = MAX(MIN(record->time_ns, GRTRACE_TIME_MAX) +
					      reading->inputs->offsets_ns[GRTRACE_SOURCE_ROCM],
				      0);
		widen(&reading->inputs->log_times, shifted.time_ns);
	}
	return reading->fn(reading->data, &shifted);
}

int grtrace_inputs_read_log(struct grtrace_inputs *inputs, const struct grtrace_input *log,
			    grtrace_log_fn fn, void *data)
{
	struct log_reading reading = { inputs, fn, data };
	const char *name = grtrace_input_name(log->path);
	struct grtrace_log_info info;
	int err;

	grtrace_progress_begin();
	err = grtrace_read_amd_log(log->path, &info, on_log_record, &reading);
	grtrace_progress_end();
	if (!err && info.cut)
		grtrace_inputs_warn(inputs, "the last line of %s is cut short, and is left out",
				    name);
	if (!err && info.into_nuls)
		grtrace_inputs_warn(inputs,
				    "%" PRId64
				    " records of %s run into NUL bytes, and are left out",
				    info.into_nuls, name);
	if (!err && info.foreign_clock && inputs->nr_traces + inputs->nr_logs > 1)
		grtrace_inputs_warn(
			inputs,
			"the clocks differ: %s was written on Windows, not on CLOCK_MONOTONIC; use --clock-offset rocm=NS",
			name);
	return err;
}

static void warn_of_gap(struct grtrace_inputs *inputs, const char *what,
			enum grtrace_row_source source, const struct grtrace_times *log)
{
	const struct grtrace_times *trace = &inputs->trace_times;

	if (trace->first_ns > trace->last_ns || log->first_ns > log->last_ns ||
	    (log->first_ns <= trace->last_ns && trace->first_ns <= log->last_ns))
		return;
	grtrace_inputs_warn(
		inputs,
		"the %s (%.6f to %.6f) and the trace (%.6f to %.6f) do not overlap: they are of different runs, or their clocks differ; --clock-offset %s=%" PRId64
		" would start them together",
		what, (double)log->first_ns / GRTRACE_NS_PER_S,
		(double)log->last_ns / GRTRACE_NS_PER_S, (double)trace->first_ns / GRTRACE_NS_PER_S,
		(double)trace->last_ns / GRTRACE_NS_PER_S, grtrace_row_source_names[source],
		trace->first_ns - log->first_ns + inputs->offsets_ns[source]);
}

int64_t grtrace_inputs_first_other_ns(const struct grtrace_inputs *inputs)
{
	return MIN(MIN(inputs->log_times.first_ns, inputs->cpu_times.first_ns),
		   MIN(inputs->rocprof_times.first_ns, inputs->ctf_times.first_ns));
}

static void keep_caveat(void *inputs, const char *sentence)
{
	grtrace_inputs_warn(inputs, "%s", sentence);
}

const char *const *grtrace_inputs_warnings(struct grtrace_inputs *inputs)
{
	static const char *const none[] = { NULL };

	warn_of_gap(inputs, "ROCm log", GRTRACE_SOURCE_ROCM, &inputs->log_times);
	warn_of_gap(inputs, "ioctls", GRTRACE_SOURCE_CPU, &inputs->cpu_times);
	warn_of_gap(inputs, "profile", GRTRACE_SOURCE_ROCPROF, &inputs->rocprof_times);
	warn_of_gap(inputs, "CTF trace", GRTRACE_SOURCE_ROCM, &inputs->ctf_times);
	grtrace_report_caveats(&inputs->quality, keep_caveat, inputs);
	return grtrace_array_add(inputs->warnings, inputs->nr_warnings) ?
		       (const char *const *)inputs->warnings :
		       none;
}

static void free_list(struct grtrace_input *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(list[i].path);
	free(list);
}

void grtrace_inputs_free(struct grtrace_inputs *inputs)
{
	free_list(inputs->traces, inputs->nr_traces);
	free_list(inputs->logs, inputs->nr_logs);
	free_list(inputs->cpu_files, inputs->nr_cpu_files);
	free_list(inputs->rocprof_paths, inputs->nr_rocprof_paths);
	free_list(inputs->ctf_folders, inputs->nr_ctf_folders);
	for (size_t i = 0; i < inputs->nr_warnings; i++)
		free(inputs->warnings[i]);
	free(inputs->warnings);
}
