// SPDX-License-Identifier: GPL-2.0
/*
 * Changes the settings, all at once or not at all. There are two copies: hooks read one under RCU,
 * and a writer prepares the other. They are static, as parameters are set before the module's init
 * runs, and nothing would free memory if the load then failed.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "settings.h"

#define SUMMARY_EVENTS                                                                \
	(BIT(GRTRACE_BIT_COMPLETE) | BIT(GRTRACE_BIT_WINDOW) | BIT(GRTRACE_BIT_KFD) | \
	 BIT(GRTRACE_BIT_TSG))
#define VERBOSE_EVENTS ((u32)GENMASK(GRTRACE_BIT_TSG, 0))
#define NORMAL_EVENTS (VERBOSE_EVENTS & ~BIT(GRTRACE_BIT_IRQ))

static DEFINE_MUTEX(settings_lock);
static struct grtrace_settings copies[2];
static char scratch[GRTRACE_CONFIG_LEN];
/* The parameters can be written before the module's init and after its exit. */
static bool live;
static bool started;

struct grtrace_settings __rcu *grtrace_settings __read_mostly;
unsigned int grtrace_level __read_mostly;

static void derive_latency(struct grtrace_settings *s)
{
	s->slow_ns = s->filter_enabled ? s->filter_latency * NSEC_PER_USEC : 0;
	s->fast_decision = GRTRACE_DECISION_BY_LATENCY;
	if (s->sampling_mode == GRTRACE_SAMPLING_THRESHOLD && s->sampling_threshold > s->slow_ns) {
		s->slow_ns = s->sampling_threshold;
		s->fast_decision = GRTRACE_DECISION_SAMPLED_OUT;
	}
}

static void derive_limits(struct grtrace_settings *s)
{
	bool by_second = s->rate_limit_mode == GRTRACE_LIMIT_WINDOW;
	u32 budget = s->sampling_mode == GRTRACE_SAMPLING_ADAPTIVE ? s->sampling_budget : 0;

	grtrace_limit_set(&s->limit, GRTRACE_LIMIT_RATE, s->rate_limit,
			  by_second || !s->rate_limit_burst ? s->rate_limit : s->rate_limit_burst,
			  by_second);
	grtrace_limit_set(&s->budget, GRTRACE_LIMIT_BUDGET, budget, budget, false);
}

static bool filters_rings(const struct grtrace_settings *s)
{
	return s->filter_engine_mask != GRTRACE_MASK_ALL || s->filter_ring_id.count ||
	       s->watchlist.count;
}

static void derive(struct grtrace_settings *s)
{
	static const u32 by_level[] = { 0, SUMMARY_EVENTS, NORMAL_EVENTS, VERBOSE_EVENTS };
	u32 offered = s->enable ? by_level[s->level] : 0;

	derive_latency(s);
	derive_limits(s);
	s->muted = !offered;
	s->writes = s->filter_enabled ? offered & s->filter_events : offered;
	if (s->slow_ns)
		s->writes &= ~GRTRACE_JOB_EVENTS | BIT(GRTRACE_BIT_COMPLETE);
	s->samples = s->slow_ns || s->limit.rate || s->budget.rate ||
		     (s->sampling_mode == GRTRACE_SAMPLING_STATIC && s->sampling_rate < 100) ||
		     (s->filter_enabled && (filters_rings(s) || s->watch_contexts.count));
	s->thins = s->muted || s->samples || s->writes != offered ||
		   (s->filter_enabled && (s->filter_pid.count || s->filter_uid.count));
	grtrace_values_show_thinning(s);
}

static void publish(struct grtrace_settings *s)
{
	rcu_assign_pointer(grtrace_settings, s);
	WRITE_ONCE(grtrace_level, s->muted ? GRTRACE_LEVEL_OFF : s->level);
}

/* Returns the settings, which stay as they are until the unlock. */
struct grtrace_settings *grtrace_settings_lock(void)
{
	mutex_lock(&settings_lock);
	if (!rcu_access_pointer(grtrace_settings)) {
		grtrace_values_reset(copies);
		derive(copies);
		publish(copies);
	}
	return rcu_dereference_protected(grtrace_settings, lockdep_is_held(&settings_lock));
}

void grtrace_settings_unlock(void)
{
	mutex_unlock(&settings_lock);
}

static void act_on(const struct grtrace_settings *s)
{
	bool start = live && s->control == GRTRACE_CONTROL_START;

	grtrace_aggregator_set(live && s->aggregator_enable ? s->aggregator_window : 0);
	if (start == started)
		return;
	started = start;
	if (start) {
		grtrace_adapters_hold();
	} else {
		grtrace_adapters_release();
		grtrace_adapters_settle();
	}
}

static void set_live(bool value)
{
	const struct grtrace_settings *s = grtrace_settings_lock();

	live = value;
	act_on(s);
	grtrace_settings_unlock();
}

void grtrace_settings_init(void)
{
	set_live(true);
}

void grtrace_settings_exit(void)
{
	set_live(false);
}

static int prepare(struct grtrace_settings *new, unsigned int index, const char *text)
{
	if (strscpy(scratch, text, sizeof(scratch)) < 0 ||
	    grtrace_values_parse(new, index, scratch))
		return -EINVAL;
	/* Accept nothing that the parameter could not show. */
	if (grtrace_values_show(new, GRTRACE_SETTING_ALL, scratch) < 0)
		return -EINVAL;
	derive(new);
	return 0;
}

int grtrace_settings_write(unsigned int index, const char *text)
{
	struct grtrace_settings *old = grtrace_settings_lock();
	struct grtrace_settings *new = &copies[old == copies];
	int err;

	*new = *old;
	err = prepare(new, index, text);
	if (!err) {
		if (new->budget.serial != old->budget.serial)
			grtrace_sampling_restart();
		publish(new);
		if (live)
			grtrace_thinning_changed(old, new);
		act_on(new);
		/* The old copy is the next to be written. */
		synchronize_rcu();
	}
	grtrace_settings_unlock();
	return err;
}

/* @buf has room for GRTRACE_CONFIG_LEN bytes. Returns the length. */
int grtrace_settings_read(unsigned int index, char *buf)
{
	int len = grtrace_values_show(grtrace_settings_lock(), index, buf);

	grtrace_settings_unlock();
	return len;
}

static int param_set(const char *text, const struct kernel_param *kp)
{
	return grtrace_settings_write((unsigned long)kp->arg, text);
}

static int param_get(char *buf, const struct kernel_param *kp)
{
	BUILD_BUG_ON(GRTRACE_CONFIG_LEN > PAGE_SIZE);
	return grtrace_settings_read((unsigned long)kp->arg, buf);
}

static const struct kernel_param_ops param_ops = { .set = param_set, .get = param_get };
module_param_cb(level, &param_ops, (void *)GRTRACE_SETTING_level, 0644);
MODULE_PARM_DESC(level, "off, summary, normal (the default) or verbose; or 0 to 3");
module_param_cb(config, &param_ops, (void *)GRTRACE_SETTING_ALL, 0600);
MODULE_PARM_DESC(config, "settings, as key=value words separated by ';'");
