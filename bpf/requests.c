// SPDX-License-Identifier: GPL-2.0
#include "bpf/requests.h"

#include <libdrm/drm.h>
#include <stdbool.h>
#include <string.h>

#include "common/macros.h"

static const struct request {
	/* Empty for DRM's core and for KFD. */
	const char *driver;
	uint32_t cmd;
	const char *name;
} requests[] = {
#include "requests.inc"
};

/*
 * The kernel goes by the number alone, as an argument's size differs between releases and for
 * 32-bit programs. The rest of @cmd only chooses among the names of one number.
 */
const char *grtrace_request_name(uint32_t cmd, const char *driver)
{
	const uint32_t mask = _IOC(0, _IOC_TYPEMASK, _IOC_NRMASK, 0);
	bool is_drivers = _IOC_TYPE(cmd) == DRM_IOCTL_BASE && _IOC_NR(cmd) >= DRM_COMMAND_BASE &&
			  _IOC_NR(cmd) < DRM_COMMAND_END;
	const struct request *best = NULL;

	for (const struct request *at = requests; at < requests + ARRAY_SIZE(requests); at++) {
		if ((at->cmd ^ cmd) & mask || strcmp(at->driver, is_drivers ? driver : "") != 0)
			continue;
		if (at->cmd == cmd)
			return at->name;
		if (!best ||
		    (_IOC_DIR(best->cmd) != _IOC_DIR(cmd) && _IOC_DIR(at->cmd) == _IOC_DIR(cmd)))
			best = at;
	}
	return best ? best->name : NULL;
}
