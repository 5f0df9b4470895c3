/* SPDX-License-Identifier: GPL-2.0 */
/* The names of DRM and KFD requests, from the headers that were installed at the build. */
#ifndef GRTRACE_BPF_REQUESTS_H
#define GRTRACE_BPF_REQUESTS_H

#include <stdint.h>

/* Drivers give their own requests the same numbers, so it takes @driver. NULL if it has no name. */
const char *grtrace_request_name(uint32_t cmd, const char *driver);

#endif
