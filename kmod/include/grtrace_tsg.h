/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of NVIDIA's driver: its time-slice groups of channels, and its Xid errors. The core
 * declares them from these lists, and user space reads them by the same. Recordings outlive this
 * code: add fields and values, never change one.
 *
 * A number that is not known is GRTRACE_UNKNOWN; a key, a handle or a named value that is not, 0.
 */
#ifndef GRTRACE_TSG_H
#define GRTRACE_TSG_H

#include "grtrace_abi.h"

#define GRTRACE_XID_MESSAGE_LEN 256

/* Who made it: the program, or the driver, around a lone channel or for itself. */
#define GRTRACE_TSG_MAKERS(X)                   \
	X(0, GRTRACE_TSG_BY_UNKNOWN, "unknown") \
	X(1, GRTRACE_TSG_BY_PROGRAM, "program") \
	X(2, GRTRACE_TSG_BY_CHANNEL, "channel") \
	X(3, GRTRACE_TSG_BY_DRIVER, "driver")

#define GRTRACE_TSG_ROUTES(X)                    \
	X(0, GRTRACE_TSG_VIA_UNKNOWN, "unknown") \
	X(1, GRTRACE_TSG_VIA_IOCTL, "ioctl")     \
	X(2, GRTRACE_TSG_VIA_HOOK, "hook")

#define GRTRACE_TSG_OPS(X)                      \
	X(0, GRTRACE_TSG_OP_UNKNOWN, "unknown") \
	X(1, GRTRACE_TSG_OP_ENABLE, "enable")   \
	X(2, GRTRACE_TSG_OP_DISABLE, "disable") \
	X(3, GRTRACE_TSG_OP_PREEMPT, "preempt") \
	X(4, GRTRACE_TSG_OP_UPDATE, "update")

#define GRTRACE_TSG_CAUSES(X)                      \
	X(0, GRTRACE_TSG_CAUSE_UNKNOWN, "unknown") \
	X(1, GRTRACE_TSG_CAUSE_FREE, "free")       \
	X(2, GRTRACE_TSG_CAUSE_PARENT, "parent")   \
	X(3, GRTRACE_TSG_CAUSE_CLOSE, "close")     \
	X(4, GRTRACE_TSG_CAUSE_DRIVER, "driver")

/* The driver's own numbers. */
#define GRTRACE_TSG_INTERLEAVES(X)                    \
	X(0, GRTRACE_TSG_INTERLEAVE_LOW, "low")       \
	X(1, GRTRACE_TSG_INTERLEAVE_MEDIUM, "medium") \
	X(2, GRTRACE_TSG_INTERLEAVE_HIGH, "high")

enum grtrace_tsg_interleave { GRTRACE_TSG_INTERLEAVES(GRTRACE_AS_ENUM) };
enum grtrace_tsg_maker { GRTRACE_TSG_MAKERS(GRTRACE_AS_ENUM) };
enum grtrace_tsg_route { GRTRACE_TSG_ROUTES(GRTRACE_AS_ENUM) };
enum grtrace_tsg_op { GRTRACE_TSG_OPS(GRTRACE_AS_ENUM) };
enum grtrace_tsg_cause { GRTRACE_TSG_CAUSES(GRTRACE_AS_ENUM) };

/* Each event's fields after time_ns, of the kinds that grtrace_kfd.h describes. */

/* clang-format off */
#define GRTRACE_TSG_STATE(F)								\
	F(LONG, key) F(LONG, timeslice_us) F(INT, pid) F(INT, ns_pid) F(INT, gpu)	\
	F(REGISTER, client) F(REGISTER, handle) F(INT, tsg_id) F(INT, runlist)		\
	F(INT, channels) F(INT, interleave) F(INT, engine_type)				\
	F(NAMED, engine, GRTRACE_ENGINES) F(NAMED, made_by, GRTRACE_TSG_MAKERS)		\
	F(NAMED, via, GRTRACE_TSG_ROUTES)

#define GRTRACE_TSG_FIELDS_tsg_init(F)							\
	GRTRACE_TSG_STATE(F) F(INT, status) F(LONG, duration_ns) F(TEXT, comm)
#define GRTRACE_TSG_FIELDS_tsg_schedule(F)						\
	GRTRACE_TSG_STATE(F) F(NAMED, op, GRTRACE_TSG_OPS) F(INT, allowed)		\
	F(INT, status) F(TEXT, comm)
#define GRTRACE_TSG_FIELDS_tsg_work_submit(F)						\
	GRTRACE_TSG_STATE(F) F(REGISTER, channel) F(INT, channel_id) F(LONG, token)	\
	F(TEXT, comm)
#define GRTRACE_TSG_FIELDS_tsg_destroy(F)						\
	GRTRACE_TSG_STATE(F) F(NAMED, cause, GRTRACE_TSG_CAUSES) F(INT, by_pid)		\
	F(TEXT, comm)
#define GRTRACE_TSG_FIELDS_xid(F) F(UINT, xid) F(TEXT, device) F(TEXT, message)

#define GRTRACE_TSG_EVENTS(X)								\
	X(tsg_init, GRTRACE_TSG_INIT)							\
	X(tsg_schedule, GRTRACE_TSG_SCHEDULE)						\
	X(tsg_work_submit, GRTRACE_TSG_WORK_SUBMIT)					\
	X(tsg_destroy, GRTRACE_TSG_DESTROY)						\
	X(xid, GRTRACE_TSG_XID)

/*
 * X(name, first index, count, engine, first NV2080_ENGINE_TYPE_, first RM_ENGINE_TYPE_). Events
 * hold the former, which is the ioctls'. The latter is the driver's own, as of release 575.
 */
#define GRTRACE_TSG_ENGINES(X)					\
	X("gr", 0, 8, GRTRACE_ENGINE_GRAPHICS, 0x01, 0x01)	\
	X("copy", 0, 10, GRTRACE_ENGINE_COPY, 0x09, 0x09)	\
	X("copy", 10, 10, GRTRACE_ENGINE_COPY, 0x34, 0x13)	\
	X("nvdec", 0, 8, GRTRACE_ENGINE_VIDEO, 0x13, 0x1d)	\
	X("nvenc", 0, 3, GRTRACE_ENGINE_VIDEO, 0x1b, 0x25)	\
	X("nvenc", 3, 1, GRTRACE_ENGINE_VIDEO, 0x3f, 0x28)	\
	X("sec", 2, 1, GRTRACE_ENGINE_FIRMWARE, 0x26, 0x31)	\
	X("nvjpeg", 0, 8, GRTRACE_ENGINE_VIDEO, 0x2b, 0x36)	\
	X("ofa", 0, 1, GRTRACE_ENGINE_VIDEO, 0x33, 0x3e)	\
	X("ofa", 1, 1, GRTRACE_ENGINE_VIDEO, 0x3e, 0x3f)
/* clang-format on */

#define GRTRACE_TSG_AS_EVENT(name, symbol) symbol,

enum grtrace_tsg_event { GRTRACE_TSG_EVENTS(GRTRACE_TSG_AS_EVENT) GRTRACE_TSG_NR_EVENTS };

/* Room for any event. docs/events.md says what each field means. */
struct grtrace_tsg_record {
	long long time_ns, duration_ns, status;
	long long key, pid, ns_pid, gpu, client, handle, tsg_id, runlist, channels;
	long long timeslice_us, interleave, engine_type, engine, made_by, via;
	long long op, allowed, channel, channel_id, token, cause, by_pid, xid;
	char comm[GRTRACE_COMM_LEN];
	char device[GRTRACE_DEVICE_LEN];
	char message[GRTRACE_XID_MESSAGE_LEN];
};

static inline void grtrace_tsg_record_init(struct grtrace_tsg_record *r)
{
	*r = (struct grtrace_tsg_record){ 0 };
	r->duration_ns = r->status = r->pid = r->ns_pid = r->by_pid = r->gpu = GRTRACE_UNKNOWN;
	r->tsg_id = r->runlist = r->channels = r->timeslice_us = r->interleave = GRTRACE_UNKNOWN;
	r->engine_type = r->allowed = r->channel_id = r->token = GRTRACE_UNKNOWN;
}

struct grtrace_tsg_engines {
	const char *name;
	int index;
	int count;
	enum grtrace_engine engine;
	int type;
	int internal_type;
};

#define GRTRACE_TSG_AS_ENGINES(...) { __VA_ARGS__ },

/* The run of engines that has @type, or NULL. */
static inline const struct grtrace_tsg_engines *grtrace_tsg_engines_of(long long type, int internal)
{
	static const struct grtrace_tsg_engines all[] = { GRTRACE_TSG_ENGINES(
		GRTRACE_TSG_AS_ENGINES) };
	unsigned int i;

	for (i = 0; i < sizeof(all) / sizeof(all[0]); i++) {
		int first = internal ? all[i].internal_type : all[i].type;

		if (type >= first && type < first + all[i].count)
			return &all[i];
	}
	return (void *)0;
}

#endif
