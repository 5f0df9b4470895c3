/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture describes itself in two trace markers, "grtrace: begin" and "grtrace: end", each
 * followed by the same key=value words, since the first may be overwritten.
 *
 * "grtrace: existing EVENT: TEXT" tells of something that was there at the beginning, in the words
 * of the event that would have told of its making.
 *
 * "grtrace: sched_stop" and "grtrace: sched_resume" enclose a time in which scheduler events are
 * missing and GPU events are not. Each CPU has its own pairs, and a resume may never come. A
 * recording's scheduler events end with a stop, since its end mark is written much later.
 *
 * "grtrace: threads" has a word for each process: its threads, separated by commas, the main one
 * first. A thread in a container is written as TID:INNER_TID.
 */
#ifndef GRTRACE_COMMON_MARK_H
#define GRTRACE_COMMON_MARK_H

#define GRTRACE_MARK_PREFIX "grtrace: "
#define GRTRACE_MARK_BEGIN "begin"
#define GRTRACE_MARK_END "end"
/* Never written: the reader of the live buffer begins with it. */
#define GRTRACE_MARK_LIVE "live"
#define GRTRACE_MARK_EXISTING "existing"
#define GRTRACE_MARK_SCHED_STOP "sched_stop"
#define GRTRACE_MARK_SCHED_RESUME "sched_resume"
#define GRTRACE_MARK_THREADS "threads"
/* The value of the word "sched" if a filter hides some of the scheduler's events. */
#define GRTRACE_MARK_SCHED_FILTERED "filtered"
/* Before the random word of a capture whose buffer also has applications' markers. */
#define GRTRACE_MARK_KEY " key="
#define GRTRACE_MARK_KEY_MAX 24
/* The longest that every kernel takes. */
#define GRTRACE_MARK_MAX 1024

/* Returns 1 if a gap in the scheduler's events opens at @mark, -1 if one closes, and else 0. */
int grtrace_mark_sched_gap(const char *mark);

#endif
