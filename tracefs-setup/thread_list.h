/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's events name only threads. This lists each thread's process, and its id in a
 * container, from /proc, as the text of "threads" marks; see common/mark.h. In a pid namespace
 * /proc lacks the kernel's ids, and nothing is listed.
 */
#ifndef GRTRACE_SETUP_THREAD_LIST_H
#define GRTRACE_SETUP_THREAD_LIST_H

typedef void (*grtrace_thread_list_fn)(void *data, const char *mark);

void grtrace_thread_list_all(grtrace_thread_list_fn fn, void *data);
/*
 * Lists the threads in containers that were made since the call before, and are still there.
 * @last_tid is the state between calls, and is 0 at first.
 */
void grtrace_thread_list_new(int *last_tid, grtrace_thread_list_fn fn, void *data);

#endif
