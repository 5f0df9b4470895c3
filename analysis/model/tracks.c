// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/tracks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct grtrace_tint_look grtrace_tints[GRTRACE_NR_TINTS] = {
	[GRTRACE_TINT_RUNNING] = { "running", 0x70c070 },
	[GRTRACE_TINT_PREEMPTED] = { "preempted", 0xff8040 },
	[GRTRACE_TINT_SLEEPING] = { "sleeping", 0xdce0e8 },
	[GRTRACE_TINT_IO] = { "io", 0xd880d8 },
	[GRTRACE_TINT_SYNC] = { "sync", 0x7090f0 },
	[GRTRACE_TINT_HOST] = { "host", 0xb8d8a0 },
	[GRTRACE_TINT_LAUNCH] = { "launch", 0xe8d860 },
	[GRTRACE_TINT_DEPENDENCY] = { "dependency", 0x70d0d8 },
	[GRTRACE_TINT_EVICTED] = { "evicted", 0xa08060 },
	[GRTRACE_TINT_UNKNOWN] = { "unknown", 0xb0b0b0 },
	[GRTRACE_TINT_FRAME] = { "frame", 0xa8d0b8 },
	[GRTRACE_TINT_LATE] = { "late frame", 0xe00000 },
	[GRTRACE_TINT_VBLANK] = { "vblank", 0x4060c0 },
};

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
