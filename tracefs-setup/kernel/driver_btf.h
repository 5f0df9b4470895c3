/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the BTF of a loaded driver. AMD's DKMS driver usually has none, so its BTF is made from its
 * installed source, and kept under the build id of the module that it describes.
 */
#ifndef GRTRACE_SETUP_KERNEL_DRIVER_BTF_H
#define GRTRACE_SETUP_KERNEL_DRIVER_BTF_H

#include <limits.h>
#include <stdbool.h>

struct grtrace_driver_btf {
	char path[PATH_MAX];
	bool from_source;
	/* Why it cannot be made from the source, and what to do. Empty for other drivers. */
	char cause[512];
	char remedy[512];
};

/* These return whether there is BTF, and report no failure. The first makes it if need be. */
bool grtrace_driver_btf_get(const char *module, struct grtrace_driver_btf *btf);
/* This one changes nothing: it is also true if no obstacle to making the BTF is known. */
bool grtrace_driver_btf_check(const char *module, struct grtrace_driver_btf *btf);

#endif
