// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/amd_log/prefix.h"

#include <ctype.h>

#include "analysis/read/scan.h"

#define DIGITS "0123456789"
#define PREFIX_MAX 512

static void append(char *to, size_t size, const char *start, const char *end)
{
	size_t used = strlen(to), len = end - start;

	if (len > size - 1 - used)
		len = size - 1 - used;
	memcpy(to + used, start, len);
	to[used + len] = '\0';
}

static bool is_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.';
}

/* "12:00:01 host name[123]: " of journald, where the name is a service's or a container's. */
static void parse_journal(struct grtrace_log_prefix *prefix, const char *text, const char *open)
{
	const char *colon = memchr(text, ':', open - text), *name = open;
	const char *close = open + 1 + strspn(open + 1, DIGITS), *rest = scan_word(close, "]:");
	bool stamped;

	while (name > text && is_name(name[-1]))
		name--;
	if (name == open || !rest)
		return;
	stamped = colon && scan_is_digit(colon[1]) && scan_is_digit(colon[2]) && colon[3] == ':';
	if (stamped)
		append(prefix->container, sizeof(prefix->container), name, open);
	if (stamped || !*scan_blanks(rest))
		append(prefix->origin, sizeof(prefix->origin), open, close + 1);
}

/* "[rank3]:" and "[default3]:" of torchrun, and "[1,3]<stderr>:" of mpirun. */
static bool parse_rank(struct grtrace_log_prefix *prefix, const char *open)
{
	const char *digits = open + 1, *close;

	while (isalpha((unsigned char)*digits) || *digits == '_')
		digits++;
	close = digits + strspn(digits, DIGITS ",");
	if (close == digits || *close != ']')
		return false;
	/* The colon may be the record's own. */
	if (digits > open + 1 ? close[1] && close[1] != ':' : !scan_word(close, "]<std"))
		return false;
	append(prefix->origin, sizeof(prefix->origin), open, close + 1);
	return true;
}

/* "(Worker pid=123)" of vLLM and Ray, which adds ", ip=ADDRESS" for another machine. */
static void parse_worker(struct grtrace_log_prefix *prefix, const char *open)
{
	const char *close = strchr(open, ')'), *host;

	if (!close || !memmem(open, close - open, "pid=", strlen("pid=")))
		return;
	append(prefix->origin, sizeof(prefix->origin), open, close + 1);
	host = memmem(open, close - open, " ip=", strlen(" ip="));
	if (host)
		append(prefix->container, sizeof(prefix->container), host + 1, close);
}

/* "web-1  | " of docker compose, and "3: " of srun --label. */
static void parse_label(struct grtrace_log_prefix *prefix, const char *text)
{
	const char *first = scan_blanks(text), *end = first, *rest;

	while (is_name(*end))
		end++;
	if (end > first && end == first + strspn(first, DIGITS) && !strcmp(end, ": "))
		append(prefix->origin, sizeof(prefix->origin), first, end);
	rest = scan_word(end, "| ");
	if (!rest || !isalpha((unsigned char)*first) || !scan_is_blank(*end))
		return;
	/* Unless it is numbered, a name must be followed by nothing but a prefix or a date. */
	if (scan_is_digit(end[-1]) || strchr("[(", *rest) || scan_word(rest, "20"))
		append(prefix->container, sizeof(prefix->container), first, end);
}

static void parse_prefix(struct grtrace_log_prefix *prefix, const char *text)
{
	parse_label(prefix, text);
	for (const char *p = strpbrk(text, "[("); p; p = strpbrk(p + 1, "[(")) {
		if (*p == '(')
			parse_worker(prefix, p);
		else if (scan_word(p, "[pod/"))
			append(prefix->container, sizeof(prefix->container), p + 1,
			       strchrnul(p, ']'));
		else if (!parse_rank(prefix, p))
			parse_journal(prefix, text, p);
	}
}

void grtrace_log_prefix_parse(struct grtrace_log_prefix *prefix, const char *text, size_t len)
{
	const char *end = text + len;

	/* A progress bar redraws its line after each CR, with or without the prefix. */
	while (text < end) {
		const char *cr = memchr(text, '\r', end - text), *stop = cr ? cr : end;
		struct grtrace_log_prefix found;
		char copy[PREFIX_MAX];

		copy[0] = found.container[0] = found.origin[0] = '\0';
		append(copy, sizeof(copy), text, stop);
		parse_prefix(&found, copy);
		if (found.container[0] || found.origin[0])
			*prefix = found;
		text = stop + 1;
	}
}
