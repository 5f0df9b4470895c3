/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The settings. This one table makes the core's control files, the keys of its config file and
 * parameter, 'grtrace config', and the options of the commands that record. Only the core parses
 * a value. Keys are released: add rows, never change one.
 */
#ifndef GRTRACE_SETTINGS_H
#define GRTRACE_SETTINGS_H

#include "grtrace_abi.h"

/* Entries of a list. */
#define GRTRACE_LIST_MAX 64
/* A write, and all the settings as they read back, are shorter than this. */
#define GRTRACE_CONFIG_LEN 4096

/* The bits of filter_events. Errors have none, as they are always written. */
#define GRTRACE_EVENT_BITS(X)                      \
	X(0, GRTRACE_BIT_SUBMIT, "submit")         \
	X(1, GRTRACE_BIT_COMPLETE, "complete")     \
	X(2, GRTRACE_BIT_CTX_SWITCH, "ctx_switch") \
	X(3, GRTRACE_BIT_COMMIT, "commit")         \
	X(4, GRTRACE_BIT_START, "start")           \
	X(5, GRTRACE_BIT_END, "end")               \
	X(6, GRTRACE_BIT_WAIT, "wait")             \
	X(7, GRTRACE_BIT_IRQ, "irq")               \
	X(8, GRTRACE_BIT_WINDOW, "window")         \
	X(9, GRTRACE_BIT_KFD, "kfd")               \
	X(10, GRTRACE_BIT_TSG, "tsg")

#define GRTRACE_CONTROLS(X)                \
	X(0, GRTRACE_CONTROL_STOP, "stop") \
	X(1, GRTRACE_CONTROL_START, "start")

#define GRTRACE_SAMPLING_MODES(X)                   \
	X(0, GRTRACE_SAMPLING_STATIC, "static")     \
	X(1, GRTRACE_SAMPLING_ADAPTIVE, "adaptive") \
	X(2, GRTRACE_SAMPLING_THRESHOLD, "threshold")

#define GRTRACE_LIMIT_MODES(X)               \
	X(0, GRTRACE_LIMIT_WINDOW, "window") \
	X(1, GRTRACE_LIMIT_TOKEN_BUCKET, "token_bucket")

enum grtrace_event_bit { GRTRACE_EVENT_BITS(GRTRACE_AS_ENUM) };
enum grtrace_control { GRTRACE_CONTROLS(GRTRACE_AS_ENUM) };
enum grtrace_sampling_mode { GRTRACE_SAMPLING_MODES(GRTRACE_AS_ENUM) };
enum grtrace_limit_mode { GRTRACE_LIMIT_MODES(GRTRACE_AS_ENUM) };

/* clang-format off */

/*
 * X(key, alias, type, initial, role, help). An alias is a second key, or NULL. The types:
 *
 * WORD(LIST)		a name from LIST, or its number
 * NUMBER(min, max)	decimal
 * MASK(LIST)		32 bits: a decimal or 0x number, "all", or names from LIST with commas
 * IDS(max)		numbers with commas, each perhaps after a '!'; "any" or nothing for no list
 * PIDS			the same, and "self" for the writer; a lone 0 is no list
 * RINGS		the same, and ring names, which may end in '*'
 *
 * A role of THINS means that the setting has a say in which jobs are written.
 */
#define GRTRACE_SETTINGS(X)									\
	X(control, NULL, WORD(GRTRACE_CONTROLS), "stop", PLAIN,					\
	  "start keeps statistics running with no recorder")					\
	X(enable, NULL, NUMBER(0, 1), "1", THINS,						\
	  "0 writes no event; statistics go on")						\
	X(level, NULL, WORD(GRTRACE_LEVELS), "normal", PLAIN,					\
	  "how much is written of each job")							\
	X(filter_enabled, NULL, NUMBER(0, 1), "1", THINS,					\
	  "0 suspends the filters and the watch lists")						\
	X(filter_pid, NULL, PIDS, "any", THINS,							\
	  "keep the jobs of these host pids")							\
	X(filter_children, NULL, NUMBER(0, 1), "0", THINS,					\
	  "1 extends filter_pid to descendants")						\
	X(filter_uid, NULL, IDS(4294967294U), "any", THINS,					\
	  "keep the jobs of these real user ids")						\
	X(filter_latency, NULL, NUMBER(0, 86400000000ULL), "0", THINS,				\
	  "keep jobs that take at least this many microseconds")				\
	X(filter_events, "filter_type_mask", MASK(GRTRACE_EVENT_BITS), "all", THINS,		\
	  "the events to write")								\
	X(filter_engine_mask, NULL, MASK(GRTRACE_ENGINES), "all", THINS,			\
	  "keep the jobs of these engines")							\
	X(filter_ring_id, NULL, IDS(65535), "any", THINS,					\
	  "keep the jobs of these ring ids")							\
	X(watchlist, "watch_rings", RINGS, "any", THINS,					\
	  "keep the jobs of these rings, by id or name")					\
	X(watch_contexts, NULL, IDS(~0ULL), "any", THINS,					\
	  "keep the jobs of these fence contexts")						\
	X(sampling_mode, NULL, WORD(GRTRACE_SAMPLING_MODES), "static", THINS,			\
	  "how the sample is chosen")								\
	X(sampling_rate, "sample", NUMBER(0, 100), "100", THINS,				\
	  "the percentage of jobs kept; in adaptive mode, the most")				\
	X(sampling_budget, NULL, NUMBER(1, 100000000), "10000", THINS,				\
	  "the events a second that adaptive mode aims for")					\
	X(sampling_threshold, NULL, NUMBER(0, 86400000000000ULL), "1000000", THINS,		\
	  "threshold mode keeps jobs that take at least this many nanoseconds")			\
	X(rate_limit, "max_events_per_sec", NUMBER(0, 100000000), "0", THINS,			\
	  "the most events a second; 0 is unlimited")						\
	X(rate_limit_mode, NULL, WORD(GRTRACE_LIMIT_MODES), "window", THINS,			\
	  "count in whole seconds, or refill steadily")						\
	X(rate_limit_burst, NULL, NUMBER(0, 100000000), "0", THINS,				\
	  "the events that the token bucket holds; 0 is one second's")				\
	X(aggregator_enable, NULL, NUMBER(0, 1), "0", PLAIN,					\
	  "1 sums up each ring once a window")							\
	X(aggregator_window, NULL, NUMBER(100, 60000), "1000", PLAIN,				\
	  "the window, in milliseconds")

/* clang-format on */

#endif
