/* SPDX-License-Identifier: GPL-2.0 */
/* The result of 'grtrace doctor --self-test'. It is for pasting, so it tells of no process. */
#ifndef GRTRACE_OUTPUT_AGREEMENT_H
#define GRTRACE_OUTPUT_AGREEMENT_H

#include <stdio.h>

#include "analysis/model/stock/agreement.h"

void grtrace_agreement_put_text(FILE *out, const struct grtrace_agreement *agreement);

#endif
