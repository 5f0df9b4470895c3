/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Some drivers make a ring for each queue of each program, and number it: xe's rcs12, rcs13 and so
 * on. A family is the rings of a device whose names differ only in that number.
 */
#ifndef GRTRACE_QUERY_SUMMARY_RING_FAMILY_H
#define GRTRACE_QUERY_SUMMARY_RING_FAMILY_H

#include <stddef.h>

#include "analysis/model/jobs/job.h"

/* No GPU has more engines of one kind, except for JPEG engines. */
#define GRTRACE_FAMILY_MOST_APART 16

/* A zeroed one is empty. */
struct grtrace_ring_families {
	struct grtrace_family_node *nodes;
	/* The number of rings in families that are too large to show one by one. */
	size_t nr_folded;
};

/* Call it once for each ring. Returns 0 or -ENOMEM. */
int grtrace_families_add(struct grtrace_ring_families *families, const struct grtrace_ring *ring);
/* The ring that stands for @ring's family if that is too large, and otherwise @ring itself. */
const struct grtrace_ring *grtrace_families_fold(const struct grtrace_ring_families *families,
						 const struct grtrace_ring *ring);
void grtrace_families_free(struct grtrace_ring_families *families);

#endif
