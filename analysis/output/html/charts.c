// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/charts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/output/frames/frames.h"
#include "analysis/output/html/table.h"
#include "analysis/output/html/text.h"

#define MAX_CHARTS 4
#define MAX_BARS 400

void grtrace_html_put_histogram(FILE *out, const char *what, const char *subject,
				const struct grtrace_durations *durations)
{
	int64_t counts[GRTRACE_NR_BINS] = { 0 }, tallest = 0, all = durations->values.count;
	int first = GRTRACE_NR_BINS, last = -1;

	if (!all)
		return;
	grtrace_distribution_bins(&durations->values, counts);
	for (int bin = 0; bin < GRTRACE_NR_BINS; bin++) {
		if (!counts[bin])
			continue;
		first = MIN(first, bin);
		last = bin;
		tallest = MAX(tallest, counts[bin]);
	}
	fprintf(out, "<figure class=\"histogram\"><figcaption><b>%s</b> ", what);
	grtrace_html_put(out, subject);
	fputs("</figcaption>\n<table>\n", out);
	for (int bin = first; bin <= last; bin++)
		fprintf(out,
			"<tr><th>%s &ndash; %s</th><td class=\"number\">%" PRId64
			"</td><td class=\"bar\"><i style=\"width:%.1f%%\"></i></td></tr>\n",
			grtrace_duration_label(grtrace_bin_from_ns(bin)).text,
			grtrace_duration_label(grtrace_bin_from_ns(bin + 1)).text, counts[bin],
			counts[bin] ? MAX(100 * (double)counts[bin] / (double)tallest, 1) : 0);
	fputs("</table>\n", out);
	if (durations->nr_bounds)
		fprintf(out,
			"<p class=\"note\">For %" PRId64 " of the %" PRId64
			" jobs this is only a bound.</p>\n",
			durations->nr_bounds, all);
	fputs("</figure>\n", out);
}

struct frame_chart {
	const struct grtrace_display *display;
	int64_t nr_frames;
	int64_t frames_per_bar;
	struct bar {
		int64_t number;
		struct grtrace_interval time;
		bool is_late;
	} bars[MAX_BARS];
};

struct frame_charts {
	struct frame_chart charts[MAX_CHARTS];
	size_t nr_charts;
	/* Those that missed the most, the worst first. */
	struct grtrace_frame late[GRTRACE_HTML_MAX_ROWS];
	size_t nr_late;
};

static struct grtrace_interval time_of_frame(const void *row)
{
	const struct grtrace_frame *frame = row;

	return (struct grtrace_interval){ frame->present_ns - MAX(frame->frame_ns, 0),
					  frame->present_ns };
}

static int64_t length_of(struct grtrace_interval time)
{
	return time.to_ns - time.from_ns;
}

static void note_late(struct frame_charts *all, const struct grtrace_frame *frame)
{
	size_t at = MIN(all->nr_late, GRTRACE_HTML_MAX_ROWS);

	all->nr_late++;
	for (; at && all->late[at - 1].missed_vblanks < frame->missed_vblanks; at--) {
		if (at < GRTRACE_HTML_MAX_ROWS)
			all->late[at] = all->late[at - 1];
	}
	if (at < GRTRACE_HTML_MAX_ROWS)
		all->late[at] = *frame;
}

static int add_frame(void *data, const struct grtrace_frame *frame)
{
	struct frame_charts *all = data;
	const struct bar own = { frame->number, time_of_frame(frame),
				 grtrace_frame_is_late(frame) };

	if (own.is_late)
		note_late(all, frame);
	for (size_t i = 0; i < all->nr_charts; i++) {
		struct frame_chart *chart = &all->charts[i];
		struct bar *bar;

		if (chart->display != frame->display)
			continue;
		bar = &chart->bars[MIN(chart->nr_frames / chart->frames_per_bar, MAX_BARS - 1)];
		chart->nr_frames++;
		if (!frame->after_pause &&
		    (own.is_late == bar->is_late ? length_of(own.time) > length_of(bar->time) :
						   own.is_late))
			*bar = own;
	}
	return 0;
}

static void put_level(FILE *out, int64_t level_ns, int64_t top_ns)
{
	fprintf(out, "<div class=\"level\" style=\"bottom:%.1f%%\"><span>%s</span></div>\n",
		100 * (double)level_ns / (double)top_ns, grtrace_duration_label(level_ns).text);
}

static void put_chart(FILE *out, const struct frame_chart *chart)
{
	const struct grtrace_display *display = chart->display;
	int64_t nr_bars = MIN(howmany(chart->nr_frames, chart->frames_per_bar), MAX_BARS);
	int64_t top_ns = 1, first = 0, last = 0;

	for (int64_t i = 0; i < nr_bars; i++)
		top_ns = MAX(top_ns, length_of(chart->bars[i].time));
	fputs("<figure class=\"frames\"><figcaption><b>Frame times</b> ", out);
	grtrace_html_printf(out, "on CRTC %d%s%s", display->crtc, *display->device ? " of " : "",
			    display->device);
	fputs("</figcaption>\n<div class=\"plot\">\n", out);
	put_level(out, top_ns, top_ns);
	if (display->period_ns > 0 && display->period_ns < top_ns - top_ns / 8)
		put_level(out, display->period_ns, top_ns);
	fprintf(out,
		"<svg viewBox=\"0 0 %" PRId64
		" 100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"Frame times\">\n",
		nr_bars);
	for (int64_t i = 0; i < nr_bars; i++) {
		const struct bar *bar = &chart->bars[i];
		double height = 100 * (double)length_of(bar->time) / (double)top_ns;

		if (!bar->number)
			continue;
		first = first ?: bar->number;
		last = bar->number;
		fprintf(out, "<rect x=\"%" PRId64 "\" y=\"%.1f\" width=\".85\" height=\"%.1f\"%s",
			i, 100 - height, height, bar->is_late ? " class=\"late\"" : "");
		grtrace_html_put_place(out, bar->time, "frame");
		fprintf(out, "><title>Frame %" PRId64 ": %s%s</title></rect>\n", bar->number,
			grtrace_duration_label(length_of(bar->time)).text,
			bar->is_late ? ", late" : "");
	}
	fprintf(out,
		"</svg></div>\n<p class=\"ends\"><span>frame %" PRId64 "</span><span>frame %" PRId64
		"</span></p>\n<p class=\"note\">Late frames are red.",
		first, last);
	if (chart->frames_per_bar > 1)
		fprintf(out, " A bar shows the worst of %" PRId64 " frames.",
			chart->frames_per_bar);
	fputs(" A frame that follows a pause in drawing has no bar.</p></figure>\n", out);
}

int grtrace_html_put_frame_times(FILE *out, struct grtrace_frames *frames)
{
	struct frame_charts *all = calloc(1, sizeof(*all));
	size_t left_out = 0;
	int err;

	if (!all)
		return grtrace_fail_memory();
	for (size_t i = 0; i < frames->nr_displays; i++) {
		const struct grtrace_display *display = frames->displays[i];

		if (!display->frame_times.values.count)
			continue;
		if (all->nr_charts == MAX_CHARTS) {
			left_out++;
			continue;
		}
		all->charts[all->nr_charts].display = display;
		all->charts[all->nr_charts++].frames_per_bar =
			MAX(howmany(display->frames, MAX_BARS), 1);
	}
	err = grtrace_frames_walk(frames, add_frame, all);
	for (size_t i = 0; !err && i < all->nr_charts; i++)
		put_chart(out, &all->charts[i]);
	if (left_out)
		fprintf(out, "<p class=\"note\">Displays that have no chart here: %zu.</p>\n",
			left_out);
	grtrace_html_put_table(out, &(struct grtrace_html_table){
					    "Late frames, the worst first",
					    GRTRACE_TABLE(grtrace_frame_columns, all->late,
							  MIN(all->nr_late, GRTRACE_HTML_MAX_ROWS)),
					    grtrace_frame_headings(frames),
					    "grtrace frames --table frames", all->nr_late,
					    time_of_frame, "frame" });
	free(all);
	return err;
}
