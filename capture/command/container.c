// SPDX-License-Identifier: GPL-2.0
#include "capture/command/container.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/command/process.h"
#include "capture/command/user.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

#define FORMAT "{{.State.Status}} {{.State.Pid}} {{.Id}}"
#define TAG "GRTRACE_RUN="
#define SHELL "/bin/sh"
/* The shell stops itself, so that we find the command before it can end or clear its environment. */
#define GATE "command -v -- \"$1\" >/dev/null || exit 127; kill -STOP $$; exec \"$@\""
#define NOT_INSTALLED 127
#define ID_DIGITS 64

static const char *const engines[] = { "docker", "podman" };

struct answer {
	char status[24];
	pid_t pid;
	/* The last line of the engine's error output. */
	char words[256];
};

/* The errors of the engines that have no running container of that name. */
struct search {
	bool any_engine;
	char said[1024];
	const char *idle_engine;
	char idle_status[24];
};

static const char *after_engine(const char *name, const char *engine)
{
	size_t len = strlen(engine);

	return !strncmp(name, engine, len) && name[len] == ':' ? name + len + 1 : NULL;
}

static const char *bare_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		if (after_engine(name, engines[i]))
			return after_engine(name, engines[i]);
	return name;
}

bool grtrace_container_name_is_valid(const char *name)
{
	name = bare_name(name);
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !strchr("_.-", *at)))
			return false;
	return *name;
}

static void read_last_line(int fd, char *line, size_t size)
{
	off_t end = lseek(fd, 0, SEEK_END), most = (off_t)size - 1;
	ssize_t got = pread(fd, line, most, end > most ? end - most : 0);
	const char *before;

	while (got > 0 && line[got - 1] == '\n')
		got--;
	line[got > 0 ? got : 0] = '\0';
	before = strrchr(line, '\n');
	if (before)
		memmove(line, before + 1, strlen(before));
}

static _Noreturn void exec_inspect(const struct grtrace_container *container, int out_fd,
				   int err_fd)
{
	if (dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 ||
	    dup2(out_fd, STDOUT_FILENO) < 0 || dup2(err_fd, STDERR_FILENO) < 0 || chdir("/") ||
	    (container->user && grtrace_become(container->user)))
		_exit(1);
	execlp(container->engine, container->engine, "container", "inspect", "--format", FORMAT,
	       container->name, NULL);
	_exit(NOT_INSTALLED);
}

static bool parse_answer(char *line, struct grtrace_container *container, struct answer *answer)
{
	const char *status = strsep(&line, " "), *pid = strsep(&line, " ");

	if (!line || strlen(line) != ID_DIGITS || strspn(line, "0123456789abcdef") != ID_DIGITS)
		return false;
	snprintf(answer->status, sizeof(answer->status), "%.20s", status);
	answer->pid = (pid_t)strtol(pid, NULL, 10);
	snprintf(container->id, sizeof(container->id), "%.*s", ID_DIGITS, line);
	return true;
}

/*
 * Returns 0, -ENOENT if there is no such engine, or -ESRCH. The output goes to files, because a
 * daemon that the engine leaves would keep a pipe open.
 */
static int inspect(struct grtrace_container *container, struct answer *answer)
{
	int out_fd = memfd_create("out", MFD_CLOEXEC), err_fd = memfd_create("err", MFD_CLOEXEC);
	int status = -1;
	char line[256];
	pid_t pid = fork();

	if (!pid)
		exec_inspect(container, out_fd, err_fd);
	if (pid > 0)
		waitpid(pid, &status, 0);
	read_last_line(out_fd, line, sizeof(line));
	read_last_line(err_fd, answer->words, sizeof(answer->words));
	close(out_fd);
	close(err_fd);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED && !*answer->words)
		return -ENOENT;
	return !status && parse_answer(line, container, answer) ? 0 : -ESRCH;
}

/* Returns the pid of the container's first process, or 0. */
static pid_t ask(struct grtrace_container *container, struct search *search)
{
	size_t used = strlen(search->said);
	struct answer answer;
	int err = inspect(container, &answer);

	if (err == -ENOENT)
		return 0;
	search->any_engine = true;
	if (err) {
		snprintf(search->said + used, sizeof(search->said) - used, "%s%s's %s: %s",
			 used ? "; " : "", container->user ? container->user->pw_name : "root",
			 container->engine, *answer.words ? answer.words : "no answer");
		return 0;
	}
	if (!strcmp(answer.status, "running") && answer.pid > 0)
		return answer.pid;
	search->idle_engine = container->engine;
	strcpy(search->idle_status, answer.status);
	return 0;
}

/*
 * Returns a pid or a negative errno. Root's engines are asked first, because asking a user's
 * rootless engine makes it set itself up.
 */
static pid_t find(struct grtrace_container *container, const char *name, const struct passwd *user)
{
	struct search search = { 0 };

	for (int rootless = 0; rootless <= (user && user->pw_uid); rootless++) {
		for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
			pid_t pid;

			if (name != container->name && !after_engine(name, engines[i]))
				continue;
			container->engine = engines[i];
			container->user = rootless ? user : NULL;
			pid = ask(container, &search);
			if (pid)
				return pid;
		}
	}
	if (search.idle_engine)
		return grtrace_fail(ESRCH, "the container %s is not running but %s; run '%s %s %s'",
				    container->name, search.idle_status, search.idle_engine,
				    strcmp(search.idle_status, "paused") ? "start" : "unpause",
				    container->name);
	if (search.any_engine)
		return grtrace_fail(
			ESRCH,
			"there is no container %s (%s); see 'docker ps' or 'podman ps', and for another user's rootless one add --user",
			container->name, search.said);
	return grtrace_fail(
		ENOENT,
		"--container needs %s, which is not installed; install it, or if it is outside sudo's PATH, run 'sudo env PATH=\"$PATH\" ...'",
		name == container->name ? "docker or podman" : container->engine);
}

/* The host's id in the first line of a map. */
static unsigned int first_id(int process_fd, const char *map)
{
	char text[64], *next;

	grtrace_file_read(process_fd, map, text, sizeof(text));
	strtoul(text, &next, 10);
	return strtoul(next, NULL, 10);
}

static bool has_shell(int root_fd)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = (int)syscall(SYS_openat2, root_fd, SHELL, &how, sizeof(how));
	struct stat st = { 0 };

	if (fd < 0)
		return false;
	fstat(fd, &st);
	close(fd);
	return S_ISREG(st.st_mode) && (st.st_mode & S_IXOTH);
}

static int hold(struct grtrace_container *container, int process_fd)
{
	/* If the engine is remote or the container has just ended, the pid is another process. */
	if (!grtrace_process_file_has(process_fd, "cgroup", container->id) &&
	    !grtrace_process_file_has(process_fd, "mountinfo", container->id))
		return grtrace_fail(
			ESRCH,
			"the container %s is not among this machine's processes; run grtrace on the host that runs it, outside any container, and check DOCKER_HOST",
			container->name);
	container->root_uid = first_id(process_fd, "uid_map");
	container->root_gid = first_id(process_fd, "gid_map");
	container->mount_ns = grtrace_process_namespace(process_fd, "ns/mnt");
	container->root_fd = openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (container->root_fd < 0 || !container->mount_ns)
		return grtrace_fail(errno,
				    "cannot look into the container %s: %s; is it still running?",
				    container->name, strerror(errno));
	container->has_shell = has_shell(container->root_fd);
	return 0;
}

int grtrace_container_open(struct grtrace_container *container, const char *name,
			   const struct passwd *user)
{
	int process_fd, err;
	pid_t pid;

	*container =
		(struct grtrace_container){ .name = bare_name(name), .root_fd = -1, .tag = TAG };
	signal(SIGCHLD, SIG_DFL);
	pid = find(container, name, user);
	if (pid < 0)
		return pid;
	process_fd = grtrace_process_open(pid);
	err = hold(container, process_fd);
	if (process_fd >= 0)
		close(process_fd);
	if (err)
		return err;
	return grtrace_random_word(container->tag + strlen(TAG),
				   sizeof(container->tag) - strlen(TAG));
}

void grtrace_container_let_go(struct grtrace_container *container)
{
	if (container->root_fd >= 0)
		close(container->root_fd);
	container->root_fd = -1;
}

static size_t count_words(char **words)
{
	size_t count = 0;

	while (words[count])
		count++;
	return count;
}

char **grtrace_container_command(const struct grtrace_container *container, char **command,
				 bool with_input, bool with_log)
{
	const char *const gate[] = { SHELL, "-c", GATE, "grtrace" };
	const char **words =
		calloc(16 + 2 * count_words(environ) + count_words(command), sizeof(*words));
	size_t used = 0;

	if (!words)
		return NULL;
	words[used++] = container->engine;
	words[used++] = "exec";
	if (with_input)
		words[used++] = "--interactive";
	/* Otherwise Podman takes Ctrl-P and Ctrl-Q out of any input. */
	words[used++] = "--detach-keys=";
	words[used++] = "--env";
	words[used++] = container->tag;
	/* Pass only the names: anyone can read a command line, and the log's path is a secret. */
	for (char **variable = environ; with_log && *variable; variable++) {
		if (!grtrace_starts(*variable, "AMD_LOG_"))
			continue;
		words[used++] = "--env";
		words[used++] = strndup(*variable, strcspn(*variable, "="));
		if (!words[used - 1]) {
			free(words);
			return NULL;
		}
	}
	words[used++] = container->id;
	for (size_t i = 0; container->has_shell && i < ARRAY_SIZE(gate); i++)
		words[used++] = gate[i];
	while (*command)
		words[used++] = *command++;
	return (char **)words;
}
