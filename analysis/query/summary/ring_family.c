// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/ring_family.h"

#include <errno.h>
#include <string.h>

#include "common/hash.h"

struct grtrace_family_node {
	/* Stands for the family. Its name is the shell pattern that selects the members. */
	struct grtrace_ring ring;
	size_t nr_members;
	UT_hash_handle hh;
};

#define KEY_SIZE offsetof(struct grtrace_ring, engine)

/* A name with dots, such as amdgpu's comp_1.0.1, names hardware and has no family. */
static bool name_family(const struct grtrace_ring *ring, struct grtrace_ring *family)
{
	size_t stem = ring ? strcspn(ring->name, "0123456789") : 0;

	if (!stem || !ring->name[stem] ||
	    ring->name[stem + strspn(ring->name + stem, "0123456789")])
		return false;
	*family = *ring;
	memset(family->name + stem, 0, sizeof(family->name) - stem);
	family->name[stem] = '*';
	return true;
}

int grtrace_families_add(struct grtrace_ring_families *families, const struct grtrace_ring *ring)
{
	struct grtrace_family_node *node;
	struct grtrace_ring family;

	if (!name_family(ring, &family))
		return 0;
	node = grtrace_hash_get(families->nodes, ring, &family, KEY_SIZE);
	if (!node)
		return -ENOMEM;
	node->ring = family;
	if (node->nr_members == GRTRACE_FAMILY_MOST_APART)
		families->nr_folded += node->nr_members;
	families->nr_folded += ++node->nr_members > GRTRACE_FAMILY_MOST_APART;
	return 0;
}

const struct grtrace_ring *grtrace_families_fold(const struct grtrace_ring_families *families,
						 const struct grtrace_ring *ring)
{
	struct grtrace_ring family;
	const struct grtrace_family_node *node =
		name_family(ring, &family) ? grtrace_hash_find(families->nodes, &family, KEY_SIZE) :
					     NULL;

	return node && node->nr_members > GRTRACE_FAMILY_MOST_APART ? &node->ring : ring;
}

void grtrace_families_free(struct grtrace_ring_families *families)
{
	GRTRACE_HASH_FREE(families->nodes);
	families->nr_folded = 0;
}
