// SPDX-License-Identifier: GPL-2.0
/* Inputs that are no files of the user's: what the kernel says, and the values of options. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/live/flight.h"
#include "analysis/read/snapshot.h"
#include "cli/cli.h"
#include "cli/options/flight.h"
#include "cli/options/limit.h"
#include "cli/options/session.h"
#include "cli/options/values.h"
#include "cli/options/setup.h"
#include "common/units.h"
#include "common/words.h"
#include "tests/fuzz/fuzz.h"
#include "tracefs-setup/kfd/mqd_dump.h"

void fuzz_mqds(char *bytes, size_t size)
{
	FILE *in = fmemopen(bytes, size + 1, "r");
	struct grtrace_mqd_dump dump;

	if (!in)
		abort();
	grtrace_mqd_dump_parse(&dump, in);
	free(dump.mqds);
	fclose(in);
}

static const char *statistics;

/* Each file is what follows "@NAME\n", up to the next such line. */
static char *read_file(const char *name)
{
	char label[64];
	const char *at;

	snprintf(label, sizeof(label), "@%s\n", name);
	at = strstr(statistics, label);
	at = at ? at + strlen(label) : "";
	return strndup(at, strcspn(at, "@"));
}

void fuzz_statistics(char *bytes, size_t size)
{
	struct grtrace_trigger trigger = grtrace_trigger_make(GRTRACE_TRIGGER_HANG, 0);
	struct grtrace_snapshot snapshot;
	struct grtrace_words words;

	statistics = bytes;
	if (!grtrace_snapshot_read(&snapshot, read_file))
		grtrace_snapshot_free(&snapshot);
	grtrace_words_split(&words, bytes);
	grtrace_trigger_take_job(&trigger, &words);
}

static jmp_buf refused;
static bool is_in_option;

/* The linker puts this in the place of exit(), by which a bad value is refused. */
_Noreturn void __wrap_exit(int status);
_Noreturn void __real_exit(int status);

void __wrap_exit(int status)
{
	if (is_in_option && status == GRTRACE_EXIT_USAGE)
		longjmp(refused, 1);
	__real_exit(status);
}

static void take_units(const char *value)
{
	int64_t number;

	if ((!grtrace_duration_parse(value, GRTRACE_NS_PER_S, &number) && number <= 0) ||
	    (!grtrace_size_parse(value, &number) && number <= 0) ||
	    (!grtrace_time_parse(value, &number) && number < 0))
		abort();
}

static void take_setting(const char *word)
{
	size_t len = strcspn(word, "=");
	enum grtrace_key key = grtrace_settings_parse_key(word, len);
	const char *values[GRTRACE_NR_KEYS] = { 0 }, *value = word + len + !!word[len];
	uint64_t number;

	grtrace_settings_take(values, key, word, value);
	if (!grtrace_setting_same(key, value, value))
		abort();
	grtrace_setting_is_default(key, value);
	grtrace_setting_lists(value, "1");
	if (grtrace_settings[key].type <= GRTRACE_TYPE_MASK &&
	    !grtrace_setting_number(key, value, &number))
		abort();
}

/* The first byte picks the option. No command runs, so none touches the machine. */
static void take_option(char *bytes)
{
	struct grtrace_flight_options flight = { 0 };
	struct grtrace_config config = { 0 };
	struct grtrace_session session;
	struct grtrace_limit limit;
	char *value = bytes + 1;

	grtrace_session_init(&session);
	session.selection.on_monotonic = true;
	if (*bytes == 'u')
		take_units(value);
	else if (*bytes == 's')
		take_setting(value);
	else if (*bytes == 'm')
		grtrace_limit_parse(&limit, value);
	else if (*bytes == 'p' || *bytes == 'P')
		grtrace_session_option(&session, GRTRACE_OPTION_TERM + GRTRACE_TERM_PID, value);
	else if (*bytes == 'O')
		grtrace_session_option(&session, GRTRACE_OPTION_CLOCK_OFFSET, value);
	else if (*bytes == 'F')
		grtrace_parse_format(value);
	else if (*bytes >= '0' && *bytes <= '5')
		grtrace_flight_option(&flight, GRTRACE_OPTION_ON_SLOW + *bytes - '0', value);
	else if (*bytes && strchr("beflL", *bytes))
		grtrace_setup_option(&config, *bytes, value);
}

void fuzz_options(char *bytes, size_t size)
{
	is_in_option = true;
	if (!setjmp(refused)) {
		if (size)
			take_option(bytes);
	}
	is_in_option = false;
}
