/* SPDX-License-Identifier: GPL-2.0 */
/*
 * NVIDIA's events, made from the lists in grtrace_tsg.h with the field macros of kfd_events.h.
 * This is a part of events.h, and is read again whenever that is.
 */
#include "grtrace_tsg.h"

/* clang-format off */

#define TSG_EVENT(name, symbol)								\
	TRACE_EVENT(grtrace_##name,							\
		TP_PROTO(const struct grtrace_tsg_record *record),			\
		TP_ARGS(record),							\
		TP_STRUCT__entry(							\
			__field(u64, time_ns)						\
			GRTRACE_TSG_FIELDS_##name(KFD_ENTRY)				\
		),									\
		TP_fast_assign(								\
			__entry->time_ns = record->time_ns;				\
			GRTRACE_TSG_FIELDS_##name(KFD_ASSIGN)				\
		),									\
		TP_printk("time_ns=%llu" GRTRACE_TSG_FIELDS_##name(KFD_FORMAT),		\
			  __entry->time_ns GRTRACE_TSG_FIELDS_##name(KFD_VALUE))	\
	);

GRTRACE_TSG_EVENTS(TSG_EVENT)

/* clang-format on */
