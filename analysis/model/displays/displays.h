/* SPDX-License-Identifier: GPL-2.0 */
/* The vblanks and the page flips of each display. */
#ifndef GRTRACE_MODEL_DISPLAYS_DISPLAYS_H
#define GRTRACE_MODEL_DISPLAYS_DISPLAYS_H

#include "analysis/model/stamped.h"

/* All zeros is a valid start. */
struct grtrace_displays {
	int64_t nr_vblanks;
	int64_t nr_flips;
	struct grtrace_stamped records;
};

/* Takes the events after the stock stage. */
int grtrace_displays_add(struct grtrace_displays *displays, const struct grtrace_event *event);
void grtrace_displays_free(struct grtrace_displays *displays);

#endif
