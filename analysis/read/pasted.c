// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/pasted.h"

#include <string.h>

#include "analysis/read/scan.h"

#define NO_BREAK_SPACE "\xc2\xa0"
/* How each of grep's colour codes ends. */
#define GREP_COLOUR "m\x1b[K"

/* ESC as it is, and as rsyslog, a Windows console and GitHub's pages write it. */
static const char *const escapes[] = { "\x1b", "#033", "\xe2\x86\x90", "\xef\xbf\xbd", NULL };

static size_t strip_colours(char *line, size_t len)
{
	char *out = line, *kept = line;

	for (char *open = strchr(line, '['); open; open = strchr(open + 1, '[')) {
		char *last = open + 1;
		size_t before;

		while (scan_is_digit(*last) || *last == ';')
			last++;
		if (*last != 'm' && *last != 'K')
			continue;
		before = scan_ending_len(kept, open - kept, escapes);
		/* Pasting often drops the ESC altogether. */
		if (!before && (*last != 'm' || last == open + 1))
			continue;
		memmove(out, kept, open - before - kept);
		out += open - before - kept;
		kept = last + 1;
	}
	if (kept != line)
		memmove(out, kept, line + len + 1 - kept);
	return len - (kept - out);
}

static size_t plain_blanks(char *line, size_t len)
{
	char *out = memchr(line, NO_BREAK_SPACE[0], len);

	if (!out)
		return len;
	for (const char *p = out; *p; p++) {
		bool blank = p[0] == NO_BREAK_SPACE[0] && p[1] == NO_BREAK_SPACE[1];

		*out++ = blank ? ' ' : *p;
		p += blank;
	}
	*out = '\0';
	return out - line;
}

size_t grtrace_pasted_clean(char *line, size_t len)
{
	return plain_blanks(line, strip_colours(line, len));
}

size_t grtrace_pasted_clean_gently(char *line, size_t len)
{
	if (memchr(line, '\x1b', len) && strstr(line, GREP_COLOUR))
		len = strip_colours(line, len);
	return plain_blanks(line, len);
}
