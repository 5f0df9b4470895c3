// SPDX-License-Identifier: GPL-2.0
#include "plugins/cuda/library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctf/tracer/old_glibc.h"
#include "plugins/cuda/find.h"

/* CUPTI counted its versions up to 28 in CUDA 12, where 12.1 says 18. CUDA 13.2 has 130200. */
#define FIRST_OF_12 18
#define LAST_OF_12 99
#define PER_MAJOR 10000

struct cupti grtrace_cupti;
static char *visible_gpus;

static void *driver_function(const char *name)
{
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);

	return driver ? dlsym(driver, name) : NULL;
}

#define LOOK_UP(name, ...) grtrace_cupti.name = dlsym(library, "cupti" #name);
#define CHECK(name, ...) missing = grtrace_cupti.name ? missing : "cupti" #name;

bool grtrace_cupti_bind(char *problem, size_t size)
{
	char cause[PATH_MAX];
	void *library = grtrace_cupti_find(cause);
	const char *missing = NULL;
	uint32_t version = 0;
	Dl_info file;

	if (!library) {
		snprintf(problem, size, "%.512s; " GRTRACE_CUPTI_REMEDY, cause);
		return false;
	}
	CUPTI_FUNCTIONS(LOOK_UP)
	CUPTI_LATER_FUNCTIONS(LOOK_UP)
	CUPTI_FUNCTIONS(CHECK)
	if (grtrace_cupti.GetVersion && !grtrace_cupti.GetVersion(&version) &&
	    (version < FIRST_OF_12 || version > LAST_OF_12) && version / PER_MAJOR != 13)
		snprintf(
			problem, size,
			"%s has CUPTI version %u, and this grtrace knows only the records of CUDA 12 and 13; set GRTRACE_CUPTI to the path of libcupti.so.12 or libcupti.so.13",
			dladdr(grtrace_cupti.GetVersion, &file) ? file.dli_fname : "libcupti",
			version);
	else if (missing || !version)
		snprintf(problem, size, "libcupti has no working %s; " GRTRACE_CUPTI_REMEDY,
			 missing ?: "cuptiGetVersion");
	else
		return true;
	return false;
}

void grtrace_cuda_note_visible_gpus(void)
{
	const char *list = getenv("CUDA_VISIBLE_DEVICES");

	visible_gpus = list ? strdup(list) : NULL;
}

/* With CUDA_VISIBLE_DEVICES=2,5 the program's device 1 is the user's GPU 5. It may list UUIDs. */
static uint32_t index_of(uint32_t device)
{
	const char *entry = visible_gpus;

	if (!entry)
		return device;
	for (; entry && device; device--) {
		entry = strchr(entry, ',');
		entry = entry ? entry + 1 : NULL;
	}
	if (entry)
		entry += strspn(entry, " ");
	return entry && isdigit((unsigned char)*entry) ? grtrace_strtol(entry, NULL, 10) :
							 UINT32_MAX;
}

bool grtrace_cuda_describe_gpu(uint32_t device, struct grtrace_gpu_description *gpu)
{
	int (*get_device)(int *, int) = driver_function("cuDeviceGet");
	int (*get_address)(char *, int, int) = driver_function("cuDeviceGetPCIBusId");
	int (*get_model)(char *, int, int) = driver_function("cuDeviceGetName");
	/* This version tells the parts of a GPU with MIG apart. */
	int (*get_uuid)(uint8_t *, int) = driver_function("cuDeviceGetUuid_v2");
	int handle;

	*gpu = (struct grtrace_gpu_description){ .device_id = device, .index = index_of(device) };
	if (!get_device || !get_address || !get_model || !get_uuid ||
	    get_device(&handle, (int)device))
		return false;
	/* What the driver cannot tell stays empty. */
	get_address(gpu->pci_address, sizeof(gpu->pci_address) - 1, handle);
	get_model(gpu->model, sizeof(gpu->model) - 1, handle);
	get_uuid(gpu->uuid, handle);
	for (char *at = gpu->pci_address; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return true;
}
