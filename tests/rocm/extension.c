// SPDX-License-Identifier: GPL-2.0
/* As a Python extension: linked against HIP, and opened with RTLD_LOCAL. */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>

int extension_call(unsigned int flags);
int extension_finds(const char *name);

/* Not a jump, so that the caller is this library. */
int extension_call(unsigned int flags)
{
	return 1000 + hipInit(flags);
}

/* Both answers depend on dlsym() knowing who asks. */
int extension_finds(const char *name)
{
	return !!dlsym(RTLD_DEFAULT, name) + 2 * !!dlsym(RTLD_NEXT, name);
}

static void *warm_up(void *unused)
{
	hipInit(99);
	return NULL;
}

/* dlopen() holds the loader's lock meanwhile. */
__attribute__((constructor)) static void start(void)
{
	pthread_t thread;

	if (getenv("WARM_UP") && !pthread_create(&thread, NULL, warm_up, NULL))
		pthread_join(thread, NULL);
}
