// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/unreadable.h"
#include "common/file.h"
#include "common/names.h"
#include "common/progress.h"

#define BOM "\xef\xbb\xbf"

/* Adds to what is unread, which moves to the buffer's start. Returns whether there was more. */
static bool fill(struct grtrace_lines *lines)
{
	size_t got;

	lines->used -= lines->next;
	if (lines->next)
		memmove(lines->buffer, lines->buffer + lines->next, lines->used);
	lines->next = 0;
	if (lines->used + GRTRACE_BYTES_CHUNK >= lines->room) {
		size_t room = 2 * (lines->used + GRTRACE_BYTES_CHUNK);
		char *buffer = realloc(lines->buffer, room);

		if (!buffer) {
			grtrace_bytes_fail(&lines->bytes, ENOMEM, "does not fit in memory");
			return false;
		}
		lines->buffer = buffer;
		lines->room = room;
	}
	got = grtrace_bytes_read(&lines->bytes, lines->buffer + lines->used);
	lines->used += got;
	lines->buffer[lines->used] = '\0';
	grtrace_progress_update(lines->number, lines->bytes.taken, lines->bytes.size);
	return got;
}

static void start(struct grtrace_lines *lines)
{
	const char *what;

	if (!fill(lines)) {
		lines->is_empty = !lines->bytes.err;
		return;
	}
	lines->is_dat = grtrace_is_dat(lines->buffer);
	what = grtrace_unreadable(lines->buffer, lines->used);
	if (what)
		grtrace_bytes_fail(&lines->bytes, EINVAL, "is %s", what);
}

int grtrace_lines_open(struct grtrace_lines *lines, const char *path, const char *if_absent)
{
	int err;

	*lines = (struct grtrace_lines){};
	err = grtrace_bytes_open(&lines->bytes, path, if_absent);
	if (!err)
		start(lines);
	return err;
}

void grtrace_lines_attach(struct grtrace_lines *lines, FILE *in, const char *name)
{
	*lines = (struct grtrace_lines){};
	grtrace_bytes_attach(&lines->bytes, in, name);
	start(lines);
}

/* A log that was emptied under its writer begins with any number. Only a file is sure to end. */
static void skip_nuls(struct grtrace_lines *lines)
{
	size_t count = 0;

	do {
		for (; lines->next < lines->used && !lines->buffer[lines->next]; lines->next++)
			count++;
		if (count > GRTRACE_LINE_MAX && !lines->bytes.size)
			grtrace_bytes_fail(
				&lines->bytes, EMSGSIZE,
				"has over %d MiB of NUL bytes in a row; if it is text all the same, give it as a file",
				GRTRACE_LINE_MAX_MIB);
	} while (lines->next == lines->used && fill(lines));
}

/* Reads until the next line is in the buffer, with the byte after its end if there is one. */
static size_t find_end(struct grtrace_lines *lines)
{
	size_t len = 0;

	do
		len += strcspn(lines->buffer + lines->next + len, "\r\n");
	while (lines->next + len + 1 >= lines->used && len <= GRTRACE_LINE_MAX && fill(lines));
	return len;
}

bool grtrace_lines_next(struct grtrace_lines *lines)
{
	int64_t number = lines->number + (lines->end != GRTRACE_LINE_NUL);
	char *end;

	if (lines->is_dat)
		grtrace_bytes_fail(&lines->bytes, EINVAL, "is a trace; give it with -i");
	if (lines->bytes.err)
		return false;
	if (!lines->buffer[lines->next])
		skip_nuls(lines);
	lines->len = find_end(lines);
	if (lines->len > GRTRACE_LINE_MAX)
		grtrace_bytes_fail(
			&lines->bytes, EMSGSIZE,
			"has a line of over %d MiB, line %lld; if that is a program's own output, shorten it with 'cut -b -100000'",
			GRTRACE_LINE_MAX_MIB, (long long)number);
	if (lines->bytes.err || lines->next == lines->used)
		return false;
	lines->number = number;
	lines->text = lines->buffer + lines->next;
	end = lines->text + lines->len;
	lines->next += lines->len;
	if (*end) {
		bool crlf = end[0] == '\r' && end[1] == '\n';

		lines->end = crlf || *end == '\n' ? GRTRACE_LINE_NEWLINE : GRTRACE_LINE_CR;
		lines->next += 1 + crlf;
		*end = '\0';
	} else {
		lines->end = lines->next < lines->used ? GRTRACE_LINE_NUL : GRTRACE_LINE_UNENDED;
	}
	/* Files that were joined have one each. */
	while (*lines->text == BOM[0] && grtrace_starts(lines->text, BOM)) {
		lines->text += strlen(BOM);
		lines->len -= strlen(BOM);
	}
	return lines->len || lines->end != GRTRACE_LINE_UNENDED;
}

FILE *grtrace_lines_save(struct grtrace_lines *lines)
{
	FILE *out = grtrace_temp_file();

	while (out && fwrite(lines->buffer, 1, lines->used, out) == lines->used) {
		lines->next = lines->used;
		if (!fill(lines))
			break;
	}
	if (!out || fflush(out) || ferror(out))
		grtrace_bytes_fail_copy(&lines->bytes);
	if (!out || !lines->bytes.err)
		return out;
	fclose(out);
	return NULL;
}

int grtrace_lines_close(struct grtrace_lines *lines, int err)
{
	free(lines->buffer);
	return grtrace_bytes_close(&lines->bytes, err);
}
