// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options/settings.h"
#include "cli/options/values.h"
#include "common/text.h"
#include "tracefs-setup/kernel/overrides.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/kernel/recorders.h"
#include "tracefs-setup/kernel/tuning.h"

struct request {
	enum grtrace_format format;
	bool reset;
	/* Those given with no value, and those given with one. */
	bool named[GRTRACE_NR_KEYS];
	size_t nr_named;
	const char *values[GRTRACE_NR_KEYS];
	size_t nr_values;
};

static void take_word(struct request *request, const char *word)
{
	size_t len = strcspn(word, "=");
	enum grtrace_key key = grtrace_settings_parse_key(word, len);

	if (word[len]) {
		grtrace_settings_take(request->values, key, word, word + len + 1);
		request->nr_values++;
	} else {
		request->named[key] = true;
		request->nr_named++;
	}
}

/* As the core does it, so that what was shown can be given back in one argument. */
static void take_operand(struct request *request, char *text)
{
	if (!text[strspn(text, " \t\n;")])
		grtrace_usage_error("an argument is empty; give KEY or KEY=VALUE");
	while (text) {
		const char *word = strsep(&text, " \t\n;");

		if (*word)
			take_word(request, word);
	}
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "format", required_argument, NULL, 'F' },
		{ "reset", no_argument, NULL, 'R' },
		{ 0 },
	};
	int option;

	while ((option = grtrace_next_option(argc, argv, "-:", longs)) != -1) {
		if (option == 'F')
			request->format = grtrace_parse_format(optarg);
		else if (option == 'R')
			request->reset = true;
		else
			take_operand(request, optarg);
	}
	while (optind < argc)
		take_operand(request, argv[optind++]);
	if (request->nr_named && request->nr_values && !request->reset)
		grtrace_usage_error("give either keys to show, or KEY=VALUE for each");
	grtrace_settings_refuse_self(request->values);
}

static bool is_chosen(const struct request *request, enum grtrace_key key)
{
	return !request->nr_named || request->named[key];
}

struct row {
	const struct grtrace_setting *setting;
	const char *value;
};

enum { KEY, VALUE, INITIAL };

static struct grtrace_cell cell(const void *data, int which)
{
	const struct row *row = data;

	return grtrace_cell_text(which == KEY	? row->setting->key :
				 which == VALUE ? row->value :
						  row->setting->initial);
}

static void print(const struct request *request, const struct grtrace_values *now)
{
	static const struct grtrace_column columns[] = {
		{ "key", cell, KEY }, { "value", cell, VALUE }, { "default", cell, INITIAL }, { 0 }
	};
	struct row rows[GRTRACE_NR_KEYS];
	struct grtrace_table table = { columns, rows, sizeof(*rows), 0 };

	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (is_chosen(request, key) && now->of[key])
			rows[table.nr_rows++] =
				(struct row){ &grtrace_settings[key], now->of[key] };
	}
	if (request->format != GRTRACE_FORMAT_TEXT) {
		grtrace_table_put(stdout, request->format, table, NULL);
		return;
	}
	for (size_t i = 0; i < table.nr_rows; i++) {
		printf("%s=", rows[i].setting->key);
		grtrace_text_put(stdout, rows[i].value);
		putchar('\n');
	}
}

static int read_settings(const struct request *request, struct grtrace_values *now)
{
	int err = grtrace_values_read(now);

	if (err)
		return grtrace_fail(-err, "cannot read the settings: %s", strerror(-err));
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (!now->of[key] && (request->named[key] || request->values[key]))
			return grtrace_fail_older(grtrace_settings[key].key);
	}
	return 0;
}

static void warn_of_recorders(const struct grtrace_values *before, const struct grtrace_values *now)
{
	char other[GRTRACE_RECORDER_MAX];

	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if ((!grtrace_settings[key].thins && key != GRTRACE_KEY_level) ||
		    !before->of[key] || !now->of[key] || !strcmp(before->of[key], now->of[key]))
			continue;
		if (grtrace_recorders_find("", other))
			grtrace_warn("%s is recording, and this changes what it gets", other);
		return;
	}
}

static int change(struct request *request)
{
	struct grtrace_values before, now;
	int err = read_settings(request, &before);

	for (int key = 0; request->reset && key < GRTRACE_NR_KEYS; key++) {
		if (is_chosen(request, key) && before.of[key] && !request->values[key])
			request->values[key] = grtrace_settings[key].initial;
	}
	if (!err)
		err = grtrace_values_write(request->values);
	if (err)
		return err;
	grtrace_overrides_cancel(request->values);
	err = read_settings(request, &now);
	if (err)
		return err;
	grtrace_tuning_advise(request->values, &now);
	warn_of_recorders(&before, &now);
	return 0;
}

static int show(const struct request *request)
{
	struct grtrace_values now;
	int err = read_settings(request, &now);

	if (!err)
		print(request, &now);
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	bool changes;
	sigset_t all;
	int err;

	parse(&request, argc, argv);
	changes = request.reset || request.nr_values;
	if (changes && !geteuid() && grtrace_modules_load())
		return GRTRACE_EXIT_FAILURE;
	if (grtrace_controls_check() || grtrace_mount_use() || grtrace_state_lock())
		return GRTRACE_EXIT_FAILURE;
	/* What a killed run left is not the machine's own. */
	grtrace_captures_sweep(true);
	if (changes) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
	}
	err = changes ? change(&request) : 0;
	grtrace_state_unlock();
	return grtrace_exit_status(changes ? err : show(&request));
}

const struct grtrace_command grtrace_config_command = {
	.name = "config",
	.summary = "show or change the filters, sampling, limits and other settings",
	.help = "usage: grtrace config [KEY...] [--format NAME]\n"
		"       grtrace config KEY=VALUE...\n"
		"       grtrace config --reset [KEY...] [KEY=VALUE...]\n"
		"\n"
		"Shows or changes the settings. If one value is bad, nothing changes. Settings are the whole\n"
		"machine's, and last until the module is unloaded. Needs root.\n"
		"\n"
		"      --reset        give every KEY its default; with none, every setting\n"
		"      --format NAME  text (the default), csv or json\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace config control=start sample=10 max_events_per_sec=5000\n"
		"  sudo grtrace config --reset sample\n",
	.more_help = grtrace_settings_help_keys,
	.run = run,
};
