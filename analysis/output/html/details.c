// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/details.h"

#include <string.h>

#include "analysis/output/html/text.h"
#include "analysis/output/table.h"
#include "common/names.h"
#include "common/short_name.h"

#define FULL_NAME_SIZE 600
#define KEY_SIZE 48
#define VALUE_SIZE 200

static void append(char *list, size_t most, const char *text)
{
	char *end = list + strlen(list);

	if (*list)
		*end++ = '\t';
	grtrace_html_clean(end, most, text);
}

/* Times are left out, as the timeline shows them. Addresses may be the kernel's. */
static void add_arg(void *data, const struct grtrace_arg *arg)
{
	/* The slice, its track or the marks of its figures tell these. */
	static const char *const repeated[] = {
		"name", "device", "engine", "t_queue_bound", "t_exec_bound", "latency_bound", NULL,
	};
	struct grtrace_page_details *details = data;
	struct grtrace_cell cell = arg->cell;

	if (cell.type == GRTRACE_CELL_EMPTY || cell.type == GRTRACE_CELL_TIME ||
	    cell.type == GRTRACE_CELL_ADDRESS || (cell.type == GRTRACE_CELL_TEXT && !*cell.text) ||
	    !*arg->name || grtrace_value_of(repeated, arg->name) >= 0 ||
	    strlen(details->keys) + KEY_SIZE + 1 > sizeof(details->keys) ||
	    strlen(details->values) + VALUE_SIZE + 1 > sizeof(details->values))
		return;
	append(details->keys, KEY_SIZE, arg->name);
	append(details->values, VALUE_SIZE,
	       cell.type == GRTRACE_CELL_TEXT ? cell.text : grtrace_rows_show(NULL, cell).text);
}

static struct grtrace_caption first_phrases(struct grtrace_caption caption)
{
	char *tab = strchr(caption.text, '\t');

	if (tab) {
		*tab = ' ';
		tab[strcspn(tab, "\t")] = '\0';
	}
	return caption;
}

void grtrace_page_details_make(struct grtrace_page_details *details,
			       const struct grtrace_slice *slice)
{
	const struct grtrace_short_name brief = grtrace_name_shorten(slice->name);
	struct grtrace_caption caption = { "" };

	*details->name = *details->keys = *details->values = '\0';
	if (slice->caption)
		slice->caption(&caption, slice->subject);
	/* The name of a tinted slice only repeats its colour, while its caption tells why or which.
	 */
	append(details->name, sizeof(details->name) - FULL_NAME_SIZE,
	       slice->tint && *caption.text ? first_phrases(caption).text :
					      grtrace_name_without_void(brief.text));
	if (strcmp(brief.text, slice->name) != 0)
		append(details->name, FULL_NAME_SIZE, slice->name);
	grtrace_args_walk(slice->args, add_arg, details);
	if (*details->keys)
		return;
	for (char *rest = caption.text; rest;)
		append(details->values, sizeof(details->values) - strlen(details->values) - 1,
		       strsep(&rest, "\t"));
}
