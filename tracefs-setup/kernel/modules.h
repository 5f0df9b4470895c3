/* SPDX-License-Identifier: GPL-2.0 */
/* Our kernel modules: loading them, and their parameters. */
#ifndef GRTRACE_SETUP_KERNEL_MODULES_H
#define GRTRACE_SETUP_KERNEL_MODULES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define GRTRACE_MAX_ADAPTERS 32

/* The core first; ended by NULL. */
extern const char *const grtrace_module_names[];

struct grtrace_module_file {
	char path[PATH_MAX];
	bool installed;
	bool is_signed;
	/* Empty, or why the file is only a placeholder: the first error of the adapter's build. */
	char left_out[256];
};

struct grtrace_adapter_state {
	char name[32];
	char driver[64];
	/* absent, ready, attached, degraded, declined or failed */
	char state[16];
	char reason[200];
};

bool grtrace_module_loaded(const char *name);
/* Finds it for the running kernel: installed, or else built beside this program. */
bool grtrace_module_locate(const char *name, struct grtrace_module_file *file);
/* True if the kernel refuses unsigned modules, as it does under Secure Boot. */
bool grtrace_module_signature_needed(void);
/* Loads those that are missing. Any failure is a warning, and only the core's is returned. */
int grtrace_modules_load(void);

/* Returns how many there are. */
size_t grtrace_adapters_read(struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS]);
/* Its driver is present, and its jobs are not seen. */
bool grtrace_adapter_blind(const struct grtrace_adapter_state *state);

/* Returns the level, or a negative errno. Neither says anything. */
int grtrace_level_get(void);
int grtrace_level_set(int level);

#define GRTRACE_REMEDY_BUILD \
	"run 'make kmod' in grtrace's source folder, then 'sudo make modules_install'"
#define GRTRACE_LEFT_OUT \
	"the module %s was left out, because it does not build for this kernel (%s)"
#define GRTRACE_REMEDY_LEFT_OUT \
	"the other modules work without it; try a newer grtrace, or report that error with 'uname -r'"
#define GRTRACE_REMEDY_SIGN \
	"sign the modules with a key enrolled by 'mokutil --import' (see docs/install.md), or turn Secure Boot off"

#endif
