/* SPDX-License-Identifier: GPL-2.0 */
/* The stock stage's rings, their names, and the fence contexts that lead to them. */
#ifndef GRTRACE_MODEL_STOCK_RING_H
#define GRTRACE_MODEL_STOCK_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "grtrace_abi.h"

/* How many of a ring's latest ends are kept. */
#define STOCK_ENDS 8
#define STOCK_LABEL_LEN 20

TAILQ_HEAD(stock_jobs, stock_job);

/* A weak reference to a job. The job's memory stays valid, but another job may reuse it. */
struct stock_ref {
	struct stock_job *job;
	int64_t serial;
};

struct stock_name {
	struct stock_name *next;
	char text[GRTRACE_RING_LEN];
	enum grtrace_engine engine;
	int id;
	struct stock_ring *rings;
	/* The text is only the address of a name. @alias is that name, once it is known. */
	bool is_address;
	struct stock_name *alias;
	/* The addresses whose alias this is. Each belongs to another scheduler. */
	int nr_addresses;
	/* Programs submit to this name through amdgpu's ioctl. */
	bool has_ioctls;
	uint64_t first_ioctl_id;
	/* Our modules trace a ring of this name. */
	bool native;
	/* The scheduler names this ring's jobs by pointer, as before Linux 6.17. */
	bool has_pointers;
};

/*
 * One scheduler, engine or queue. Schedulers may share a device and name. Their jobs are then in
 * one "pool", until evidence moves a job to a "proven" ring. Both are of this type.
 */
struct stock_ring {
	struct stock_ring *next;
	struct stock_name *name;
	char device[GRTRACE_DEVICE_LEN];
	int id;
	/* The jobs on the ring in order of commit, and the jobs that a later job has overtaken. */
	struct stock_jobs committed;
	struct stock_jobs passed;
	/* About the job that ended last. If its commit is missing, its device is a guess. */
	struct stock_ref last_job;
	uint64_t last_entity;
	int64_t last_end_ns;
	bool last_end_rough : 1;
	bool last_lacked_commit : 1;
	/* The scheduler's count of jobs on the hardware has matched ours. */
	bool counts_jobs : 1;
	/* The ring stands for several engines, so its jobs have no known order. */
	bool is_virtual : 1;
	/* A job may have ended unseen at or before this time. */
	int64_t doubt_ns;
	/* A circular buffer of the latest ends. */
	int64_t ends_ns[STOCK_ENDS];
	size_t nr_ends;

	/* Set only in a proven ring. The pool holds the device's name. */
	struct stock_ring *pool;
	uint64_t entity_before;
	/* Hardware fences: their context, the last seqno to signal, and the last matched to a job. */
	uint32_t context;
	uint32_t signalled;
	uint32_t matched;
	int64_t signalled_ns;
	/* When the last hardware fence that was not matched to a job signalled. */
	int64_t unmatched_ns;
	/* The thread that handled the last end, and when it had done so. */
	int64_t noticed_by;
	int64_t noticed_ns;
	/* That thread went straight on to the next hardware fence. */
	bool same_interrupt : 1;
	bool has_context : 1;
	/* A job has ended on the ring. */
	bool used : 1;
	/* A scheduler's event has named the ring's device. */
	bool device_confirmed : 1;
	bool labelled;
	char label[STOCK_LABEL_LEN];

	/* Set only in a pool: its proven rings, and how many of them are used. */
	struct stock_ring *proven;
	int nr_proven;
	const struct stock_ring *last_proven;
	/* The first proven ring to be passed on without a label. */
	const struct stock_ring *plain;
	/* Two proven rings were in use at once. */
	bool concurrent : 1;
	/* One proven ring has run the jobs of two entities in turn. */
	bool serves_entities : 1;
	/* The hardware fences are amdgpu's, or their timeline has the scheduler's name. */
	bool is_amdgpu : 1;
	bool names_timeline : 1;
	/* The jobs that stay in the pool belong to several schedulers. */
	bool mixed : 1;
	bool has_duplicate_ids : 1;
	/* The old scheduler's job ids: the first and the highest queued, and the last to end. */
	bool has_ids : 1;
	uint64_t first_id;
	uint64_t top_id;
	int64_t top_id_ns;
	uint64_t ended_id;
	struct stock_recent *recent;
	/* The end of the last job to be passed on, and the commit of the last job to end. */
	int64_t passed_on_ns;
	int64_t last_commit_ns;
};

/* Entities of a mixed pool that share a scheduler, as a union-find tree. */
struct stock_group {
	int parent;
	/* The group that this one seems to belong with, and how many jobs in a row showed so. */
	int candidate;
	int votes;
	int number;
	bool labelled;
};

/* The tag of a context of finished fences is its low 32 bits. Other tags have one of these bits. */
#define STOCK_TAG_ENTITY (UINT64_C(1) << 63)
#define STOCK_TAG_DRIVER (UINT64_C(1) << 62)
#define STOCK_TAG_KTHREAD (UINT64_C(1) << 41)
#define STOCK_TAG_HARDWARE (UINT64_C(1) << 40)

/* What is known about a fence context, an entity or a kthread. Old entries are forgotten. */
struct stock_context {
	uint64_t tag;
	int64_t used;
	struct stock_ring *ring;
	struct stock_ring *proven;
	uint64_t made_up_ctx;
	/* The old scheduler's entity that owns the context, or 0; and the last job to show that. */
	uint64_t entity;
	uint64_t entity_seqno;
	/* Two jobs in a row showed the same entity. */
	bool entity_is_sure;
	bool by_program;
	bool has_finished;
	uint32_t finished_seqno;
	int64_t last_end_ns;
	/* The tag of a hardware context that contradicted @proven, and at which job. */
	uint64_t rival;
	uint64_t rival_seqno;
	/* For an entity on one ring name: the last ids queued and committed, and its group. */
	uint64_t last_id;
	int64_t last_id_ns;
	uint64_t committed_id;
	bool has_id;
	bool committed_queued;
	int group;
};

static inline const struct stock_name *stock_real_name(const struct stock_name *name)
{
	return name->alias ? name->alias : name;
}

/* The tag of an entity on the rings of one name. */
static inline uint64_t stock_member_tag(uint64_t entity, const struct stock_name *name)
{
	return entity + (name ? (uint64_t)stock_real_name(name)->id << 48 : 0);
}

static inline const char *stock_device(const struct stock_ring *ring)
{
	return ring->pool ? ring->pool->device : ring->device;
}

#endif
