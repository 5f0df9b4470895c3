// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/table.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "common/hash.h"
#include "common/names.h"
#include "common/short_name.h"
#include "common/text.h"

#define CUT "..."
#define SECTION_ROWS 256
#define TEXT_MAX (GRTRACE_ESCAPED(GRTRACE_DEVICE_LEN) + 8)
#define NAME_SIZE (GRTRACE_ESCAPED(GRTRACE_SHORT_NAME_MAX + 2))
#define SHOWN_MAX (NAME_SIZE + sizeof(" #000000"))

/* CSV and JSON have all of a text that is too long for this. */
static void show_text(const char *text, char *buf)
{
	char longer[TEXT_MAX + GRTRACE_ESCAPED(1)];

	grtrace_text_escape(buf, TEXT_MAX - strlen(CUT), text);
	if (strlen(text) > GRTRACE_DEVICE_LEN &&
	    strcmp(buf, grtrace_text_escape(longer, sizeof(longer), text)) != 0)
		memcpy(buf + strlen(buf), CUT, sizeof(CUT));
}

struct grtrace_shown_name {
	/* Of the first full name that was shortened to this text. */
	unsigned int hash;
	bool is_ambiguous;
	UT_hash_handle hh;
	char text[];
};

/* Where two names of a table would look the same, both get a hash of their full text. */
static void show_long_name(struct grtrace_rows *rows, const char *name, char *buf)
{
	struct grtrace_short_name short_name = grtrace_name_shorten(name);
	size_t len = strlen(short_name.text);
	unsigned int hash = grtrace_hash(name, strlen(name));
	struct grtrace_shown_name *shown = grtrace_hash_find(rows->names, short_name.text, len);

	if (!shown) {
		shown = grtrace_hash_add(rows->names, text, short_name.text, len);
		if (shown)
			shown->hash = hash;
	}
	if (shown)
		shown->is_ambiguous |= shown->hash != hash;
	grtrace_text_escape(buf, NAME_SIZE, short_name.text);
	if (!shown || shown->is_ambiguous)
		sprintf(buf + strlen(buf), " #%06x", hash & 0xffffff);
}

static const char *show(struct grtrace_rows *rows, struct grtrace_cell cell, char *buf)
{
	const char *mark = cell.mark && !cell.bound ? cell.mark : grtrace_bound_mark(cell.bound);

	switch (cell.type) {
	case GRTRACE_CELL_EMPTY:
		return "-";
	case GRTRACE_CELL_TEXT:
		if (cell.is_long_name)
			show_long_name(rows, cell.text, buf);
		else
			show_text(cell.label ?: cell.text, buf);
		break;
	case GRTRACE_CELL_TIME:
		snprintf(buf, SHOWN_MAX, "%s%.6f", mark, grtrace_seconds(cell.number));
		break;
	case GRTRACE_CELL_DURATION:
		snprintf(buf, SHOWN_MAX, "%s%s", mark, grtrace_duration_label(cell.number).text);
		break;
	case GRTRACE_CELL_STATUS:
		snprintf(buf, SHOWN_MAX, "%s%s", mark, grtrace_status_label(cell.number).text);
		break;
	case GRTRACE_CELL_BASIS_POINTS:
		snprintf(buf, SHOWN_MAX, "%s%.1f%%", mark, (double)cell.number / 100);
		break;
	case GRTRACE_CELL_BYTES:
		if (cell.number % 1024)
			snprintf(buf, SHOWN_MAX, "%" PRId64 " B", cell.number);
		else
			snprintf(buf, SHOWN_MAX, "%s", grtrace_size_label(cell.number / 1024).text);
		break;
	case GRTRACE_CELL_ADDRESS:
	case GRTRACE_CELL_COUNT:
	case GRTRACE_CELL_SIGNED:
	case GRTRACE_CELL_HUNDREDTHS:
	case GRTRACE_CELL_DECIMAL:
		snprintf(buf, SHOWN_MAX, "%s%s", mark, grtrace_cell_label(cell).text);
		break;
	}
	return buf;
}

struct grtrace_shown_cell grtrace_rows_show(struct grtrace_rows *rows, struct grtrace_cell cell)
{
	struct grtrace_shown_cell shown = { "-" };

	static_assert(sizeof(shown.text) >= SHOWN_MAX && sizeof(shown.text) >= TEXT_MAX, "");
	show(rows, cell, shown.text);
	return shown;
}

static int width_of(const char *text)
{
	wchar_t wide[SHOWN_MAX];
	size_t len = mbstowcs(wide, text, SHOWN_MAX);
	int width = len < SHOWN_MAX ? wcswidth(wide, len) : -1;

	return width < 0 ? (int)strlen(text) : width;
}

void grtrace_rows_init(struct grtrace_rows *rows, FILE *out, enum grtrace_format format,
		       const struct grtrace_column *columns, const struct grtrace_heading *headings)
{
	*rows = (struct grtrace_rows){ out, format, columns, .headings = headings };
	if (format != GRTRACE_FORMAT_TEXT && format != GRTRACE_FORMAT_HTML)
		return;
	for (; headings->name; headings++) {
		assert(rows->nr_layouts < GRTRACE_MAX_HEADINGS);
		rows->layouts[rows->nr_layouts++].column =
			grtrace_column_find(columns, headings->name);
	}
}

void grtrace_rows_init_json(struct grtrace_rows *rows, struct grtrace_json *json, const char *key,
			    const struct grtrace_column *columns)
{
	grtrace_rows_init(rows, json->out, GRTRACE_FORMAT_JSON, columns, NULL);
	rows->json = json;
	grtrace_json_array(json, key, GRTRACE_JSON_LINES);
}

void grtrace_rows_measure(struct grtrace_rows *rows, const void *row)
{
	char buf[SHOWN_MAX];

	for (size_t i = 0; i < rows->nr_layouts; i++) {
		struct grtrace_layout *layout = &rows->layouts[i];
		struct grtrace_cell cell = layout->column->cell(row, layout->column->which);
		int width = width_of(show(rows, cell, buf));

		layout->width = MAX(layout->width, width);
		layout->left |= cell.type == GRTRACE_CELL_TEXT || cell.type == GRTRACE_CELL_STATUS;
	}
}

static void put_padded(const struct grtrace_rows *rows, size_t index, const char *text)
{
	const struct grtrace_layout *layout = &rows->layouts[index];
	int padding = layout->width - width_of(text);
	bool last = index + 1 == rows->nr_layouts;

	fprintf(rows->out, "%*s%s%*s", layout->left ? 0 : padding, "", text,
		last ? 0 : 2 + (layout->left ? padding : 0), "");
	if (last)
		fputc('\n', rows->out);
}

static void put_head(struct grtrace_rows *rows)
{
	const struct grtrace_column *column = rows->columns;

	if (rows->format == GRTRACE_FORMAT_JSON && !rows->json) {
		rows->json = &rows->document;
		grtrace_json_start(rows->json, rows->out);
		grtrace_json_array(rows->json, NULL, GRTRACE_JSON_LINES);
	}
	for (; rows->format == GRTRACE_FORMAT_CSV && column->name; column++)
		fprintf(rows->out, "%s%c", column->name, column[1].name ? ',' : '\n');
	for (size_t i = 0; i < rows->nr_layouts; i++) {
		const char *title = rows->headings[i].title;

		rows->layouts[i].width = MAX(rows->layouts[i].width, width_of(title));
		put_padded(rows, i, title);
	}
}

static void put_csv_row(FILE *out, const struct grtrace_column *column, const void *row)
{
	for (; column->name; column++) {
		struct grtrace_cell cell = column->cell(row, column->which);

		if (cell.type == GRTRACE_CELL_TEXT)
			grtrace_text_put_csv(out, cell.text);
		else if (cell.type != GRTRACE_CELL_EMPTY)
			fputs(grtrace_cell_label(cell).text, out);
		fputc(column[1].name ? ',' : '\n', out);
	}
}

void grtrace_cell_put_json(struct grtrace_json *json, const char *key, struct grtrace_cell cell)
{
	switch (cell.type) {
	case GRTRACE_CELL_EMPTY:
		grtrace_json_null(json, key);
		break;
	case GRTRACE_CELL_TEXT:
		grtrace_json_text(json, key, cell.text);
		break;
	case GRTRACE_CELL_ADDRESS:
		grtrace_json_text(json, key, grtrace_cell_label(cell).text);
		break;
	case GRTRACE_CELL_DECIMAL:
		grtrace_json_number(json, key, cell.text);
		break;
	case GRTRACE_CELL_COUNT:
		grtrace_json_uint(json, key, (uint64_t)cell.number);
		break;
	case GRTRACE_CELL_BASIS_POINTS:
	case GRTRACE_CELL_HUNDREDTHS:
		grtrace_json_fixed(json, key, cell.number, 2);
		break;
	default:
		grtrace_json_int(json, key, cell.number);
	}
}

void grtrace_row_put_json(struct grtrace_json *json, const char *key,
			  const struct grtrace_column *columns, const void *row)
{
	grtrace_json_object(json, key, GRTRACE_JSON_ONE_LINE);
	for (; columns->name; columns++)
		grtrace_cell_put_json(json, columns->name, columns->cell(row, columns->which));
	grtrace_json_close(json);
}

void grtrace_rows_put(struct grtrace_rows *rows, const void *row)
{
	char buf[SHOWN_MAX];

	if (!rows->nr_put++)
		put_head(rows);
	if (rows->format == GRTRACE_FORMAT_CSV)
		put_csv_row(rows->out, rows->columns, row);
	else if (rows->format == GRTRACE_FORMAT_JSON)
		grtrace_row_put_json(rows->json, NULL, rows->columns, row);
	for (size_t i = 0; i < rows->nr_layouts; i++) {
		const struct grtrace_column *column = rows->layouts[i].column;

		put_padded(rows, i, show(rows, column->cell(row, column->which), buf));
	}
}

void grtrace_rows_end(struct grtrace_rows *rows)
{
	if (!rows->nr_put && rows->format != GRTRACE_FORMAT_HTML)
		put_head(rows);
	if (rows->json == &rows->document)
		grtrace_json_finish(rows->json);
	else if (rows->json)
		grtrace_json_close(rows->json);
	GRTRACE_HASH_FREE(rows->names);
}

void grtrace_rows_put_table(struct grtrace_rows *rows, struct grtrace_table table)
{
	for (size_t row = 0; row < table.nr_rows; row++)
		grtrace_rows_measure(rows, (const char *)table.rows + row * table.row_size);
	for (size_t row = 0; row < table.nr_rows; row++)
		grtrace_rows_put(rows, (const char *)table.rows + row * table.row_size);
}

void grtrace_table_put(FILE *out, enum grtrace_format format, struct grtrace_table table,
		       const struct grtrace_heading *headings)
{
	struct grtrace_rows rows;

	grtrace_rows_init(&rows, out, format, table.columns, headings);
	grtrace_rows_put_table(&rows, table);
	grtrace_rows_end(&rows);
}

void grtrace_table_put_first(FILE *out, const char *title, struct grtrace_table table,
			     const struct grtrace_heading *headings, size_t most)
{
	size_t nr_rows = table.nr_rows;

	if (!nr_rows)
		return;
	fprintf(out, "\n%s\n", title);
	table.nr_rows = MIN(nr_rows, most);
	grtrace_table_put(out, GRTRACE_FORMAT_TEXT, table, headings);
	if (nr_rows > most)
		fprintf(out, "... and %zu more; --format json has them all\n", nr_rows - most);
}

void grtrace_table_put_section(FILE *out, const char *title, struct grtrace_table table,
			       const struct grtrace_heading *headings)
{
	grtrace_table_put_first(out, title, table, headings, SECTION_ROWS);
}

void grtrace_table_put_json(struct grtrace_json *json, const char *key, struct grtrace_table table)
{
	struct grtrace_rows rows;

	grtrace_rows_init_json(&rows, json, key, table.columns);
	grtrace_rows_put_table(&rows, table);
	grtrace_rows_end(&rows);
}
