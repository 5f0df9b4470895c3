/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvidia

#if !defined(NV_OSS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NV_OSS_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(nvidia_dev_xid,
	TP_PROTO(const struct pci_dev *pdev, u32 code, const char *message),
	TP_ARGS(pdev, code, message),
	TP_STRUCT__entry(__field(u32, code)),
	TP_fast_assign(__entry->code = code;),
	TP_printk("code=%u", __entry->code)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE nv_oss_trace
#include <trace/define_trace.h>
