/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The page's sink for tracks. It keeps slices until their data would pass a fixed size. From then
 * on the largest track gives up its shortest slices, which are summed up as a density.
 */
#ifndef GRTRACE_OUTPUT_HTML_TIMELINE_H
#define GRTRACE_OUTPUT_HTML_TIMELINE_H

#include "analysis/model/tracks.h"
#include "analysis/output/html/density.h"
#include "common/hash.h"
#include "common/heap.h"

#define GRTRACE_PAGE_NAME_SIZE 96
#define GRTRACE_PAGE_MAX_CATEGORIES 32
#define GRTRACE_PAGE_MAX_PLACES 8

/* A colour is an enum grtrace_tint or one of these. timeline.js has the same numbers. */
enum {
	GRTRACE_COLOUR_OTHER_OWNER = 31,
	GRTRACE_COLOUR_OF_OWNER,
	GRTRACE_PALETTE_SIZE = 12,
	GRTRACE_COLOUR_OF_NAME = GRTRACE_COLOUR_OF_OWNER + GRTRACE_PALETTE_SIZE,
};

/* A cleaned text, which is written once however many slices have it. */
struct grtrace_page_string {
	size_t users;
	/* Its place among the written ones. */
	size_t index;
	UT_hash_handle hh;
	char text[];
};

struct grtrace_page_slice {
	struct grtrace_interval time;
	/* Its name, its details' names, and their values. Each is a list with tabs between. */
	struct grtrace_page_string *strings[3];
	uint8_t colour;
	uint8_t style;
	bool failed;
	bool is_part;
	enum grtrace_page_shape {
		GRTRACE_SHAPE_BOX,
		GRTRACE_SHAPE_TICK,
		GRTRACE_SHAPE_LABEL,
		GRTRACE_SHAPE_LINE,
		GRTRACE_SHAPE_VALUE,
	} shape;
};

struct grtrace_page_track {
	/* A hash of its group and its name. */
	uint64_t key;
	/* The key of the track that its slices wait for, or 0. */
	uint64_t waits_for;
	char group[GRTRACE_PAGE_NAME_SIZE];
	char name[GRTRACE_PAGE_NAME_SIZE];
	char caveat[GRTRACE_PAGE_NAME_SIZE];
	int64_t pid;
	uint64_t order;
	bool is_context;
	/* That of its first slice. */
	struct grtrace_page_category *category;

	/* Pointers to the slices that are kept, by how much each matters. */
	struct grtrace_heap kept;
	size_t bytes;
	/* A slice that matters no more than this is merged. */
	int64_t floor;
	struct grtrace_density *density;
	int64_t nr_merged;
	int64_t longest_merged_ns;
	/* Of all its slices: their time, the sum of their lengths, and whether any failed. */
	struct grtrace_interval time;
	double total_ns;
	bool has_failure;
	uint8_t nr_in_focus[GRTRACE_PAGE_MAX_PLACES];
	/* Of a counter. */
	int64_t last_value;
	UT_hash_handle hh;
};

struct grtrace_page_timeline {
	struct grtrace_track_sink sink;
	/* The time that densities cover. It is not empty, and longer than 0. */
	struct grtrace_interval range;
	/* With a single process, a colour for each process would tell nothing. */
	bool colours_kernels_by_name;
	struct grtrace_interval places[GRTRACE_PAGE_MAX_PLACES];
	size_t nr_places;

	struct grtrace_page_track *tracks;
	struct grtrace_page_category {
		char name[32];
		size_t nr_tracks;
		/* It stands for the tracks for which the page has no room. */
		struct grtrace_page_track *rest;
	} categories[GRTRACE_PAGE_MAX_CATEGORIES];
	size_t nr_categories;
	struct grtrace_page_owner {
		int64_t pid;
		char name[GRTRACE_PAGE_NAME_SIZE];
	} owners[GRTRACE_PALETTE_SIZE];
	size_t nr_owners;
	struct grtrace_page_string *strings;
	size_t bytes;
	size_t nr_densities;
};

void grtrace_page_timeline_init(struct grtrace_page_timeline *timeline,
				struct grtrace_interval range, bool colours_kernels_by_name);
/* Before the first slice: the page leads to @place, so the slices there are merged late. */
void grtrace_page_timeline_focus(struct grtrace_page_timeline *timeline,
				 struct grtrace_interval place);
/* After the last slice: joins the least busy tracks of each category, if there are too many. */
int grtrace_page_timeline_finish(struct grtrace_page_timeline *timeline);
void grtrace_page_timeline_free(struct grtrace_page_timeline *timeline);

static inline struct grtrace_page_slice *grtrace_page_slice_of(struct grtrace_pair kept)
{
	return (struct grtrace_page_slice *)(intptr_t)kept.value; /* NOLINT(performance-*) */
}

#endif
