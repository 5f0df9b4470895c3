/* SPDX-License-Identifier: GPL-2.0 */
/* uthash, as every table uses it. An item that could not be added is left with no hh.tbl. */
#ifndef GRTRACE_COMMON_HASH_H
#define GRTRACE_COMMON_HASH_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline uint64_t grtrace_hash_mix(uint64_t hash, const void *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* A word at a time: tables are searched for every event, and a kernel's name may be 4 KB long. */
static inline unsigned int grtrace_hash(const void *key, size_t size)
{
	const char *at = key;
	uint64_t hash = 0;

	for (; size >= sizeof(hash); size -= sizeof(hash), at += sizeof(hash))
		hash = grtrace_hash_mix(hash, at, sizeof(hash));
	return (unsigned int)(size ? grtrace_hash_mix(hash, at, size) : hash);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = grtrace_hash(key, size))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Frees the table and its items, whose handle is hh, and which own nothing. */
#define GRTRACE_HASH_FREE(head)                     \
	do {                                        \
		typeof(head) item_ = (head), next_; \
		HASH_CLEAR(hh, head);               \
		for (; item_; item_ = next_) {      \
			next_ = item_->hh.next;     \
			free(item_);                \
		}                                   \
	} while (0)

#endif
