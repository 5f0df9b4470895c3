/* SPDX-License-Identifier: GPL-2.0 */
/* Lays a row out as boxes and texts. The work follows the pixels, however many spans they hold. */
#ifndef GRTRACE_PICTURE_H
#define GRTRACE_PICTURE_H

#include <stddef.h>
#include <stdint.h>

struct grtrace_record_key;
struct grtrace_shark_rows;

/* Where a row is on the screen. y grows downwards. */
struct grtrace_shark_frame {
	/* The time at the left edge, on the trace's clock. */
	int64_t from_ns;
	int64_t pixel_ns;
	int left;
	int width;
	/* The row stands on this line. */
	int base;
	int height;
};

/*
 * Boxes leave out their right and bottom edges, and the top byte of their colour is how transparent
 * they are. Texts are ASCII, and go over all boxes.
 */
struct grtrace_canvas {
	void (*box)(void *data, int left, int top, int right, int bottom, uint32_t rgb);
	void (*text)(void *data, int left, int baseline, uint32_t rgb, const char *text);
	int (*text_width)(void *data, const char *text);
	void *data;
};

#define GRTRACE_FONT_SIZE 12

/* @index is that of a row. */
void grtrace_picture_draw(const struct grtrace_shark_rows *rows, size_t index,
			  const struct grtrace_shark_frame *frame,
			  const struct grtrace_canvas *canvas);
/* Only the lines that cross all rows, for one of KernelShark's own. */
void grtrace_picture_draw_lines(const struct grtrace_shark_rows *rows,
				const struct grtrace_shark_frame *frame,
				const struct grtrace_canvas *canvas);
/* The record to which a click at that point leads, or NULL. */
const struct grtrace_record_key *grtrace_picture_record_at(const struct grtrace_shark_rows *rows,
							   size_t index,
							   const struct grtrace_shark_frame *frame,
							   int x, int y);

#endif
