// SPDX-License-Identifier: GPL-2.0
/*
 * Tells recordings how they are thinned. A recorder may begin at any moment, and a buffer may
 * keep only its last seconds, so this is repeated on a tick. The tick also steers adaptive sampling.
 */
#include <linux/workqueue.h>

#include "events.h"
#include "settings.h"
#include "table.h"

#define TICK_MS 100

/* The jobs already told of. Under the settings' lock. */
static struct grtrace_outcomes told;
static u64 told_limited;
/* The jobs in flight that were left out, when last counted. Hooks read it with no lock. */
static u64 hidden;
/* An event has been enabled since the settings were last told with a job. */
static atomic_t new_listener __read_mostly;

static void tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick_work, tick);

static void start_ticking(void)
{
	queue_delayed_work(system_power_efficient_wq, &tick_work, msecs_to_jiffies(TICK_MS));
}

static u64 dropped(const struct grtrace_outcomes *jobs)
{
	return jobs->filtered + jobs->sampled_out + jobs->rate_limited;
}

/* Gives the jobs completed since the last call. Returns whether a thinned job is still in flight. */
static bool take_news(struct grtrace_outcomes *news)
{
	struct grtrace_outcomes all;
	struct grtrace_counts counts;

	grtrace_table_count(&counts);
	grtrace_outcomes_of(counts.decisions, &all);
	news->written = all.written - told.written;
	news->filtered = all.filtered - told.filtered;
	news->sampled_out = all.sampled_out - told.sampled_out;
	news->rate_limited = all.rate_limited - told.rate_limited;
	told = all;
	WRITE_ONCE(hidden, counts.hidden_in_flight);
	return counts.thinned_in_flight;
}

static void tell(const struct grtrace_outcomes *jobs, const struct grtrace_settings *settings)
{
	grtrace_emit(thinning, jobs, READ_ONCE(hidden), settings->thinning, grtrace_now_ns());
}

static void tick(struct work_struct *work)
{
	const struct grtrace_settings *settings = grtrace_settings_lock();
	u64 limited = grtrace_counter_read(GRTRACE_COUNT_RATE_LIMITED);
	struct grtrace_outcomes news;
	bool more = settings->thins;

	grtrace_sampling_adapt(settings);
	/* What a recorder misses while we are turned off is told when that ends. */
	if (!settings->muted || !trace_grtrace_thinning_enabled()) {
		more |= take_news(&news);
		if (!settings->muted && (dropped(&news) || limited != told_limited ||
					 (settings->thins && news.written)))
			tell(&news, settings);
		told_limited = limited;
	}
	if (more && grtrace_adapters_wanted())
		start_ticking();
	grtrace_settings_unlock();
}

/* The caller holds the settings' lock. */
void grtrace_thinning_changed(const struct grtrace_settings *old,
			      const struct grtrace_settings *new)
{
	static const struct grtrace_outcomes none;
	struct grtrace_outcomes news;

	start_ticking();
	if (old->muted && new->muted)
		return;
	take_news(&news);
	if (old->thins || dropped(&news))
		tell(&news, old);
	if (strcmp(old->thinning, new->thinning))
		tell(&none, new);
}

/* So that even a recording that is shorter than a tick knows. For use in hooks. */
void grtrace_thinning_announce(const struct grtrace_settings *settings)
{
	static const struct grtrace_outcomes none;

	if (settings->thins && !settings->muted && atomic_read(&new_listener) &&
	    atomic_xchg(&new_listener, 0))
		tell(&none, settings);
}

void grtrace_thinning_note_listener(void)
{
	atomic_set(&new_listener, 1);
}

/* The hooks are being attached. */
void grtrace_thinning_wake(void)
{
	start_ticking();
}

void grtrace_thinning_exit(void)
{
	cancel_delayed_work_sync(&tick_work);
}
