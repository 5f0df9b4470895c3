/* SPDX-License-Identifier: GPL-2.0 */
/* A killed recorder's last events are still in its instance. This adds them to its parts. */
#ifndef GRTRACE_SETUP_RECORDING_SALVAGE_H
#define GRTRACE_SETUP_RECORDING_SALVAGE_H

#include "tracefs-setup/recording/parts.h"

/* Notes in @parts that the pages of the instance @name continue them. Returns 0 or -errno. */
int grtrace_salvage_allow(const struct grtrace_parts *parts, const char *name);
/* @instance has stopped tracing. Does nothing unless the parts at @path have that note. */
void grtrace_salvage(struct tracefs_instance *instance, const char *path);

#endif
