// SPDX-License-Identifier: GPL-2.0
/*
 * From the top, a row has its levels of waits, its boxes, and under its base line a key.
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
#include "plugins/kernelshark/rows.h"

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
/* The fewest characters of a name that are worth showing. */
#define MIN_CUT_LEN 6
/* How many of a pixel's spans lend it their colours. */
#define SAMPLES 4
/* Lines across the rows are left out where they would be fewer pixels apart than this. */
#define LINE_MIN_PITCH 8

struct painter {
	const struct grtrace_shark_rows *rows;
	const struct grtrace_shark_row *row;
	const struct grtrace_shark_frame *frame;
	const struct grtrace_canvas *canvas;
	/* The layer in hand. */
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

/* Writes as many of a caption's phrases as fit. Returns their width. */
static int write_words(const struct painter *painter, const char *caption, int left, int right,
		       int baseline, uint32_t rgb)
{
	const struct grtrace_canvas *canvas = painter->canvas;
	char text[sizeof(struct grtrace_caption)];
	size_t len = strnlen(caption, sizeof(text) - 1);

	for (size_t i = 0; i < len; i++)
		text[i] = caption[i] == '\t' ? ' ' : caption[i];
	while (len) {
		const char *tab = memrchr(caption, '\t', len);
		int width;

		text[len] = '\0';
		width = canvas->text_width(canvas->data, text);
		if (width <= right - left) {
			canvas->text(canvas->data, painter->frame->left + left, baseline, rgb,
				     text);
			return width;
		}
		len = tab ? tab - caption : 0;
	}
	return 0;
}

/* Writes the beginning of the caption's first phrase, and @nr_more characters of what follows it. */
static bool write_cut(const struct painter *painter, const char *caption, int nr_more, int left,
		      int right, int baseline, uint32_t rgb)
{
	int first = (int)strcspn(caption, "\t");
	/* No character is narrower than a quarter of the font's size. */
	int len = MIN(first - 1, (right - left) * 4 / GRTRACE_FONT_SIZE);
	struct grtrace_caption cut;

	for (; len >= MIN_CUT_LEN; len--) {
		snprintf(cut.text, sizeof(cut.text), "%.*s.. %.*s", len, caption, nr_more,
			 caption + first + !!nr_more);
		if (write_words(painter, cut.text, left, right, baseline, rgb))
			return true;
	}
	return false;
}

/* If not even the first phrase fits, which may be a kernel's long name, that is cut. */
static void write_caption(const struct painter *painter, const char *caption, int left, int right,
			  int baseline, uint32_t rgb)
{
	const char *tab = strchr(caption, '\t');
	int second = tab ? (int)strcspn(tab + 1, "\t") : 0;

	if (!write_words(painter, caption, left, right, baseline, rgb) &&
	    !(second && write_cut(painter, caption, second, left, right, baseline, rgb)))
		write_cut(painter, caption, 0, left, right, baseline, rgb);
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

/* The top of a row's wait levels may reach into the gap above it, as far as the key there. */
static void choose_layer(struct painter *painter, int kind)
{
	const struct grtrace_shark_frame *frame = painter->frame;
	int layers = (int)MAX(1, MIN(painter->row->nr_owners, GRTRACE_WAIT_LEVELS));
	int room = frame->height + ROW_GAP - KEY_HEIGHT - BOX_HEIGHT - 2;
	int pitch = MAX(2, MIN(room / layers, 7));

	painter->kind = kind;
	painter->bottom = frame->base - 1;
	painter->top = painter->bottom - BOX_HEIGHT;
	if (kind < GRTRACE_LAYER_WAITING)
		return;
	painter->bottom =
		painter->top - 1 - pitch * ((kind - GRTRACE_LAYER_WAITING) % GRTRACE_WAIT_LEVELS);
	painter->top = painter->bottom - (pitch - 1);
	if (kind < GRTRACE_LAYER_QUEUED) {
		painter->top += (pitch - 2) / 2;
		painter->bottom = painter->top + (pitch > 4 ? 2 : 1);
	}
}

static uint32_t fill_of(const struct painter *painter, const struct grtrace_layer_span *span)
{
	if (painter->kind >= GRTRACE_LAYER_QUEUED)
		return mix(span->rgb, WHITE, 0.6);
	if (painter->kind >= GRTRACE_LAYER_WAITING)
		return span->rgb;
	if (painter->kind == GRTRACE_LAYER_EVICTED)
		return EVICTED;
	if (span->failed)
		return RED;
	return span->pale ? mix(span->rgb, WHITE, 0.6) : span->rgb;
}

static void draw_span(const struct painter *painter, const struct grtrace_layer_span *span,
		      int left, int right)
{
	uint32_t fill = fill_of(painter, span), edge = mix(fill, BLACK, 0.6);
	int top = painter->top, bottom = painter->bottom;

	if (painter->kind >= GRTRACE_LAYER_WAITING) {
		box(painter, left, top, right, bottom, fill);
		return;
	}
	if (painter->kind == GRTRACE_LAYER_UNSURE) {
		box(painter, left, top, right, bottom, fill);
		fill = WHITE;
		if (right - left > 2)
			box(painter, left + 1, top + 2, right - 1, bottom - 2, fill);
	} else {
		box(painter, left, top, left + 1, bottom, edge);
		box(painter, left + 1, top, right, bottom, fill);
	}
	/* A failed span keeps a strip of its owner's colour. */
	if (fill == RED)
		box(painter, left + 1, bottom - 2, right, bottom, span->rgb);
	if (right - left < GRTRACE_FONT_SIZE + 2 * PAD)
		return;
	/* A caption must stop short of the evictions that are drawn over its box. */
	if (painter->kind == GRTRACE_LAYER_ACTIVE) {
		const struct grtrace_layer *evicted = &painter->row->layers[GRTRACE_LAYER_EVICTED];
		size_t next =
			grtrace_layer_find(evicted, 0, MAX(span->from_ns, painter->frame->from_ns));

		if (next < evicted->nr_spans)
			right = MIN(right, edge_of(painter->frame, evicted->spans[next].from_ns));
	}
	write_caption(painter, grtrace_span_note(painter->rows, span)->caption, left + PAD,
		      right - 1, bottom - 4, fill == RED || fill == EVICTED ? WHITE : BLACK);
}

static int by_value(const void *left, const void *right)
{
	return GRTRACE_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* The spans from @first to @last all reach into the pixel at @x. */
static void draw_column(const struct painter *painter, int x, size_t first, size_t last)
{
	const struct grtrace_layer *layer = &painter->row->layers[painter->kind];
	const struct grtrace_layer_span *a = &layer->spans[first], *b = &layer->spans[last];
	int64_t pixel_ns = painter->frame->pixel_ns;
	int64_t time_ns = painter->frame->from_ns + x * pixel_ns;
	int64_t before_ns = a->before_ns + MAX(time_ns - a->from_ns, 0);
	int64_t covered_ns =
		b->before_ns + MIN(b->to_ns, time_ns + pixel_ns) - b->from_ns - before_ns;
	double share = (double)covered_ns / (double)pixel_ns;
	int height = MAX((int)(share * BOX_HEIGHT + 0.5), COLUMN_MIN_HEIGHT);
	uint32_t fills[SAMPLES];

	if (painter->kind >= GRTRACE_LAYER_WAITING) {
		box(painter, x, painter->top, x + 1, painter->bottom,
		    fill_of(painter, a) | (uint32_t)((1 - share) * 255) << 24);
		return;
	}
	for (int i = 0; i < SAMPLES; i++) {
		int64_t at_ns = before_ns + covered_ns / (2 * SAMPLES) * (2 * i + 1);

		fills[i] = fill_of(painter,
				   &layer->spans[grtrace_layer_reach(layer, first, last, at_ns)]);
	}
	qsort(fills, SAMPLES, sizeof(*fills), by_value);
	for (int i = 0, next = 0; i < SAMPLES; i = next) {
		while (next < SAMPLES && fills[next] == fills[i])
			next++;
		box(painter, x, painter->bottom - height * next / SAMPLES, x + 1,
		    painter->bottom - height * i / SAMPLES, fills[i]);
	}
}

static bool is_wide(const struct grtrace_shark_frame *frame, const struct grtrace_layer_span *span)
{
	return (span->to_ns - span->from_ns) / BOX_MIN_WIDTH >= frame->pixel_ns;
}

/* A wide span has all of a pixel if it covers the pixel's middle. */
static bool takes_pixel(const struct grtrace_shark_frame *frame,
			const struct grtrace_layer_span *span, int x)
{
	return is_wide(frame, span) && edge_of(frame, span->from_ns) <= x &&
	       edge_of(frame, span->to_ns) > x;
}

/* Each turn of the loop draws a pixel or more, and makes two searches. */
static void draw_layer(const struct painter *painter)
{
	const struct grtrace_layer *layer = &painter->row->layers[painter->kind];
	const struct grtrace_shark_frame *frame = painter->frame;
	const struct grtrace_layer_span *spans = layer->spans;
	size_t first = 0, end;

	for (int x = 0; x < frame->width; x++) {
		int64_t time_ns = frame->from_ns + x * frame->pixel_ns;
		int64_t next_ns = time_ns + frame->pixel_ns;
		const struct grtrace_layer_span *wide = NULL;

		first = grtrace_layer_find(layer, first, time_ns);
		if (first == layer->nr_spans)
			return;
		if (spans[first].from_ns >= next_ns) {
			x = (int)MIN((spans[first].from_ns - frame->from_ns) / frame->pixel_ns - 1,
				     frame->width);
			continue;
		}
		end = grtrace_layer_find(layer, first, next_ns);
		end += end < layer->nr_spans && spans[end].from_ns < next_ns;
		/* Only the first and the last span can be wide. */
		if (takes_pixel(frame, &spans[first], x))
			wide = &spans[first];
		else if (takes_pixel(frame, &spans[end - 1], x))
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

static void shade(const struct painter *painter, int left, int right, const char *reason)
{
	const struct grtrace_shark_frame *frame = painter->frame;

	if (left >= right)
		return;
	box(painter, left, frame->base - frame->height, right, frame->base - 1, SHADE);
	write_words(painter, reason, left + PAD, right,
		    frame->base - frame->height + GRTRACE_FONT_SIZE - 1, GREY);
}

/* Shades all that lies outside @time, within the pixels from *@left to *@right, and narrows those. */
static void shade_outside(const struct painter *painter, struct grtrace_interval time,
			  const char *reason, int *left, int *right)
{
	int from = time.from_ns == INT64_MIN ? *left : edge_of(painter->frame, time.from_ns);
	int to = time.to_ns == INT64_MAX ? *right : edge_of(painter->frame, time.to_ns);

	from = MIN(MAX(from, *left), *right);
	to = MIN(MAX(to, from), *right);
	shade(painter, *left, from, reason);
	shade(painter, to, *right, reason);
	*left = from;
	*right = to;
}

/* The background is grey where an empty row does not mean an idle one. */
static void draw_background(const struct painter *painter)
{
	int left = 0, right = painter->frame->width;

	shade_outside(painter, painter->rows->selected, "not selected", &left, &right);
	if (painter->row->caveat[0])
		shade(painter, left, right, painter->row->caveat);
	else
		shade_outside(painter, painter->rows->loss_free, "events may be missing", &left,
			      &right);
}

/* A flag that is as tall as the row at any zoom, with its caption's first phrase if there is room. */
static void draw_failures(const struct painter *painter)
{
	const struct grtrace_layer *layer = &painter->row->layers[GRTRACE_LAYER_FAILED];
	const struct grtrace_shark_frame *frame = painter->frame;
	int64_t end_ns = frame->from_ns + frame->width * frame->pixel_ns;
	size_t i = grtrace_layer_find(layer, 0, frame->from_ns);
	int top = frame->base - frame->height - (ROW_GAP - KEY_HEIGHT), free_from = 0;

	while (i < layer->nr_spans && layer->spans[i].from_ns <= end_ns) {
		int x = edge_of(frame, layer->spans[i].from_ns), width;
		const char *caption = grtrace_span_note(painter->rows, &layer->spans[i])->caption;
		struct grtrace_caption words;

		box(painter, x - 1, top, x + 1, painter->bottom, RED);
		snprintf(words.text, sizeof(words.text), "%.*s", (int)strcspn(caption, "\t"),
			 caption);
		width = painter->canvas->text_width(painter->canvas->data, words.text) + 2 * PAD;
		/* It flies to the left at the right edge. */
		if (MIN(x, frame->width - width) >= free_from) {
			int left = x + width <= frame->width ? x : x - width;

			box(painter, left, top, left + width, top + GRTRACE_FONT_SIZE + 1, RED);
			write_words(painter, words.text, left + PAD, left + width,
				    top + GRTRACE_FONT_SIZE - 1, WHITE);
			free_from = left + width + 1;
		}
		i = grtrace_layer_find(layer, i + 1, frame->from_ns + (x + 1) * frame->pixel_ns);
	}
}

/* The next span of a layer of instants that is in a later pixel than @x. */
static size_t next_instant(const struct grtrace_layer *layer,
			   const struct grtrace_shark_frame *frame, size_t i, int x)
{
	return grtrace_layer_find(layer, i + 1,
				  frame->from_ns + x * frame->pixel_ns + frame->pixel_ns / 2);
}

/* Where an instant is drawn. Past the last one, that is the right edge. */
static int place_of(const struct grtrace_layer *layer, const struct grtrace_shark_frame *frame,
		    size_t i)
{
	return i < layer->nr_spans ? edge_of(frame, layer->spans[i].from_ns) : frame->width;
}

/* Ticks, which reach above the boxes. A name has the room up to the next tick. */
static void draw_labels(const struct painter *painter)
{
	const struct grtrace_layer *layer = &painter->row->layers[GRTRACE_LAYER_LABELS];
	const struct grtrace_shark_frame *frame = painter->frame;
	size_t i = grtrace_layer_find(layer, 0, frame->from_ns);

	for (int x = place_of(layer, frame, i), next; x < frame->width; x = next) {
		const struct grtrace_layer_span *span = &layer->spans[i];

		i = next_instant(layer, frame, i, x);
		next = place_of(layer, frame, i);
		box(painter, x, painter->top - GRTRACE_FONT_SIZE, x + 1, painter->bottom,
		    mix(span->rgb, BLACK, 0.7));
		if (next - x >= GRTRACE_FONT_SIZE + 2 * PAD)
			write_caption(painter, grtrace_span_note(painter->rows, span)->caption,
				      x + PAD, next - 1, painter->top - PAD, BLACK);
	}
}

/* Whether the instants in sight, of which @first is the first, are far enough apart for lines. */
static bool are_sparse(const struct grtrace_layer *layer, const struct grtrace_shark_frame *frame,
		       size_t first)
{
	size_t end =
		grtrace_layer_find(layer, first, frame->from_ns + frame->width * frame->pixel_ns);

	return end > first &&
	       (end - 1 - first) * LINE_MIN_PITCH <=
		       (size_t)(place_of(layer, frame, end - 1) - place_of(layer, frame, first));
}

/*
 * The lines of one row, as they cross this one. On their own row they also stand above the boxes,
 * at any zoom. Every second display has its lines dashed.
 */
static void draw_lines(const struct painter *painter, const struct grtrace_shark_row *of,
		       bool dashed)
{
	const struct grtrace_layer *layer = &of->layers[GRTRACE_LAYER_LINES];
	const struct grtrace_shark_frame *frame = painter->frame;
	size_t i = grtrace_layer_find(layer, 0, frame->from_ns);
	bool crosses = are_sparse(layer, frame, i);
	/* The rows' base lines stay unbroken. */
	int top = frame->base - frame->height - ROW_GAP + PAD, bottom = frame->base - 1;
	int dash = dashed ? 4 : bottom - top;

	if (!crosses && of != painter->row)
		return;
	for (int x; (x = place_of(layer, frame, i)) < frame->width;
	     i = next_instant(layer, frame, i, x)) {
		uint32_t rgb = layer->spans[i].rgb;

		if (of == painter->row)
			box(painter, x, frame->base - frame->height, x + 1, painter->top, rgb);
		for (int y = top; crosses && y < bottom; y += 2 * dash)
			box(painter, x, y, x + 1, MIN(y + dash, bottom), rgb | 0x80U << 24);
	}
}

static void draw_all_lines(const struct painter *painter)
{
	size_t count = 0;

	for (size_t i = 0; i < painter->rows->nr_rows; i++) {
		if (painter->rows->rows[i].layers[GRTRACE_LAYER_LINES].nr_spans)
			draw_lines(painter, &painter->rows->rows[i], count++ % 2);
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
		struct grtrace_caption words;
		size_t length = strlen(lines[i]);

		/* Names differ at their ends, so a long one loses its beginning. */
		for (size_t cut = 0; cut < length; cut++) {
			snprintf(words.text, sizeof(words.text), "%s%s", cut ? ".." : "",
				 lines[i] + cut);
			if (write_words(painter, words.text, left + PAD, -MARGIN,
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
		const char *label = row->owners[i].label;

		if (x + swatch + PAD + canvas->text_width(canvas->data, label) > right) {
			snprintf(words.text, sizeof(words.text), "and %zu more",
				 row->nr_owners - i);
			write_words(painter, words.text, x, painter->frame->width, baseline, GREY);
			return;
		}
		box(painter, x, baseline - swatch, x + swatch, baseline, row->owners[i].rgb);
		x += swatch + PAD;
		x += write_words(painter, label, x, right, baseline, GREY) + 4 * PAD;
	}
}

/* From the lowest to the one that is drawn over all: lines go over bars. */
static int layer_in_turn(int turn)
{
	static const int boxes[] = { GRTRACE_LAYER_UNSURE, GRTRACE_LAYER_ACTIVE,
				     GRTRACE_LAYER_EVICTED };

	return turn < (int)ARRAY_SIZE(boxes) ?
		       boxes[turn] :
		       GRTRACE_NR_LAYERS - 1 - (turn - (int)ARRAY_SIZE(boxes));
}

#define NR_TURNS (GRTRACE_LAYER_FAILED + 2 * GRTRACE_WAIT_LEVELS)

void grtrace_picture_draw(const struct grtrace_shark_rows *rows, size_t index,
			  const struct grtrace_shark_frame *frame,
			  const struct grtrace_canvas *canvas)
{
	struct painter painter = { rows, &rows->rows[index], frame, .canvas = canvas };

	if (frame->pixel_ns <= 0 || frame->width <= 0)
		return;
	draw_name(&painter);
	draw_key(&painter);
	draw_background(&painter);
	choose_layer(&painter, GRTRACE_LAYER_LINES);
	draw_all_lines(&painter);
	for (int turn = 0; turn < NR_TURNS; turn++) {
		choose_layer(&painter, layer_in_turn(turn));
		draw_layer(&painter);
	}
	choose_layer(&painter, GRTRACE_LAYER_FAILED);
	draw_labels(&painter);
	draw_failures(&painter);
}

void grtrace_picture_draw_lines(const struct grtrace_shark_rows *rows,
				const struct grtrace_shark_frame *frame,
				const struct grtrace_canvas *canvas)
{
	if (frame->pixel_ns > 0 && frame->width > 0)
		draw_all_lines(&(struct painter){ rows, NULL, frame, .canvas = canvas });
}

/* The span at the pixel, or failing that one within @reach pixels of it. */
static const struct grtrace_layer_span *span_near(const struct painter *painter, int kind, int x,
						  int reach)
{
	const struct grtrace_layer *layer = &painter->row->layers[kind];
	const struct grtrace_shark_frame *frame = painter->frame;
	int64_t time_ns = frame->from_ns + x * frame->pixel_ns + frame->pixel_ns / 2;
	size_t i = grtrace_layer_find(layer, 0, time_ns - reach * frame->pixel_ns);

	return i < layer->nr_spans && layer->spans[i].from_ns <= time_ns + reach * frame->pixel_ns ?
		       &layer->spans[i] :
		       NULL;
}

const struct grtrace_record_key *grtrace_picture_record_at(const struct grtrace_shark_rows *rows,
							   size_t index,
							   const struct grtrace_shark_frame *frame,
							   int x, int y)
{
	struct painter painter = { rows, &rows->rows[index], .frame = frame };
	const struct grtrace_record_key *record;
	const struct grtrace_layer_span *span;

	x -= frame->left;
	if (x < 0 || x >= frame->width || y > frame->base ||
	    y < frame->base - frame->height - (ROW_GAP - KEY_HEIGHT))
		return NULL;
	span = span_near(&painter, GRTRACE_LAYER_FAILED, x, 2) ?:
		       span_near(&painter, GRTRACE_LAYER_LABELS, x, 2);
	for (int reach = 0; reach <= PAD; reach += PAD) {
		for (int turn = NR_TURNS - 1; !span && turn >= 0; turn--) {
			int kind = layer_in_turn(turn);
			bool is_line = kind >= GRTRACE_LAYER_WAITING && kind < GRTRACE_LAYER_QUEUED;

			/* A thin line is as easy to hit as the bar that follows it. */
			choose_layer(&painter, is_line ? kind + GRTRACE_WAIT_LEVELS : kind);
			if (y >= painter.top && y <= painter.bottom)
				span = span_near(&painter, kind, x, reach);
		}
	}
	record = span ? &grtrace_span_note(rows, span)->record : NULL;
	return record && record->time_ns ? record : NULL;
}
