// SPDX-License-Identifier: GPL-2.0
#include "capture/result/tracer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/result/subprocess.h"
#include "common/file.h"
#include "common/log.h"

#define COUNTERS_FILE "counters.txt"
/* More than the launcher's and rocprofv3's words, without the counters. */
#define FIXED_WORDS 16

static int find_tracers(struct grtrace_ctf_run *run)
{
	grtrace_tracers_find(&run->tracers);
	if (*run->tracers.rocm || (*run->tracers.cuda && !run->options->calls))
		return 0;
	return grtrace_fail(ENOENT, "grtrace was built without its %s; " GRTRACE_REMEDY_TRACERS,
			    run->options->calls ? "ROCm tracer" : "ROCm and CUDA tracers");
}

int grtrace_ctf_run_find_tools(struct grtrace_ctf_run *run)
{
	const char *rocm = getenv("ROCM_PATH");
	int err = find_tracers(run);

	if (err || !run->options->nr_counters || grtrace_find_program("rocprofv3", run->rocprof))
		return err;
	snprintf(run->rocprof, sizeof(run->rocprof), "%s/bin/rocprofv3",
		 rocm && *rocm ? rocm : "/opt/rocm");
	if (!access(run->rocprof, X_OK))
		return 0;
	return grtrace_fail(
		ENOENT,
		"--counters needs rocprofv3, from ROCm 6.2 or later; install it, or set ROCM_PATH");
}

static int exec_help(void *program)
{
	if (!freopen("/dev/null", "r", stdin) || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		return EXIT_FAILURE;
	return grtrace_subprocess_exec((char *[]){ program, "--help", NULL });
}

/* ROCm 6.2's rocprofv3 has no --pmc, and takes counters only from a file. */
static bool has_pmc_option(struct grtrace_ctf_run *run)
{
	struct grtrace_subprocess step = { .fn = exec_help,
					   .data = run->rocprof,
					   .user = run->user };
	FILE *help = grtrace_subprocess_open(&step, &step.out_fd);
	bool found = false;
	char line[4096];

	if (!help)
		return false;
	while (fgets(line, sizeof(line), help))
		found |= strstr(line, "--pmc") != NULL;
	fclose(help);
	grtrace_subprocess_wait(&step);
	return found;
}

static int write_counters(struct grtrace_ctf_run *run)
{
	int fd = grtrace_result_create(run->folder, GRTRACE_RESULT_ROCPROF "/" COUNTERS_FILE);
	bool failed;

	if (fd < 0)
		return fd;
	snprintf(run->counters_path, sizeof(run->counters_path), "%s/" COUNTERS_FILE,
		 run->profile_path);
	failed = dprintf(fd, "pmc:") < 0;
	for (size_t i = 0; i < run->options->nr_counters; i++)
		failed |= dprintf(fd, " %s", run->options->counters[i]) < 0;
	failed |= dprintf(fd, "\n") < 0;
	if (close(fd) || failed)
		return grtrace_fail(errno, "cannot write %s: %s", run->counters_path,
				    strerror(errno));
	return 0;
}

#define add_words(run, ...) add_list(run, (char *[]){ __VA_ARGS__, NULL })

static void add_list(struct grtrace_ctf_run *run, char *const *words)
{
	while (*words)
		run->command[run->launcher_words++] = *words++;
}

static int add_profiler(struct grtrace_ctf_run *run)
{
	const struct grtrace_result_path path =
		grtrace_result_path(run->folder, GRTRACE_RESULT_ROCPROF);
	int err = grtrace_result_mkdir(run->folder, GRTRACE_RESULT_ROCPROF);

	if (err)
		return err;
	/* The command may change its working folder. */
	if (!realpath(path.text, run->profile_path))
		return grtrace_fail(errno, "cannot find %s: %s", path.text, strerror(errno));
	if (has_pmc_option(run)) {
		add_words(run, run->rocprof, "--pmc");
		for (size_t i = 0; i < run->options->nr_counters; i++)
			add_words(run, run->options->counters[i]);
	} else {
		err = write_counters(run);
		add_words(run, run->rocprof, "--input", run->counters_path);
	}
	add_words(run, "--kernel-trace", "--output-format", "csv", "--output-directory",
		  run->profile_path, "--");
	return err;
}

int grtrace_ctf_run_prepare(struct grtrace_ctf_run *run, char **command)
{
	const struct grtrace_tracer_options *options = run->options;
	bool all = options->calls && !options->hip && !options->hsa && !options->kfd;
	int err = grtrace_result_mkdir(run->folder, GRTRACE_RESULT_CTF);
	size_t count = 0;

	if (err)
		return err;
	while (command[count])
		count++;
	run->command = calloc(FIXED_WORDS + options->nr_counters + count, sizeof(*command));
	if (!run->command)
		return grtrace_fail_memory();
	run->trace_path = grtrace_result_path(run->folder, GRTRACE_RESULT_CTF);
	snprintf(run->apis, sizeof(run->apis), "%s%s%s%s", all || options->hip ? "hip," : "",
		 all || options->hsa ? "hsa," : "", all || options->kfd ? "kfd," : "",
		 options->kernels ? "kernels" : "");
	add_words(run, run->tracers.launcher, run->trace_path.text, run->apis);
	err = options->nr_counters ? add_profiler(run) : 0;
	memcpy(run->command + run->launcher_words, command, count * sizeof(*command));
	return err;
}

bool grtrace_ctf_run_finish(struct grtrace_ctf_run *run)
{
	char *make_private[] = { "chmod", "-R", "go=", run->profile_path, NULL };

	free(run->command);
	run->command = NULL;
	/* rocprofv3 makes its files with the command's umask. */
	if (*run->profile_path)
		grtrace_subprocess_run(&(struct grtrace_subprocess){
			.fn = grtrace_subprocess_exec, .data = make_private, .user = run->user });
	if (grtrace_result_bytes(run->folder, GRTRACE_RESULT_CTF "/metadata"))
		return true;
	if (*run->counters_path)
		grtrace_result_unlink(run->folder, GRTRACE_RESULT_ROCPROF "/" COUNTERS_FILE, 0);
	grtrace_result_unlink(run->folder, GRTRACE_RESULT_ROCPROF, AT_REMOVEDIR);
	grtrace_result_unlink(run->folder, GRTRACE_RESULT_CTF, AT_REMOVEDIR);
	return false;
}

static bool has_activity(const char *path)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	bool found = false;
	struct stat st;

	if (!dir)
		return false;
	while (!found && (entry = readdir(dir)))
		found = (strstr(entry->d_name, "_activity_") || strstr(entry->d_name, "_cuda_")) &&
			!fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) && st.st_size;
	closedir(dir);
	return found;
}

bool grtrace_ctf_run_check_kernels(const struct grtrace_ctf_run *run)
{
	if (has_activity(run->trace_path.text))
		return true;
	grtrace_warn(
		"no GPU kernel was seen: the command launched none, is static or setuid, runs another profiler, or lost its environment (sudo, ssh, env -i, a container); 'grtrace doctor' checks the tracers");
	if (!*run->tracers.rocm || !*run->tracers.cuda)
		grtrace_warn("grtrace was built without its %s tracer; " GRTRACE_REMEDY_TRACERS,
			     *run->tracers.rocm ? "CUDA" : "ROCm");
	return false;
}
