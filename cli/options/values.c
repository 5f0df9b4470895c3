// SPDX-License-Identifier: GPL-2.0
#include "cli/options/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "common/names.h"
#include "common/units.h"

int64_t grtrace_parse_duration(const char *text)
{
	int64_t ns;

	if (grtrace_duration_parse(text, GRTRACE_NS_PER_S, &ns))
		grtrace_usage_error("'%s' is not a duration; write it like 10, 2.5 or 500ms", text);
	return ns;
}

int64_t grtrace_parse_time(const char *text, const char *shown_by)
{
	int64_t ns;

	if (grtrace_time_parse(text, &ns))
		grtrace_usage_error(
			"'%s' is not a time; write seconds as %s shows them, like 812.25, or 500ms",
			text, shown_by);
	return ns;
}

int64_t grtrace_parse_count(const char *text, const char *option, int least)
{
	char *end;
	long long count = strtoll(text, &end, 10);

	if (end == text || *end || count < least)
		grtrace_usage_error("%s takes a number from %d up, not '%s'", option, least, text);
	return count;
}

static const char *const formats[] = { "text", "csv", "json", "html", NULL };

enum grtrace_format grtrace_parse_format(const char *name)
{
	int format = grtrace_value_of(formats, name);

	if (format == GRTRACE_FORMAT_HTML)
		grtrace_usage_error("only 'grtrace report' writes html; choose text, csv or json");
	if (format < 0)
		grtrace_usage_error("there is no format '%s'; choose text, csv or json", name);
	return format;
}

enum grtrace_format grtrace_parse_report_format(const char *name)
{
	int format = grtrace_value_of(formats, name);

	if (format < 0)
		grtrace_usage_error("there is no format '%s'; choose text, csv, json or html",
				    name);
	return format;
}

/* Returns what follows @next, or NULL. */
static const char *parse_number(const char *text, char next, uint64_t *value)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return !errno && *end == next ? end + 1 : NULL;
}

bool grtrace_parse_job(const char *text, uint64_t *ctx, uint64_t *seqno)
{
	return parse_number(parse_number(text, ':', ctx), '\0', seqno);
}
