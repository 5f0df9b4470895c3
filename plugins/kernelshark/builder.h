/* SPDX-License-Identifier: GPL-2.0 */
/* The sink that makes rows out of tracks. */
#ifndef GRTRACE_SHARK_BUILDER_H
#define GRTRACE_SHARK_BUILDER_H

#include "plugins/kernelshark/rows.h"

/* @rows has its times, and is otherwise zeroed. Returns NULL, having said why, if it fails. */
struct grtrace_track_sink *grtrace_row_builder_open(struct grtrace_shark_rows *rows);
/* Finishes the rows unless @err is set, frees @sink, and returns the first failure. */
int grtrace_row_builder_close(struct grtrace_track_sink *sink, int err);

#endif
