// SPDX-License-Identifier: GPL-2.0
/*
 * From the top, a row has its wait lanes, the lane of execution, and under its base line a key.
 *
 * A span of a few pixels is drawn as itself. Shorter ones are summed for each pixel, and the sum
 * shows: a ring that is idle for most of a pixel must not look busy.
 */
#include "plugins/kernelshark/picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/macros.h"
#include "plugins/kernelshark/label.h"

#define WHITE 0xffffff
#define BLACK 0x000000
#define GREY 0x606060
#define SHADE 0xe8e8e8
#define RED 0xe00000
#define EVICTED 0x303030

/* In pixels. KernelShark leaves 20 between rows, and 15 on each side of a row's name. */
#define ROW_GAP 20
#define MARGIN 15
#define KEY_HEIGHT 14
#define BOX_HEIGHT 17
#define BOX_MIN_WIDTH 3
#define COLUMN_MIN_HEIGHT 3
#define PAD 3
/* How many of a pixel's spans lend it their colours. */
#define SAMPLES 4

struct painter {
	const struct grtrace_shark_row *row;
	const struct grtrace_shark_frame *frame;
	const struct grtrace_canvas *canvas;
	/* The lane in hand. */
	int kind;
	int top;
	int bottom;
};

static void box(const struct painter *painter, int left, int top, int right, int bottom,
		uint32_t rgb)
{
	int x = painter->frame->left;

	painter->canvas->box(painter->canvas->data, x + left, top, x + right, bottom, rgb);
}

/* As many of the words as fit. Returns their width. */
static int write_words(const struct painter *painter, struct grtrace_caption *words, int left,
		       int right, int baseline, uint32_t rgb)
{
	const struct grtrace_canvas *canvas = painter->canvas;

	while (words->count--) {
		int width;

		words->text[words->ends[words->count]] = '\0';
		width = canvas->text_width(canvas->data, words->text);
		if (width <= right - left) {
			canvas->text(canvas->data, painter->frame->left + left, baseline, rgb,
				     words->text);
			return width;
		}
	}
	return 0;
}

static uint32_t mix(uint32_t rgb, uint32_t other, double share)
{
	uint32_t mixed = 0;

	for (int shift = 0; shift < 24; shift += 8)
		mixed |= (uint32_t)((rgb >> shift & 0xff) * share +
				    (other >> shift & 0xff) * (1 - share) + 0.5)
			 << shift;
	return mixed;
}

/* The pixel whose left edge is nearest. */
static int edge_of(const struct grtrace_shark_frame *frame, int64_t time_ns)
{
	int64_t x = (time_ns - frame->from_ns + frame->pixel_ns / 2) / frame->pixel_ns;

	return (int)MAX(0, MIN(x, frame->width));
}

/* The top of a row's wait lanes may reach into the gap above it, as far as the key there. */
static void choose_lane(struct painter *painter, int kind)
{
	const struct grtrace_shark_frame *frame = painter->frame;
	int lanes = (int)MAX(1, MIN(painter->row->nr_owners, GRTRACE_WAIT_LANES));
	int room = frame->height + ROW_GAP - KEY_HEIGHT - BOX_HEIGHT - 2;
	int pitch = MAX(2, MIN(room / lanes, 7));

	painter->kind = kind;
	painter->bottom = frame->base - 1;
	painter->top = painter->bottom - BOX_HEIGHT;
	if (kind < GRTRACE_LANE_SCHED)
		return;
	painter->bottom =
		painter->top - 1 - pitch * ((kind - GRTRACE_LANE_SCHED) % GRTRACE_WAIT_LANES);
	painter->top = painter->bottom - (pitch - 1);
	if (kind < GRTRACE_LANE_QUEUED) {
		painter->top += (pitch - 2) / 2;
		painter->bottom = painter->top + (pitch > 4 ? 2 : 1);
	}
}

static uint32_t fill_of(const struct painter *painter, const struct grtrace_lane_span *span)
{
	if (painter->kind >= GRTRACE_LANE_QUEUED)
		return mix(span->rgb, WHITE, 0.6);
	if (painter->kind >= GRTRACE_LANE_SCHED)
		return span->rgb;
	if (painter->kind == GRTRACE_LANE_EVICTED)
		return EVICTED;
	if (span->failed)
		return RED;
	/* Nothing shows whether a queue has work, so it is as pale as a job that waits. */
	return painter->row->queue || painter->row->tsg ? mix(span->rgb, WHITE, 0.6) : span->rgb;
}

static void draw_span(const struct painter *painter, const struct grtrace_lane_span *span, int left,
		      int right)
{
	uint32_t fill = fill_of(painter, span), edge = mix(fill, BLACK, 0.6);
	int top = painter->top, bottom = painter->bottom;
	struct grtrace_caption words;

	if (painter->kind >= GRTRACE_LANE_SCHED) {
		box(painter, left, top, right, bottom, fill);
		return;
	}
	if (painter->kind == GRTRACE_LANE_UNSURE) {
		box(painter, left, top, right, bottom, fill);
		fill = WHITE;
		if (right - left > 2)
			box(painter, left + 1, top + 2, right - 1, bottom - 2, fill);
	} else {
		box(painter, left, top, left + 1, bottom, edge);
		box(painter, left + 1, top, right, bottom, fill);
	}
	/* A failed job keeps a strip of its owner's colour. */
	if (fill == RED)
		box(painter, left + 1, bottom - 2, right, bottom, span->rgb);
	if (right - left < GRTRACE_FONT_SIZE + 2 * PAD)
		return;
	/* A queue's label must stop short of its evictions. */
	if (painter->row->queue && painter->kind == GRTRACE_LANE_ACTIVE) {
		const struct grtrace_lane *evicted = &painter->row->lanes[GRTRACE_LANE_EVICTED];
		size_t next = grtrace_lane_find(evicted, 0, painter->frame->from_ns);

		if (next < evicted->nr_spans)
			right = MIN(right, edge_of(painter->frame, evicted->spans[next].from_ns));
	}
	grtrace_caption_of_span(&words, painter->row, painter->kind, span);
	write_words(painter, &words, left + PAD, right - 1, bottom - 4,
		    fill == RED || fill == EVICTED ? WHITE : BLACK);
}

static int by_value(const void *left, const void *right)
{
	return GRTRACE_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* The spans from @first to @last all reach into the pixel at @x. */
static void draw_column(const struct painter *painter, int x, size_t first, size_t last)
{
	const struct grtrace_lane *lane = &painter->row->lanes[painter->kind];
	const struct grtrace_lane_span *a = &lane->spans[first], *b = &lane->spans[last];
	int64_t pixel_ns = painter->frame->pixel_ns;
	int64_t time_ns = painter->frame->from_ns + x * pixel_ns;
	int64_t before_ns = a->before_ns + MAX(time_ns - a->from_ns, 0);
	int64_t covered_ns =
		b->before_ns + MIN(b->to_ns, time_ns + pixel_ns) - b->from_ns - before_ns;
	double share = (double)covered_ns / (double)pixel_ns;
	int height = MAX((int)(share * BOX_HEIGHT + 0.5), COLUMN_MIN_HEIGHT);
	uint32_t fills[SAMPLES];

	if (painter->kind >= GRTRACE_LANE_SCHED) {
		box(painter, x, painter->top, x + 1, painter->bottom,
		    fill_of(painter, a) | (uint32_t)((1 - share) * 255) << 24);
		return;
	}
	for (int i = 0; i < SAMPLES; i++) {
		int64_t at_ns = before_ns + covered_ns / (2 * SAMPLES) * (2 * i + 1);

		fills[i] = fill_of(painter,
				   &lane->spans[grtrace_lane_reach(lane, first, last, at_ns)]);
	}
	qsort(fills, SAMPLES, sizeof(*fills), by_value);
	for (int i = 0, next = 0; i < SAMPLES; i = next) {
		while (next < SAMPLES && fills[next] == fills[i])
			next++;
		box(painter, x, painter->bottom - height * next / SAMPLES, x + 1,
		    painter->bottom - height * i / SAMPLES, fills[i]);
	}
}

static bool is_wide(const struct grtrace_shark_frame *frame, const struct grtrace_lane_span *span)
{
	return (span->to_ns - span->from_ns) / BOX_MIN_WIDTH >= frame->pixel_ns;
}

/* Each turn takes a pixel or more, and two searches. */
static void draw_lane(const struct painter *painter)
{
	const struct grtrace_lane *lane = &painter->row->lanes[painter->kind];
	const struct grtrace_shark_frame *frame = painter->frame;
	const struct grtrace_lane_span *spans = lane->spans;
	size_t first = 0, end;

	for (int x = 0; x < frame->width; x++) {
		int64_t time_ns = frame->from_ns + x * frame->pixel_ns;
		int64_t next_ns = time_ns + frame->pixel_ns;
		const struct grtrace_lane_span *wide = NULL;

		first = grtrace_lane_find(lane, first, time_ns);
		if (first == lane->nr_spans)
			return;
		if (spans[first].from_ns >= next_ns) {
			x = (int)MIN((spans[first].from_ns - frame->from_ns) / frame->pixel_ns - 1,
				     frame->width);
			continue;
		}
		end = grtrace_lane_find(lane, first, next_ns);
		end += end < lane->nr_spans && spans[end].from_ns < next_ns;
		/* Only the first and the last can be wide. One that has the pixel's middle takes
		 * it. */
		if (is_wide(frame, &spans[first]) && edge_of(frame, spans[first].from_ns) <= x &&
		    edge_of(frame, spans[first].to_ns) > x)
			wide = &spans[first];
		else if (is_wide(frame, &spans[end - 1]) &&
			 edge_of(frame, spans[end - 1].from_ns) <= x &&
			 edge_of(frame, spans[end - 1].to_ns) > x)
			wide = &spans[end - 1];
		if (wide) {
			draw_span(painter, wide, x, edge_of(frame, wide->to_ns));
			x = edge_of(frame, wide->to_ns) - 1;
		} else {
			size_t from = first + is_wide(frame, &spans[first]);

			end -= is_wide(frame, &spans[end - 1]);
			if (from < end)
				draw_column(painter, x, from, end - 1);
		}
	}
}

static void draw_doubt(const struct painter *painter, int left, int right)
{
	const struct grtrace_shark_frame *frame = painter->frame;
	struct grtrace_caption words = { "events may be missing", { 21 }, 1 };

	if (left >= right)
		return;
	if (painter->row->thinned)
		words = (struct grtrace_caption){ "thinned: gaps may hide jobs", { 8, 27 }, 2 };
	box(painter, left, frame->base - frame->height, right, frame->base - 1, SHADE);
	write_words(painter, &words, left + PAD, right,
		    frame->base - frame->height + GRTRACE_FONT_SIZE - 1, GREY);
}

/* A flag that is as tall as the row at any zoom, with the error's name if there is room. */
static void draw_failures(const struct painter *painter)
{
	const struct grtrace_lane *lane = &painter->row->lanes[GRTRACE_LANE_FAILED];
	const struct grtrace_shark_frame *frame = painter->frame;
	int64_t end_ns = frame->from_ns + frame->width * frame->pixel_ns;
	size_t i = grtrace_lane_find(lane, 0, frame->from_ns);
	int top = frame->base - frame->height - (ROW_GAP - KEY_HEIGHT), free_from = 0;

	while (i < lane->nr_spans && lane->spans[i].from_ns <= end_ns) {
		int x = edge_of(frame, lane->spans[i].from_ns), width;
		struct grtrace_caption words;

		box(painter, x - 1, top, x + 1, painter->bottom, RED);
		grtrace_caption_of_span(&words, painter->row, GRTRACE_LANE_FAILED, &lane->spans[i]);
		width = painter->canvas->text_width(painter->canvas->data, words.text) + 2 * PAD;
		/* It flies to the left at the right edge. */
		if (MIN(x, frame->width - width) >= free_from) {
			int left = x + width <= frame->width ? x : x - width;

			box(painter, left, top, left + width, top + GRTRACE_FONT_SIZE + 1, RED);
			write_words(painter, &words, left + PAD, left + width,
				    top + GRTRACE_FONT_SIZE - 1, WHITE);
			free_from = left + width + 1;
		}
		i = grtrace_lane_find(lane, i + 1, frame->from_ns + (x + 1) * frame->pixel_ns);
	}
}

/* KernelShark's own label has the made-up pid in it, so it is covered. */
static void draw_name(const struct painter *painter)
{
	const struct grtrace_shark_frame *frame = painter->frame;
	const char *lines[] = { painter->row->name, painter->row->detail };
	int left = MARGIN - frame->left, count = lines[1][0] ? 2 : 1;

	box(painter, left, frame->base - frame->height, -MARGIN, frame->base, SHADE);
	for (int i = 0; i < count; i++) {
		struct grtrace_caption words = { .count = 1 };
		size_t length = strlen(lines[i]);

		/* Names differ at their ends, so a long one loses its beginning. */
		for (size_t cut = 0; cut < length; cut++) {
			words.count = 1;
			words.ends[0] = snprintf(words.text, sizeof(words.text), "%s%s",
						 cut ? ".." : "", lines[i] + cut);
			if (write_words(painter, &words, left + PAD, -MARGIN,
					frame->base - frame->height / 2 + 4 + 14 * i -
						7 * (count - 1),
					i ? GREY : BLACK))
				break;
		}
	}
}

/* The processes of the row, as many as fit. */
static void draw_key(const struct painter *painter)
{
	const struct grtrace_shark_row *row = painter->row;
	const struct grtrace_canvas *canvas = painter->canvas;
	int baseline = painter->frame->base + KEY_HEIGHT - 2, swatch = 8, x = 0;
	int right = painter->frame->width - canvas->text_width(canvas->data, "and 00000 more");
	struct grtrace_caption words;

	for (size_t i = 0; i < row->nr_owners; i++) {
		grtrace_caption_of_owner(&words, &row->owners[i]);
		if (x + swatch + PAD + canvas->text_width(canvas->data, words.text) > right) {
			words.count = 1;
			words.ends[0] = snprintf(words.text, sizeof(words.text), "and %zu more",
						 row->nr_owners - i);
			write_words(painter, &words, x, painter->frame->width, baseline, GREY);
			return;
		}
		box(painter, x, baseline - swatch, x + swatch, baseline, row->owners[i].rgb);
		x += swatch + PAD;
		x += write_words(painter, &words, x, right, baseline, GREY) + 4 * PAD;
	}
}

/* From the lowest to the one that is drawn over all: lines go over bars. */
static int lane_in_turn(int turn)
{
	static const int boxes[] = { GRTRACE_LANE_UNSURE, GRTRACE_LANE_ACTIVE,
				     GRTRACE_LANE_EVICTED };

	return turn < (int)ARRAY_SIZE(boxes) ?
		       boxes[turn] :
		       GRTRACE_NR_LANES - 1 - (turn - (int)ARRAY_SIZE(boxes));
}

#define NR_TURNS (GRTRACE_NR_LANES - 1)

void grtrace_picture_draw(const struct grtrace_shark_row *row,
			  const struct grtrace_shark_frame *frame,
			  const struct grtrace_canvas *canvas)
{
	struct painter painter = { .row = row, .frame = frame, .canvas = canvas };

	if (frame->pixel_ns <= 0 || frame->width <= 0)
		return;
	draw_name(&painter);
	draw_key(&painter);
	if (row->thinned)
		draw_doubt(&painter, 0, frame->width);
	else if (row->whole.from_ns)
		draw_doubt(&painter, 0, edge_of(frame, row->whole.from_ns));
	if (!row->thinned && row->whole.to_ns != INT64_MAX)
		draw_doubt(&painter, edge_of(frame, row->whole.to_ns), frame->width);
	for (int turn = 0; turn < NR_TURNS; turn++) {
		choose_lane(&painter, lane_in_turn(turn));
		draw_lane(&painter);
	}
	choose_lane(&painter, GRTRACE_LANE_FAILED);
	draw_failures(&painter);
}

/* The span at the pixel, or failing that one within @reach pixels of it. */
static const struct grtrace_job *job_near(const struct grtrace_lane *lane,
					  const struct grtrace_shark_frame *frame, int x, int reach)
{
	int64_t time_ns = frame->from_ns + x * frame->pixel_ns + frame->pixel_ns / 2;
	size_t i = grtrace_lane_find(lane, 0, time_ns - reach * frame->pixel_ns);

	return i < lane->nr_spans && lane->spans[i].from_ns <= time_ns + reach * frame->pixel_ns ?
		       lane->spans[i].subject :
		       NULL;
}

const struct grtrace_job *grtrace_picture_job_at(const struct grtrace_shark_row *row,
						 const struct grtrace_shark_frame *frame, int x,
						 int y)
{
	struct painter painter = { .row = row, .frame = frame };
	const struct grtrace_job *job = NULL;

	x -= frame->left;
	if (row->queue || row->tsg || row->of_xids || x < 0 || x >= frame->width ||
	    y > frame->base || y < frame->base - frame->height - (ROW_GAP - KEY_HEIGHT))
		return NULL;
	job = job_near(&row->lanes[GRTRACE_LANE_FAILED], frame, x, 2);
	for (int reach = 0; reach <= PAD; reach += PAD) {
		for (int turn = NR_TURNS - 1; !job && turn >= 0; turn--) {
			int kind = lane_in_turn(turn);

			/* A thin line is as easy to hit as the bar that follows it. */
			choose_lane(&painter,
				    kind >= GRTRACE_LANE_SCHED && kind < GRTRACE_LANE_QUEUED ?
					    kind + GRTRACE_WAIT_LANES :
					    kind);
			if (y >= painter.top && y <= painter.bottom)
				job = job_near(&row->lanes[kind], frame, x, reach);
		}
	}
	return job;
}
