/* SPDX-License-Identifier: GPL-2.0 */
/* The words for how a recording was thinned. */
#ifndef GRTRACE_OUTPUT_THINNING_H
#define GRTRACE_OUTPUT_THINNING_H

#include <stdio.h>

#include "analysis/model/source.h"
#include "common/json.h"

/* A line to go under a title, if jobs are missing. */
void grtrace_thinning_put_heading(FILE *out, const struct grtrace_thinning *thinning);
/* The member "thinning" of the open object. */
void grtrace_thinning_put_json(struct grtrace_json *json, const struct grtrace_thinning *thinning);
/* The part of grtrace_report_caveats() that tells how, and what that does to the figures. */
void grtrace_thinning_caveats(const struct grtrace_quality *quality,
			      void (*fn)(void *data, const char *sentence), void *data);

#endif
