/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_COMMON_GZIP_STREAM_H
#define GRTRACE_COMMON_GZIP_STREAM_H

#include <stdio.h>

/*
 * Returns a stream that writes gzip to the file of @out, which has had no output; or NULL. Close it
 * before @out. Only fclose() tells of every failure.
 */
FILE *grtrace_gzip_stream_open(FILE *out);

#endif
