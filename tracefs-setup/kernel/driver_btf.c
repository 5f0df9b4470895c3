// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/driver_btf.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/embed.h"
#include "common/file.h"
#include "common/log.h"

#define DKMS_TREE "/var/lib/dkms"
#define CACHE "/var/cache/grtrace/btf"
#define MAX_ID_BYTES 32

extern const char grtrace_dkms_btf_script[];
GRTRACE_EMBED(grtrace_dkms_btf_script, "tracefs-setup/kernel/dkms_btf.sh");

struct build_id {
	char hex[2 * MAX_ID_BYTES + 1];
};

static bool read_build_id(const char *module, struct build_id *id)
{
	struct {
		Elf64_Nhdr header;
		char name[sizeof("GNU")];
		unsigned char bytes[MAX_ID_BYTES];
	} note;
	char path[PATH_MAX];
	size_t size;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	file = fopen(path, "re");
	if (!file)
		return false;
	size = fread(&note, 1, sizeof(note), file);
	fclose(file);
	if (size <= sizeof(note) - MAX_ID_BYTES ||
	    note.header.n_descsz > size - (sizeof(note) - MAX_ID_BYTES))
		return false;
	*id = (struct build_id){ 0 };
	for (size_t i = 0; i < note.header.n_descsz; i++)
		snprintf(id->hex + 2 * i, sizeof("00"), "%02x", note.bytes[i]);
	return true;
}

static bool is_amd_dkms(const char *module)
{
	char taint[32];

	if (strcmp(module, "amdgpu") != 0)
		return !strcmp(module, "amd_sched");
	grtrace_file_read(AT_FDCWD, "/sys/module/amdgpu/taint", taint, sizeof(taint));
	return strchr(taint, 'O');
}

/* The script compiles as root, so it gets none of the caller's environment. Returns an errno. */
static int spawn(pid_t *pid, const char *const *argv, int out_fd)
{
	static const char *const env[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin",
					   "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int err;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out_fd, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	err = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv,
			  (char *const *)env);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return err;
}

static bool run_script(const char *action, const char *module, const struct build_id *id,
		       struct grtrace_driver_btf *btf)
{
	struct utsname kernel;
	char headers[PATH_MAX];
	const char *const argv[] = { "/bin/bash",   "-c",	    grtrace_dkms_btf_script,
				     "dkms_btf.sh", action,	    module,
				     id->hex,	    kernel.release, headers,
				     DKMS_TREE,	    CACHE,	    NULL };
	FILE *out = grtrace_temp_file();
	int err = out ? 0 : errno, status = -1;
	pid_t pid;

	uname(&kernel);
	snprintf(headers, sizeof(headers), "/lib/modules/%s/build", kernel.release);
	if (out) {
		err = spawn(&pid, argv, fileno(out));
		if (!err && waitpid(pid, &status, 0) < 0)
			err = errno;
		if (!fseek(out, 0, SEEK_SET) &&
		    fscanf(out, "%511[^\n] %511[^\n]", btf->cause, btf->remedy) != 2)
			*btf->cause = '\0';
		fclose(out);
	}
	if (status && !*btf->cause) {
		snprintf(btf->cause, sizeof(btf->cause),
			 "the script that reads the driver's source did not finish (%s)",
			 err ? strerror(err) : "it was stopped");
		snprintf(btf->remedy, sizeof(btf->remedy), "run 'sudo grtrace offsets --adapters'");
	}
	return !status;
}

static bool find(const char *module, struct grtrace_driver_btf *btf, bool make)
{
	struct build_id id;

	*btf = (struct grtrace_driver_btf){ 0 };
	snprintf(btf->path, sizeof(btf->path), "/sys/kernel/btf/%s", module);
	if (!access(btf->path, F_OK))
		return true;
	if (!read_build_id(module, &id))
		return false;
	btf->from_source = true;
	snprintf(btf->path, sizeof(btf->path), CACHE "/%s.btf", id.hex);
	if (!access(btf->path, F_OK))
		return true;
	if (!is_amd_dkms(module) || !run_script("check", module, &id, btf))
		return false;
	if (!make)
		return true;
	grtrace_info(
		"compiling a part of AMD's DKMS driver to learn its structures; this is done once for each build of the driver, and can take minutes");
	return run_script("make", module, &id, btf);
}

bool grtrace_driver_btf_get(const char *module, struct grtrace_driver_btf *btf)
{
	return find(module, btf, true);
}

bool grtrace_driver_btf_check(const char *module, struct grtrace_driver_btf *btf)
{
	return find(module, btf, false);
}
