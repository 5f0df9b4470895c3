/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that make rows. */
#ifndef GRTRACE_SHARK_ROWS_PARTS_H
#define GRTRACE_SHARK_ROWS_PARTS_H

#include "plugins/kernelshark/rows.h"

/* Each process's colour, the same on all rows. */
struct grtrace_palette;

/* The busiest processes are the first to get colours, so theirs differ. */
int grtrace_palette_make(struct grtrace_palette **palette, const struct grtrace_shark_rows *rows);
/* The pid is that of one of the rows' jobs or queues. Ranks begin at 0. */
size_t grtrace_palette_rank(const struct grtrace_palette *palette, int64_t pid);
uint32_t grtrace_palette_rgb(const struct grtrace_palette *palette, int64_t pid);
void grtrace_palette_free(struct grtrace_palette *palette);

/* As in a row. It is open at either end at which the trace is whole. */
struct grtrace_interval grtrace_shark_rows_whole(const struct grtrace_shark_rows *rows);
int grtrace_shark_rows_add_rings(struct grtrace_shark_rows *rows,
				 const struct grtrace_palette *palette);
int grtrace_shark_rows_add_queues(struct grtrace_shark_rows *rows,
				  const struct grtrace_palette *palette);
int grtrace_shark_rows_add_tsgs(struct grtrace_shark_rows *rows,
				const struct grtrace_palette *palette);

#endif
