// SPDX-License-Identifier: GPL-2.0
/* Keeps a fixed number of jobs in flight on the simulated GPU, and says what CPU time they took. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../kmod/sim_uapi.h"

#define DEVICE "/dev/grtrace-sim"
/* Long enough for the CPU to go idle between jobs, so that each takes the same path. */
#define EXEC_NS 100000
#define WARM_UP_JOBS 200
#define SPIN_INSTRUCTIONS 20000000UL

static const char usage[] =
	"usage: grtrace-load JOBS IN_FLIGHT   prints the CPU ns of JOBS jobs, and all jobs run\n"
	"       grtrace-load JOBS wait        the same, waiting on each job's fence in turn\n"
	"       grtrace-load SWITCHES switch  prints the CPU ns of that many context switches\n"
	"       grtrace-load spin             prints the CPU ns of a loop, and its instructions\n";

static int fd;
static struct sim_submit job = { .exec_ns = EXEC_NS };

static void call(unsigned long request, void *argument, const char *what)
{
	if (ioctl(fd, request, argument))
		err(1, "cannot %s", what);
}

static __u64 cpu_ns(void)
{
	__u64 ns;

	call(SIM_CPU_NS, &ns, "read the idle time, which needs a kernel with NO_HZ");
	return ns;
}

static unsigned int number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || !value || value > 200000)
		errx(2, "'%s' is not a number from 1 to 200000", text);
	return value;
}

/* A full log would make later jobs cheaper. */
static void empty_log(void)
{
	static struct sim_entry entries[256];

	while (read(fd, entries, sizeof(entries)) > 0)
		;
}

/* An @in_flight of 0 waits for each job. */
static void run(unsigned int jobs, __u32 in_flight)
{
	while (jobs--) {
		if (in_flight)
			call(SIM_ROOM, &in_flight, "wait for room");
		call(SIM_SUBMIT, &job, "submit a job");
		if (!in_flight)
			call(SIM_WAIT, &(struct sim_wait){ .id = job.id }, "wait for a job");
	}
}

static void measure(unsigned int jobs, unsigned int in_flight)
{
	/* Some jobs end while the queue fills. */
	unsigned int before = in_flight + in_flight / 8 + WARM_UP_JOBS;
	struct sim_open ring = { .ring = "gfx", .depth = 2 };
	__u64 begin, end;

	empty_log();
	/* Or else whether we preempt the scheduler's worker would vary, and with it the count. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		warn("the figures will be noisier, without real-time priority");
	call(SIM_OPEN, &ring, "open a ring");
	job.context = ring.context;
	run(before, in_flight);
	begin = cpu_ns();
	run(jobs, in_flight);
	end = cpu_ns();
	call(SIM_ROOM, &(__u32){ 1 }, "wait for the last job");
	printf("%llu %u\n", end - begin, before + jobs);
}

/* Two processes on this CPU wake each other in turn. */
static void switch_contexts(unsigned int switches)
{
	int there[2], back[2];
	cpu_set_t cpus;
	char byte = 0;
	__u64 begin;
	pid_t pid;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe(there) || pipe(back) ||
	    (pid = fork()) < 0)
		err(1, "cannot start a second process");
	if (!pid) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	begin = cpu_ns();
	for (unsigned int i = 0; i < switches / 2; i++) {
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "cannot wake the second process");
	}
	printf("%llu\n", cpu_ns() - begin);
}

static void spin(void)
{
#ifdef __x86_64__
	unsigned long turns = SPIN_INSTRUCTIONS / 2;
	__u64 begin = cpu_ns();

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
	/* Which must not count. */
	usleep(20000);
	printf("%llu %lu\n", cpu_ns() - begin, SPIN_INSTRUCTIONS);
#else
	errx(1, "the loop is written for x86-64");
#endif
}

int main(int argc, char **argv)
{
	bool spinning = argc == 2 && !strcmp(argv[1], "spin");

	if (!spinning && argc != 3) {
		fputs(usage, stderr);
		return 2;
	}
	fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "cannot open " DEVICE " (load grtrace_sim.ko)");
	if (spinning)
		spin();
	else if (!strcmp(argv[2], "switch"))
		switch_contexts(number(argv[1]));
	else
		measure(number(argv[1]), strcmp(argv[2], "wait") ? number(argv[2]) : 0);
	return 0;
}
