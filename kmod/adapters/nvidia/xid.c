// SPDX-License-Identifier: GPL-2.0
/* Xid errors. Only the open driver has their tracepoint, from release 575, so none is no failure. */
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/tracepoint.h>

#include "nvidia.h"

static struct tracepoint *attached;
static void *attached_data;

/* In any context: it shares nothing with the rest of the adapter. */
static void on_xid(void *adapter, const struct pci_dev *pdev, u32 xid, const char *message)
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
	grtrace_error(adapter, &none, GRTRACE_ERROR_XID, xid);
}

int nv_xid_attach(const struct module *driver, struct grtrace_adapter *adapter)
{
	unsigned int i;

	for (i = 0; i < driver->num_tracepoints; i++) {
		struct tracepoint *tp = tracepoint_ptr_deref(&driver->tracepoints_ptrs[i]);
		int err;

		if (strcmp(tp->name, "nvidia_dev_xid"))
			continue;
		err = tracepoint_probe_register(tp, on_xid, adapter);
		attached = err ? NULL : tp;
		attached_data = adapter;
		return err;
	}
	return 0;
}

/* The core waits for the probe afterwards. */
void nv_xid_detach(void)
{
	if (attached)
		tracepoint_probe_unregister(attached, on_xid, attached_data);
	attached = NULL;
}
