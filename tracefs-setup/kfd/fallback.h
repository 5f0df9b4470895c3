/* SPDX-License-Identifier: GPL-2.0 */
/* Traces KFD with the kernel's own kprobe events and function tracer, for want of our modules. */
#ifndef GRTRACE_SETUP_KFD_FALLBACK_H
#define GRTRACE_SETUP_KFD_FALLBACK_H

#include "tracefs-setup/capture.h"

/* Sets up as much as the kernel allows, and says what that is. */
int grtrace_fallback_enable(struct grtrace_capture *capture, const struct grtrace_config *config);
/* Kprobe events belong to no instance. This removes those of one that is gone. */
void grtrace_fallback_remove(const char *instance_name);

#endif
