// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/offsets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "common/names.h"
#include "tracefs-setup/kernel/driver_btf.h"
#include "tracefs-setup/kernel/layouts.h"
#include "tracefs-setup/kernel/modules.h"

#define PARAMETER "/sys/module/grtrace_kfd/parameters/offsets"
#define TEXT_MAX 4096

enum grtrace_offsets_state grtrace_offsets_state(const char **missing)
{
	static const char *const states[] = { "none", "set", "rejected", NULL };
	char text[TEXT_MAX], key[64], *rest = text;
	int state;

	grtrace_file_read(AT_FDCWD, PARAMETER, text, sizeof(text));
	state = grtrace_value_of(states, strsep(&rest, " "));
	if (state < 0 || !rest)
		return GRTRACE_OFFSETS_NO_ADAPTER;
	if (missing)
		*missing = NULL;
	for (int i = 0; missing && !*missing && i < GRTRACE_NR_MEMBERS; i++) {
		snprintf(key, sizeof(key), " %s=", grtrace_members[i].name);
		if (!strstr(rest, key))
			*missing = grtrace_members[i].path;
	}
	return state;
}

int grtrace_offsets_supply(const char *btf)
{
	struct grtrace_driver_btf own;
	struct grtrace_offsets offsets;
	char text[TEXT_MAX], *load;
	int err, used;

	/* Read first: if the driver is reloaded meanwhile, the module refuses what we found. */
	grtrace_file_read(AT_FDCWD, PARAMETER, text, sizeof(text));
	load = strstr(text, "load=");
	if (!load)
		return grtrace_fail(ENOENT,
				    "grtrace_kfd is not loaded; run 'sudo modprobe grtrace'");
	if (!btf && !grtrace_driver_btf_get("amdgpu", &own)) {
		if (*own.cause)
			return grtrace_fail(ENODATA, "amdgpu has no BTF, and %s; %s", own.cause,
					    own.remedy);
		return grtrace_fail(ENODATA,
				    "amdgpu is not loaded, or has no BTF; " GRTRACE_OFFSETS_REMEDY);
	}
	if (btf && !grtrace_module_loaded("amdgpu"))
		return grtrace_fail(
			ENOENT,
			"amdgpu is not loaded, and offsets hold for one load of it; run 'sudo modprobe amdgpu' first");
	err = grtrace_btf_resolve(&offsets, btf ? btf : own.path);
	if (err)
		return err;
	used = snprintf(text, sizeof(text), "load=%lu", strtoul(load + strlen("load="), NULL, 10));
	for (int i = 0; i < GRTRACE_NR_MEMBERS; i++) {
		if (offsets.of[i] >= 0)
			used += snprintf(text + used, sizeof(text) - used, " %s=%d",
					 grtrace_members[i].name, offsets.of[i]);
	}
	err = grtrace_file_write(AT_FDCWD, PARAMETER, text);
	if (err)
		return grtrace_fail(-err, "cannot give grtrace_kfd its offsets: %s; %s",
				    strerror(-err),
				    err == -ESTALE ? "amdgpu was reloaded, so try again" :
				    err == -ERANGE ? "the BTF is damaged, so make it again" :
						     "this needs root, and /sys writable");
	return btf ? grtrace_layout_supply_from("amdgpu", btf) : 0;
}

int grtrace_offsets_prepare(const char *btf, bool warn_of_none)
{
	enum grtrace_offsets_state state = grtrace_offsets_state(NULL);
	struct grtrace_driver_btf own;

	if (btf)
		return grtrace_offsets_supply(btf);
	if (state == GRTRACE_OFFSETS_NO_ADAPTER || state == GRTRACE_OFFSETS_SET ||
	    !grtrace_module_loaded("amdgpu"))
		return 0;
	if (grtrace_driver_btf_get("amdgpu", &own))
		grtrace_offsets_supply(NULL);
	else if (warn_of_none)
		grtrace_warn("amdgpu has no BTF, so " GRTRACE_OFFSETS_COST
			     "; " GRTRACE_OFFSETS_REMEDY);
	return 0;
}

void grtrace_offsets_warn_if_rejected(void)
{
	if (grtrace_offsets_state(NULL) == GRTRACE_OFFSETS_REJECTED)
		grtrace_warn(
			"the offsets into amdgpu's structures proved wrong and were dropped, so " GRTRACE_OFFSETS_COST
			"; --btf must describe the very build that is loaded");
}
