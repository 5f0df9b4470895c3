/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_OUTPUT_REPORT_DIFF_H
#define GRTRACE_OUTPUT_REPORT_DIFF_H

#include "analysis/query/summary/comparison.h"
#include "analysis/output/table.h"

/* Text ends with the warnings and the verdict. For the others they go to standard error. */
void grtrace_diff_put(FILE *out, enum grtrace_format format,
		      const struct grtrace_comparison *comparison,
		      const char *const paths[GRTRACE_NR_SIDES]);

#endif
