/* SPDX-License-Identifier: GPL-2.0 */
/* The settings in force, and the parts of the core that act on them. */
#ifndef GRTRACE_CORE_SETTINGS_H
#define GRTRACE_CORE_SETTINGS_H

#include <linux/bits.h>
#include <linux/rcupdate.h>
#include <linux/seq_buf.h>

#include "core.h"

#define GRTRACE_MASK_ALL U32_MAX
#define GRTRACE_PPM 1000000U
#define GRTRACE_THINNING_LEN 256

enum grtrace_list_kind { GRTRACE_LIST_IDS, GRTRACE_LIST_PIDS, GRTRACE_LIST_RINGS };

struct grtrace_list {
	unsigned int count;
	bool selects; /* some entry is not an exclusion */
	struct grtrace_list_entry {
		u64 id;
		bool excludes;
		char name[GRTRACE_RING_LEN]; /* if empty, it is the id that counts */
	} entries[GRTRACE_LIST_MAX];
};

enum grtrace_limit_use { GRTRACE_LIMIT_RATE, GRTRACE_LIMIT_BUDGET, GRTRACE_NR_LIMITS };

struct grtrace_limit {
	enum grtrace_limit_use use;
	u32 rate; /* 0 for no limit */
	u32 capacity;
	u32 batch;
	u32 serial; /* tells a CPU that the tokens it holds were another limit's */
	bool by_second;
};

#define GRTRACE_TYPE_WORD(LIST) u64
#define GRTRACE_TYPE_NUMBER(min, max) u64
#define GRTRACE_TYPE_MASK(LIST) u64
#define GRTRACE_TYPE_IDS(max) struct grtrace_list
#define GRTRACE_TYPE_PIDS struct grtrace_list
#define GRTRACE_TYPE_RINGS struct grtrace_list
#define GRTRACE_AS_FIELD(key, alias, type, ...) GRTRACE_TYPE_##type key;

/* Constant once published. */
struct grtrace_settings {
	/* Worked out from the rest, so that a hook has little to test. */
	u32 writes; /* a bit for each event that may be written */
	bool muted;
	bool thins;
	bool samples; /* a job may be dropped for something other than its owner */
	u64 slow_ns; /* if not 0, only jobs that take this long are kept */
	enum grtrace_decision fast_decision;
	struct grtrace_limit limit;
	struct grtrace_limit budget;
	char thinning[GRTRACE_THINNING_LEN];

	GRTRACE_SETTINGS(GRTRACE_AS_FIELD)
};

#define GRTRACE_AS_INDEX(key, ...) GRTRACE_SETTING_##key,
enum { GRTRACE_SETTINGS(GRTRACE_AS_INDEX) GRTRACE_NR_SETTINGS };
/* In place of an index: all of them, as key=value words. */
#define GRTRACE_SETTING_ALL GRTRACE_NR_SETTINGS

/* settings.c */
extern struct grtrace_settings __rcu *grtrace_settings;

/* The result is good for as long as preemption stays off, as it is under any of our spinlocks. */
static inline const struct grtrace_settings *grtrace_settings_now(void)
{
	return rcu_dereference_sched(grtrace_settings);
}

void grtrace_settings_init(void);
void grtrace_settings_exit(void);
struct grtrace_settings *grtrace_settings_lock(void);
void grtrace_settings_unlock(void);
int grtrace_settings_write(unsigned int index, const char *text);
int grtrace_settings_read(unsigned int index, char *buf);

/* values.c */
const char *grtrace_setting_key(unsigned int index);
void grtrace_values_reset(struct grtrace_settings *settings);
int grtrace_values_parse(struct grtrace_settings *settings, unsigned int index, char *text);
int grtrace_values_show(const struct grtrace_settings *settings, unsigned int index, char *buf);
void grtrace_values_show_thinning(struct grtrace_settings *settings);

/* list.c */
int grtrace_list_parse(struct grtrace_list *list, enum grtrace_list_kind kind, u64 max, char *text);
void grtrace_list_show(const struct grtrace_list *list, struct seq_buf *out);
const struct grtrace_list_entry *grtrace_list_find(const struct grtrace_list *list, u64 id,
						   const char *name);

/* Whether the list keeps something for which grtrace_list_find() gave @entry. */
static inline bool grtrace_list_keeps(const struct grtrace_list *list,
				      const struct grtrace_list_entry *entry)
{
	return entry ? !entry->excludes : !list->selects;
}

/* filter.c */
enum grtrace_decision grtrace_filter_owner(const struct grtrace_settings *settings,
					   bool is_current);
enum grtrace_decision grtrace_filter_ring(const struct grtrace_settings *settings,
					  const struct grtrace_ring *ring);
enum grtrace_decision grtrace_filter_job(const struct grtrace_settings *settings,
					 const struct grtrace_job *job);

/* sampling.c */
bool grtrace_sampling_keeps(const struct grtrace_settings *settings, struct grtrace_fence fence,
			    unsigned int events, u64 now_ns);
void grtrace_sampling_charge(const struct grtrace_settings *settings, unsigned int events);
bool grtrace_sampling_take_spare(const struct grtrace_settings *settings, unsigned int events);
void grtrace_sampling_restart(void);
void grtrace_sampling_adapt(const struct grtrace_settings *settings);
u32 grtrace_sampling_ppm(const struct grtrace_settings *settings);

/* limit.c */
void grtrace_limit_set(struct grtrace_limit *limit, enum grtrace_limit_use use, u32 rate,
		       u32 capacity, bool by_second);
bool grtrace_limit_take(const struct grtrace_limit *limit, unsigned int events, u64 now_ns);
bool grtrace_limit_take_spare(const struct grtrace_limit *limit, unsigned int events);
void grtrace_limit_charge(const struct grtrace_limit *limit, unsigned int events);

/* thinning.c */
void grtrace_thinning_changed(const struct grtrace_settings *old,
			      const struct grtrace_settings *new);
void grtrace_thinning_announce(const struct grtrace_settings *settings);

#endif
