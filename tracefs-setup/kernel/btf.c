// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* Of anonymous members in one another. Only damaged BTF has more. */
#define MAX_DEPTH 16
/* No structure is this large, and sums of such offsets cannot overflow. */
#define MAX_OFFSET (1 << 24)
/* For a member of which only the place matters. A size of 0 asks for an array. */
#define ANY_SIZE (-1)

#define AS_INFO(name, path, size) { #name, path, size },

const struct grtrace_member_info grtrace_members[] = { GRTRACE_KFD_OFFSETS(AS_INFO) };

/* Without typedefs and qualifiers; NULL for a bad id. */
static const struct btf_type *plain_type(const struct btf *btf, unsigned int id)
{
	int plain = btf__resolve_type(btf, id);

	return plain > 0 ? btf__type_by_id(btf, plain) : NULL;
}

static bool is_named(const struct btf *btf, unsigned int name_offset, const char *name, size_t len)
{
	const char *own = btf__name_by_offset(btf, name_offset);

	return own && !strncmp(own, name, len) && !own[len];
}

/* Returns the member's offset, and gives its type. Bit fields are not found. */
static int find_member(const struct btf *btf, const struct btf_type *type, const char *name,
		       size_t len, unsigned int *id, int depth)
{
	if (!type || !btf_is_composite(type) || depth > MAX_DEPTH)
		return -1;
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		int offset = (int)(btf_member_bit_offset(type, i) / 8), inner;

		if (btf_member_bitfield_size(type, i) || offset > MAX_OFFSET)
			continue;
		if (is_named(btf, member->name_off, name, len)) {
			*id = member->type;
			return offset;
		}
		if (member->name_off)
			continue;
		inner = find_member(btf, plain_type(btf, member->type), name, len, id, depth + 1);
		if (inner >= 0)
			return offset + inner;
	}
	return -1;
}

static int find_path(const struct btf *btf, unsigned int first_id, const char *path, int size);

/* The pointer may lead to a mere declaration, so this goes on by the name of its type. */
static int find_behind_pointer(const struct btf *btf, unsigned int first_id, unsigned int id,
			       const char *rest, int size)
{
	const struct btf_type *type = plain_type(btf, id);
	const char *name;
	char path[256];

	type = type && btf_is_ptr(type) ? btf__type_by_id(btf, type->type) : NULL;
	name = type ? btf__name_by_offset(btf, type->name_off) : NULL;
	if (!name || !*name)
		return -1;
	snprintf(path, sizeof(path), "%s.%s", name, rest);
	return strstr(path, "->") ? -1 : find_path(btf, first_id, path, size);
}

/* @path is ".MEMBER", any number of times, and then perhaps "->MEMBER". */
static int walk(const struct btf *btf, unsigned int first_id, unsigned int id, const char *path,
		int size)
{
	const struct btf_type *type;
	int offset = 0;

	while (*path == '.') {
		size_t len = strcspn(++path, ".-");
		int step = find_member(btf, plain_type(btf, id), path, len, &id, 0);

		if (step < 0)
			return -1;
		offset += step;
		path += len;
	}
	if (*path)
		return find_behind_pointer(btf, first_id, id, path + strlen("->"), size);
	if (size == ANY_SIZE)
		return offset;
	type = plain_type(btf, id);
	return (size ? btf__resolve_size(btf, id) == size : type && btf_is_array(type)) ? offset :
											  -1;
}

/* A structure may be there several times. All that have the member must agree. */
static int find_path(const struct btf *btf, unsigned int first_id, const char *path, int size)
{
	size_t len = strcspn(path, ".");
	int found = -1;

	for (unsigned int id = first_id; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		int offset;

		if (!btf_is_struct(type) || !is_named(btf, type->name_off, path, len))
			continue;
		offset = walk(btf, first_id, id, path + len, size);
		if (offset >= 0 && found >= 0 && offset != found)
			return -1;
		if (offset >= 0)
			found = offset;
	}
	return found;
}

/* Takes @btf, which may be NULL. Returns whether it describes KFD. */
static bool resolve(struct grtrace_offsets *offsets, struct btf *btf, const struct btf *base)
{
	unsigned int first_id = base ? btf__type_cnt(base) : 1;
	const struct btf *kernel = base ? base : btf;

	if (!btf)
		return false;
	for (int i = 0; i < GRTRACE_NR_MEMBERS; i++)
		offsets->of[i] =
			find_path(btf, first_id, grtrace_members[i].path, grtrace_members[i].size);
	offsets->task_tgid = find_path(kernel, 1, "task_struct.tgid", sizeof(pid_t));
	btf__free(btf);
	return offsets->of[GRTRACE_MEMBER_queue_mqd] >= 0 &&
	       offsets->of[GRTRACE_MEMBER_process_thread] >= 0;
}

int grtrace_btf_resolve(struct grtrace_offsets *offsets, const char *path)
{
	struct btf *base, *btf;
	bool readable, found;

	if (access(path, R_OK))
		return grtrace_fail(errno, "cannot read %s: %s", path, strerror(errno));
	libbpf_set_print(NULL);
	btf = btf__parse(path, NULL);
	readable = btf;
	if (resolve(offsets, btf, NULL))
		return 0;
	base = btf__parse_raw(KERNEL_BTF);
	btf = base ? btf__parse_split(path, base) : NULL;
	readable |= !!btf;
	found = resolve(offsets, btf, base);
	btf__free(base);
	if (found)
		return 0;
	if (readable)
		return grtrace_fail(
			EINVAL,
			"the BTF in %s does not describe KFD on this kernel; give that of the amdgpu module which is loaded (see grtrace-offsets(1))",
			path);
	return grtrace_fail(
		EINVAL,
		"%s has no BTF that libbpf can read on this kernel; give an uncompressed amdgpu.ko with a .BTF section, or the output of 'pahole --btf_encode_detached' (see grtrace-offsets(1))",
		path);
}

/* @path is "FUNCTION(PARAMETER)". */
static int find_parameter(const struct btf *btf, const char *path)
{
	size_t len = strcspn(path, "(");
	const char *parameter = path + len + 1;
	const struct btf_type *type;
	char function[128];
	int id;

	snprintf(function, sizeof(function), "%.*s", (int)len, path);
	id = btf__find_by_name_kind(btf, function, BTF_KIND_FUNC);
	type = id > 0 ? btf__type_by_id(btf, btf__type_by_id(btf, id)->type) : NULL;
	for (int i = 0; type && btf_is_func_proto(type) && i < btf_vlen(type); i++) {
		if (is_named(btf, btf_params(type)[i].name_off, parameter, strcspn(parameter, ")")))
			return i;
	}
	return -1;
}

static bool has_structure(const struct btf *btf, unsigned int first_id, const char *path)
{
	for (unsigned int id = first_id; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type) && is_named(btf, type->name_off, path, strcspn(path, ".")))
			return true;
	}
	return false;
}

/* A module's own structure hides one of the kernel's that has its name, and other members. */
static int answer(const struct btf *btf, const struct btf *base,
		  const struct grtrace_btf_query *query)
{
	unsigned int first_id = base ? btf__type_cnt(base) : 1;

	if (strchr(query->path, '('))
		return find_parameter(btf, query->path);
	return find_path(btf, has_structure(btf, first_id, query->path) ? first_id : 1, query->path,
			 query->size ? query->size : ANY_SIZE);
}

/* Takes @btf, which may be NULL. Returns whether it had any of them. */
static bool answer_all(struct btf *btf, const struct btf *base, struct grtrace_btf_query *queries,
		       size_t count)
{
	bool any = false;

	for (size_t i = 0; btf && i < count; i++) {
		queries[i].found = answer(btf, base, &queries[i]);
		any |= queries[i].found >= 0;
	}
	btf__free(btf);
	return any;
}

int grtrace_btf_find(const char *path, struct grtrace_btf_query *queries, size_t count)
{
	struct btf *base, *btf;
	bool readable;

	libbpf_set_print(NULL);
	btf = btf__parse(path, NULL);
	readable = btf;
	if (answer_all(btf, NULL, queries, count))
		return 0;
	base = btf__parse_raw(KERNEL_BTF);
	btf = base ? btf__parse_split(path, base) : NULL;
	readable |= !!btf;
	answer_all(btf, base, queries, count);
	btf__free(base);
	if (readable)
		return 0;
	return grtrace_fail(EINVAL, "%s has no BTF that libbpf can read on this kernel", path);
}
