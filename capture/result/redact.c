// SPDX-License-Identifier: GPL-2.0
#include "capture/result/redact.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

/* Shorter values, such as "1" and "true", are in command lines by chance. */
#define SHORTEST_VALUE 5

/* Each item is NAME=VALUE. */
struct variables {
	char **items;
	size_t count;
};

static int add_variable(struct variables *variables, const char *text)
{
	const char *equals = strchr(text, '=');
	char **item;

	if (!equals || strlen(equals + 1) < SHORTEST_VALUE)
		return 0;
	item = grtrace_array_add(variables->items, variables->count);
	if (item)
		*item = strdup(text);
	return item && *item ? 0 : grtrace_fail_memory();
}

static int add_process(struct variables *variables, pid_t pid)
{
	char path[48], *text = NULL;
	size_t size = 0;
	int err = 0;
	FILE *in;

	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	in = fopen(path, "re");
	if (!in)
		return 0;
	while (!err && getdelim(&text, &size, '\0', in) > 0)
		err = add_variable(variables, text);
	free(text);
	fclose(in);
	return err;
}

/* Returns 0 if there is none. */
static pid_t parent_of(pid_t pid)
{
	static const char label[] = "\nPPid:";
	char path[48], status[1024];
	const char *line;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	grtrace_file_read(AT_FDCWD, path, status, sizeof(status));
	line = strstr(status, label);
	return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
}

/* Returns the variable with the longest value that @text begins with, or NULL. */
static const char *find_value(const struct variables *variables, const char *text, size_t *length)
{
	const char *found = NULL;

	*length = 0;
	for (size_t i = 0; i < variables->count; i++) {
		const char *value = strchr(variables->items[i], '=') + 1;

		if (*value == *text && strlen(value) > *length &&
		    !strncmp(text, value, strlen(value))) {
			found = variables->items[i];
			*length = strlen(value);
		}
	}
	return found;
}

static void redact(FILE *out, const struct variables *variables, const char *word,
		   bool cut_assignments)
{
	while (*word) {
		size_t length;
		const char *variable = find_value(variables, word, &length);

		if (variable) {
			fprintf(out, "${%.*s}", (int)strcspn(variable, "="), variable);
			if (cut_assignments && memchr(word, '=', length))
				break;
			word += length;
		} else {
			fputc(*word, out);
			if (cut_assignments && *word == '=')
				break;
			word++;
		}
	}
	if (*word)
		fputs("...", out);
}

static int put_word(FILE *out, const struct variables *variables, const char *word,
		    bool cut_assignments)
{
	char *text = NULL, *quoted = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		return grtrace_fail_memory();
	redact(memory, variables, word, cut_assignments);
	if (!fclose(memory))
		quoted = malloc(GRTRACE_ESCAPED(size + 2));
	if (quoted)
		fputs(grtrace_text_quote(quoted, GRTRACE_ESCAPED(size + 2), text), out);
	free(text);
	if (!quoted)
		return grtrace_fail_memory();
	free(quoted);
	return 0;
}

int grtrace_redact_put(FILE *out, char *const *words, bool cut_assignments)
{
	struct variables variables = { 0 };
	int err = 0;

	/* sudo clears our environment, but its own still has what the user's shell expanded. */
	for (pid_t pid = getpid(); !err && pid > 0; pid = parent_of(pid))
		err = add_process(&variables, pid);
	for (char *const *word = words; !err && *word; word++) {
		if (word != words)
			fputc(' ', out);
		err = put_word(out, &variables, *word, cut_assignments);
	}
	fputc('\n', out);
	for (size_t i = 0; i < variables.count; i++)
		free(variables.items[i]);
	free(variables.items);
	return err;
}
