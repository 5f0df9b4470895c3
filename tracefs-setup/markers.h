/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What applications write to the top trace_marker, copied into a capture: by the core's event, or
 * without the modules by the option copy_trace_marker of newer kernels.
 */
#ifndef GRTRACE_SETUP_MARKERS_H
#define GRTRACE_SETUP_MARKERS_H

#include "tracefs-setup/capture.h"

/* Enables the event, or else makes ->mark_key. A capture can do without markers, so this only
 * warns. */
void grtrace_markers_prepare(struct grtrace_capture *capture);
/* Sets the option if the capture needs it. Call this after the begin mark, which has the key. */
void grtrace_markers_begin(struct grtrace_capture *capture);
/* Call this before tracing is turned off. The option would then make every program's write fail. */
void grtrace_markers_end(struct tracefs_instance *instance);

#endif
