// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/path.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"

/* A cycle is shown once around. */
static void cut_chain(struct grtrace_path_piece *piece)
{
	for (size_t i = 1; i < piece->nr_links; i++) {
		for (size_t earlier = 0; earlier < i; earlier++) {
			if (piece->links[earlier].phases == piece->links[i].phases)
				piece->nr_links = i + 1;
		}
	}
	piece->links[piece->nr_links++] =
		(struct grtrace_path_link){ .reason = GRTRACE_REASON_UNKNOWN };
}

static struct grtrace_cause_span span_at(const struct grtrace_causes *causes,
					 const struct grtrace_cause_sequence *sequence,
					 int64_t time_ns)
{
	struct grtrace_sequence_room room;
	size_t cursor = 0;

	return grtrace_cause_sequence_at(grtrace_causes_read(causes, sequence, &room), &cursor,
					 time_ns);
}

/* Fills in the piece's links, and ends it where any of them changes. */
static void follow(struct grtrace_path_piece *piece, const struct grtrace_causes *causes,
		   const struct grtrace_cause_sequence *sequence)
{
	struct grtrace_cause_span span = span_at(causes, sequence, piece->from_ns);

	piece->to_ns = MIN(piece->to_ns, span.to_ns);
	piece->inferred = span.inferred;
	piece->links[piece->nr_links++] =
		(struct grtrace_path_link){ span.phases, span.wait, span.reason };
	for (int hop = 1; span.next && hop < GRTRACE_MAX_HOPS; hop++) {
		struct grtrace_path_link *last = &piece->links[piece->nr_links - 1];

		span = span_at(causes, span.next, piece->from_ns);
		piece->to_ns = MIN(piece->to_ns, span.to_ns);
		piece->inferred |= span.inferred && span.phases && span.phases->job->kind;
		if (!span.phases && last->reason == GRTRACE_REASON_RING_BUSY) {
			/* The ring was not busy after all. */
			last->reason = span.reason;
			piece->inferred &= hop > 1;
		} else if (span.phases || !span.next) {
			piece->links[piece->nr_links++] =
				(struct grtrace_path_link){ span.phases, span.wait, span.reason };
		}
	}
	if (span.next)
		cut_chain(piece);
}

static bool is_like(const struct grtrace_path_piece *a, const struct grtrace_path_piece *b)
{
	if (a->nr_links != b->nr_links || a->inferred != b->inferred)
		return false;
	for (size_t i = 0; i < a->nr_links; i++) {
		if (a->links[i].phases != b->links[i].phases ||
		    a->links[i].wait != b->links[i].wait ||
		    a->links[i].reason != b->links[i].reason)
			return false;
	}
	return true;
}

static int add_piece(struct grtrace_path *path, const struct grtrace_path_piece *piece)
{
	struct grtrace_path_piece *last = path->nr_pieces ? &path->pieces[path->nr_pieces - 1] :
							    NULL;

	path->sums_ns[piece->links[0].reason] += piece->to_ns - piece->from_ns;
	for (size_t i = 0; i < piece->nr_links; i++)
		path->is_estimated |= piece->links[i].reason == GRTRACE_REASON_SHARED &&
				      piece->links[i].phases && piece->links[i].phases->job->kind;
	if (last && is_like(last, piece)) {
		last->to_ns = piece->to_ns;
		return 0;
	}
	last = grtrace_array_add(path->pieces, path->nr_pieces);
	if (!last)
		return grtrace_fail_memory();
	*last = *piece;
	last->links = calloc(piece->nr_links, sizeof(*last->links));
	if (!last->links)
		return grtrace_fail_memory();
	memcpy(last->links, piece->links, piece->nr_links * sizeof(*last->links));
	return 0;
}

int grtrace_path_make(struct grtrace_path *path, const struct grtrace_causes *causes,
		      const struct grtrace_job_phases *phases)
{
	struct grtrace_path_link links[GRTRACE_MAX_HOPS + 1];
	int64_t now_ns = phases->from_ns;
	int err = 0;

	*path = (struct grtrace_path){ .phases = phases };
	while (!err && now_ns < phases->to_ns) {
		struct grtrace_path_piece piece = { .from_ns = now_ns,
						    .to_ns = phases->to_ns,
						    .links = links };

		follow(&piece, causes, grtrace_causes_sequence(causes, phases));
		err = add_piece(path, &piece);
		now_ns = piece.to_ns;
	}
	return err;
}

void grtrace_path_free(struct grtrace_path *path)
{
	for (size_t i = 0; i < path->nr_pieces; i++)
		free(path->pieces[i].links);
	free(path->pieces);
}
