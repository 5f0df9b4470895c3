/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which tracefs instances are ours. Each has a file of the same name in /run/grtrace, locked by
 * the process that uses it. The kernel drops the lock however that process ends, so an unlocked
 * file was left by a killed run, or is the live buffer's. No other instance is ever touched.
 */
#ifndef GRTRACE_SETUP_CLAIM_H
#define GRTRACE_SETUP_CLAIM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define GRTRACE_INSTANCE_NAME_MAX 48

enum grtrace_claim_kind {
	GRTRACE_CLAIM_RUN, /* lasts as long as its process; the note is its folder of parts */
	GRTRACE_CLAIM_LIVE, /* the note is the words of its marks */
	GRTRACE_CLAIM_STOPPED,
};

struct grtrace_claim {
	char name[GRTRACE_INSTANCE_NAME_MAX];
	enum grtrace_claim_kind kind;
	char note[PATH_MAX];
	/* Another process is using it. */
	bool held;
};

/* False if nothing has been claimed since boot. */
bool grtrace_claims_exist(void);

/* Serialises changes among grtrace processes, and nests. Everything below is called under it. */
int grtrace_claims_lock(void);
void grtrace_claims_unlock(void);

/* Picks a name that no instance has. Returns the descriptor that holds it, or a negative errno. */
int grtrace_claim_new(struct grtrace_claim *claim);
int grtrace_claim_save(const struct grtrace_claim *claim);
void grtrace_claim_drop(const struct grtrace_claim *claim);
/* Stops at the first for which @fn returns true, and returns whether there was one. */
bool grtrace_claims_walk(bool (*fn)(const struct grtrace_claim *claim, void *data), void *data);

static inline bool grtrace_claim_is_tracing(const struct grtrace_claim *claim)
{
	return claim->held || claim->kind == GRTRACE_CLAIM_LIVE;
}

/* Whether any is. */
bool grtrace_claims_tracing(void);

/* Another file beside the claims. It is replaced whole or not at all; an empty text removes it. */
int grtrace_claims_write(const char *name, const char *text);
/* As grtrace_file_read(). */
int grtrace_claims_read(const char *name, char *text, size_t size);

#endif
