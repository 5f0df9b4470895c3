// SPDX-License-Identifier: GPL-2.0
/*
 * Decides what is written. A job's events are chosen once, when it arrives, and kept in the job,
 * so that no change of the settings can leave half of it.
 */
#include <linux/bitops.h>
#include <linux/module.h>

#include "events.h"
#include "settings.h"
#include "table.h"

/* Every job has these; waits and switches are paid for as they come. */
#define STEPS (GRTRACE_JOB_EVENTS & ~(BIT(GRTRACE_BIT_WAIT) | BIT(GRTRACE_BIT_CTX_SWITCH)))

static u32 enabled_steps(void)
{
	return trace_grtrace_job_submit_enabled() << GRTRACE_BIT_SUBMIT |
	       trace_grtrace_job_commit_enabled() << GRTRACE_BIT_COMMIT |
	       trace_grtrace_job_start_enabled() << GRTRACE_BIT_START |
	       trace_grtrace_job_end_enabled() << GRTRACE_BIT_END |
	       trace_grtrace_job_complete_enabled() << GRTRACE_BIT_COMPLETE;
}

static enum grtrace_fate thin(const struct grtrace_settings *settings,
			      const struct grtrace_job *job, u32 writes, u64 now_ns)
{
	/* With no recorder, the statistics tell what one of every event would get. */
	unsigned int events = hweight32(writes & (enabled_steps() ?: STEPS)) ?: 1;

	if (!grtrace_sampling_keeps(settings, job->fence, events, now_ns))
		return GRTRACE_FATE_SAMPLED_OUT;
	if (!grtrace_limit_take(&settings->limit, events, now_ns))
		return GRTRACE_FATE_RATE_LIMITED;
	return GRTRACE_FATE_WRITTEN;
}

static enum grtrace_fate judge(const struct grtrace_settings *settings, struct grtrace_job *job)
{
	enum grtrace_fate fate;

	if (settings->muted)
		return GRTRACE_FATE_BY_OFF;
	grtrace_thinning_announce(settings);
	fate = grtrace_filter_job(settings, job);
	if (fate != GRTRACE_FATE_WRITTEN)
		return fate;
	if (!job->writes)
		return GRTRACE_FATE_BY_EVENTS;
	if (!settings->slow_ns)
		return thin(settings, job, job->writes, job->arrived_ns);
	job->slow_ns = settings->slow_ns;
	return settings->fast_fate;
}

/* The caller holds the job's shard lock. */
void grtrace_fate_choose(struct grtrace_job *job)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	job->writes = settings->writes & GRTRACE_JOB_EVENTS;
	if (likely(!settings->thins))
		return;
	job->thinned = true;
	job->fate = judge(settings, job);
	job->hidden = job->fate != GRTRACE_FATE_WRITTEN;
	if (job->hidden)
		job->writes = 0;
}

/* Whether a job's trouble is written. Only being turned off hides it. */
bool grtrace_fate_tells_errors(const struct grtrace_job *job)
{
	return job->writes || READ_ONCE(grtrace_level) != GRTRACE_LEVEL_OFF;
}

/* The last word on a thinned job that completes at @now_ns. The caller holds its shard lock. */
void grtrace_fate_settle(struct grtrace_job *job, u64 now_ns)
{
	const struct grtrace_settings *settings = grtrace_settings_now();
	u32 complete = BIT(GRTRACE_BIT_COMPLETE);

	if (job->slow_ns && grtrace_span_ns(job->arrived_ns, now_ns) >= job->slow_ns) {
		job->fate = settings->muted ? GRTRACE_FATE_BY_OFF :
					      thin(settings, job, complete, now_ns);
		job->writes = job->fate == GRTRACE_FATE_WRITTEN ? complete : 0;
	}
	if ((job->status || job->timed_out) && grtrace_fate_tells_errors(job)) {
		if (job->fate != GRTRACE_FATE_WRITTEN)
			job->fate = GRTRACE_FATE_KEPT_FAILED;
		job->writes |= complete;
	}
}

/* A kept job writes @events that it has not paid for. Interrupts are off. */
void grtrace_fate_charge(unsigned int events)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	grtrace_sampling_charge(settings, events);
	grtrace_limit_charge(&settings->limit, events);
}

/* A thread can wait for one job any number of times, so its waits get no credit. */
static bool wait_fits(const struct grtrace_settings *settings, struct grtrace_fence fence)
{
	struct grtrace_slot slot;
	const struct grtrace_job *job = grtrace_table_lock(&slot, fence);
	bool kept = job && job->writes & BIT(GRTRACE_BIT_WAIT);

	if (kept && !(grtrace_sampling_take_spare(settings, 2) &&
		      grtrace_limit_take_spare(&settings->limit, 2))) {
		this_cpu_add(grtrace_counters[GRTRACE_COUNT_RATE_LIMITED], 2);
		kept = false;
	}
	grtrace_table_unlock(&slot);
	return kept;
}

/* Whether to write that the current thread waits for @fence, and later that it has stopped. */
bool grtrace_fate_of_thread_wait(struct grtrace_fence fence)
{
	const struct grtrace_settings *settings;
	bool kept;

	rcu_read_lock_sched();
	settings = grtrace_settings_now();
	kept = settings->writes & BIT(GRTRACE_BIT_WAIT);
	if (kept && settings->thins)
		kept = grtrace_filter_owner(settings, true) == GRTRACE_FATE_WRITTEN &&
		       (!settings->samples || wait_fits(settings, fence));
	rcu_read_unlock_sched();
	return kept;
}

/* Whether to write a context switch to a job that we do not know. Interrupts are off. */
bool grtrace_fate_of_stray_switch(void)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	return settings->writes & BIT(GRTRACE_BIT_CTX_SWITCH) && !settings->samples &&
	       grtrace_filter_owner(settings, false) == GRTRACE_FATE_WRITTEN;
}

/* Only what the verbose level adds is frequent enough to need the limit. */
static bool within_limit(const struct grtrace_settings *settings, enum grtrace_level level)
{
	if (level < GRTRACE_LEVEL_VERBOSE || grtrace_limit_take_spare(&settings->limit, 1))
		return true;
	grtrace_count(GRTRACE_COUNT_RATE_LIMITED);
	return false;
}

/* Whether to write an event of @ring, which may be NULL, that is no part of a job. */
bool grtrace_fate_of_ring_event(enum grtrace_event_bit bit, enum grtrace_level level,
				const struct grtrace_ring *ring)
{
	const struct grtrace_settings *settings;
	unsigned long flags;
	bool kept;

	local_irq_save(flags);
	settings = grtrace_settings_now();
	grtrace_thinning_announce(settings);
	kept = settings->writes & BIT(bit) &&
	       grtrace_filter_ring(settings, ring) == GRTRACE_FATE_WRITTEN &&
	       within_limit(settings, level);
	local_irq_restore(flags);
	return kept;
}

/* Whether to write an event that has neither a job nor a ring, and belongs to @level. */
bool grtrace_fate_of_event(enum grtrace_event_bit bit, enum grtrace_level level)
{
	const struct grtrace_settings *settings;
	unsigned long flags;
	bool kept;

	local_irq_save(flags);
	settings = grtrace_settings_now();
	grtrace_thinning_announce(settings);
	kept = settings->writes & BIT(bit) && settings->level >= level &&
	       within_limit(settings, level);
	local_irq_restore(flags);
	return kept;
}

bool grtrace_level_reaches(enum grtrace_level level)
{
	return READ_ONCE(grtrace_level) >= level;
}
EXPORT_SYMBOL_GPL(grtrace_level_reaches);
