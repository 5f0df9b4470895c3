/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Vblanks and page flips. They are few, and a missing one would look like a late frame. So they
 * share the buffer of the GPU events, and not the scheduler's.
 */
#ifndef GRTRACE_SETUP_DISPLAYS_H
#define GRTRACE_SETUP_DISPLAYS_H

#include "tracefs-setup/capture.h"

/*
 * Enables them if ->awaits_displays is set and drm is loaded, and then clears that. Returns true if
 * it has enabled them. A capture can do without them, so a failure is only reported.
 */
bool grtrace_displays_enable(struct grtrace_capture *capture);

#endif
