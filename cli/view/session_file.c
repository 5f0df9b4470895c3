// SPDX-License-Identifier: GPL-2.0
#include "cli/view/session_file.h"

#include <errno.h>
#include <event-parse.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <trace-cmd.h>

#include "common/contain.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"

/* More CPUs would push the GPU's rows out of the window, and more rows make every frame slow. */
#define MAX_CPUS 4
#define MAX_ROWS 48

/* libtracecmd holds a whole file in memory, however long it is. */
#define SURVEY_ROOM_MB (1 << 20)
#define RENEW_RECORDS 65536

/* In pixels. */
#define WINDOW_WIDTH 1280
#define WINDOW_HEIGHT 800
#define MIN_TABLE_HEIGHT 160

/* KernelShark's numbers for the kinds of row. */
enum { TASK_PLOT = 1, CPU_PLOT = 2 };

struct cpu {
	int buffer;
	int number;
	int64_t records;
};

/* Buffer 0 is the top one, and the rest are instances. */
struct survey {
	int nr_buffers;
	bool has_sched_switch;
	/* Those to show, in order. */
	struct cpu cpus[MAX_CPUS + 1];
	size_t nr_cpus;
	size_t all_cpus;
	/* How many lines of the table come before the stretch of time. */
	int64_t earlier;
};

static int fail_unopened(const char *name)
{
	return grtrace_fail(
		EINVAL,
		"KernelShark cannot open %s, as libtracecmd refuses it; use 'grtrace export --format perfetto' and another viewer",
		name);
}

static int busiest_first(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	return a->records != b->records ? GRTRACE_COMPARE(b->records, a->records) :
					  GRTRACE_COMPARE(a->number, b->number);
}

static int by_place(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	return a->buffer != b->buffer ? a->buffer - b->buffer : a->number - b->number;
}

static void count_records(struct survey *survey, struct tracecmd_input *input, int buffer,
			  int64_t from_ns)
{
	for (int number = 0; number < tep_get_cpus(tracecmd_get_tep(input)); number++) {
		struct tep_record *record = tracecmd_read_cpu_first(input, number);
		struct cpu *cpu = &survey->cpus[survey->nr_cpus];

		if (!record)
			continue;
		*cpu = (struct cpu){ buffer, number, 0 };
		for (; record; record = tracecmd_read_data(input, number)) {
			if (record->ts < (uint64_t)from_ns)
				survey->earlier += 1 + !!record->missed_events;
			tracecmd_free_record(record);
			if (!(cpu->records++ % RENEW_RECORDS))
				grtrace_contain_renew();
		}
		qsort(survey->cpus, survey->nr_cpus + 1, sizeof(*cpu), busiest_first);
		survey->all_cpus++;
		survey->nr_cpus = MIN(survey->all_cpus, MAX_CPUS);
	}
}

/* It opens the file as KernelShark will, which crashes where this fails or dies. */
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
	count_records(&survey, top, 0, session->shown.from_ns);
	for (int buffer = 1; buffer < survey.nr_buffers; buffer++) {
		struct tracecmd_input *input = tracecmd_buffer_instance_handle(top, buffer - 1);

		if (!input)
			return;
		count_records(&survey, input, buffer, session->shown.from_ns);
		tracecmd_close(input);
	}
	qsort(survey.cpus, survey.nr_cpus, sizeof(*survey.cpus), by_place);
	grtrace_contain_send(fd, &survey, sizeof(survey));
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
	if (!answered || !survey->nr_cpus || survey->nr_cpus > MAX_CPUS)
		return fail_unopened(session->name);
	if (survey->all_cpus > MAX_CPUS)
		grtrace_info(
			"showing the %d busiest of %zu CPU rows; the rest are under Plots > CPUs",
			MAX_CPUS, survey->all_cpus);
	return 0;
}

/* KernelShark takes the bytes as they are, so one that is not UTF-8 has to stay. */
static void put_string(FILE *out, const char *text)
{
	putc('"', out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < ' ' || *at == '"' || *at == '\\')
			fprintf(out, "\\u%04x", *at);
		else
			putc(*at, out);
	}
	putc('"', out);
}

static bool is_in_sight(const struct grtrace_shark_row *row, const struct grtrace_interval *shown)
{
	for (int kind = 0; kind < GRTRACE_NR_LANES; kind++) {
		const struct grtrace_lane *lane = &row->lanes[kind];
		size_t i = grtrace_lane_find(lane, 0, shown->from_ns);

		if (i < lane->nr_spans && lane->spans[i].from_ns <= shown->to_ns)
			return true;
	}
	return false;
}

/* A stream's own lists hold ids. Any stream's row can also be a "combo" of one. */
static void put_plot(FILE *out, size_t index, bool combo, int buffer, int type, size_t id)
{
	fputs(index ? ", " : "", out);
	if (combo)
		fprintf(out, "[[%d, %d, %zu]]", buffer, type, id);
	else
		fprintf(out, "%zu", id);
}

/* Those of @buffer, or as combos those of all others. Returns how many. */
static size_t put_cpus(FILE *out, const struct survey *survey, int buffer, bool combo)
{
	size_t count = 0;

	for (size_t i = 0; i < survey->nr_cpus; i++) {
		const struct cpu *cpu = &survey->cpus[i];

		if ((cpu->buffer != buffer) == combo)
			put_plot(out, count++, combo, cpu->buffer, CPU_PLOT, cpu->number);
	}
	return count;
}

/* If not all fit, those with nothing in the stretch of time go first. */
static void put_rows(FILE *out, const struct grtrace_session_file *session, size_t index,
		     bool combo, int buffer)
{
	const struct grtrace_shark_rows *rows = session->rows;
	size_t count = 0;

	for (size_t i = 0; i < rows->nr_rows && count < MAX_ROWS; i++) {
		if (rows->nr_rows <= MAX_ROWS || is_in_sight(&rows->rows[i], &session->shown))
			put_plot(out, index + count++, combo, buffer, TASK_PLOT,
				 GRTRACE_FIRST_ROW_PID + i);
	}
	if (count < rows->nr_rows)
		grtrace_info("showing %zu of %zu GPU rows; the rest are under Plots > Tasks", count,
			     rows->nr_rows);
}

/*
 * KernelShark 2.2 cannot open a session's instances. So there is one entry, for the top buffer, and
 * our plugin opens the rest. The entry's id only says which stream its lists are for; the rows of
 * other streams have to be combos, which come last and are not in the Plots menu.
 */
static void put_streams(FILE *out, const struct grtrace_session_file *session,
			const struct survey *survey, time_t modified)
{
	int last = survey->nr_buffers - 1, listed = survey->nr_cpus ? survey->cpus[0].buffer : last;
	size_t combos;

	fprintf(out,
		"\"data streams\": [{ \"type\": \"kshark.config.stream\", \"stream id\": %d,\n",
		listed);
	fputs("  \"data\": { \"type\": \"kshark.config.data\", \"name\": \"top buffer\", \"file\": ",
	      out);
	put_string(out, session->trace);
	fprintf(out,
		", \"time\": %lld },\n"
		"  \"filters\": { \"type\": \"kshark.config.filter\", \"filter mask\": 7 },\n"
		"  \"plugins\": { \"type\": \"kshark.config.plugins\",\n"
		"    \"registered\": [%s[\"missed_events\", true], [\"grtrace\", true]] },\n"
		"  \"CPUPlots\": [",
		(long long)modified, survey->has_sched_switch ? "[\"sched_events\", true], " : "");
	put_cpus(out, survey, listed, false);
	fputs("],\n  \"TaskPlots\": [", out);
	if (listed == last)
		put_rows(out, session, 0, false, last);
	fputs("] }],\n\"ComboPlots\": [", out);
	combos = put_cpus(out, survey, listed, true);
	if (listed != last)
		put_rows(out, session, combos, true, last);
	fputs("],\n", out);
}

static void put_session(FILE *out, const struct grtrace_session_file *session,
			const struct survey *survey, time_t modified)
{
	fputs("{ \"type\": \"kshark.config.session\",\n", out);
	put_streams(out, session, survey, modified);
	/* KernelShark makes the graph no taller than its rows, and counts the bins anew. */
	fprintf(out,
		"\"MainWindow\": [%d, %d],\n"
		"\"Splitter\": [%d, %d],\n"
		"\"ViewTop\": %" PRId64 ",\n"
		"\"Model\": { \"type\": \"kshark.config.model\", \"bins\": 1000, \"range\": [%" PRId64
		", %" PRId64 "] },\n"
		"\"Markers\": { \"type\": \"kshark.config.markers\", \"Active\": \"A\",\n"
		"  \"markA\": { \"isSet\": false }, \"markB\": { \"isSet\": false } } }\n",
		WINDOW_WIDTH, WINDOW_HEIGHT, WINDOW_HEIGHT - MIN_TABLE_HEIGHT, MIN_TABLE_HEIGHT,
		survey->earlier, session->shown.from_ns, session->shown.to_ns);
}

int grtrace_session_file_write(const struct grtrace_session_file *session, const char *path)
{
	struct survey survey = { 0 };
	int err = survey_file(&survey, session);
	struct stat st;
	FILE *out;

	if (!err && stat(session->trace, &st))
		err = grtrace_fail(errno, "cannot open %s: %s", session->name, strerror(errno));
	if (!err) {
		out = grtrace_file_write(AT_FDCWD, path, "") ? NULL : fopen(path, "we");
		if (out)
			put_session(out, session, &survey, st.st_mtime);
		if (!out || fclose(out))
			err = grtrace_fail(errno,
					   "cannot write %s: %s; set TMPDIR to a folder with room",
					   path, strerror(errno));
	}
	return err;
}
