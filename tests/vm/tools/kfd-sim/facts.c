// SPDX-License-Identifier: GPL-2.0
/* Turns amdgpu's BTF into the table of members and enumerators that the module works from. */
#include <bpf/btf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../../kmod/blank_lock.h"
#include "tool.h"

#define MAX_FACTS 100000

static struct btf *btf;
static struct kfd_sim_fact *facts;
static uint32_t fact_count;
static bool *listed;

static struct kfd_sim_fact *add(uint32_t owner, uint32_t name_offset, uint32_t value)
{
	struct kfd_sim_fact *fact;

	if (fact_count == MAX_FACTS)
		errx(1, "amdgpu's types have over %d members", MAX_FACTS);
	fact = &facts[fact_count++];
	fact->owner = owner;
	fact->value = value;
	strncpy(fact->name, btf__name_by_offset(btf, name_offset), sizeof(fact->name) - 1);
	return fact;
}

static uint32_t unqualified(uint32_t id)
{
	while (btf_is_mod(btf__type_by_id(btf, id)) || btf_is_typedef(btf__type_by_id(btf, id)))
		id = btf__type_by_id(btf, id)->type;
	return id;
}

static uint32_t lock_kind(uint32_t id)
{
	static const char *const locks[] = { BLANK_LOCK_TYPES };
	const char *name = btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);

	for (uint32_t i = 0; i < ARRAY_SIZE(locks); i++) {
		if (!strcmp(name, locks[i]))
			return i + 1;
	}
	return 0;
}

static void add_members(uint32_t owner, uint32_t id, uint32_t offset);

static void set_type(struct kfd_sim_fact *fact, uint32_t id)
{
	fact->size = btf__resolve_size(btf, id);
	id = unqualified(id);
	while (btf_is_array(btf__type_by_id(btf, id)))
		id = unqualified(btf_array(btf__type_by_id(btf, id))->type);
	fact->stride = btf__resolve_size(btf, id);
	fact->type = id;
	fact->lock = lock_kind(id);
	if (listed[id])
		return;
	listed[id] = true;
	add_members(id, id, 0);
}

/* The members of a nameless struct or union count as those of the type around it. */
static void add_members(uint32_t owner, uint32_t id, uint32_t offset)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		uint32_t at = offset + btf_member_bit_offset(type, i);
		struct kfd_sim_fact *fact;

		if (!member->name_off) {
			add_members(owner, unqualified(member->type), at);
			continue;
		}
		fact = add(owner, member->name_off, at);
		fact->bits = btf_member_bitfield_size(type, i);
		set_type(fact, member->type);
	}
}

static void add_root(uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (btf_is_composite(type))
		set_type(add(0, type->name_off, 0), id);
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
		add(0, btf_enum(type)[i].name_off, btf_enum(type)[i].val);
}

/* MES packets have the same names on gfx11, where they are packed to 4 bytes, and on gfx12. */
static bool is_packed_packet(uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!btf_is_union(type))
		return false;
	type = btf__type_by_id(btf, btf_members(type)->type);
	for (int i = 0; btf_is_struct(type) && i < btf_vlen(type); i++) {
		if (btf__resolve_size(btf, btf_members(type)[i].type) == sizeof(uint64_t) &&
		    btf_member_bit_offset(type, i) % 64)
			return true;
	}
	return false;
}

struct kfd_sim_fact *facts_read(const char *btf_path, bool split, bool packed_mes, uint32_t *count)
{
	static const char *const wanted[] = { KFD_SIM_TYPES };
	uint32_t ids[ARRAY_SIZE(wanted)] = { 0 };
	struct btf *base = NULL;

	/* The kernel's BTF of a module is split from its own. */
	if (split) {
		base = btf__parse_raw("/sys/kernel/btf/vmlinux");
		if (!base)
			err(1, "cannot read the kernel's BTF");
	}
	btf = btf__parse_raw_split(btf_path, base);
	if (!btf)
		err(1, "cannot read %s (for an amdgpu without BTF, give --btf)", btf_path);
	facts = calloc(MAX_FACTS, sizeof(*facts));
	listed = calloc(btf__type_cnt(btf), sizeof(*listed));
	if (!facts || !listed)
		err(1, "cannot list amdgpu's types");
	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name;

		if (!btf_is_composite(type) && !btf_is_enum(type))
			continue;
		name = btf__name_by_offset(btf, type->name_off);
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
			if (*name == *wanted[i] && !strcmp(name, wanted[i]) &&
			    (!ids[i] || is_packed_packet(id) == packed_mes))
				ids[i] = id;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		add_root(ids[i]);
	free(listed);
	btf__free(btf);
	btf__free(base);
	*count = fact_count;
	return facts;
}
