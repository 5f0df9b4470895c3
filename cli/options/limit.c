// SPDX-License-Identifier: GPL-2.0
#include "cli/options/limit.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/query/summary/change_columns.h"
#include "cli/cli.h"
#include "common/units.h"

#define NUMBER_CHARS "0123456789."

/* The first @len bytes of @text, in hundredths. */
static bool parse_hundredths(const char *text, size_t len, int64_t *hundredths)
{
	char *end;
	double value = strtod(text, &end);

	if (!len || strspn(text, NUMBER_CHARS) != len || end != text + len || value > 1e12)
		return false;
	*hundredths = (int64_t)(value * 200 + 1) / 2;
	return true;
}

static bool parse_amount(struct grtrace_limit *limit, const char *text)
{
	size_t len = strlen(text);

	switch (limit->metric.kind) {
	case GRTRACE_METRIC_DURATION:
	case GRTRACE_METRIC_FRAME_TIME:
		/* A bare number is more likely a percentage without its sign than seconds. */
		return !grtrace_time_parse(text, &limit->amount) &&
		       (!limit->amount || strspn(text, NUMBER_CHARS " ") != len);
	case GRTRACE_METRIC_UTILISATION:
	case GRTRACE_METRIC_DEPTH:
	case GRTRACE_METRIC_MISSED_SHARE:
		return parse_hundredths(text, len, &limit->amount);
	default:
		if (strchr(text, '.') || !parse_hundredths(text, len, &limit->amount))
			return false;
		limit->amount /= 100;
		return true;
	}
}

static bool parse_amounts(struct grtrace_limit *limit, const char *text)
{
	bool seen[2] = { false, false };
	char copy[64], *rest = copy;

	limit->falling = *text == '-';
	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return false;
	while (rest) {
		const char *part = strsep(&rest, ",");
		bool relative;
		size_t len;

		part += *part == (limit->falling ? '-' : '+');
		len = strlen(part);
		relative = len && part[len - 1] == '%';
		if (seen[relative] ||
		    !(relative ? parse_hundredths(part, len - 1, &limit->basis_points) :
				 parse_amount(limit, part)))
			return false;
		seen[relative] = true;
	}
	return true;
}

/* FIGURE=[+|-]AMOUNT[,AMOUNT], where at most one amount is a percentage and one is not. */
void grtrace_limit_parse(struct grtrace_limit *limit, const char *text)
{
	const char *equals = strchr(text, '=');
	char name[64];

	if (!equals)
		grtrace_usage_error("'%s' is not a limit; write one like t_exec_p99=+10%%", text);
	*limit = (struct grtrace_limit){ .text = equals + 1 };
	snprintf(name, sizeof(name), "%.*s", (int)(equals - text), text);
	if (!grtrace_metric_find(&limit->metric, name))
		grtrace_usage_error(
			"there is no figure '%s'; name one like t_exec_p99, latency_mean, jobs, failed, missed or frame_p99",
			name);
	if (!parse_amounts(limit, limit->text))
		grtrace_usage_error(
			"'%s' is not an amount for %s; write a percentage like +10%% or -5%%, %s, or both with a comma",
			limit->text, name,
			limit->metric.kind == GRTRACE_METRIC_DURATION ||
					limit->metric.kind == GRTRACE_METRIC_FRAME_TIME ?
				"a time like +200us" :
				"a number like +3");
	if (limit->metric.kind == GRTRACE_METRIC_HUNG && (limit->falling || limit->basis_points))
		grtrace_usage_error(
			"'%s' is not a limit; give the most jobs that may hang, like hung=1", text);
	if (limit->falling && limit->basis_points >= 10000)
		grtrace_usage_error("no figure can fall by more than 100%%, so '%s' is no limit",
				    text);
}
