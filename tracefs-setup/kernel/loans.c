// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/loans.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "tracefs-setup/claim.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/kernel/recorders.h"

/* A line for each loan: the key, the value found, the value set and the captures. */
#define LEDGER_FILE "settings"
/* Two digits: the level that we found, and the one that we set. */
#define LEVEL_FILE "level"
/* For the value set, until the core has read it back. It stands for any. */
#define PENDING "?"

struct loan {
	char found[GRTRACE_VALUE_MAX];
	/* Empty if the setting is not lent. */
	char set[GRTRACE_VALUE_MAX];
	/* Names, each followed by a comma. */
	char captures[1024];
};

struct ledger {
	struct loan loans[GRTRACE_NR_KEYS];
	struct grtrace_values now;
	char text[GRTRACE_NR_KEYS * (sizeof(struct loan) + 64)];
};

static void parse_line(struct ledger *ledger, char *line)
{
	const char *name = strsep(&line, " "), *found = strsep(&line, " ");
	const char *set = strsep(&line, " ");
	int key = grtrace_setting_find(name, strlen(name));
	struct loan *loan;

	if (key < 0 || !line)
		return;
	loan = &ledger->loans[key];
	snprintf(loan->found, sizeof(loan->found), "%s", found);
	snprintf(loan->set, sizeof(loan->set), "%s", set);
	snprintf(loan->captures, sizeof(loan->captures), "%s", line);
}

/* What someone has changed since is theirs now, and so no loan. Returns NULL having said why. */
static struct ledger *load(void)
{
	struct ledger *ledger = calloc(1, sizeof(*ledger));

	if (!ledger) {
		grtrace_fail_memory();
		return NULL;
	}
	grtrace_claims_read(LEDGER_FILE, ledger->text, sizeof(ledger->text));
	for (char *rest = ledger->text; rest;)
		parse_line(ledger, strsep(&rest, "\n"));
	grtrace_values_read(&ledger->now);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		struct loan *loan = &ledger->loans[key];
		const char *now = ledger->now.of[key];

		if (!now || (strcmp(loan->set, now) != 0 && strcmp(loan->set, PENDING) != 0))
			memset(loan, 0, sizeof(*loan));
	}
	return ledger;
}

static int save(struct ledger *ledger)
{
	size_t used = 0;

	ledger->text[0] = '\0';
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		const struct loan *loan = &ledger->loans[key];

		if (loan->set[0])
			used += snprintf(ledger->text + used, sizeof(ledger->text) - used,
					 "%s %s %s %s\n", grtrace_settings[key].key, loan->found,
					 loan->set, loan->captures);
	}
	return grtrace_claims_write(LEDGER_FILE, ledger->text);
}

struct search {
	const struct loan *loan;
	const char *except;
	char name[GRTRACE_INSTANCE_NAME_MAX];
};

static bool is_holder(const struct grtrace_claim *claim, void *data)
{
	struct search *search = data;

	memcpy(search->name, claim->name, sizeof(search->name));
	return grtrace_claim_is_tracing(claim) && strcmp(claim->name, search->except) != 0 &&
	       grtrace_setting_lists(search->loan->captures, claim->name);
}

static int check_free(const struct loan *loan, const char *name, enum grtrace_key key,
		      const char *now)
{
	const struct grtrace_setting *setting = &grtrace_settings[key];
	struct search search = { .loan = loan, .except = name };
	char other[GRTRACE_RECORDER_MAX];

	if (setting->thins && grtrace_recorders_find(name, other))
		return grtrace_fail(
			EBUSY,
			"%s is recording with %s=%s, and settings are the whole machine's, so it would be changed too; wait for it or end it, select jobs with --filter or in 'grtrace report' instead, or change it for everyone with 'grtrace config'",
			other, setting->key, now);
	if (grtrace_claims_walk(is_holder, &search))
		return grtrace_fail(
			EBUSY,
			"the capture %s has set %s=%s, and settings are the whole machine's; give the same value, or wait for it to end",
			search.name, setting->key, now);
	return 0;
}

struct holders {
	const char *before;
	struct loan *loan;
};

static bool keep_holder(const struct grtrace_claim *claim, void *data)
{
	const struct holders *holders = data;
	char *captures = holders->loan->captures;
	size_t used = strlen(captures);

	if (grtrace_claim_is_tracing(claim) && grtrace_setting_lists(holders->before, claim->name))
		snprintf(captures + used, sizeof(holders->loan->captures) - used, "%s,",
			 claim->name);
	return false;
}

static void drop_ended_holders(struct loan *loan)
{
	char before[sizeof(loan->captures)];

	memcpy(before, loan->captures, sizeof(before));
	loan->captures[0] = '\0';
	grtrace_claims_walk(keep_holder, &(struct holders){ before, loan });
}

static int add_holder(struct loan *loan, const char *name)
{
	size_t used;

	if (grtrace_setting_lists(loan->captures, name))
		return 0;
	drop_ended_holders(loan);
	used = strlen(loan->captures);
	if (used + strlen(name) + 1 >= sizeof(loan->captures))
		return grtrace_fail(EBUSY,
				    "too many captures have shared a setting; wait for them");
	sprintf(loan->captures + used, "%s,", name);
	return 0;
}

/* Notes the loan, and sets *@change if the core must be told. */
static int lend(struct ledger *ledger, const char *name, enum grtrace_key key, const char *value,
		const char **change)
{
	struct loan *loan = &ledger->loans[key];
	const char *now = ledger->now.of[key];

	if (!now)
		return grtrace_fail_older(grtrace_settings[key].key);
	if (!grtrace_setting_same(key, now, value)) {
		if (!loan->set[0])
			snprintf(loan->found, sizeof(loan->found), "%s", now);
		strcpy(loan->set, PENDING);
		*change = value;
	}
	return loan->set[0] ? add_holder(loan, name) : 0;
}

static int borrow(const char *name, const char *const *values, bool politely)
{
	const char *changes[GRTRACE_NR_KEYS] = { 0 };
	struct ledger *ledger = load();
	int err = ledger ? 0 : -ENOMEM, save_err;

	for (int key = 0; !err && key < GRTRACE_NR_KEYS; key++) {
		if (values[key])
			err = lend(ledger, name, key, values[key], &changes[key]);
		if (!err && changes[key] && politely)
			err = check_free(&ledger->loans[key], name, key, ledger->now.of[key]);
	}
	/* First, in case this process is killed next. */
	if (!err)
		err = save(ledger);
	if (err) {
		free(ledger);
		return err;
	}
	err = grtrace_values_write(changes);
	grtrace_values_read(&ledger->now);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (changes[key] && ledger->now.of[key])
			snprintf(ledger->loans[key].set, GRTRACE_VALUE_MAX, "%s",
				 ledger->now.of[key]);
	}
	save_err = save(ledger);
	free(ledger);
	return err ? err : save_err;
}

int grtrace_loans_take(const char *name, const char *const values[GRTRACE_NR_KEYS])
{
	return borrow(name, values, true);
}

int grtrace_loans_amend(const char *name, enum grtrace_key key, const char *value)
{
	const char *values[GRTRACE_NR_KEYS] = { 0 };

	values[key] = value;
	return borrow(name, values, false);
}

static bool lifts_thinning(const struct loan *loan, enum grtrace_key key)
{
	bool is_default = grtrace_setting_is_default(key, loan->set);

	return grtrace_settings[key].thins &&
	       (key == GRTRACE_KEY_filter_enabled ? !is_default : is_default);
}

static bool is_due(const struct loan *loan, enum grtrace_key key)
{
	struct search search = { .loan = loan, .except = "" };

	if (!loan->set[0] || grtrace_claims_walk(is_holder, &search))
		return false;
	/* To bring back the machine's own thinning would thin a capture that began without it. */
	return !lifts_thinning(loan, key) || !grtrace_claims_tracing();
}

int grtrace_loans_raise_level(int level)
{
	int now = grtrace_level_get(), err;
	char saved[8];

	if (now >= level)
		return 0;
	if (grtrace_claims_read(LEVEL_FILE, saved, sizeof(saved)) || strlen(saved) != 2 ||
	    saved[1] != '0' + now)
		saved[0] = (char)('0' + now);
	saved[1] = (char)('0' + level);
	saved[2] = '\0';
	err = grtrace_claims_write(LEVEL_FILE, saved);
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

	if (grtrace_claims_read(LEVEL_FILE, saved, sizeof(saved)) || grtrace_claims_tracing())
		return;
	/* If someone has changed it since, it is theirs now. */
	if (strlen(saved) == 2 && grtrace_level_get() == saved[1] - '0')
		grtrace_level_set(saved[0] - '0');
	grtrace_claims_write(LEVEL_FILE, "");
}

void grtrace_loans_return(void)
{
	const char *due[GRTRACE_NR_KEYS] = { 0 };
	struct ledger *ledger;
	char any[2];

	restore_level();
	if (grtrace_claims_read(LEDGER_FILE, any, sizeof(any)))
		return;
	ledger = load();
	if (!ledger)
		return;
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (!is_due(&ledger->loans[key], key))
			continue;
		due[key] = ledger->loans[key].found;
		ledger->loans[key].set[0] = '\0';
	}
	if (!grtrace_values_write(due))
		save(ledger);
	free(ledger);
}

void grtrace_loans_cancel(const char *const values[GRTRACE_NR_KEYS])
{
	struct ledger *ledger = load();

	if (values[GRTRACE_KEY_level])
		grtrace_claims_write(LEVEL_FILE, "");
	if (!ledger)
		return;
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (values[key])
			ledger->loans[key].set[0] = '\0';
	}
	save(ledger);
	free(ledger);
}

void grtrace_loans_list(bool lent[GRTRACE_NR_KEYS])
{
	struct ledger *ledger = load();

	for (int key = 0; key < GRTRACE_NR_KEYS; key++)
		lent[key] = ledger && ledger->loans[key].set[0];
	free(ledger);
}
