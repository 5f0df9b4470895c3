/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace.dat tells of how it was recorded. It never tells of filters. */
#ifndef GRTRACE_READ_DAT_NOTES_H
#define GRTRACE_READ_DAT_NOTES_H

#include "analysis/read/dat/index.h"
#include "analysis/read/event.h"

struct grtrace_file_notes grtrace_dat_notes(const struct grtrace_dat_index *index);

#endif
