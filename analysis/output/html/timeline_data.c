// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/timeline_data.h"

#include <inttypes.h>

#include "analysis/output/html/text.h"
#include "common/array.h"
#include "common/macros.h"

static void put_member(FILE *out, const char *key, const char *cleaned)
{
	fprintf(out, ",\"%s\":", key);
	grtrace_html_put_string(out, cleaned);
}

/* A slice comes before those that lie within it. */
static int by_time(const void *left, const void *right)
{
	const struct grtrace_page_slice *a = grtrace_page_slice_of(*(struct grtrace_pair *)left);
	const struct grtrace_page_slice *b = grtrace_page_slice_of(*(struct grtrace_pair *)right);

	return GRTRACE_COMPARE(a->time.from_ns, b->time.from_ns) ?:
		       GRTRACE_COMPARE(a->is_part, b->is_part)	 ?:
		       GRTRACE_COMPARE(b->time.to_ns, a->time.to_ns);
}

/* Six numbers for each: the time since the one before, its length, its look and its strings. */
static void put_slices(FILE *out, struct grtrace_heap *kept, int64_t now_ns)
{
	grtrace_array_sort(kept->items, kept->count, by_time);
	fputs(",\"slices\":[", out);
	for (size_t i = 0; i < kept->count; i++) {
		const struct grtrace_page_slice *slice = grtrace_page_slice_of(kept->items[i]);

		fprintf(out, "%s%" PRId64 ",%" PRId64 ",%d,%zu,%zu,%zu", i ? "," : "",
			slice->time.from_ns - now_ns, slice->time.to_ns - slice->time.from_ns,
			slice->colour | slice->style << 6 | slice->shape << 9 |
				slice->is_part << 12 | slice->failed << 13,
			slice->strings[0]->index, slice->strings[1]->index,
			slice->strings[2]->index);
		now_ns = slice->time.from_ns;
	}
	fputc(']', out);
}

static void put_track(FILE *out, struct grtrace_page_track *track, int64_t origin_ns)
{
	fprintf(out,
		"{\"id\":%u,\"waitsFor\":%u,\"pid\":%" PRId64 ",\"order\":%" PRIu64
		",\"isContext\":%d,\"isRest\":%d,\"from\":%" PRId64 ",\"to\":%" PRId64,
		(unsigned int)track->key, (unsigned int)track->waits_for, track->pid, track->order,
		track->is_context, track == track->category->rest, track->time.from_ns - origin_ns,
		track->time.to_ns - origin_ns);
	put_member(out, "group", track->group);
	put_member(out, "name", track->name);
	put_member(out, "caveat", track->caveat);
	put_member(out, "category", track->category->name);
	fprintf(out, ",\"merged\":%" PRId64 ",\"longestMerged\":%" PRId64, track->nr_merged,
		track->longest_merged_ns);
	if (track->density)
		grtrace_density_put(out, track->density);
	put_slices(out, &track->kept, origin_ns);
	fputc('}', out);
}

void grtrace_page_timeline_put(FILE *out, struct grtrace_page_timeline *timeline,
			       int64_t shown_offset_ns)
{
	int64_t origin_ns = timeline->range.from_ns;
	size_t index = 0;

	/* A JavaScript number cannot hold every time, so the others count from the origin. */
	fprintf(out,
		"{\"origin\":\"%" PRId64 "\",\"shownOrigin\":\"%" PRId64 "\",\"length\":%" PRId64
		",\n\"tints\":[null",
		origin_ns, origin_ns + shown_offset_ns, timeline->range.to_ns - origin_ns);
	for (int tint = 1; tint < GRTRACE_NR_TINTS; tint++)
		fprintf(out, ",[\"%s\",\"#%06x\"]", grtrace_tints[tint].name,
			grtrace_tints[tint].rgb);
	fputs("],\n\"owners\":[", out);
	for (size_t i = 0; i < timeline->nr_owners; i++) {
		int64_t pid = timeline->owners[i].pid;

		fprintf(out, "%s{\"pid\":%" PRId64, i ? "," : "",
			grtrace_track_owner_pid((struct grtrace_track_owner){ .pid = pid }));
		put_member(out, "name", timeline->owners[i].name);
		fputc('}', out);
	}
	fputs("],\n\"strings\":[", out);
	for (struct grtrace_page_string *string = timeline->strings; string;
	     string = string->hh.next) {
		string->index = index++;
		grtrace_html_put_string(out, string->text);
		fputs(string->hh.next ? "," : "", out);
	}
	fputs("],\n\"tracks\":[\n", out);
	for (struct grtrace_page_track *track = timeline->tracks; track; track = track->hh.next) {
		put_track(out, track, origin_ns);
		fputs(track->hh.next ? ",\n" : "\n", out);
	}
	fputs("]}", out);
}
