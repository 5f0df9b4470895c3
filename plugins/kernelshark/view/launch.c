// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/view/launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/read/dat/index.h"
#include "common/draft.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"

/* KernelShark names a plugin after its file. */
#define PLUGIN "plugin-grtrace.so"
#define REBUILD \
	"run 'make deps-view && make' in grtrace's source tree, and 'make install' if you use that"

/* @folder is no longer than PATH_MAX. If the result is, then using it fails. */
static char *join(char path[GRTRACE_SHARK_PATH_SIZE], const char *folder, const char *name)
{
	stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
	return path;
}

static int find_plugins(struct grtrace_shark *shark)
{
	char self[PATH_MAX];
	const char *folder = grtrace_own_dir(self);

	if (!folder)
		return grtrace_fail(errno, "cannot read /proc/self/exe: %s", strerror(errno));
	shark->event_plugins[0] = '\0';
	if (grtrace_file_exists("%s/plugins/traceevent/plugin_grtrace.so", folder))
		join(shark->event_plugins, folder, "plugins/traceevent");
	if (!access(join(shark->plugin, folder, "plugins/kernelshark/" PLUGIN), F_OK) ||
	    !access(join(shark->plugin, folder, "../lib/grtrace/" PLUGIN), F_OK))
		return 0;
	return grtrace_fail(
		ENOENT,
		"the KernelShark plugin was not built, because libkshark-dev or g++ was missing: it is in neither %s/plugins/kernelshark nor %s/../lib/grtrace; " REBUILD,
		folder, folder);
}

/* The plugin needs one release of KernelShark's libraries, and KernelShark ignores a failed load. */
static int try_plugin(const struct grtrace_shark *shark)
{
	if (dlopen(shark->plugin, RTLD_NOW | RTLD_LOCAL))
		return 0;
	return grtrace_fail(
		ELIBACC,
		"the KernelShark plugin cannot be loaded (%s), as happens when KernelShark is upgraded; after 'make clean', " REBUILD,
		dlerror());
}

static int find_display(void)
{
	static const char *const names[] = { "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *value = getenv(names[i]);

		if (value && *value)
			return 0;
	}
	return grtrace_fail(
		ENXIO,
		"there is no display, as neither DISPLAY nor WAYLAND_DISPLAY is set; log in with 'ssh -X', copy the trace to a desktop, or use 'grtrace report'");
}

int grtrace_shark_find(struct grtrace_shark *shark)
{
	if (!grtrace_find_program("kernelshark", shark->program))
		return grtrace_fail(
			ENOENT, "KernelShark is not installed; run 'sudo apt install kernelshark'");
	return find_plugins(shark) ?: try_plugin(shark) ?: find_display();
}

static int link_into(char *link, const char *folder, const char *name, const char *path)
{
	char target[PATH_MAX];

	/* A file that has no name, such as an uncompressed copy, is reached through /proc. */
	if (realpath(path, target))
		path = target;
	if (!symlink(path, join(link, folder, name)))
		return 0;
	return grtrace_fail(errno, "cannot link %s into %s: %s", path, folder, strerror(errno));
}

/* Copies the trace, and gives the option that libtracecmd would misread an unused id. */
static int copy_mended(const char *path, const char *copy, int64_t misread_at)
{
	int err = grtrace_file_copy(path, AT_FDCWD, copy);
	int fd = err ? -1 : open(copy, O_WRONLY | O_CLOEXEC);

	if (!err && (fd < 0 || pwrite(fd, "\x7f\x7f", 2, misread_at) < 0))
		err = -errno;
	if (fd >= 0)
		close(fd);
	return err;
}

/* The session file is JSON, which has no way to write other bytes. */
static bool is_utf8(const char *text)
{
	uint32_t code = 0;

	while (*text && code != GRTRACE_NOT_UTF8)
		text += grtrace_text_decode(text, &code);
	return code != GRTRACE_NOT_UTF8;
}

/* Puts into @trace a path by which KernelShark can open it. That must end in .dat. */
static int place_trace(char *trace, const char *folder, const char *path, int64_t misread_at)
{
	int err;

	if (!misread_at && realpath(path, trace) && !strcmp(strrchr(trace, '.') ?: "", ".dat") &&
	    is_utf8(trace))
		return 0;
	if (!misread_at)
		return link_into(trace, folder, "trace.dat", path);
	err = copy_mended(path, join(trace, folder, "trace.dat"), misread_at);
	return err ? grtrace_fail(-err,
				  "cannot copy %s into %s: %s; set TMPDIR to a folder with room",
				  path, folder, strerror(-err)) :
		     0;
}

static int explain_end(int status, bool asked)
{
	if (asked || (WIFEXITED(status) && !WEXITSTATUS(status)))
		return 0;
	if (WIFEXITED(status))
		return grtrace_fail(EIO,
				    "KernelShark failed with status %d; see its messages above",
				    WEXITSTATUS(status));
	/* That is what Qt does when it cannot open a window. */
	if (WTERMSIG(status) == SIGABRT)
		return grtrace_fail(
			EIO,
			"KernelShark aborted; if it could not connect to the display, check DISPLAY and XAUTHORITY, and do not use sudo");
	return grtrace_fail(EIO, "KernelShark was killed: %s", strsignal(WTERMSIG(status)));
}

/* @signals are blocked. One that asks us to stop is passed on. */
static int spawn_and_wait(char *const *argv, const sigset_t *signals, const sigset_t *mask)
{
	posix_spawnattr_t attributes;
	bool asked = false;
	int status, err;
	pid_t pid;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawn(&pid, argv[0], NULL, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	if (err)
		return grtrace_fail(err, "cannot run %s: %s", argv[0], strerror(err));
	while (waitpid(pid, &status, WNOHANG) != pid) {
		int number = sigwaitinfo(signals, NULL);

		if (number > 0 && number != SIGCHLD) {
			asked = true;
			kill(pid, number);
		}
	}
	return explain_end(status,
			   asked || sigtimedwait(signals, NULL, &(struct timespec){ 0 }) == SIGINT);
}

static int prepare_trace(char *trace, struct grtrace_dat_index *index, const char *folder,
			 const char *path, const char *name)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return grtrace_fail(errno, "cannot open %s: %s", name, strerror(errno));
	err = grtrace_dat_index_read(index, fd, name);
	close(fd);
	return err ? err : place_trace(trace, folder, path, index->misread_at);
}

/* Writes the session file at @file, and the rows beside it. */
static int write_files(const char *folder, const char *path, const char *file,
		       struct grtrace_session_file session)
{
	char trace[GRTRACE_SHARK_PATH_SIZE] = "", rows[GRTRACE_SHARK_PATH_SIZE];
	struct grtrace_dat_index index = { 0 };
	int err = path ? prepare_trace(trace, &index, folder, path, session.name) : 0;

	session.trace = trace;
	session.rows_path = join(rows, folder, "rows");
	session.index = &index;
	if (!err && (!is_utf8(trace) || (session.rows->nr_lines && !is_utf8(rows))))
		err = grtrace_fail(EILSEQ,
				   "the name of %s is not UTF-8; set TMPDIR to another folder",
				   folder);
	err = err ? err : grtrace_shark_rows_save(session.rows, rows, trace);
	err = err ? err : grtrace_session_file_write(&session, file);
	setenv(GRTRACE_ROWS_VARIABLE, rows, 1);
	grtrace_dat_index_free(&index);
	return err;
}

static int run_in(const char *folder, const struct grtrace_shark *shark, const char *path,
		  const struct grtrace_session_file *session, const sigset_t *signals,
		  const sigset_t *mask)
{
	char plugin[GRTRACE_SHARK_PATH_SIZE], file[GRTRACE_SHARK_PATH_SIZE];
	char *argv[] = { (char *)shark->program, "-p", plugin, "-s", file, NULL };
	int err = 0;

	/* KernelShark takes a comma to separate two plugins. */
	if (strchr(shark->plugin, ','))
		err = link_into(plugin, folder, PLUGIN, shark->plugin);
	else
		strcpy(plugin, shark->plugin);
	err = err ? err : write_files(folder, path, join(file, folder, "session.json"), *session);
	if (err)
		return err;
	/* The plugin maps the rows from their file, and the window may stay open for hours. */
	grtrace_shark_rows_free(session->rows);
	malloc_trim(0);
	/* KernelShark saves its settings and its last session there. */
	setenv("KS_USER_CACHE_DIR", folder, 1);
	if (shark->event_plugins[0])
		setenv("TRACEEVENT_PLUGIN_DIR", shark->event_plugins, 1);
	return spawn_and_wait(argv, signals, mask);
}

int grtrace_shark_run(const struct grtrace_shark *shark, const char *path,
		      const struct grtrace_session_file *session)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
	struct grtrace_draft draft;
	sigset_t signals, mask;
	int err;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&signals, numbers[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &mask);
	err = grtrace_draft_open_temp(&draft);
	if (err)
		return err;
	err = run_in(draft.path, shark, path, session, &signals, &mask);
	grtrace_draft_close(&draft);
	return err;
}
