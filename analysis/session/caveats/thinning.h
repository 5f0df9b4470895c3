/* SPDX-License-Identifier: GPL-2.0 */
/* How a recording was thinned, and what that does to the figures. */
#ifndef GRTRACE_SESSION_CAVEATS_THINNING_H
#define GRTRACE_SESSION_CAVEATS_THINNING_H

#include "analysis/model/source.h"

#define GRTRACE_THINNING_WORDS_MAX 512

/* The words that follow "thinned". Returns @buf. */
char *grtrace_thinning_describe(const struct grtrace_thinning *thinning,
				char buf[GRTRACE_THINNING_WORDS_MAX]);
void grtrace_thinning_caveats(const struct grtrace_quality *quality,
			      void (*fn)(void *data, const char *sentence), void *data);

#endif
