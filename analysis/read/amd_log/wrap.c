// SPDX-License-Identifier: GPL-2.0
/* What must come off or be replaced before a line can be searched for records. */
#include "analysis/read/amd_log/parts.h"
#include "analysis/read/scan.h"
#include "common/macros.h"

/* Docker splits a longer line into pieces of this size. */
#define DOCKER_PIECE 16384

/* Writes what the escape after a backslash stands for. Returns what follows it, or NULL. */
static const char *unescape(const char *p, char **out)
{
	static const char letters[] = "\"\\/bfnrt", values[] = "\"\\/\b\f\r\r\t";
	const char *letter = *p ? strchr(letters, *p) : NULL;
	char digits[5] = "";
	uint64_t code;

	/* A newline becomes a CR, which ends a record just as well. */
	if (letter) {
		*(*out)++ = values[letter - letters];
		return p + 1;
	}
	if (*p != 'u' || strnlen(p + 1, 4) < 4)
		return NULL;
	memcpy(digits, p + 1, 4);
	if (scan_hex(digits, &code) != digits + 4)
		return NULL;
	/* The runtime writes ASCII, so the rest is other programs' text. */
	*(*out)++ = code && code < 0x80 && code != '\n' ? (char)code : '?';
	return p + 5;
}

static const char *find_json_text(const char *line)
{
	/* Of Docker's json-file driver, and of journalctl -o json. */
	static const char *const keys[] = { "\"log\"", "\"MESSAGE\"" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *text = scan_word(scan_word(scan_past(line, keys[i]), ":"), "\"");

		if (text)
			return text;
	}
	return NULL;
}

size_t grtrace_log_unwrap_json(char *line, size_t len)
{
	const char *p = *line == '{' ? find_json_text(line) : NULL;
	char *out = line;

	if (!p)
		return len;
	while (p && *p && *p != '"') {
		if (*p == '\\')
			p = unescape(p + 1, &out);
		else
			*out++ = *p++;
	}
	if (!p || !*p || out - line == DOCKER_PIECE) {
		while (out > line && out[-1] != '\r')
			out--;
	}
	*out = '\0';
	return out - line;
}
