// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/thinning.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/macros.h"
#include "common/names.h"
#include "common/units.h"
#include "common/words.h"

#define BIT(name) (1U << GRTRACE_BIT_##name)
#define STEP_BITS (BIT(SUBMIT) | BIT(COMMIT) | BIT(START) | BIT(END) | BIT(WAIT))
#define OTHER_BITS (BIT(CTX_SWITCH) | BIT(IRQ) | BIT(WINDOW) | BIT(TSG))
/* These can hide jobs that no count tells of. */
#define UNCOUNTED (GRTRACE_THIN_OFF | GRTRACE_THIN_COMPLETIONS)

static const char *const way_names[] = {
	"sample",      "adaptive", "rate_limit", "latency", "filter",	    "off",
	"completions", "unknown",  "steps",	 "kfd",	    "other_events",
};

bool grtrace_thinning_is_filter(enum grtrace_key key)
{
	const char *name = grtrace_settings[key].key;

	return key != GRTRACE_KEY_filter_enabled &&
	       (grtrace_starts(name, "filter_") || grtrace_starts(name, "watch"));
}

static unsigned int ways_of_mask(uint64_t mask)
{
	return (~mask & STEP_BITS ? GRTRACE_THIN_STEPS : 0) |
	       (~mask & BIT(KFD) ? GRTRACE_THIN_KFD : 0) |
	       (~mask & BIT(COMPLETE) ? GRTRACE_THIN_COMPLETIONS : 0) |
	       (~mask & OTHER_BITS ? GRTRACE_THIN_OTHER_EVENTS : 0);
}

static bool is_zero(const struct grtrace_words *words, enum grtrace_key key)
{
	return !grtrace_words_number(words, grtrace_settings[key].key);
}

/* For a value other than the default. */
static unsigned int ways_of_setting(enum grtrace_key key, const char *value,
				    const struct grtrace_words *all)
{
	uint64_t number = 0;

	grtrace_setting_number(key, value, &number);
	switch (key) {
	case GRTRACE_KEY_enable:
		return GRTRACE_THIN_OFF;
	case GRTRACE_KEY_level:
		return number == GRTRACE_LEVEL_OFF ? GRTRACE_THIN_OFF : 0;
	case GRTRACE_KEY_filter_latency:
		return GRTRACE_THIN_LATENCY;
	case GRTRACE_KEY_filter_events:
		return ways_of_mask(number);
	case GRTRACE_KEY_sampling_mode:
		if (number == GRTRACE_SAMPLING_ADAPTIVE)
			return GRTRACE_THIN_ADAPTIVE;
		return is_zero(all, GRTRACE_KEY_sampling_threshold) ? 0 : GRTRACE_THIN_LATENCY;
	case GRTRACE_KEY_sampling_rate:
		return GRTRACE_THIN_SAMPLE;
	case GRTRACE_KEY_rate_limit:
		return GRTRACE_THIN_RATE_LIMIT;
	case GRTRACE_KEY_filter_children:
		return 0;
	default:
		return grtrace_thinning_is_filter(key) ? GRTRACE_THIN_FILTER : 0;
	}
}

unsigned int grtrace_thinning_ways(const char *settings)
{
	char copy[GRTRACE_NR_KEYS * GRTRACE_THINNING_TEXT_MAX];
	size_t len = strlen(settings);
	struct grtrace_words words;
	unsigned int ways = 0;
	bool suspended;

	if (len >= 3 && !strcmp(settings + len - 3, "..."))
		ways = GRTRACE_THIN_UNKNOWN;
	snprintf(copy, sizeof(copy), "%s", settings);
	grtrace_words_split(&words, copy);
	suspended = is_zero(&words, GRTRACE_KEY_filter_enabled);
	for (const struct grtrace_word *word = words.items; word < words.items + words.count;
	     word++) {
		int key = grtrace_setting_find(word->key, strlen(word->key));

		if (key < 0 || !word->value || !grtrace_setting_accepts(key, word->value))
			ways |= GRTRACE_THIN_UNKNOWN;
		else if (!grtrace_setting_is_default(key, word->value) &&
			 !(suspended && grtrace_thinning_is_filter(key)))
			ways |= ways_of_setting(key, word->value, &words);
	}
	return ways;
}

char *grtrace_thinning_name_ways(unsigned int ways, char buf[GRTRACE_WAYS_MAX])
{
	size_t used = 0;

	buf[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(way_names); i++) {
		if (ways & 1U << i)
			used += snprintf(buf + used, GRTRACE_WAYS_MAX - used, "%s%s",
					 used ? "," : "", way_names[i]);
	}
	return buf;
}

void grtrace_thinning_add(struct grtrace_thinning_input *input, const struct grtrace_event *event)
{
	struct grtrace_thinning *told = &input->told;

	input->completions += event->type == GRTRACE_EVENT_COMPLETE;
	if (event->type != GRTRACE_EVENT_THINNING)
		return;
	grtrace_count_add(&told->written, event->field[GRTRACE_FIELD_WRITTEN]);
	grtrace_count_add(&told->filtered, event->field[GRTRACE_FIELD_FILTERED]);
	grtrace_count_add(&told->sampled_out, event->field[GRTRACE_FIELD_SAMPLED_OUT]);
	grtrace_count_add(&told->rate_limited, event->field[GRTRACE_FIELD_RATE_LIMITED]);
	told->hidden = MAX(event->field[GRTRACE_FIELD_HIDDEN], 0);
	if (!strcmp(event->settings, told->settings))
		return;
	told->changed |= told->settings[0] != '\0';
	told->possible |= grtrace_thinning_ways(event->settings);
	if (*event->settings)
		snprintf(told->settings, sizeof(told->settings), "%s", event->settings);
}

/* A limit that was never reached, or a filter that every job passed, leaves a recording complete. */
static unsigned int ways_in_effect(const struct grtrace_thinning *told, bool closed)
{
	const struct {
		int64_t count;
		unsigned int ways;
	} causes[] = {
		{ told->filtered, GRTRACE_THIN_FILTER | GRTRACE_THIN_LATENCY | UNCOUNTED },
		{ told->sampled_out,
		  GRTRACE_THIN_SAMPLE | GRTRACE_THIN_ADAPTIVE | GRTRACE_THIN_LATENCY },
		{ told->rate_limited, GRTRACE_THIN_RATE_LIMIT },
	};
	unsigned int ways = told->possible &
			    ~(closed && !told->hidden ? GRTRACE_THIN_JOBS & ~UNCOUNTED : 0);

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		unsigned int named = told->possible & (causes[i].ways | GRTRACE_THIN_UNKNOWN);

		/* With none, the settings that left them out were gone before the trace began. */
		if (causes[i].count)
			ways |= named ? named : GRTRACE_THIN_UNKNOWN;
	}
	return ways;
}

void grtrace_thinning_merge(struct grtrace_thinning *all,
			    const struct grtrace_thinning_input *input, bool closed, bool loss_free)
{
	struct grtrace_thinning told = input->told;

	/* A core that is turned off does not even write that. */
	if (input->began_off && !told.settings[0])
		snprintf(told.settings, sizeof(told.settings), "enable=0");
	told.possible |= input->began_off ? GRTRACE_THIN_OFF : 0;
	if (input->began_thinned && !told.possible) {
		told.possible = GRTRACE_THIN_UNKNOWN;
		closed = false;
	}
	/* Counts that miss many of the jobs that were kept do not prove that none was left out. */
	told.ways = ways_in_effect(
		&told, closed && told.written >= input->completions - input->completions / 10);
	if (!told.possible && !told.ways)
		return;
	told.changed |= input->began_unthinned && told.possible & GRTRACE_THIN_JOBS;
	/* Jobs that complete just as tracing goes on or off are in the counts or the trace alone. */
	all->approximate |= !closed || !loss_free || told.ways & GRTRACE_THIN_OFF ||
			    (told.written != input->completions && !told.changed);
	/* Inputs may overlap. */
	all->approximate |= all->possible != 0;
	all->changed |= told.changed ||
			(all->possible && strcmp(all->settings, told.settings) != 0);
	all->possible |= told.possible | told.ways;
	all->ways |= told.ways;
	memcpy(all->settings, told.settings, sizeof(all->settings));
	grtrace_count_add(&all->written, told.written);
	grtrace_count_add(&all->filtered, told.filtered);
	grtrace_count_add(&all->sampled_out, told.sampled_out);
	grtrace_count_add(&all->rate_limited, told.rate_limited);
	grtrace_count_add(&all->hidden, told.hidden);
}
