// SPDX-License-Identifier: GPL-2.0
/*
 * The driver's functions, from its own symbol table. A kprobe by name would take one of several
 * static functions called init_mqd, and miss the others.
 */
#include <linux/elf.h>
#include <linux/glob.h>
#include <linux/module.h>
#include <linux/string.h>

#include "kfd.h"

#define CONSTRUCTOR "mqd_manager_init_"
#define MAX_METHODS 96
/* An MQD manager begins with its methods, init among them. */
#define LEADING_METHODS 4

/* Steps through the functions; @index starts at 0. The core keeps @driver in place meanwhile. */
bool kfd_symbol_next(const struct module *driver, unsigned int *index, struct kfd_symbol *symbol)
{
	const struct mod_kallsyms *table = &driver->core_kallsyms;

	while (*index < table->num_symtab) {
		const Elf_Sym *sym = &table->symtab[(*index)++];

		if (ELF_ST_TYPE(sym->st_info) != STT_FUNC || sym->st_shndx == SHN_UNDEF)
			continue;
		symbol->name = table->strtab + sym->st_name;
		symbol->address = sym->st_value;
		symbol->size = sym->st_size;
		return true;
	}
	return false;
}

/* 0 if there is no such function. */
unsigned long kfd_symbol_address(const struct module *driver, const char *name)
{
	struct kfd_symbol symbol;
	unsigned int index = 0;

	while (kfd_symbol_next(driver, &index, &symbol)) {
		if (!strcmp(symbol.name, name))
			return symbol.address;
	}
	return 0;
}

/* A ".cold" or ".part" is a piece of a function, and no entry to it. */
static bool is_acceptable(const char *name, unsigned int flags)
{
	if (!strchr(name, '.'))
		return true;
	return flags & KFD_HOOK_CLONES && !strstr(name, ".cold") && !strstr(name, ".part");
}

bool kfd_symbol_matches(const struct kfd_symbol *symbol, const struct kfd_hook *hook)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(hook->names) && hook->names[i]; i++) {
		if (symbol->name[0] == hook->names[i][0] &&
		    glob_match(hook->names[i], symbol->name))
			return is_acceptable(symbol->name, hook->flags);
	}
	return false;
}

/* Filled in while no probe is set. */
static struct method {
	unsigned long address;
	enum grtrace_kfd_gen gen;
	enum grtrace_kfd_mqd_kind kind;
	bool is_init;
	bool is_9_4_3;
} methods[MAX_METHODS];
static size_t nr_methods;

static const struct {
	const char *name;
	enum grtrace_kfd_gen gen;
} constructors[] = {
	{ "cik", GRTRACE_KFD_GFX7 },	  { "vi", GRTRACE_KFD_GFX8 },
	{ "v9", GRTRACE_KFD_GFX9 },	  { "v10", GRTRACE_KFD_GFX10 },
	{ "v11", GRTRACE_KFD_GFX11 },	  { "v12", GRTRACE_KFD_GFX12 },
	{ "v12_1", GRTRACE_KFD_GFX12_1 },
};

static void add_method(const struct kfd_symbol *symbol)
{
	static const struct kfd_hook wanted = {
		.names = { "init_mqd*", "allocate_mqd", "allocate_hiq_mqd", "allocate_sdma_mqd" }
	};

	if (nr_methods == MAX_METHODS || !kfd_symbol_matches(symbol, &wanted))
		return;
	methods[nr_methods++] = (struct method){
		.address = symbol->address,
		.kind = strstr(symbol->name, "sdma") ? GRTRACE_KFD_MQD_SDMA :
			strstr(symbol->name, "hiq")  ? GRTRACE_KFD_MQD_KERNEL :
						       GRTRACE_KFD_MQD_COMPUTE,
		.is_init = str_has_prefix(symbol->name, "init"),
		.is_9_4_3 = strstr(symbol->name, "9_4_3"),
	};
}

/* x86-64 kernel code holds the address of a function as a 32-bit constant. */
static bool mentions(const struct kfd_symbol *code, unsigned long address)
{
	u32 constant = address;
	size_t at;

	for (at = 0; at + sizeof(constant) <= code->size; at++) {
		if (!memcmp((const u8 *)code->address + at, &constant, sizeof(constant)))
			return true;
	}
	return false;
}

static void assign_methods(const struct kfd_symbol *constructor, enum grtrace_kfd_gen gen)
{
	struct method *method;

	for (method = methods; method < methods + nr_methods; method++) {
		/* The other allocators serve every generation. */
		if ((method->is_init || method->kind == GRTRACE_KFD_MQD_COMPUTE) &&
		    mentions(constructor, method->address))
			method->gen = method->is_9_4_3 ? GRTRACE_KFD_GFX9_4_3 : gen;
	}
}

/*
 * Nothing in an MQD tells its generation, and the methods of all have the same names. But each
 * generation's constructor has a name of its own, and its code names the methods that it installs.
 */
void kfd_managers_find(const struct module *driver)
{
	struct kfd_symbol symbol;
	unsigned int index;
	size_t i;

	nr_methods = 0;
	for (index = 0; kfd_symbol_next(driver, &index, &symbol);)
		add_method(&symbol);
	for (index = 0; kfd_symbol_next(driver, &index, &symbol);) {
		if (!str_has_prefix(symbol.name, CONSTRUCTOR))
			continue;
		for (i = 0; i < ARRAY_SIZE(constructors); i++) {
			if (!strcmp(symbol.name + strlen(CONSTRUCTOR), constructors[i].name))
				assign_methods(&symbol, constructors[i].gen);
		}
	}
}

static void identify(unsigned long function, bool is_init, struct grtrace_kfd_record *record)
{
	const struct method *method;

	for (method = methods; method < methods + nr_methods; method++) {
		if (method->address == function && method->is_init == is_init) {
			record->gen = method->gen;
			record->kind = method->kind;
		}
	}
}

/* Both set gen and kind, if they can tell them. This one takes an allocator. */
void kfd_manager_identify_function(unsigned long function, struct grtrace_kfd_record *record)
{
	identify(function, false, record);
}

void kfd_manager_identify(const void *mm, struct grtrace_kfd_record *record)
{
	unsigned long functions[LEADING_METHODS];
	size_t i;

	if (!kfd_peek(functions, mm, sizeof(functions)))
		return;
	for (i = 0; i < LEADING_METHODS; i++)
		identify(functions[i], true, record);
}
