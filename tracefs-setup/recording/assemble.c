// SPDX-License-Identifier: GPL-2.0
/* Has 'trace-cmd restore' make a trace.dat from a folder of parts. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/dest.h"
#include "common/draft.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/checksum.h"
#include "tracefs-setup/recording/parts.h"
#include "tracefs-setup/recording/sched_merge.h"

#define TRACE_CMD "trace-cmd"
#define RESULT "trace.dat"
#define ARG_MAX_BYTES 48
#define OLD_NAME_BYTES (NAME_MAX + 32)

bool grtrace_have_trace_cmd(void)
{
	char path[PATH_MAX];

	return grtrace_find_program(TRACE_CMD, path);
}

int grtrace_parts_check_writer(void)
{
	if (grtrace_have_trace_cmd())
		return 0;
	return grtrace_fail(
		ENOENT,
		"trace-cmd writes the file, and is not installed; run 'sudo apt install trace-cmd'");
}

int grtrace_parts_check_output(const char *output)
{
	struct grtrace_dest dest;
	int err = grtrace_dest_find(&dest, output, "-o", GRTRACE_DEST_NOFOLLOW);

	if (err)
		return err;
	grtrace_dest_close(&dest);
	/* It is replaced by renaming, which must not happen to a link such as /dev/stdout. */
	if (dest.exists && !S_ISREG(dest.st.st_mode))
		return grtrace_fail(
			EINVAL,
			"'%s' cannot be a trace file; name a plain file, not a link or a device, with -o",
			output);
	return grtrace_parts_check_writer();
}

/*
 * trace-cmd labels the file with the top buffer's clock. So it gets a table of mounts in which the
 * folder of parts is tracefs. Without the right to do this, only the label can be wrong.
 */
static void show_own_clock(void)
{
	/* In parts that someone else left, it could be another file's second name. */
	unlink("mounts");
	if (!grtrace_file_write(AT_FDCWD, "mounts", "tracefs /proc/self/cwd tracefs ro 0 0\n") &&
	    !unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		mount("mounts", "/proc/self/mounts", NULL, MS_BIND, NULL);
}

static _Noreturn void exec_trace_cmd(char *const *argv, int parts_fd, int draft_fd, int log_fd)
{
	if (!fchdir(parts_fd) && !fcntl(draft_fd, F_SETFD, 0) && dup2(log_fd, STDOUT_FILENO) >= 0 &&
	    dup2(log_fd, STDERR_FILENO) >= 0) {
		umask(S_IRWXG | S_IRWXO);
		show_own_clock();
		/* With this it would mount tracefs, and lift kptr_restrict while it reads symbols. */
		prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN);
		execvp(argv[0], argv);
	}
	perror(argv[0]);
	_exit(127);
}

/* Keeps the last two lines, in which trace-cmd gives the cause and what failed. */
static void read_last_words(int fd, char *words, size_t size)
{
	char lines[2][200] = { "", "" }, line[sizeof(lines[0])];
	FILE *log = fdopen(fd, "r");

	while (log && fgets(line, sizeof(line), log)) {
		line[strcspn(line, "\n")] = '\0';
		strcpy(lines[0], lines[1]);
		strcpy(lines[1], line + strspn(line, " "));
	}
	snprintf(words, size, "%s: %s", lines[0], lines[1]);
	if (log)
		fclose(log);
	else
		close(fd);
}

static int run(char *const *argv, const struct grtrace_parts *parts, int draft_fd)
{
	int log[2], status, err;
	char words[512];
	pid_t pid;

	if (pipe2(log, O_CLOEXEC))
		return grtrace_fail(errno, "cannot run " TRACE_CMD ": %s", strerror(errno));
	pid = fork();
	if (!pid)
		exec_trace_cmd(argv, parts->fd, draft_fd, log[1]);
	err = errno;
	close(log[1]);
	read_last_words(log[0], words, sizeof(words));
	if (pid < 0)
		return grtrace_fail(err, "cannot run " TRACE_CMD ": %s", strerror(err));
	if (waitpid(pid, &status, 0) < 0 || status)
		return grtrace_fail(EIO, TRACE_CMD " could not write the file (%s)", words);
	return 0;
}

/* Returns the number of CPUs. */
static int measure(int dir_fd, int64_t *bytes)
{
	char name[ARG_MAX_BYTES];
	struct stat st;

	*bytes = 0;
	for (int cpu = 0;; cpu++) {
		snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
		if (fstatat(dir_fd, name, &st, 0))
			return cpu;
		*bytes += st.st_size;
	}
}

/* With @merged, the CPUs' parts are those in the draft. */
static int restore(const struct grtrace_parts *parts, int draft_fd, int cpus, bool merged)
{
	char head[ARG_MAX_BYTES], result[ARG_MAX_BYTES];
	char *make_head[] = { TRACE_CMD, "restore",  "-c", "-t", ".",
			      "-k",	 "kallsyms", "-o", head, NULL };
	char *add_data[] = { TRACE_CMD, "restore", "-i", head, "-o", result };
	const size_t fixed = ARRAY_SIZE(add_data);
	char **argv = calloc(fixed + cpus + 1, sizeof(*argv));
	char *names = calloc(cpus + 1, ARG_MAX_BYTES);
	int err = argv && names ? 0 : grtrace_fail_memory();

	snprintf(head, sizeof(head), "/proc/self/fd/%d/head", draft_fd);
	snprintf(result, sizeof(result), "/proc/self/fd/%d/" RESULT, draft_fd);
	if (argv && names) {
		memcpy(argv, add_data, sizeof(add_data));
		for (int cpu = 0; cpu < cpus; cpu++) {
			argv[fixed + cpu] = names + (size_t)cpu * ARG_MAX_BYTES;
			snprintf(argv[fixed + cpu], ARG_MAX_BYTES, "%s/" GRTRACE_PART_CPU,
				 merged ? grtrace_fd_path(draft_fd).text : ".", cpu);
		}
		err = run(make_head, parts, draft_fd);
		if (!err)
			err = run(argv, parts, draft_fd);
	}
	free(names);
	free(argv);
	return err;
}

static int write_result(const struct grtrace_parts *parts, int draft_fd, bool merged)
{
	int64_t data_bytes;
	int cpus = measure(merged ? draft_fd : parts->fd, &data_bytes);
	int err = restore(parts, draft_fd, cpus, merged);
	struct stat st;

	/* trace-cmd's exit status is errno, which may be 0 after a failure. */
	if (!err && (fstatat(draft_fd, RESULT, &st, 0) || st.st_size <= data_bytes))
		return grtrace_fail(EIO, TRACE_CMD " left the file incomplete; is the disk full?");
	return err;
}

/* Returns whether it wrote RESULT. If not, the GPU events may still fit on their own. */
static bool write_with_sched(const struct grtrace_parts *parts, int draft_fd)
{
	int64_t bytes;
	int cpus = measure(parts->fd, &bytes);
	int err = grtrace_sched_merge(parts, cpus, draft_fd) ?: write_result(parts, draft_fd, true);
	char name[ARG_MAX_BYTES];

	for (int cpu = 0; cpu < cpus; cpu++) {
		snprintf(name, sizeof(name), GRTRACE_PART_CPU, cpu);
		unlinkat(draft_fd, name, 0);
	}
	if (!err)
		return true;
	unlinkat(draft_fd, RESULT, 0);
	grtrace_warn("cannot write the scheduler's events: %s; writing the trace without them",
		     strerror(-err));
	return false;
}

/* Makes RESULT in the draft, and has it on the disk before it replaces anything. */
static int make(int draft_fd, const struct grtrace_parts *parts, const struct grtrace_dest *dest,
		struct grtrace_recipient recipient)
{
	bool written = grtrace_sched_merge_is_due(parts) && write_with_sched(parts, draft_fd);
	int err = written ? 0 : write_result(parts, draft_fd, false), fd;

	if (err)
		return err;
	err = grtrace_checksum_add(draft_fd, RESULT);
	if (!err)
		err = grtrace_folder_sync(draft_fd, RESULT);
	if (err)
		return grtrace_dest_fail(dest, -err);
	fd = openat(draft_fd, RESULT, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return grtrace_dest_fail(dest, errno);
	grtrace_private_give(fd, dest->path, recipient);
	close(fd);
	return 0;
}

/* Returns 0 or an errno. NFS has no such rename, and FAT no links. */
static int move_unless_taken(int from_fd, const char *from, int to_fd, const char *to)
{
	if (!renameat2(from_fd, from, to_fd, to, RENAME_NOREPLACE))
		return 0;
	if (errno == EEXIST || linkat(from_fd, from, to_fd, to, 0))
		return errno;
	return unlinkat(from_fd, from, 0) ? errno : 0;
}

/* Returns 0 or an errno. With @keep_old it takes FILE.old-2 and so on if FILE.old is there. */
static int move_aside(const struct grtrace_dest *dest, bool keep_old, char old[OLD_NAME_BYTES])
{
	int dir_fd = dest->dir_fd, err;

	snprintf(old, OLD_NAME_BYTES, "%s" GRTRACE_OLD_SUFFIX, dest->name);
	if (!keep_old)
		return renameat(dir_fd, dest->name, dir_fd, old) ? errno : 0;
	for (int number = 2; (err = move_unless_taken(dir_fd, dest->name, dir_fd, old)) == EEXIST;
	     number++)
		snprintf(old, OLD_NAME_BYTES, "%s" GRTRACE_OLD_SUFFIX "-%d", dest->name, number);
	return err;
}

static int publish(int draft_fd, const struct grtrace_dest *dest, bool keep_old)
{
	char old[OLD_NAME_BYTES];
	struct stat st;
	/* An empty one is not worth replacing an older .old with. */
	bool keeps = !fstatat(dest->dir_fd, dest->name, &st, AT_SYMLINK_NOFOLLOW) && st.st_size;
	int err = keeps ? move_aside(dest, keep_old, old) : 0;

	if (err)
		return grtrace_fail(
			err, "cannot move the earlier %s aside: %s; choose another place with -o",
			dest->path, strerror(err));
	if (!renameat(draft_fd, RESULT, dest->dir_fd, dest->name)) {
		if (keeps)
			grtrace_dest_protect(dest->dir_fd, old);
		if (keeps && keep_old)
			grtrace_info("the earlier %s is now %s, in the same folder", dest->path,
				     old);
		return 0;
	}
	err = errno;
	if (keeps)
		renameat(dest->dir_fd, old, dest->dir_fd, dest->name);
	return grtrace_dest_fail(dest, err);
}

/* The number goes before the extension, if there is one. */
static void name_next(struct grtrace_new_file *file)
{
	const char *first = file->first_name, *base = basename(first), *dot = strrchr(base, '.');

	if (!dot || dot == base)
		dot = base + strlen(base);
	if (++file->number == 1)
		snprintf(file->name, sizeof(file->name), "%s", first);
	else
		snprintf(file->name, sizeof(file->name), "%.*s-%d%s", (int)(dot - first), first,
			 file->number, dot);
}

static int publish_new(int draft_fd, const struct grtrace_dest *dest, struct grtrace_new_file *file)
{
	int err;

	do {
		name_next(file);
		err = move_unless_taken(draft_fd, RESULT, dest->dir_fd, basename(file->name));
	} while (err == EEXIST);
	if (err)
		return grtrace_dest_fail(dest, err);
	/* A GPU that hangs often takes the machine with it. */
	grtrace_folder_sync(dest->dir_fd, ".");
	return 0;
}

/* @file is NULL unless the output is one of a series. */
static int assemble_at(const struct grtrace_parts *parts, const struct grtrace_dest *dest,
		       struct grtrace_new_file *file, struct grtrace_recipient recipient)
{
	struct grtrace_draft draft;
	int err = grtrace_draft_open(&draft, dest->dir_fd);
	sigset_t before;

	if (err)
		return grtrace_dest_fail(dest, -err);
	err = make(draft.fd, parts, dest, recipient);
	grtrace_draft_hold_signals(&before);
	if (!err)
		err = file ? publish_new(draft.fd, dest, file) :
			     publish(draft.fd, dest, parts->is_recovered);
	grtrace_draft_close(&draft);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return err;
}

static int assemble(const struct grtrace_parts *parts, const char *output,
		    struct grtrace_new_file *file, struct grtrace_recipient recipient)
{
	struct grtrace_dest dest;
	int err = grtrace_dest_find(&dest, output, "-o", GRTRACE_DEST_NOFOLLOW);

	if (!err)
		err = assemble_at(parts, &dest, file, recipient);
	grtrace_dest_close(&dest);
	return err;
}

int grtrace_parts_assemble(const struct grtrace_parts *parts, const char *output,
			   struct grtrace_recipient recipient)
{
	return assemble(parts, output, NULL, recipient);
}

int grtrace_parts_assemble_new(const struct grtrace_parts *parts, struct grtrace_new_file *file,
			       struct grtrace_recipient recipient)
{
	return assemble(parts, file->first_name, file, recipient);
}
