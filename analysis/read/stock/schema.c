// SPDX-License-Identifier: GPL-2.0
/* Looks things up in the table of drivers. */
#include <stdio.h>
#include <string.h>

#include "analysis/read/stock/stock.h"
#include "common/names.h"

const struct grtrace_stock_schema *grtrace_stock_find(const char *name)
{
	for (size_t i = 0; grtrace_stock_drivers[i]; i++) {
		const struct grtrace_stock_schema *schema = grtrace_stock_drivers[i]->events;

		for (; schema->name; schema++) {
			if (name[0] != schema->name[0] || name[1] != schema->name[1])
				continue;
			if (schema->handle ? !strcmp(name, schema->name) :
					     grtrace_starts(name, schema->name))
				return schema;
		}
	}
	return NULL;
}

const char *grtrace_stock_list(char *buf, size_t size)
{
	size_t len = 0;

	for (size_t i = 0; grtrace_stock_drivers[i] && len < size; i++) {
		const struct grtrace_stock_pattern *first = grtrace_stock_drivers[i]->record;
		const char *separator = grtrace_stock_drivers[i + 1] ? ", " : " or ";

		if (grtrace_stock_drivers[i]->module)
			len += snprintf(buf + len, size - len, "%s%s", len ? separator : "",
					strcmp(first->events, "*") ? first->events : first->system);
	}
	return buf;
}
