/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_COMMON_INTERVAL_H
#define GRTRACE_COMMON_INTERVAL_H

#include <stdint.h>

struct grtrace_interval {
	int64_t from_ns;
	int64_t to_ns;
};

/* It is empty, with from_ns after to_ns, if they have nothing in common. */
static inline struct grtrace_interval grtrace_interval_common(struct grtrace_interval a,
							      struct grtrace_interval b)
{
	return (struct grtrace_interval){ a.from_ns > b.from_ns ? a.from_ns : b.from_ns,
					  a.to_ns < b.to_ns ? a.to_ns : b.to_ns };
}

#endif
