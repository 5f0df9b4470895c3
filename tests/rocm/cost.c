// SPDX-License-Identifier: GPL-2.0
/* cost CALL ROUNDS CALLS: the nanoseconds that one call took, a line for each round. */
#include <err.h>
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static hsa_signal_t done;

static void get_device(void)
{
	int device;

	hipGetDevice(&device);
}

/* It fails before it needs a device. */
static void launch(void)
{
	void *args[1] = { 0 };

	hipLaunchKernel(&done, (dim3){ 1024, 1, 1 }, (dim3){ 256, 1, 1 }, args, 0, NULL);
}

static void load_signal(void)
{
	hsa_signal_load_relaxed(done);
}

/* The thread's own time, with the kernel's work for it, and without other programs'. */
static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*call)(void);
	long calls;

	if (argc != 4 || hsa_init() || hsa_signal_create(1, 0, NULL, &done))
		errx(1, "needs three arguments, and a runtime that starts");
	call = !strcmp(argv[1], "hipGetDevice")	   ? get_device :
	       !strcmp(argv[1], "hipLaunchKernel") ? launch :
						     load_signal;
	calls = strtol(argv[3], NULL, 10);
	call();
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		double start_ns = now_ns();

		for (long i = 0; i < calls; i++)
			call();
		printf("%.1f\n", (now_ns() - start_ns) / (double)calls);
	}
	return 0;
}
