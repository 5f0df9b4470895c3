// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the ioctls that it is told to on standard input, a line each: DEVICE REQUEST COUNT HOW
 * NAME. HOW is 64, 32 for the system call of a 32-bit program, or 'thread'. It answers each line
 * with the thread, the argument, the result and the times around the calls.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NR_IOCTL_IA32 54L
#define ARGUMENT_BYTES 16384

struct order {
	int fd;
	unsigned long request;
	unsigned long count;
	const char *how;
	const char *name;
	void *argument;
};

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int call(const struct order *order)
{
	long result = NR_IOCTL_IA32;

	if (strcmp(order->how, "32") != 0)
		return ioctl(order->fd, order->request, order->argument) < 0 ? -errno : 0;
	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(order->fd), "c"(order->request), "d"(order->argument)
			 : "memory", "r8", "r9", "r10", "r11");
	return (int)result;
}

static void *obey(void *data)
{
	const struct order *order = data;
	long long before_ns = now_ns();
	int result = 0;

	prctl(PR_SET_NAME, order->name);
	for (unsigned long i = 0; i < order->count; i++) {
		memset(order->argument, 0, _IOC_SIZE(order->request));
		result = call(order);
	}
	printf("%d %lu %d %lld %lld\n", gettid(), (unsigned long)order->argument, result, before_ns,
	       now_ns());
	fflush(stdout);
	return NULL;
}

int main(void)
{
	struct order order = { .argument = mmap(NULL, ARGUMENT_BYTES, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0) };
	char line[256];

	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line;
		pthread_t thread;

		order.fd = open(strsep(&rest, " "), O_RDWR);
		if (order.fd < 0 || !rest)
			err(1, "cannot open %s", line);
		order.request = strtoul(rest, &rest, 0);
		order.count = strtoul(rest, &rest, 0);
		rest++;
		order.how = strsep(&rest, " ");
		order.name = strsep(&rest, "\n");
		if (strcmp(order.how, "thread") != 0)
			obey(&order);
		else if (pthread_create(&thread, NULL, obey, &order) || pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
		close(order.fd);
	}
	return 0;
}
