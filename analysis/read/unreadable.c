// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/unreadable.h"

#include <string.h>

#include "common/macros.h"
#include "common/names.h"

#define GIVE_INPUT "give the trace, log or folder that it was made from"
#define RECORD "record a trace with 'sudo gpu-ftrace -- PROGRAM'"

/* The first row that fits is taken. @word, if any, must be somewhere in the first bytes. */
static const struct {
	const char *start;
	const char *word;
	const char *what;
} kinds[] = {
	{ "PERFILE", NULL,
	  "perf's own data; make text of it with 'perf script --ns -F +pid --show-lost-events'" },
	{ "SQLite format", "rocpd_",
	  "a rocpd database; make CSV of it with 'rocpd convert -i FILE --output-format csv', or run rocprofv3 with --output-format csv" },
	{ "SQLite format", NULL,
	  "an SQLite database of another kind than rocprofv3's; for a profile, run rocprofv3 with --output-format csv" },
	{ "{", "\"rocprofiler-sdk-tool\"",
	  "rocprofv3's JSON; run rocprofv3 with --output-format csv" },
	{ "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\"", NULL,
	  "an export of grtrace's; open it at ui.perfetto.dev, or " GIVE_INPUT },
};

const char *grtrace_unreadable(const char *head, size_t len)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *word = kinds[i].word;

		if (grtrace_starts(head, kinds[i].start) &&
		    (!word || memmem(head, len, word, strlen(word))))
			return kinds[i].what;
	}
	return NULL;
}
