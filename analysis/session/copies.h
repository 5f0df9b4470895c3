/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the logs and lists of ioctls that repeat an earlier input, as a copy or a tee does. */
#ifndef GRTRACE_SESSION_COPIES_H
#define GRTRACE_SESSION_COPIES_H

#include "analysis/read/file.h"

struct grtrace_input;

/* All zeros is a valid start. */
struct grtrace_copies {
	struct grtrace_opening *openings;
};

/*
 * Compares the first records of @file with those of the files before it. Sets *@earlier to the
 * @input of the latest file that begins alike, or to NULL. It reads nothing from a pipe.
 */
int grtrace_copies_add(struct grtrace_copies *copies, struct grtrace_file *file,
		       const struct grtrace_input *input, const struct grtrace_input **earlier);
void grtrace_copies_free(struct grtrace_copies *copies);

#endif
