// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/timeline.h"

#include "analysis/model/jobs/job.h"
#include "analysis/output/html/details.h"
#include "analysis/output/html/text.h"
#include "common/macros.h"

/* With the densities, the tracks' names and the tables, this keeps the page under 5 MB. */
#define MAX_BYTES 3300000
/* What the numbers of a slice take in the page. */
#define SLICE_BYTES 40
/* Waits, and tracks that only give context, get this much less room than the others. */
#define CONTEXT_WEIGHT 2
/* In memory, and then in the page. */
#define MAX_TRACKS 4096
#define MAX_TRACKS_OF_CATEGORY 1024
#define MAX_SHOWN 256
#define MAX_SHOWN_OF_CATEGORY 64
/* The first densities are fine ones. */
#define NR_FINE 48
#define FINE_BINS 4096
#define COARSE_BINS 512
/* A slice matters by its length, to which one of these may be added. */
#define IN_FOCUS (INT64_C(1) << 60)
#define FAILED (INT64_C(1) << 61)
/* Of one track, around one place. */
#define MAX_IN_FOCUS 40

static size_t string_bytes(const struct grtrace_page_string *string)
{
	return grtrace_html_string_size(string->text) + 1;
}

static struct grtrace_page_string *get_string(struct grtrace_page_timeline *timeline,
					      const char *text)
{
	struct grtrace_page_string *string =
		grtrace_hash_get(timeline->strings, text, text, strlen(text));

	if (string && !string->users++)
		timeline->bytes += string_bytes(string);
	return string;
}

static void free_slice(struct grtrace_page_timeline *timeline, struct grtrace_page_slice *slice)
{
	for (size_t i = 0; i < ARRAY_SIZE(slice->strings); i++) {
		struct grtrace_page_string *string = slice->strings[i];

		if (!string || --string->users || !timeline->strings)
			continue;
		timeline->bytes -= string_bytes(string);
		HASH_DEL(timeline->strings, string);
		free(string);
	}
	timeline->bytes -= SLICE_BYTES;
	free(slice);
}

/* A track is charged for the values of its slices, which are seldom shared. */
static size_t charge_of(const struct grtrace_page_slice *slice)
{
	return SLICE_BYTES + slice->strings[2]->hh.keylen;
}

static int need_density(struct grtrace_page_timeline *timeline, struct grtrace_page_track *track)
{
	if (!track->density)
		track->density = grtrace_density_new(
			timeline->range,
			timeline->nr_densities++ < NR_FINE ? FINE_BINS : COARSE_BINS);
	return track->density ? 0 : grtrace_fail_memory();
}

static int merge(struct grtrace_page_timeline *timeline, struct grtrace_page_track *track,
		 const struct grtrace_page_slice *slice)
{
	if (need_density(timeline, track))
		return -ENOMEM;
	/* A part lies within another slice, whose time must not count twice. */
	grtrace_density_add(track->density,
			    slice->is_part ? grtrace_instant(slice->time.from_ns) : slice->time,
			    slice->colour);
	track->nr_merged++;
	track->longest_merged_ns =
		MAX(track->longest_merged_ns, slice->time.to_ns - slice->time.from_ns);
	return 0;
}

static size_t weight_of(const struct grtrace_page_track *track)
{
	/* A track that has only failed slices left gives them up last. */
	if (track->kept.count && track->kept.items[0].key >= FAILED)
		return track->bytes / 8;
	return track->bytes * (track->is_context || track->waits_for ? CONTEXT_WEIGHT : 1);
}

/* It takes many slices at once, so that the search for the track is rare. */
static int trim_largest(struct grtrace_page_timeline *timeline, struct grtrace_page_track *any)
{
	struct grtrace_page_track *largest = any;
	int err = 0;

	for (struct grtrace_page_track *track = timeline->tracks; track; track = track->hh.next) {
		if (weight_of(track) > weight_of(largest))
			largest = track;
	}
	for (size_t left = howmany(largest->kept.count, 16); !err && left; left--) {
		struct grtrace_pair least = grtrace_heap_pop(&largest->kept);
		struct grtrace_page_slice *slice = grtrace_page_slice_of(least);

		largest->floor = MAX(largest->floor, least.key);
		largest->bytes -= charge_of(slice);
		err = merge(timeline, largest, slice);
		free_slice(timeline, slice);
		if (least.key < FAILED && largest->kept.count &&
		    largest->kept.items[0].key >= FAILED)
			break;
	}
	return err;
}

static int keep(struct grtrace_page_timeline *timeline, struct grtrace_page_track *track,
		const struct grtrace_page_slice *look, const struct grtrace_slice *slice,
		int64_t importance)
{
	struct grtrace_page_slice *kept = malloc(sizeof(*kept));
	struct grtrace_page_details details;
	int err = 0;

	if (!kept)
		return grtrace_fail_memory();
	*kept = *look;
	timeline->bytes += SLICE_BYTES;
	grtrace_page_details_make(&details, slice);
	kept->strings[0] = get_string(timeline, details.name);
	kept->strings[1] = get_string(timeline, details.keys);
	kept->strings[2] = get_string(timeline, details.values);
	if (!kept->strings[0] || !kept->strings[1] || !kept->strings[2] ||
	    grtrace_heap_push(&track->kept, importance, (intptr_t)kept)) {
		free_slice(timeline, kept);
		return grtrace_fail_memory();
	}
	track->bytes += charge_of(kept);
	while (!err && timeline->bytes > MAX_BYTES)
		err = trim_largest(timeline, track);
	return err;
}

static struct grtrace_page_category *category_of(struct grtrace_page_timeline *timeline,
						 const char *name)
{
	struct grtrace_page_category *category = timeline->categories;

	for (; category < timeline->categories + timeline->nr_categories; category++) {
		if (!strcmp(category->name, name))
			return category;
	}
	if (timeline->nr_categories == GRTRACE_PAGE_MAX_CATEGORIES)
		return category - 1;
	timeline->nr_categories++;
	grtrace_html_clean(category->name, sizeof(category->name), name);
	return category;
}

static struct grtrace_page_track *add_track(struct grtrace_page_timeline *timeline, uint64_t key,
					    struct grtrace_page_category *category)
{
	struct grtrace_page_track *track =
		grtrace_hash_add(timeline->tracks, key, &key, sizeof(key));

	if (track) {
		track->category = category;
		track->pid = GRTRACE_UNKNOWN;
		track->floor = -1;
		track->time = GRTRACE_NO_INTERVAL;
	}
	return track;
}

static struct grtrace_page_track *rest_of(struct grtrace_page_timeline *timeline,
					  struct grtrace_page_category *category)
{
	if (!category->rest)
		category->rest = add_track(timeline, category - timeline->categories + 1, category);
	return category->rest;
}

static uint64_t key_of(const struct grtrace_track *track)
{
	uint64_t parts[] = {
		track->group.pid,
		track->group.pid < 0 ?
			grtrace_hash_wide(track->group.name, strlen(track->group.name)) :
			0,
		grtrace_hash_wide(track->name, strlen(track->name)),
	};

	return grtrace_hash_wide(parts, sizeof(parts));
}

/* The waits of all processes for one track share a track, and vblanks get their own. */
static struct grtrace_page_track *track_of(struct grtrace_page_timeline *timeline,
					   const struct grtrace_slice *slice)
{
	const struct grtrace_track *given = slice->track->waits_for ?: slice->track;
	bool is_line = slice->sign == GRTRACE_SIGN_LINE;
	uint64_t key = key_of(given) + (slice->track->waits_for ? 1 : 2 * is_line);
	struct grtrace_page_track *track = grtrace_hash_find(timeline->tracks, &key, sizeof(key));
	struct grtrace_page_category *category;

	if (track)
		return track;
	category = category_of(timeline, slice->category);
	if (category->nr_tracks == MAX_TRACKS_OF_CATEGORY ||
	    (HASH_COUNT(timeline->tracks) >= MAX_TRACKS &&
	     category->nr_tracks >= MAX_SHOWN_OF_CATEGORY))
		return rest_of(timeline, category);
	track = add_track(timeline, key, category);
	if (!track)
		return NULL;
	category->nr_tracks++;
	track->waits_for = slice->track->waits_for ? key_of(given) : 0;
	track->pid = grtrace_track_owner_pid(given->group);
	track->order = given->order;
	track->is_context = given->is_context || is_line;
	grtrace_html_clean(track->group, sizeof(track->group), given->group.name);
	grtrace_html_clean(track->name, sizeof(track->name), is_line ? slice->name : given->name);
	grtrace_html_clean(track->caveat, sizeof(track->caveat), given->caveat ?: "");
	return track;
}

static uint8_t colour_of_owner(struct grtrace_page_timeline *timeline,
			       struct grtrace_track_owner owner)
{
	size_t i = 0;

	while (i < timeline->nr_owners && timeline->owners[i].pid != owner.pid)
		i++;
	if (i == GRTRACE_PALETTE_SIZE)
		return GRTRACE_COLOUR_OTHER_OWNER;
	if (i == timeline->nr_owners) {
		timeline->owners[timeline->nr_owners++].pid = owner.pid;
		grtrace_html_clean(timeline->owners[i].name, sizeof(timeline->owners[i].name),
				   owner.pid < 0 ? "unknown process" : owner.name);
	}
	return GRTRACE_COLOUR_OF_OWNER + i;
}

/* Hundreds of kernels may wait in a stream at once, so only their number is of use. */
static bool is_only_counted(const struct grtrace_track *track)
{
	return track->waits_for && track->waits_for->from_profile;
}

static uint8_t colour_of(struct grtrace_page_timeline *timeline, const struct grtrace_slice *slice)
{
	const struct grtrace_track *track = slice->track;

	if (slice->tint || is_only_counted(track))
		return slice->tint;
	if (slice->style == GRTRACE_STYLE_EVICTED)
		return GRTRACE_TINT_EVICTED;
	if (track->is_context || (track->from_profile && (timeline->colours_kernels_by_name ||
							  slice->style == GRTRACE_STYLE_PRESENT)))
		return GRTRACE_COLOUR_OF_NAME +
		       grtrace_hash(slice->name, strlen(slice->name)) % GRTRACE_PALETTE_SIZE;
	return colour_of_owner(timeline, slice->owner.name ? slice->owner : track->group);
}

static bool takes_into_focus(const struct grtrace_page_timeline *timeline,
			     struct grtrace_page_track *track, struct grtrace_interval time)
{
	for (size_t i = 0; i < timeline->nr_places; i++) {
		if (track->nr_in_focus[i] < MAX_IN_FOCUS &&
		    !grtrace_interval_is_empty(grtrace_interval_common(time, timeline->places[i])))
			return ++track->nr_in_focus[i];
	}
	return false;
}

static void take(struct grtrace_track_sink *sink, const struct grtrace_slice *slice,
		 enum grtrace_page_shape shape, int64_t value)
{
	struct grtrace_page_timeline *timeline = (struct grtrace_page_timeline *)sink;
	struct grtrace_page_track *track = track_of(timeline, slice);
	const struct grtrace_page_slice look = {
		{ shape == GRTRACE_SHAPE_BOX ? slice->from_ns : slice->to_ns, slice->to_ns },
		.colour = colour_of(timeline, slice),
		.style = slice->style,
		.failed = slice->failed,
		.is_part = slice->is_part,
		.shape = shape,
	};
	int64_t length_ns = MAX(look.time.to_ns - look.time.from_ns, 0), importance = length_ns;

	if (!track) {
		sink->err = grtrace_fail_memory();
		return;
	}
	track->time = grtrace_interval_hull(track->time, look.time);
	track->total_ns += (double)length_ns;
	track->has_failure |= slice->failed;
	/* A counter keeps its largest changes. */
	if (shape == GRTRACE_SHAPE_VALUE)
		importance = llabs(value / 4 - track->last_value / 4);
	track->last_value = value;
	importance = MIN(importance, IN_FOCUS - 1);
	if (slice->failed)
		importance += FAILED;
	else if (takes_into_focus(timeline, track, look.time))
		importance += IN_FOCUS;
	if (importance <= track->floor || is_only_counted(slice->track))
		sink->err = merge(timeline, track, &look);
	else
		sink->err = keep(timeline, track, &look, slice, importance);
}

static int64_t take_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice)
{
	take(sink, slice, GRTRACE_SHAPE_BOX, 0);
	return 0;
}

static void take_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant)
{
	take(sink, instant, GRTRACE_SHAPE_TICK + instant->sign, 0);
}

static void note_value(void *value, const struct grtrace_arg *arg)
{
	*(int64_t *)value = arg->cell.number;
}

static void take_counter(struct grtrace_track_sink *sink,
			 const struct grtrace_counter_sample *sample)
{
	int64_t value = 0;

	grtrace_args_walk(sample->values, note_value, &value);
	take(sink,
	     &(struct grtrace_slice){ sample->track, sample->category, sample->track->name,
				      sample->time_ns, sample->time_ns, .args = sample->values },
	     GRTRACE_SHAPE_VALUE, value);
}

void grtrace_page_timeline_init(struct grtrace_page_timeline *timeline,
				struct grtrace_interval range, bool colours_kernels_by_name)
{
	*timeline = (struct grtrace_page_timeline){
		{ take_slice, take_instant, take_counter, .compact = true },
		range,
		.colours_kernels_by_name = colours_kernels_by_name,
	};
}

void grtrace_page_timeline_focus(struct grtrace_page_timeline *timeline,
				 struct grtrace_interval place)
{
	if (!grtrace_interval_is_empty(place) && timeline->nr_places < GRTRACE_PAGE_MAX_PLACES)
		timeline->places[timeline->nr_places++] = place;
}

static void empty_track(struct grtrace_page_timeline *timeline, struct grtrace_page_track *track)
{
	while (track->kept.count)
		free_slice(timeline, grtrace_page_slice_of(track->kept.items[--track->kept.count]));
	free(track->kept.items);
	free(track->density);
}

static int join(struct grtrace_page_timeline *timeline, struct grtrace_page_track *track)
{
	struct grtrace_page_track *rest = rest_of(timeline, track->category);

	if (!rest)
		return grtrace_fail_memory();
	if (track->density && need_density(timeline, rest))
		return -ENOMEM;
	if (track->density)
		grtrace_density_merge(rest->density, track->density);
	for (; track->kept.count; track->kept.count--) {
		struct grtrace_pair item = track->kept.items[track->kept.count - 1];

		if (grtrace_heap_push(&rest->kept, item.key, item.value))
			return grtrace_fail_memory();
	}
	rest->nr_merged += track->nr_merged;
	rest->longest_merged_ns = MAX(rest->longest_merged_ns, track->longest_merged_ns);
	rest->time = grtrace_interval_hull(rest->time, track->time);
	track->category->nr_tracks--;
	empty_track(timeline, track);
	HASH_DEL(timeline->tracks, track);
	free(track);
	return 0;
}

/* The tracks with failures are the last to be joined. Waits share the fate of their track. */
static int compare_worth(const struct grtrace_page_timeline *timeline,
			 const struct grtrace_page_track *a, const struct grtrace_page_track *b)
{
	if (a->waits_for)
		a = grtrace_hash_find(timeline->tracks, &a->waits_for, sizeof(a->waits_for));
	if (b->waits_for)
		b = grtrace_hash_find(timeline->tracks, &b->waits_for, sizeof(b->waits_for));
	if (!a || !b)
		return GRTRACE_COMPARE(!!a, !!b);
	return GRTRACE_COMPARE(a->has_failure, b->has_failure) ?:
		       GRTRACE_COMPARE(a->total_ns, b->total_ns);
}

static struct grtrace_page_track *least_busy(const struct grtrace_page_timeline *timeline,
					     const struct grtrace_page_category *category)
{
	struct grtrace_page_track *least = NULL;

	for (struct grtrace_page_track *track = timeline->tracks; track; track = track->hh.next) {
		if (track->category == category && track != category->rest &&
		    (!least || compare_worth(timeline, track, least) <= 0))
			least = track;
	}
	return least;
}

int grtrace_page_timeline_finish(struct grtrace_page_timeline *timeline)
{
	int err = 0;

	while (!err) {
		struct grtrace_page_category *largest = timeline->categories;

		for (size_t i = 1; i < timeline->nr_categories; i++) {
			if (timeline->categories[i].nr_tracks > largest->nr_tracks)
				largest = &timeline->categories[i];
		}
		if (largest->nr_tracks <= MAX_SHOWN_OF_CATEGORY &&
		    HASH_COUNT(timeline->tracks) <= MAX_SHOWN)
			break;
		err = join(timeline, least_busy(timeline, largest));
	}
	return err;
}

void grtrace_page_timeline_free(struct grtrace_page_timeline *timeline)
{
	for (struct grtrace_page_track *track = timeline->tracks; track; track = track->hh.next)
		empty_track(timeline, track);
	GRTRACE_HASH_FREE(timeline->tracks);
}
