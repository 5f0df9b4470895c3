/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shared by the files of the KFD adapter.
 *
 * The driver's structures are private, so its pointers are only keys, or are read warily at offsets
 * from BTF. Most is learnt without those, from how calls nest: the MQD that is made while a create
 * ioctl runs in the same thread is that queue's.
 *
 * All state is under kfd_lock, which the hooks are called with. It is never taken in an interrupt,
 * but is taken inside locks of the driver that are, so it is held with interrupts off.
 */
#ifndef GRTRACE_KFD_ADAPTER_H
#define GRTRACE_KFD_ADAPTER_H

#include <linux/spinlock.h>
#include <linux/uaccess.h>

#include "grtrace.h"
#include "grtrace_kfd_offsets.h"

/* The driver makes a GPU's id from a 16-bit hash, and never 0. */
#define KFD_MAX_GPU_ID 0xffff
/* Only a driver that can use MES has this function. */
#define KFD_MES_FUNCTION "amdgpu_mes_init"

struct kfd_owner {
	pid_t pid;
	pid_t ns_pid;
	u32 pid_ns;
	const void *mm;
	char comm[GRTRACE_COMM_LEN];
};

struct kfd_queue {
	struct kfd_owner owner;
	int gpu_id;
	int queue_id;
	enum grtrace_kfd_type type;
	int priority;
	int percentage;
	int doorbell;
	s64 ring_size;
	u64 ring_base;
	u64 read_ptr;
	u64 write_ptr;
	u64 mqd_addr;

	/* The driver's own. */
	const void *process;
	const void *dqm;
	const void *mqd;
	/* The packet manager whose runlist has it; with pending, one that is yet to be sent. */
	const void *runlist;
	bool pending;
	bool is_static;
};

struct kfd_process {
	struct kfd_owner owner;
	/* The thread that is taking its queues down. */
	const struct task_struct *exiting;
};

/* A process on one GPU. */
struct kfd_tenant {
	struct kfd_owner owner;
	int gpu_id;
	const void *pdd;
	/* Evictions nest, and the outermost counts. since_ns is 0 if that was not seen. */
	int depth;
	/* The depth is the driver's own, and not just what was seen. */
	bool exact;
	u64 since_ns;
	enum grtrace_kfd_trigger trigger;
	/* Where the core counts this eviction, or NULL. */
	struct grtrace_kfd_tally *tally;
};

enum kfd_call_kind {
	KFD_CALL_OTHER,
	KFD_CALL_IOCTL,
	KFD_CALL_QUEUE, /* the queue manager creates, updates or destroys one */
	KFD_CALL_EXIT,
	KFD_CALL_CAUSE, /* asks for an eviction */
	KFD_CALL_EVICTION, /* or restoration, of a whole process */
	KFD_CALL_RUNLIST,
	KFD_CALL_PREEMPTION,
	KFD_CALL_MES,
	KFD_CALL_MQD,
	KFD_CALL_KERNEL_QUEUE,
	KFD_CALL_KCQS,
	KFD_CALL_KCQ,
	KFD_CALL_INTERRUPT,
};

/* A call of one of the driver's functions that has not returned. */
struct kfd_call {
	const struct kfd_hook *hook;
	struct kfd_call *outer;
	unsigned long function;
	unsigned long arg[4];
	u64 start_ns;
	/* Starts as a copy of the outer call's. */
	struct kfd_queue about;
	/* The driver's queue, once that is known. */
	const void *q;
	enum grtrace_kfd_trigger trigger;
	int count;
	bool flag;
};

enum {
	/* Some builds of the driver lack it, and no event depends on it alone. */
	KFD_HOOK_OPTIONAL = 1 << 0,
	/* The compiler's variants count too; their arguments may have moved. */
	KFD_HOOK_CLONES = 1 << 1,
	/* It is left out inside another call of its kind. */
	KFD_HOOK_OUTERMOST = 1 << 2,
	/* It matters only inside some other call. */
	KFD_HOOK_INNER = 1 << 3,
	KFD_HOOK_VERBOSE = 1 << 4,
	/* With no lock: enter() gets the arguments, and must touch no state. */
	KFD_HOOK_BARE = 1 << 5,
};

struct kfd_hook {
	/* Globs. Every function that matches is hooked, as there are static ones of one name. */
	const char *names[5];
	enum kfd_call_kind kind;
	unsigned int flags;
	/* Tells apart hooks that share their handlers. */
	int what;
	void (*enter)(struct kfd_call *call);
	void (*leave)(struct kfd_call *call, unsigned long result);
	/* The hook is only for a driver that has the first function, or lacks the second. */
	const char *only_with;
	const char *only_without;
};

/* Each is ended by one with no name. */
extern const struct kfd_hook kfd_queue_hooks[], kfd_mapping_hooks[], kfd_eviction_hooks[],
	kfd_mqd_hooks[], kfd_kernel_queue_hooks[], kfd_interrupt_hooks[];

static inline const void *kfd_arg(const struct kfd_call *call, int index)
{
	return (const void *)call->arg[index];
}

static inline bool kfd_owners_differ(const struct kfd_owner *a, const struct kfd_owner *b)
{
	return a->pid != GRTRACE_UNKNOWN && b->pid != GRTRACE_UNKNOWN && a->pid != b->pid;
}

static inline bool kfd_is_pointer(unsigned long value)
{
	return value > TASK_SIZE_MAX;
}

/* The driver keeps GPU addresses unextended, so one that is not is the kernel's, or noise. */
static inline bool kfd_is_gpu_address(u64 value)
{
	return !(value >> 57);
}

/* A leave() for a call that is hooked only for what happens inside it. */
static inline void kfd_just_enclose(struct kfd_call *call, unsigned long result)
{
}

static inline bool kfd_peek(void *to, const void *from, size_t size)
{
	return kfd_is_pointer((unsigned long)from) && !copy_from_kernel_nofault(to, from, size);
}

/* main.c */
extern raw_spinlock_t kfd_lock;

void kfd_overflow(void);

/* symbols.c */
struct kfd_symbol {
	const char *name;
	unsigned long address;
	size_t size;
};

bool kfd_symbol_next(const struct module *driver, unsigned int *index, struct kfd_symbol *symbol);
unsigned long kfd_symbol_address(const struct module *driver, const char *name);
bool kfd_symbol_matches(const struct kfd_symbol *symbol, const struct kfd_hook *hook);
void kfd_managers_find(const struct module *driver);
void kfd_manager_identify(const void *mm, struct grtrace_kfd_record *record);
void kfd_manager_identify_function(unsigned long function, struct grtrace_kfd_record *record);

/* probes.c */
int kfd_probes_attach(const struct module *driver, const char **missing);
void kfd_probes_detach(void);
struct kfd_call *kfd_enclosing(const struct kfd_call *call, enum kfd_call_kind kind);

/* offsets.c */
#define KFD_AS_MEMBER(name, path, size) KFD_##name,

enum kfd_member { GRTRACE_KFD_OFFSETS(KFD_AS_MEMBER) KFD_NR_MEMBERS };

void kfd_offsets_forget(void);
void kfd_offsets_reject(void);
const void *kfd_member(const void *object, enum kfd_member member);
bool kfd_read(const void *object, enum kfd_member member, u64 *value);
const void *kfd_follow(const void *object, enum kfd_member member);
int kfd_read_node_id(const void *node);
int kfd_read_gpu_id(const void *object, enum kfd_member node);

/* known.c */
int kfd_known_init(void);
void kfd_known_exit(void);
void kfd_known_clear(void);

struct kfd_call **kfd_thread_add(void);
struct kfd_call **kfd_thread_find(void);
void kfd_thread_drop(void);
bool kfd_threads_exist(void);

struct kfd_process *kfd_process_get(const void *p);
void kfd_process_drop(struct kfd_process *process);
struct kfd_process *kfd_process_exiting(void);

struct kfd_tenant *kfd_tenant_get(const void *dqm, const void *qpd, const struct kfd_queue *about);
const struct kfd_tenant *kfd_tenant_of_pdd(const void *pdd);
void kfd_tenant_end_eviction(struct kfd_tenant *tenant);
void kfd_tenant_drop(const void *qpd);

struct kfd_queue *kfd_queue_find(const void *q);
struct kfd_queue *kfd_queue_get(const void *q);
struct kfd_queue *kfd_queue_next(unsigned int *index);
void kfd_queue_drop(const void *q);
struct kfd_queue *kfd_call_queue(struct kfd_call *call);

/* eviction.c */
void kfd_evictions_init(const struct module *driver);

/* describe.c */
extern const struct kfd_queue kfd_unknown_queue;

void kfd_owner_of_task(struct kfd_owner *owner, struct task_struct *task);
bool kfd_owner_of_pid(struct kfd_owner *owner, pid_t pid);
void kfd_owner_of_mm(struct kfd_owner *owner, const struct mm_struct *mm);
bool kfd_owner_of_leader(struct kfd_owner *owner, const void *task);
void kfd_about_process(struct kfd_queue *about, const void *p);
const void *kfd_process_of_qpd(const void *qpd);
bool kfd_queue_readable(const void *q);
bool kfd_queue_read(struct kfd_queue *queue, const void *q);
struct grtrace_kfd_record *kfd_record(const struct kfd_call *call, const struct kfd_queue *queue,
				      int status);

#endif
