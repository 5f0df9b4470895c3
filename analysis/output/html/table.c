// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/table.h"

#include <inttypes.h>

#include "analysis/output/html/text.h"

/* Of the full name that shows when the pointer rests on a shortened one. */
#define TITLE_SIZE 600

void grtrace_html_put_place(FILE *out, struct grtrace_interval time, const char *category)
{
	fprintf(out, " data-from=\"%" PRId64 "\" data-to=\"%" PRId64 "\"", time.from_ns,
		time.to_ns);
	if (category)
		fprintf(out, " data-category=\"%s\"", category);
}

void grtrace_html_put_jump(FILE *out, struct grtrace_interval time, const char *category,
			   const char *label)
{
	if (grtrace_interval_is_empty(time))
		return;
	fputs("<button class=\"jump\"", out);
	grtrace_html_put_place(out, time, category);
	fprintf(out, ">%s</button>", label);
}

static void put_cell(struct grtrace_rows *rows, const struct grtrace_layout *layout,
		     const void *row)
{
	struct grtrace_cell cell = layout->column->cell(row, layout->column->which);
	char title[TITLE_SIZE];
	FILE *out = rows->out;

	if (cell.type == GRTRACE_CELL_ADDRESS)
		cell = GRTRACE_NO_CELL;
	fputs(layout->left ? "<td" : "<td class=\"number\"", out);
	if (cell.type == GRTRACE_CELL_BASIS_POINTS)
		fprintf(out, " style=\"--share-of:%.3f\"", (double)MIN(cell.number, 10000) / 10000);
	if (cell.type == GRTRACE_CELL_TEXT && cell.is_long_name) {
		fputs(" title=\"", out);
		grtrace_html_put(out, grtrace_html_clean(title, sizeof(title), cell.text));
		fputc('"', out);
	}
	fputc('>', out);
	grtrace_html_put(out, grtrace_rows_show(rows, cell).text);
	fputs("</td>", out);
}

static bool is_empty(const struct grtrace_column *column, struct grtrace_table table, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		int type = column->cell(grtrace_table_row(table, row).rows, column->which).type;

		if (type != GRTRACE_CELL_EMPTY && type != GRTRACE_CELL_ADDRESS)
			return false;
	}
	return true;
}

void grtrace_html_put_table(FILE *out, const struct grtrace_html_table *html)
{
	struct grtrace_table table = html->table;
	size_t count = MIN(table.nr_rows, GRTRACE_HTML_MAX_ROWS);
	size_t all = MAX(table.nr_rows, html->nr_all), nr_shown = 0;
	struct grtrace_rows rows;

	if (!count)
		return;
	grtrace_rows_init(&rows, out, GRTRACE_FORMAT_HTML, table.columns, html->headings);
	for (size_t row = 0; row < count; row++)
		grtrace_rows_measure(&rows, grtrace_table_row(table, row).rows);
	if (html->title)
		fprintf(out, "<h3>%s</h3>\n", html->title);
	fputs("<div class=\"scroll\"><table>\n<thead><tr>", out);
	for (size_t i = 0; i < rows.nr_layouts; i++) {
		if (is_empty(rows.layouts[i].column, table, count))
			continue;
		fprintf(out, "<th%s>%s</th>", rows.layouts[i].left ? "" : " class=\"number\"",
			html->headings[i].title);
		rows.layouts[nr_shown++] = rows.layouts[i];
	}
	fprintf(out, "%s</tr></thead>\n<tbody>\n", html->place ? "<th></th>" : "");
	for (size_t row = 0; row < count; row++) {
		const void *data = grtrace_table_row(table, row).rows;

		fputs("<tr>", out);
		for (size_t i = 0; i < nr_shown; i++)
			put_cell(&rows, &rows.layouts[i], data);
		if (html->place) {
			fputs("<td class=\"number\">", out);
			grtrace_html_put_jump(out, html->place(data), html->category, "Show");
			fputs("</td>", out);
		}
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
	if (count < all)
		fprintf(out,
			"<p class=\"note\">These are %zu of %zu rows. <code>%s</code> lists all.</p>\n",
			count, all, html->command);
	grtrace_rows_end(&rows);
}
