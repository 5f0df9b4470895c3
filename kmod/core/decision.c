// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which events are kept. A job's events are chosen once, when the job arrives, and the
 * choice is stored in the job. A change of the settings therefore cannot leave half a job in the
 * trace.
 */
#include <linux/bitops.h>
#include <linux/module.h>

#include "events.h"
#include "settings.h"
#include "table.h"

/* Every job has these events. Waits and switches are charged to the limits when they happen. */
#define STEPS (GRTRACE_JOB_EVENTS & ~(BIT(GRTRACE_BIT_WAIT) | BIT(GRTRACE_BIT_CTX_SWITCH)))

static u32 enabled_steps(void)
{
	return trace_grtrace_job_submit_enabled() << GRTRACE_BIT_SUBMIT |
	       trace_grtrace_job_commit_enabled() << GRTRACE_BIT_COMMIT |
	       trace_grtrace_job_start_enabled() << GRTRACE_BIT_START |
	       trace_grtrace_job_end_enabled() << GRTRACE_BIT_END |
	       trace_grtrace_job_complete_enabled() << GRTRACE_BIT_COMPLETE;
}

static enum grtrace_decision thin(const struct grtrace_settings *settings,
				  const struct grtrace_job *job, u32 writes, u64 now_ns)
{
	/* With no event enabled, the statistics count as if every event were. */
	unsigned int events = hweight32(writes & (enabled_steps() ?: STEPS)) ?: 1;

	if (!grtrace_sampling_keeps(settings, job->fence, events, now_ns))
		return GRTRACE_DECISION_SAMPLED_OUT;
	if (!grtrace_limit_take(&settings->limit, events, now_ns))
		return GRTRACE_DECISION_RATE_LIMITED;
	return GRTRACE_DECISION_WRITTEN;
}

static noinline enum grtrace_decision decide(const struct grtrace_settings *settings,
					     struct grtrace_job *job)
{
	enum grtrace_decision decision;

	if (settings->muted)
		return GRTRACE_DECISION_BY_OFF;
	grtrace_thinning_announce(settings);
	decision = grtrace_filter_job(settings, job);
	if (decision != GRTRACE_DECISION_WRITTEN)
		return decision;
	if (!job->writes)
		return GRTRACE_DECISION_BY_EVENTS;
	if (!settings->slow_ns)
		return thin(settings, job, job->writes, job->arrived_ns);
	job->slow_ns = settings->slow_ns;
	return settings->fast_decision;
}

/* The caller holds the job's shard lock. */
void grtrace_decide_on_arrival(struct grtrace_job *job)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	job->writes = settings->writes & GRTRACE_JOB_EVENTS;
	if (likely(!settings->thins))
		return;
	job->thinned = true;
	job->decision = decide(settings, job);
	job->hidden = job->decision != GRTRACE_DECISION_WRITTEN;
	if (job->hidden)
		job->writes = 0;
}

/* Whether a job's errors are written. They are dropped only while the level is off. */
bool grtrace_keeps_errors(const struct grtrace_job *job)
{
	return job->writes || READ_ONCE(grtrace_level) != GRTRACE_LEVEL_OFF;
}

/* Final decision to keep or drop a thinned job. The caller holds the job's shard lock. */
noinline void grtrace_decide_on_completion(struct grtrace_job *job, u64 now_ns)
{
	const struct grtrace_settings *settings = grtrace_settings_now();
	u32 complete = BIT(GRTRACE_BIT_COMPLETE);

	if (job->slow_ns && grtrace_span_ns(job->arrived_ns, now_ns) >= job->slow_ns) {
		job->decision = settings->muted ? GRTRACE_DECISION_BY_OFF :
						  thin(settings, job, complete, now_ns);
		job->writes = job->decision == GRTRACE_DECISION_WRITTEN ? complete : 0;
	}
	if ((job->status || job->timed_out) && grtrace_keeps_errors(job)) {
		if (job->decision != GRTRACE_DECISION_WRITTEN)
			job->decision = GRTRACE_DECISION_KEPT_FAILED;
		job->writes |= complete;
	}
}

/* Charges the limits for extra @events of a job that is already kept. Interrupts are off. */
void grtrace_charge_events(unsigned int events)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	grtrace_sampling_charge(settings, events);
	grtrace_limit_charge(&settings->limit, events);
}

/* A thread can wait for one job any number of times, so waits may not exceed the limits. */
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
bool grtrace_keeps_thread_wait(struct grtrace_fence fence)
{
	const struct grtrace_settings *settings;
	bool kept;

	rcu_read_lock_sched();
	settings = grtrace_settings_now();
	kept = settings->writes & BIT(GRTRACE_BIT_WAIT);
	if (kept && settings->thins)
		kept = grtrace_filter_owner(settings, true) == GRTRACE_DECISION_WRITTEN &&
		       (!settings->samples || wait_fits(settings, fence));
	rcu_read_unlock_sched();
	return kept;
}

/* Whether to write a context switch to a job that we do not know. Interrupts are off. */
bool grtrace_keeps_stray_switch(void)
{
	const struct grtrace_settings *settings = grtrace_settings_now();

	return settings->writes & BIT(GRTRACE_BIT_CTX_SWITCH) && !settings->samples &&
	       grtrace_filter_owner(settings, false) == GRTRACE_DECISION_WRITTEN;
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
bool grtrace_keeps_ring_event(enum grtrace_event_bit bit, enum grtrace_level level,
			      const struct grtrace_ring *ring)
{
	const struct grtrace_settings *settings;
	unsigned long flags;
	bool kept;

	local_irq_save(flags);
	settings = grtrace_settings_now();
	grtrace_thinning_announce(settings);
	kept = settings->writes & BIT(bit) &&
	       grtrace_filter_ring(settings, ring) == GRTRACE_DECISION_WRITTEN &&
	       within_limit(settings, level);
	local_irq_restore(flags);
	return kept;
}

/* Whether to write an event that has neither a job nor a ring, and belongs to @level. */
bool grtrace_keeps_event(enum grtrace_event_bit bit, enum grtrace_level level)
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
