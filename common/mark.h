/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture describes itself in two trace markers, "grtrace: begin" and "grtrace: end", each
 * followed by the same key=value words, since the first may be overwritten.
 *
 * "grtrace: existing EVENT: TEXT" tells of something that was there at the beginning, in the words
 * of the event that would have told of its making.
 */
#ifndef GRTRACE_COMMON_MARK_H
#define GRTRACE_COMMON_MARK_H

#define GRTRACE_MARK_PREFIX "grtrace: "
#define GRTRACE_MARK_BEGIN "begin"
#define GRTRACE_MARK_END "end"
/* Never written: the reader of the live buffer begins with it. */
#define GRTRACE_MARK_LIVE "live"
#define GRTRACE_MARK_EXISTING "existing"
/* Before the random word of a capture whose buffer also has applications' markers. */
#define GRTRACE_MARK_KEY " key="
#define GRTRACE_MARK_KEY_MAX 24
/* The longest that every kernel takes. */
#define GRTRACE_MARK_MAX 1024

#endif
