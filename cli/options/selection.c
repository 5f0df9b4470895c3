// SPDX-License-Identifier: GPL-2.0
#include "cli/options/selection.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "cli/options/values.h"
#include "common/units.h"

static void take_time(struct grtrace_selection *selection, int64_t *time_ns, const char *text)
{
	*time_ns = grtrace_parse_time(text, "the report");
	if (selection->from_ns > selection->to_ns)
		grtrace_usage_error("--from is after --to");
}

static void take_term(struct grtrace_selection *selection, enum grtrace_term_kind kind,
		      const char *text)
{
	char *end;
	long long pid = strtoll(text, &end, 10);

	if (kind == GRTRACE_TERM_PID && (end == text || *end || pid < 0 || pid > INT32_MAX))
		grtrace_usage_error("'%s' is not a pid; give one number, or a name with --comm",
				    text);
	if (!*text)
		grtrace_usage_error("a name is empty; give one as the report shows it");
	if (selection->nr_terms == GRTRACE_MAX_TERMS)
		grtrace_usage_error("more than %d pids and names are given; use a pattern",
				    GRTRACE_MAX_TERMS);
	selection->terms[selection->nr_terms++] = (struct grtrace_term){ kind, text, (int)pid };
}

bool grtrace_selection_option(struct grtrace_selection *selection, int option, const char *value)
{
	if (option == GRTRACE_OPTION_FROM)
		take_time(selection, &selection->from_ns, value);
	else if (option == GRTRACE_OPTION_TO)
		take_time(selection, &selection->to_ns, value);
	else if (option == GRTRACE_OPTION_RELATIVE)
		selection->relative = true;
	else if (option >= GRTRACE_OPTION_TERM &&
		 option <= GRTRACE_OPTION_TERM + GRTRACE_TERM_DEVICE)
		take_term(selection, option - GRTRACE_OPTION_TERM, value);
	else
		return false;
	return true;
}
