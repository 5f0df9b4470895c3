// SPDX-License-Identifier: GPL-2.0
/* The module itself, and its level. */
#define pr_fmt(fmt) "grtrace: " fmt

#include <generated/utsrelease.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/sysfs.h>
#include <linux/timekeeping.h>
#include <linux/utsname.h>

#include "core.h"

unsigned int grtrace_level __read_mostly = GRTRACE_LEVEL_NORMAL;

static const char *const level_names[] = { GRTRACE_LEVELS(GRTRACE_AS_NAME) };

static int level_set(const char *text, const struct kernel_param *kp)
{
	int level = sysfs_match_string(level_names, text);

	if (level < 0 && kstrtoint(text, 10, &level))
		return -EINVAL;
	if (level < GRTRACE_LEVEL_OFF || level > GRTRACE_LEVEL_VERBOSE)
		return -EINVAL;
	WRITE_ONCE(grtrace_level, level);
	return 0;
}

static int level_get(char *buf, const struct kernel_param *kp)
{
	return scnprintf(buf, PAGE_SIZE, "%s\n", level_names[READ_ONCE(grtrace_level)]);
}

static const struct kernel_param_ops level_ops = { .set = level_set, .get = level_get };
module_param_cb(level, &level_ops, NULL, 0644);
MODULE_PARM_DESC(level, "off, summary, normal (the default) or verbose; or 0 to 3");

/* The module loader calls set() without looking at a parameter's mode. */
int grtrace_param_read_only(const char *text, const struct kernel_param *kp)
{
	return -EPERM;
}

bool grtrace_level_reaches(enum grtrace_level level)
{
	return READ_ONCE(grtrace_level) >= level;
}
EXPORT_SYMBOL_GPL(grtrace_level_reaches);

u64 grtrace_now_ns(void)
{
	/* The source of ftrace's mono clock. */
	return ktime_get_mono_fast_ns();
}
EXPORT_SYMBOL_GPL(grtrace_now_ns);

static int __init grtrace_init(void)
{
	int err;

	/* No checksum covers the drivers' structures, as adapters do not link to them. */
	if (strcmp(init_utsname()->release, UTS_RELEASE)) {
		pr_err("built for kernel " UTS_RELEASE "; build it again for this one\n");
		return -ENOEXEC;
	}
	grtrace_rings_init();
	grtrace_waits_init();
	err = grtrace_table_init();
	if (err)
		return err;
	err = grtrace_adapters_init();
	if (err)
		grtrace_table_exit();
	return err;
}

static void __exit grtrace_exit(void)
{
	grtrace_adapters_exit();
	grtrace_table_exit();
}

module_init(grtrace_init);
module_exit(grtrace_exit);

MODULE_SOFTDEP("post: grtrace_drm_bridge grtrace_virtio_gpu grtrace_kfd grtrace_nvidia");
MODULE_DESCRIPTION("Trace events for the life of GPU jobs");
MODULE_LICENSE("GPL");
