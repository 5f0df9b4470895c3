/* SPDX-License-Identifier: GPL-2.0 */
/* diff's --limit FIGURE=[+|-]AMOUNT[,AMOUNT]. Of two amounts, one is a percentage. */
#ifndef GRTRACE_CLI_OPTIONS_LIMIT_H
#define GRTRACE_CLI_OPTIONS_LIMIT_H

#include "analysis/query/summary/comparison.h"

/* @limit then points into @text. Exits if the value is bad. */
void grtrace_limit_parse(struct grtrace_limit *limit, const char *text);

#endif
