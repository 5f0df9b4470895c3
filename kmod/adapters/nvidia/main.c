// SPDX-License-Identifier: GPL-2.0
/* TSGs and Xid errors of NVIDIA's driver, open or closed. */
#include <linux/module.h>

#include "nvidia.h"

DEFINE_RAW_SPINLOCK(nv_lock);

void nv_overflow(void)
{
	const struct grtrace_job_id none = {};

	grtrace_error(&nv_adapter, &none, GRTRACE_ERROR_TSG_OVERFLOW, -ENOSPC);
}

/* The core calls these two in turn, and keeps @driver in place from the one to the other. */
static int attach(const struct module *driver, const char **missing)
{
	nv_ioctl_init(driver);
	return nv_probes_attach(missing);
}

static void detach(void)
{
	nv_probes_detach();
	/* What happens to them from now on is not seen. */
	raw_spin_lock(&nv_lock);
	nv_objects_clear();
	raw_spin_unlock(&nv_lock);
}

struct grtrace_adapter nv_adapter = {
	.name = "nvidia",
	.driver = "nvidia",
	.hooks = &nv_xid_hook,
	.nr_hooks = 1,
	.attach = attach,
	.detach = detach,
};

static int __init nvidia_adapter_init(void)
{
	int err = nv_objects_init();

	if (!err)
		grtrace_adapter_register(&nv_adapter);
	return err;
}

static void __exit nvidia_adapter_exit(void)
{
	grtrace_adapter_unregister(&nv_adapter);
	nv_objects_exit();
}

module_init(nvidia_adapter_init);
module_exit(nvidia_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for NVIDIA's driver");
MODULE_LICENSE("GPL");
