/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shared by the files of the NVIDIA adapter.
 *
 * The ioctls say which TSG is meant: a client and a handle. Where the driver has scheduling hooks,
 * they add the hardware's numbers to the ioctl that they run in, and show the driver's own TSGs.
 *
 * Contexts. The driver's core has no fentry calls, so an entry handler runs from a breakpoint,
 * which counts as an NMI. Entry handlers therefore take no lock, and only take notes for their
 * return handlers. Those run with preemption off in the caller's own context, and do all the work
 * under nv_lock. No interrupt takes that lock.
 *
 * Lifetimes. Nothing of the driver's is kept but the address of an open file's private data, which
 * is compared and never followed. Objects do not point to each other; they are found by handle.
 */
#ifndef GRTRACE_NVIDIA_H
#define GRTRACE_NVIDIA_H

#include <linux/spinlock.h>

#include "grtrace.h"

/* What is known of a TSG; the fields are those of the events. */
struct nv_tsg {
	s64 key;
	s64 timeslice_us;
	s32 pid, ns_pid;
	s32 tsg_id, runlist, channels, interleave, engine_type;
	enum grtrace_tsg_maker made_by;
	/* Why it lost its handle, if it has outlived that. */
	enum grtrace_tsg_cause cause;
	/* It may be running, so a change to it is news. */
	bool scheduled;
	/* A hook has named it, so one will tell of its end. */
	bool hooked;
	char comm[GRTRACE_COMM_LEN];
};

/*
 * A client, a device, a context share, a channel or a TSG. A channel that is alone in its TSG is
 * both. A TSG is nameless if no handle leads to it: the driver made it, or keeps it after its free.
 */
struct nv_object {
	struct hlist_node node;
	/* 0 if not known, as for a client. */
	u32 class;
	u32 client, handle;
	/* Freeing any of these frees it too. 0 if there is none, or it is not known. */
	u32 parent, device, vaspace;
	/* As does closing this. */
	const void *file;
	s32 gpu;
	u64 added_ns;
	/* Its key is 0 unless it is one. */
	struct nv_tsg tsg;
};

/* What a scheduling hook said. Numbers that it lacks are GRTRACE_UNKNOWN. */
struct nv_hooked {
	bool seen;
	s32 tsg_id, runlist, channels, interleave, engine_type, allowed, channel_id;
	s64 timeslice_us, token;
};

/* An ioctl or a close in progress. Only its own thread touches it. */
struct nv_call {
	enum { NV_ALLOC, NV_CONTROL, NV_FREE, NV_CLOSE } kind;
	const void *file;
	u64 start_ns;
	/* The driver's copy of the request, which it keeps until after our return handler. */
	const u8 *request;
	u32 size;
	/* As on entry. @what is the class or the command. */
	u32 client, parent, handle, what;
	const void __user *params;
	u32 params_size;
	struct nv_hooked hooked;
};

/* main.c */
extern raw_spinlock_t nv_lock;

extern struct grtrace_adapter nv_adapter;
void nv_overflow(void);

/* probes.c; nv_call_current() needs no lock. */
int nv_probes_attach(const char **missing);
void nv_probes_detach(void);
struct nv_call *nv_call_current(void);

/* objects.c; all but the first two under nv_lock. */
int nv_objects_init(void);
void nv_objects_exit(void);
void nv_objects_clear(void);
struct nv_object *nv_object_find(u32 client, u32 handle);
/* With a @client of 0 it is nameless. Returns NULL, and says so, if there is no room. */
struct nv_object *nv_object_add(u32 client, u32 handle, const void *file);
void nv_object_remove(struct nv_object *object);
void nv_object_unname(struct nv_object *object);
/* Calls @fn, which may remove or unname the object, for those that @call frees. */
void nv_objects_freed_by(const struct nv_call *call, void (*fn)(struct nv_object *, void *),
			 void *data);
void nv_objects_nameless(void (*fn)(struct nv_object *, void *), void *data);

/* tsg.c; under nv_lock. */
void nv_tsg_blank(struct nv_object *object, u32 client, u32 handle);
void nv_tsg_begin(struct nv_object *object, enum grtrace_tsg_maker made_by);
void nv_tsg_learn(struct nv_object *object, const struct nv_hooked *hooked);
/* The record lasts until the next call. @hooked may be NULL. */
struct grtrace_tsg_record *nv_tsg_record(const struct nv_object *object,
					 const struct nv_hooked *hooked);
enum grtrace_tsg_cause nv_tsg_cause(const struct nv_object *object, const struct nv_call *call);
void nv_tsg_emit_destroy(const struct nv_object *object, enum grtrace_tsg_cause cause,
			 bool by_hook);
/* Forgets what @call has freed, and writes the end of the TSGs among that. */
void nv_free(const struct nv_call *call);
/* The driver has given out this handle anew, so what it named before is gone. */
void nv_free_stale(u32 client, u32 handle);

/* ioctl.c */
void nv_ioctl_init(const struct module *driver);
/* Takes no lock. Returns whether the call is of interest. */
bool nv_ioctl_enter(struct nv_call *call, u32 number);
void nv_ioctl_leave(struct nv_call *call);

/* hooks.c; under nv_lock. */
#define NV_HOOK_CONTEXT_MAX 56

/* @before and @after are the hook's argument on entry and on return. */
typedef void nv_hook_fn(const void *before, const void *after);
nv_hook_fn nv_hook_init, nv_hook_bind, nv_hook_token, nv_hook_destroy;

/* xid.c */
extern struct grtrace_hook nv_xid_hook;

#endif
