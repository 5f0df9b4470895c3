// SPDX-License-Identifier: GPL-2.0
#include "capture/result/machine.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "capture/result/redact.h"
#include "capture/result/subprocess.h"
#include "common/file.h"
#include "common/names.h"

#define LINE_BYTES 4096

/* Returns the value of the first "KEY: VALUE" or "KEY=VALUE" line in @path, or "". */
static const char *find_value(const char *path, const char *key, char line[LINE_BYTES])
{
	FILE *in = fopen(path, "re");
	bool found = false;

	if (!in)
		return "";
	while (!found && fgets(line, LINE_BYTES, in))
		found = grtrace_starts(line, key);
	fclose(in);
	if (!found)
		return "";
	line += strlen(key);
	line += strspn(line, " \t:=\"");
	line[strcspn(line, "\"\n")] = '\0';
	return line;
}

static void put_date(void)
{
	time_t now = time(NULL);
	char text[64];
	int len = (int)strftime(text, sizeof(text), "%FT%T%z", localtime(&now));

	/* ISO 8601 has a colon in the offset. */
	printf("Date:    %.*s:%s\n", len - 2, text, text + len - 2);
}

static void put_kernel(void)
{
	char line[LINE_BYTES], *words[LINE_BYTES / 2 + 1], *rest;
	struct utsname name;
	size_t count = 0;

	if (!uname(&name))
		printf("Kernel:  %s %s %s %s %s\n", name.sysname, name.nodename, name.release,
		       name.version, name.machine);
	grtrace_file_read(AT_FDCWD, "/proc/cmdline", line, sizeof(line));
	for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		words[count++] = word;
	words[count] = NULL;
	fputs("Booted:  ", stdout);
	grtrace_redact_put(stdout, words, false);
}

/* PCI class 03 is displays, and 12 is accelerators. */
static void put_gpus(void)
{
	char lspci[PATH_MAX], line[LINE_BYTES];
	struct grtrace_subprocess step = { .fn = grtrace_subprocess_exec,
					   .data = (char *[]){ lspci, "-nn", "-D", NULL } };
	FILE *in = grtrace_find_program("lspci", lspci) ?
			   grtrace_subprocess_open(&step, &step.out_fd) :
			   NULL;

	if (!in)
		return;
	while (fgets(line, sizeof(line), in)) {
		if (!fnmatch("*\\[03??]:*", line, 0) || !fnmatch("*\\[12??]:*", line, 0))
			printf("PCI:     %s", line);
	}
	fclose(in);
	grtrace_subprocess_wait(&step);
}

void grtrace_machine_describe(char *const *command, char *const *options)
{
	char line[LINE_BYTES];

	put_date();
	fputs("Command: ", stdout);
	grtrace_redact_put(stdout, command ? command : (char *[]){ NULL }, true);
	fputs("Options: ", stdout);
	grtrace_redact_put(stdout, options, false);
	put_kernel();
	printf("System:  %s\n", find_value("/etc/os-release", "PRETTY_NAME", line));
	printf("CPUs:    %ld x %s\n", sysconf(_SC_NPROCESSORS_ONLN),
	       find_value("/proc/cpuinfo", "model name", line));
	printf("Memory:  %s\n", find_value("/proc/meminfo", "MemTotal", line));
	put_gpus();
	putchar('\n');
}
