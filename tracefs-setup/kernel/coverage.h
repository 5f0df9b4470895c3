/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_SETUP_KERNEL_COVERAGE_H
#define GRTRACE_SETUP_KERNEL_COVERAGE_H

#include "analysis/model/live/coverage.h"

/* Replaces @coverage, which is zeroed or was found before. */
int grtrace_coverage_find(struct grtrace_coverage *coverage);
void grtrace_coverage_free(struct grtrace_coverage *coverage);
/* If tracefs cannot be used, it says so and leaves them unknown. The caller frees the items. */
void grtrace_listeners_find(struct grtrace_listeners *listeners);

#endif
