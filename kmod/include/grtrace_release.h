/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_RELEASE_H
#define GRTRACE_RELEASE_H

#include <generated/utsrelease.h>
#include <linux/printk.h>
#include <linux/string.h>
#include <linux/utsname.h>

/*
 * With symbol versions, a module loads into any kernel whose checksums match. None covers a
 * driver's structures, as adapters do not link to drivers.
 */
static inline int grtrace_release_check(void)
{
	if (!strcmp(init_utsname()->release, UTS_RELEASE))
		return 0;
	printk(KERN_ERR "%s: built for kernel %s; build it again for this one\n", KBUILD_MODNAME,
	       UTS_RELEASE);
	return -ENOEXEC;
}

#endif
