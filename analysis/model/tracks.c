// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/tracks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void grtrace_caption_add(struct grtrace_caption *caption, const char *fmt, ...)
{
	size_t used = strlen(caption->text);
	char *phrase = caption->text + used + !!used;
	va_list args;

	if (used + 2 >= sizeof(caption->text))
		return;
	va_start(args, fmt);
	vsnprintf(phrase, caption->text + sizeof(caption->text) - phrase, fmt, args);
	va_end(args);
	if (used && *phrase)
		caption->text[used] = '\t';
	while ((phrase = strchr(phrase, '\t')))
		*phrase = ' ';
}

static bool takes(const struct grtrace_track_sink *sink, const struct grtrace_track *track)
{
	return !sink->err && !(sink->compact && track->minor);
}

int64_t grtrace_put_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice)
{
	return takes(sink, slice->track) ? sink->slice(sink, slice) : 0;
}

void grtrace_put_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant)
{
	if (takes(sink, instant->track))
		sink->instant(sink, instant);
}

void grtrace_put_counter(struct grtrace_track_sink *sink,
			 const struct grtrace_counter_sample *sample)
{
	if (takes(sink, sample->track))
		sink->counter(sink, sample);
}

void grtrace_put_link(struct grtrace_track_sink *sink, const struct grtrace_link *link)
{
	if (!sink->err && !sink->compact && link->from.slice && link->to.slice)
		sink->link(sink, link);
}
