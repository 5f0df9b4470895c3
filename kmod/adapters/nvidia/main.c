// SPDX-License-Identifier: GPL-2.0
/* TSGs and Xid errors of NVIDIA's driver, open or closed. */
#include <linux/module.h>

#include "nvidia.h"

DEFINE_RAW_SPINLOCK(nv_lock);

static struct grtrace_adapter adapter;

void nv_overflow(void)
{
	const struct grtrace_job_id none = {};

	grtrace_error(&adapter, &none, GRTRACE_ERROR_TSG_OVERFLOW, -ENOSPC);
}

/* The core calls these two in turn, and keeps @driver in place from the one to the other. */
static int attach(const struct module *driver, const char **missing)
{
	int err = nv_xid_attach(driver, &adapter);

	if (err)
		*missing = "nvidia_dev_xid";
	nv_ioctl_init(driver);
	return nv_probes_attach(missing) ?: err;
}

static void detach(void)
{
	nv_probes_detach();
	nv_xid_detach();
	/* What happens to them from now on is not seen. */
	raw_spin_lock(&nv_lock);
	nv_objects_clear();
	raw_spin_unlock(&nv_lock);
}

static struct grtrace_adapter adapter = {
	.name = "nvidia",
	.driver = "nvidia",
	.attach = attach,
	.detach = detach,
};

static int __init nvidia_adapter_init(void)
{
	int err = nv_objects_init();

	if (!err)
		grtrace_adapter_register(&adapter);
	return err;
}

static void __exit nvidia_adapter_exit(void)
{
	grtrace_adapter_unregister(&adapter);
	nv_objects_exit();
}

module_init(nvidia_adapter_init);
module_exit(nvidia_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for NVIDIA's driver");
MODULE_LICENSE("GPL");
