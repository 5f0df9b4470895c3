/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child process for a library that a damaged file can crash, hang or make eat all memory. It ends
 * with its parent, leaves no core, and has no standard output. It is no security boundary.
 */
#ifndef GRTRACE_COMMON_CONTAIN_H
#define GRTRACE_COMMON_CONTAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct grtrace_contained {
	/* 0 if there is none. */
	pid_t pid;
	/* A stream socket to it, which ends when it does. */
	int fd;
};

/*
 * Runs @fn in a child, which may allocate @room_mb more than its parent has. Returns 0 or a
 * negative errno, and says nothing.
 */
int grtrace_contain(struct grtrace_contained *child, size_t room_mb, void (*fn)(void *data, int fd),
		    void *data);
/* In the child: it dies if it computes for ten seconds without calling this again. */
void grtrace_contain_renew(void);
/* For either side. They return false if the other is gone. */
bool grtrace_contain_send(int fd, const void *bytes, size_t size);
bool grtrace_contain_receive(int fd, void *bytes, size_t size);
/* Kills the child, if there is one. */
void grtrace_contain_end(struct grtrace_contained *child);

#endif
