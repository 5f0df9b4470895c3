// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/controls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/words.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"

#define CONFIG "/sys/module/grtrace/parameters/config"
#define FOLDER "grtrace"

int grtrace_fail_older(const char *what)
{
	return grtrace_fail(
		EPROTO,
		"the loaded grtrace module is older than this program, and has no '%s'; unload it with 'sudo modprobe -r grtrace', and " GRTRACE_REMEDY_BUILD,
		what);
}

/* The core is loaded, and is new enough to have settings. */
static bool has_settings(void)
{
	return !access(CONFIG, F_OK);
}

int grtrace_controls_check(void)
{
	if (geteuid())
		return grtrace_fail(
			EPERM,
			"grtrace's settings and statistics need root; run this again with sudo");
	if (!grtrace_module_loaded("grtrace"))
		return grtrace_fail(
			ENODEV, "the module grtrace is not loaded; run 'sudo modprobe grtrace'");
	return has_settings() ? 0 : grtrace_fail_older("config");
}

static const char *find_debugfs(void)
{
	static char path[PATH_MAX];
	static bool found;

	if (!found)
		found = grtrace_mount_find_debugfs(FOLDER, path, sizeof(path)) ||
			grtrace_mount_debugfs(path, sizeof(path));
	return found ? path : NULL;
}

static int fail_open(int err, const char *debugfs, const char *name)
{
	if (err == ENOENT && grtrace_file_exists("%s/" FOLDER, debugfs))
		return grtrace_fail_older(name);
	return grtrace_fail(
		err,
		"cannot open " FOLDER
		"/%s in debugfs: %s; the kernel must not be booted with debugfs=off or lockdown=confidentiality",
		name, strerror(err));
}

static int open_file(const char *name, FILE **file)
{
	int err = grtrace_controls_check();
	char path[PATH_MAX + NAME_MAX];
	const char *debugfs;

	if (err)
		return err;
	debugfs = find_debugfs();
	if (!debugfs)
		return grtrace_fail(
			ENOENT,
			"debugfs is not mounted and cannot be; run 'mount -t debugfs debugfs /sys/kernel/debug', or in a container run this on the host");
	snprintf(path, sizeof(path), "%s/" FOLDER "/%s", debugfs, name);
	*file = fopen(path, "re");
	return *file ? 0 : fail_open(errno, debugfs, name);
}

FILE *grtrace_controls_open(const char *name)
{
	FILE *file = NULL;

	errno = -open_file(name, &file);
	return file;
}

char *grtrace_controls_read(const char *name)
{
	FILE *file = grtrace_controls_open(name);
	char *text = NULL;
	size_t room = 0;
	int err = 0;

	if (!file)
		return NULL;
	/* They hold no NUL, so this reads to the end. */
	if (getdelim(&text, &room, '\0', file) < 0 || ferror(file)) {
		err = feof(file) ? 0 : errno;
		free(text);
		text = err ? NULL : strdup("");
	}
	fclose(file);
	if (!text) {
		err = err ? err : ENOMEM;
		errno = -grtrace_fail(err, "cannot read " FOLDER "/%s in debugfs: %s", name,
				      strerror(err));
	}
	return text;
}

int grtrace_settings_read(char text[GRTRACE_SETTINGS_MAX])
{
	return grtrace_file_read(AT_FDCWD, CONFIG, text, GRTRACE_SETTINGS_MAX);
}

int grtrace_settings_write(const char *words)
{
	/* sysfs would take a longer one in two halves, and does not pass on an empty one. */
	if (strlen(words) >= GRTRACE_SETTINGS_MAX)
		return -E2BIG;
	if (!has_settings())
		return -ENODEV;
	return grtrace_file_write(AT_FDCWD, CONFIG, *words ? words : "\n");
}

int grtrace_values_read(struct grtrace_values *values)
{
	int err = grtrace_settings_read(values->text);
	struct grtrace_words words;

	grtrace_words_split(&words, values->text);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++)
		values->of[key] = grtrace_words_text(&words, grtrace_settings[key].key);
	return err;
}

int grtrace_values_join(const char *const values[GRTRACE_NR_KEYS], char words[GRTRACE_SETTINGS_MAX])
{
	size_t used = 0;

	words[0] = '\0';
	for (int key = 0; key < GRTRACE_NR_KEYS && used < GRTRACE_SETTINGS_MAX; key++) {
		if (values[key])
			used += snprintf(words + used, GRTRACE_SETTINGS_MAX - used, "%s%s=%s",
					 used ? " " : "", grtrace_settings[key].key, values[key]);
	}
	return used < GRTRACE_SETTINGS_MAX ? 0 : -E2BIG;
}

int grtrace_values_write(const char *const values[GRTRACE_NR_KEYS])
{
	char words[GRTRACE_SETTINGS_MAX];
	int err = grtrace_values_join(values, words);

	if (!err && *words)
		err = grtrace_settings_write(words);
	if (err == -E2BIG || err == -EINVAL)
		return grtrace_fail(
			-err,
			"the module refuses '%.200s', and nothing is changed; shorten the lists, as all settings together must fit in %d bytes",
			words, GRTRACE_SETTINGS_MAX);
	if (err)
		return grtrace_fail(
			-err, "cannot change the module's settings: %s; /sys must be writable",
			strerror(-err));
	return 0;
}
