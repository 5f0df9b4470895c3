// SPDX-License-Identifier: GPL-2.0
/* Reaches into amdgpu by name: structs through facts from its BTF, code through its symbols. */
#include <linux/bsearch.h>
#include <linux/sort.h>
#include <linux/uaccess.h>

#include "blank_lock.h"
#include "kfd_sim.h"

#define MAX_FACTS 100000

static struct module *amdgpu;
static struct kfd_sim_fact *facts;
static unsigned int fact_count;
static bool incomplete;
/* Where a missing member is taken to be. */
static u64 nowhere[64];

static int compare_facts(const void *left, const void *right)
{
	const struct kfd_sim_fact *a = left, *b = right;

	if (a->owner != b->owner)
		return a->owner < b->owner ? -1 : 1;
	return strncmp(a->name, b->name, sizeof(a->name));
}

/* find_module() is not exported. The list's head is the one entry outside the modules' area. */
static struct module *get_amdgpu(void)
{
	struct module *module, *found = NULL;

	rcu_read_lock();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list) {
		if ((unsigned long)module >= MODULES_VADDR && !strcmp(module->name, "amdgpu") &&
		    module->state == MODULE_STATE_LIVE && try_module_get(module))
			found = module;
	}
	rcu_read_unlock();
	return found;
}

int kfd_sim_driver_get(const struct kfd_sim_setup *setup)
{
	if (setup->fact_count > MAX_FACTS)
		return -E2BIG;
	facts = vmemdup_user(u64_to_user_ptr(setup->facts), setup->fact_count * sizeof(*facts));
	if (IS_ERR(facts))
		return PTR_ERR(facts);
	amdgpu = get_amdgpu();
	if (!amdgpu) {
		kvfree(facts);
		return -ENODEV;
	}
	fact_count = setup->fact_count;
	sort(facts, fact_count, sizeof(*facts), compare_facts, NULL);
	incomplete = false;
	return 0;
}

void kfd_sim_driver_put(void)
{
	kvfree(facts);
	module_put(amdgpu);
}

int kfd_sim_driver_error(void)
{
	return incomplete ? -ENOENT : 0;
}

static void report_missing(const char *name)
{
	pr_err("kfd_sim: this amdgpu has no %s\n", name);
	incomplete = true;
}

/* Looks up one step of a path, and moves @path to the dot or the end that follows it. */
static const struct kfd_sim_fact *find_step(u32 owner, const char **path)
{
	const struct kfd_sim_fact *found = NULL;

	for (;; ++*path) {
		struct kfd_sim_fact key = { .owner = owner };
		size_t length = strcspn(*path, ".|");

		memcpy(key.name, *path, min(length, sizeof(key.name) - 1));
		if (!found)
			found = bsearch(&key, facts, fact_count, sizeof(key), compare_facts);
		*path += length;
		if (**path != '|')
			return found;
	}
}

/* The last step's fact, with its offset counted from the first step. */
static bool resolve(const char *path, struct kfd_sim_fact *result)
{
	u32 owner = 0, offset = 0;

	do {
		const struct kfd_sim_fact *step = find_step(owner, &path);

		if (!step)
			return false;
		*result = *step;
		offset += step->value;
		owner = step->type;
	} while (*path++);
	result->value = offset;
	return true;
}

static struct kfd_sim_fact require(const char *path)
{
	struct kfd_sim_fact fact;

	if (resolve(path, &fact))
		return fact;
	report_missing(path);
	return (struct kfd_sim_fact){};
}

bool kfd_sim_has(const char *path)
{
	struct kfd_sim_fact fact;

	return resolve(path, &fact);
}

size_t kfd_sim_sizeof(const char *path)
{
	return require(path).size;
}

unsigned int kfd_sim_count(const char *path)
{
	struct kfd_sim_fact fact = require(path);

	return fact.stride ? fact.size / fact.stride : 0;
}

u32 kfd_sim_enum(const char *name)
{
	return require(name).value;
}

void *kfd_sim_nth(void *object, const char *path, unsigned int index)
{
	struct kfd_sim_fact fact = require(path);

	return fact.size ? (u8 *)object + fact.value / 8 + index * fact.stride : (u8 *)nowhere;
}

void *kfd_sim_container(void *member, const char *path)
{
	return (u8 *)member - require(path).value / 8;
}

u64 kfd_sim_get(void *object, const char *path)
{
	struct kfd_sim_fact fact = require(path);
	size_t size = fact.bits ? DIV_ROUND_UP(fact.value % 8 + fact.bits, 8) : fact.stride;
	u64 value = 0;

	memcpy(&value, (u8 *)object + fact.value / 8, min(size, sizeof(value)));
	return fact.bits ? value >> fact.value % 8 & GENMASK_ULL(fact.bits - 1, 0) : value;
}

void kfd_sim_set(void *object, const char *path, u64 value)
{
	struct kfd_sim_fact fact = require(path);

	if (!WARN_ON(fact.bits || fact.stride > sizeof(value)))
		memcpy((u8 *)object + fact.value / 8, &value, fact.stride);
}

void kfd_sim_set_if_any(void *object, const char *path, u64 value)
{
	if (kfd_sim_has(path))
		kfd_sim_set(object, path, value);
}

static const struct kfd_sim_fact *first_member(u32 owner)
{
	unsigned int low = 0, high = fact_count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (facts[middle].owner < owner)
			low = middle + 1;
		else
			high = middle;
	}
	return facts + low;
}

static void init_locks(u8 *object, const struct kfd_sim_fact *fact, u32 class)
{
	const struct kfd_sim_fact *member = first_member(fact->type);
	u32 at;

	for (at = 0; fact->lock && at < fact->size; at += fact->stride)
		blank_lock_init(object + at, fact->lock, class);
	for (; !fact->lock && member < facts + fact_count && member->owner == fact->type;
	     member++) {
		for (at = 0; at < fact->size; at += fact->stride)
			init_locks(object + at + member->value / 8, member,
				   class * 31 + member->value + 1);
	}
}

void kfd_sim_init_locks(void *object, const char *type)
{
	struct kfd_sim_fact fact = require(type);

	if (IS_ENABLED(CONFIG_LOCKDEP))
		init_locks(object, &fact, fact.type);
}

void *kfd_sim_find_symbol(const char *name, size_t *size)
{
	const struct mod_kallsyms *table = rcu_dereference_raw(amdgpu->kallsyms);
	unsigned int i;

	for (i = 1; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		const char *candidate = table->strtab + symbol->st_name;

		if (*candidate != *name || strcmp(candidate, name))
			continue;
		if (size)
			*size = symbol->st_size;
		return (void *)symbol->st_value;
	}
	return NULL;
}

unsigned long kfd_sim_nothing(void)
{
	return 0;
}

void *kfd_sim_symbol(const char *format, ...)
{
	char name[64];
	va_list arguments;
	void *address;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	address = kfd_sim_find_symbol(name, NULL);
	if (address)
		return address;
	report_missing(name);
	return kfd_sim_nothing;
}
