/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What build.sh builds in place of an adapter that does not build for this kernel. DKMS needs a
 * file for every module. This one only carries REASON, for modinfo and grtrace to show.
 */
#include <linux/module.h>

static int __init left_out_init(void)
{
	pr_info(KBUILD_MODNAME ": left out of this kernel's build: %s\n", REASON);
	return -EOPNOTSUPP;
}
module_init(left_out_init);

MODULE_INFO(left_out, REASON);
MODULE_DESCRIPTION("Placeholder for a grtrace adapter that does not build for this kernel");
MODULE_LICENSE("GPL");
