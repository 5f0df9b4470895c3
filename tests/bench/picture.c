// SPDX-License-Identifier: GPL-2.0
/* Times the laying out of all a trace's rows, without KernelShark. usage: picture TRACE */
#include "plugins/kernelshark/picture.h"

#include <stdio.h>
#include <string.h>

#include "common/units.h"
#include "plugins/kernelshark/load.h"

#define WIDTH 1100
#define FRAMES 200

static void count_box(void *boxes, int left, int top, int right, int bottom, uint32_t rgb)
{
	++*(long *)boxes;
}

static void skip_text(void *data, int left, int baseline, uint32_t rgb, const char *text)
{
}

static int text_width(void *data, const char *text)
{
	return 6 * (int)strlen(text);
}

/* The view shows one part in @zoom of the trace, and moves through it. */
static void measure(const struct grtrace_shark_rows *rows, int zoom)
{
	int64_t length_ns = rows->recorded.to_ns - rows->recorded.from_ns;
	int64_t began_ns = grtrace_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	long boxes = 0;
	const struct grtrace_canvas canvas = { count_box, skip_text, text_width, &boxes };
	struct grtrace_shark_frame frame = { 0, length_ns / zoom / WIDTH + 1, 150, WIDTH, 100, 30 };

	for (int i = 0; i < FRAMES; i++) {
		frame.from_ns =
			rows->recorded.from_ns + (length_ns - length_ns / zoom) / FRAMES * i;
		for (size_t row = 0; row < rows->nr_rows; row++)
			grtrace_picture_draw(rows, row, &frame, &canvas);
	}
	printf("%d %ld %.3f\n", zoom, boxes / FRAMES,
	       (double)(grtrace_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns) / FRAMES / 1e6);
}

int main(int argc, char **argv)
{
	struct grtrace_shark_rows rows;
	int err;

	if (argc != 2)
		return 2;
	err = grtrace_shark_rows_read(&rows, argv[1]);
	if (!err)
		printf("%zu %.2f\n", rows.nr_rows,
		       (double)grtrace_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
	for (int zoom = 1; !err && zoom <= 10000; zoom *= 10)
		measure(&rows, zoom);
	grtrace_shark_rows_free(&rows);
	return !!err;
}
