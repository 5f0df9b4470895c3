// SPDX-License-Identifier: GPL-2.0
/* Submits jobs to the simulated GPU as the calling process, and prints its log. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../kmod/sim_uapi.h"

#define DEVICE "/dev/grtrace-sim"
#define MARKER "/sys/kernel/tracing/trace_marker"
#define MAX_CONTEXTS 4096
/* --jobs keeps at most twice this many in flight. */
#define BATCH 512

static const char usage[] =
	"usage: grtrace-sim [--name COMM] [--ring NAME] [--jobs N] [--exec-us N]\n"
	"       grtrace-sim [--name COMM] --script STEPS\n"
	"       grtrace-sim --log\n"
	"\n"
	"STEPS are separated by ';' or newlines. At the end it waits for every job.\n"
	"  ring NAME [device=N] [depth=N] [timeout_ms=N] [private]   open a context; jobs go to it\n"
	"      slot=N          one of several hardware rings of that name and device\n"
	"      batch=N         interrupt only when N jobs are done, or the ring is empty\n"
	"      engine=NAME     a scheduler of its own, which takes turns with others on this engine\n"
	"      slice_us=N      the length of those turns, if the engine is new; default 1000\n"
	"      resubmit_ms=N   a reset takes this long, and the innocent jobs then run again\n"
	"  job [us=N] [count=N] [error=ERRNO] [hang] [skip] [after]   'after': depend on the marked job\n"
	"      run_us=N        run_job() takes this long before it starts the hardware\n"
	"      return_us=N     and this long afterwards\n"
	"      kernel=vm|clear|move   the kernel's own job, marked as amdgpu marks it\n"
	"  mark [FILE] mark the latest job; or wait for FILE, and mark the job of whoever touched it\n"
	"  wait [MS]   wait for the latest job, at most MS\n"
	"  sleep MS\n"
	"  spin MS     stay on the CPU\n"
	"  block MS    sleep uninterruptibly, until a child named 'disk' ends\n"
	"  send FD     write a byte to that open file\n"
	"  receive FD  read one\n"
	"  begin TEXT  begin a range in trace_marker\n"
	"  end         end it\n"
	"  touch FILE  create it, to tell another process how far the script is\n"
	"  die         be killed, with jobs still queued\n"
	"--log prints, as CSV, and forgets what really happened to the jobs that have finished.\n";

static const char *const owners[] = {
	[SIM_PROCESS] = "",
	[SIM_KERNEL_VM] = "vm",
	[SIM_KERNEL_CLEAR] = "clear",
	[SIM_KERNEL_MOVE] = "move",
};

static int fd;
static unsigned int context, latest, marked;
static unsigned int latest_of[MAX_CONTEXTS];

static void open_device(void)
{
	char *argv[] = { "modprobe", "grtrace_sim", NULL };
	pid_t pid;

	if (access(DEVICE, F_OK) && !posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ))
		waitpid(pid, NULL, 0);
	fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "cannot open " DEVICE " (run this in scripts/grtrace-vm)");
}

static unsigned int number(const char *text)
{
	char *end = NULL;
	unsigned long value = text ? strtoul(text, &end, 10) : 0;

	if (!text || end == text || *end || value > 0x7fffffff)
		errx(2, "'%s' is not a number", text ? text : "");
	return value;
}

static char *next_word(void)
{
	return strtok(NULL, " \t");
}

static bool setting(const char *word, const char *key, unsigned int *value)
{
	if (strncmp(word, key, strlen(key)) != 0)
		return false;
	*value = number(word + strlen(key));
	return true;
}

static void set_name(char to[SIM_NAME_LEN], const char *name, const char *what)
{
	if (!name || strlen(name) >= SIM_NAME_LEN)
		errx(2, "%s needs a name of under %d bytes", what, SIM_NAME_LEN);
	memcpy(to, name, strlen(name) + 1);
}

static unsigned int owner_named(const char *name)
{
	for (unsigned int owner = SIM_KERNEL_VM; owner < SIM_NR_OWNERS; owner++) {
		if (!strcmp(name, owners[owner]))
			return owner;
	}
	errx(2, "the kernel has no '%s' jobs", name);
}

static void open_context(struct sim_open *spec, const char *ring)
{
	set_name(spec->ring, ring, "a ring");
	if (ioctl(fd, SIM_OPEN, spec))
		err(1, "cannot open ring %s", ring);
	if (spec->context >= MAX_CONTEXTS)
		errx(2, "more than %d contexts", MAX_CONTEXTS);
	context = spec->context;
}

static void submit(struct sim_submit spec)
{
	spec.context = context;
	if (ioctl(fd, SIM_SUBMIT, &spec))
		err(1, "cannot submit a job");
	latest = latest_of[context] = spec.id;
}

static void wait_job(unsigned int id, unsigned int timeout_ms)
{
	struct sim_wait spec = { .id = id, .timeout_ms = timeout_ms };

	if (ioctl(fd, SIM_WAIT, &spec) && errno != ETIME)
		err(1, "cannot wait for a job");
}

static void step_ring(void)
{
	struct sim_open spec = { .depth = 2, .slice_us = 1000 };
	const char *ring = next_word(), *word;

	while ((word = next_word())) {
		if (!strcmp(word, "private"))
			spec.private_ring = 1;
		else if (!strncmp(word, "engine=", strlen("engine=")))
			set_name(spec.engine, word + strlen("engine="), "an engine");
		else if (!setting(word, "device=", &spec.device) &&
			 !setting(word, "slot=", &spec.slot) &&
			 !setting(word, "batch=", &spec.batch) &&
			 !setting(word, "slice_us=", &spec.slice_us) &&
			 !setting(word, "resubmit_ms=", &spec.resubmit_ms) &&
			 !setting(word, "depth=", &spec.depth) &&
			 !setting(word, "timeout_ms=", &spec.timeout_ms))
			errx(2, "a ring has no '%s'", word);
	}
	open_context(&spec, ring);
}

static void step_job(void)
{
	struct sim_submit spec = { 0 };
	unsigned int us = 1000, count = 1;
	const char *word;

	while ((word = next_word())) {
		if (!strcmp(word, "hang"))
			spec.hang = 1;
		else if (!strcmp(word, "skip"))
			spec.skip = 1;
		else if (!strcmp(word, "after"))
			spec.after = marked;
		else if (!strncmp(word, "kernel=", strlen("kernel=")))
			spec.owner = owner_named(word + strlen("kernel="));
		else if (!setting(word, "us=", &us) && !setting(word, "count=", &count) &&
			 !setting(word, "run_us=", &spec.run_us) &&
			 !setting(word, "return_us=", &spec.return_us) &&
			 !setting(word, "error=", &spec.error))
			errx(2, "a job has no '%s'", word);
	}
	spec.exec_ns = us * 1000ULL;
	while (count--)
		submit(spec);
}

static void touch(const char *path)
{
	int file = creat(path, 0644);

	if (file < 0 || write(file, &latest, sizeof(latest)) < 0 || close(file))
		err(1, "cannot create %s", path);
}

static unsigned int job_in(const char *path)
{
	for (;; usleep(2000)) {
		int file = open(path, O_RDONLY | O_CLOEXEC);
		unsigned int id;
		bool whole;

		if (file < 0)
			continue;
		whole = read(file, &id, sizeof(id)) == sizeof(id);
		close(file);
		if (whole)
			return id;
	}
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void spin(unsigned int ms)
{
	for (long long until_ns = now_ns() + ms * 1000000LL; now_ns() < until_ns;)
		continue;
}

static int be_disk(void *ms)
{
	prctl(PR_SET_NAME, "disk");
	return usleep(*(unsigned int *)ms * 1000);
}

/* The guest has no disk of a known speed. A parent that waits for vfork is in the same state. */
static void block(unsigned int ms)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t child = clone(be_disk, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, &ms);

	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "cannot run a child");
}

static void pass_byte(bool sends, int file)
{
	char byte = 0;

	if ((sends ? write(file, &byte, 1) : read(file, &byte, 1)) != 1)
		err(1, "cannot use file %d", file);
}

/* With no @name, it ends the latest range. */
static void write_marker(const char *name)
{
	static int file;

	file = file ?: open(MARKER, O_WRONLY | O_CLOEXEC);
	if (file < 0 ||
	    (name ? dprintf(file, "B|%d|%s", getpid(), name) : dprintf(file, "E|%d", getpid())) < 0)
		err(1, "cannot write to " MARKER);
}

static void step(char *line)
{
	const char *verb = strtok(line, " \t"), *word;

	if (!verb)
		return;
	if (!strcmp(verb, "ring")) {
		step_ring();
	} else if (!strcmp(verb, "job")) {
		step_job();
	} else if (!strcmp(verb, "mark")) {
		word = next_word();
		marked = word ? job_in(word) : latest;
	} else if (!strcmp(verb, "wait")) {
		word = next_word();
		wait_job(latest, word ? number(word) : 0);
	} else if (!strcmp(verb, "sleep")) {
		usleep(number(next_word()) * 1000);
	} else if (!strcmp(verb, "spin")) {
		spin(number(next_word()));
	} else if (!strcmp(verb, "block")) {
		block(number(next_word()));
	} else if (!strcmp(verb, "send") || !strcmp(verb, "receive")) {
		pass_byte(*verb == 's', (int)number(next_word()));
	} else if (!strcmp(verb, "begin") && (word = strtok(NULL, ""))) {
		write_marker(word);
	} else if (!strcmp(verb, "end")) {
		write_marker(NULL);
	} else if (!strcmp(verb, "touch") && (word = next_word())) {
		touch(word);
	} else if (!strcmp(verb, "die")) {
		raise(SIGKILL);
	} else {
		errx(2, "unknown step '%s'", verb);
	}
}

static void run_jobs(const char *ring, unsigned int jobs, unsigned int exec_us)
{
	struct sim_open spec = { .depth = 2 };

	open_context(&spec, ring);
	for (unsigned int i = 1; i <= jobs; i++) {
		submit((struct sim_submit){ .exec_ns = exec_us * 1000ULL });
		if (i % BATCH == 0) {
			wait_job(marked, 0);
			marked = latest;
		}
	}
}

static void print_entry(const struct sim_entry *e)
{
	printf("grtrace-sim.%u,%s,%llu,%llu,%d,%d,%llu,%llu,%llu,%llu,%llu,%llu,", e->device,
	       e->ring, e->ctx, e->seqno, e->pid, e->status, e->push_ns, e->pushed_ns, e->run_ns,
	       e->start_ns, e->end_ns, e->finished_ns);
	printf("%llu,%llu,%llu,%llu,%u,%u,%u,%u,%s\n", e->returned_ns, e->scheduled_ns, e->done_ns,
	       e->exec_ns, e->ring_number, e->engine_number, e->batch_size, e->batch_place,
	       owners[e->owner]);
}

static void print_log(void)
{
	struct sim_entry entries[256];
	ssize_t size;

	puts("device,ring,ctx,seqno,pid,status,push_ns,pushed_ns,run_ns,start_ns,end_ns,finished_ns,"
	     "returned_ns,scheduled_ns,done_ns,exec_ns,ring_number,engine_number,batch_size,batch_place,kernel");
	while ((size = read(fd, entries, sizeof(entries))) > 0) {
		for (struct sim_entry *e = entries; e < entries + size / sizeof(*e); e++)
			print_entry(e);
	}
	if (size < 0)
		err(1, "cannot read the log");
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "jobs", required_argument, NULL, 'j' },
		{ "exec-us", required_argument, NULL, 'u' },
		{ "ring", required_argument, NULL, 'r' },
		{ "name", required_argument, NULL, 'n' },
		{ "script", required_argument, NULL, 's' },
		{ "log", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	unsigned int jobs = 100, exec_us = 1000;
	const char *ring = "gfx";
	char *script = NULL;
	bool log = false;
	int opt;

	while ((opt = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (opt) {
		case 'j':
			jobs = number(optarg);
			break;
		case 'u':
			exec_us = number(optarg);
			break;
		case 'r':
			ring = optarg;
			break;
		case 'n':
			prctl(PR_SET_NAME, optarg);
			break;
		case 's':
			script = optarg;
			break;
		case 'l':
			log = true;
			break;
		default:
			fputs(usage, opt == 'h' ? stdout : stderr);
			return opt == 'h' ? 0 : 2;
		}
	}
	if (optind < argc)
		errx(2, "unexpected '%s'; see --help", argv[optind]);
	open_device();
	if (log)
		print_log();
	else if (!script)
		run_jobs(ring, jobs, exec_us);
	while (script)
		step(strsep(&script, ";\n"));
	for (int i = 0; i < MAX_CONTEXTS && i <= (int)context; i++)
		wait_job(latest_of[i], 0);
	return 0;
}
