/* SPDX-License-Identifier: GPL-2.0 */
/* The texts that the page shows for one slice. */
#ifndef GRTRACE_OUTPUT_HTML_DETAILS_H
#define GRTRACE_OUTPUT_HTML_DETAILS_H

#include "analysis/model/tracks.h"

/* Each is a list of cleaned texts with tabs between them. */
struct grtrace_page_details {
	/* The name for the slice's box, and then the full name if that is longer. */
	char name[1024];
	/* With no keys, the values are the phrases of a caption. */
	char keys[512];
	char values[1024];
};

void grtrace_page_details_make(struct grtrace_page_details *details,
			       const struct grtrace_slice *slice);

#endif
