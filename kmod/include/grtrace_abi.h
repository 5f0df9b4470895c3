/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The numbers that events carry, and their names. The modules, the plugin and the report all
 * expand these lists. Recordings keep the numbers: add entries, never renumber them.
 */
#ifndef GRTRACE_ABI_H
#define GRTRACE_ABI_H

#define GRTRACE_RELEASE "0.6.0"

/* A time, duration or pid that was not seen. */
#define GRTRACE_UNKNOWN (-1)

#define GRTRACE_DEVICE_LEN 48
#define GRTRACE_RING_LEN 32
#define GRTRACE_COMM_LEN 16

#define GRTRACE_LEVELS(X)                      \
	X(0, GRTRACE_LEVEL_OFF, "off")         \
	X(1, GRTRACE_LEVEL_SUMMARY, "summary") \
	X(2, GRTRACE_LEVEL_NORMAL, "normal")   \
	X(3, GRTRACE_LEVEL_VERBOSE, "verbose")

#define GRTRACE_ENGINES(X)                        \
	X(0, GRTRACE_ENGINE_UNKNOWN, "unknown")   \
	X(1, GRTRACE_ENGINE_GRAPHICS, "graphics") \
	X(2, GRTRACE_ENGINE_COMPUTE, "compute")   \
	X(3, GRTRACE_ENGINE_COPY, "copy")         \
	X(4, GRTRACE_ENGINE_VIDEO, "video")       \
	X(5, GRTRACE_ENGINE_FIRMWARE, "firmware")

/* How a start or a context switch is known. */
#define GRTRACE_ORIGINS(X)                        \
	X(0, GRTRACE_ORIGIN_UNKNOWN, "unknown")   \
	X(1, GRTRACE_ORIGIN_INFERRED, "inferred") \
	X(2, GRTRACE_ORIGIN_MEASURED, "measured")

#define GRTRACE_WAITERS(X)              \
	X(0, GRTRACE_WAITER_JOB, "job") \
	X(1, GRTRACE_WAITER_THREAD, "thread")

/* The first five and xid are the GPU's troubles; the rest are gaps in the tracing itself. */
#define GRTRACE_ERRORS(X)                                  \
	X(0, GRTRACE_ERROR_FAILED, "failed")               \
	X(1, GRTRACE_ERROR_KILLED, "killed")               \
	X(2, GRTRACE_ERROR_TIMEOUT, "timeout")             \
	X(3, GRTRACE_ERROR_RESET, "reset")                 \
	X(4, GRTRACE_ERROR_FAULT, "fault")                 \
	X(5, GRTRACE_ERROR_OVERFLOW, "overflow")           \
	X(6, GRTRACE_ERROR_ABANDONED, "abandoned")         \
	X(7, GRTRACE_ERROR_WAIT_OVERFLOW, "wait_overflow") \
	X(8, GRTRACE_ERROR_KFD_OVERFLOW, "kfd_overflow")   \
	X(9, GRTRACE_ERROR_TSG_OVERFLOW, "tsg_overflow")   \
	X(10, GRTRACE_ERROR_XID, "xid")

#define GRTRACE_ERROR_IS_GPUS(kind) ((kind) < GRTRACE_ERROR_OVERFLOW || (kind) == GRTRACE_ERROR_XID)

/* The kinds that the statistics count for the whole machine. */
#define GRTRACE_COUNTED_ERRORS \
	GRTRACE_ERROR_TIMEOUT, GRTRACE_ERROR_RESET, GRTRACE_ERROR_FAULT, GRTRACE_ERROR_XID

#define GRTRACE_AS_ENUM(value, symbol, name) symbol = (value),
#define GRTRACE_AS_NAME(value, symbol, name) [value] = (name),

enum grtrace_level { GRTRACE_LEVELS(GRTRACE_AS_ENUM) };
enum grtrace_engine { GRTRACE_ENGINES(GRTRACE_AS_ENUM) };
enum grtrace_origin { GRTRACE_ORIGINS(GRTRACE_AS_ENUM) };
enum grtrace_waiter { GRTRACE_WAITERS(GRTRACE_AS_ENUM) };
enum grtrace_error_kind { GRTRACE_ERRORS(GRTRACE_AS_ENUM) GRTRACE_NR_ERRORS };

#endif
