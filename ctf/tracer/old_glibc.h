/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracers run on the traced program's C library, which may be glibc 2.28 whatever they were
 * built with. These stand for the functions that would bind to a later release. Those that moved
 * into libc from libdl and libpthread are dealt with when linking: see mk/ctf.mk.
 */
#ifndef GRTRACE_CTF_TRACER_OLD_GLIBC_H
#define GRTRACE_CTF_TRACER_OLD_GLIBC_H

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The headers of 2.38 turn strtol() into __isoc23_strtol(). */
long grtrace_strtol(const char *text, char **end, int base) __asm__("strtol");

/* gettid() came with 2.30. */
static inline uint32_t grtrace_gettid(void)
{
	return (uint32_t)syscall(SYS_gettid);
}

#endif
