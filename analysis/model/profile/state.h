/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the profile share. */
#ifndef GRTRACE_MODEL_PROFILE_STATE_H
#define GRTRACE_MODEL_PROFILE_STATE_H

#include "analysis/model/profile/profile.h"
#include "common/spill.h"

/* A span as it is sorted. Its known fields follow, then its counters, then its three texts. */
struct grtrace_packed_span {
	int64_t end_ns;
	uint64_t known;
	uint32_t file;
	uint32_t run;
	uint16_t nr_counters;
	uint8_t kind;
	bool is_activity : 1;
	bool from_tracer : 1;
	int64_t values[];
};

/* The files of one process, as a rule. */
struct grtrace_profile_run {
	char *stem;
	int64_t named_pid;
	/* Of all its spans that name one, or below GRTRACE_UNKNOWN if they name several. */
	int64_t pid;
};

struct grtrace_profile_state {
	/* By beginning; and by the id that joins them, those that may have other rows. */
	struct grtrace_spill *spans;
	struct grtrace_spill *parts;
	/* By correlation id, the kernels that have either times or a dispatch id. */
	struct grtrace_spill *halves;
	uint32_t file;
	uint32_t run;
	struct grtrace_profile_run *runs;
	size_t nr_runs;
	struct grtrace_profile_thread *threads;
	/* The processes that have dispatches, by pid. */
	int64_t *dispatchers;
	size_t nr_dispatchers;
	struct grtrace_counter_name *by_name;
	const char **counter_names;
	size_t nr_counter_names;
	const struct grtrace_owners *owners;
	const struct grtrace_evicted *evicted;
};

/* store.c */
struct grtrace_spill *grtrace_span_store_new(grtrace_tie_fn tie);
int grtrace_span_store(struct grtrace_profile_state *state, struct grtrace_spill *store,
		       int64_t key, const struct grtrace_rocm_span *span);
/* @span points into @packed, and to @counters, which has room for the most that there can be. */
void grtrace_span_unpack(const struct grtrace_profile_state *state,
			 const struct grtrace_packed_span *packed, struct grtrace_rocm_span *span,
			 struct grtrace_counter *counters);
int64_t grtrace_packed_field(const struct grtrace_packed_span *packed, int field);
void grtrace_counter_names_free(struct grtrace_profile_state *state);

/* halves.c */
bool grtrace_is_half(const struct grtrace_rocm_span *span);
/* Moves them to the spans. */
int grtrace_halves_pair(struct grtrace_profile *profile);

/* owners.c */
int grtrace_span_owners_note(struct grtrace_profile_state *state,
			     const struct grtrace_rocm_span *span);
void grtrace_span_owners_finish(struct grtrace_profile_state *state);
/* Sets both of its pids, as far as they are known. */
void grtrace_span_owners_find(const struct grtrace_profile_state *state, uint32_t run,
			      struct grtrace_rocm_span *span);
void grtrace_span_owners_free(struct grtrace_profile_state *state);

#endif
