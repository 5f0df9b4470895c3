// SPDX-License-Identifier: GPL-2.0
/* Brings faked AMD GPUs up under the real amdgpu, and stands in for a ROCm program on them. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tool.h"

#define DEVICE "/dev/kfd-sim"
#define TEARDOWN_SECONDS 10

static const char usage[] =
	"usage: grtrace-kfd-sim --setup [--gfx 9|9.4.3|10|11|12] [--gpus N] [--no-hws] [--btf FILE]\n"
	"       grtrace-kfd-sim [--name COMM] --script STEPS\n"
	"       grtrace-kfd-sim ACTION\n"
	"\n"
	"STEPS are separated by ';' or newlines. queue= counts the script's creations from 0, and\n"
	"defaults to the latest queue that exists.\n"
	"  create [gpu=INDEX] [type=aql|compute|sdma] [SHAPE] [gpu_id=N] [thread] [unlogged]\n"
	"  update [queue=N] [SHAPE]     SHAPE: [ring=ADDRESS] [size=BYTES] [priority=N] [percent=N]\n"
	"  destroy [queue=N]\n"
	"  evict [trigger=N]\n"
	"  restore\n"
	"  signal [gpu=INDEX]\n"
	"  fault [gpu=INDEX] [address=ADDRESS]\n"
	"  share [queue=N]              another stream selects the queue\n"
	"  launch [queue=N] [stream=N] [name=KERNEL] [grid=N] [workgroup=N] [count=N]\n"
	"  sleep MS | touch FILE | await FILE\n"
	"\n"
	"ACTION is one of:\n"
	"  --log         print, as CSV, and forget what the firmware saw\n"
	"  --evict PID   evict that process as TTM would, and wait until it is restored\n"
	"  --kcq-cycle   disable and enable the kernel compute queues, as a reset does\n"
	"  --diq         make and free a debug interface queue on each GPU\n"
	"  --settle      wait until KFD has freed the processes that have exited\n"
	"  --teardown    remove the GPUs\n"
	"The status is 77 if this kernel's amdgpu cannot do what was asked.\n";

uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoul(text, &end, 0);

	if (end == text || *end || *text == '-')
		errx(EXIT_USAGE, "'%s' is not a number", text);
	return value;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000UL + now.tv_nsec;
}

int sim_open(void)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		err(1, "cannot open " DEVICE " (run --setup first)");
	return fd;
}

struct kfd_sim_info sim_info(int fd)
{
	struct kfd_sim_info info;

	if (ioctl(fd, KFD_SIM_INFO, &info))
		err(1, "cannot list the GPUs (run --setup first)");
	return info;
}

static void load_amdgpu(void)
{
	char *argv[] = { "modprobe", "amdgpu", NULL };
	int status = -1;
	pid_t pid;

	if (!access("/sys/module/amdgpu/initstate", F_OK))
		return;
	if (!posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ))
		waitpid(pid, &status, 0);
	if (status)
		errx(1, "cannot load amdgpu");
}

/* The test modules are built beside this tool's folder. */
static const char *built(const char *name)
{
	static char path[PATH_MAX + 128];
	char self[PATH_MAX];
	struct utsname kernel;

	if (!realpath("/proc/self/exe", self) || uname(&kernel))
		err(1, "cannot find %s", name);
	snprintf(path, sizeof(path), "%s/../kmod/%s/%s", dirname(self), kernel.release, name);
	return path;
}

static void load_module(void)
{
	const char *path = built("kfd_sim.ko");
	int fd;

	if (!access(DEVICE, F_OK))
		return;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		err(1, "cannot load %s", path);
	close(fd);
}

static void set_up(struct kfd_sim_setup *setup, const char *btf_path)
{
	struct kfd_sim_fact *facts;
	struct kfd_sim_info info;
	bool from_source;
	int fd;

	if (!getenv("GRTRACE_VM"))
		errx(1, "--setup loads modules: run it in scripts/grtrace-vm, never on the host");
	load_amdgpu();
	load_module();
	fd = sim_open();
	/* That file is built only for a kernel whose modules have no BTF. */
	from_source = !access(built("amdgpu.btf"), F_OK);
	facts = facts_read(from_source ? built("amdgpu.btf") : btf_path, !from_source,
			   !strcmp(setup->gfx, "11"), &setup->fact_count);
	setup->facts = (uintptr_t)facts;
	if (ioctl(fd, KFD_SIM_SETUP, setup)) {
		if (errno == EOPNOTSUPP)
			errx(EXIT_UNSUPPORTED, "this kernel's amdgpu has no gfx%s%s", setup->gfx,
			     setup->no_hws ? " without HWS" : "");
		if (errno == EEXIST)
			errx(1, "the GPUs are already up; run --teardown first");
		err(1, "cannot bring up %u GPUs of gfx%s", setup->gpus, setup->gfx);
	}
	free(facts);
	/* The guest has no udev to do this. */
	if (chmod("/dev/kfd", 0666))
		err(1, "cannot open /dev/kfd to all users");
	info = sim_info(fd);
	puts("gpu,gpu_id,gfx_target_version,pci,card");
	for (unsigned int i = 0; i < info.gpus; i++)
		printf("%u,%u,%u,%s,%u\n", i, info.gpu[i].gpu_id, info.gpu[i].gfx_target_version,
		       info.gpu[i].pci, info.gpu[i].card);
}

static void tear_down(void)
{
	uint64_t end = now_ns() + TEARDOWN_SECONDS * 1000000000UL;
	int fd;

	if (access(DEVICE, F_OK))
		return;
	fd = sim_open();
	while (ioctl(fd, KFD_SIM_TEARDOWN)) {
		if (errno != EBUSY || now_ns() > end)
			err(1, "cannot remove the GPUs");
		usleep(20000);
	}
}

static void print_log(void)
{
	int fd = access(DEVICE, F_OK) ? -1 : sim_open();
	struct kfd_sim_entry entry;

	puts("ns,op,gpu_id,pasid,doorbell,mqd_addr,ring_base,xcc,me,pipe,queue,value");
	while (fd >= 0 && read(fd, &entry, sizeof(entry)) == sizeof(entry))
		printf("%llu,%s,%u,%u,%u,0x%llx,0x%llx,%u,%u,%u,%u,%llu\n", entry.ns, entry.op,
		       entry.gpu_id, entry.pasid, entry.doorbell, entry.mqd_addr, entry.ring_base,
		       entry.xcc, entry.me, entry.pipe, entry.queue, entry.value);
}

static void act(const char *op, unsigned long command, unsigned long argument)
{
	int fd = sim_open();
	uint64_t before_ns = now_ns();

	if (ioctl(fd, command, argument))
		err(errno == EOPNOTSUPP ? EXIT_UNSUPPORTED : 1, "%s failed", op);
	printf("op,before_ns,after_ns\n%s,%lu,%lu\n", op, before_ns, now_ns());
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "setup", no_argument, NULL, 'S' },
		{ "gfx", required_argument, NULL, 'g' },
		{ "gpus", required_argument, NULL, 'n' },
		{ "no-hws", no_argument, NULL, 'w' },
		{ "btf", required_argument, NULL, 'b' },
		{ "name", required_argument, NULL, 'c' },
		{ "script", required_argument, NULL, 'R' },
		{ "log", no_argument, NULL, 'L' },
		{ "evict", required_argument, NULL, 'E' },
		{ "kcq-cycle", no_argument, NULL, 'K' },
		{ "diq", no_argument, NULL, 'D' },
		{ "settle", no_argument, NULL, 'W' },
		{ "teardown", no_argument, NULL, 'T' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct kfd_sim_setup setup = { .gpus = 1, .gfx = "9" };
	const char *btf_path = "/sys/kernel/btf/amdgpu";
	char *argument = "";
	int option, action = 0;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'g':
			snprintf(setup.gfx, sizeof(setup.gfx), "%s", optarg);
			break;
		case 'n':
			setup.gpus = number(optarg ?: "");
			break;
		case 'w':
			setup.no_hws = true;
			break;
		case 'b':
			btf_path = optarg;
			break;
		case 'c':
			prctl(PR_SET_NAME, optarg);
			break;
		case 'h':
			fputs(usage, stdout);
			return 0;
		default:
			if (action || option == '?')
				errx(EXIT_USAGE, "give one action; see --help");
			action = option;
			argument = optarg ?: argument;
		}
	}
	switch (optind == argc ? action : 0) {
	case 'S':
		set_up(&setup, btf_path);
		break;
	case 'R':
		script_run(argument);
		break;
	case 'L':
		print_log();
		break;
	case 'E':
		act("evict", KFD_SIM_TTM_EVICT, number(argument));
		break;
	case 'K':
		act("kcq-cycle", KFD_SIM_KCQ_CYCLE, 0);
		break;
	case 'D':
		act("diq", KFD_SIM_DIQ, 0);
		break;
	case 'W':
		act("settle", KFD_SIM_SETTLE, 0);
		break;
	case 'T':
		tear_down();
		break;
	default:
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	return 0;
}
