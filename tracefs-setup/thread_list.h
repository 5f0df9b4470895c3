/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's events name only threads. This lists each thread's process, and its id in a
 * container, from /proc, as the text of "threads" marks; see common/mark.h. In a pid namespace
 * /proc lacks the kernel's ids, and nothing is listed.
 */
#ifndef GRTRACE_SETUP_THREAD_LIST_H
#define GRTRACE_SETUP_THREAD_LIST_H

#include <stddef.h>

#include "common/mark.h"

/* If memory runs out, marks are left out, and their threads have no process. */
struct grtrace_thread_list {
	struct grtrace_thread_mark {
		char text[GRTRACE_MARK_MAX];
	} * marks;
	size_t count;
};

/* This can take a second on a large machine. The caller frees ->marks, here and below. */
struct grtrace_thread_list grtrace_thread_list_all(void);
/*
 * Lists the threads in containers that were made since the call before, and are still there.
 * @last_tid is the state between calls, and is 0 at first.
 */
struct grtrace_thread_list grtrace_thread_list_new(int *last_tid);

#endif
