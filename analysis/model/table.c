// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/table.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/digits.h"
#include "common/names.h"

struct grtrace_cell grtrace_cell_text(const char *text)
{
	return (struct grtrace_cell){ .type = *text ? GRTRACE_CELL_TEXT : GRTRACE_CELL_EMPTY,
				      .text = text };
}

struct grtrace_cell grtrace_cell_long_name(const char *text)
{
	struct grtrace_cell cell = grtrace_cell_text(text);

	cell.is_long_name = true;
	return cell;
}

struct grtrace_cell grtrace_cell_number(int type, int64_t number)
{
	bool known = type == GRTRACE_CELL_ADDRESS ? number != 0 : number >= 0;

	return (struct grtrace_cell){ .type = known ? type : GRTRACE_CELL_EMPTY, .number = number };
}

struct grtrace_cell grtrace_cell_bounded(int type, int64_t number, enum grtrace_bound bound)
{
	struct grtrace_cell cell = grtrace_cell_number(type, number);

	cell.bound = cell.type == GRTRACE_CELL_EMPTY ? GRTRACE_EXACT : bound;
	return cell;
}

struct grtrace_cell grtrace_cell_bound_of(struct grtrace_cell cell)
{
	return grtrace_cell_text(grtrace_bound_name(cell.bound));
}

struct grtrace_cell grtrace_cell_bounds(const struct grtrace_column *columns,
					struct grtrace_cell (*own)(const void *row, int which),
					const void *row)
{
	static char words[2048];
	size_t len = 0;

	words[0] = '\0';
	for (; columns->name && len < sizeof(words); columns++) {
		enum grtrace_bound bound = columns->cell == own ?
						   GRTRACE_EXACT :
						   columns->cell(row, columns->which).bound;

		if (bound)
			len += snprintf(words + len, sizeof(words) - len, "%s%s=%s", len ? " " : "",
					columns->name, grtrace_bound_name(bound));
	}
	return grtrace_cell_text(words);
}

struct grtrace_cell grtrace_cell_name(const char *const *names, int64_t value)
{
	return grtrace_cell_text(value ? grtrace_name_of(names, value) : "");
}

struct grtrace_cell grtrace_cell_sizes(const uint32_t size[3])
{
	static char text[40];

	snprintf(text, sizeof(text), "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1], size[2]);
	return size[0] ? grtrace_cell_text(text) : GRTRACE_NO_CELL;
}

struct grtrace_cell grtrace_cell_member(const void *row, int which)
{
	const void *at = (const char *)row + (which & 0xffff);
	int type = which >> 24, size = which >> 16 & 0xff;
	int64_t number;

	if (type == GRTRACE_CELL_TEXT)
		return grtrace_cell_text(size ? at : *(const char *const *)at);
	if (size == sizeof(number))
		memcpy(&number, at, sizeof(number));
	else
		number = size == sizeof(int) ? *(const int *)at : *(const bool *)at;
	return grtrace_cell_number(type, number);
}

struct grtrace_cell grtrace_cell_pointee(const void *row, int which)
{
	return grtrace_cell_member(*(const void *const *)row, which);
}

const struct grtrace_column *grtrace_column_find(const struct grtrace_column *columns,
						 const char *name)
{
	while (columns->name && strcmp(columns->name, name) != 0)
		columns++;
	assert(columns->name);
	return columns;
}

struct grtrace_label grtrace_cell_label(struct grtrace_cell cell)
{
	struct grtrace_label label;

	if (cell.type == GRTRACE_CELL_COUNT)
		*grtrace_digits_unsigned(label.text, cell.number) = '\0';
	else if (cell.type == GRTRACE_CELL_DECIMAL)
		snprintf(label.text, sizeof(label.text), "%s", cell.text);
	else if (cell.type == GRTRACE_CELL_ADDRESS)
		*grtrace_digits_hex(stpcpy(label.text, "0x"), cell.number) = '\0';
	else if (cell.type == GRTRACE_CELL_BASIS_POINTS || cell.type == GRTRACE_CELL_HUNDREDTHS)
		*grtrace_digits_fixed(label.text, cell.number, 2) = '\0';
	else
		*grtrace_digits_signed(label.text, cell.number) = '\0';
	return label;
}

struct grtrace_table grtrace_table_row(struct grtrace_table table, size_t row)
{
	table.rows = (const char *)table.rows + row * table.row_size;
	table.nr_rows = 1;
	return table;
}

static void walk_row(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_table *table = subject;

	for (const struct grtrace_column *column = table->columns; column->name; column++)
		fn(data, &(struct grtrace_arg){ column->name,
						column->cell(table->rows, column->which), NULL });
}

struct grtrace_args grtrace_args_of_row(const struct grtrace_table *table)
{
	return (struct grtrace_args){ walk_row, table };
}

static void walk_list(const void *subject, grtrace_arg_fn fn, void *data)
{
	for (const struct grtrace_arg *arg = subject; arg->name; arg++)
		fn(data, arg);
}

struct grtrace_args grtrace_args_of_list(const struct grtrace_arg *list)
{
	return (struct grtrace_args){ walk_list, list };
}
