/* SPDX-License-Identifier: GPL-2.0 */
/* A trace.dat with one buffer as the text that 'trace-cmd report -N -t' gives, but much sooner. */
#ifndef GRTRACE_READ_DAT_LISTING_H
#define GRTRACE_READ_DAT_LISTING_H

#include <stdbool.h>
#include <stdio.h>

/* Control characters become '?'. @name is for messages. The caller checks @out for errors. */
int grtrace_dat_list(FILE *out, int fd, const char *name, bool without_sched);

#endif
