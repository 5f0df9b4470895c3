// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/tuning.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/model/thinning.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/namespace.h"
#include "grtrace_abi.h"
#include "tracefs-setup/kernel/overrides.h"
#include "tracefs-setup/kernel/modules.h"

/* A setting that acts only while another has a value; NULL stands for any but its default. */
static const struct need {
	enum grtrace_key key;
	enum grtrace_key other;
	const char *value;
} needs[] = {
	{ GRTRACE_KEY_filter_children, GRTRACE_KEY_filter_pid, NULL },
	{ GRTRACE_KEY_sampling_budget, GRTRACE_KEY_sampling_mode, "adaptive" },
	{ GRTRACE_KEY_sampling_threshold, GRTRACE_KEY_sampling_mode, "threshold" },
	{ GRTRACE_KEY_rate_limit_mode, GRTRACE_KEY_rate_limit, NULL },
	{ GRTRACE_KEY_rate_limit_burst, GRTRACE_KEY_rate_limit_mode, "token_bucket" },
	{ GRTRACE_KEY_aggregator_window, GRTRACE_KEY_aggregator_enable, "1" },
};

static bool is_changed(const char *const *values, enum grtrace_key key)
{
	return values[key] && !grtrace_setting_is_default(key, values[key]);
}

void grtrace_tuning_advise(const char *const asked[GRTRACE_NR_KEYS],
			   const struct grtrace_values *now)
{
	const char *pids = asked[GRTRACE_KEY_filter_pid];

	for (const struct need *need = needs; need < needs + ARRAY_SIZE(needs); need++) {
		const char *other = now->of[need->other];

		if (is_changed(asked, need->key) && other &&
		    (need->value ? strcmp(other, need->value) != 0 :
				   !is_changed(now->of, need->other)))
			grtrace_warn("%s does nothing without %s%s%s",
				     grtrace_settings[need->key].key,
				     grtrace_settings[need->other].key, need->value ? "=" : "",
				     need->value ? need->value : "");
	}
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (is_changed(asked, key) && grtrace_thinning_is_filter(key) &&
		    is_changed(now->of, GRTRACE_KEY_filter_enabled))
			grtrace_warn("%s does nothing without filter_enabled=1",
				     grtrace_settings[key].key);
	}
	if (is_changed(asked, GRTRACE_KEY_filter_pid) && strpbrk(pids, "123456789") &&
	    !grtrace_sees_host_pids())
		grtrace_warn(
			"filter_pid takes the host's pids, and this is another pid namespace; 'grtrace record --follow' needs none");
}

static int set_overrides(const struct grtrace_capture *capture, const struct grtrace_config *config)
{
	int err;

	if (!capture->has_modules)
		return grtrace_fail(
			ENODEV,
			"settings and --follow need grtrace's modules, and cannot thin Linux's stock events; record without them, and select jobs in 'grtrace report'");
	err = grtrace_controls_check();
	return err ? err : grtrace_overrides_set(capture->lock.name, config->settings);
}

/* The ways in which the settings thin, and in @words those that do and are not among @asked. */
static unsigned int find_thinning(const struct grtrace_values *now, const char *const *asked,
				  char words[GRTRACE_SETTINGS_MAX])
{
	const char *values[GRTRACE_NR_KEYS] = { 0 };

	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (grtrace_settings[key].thins && is_changed(now->of, key) &&
		    (!asked || !asked[key] || key == GRTRACE_KEY_filter_enabled))
			values[key] = now->of[key];
	}
	grtrace_values_join(values, words);
	return grtrace_thinning_ways(words);
}

int grtrace_tuning_apply(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	char words[GRTRACE_SETTINGS_MAX];
	struct grtrace_values now;
	bool asks = false;
	int err;

	for (int key = 0; key < GRTRACE_NR_KEYS; key++)
		asks |= !!config->settings[key];
	err = asks ? set_overrides(capture, config) : 0;
	if (err || grtrace_values_read(&now))
		return err;
	grtrace_tuning_advise(config->settings, &now);
	capture->thinning = find_thinning(&now, NULL, words);
	if (find_thinning(&now, config->settings, words))
		grtrace_warn(
			"the machine's settings thin this recording: %s; 'grtrace status' shows whether another capture has set them, and 'grtrace config' changes them",
			words);
	return 0;
}

bool grtrace_tuning_refresh(struct grtrace_capture *capture)
{
	unsigned int before = capture->thinning;
	char words[GRTRACE_SETTINGS_MAX];
	struct grtrace_values now;
	bool changed;

	if (grtrace_values_read(&now))
		return false;
	capture->thinning = find_thinning(&now, NULL, words);
	if (grtrace_level_get() == GRTRACE_LEVEL_OFF)
		capture->thinning |= GRTRACE_THIN_OFF;
	changed = capture->thinning != before || strcmp(capture->thinned_by, words) != 0;
	memcpy(capture->thinned_by, words, sizeof(words));
	return changed;
}

void grtrace_tuning_flush(void)
{
	char words[GRTRACE_SETTINGS_MAX];
	struct grtrace_values now;

	/* A write waits for an RCU grace period, so an unthinned recording skips it. */
	if (!grtrace_values_read(&now) && find_thinning(&now, NULL, words))
		grtrace_settings_write("");
}

int grtrace_tuning_follow(struct grtrace_capture *capture, pid_t host_pid)
{
	struct grtrace_values now;
	char pids[32];
	int err;

	/* It has ended already. */
	if (!capture->instance)
		return 0;
	err = grtrace_state_lock();
	if (err)
		return err;
	snprintf(pids, sizeof(pids), "%d", host_pid);
	err = grtrace_overrides_update(capture->lock.name, GRTRACE_KEY_filter_pid, pids);
	/* Our own change is no news. */
	if (!err && !grtrace_values_read(&now))
		find_thinning(&now, NULL, capture->thinned_by);
	grtrace_state_unlock();
	return err;
}
