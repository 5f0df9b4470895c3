/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_CLI_ANALYSE_DIFF_LIMIT_H
#define GRTRACE_CLI_ANALYSE_DIFF_LIMIT_H

#include "analysis/query/summary/comparison.h"

/* The value of --limit, which @limit points into. Exits if it is bad. */
void grtrace_limit_parse(struct grtrace_limit *limit, const char *text);

#endif
