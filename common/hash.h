/* SPDX-License-Identifier: GPL-2.0 */
/* uthash, as every table uses it. An item that could not be added is left with no hh.tbl. */
#ifndef GRTRACE_COMMON_HASH_H
#define GRTRACE_COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define GRTRACE_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t grtrace_hash_mix(uint64_t hash, const void *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	hash = (hash ^ word) * GRTRACE_HASH_FACTOR;
	return hash ^ hash >> 32;
}

/* A word at a time: tables are searched for every event, and a kernel's name may be 4 KB long. */
static inline uint64_t grtrace_hash_wide(const void *key, size_t size)
{
	const char *at = key;
	uint64_t hash = 0;

	for (; size >= sizeof(hash); size -= sizeof(hash), at += sizeof(hash))
		hash = grtrace_hash_mix(hash, at, sizeof(hash));
	return size ? grtrace_hash_mix(hash, at, size) : hash;
}

static inline unsigned int grtrace_hash(const void *key, size_t size)
{
	return (unsigned int)grtrace_hash_wide(key, size);
}

/*
 * uthash picks a bucket by the low bits, and doubles the buckets while one is crowded. The last
 * bytes of a key reach those bits only after one more round.
 */
#define HASH_FUNCTION(key, size, hash) \
	((hash) = (unsigned int)(grtrace_hash_wide(key, size) * GRTRACE_HASH_FACTOR >> 32))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/*
 * Adds an item whose @field begins with the @size bytes at @key, and which is otherwise zeroed. If
 * @field is a flexible array, a NUL follows them. Returns the item, or NULL without memory.
 */
#define grtrace_hash_add(head, field, key, size)                                    \
	({                                                                          \
		size_t size_ = (size), at_ = offsetof(typeof(*(head)), field);      \
		typeof(head) new_ = calloc(1, MAX(sizeof(*new_), at_ + size_ + 1)); \
		if (new_) {                                                         \
			memcpy((char *)new_ + at_, key, size_);                     \
			HASH_ADD_KEYPTR(hh, head, (char *)new_ + at_, size_, new_); \
			if (!new_->hh.tbl) {                                        \
				free(new_);                                         \
				new_ = NULL;                                        \
			}                                                           \
		}                                                                   \
		new_;                                                               \
	})

/* Returns the item with that key, or NULL. */
#define grtrace_hash_find(head, key, size)              \
	({                                              \
		typeof(&*(head)) found_;                \
		HASH_FIND(hh, head, key, size, found_); \
		found_;                                 \
	})

/* Finds the item, or else adds it. */
#define grtrace_hash_get(head, field, key, size) \
	(grtrace_hash_find(head, key, size) ?: grtrace_hash_add(head, field, key, size))

/* A table of these is a set of numbers. */
struct grtrace_id {
	int64_t id;
	UT_hash_handle hh;
};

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
