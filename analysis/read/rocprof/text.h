/* SPDX-License-Identifier: GPL-2.0 */
/* The text of rocprof v1. It may be standard output, with the program's own lines among it. */
#ifndef GRTRACE_READ_ROCPROF_TEXT_H
#define GRTRACE_READ_ROCPROF_TEXT_H

#include "analysis/read/rocprof/reader.h"

bool grtrace_rocprof_is_text(char *line);
/* If the current line is a record, reads it and the rest and returns 1; else 0, or fails. */
int grtrace_rocprof_read_text(struct grtrace_rocprof_reader *reader);

#endif
