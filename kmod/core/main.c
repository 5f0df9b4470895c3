// SPDX-License-Identifier: GPL-2.0
/* The module itself. */
#include <linux/module.h>
#include <linux/timekeeping.h>

#include "grtrace_release.h"
#include "settings.h"
#include "table.h"

/* The module loader calls set() without looking at a parameter's mode. */
int grtrace_param_read_only(const char *text, const struct kernel_param *kp)
{
	return -EPERM;
}

u64 grtrace_now_ns(void)
{
	/* The source of ftrace's mono clock. */
	return ktime_get_mono_fast_ns();
}
EXPORT_SYMBOL_GPL(grtrace_now_ns);

static int __init grtrace_init(void)
{
	int err = grtrace_release_check();

	if (err)
		return err;
	grtrace_rings_init();
	grtrace_sharing_init();
	grtrace_processes_init();
	grtrace_waits_init();
	err = grtrace_table_init();
	if (err)
		return err;
	err = grtrace_layouts_init();
	if (!err) {
		err = grtrace_adapters_init();
		if (err)
			grtrace_layouts_exit();
	}
	if (err) {
		grtrace_table_exit();
		return err;
	}
	grtrace_settings_init();
	grtrace_files_init();
	return 0;
}

static void __exit grtrace_exit(void)
{
	grtrace_files_exit();
	grtrace_marker_settle();
	grtrace_settings_exit();
	grtrace_layouts_exit();
	grtrace_adapters_exit();
	grtrace_aggregator_exit();
	grtrace_thinning_exit();
	grtrace_table_exit();
}

module_init(grtrace_init);
module_exit(grtrace_exit);

MODULE_SOFTDEP("post: grtrace_drm_bridge grtrace_virtio_gpu grtrace_kfd grtrace_nvidia "
	       "grtrace_amdgpu grtrace_i915 grtrace_nouveau");
MODULE_DESCRIPTION("Trace events for the life of GPU jobs");
MODULE_VERSION(GRTRACE_RELEASE);
MODULE_LICENSE("GPL");
