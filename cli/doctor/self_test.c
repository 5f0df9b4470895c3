// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/self_test.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/output/cross_check.h"
#include "analysis/read/files.h"
#include "cli/cli.h"
#include "cli/doctor/cards.h"
#include "cli/options/setup.h"
#include "cli/options/values.h"
#include "capture/recording.h"
#include "capture/command/child.h"
#include "capture/command/user.h"
#include "common/file.h"
#include "common/text.h"
#include "tracefs-setup/kernel/modules.h"

#define DEFAULT_NS (10 * GRTRACE_NS_PER_S)
#define COMMAND_NS (30 * GRTRACE_NS_PER_S)

void grtrace_self_test_parse(struct grtrace_self_test *test, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "self-test", no_argument, NULL, 'S' },
		{ "duration", required_argument, NULL, 'd' },
		{ "buffer", required_argument, NULL, 'b' },
		{ "output", required_argument, NULL, 'o' },
		{ "input", required_argument, NULL, 'i' },
		{ 0 },
	};
	bool for_recording = false;
	int option;

	*test = (struct grtrace_self_test){ 0 };
	grtrace_setup_defaults(&test->config);
	test->config.level = GRTRACE_LEVEL_NORMAL;
	test->config.with_stock = true;
	while ((option = grtrace_next_option(argc, argv, "+:d:b:o:i:", longs)) != -1) {
		for_recording |= option != 'S' && option != 'i';
		if (option == 'S')
			test->wanted = true;
		else if (option == 'i' && test->input)
			grtrace_usage_error("give one --input");
		else if (option == 'i')
			test->input = optarg;
		else if (option == 'o')
			test->output = optarg;
		else if (option == 'b')
			grtrace_setup_option(&test->config, option, optarg);
		else
			test->duration_ns = grtrace_parse_duration(optarg);
	}
	if (!test->wanted && (for_recording || test->input))
		grtrace_usage_error(
			"--duration, --buffer, --output and --input are for --self-test");
	if (!test->wanted)
		grtrace_expect_no_operands(argc, argv);
	if (optind < argc)
		test->command = argv + optind;
	if (test->input && (for_recording || test->command))
		grtrace_usage_error(
			"--input records nothing, so it takes no command, --duration, --buffer or --output");
	if (!test->duration_ns)
		test->duration_ns = test->command ? COMMAND_NS : DEFAULT_NS;
}

#define put_line(label, fmt, ...) \
	grtrace_text_printf(stdout, "%-13s" fmt "\n", label, ##__VA_ARGS__)

struct fact {
	char text[128];
};

/* Empty if there is no such file. */
static struct fact read_fact(const char *folder, const char *file)
{
	char path[PATH_MAX];
	struct fact fact;

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	grtrace_file_read(AT_FDCWD, path, fact.text, sizeof(fact.text));
	return fact;
}

static struct fact link_fact(const char *card, const char *link)
{
	char target[PATH_MAX];
	const char *name = grtrace_card_link(card, link, target);
	struct fact fact;

	snprintf(fact.text, sizeof(fact.text), "%s", *name ? name : "?");
	return fact;
}

static void put_gpu(const char *card)
{
	char device[PATH_MAX] = "";
	const char *name = grtrace_card_device(card, device);
	struct fact vendor = read_fact(device, "vendor"),
		    version = read_fact(card, "device/driver/module/version"),
		    taint = read_fact(card, "device/driver/module/taint");

	put_line("gpu:", "%s %s%s%s, driver %s%s%s%s", *name ? name : "?", vendor.text,
		 *vendor.text ? ":" : "", read_fact(device, "device").text,
		 link_fact(card, "device/driver").text, *version.text ? " " : "", version.text,
		 strchr(taint.text, 'O') ? ", built outside the kernel's tree" : "");
}

static void put_adapters(void)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		if (strcmp(state->state, "absent") != 0)
			put_line("adapter:", "%s on %s: %s%s%s", state->name, state->driver,
				 state->state, state->reason[0] ? "; " : "", state->reason);
	}
	for (const char *const *name = grtrace_module_names; *name; name++) {
		if (!grtrace_module_loaded(*name))
			put_line("module:", "%s is not loaded", *name);
	}
}

/* The result is for pasting, so it leaves out the host name and the command. */
static void put_machine(void)
{
	struct fact version = read_fact("/sys/module/grtrace", "version");
	struct utsname kernel;

	uname(&kernel);
	put_line("kernel:", "%s %s, %ld CPUs", kernel.release, kernel.machine,
		 sysconf(_SC_NPROCESSORS_ONLN));
	if (*version.text && strcmp(version.text, GRTRACE_VERSION) != 0)
		put_line("module:", "grtrace is of release %s", version.text);
	if (!grtrace_cards_walk(put_gpu))
		put_line("gpu:", "no DRM device");
	put_adapters();
}

static int compare(const char *path, bool of_this_machine)
{
	struct grtrace_cross_check check;
	int err = grtrace_cross_check_init(&check);

	if (!err)
		err = grtrace_cross_check_finish(
			&check, grtrace_read_trace(path, grtrace_cross_check_add, &check));
	if (!err) {
		puts("grtrace " GRTRACE_VERSION " self-test: native against stock GPU events");
		if (of_this_machine)
			put_machine();
		else
			put_line("kernel:", "not known, as this is of a stored recording");
		grtrace_cross_check_put_text(stdout, &check);
		err = check.outcome != GRTRACE_AGREED;
	}
	grtrace_cross_check_free(&check);
	return grtrace_exit_status(err);
}

/* The command's output goes to standard error, so that standard output is the result alone. */
static int record(const struct grtrace_self_test *test, const char *path)
{
	struct grtrace_recording recording = { .config = test->config,
					       .output = path,
					       .duration_ns = test->duration_ns,
					       .command = test->command,
					       .user = grtrace_sudo_caller() };
	int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), status;

	dup2(STDERR_FILENO, STDOUT_FILENO);
	grtrace_info("the self-test takes %s%s", test->command ? "up to " : "",
		     grtrace_duration_label(test->duration_ns).text);
	status = grtrace_recording_run(&recording);
	dup2(out, STDOUT_FILENO);
	close(out);
	return status;
}

static int record_and_compare(const struct grtrace_self_test *test, const char *path)
{
	struct stat before = { 0 }, after;
	int status;

	stat(path, &before);
	status = record(test, path);
	/* A command that failed, or that Ctrl-C ended, still leaves a recording. */
	if (stat(path, &after) || after.st_ino == before.st_ino)
		return status ? status : GRTRACE_EXIT_FAILURE;
	if (status && test->command)
		grtrace_warn("the recording of %s ended with status %d", test->command[0], status);
	return compare(path, true);
}

int grtrace_self_test_run(const struct grtrace_self_test *test)
{
	char folder[PATH_MAX], path[PATH_MAX + 16];
	int status;

	if (test->input)
		return compare(test->input, false);
	if (geteuid())
		return grtrace_exit_status(
			grtrace_fail(EPERM, "tracing needs root; run this again with sudo"));
	if (test->output)
		return record_and_compare(test, test->output);
	snprintf(folder, sizeof(folder), "%s/grtrace-self-test-XXXXXX", grtrace_temp_dir());
	if (!mkdtemp(folder))
		return grtrace_exit_status(grtrace_fail(
			errno, "cannot make a folder in %s: %s; set TMPDIR, or give --output",
			grtrace_temp_dir(), strerror(errno)));
	snprintf(path, sizeof(path), "%s/trace.dat", folder);
	status = record_and_compare(test, path);
	unlink(path);
	rmdir(folder);
	return status;
}
