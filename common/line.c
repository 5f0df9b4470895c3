// SPDX-License-Identifier: GPL-2.0
#include "common/line.h"

#include <stdio_ext.h>

void grtrace_line_stream_prepare(FILE *out)
{
	static char buffer[256 << 10];

	fflush(out);
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	__fsetlocking(out, FSETLOCKING_BYCALLER);
}
