/* SPDX-License-Identifier: GPL-2.0 */
/* The result of 'grtrace doctor --self-test'. It is for pasting, so it tells of no process. */
#ifndef GRTRACE_OUTPUT_CROSS_CHECK_H
#define GRTRACE_OUTPUT_CROSS_CHECK_H

#include <stdio.h>

#include "analysis/query/cross_check.h"

void grtrace_cross_check_put_text(FILE *out, const struct grtrace_cross_check *check);

#endif
