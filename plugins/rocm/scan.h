/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_ROCM_SCAN_H
#define GRTRACE_ROCM_SCAN_H

#include <link.h>

/* dl_iterate_phdr(), but not during another thread's fork(). */
void grtrace_scan_objects(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			  void *data);

#endif
