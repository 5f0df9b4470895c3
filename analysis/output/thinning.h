/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's thinning in a report. */
#ifndef GRTRACE_OUTPUT_THINNING_H
#define GRTRACE_OUTPUT_THINNING_H

#include <stdio.h>

#include "analysis/model/source.h"
#include "common/json.h"

/* A line to go under a title, if jobs are missing. */
void grtrace_thinning_put_heading(FILE *out, const struct grtrace_thinning *thinning);
/* The member "thinning" of the open object. */
void grtrace_thinning_put_json(struct grtrace_json *json, const struct grtrace_thinning *thinning);

#endif
