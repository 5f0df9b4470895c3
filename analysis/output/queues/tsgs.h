/* SPDX-License-Identifier: GPL-2.0 */
/* NVIDIA's part of 'grtrace queues'. */
#ifndef GRTRACE_OUTPUT_QUEUES_TSGS_H
#define GRTRACE_OUTPUT_QUEUES_TSGS_H

#include "analysis/model/queues/tsgs.h"
#include "analysis/output/table.h"

void grtrace_tsgs_put_text(FILE *out, const struct grtrace_tsgs *tsgs);

#endif
