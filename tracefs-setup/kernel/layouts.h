/* SPDX-License-Identifier: GPL-2.0 */
/* Finds in BTF what the adapters ask of their drivers' structures; see grtrace_layout.h. */
#ifndef GRTRACE_SETUP_KERNEL_LAYOUTS_H
#define GRTRACE_SETUP_KERNEL_LAYOUTS_H

#include <stdbool.h>

/* For each driver whose BTF can be had, and whose adapter still waits for offsets. */
int grtrace_layouts_supply(void);
/* For one driver, from a file of the user's. */
int grtrace_layout_supply_from(const char *driver, const char *btf);
/* Whether an adapter of @driver is loaded, and lacks its offsets. */
bool grtrace_layout_lacking(const char *driver);

#endif
