/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_STAND_IN_HIP_H
#define GRTRACE_STAND_IN_HIP_H

#include <stdint.h>

/* What the stand-in takes for a kernel, and for the source of a copy. Times are CLOCK_BOOTTIME. */
struct stand_in_work {
	uint64_t begin_ns, end_ns, queue;
	const char *name;
};

#endif
