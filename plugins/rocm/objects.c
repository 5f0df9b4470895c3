// SPDX-License-Identifier: GPL-2.0
#include "plugins/rocm/objects.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "plugins/rocm/scan.h"

#define VERSION_IS_HIDDEN 0x8000

struct tables {
	const Elf64_Sym *symbols;
	const char *strings, *soname;
	const uint32_t *gnu_hash, *hash;
	const Elf64_Versym *versions;
};

struct query {
	const void *address;
	const char *name;
	void *function;
	unsigned int count;
	struct grtrace_object object;
};

static void *pointer(Elf64_Addr address)
{
	return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static bool holds(const struct dl_phdr_info *info, const void *address)
{
	for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++)
		if (part->p_type == PT_LOAD &&
		    (uintptr_t)address - info->dlpi_addr - part->p_vaddr < part->p_memsz)
			return true;
	return false;
}

static struct tables read_tables(const struct dl_phdr_info *info)
{
	struct tables tables = { .soname = "" };
	const Elf64_Dyn *entry = NULL, *soname = NULL;

	for (int i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = pointer(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		/* The loader relocates these, unless the section is read-only. */
		Elf64_Addr value = entry->d_un.d_ptr;
		void *table =
			pointer(holds(info, pointer(value)) ? value : value + info->dlpi_addr);

		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = table;
		else if (entry->d_tag == DT_STRTAB)
			tables.strings = table;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = table;
		else if (entry->d_tag == DT_HASH)
			tables.hash = table;
		else if (entry->d_tag == DT_VERSYM)
			tables.versions = table;
		else if (entry->d_tag == DT_SONAME)
			soname = entry;
	}
	if (soname && tables.strings)
		tables.soname = tables.strings + soname->d_un.d_val;
	return tables;
}

/* Our own wrappers have hidden versions, so this leaves them out. */
static bool is_function(const struct tables *tables, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
	       !(tables->versions && tables->versions[index] & VERSION_IS_HIDDEN) &&
	       !strcmp(tables->strings + symbol->st_name, name);
}

/* The symbol's index, or 0. */
static uint32_t find(const struct tables *tables, const char *name)
{
	const uint32_t *table = tables->gnu_hash, *buckets, *chains;
	uint32_t hash = 5381, index;

	if (!tables->symbols || !tables->strings)
		return 0;
	if (!table || !table[0]) {
		index = tables->hash && tables->hash[1] ? tables->hash[1] - 1 : 0;
		while (index && !is_function(tables, index, name))
			index--;
		return index;
	}
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	/* The header: buckets, the first hashed symbol, and the 64-bit words of a Bloom filter. */
	buckets = table + 4 + 2 * table[2];
	chains = buckets + table[0];
	for (index = buckets[hash % table[0]]; index && index >= table[1]; index++) {
		if (is_function(tables, index, name))
			return index;
		if (chains[index - table[1]] & 1)
			break;
	}
	return 0;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	struct query *query = data;
	struct tables tables;
	uint32_t index;

	if (query->address && !holds(info, query->address))
		return 0;
	tables = read_tables(info);
	query->object = (struct grtrace_object){ info->dlpi_name, tables.soname };
	index = query->name ? find(&tables, query->name) : 0;
	if (index && tables.symbols && !query->count++)
		query->function = pointer(info->dlpi_addr + tables.symbols[index].st_value);
	return query->address != NULL;
}

void *grtrace_object_function(const void *address, const char *name)
{
	struct query query = { .address = address, .name = name };

	grtrace_scan_objects(visit, &query);
	return query.function;
}

unsigned int grtrace_objects_search(const char *name, void **first)
{
	struct query query = { .name = name };

	grtrace_scan_objects(visit, &query);
	*first = query.function;
	return query.count;
}

struct grtrace_object grtrace_object_at(const void *address)
{
	struct query query = { .address = address, .object.soname = "" };

	if (address)
		grtrace_scan_objects(visit, &query);
	return query.object;
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *unloads)
{
	*(unsigned long long *)unloads = info->dlpi_subs;
	return 1;
}

unsigned long long grtrace_objects_unloads(void)
{
	unsigned long long unloads = 0;

	grtrace_scan_objects(read_unloads, &unloads);
	return unloads;
}
