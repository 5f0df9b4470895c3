/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own GPU events, in one shape for all kernels and formats. */
#ifndef GRTRACE_READ_STOCK_STOCK_H
#define GRTRACE_READ_STOCK_STOCK_H

#include <stdbool.h>
#include <stdint.h>

enum grtrace_stock_kind {
	/* A GPU event that tells nothing of a job's times. */
	GRTRACE_STOCK_IDLE,
	GRTRACE_STOCK_DAMAGED,
	GRTRACE_STOCK_QUEUE,
	GRTRACE_STOCK_RUN,
	GRTRACE_STOCK_DONE,
	GRTRACE_STOCK_DEPEND,
	GRTRACE_STOCK_AMDGPU_CS,
	GRTRACE_STOCK_AMDGPU_RUN,
	GRTRACE_STOCK_INIT,
	GRTRACE_STOCK_EMIT,
	GRTRACE_STOCK_SIGNAL,
	GRTRACE_STOCK_WAIT_START,
	GRTRACE_STOCK_WAIT_END,
	GRTRACE_STOCK_I915_QUEUE,
	GRTRACE_STOCK_I915_ADD,
	GRTRACE_STOCK_I915_READY,
	GRTRACE_STOCK_I915_IN,
	GRTRACE_STOCK_I915_OUT,
	GRTRACE_STOCK_I915_RETIRE,
	GRTRACE_STOCK_VIRTIO_QUEUE,
	GRTRACE_STOCK_VIRTIO_RESPONSE,
	GRTRACE_NR_STOCK_KINDS,
};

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
	GRTRACE_SLOT_FENCE_CTX,
	GRTRACE_SLOT_FENCE_SEQNO,
	GRTRACE_SLOT_MINOR,
	GRTRACE_SLOT_CLASS,
	GRTRACE_SLOT_INSTANCE,
	GRTRACE_SLOT_FLAGS,
	GRTRACE_SLOT_TYPE,
	GRTRACE_SLOT_PORT,
	GRTRACE_SLOT_CLIENT,
	GRTRACE_NR_SLOTS,
};

#define GRTRACE_NR_TEXT_SLOTS GRTRACE_SLOT_POINTER

struct grtrace_stock_record {
	enum grtrace_stock_kind kind;
	/* A bit for each slot that is set. */
	uint32_t slots;
	uint64_t value[GRTRACE_NR_SLOTS];
	const char *text[GRTRACE_NR_TEXT_SLOTS];
	/* The running thread's name or NULL, if the schema asks for it; its process, if known. */
	const char *comm;
	int64_t tgid;
	char room[GRTRACE_NR_TEXT_SLOTS][64];
};

static inline bool grtrace_stock_has(const struct grtrace_stock_record *record, int slot)
{
	return record->slots & 1U << slot;
}

struct grtrace_stock_field {
	/* In the format, and in raw text. NULL ends a list. */
	const char *name;
	/* What precedes it in text, if not its name and '='. */
	const char *label;
	enum grtrace_stock_slot slot;
	/* It is the second number of a pair such as 7:12. */
	bool second;
	bool optional;
};

struct grtrace_stock_schema {
	const char *name;
	enum grtrace_stock_kind kind;
	/* Its thread's name is needed: the thread may own the job, or be a scheduler's. */
	bool submits;
	const struct grtrace_stock_field *fields;
};

/* NULL unless it is a GPU event of the kernel's. */
const struct grtrace_stock_schema *grtrace_stock_find(const char *name);

/* It gives the kind DAMAGED if a field is missing. */
void grtrace_stock_parse(struct grtrace_stock_record *record,
			 const struct grtrace_stock_schema *schema, const char *text);

#endif
