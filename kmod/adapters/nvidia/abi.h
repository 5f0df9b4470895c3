/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the adapter assumes of the ioctls of NVIDIA's resource manager. It builds in user space too,
 * where tests/cli/test_nvidia_abi.py compares it with the driver's published headers.
 */
#ifndef GRTRACE_NVIDIA_ABI_H
#define GRTRACE_NVIDIA_ABI_H

#include <linux/types.h>

#define RM_FREE 0x29
#define RM_CONTROL 0x2a
#define RM_ALLOC 0x2b

struct rm_free {
	__u32 client, parent, handle, status;
};

struct rm_control {
	__u32 client, handle, command, flags;
	__u64 params;
	__u32 params_size, status;
};

/* The parameters are then in another encoding. */
#define RM_CONTROL_SERIALIZED 0x4

/* The beginning of every form of the request. A release has a short and a long one. */
struct rm_alloc {
	__u32 client, parent, handle, class;
	__u64 params;
};

/*
 * X(first release, last release, size, offset of the status, offset of the flags or 0). One size
 * has had several layouts, so the version of the driver's module is needed too.
 */
#define RM_NEWEST 99999
#define RM_ALLOC_FORMS(X)            \
	X(0, 534, 32, 24, 0)         \
	X(535, RM_NEWEST, 32, 28, 0) \
	X(0, 524, 40, 32, 0)         \
	X(525, 534, 40, 36, 32)      \
	X(535, RM_NEWEST, 48, 40, 36)
#define RM_ALLOC_SERIALIZED 0x1

#define RM_CLASS_ROOT 0x0
#define RM_CLASS_ROOT_NON_PRIV 0x1
#define RM_CLASS_ROOT_CLIENT 0x41
#define RM_CLASS_DEVICE 0x80
#define RM_CLASS_TSG 0xa06c
#define RM_CLASS_CONTEXT_SHARE 0x9067
/* Every generation has a class of channels, and they all end alike. */
#define RM_CLASS_IS_CHANNEL(class) (((class) & ~0xff00U) == 0x6f && (class) >= 0x506f)
/* From Turing on a token holds the runlist. */
#define RM_CLASS_TURING_CHANNEL 0xc46f

struct rm_device_params {
	__u32 instance;
};

struct rm_tsg_params {
	__u32 error, ecc_error, vaspace, engine_type;
};

/* The first parameter of each is all that is read: 1 byte, 8 for a timeslice, else 4. */
#define RM_TSG_SCHEDULE 0xa06c0101
#define RM_TSG_BIND 0xa06c0102
#define RM_TSG_SET_TIMESLICE 0xa06c0103
#define RM_TSG_GET_TIMESLICE 0xa06c0104
#define RM_TSG_PREEMPT 0xa06c0105
#define RM_TSG_GET_INFO 0xa06c0106
#define RM_TSG_SET_INTERLEAVE 0xa06c0107
#define RM_TSG_GET_INTERLEAVE 0xa06c0108
#define RM_CHANNEL_SCHEDULE 0xa06f0103
#define RM_CHANNEL_BIND 0xa06f0104
#define RM_CHANNEL_SET_INTERLEAVE 0xa06f0109
#define RM_CHANNEL_GET_INTERLEAVE 0xa06f0110
#define RM_CHANNEL_GET_TOKEN 0xc36f0108

#define RM_TOKEN_CHANNEL_ID(token) (0xfff & (token))
#define RM_TOKEN_RUNLIST(token) (0x7f & (token) >> 16)

#endif
