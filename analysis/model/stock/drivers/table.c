// SPDX-License-Identifier: GPL-2.0
/* The drivers whose stock events we understand. Each has a file in this folder. */
#include "analysis/read/stock/stock.h"

/* clang-format off */
#define DRIVERS(X) \
	X(fence) \
	X(scheduler) \
	X(i915) \
	X(virtio) \
	X(msm) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct grtrace_stock_driver grtrace_stock_##name;
#define ADDRESS(name) &grtrace_stock_##name,

DRIVERS(DECLARE)

const struct grtrace_stock_driver *const grtrace_stock_drivers[] = { DRIVERS(ADDRESS) NULL };
