// SPDX-License-Identifier: GPL-2.0
/* Every format that grtrace reads. A reader defines its row, and is named only here. */
#include "analysis/read/formats.h"

/* clang-format off */
#define FORMATS(ROW)			\
	ROW(grtrace_format_dat)		\
	ROW(grtrace_format_text)	\
	ROW(grtrace_format_amd_log)	\
	ROW(grtrace_format_rocprof)	\
	ROW(grtrace_format_ctf)		\
	ROW(grtrace_format_ioctls)
/* clang-format on */

#define DECLARE(format) extern const struct grtrace_file_format format;
#define ADDRESS(format) &(format),

FORMATS(DECLARE)

const struct grtrace_file_format *const grtrace_file_formats[] = { FORMATS(ADDRESS) NULL };
