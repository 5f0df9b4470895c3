/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's own ("stock") GPU events, in one shape for all kernels and formats.
 *
 * Each driver describes its events with these types, in one file of analysis/model/stock/drivers.
 * The readers, the stage that makes jobs, and 'grtrace record' all work from that description.
 */
#ifndef GRTRACE_READ_STOCK_STOCK_H
#define GRTRACE_READ_STOCK_STOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The events whose presence in a trace changes how other events are understood. */
enum grtrace_stock_kind {
	/* A GPU event that tells nothing about jobs. It has no handler. */
	GRTRACE_STOCK_IDLE,
	GRTRACE_STOCK_DAMAGED,
	GRTRACE_STOCK_OTHER,
	/* The DRM scheduler's */
	GRTRACE_STOCK_QUEUE,
	GRTRACE_STOCK_RUN,
	GRTRACE_STOCK_DONE,
	GRTRACE_STOCK_DEPEND,
	GRTRACE_STOCK_AMDGPU_CS,
	GRTRACE_STOCK_AMDGPU_RUN,
	GRTRACE_STOCK_SIGNAL,
	/* A step of a job whose fence is the driver's own, so that the fence's signal ends it. */
	GRTRACE_STOCK_DRIVER_JOB,
};

/* Where a field's value is kept in a record. */
enum grtrace_stock_slot {
	/* Texts */
	GRTRACE_SLOT_RING,
	GRTRACE_SLOT_DEVICE,
	GRTRACE_SLOT_DRIVER,
	/* Kernel pointers, which may be hashed */
	GRTRACE_SLOT_POINTER,
	GRTRACE_SLOT_ENTITY,
	/* Numbers */
	GRTRACE_SLOT_CTX,
	GRTRACE_SLOT_SEQNO,
	GRTRACE_SLOT_ID,
	GRTRACE_SLOT_ON_RING,
	GRTRACE_SLOT_CLIENT,
	/* Each driver names the slots for its other numbers, from here on. */
	GRTRACE_SLOT_OWN,
	GRTRACE_NR_SLOTS = GRTRACE_SLOT_OWN + 8,
};

#define GRTRACE_NR_TEXT_SLOTS GRTRACE_SLOT_POINTER
#define STOCK_SLOT(name) .slot = GRTRACE_SLOT_##name

struct grtrace_stock_field {
	/* The name in the event's format, and in raw text. NULL ends a list. */
	const char *name;
	/* What precedes the value in the event's text, if not the name and '='. */
	const char *label;
	int slot;
	/* The text has the value as the second number of a pair such as 7:12. */
	bool second;
	bool optional;
	/* If this is set, viewers plot the values under this name. 0 is taken for unknown. */
	const char *counter;
};

struct grtrace_stock;

struct grtrace_stock_schema {
	/* NULL ends a list. The name of an IDLE event is a prefix, so those come last. */
	const char *name;
	const struct grtrace_stock_field *fields;
	void (*handle)(struct grtrace_stock *stock);
	enum grtrace_stock_kind kind;
	/* The thread's name is needed, because the thread may own the job or be a scheduler's. */
	bool submits;
	/* The event tells that a job is over. */
	bool completes;
};

/* Events for 'grtrace record' to enable, if the kernel has them. */
struct grtrace_stock_pattern {
	const char *system;
	const char *events;
	/* Enable them only if our modules are absent, and @unless_system is absent too. */
	bool without_modules;
	const char *unless_system;
};

struct grtrace_stock_driver {
	const struct grtrace_stock_schema *events;
	/* The first pattern is also how messages name these events. */
	struct grtrace_stock_pattern record[4];
	/*
	 * Our module that traces the same jobs, and a part of the driver names that its adapter
	 * reports. With no module, these events are recorded along with any other driver's.
	 */
	const char *module;
	const char *adapter;
	/* If the driver's jobs begin with dma_fence_emit: its name there, and their family. */
	const char *fence_driver;
	const struct stock_family *family;
};

/* NULL ends the table. */
extern const struct grtrace_stock_driver *const grtrace_stock_drivers[];

struct grtrace_stock_record {
	enum grtrace_stock_kind kind;
	/* A bit for each slot that is set. */
	uint32_t slots;
	const struct grtrace_stock_schema *schema;
	uint64_t value[GRTRACE_NR_SLOTS];
	const char *text[GRTRACE_NR_TEXT_SLOTS];
	/* The running thread's name or NULL, if the schema asks for it; its process, if known. */
	const char *comm;
	int64_t tgid;
	char room[GRTRACE_NR_TEXT_SLOTS][64];
};

/* Returns NULL unless @name is one of the kernel's GPU events. */
const struct grtrace_stock_schema *grtrace_stock_find(const char *name);
/* Lists the events that show jobs, as "a, b or c" for a message. Returns @buf. */
const char *grtrace_stock_list(char *buf, size_t size);

/* The record's kind is DAMAGED if a field is missing. */
void grtrace_stock_parse(struct grtrace_stock_record *record,
			 const struct grtrace_stock_schema *schema, const char *text);

#endif
