/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's kernels and copies, as 'grtrace queues' sums them up. */
#ifndef GRTRACE_OUTPUT_QUEUES_KERNELS_H
#define GRTRACE_OUTPUT_QUEUES_KERNELS_H

#include "analysis/model/profile/kernels.h"
#include "analysis/output/table.h"

void grtrace_kernels_put_text(FILE *out, const struct grtrace_kernels *kernels);

#endif
