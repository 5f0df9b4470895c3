/* SPDX-License-Identifier: GPL-2.0 */
/* Events with the names, fields and text of those in AMD's DKMS driver. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM amdkfd

#if !defined(AMDKFD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define AMDKFD_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(worker_start,
	TP_PROTO(unsigned int pid),
	TP_ARGS(pid),
	TP_STRUCT__entry(__field(unsigned int, pid)),
	TP_fast_assign(__entry->pid = pid;),
	TP_printk("Process pid=%u", __entry->pid)
);

DECLARE_EVENT_CLASS(worker_end,
	TP_PROTO(unsigned int pid, const char *status),
	TP_ARGS(pid, status),
	TP_STRUCT__entry(
		__field(unsigned int, pid)
		__dynamic_array(char, pStatusMsg, strlen(status) + 1)
	),
	TP_fast_assign(
		__entry->pid = pid;
		memcpy(__get_str(pStatusMsg), status, strlen(status) + 1);
	),
	TP_printk("Process pid=%u, StatusMsg=%s", __entry->pid, __get_str(pStatusMsg))
);

DEFINE_EVENT(worker_start, kfd_evict_process_worker_start,
	TP_PROTO(unsigned int pid), TP_ARGS(pid));
DEFINE_EVENT(worker_start, kfd_restore_process_worker_start,
	TP_PROTO(unsigned int pid), TP_ARGS(pid));
DEFINE_EVENT(worker_end, kfd_evict_process_worker_end,
	TP_PROTO(unsigned int pid, const char *status), TP_ARGS(pid, status));
DEFINE_EVENT(worker_end, kfd_restore_process_worker_end,
	TP_PROTO(unsigned int pid, const char *status), TP_ARGS(pid, status));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE amdkfd_trace
#include <trace/define_trace.h>
