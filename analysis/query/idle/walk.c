// SPDX-License-Identifier: GPL-2.0
/* Puts the pieces of idle time in order. */
#include <errno.h>
#include <string.h>

#include "analysis/query/idle/pieces.h"

#define SORT_MEMORY ((size_t)4 << 20)
/* The kernel cuts a marker at this length too. */
#define MARKER_MAX 4096

struct record {
	struct grtrace_idle_piece piece;
	char marker[];
};

struct walk {
	grtrace_idle_fn fn;
	void *data;
};

static int by_device(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return strverscmp(a->piece.ring->device, b->piece.ring->device);
}

static int keep(void *spill, const struct grtrace_idle_piece *piece)
{
	size_t len = strnlen(piece->marker, MARKER_MAX);
	struct record *record =
		grtrace_spill_add(spill, piece->time.from_ns, sizeof(*record) + len + 1);

	if (!record)
		return -ENOMEM;
	record->piece = *piece;
	*(char *)mempcpy(record->marker, piece->marker, len) = '\0';
	return 0;
}

static int pass_on(void *data, int64_t key, const void *bytes)
{
	const struct record *record = bytes;
	struct grtrace_idle_piece piece = record->piece;
	const struct walk *walk = data;

	piece.marker = record->marker;
	return walk->fn(walk->data, &piece);
}

int grtrace_idle_pieces_make(struct grtrace_idle_pieces *pieces, struct grtrace_session *session)
{
	pieces->spill =
		grtrace_spill_new(SORT_MEMORY, sizeof(struct record) + MARKER_MAX + 1, by_device);
	return pieces->spill ? grtrace_idle_find_pieces(session, keep, pieces->spill) : -ENOMEM;
}

int grtrace_idle_pieces_walk(struct grtrace_idle_pieces *pieces, grtrace_idle_fn fn, void *data)
{
	return grtrace_spill_walk(pieces->spill, pass_on, &(struct walk){ fn, data });
}

void grtrace_idle_pieces_free(struct grtrace_idle_pieces *pieces)
{
	grtrace_spill_free(pieces->spill);
}

int grtrace_idle_walk(struct grtrace_session *session, grtrace_idle_fn fn, void *data)
{
	struct grtrace_idle_pieces pieces = { 0 };
	int err = grtrace_idle_pieces_make(&pieces, session);

	err = err ?: grtrace_idle_pieces_walk(&pieces, fn, data);
	grtrace_idle_pieces_free(&pieces);
	return err;
}
