// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/findings/command.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/text.h"

static void put_option(FILE *out, const char *option, const char *value)
{
	char word[GRTRACE_ESCAPED(PATH_MAX)];

	fprintf(out, " %s %s", option, grtrace_text_quote(word, sizeof(word), value));
}

static const char *option_of(const char *format_name)
{
	if (!format_name)
		return "-i";
	if (!strcmp(format_name, "rocprof"))
		return "--rocprof";
	return strcmp(format_name, "ioctls") != 0 ? "--amd-log" : "--cpu";
}

/* What came through a pipe cannot be read again, so the user has to name a file. */
static bool is_stream(const char *path)
{
	struct stat info;

	return !strcmp(path, "-") || !strcmp(path, "/dev/stdin") ||
	       (!stat(path, &info) && S_ISFIFO(info.st_mode));
}

static void put_inputs(FILE *out, const struct grtrace_inputs *inputs)
{
	for (size_t i = 0; i < inputs->nr_named; i++) {
		const struct grtrace_named_input *named = &inputs->named[i];

		put_option(out, option_of(named->format_name),
			   is_stream(named->path) ? "FILE" : named->path);
	}
	for (int source = 0; source < GRTRACE_NR_SOURCES; source++) {
		if (inputs->has_offset[source])
			fprintf(out, " --clock-offset %s=%" PRId64,
				grtrace_row_source_names[source], inputs->offsets_ns[source]);
	}
}

static void put_selection(FILE *out, const struct grtrace_selection *selection, int64_t shift_ns)
{
	static const char *const options[] = { "--pid", "--comm", "--ring", "--device" };
	struct grtrace_selection range = *selection;
	char words[128];

	for (size_t i = 0; i < selection->nr_terms; i++)
		put_option(out, options[selection->terms[i].kind], selection->terms[i].text);
	range.nr_terms = 0;
	if (range.from_ns != INT64_MIN)
		range.from_ns = (int64_t)MAX((__int128)range.from_ns + shift_ns, 0);
	if (range.to_ns != INT64_MAX)
		range.to_ns = (int64_t)MAX((__int128)range.to_ns + shift_ns, 0);
	if (*grtrace_selection_describe(&range, words, sizeof(words)))
		fprintf(out, " %s", words);
	else if (selection->relative)
		fputs(" --relative", out);
}

char *grtrace_command_make(const struct grtrace_session *session, const char *words,
			   enum grtrace_command_scope scope)
{
	bool changes_clock = scope == GRTRACE_COMMAND_MONOTONIC && !session->selection.relative;
	char *command = NULL;
	size_t size;
	FILE *out = open_memstream(&command, &size);

	if (out) {
		fprintf(out, "grtrace %s", words);
		put_inputs(out, &session->inputs);
		if (scope != GRTRACE_COMMAND_ENTIRE)
			put_selection(out, &session->selection,
				      changes_clock ? -session->selection.clock_offset_ns : 0);
		if (!fclose(out) && command)
			return command;
	}
	free(command);
	grtrace_fail_memory();
	return NULL;
}

int grtrace_command_suggest(FILE *out, const struct grtrace_session *session,
			    enum grtrace_command_scope scope, const char *words, ...)
{
	char text[128], *command;
	va_list args;

	va_start(args, words);
	vsnprintf(text, sizeof(text), words, args);
	va_end(args);
	command = grtrace_command_make(session, text, scope);
	if (!command)
		return -ENOMEM;
	fprintf(out, "  See: %s\n", command);
	free(command);
	return 0;
}
