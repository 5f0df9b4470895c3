// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/names.h"
#include "tracefs-setup/kernel/layouts.h"

#define PARAMETERS "/sys/module/grtrace/parameters/"

const char *const grtrace_module_names[] = {
	"grtrace",	"grtrace_drm_bridge", "grtrace_virtio_gpu",
	"grtrace_kfd",	"grtrace_nvidia",     "grtrace_amdgpu",
	"grtrace_i915", "grtrace_nouveau",    NULL
};

bool grtrace_module_loaded(const char *name)
{
	return grtrace_file_exists("/sys/module/%s/initstate", name);
}

static struct kmod_module *find_installed(struct kmod_ctx *ctx, const char *name)
{
	struct kmod_module *module;
	const char *path;

	if (kmod_module_new_from_name(ctx, name, &module))
		return NULL;
	path = kmod_module_get_path(module);
	if (path && !access(path, F_OK))
		return module;
	kmod_module_unref(module);
	return NULL;
}

static struct kmod_module *find_built(struct kmod_ctx *ctx, const char *name)
{
	char self[PATH_MAX], path[PATH_MAX];
	const char *dir = grtrace_own_dir(self);
	struct kmod_module *module;
	struct utsname kernel;

	if (!dir || uname(&kernel))
		return NULL;
	snprintf(path, sizeof(path), "%s/kmod/%s/%s.ko", dir, kernel.release, name);
	return kmod_module_new_from_path(ctx, path, &module) ? NULL : module;
}

static void read_info(const struct kmod_module *module, struct grtrace_module_file *file)
{
	struct kmod_list *list = NULL, *entry;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(entry, list) {
		const char *key = kmod_module_info_get_key(entry);

		file->is_signed |= !strcmp(key, "sig_id");
		if (!strcmp(key, "left_out"))
			snprintf(file->left_out, sizeof(file->left_out), "%s",
				 kmod_module_info_get_value(entry));
	}
	kmod_module_info_free_list(list);
}

/* Fills in @file and, with @load, loads it. Returns -ENODATA if there is no such file. */
static int use_module(const char *name, struct grtrace_module_file *file, bool load)
{
	struct kmod_ctx *ctx = kmod_new(NULL, NULL);
	struct kmod_module *module;
	int err = 0;

	*file = (struct grtrace_module_file){ 0 };
	if (!ctx)
		return -ENOMEM;
	kmod_set_log_priority(ctx, 0);
	module = find_installed(ctx, name);
	file->installed = module;
	if (!module)
		module = find_built(ctx, name);
	if (module) {
		snprintf(file->path, sizeof(file->path), "%s", kmod_module_get_path(module));
		read_info(module, file);
		if (load && !*file->left_out)
			err = kmod_module_insert_module(module, 0, kmod_module_get_options(module));
		kmod_module_unref(module);
	}
	kmod_unref(ctx);
	return module ? err : -ENODATA;
}

bool grtrace_module_locate(const char *name, struct grtrace_module_file *file)
{
	return !use_module(name, file, false);
}

bool grtrace_module_signature_needed(void)
{
	char text[128];

	grtrace_file_read(AT_FDCWD, "/sys/module/module/parameters/sig_enforce", text,
			  sizeof(text));
	if (text[0] == 'Y')
		return true;
	grtrace_file_read(AT_FDCWD, "/sys/kernel/security/lockdown", text, sizeof(text));
	return text[0] && !strstr(text, "[none]");
}

static const char *remedy(int err)
{
	if (err == -EKEYREJECTED || err == -ENOKEY ||
	    (err == -EPERM && grtrace_module_signature_needed()))
		return "this kernel takes only signed modules (Secure Boot or lockdown): " GRTRACE_REMEDY_SIGN;
	if (err == -EPERM)
		return "loading modules is not allowed here: check 'sysctl kernel.modules_disabled', or in a container load them on the host";
	return "dmesg has the kernel's reason; if it was built for another kernel, " GRTRACE_REMEDY_BUILD;
}

int grtrace_modules_load(void)
{
	for (const char *const *name = grtrace_module_names; *name; name++) {
		struct grtrace_module_file file;
		char why[PATH_MAX + 512];
		int err;

		if (grtrace_module_loaded(*name))
			continue;
		err = use_module(*name, &file, true);
		if (*file.left_out)
			grtrace_warn(GRTRACE_LEFT_OUT "; " GRTRACE_REMEDY_LEFT_OUT, *name,
				     file.left_out);
		if (!err && name == grtrace_module_names)
			grtrace_info("loaded %s; it stays loaded, and does nothing while idle",
				     file.path);
		if (!err || err == -EEXIST)
			continue;
		if (err == -ENODATA)
			snprintf(
				why, sizeof(why),
				"the module %s is not built for this kernel; " GRTRACE_REMEDY_BUILD,
				*name);
		else
			snprintf(why, sizeof(why), "cannot load %s: %s; %s", file.path,
				 strerror(-err), remedy(err));
		grtrace_warn("%s", why);
		if (name == grtrace_module_names)
			return err;
	}
	/* In case no modprobe rule has. An adapter that is left without says so itself. */
	grtrace_layouts_supply();
	return 0;
}

size_t grtrace_adapters_read(struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS])
{
	char text[4096], *rest = text, *line;
	size_t count = 0;

	grtrace_file_read(AT_FDCWD, PARAMETERS "adapters", text, sizeof(text));
	while (count < GRTRACE_MAX_ADAPTERS && (line = strsep(&rest, "\n"))) {
		struct grtrace_adapter_state *state = &states[count];

		state->reason[0] = '\0';
		if (sscanf(line, "%31s %63s %15s %199[^\n]", state->name, state->driver,
			   state->state, state->reason) >= 3)
			count++;
	}
	return count;
}

bool grtrace_adapter_blind(const struct grtrace_adapter_state *state)
{
	return !strcmp(state->state, "declined") || !strcmp(state->state, "failed");
}

int grtrace_level_get(void)
{
	char text[32];
	int err = grtrace_file_read(AT_FDCWD, PARAMETERS "level", text, sizeof(text));

	return err ? err : grtrace_value_of(grtrace_level_names, text);
}

int grtrace_level_set(int level)
{
	return grtrace_file_write(AT_FDCWD, PARAMETERS "level",
				  grtrace_name_of(grtrace_level_names, level));
}
