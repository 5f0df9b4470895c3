// SPDX-License-Identifier: GPL-2.0
#include "plugins/cuda/find.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctf/tracer/old_glibc.h"

#define OLDEST_MAJOR 12
/* The first release of the driver for each. */
#define DRIVER_FOR_12 525
#define DRIVER_FOR_13 580
#define FLAGS (RTLD_NOW | RTLD_LOCAL)

/* What the program has loaded. Each is a path, or empty. */
struct loaded {
	char cupti[PATH_MAX];
	char runtime[PATH_MAX];
	/* Python's folder of packages, if a library is from there. */
	char packages[PATH_MAX];
};

static int note_object(struct dl_phdr_info *object, size_t size, void *data)
{
	const char *path = object->dlpi_name, *name = basename(path);
	const char *packages = strstr(path, "-packages/");
	struct loaded *loaded = data;

	/* Some wheels add a hash to the name, as in libcupti-ae79a72e.so.12. */
	if (!*loaded->cupti && (!strncmp(name, "libcupti.", 9) || !strncmp(name, "libcupti-", 9)))
		snprintf(loaded->cupti, PATH_MAX, "%s", path);
	if (!*loaded->runtime && !strncmp(name, "libcudart.so.", 13))
		snprintf(loaded->runtime, PATH_MAX, "%s", path);
	if (!*loaded->packages && packages)
		snprintf(loaded->packages, PATH_MAX, "%.*s-packages", (int)(packages - path), path);
	return 0;
}

/* Tries the places that a toolkit, a conda environment or Python's packages have under ROOT. */
static void *open_under(const char *root, int major)
{
	char pattern[2 * PATH_MAX];
	void *library = NULL;
	glob_t found;

	if (!root || !*root)
		return NULL;
	snprintf(pattern, sizeof(pattern),
		 "%s/{.,lib64,lib,extras/CUPTI/lib64,nvidia/*/lib}/libcupti.so.%d", root, major);
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return NULL;
	for (size_t i = 0; !library && i < found.gl_pathc; i++)
		library = dlopen(found.gl_pathv[i], FLAGS);
	globfree(&found);
	return library;
}

static void *open_major(const struct loaded *loaded, int major)
{
	char name[32], beside[PATH_MAX], toolkits[32];

	snprintf(name, sizeof(name), "libcupti.so.%d", major);
	snprintf(beside, sizeof(beside), "%.*s", (int)(basename(loaded->runtime) - loaded->runtime),
		 loaded->runtime);
	snprintf(toolkits, sizeof(toolkits), "/usr/local/cuda-%d*", major);
	/* clang-format off */
	return open_under(beside, major) ?: open_under(loaded->packages, major) ?:
	       open_under(getenv("CUDA_HOME"), major) ?: open_under(getenv("CUDA_PATH"), major) ?:
	       dlopen(name, FLAGS) ?: open_under(getenv("CONDA_PREFIX"), major) ?:
	       open_under("{/usr/local,/opt}/cuda", major) ?: open_under(toolkits, major);
	/* clang-format on */
}

/* The runtime's own version comes first. Any other that the driver can serve traces it too. */
static void *search(const struct loaded *loaded, int newest)
{
	const char *suffix = strstr(basename(loaded->runtime), ".so.");
	int own = suffix ? (int)grtrace_strtol(suffix + 4, NULL, 10) : 0;
	void *library = own >= OLDEST_MAJOR && own <= newest ? open_major(loaded, own) : NULL;

	for (int major = newest; !library && major >= OLDEST_MAJOR; major--)
		library = open_major(loaded, major);
	return library;
}

/*
 * The driver is in the middle of starting, so it is not asked. Its file's name has its release, as
 * in libcuda.so.580.178.04. On WSL and Jetson the name is libcuda.so.1.1, and any libcupti is taken.
 */
static int newest_major(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
	const char *suffix = NULL;
	struct link_map *map;
	char path[PATH_MAX];
	long release;

	if (driver && !dlinfo(driver, RTLD_DI_LINKMAP, &map) && realpath(map->l_name, path))
		suffix = strstr(basename(path), ".so.");
	release = suffix ? grtrace_strtol(suffix + 4, NULL, 10) : 0;
	if (release <= 1 || release >= DRIVER_FOR_13)
		return 13;
	return release >= DRIVER_FOR_12 ? 12 : 11;
}

void *grtrace_cupti_find(char path[PATH_MAX])
{
	int newest = newest_major();
	const char *chosen = secure_getenv(GRTRACE_ENV_CUPTI);
	struct loaded loaded = { 0 };
	struct link_map *map;
	void *library;

	dl_iterate_phdr(note_object, &loaded);
	/* Two copies of CUPTI in one process would not know of each other's clients. */
	if (!chosen || !*chosen)
		chosen = loaded.cupti;
	library = *chosen ? dlopen(chosen, FLAGS) : search(&loaded, newest);
	if (library)
		snprintf(path, PATH_MAX, "%s",
			 dlinfo(library, RTLD_DI_LINKMAP, &map) ? "libcupti" : map->l_name);
	else if (*chosen)
		snprintf(path, PATH_MAX, "cannot load libcupti: %s", dlerror());
	else if (newest < OLDEST_MAJOR)
		snprintf(path, PATH_MAX,
			 "the NVIDIA driver is older than %d, the first for CUDA 12",
			 DRIVER_FOR_12);
	else
		snprintf(path, PATH_MAX, "libcupti.so.12 %s was not found",
			 newest == OLDEST_MAJOR ? "(the driver is too old for 13)" : "or .13");
	return library;
}
