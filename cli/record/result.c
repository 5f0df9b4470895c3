// SPDX-License-Identifier: GPL-2.0
/* The steps of gpu-ftrace that change its folder. A shell cannot choose which links it follows. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/redact.h"
#include "common/dest.h"
#include "common/macros.h"

struct identity {
	char text[48];
};

static struct identity identify(int fd)
{
	struct identity identity;
	struct stat st = { 0 };

	fstat(fd, &st);
	snprintf(identity.text, sizeof(identity.text), "%llu:%llu", (unsigned long long)st.st_dev,
		 (unsigned long long)st.st_ino);
	return identity;
}

static struct grtrace_recipient parse_owner(const char *owner)
{
	char *end;
	uid_t user = strtoul(owner, &end, 10);

	if (*end != ':')
		return (struct grtrace_recipient){ -1, -1 };
	return (struct grtrace_recipient){ user, strtoul(end + 1, NULL, 10) };
}

static int give(const struct grtrace_dest *dest, int fd, const char *owner)
{
	return grtrace_private_give(fd, dest->path, parse_owner(owner));
}

static int make_folder(const struct grtrace_dest *dest, char **words)
{
	bool made;
	int fd = grtrace_dest_use_folder(dest, parse_owner(words[0] ? words[0] : ""), &made);

	if (fd < 0)
		return fd;
	if (made)
		puts(identify(fd).text);
	close(fd);
	return 0;
}

static int give_folder(const struct grtrace_dest *dest, char **words)
{
	int fd = grtrace_dest_open(dest, O_RDONLY | O_DIRECTORY), err;

	if (fd >= 0 && !strcmp(identify(fd).text, words[1]))
		err = give(dest, fd, words[0]);
	else
		err = grtrace_fail(ESTALE, "%s was moved during the run, so it keeps its owner",
				   dest->path);
	if (fd >= 0)
		close(fd);
	return err;
}

static int remove_folder(const struct grtrace_dest *dest, char **words)
{
	return unlinkat(dest->dir_fd, dest->name, AT_REMOVEDIR) ? -errno : 0;
}

static int write_file(const struct grtrace_dest *dest, char **words)
{
	int fd = grtrace_dest_open(dest, O_WRONLY | O_CREAT | O_EXCL);

	if (fd < 0)
		return grtrace_dest_fail(dest, -fd);
	give(dest, fd, words[0]);
	if (dup2(fd, STDOUT_FILENO) >= 0)
		execvp(words[1], words + 1);
	return grtrace_fail(errno, "cannot run %s: %s", words[1], strerror(errno));
}

static int remove_file(const struct grtrace_dest *dest, char **words)
{
	return unlinkat(dest->dir_fd, dest->name, 0) ? -errno : 0;
}

static const struct {
	const char *name;
	int (*fn)(const struct grtrace_dest *dest, char **words);
	int least_words;
	int flags;
} steps[] = {
	{ "mkdir", make_folder, 0, GRTRACE_DEST_FOLDER },
	{ "give", give_folder, 2, GRTRACE_DEST_FOLDER },
	{ "rmdir", remove_folder, 0, GRTRACE_DEST_FOLDER },
	{ "write", write_file, 2, GRTRACE_DEST_NOFOLLOW },
	{ "rm", remove_file, 0, GRTRACE_DEST_NOFOLLOW },
};

static int run(int argc, char **argv)
{
	grtrace_next_option(argc, argv, "+:", (const struct option[]){ { 0 } });
	if (argc >= 2 && (!strcmp(argv[1], "command") || !strcmp(argv[1], "words")))
		return grtrace_exit_status(
			grtrace_redact_put(stdout, argv + 2, !strcmp(argv[1], "command")));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct grtrace_dest dest;
		int err;

		if (argc < 3 + steps[i].least_words || strcmp(argv[1], steps[i].name) != 0)
			continue;
		err = grtrace_dest_find(&dest, argv[2], "-o", steps[i].flags);
		err = err ? err : steps[i].fn(&dest, argv + 3);
		grtrace_dest_close(&dest);
		return grtrace_exit_status(err);
	}
	grtrace_usage_error("this is a part of gpu-ftrace");
}

const struct grtrace_command grtrace_result = {
	.name = "result",
	.help = "usage: grtrace result STEP [ARG...]\n"
		"\n"
		"A part of gpu-ftrace, which may change with any release. OWNER is UID:GID, or empty.\n"
		"\n"
		"  mkdir PATH [OWNER]            take an empty folder, or make one and print its ID\n"
		"  give PATH OWNER ID            give away the folder that was made\n"
		"  write PATH OWNER COMMAND...   run COMMAND with a new file as its output\n"
		"  rm PATH, rmdir PATH           remove a file, or an empty folder\n"
		"  words WORD...                 print them without the environment's values\n"
		"  command WORD...               the same, and without what is assigned in them\n",
	.run = run,
};
