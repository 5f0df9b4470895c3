// SPDX-License-Identifier: GPL-2.0
/* Xid errors. Only the open driver has their tracepoint, from release 575, so none is no failure. */
#include <linux/ctype.h>
#include <linux/pci.h>

#include "grtrace_layout.h"
#include "nvidia.h"

/* In any context: it shares nothing with the rest of the adapter. */
static void on_xid(void *unused, const struct pci_dev *pdev, u32 xid, const char *message)
{
	const struct grtrace_job_id none = {};
	struct grtrace_tsg_record record = { .time_ns = grtrace_now_ns(), .xid = xid };
	char *at;

	strscpy(record.device, pdev ? pci_name(pdev) : "", sizeof(record.device));
	strscpy(record.message, message ?: "", sizeof(record.message));
	/* An event's text is one line. */
	for (at = record.message; *at; at++)
		*at = iscntrl(*at) ? ' ' : *at;
	while (at > record.message && at[-1] == ' ')
		*--at = '\0';
	grtrace_tsg_emit(GRTRACE_TSG_XID, &record);
	grtrace_error(&nv_adapter, &none, GRTRACE_ERROR_XID, xid);
}

struct grtrace_hook nv_xid_hook = {
	.tracepoint = { GRTRACE_PRIVATE("nvidia_dev_xid") },
	.probe = on_xid,
	.optional = true,
	.often_absent = true,
};
