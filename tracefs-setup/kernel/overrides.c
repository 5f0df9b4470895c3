// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/overrides.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/kernel/recorders.h"

/* A line for each override: the key, the value found, the value set and the captures. */
#define TABLE_FILE "settings"
/* Two digits: the level that we found, and the one that we set. */
#define LEVEL_FILE "level"
/* Stands for the new value until that is read back from the core. It matches any value. */
#define PENDING "?"

struct override {
	char found[GRTRACE_VALUE_MAX];
	/* Empty if the setting is not overridden. */
	char set[GRTRACE_VALUE_MAX];
	/* Names, each followed by a comma. */
	char captures[1024];
};

struct table {
	struct override overrides[GRTRACE_NR_KEYS];
	struct grtrace_values now;
	char text[GRTRACE_NR_KEYS * (sizeof(struct override) + 64)];
};

static void parse_line(struct table *table, char *line)
{
	const char *name = strsep(&line, " "), *found = strsep(&line, " ");
	const char *set = strsep(&line, " ");
	int key = grtrace_setting_find(name, strlen(name));
	struct override *override;

	if (key < 0 || !line)
		return;
	override = &table->overrides[key];
	snprintf(override->found, sizeof(override->found), "%s", found);
	snprintf(override->set, sizeof(override->set), "%s", set);
	snprintf(override->captures, sizeof(override->captures), "%s", line);
}

/* Drops the override of a setting that someone has changed since. Reports its own errors. */
static struct table *load(void)
{
	struct table *table = calloc(1, sizeof(*table));

	if (!table) {
		grtrace_fail_memory();
		return NULL;
	}
	grtrace_state_read(TABLE_FILE, table->text, sizeof(table->text));
	for (char *rest = table->text; rest;)
		parse_line(table, strsep(&rest, "\n"));
	grtrace_values_read(&table->now);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		struct override *override = &table->overrides[key];
		const char *now = table->now.of[key];

		if (!now ||
		    (strcmp(override->set, now) != 0 && strcmp(override->set, PENDING) != 0))
			memset(override, 0, sizeof(*override));
	}
	return table;
}

static int save(struct table *table)
{
	size_t used = 0;

	table->text[0] = '\0';
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		const struct override *override = &table->overrides[key];

		if (override->set[0])
			used += snprintf(table->text + used, sizeof(table->text) - used,
					 "%s %s %s %s\n", grtrace_settings[key].key,
					 override->found, override->set, override->captures);
	}
	return grtrace_state_write(TABLE_FILE, table->text);
}

struct search {
	const struct override *override;
	const char *except;
	char name[GRTRACE_INSTANCE_NAME_MAX];
};

static bool is_holder(const struct grtrace_instance_lock *lock, void *data)
{
	struct search *search = data;

	memcpy(search->name, lock->name, sizeof(search->name));
	return grtrace_instance_lock_is_tracing(lock) && strcmp(lock->name, search->except) != 0 &&
	       grtrace_setting_lists(search->override->captures, lock->name);
}

static int check_free(const struct override *override, const char *name, enum grtrace_key key,
		      const char *now)
{
	const struct grtrace_setting *setting = &grtrace_settings[key];
	struct search search = { .override = override, .except = name };
	char other[GRTRACE_RECORDER_MAX];

	if (setting->thins && grtrace_recorders_find(name, other))
		return grtrace_fail(
			EBUSY,
			"%s is recording with %s=%s, and settings are the whole machine's, so it would be changed too; wait for it or end it, select jobs with --filter or in 'grtrace report' instead, or change it for everyone with 'grtrace config'",
			other, setting->key, now);
	if (grtrace_instance_locks_walk(is_holder, &search))
		return grtrace_fail(
			EBUSY,
			"the capture %s has set %s=%s, and settings are the whole machine's; give the same value, or wait for it to end",
			search.name, setting->key, now);
	return 0;
}

struct holders {
	const char *before;
	struct override *override;
};

static bool keep_holder(const struct grtrace_instance_lock *lock, void *data)
{
	const struct holders *holders = data;
	char *captures = holders->override->captures;
	size_t used = strlen(captures);

	if (grtrace_instance_lock_is_tracing(lock) &&
	    grtrace_setting_lists(holders->before, lock->name))
		snprintf(captures + used, sizeof(holders->override->captures) - used, "%s,",
			 lock->name);
	return false;
}

static void drop_ended_holders(struct override *override)
{
	char before[sizeof(override->captures)];

	memcpy(before, override->captures, sizeof(before));
	override->captures[0] = '\0';
	grtrace_instance_locks_walk(keep_holder, &(struct holders){ before, override });
}

static int add_holder(struct override *override, const char *name)
{
	size_t used;

	if (grtrace_setting_lists(override->captures, name))
		return 0;
	drop_ended_holders(override);
	used = strlen(override->captures);
	if (used + strlen(name) + 1 >= sizeof(override->captures))
		return grtrace_fail(EBUSY,
				    "too many captures have shared a setting; wait for them");
	sprintf(override->captures + used, "%s,", name);
	return 0;
}

/* Notes the override, and sets *@change if the core must be told. */
static int note_override(struct table *table, const char *name, enum grtrace_key key,
			 const char *value, const char **change)
{
	struct override *override = &table->overrides[key];
	const char *now = table->now.of[key];

	if (!now)
		return grtrace_fail_older(grtrace_settings[key].key);
	if (!grtrace_setting_same(key, now, value)) {
		if (!override->set[0])
			snprintf(override->found, sizeof(override->found), "%s", now);
		strcpy(override->set, PENDING);
		*change = value;
	}
	return override->set[0] ? add_holder(override, name) : 0;
}

static int set_overrides(const char *name, const char *const *values, bool unless_in_use)
{
	const char *changes[GRTRACE_NR_KEYS] = { 0 };
	struct table *table = load();
	int err = table ? 0 : -ENOMEM, save_err;

	for (int key = 0; !err && key < GRTRACE_NR_KEYS; key++) {
		if (values[key])
			err = note_override(table, name, key, values[key], &changes[key]);
		if (!err && changes[key] && unless_in_use)
			err = check_free(&table->overrides[key], name, key, table->now.of[key]);
	}
	/* Save before changing anything, in case this process is killed. */
	if (!err)
		err = save(table);
	if (err) {
		free(table);
		return err;
	}
	err = grtrace_values_write(changes);
	grtrace_values_read(&table->now);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (changes[key] && table->now.of[key])
			snprintf(table->overrides[key].set, GRTRACE_VALUE_MAX, "%s",
				 table->now.of[key]);
	}
	save_err = save(table);
	free(table);
	return err ? err : save_err;
}

int grtrace_overrides_set(const char *name, const char *const values[GRTRACE_NR_KEYS])
{
	return set_overrides(name, values, true);
}

int grtrace_overrides_update(const char *name, enum grtrace_key key, const char *value)
{
	const char *values[GRTRACE_NR_KEYS] = { 0 };

	values[key] = value;
	return set_overrides(name, values, false);
}

static bool lifts_thinning(const struct override *override, enum grtrace_key key)
{
	bool is_default = grtrace_setting_is_default(key, override->set);

	return grtrace_settings[key].thins &&
	       (key == GRTRACE_KEY_filter_enabled ? !is_default : is_default);
}

static bool is_due(const struct override *override, enum grtrace_key key)
{
	struct search search = { .override = override, .except = "" };

	if (!override->set[0] || grtrace_instance_locks_walk(is_holder, &search))
		return false;
	/* Restoring the machine's own thinning would thin a capture that began without it. */
	return !lifts_thinning(override, key) || !grtrace_instance_locks_tracing();
}

int grtrace_overrides_raise_level(int level)
{
	int now = grtrace_level_get(), err;
	char saved[8];

	if (now >= level)
		return 0;
	if (grtrace_state_read(LEVEL_FILE, saved, sizeof(saved)) || strlen(saved) != 2 ||
	    saved[1] != '0' + now)
		saved[0] = (char)('0' + now);
	saved[1] = (char)('0' + level);
	saved[2] = '\0';
	err = grtrace_state_write(LEVEL_FILE, saved);
	if (err)
		return err;
	err = grtrace_level_set(level);
	if (err)
		return grtrace_fail(-err,
				    "cannot set the module's level: %s; /sys must be writable",
				    strerror(-err));
	return 0;
}

static void restore_level(void)
{
	char saved[8];

	if (grtrace_state_read(LEVEL_FILE, saved, sizeof(saved)) ||
	    grtrace_instance_locks_tracing())
		return;
	/* A level that someone has changed since is kept. */
	if (strlen(saved) == 2 && grtrace_level_get() == saved[1] - '0')
		grtrace_level_set(saved[0] - '0');
	grtrace_state_write(LEVEL_FILE, "");
}

void grtrace_overrides_restore(void)
{
	const char *due[GRTRACE_NR_KEYS] = { 0 };
	struct table *table;
	char any[2];

	restore_level();
	if (grtrace_state_read(TABLE_FILE, any, sizeof(any)))
		return;
	table = load();
	if (!table)
		return;
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (!is_due(&table->overrides[key], key))
			continue;
		due[key] = table->overrides[key].found;
		table->overrides[key].set[0] = '\0';
	}
	if (!grtrace_values_write(due))
		save(table);
	free(table);
}

void grtrace_overrides_cancel(const char *const values[GRTRACE_NR_KEYS])
{
	struct table *table = load();

	if (values[GRTRACE_KEY_level])
		grtrace_state_write(LEVEL_FILE, "");
	if (!table)
		return;
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (values[key])
			table->overrides[key].set[0] = '\0';
	}
	save(table);
	free(table);
}

void grtrace_overrides_list(bool overridden[GRTRACE_NR_KEYS])
{
	struct table *table = load();

	for (int key = 0; key < GRTRACE_NR_KEYS; key++)
		overridden[key] = table && table->overrides[key].set[0];
	free(table);
}
