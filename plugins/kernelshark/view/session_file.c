// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/view/session_file.h"

#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <trace-cmd.h>

#include "common/contain.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"

/* More CPUs would push the GPU's rows out of the window, and more rows make every frame slow. */
#define MAX_CPUS 4
#define MAX_ROWS 48
/* The window has room for so many rows. Threads' and markers' rows take it from all but two CPUs. */
#define ROWS_IN_WINDOW 9
#define MIN_CPUS 2

/* libtracecmd holds an entire file in memory, however long it is. */
#define SURVEY_ROOM_MB (1 << 20)

/* In pixels. */
#define WINDOW_WIDTH 1280
#define WINDOW_HEIGHT 800
#define MIN_TABLE_HEIGHT 160

/* KernelShark's numbers for the kinds of row. */
enum { TASK_PLOT = 1, CPU_PLOT = 2 };

struct cpu {
	int buffer;
	int number;
	int64_t bytes;
};

/* Buffer 0 is the top one, and the rest are instances. */
struct survey {
	int nr_buffers;
	bool has_sched_switch;
	/* The CPUs to show, in order. */
	struct cpu cpus[MAX_CPUS + 1];
	size_t nr_cpus;
};

static int busiest_first(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	return a->bytes != b->bytes ? GRTRACE_COMPARE(b->bytes, a->bytes) :
				      GRTRACE_COMPARE(a->number, b->number);
}

static int by_place(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	return a->buffer != b->buffer ? a->buffer - b->buffer : a->number - b->number;
}

/* Opens the file as KernelShark will. If this fails or dies, KernelShark would crash. */
static void survey_in_child(void *data, int fd)
{
	const struct grtrace_session_file *session = data;
	struct survey survey = { 0 };
	struct tracecmd_input *top;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	top = tracecmd_open_head(session->trace, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top || tracecmd_init_data(top) < 0)
		return;
	survey.nr_buffers = 1 + tracecmd_buffer_instances(top);
	survey.has_sched_switch =
		tep_find_event_by_name(tracecmd_get_tep(top), "sched", "sched_switch");
	for (int buffer = 1; buffer < survey.nr_buffers; buffer++) {
		struct tracecmd_input *input = tracecmd_buffer_instance_handle(top, buffer - 1);

		if (!input)
			return;
		tracecmd_close(input);
		grtrace_contain_renew();
	}
	grtrace_contain_send(fd, &survey, sizeof(survey));
}

static size_t room_for_cpus(const struct grtrace_shark_rows *rows)
{
	for (size_t i = 0; i < rows->nr_rows; i++) {
		if (rows->rows[i].is_context)
			return MIN(MAX(ROWS_IN_WINDOW - (int64_t)rows->nr_rows, MIN_CPUS),
				   MAX_CPUS);
	}
	return MAX_CPUS;
}

static void choose_cpus(struct survey *survey, const struct grtrace_dat_index *index, size_t room)
{
	size_t all = 0;

	for (size_t i = 0; i < index->nr_streams; i++) {
		const struct grtrace_dat_stream *data = &index->streams[i];

		if (!data->size || data->buffer >= survey->nr_buffers)
			continue;
		survey->cpus[survey->nr_cpus] = (struct cpu){ data->buffer, data->cpu, data->size };
		qsort(survey->cpus, survey->nr_cpus + 1, sizeof(*survey->cpus), busiest_first);
		all++;
		survey->nr_cpus = MIN(all, room);
	}
	qsort(survey->cpus, survey->nr_cpus, sizeof(*survey->cpus), by_place);
	if (all > room)
		grtrace_info(
			"showing the %zu busiest of %zu CPU rows; the rest are under Plots > CPUs",
			room, all);
}

static int survey_file(struct survey *survey, const struct grtrace_session_file *session)
{
	struct grtrace_contained child;
	int err = grtrace_contain(&child, SURVEY_ROOM_MB, survey_in_child, (void *)session);
	bool answered;

	if (err)
		return grtrace_fail(-err, "cannot start a process to read %s: %s", session->name,
				    strerror(-err));
	answered = grtrace_contain_receive(child.fd, survey, sizeof(*survey));
	grtrace_contain_end(&child);
	if (answered)
		choose_cpus(survey, session->index, room_for_cpus(session->rows));
	if (answered && survey->nr_cpus)
		return 0;
	return grtrace_fail(
		EINVAL,
		"KernelShark cannot open %s, as libtracecmd refuses it; use 'grtrace export --format perfetto' and another viewer",
		session->name);
}

static bool is_in_sight(const struct grtrace_shark_row *row, const struct grtrace_interval *shown)
{
	for (int kind = 0; kind < GRTRACE_NR_LAYERS; kind++) {
		const struct grtrace_layer *layer = &row->layers[kind];
		size_t i = grtrace_layer_find(layer, 0, shown->from_ns);

		if (i < layer->nr_spans && layer->spans[i].from_ns <= shown->to_ns)
			return true;
	}
	return false;
}

static void put_pair(struct grtrace_json *json, const char *key, int64_t first, int64_t second)
{
	grtrace_json_array(json, key, GRTRACE_JSON_ONE_LINE);
	grtrace_json_int(json, NULL, first);
	grtrace_json_int(json, NULL, second);
	grtrace_json_close(json);
}

static void open_typed(struct grtrace_json *json, const char *key, const char *type)
{
	grtrace_json_object(json, key, GRTRACE_JSON_LINES);
	grtrace_json_text(json, "type", type);
}

/* A stream's own lists hold ids. Any stream's row can also be a "combo" of one. */
static void put_plot(struct grtrace_json *json, bool combo, int buffer, int type, size_t id)
{
	if (combo) {
		grtrace_json_array(json, NULL, GRTRACE_JSON_ONE_LINE);
		grtrace_json_array(json, NULL, GRTRACE_JSON_ONE_LINE);
		grtrace_json_int(json, NULL, buffer);
		grtrace_json_int(json, NULL, type);
	}
	grtrace_json_uint(json, NULL, id);
	if (combo) {
		grtrace_json_close(json);
		grtrace_json_close(json);
	}
}

/* The CPUs of @buffer, or as combos those of all other buffers. */
static void put_cpus(struct grtrace_json *json, const struct survey *survey, int buffer, bool combo)
{
	for (const struct cpu *cpu = survey->cpus; cpu < survey->cpus + survey->nr_cpus; cpu++) {
		if ((cpu->buffer != buffer) == combo)
			put_plot(json, combo, cpu->buffer, CPU_PLOT, cpu->number);
	}
}

/* If not all rows fit, those with nothing in the time that is shown are left out first. */
static void put_rows(struct grtrace_json *json, const struct grtrace_session_file *session,
		     bool combo, int buffer)
{
	const struct grtrace_shark_rows *rows = session->rows;
	size_t count = 0;

	for (size_t i = 0; i < rows->nr_rows && count < MAX_ROWS; i++) {
		if (rows->nr_rows > MAX_ROWS && !is_in_sight(&rows->rows[i], &session->shown))
			continue;
		put_plot(json, combo, buffer, TASK_PLOT, GRTRACE_FIRST_ROW_PID + i);
		count++;
	}
	if (count < rows->nr_rows)
		grtrace_info("showing %zu of %zu GPU rows; the rest are under Plots > Tasks", count,
			     rows->nr_rows);
}

/* Leaves the stream open for its lists of rows. It gets the last @nr_plugins of the plugins. */
static void open_stream(struct grtrace_json *json, int id, const char *path, size_t nr_plugins)
{
	static const char *const names[] = { "sched_events", "missed_events", "grtrace" };
	struct stat st = { 0 };

	/* KernelShark compares the times, and reports a file that has gone. */
	stat(path, &st);
	open_typed(json, NULL, "kshark.config.stream");
	grtrace_json_int(json, "stream id", id);
	open_typed(json, "data", "kshark.config.data");
	grtrace_json_text(json, "name", "top buffer");
	grtrace_json_text(json, "file", path);
	grtrace_json_int(json, "time", st.st_mtime);
	grtrace_json_close(json);
	open_typed(json, "filters", "kshark.config.filter");
	grtrace_json_int(json, "filter mask", 7);
	grtrace_json_close(json);
	open_typed(json, "plugins", "kshark.config.plugins");
	grtrace_json_array(json, "registered", GRTRACE_JSON_ONE_LINE);
	for (size_t i = ARRAY_SIZE(names) - nr_plugins; i < ARRAY_SIZE(names); i++) {
		grtrace_json_array(json, NULL, GRTRACE_JSON_ONE_LINE);
		grtrace_json_text(json, NULL, names[i]);
		grtrace_json_bool(json, NULL, true);
		grtrace_json_close(json);
	}
	grtrace_json_close(json);
	grtrace_json_close(json);
}

static void close_stream(struct grtrace_json *json, const struct grtrace_session_file *session,
			 const struct survey *survey, int id, bool has_rows)
{
	grtrace_json_array(json, "CPUPlots", GRTRACE_JSON_ONE_LINE);
	put_cpus(json, survey, id, false);
	grtrace_json_close(json);
	grtrace_json_array(json, "TaskPlots", GRTRACE_JSON_ONE_LINE);
	if (has_rows)
		put_rows(json, session, false, id);
	grtrace_json_close(json);
	grtrace_json_close(json);
}

/*
 * KernelShark 2.2 cannot open a session's instances. So a trace has one entry, for the top buffer,
 * and our plugin opens the rest. The entry's id only says which stream its lists are for; the rows
 * of other streams have to be combos, which come last and are not in the Plots menu.
 *
 * Our own lines of the table are a further stream. With no trace, that one has the rows.
 */
static void put_streams(struct grtrace_json *json, const struct grtrace_session_file *session,
			const struct survey *survey)
{
	int last = survey->nr_buffers - 1, listed = survey->cpus[0].buffer;
	bool alone = session->rows->alone;

	grtrace_json_array(json, "data streams", GRTRACE_JSON_LINES);
	if (!alone) {
		open_stream(json, listed, session->trace, survey->has_sched_switch ? 3 : 2);
		close_stream(json, session, survey, listed, listed == last);
	}
	if (session->rows->nr_lines) {
		open_stream(json, last + 1, session->rows_path, 0);
		close_stream(json, session, survey, last + 1, alone);
	}
	grtrace_json_close(json);
	grtrace_json_array(json, "ComboPlots", GRTRACE_JSON_ONE_LINE);
	put_cpus(json, survey, listed, true);
	if (!alone && listed != last)
		put_rows(json, session, true, last);
	grtrace_json_close(json);
}

static void put_session(FILE *out, const struct grtrace_session_file *session,
			const struct survey *survey)
{
	static const char *const markers[] = { "markA", "markB" };
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	open_typed(&json, NULL, "kshark.config.session");
	put_streams(&json, session, survey);
	/* KernelShark makes the graph no taller than its rows, and counts the bins anew. */
	put_pair(&json, "MainWindow", WINDOW_WIDTH, WINDOW_HEIGHT);
	put_pair(&json, "Splitter", WINDOW_HEIGHT - MIN_TABLE_HEIGHT, MIN_TABLE_HEIGHT);
	grtrace_json_int(&json, "ViewTop", session->lines_before);
	open_typed(&json, "Model", "kshark.config.model");
	grtrace_json_int(&json, "bins", 1000);
	put_pair(&json, "range", session->shown.from_ns, session->shown.to_ns);
	grtrace_json_close(&json);
	open_typed(&json, "Markers", "kshark.config.markers");
	grtrace_json_text(&json, "Active", "A");
	for (size_t i = 0; i < ARRAY_SIZE(markers); i++) {
		grtrace_json_object(&json, markers[i], GRTRACE_JSON_ONE_LINE);
		grtrace_json_bool(&json, "isSet", false);
		grtrace_json_close(&json);
	}
	grtrace_json_finish(&json);
}

int grtrace_session_file_write(const struct grtrace_session_file *session, const char *path)
{
	struct survey survey = { 0 };
	int err = session->rows->alone ? 0 : survey_file(&survey, session);
	FILE *out;

	if (err)
		return err;
	out = fopen(path, "wxe");
	if (out)
		put_session(out, session, &survey);
	if (out && !fclose(out))
		return 0;
	return grtrace_fail(errno, "cannot write %s: %s; set TMPDIR to a folder with room", path,
			    strerror(errno));
}
