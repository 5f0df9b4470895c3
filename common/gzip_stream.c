// SPDX-License-Identifier: GPL-2.0
#include "common/gzip_stream.h"

#include <fcntl.h>
#include <zlib.h>

static ssize_t write_gzip(void *gzip, const char *bytes, size_t size)
{
	return (ssize_t)gzfwrite(bytes, 1, size, gzip);
}

static int close_gzip(void *gzip)
{
	return gzclose(gzip) == Z_OK ? 0 : EOF;
}

FILE *grtrace_gzip_stream_open(FILE *out)
{
	/* The default level takes three times as long, for a file that is a fifth smaller. */
	gzFile gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w1");
	const cookie_io_functions_t functions = { .write = write_gzip, .close = close_gzip };
	FILE *stream = gzip ? fopencookie(gzip, "w", functions) : NULL;

	if (gzip && !stream)
		gzclose(gzip);
	return stream;
}
